package selection

import (
	"maps"
	"slices"

	"github.com/hashicorp/terraform/internal/addrs"
	"github.com/hashicorp/terraform/internal/instancedeps"
	"github.com/hashicorp/terraform/internal/plans"
	"github.com/hashicorp/terraform/internal/providers"
	"github.com/hashicorp/terraform/internal/tfdiags"
)

// Choice is the instances that the selection comes to, in a plan that is not a destroy.
type Choice struct {
	graph   *instancedeps.Graph
	history *instancedeps.History
	// instances has those of the table and of the state.
	instances map[instancedeps.Addr]addrs.AbsResourceInstance

	// excluded has the nodes that an exclusion leaves out, and used the objects that
	// theirs still use. inUse has the instances that are excluded only because the
	// plan would replace such an object.
	excluded, used instancedeps.Reached
	inUse          map[instancedeps.Addr]bool
	// builtOn has the removed objects that were built on what is excluded.
	builtOn instancedeps.Reached

	// failed has the nodes whose errors the plan survives. because has what is left out
	// on that account, with the names of the failures, and allCauses caches some of all.
	failed    map[instancedeps.Addr]bool
	because   map[instancedeps.Addr][]string
	allCauses []string
	// usedByExcluded is used, as it was before any failure was left out.
	usedByExcluded instancedeps.Reached
	// held has the nodes that stay out because a saved plan left them out.
	held []instancedeps.Addr

	// taken is nil without targets. Its reasons are in added, and are NeededBy
	// for what is not there.
	taken instancedeps.Reached
	added map[instancedeps.Addr]instancedeps.Addition
	// spared has the objects whose delete is left out though their address is selected.
	spared map[instancedeps.Addr]bool
}

// Selects reports whether the selection has a node, though it may yet be deferred.
func (c *Choice) Selects(addr instancedeps.Addr) bool {
	return !c.excluded.Has(addr) && (c.taken == nil || c.taken.Has(addr))
}

// take selects nodes with all that they need, and returns what is new.
func (c *Choice) take(addrs ...instancedeps.Addr) []instancedeps.Addr {
	return c.taken.Extend(c.graph.Dependencies, slices.DeleteFunc(slices.Clone(addrs), c.excluded.Has)...)
}

// takeFor is take, for a reason other than being needed.
func (c *Choice) takeFor(reason instancedeps.Reason, others instancedeps.Reached) {
	var wanted []instancedeps.Addr
	for addr, other := range others {
		if addr.Kind == instancedeps.Instance && !c.taken.Has(addr) {
			c.added[addr] = instancedeps.Addition{Addr: addr.Name, Reason: reason, Other: other.Name}
			wanted = append(wanted, addr)
		}
	}
	c.take(wanted...)
}

// Choose works out what a finished walk selects. history must have the records
// that the walk has proved. errors has the nodes that may be left out for theirs.
func (s *Selection) Choose(history *instancedeps.History, changes *plans.Changes, errors ...instancedeps.Addr) *Choice {
	c := &Choice{
		graph: s.Table.Graph(), history: history,
		instances: map[instancedeps.Addr]addrs.AbsResourceInstance{},
		spared:    map[instancedeps.Addr]bool{},
		excluded:  instancedeps.Reached{}, used: instancedeps.Reached{}, builtOn: instancedeps.Reached{}, inUse: map[instancedeps.Addr]bool{},
		failed: map[instancedeps.Addr]bool{}, because: map[instancedeps.Addr][]string{}, held: s.leftOutBySavedPlan(),
	}
	for _, stored := range history.Objects {
		c.instances[instancedeps.InstanceAddr(stored.Addr)] = stored.Addr
	}
	var excluded []instancedeps.Addr
	for addr, node := range s.Table.Nodes {
		if addr.Kind == instancedeps.Instance {
			c.instances[addr] = node.Instance
		}
		if s.IsExcluded(addr) {
			excluded = append(excluded, addr)
		}
	}
	s.exclude(c, append(excluded, c.held...), s.excludedUsers(c))
	s.takeTargets(c)
	wanted := c.taken
	if len(s.Failed) > 0 && s.Targeted() {
		// The walk has treated those as excluded, and so the targets behind them are not taken.
		wanted = maps.Clone(wanted)
		wanted.Extend(c.graph.Dependencies, s.named(c)...)
	}
	if c.usedByExcluded = maps.Clone(c.used); s.leaveOutFailures(c, errors) {
		s.takeTargets(c)
	}
	s.spareDeletes(c, changes)
	if len(c.because) > 0 {
		s.listFailures(c, wanted)
		s.Table.Selective = true
	}
	return c
}

