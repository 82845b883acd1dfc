package hoist

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/hashicorp/terraform/internal/lang/bulk"
)

// NewRecall returns a Cache for contexts in which anything may differ. Each costly
// sub-expression keeps its last result, and gives it again while all that it refers to has
// the same values. So it must not be given an expression that reads a file or calls a provider.
func NewRecall() *Cache {
	c := NewCache()
	c.recalls = true
	return c
}

// recalled is a sub-expression of such a Cache. Like [memo], it poses as a pair of parentheses.
type recalled struct {
	hclsyntax.ParenthesesExpr
	inputs     inputs
	references []hcl.Traversal
	last       atomic.Pointer[recollection]
}

type recollection struct {
	// read has the values of the references.
	read   []cty.Value
	result func() (cty.Value, hcl.Diagnostics)
}

func (r *recalled) Value(ctx *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	if r.inputs.boundIn(ctx) {
		return r.Expression.Value(ctx)
	}
	read, ok := readAll(r.references, ctx)
	if !ok {
		return r.Expression.Value(ctx)
	}
	// Equal values replace those that were kept, since the next reader is likely to have copies of them.
	now := &recollection{read, sync.OnceValues(func() (cty.Value, hcl.Diagnostics) { return r.Expression.Value(ctx) })}
	if last := r.last.Load(); last != nil && slices.EqualFunc(last.read, read, bulk.Same) {
		now.result = last.result
	}
	r.last.Store(now)
	val, diags := now.result()
	return val, slices.Clip(diags)
}

func readAll(references []hcl.Traversal, ctx *hcl.EvalContext) ([]cty.Value, bool) {
	read := make([]cty.Value, len(references))
	for i, reference := range references {
		var diags hcl.Diagnostics
		if read[i], diags = reference.TraverseAbs(ctx); len(diags) > 0 {
			return nil, false
		}
	}
	return read, true
}

// Result keeps the last value of one expression in one place, where [NewRecall] keeps
// one for all places. The zero value is ready for use, and is safe for concurrent use.
type Result struct{ last atomic.Pointer[recollection] }

// Of returns an equivalent of the expression that gives that value again, while all that it refers to is the same.
// So the expression must read no file, call no provider, and call no impure function.
func (r *Result) Of(expr hcl.Expression) hcl.Expression { return kept{expr, r} }

type kept struct {
	hcl.Expression
	*Result
}

func (k kept) Value(ctx *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	read, ok := readAll(k.Variables(), ctx)
	if last := k.last.Load(); ok && last != nil && slices.EqualFunc(last.read, read, bulk.Same) {
		return last.result()
	}
	val, diags := k.Expression.Value(ctx)
	if ok && len(diags) == 0 {
		k.last.Store(&recollection{read, func() (cty.Value, hcl.Diagnostics) { return val, nil }})
	}
	return val, diags
}
