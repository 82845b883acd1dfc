package provenance

import (
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
)

// ConvertedTo returns the provenance of v on the result of converting v to
// another type, which may reorder, merge, add or drop parts of it.
func (v *Value) ConvertedTo(real cty.Value) *Value {
	if !v.tree.core().collection {
		return v.As(real)
	}
	return &Value{tree: align(v.tree, v.Real(), real), real: real}
}

func align(t *tree, from, to cty.Value) *tree {
	if !t.core().collection {
		return t
	}
	if from == cty.NilVal || to == cty.NilVal || !to.IsKnown() || to.IsNull() {
		return mixed(t.all())
	}
	if from.Type().Equals(to.Type()) {
		return t
	}
	secret := to.IsMarked()
	from, _ = from.Unmark()
	to, _ = to.Unmark()
	return t.rebuild(func(core *tree) *tree {
		elements, ok := core.elements(from)
		next := &tree{collection: true, extra: core.extra, rejected: core.rejected, length: core.length, trails: core.trails}
		switch ty := to.Type(); {
		case !ok:
		case isNamed(ty) && isNamed(from.Type()):
			next.attrs = alignNames(elements, to)
			return next
		case ty.IsSetType():
			// The order of a set comes from its values.
			if next.list, ok = alignValues(elements, to); ok && !secret {
				return next
			}
		case isSequence(ty) && to.LengthInt() == len(elements):
			for i, val := range to.AsValueSlice() {
				e := elements[i]
				next.list = append(next.list, entry{e.Key, align(e.Value.tree, e.Value.Real(), val)})
			}
			return next
		}
		return mixed(core.all())
	})
}

func alignNames(elements []element, to cty.Value) map[string]entry {
	vals := to.AsValueMap()
	attrs := make(map[string]entry, len(vals))
	for name := range vals {
		attrs[name] = entry{tree: leaf(nil)} // an optional attribute's default
	}
	for _, e := range elements {
		if val, ok := vals[e.Name]; ok {
			attrs[e.Name] = entry{e.Key, align(e.Value.tree, e.Value.Real(), val)}
		}
	}
	return attrs
}

// alignValues finds each element of a list or set among the candidates, by its
// value. Equal candidates unite.
func alignValues(candidates []element, to cty.Value) ([]entry, bool) {
	if !to.IsWhollyKnown() || to.ContainsMarked() || to.IsNull() || !to.Type().IsCollectionType() {
		return nil, false
	}
	byValue := map[string][]element{}
	for _, c := range candidates {
		val, err := convert.Convert(c.Value.Real(), to.Type().ElementType())
		if err != nil || !val.IsWhollyKnown() || val.ContainsMarked() || c.Value.All().IsUnstable() {
			return nil, false
		}
		byValue[val.GoString()] = append(byValue[val.GoString()], c)
	}
	var list []entry
	for _, val := range to.AsValueSlice() {
		switch equal := byValue[val.GoString()]; len(equal) {
		case 0:
			return nil, false
		case 1:
			list = append(list, entry{equal[0].Key, align(equal[0].Value.tree, equal[0].Value.Real(), val)})
		default:
			sets := make([]*Set, len(equal))
			for i, c := range equal {
				sets[i] = c.Value.All()
			}
			list = append(list, entry{tree: mixed(Union(sets...))})
		}
	}
	return list, true
}
