package provenance

import (
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/hashicorp/terraform/internal/instancedeps"
)

// tree mirrors the structure of a value. It is one of three things: a leaf, a
// collection of entries, or another tree seen through a filter.
type tree struct {
	// set is all of a leaf's provenance. The others cache theirs here.
	set    *Set
	cached bool

	// instance is set on a leaf that is one part of one instance. mixed is set
	// on one that was computed, so that its parts may come from anywhere in it.
	instance *Source
	mixed    bool

	collection bool
	list       []entry          // of a list, tuple or set, in iteration order
	attrs      map[string]entry // of a map or object
	// extra counts when the collection is used whole or an entry is missed,
	// but not when an entry is picked.
	extra *Set
	// rejected is what the filters that kept entries out have read. It counts
	// for the length only.
	rejected *Set
	// length, if set, is all that the length depends on.
	length *Set
	// trails is set on a collection that may hold all instances of a resource.
	trails *Trails

	base   *tree
	filter func(*Set) *Set
}

// entry is an element of a collection. Its tree includes its key's provenance.
type entry struct {
	key  *Set
	tree *tree
}

func leaf(set *Set) *tree  { return &tree{set: set, cached: true} }
func mixed(set *Set) *tree { return &tree{set: set, cached: true, mixed: true} }

// through returns the tree with every set in it passed through filter.
func (t *tree) through(filter func(*Set) *Set) *tree {
	return &tree{base: t, filter: filter}
}

// with returns the tree with a set added to every part of it.
func (t *tree) with(set *Set) *tree {
	if set == nil {
		return t
	}
	return t.through(func(s *Set) *Set { return Union(s, set) })
}

// core returns the leaf or collection below the filters.
func (t *tree) core() *tree {
	for t.base != nil {
		t = t.base
	}
	return t
}

// lift passes a set that f takes from the core through the filters.
func (t *tree) lift(f func(core *tree) *Set) *Set {
	if t.base != nil {
		return t.filter(t.base.lift(f))
	}
	return f(t)
}

// rebuild applies the filters to a tree that f makes of the core.
func (t *tree) rebuild(f func(core *tree) *tree) *tree {
	if t.base != nil {
		return t.base.rebuild(f).through(t.filter)
	}
	return f(t)
}

// all returns the provenance of the value as a whole.
func (t *tree) all() *Set {
	switch {
	case t.cached:
	case t.base != nil:
		t.set = t.filter(t.base.all())
	default:
		sets := make([]*Set, 0, len(t.list)+len(t.attrs)+1)
		for _, e := range t.list {
			sets = append(sets, e.tree.all())
		}
		for _, name := range sortedKeys(t.attrs) {
			sets = append(sets, t.attrs[name].tree.all())
		}
		t.set = Union(append(sets, t.extra)...)
		if t.trails != nil && len(sets) > 1 {
			t.set = t.trails.abbreviate(t.set)
		}
	}
	t.cached = true
	return t.set
}

// whole is all, and names the construct that made a collection count whole.
func (t *tree) whole(cause instancedeps.Hop) *Set {
	if t.core().collection {
		return t.all().Via(cause)
	}
	return t.all()
}

// outline returns the provenance that no entry accounts for.
func (t *tree) outline() *Set {
	return t.lift(func(core *tree) *Set {
		if core.collection {
			return core.extra
		}
		return core.set
	})
}

// part returns the tree of an attribute or element. The step must be one that
// the real value has, and index its position if that is a sequence.
func (t *tree) part(step cty.PathStep, name string, index int) *tree {
	return t.rebuild(func(core *tree) *tree {
		if e, ok := core.entry(name, index); ok {
			return e.tree
		}
		switch {
		case core.collection:
			return mixed(core.all().As(instancedeps.Doubt))
		case core.instance != nil && step != nil:
			source := *core.instance
			source.Path = append(slices.Clip(source.Path), step)
			return instanceLeaf(source)
		case core.mixed:
			return leaf(core.set.As(instancedeps.Doubt))
		}
		return leaf(core.set)
	})
}

// keyOf returns the provenance of an entry's key.
func (t *tree) keyOf(name string, index int) *Set {
	return t.lift(func(core *tree) *Set {
		if e, ok := core.entry(name, index); ok {
			return e.key
		}
		return core.all()
	})
}

// entry looks up by index if that is not negative, and otherwise by name.
func (t *tree) entry(name string, index int) (entry, bool) {
	if index < 0 {
		e, ok := t.attrs[name]
		return e, ok
	}
	if index < len(t.list) {
		return t.list[index], true
	}
	return entry{}, false
}

func instanceLeaf(source Source) *tree {
	return &tree{set: ofSource(source), cached: true, instance: &source}
}
