package terraform

import (
	"sync"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/hashicorp/terraform/internal/dag"
	"github.com/hashicorp/terraform/internal/instancedeps"
	"github.com/hashicorp/terraform/internal/lang"
)

// All readers of a named value must see one result of its uuid, timestamp or bcrypt. So
// only its vertex may call them, and a reader that comes sooner waits for that. In a knot
// the vertex comes after the readers. There the first result that is wholly known counts.

// pinned is the expression of a named value in a knot, in one module instance.
type pinned struct {
	hcl.Expression
	results *sync.Map
	value   instancedeps.Addr
}

func (e pinned) Value(ctx *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	if result, ok := e.results.Load(e.value); ok {
		return result.(cty.Value), nil
	}
	val, diags := e.Expression.Value(ctx)
	if diags.HasErrors() || !val.IsWhollyKnown() {
		return val, diags
	}
	result, _ := e.results.LoadOrStore(e.value, val)
	return result.(cty.Value), diags
}

// pin returns the expression of a named value as it is, unless that is one to be pinned.
func (b *walkBase) pin(value instancedeps.Addr, expr hcl.Expression) (hcl.Expression, bool) {
	if !b.impureInKnots[expr] {
		return expr, false
	}
	return pinned{expr, &b.pins, value}, true
}

// noteImpure looks for those functions in a vertex of a knot.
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
	if len(callsIn(expr, lang.IsImpure)) > 0 {
		b.impureInKnots[expr] = true
	}
}
