package provenance

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/hashicorp/hcl/v2"

	"github.com/hashicorp/terraform/internal/instancedeps"
)

// Trails lists sets. It interns the trails that it hands out, so that all the
// instances of a block share theirs. The zero value is ready for use.
type Trails struct {
	// LacksKeys, which may be nil, reports whether a source stands for instances that are yet to be expanded.
	LacksKeys func(instancedeps.Addr) bool

	interned map[instancedeps.Trail]*instancedeps.Trail
	joined   map[[2]*instancedeps.Trail]*instancedeps.Trail
}

func (t *Trails) extend(before *instancedeps.Trail, hop instancedeps.Hop) *instancedeps.Trail {
	key := instancedeps.Trail{Before: before, Hop: hop}
	if t.interned[key] == nil {
		if t.interned == nil {
			t.interned = map[instancedeps.Trail]*instancedeps.Trail{}
		}
		t.interned[key] = &instancedeps.Trail{Before: before, Hop: hop}
	}
	return t.interned[key]
}

func (t *Trails) join(before, after *instancedeps.Trail) *instancedeps.Trail {
	if after == nil {
		return before
	}
	if before == nil {
		return after
	}
	pair := [2]*instancedeps.Trail{before, after}
	if t.joined[pair] == nil {
		if t.joined == nil {
			t.joined = map[[2]*instancedeps.Trail]*instancedeps.Trail{}
		}
		t.joined[pair] = t.extend(t.join(before, after.Before), after.Hop)
	}
	return t.joined[pair]
}

// visit calls found for each source. A shared part is walked once for each
// role, so the cost is the size of the set's graph, not its number of paths.
// instead, if not nil, says what to walk in place of each part that is reached.
func (t *Trails) visit(s *Set, instead func(*Set, *instancedeps.Trail) *Set, found func(Source)) {
	if s == nil {
		return
	}
	type state struct {
		set  *Set
		role instancedeps.Role
	}
	seen := map[state]bool{}
	var walk func(*Set, instancedeps.Role, *instancedeps.Trail)
	walk = func(s *Set, role instancedeps.Role, trail *instancedeps.Trail) {
		if s == nil || seen[state{s, role}] {
			return
		}
		seen[state{s, role}] = true
		if instead != nil {
			if other := instead(s, trail); other != s {
				walk(other, role, trail)
				return
			}
		}
		role = max(role, s.role)
		if s.hop != nil {
			trail = t.extend(trail, *s.hop)
		}
		for _, source := range s.sources {
			source.Role, source.Trail = max(role, source.Role), t.join(trail, source.Trail)
			found(source)
		}
		for _, part := range s.parts {
			walk(part, role, trail)
		}
	}
	walk(s, instancedeps.Argument, nil)
}

// strongest collects each address once, in its strongest role.
type strongest struct {
	list  []Source
	index map[instancedeps.Addr]int
}

func (s *strongest) add(source Source) {
	i, ok := s.index[source.On]
	if !ok {
		if s.index == nil {
			s.index = map[instancedeps.Addr]int{}
		}
		s.index[source.On] = len(s.list)
		s.list = append(s.list, source)
		return
	}
	family := cmp.Or(s.list[i].Family, source.Family)
	if source.Role < s.list[i].Role {
		s.list[i] = source
	}
	s.list[i].Family = family
}

func (t *Trails) list(s *Set) []Source {
	var sources strongest
	t.visit(s, nil, sources.add)
	return sources.list
}

// Sources lists each address of a set once, in its strongest role of those that
// a table has. It leaves out what is there only for the shape of a collection.
func (t *Trails) Sources(s *Set) []Source { return t.sources(s, nil) }

func (t *Trails) sources(s *Set, instead func(*Set, *instancedeps.Trail) *Set) []Source {
	var sources strongest
	t.visit(s.only(anyRole&^just(instancedeps.Shape)), instead, func(source Source) {
		if source.Role == instancedeps.Presence {
			source.Role = instancedeps.Order
		}
		sources.add(source)
	})
	return sources.list
}

// Attributes lists every part of an instance whose value is in the set, or may be. The same
// part of all instances of a large resource is one source, which names the resource.
func (t *Trails) Attributes(s *Set) []Source { return t.attributes(s, t.byPart) }

func (t *Trails) attributes(s *Set, instead func(*Set, *instancedeps.Trail) *Set) (list []Source) {
	t.visit(s.only(supplying), instead, func(source Source) {
		if source.Family != nil {
			list = append(list, source)
		}
	})
	return list
}

