package selection

import (
	"maps"
	"slices"

	"github.com/hashicorp/terraform/internal/addrs"
	"github.com/hashicorp/terraform/internal/instancedeps"
	"github.com/hashicorp/terraform/internal/plans"
	"github.com/hashicorp/terraform/internal/states"
	"github.com/hashicorp/terraform/internal/tfdiags"
)

// A destroy goes by the records alone, since the configuration may have moved on
// from what was stored. The walk that refreshes before it gives a record to
// each object that has none and matches its configuration.

// usedForSure returns the excluded instances and what their records name. Those
// are kept whatever the refresh proves, so they need none. Data sources are left
// out, since a provider may be configured from one and must have it fresh.
func (s *Selection) usedForSure(history *instancedeps.History) instancedeps.Reached {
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

// ChooseDestroys works out the objects to destroy.
func (s *Selection) ChooseDestroys() (diags tfdiags.Diagnostics) {
	if !s.Selective {
		return nil
	}
	history := s.destroyHistory()
	// An object that has just vanished is still no mistake to name.
	named := maps.Clone(history.Instances)
	for stored := range s.session.Original.Objects() {
		named[instancedeps.InstanceAddr(stored.Addr)] = stored.Addr
	}
	diags = diags.Append(s.reportUnmatched("-exclude", tfdiags.Error, s.Excludes, named))
	diags = diags.Append(s.reportUnmatched("-target", tfdiags.Warning, s.Targets, named))

	kept := instancedeps.Closure(history.Uses, matching(history.Instances, s.excludeSet)...)
	var start, wanted []instancedeps.Addr
	var blocked []string
	warned := map[instancedeps.Addr]bool{}
	failedBefore := addrs.MakeSet(s.Failed...)
	for instance, addr := range history.Instances {
		if s.Targeted() && !s.matchesTarget(addr) {
			continue
		}
		switch wanted = append(append(wanted, instance), history.ObjectsOf(instance)...); {
		case !kept.Has(instance) || failedBefore.Has(addr):
			start = append(append(start, instance), history.ObjectsOf(instance)...)
		case s.Targeted() && !s.matchesExclude(addr):
			blocked, warned[instance] = append(blocked, instance.Name+" is used by "+kept.Origin(instance).Name), true
		}
	}
	s.listKept(history, kept, instancedeps.Closure(history.Dependents, wanted...), warned)
	s.destroys = instancedeps.Closure(history.Dependents, start...)
	if s.session.Keeps() || len(s.Failed) > 0 {
		s.keepFailures(history, kept, s.destroys)
		s.destroys = instancedeps.Closure(history.Dependents, slices.DeleteFunc(start, kept.Has)...)
	}
	maps.DeleteFunc(s.destroys, func(addr, _ instancedeps.Addr) bool { return kept.Has(addr) })

	added := map[string]bool{}
	for _, object := range slices.SortedFunc(maps.Keys(s.destroys), instancedeps.Addr.Compare) {
		stored, isObject := history.Objects[object]
		if isObject && !added[stored.Addr.String()] && s.Targeted() && !s.matchesTarget(stored.Addr) && stored.Addr.Resource.Resource.Mode == addrs.ManagedResourceMode {
			added[stored.Addr.String()] = true
			s.Table.Additions = append(s.Table.Additions, instancedeps.Addition{Addr: stored.Addr.String(), Reason: instancedeps.DependsOn, Other: s.destroys[object].Name})
		}
	}
	return diags.Append(warnOfBlockedTargets(blocked)).Append(WarnOfDestroysBeyond(s.Table))
}

// destroyHistory ignores the records in the mode PerResource.
func (s *Selection) destroyHistory() *instancedeps.History {
	wide := map[instancedeps.Addr]*instancedeps.Record{}
	if s.Table.Mode == instancedeps.PerResource {
		for stored := range s.Input.Objects() {
			wide[instancedeps.ObjectAddr(stored.Addr, stored.Deposed)] = nil
		}
	}
	return s.Input.HistoryWith(wide)
}

// Spares reports whether a destroy leaves an object alone.
func (s *Selection) Spares(object instancedeps.Addr) bool {
	return s.destroys != nil && !s.destroys.Has(object)
}

// FinishDestroy undoes the refresh of all that a selective destroy leaves, in the
// plan's two states. The blocks that providers are configured from stay refreshed,
// since the apply must configure them as the plan did.
func (s *Selection) FinishDestroy(readByProviders instancedeps.BlockSet, changes *plans.Changes, prior, previous *states.State) {
	if !s.Selective {
		return
	}
	original := s.session.Original
	for _, state := range []*states.State{s.Input, original} {
		for stored := range state.Objects() {
			found := s.Input.Object(stored.Addr, stored.Deposed) != nil
			staysFresh := found && readByProviders.Has(stored.Addr.ConfigResource())
			targetVanished := !found && s.matchesTarget(stored.Addr) && !s.matchesExclude(stored.Addr)
			if !staysFresh && !targetVanished && s.Spares(instancedeps.ObjectAddr(stored.Addr, stored.Deposed)) {
				original.RestoreObject(stored.Addr, stored.Deposed, prior, previous)
			}
		}
	}
	// An imported object that stays fresh must not keep a record from the
	// refresh, since the records that were linked to it have just been put back.
	for stored, obj := range prior.Objects() {
		if was := original.Object(stored.Addr, stored.Deposed); was != nil && s.Spares(instancedeps.ObjectAddr(stored.Addr, stored.Deposed)) {
			obj.Record = was.Record
		}
	}
	s.noteRelinked(prior)
	for name := range prior.RootOutputValues {
		original.RestoreOutput(addrs.RootModuleInstance.OutputValue(name), prior)
	}
	maps.Copy(prior.RootOutputValues, original.DeepCopy().RootOutputValues)
	s.planOutputDeletes(changes)
}

// noteRelinked fills in [instancedeps.Table.Relinked], given the plan's prior state.
func (s *Selection) noteRelinked(prior *states.State) {
	s.Table.Relinked = map[string][]instancedeps.Addr{}
	history := s.Input.History()
	for stored := range prior.Objects() {
		// One that has vanished is put back too, and uses nothing.
		object := instancedeps.ObjectAddr(stored.Addr, stored.Deposed)
		if !slices.Equal(stored.Entries(), history.Objects[object].Entries()) {
			s.Table.Relinked[object.Name] = history.Dependencies(object)
		}
	}
}
