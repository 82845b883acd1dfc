package selection

import (
	"slices"

	"github.com/hashicorp/terraform/internal/addrs"
	"github.com/hashicorp/terraform/internal/configs"
	"github.com/hashicorp/terraform/internal/instancedeps"
	"github.com/hashicorp/terraform/internal/states"
)

// Protected lists the instances in a state that -exclude-protected keeps.
func Protected(options instancedeps.Selection, config *configs.Config, state *states.State) (kept []addrs.AbsResourceInstance) {
	if !options.ExcludeProtected {
		return nil
	}
	patterns := instancedeps.NewPatternSet(options.Protect)
	for stored := range state.Objects() {
		block := config.Resource(stored.Addr.ConfigResource())
		prevented := block != nil && block.Managed != nil && block.Managed.PreventDestroy
		if prevented || (stored.Addr.Resource.Resource.Mode == addrs.ManagedResourceMode && len(patterns.Matching(stored.Addr)) > 0) {
			kept = append(kept, stored.Addr)
		}
	}
	return kept
}

// ownHold says how an option names an instance to be left out, if one does.
func (s *Selection) ownHold(addr addrs.AbsResourceInstance) (instancedeps.Hold, bool) {
	switch matching := s.excludeSet.Matching(addr); {
	case len(matching) == 0 || matching[0] >= len(s.Excludes)+len(s.Protected):
		return "", false
	case matching[0] < len(s.Excludes):
		return instancedeps.HeldExcluded, true
	}
	return instancedeps.HeldProtected, true
}

// listHeldBack lists in the table each change that the plan would have but for an exclusion.
// warned has the instances that a warning names.
func (s *Selection) listHeldBack(c *Choice, warned map[instancedeps.Addr]bool) {
	if len(s.Excludes) == 0 {
		return
	}
	var named []instancedeps.Addr
	for addr, instance := range c.instances {
		if _, own := s.ownHold(instance); own {
			named = append(named, addr)
		}
	}
	groups := s.UnknownGroups()
	for group, keys := range groups {
		if s.ExcludesAll(keys) {
			named = append(named, group)
		}
	}
	targets := s.named(c)
	if s.Dependents {
		targets = instancedeps.Reached{}.Extend(c.graph.Dependents, targets...)
	}
	wanted := instancedeps.Closure(c.graph.Dependencies, targets...)

	// Each is put down to the nearest instance that an option names, or whose replacement is held back.
	users, behind := c.used.Origins(), instancedeps.Reached{}
	behind.Extend(instancedeps.Either(c.graph.Dependents, s.removedDependents(c)), named...)
	for addr := range c.inUse {
		behind.Extend(c.graph.Dependents, addr)
	}
	origins := behind.Origins()
	hold := func(addr instancedeps.Addr) {
		if held := s.whyHeld(c, addr, origins, users); len(c.because[addr]) == 0 && (!s.Targeted() || wanted.Has(addr)) && held.Because != "" {
			held.Warned = warned[addr]
			s.Table.HeldBack = append(s.Table.HeldBack, held)
		}
	}
	pending := map[instancedeps.Addr]bool{}
	for addr, o := range s.Outcomes {
		instance := instancedeps.InstanceAddr(o.Addr)
		spared := c.spared[instancedeps.ObjectAddr(o.Addr, o.Deposed)] && o.Deferral == nil
		if o.Mode() != addrs.EphemeralResourceMode && o.IsPending() && (c.excluded.Has(addr) || o.Blockers.Excluded || spared) {
			pending[instance] = true
		}
	}
	for group := range groups {
		pending[group] = c.excluded.Has(group)
	}
	for addr, isPending := range pending {
		if isPending {
			hold(addr)
		}
	}
}

func (s *Selection) whyHeld(c *Choice, addr instancedeps.Addr, origins, users map[instancedeps.Addr]instancedeps.Addr) instancedeps.HeldBack {
	held := instancedeps.HeldBack{Addr: addr.Label(), Reason: instancedeps.HeldDependsOn}
	for _, node := range append([]instancedeps.Addr{addr}, c.history.ObjectsOf(addr)...) {
		if origin, ok := origins[node]; ok && !c.inUse[addr] {
			if held.Because = origin.Label(); origin.Name == addr.Name {
				held.Reason = instancedeps.HeldExcluded
			}
			return held
		}
	}
	// One that is kept for its own sake is its own origin, so any other user says more.
	objects := c.history.ObjectsOf(addr)
	if i := slices.IndexFunc(objects, func(object instancedeps.Addr) bool { return c.used.Has(object) }); i >= 0 {
		held.Reason, held.Because = instancedeps.HeldUsedBy, users[objects[i]].Name
	}
	return held
}

// listKept is listHeldBack for a destroy. wanted has what it would take without exclusions.
func (s *Selection) listKept(history *instancedeps.History, kept, wanted instancedeps.Reached, warned map[instancedeps.Addr]bool) {
	origins := kept.Origins()
	for addr, instance := range history.Instances {
		objects := history.ObjectsOf(addr)
		if instance.Resource.Resource.Mode != addrs.ManagedResourceMode || !kept.Has(addr) || !slices.ContainsFunc(objects, wanted.Has) {
			continue
		}
		held, origin := instancedeps.HeldBack{Addr: addr.Name, Reason: instancedeps.HeldUsedBy, Warned: warned[addr]}, origins[addr]
		hold, byOption := s.ownHold(history.Instances[origin])
		if held.Because = origin.Name; origin == addr {
			held.Reason = hold
		}
		if byOption {
			s.Table.HeldBack = append(s.Table.HeldBack, held)
		}
	}
}