// excludedUsers lists the objects and instances whose dependencies an exclusion keeps.
func (s *Selection) excludedUsers(c *Choice) (users []instancedeps.Addr) {
	for addr, o := range s.Outcomes {
		if o.Blockers.Excluded {
			users = append(users, addr) // deposed objects too
		}
	}
	// Of a block that no target needs, only the records say what is excluded.
	for addr, instance := range c.history.Instances {
		if s.excludedByRecord.Has(addr) && !s.walked.Has(instance.ConfigResource()) {
			users = append(users, addr)
		}
	}
	return users
}

// exclude leaves out the given nodes and their downstream, and keeps what those and
// the other users use. A replacement deletes an object, so where such an object is
// still used, its instance is excluded as well. It returns those instances.
func (s *Selection) exclude(c *Choice, nodes, users []instancedeps.Addr) (inUse []instancedeps.Addr) {
	downstream := c.graph.Dependents
	if s.PreDestroyRefresh {
		downstream = func(instancedeps.Addr) []instancedeps.Addr { return nil }
	}
	for len(nodes)+len(users) > 0 {
		users = append(users, slices.DeleteFunc(c.excluded.Extend(downstream, nodes...), instancedeps.Addr.IsGroup)...)
		// A removed object that was built on an excluded one stays as well.
		for _, addr := range c.builtOn.Extend(s.exceptApproved(s.removedDependents(c)), users...) {
			if addr.Kind == instancedeps.Object {
				users = append(users, addr)
			}
		}
		reached := c.used.Extend(c.history.Uses, users...)
		nodes, users = nil, nil
		for _, object := range reached {
			stored, isObject := c.history.Objects[object]
			if !isObject || stored.Deposed != addrs.NotDeposed {
				continue
			}
			instance := instancedeps.InstanceAddr(stored.Addr)
			if o := s.Outcomes[instance]; o != nil && o.Change != nil && o.Change.Action.IsReplace() && !c.excluded.Has(instance) && !s.redoesCreate(o.Change) {
				nodes, c.inUse[instance] = append(nodes, instance), true
			}
		}
		inUse = append(inUse, nodes...)
	}
	return inUse
}

// named lists the instances that the targets match, and the groups with unknown keys that they may.
func (s *Selection) named(c *Choice) []instancedeps.Addr {
	named := matching(c.instances, s.targetSet)
	for group, keys := range s.UnknownGroups() {
		if slices.ContainsFunc(s.Targets, keys.MayMatch) {
			named = append(named, group)
		}
	}
	return named
}

// takeTargets selects the targets, what they need, and what the other options add.
func (s *Selection) takeTargets(c *Choice) {
	if !s.Targeted() {
		return
	}
	named := s.named(c)
	c.taken, c.added = instancedeps.Reached{}, map[instancedeps.Addr]instancedeps.Addition{}
	c.take(named...)
	c.take(s.takenBySavedPlan()...)
	if s.PreDestroyRefresh {
		return
	}
	if s.Dependents {
		downstream := instancedeps.Closure(instancedeps.Either(c.graph.Dependents, c.history.Dependents), named...)
		c.takeFor(instancedeps.DependsOn, downstream)
		for group := range s.UnknownGroups() {
			if downstream.Has(group) {
				c.take(group)
			}
		}
	}
	if s.Related {
		s.takeRelated(c, named)
	}

	for object := range instancedeps.Closure(c.history.Dependents, s.takeEarlierDeletes(c)...) {
		// Whether these are removed too, only walking them can tell.
		if stored, ok := c.history.Objects[object]; ok && !s.walked.Has(stored.Addr.ConfigResource()) && !s.session.alsoWalk.Has(stored.Addr.ConfigResource()) {
			s.session.alsoWalk.Add(stored.Addr.ConfigResource())
			s.session.Again = true
		}
	}
}

