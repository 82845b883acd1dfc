package selection

import (
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/terraform/internal/addrs"
	"github.com/hashicorp/terraform/internal/instancedeps"
)

// OnDemand reports whether only what the targets need is to be planned. What depends on
// them, or is related, can be told only by planning all that might be.
func (s *Selection) OnDemand() bool {
	return s.Targeted() && s.Table.Mode == instancedeps.PerInstance && !s.Destroying() && (s.PreDestroyRefresh || (!s.Dependents && !s.Related))
}

// TargetsIn returns the targets that can match in a block, as a filter for package
// demand. It is false if there are none.
func (s *Selection) TargetsIn(block addrs.ConfigResource) (BlockTargets, bool) {
	patterns := slices.DeleteFunc(slices.Clone(s.Targets), func(p instancedeps.Pattern) bool { return !p.MatchesBlock(block) })
	return BlockTargets{s, patterns}, len(patterns) > 0
}

// BlockTargets is the targets in one block.
type BlockTargets struct {
	selection *Selection
	patterns  []instancedeps.Pattern
}

func (t BlockTargets) MayMatch(resource addrs.AbsResource) bool {
	return slices.ContainsFunc(t.patterns, func(p instancedeps.Pattern) bool { return p.MatchesResource(resource) })
}

func (t BlockTargets) Matches(instance addrs.AbsResourceInstance) bool {
	return t.selection.matchesTarget(instance)
}

// Wanted lists the instances that are to be planned besides the configured targets: the
// targets in the state, all that a destroy may take with them, and what an earlier
// walk or a saved plan has taken.
func (s *Selection) Wanted() (wanted []addrs.AbsResourceInstance) {
	if s.PreDestroyRefresh {
		history := s.Input.History()
		for addr := range instancedeps.Closure(history.Dependents, matching(history.Instances, s.targetSet)...) {
			if addr.Kind == instancedeps.Object {
				wanted = append(wanted, history.Objects[addr].Addr)
			}
		}
	}
	for stored := range s.Input.Objects() {
		if s.matchesTarget(stored.Addr) {
			wanted = append(wanted, stored.Addr)
		}
	}
	for _, addr := range s.takenBySavedPlan() {
		if instance, ok := addr.Parse(); ok {
			wanted = append(wanted, instance)
		}
	}
	wanted = slices.AppendSeq(wanted, maps.Values(s.session.alsoPlan))
	slices.SortFunc(wanted, func(a, b addrs.AbsResourceInstance) int { return strings.Compare(a.String(), b.String()) })
	return wanted
}

// RepeatForUnplanned has the walk repeated if the selection takes an instance that it has not
// asked for, as it does a removed one that was built on a target which is deleted.
func (s *Selection) RepeatForUnplanned(c *Choice, wasAskedFor func(instancedeps.Addr) bool) {
	for addr := range c.taken {
		instance, isInstance := c.instances[addr]
		o := s.Outcomes[addr]
		if _, again := s.session.alsoPlan[addr]; isInstance && !again && !wasAskedFor(addr) && (o == nil || o.Blockers.None()) && s.walked.Has(instance.ConfigResource()) {
			s.session.alsoPlan[addr], s.session.Again = instance, true
		}
	}
}
