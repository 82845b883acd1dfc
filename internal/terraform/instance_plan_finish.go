package terraform

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/hashicorp/terraform/internal/addrs"
	"github.com/hashicorp/terraform/internal/checks"
	"github.com/hashicorp/terraform/internal/instancedeps"
	"github.com/hashicorp/terraform/internal/instancedeps/lifecycle"
	"github.com/hashicorp/terraform/internal/plans"
	"github.com/hashicorp/terraform/internal/states"
	"github.com/hashicorp/terraform/internal/tfdiags"
)

// finishWalk turns what the walk planned into the plan of the selection. It runs
// before drift is worked out, and returns all the diagnostics.
func (r *planRun) finishWalk(walker *ContextGraphWalker, changes *plans.Changes, diags tfdiags.Diagnostics) tfdiags.Diagnostics {
	if r == nil {
		return diags
	}
	prior, previous := walker.RefreshState.Lock(), walker.PrevRunState.Lock()
	defer walker.RefreshState.Unlock()
	defer walker.PrevRunState.Unlock()
	if r.destroying() {
		return diags.Append(r.finishDestroy(walker, changes, prior, previous))
	}

	for addr, checkable := range r.guards {
		node := r.table.Nodes[addr]
		node.Guarded = node.Guarded || walker.Checks.ObjectCheckStatus(checkable) != checks.StatusPass
	}
	records := r.provenRecords()

	if r.tolerant() {
		c := r.choose(historyWith(r.input, r.withLinkedImports(records)), changes)
		diags = diags.Append(r.keptDiagnostics(c, diags.HasErrors()))
		if !r.opts.PreDestroyRefresh {
			r.reportDeferrals(c.selected)
			diags = diags.Append(r.hold(c, changes, prior, previous))
			diags = diags.Append(r.explain(c, diags.HasErrors()))
			maps.DeleteFunc(records, func(object instancedeps.Addr, _ *instancedeps.Record) bool {
				return r.table.Holds(instancedeps.Addr{Kind: instancedeps.Instance, Name: object.Name})
			})
		}
	}
	if r.plansChanges() {
		r.spreadCreateFirst(records, changes)
		diags = diags.Append(r.finishCascades(changes)).Append(r.selection.warnOfUnmatchedReplacements())
	}
	r.storeRecords(records, prior, changes)
	if !r.opts.PreDestroyRefresh {
		diags = diags.Append(warnOfUnreadableRecords(r.input))
	}
	return diags
}

// spreadCreateFirst narrows create_before_destroy to the instances that need it.
func (r *planRun) spreadCreateFirst(records map[instancedeps.Addr]*instancedeps.Record, changes *plans.Changes) {
	if r.table.Mode != instancedeps.PerInstance || !slices.ContainsFunc(changes.Resources, func(change *plans.ResourceInstanceChange) bool {
		return change.Action == plans.CreateThenDelete || change.Action == plans.Delete
	}) {
		return
	}
	setsIt := func(instance addrs.AbsResourceInstance) bool {
		config := resourceConfig(r.config, instance.ConfigResource())
		return config != nil && config.Managed != nil && config.Managed.CreateBeforeDestroy
	}
	var holders []instancedeps.Addr
	for addr, node := range r.table.Nodes {
		if addr.Kind == instancedeps.Instance && setsIt(node.Instance) {
			holders = append(holders, addr)
		}
	}
	// Of a block that a targeted plan has not walked, only the objects are known.
	for applied, obj := range r.input.Objects() {
		node := r.table.Nodes[instancedeps.InstanceAddr(applied.Addr)]
		if applied.Deposed != addrs.NotDeposed || setsIt(applied.Addr) || (obj.CreateBeforeDestroy && node != nil && node.Removed) {
			holders = append(holders, instancedeps.ObjectAddr(applied.Addr, applied.Deposed))
		}
	}
	lifecycle.SpreadCreateFirst(r.table, historyWith(r.input, records), holders, changes.Resources)
}

// keptDiagnostics returns those of the selected nodes. If the plan fails anyway
// it returns every error, since one of them may be the cause.
func (r *planRun) keptDiagnostics(c *choice, failed bool) (diags tfdiags.Diagnostics) {
	var others tfdiags.Diagnostics
	for _, addr := range slices.SortedFunc(maps.Keys(r.kept), instancedeps.Addr.Compare) {
		if c.selected(addr) {
			diags = diags.AppendWithoutDuplicates(r.kept[addr]...)
		} else if r.kept[addr].HasErrors() && !c.excluded.Has(addr) {
			others = others.Append(r.kept[addr])
		}
	}
	if failed {
		diags = diags.Append(others)
	}
	return diags
}

