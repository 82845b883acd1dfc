package terraform

import (
	"maps"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/hashicorp/terraform/internal/addrs"
	"github.com/hashicorp/terraform/internal/instancedeps"
	"github.com/hashicorp/terraform/internal/lang/globalref"
	"github.com/hashicorp/terraform/internal/plans"
	"github.com/hashicorp/terraform/internal/states"
)

// Stock removes every root output at the start of a destroy, and none in a targeted
// one. Here a destroy that fails or is selective leaves the outputs true: one goes
// if an object that it reads is gone, and otherwise it stays.

// noteOutputReads fills in [instancedeps.Table.OutputReads] for a destroy. refresh
// is the walk before it, or nil. Where that has not analysed an output, the
// references are followed without evaluating anything.
func (r *planRun) noteOutputReads(c *Context, refresh *planRun) {
	r.table.OutputReads = map[string][]instancedeps.Addr{}
	var references *globalref.Analyzer
	for name := range r.session.original.RootOutputValues {
		addr := addrs.RootModuleInstance.OutputValue(name)
		if r.config.Module.Outputs[name] == nil {
			continue
		}
		if refresh != nil && refresh.table.Nodes[instancedeps.OutputAddr(addr)] != nil {
			r.table.OutputReads[name] = refresh.nearestManaged(instancedeps.OutputAddr(addr))
			continue
		}
		if references == nil {
			references, _ = c.referenceAnalyzer(r.config, r.input) // the walk reports missing schemas
		}
		if references != nil {
			r.table.OutputReads[name] = managedReferences(references, addr)
		}
	}
}

// nearestManaged lists the managed instances that a node needs, with no other between.
func (r *planRun) nearestManaged(addr instancedeps.Addr) []instancedeps.Addr {
	return instancedeps.Neighbours(func(a instancedeps.Addr) []instancedeps.Addr {
		if node := r.table.Nodes[a]; node != nil {
			return node.Dependencies()
		}
		return nil
	}, addr, func(a instancedeps.Addr) bool {
		return a.Kind == instancedeps.Instance && r.entries.IsManaged(a)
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
	for applied := range state.Objects() {
		if applied.Deposed == addrs.NotDeposed && gone(applied.Addr) {
			goes[instancedeps.InstanceAddr(applied.Addr)], goes[instancedeps.ResourceAddr(applied.Addr.ContainingResource())] = true, true
		}
	}
	return slices.DeleteFunc(slices.Sorted(maps.Keys(table.OutputReads)), func(name string) bool {
		return !slices.ContainsFunc(table.OutputReads[name], func(read instancedeps.Addr) bool { return goes[read] })
	})
}

// planOutputDeletes shows, in the plan of a selective destroy, the outputs that will go.
func (r *planRun) planOutputDeletes(changes *plans.Changes) {
	for _, name := range outputsOver(r.table, r.session.original, func(instance addrs.AbsResourceInstance) bool {
		return r.selection.destroys.Has(instancedeps.ObjectAddr(instance, addrs.NotDeposed))
	}) {
		old := r.session.original.RootOutputValues[name]
		changes.Outputs = append(changes.Outputs, &plans.OutputChange{
			Addr: old.Addr, Sensitive: old.Sensitive,
			Change: plans.Change{Action: plans.Delete, Before: old.Value, After: cty.NullVal(cty.DynamicPseudoType)},
		})
	}
}

// keepSurvivingOutputs ends a destroy that has left objects behind.
func (r *applyRun) keepSurvivingOutputs() {
	state := r.walker.State.Lock()
	defer r.walker.State.Unlock()
	if r.plan.UIMode != plans.DestroyMode || !(r.table.Partial || state.HasManagedResourceInstanceObjects()) {
		return
	}
	for name := range r.table.OutputReads {
		restoreOutput(r.plan.PrevRunState, addrs.RootModuleInstance.OutputValue(name), state)
	}
	for _, name := range outputsOver(r.table, r.plan.PrevRunState, func(instance addrs.AbsResourceInstance) bool {
		return !state.ResourceInstance(instance).HasCurrent()
	}) {
		state.RemoveOutputValue(addrs.RootModuleInstance.OutputValue(name))
	}
}
