package provenance

import (
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/hashicorp/terraform/internal/instancedeps"
)

// An expression's risk is the set of sources that may yet make it fail. It can be
// more than the sources of its value: element(nodes[*].port, 0) takes its value
// from one node, and fails if any node has no port. An error is usually the end
// of the run, so risk is collected only where errors are swallowed: in try, in
// can and in the branches of a conditional.

// someRisk keeps a risk from being nil where no source is behind the unknown value.
var someRisk = &Set{}

// watched interprets an expression whose errors are swallowed. Its risk is nil
// if it cannot fail later, and is not added to that of the enclosing expression.
func (a *Analyzer) watched(expr hcl.Expression, b *Bindings) (v *Value, risk *Set) {
	risk = a.collectRisk(func() { v = a.eval(expr, b) })
	return v, risk
}

func (a *Analyzer) collectRisk(f func()) *Set {
	var risks []*Set
	outer := a.shared.risks
	a.shared.risks = &risks
	f()
	a.shared.risks = outer
	return Union(risks...)
}

// risk notes that the expression being interpreted may yet fail, on account of
// the given sources.
func (a *Analyzer) risk(sources *Set) {
	if a.shared.risks != nil {
		*a.shared.risks = append(*a.shared.risks, someRisk, sources)
	}
}

// passRisk adds the risk of a part, which may be nil, to the enclosing expression's.
func (a *Analyzer) passRisk(risk *Set) {
	if risk != nil {
		a.risk(risk)
	}
}

// riskUnless notes each operand that does not pass a test. It computes no real
// value unless the risk is wanted.
func (a *Analyzer) riskUnless(safe func(cty.Value) bool, operands ...*Value) {
	if a.shared.risks == nil {
		return
	}
	for _, v := range operands {
		if real := v.Real(); real != cty.NilVal && !safe(real) {
			a.risk(v.All())
		}
	}
}

// riskIfUnknown is for operands that may turn out to be null, or to lack a key.
func (a *Analyzer) riskIfUnknown(operands ...*Value) { a.riskUnless(cty.Value.IsKnown, operands...) }

// printable reports whether a value is known, or sure to convert to a string.
func printable(val cty.Value) bool {
	val, _ = val.Unmark()
	return val.IsKnown() || (val.Type().IsPrimitiveType() && val.Range().DefinitelyNotNull())
}

// try takes the first argument without an error.
func (a *Analyzer) try(args []hclsyntax.Expression, b *Bindings, rng hcl.Range) *Value {
	if len(args) == 0 {
		return Leaf(cty.NilVal, nil)
	}
	arg, risk := a.watched(args[0], b)
	real, unstable := arg.Real(), arg.All().IsUnstable()
	if real == cty.NilVal && !unstable {
		return a.try(args[1:], b, rng).With(arg.All().asKeys())
	}
	known := real != cty.NilVal && real.IsWhollyKnown()
	if known && risk == nil && !unstable {
		return arg
	}

	// try hides the whole of a value while any part of it is unknown.
	cause := Widened(instancedeps.ByUnknown, "try", rng)
	hidden := mixed(arg.tree.whole(cause))
	if hidden.text = arg.isText(); !known {
		real = cty.DynamicVal
	}
	if risk != nil || unstable {
		// The argument may still fail, and then the later ones count too.
		var rest *Value
		restRisk := a.collectRisk(func() { rest = a.Later().try(args[1:], b, rng) })
		if restRisk != nil || rest.Real() == cty.NilVal {
			a.passRisk(Union(risk, restRisk))
		}
		either := Union(hidden.set, rest.tree.whole(cause))
		if rest.All().has(supplying) {
			either = either.As(instancedeps.Doubt)
		}
		hidden.set = Union(either, a.shared.deciding(risk, rng))
		hidden.text = hidden.text && (rest.isText() || rest.Real() == cty.NilVal)
	}
	return &Value{tree: hidden, real: real}
}

// can is unknown until all of its argument is known, so it reads all of it.
func (a *Analyzer) can(expr hclsyntax.Expression, b *Bindings, rng hcl.Range) *Value {
	arg, risk := a.watched(expr, b)
	read := arg.tree.asked(Widened(instancedeps.ByFunction, "can", rng))
	result := &Value{tree: mixed(Union(read, a.shared.deciding(risk, rng))), real: cty.UnknownVal(cty.Bool)}
	if real := arg.Real(); real == cty.NilVal || real.IsWhollyKnown() {
		result.real = cty.BoolVal(real != cty.NilVal)
	}
	return result
}
