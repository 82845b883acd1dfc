package selection

import (
	"maps"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/hashicorp/terraform/internal/addrs"
	"github.com/hashicorp/terraform/internal/instancedeps"
	"github.com/hashicorp/terraform/internal/instancedeps/planned"
	"github.com/hashicorp/terraform/internal/lang/globalref"
	"github.com/hashicorp/terraform/internal/plans"
	"github.com/hashicorp/terraform/internal/states"
)

// Stock removes every root output at the start of a destroy, and none in a targeted
// one. Here a destroy that fails or is selective leaves the outputs true: one goes
// if an object that it reads is gone, and otherwise it stays.

// NoteOutputReads fills in [instancedeps.Table.OutputReads] for a destroy. refresh
// is the walk before it, or nil. Where that has not analysed an output, its
// references are followed without evaluating anything; references may return nil.
func (s *Selection) NoteOutputReads(refresh *planned.Facts, references func() *globalref.Analyzer) {
	s.Table.OutputReads = map[string][]instancedeps.Addr{}
	for name := range s.session.Original.RootOutputValues {
		switch addr := addrs.RootModuleInstance.OutputValue(name); {
		case s.Config.Module.Outputs[name] == nil:
		case refresh != nil && refresh.Table.Nodes[instancedeps.OutputAddr(addr)] != nil:
			s.Table.OutputReads[name] = nearestManaged(refresh.Table, instancedeps.OutputAddr(addr))
		case references() != nil:
			s.Table.OutputReads[name] = managedReferences(references(), addr)
		}
	}
}

// nearestManaged lists the managed instances that a node needs, with no other between.
func nearestManaged(table *instancedeps.Table, addr instancedeps.Addr) []instancedeps.Addr {
	return instancedeps.Neighbours(func(a instancedeps.Addr) []instancedeps.Addr {
		if node := table.Nodes[a]; node != nil {
			return node.Dependencies()
		}
		return nil
	}, addr, func(a instancedeps.Addr) bool {
		return table.Nodes[a] != nil && table.Nodes[a].Instance.Resource.Resource.Mode == addrs.ManagedResourceMode
	})
}

// managedReferences lists the managed instances, and whole resources, that an output refers to.
func managedReferences(analyzer *globalref.Analyzer, output addrs.AbsOutputValue) (reads []instancedeps.Addr) {
	seen := map[string]bool{}
	for queue := analyzer.ReferencesFromOutputValue(output); len(queue) > 0; queue = queue[1:] {
		ref := queue[0]
		attr, isResource := ref.ResourceAttr()
		switch key := ref.DebugString(); {
		case seen[key]:
		case !isResource || attr.Resource.Resource.Resource.Mode != addrs.ManagedResourceMode:
			seen[key], queue = true, append(queue, analyzer.MetaReferences(ref)...)
		case attr.Resource.Resource.Key == addrs.NoKey:
			reads = append(reads, instancedeps.ResourceAddr(attr.Resource.ContainingResource()))
		default:
			reads = append(reads, instancedeps.InstanceAddr(attr.Resource))
		}
	}
	return reads
}

// outputsOver lists the root outputs that read an object of a state for which gone holds.
func outputsOver(table *instancedeps.Table, state *states.State, gone func(addrs.AbsResourceInstance) bool) []string {
	goes := map[instancedeps.Addr]bool{}
	for stored := range state.Objects() {
		if stored.Deposed == addrs.NotDeposed && gone(stored.Addr) {
			goes[instancedeps.InstanceAddr(stored.Addr)], goes[instancedeps.ResourceAddr(stored.Addr.ContainingResource())] = true, true
		}
	}
	return slices.DeleteFunc(slices.Sorted(maps.Keys(table.OutputReads)), func(name string) bool {
		return !slices.ContainsFunc(table.OutputReads[name], func(read instancedeps.Addr) bool { return goes[read] })
	})
}

// planOutputDeletes shows, in the plan of a selective destroy, the outputs that will go.
func (s *Selection) planOutputDeletes(changes *plans.Changes) {
	for _, name := range outputsOver(s.Table, s.session.Original, func(instance addrs.AbsResourceInstance) bool {
		return s.destroys.Has(instancedeps.ObjectAddr(instance, addrs.NotDeposed))
	}) {
		old := s.session.Original.RootOutputValues[name]
		changes.Outputs = append(changes.Outputs, &plans.OutputChange{
			Addr: old.Addr, Sensitive: old.Sensitive,
			Change: plans.Change{Action: plans.Delete, Before: old.Value, After: cty.NullVal(cty.DynamicPseudoType)},
		})
	}
}

// KeepSurvivingOutputs sets the root outputs of the state that a destroy has left.
func KeepSurvivingOutputs(plan *plans.Plan, state *states.State) {
	table := plan.InstanceDeps
	if !table.Selective && !state.HasManagedResourceInstanceObjects() {
		return
	}
	for name := range table.OutputReads {
		plan.PrevRunState.RestoreOutput(addrs.RootModuleInstance.OutputValue(name), state)
	}
	for _, name := range outputsOver(table, plan.PrevRunState, func(instance addrs.AbsResourceInstance) bool {
		return !state.ResourceInstance(instance).HasCurrent()
	}) {
		state.RemoveOutputValue(addrs.RootModuleInstance.OutputValue(name))
	}
}
