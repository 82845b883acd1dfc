package provenance

import (
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/hashicorp/terraform/internal/instancedeps"
)

// rearranges makes a model of a function that lists the result's members.
func rearranges(named bool, members func(*call, *gathering) bool) func(*call) *Value {
	return func(c *call) *Value {
		result := c.a.gather(named, c.rng)
		if !c.result.IsKnown() || !members(c, result) {
			return nil
		}
		v := result.value()
		// A model that disagrees with the real function must not be believed.
		real, _ := c.result.Unmark()
		if core := v.tree; real.IsNull() || (!real.Type().IsSetType() && real.LengthInt() != len(core.list)+len(core.attrs)) {
			return nil
		}
		return c.picked(v)
	}
}

// concat serves merge too, where a later member overrides one of the same name.
func (c *call) concat(result *gathering) bool {
	for _, arg := range c.args {
		elements, ok := result.take(arg)
		if real, usable := arg.Real(), !arg.Outline().IsUnstable(); !ok && (!usable || real.IsMarked() || !real.IsNull()) {
			return false
		}
		// Which of the maps has a key decides the winner, so a change to that counts.
		if result.Named && arg.tree.shifting() != nil {
			for i, m := range result.Members {
				result.Members[i].Value = m.Value.With(arg.tree.shifting())
			}
		}
		result.add(elements...)
	}
	return true
}

func (c *call) keys(result *gathering) bool {
	elements, ok := result.take(c.args[0])
	for _, e := range elements {
		result.Members = append(result.Members, Member{Key: e.Key, Value: e.key})
	}
	return ok
}

func (c *call) flatten(result *gathering) bool {
	var descend func(*Value) bool
	descend = func(v *Value) bool {
		elements, ok := result.take(v)
		for _, e := range elements {
			switch real := e.Value.Real(); {
			case real.Type() == cty.DynamicPseudoType && !real.IsKnown():
				return false // it may turn out to be a list
			case !isSequence(real.Type()) || real.IsNull():
				result.add(e)
			case !descend(e.Value):
				return false
			}
		}
		return ok
	}
	return descend(c.args[0])
}

func (c *call) slice(result *gathering) bool {
	elements, ok := result.takeInOrder(c.args[0])
	start, okStart := c.number(1)
	end, okEnd := c.number(2)
	if !ok || !okStart || !okEnd {
		return false
	}
	bounds := c.choosers(1)
	result.Extra = Union(result.Extra, bounds)
	for _, e := range elements[start:end] {
		result.Members = append(result.Members, Member{Key: e.Key, Value: e.Value.With(bounds)})
	}
	return true
}

func (c *call) reverse(result *gathering) bool {
	ok := c.concat(result)
	slices.Reverse(result.Members)
	return ok
}

// row returns a member that is a tuple of elements.
func row(elements []element) Member {
	var tuple Collection
	keys := make([]*Set, len(elements))
	for i, e := range elements {
		keys[i], tuple.Members = e.Key, append(tuple.Members, e.Member)
	}
	return Member{Key: Union(keys...), Value: tuple.Value()}
}

func (c *call) chunklist(result *gathering) bool {
	elements, ok := result.takeInOrder(c.args[0])
	size, okSize := c.number(1)
	if !ok || !okSize {
		return false
	}
	if size == 0 {
		size = max(1, len(elements))
	}
	for chunk := range slices.Chunk(elements, size) {
		m := row(chunk)
		m.Value = m.Value.With(c.choosers(1))
		result.Members = append(result.Members, m)
	}
	return true
}

func (c *call) zipmap(result *gathering) bool {
	keys, okKeys := result.takeInOrder(c.args[0])
	values, okValues := result.takeInOrder(c.args[1])
	if !okKeys || !okValues {
		return false
	}
	for i, key := range keys {
		name, ok := c.key(key.Value, cty.String)
		if !ok {
			return false
		}
		set := key.Value.All()
		result.tests = append(result.tests, set)
		result.Members = append(result.Members, Member{name.AsString(), set, values[i].Value.With(set.As(instancedeps.Order))})
	}
	return true
}

