package provenance

import (
	"github.com/hashicorp/terraform/internal/instancedeps"
)

// asKeys is for a set that supplies no value, and only decides which keys there
// are: the collection that a for expression goes over, or a look-up that missed.
// Its members count for order, and [Keys] can find them again.
func (s *Set) asKeys() *Set {
	if !s.has(anyRole) {
		return s
	}
	w := s.As(instancedeps.Order)
	w.keys = true
	return w
}

// Keys lists the parts of instances that decide which keys a value has.
//
// The analysis sees planned values only, so a key that an update takes away
// leaves no trace among the [Trails.Attributes] of a value. For
// {for k, v in a.tags : k => v} those are the tags that remain, and Keys gives
// a.tags itself. For try(a.tags.debug, null), with no such tag, it gives a.tags.debug.
func Keys(s *Set) []Source {
	type state struct {
		set    *Set
		inKeys bool
	}
	var found []Source
	seen := map[state]bool{}
	var walk func(*Set, bool)
	walk = func(s *Set, inKeys bool) {
		if s == nil || seen[state{s, inKeys}] {
			return
		}
		seen[state{s, inKeys}] = true
		if s.exact != nil {
			walk(s.exact, inKeys)
			return
		}
		if s.role != instancedeps.Argument && !s.keys {
			return
		}
		for _, source := range s.sources {
			if inKeys && source.Role == instancedeps.Argument && len(source.Path) > 0 {
				found = append(found, source)
			}
		}
		for _, part := range s.parts {
			walk(part, inKeys || s.keys)
		}
	}
	walk(s, false)
	return found
}
