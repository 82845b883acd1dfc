package selection

import (
	"log"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/hashicorp/terraform/internal/addrs"
	"github.com/hashicorp/terraform/internal/instancedeps"
	"github.com/hashicorp/terraform/internal/plans"
	"github.com/hashicorp/terraform/internal/states"
	"github.com/hashicorp/terraform/internal/tfdiags"
)

// LeaveOut takes out of the plan all that is not selected, or has a blocker. Dropping
// a change does not undo the walk, which has already written refreshed values,
// upgrades and imports to the two states, so each object is put back as it was.
// It returns the plan's StandInValues.
func (s *Selection) LeaveOut(c *Choice, changes *plans.Changes, prior, previous *states.State) (standIns []*plans.ResourceInstanceChangeSrc, diags tfdiags.Diagnostics) {
	var outdated []instancedeps.Addr
	for addr, node := range s.Table.Nodes {
		o := s.Outcomes[addr]
		switch addr.Kind {
		case instancedeps.Instance:
			node.LeftOut = !c.Selects(addr) || c.spared[instancedeps.Addr{Kind: instancedeps.Object, Name: addr.Name}] || (o != nil && !o.Blockers.None())
			if node.LeftOut {
				log.Printf("[TRACE] selection: %s is left out, because %s", addr, s.whyLeftOut(c, addr))
			}
			if node.LeftOut && (o == nil || o.IsPending() || len(c.because[addr]) > 0) {
				outdated = append(outdated, addr)
			}
		case instancedeps.Provider:
			node.LeftOut = !c.Selects(addr) || !s.Blockers(addr).None()
		default:
			if node.Unknown || c.failed[addr] {
				outdated = append(outdated, addr)
			}
		}
	}
	for _, addr := range c.held {
		if s.Table.Nodes[addr] != nil && addr.Kind != instancedeps.Instance {
			outdated = append(outdated, addr)
		}
	}
	// Values and checks are left out only if they read such an instance themselves.
	for addr := range instancedeps.Closure(func(a instancedeps.Addr) []instancedeps.Addr {
		return slices.DeleteFunc(slices.Clone(c.graph.Dependents(a)), func(d instancedeps.Addr) bool {
			return d.Kind == instancedeps.Instance || d.Kind == instancedeps.Provider
		})
	}, outdated...) {
		if !addr.IsGroup() {
			s.Table.Nodes[addr].LeftOut = true
		}
	}

	isLeftOut := func(addr addrs.AbsResourceInstance, key addrs.DeposedKey) bool {
		return s.Table.LeavesOut(instancedeps.InstanceAddr(addr)) || c.spared[instancedeps.ObjectAddr(addr, key)]
	}
	changes.Resources = slices.DeleteFunc(changes.Resources, func(change *plans.ResourceInstanceChange) bool {
		return isLeftOut(change.Addr, change.DeposedKey)
	})
	for addr, o := range s.Outcomes {
		if !isLeftOut(o.Addr, o.Deposed) || o.Mode() == addrs.EphemeralResourceMode {
			continue
		}
		s.Input.RestoreObject(o.Addr, o.Deposed, prior, previous)
		if o.Value != cty.NilVal && o.Schema != nil && !o.Value.IsNull() && (o.Deferral == nil || !c.Selects(addr)) {
			src, err := o.EncodeStandIn(o.Value)
			if diags = diags.Append(err); err == nil {
				standIns = append(standIns, src)
			}
		}
	}
	s.keepOutputs(changes, prior, previous)
	return standIns, diags
}

// keepOutputs gives each root output that is left out its old value back, or none.
func (s *Selection) keepOutputs(changes *plans.Changes, prior, previous *states.State) {
	changes.Outputs = slices.DeleteFunc(changes.Outputs, func(change *plans.OutputChange) bool {
		if !change.Addr.Module.IsRoot() || !s.Table.LeavesOut(instancedeps.OutputAddr(change.Addr)) {
			return false
		}
		old := previous.RestoreOutput(change.Addr, prior)
		if old != nil {
			change.Action, change.Before, change.After, change.Sensitive = plans.NoOp, old.Value, old.Value, old.Sensitive
		}
		return old == nil
	})
}

// whyLeftOut completes the sentence "The instance is left out, because ...".
func (s *Selection) whyLeftOut(c *Choice, addr instancedeps.Addr) string {
	switch o := s.Outcomes[addr]; {
	case o != nil && !o.Blockers.None():
		return o.Blockers.String()
	case len(c.because[addr]) > 0:
		return "of the failure of " + strings.Join(c.because[addr], ", ")
	case c.excluded.Has(addr):
		return "an excluded object still uses " + c.excluded.Origin(addr).Name + ", which the plan would replace"
	case !c.Selects(addr):
		return "no target needs it"
	}
	return "an object that is excluded or deferred still uses it"
}

// KeepOldObjectsInUse sets [instancedeps.Node.KeepsOld]. The changes must be final.
func (s *Selection) KeepOldObjectsInUse(c *Choice, changes *plans.Changes) {
	if !s.Targeted() {
		return
	}
	var users []instancedeps.Addr
	for object, stored := range c.history.Objects {
		instance := instancedeps.InstanceAddr(stored.Addr)
		if s.Table.Nodes[instance] == nil || s.Table.LeavesOut(instance) {
			users = append(users, object)
		}
	}
	used := instancedeps.Closure(c.history.Uses, users...)
	for _, change := range changes.Resources {
		if change.Action == plans.CreateThenDelete && !s.matchesTarget(change.Addr) && used.Has(instancedeps.ObjectAddr(change.Addr, addrs.NotDeposed)) {
			s.Table.Nodes[instancedeps.InstanceAddr(change.Addr)].KeepsOld = true
		}
	}
}
