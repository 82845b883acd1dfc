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
	// role weakens, and hop leads to, everything in the set.
	role instancedeps.Role
	hop  *instancedeps.Hop
	// exact is the set that this one abbreviates.
	exact *Set
	// keys is set by asKeys.
	keys bool

	// sole is the one instance that supplies a value, unless there are many.
	sole instancedeps.Addr
	many bool
	// unstable is set if an ephemeral value took part. Unlike the mark on that
	// value, it survives try and can.
	unstable bool
}

// Of returns the set of one address.
func Of(addr instancedeps.Addr, family *Family) *Set {
	return ofSource(Source{Need: instancedeps.Need{On: addr}, Family: family})
}

// OfAll returns the set of the addresses, none of which has a family.
func OfAll(addrs []instancedeps.Addr) *Set {
	sets := make([]*Set, len(addrs))
	for i, addr := range addrs {
		sets[i] = Of(addr, nil)
	}
	return Union(sets...)
}

func ofSource(source Source) *Set {
	s := &Set{sources: []Source{source}, many: source.On.IsGroup()}
	if source.On.Kind == instancedeps.Instance {
		s.sole = source.On
	}
	return s
}

// Unstable is the provenance of a value that may differ between plan and apply.
var Unstable = &Set{unstable: true}

func Union(sets ...*Set) *Set {
	var u Set
	for _, s := range sets {
		if s == nil || (len(u.parts) > 0 && s == u.parts[len(u.parts)-1]) {
			continue
		}
		u.parts = append(u.parts, s)
		u.unstable = u.unstable || s.unstable
		u.many = u.many || s.many || (s.sole.Name != "" && u.sole.Name != "" && s.sole != u.sole)
		if s.sole.Name != "" {
			u.sole = s.sole
		}
	}
	switch len(u.parts) {
	case 0:
		return nil
	case 1:
		return u.parts[0]
	}
	return &u
}

func (s *Set) wrapped() *Set {
	return &Set{parts: []*Set{s}, sole: s.sole, many: s.many, unstable: s.unstable}
}

// As weakens every member to at most the given role.
func (s *Set) As(role instancedeps.Role) *Set {
	// With one candidate there is no doubt about where a value comes from.
	if s == nil || (role == instancedeps.Doubt && !s.many) {
		return s
	}
	w := s.wrapped()
	w.role = role
	if role > instancedeps.Doubt {
		w.sole, w.many = instancedeps.Addr{}, false
	}
	return w
}

// Via puts a hop on the way to every member.
func (s *Set) Via(hop instancedeps.Hop) *Set {
	if s == nil {
		return nil
	}
	w := s.wrapped()
	w.hop = &hop
	return w
}

// IsUnstable reports whether an ephemeral value took part.
func (s *Set) IsUnstable() bool { return s != nil && s.unstable }
