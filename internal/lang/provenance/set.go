package provenance

import (
	"github.com/zclconf/go-cty/cty"

	"github.com/hashicorp/terraform/internal/instancedeps"
)

// Family is what the instances of one resource, or of one module call, share.
type Family struct {
	// Whole stands for all of them, and Size says how many they are.
	Whole instancedeps.Addr
	Size  int
	// Block is the same across module instances.
	Block string
}

// Source is one member of a Set.
type Source struct {
	instancedeps.Need
	// Family is nil for anything but resources and modules.
	Family *Family
	// Path is the part of an instance that is read; empty for all of it.
	Path cty.Path
}

// Set is an immutable set of sources; nil is the empty one. Sets share their
// parts, so that a union costs nothing until [Trails.Sources] lists it.
type Set struct {
	sources []Source
	parts   []*Set
	// hop leads to, and role weakens, everything in the set.
	hop  *instancedeps.Hop
	role instancedeps.Role
	// exact is the set that this one abbreviates.
	exact *Set
	// keys is set by asKeys.
	keys bool
	// isToken is set by newToken, and isShared by sharing.
	isToken, isShared bool
	// question is set where the role is Shape on account of a collection.
	question *question

	summary
	derived *derived
}

// summary is what can be told of a set without listing it.
type summary struct {
	roles  roleSet
	traits trait
	// weight is how many sources a walk can meet at most, with one for each shared part.
	weight uint16
	// sole is the one instance that supplies a value. many is set if there is
	// another candidate, which may be a constant.
	many bool
	sole *instancedeps.Addr
}

// trait is a fact about how a value was made. Whatever is made from the value
// has it too.
type trait uint8

const (
	// unstable: an ephemeral value took part, so the value may differ between
	// plan and apply. Unlike the mark, this survives try and can.
	unstable trait = 1 << iota
	// secret: a sensitive value took part. An unknown result may lack the mark
	// for now, and gain it once it is known.
	secret
	// unbounded: the analysis cannot tell what the value comes from.
	unbounded
	// picks: the set may hold the token of a collection. See picked.go.
	picks
)

var (
	// Unstable is the provenance of a value that may differ between plan and apply.
	Unstable = &Set{summary: summary{traits: unstable}}
	// Secret is the provenance of a value that is declared sensitive.
	Secret = &Set{summary: summary{traits: secret}}
	// Unbounded is the provenance of a value that may come from anywhere. Whoever
	// reads it must wait for all that stock Terraform would have it wait for.
	Unbounded = &Set{summary: summary{traits: unbounded}}
)

// Of returns the set of one address.
func Of(addr instancedeps.Addr, family *Family) *Set {
	return ofSources(Source{Need: instancedeps.Need{On: addr}, Family: family})
}

// OfAll returns the set of the addresses, none of which has a family.
func OfAll(addrs []instancedeps.Addr) *Set {
	sources := make([]Source, len(addrs))
	for i, addr := range addrs {
		sources[i].On = addr
	}
	return ofSources(sources...)
}

func ofSources(sources ...Source) *Set {
	if len(sources) == 0 {
		return nil
	}
	s := &Set{sources: sources}
	for i, source := range sources {
		one := summary{roles: just(source.Role), weight: 1}
		if source.Role <= instancedeps.Doubt {
			if one.many = source.On.IsGroup(); source.On.Kind == instancedeps.Instance {
				one.sole = &sources[i].On
			}
		}
		s.include(one)
	}
	return s
}

func (s *summary) include(other summary) {
	s.roles, s.traits, s.weight = s.roles|other.roles, s.traits|other.traits, addWeights(s.weight, other.weight)
	s.many = s.many || other.many || (s.sole != nil && other.sole != nil && *s.sole != *other.sole)
	if other.sole != nil {
		s.sole = other.sole
	}
}

// Union returns the set of all the members of the given sets.
func Union(sets ...*Set) *Set {
	var first, u *Set
	for _, s := range sets {
		switch {
		case s == nil || s == first || (u != nil && s == u.parts[len(u.parts)-1]):
		case first == nil:
			first = s
		case u == nil:
			u = &Set{parts: []*Set{first, s}, summary: first.summary}
			u.include(s.summary)
		default:
			u.parts = append(u.parts, s)
			u.include(s.summary)
		}
	}
	if u == nil {
		return first
	}
	return u
}

func (s *Set) wrapped() *Set { return &Set{parts: []*Set{s}, summary: s.summary} }

// As weakens every member to at most the given role.
func (s *Set) As(role instancedeps.Role) *Set {
	if s == nil || s.roles == 0 {
		return s
	}
	w := s.wrapped()
	w.role, w.roles = role, s.roles.weakened(role)
	if role > instancedeps.Doubt {
		w.sole, w.many = nil, false
	}
	return w
}

// somePart returns the provenance of one part of a value that was computed from
// the set, such as jsondecode(a.output).id. With one candidate there is no doubt
// about where the part comes from.
func (s *Set) somePart() *Set {
	if s == nil || !s.many {
		return s
	}
	return s.As(instancedeps.Doubt)
}

// besideConstant returns the provenance of a value that also holds a constant, so
// that a part of it need not come from the set at all.
func (s *Set) besideConstant() *Set {
	if s == nil || s.sole == nil || s.many {
		return s
	}
	w := s.wrapped()
	w.many = true
	return w
}

// without returns the same members, less a trait.
func (s *Set) without(t trait) *Set {
	if !s.is(t) {
		return s
	}
	w := s.wrapped()
	w.traits &^= t
	return w
}

// Via puts a hop on the way to every member.
func (s *Set) Via(hop instancedeps.Hop) *Set {
	if s == nil || s.roles == 0 {
		return s
	}
	w := s.wrapped()
	w.hop = &hop
	return w
}

func (s *Set) is(t trait) bool { return s != nil && s.traits&t != 0 }

// has reports whether some member is in one of the roles.
func (s *Set) has(roles roleSet) bool { return s != nil && s.roles&roles != 0 }

// IsUnstable reports whether an ephemeral value took part.
func (s *Set) IsUnstable() bool { return s.is(unstable) }

// IsUnbounded reports whether [Unbounded] took part.
func (s *Set) IsUnbounded() bool { return s.is(unbounded) }

// HasQuestions reports whether a member is there only for the shape of a collection.
func (s *Set) HasQuestions() bool { return s.has(just(instancedeps.Shape)) }

// traitsOnly returns a set with the same traits and no members.
func (s *Set) traitsOnly() *Set {
	if s == nil || s.traits == 0 {
		return nil
	}
	return &Set{summary: summary{traits: s.traits}}
}