// takeEarlierDeletes has each delete bring those that must come before it. It
// returns the selected instances that have one.
func (s *Selection) takeEarlierDeletes(c *Choice) []instancedeps.Addr {
	// A deposed object can be selected only with its instance.
	step := instancedeps.Either(s.removedDependents(c), func(addr instancedeps.Addr) []instancedeps.Addr {
		if stored, ok := c.history.Objects[addr]; ok {
			return []instancedeps.Addr{instancedeps.InstanceAddr(stored.Addr)}
		}
		return nil
	})
	for earlier := (instancedeps.Reached{}); ; c.takeFor(instancedeps.DependsOn, earlier) {
		var deleting []instancedeps.Addr
		for addr := range c.taken {
			if s.deletes(c, addr) {
				deleting = append(deleting, addr)
			}
		}
		if len(earlier.Extend(step, deleting...)) == 0 {
			return deleting
		}
	}
}

// deletes reports whether an instance is removed, or has a deposed object that is.
func (s *Selection) deletes(c *Choice, instance instancedeps.Addr) bool {
	return slices.ContainsFunc(append([]instancedeps.Addr{instance}, c.history.ObjectsOf(instance)...), func(addr instancedeps.Addr) bool {
		o := s.Outcomes[addr]
		return o != nil && o.Change != nil && o.Change.Action == plans.Delete
	})
}

// removedDependents steps back through the records, but only to objects that
// are orphaned or deposed.
func (s *Selection) removedDependents(c *Choice) instancedeps.Step {
	return func(addr instancedeps.Addr) []instancedeps.Addr {
		return slices.DeleteFunc(slices.Clone(c.history.Dependents(addr)), func(dependent instancedeps.Addr) bool {
			stored, isObject := c.history.Objects[dependent]
			if !isObject || stored.Deposed != addrs.NotDeposed {
				return false
			}
			node := s.Table.Nodes[instancedeps.InstanceAddr(stored.Addr)]
			return node == nil || !node.Removed
		})
	}
}

// spareDeletes leaves out the deletes that run against an exclusion or a deferral:
// of what such an object still uses, and of what was built on an excluded one.
func (s *Selection) spareDeletes(c *Choice, changes *plans.Changes) {
	var deferred []instancedeps.Addr
	for addr, o := range s.Outcomes {
		if len(o.Blockers.DeferredBy) > 0 && !o.Blockers.Excluded && c.Selects(instancedeps.InstanceAddr(o.Addr)) {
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
		o := s.Outcomes[object]
		if o == nil {
			o = s.Outcomes[instance]
		}
		if !c.used.Has(object) && o != nil {
			o.Deferral = &instancedeps.Deferral{Addr: instance.Name, Reason: instancedeps.DeferredForDependency, Because: []string{waiting.Origin(instance).Name}}
			o.DeferredChange = &plans.DeferredResourceInstanceChange{DeferredReason: providers.DeferredReasonDeferredPrereq, Change: change}
		}
	}
}

// Diagnostics returns those of the selected nodes. If the plan has failed anyway it
// returns every error but those of excluded nodes, since one of them may be the cause.
func (c *Choice) Diagnostics(byNode map[instancedeps.Addr]tfdiags.Diagnostics, failed bool) (diags tfdiags.Diagnostics) {
	var others tfdiags.Diagnostics
	for _, addr := range slices.SortedFunc(maps.Keys(byNode), instancedeps.Addr.Compare) {
		if c.Selects(addr) {
			diags = diags.AppendWithoutDuplicates(byNode[addr]...)
		} else if failed && byNode[addr].HasErrors() && !c.excluded.Has(addr) {
			others = others.Append(byNode[addr])
		}
	}
	return diags.Append(others)
}
