package provenance

import (
	"math"
	"testing"

	"github.com/hashicorp/terraform/internal/instancedeps"
)

// Where N instances read the same M sources, and no resource stands for those, the table
// would have N x M needs. The outputs of a module call are such sources, and so are the values
// in a long chain. A heavy set is therefore listed once, and its sources go into Common nodes.

// maxListed is how many sources of one kind each reader may list for itself. It is
// small in tests, so that their configurations have Common nodes too.
var maxListed = map[bool]int{false: 32, true: 2}[testing.Testing()]

// sharing returns the set as one that is listed once, if it is heavy enough for that to pay.
func (s *Set) sharing() *Set {
	if s == nil || int(s.weight) <= maxListed {
		return s
	}
	w := s.wrapped()
	w.isShared, w.weight = true, 1
	return w
}

func addWeights(a, b uint16) uint16 { return uint16(min(int(a)+int(b), math.MaxUint16)) }

// Sharing returns the value for a name that many may read.
func (v *Value) Sharing() *Value { return v.on(v.tree.through((*Set).sharing)) }

// NeedsInCommon is [Trails.Needs], with Common nodes in place of long lists. add makes such a node.
func (t *Trails) NeedsInCommon(s *Set, add func([]instancedeps.Need) instancedeps.Addr) []instancedeps.Need {
	var shorten func(*Set, *instancedeps.Trail) *Set
	shorten = func(s *Set, _ *instancedeps.Trail) *Set {
		if !s.isShared {
			return s
		}
		if s.cache().common == nil {
			s.derived.common = inCommon(t.sources(s.parts[0], shorten), add)
		}
		return s.derived.common
	}
	return t.needs(s, t.sources(s, shorten))
}

// inCommon gives the sources of each block and role one node, if they are many. The node has
// that role, and answers the same questions as they do.
func inCommon(sources []Source, add func([]instancedeps.Need) instancedeps.Addr) *Set {
	type kind struct {
		block string
		role  instancedeps.Role
	}
	kindOf := func(source Source) kind {
		if source.Family == nil {
			return kind{role: source.Role}
		}
		return kind{source.Family.Block, source.Role}
	}
	needs := map[kind][]instancedeps.Need{}
	for _, source := range sources {
		needs[kindOf(source)] = append(needs[kindOf(source)], instancedeps.Need{On: source.On, Trail: source.Trail})
	}
	short := &Set{}
	for _, source := range sources {
		switch list := needs[kindOf(source)]; {
		case len(list) > maxListed:
			short.sources = append(short.sources, Source{Need: instancedeps.Need{On: add(list), Role: source.Role}, Family: source.Family})
			delete(needs, kindOf(source))
		case list != nil:
			short.sources = append(short.sources, source)
		}
	}
	return short
}
