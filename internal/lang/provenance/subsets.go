package provenance

import (
	"slices"

	"github.com/hashicorp/terraform/internal/instancedeps"
)

// This file derives one set from another. Each result is kept with the set that
// it came from, so N readers of one large set pay for it once.

// roleSet is a set of roles, with a bit for each.
type roleSet uint8

func just(role instancedeps.Role) roleSet { return 1 << role }

// upTo returns a role and all the stronger ones.
func upTo(role instancedeps.Role) roleSet { return just(role)<<1 - 1 }

var (
	// supplying are the roles in which a source's value arrives, or may.
	supplying = upTo(instancedeps.Doubt)
	// reading are the roles in which a source's value is looked at.
	reading = upTo(instancedeps.Order)
	// lasting are the roles that are sure to end up in an object's record.
	lasting = upTo(instancedeps.Presence)
	thisRun = just(instancedeps.ThisRun)
	anyRole = upTo(instancedeps.After)
)

// weakened returns the roles that these become under [Set.As].
func (roles roleSet) weakened(role instancedeps.Role) roleSet {
	if roles&upTo(role) == 0 {
		return roles
	}
	return roles&^upTo(role) | just(role)
}

// beforeWeakening returns the roles that become one of these under [Set.As].
func (roles roleSet) beforeWeakening(role instancedeps.Role) roleSet {
	if roles&just(role) != 0 {
		return roles | upTo(role)
	}
	return roles &^ upTo(role)
}

type derived struct {
	// byPart caches [Trails.byPart], and common what [Trails.NeedsInCommon] makes of a shared set.
	byPart, common *Set
	only           []subset
	// Each of these is valid once the flag beside it is set.
	changing               *Set
	blocks                 []string
	hasChanging, hasBlocks bool
}

type subset struct {
	roles roleSet
	set   *Set
}

func (s *Set) cache() *derived {
	if s.derived == nil {
		s.derived = &derived{}
	}
	return s.derived
}

// only returns the members that are in one of the roles. Unless there are none,
// the result has the traits of the whole.
func (s *Set) only(roles roleSet) *Set {
	if !s.has(roles) {
		return nil
	}
	if roles &= s.roles; roles == s.roles {
		return s
	}
	for _, known := range s.cache().only {
		if known.roles == roles {
			return known.set
		}
	}
	sub := &Set{hop: s.hop, role: s.role, keys: s.keys, isShared: s.isShared, question: s.question, exact: s.exact.only(roles), summary: summary{roles: roles, traits: s.traits, weight: s.weight}}
	if roles&supplying != 0 {
		sub.sole, sub.many = s.sole, s.many
	}
	inner := roles.beforeWeakening(s.role)
	for _, source := range s.sources {
		if inner&just(source.Role) != 0 {
			sub.sources = append(sub.sources, source)
		}
	}
	for _, part := range s.parts {
		if part = part.only(inner); part != nil {
			sub.parts = append(sub.parts, part)
		}
	}
	s.derived.only = append(s.derived.only, subset{roles, sub})
	return sub
}

// changing returns the members of which a part is read that is about to change.
// The function must give the same answer every time.
func (s *Set) changing(changes func(Source) bool) *Set {
	if s = s.only(reading); s == nil {
		return nil
	}
	if s.exact != nil {
		return s.exact.changing(changes)
	}
	if !s.cache().hasChanging {
		sets := []*Set{ofSources(slices.DeleteFunc(slices.Clone(s.sources), func(source Source) bool { return !changes(source) })...)}
		for _, part := range s.parts {
			sets = append(sets, part.changing(changes))
		}
		set := Union(sets...)
		if s.hop != nil {
			set = set.Via(*s.hop)
		}
		s.derived.changing, s.derived.hasChanging = set, true
	}
	return s.derived.changing
}

// blocks lists, in order, the resource blocks and module calls of the members.
func (s *Set) blocks() []string {
	if s == nil {
		return nil
	}
	if !s.cache().hasBlocks {
		var blocks []string
		for _, source := range s.sources {
			if source.Family != nil {
				blocks = append(blocks, source.Family.Block)
			}
		}
		for _, part := range s.parts {
			blocks = append(blocks, part.blocks()...)
		}
		slices.Sort(blocks)
		s.derived.blocks, s.derived.hasBlocks = slices.Clone(slices.Compact(blocks)), true
	}
	return s.derived.blocks
}
