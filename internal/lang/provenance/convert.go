package provenance

import (
	"strconv"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/ext/typeexpr"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"github.com/hashicorp/terraform/internal/instancedeps"
	"github.com/hashicorp/terraform/internal/lang/conversion"
)

// Constraint is the type of a variable as it is declared, with the defaults of
// its optional attributes, which may be nil.
type Constraint struct {
	Type     cty.Type
	Defaults *typeexpr.Defaults
}

// anyType is the constraint of a conversion that no variable asked for.
var anyType = Constraint{Type: cty.DynamicPseudoType}

// part returns the constraint on an element, or false if the conversion drops it.
func (c Constraint) part(name string, index int) (Constraint, bool) {
	ty, ok := partType(c.Type, name, index)
	switch {
	case c.Defaults == nil:
		return Constraint{Type: ty}, ok
	case c.Type.IsCollectionType():
		name = ""
	case c.Type.IsTupleType():
		name = strconv.Itoa(index)
	}
	return Constraint{ty, c.Defaults.Children[name]}, ok
}

// partType returns the type of an element, or false if the type has no such element.
func partType(ty cty.Type, name string, index int) (cty.Type, bool) {
	switch {
	case ty.IsCollectionType():
		return ty.ElementType(), true
	case ty.IsObjectType() && ty.HasAttribute(name):
		return ty.AttributeType(name), true
	case ty.IsTupleType() && index < ty.Length():
		return ty.TupleElementType(index), true
	}
	return cty.DynamicPseudoType, ty == cty.DynamicPseudoType
}

// hasType reports whether a type, or one that is nested in it, passes a test.
func hasType(ty cty.Type, test func(cty.Type) bool) bool {
	switch {
	case test(ty):
		return true
	case ty.IsCollectionType():
		return hasType(ty.ElementType(), test)
	case ty.IsObjectType():
		for _, attr := range ty.AttributeTypes() {
			if hasType(attr, test) {
				return true
			}
		}
	case ty.IsTupleType():
		for _, elem := range ty.TupleElementTypes() {
			if hasType(elem, test) {
				return true
			}
		}
	}
	return false
}

// Converted returns the provenance of v on real, which is what a variable with
// the given constraint makes of it. That may reorder, merge, add or drop parts.
func (a *Analyzer) Converted(v *Value, real cty.Value, to Constraint) *Value {
	if !v.tree.core().collection {
		return v.As(real)
	}
	converted := &Value{tree: a.align(v.tree, v.Real(), real, to), real: real}
	// Only the elements of a collection have to agree on a type.
	if hasType(to.Type, func(ty cty.Type) bool { return ty.IsCollectionType() && ty.HasDynamicTypes() }) {
		var u unification
		u.add(v, real.Type(), to, true)
		converted = converted.With(a.shared.deciding(u.deciders(), noRange))
	}
	return converted
}

// conversion serves the function convert, and the type of an output.
func (a *Analyzer) conversion(v *Value, to *conversion.Type, rng hcl.Range) *Value {
	// Any part that is not known yet may turn out not to fit.
	a.riskUnless(cty.Value.IsWhollyKnown, v)
	if v.Real() != cty.NilVal {
		if real, err := to.Apply(v.Real()); err == nil {
			return a.Converted(v, real, Constraint{to.Constraint, to.Defaults})
		}
	}
	return &Value{tree: mixed(v.tree.whole(Widened(instancedeps.ByFunction, "convert", rng)))}
}

// becoming returns the provenance of v on the result of a conversion that no
// variable asked for.
func (a *Analyzer) becoming(v *Value, real cty.Value) *Value {
	return &Value{tree: a.align(v.tree, v.Real(), real, anyType), real: real}
}

