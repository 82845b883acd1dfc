package provenance

import (
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/hashicorp/terraform/internal/instancedeps"
)

// models has the built-in functions that keep structure; try and length are in
// call.go. A model is given a call that succeeded. It returns the provenance of
// the result, or nil to have every argument count whole.
var models = map[string]func(*call) *Value{
	"element":      (*call).element,
	"lookup":       (*call).lookup,
	"one":          (*call).one,
	"coalesce":     (*call).firstOf,
	"coalescelist": (*call).firstOf,

	"sensitive":       (*call).same,
	"nonsensitive":    (*call).same,
	"ephemeralasnull": (*call).same,
	"tolist":          (*call).same,
	"tomap":           (*call).same,
	"toset":           (*call).same,

	"values":     rearranges(false, (*call).concat),
	"concat":     rearranges(false, (*call).concat),
	"merge":      rearranges(true, (*call).concat),
	"keys":       rearranges(false, (*call).keys),
	"flatten":    rearranges(false, (*call).flatten),
	"slice":      rearranges(false, (*call).slice),
	"reverse":    rearranges(false, (*call).reverse),
	"chunklist":  rearranges(false, (*call).chunklist),
	"zipmap":     rearranges(true, (*call).zipmap),
	"setproduct": rearranges(false, (*call).setproduct),
	"formatlist": rearranges(false, (*call).formatlist),
	"matchkeys":  rearranges(false, (*call).matchkeys),
	"transpose":  rearranges(true, (*call).transpose),

	"compact":         (*call).sift,
	"distinct":        (*call).sift,
	"sort":            (*call).sift,
	"setunion":        (*call).sift,
	"setintersection": (*call).sift,
	"setsubtract":     (*call).subtract,
}

// keepsEverything has the functions whose result holds every value that goes in.
// Where their model gives up, there is doubt only once something is picked.
var keepsEverything = map[string]bool{
	"sensitive": true, "nonsensitive": true, "tolist": true, "tomap": true, "toset": true,
	"values": true, "concat": true, "flatten": true, "reverse": true, "chunklist": true, "setproduct": true,
	"formatlist": true, "compact": true, "distinct": true, "sort": true, "setunion": true,
}

// picked returns v as the call's result, unless the call made it less known:
// then it may have looked at more than v.
func (c *call) picked(v *Value) *Value {
	if v.Real() == cty.NilVal || (v.Real().IsKnown() && !c.result.IsKnown()) {
		return nil
	}
	return v.becoming(func() cty.Value { return c.result })
}

// container returns a collection that is known, whether or not it is marked.
func container(v *Value) (cty.Value, bool) {
	real, _ := v.Real().Unmark()
	return real, real.IsKnown() && !real.IsNull() && !v.Outline().IsUnstable()
}

// key returns an argument that chooses, if it is settled.
func (c *call) key(i int, ty cty.Type) (cty.Value, bool) {
	real, ok := c.args[i].settledAs(ty)
	if !ok {
		c.why = c.args[i].doubt(noRange).Widened
	}
	return real, ok
}

