package provenance

import (
	"github.com/zclconf/go-cty/cty"
)

// unification finds the sources that can still decide the type of a result,
// where several values have to agree on one. In
//
//	true ? 8080 : jsondecode(b.output)
//
// the result is 8080 until b is applied, and may then become "8080". Only an
// unknown part with no type yet has that power. It has none where it must agree
// with a string, since nothing converts a string to anything else.
type unification struct {
	// open has the sources of the parts whose type is yet to be seen, and text has
	// those of the parts that will be strings.
	open, text []*Set
	// pliable is set if a part that is kept takes its type from its siblings, as a
	// null or an empty list does.
	pliable bool
}

// add looks at an operand, which the result holds as the type to. kept says
// whether its value is in the result.
func (u *unification) add(v *Value, to cty.Type, constraint Constraint, kept bool) {
	real := v.Real()
	if real == cty.NilVal || to == cty.String || !constraint.Type.HasDynamicTypes() {
		return
	}
	// A type that an earlier unification has left undecided is open too.
	untyped, inherited := real.Type().HasDynamicTypes(), v.All().only(thisRun)
	if untyped || inherited != nil {
		if listed, _ := v.tree.listed(real); len(listed.elements) > 0 {
			for i, e := range listed.elements {
				if part, ok := constraint.part(e.Name, i); ok {
					ty, _ := partType(to, e.Name, i)
					u.add(e.Value, ty, part, kept)
				}
			}
			return
		}
	}
	switch {
	case untyped && !real.IsKnown() && v.isText() && to == cty.DynamicPseudoType:
		u.text = append(u.text, v.All())
	case untyped && !real.IsKnown():
		u.open = append(u.open, v.All())
	default:
		u.pliable = u.pliable || (kept && to.HasDynamicTypes())
		if inherited != nil {
			u.open = append(u.open, inherited)
		}
	}
}

// deciders returns the sources that can decide a type. Strings that only have to
// agree with each other decide nothing, as in a map of try(a[k].id, null).
func (u *unification) deciders() *Set {
	if len(u.open) == 0 && !u.pliable {
		return nil
	}
	return Union(Union(u.open...), Union(u.text...))
}

// riskIfUntyped notes that operands which have to agree on a type may turn out
// not to.
func (a *Analyzer) riskIfUntyped(operands ...*Value) {
	if a.shared.risks == nil {
		return
	}
	var u unification
	for _, v := range operands {
		u.add(v, cty.DynamicPseudoType, anyType, false)
		// A string agrees with any primitive value, and with no collection.
		u.pliable = u.pliable || (v.Real() != cty.NilVal && !v.Real().Type().IsPrimitiveType() && !v.Real().Type().HasDynamicTypes() && !isEmpty(v.Real()))
	}
	if len(u.open) > 0 || (u.pliable && len(u.text) > 0) {
		a.risk(u.deciders())
	}
}

// isEmpty reports whether a value is known to be a collection without elements.
func isEmpty(val cty.Value) bool {
	val, _ = val.Unmark()
	return val.IsKnown() && !val.IsNull() && val.CanIterateElements() && val.LengthInt() == 0
}
