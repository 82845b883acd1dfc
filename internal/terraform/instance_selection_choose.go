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

	// excluded has the nodes that an exclusion leaves out, and used the objects that
	// theirs still use. inUse has the instances that are excluded only because the
	// plan would replace such an object.
	excluded, used instancedeps.Reached
	inUse          map[instancedeps.Addr]bool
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
	r.exclude(c, excluded)
	if r.selection.targeted() {
		r.takeTargets(c)
	}
	r.spareDeletes(c, changes)
	return c
}

// exclude leaves out the given nodes and their downstream. A replacement deletes
// an object, so where an excluded one still uses that object, the instance is
// excluded as well, with its own downstream.
func (r *planRun) exclude(c *choice, nodes []instancedeps.Addr) {
	c.excluded, c.used, c.inUse = instancedeps.Reached{}, instancedeps.Reached{}, map[instancedeps.Addr]bool{}
	downstream := c.graph.Dependents
	if r.opts.PreDestroyRefresh {
		downstream = func(instancedeps.Addr) []instancedeps.Addr { return nil }
	}
	var users []instancedeps.Addr
	for addr, o := range r.outcomes {
		if o.standing.excluded {
			users = append(users, addr) // deposed objects too
		}
	}
	// Of a block that no target needs, only the records say what is excluded.
	for addr, instance := range c.history.Instances {
		if r.selection.heldObjects.Has(addr) && !r.selection.walked.has(instance.ConfigResource()) {
			users = append(users, addr)
		}
	}
	builtOn := instancedeps.Reached{}
	for len(nodes)+len(users) > 0 {
		users = append(users, c.excluded.Extend(downstream, nodes...)...)
		// A removed object that was built on an excluded one stays as well.
		for _, addr := range builtOn.Extend(r.removedDependents(c), users...) {
			if addr.Kind == instancedeps.Object {
				users = append(users, addr)
			}
		}
		reached := c.used.Extend(c.history.Uses, users...)
		nodes, users = nil, nil
		for _, object := range reached {
			applied, isObject := c.history.Objects[object]
			if !isObject || applied.Deposed != addrs.NotDeposed {
				continue
			}
			instance := instancedeps.InstanceAddr(applied.Addr)
			if o := r.outcomes[instance]; o != nil && o.change != nil && o.change.Action.IsReplace() && !c.excluded.Has(instance) {
				nodes, c.inUse[instance] = append(nodes, instance), true
			}
		}
	}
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
	var deferred []instancedeps.Addr
	for addr, o := range r.outcomes {
		if len(o.standing.deferredBy) > 0 && !o.standing.excluded && c.selected(instancedeps.InstanceAddr(o.node.Addr)) {
			deferred = append(deferred, addr)
		}
	}
	waiting := instancedeps.Closure(c.history.Uses, deferred...)

	for _, change := range changes.Resources {
		object, instance := instancedeps.ObjectAddr(change.Addr, change.DeposedKey), instancedeps.InstanceAddr(change.Addr)
		if change.Action != plans.Delete || (!c.used.Has(object) && !waiting.Has(object)) {
			continue
		}
		c.spared[object] = true
		o := r.outcomes[object]
		if o == nil {
			o = r.outcomes[instance]
		}
		if !c.used.Has(object) && o != nil {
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
