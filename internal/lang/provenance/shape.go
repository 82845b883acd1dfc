package provenance

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/hashicorp/terraform/internal/addrs"
	"github.com/hashicorp/terraform/internal/instancedeps"
)

// This file handles questions about the shape of a collection: length(a),
// contains(keys(a), k), m != {}. The configuration answers them, so they need no
// instance. But people also write them to ask for order. They are told apart by
// whether the same instance goes on to pick an element of the collection.

// question describes the collection that a question is about.
type question struct {
	// token is the collection's, or nil.
	token *Set
	// elements has, for each kind of element, the blocks that picking it reads.
	// For concat(a, b) it is {{a}, {b}}.
	elements [][]string
}

// answeredBy reports whether a reader picks an element of the collection: from the
// collection itself, or by reading all the blocks that some element comes from.
func (q *question) answeredBy(tokens []*Set, read map[string]bool) bool {
	return q != nil && (slices.Contains(tokens, q.token) || slices.ContainsFunc(q.elements, func(blocks []string) bool {
		return !slices.ContainsFunc(blocks, func(block string) bool { return !read[block] })
	}))
}

// about returns the members as ones that only give the collection its shape.
func (s *Set) about(core *tree) *Set {
	if s = s.without(picks); !s.has(lasting | just(instancedeps.Shape)) {
		return s
	}
	if core.question == nil {
		core.question = &question{token: core.token}
		seen := map[string]bool{"": true}
		for _, e := range core.entries() {
			blocks := e.tree.all().only(lasting).blocks()
			if kind := strings.Join(blocks, " "); !seen[kind] {
				seen[kind], core.question.elements = true, append(core.question.elements, blocks)
			}
		}
	}
	shape := s.As(instancedeps.Shape)
	shape.question = core.question
	return shape
}

// AsQuestion returns the set for a reader that gives a verdict and passes no key
// on, as a validation does. Where it reads only keys, it asks about a shape.
func (s *Set) AsQuestion() *Set { return s.asking(&tree{}).without(picks) }

func (s *Set) asking(core *tree) *Set {
	keys := just(instancedeps.Presence)
	if !s.has(keys) {
		return s
	}
	return Union(s.only(anyRole&^keys), s.only(keys).about(core))
}

// asked is whole, for a reader that gives a verdict on the value.
func (t *tree) asked(cause instancedeps.Hop) *Set {
	if !t.core().collection {
		return t.all()
	}
	return t.whole(cause).asking(t.core())
}

// shape returns what the number of elements and their keys depend on.
func (v *Value) shape(text string, rng hcl.Range) *Set {
	real := v.Real()
	if real == cty.NilVal || !real.IsKnown() || (real.Type().IsSetType() && !real.IsWhollyKnown()) {
		return v.tree.whole(Widened(instancedeps.ByUnknown, text, rng))
	}
	if !v.tree.core().collection {
		return v.All()
	}
	return v.tree.lift(func(core *tree) *Set {
		if core.length != nil {
			length := core.length.As(instancedeps.Shape)
			length.question = &question{token: core.token}
			return length
		}
		// To count module instances is not to pick one, so nothing waits for them on that account.
		members := Union(core.all(), core.rejected)
		members = Union(members.only(anyRole&^just(instancedeps.After)), members.traitsOnly())
		return Union(members.about(core), core.extra.As(instancedeps.Order))
	}).Via(Widened(instancedeps.ByLength, text, rng))
}

