package provenance

import (
	"github.com/hashicorp/hcl/v2"
)

// gathering builds a collection out of the elements of others.
type gathering struct {
	Collection
	a   *Analyzer
	rng hcl.Range
	// tests has what was read to drop, name or place each element. passed has what
	// was read to keep one, which that element carries.
	tests, passed []*Set
	// dropped has the provenance of the decisions to drop one.
	dropped []*Set
	// sources counts the collections that the elements come from.
	sources int
}

func (a *Analyzer) gather(named bool, rng hcl.Range) *gathering {
	return &gathering{Collection: Collection{Named: named, Trails: &a.shared.Trails}, a: a, rng: rng}
}

// from keeps of a source what its elements do not carry. A leaf's elements speak
// for it, as long as there are any.
func (g *gathering) from(source *Value, elements []element) {
	if g.sources, g.origin = g.sources+1, source.tree.core().token; g.sources > 1 {
		g.origin = nil
	}
	outline := source.Outline()
	if len(elements) > 0 && !source.tree.core().collection {
		outline = outline.asKeys()
	}
	g.Extra, g.moved = Union(g.Extra, outline), Union(g.moved, source.tree.reordering())
	g.dropped = append(g.dropped, source.tree.lift(func(core *tree) *Set { return core.rejected }))
}

// take lists a source, whose order the result inherits.
func (g *gathering) take(source *Value) ([]element, bool) {
	listed, ok := source.list()
	g.from(source, listed.elements)
	g.unordered = g.unordered || (listed.unordered && !g.Named)
	return listed.elements, ok
}

// takeInOrder lists a source whose positions decide what goes into the result.
func (g *gathering) takeInOrder(source *Value) ([]element, bool) {
	elements, ok := source.inOrder()
	g.from(source, elements)
	return elements, ok
}

func (g *gathering) add(elements ...element) {
	for _, e := range elements {
		g.Members = append(g.Members, e.Member)
	}
}

// pending returns the sources of the tests that are about to change. A dropped
// element is usually no dependency. But if a pending change is why it is dropped,
// then to act on the result without that change would be wrong: a pool would let
// go of a server that is still live.
func (g *gathering) pending(tests []*Set) *Set {
	sets := make([]*Set, len(tests))
	for i, test := range tests {
		sets[i] = test.changing(g.a.env.Changes)
	}
	return g.Trails.deciding(Union(sets...), g.rng)
}

// group gathers the members of each name into a tuple. A pending change can move
// a member out of any of them.
func (g *gathering) group(unordered bool) {
	groups := map[string][]Member{}
	for _, m := range g.Members {
		groups[m.Name] = append(groups[m.Name], m)
	}
	pending := Union(g.Extra.only(thisRun), g.pending(g.tests))
	g.Members = nil
	for _, name := range sortedKeys(groups) {
		keys := make([]*Set, len(groups[name]))
		for i, m := range groups[name] {
			keys[i] = m.Key
		}
		group := Collection{Members: groups[name], Extra: pending, moved: g.moved, unordered: unordered}
		g.Members = append(g.Members, Member{name, Union(keys...), group.Value()})
	}
}

func (g *gathering) value() *Value {
	c := g.Collection
	c.Extra, c.rejected = Union(c.Extra, g.pending(g.tests)), Union(Union(g.dropped...), g.pending(g.passed))
	if c.Named {
		c.moved = nil // the names give the order
	}
	return c.Value()
}
