package terraform

import (
	"slices"

	"github.com/hashicorp/terraform/internal/addrs"
	"github.com/hashicorp/terraform/internal/instancedeps"
	"github.com/hashicorp/terraform/internal/plans"
	"github.com/hashicorp/terraform/internal/providers"
)

// choice is the instances that the selection comes to, in a plan that is not a destroy.
type choice struct {
	graph   *instancedeps.Graph
	history *instancedeps.History
	// instances has those of the table and of the state.
	instances map[instancedeps.Addr]addrs.AbsResourceInstance

	excluded instancedeps.Reached
	// taken is nil without targets. Its reasons are in added, and are NeededBy
	// for what is not there.
	taken instancedeps.Reached
	added map[instancedeps.Addr]instancedeps.Addition
	// spared has the objects whose delete is held though their address is selected.
	spared map[instancedeps.Addr]bool
}

func (c *choice) selected(addr instancedeps.Addr) bool {
	return !c.excluded.Has(addr) && (c.taken == nil || c.taken.Has(addr))
}

// take selects nodes with all that they need, and returns what is new.
func (c *choice) take(addrs ...instancedeps.Addr) []instancedeps.Addr {
	return c.taken.Extend(c.graph.Dependencies, slices.DeleteFunc(slices.Clone(addrs), c.excluded.Has)...)
}

// takeFor is take, for a reason other than being needed.
func (c *choice) takeFor(reason instancedeps.Reason, others instancedeps.Reached) {
	var wanted []instancedeps.Addr
	for addr, other := range others {
		if addr.Kind == instancedeps.Instance && !c.taken.Has(addr) {
			c.added[addr] = instancedeps.Addition{Addr: addr.Name, Reason: reason, Other: other.Name}
			wanted = append(wanted, addr)
		}
	}
	c.take(wanted...)
}

func (r *planRun) choose(history *instancedeps.History, changes *plans.Changes) *choice {
	c := &choice{
		graph: r.table.Graph(), history: history,
		instances: map[instancedeps.Addr]addrs.AbsResourceInstance{},
		added:     map[instancedeps.Addr]instancedeps.Addition{},
		spared:    map[instancedeps.Addr]bool{},
	}
	for _, applied := range history.Objects {
		c.instances[instancedeps.InstanceAddr(applied.Addr)] = applied.Addr
	}
	var excluded []instancedeps.Addr
	for addr, node := range r.table.Nodes {
		if addr.Kind == instancedeps.Instance {
			c.instances[addr] = node.Instance
		}
		if r.standings[addr].excluded {
			excluded = append(excluded, addr)
		}
	}
	c.excluded = instancedeps.Closure(func(addr instancedeps.Addr) []instancedeps.Addr {
		if r.opts.PreDestroyRefresh {
			return nil
		}
		return c.graph.Dependents(addr)
	}, excluded...)

	if r.selection.targeted() {
		r.takeTargets(c)
	}
	r.spareDeletes(c, changes)
	return c
}

func (r *planRun) takeTargets(c *choice) {
	s := r.selection
	named := matching(c.instances, s.targetSet)
	for group, keys := range r.unknownGroups() {
		if slices.ContainsFunc(s.Targets, keys.mayMatch) {
			named = append(named, group)
		}
	}
	c.taken = instancedeps.Reached{}
	c.take(named...)
	if r.opts.PreDestroyRefresh {
		return
	}
	if s.Dependents {
		downstream := instancedeps.Closure(instancedeps.Either(c.graph.Dependents, c.history.Dependents), named...)
		c.takeFor(instancedeps.DependsOn, downstream)
		for group := range r.unknownGroups() {
			if downstream.Has(group) {
				c.take(group)
			}
		}
	}
	if s.Related {
		r.takeRelated(c, named)
	}

	for object := range instancedeps.Closure(c.history.Dependents, r.takeEarlierDeletes(c)...) {
		// Whether these are removed too, only walking them can tell.
		if applied, ok := c.history.Objects[object]; ok && !s.walked.has(applied.Addr.ConfigResource()) && !r.session.alsoWalk.has(applied.Addr.ConfigResource()) {
			r.session.alsoWalk.add(applied.Addr.ConfigResource())
			r.session.again = true
		}
	}
}