func (c *call) setproduct(result *gathering) bool {
	rows := [][]element{nil}
	for _, arg := range c.args {
		elements, ok := result.take(arg)
		if !ok {
			return false
		}
		var longer [][]element
		for _, start := range rows {
			for _, e := range elements {
				longer = append(longer, append(slices.Clip(start), e))
			}
		}
		rows = longer
	}
	for _, elements := range rows {
		result.Members = append(result.Members, row(elements))
	}
	return true
}

func (c *call) formatlist(result *gathering) bool {
	real, _ := c.result.Unmark()
	c.a.riskUnless(cty.Value.IsWhollyKnown, c.args...)
	keys, rows := make([]*Set, real.LengthInt()), make([]*Set, real.LengthInt())
	for _, arg := range c.args {
		if ty := arg.Real().Type(); !isSequence(ty) && ty != cty.DynamicPseudoType {
			for i := range rows {
				rows[i] = Union(rows[i], arg.All())
			}
			continue
		}
		elements, ok := result.takeInOrder(arg)
		if !ok || len(elements) != len(rows) {
			return false
		}
		for i, e := range elements {
			keys[i], rows[i] = Union(keys[i], e.Key), Union(rows[i], e.Value.All())
		}
	}
	for i, val := range real.AsValueSlice() {
		result.Members = append(result.Members, Member{Key: keys[i], Value: &Value{tree: mixed(rows[i]), real: val}})
	}
	return true
}

func (c *call) matchkeys(result *gathering) bool {
	values, okValues := result.takeInOrder(c.args[0])
	keys, okKeys := result.takeInOrder(c.args[1])
	wanted, okWanted := result.take(c.args[2])
	if !okValues || !okKeys || !okWanted {
		return false
	}
	result.unordered, result.tests = false, []*Set{c.args[1].All(), c.args[2].All()}
	matches := map[string]*Set{}
	for _, w := range wanted {
		name, ok := c.key(w.Value, cty.String)
		if !ok {
			return false
		}
		matches[name.AsString()] = Union(matches[name.AsString()], w.Value.All())
	}
	for i, key := range keys {
		name, ok := c.key(key.Value, cty.String)
		if !ok {
			return false
		}
		if match, found := matches[name.AsString()]; found {
			test := Union(key.Value.All(), match).As(instancedeps.Order)
			result.Members = append(result.Members, Member{Key: values[i].Key, Value: values[i].Value.With(test)})
		}
	}
	return true
}

func (c *call) transpose(result *gathering) bool {
	lists, ok := result.take(c.args[0])
	for _, list := range lists {
		items, okItems := result.take(list.Value)
		ok = ok && okItems
		for _, item := range items {
			name, usable := c.key(item.Value, cty.String)
			if !usable {
				return false
			}
			set := item.Value.All()
			result.tests = append(result.tests, set)
			result.Members = append(result.Members, Member{name.AsString(), set, list.key.With(set.As(instancedeps.Order))})
		}
	}
	result.group(false)
	return ok
}

// sift serves the functions that choose and order elements by their values.
func (c *call) sift() *Value { return c.siftFrom(c.args) }

func (c *call) subtract() *Value {
	if kept := c.siftFrom(c.args[:1]); kept != nil {
		return kept.With(c.choosers(1))
	}
	return nil
}

func (c *call) siftFrom(args []*Value) *Value {
	// What is kept of sensitive values, and in which order, must not show.
	if c.result.IsMarked() || slices.ContainsFunc(c.args, func(arg *Value) bool { return !arg.Real().IsWhollyKnown() }) {
		return nil
	}
	result := c.a.gather(false, c.rng)
	var candidates []element
	for _, arg := range args {
		elements, ok := result.take(arg)
		if !ok {
			return nil
		}
		candidates = append(candidates, elements...)
		result.tests, result.dropped = append(result.tests, arg.All()), append(result.dropped, arg.All())
	}
	list, ok := c.a.alignValues(candidates, c.result, anyType)
	if !ok {
		return nil
	}
	sifted := result.value()
	sifted.tree.list = list
	return sifted
}