// byPart is for [Trails.visit]. It is [Trails.abbreviate] done again, but with the paths kept.
func (t *Trails) byPart(s *Set, _ *instancedeps.Trail) *Set {
	if s.exact == nil {
		return s
	}
	if s.cache().byPart != nil {
		return s.derived.byPart
	}
	type part struct {
		family *Family
		role   instancedeps.Role
		path   string
	}
	sources, instances := t.attributes(s.exact, inFull), map[part]map[instancedeps.Addr]bool{}
	parts := make([]part, len(sources))
	for i, source := range sources {
		if source.On.Kind != instancedeps.Instance || source.Family.Size <= instancedeps.MaxCauses {
			continue
		}
		if parts[i] = (part{source.Family, source.Role, fmt.Sprintf("%#v", source.Path)}); instances[parts[i]] == nil {
			instances[parts[i]] = map[instancedeps.Addr]bool{}
		}
		instances[parts[i]][source.On] = true
	}
	short, named := &Set{summary: s.summary}, map[part]bool{}
	for i, source := range sources {
		if parts[i].family != nil && len(instances[parts[i]]) == source.Family.Size {
			if named[parts[i]] {
				continue
			}
			source.On, named[parts[i]] = source.Family.Whole, true
		}
		short.sources = append(short.sources, source)
	}
	s.derived.byPart = short
	return short
}

// Needs lists the dependencies of whatever reads the set. A question about the
// shape of a collection adds nothing if an element of it is read anyway.
// Otherwise it was written for the order that it gives, and counts in full.
func (t *Trails) Needs(s *Set) []instancedeps.Need { return t.needs(s, t.Sources(s)) }

func (t *Trails) needs(s *Set, sources []Source) []instancedeps.Need {
	if s.HasQuestions() {
		var all strongest
		for _, source := range slices.Concat(sources, t.unanswered(s, sources, s.tokens())) {
			if source.Role == instancedeps.Shape {
				source.Role = instancedeps.Order
			}
			all.add(source)
		}
		sources = all.list
	}
	needs := make([]instancedeps.Need, len(sources))
	for i, source := range sources {
		needs[i] = source.Need
	}
	return needs
}

// deciding returns the members as ones that decide a value in this run without
// supplying it. Keys and shapes are known already, so they decide nothing.
// rng is where they do so.
func (t *Trails) deciding(s *Set, rng hcl.Range) *Set {
	deciders := t.abbreviate(s.only(reading | thisRun)).As(instancedeps.ThisRun)
	return deciders.without(unstable | picks).Via(Widened(instancedeps.ByPending, "", rng))
}

// abbreviate replaces all the instances of a resource by the resource, so that
// M readers of N instances cost M edges.
func (t *Trails) abbreviate(s *Set) *Set {
	if s == nil {
		return nil
	}
	// The two kinds are kept apart, since one role must not hide the other.
	recorded, shortened := byResource(t.list(s.only(lasting)))
	passing, alsoShortened := byResource(t.list(s.only(thisRun | just(instancedeps.After))))
	if !shortened && !alsoShortened {
		return s
	}
	return &Set{sources: append(recorded, passing...), parts: t.questions(s), exact: s, summary: s.summary}
}

// byResource names a resource in place of all its instances, in the weakest role
// that one of them has. Those with a stronger role stay as well.
func byResource(sources []Source) (short []Source, shortened bool) {
	type tally struct {
		count   int
		weakest Source
	}
	tallies := map[*Family]*tally{}
	for _, source := range sources {
		if source.On.Kind != instancedeps.Instance || source.Family == nil || source.Family.Size < 2 {
			continue
		}
		if tallies[source.Family] == nil {
			tallies[source.Family] = &tally{weakest: source}
		}
		tally := tallies[source.Family]
		tally.count++
		if source.Role > tally.weakest.Role {
			tally.weakest = source
		}
		shortened = shortened || tally.count == source.Family.Size
	}
	if !shortened {
		return sources, false
	}
	for _, source := range sources {
		tally := tallies[source.Family]
		switch {
		case tally == nil || tally.count != source.Family.Size || source.Role < tally.weakest.Role:
			short = append(short, source)
		case source.On == tally.weakest.On:
			source.On, source.Path = source.Family.Whole, nil
			short = append(short, source)
		}
	}
	return short, true
}
