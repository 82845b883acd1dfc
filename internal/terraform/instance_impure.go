package terraform

import (
	"sync"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"github.com/hashicorp/terraform/internal/dag"
	"github.com/hashicorp/terraform/internal/instancedeps"
	"github.com/hashicorp/terraform/internal/lang"
)

// All readers of a named value must see one result of its uuid, timestamp or bcrypt. So
// only its vertex may call them, and a reader that comes sooner waits for that. In a knot
// the vertex comes after the readers. There each part of the value keeps its first known result.

// pinned is the expression of a named value in a knot, in one module instance.
type pinned struct {
	hcl.Expression
	pins  *pins
	value instancedeps.Addr
}

// pins has what is known so far of each [pinned] value.
type pins struct {
	mu      sync.Mutex
	results map[instancedeps.Addr]cty.Value
}

func (e pinned) Value(ctx *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	val, diags := e.Expression.Value(ctx)
	if diags.HasErrors() {
		return val, diags
	}
	e.pins.mu.Lock()
	defer e.pins.mu.Unlock()
	if earlier, ok := e.pins.results[e.value]; ok {
		val = keepingKnown(earlier, val)
	}
	e.pins.results[e.value] = val
	return val, diags
}

// keepingKnown returns the earlier of two results, with its unknown parts taken from the later.
func keepingKnown(earlier, later cty.Value) cty.Value {
	if earlier.IsWhollyKnown() {
		return earlier
	}
	old, _ := earlier.Unmark()
	fresh, marks := later.Unmark()
	if !fresh.IsKnown() {
		return earlier
	}
	if !old.IsKnown() || fresh.IsNull() || old.Type().IsSetType() || fresh.Type().IsSetType() || old.LengthInt() != fresh.LengthInt() {
		return later
	}
	parts, named := old.AsValueSlice(), map[string]cty.Value{}
	for i, elements := 0, fresh.ElementIterator(); elements.Next(); i++ {
		key, part := elements.Element()
		if parts[i] = keepingKnown(parts[i], part); key.Type() == cty.String {
			named[key.AsString()] = parts[i]
		}
	}
	whole := cty.TupleVal(parts)
	if len(named) > 0 {
		whole = cty.ObjectVal(named)
	}
	if fresh.Type().IsCollectionType() {
		var err error
		if whole, err = convert.Convert(whole, fresh.Type()); err != nil {
			return later
		}
	}
	return whole.WithMarks(marks)
}

// pin returns the expression of a named value as it is, unless that is one to be pinned.
func (b *walkBase) pin(value instancedeps.Addr, expr hcl.Expression) (hcl.Expression, bool) {
	if !b.impureInKnots[expr] {
		return expr, false
	}
	return pinned{expr, &b.pins, value}, true
}

// noteImpure looks for those functions, and for the ones that read files, in a vertex of a knot.
func (b *walkBase) noteImpure(v dag.Vertex) {
	var expr hcl.Expression
	switch n := v.(type) {
	case *nodeExpandLocal:
		expr = n.Config.Expr
	case *nodeExpandModuleVariable:
		expr = n.Expr
	case *nodeExpandOutput:
		expr = n.Config.Expr
	}
	b.filesInKnots = b.filesInKnots || b.readsOutside(expr)
	// A template file is not pinned: each reader is to see it as its own dependencies leave it.
	if len(callsIn(expr, func(name string) bool { return lang.IsImpure(name) && !lang.ReadsOutside(name) })) > 0 {
		b.impureInKnots[expr] = true
	}
}