// hold takes out of the plan all that is not selected, or is deferred. Dropping
// a change does not undo the walk, which has already written refreshed values,
// upgrades and imports to the states, so each object is put back as it was.
func (r *planRun) hold(c *choice, changes *plans.Changes, prior, previous *states.State) (diags tfdiags.Diagnostics) {
	var outdated []instancedeps.Addr
	for addr, node := range r.table.Nodes {
		o := r.outcomes[addr]
		switch addr.Kind {
		case instancedeps.Instance:
			node.Held = !c.selected(addr) || c.spared[instancedeps.Addr{Kind: instancedeps.Object, Name: addr.Name}] || (o != nil && !o.standing.clear())
			if node.Held && o != nil && o.changes() {
				outdated = append(outdated, addr)
			}
		case instancedeps.Provider:
			node.Held = !c.selected(addr) || r.providersDown[addr]
		default:
			if node.Unknown {
				outdated = append(outdated, addr)
			}
		}
	}
	// Values and checks are held only if they read such an instance themselves.
	for addr := range instancedeps.Closure(func(a instancedeps.Addr) []instancedeps.Addr {
		return slices.DeleteFunc(slices.Clone(c.graph.Dependents(a)), func(d instancedeps.Addr) bool {
			return d.Kind == instancedeps.Instance || d.Kind == instancedeps.Provider
		})
	}, outdated...) {
		if !addr.IsGroup() {
			r.table.Nodes[addr].Held = true
		}
	}

	isHeld := func(addr addrs.AbsResourceInstance, key addrs.DeposedKey) bool {
		return r.table.Holds(instancedeps.InstanceAddr(addr)) || c.spared[instancedeps.ObjectAddr(addr, key)]
	}
	changes.Resources = slices.DeleteFunc(changes.Resources, func(change *plans.ResourceInstanceChange) bool {
		return isHeld(change.Addr, change.DeposedKey)
	})
	for addr, o := range r.outcomes {
		if !isHeld(o.node.Addr, o.deposed) || o.node.Addr.Resource.Resource.Mode == addrs.EphemeralResourceMode {
			continue
		}
		restoreObject(r.input, o.node.Addr, o.deposed, prior, previous)
		if o.value != cty.NilVal && o.node.Schema != nil && !o.value.IsNull() && (o.deferral == nil || !c.selected(addr)) {
			src, err := heldChange(o.node, o.value)
			if diags = diags.Append(err); err == nil {
				r.heldChanges = append(r.heldChanges, src)
			}
		}
	}
	r.holdOutputs(changes, prior, previous)
	return diags
}

// heldChange carries the value of an instance to the apply.
func heldChange(n *NodeAbstractResourceInstance, val cty.Value) (*plans.ResourceInstanceChangeSrc, error) {
	change := standInChange(n, cty.NilVal, val)
	change.Action = plans.Create
	return change.Encode(*n.Schema)
}

// restoreObject makes an object in each of the states what it is in from.
func restoreObject(from *states.State, addr addrs.AbsResourceInstance, key addrs.DeposedKey, into ...*states.State) {
	var obj *states.ResourceInstanceObjectSrc
	var provider addrs.AbsProviderConfig
	if instance := from.ResourceInstance(addr); instance != nil {
		obj, provider = instance.Object(key), from.Resource(addr.ContainingResource()).ProviderConfig
	}
	for _, state := range into {
		resource := state.Resource(addr.ContainingResource())
		if resource == nil && obj == nil {
			continue
		}
		if resource != nil {
			provider = resource.ProviderConfig // a selected sibling may have changed it
		}
		module := state.EnsureModule(addr.Module)
		if key == addrs.NotDeposed {
			module.SetResourceInstanceCurrent(addr.Resource, obj.DeepCopy(), provider)
		} else {
			module.SetResourceInstanceDeposed(addr.Resource, key, obj.DeepCopy(), provider)
		}
		if len(module.Resources) == 0 && !addr.Module.IsRoot() {
			state.RemoveModule(addr.Module)
		}
	}
}

// holdOutputs gives each held root output its old value back, or none.
func (r *planRun) holdOutputs(changes *plans.Changes, prior, previous *states.State) {
	changes.Outputs = slices.DeleteFunc(changes.Outputs, func(change *plans.OutputChange) bool {
		if !change.Addr.Module.IsRoot() || !r.table.Holds(instancedeps.OutputAddr(change.Addr)) {
			return false
		}
		old := restoreOutput(previous, change.Addr, prior)
		if old != nil {
			change.Action, change.Before, change.After, change.Sensitive = plans.NoOp, old.Value, old.Value, old.Sensitive
		}
		return old == nil
	})
}

func restoreOutput(from *states.State, addr addrs.AbsOutputValue, into *states.State) *states.OutputValue {
	old := from.OutputValue(addr)
	if old == nil {
		into.RemoveOutputValue(addr)
	} else {
		into.SetOutputValue(addr, old.Value, old.Sensitive)
	}
	return old
}

// attach puts the table into the finished plan.
func (r *planRun) attach(plan *plans.Plan, failed bool) {
	if r == nil {
		return
	}
	t := r.table
	for _, node := range t.Nodes {
		if node.Held && plan.Checks != nil && node.Instance.Resource.Resource.Mode != addrs.InvalidResourceMode {
			if result := plan.Checks.GetObjectResult(node.Instance); result != nil {
				*result = states.CheckResultObject{Status: checks.StatusUnknown}
			}
		}
	}
	slices.Sort(t.Adoptions)
	slices.SortFunc(t.Walked, instancedeps.Addr.Compare)
	slices.SortFunc(t.Additions, func(a, b instancedeps.Addition) int { return strings.Compare(a.Addr, b.Addr) })
	slices.SortFunc(t.Deferrals, func(a, b instancedeps.Deferral) int { return strings.Compare(a.Addr, b.Addr) })
	slices.SortFunc(t.Replacements, func(a, b instancedeps.Replacement) int {
		return cmp.Or(strings.Compare(a.Addr, b.Addr), cmp.Compare(a.Rule, b.Rule), strings.Compare(a.Cause, b.Cause))
	})
	plan.InstanceDeps, plan.HeldChanges = t, r.heldChanges
	plan.Complete = plan.Complete && !t.Partial && len(t.Deferrals) == 0
	plan.Applyable = plan.Applyable || (len(t.Adoptions) > 0 && !failed)
}
