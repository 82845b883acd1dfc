package provenance

import (
	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/hashicorp/terraform/internal/instancedeps"
	"github.com/hashicorp/terraform/internal/lang/marks"
)

// element is a member of a collection, with its key as a value.
type element struct {
	Member
	key *Value
}

// listing has the elements of a collection, in the order of iteration.
type listing struct {
	elements []element
	// unordered is set if that order may be another at apply time, or is a secret.
	unordered bool
}

// list takes a collection apart. It is false if the elements at apply time might
// be others. The keys and values of a sensitive collection are sensitive each, so
// they choose nothing.
func (v *Value) list() (listing, bool) {
	real := v.Real()
	if real == cty.NilVal || real.HasMark(marks.Ephemeral) || v.Outline().IsUnstable() {
		return listing{}, false
	}
	return v.tree.listed(real)
}

// inOrder is list, for a caller to which positions matter.
func (v *Value) inOrder() ([]element, bool) {
	listed, ok := v.list()
	if !ok || listed.unordered {
		return nil, false
	}
	if shifting := v.tree.shifting(); shifting != nil {
		for i, e := range listed.elements {
			listed.elements[i].Value = e.Value.With(shifting)
		}
	}
	return listed.elements, true
}

func (t *tree) listed(marked cty.Value) (listing, bool) {
	real, realMarks := marked.Unmark()
	if !real.IsKnown() || real.IsNull() || !real.CanIterateElements() {
		return listing{}, false
	}
	ty, core, size := real.Type(), t.core(), real.LengthInt()
	if core.collection && size != len(core.list)+len(core.attrs) {
		return listing{}, false
	}
	l := listing{
		elements:  make([]element, 0, size),
		unordered: core.unordered || (ty.IsSetType() && (marked.IsMarked() || !real.IsWhollyKnown())),
	}
	shifting := t.shifting()
	for it := real.ElementIterator(); it.Next(); {
		key, val := it.Element()
		at := place{index: len(l.elements), step: cty.IndexStep{Key: key}}
		if isNamed(ty) {
			at.name, at.index = key.AsString(), -1
		} else if ty.IsSetType() {
			at.step = nil
		}
		if len(realMarks) > 0 {
			key, val = key.WithMarks(realMarks), val.WithMarks(realMarks)
		}
		e := element{Member: Member{Name: at.name, Key: t.keyOf(at), Value: &Value{tree: t.part(at, marked, val), real: val}}}
		switch {
		case isNamed(ty):
			e.key = Leaf(key, e.Key)
		case ty.IsSetType():
			e.key = e.Value
		case l.unordered:
			e.key = Leaf(cty.UnknownVal(cty.Number), t.all().As(instancedeps.Order))
		default:
			// A position says that this element exists, and no more.
			e.key = Leaf(key, Union(e.Key, shifting))
		}
		l.elements = append(l.elements, e)
	}
	return l, true
}

// anyElement stands for the elements of a collection that cannot be listed.
func (v *Value) anyElement(rng hcl.Range) *Value {
	return &Value{tree: mixed(v.tree.whole(Widened(instancedeps.ByUnknown, "", rng))), real: cty.DynamicVal}
}

// Each returns the value of "each" for every key of a for_each argument, or
// false if its keys are not known.
func (v *Value) Each() (map[string]*Value, bool) {
	listed, ok := v.list()
	each := make(map[string]*Value, len(listed.elements))
	for _, e := range listed.elements {
		key := e.key.Real()
		if key.Type() != cty.String || !key.IsKnown() || key.IsMarked() || key.IsNull() {
			return nil, false
		}
		e.key = e.key.With(v.tree.core().token)
		each[key.AsString()] = e.each()
	}
	return each, ok
}

// Items is Each for a collection of any type, in the order of iteration.
func (v *Value) Items() ([]*Value, bool) {
	elements, ok := v.inOrder()
	items := make([]*Value, len(elements))
	for i, e := range elements {
		items[i] = e.each()
	}
	return items, ok
}

func (e element) each() *Value {
	return Object(Member{Name: "key", Value: e.key}, Member{Name: "value", Value: e.Value})
}

// Existence returns, for a value of "each", what an instance depends on whichever
// parts of each.value it reads: its key.
func (v *Value) Existence() *Set { return v.tree.core().attrs["key"].tree.all().As(instancedeps.Order) }
