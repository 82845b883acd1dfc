package provenance

import (
	"log"
	"runtime/debug"
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/hashicorp/terraform/internal/addrs"
)

// This file computes real values, all of which it leaves to HCL.

// failOnPanic makes a panic in the analysis fail the tests of every package,
// where a user's run goes on with a wider answer.
var failOnPanic = testing.Testing()

// onPanic must be deferred. If the analysis of expr has panicked, it logs that
// and calls widen.
func onPanic(expr hcl.Expression, widen func()) {
	problem := recover()
	if problem == nil {
		return
	}
	if failOnPanic {
		panic(problem)
	}
	// The panic's text is left out, since it may quote a sensitive value.
	log.Printf("[ERROR] provenance: cannot analyse the expression at %s, so it counts whole\n%s", expr.Range(), debug.Stack())
	widen()
}

// failing stands in for an operand that has an error, so that HCL itself
// decides whether that matters.
var failing = &hclsyntax.ScopeTraversalExpr{Traversal: hcl.Traversal{hcl.TraverseRoot{Name: " "}}}

func literals(values []*Value) []hclsyntax.Expression {
	exprs := make([]hclsyntax.Expression, len(values))
	for i, v := range values {
		exprs[i] = failing
		if real := v.Real(); real != cty.NilVal {
			exprs[i] = &hclsyntax.LiteralValueExpr{Val: real}
		}
	}
	return exprs
}

// really returns a function that leaves a whole expression to HCL.
func (a *Analyzer) really(expr hcl.Expression, b *Bindings) func() cty.Value {
	return func() cty.Value { return a.evaluate(expr, a.contextFor(expr, b)) }
}

// partly returns the value that HCL gives an expression in spite of its errors.
func (a *Analyzer) partly(expr hcl.Expression, b *Bindings) cty.Value {
	real, _ := expr.Value(a.contextFor(expr, b))
	return real
}

func (a *Analyzer) contextFor(expr hcl.Expression, b *Bindings) *hcl.EvalContext {
	var refs []*addrs.Reference
	bound := map[string]cty.Value{}
	for _, traversal := range expr.Variables() {
		name := traversal.RootName()
		if v := b.lookup(name); v != nil {
			if bound[name] = v.Real(); bound[name] == cty.NilVal {
				bound[name] = cty.DynamicVal
			}
		} else if ref, diags := addrs.ParseRef(traversal); !diags.HasErrors() {
			refs = append(refs, ref)
		}
	}
	ctx := a.env.EvalContext(refs, a.isLater()).NewChild()
	ctx.Variables = bound
	return ctx
}

// evaluate runs an expression in ctx, which may be nil if it has neither
// references nor calls.
func (a *Analyzer) evaluate(expr hcl.Expression, ctx *hcl.EvalContext) (real cty.Value) {
	defer onPanic(expr, func() { real = cty.DynamicVal })
	return orNil(expr.Value(ctx))
}

func (a *Analyzer) functionContext() *hcl.EvalContext {
	if a.functions == nil {
		a.functions = a.env.EvalContext(nil, a.isLater())
	}
	return a.functions
}
