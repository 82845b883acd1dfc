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
	// text is set on a leaf that will be a string, though its real value has no
	// type yet. That is what try(a.id, null) gives while the id is unknown.
	text bool

	collection bool
	list       []entry          // of a list, tuple or set, in iteration order
	attrs      map[string]entry // of a map or object
	// unordered is set on a sequence whose positions must not be relied on,
	// because they come from a set with unknown or sensitive elements.
	unordered bool
	// extra counts when the collection is used whole or an entry is missed. When
	// an entry is picked by position, its members in the role ThisRun count.
	extra *Set
	// moved has the pending changes that may put a sequence's entries in another
	// order, since that comes from a set. It counts for a pick by position only.
	moved *Set
	// rejected is what the filters that kept entries out have read. It counts
	// for the length only.
	rejected *Set
	// length, if set, is all that the length depends on.
	length *Set
	// trails is set on a collection that may hold all instances of a resource.
	trails *Trails
	// question is made when the collection is first asked about.
	question *question
	// token goes into whatever is picked from the collection. It may be nil.
	token *Set

	base   *tree
	filter func(*Set) *Set
	// build is set on a collection that has only its set so far: see document.go. It gives the base.
	build func() *tree
}

// entry is an element of a collection. Its tree includes its key's provenance.
type entry struct {
	key  *Set
	tree *tree
}

func leaf(set *Set) *tree  { return &tree{set: set, cached: true} }
func mixed(set *Set) *tree { return &tree{set: set, cached: true, mixed: true} }

func instanceLeaf(source Source, traits trait) *tree {
	set := ofSources(source)
	set.traits = traits
	return &tree{set: set, cached: true, instance: &set.sources[0]}
}

// emptied returns a collection like this one, without its entries.
func (t *tree) emptied() *tree {
	return &tree{collection: true, unordered: t.unordered, moved: t.moved, extra: t.extra, rejected: t.rejected, length: t.length, trails: t.trails, token: t.token}
}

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
	for t.below() != nil {
		t = t.base
	}
	return t
}

// below returns the base, which it may have to build.
func (t *tree) below() *tree {
	if t.build != nil {
		t.base, t.filter, t.build = t.build(), func(s *Set) *Set { return s }, nil
	}
	return t.base
}

// isCollection builds no tree.
func (t *tree) isCollection() bool {
	for t.base != nil {
		t = t.base
	}
	return t.collection || t.build != nil
}

// lift passes a set that f takes from the core through the filters.
func (t *tree) lift(f func(core *tree) *Set) *Set {
	if t.below() != nil {
		return t.filter(t.base.lift(f))
	}
	return f(t)
}

// rebuild applies the filters to a tree that f makes of the core.
func (t *tree) rebuild(f func(core *tree) *tree) *tree {
	if t.below() != nil {
		return t.base.rebuild(f).through(t.filter)
	}
	return f(t)
}

// entries lists a core's entries in the order of iteration.
func (t *tree) entries() []entry {
	if len(t.attrs) == 0 {
		return t.list
	}
	entries := make([]entry, 0, len(t.attrs))
	for _, name := range sortedKeys(t.attrs) {
		entries = append(entries, t.attrs[name])
	}
	return entries
}

// all returns the provenance of the value as a whole.
func (t *tree) all() *Set {
	switch {
	case t.cached:
	case t.base != nil:
		t.set = t.filter(t.base.all())
	default:
		entries := t.entries()
		sets, constant := make([]*Set, len(entries), len(entries)+1), false
		for i, e := range entries {
			sets[i] = e.tree.all()
			constant = constant || (!sets[i].has(supplying) && !e.tree.isEmpty())
		}
		if t.set = Union(append(sets, t.extra)...); constant {
			t.set = t.set.besideConstant()
		}
		if t.trails != nil && len(sets) > 1 {
			t.set = Union(t.trails.abbreviate(t.set).without(picks), t.set.fewTokens())
		}
		t.set = t.set.sharing()
	}
	t.cached = true
	return t.set
}

func (t *tree) isEmpty() bool {
	core := t.core()
	return core.collection && len(core.list)+len(core.attrs) == 0
}

// whole is all, and names the construct that made a collection count whole.
func (t *tree) whole(cause instancedeps.Hop) *Set {
	if t.isCollection() {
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

// shifting returns the pending changes that may move a sequence's elements to
// other positions, by adding, dropping or reordering some.
func (t *tree) shifting() *Set {
	if core := t.core(); core.collection && core.extra.has(thisRun) {
		return Union(t.outline().only(thisRun), t.reordering())
	}
	return t.reordering()
}

func (t *tree) reordering() *Set {
	if t.core().moved == nil {
		return nil
	}
	return t.lift(func(core *tree) *Set { return core.moved }).only(thisRun)
}

// place says where a part lies in its container.
type place struct {
	// name is its key in a map or object, and then index is negative.
	name  string
	index int
	// step leads to it in the real value. It is nil for an element of a set.
	step cty.PathStep
}

// part returns the tree of an attribute or element, which has the real value val.
func (t *tree) part(at place, container, val cty.Value) *tree {
	return t.rebuild(func(core *tree) *tree {
		if e, ok := core.entry(at); ok {
			return e.tree
		}
		switch {
		case core.collection:
			return mixed(core.all().As(instancedeps.Doubt))
		case core.instance != nil && at.step != nil:
			source, traits := *core.instance, core.set.traits
			source.Path = append(slices.Clip(source.Path), at.step)
			if core.set.is(secret) && container.IsKnown() && !container.IsMarked() && !mayHoldMark(val) {
				traits &^= secret
			}
			return instanceLeaf(source, traits)
		case core.mixed:
			return mixed(core.set.somePart())
		}
		return leaf(core.set)
	})
}

// keyOf returns the provenance of an entry's key.
func (t *tree) keyOf(at place) *Set {
	return t.lift(func(core *tree) *Set {
		if e, ok := core.entry(at); ok {
			return e.key
		}
		return core.all()
	})
}

func (t *tree) entry(at place) (entry, bool) {
	if at.index < 0 {
		e, ok := t.attrs[at.name]
		return e, ok
	}
	if at.index < len(t.list) {
		return t.list[at.index], true
	}
	return entry{}, false
}
