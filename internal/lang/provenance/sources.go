package provenance

import (
	"github.com/hashicorp/terraform/internal/instancedeps"
)

// Trails lists sets. It interns the trails that it hands out, so that all the
// instances of a block share theirs. The zero value is ready for use.
type Trails struct {
	interned map[instancedeps.Trail]*instancedeps.Trail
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
	return t.extend(t.join(before, after.Before), after.Hop)
}

// visit calls found for each source. A shared part is walked once for each
// role, so the cost is the size of the set's graph, not its number of paths.
func (t *Trails) visit(s *Set, exact bool, found func(Source)) {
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
		if exact && s.exact != nil {
			walk(s.exact, role, trail)
			return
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

// Sources lists each address of a set once, in its strongest role.
func (t *Trails) Sources(s *Set) []Source {
	var list []Source
	index := map[instancedeps.Addr]int{}
	t.visit(s, false, func(source Source) {
		if i, ok := index[source.On]; !ok {
			index[source.On] = len(list)
			list = append(list, source)
		} else if source.Role < list[i].Role {
			list[i] = source
		}
	})
	return list
}

// Attributes lists every part of an instance whose value is in the set, or may be.
func (t *Trails) Attributes(s *Set) []Source {
	var list []Source
	t.visit(s, true, func(source Source) {
		if source.Role <= instancedeps.Doubt && source.Family != nil {
			list = append(list, source)
		}
	})
	return list
}

// Needs lists the dependencies of whatever reads the set. Reading a length
// adds nothing if an instance of the same block is read anyway. Otherwise it
// was written for the order that it gives, and counts in full.
func (t *Trails) Needs(s *Set) []instancedeps.Need {
	var shapes []Source
	var needs []instancedeps.Need
	index := map[instancedeps.Addr]int{}
	add := func(need instancedeps.Need) {
		if i, ok := index[need.On]; !ok {
			index[need.On] = len(needs)
			needs = append(needs, need)
		} else if need.Role < needs[i].Role {
			needs[i] = need
		}
	}
	read := map[string]bool{}
	t.visit(s, false, func(source Source) {
		switch {
		case source.Family == nil && source.Role == instancedeps.Shape:
			// Only an element's value depends on the names it came through.
		case source.Role == instancedeps.Shape:
			shapes = append(shapes, source)
		default:
			add(source.Need)
			if source.Family != nil {
				read[source.Family.Block] = true
			}
		}
	})
	for _, source := range shapes {
		if !read[source.Family.Block] {
			source.Role = instancedeps.Order
			add(source.Need)
		}
	}
	return needs
}

// abbreviate replaces all the instances of a resource by the resource, so that
// M readers of N instances cost M edges.
func (t *Trails) abbreviate(s *Set) *Set {
	if s == nil {
		return nil
	}
	type tally struct {
		count   int
		weakest Source
	}
	sources := t.Sources(s)
	tallies := map[*Family]*tally{}
	complete := false
	for _, source := range sources {
		if source.On.Kind != instancedeps.Instance || source.Family.Size < 2 {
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
		complete = complete || tally.count == source.Family.Size
	}
	if !complete {
		return s
	}
	short := &Set{exact: s, sole: s.sole, many: s.many, unstable: s.unstable}
	for _, source := range sources {
		tally := tallies[source.Family]
		switch {
		case tally == nil || tally.count != source.Family.Size || source.Role < tally.weakest.Role:
			short.sources = append(short.sources, source)
		case source.On == tally.weakest.On:
			source.On, source.Path = source.Family.Whole, nil
			short.sources = append(short.sources, source)
		}
	}
	return short
}
