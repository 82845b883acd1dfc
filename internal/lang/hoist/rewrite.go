package hoist

import (
	"slices"
	"strings"
	"sync"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

// Two inputs of an expression that are not variables. No variable can have
// these names.
const (
	splatItem = "*" // the element that an enclosing splat is visiting
	anything  = "?" // whatever an impure function or an unknown node reads
)

// inputs is the set of root names that an expression reads.
type inputs []string

func (in inputs) with(more ...string) inputs {
	for _, name := range more {
		if !slices.Contains(in, name) {
			in = append(in, name)
		}
	}
	return in
}

func (in inputs) vary() bool {
	return slices.ContainsFunc(in, func(name string) bool {
		return name == "each" || name == "count" || name == "self" || name == splatItem || name == anything
	})
}

// boundIn reports whether a loop around the expression gives one of the inputs its value.
func (in inputs) boundIn(ctx *hcl.EvalContext) bool {
	for scope := ctx; scope.Parent() != nil; scope = scope.Parent() {
		for _, name := range in {
			if _, bound := scope.Variables[name]; bound {
				return true
			}
		}
	}
	return false
}

// rewriter collects what the children of one node have in common.
type rewriter struct {
	inputs  inputs
	changed bool
	recalls bool
}

// child rewrites a child in whose scope the parent binds the given names.
func (r *rewriter) child(expr hclsyntax.Expression, bound ...string) hclsyntax.Expression {
	if expr == nil {
		return nil
	}
	fast, reads := rewrite(expr, r.recalls)
	r.changed = r.changed || fast != expr
	for _, name := range reads {
		if !slices.Contains(bound, name) {
			r.inputs = r.inputs.with(name)
		}
	}
	return fast
}

func (r *rewriter) children(exprs []hclsyntax.Expression) []hclsyntax.Expression {
	ret := make([]hclsyntax.Expression, len(exprs))
	for i, expr := range exprs {
		ret[i] = r.child(expr)
	}
	return ret
}

// rewrite returns the fast form of expr, which is expr itself if there is
// nothing to gain, and its inputs. It copies what it changes.
//
// Memos nest, because only evaluation shows whether a name is an iterator: if
// an outer memo must stand aside for one, those inside it still serve.
func rewrite(expr hclsyntax.Expression, recalls bool) (hclsyntax.Expression, inputs) {
	r := rewriter{recalls: recalls}
	var fast hclsyntax.Expression
	costly := false // whether the node's own work can grow with its operands

	switch e := expr.(type) {
	case *hclsyntax.LiteralValueExpr:
	case *hclsyntax.ScopeTraversalExpr:
		r.inputs = inputs{e.Traversal.RootName()}
	case *hclsyntax.AnonSymbolExpr:
		r.inputs = inputs{splatItem}
	case *hclsyntax.ParenthesesExpr:
		c := *e
		c.Expression = r.child(e.Expression)
		fast = &c
	case *hclsyntax.RelativeTraversalExpr:
		c := *e
		c.Source = r.child(e.Source)
		fast = &c
	case *hclsyntax.IndexExpr:
		c := *e
		c.Collection, c.Key = r.child(e.Collection), r.child(e.Key)
		fast = &c
	case *hclsyntax.UnaryOpExpr:
		c := *e
		c.Val = r.child(e.Val)
		fast = &c
	case *hclsyntax.BinaryOpExpr:
		c := *e
		c.LHS, c.RHS = r.child(e.LHS), r.child(e.RHS)
		fast, costly = &c, e.Op == hclsyntax.OpEqual || e.Op == hclsyntax.OpNotEqual
	case *hclsyntax.ConditionalExpr:
		c := *e
		c.Condition, c.TrueResult, c.FalseResult = r.child(e.Condition), r.child(e.TrueResult), r.child(e.FalseResult)
		fast, costly = &c, true
	case *hclsyntax.TupleConsExpr:
		c := *e
		c.Exprs = r.children(e.Exprs)
		fast, costly = &c, len(e.Exprs) > longLiteral
	case *hclsyntax.ObjectConsExpr:
		c := *e
		c.Items = make([]hclsyntax.ObjectConsItem, len(e.Items))
		for i, item := range e.Items {
			c.Items[i] = hclsyntax.ObjectConsItem{KeyExpr: r.child(item.KeyExpr), ValueExpr: r.child(item.ValueExpr)}
		}
		fast, costly = &c, len(e.Items) > longLiteral
	case *hclsyntax.ObjectConsKeyExpr:
		if e.ForceNonLiteral || hcl.ExprAsKeyword(e.Wrapped) == "" {
			c := *e
			c.Wrapped = r.child(e.Wrapped)
			fast = &c
		}
	case *jsonObject:
		fast = &jsonObject{Expression: r.child(e.Expression), size: e.size}
	case *hclsyntax.TemplateExpr:
		c := *e
		c.Parts = r.children(e.Parts)
		fast = &c
	case *hclsyntax.TemplateWrapExpr:
		c := *e
		c.Wrapped = r.child(e.Wrapped)
		fast = &c
	case *hclsyntax.TemplateJoinExpr:
		fast, costly = &hclsyntax.TemplateJoinExpr{Tuple: r.child(e.Tuple)}, true
	case *hclsyntax.SplatExpr:
		c := *e
		c.Source, c.Each = r.child(e.Source), r.child(e.Each, splatItem)
		fast, costly = &c, true
	case *hclsyntax.ForExpr:
		c := *e
		c.CollExpr = r.child(e.CollExpr)
		c.KeyExpr = r.child(e.KeyExpr, e.KeyVar, e.ValVar)
		c.ValExpr = r.child(e.ValExpr, e.KeyVar, e.ValVar)
		c.CondExpr = r.child(e.CondExpr, e.KeyVar, e.ValVar)
		fast, costly = &c, true
	case *hclsyntax.FunctionCallExpr:
		fast, costly = r.call(e), true
	default:
		r.inputs = inputs{anything}
	}

	if !r.changed {
		fast = expr
	}
	switch posing := (hclsyntax.ParenthesesExpr{Expression: fast, SrcRange: expr.Range()}); {
	case !costly || r.inputs.vary():
	case recalls:
		fast = &recalled{ParenthesesExpr: posing, inputs: r.inputs, references: expr.Variables()}
	default:
		fast = &memo{ParenthesesExpr: posing, inputs: r.inputs}
	}
	return fast, r.inputs
}

// longLiteral is the length above which a tuple or object written out in full
// is worth remembering.
const longLiteral = 8

func (r *rewriter) call(e *hclsyntax.FunctionCallExpr) hclsyntax.Expression {
	c := *e
	if coreName(e.Name) == "convert" && len(e.Args) == 2 {
		// The second argument is a type, which is never evaluated.
		c.Args = []hclsyntax.Expression{r.child(e.Args[0]), e.Args[1]}
		return &c
	}
	c.Args = r.children(e.Args)
	switch coreName(e.Name) {
	case "templatestring":
		// This function inspects the syntax of its first argument.
		copy(c.Args, e.Args[:min(1, len(e.Args))])
		r.inputs = r.inputs.with(anything)
	case "uuid", "timestamp", "bcrypt", "templatefile":
		r.inputs = r.inputs.with(anything)
	case "element", "lookup":
		if !e.ExpandFinal {
			r.changed = true
			return &pickCall{FunctionCallExpr: c}
		}
	}
	return &c
}

func coreName(function string) string { return strings.TrimPrefix(function, "core::") }

// memo is a sub-expression that is evaluated once. Only package hclsyntax can
// define a node, so it poses as a pair of parentheses.
type memo struct {
	hclsyntax.ParenthesesExpr
	inputs inputs

	once  sync.Once // guards val and diags
	val   cty.Value
	diags hcl.Diagnostics
}

func (m *memo) Value(ctx *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	if m.inputs.boundIn(ctx) {
		return m.Expression.Value(ctx)
	}
	m.once.Do(func() { m.val, m.diags = m.Expression.Value(ctx) })
	// Callers append to the diagnostics they are given.
	return m.val, slices.Clip(m.diags)
}
