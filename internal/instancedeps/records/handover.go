package records

import (
	"maps"
	"slices"

	"github.com/hashicorp/terraform/internal/addrs"
	"github.com/hashicorp/terraform/internal/instancedeps"
	"github.com/hashicorp/terraform/internal/plans"
	"github.com/hashicorp/terraform/internal/states"
)

// Store writes to the plan's prior state the given records of unchanged
// objects, and what other objects take over from those that have vanished or that
// the plan changes. It does no harm to store that before anything is applied,
// since each heir already depends on it through the object in between.
func (p *Plan) Store(records map[instancedeps.Addr]*instancedeps.Record, prior *states.State, changes *plans.Changes) {
	records = p.WithLinkedImports(records)
	if vanished := p.vanished(prior); len(vanished) > 0 {
		maps.Copy(records, p.Input.HistoryWith(records).HandOver(vanished, func(instancedeps.Addr) bool { return true }))
	}
	prior.SetRecords(records)

	if !p.PlansChanges() {
		return
	}
	p.handOverChanges(prior, changes)
	// An object that was in the state beside one that has just vanished cannot be
	// that one. It can be one that is now forgotten.
	forgets := slices.ContainsFunc(changes.Resources, func(change *plans.ResourceInstanceChange) bool { return change.Action == plans.Forget })
	prior.SetRecords(p.linkImports(prior, nil, forgets))
}

// vanished returns the managed objects that the refresh did not find.
func (p *Plan) vanished(prior *states.State) map[instancedeps.Addr]instancedeps.Change {
	lost := map[instancedeps.Addr]instancedeps.Change{}
	for stored := range p.Input.Objects() {
		if stored.Addr.Resource.Resource.Mode == addrs.ManagedResourceMode && prior.Object(stored.Addr, stored.Deposed) == nil {
			lost[instancedeps.ObjectAddr(stored.Addr, stored.Deposed)] = instancedeps.Change{Mark: instancedeps.Lost}
		}
	}
	return lost
}

// handOverChanges has dependents take over what the planned changes drop for
// good. The gap in the middle of a replacement is left to [replacementGaps].
func (p *Plan) handOverChanges(prior *states.State, changes *plans.Changes) {
	next := map[instancedeps.Addr]instancedeps.Change{}
	for _, change := range changes.Resources {
		object := instancedeps.ObjectAddr(change.Addr, change.DeposedKey)
		switch action := change.Action; {
		case change.Addr.Resource.Resource.Mode != addrs.ManagedResourceMode:
		case action == plans.Delete:
			next[object] = instancedeps.Change{Mark: instancedeps.Destroyed}
		case action == plans.Forget:
			next[object] = instancedeps.Change{Mark: instancedeps.Lost}
		case action != plans.NoOp && action != plans.Create:
			next[object] = instancedeps.Change{Keeps: p.Entries.Of(p.Table, instancedeps.InstanceAddr(change.Addr))}
		}
	}
	if len(next) == 0 {
		return
	}
	history, first := prior.History(), destroyedFirst(p.Table, changes, prior)
	records := history.HandOver(next, func(object instancedeps.Addr) bool { return !first[object] && !p.holdsOnlyWhatItReads(object) })
	// The objects that need take nothing over just stop naming an instance that goes.
	goes := func(entry instancedeps.Addr) bool {
		return entry.Kind == instancedeps.Instance && next[instancedeps.Addr{Kind: instancedeps.Object, Name: entry.Name}].Mark != instancedeps.Unmarked
	}
	for object, o := range history.Objects {
		if p.holdsOnlyWhatItReads(object) && slices.ContainsFunc(o.Entries(), goes) {
			records[object] = o.Record.WithDependsOn(slices.DeleteFunc(slices.Clone(o.Entries()), goes))
		}
	}
	prior.SetRecords(records)
}

// holdsOnlyWhatItReads reports whether an object is sure to hold no value but
// those that its configuration gives it once the plan is stored. It is not sure
// of what went into a provisioner, or an ignored or write-only argument.
func (p *Plan) holdsOnlyWhatItReads(object instancedeps.Addr) bool {
	instance := instancedeps.InstanceNamed(object.Name)
	o := p.Outcomes[instance]
	return p.Table.Mode == instancedeps.PerInstance && o != nil && o.Unchanged && !p.Table.LeavesOut(instance) && len(p.Table.Nodes[instance].Retains) == 0
}

// destroyedFirst returns the objects that are destroyed before anything that they
// depend on is changed, and so have nothing to take over.
func destroyedFirst(table *instancedeps.Table, changes *plans.Changes, prior *states.State) map[instancedeps.Addr]bool {
	first := map[instancedeps.Addr]bool{}
	for _, change := range changes.Resources {
		instance := prior.ResourceInstance(change.Addr)
		if instance == nil || instance.Current == nil || change.DeposedKey != addrs.NotDeposed {
			continue
		}
		node := table.Nodes[instancedeps.InstanceAddr(change.Addr)]
		late := instance.Current.CreateBeforeDestroy || (node != nil && node.Late)
		if change.Action == plans.DeleteThenCreate || (change.Action == plans.Delete && !late) {
			first[instancedeps.ObjectAddr(change.Addr, addrs.NotDeposed)] = true
		}
	}
	return first
}
