package terraform

import (
	"maps"

	"github.com/hashicorp/terraform/internal/addrs"
	"github.com/hashicorp/terraform/internal/dag"
	"github.com/hashicorp/terraform/internal/instancedeps"
	"github.com/hashicorp/terraform/internal/plans"
	"github.com/hashicorp/terraform/internal/states"
	"github.com/hashicorp/terraform/internal/tfdiags"
)

// A destroy goes by the records alone, since the configuration may have moved on
// from what was applied. The walk that refreshes before it gives a record to
// each object that has none and matches its configuration.

// usedForSure returns the excluded instances and what their records name. Those
// are kept whatever the refresh proves, so they need none. Data sources are left
// out, since a provider may be configured from one and must have it fresh.
func (s *selection) usedForSure(history *instancedeps.History) instancedeps.Reached {
	return instancedeps.Closure(func(addr instancedeps.Addr) (used []instancedeps.Addr) {
		if addr.Kind == instancedeps.Instance {
			return history.ObjectsOf(addr)
		}
		entries, _ := history.Objects[addr].Record.DependsOn()
		for _, entry := range entries {
			if entry.Kind == instancedeps.Instance && history.Instances[entry].Resource.Resource.Mode == addrs.ManagedResourceMode {
				used = append(used, entry)
			}
		}
		return used
	}, matching(history.Instances, s.excludeSet)...)
}

// chooseDestroys works out the objects to destroy.
func (s *selection) chooseDestroys() (diags tfdiags.Diagnostics) {
	if !s.inForce() {
		return nil
	}
	history := s.run.destroyHistory()
	// An object that has just vanished is still no mistake to name.
	named := maps.Clone(history.Instances)
	for applied := range s.run.session.original.Objects() {
		named[instancedeps.InstanceAddr(applied.Addr)] = applied.Addr
	}
	diags = diags.Append(s.reportUnmatched("-exclude", tfdiags.Error, s.Excludes, named))
	diags = diags.Append(s.reportUnmatched("-target", tfdiags.Warning, s.Targets, named))

	kept := instancedeps.Closure(history.Uses, matching(history.Instances, s.excludeSet)...)
	var start []instancedeps.Addr
	var blocked []string
	for instance, addr := range history.Instances {
		switch {
		case s.targeted() && !s.targets(addr):
		case !kept.Has(instance):
			start = append(append(start, instance), history.ObjectsOf(instance)...)
		case s.targeted() && !s.names(addr):
			blocked = append(blocked, instance.Name+" is used by "+origin(kept, instance).Name)
		}
	}
	s.destroys = instancedeps.Closure(history.Dependents, start...)
	maps.DeleteFunc(s.destroys, func(addr, _ instancedeps.Addr) bool { return kept.Has(addr) })

	var beyond []string
	for object, other := range s.destroys {
		applied, isObject := history.Objects[object]
		if isObject && s.targeted() && !s.targets(applied.Addr) && applied.Addr.Resource.Resource.Mode == addrs.ManagedResourceMode {
			beyond = append(beyond, object.Name+" depends on "+other.Name)
			s.run.table.Additions = append(s.run.table.Additions, instancedeps.Addition{Addr: applied.Addr.String(), Reason: instancedeps.DependsOn, Other: other.Name})
		}
	}
	return diags.Append(warnOfBlockedTargets(blocked)).Append(warnOfDestroysBeyond(beyond))
}

// destroyHistory ignores the records in the mode PerResource.
func (r *planRun) destroyHistory() *instancedeps.History {
	wide := map[instancedeps.Addr]*instancedeps.Record{}
	if r.table.Mode == instancedeps.PerResource {
		for applied := range r.input.Objects() {
			wide[instancedeps.ObjectAddr(applied.Addr, applied.Deposed)] = nil
		}
	}
	return historyWith(r.input, wide)
}

// dropSpared takes from a destroy graph the objects that are to stay, before
// any has an edge.
func (s *selection) dropSpared(g *Graph) error {
	if s.destroys != nil {
		removeWhere(g, func(v dag.Vertex) bool { return isDestroyer(v) && !s.destroys.Has(destroyedObject(v)) })
	}
	return nil
}

func destroyedObject(v dag.Vertex) instancedeps.Addr {
	key := addrs.NotDeposed
	if deposed, ok := v.(GraphNodeDeposedResourceInstanceObject); ok {
		key = deposed.DeposedInstanceObjectKey()
	}
	return instancedeps.ObjectAddr(*v.(GraphNodeDestroyer).DestroyAddr(), key)
}

// finishDestroy undoes the refresh of all that stays, but for what providers are
// configured from: they need it fresh when the plan is applied.
func (r *planRun) finishDestroy(walker *ContextGraphWalker, changes *plans.Changes, prior, previous *states.State) tfdiags.Diagnostics {
	for _, deferred := range walker.Deferrals.GetDeferredChanges() {
		r.table.Deferrals = append(r.table.Deferrals, instancedeps.Deferral{Addr: deferred.Change.Addr.String(), Argument: "resource"})
	}
	if s := r.selection; s.inForce() {
		for _, state := range []*states.State{r.input, r.session.original} {
			for applied := range state.Objects() {
				found := r.inputObject(applied.Addr, applied.Deposed) != nil
				staysFresh := found && s.providerReads.has(applied.Addr.ConfigResource())
				vanished := !found && s.targeted() && s.targets(applied.Addr) && !s.names(applied.Addr)
				if !vanished && !s.destroys.Has(instancedeps.ObjectAddr(applied.Addr, applied.Deposed)) && !staysFresh {
					restoreObject(r.session.original, applied.Addr, applied.Deposed, prior, previous)
				}
			}
		}
		// An imported object that stays must not keep a record from the refresh,
		// since the records that were linked to it have just been put back.
		for applied, obj := range prior.Objects() {
			if was := r.session.original.ResourceInstance(applied.Addr); was != nil && was.Object(applied.Deposed) != nil &&
				!s.destroys.Has(instancedeps.ObjectAddr(applied.Addr, applied.Deposed)) {
				obj.Record = was.Object(applied.Deposed).Record
			}
		}
		for name := range prior.RootOutputValues {
			restoreOutput(r.session.original, addrs.RootModuleInstance.OutputValue(name), prior)
		}
		maps.Copy(prior.RootOutputValues, r.session.original.DeepCopy().RootOutputValues)
		r.planOutputDeletes(changes)
	}
	return warnOfUnreadableRecords(r.session.original)
}