func (c *call) number(i int) (int, bool) {
	if real, ok := c.key(i, cty.Number); ok {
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
	_, known := container(c.args[0])
	key, ok := c.key(1, cty.String)
	if !known || !ok {
		return nil
	}
	found := c.args[0].index(Leaf(key, c.args[1].All()), noRange)
	if found.Real() == cty.NilVal && len(c.args) > 2 {
		found = c.args[2].With(found.All().asKeys())
	}
	return c.picked(found)
}

func (c *call) one() *Value {
	switch elements, ok := c.args[0].elements(); {
	case !ok:
		return nil
	case len(elements) == 0:
		return Leaf(c.result, c.args[0].All())
	default:
		return c.picked(elements[0].Value)
	}
}

// firstOf takes the first argument that is neither null nor empty.
func (c *call) firstOf() *Value {
	var passed *Set
	for i, arg := range c.args {
		real := arg.Real()
		if real.IsMarked() || !real.IsKnown() || arg.Outline().IsUnstable() {
			if i == len(c.args)-1 {
				return c.picked(arg.With(passed))
			}
			rest := opaque(Widened(instancedeps.ByUnknown, "coalesce", noRange), c.args[i:], nil)
			return rest.on(mixed(Union(rest.All().As(instancedeps.Doubt), passed)))
		}
		emptyList := !real.IsNull() && isSequence(real.Type()) && real.LengthInt() == 0
		if result, _ := c.result.Unmark(); emptyList && result.IsKnown() && isSequence(result.Type()) && result.LengthInt() == 0 {
			return c.picked(arg.With(passed)) // coalesce, unlike coalescelist, takes an empty list
		}
		if !real.IsNull() && !emptyList && !real.RawEquals(cty.StringVal("")) {
			return c.picked(arg.With(passed))
		}
		passed = Union(passed, arg.All().As(instancedeps.Order))
	}
	return nil
}

func (c *call) same() *Value { return c.picked(c.args[0]) }

// rearranges makes a model of a function that lists the result's members.
func rearranges(named bool, members func(*call, *Collection) bool) func(*call) *Value {
	return func(c *call) *Value {
		result := Collection{Named: named, Trails: c.trails}
		if !c.result.IsKnown() || !members(c, &result) {
			return nil
		}
		v := result.Value()
		// A model that disagrees with the real function must not be believed.
		real, _ := c.result.Unmark()
		if core := v.tree; real.IsNull() || (!real.Type().IsSetType() && real.LengthInt() != len(core.list)+len(core.attrs)) {
			return nil
		}
		if v = c.picked(v); v != nil {
			v.fragile = slices.ContainsFunc(c.args, func(arg *Value) bool { return arg.fragile })
		}
		return v
	}
}

// take lists an argument, and leaves in the result what its elements do not carry.
func (result *Collection) take(v *Value) ([]element, bool) {
	elements, ok := v.elements()
	result.Extra, result.rejected = Union(result.Extra, v.extra(elements)), Union(result.rejected, v.rejected())
	return elements, ok
}

func (result *Collection) add(elements ...element) {
	for _, e := range elements {
		result.Members = append(result.Members, e.Member)
	}
}

// concat serves merge too, where a later member overrides one of the same name.
func (c *call) concat(result *Collection) bool {
	for _, arg := range c.args {
		elements, ok := result.take(arg)
		if real, settled := arg.Real(), !arg.Outline().IsUnstable(); !ok && (!settled || real.IsMarked() || !real.IsNull()) {
			return false
		}
		result.add(elements...)
	}
	return true
}

func (c *call) keys(result *Collection) bool {
	elements, ok := result.take(c.args[0])
	for _, e := range elements {
		result.Members = append(result.Members, Member{Key: e.Key, Value: e.key})
	}
	return ok
}

func (c *call) flatten(result *Collection) bool {
	var descend func(*Value) bool
	descend = func(v *Value) bool {
		elements, ok := result.take(v)
		for _, e := range elements {
			if real := e.Value.Real(); !isSequence(real.Type()) || real.IsNull() {
				result.add(e)
			} else if !descend(e.Value) {
				return false
			}
		}
		return ok
	}
	return descend(c.args[0])
}

func (c *call) slice(result *Collection) bool {
	elements, ok := result.take(c.args[0])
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

func (c *call) reverse(result *Collection) bool {
	ok := c.concat(result)
	slices.Reverse(result.Members)
	return ok
}

func (c *call) chunklist(result *Collection) bool {
	elements, ok := result.take(c.args[0])
	size, okSize := c.number(1)
	if !ok || !okSize {
		return false
	}
	if size == 0 {
		size = max(1, len(elements))
	}
	for chunk := range slices.Chunk(elements, size) {
		var inner Collection
		inner.add(chunk...)
		result.Members = append(result.Members, Member{Value: inner.Value().With(c.choosers(1))})
	}
	return true
}

func (c *call) zipmap(result *Collection) bool {
	keys, okKeys := result.take(c.args[0])
	values, okValues := result.take(c.args[1])
	if !okKeys || !okValues {
		return false
	}
	for i, key := range keys {
		name, ok := key.Value.settledAs(cty.String)
		if !ok {
			return false
		}
		set := key.Value.All()
		result.Members = append(result.Members, Member{name.AsString(), set, values[i].Value.With(set.As(instancedeps.Order))})
	}
	return true
}

func (c *call) setproduct(result *Collection) bool {
	rows := [][]element{nil}
	for _, arg := range c.args {
		elements, ok := result.take(arg)
		if !ok {
			return false
		}
		var longer [][]element
		for _, row := range rows {
			for _, e := range elements {
				longer = append(longer, append(slices.Clip(row), e))
			}
		}
		rows = longer
	}
	for _, row := range rows {
		var tuple Collection
		tuple.add(row...)
		result.Members = append(result.Members, Member{Value: tuple.Value()})
	}
	return true
}

func (c *call) formatlist(result *Collection) bool {
	real, _ := c.result.Unmark()
	rows := make([]*Set, real.LengthInt())
	for _, arg := range c.args {
		if ty := arg.Real().Type(); !isSequence(ty) && ty != cty.DynamicPseudoType {
			for i := range rows {
				rows[i] = Union(rows[i], arg.All())
			}
			continue
		}
		elements, ok := result.take(arg)
		if !ok || len(elements) != len(rows) {
			return false
		}
		for i, e := range elements {
			rows[i] = Union(rows[i], e.Value.All())
		}
	}
	for i, val := range real.AsValueSlice() {
		result.Members = append(result.Members, Member{Value: &Value{tree: mixed(rows[i]), real: val}})
	}
	return true
}

func (c *call) matchkeys(result *Collection) bool {
	values, okValues := result.take(c.args[0])
	keys, okKeys := result.take(c.args[1])
	wanted, okWanted := result.take(c.args[2])
	matches := map[string]*Set{}
	for _, w := range wanted {
		name, ok := w.Value.settledAs(cty.String)
		if !ok {
			return false
		}
		matches[name.AsString()] = Union(matches[name.AsString()], w.Value.All())
	}
	if !okValues || !okKeys || !okWanted {
		return false
	}
	for i, key := range keys {
		name, ok := key.Value.settledAs(cty.String)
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

func (c *call) transpose(result *Collection) bool {
	lists, ok := result.take(c.args[0])
	for _, list := range lists {
		items, okItems := result.take(list.Value)
		ok = ok && okItems
		for _, item := range items {
			name, settled := item.Value.settledAs(cty.String)
			if !settled {
				return false
			}
			set := item.Value.All()
			result.Members = append(result.Members, Member{name.AsString(), set, list.key.With(set.As(instancedeps.Order))})
		}
	}
	result.Members = grouped(result.Members)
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
	var result Collection
	var candidates []element
	var all *Set
	for _, arg := range args {
		elements, ok := result.take(arg)
		if !ok {
			return nil
		}
		candidates, all = append(candidates, elements...), Union(all, arg.All())
	}
	list, ok := alignValues(candidates, c.result)
	if !ok {
		return nil
	}
	return &Value{tree: &tree{collection: true, list: list, extra: result.Extra, rejected: Union(result.rejected, all), trails: c.trails}}
}