// align rearranges the tree of from to fit to, which is a conversion of from.
func (a *Analyzer) align(old *tree, from, to cty.Value, constraint Constraint) *tree {
	if !old.core().collection {
		return old
	}
	if from == cty.NilVal || to == cty.NilVal || !to.IsKnown() || to.IsNull() {
		return mixed(old.all())
	}
	// A default that fills in a null leaves the type as it is, yet can reorder a set.
	if from.Type().Equals(to.Type()) && (constraint.Defaults == nil || !hasType(to.Type(), cty.Type.IsSetType)) {
		return old
	}
	bare, _ := to.Unmark()
	return old.rebuild(func(core *tree) *tree {
		listed, ok := core.listed(from)
		next := core.emptied()
		switch ty := to.Type(); {
		case !ok:
		case isNamed(ty) && isNamed(from.Type()):
			next.attrs = a.alignNames(listed.elements, bare, constraint)
			return next
		case ty.IsSetType():
			// The order of a set comes from its values, so a change to one can move the
			// others. And the set takes the marks of them all.
			if next.list, ok = a.alignValues(listed.elements, bare, constraint); ok {
				next.unordered, next.moved = false, a.shared.deciding(core.all().changing(a.env.Changes), noRange)
				return next.with(a.shared.deciding(old.unseenMarks(from, to), noRange))
			}
		case isSequence(ty) && bare.LengthInt() == len(listed.elements):
			next.unordered = listed.unordered
			for i, val := range bare.AsValueSlice() {
				part, _ := constraint.part("", i)
				next.list = append(next.list, a.alignElement(listed.elements[i], val, part))
			}
			return next
		}
		return mixed(core.all())
	})
}

func (a *Analyzer) alignElement(e element, to cty.Value, constraint Constraint) entry {
	return entry{e.Key, a.align(e.Value.tree, e.Value.Real(), to, constraint)}
}

func (a *Analyzer) alignNames(elements []element, to cty.Value, constraint Constraint) map[string]entry {
	vals := to.AsValueMap()
	attrs := make(map[string]entry, len(vals))
	for name := range vals {
		attrs[name] = entry{tree: leaf(nil)} // an optional attribute's default
	}
	for _, e := range elements {
		if val, ok := vals[e.Name]; ok {
			part, _ := constraint.part(e.Name, 0)
			attrs[e.Name] = a.alignElement(e, val, part)
		}
	}
	return attrs
}

// alignValues finds each element of an unmarked list or set among the candidates,
// by its value. Candidates that are equal, or differ only in what is unknown, unite.
func (a *Analyzer) alignValues(candidates []element, to cty.Value, constraint Constraint) ([]entry, bool) {
	if !to.IsKnown() || to.IsNull() || !to.Type().IsCollectionType() {
		return nil, false
	}
	part, _ := constraint.part("", 0)
	byValue := map[string][]element{}
	for _, c := range candidates {
		val, ok := part.apply(c.Value.Real(), to.Type().ElementType())
		if !ok || c.Value.All().IsUnstable() {
			return nil, false
		}
		text := val.GoString()
		byValue[text] = append(byValue[text], c)
	}
	var list []entry
	united := map[string]entry{}
	for _, val := range to.AsValueSlice() {
		text := val.GoString()
		switch equal := byValue[text]; len(equal) {
		case 0:
			return nil, false
		case 1:
			list = append(list, a.alignElement(equal[0], val, part))
		default:
			if _, ok := united[text]; !ok {
				united[text] = a.unite(equal, val)
			}
			list = append(list, united[text])
		}
	}
	return list, true
}

// unite returns the entry for a value that any of the candidates may be behind.
func (a *Analyzer) unite(candidates []element, val cty.Value) entry {
	keys, sets := make([]*Set, len(candidates)), make([]*Set, len(candidates))
	for i, c := range candidates {
		keys[i], sets[i] = c.Key, c.Value.All()
	}
	set := a.shared.abbreviate(Union(sets...))
	if !val.IsWhollyKnown() {
		set = set.Via(Widened(instancedeps.ByUnknown, "", noRange))
	}
	return entry{a.shared.abbreviate(Union(keys...)), mixed(set)}
}

// apply converts one element by itself, without its marks, to the type that it
// has among its siblings.
func (c Constraint) apply(val cty.Value, ty cty.Type) (cty.Value, bool) {
	val, _ = val.UnmarkDeep()
	if c.Defaults != nil && !val.IsNull() {
		val = c.Defaults.Apply(val)
	}
	val, err := convert.Convert(val, c.Type)
	if err == nil {
		val, err = convert.Convert(val, ty)
	}
	return val, err == nil
}
