package provenance

import (
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/hashicorp/terraform/internal/instancedeps"
)

// branch is one result of a conditional.
type branch struct {
	*Value
	expr hclsyntax.Expression
	risk *Set
}

func (a *Analyzer) conditional(e *hclsyntax.ConditionalExpr, b *Bindings) *Value {
	test := a.eval(e.Condition, b)
	chooser := test.All().As(instancedeps.Order)
	condition, usable := test.usableAs(cty.Bool)
	interpret := func(expr hclsyntax.Expression, when bool) branch {
		if usable && condition.True() == when {
			return branch{Value: a.eval(expr, b), expr: expr}
		}
		v, risk := a.watched(expr, b)
		return branch{v, expr, risk}
	}
	yes, no := interpret(e.TrueResult, true), interpret(e.FalseResult, false)
	compute := func() cty.Value {
		if yes.failsInPart() || no.failsInPart() {
			return a.really(e, b)()
		}
		o := literals([]*Value{test, yes.Value, no.Value})
		return a.evaluate(&hclsyntax.ConditionalExpr{Condition: o[0], TrueResult: o[1], FalseResult: o[2]}, nil)
	}
	if a.shared.risks != nil && !yes.isUntypedNull() && !no.isUntypedNull() {
		a.riskIfUntyped(yes.Value, no.Value)
	}

	if !usable {
		risk, cause := Union(yes.risk, no.risk), test.doubt(e.Range())
		a.riskIfUnknown(test)
		a.passRisk(risk)
		set := Union(Union(yes.tree.whole(cause), no.tree.whole(cause)).As(instancedeps.Doubt), chooser)
		either := &Value{tree: mixed(set), compute: compute}
		if risk.has(anyRole) && (!yes.isText() || !no.isText()) {
			// A branch that fails gives no type to the one that is taken.
			either = either.With(a.shared.deciding(risk, e.Range()))
		}
		return either
	}
	taken, other := yes, no
	if condition.False() {
		taken, other = no, yes
	}
	if !taken.tree.core().collection && !other.All().has(anyRole) && !other.risk.has(anyRole) {
		return (&Value{tree: taken.tree, compute: compute}).With(Union(chooser, other.All()))
	}
	result := compute()
	if result == cty.NilVal && taken.Real() != cty.NilVal {
		return Leaf(result, Union(taken.All(), other.All(), chooser)) // the two types do not agree
	}
	if other.failsInPart() {
		other.Value = other.As(a.partly(other.expr, b))
	}
	deciders := a.shared.deciding(otherBranchDeciders(taken, other, result), e.Range())
	return a.becoming(taken.Value, result).With(Union(chooser, deciders, marksOf(result)))
}

// otherBranchDeciders returns the sources that may yet change the type or the
// marks of a conditional's result, which both branches give it.
func otherBranchDeciders(taken, other branch, result cty.Value) *Set {
	if result == cty.NilVal {
		return nil
	}
	var mark *Set
	if !result.IsMarked() {
		if mark = other.unseenMark(); mark != nil {
			mark = Union(mark, other.risk)
		}
	} else if !taken.Real().IsMarked() {
		mark = other.risk // a branch that fails may take its mark away
	}
	if taken.isText() || other.Real() == cty.NilVal || other.isUntypedNull() {
		return mark
	}
	var u unification
	u.add(other.Value, result.Type(), anyType, false)
	// A branch that fails gives no type. So its risk counts if it has yet to give
	// one, or if the one that it gives converts the value, or may.
	real := taken.Real()
	converted := (real.Type().IsPrimitiveType() && real.Type() != result.Type()) || (real.Type().HasDynamicTypes() && !real.IsWhollyKnown())
	if other.risk != nil && (len(u.open) > 0 || converted) {
		u.open = append(u.open, other.risk)
	}
	u.add(taken.Value, result.Type(), anyType, true)
	return Union(mark, u.deciders())
}

func (br branch) isUntypedNull() bool {
	real := br.Real()
	return real != cty.NilVal && real.Type() == cty.DynamicPseudoType && real.IsNull() && !br.All().has(thisRun)
}

// failsInPart reports whether a branch has an error and may still have a type, as
// "${a[0].id}-x" does. A reference or a call that fails has none.
func (br branch) failsInPart() bool {
	switch br.expr.(type) {
	case *hclsyntax.ScopeTraversalExpr, *hclsyntax.RelativeTraversalExpr, *hclsyntax.IndexExpr, *hclsyntax.FunctionCallExpr:
		return false
	}
	return br.Real() == cty.NilVal
}
