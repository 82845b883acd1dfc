package selection

import (
	"slices"
	"strings"

	"github.com/hashicorp/terraform/internal/instancedeps"
	"github.com/hashicorp/terraform/internal/plans"
)

// Under -resume, what the saved plan left out for a failure or a deferral stays out,
// though it might be planned now.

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

// leftOutBySavedPlan lists the nodes that the saved plan left out for failures, and
// the root outputs that it did not update.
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
		if addr.Kind == instancedeps.Output && node.LeftOut {
			nodes = append(nodes, addr)
		}
	}
	return nodes
}