// takeEarlierDeletes has each delete bring those that must come before it. It
// returns the selected instances that have one.
func (r *planRun) takeEarlierDeletes(c *choice) []instancedeps.Addr {
	// A deposed object can be selected only with its instance.
	step := instancedeps.Either(r.removedDependents(c), func(addr instancedeps.Addr) []instancedeps.Addr {
		if applied, ok := c.history.Objects[addr]; ok {
			return []instancedeps.Addr{instancedeps.InstanceAddr(applied.Addr)}
		}
		return nil
	})
	for earlier := (instancedeps.Reached{}); ; c.takeFor(instancedeps.DependsOn, earlier) {
		var deleting []instancedeps.Addr
		for addr := range c.taken {
			if r.deletes(c, addr) {
				deleting = append(deleting, addr)
			}
		}
		if len(earlier.Extend(step, deleting...)) == 0 {
			return deleting
		}
	}
}

// deletes reports whether an instance is removed, or has a deposed object that is.
func (r *planRun) deletes(c *choice, instance instancedeps.Addr) bool {
	return slices.ContainsFunc(append([]instancedeps.Addr{instance}, c.history.ObjectsOf(instance)...), func(addr instancedeps.Addr) bool {
		o := r.outcomes[addr]
		return o != nil && o.change != nil && o.change.Action == plans.Delete
	})
}

// removedDependents steps back through the records, but only to objects that
// are orphaned or deposed.
func (r *planRun) removedDependents(c *choice) instancedeps.Step {
	return func(addr instancedeps.Addr) []instancedeps.Addr {
		return slices.DeleteFunc(slices.Clone(c.history.Dependents(addr)), func(dependent instancedeps.Addr) bool {
			applied, isObject := c.history.Objects[dependent]
			if !isObject || applied.Deposed != addrs.NotDeposed {
				return false
			}
			node := r.table.Nodes[instancedeps.InstanceAddr(applied.Addr)]
			return node == nil || !node.Removed
		})
	}
}

// spareDeletes holds the deletes that run against an exclusion or a deferral:
// of what such an object still uses, and of what was built on an excluded one.
func (r *planRun) spareDeletes(c *choice, changes *plans.Changes) {
	var excluded, deferred []instancedeps.Addr
	for addr, o := range r.outcomes {
		switch {
		case o.standing.excluded || c.excluded.Has(addr):
			excluded = append(excluded, addr)
		case len(o.standing.deferredBy) > 0 && c.selected(instancedeps.InstanceAddr(o.node.Addr)):
			deferred = append(deferred, addr)
		}
	}
	used := instancedeps.Reached{}
	for addr := range instancedeps.Closure(r.removedDependents(c), excluded...) {
		if addr.Kind == instancedeps.Object {
			excluded = append(excluded, addr)
		}
	}
	used.Extend(c.history.Uses, excluded...)
	waiting := instancedeps.Closure(c.history.Uses, deferred...)

	for _, change := range changes.Resources {
		object, instance := instancedeps.ObjectAddr(change.Addr, change.DeposedKey), instancedeps.InstanceAddr(change.Addr)
		if change.Action != plans.Delete || (!used.Has(object) && !waiting.Has(object)) {
			continue
		}
		c.spared[object] = true
		o := r.outcomes[object]
		if o == nil {
			o = r.outcomes[instance]
		}
		if !used.Has(object) && o != nil {
			o.deferral = &instancedeps.Deferral{Addr: instance.Name, Because: []string{origin(waiting, instance).Name}}
			o.deferredChange = &plans.DeferredResourceInstanceChange{DeferredReason: providers.DeferredReasonDeferredPrereq, Change: change}
		}
	}
}

// origin returns the starting point from which a closure reached an address.
func origin(closure instancedeps.Reached, addr instancedeps.Addr) instancedeps.Addr {
	for closure[addr] != (instancedeps.Addr{}) {
		addr = closure[addr]
	}
	return addr
}
