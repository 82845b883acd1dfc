package provenance

import (
	"github.com/zclconf/go-cty/cty"

	"github.com/hashicorp/terraform/internal/lang/marks"
)

// An unknown value can lack a mark that it will have once it is known:
// [for host in b.hosts : var.password] is not sensitive until b is applied. That
// matters where a mark spreads to a value that does not otherwise depend on b:
// from the other branch of a conditional, from one element to a whole set, or
// from any argument of a function that does not track marks. The trait secret
// says which unknown values may do so.

// NotingMarks returns the value with the trait secret on each leaf that holds a
// mark. It serves values that come from outside the expressions: root variables
// and resources. bySchema says that an unknown object may have sensitive attributes.
func (v *Value) NotingMarks(bySchema bool) *Value {
	real := v.Real()
	if real == cty.NilVal || (!bySchema && !real.ContainsMarked()) {
		return v
	}
	return v.on(v.tree.rebuild(func(core *tree) *tree {
		if core.instance != nil {
			return instanceLeaf(*core.instance, secret)
		}
		listed, ok := core.listed(real)
		if !ok || !core.collection {
			return core.with(Secret)
		}
		c := Collection{Named: isNamed(real.Type()), Extra: core.extra, Length: core.length, Trails: core.trails, origin: core.token}
		for _, e := range listed.elements {
			c.Members = append(c.Members, Member{e.Name, e.Key, e.Value.NotingMarks(bySchema)})
		}
		return c.Value().tree
	}))
}

// mayHoldMark reports whether a part of an instance has a mark, or has an unknown
// object in which the schema may put one.
func mayHoldMark(val cty.Value) bool {
	return val != cty.NilVal && (val.ContainsMarked() || (hasType(val.Type(), cty.Type.IsObjectType) && !val.IsWhollyKnown()))
}

// unseenMark returns the sources that may yet mark a value as a whole.
func (v *Value) unseenMark() *Set {
	real, core := v.Real(), v.tree.core()
	switch {
	case real == cty.NilVal || !v.Outline().is(secret) || real.HasMark(marks.Sensitive):
		return nil
	case core.collection || (real.IsKnown() && !core.mixed):
		return v.Outline().only(thisRun)
	}
	return v.All()
}

// unseenMarks returns the sources that may yet mark any part of the value real,
// and with that all of result.
func (t *tree) unseenMarks(real, result cty.Value) *Set {
	if !t.all().is(secret) || result.HasMark(marks.Sensitive) {
		return nil
	}
	sets := []*Set{(&Value{tree: t, real: real}).unseenMark()}
	listed, _ := t.listed(real)
	for _, e := range listed.elements {
		sets = append(sets, e.Value.tree.unseenMarks(e.Value.Real(), result))
	}
	return Union(sets...)
}

// marksOf returns the trait secret for a result that is marked as a whole, by
// whichever operand.
func marksOf(result cty.Value) *Set {
	if result != cty.NilVal && result.HasMark(marks.Sensitive) {
		return Secret
	}
	return nil
}
