package provenance

import (
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/hashicorp/terraform/internal/instancedeps"
)

// This file has the models of the functions that return one argument or one
// element of it. Those that build a new collection are in functions_collections.go.

// picked returns v as the call's result, unless the call made it less known:
// then it may have looked at more than v.
func (c *call) picked(v *Value) *Value {
	if v.Real() == cty.NilVal || (v.Real().IsKnown() && !c.result.IsKnown()) {
		return nil
	}
	return c.a.becoming(v, c.result)
}

// container returns a collection that is known, whether or not it is marked.
func container(v *Value) (cty.Value, bool) {
	real, _ := v.Real().Unmark()
	return real, real.IsKnown() && !real.IsNull() && !v.Outline().IsUnstable()
}

// key returns a value that chooses, if it is usable.
func (c *call) key(v *Value, ty cty.Type) (cty.Value, bool) {
	real, ok := v.usableAs(ty)
	if !ok {
		c.why = v.doubt(noRange).Widened
	}
	return real, ok
}

func (c *call) number(i int) (int, bool) {
	if real, ok := c.key(c.args[i], cty.Number); ok {
		return wholeNumber(real)
	}
	return 0, false
}

// choosers is the provenance of the arguments from the i-th on, which supply no value.
func (c *call) choosers(i int) *Set {
	var set *Set
	for _, arg := range c.args[i:] {
		set = Union(set, arg.All())
	}
	return set.As(instancedeps.Order)
}

func (c *call) element() *Value {
	list, known := container(c.args[0])
	index, ok := c.number(1)
	if !known || !ok || list.Type().IsSetType() {
		return nil
	}
	size := list.LengthInt()
	key := Leaf(cty.NumberIntVal(int64((index%size+size)%size)), c.args[1].All())
	return c.picked(c.args[0].index(key, noRange))
}

func (c *call) lookup() *Value {
	mapping, known := container(c.args[0])
	key, ok := c.key(c.args[1], cty.String)
	if !known || !ok {
		return nil
	}
	if mapping.Type().IsMapType() {
		// The default has to convert to the type of the elements, even if it is not used.
		c.a.riskUnless(func(val cty.Value) bool {
			return val.Type().Equals(mapping.Type().ElementType()) || val.IsWhollyKnown()
		}, c.args[2:]...)
	}
	found := c.args[0].index(Leaf(key, c.args[1].All()), noRange)
	if found.Real() == cty.NilVal && len(c.args) > 2 {
		found = c.args[2].With(found.All().asKeys())
	}
	return c.picked(found)
}

func (c *call) one() *Value {
	switch elements, ok := c.args[0].inOrder(); {
	case !ok:
		return nil
	case len(elements) == 0:
		return Leaf(c.result, c.args[0].All())
	default:
		return c.picked(elements[0].Value)
	}
}

// firstOf serves coalesce, which takes the first argument that is neither null nor "".
func (c *call) firstOf() *Value {
	return c.first(func(val cty.Value) bool { return val.RawEquals(cty.StringVal("")) })
}

// firstList serves coalescelist, which takes the first list that is not empty.
// It refuses any argument that is no list, unless one is unknown.
func (c *call) firstList() *Value {
	c.a.riskIfUnknown(c.args...)
	return c.first(isEmpty)
}

func (c *call) first(empty func(cty.Value) bool) *Value {
	var passed *Set
	for i, arg := range c.args {
		real := arg.Real()
		if !real.IsMarked() && real.IsKnown() && !arg.Outline().IsUnstable() {
			if !real.IsNull() && !empty(real) {
				return c.picked(arg.With(passed))
			}
			passed = Union(passed, arg.All().As(instancedeps.Order))
			continue
		}
		c.a.riskIfUnknown(c.args[i:]...)
		if i == len(c.args)-1 {
			return c.picked(arg.With(passed))
		}
		// The argument that is tried first is sure, unless another source stands behind it.
		either := opaque(Widened(instancedeps.ByUnknown, "coalesce", c.rng), c.args[i:], nil).All()
		if slices.ContainsFunc(c.args[i+1:], func(later *Value) bool { return later.All().has(supplying) }) {
			either = either.As(instancedeps.Doubt)
		}
		return &Value{tree: mixed(Union(either, passed))}
	}
	return nil
}

func (c *call) same() *Value {
	c.a.riskUnless(func(val cty.Value) bool { return val.IsKnown() || val.Type().Equals(c.result.Type()) }, c.args[0])
	return c.picked(c.args[0])
}

// reveal serves nonsensitive. If no mark is left, none will come to a value that is
// known, or that has no parts to hide one in.
func (c *call) reveal() *Value {
	v := c.same()
	if v == nil || c.result.ContainsMarked() || (!c.result.Type().IsPrimitiveType() && !c.result.IsWhollyKnown()) {
		return v
	}
	return v.on(v.tree.through(func(s *Set) *Set { return s.without(secret) }))
}
