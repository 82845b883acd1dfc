package selection

import (
	"slices"
	"strings"

	"github.com/hashicorp/terraform/internal/instancedeps"
	"github.com/hashicorp/terraform/internal/plans"
)

// Under -resume, the saved plan's selection stands: what it took is taken, and what it
// left out stays out. The options alone might choose otherwise now, since a dependency
// that was wide for an unknown value is exact once that value is known.

// StaysUnknown reports whether the saved plan did not know a group's keys.
func (s *Selection) StaysUnknown(group instancedeps.Addr) bool {
	return s.Resumes != nil && s.Resumes.Nodes[group] != nil && s.Resumes.Nodes[group].Unknown
}

// StaysDeferred reports whether the saved plan deferred an instance.
func (s *Selection) StaysDeferred(addr instancedeps.Addr) bool {
	if s.Resumes == nil {
		return false
	}
	_, found := slices.BinarySearchFunc(s.Resumes.Deferrals, addr.Name, func(d instancedeps.Deferral, name string) int { return strings.Compare(d.Addr, name) })
	return found && (s.Destroying() || s.Resumes.LeavesOut(addr))
}

// redoesCreate reports whether a change replaces the tainted object that the saved
// plan's apply left. What that plan left out has never had that object's values.
func (s *Selection) redoesCreate(change *plans.ResourceInstanceChange) bool {
	return s.Resumes != nil && change.ActionReason == plans.ResourceInstanceReplaceBecauseTainted &&
		!s.Resumes.LeavesOut(instancedeps.InstanceAddr(change.Addr))
}

// exceptApproved steps as another does, but not to the objects that the saved plan's apply has
// deposed. Their deletes are approved, even if they were built on something that is left out.
func (s *Selection) exceptApproved(step instancedeps.Step) instancedeps.Step {
	if len(s.DeposedSince) == 0 {
		return step
	}
	return func(addr instancedeps.Addr) []instancedeps.Addr {
		return slices.DeleteFunc(slices.Clone(step(addr)), func(next instancedeps.Addr) bool { return s.DeposedSince[next] })
	}
}

// takenBySavedPlan lists the instances that the saved plan took besides its targets.
func (s *Selection) takenBySavedPlan() (instances []instancedeps.Addr) {
	if s.Resumes == nil || s.PreDestroyRefresh {
		return nil
	}
	for _, addition := range s.Resumes.Additions {
		instances = append(instances, instancedeps.InstanceNamed(addition.Addr))
	}
	return instances
}

// leftOutBySavedPlan lists the nodes that the saved plan left out for failures or
// exclusions, and the root outputs that it did not update.
func (s *Selection) leftOutBySavedPlan() (nodes []instancedeps.Addr) {
	if s.Resumes == nil {
		return nil
	}
	for _, failure := range s.Resumes.Failures {
		if !failure.Spared {
			nodes = append(nodes, failure.Addr)
		}
	}
	for addr, node := range s.Resumes.Nodes {
		// Under targets, an instance may be left out only because nothing wanted it.
		excluded := addr.Kind == instancedeps.Instance && len(s.Excludes) > 0 && !s.Targeted() && !node.Removed && !s.StaysDeferred(addr)
		if node.LeftOut && (excluded || addr.Kind == instancedeps.Output) {
			nodes = append(nodes, addr)
		}
	}
	return nodes
}
