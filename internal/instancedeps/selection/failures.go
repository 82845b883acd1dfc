package selection

import (
	"maps"
	"slices"

	"github.com/hashicorp/terraform/internal/addrs"
	"github.com/hashicorp/terraform/internal/instancedeps"
	"github.com/hashicorp/terraform/internal/plans"
	"github.com/hashicorp/terraform/internal/states"
)

// Under -keep-going the plan is what -exclude of the failed nodes would give. The walk
// has already given them stand-ins, and their downstream no provider call. What is left
// is to spare what they use, to stop the rolls that they are part of, and to say why.

// failedEarlier lists the instances that are excluded because they failed before this plan.
func failedEarlier(options instancedeps.Selection, destroy bool) []addrs.AbsResourceInstance {
	if options.Resumes == nil {
		return options.Failed
	}
	var failed []addrs.AbsResourceInstance
	for _, failure := range options.Resumes.Failures {
		if instance, ok := failure.Addr.Parse(); ok && failure.Addr.Kind == instancedeps.Instance && (failure.IsCause() || destroy) {
			failed = append(failed, instance)
		}
	}
	return failed
}

// Failed reports whether the plan goes on without a node, in spite of its error.
func (c *Choice) Failed(addr instancedeps.Addr) bool { return c.failed[addr] }

// leaveOutFailures is given the nodes whose errors the plan may survive. It reports
// whether it has left anything out.
func (s *Selection) leaveOutFailures(c *Choice, errors []instancedeps.Addr) bool {
	var failed []instancedeps.Addr
	for _, addr := range slices.SortedFunc(slices.Values(errors), instancedeps.Addr.Compare) {
		if c.Selects(addr) || (!addr.IsGroup() && addr.Kind != instancedeps.Instance && !s.Targeted() && !c.excluded.Has(addr)) {
			failed, c.failed[addr] = append(failed, addr), true
		}
	}
	for _, instance := range s.Failed {
		failed = append(failed, instancedeps.InstanceAddr(instance))
	}
	if len(failed) == 0 {
		return false
	}
	if s.PreDestroyRefresh {
		s.keepFromDestroy(c, failed)
		return false
	}
	for _, addr := range failed {
		c.blame(addr, []string{addr.Label()})
	}

	// As under -exclude, so is a removed object that was built on one, at any distance.
	nodes, users := failed, []instancedeps.Addr(nil)
	history := s.Input.History()
	builtOn := instancedeps.Closure(s.exceptApproved(history.Dependents), failed...)
	for _, addr := range slices.SortedFunc(maps.Keys(builtOn), instancedeps.Addr.Compare) {
		stored, isObject := history.Objects[addr]
		switch instance := instancedeps.InstanceAddr(stored.Addr); {
		case !isObject:
		case stored.Deposed != addrs.NotDeposed || !s.walked.Has(stored.Addr.ConfigResource()):
			users = append(users, addr)
		case s.Table.Nodes[instance] != nil && s.Table.Nodes[instance].Removed:
			nodes = append(nodes, instance)
			c.blame(instance, c.because[builtOn.Origin(addr)])
		}
	}
	for ; len(nodes) > 0; nodes, users = s.restOfRolls(c), nil {
		for _, instance := range s.exclude(c, nodes, users) {
			c.blame(instance, c.blameForUse(instancedeps.Addr{Kind: instancedeps.Object, Name: instance.Name}))
		}
	}
	return true
}

// blame notes the failures for which a node is left out, and so its downstream too.
func (c *Choice) blame(addr instancedeps.Addr, causes []string) {
	if merged := instancedeps.MergeCauses(c.because[addr], causes); len(merged) > len(c.because[addr]) {
		c.because[addr] = merged
		for _, dependent := range c.graph.Dependents(addr) {
			c.blame(dependent, causes)
		}
	}
}

// blameForUse returns the failures for which an object must stay. Where the user
// is a removed object, the trail ends, and any of them may be the one.
func (c *Choice) blameForUse(object instancedeps.Addr) []string {
	if causes := c.because[c.used.Origin(object)]; len(causes) > 0 || c.usedByExcluded.Has(object) {
		return causes
	}
	if c.allCauses == nil {
		for _, addr := range slices.SortedFunc(maps.Keys(c.failed), instancedeps.Addr.Compare) {
			c.allCauses = instancedeps.MergeCauses(c.allCauses, c.because[addr])
		}
	}
	return c.allCauses
}

// restOfRolls returns the changes, still selected, that a roll would come to only
// after a unit that has failed or is left out for a failure.
func (s *Selection) restOfRolls(c *Choice) (rest []instancedeps.Addr) {
	earlier := map[instancedeps.Addr]bool{}
	for _, instance := range s.Failed {
		earlier[instancedeps.InstanceAddr(instance)] = true
	}
	for _, roll := range s.Table.Rolls {
		owners := roll.Units(instancedeps.Either(c.graph.Dependents, c.history.UsedBy), c.instances)
		places := map[instancedeps.Addr]instancedeps.RollPlace{}
		for member, owner := range owners {
			if place := s.placeInRoll(c, owner); earlier[member] {
				places[owner] = instancedeps.RollPlace{Stage: instancedeps.RollBegun, Instance: place.Instance}
			} else if _, ok := places[owner]; !ok {
				places[owner] = place
			}
		}
		stop, members := instancedeps.FromFirstStop(owners, places, func(member instancedeps.Addr) bool {
			o := s.Outcomes[member]
			return len(c.because[member]) > 0 && (c.failed[member] || earlier[member] || (o != nil && o.IsPending()))
		})
		for _, member := range members {
			if o := s.Outcomes[member]; o != nil && o.Change != nil && o.Change.Action != plans.NoOp && member.Kind == instancedeps.Instance && c.Selects(member) {
				rest = append(rest, member)
				c.blame(member, c.because[stop])
			}
		}
	}
	return rest
}

// placeInRoll says where a rolling instance would stand, though it may not have been planned.
func (s *Selection) placeInRoll(c *Choice, addr instancedeps.Addr) instancedeps.RollPlace {
	place, o := instancedeps.RollPlace{Instance: c.instances[addr]}, s.Outcomes[addr]
	switch obj := s.Input.Object(place.Instance, addrs.NotDeposed); {
	case o == nil || !o.IsPending() || (obj != nil && obj.Status == states.ObjectTainted):
		place.Stage = instancedeps.RollUnfinished
	case s.Table.Nodes[addr].Removed:
		place.Stage = instancedeps.RollDeletes
	default:
		place.Stage = instancedeps.RollChanges
	}
	return place
}

// listFailures fills in [instancedeps.Table.Failures]. wanted has what the targets
// would have taken but for the failures, and is nil without targets.
func (s *Selection) listFailures(c *Choice, wanted instancedeps.Reached) {
	failures := map[instancedeps.Addr]instancedeps.Failure{}
	for object := range c.spared {
		instance := instancedeps.InstanceAddr(c.history.Objects[object].Addr)
		if causes := c.blameForUse(object); c.used.Has(object) && len(causes) > 0 {
			failures[instance] = instancedeps.Failure{Addr: instance, Because: causes, Spared: true}
		}
	}
	for addr, causes := range c.because {
		if c.failed[addr] || addr.Kind == instancedeps.Instance || s.KeysUnknown(addr) {
			failures[addr] = instancedeps.Failure{Addr: addr, Because: causes, MovedFrom: s.session.movedTo[addr]}
		}
	}
	for addr, failure := range failures {
		if wanted == nil || wanted.Has(addr) || failure.MovedFrom != "" {
			s.Table.Failures = append(s.Table.Failures, failure)
		}
	}
}