// unanswered lists the sources of the set's questions that count in full for an
// instance that reads the given sources, and picks from the collections with the given tokens.
func (t *Trails) unanswered(s *Set, sources []Source, tokens []*Set) []Source {
	read := map[string]bool{}
	for _, source := range sources {
		if source.Family != nil && source.Role != instancedeps.ThisRun {
			read[source.Family.Block] = true
		}
	}
	unlessAnswered := func(s *Set, _ *instancedeps.Trail) *Set {
		if s.question.answeredBy(tokens, read) {
			return nil
		}
		return s
	}
	// Only its keys can show what a question comes to. Those of the reader's own sources come first, since they may answer it.
	lacksKeys := func(source Source) bool { return source.Family == nil && t.LacksKeys != nil && t.LacksKeys(source.On) }
	mayBeAnswered := slices.ContainsFunc(sources, func(source Source) bool { return source.Role <= instancedeps.Order && lacksKeys(source) })
	var open strongest
	t.visit(s.only(just(instancedeps.Shape)), unlessAnswered, func(source Source) {
		// Any other source without a family is a named value that an element came through.
		if (source.Family != nil && !read[source.Family.Block]) || (lacksKeys(source) && !mayBeAnswered) {
			open.add(source)
		}
	})
	return open.list
}

// Answerer returns a function that takes out of a set the questions about
// collections of which reads has single elements. It serves a module call,
// whose count asks and whose arguments pick.
func (t *Trails) Answerer(reads *Set) func(*Set) *Set {
	picked, tokens := singleElements(t.Sources(reads)), reads.tokens()
	return func(s *Set) *Set {
		switch {
		case !s.HasQuestions():
			return s
		case len(picked) == 0:
			// The questions stay whole, since what is inside may answer more of them.
			return Union(s, Union(tokens...))
		}
		return Union(s.WithoutQuestions(), ofSources(t.unanswered(s, picked, tokens)...))
	}
}

// singleElements drops the sources that amount to a whole resource, or to one
// block in every instance of a module call.
func singleElements(sources []Source) []Source {
	instances, calls := map[string]int{}, map[string]int{}
	for _, source := range sources {
		if source.Family != nil && source.On.Kind == instancedeps.Instance {
			instances[source.Family.Block]++
		} else if source.Family != nil && source.On.Kind == instancedeps.Module && source.Family.Size > 1 {
			calls[source.Family.Block] = source.Family.Size
		}
	}
	whole := map[string]bool{}
	for call, size := range calls {
		for block, count := range instances {
			if count >= size && strings.HasPrefix(block, call+".") {
				whole[call], whole[block] = true, true
			}
		}
	}
	return slices.DeleteFunc(sources, func(source Source) bool {
		return source.Family == nil || source.On.Kind == instancedeps.Resource || whole[source.Family.Block]
	})
}

// Through returns the bindings with every set in them passed through filter.
func (b *Bindings) Through(filter func(*Set) *Set) *Bindings {
	if b == nil {
		return nil
	}
	return b.outer.Through(filter).Bind(b.name, b.value.on(b.value.tree.through(filter)))
}

// WithoutQuestions returns the set less what is there only for a shape.
func (s *Set) WithoutQuestions() *Set {
	if !s.HasQuestions() {
		return s
	}
	return Union(s.only(anyRole&^just(instancedeps.Shape)), s.traitsOnly())
}

// Inheriting adds to an output of a module what its call's meta-arguments give to
// all inside. A part that comes from a resource inside is spared their questions:
// that resource has either answered them, which the reader cannot, or waits.
func (v *Value) Inheriting(inherited *Set, module addrs.Module) *Value {
	if !inherited.HasQuestions() {
		return v.With(inherited)
	}
	prefix, short := module.String()+".", inherited.WithoutQuestions()
	isInside := func(block string) bool { return strings.HasPrefix(block, prefix) }
	return v.on(v.tree.through(func(s *Set) *Set {
		if slices.ContainsFunc(s.only(supplying).blocks(), isInside) {
			return Union(s, short)
		}
		return Union(s, inherited)
	}))
}

// questions lists each question in a set once, with the way to it.
func (t *Trails) questions(s *Set) []*Set {
	var found []*Set
	var loose []Source
	t.visit(s.only(just(instancedeps.Shape)), func(s *Set, trail *instancedeps.Trail) *Set {
		if s.role != instancedeps.Shape {
			return s
		}
		for ; trail != nil; trail = trail.Before {
			s = s.Via(trail.Hop)
		}
		found = append(found, s)
		return nil
	}, func(source Source) { loose = append(loose, source) })
	if len(loose) > 0 {
		found = append(found, ofSources(loose...))
	}
	return found
}
