// Package hoist evaluates once the parts of an expression that are the same
// for every instance of a resource or module call.
//
// In element(a[*].id, count.index) the splat costs O(N) for each of N
// instances, and so does the call, because cty searches every argument for
// marks. A [Cache] remembers the splat, and [Pick] makes the call O(1).
//
// The rewritten form is trusted only when it has nothing to report. After any
// diagnostic the original is evaluated instead, so messages are exactly those
// of the original, at the original's cost.
package hoist

import (
	"sync"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	hcljson "github.com/hashicorp/hcl/v2/json"
	"github.com/zclconf/go-cty/cty"
)

// Cache holds the values of hoisted sub-expressions. It is safe for
// concurrent use.
//
// Among all evaluations that use one Cache, only each, count, self and names
// bound in a child [hcl.EvalContext] may differ. HCL binds the variables of
// "for" expressions and the iterators of "dynamic" blocks in that way.
type Cache struct {
	mu    sync.Mutex // guards exprs
	exprs map[exprKey]hclsyntax.Expression
	// recalls is set by [NewRecall].
	recalls bool
}

// exprKey identifies a native expression by its node, and a JSON expression,
// which its body makes anew each time it is asked, by its place in the source.
type exprKey struct {
	native hclsyntax.Expression
	json   hcl.Range
}

// NewCache returns an empty Cache.
func NewCache() *Cache {
	return &Cache{exprs: make(map[exprKey]hclsyntax.Expression)}
}

// Expr returns an equivalent of expr that shares work through the Cache, or
// expr itself if there is none to share.
func (c *Cache) Expr(expr hcl.Expression) hcl.Expression {
	var key exprKey
	if native, ok := expr.(hclsyntax.Expression); ok {
		key.native = native
	} else if expr != nil && hcljson.IsJSONExpression(expr) {
		key.json = expr.Range()
	} else {
		return expr
	}

	c.mu.Lock()
	defer c.mu.Unlock()
	fast, ok := c.exprs[key]
	if !ok {
		fast = c.fastForm(expr)
		c.exprs[key] = fast
	}
	if fast == nil {
		return expr
	}
	return &hoisted{Expression: expr, fast: fast}
}

// fastForm returns the rewritten form of expr, or nil if it has none.
func (c *Cache) fastForm(expr hcl.Expression) hclsyntax.Expression {
	native, ok := expr.(hclsyntax.Expression)
	if !ok {
		if native, ok = FromJSON(expr, guardKeys); !ok {
			return nil
		}
	}
	if fast, _ := rewrite(native, c.recalls); fast != native {
		return fast
	}
	return nil
}

// hoisted is the original expression in all but the way it finds its value.
type hoisted struct {
	hcl.Expression
	fast hclsyntax.Expression
}

func (e *hoisted) Value(ctx *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	// Without a context, JSON strings are not templates.
	if ctx != nil {
		if val, diags := e.fast.Value(ctx); len(diags) == 0 {
			return val, nil
		}
	}
	return e.Expression.Value(ctx)
}

// UnwrapExpression gives static analysis, such as [hcl.ExprList], the original.
func (e *hoisted) UnwrapExpression() hcl.Expression { return e.Expression }
