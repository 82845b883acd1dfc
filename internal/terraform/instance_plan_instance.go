package terraform

import (
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/hashicorp/terraform/internal/addrs"
	"github.com/hashicorp/terraform/internal/configs"
	"github.com/hashicorp/terraform/internal/instancedeps"
	"github.com/hashicorp/terraform/internal/instancedeps/analysis"
	"github.com/hashicorp/terraform/internal/instancedeps/demand"
	"github.com/hashicorp/terraform/internal/instancedeps/planned"
	"github.com/hashicorp/terraform/internal/lang/provenance"
	"github.com/hashicorp/terraform/internal/plans"
	"github.com/hashicorp/terraform/internal/plans/deferring"
	"github.com/hashicorp/terraform/internal/providers"
	"github.com/hashicorp/terraform/internal/tfdiags"
)

func newOutcome(n *NodeAbstractResourceInstance, key addrs.DeposedKey) *planned.Outcome {
	return &planned.Outcome{Addr: n.Addr, Deposed: key, Config: n.Config, Schema: n.Schema, Provider: n.ResolvedProvider, Blocks: n.Dependencies}
}

// planInstance plans a configured instance, or gives it a stand-in. driven is nil unless
// its block is planned on demand.
func (r *planRun) planInstance(ctx *BuiltinEvalContext, n *NodePlannableResourceInstance, driven *drivenVertex) tfdiags.Diagnostics {
	o := newOutcome(n.NodeAbstractResourceInstance, addrs.NotDeposed)
	o.Imports = n.importTarget != cty.NilVal
	if k := r.knotOf[r.block(n.Addr.ConfigResource()).vertex]; k != nil && o.IsManaged() {
		// What stock is to know of the knot is decided after the walk.
		o.Blocks, n.Dependencies = append(slices.Clip(o.Blocks), n.Addr.ConfigResource()), slices.DeleteFunc(slices.Clone(o.Blocks), func(block addrs.ConfigResource) bool {
			return r.facts.Block(block) != nil && r.facts.Block(block).Knot == k.number
		})
	}
	found, call, diags := r.beforePlanning(ctx, n, o, driven)

	if n.Config != nil {
		if driven != nil {
			r.prepareDriven(ctx, n.NodeAbstractResourceInstance)
		}
		n.Config = ctx.reader.cache.hoistedConfig(n.Config, n.Addr)
		r.recallConditions(n.Config)
	}
	if call && !diags.HasErrors() && r.facts.PlansChanges() {
		diags = diags.Append(r.compareDigest(ctx, n.NodeAbstractResourceInstance, o))
	}
	if call = call && !diags.HasErrors(); call {
		r.forceReplacement(n, o)
		diags = diags.Append(r.runDeferrably(ctx, n, o))
	}
	o.Blockers.Failed = o.Blockers.Failed || diags.HasErrors()

	switch {
	case !call || o.Blockers.Failed:
		if r.facts.MayLeaveOut() && !refusesDestroy(diags) {
			ctx.Changes().RemoveResourceInstanceChange(n.Addr, addrs.NotDeposed) // as after a failed postcondition
		}
		r.standIn(ctx, n.NodeAbstractResourceInstance, o)
	case o.DeferredChange != nil && o.DeferredChange.Change.After.IsNull():
		r.standIn(ctx, n.NodeAbstractResourceInstance, o) // a provider that defers need not plan a value
	case o.DeferredChange != nil:
		o.Value = o.DeferredChange.Change.After
		writeStandIn(ctx, o)
	case o.Mode() != addrs.EphemeralResourceMode:
		o.Change = ctx.Changes().GetResourceInstanceChange(n.Addr, addrs.NotDeposed)
		change := o.Change
		if r.dropIfFinished(ctx, o); r.facts.Selective || driven != nil {
			o.Value, _ = writtenValue(ctx, n.Addr)
		}
		r.locked(func() { r.causes.Note(o, found, r.selection.Replaces(n.Addr)) })
		if change != nil && change.Action == plans.NoOp {
			r.markUnchanged(ctx, n.NodeAbstractResourceInstance, o, o.Change.Before)
		}
	}
	if driven != nil {
		driven.value = o.Value
	}
	return r.publish(o, diags)
}

// prepareDriven readies the context of an instance that is planned on demand.
func (r *planRun) prepareDriven(ctx *BuiltinEvalContext, n *NodeAbstractResourceInstance) {
	if n.Addr.Resource.Resource.Mode == addrs.EphemeralResourceMode && n.Config.ForEach != nil {
		values, _, _ := evaluateForEachExpression(n.Config.ForEach, ctx, true)
		ctx.InstanceExpander().ReviseResourceForEach(n.Addr.ContainingResource(), values)
	}
	r.pickForInstance(ctx, n)
}

// beforePlanning analyses an instance, and fills in its blockers and replacements.
// It reports whether the provider is to be called.
func (r *planRun) beforePlanning(ctx *BuiltinEvalContext, n *NodePlannableResourceInstance, o *planned.Outcome, driven *drivenVertex) (found *analysis.Instance, call bool, diags tfdiags.Diagnostics) {
	r.mu.Lock()
	defer r.mu.Unlock()
	addr := instancedeps.InstanceAddr(n.Addr)
	var job demand.Job
	if driven != nil {
		job = driven.Job
	} else {
		job = demand.Job{Found: r.analysis.AddInstance(n.Addr, n.ResolvedProvider), Upstream: r.facts.Upstream(addr), Needed: true}
	}
	found, job.Needed = job.Found, job.Needed && !r.session.survey
	o.Blockers, o.Unneeded = r.inherited(job.Upstream, r.selection.ExcludesInstance(n.Addr)), !job.Needed
	if r.facts.KeepGoing && r.facts.PreDestroyRefresh && o.IsManaged() {
		o.Blockers.Failed = false // it may be destroyed all the same, and so is refreshed
	}
	diags = found.Diags.Append(r.awaitImport(n, o))
	call = r.mayCallProvider(o) && !diags.HasErrors() && job.Needed && !r.selection.CannotTake(n.Addr)
	if r.facts.PlansChanges() {
		diags = diags.Append(r.cascades.Collect(o, found.Triggers, found.Arguments))
	}
	if call && o.Mode() == addrs.DataResourceMode {
		if ctx.reader.readWaits = r.readMustWait(addr, n); !ctx.reader.readWaits {
			n.dependsOn, n.Dependencies = nil, nil // for which stock would defer the read
		}
		// Stock looks for no change in another instance of the same module.
		ctx.reader.readWaits = ctx.reader.readWaits && r.knotBlocks.Has(n.Addr.ConfigResource())
	}
	return found, call, diags
}

// inherited returns a node's blockers, given those upstream and whether it is
// excluded itself. In a destroy an exclusion spreads to dependencies, not dependents.
func (r *planRun) inherited(upstream planned.Blockers, excluded bool) planned.Blockers {
	upstream.Excluded = excluded || (upstream.Excluded && !r.facts.PreDestroyRefresh)
	return upstream
}

// mayCallProvider reports whether an instance may be refreshed and planned. It
// defers one that may not be yet. The caller holds the mutex.
func (r *planRun) mayCallProvider(o *planned.Outcome) bool {
	switch b := o.Blockers; {
	case b.Excluded || b.Failed || o.Deferral != nil || r.facts.UnderUnknownKeys(o.Addr):
	case !r.facts.Blockers(instancedeps.ProviderAddr(o.Provider)).None():
		o.Defer(instancedeps.DeferredForProvider, providers.DeferredReasonProviderConfigUnknown)
	case len(b.DeferredBy) > 0 && (!o.IsManaged() || !r.facts.PlansChanges() || r.selection.MayExclude()):
		// A read must not come before what it depends on. And what is deferred may
		// yet turn out to be excluded, with all its downstream.
		o.Defer(instancedeps.DeferredForDependency, providers.DeferredReasonDeferredPrereq)
	default:
		return true
	}
	return false
}

// publish makes an outcome visible, and returns the diagnostics to report now.
func (r *planRun) publish(o *planned.Outcome, diags tfdiags.Diagnostics) tfdiags.Diagnostics {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.facts.Publish(o)
	return r.postpone(instancedeps.InstanceAddr(o.Addr), diags)
}

// postpone keeps a node's diagnostics until it is known whether the node is
// selected. Without a selection it returns them. The caller holds the mutex.
func (r *planRun) postpone(addr instancedeps.Addr, diags tfdiags.Diagnostics) tfdiags.Diagnostics {
	if diags.HasErrors() {
		r.isolated, r.hopeless = true, r.hopeless || refusesDestroy(diags)
	}
	if !r.facts.Selective || r.stopped() || len(diags) == 0 {
		return diags
	}
	r.postponed[addr] = r.postponed[addr].Append(diags)
	return nil
}

// planRemoved plans the delete of an orphan or of a deposed object.
func (r *planRun) planRemoved(ctx *BuiltinEvalContext, v GraphNodeExecutable, n *NodeAbstractResourceInstance, key addrs.DeposedKey, driven *drivenVertex) (diags tfdiags.Diagnostics) {
	if r.approved().KeepsDeposed(n.Addr, key, r.input) {
		return nil
	}
	o := newOutcome(n, key)
	var call bool
	r.locked(func() {
		r.analysis.AddRemoved(n.Addr, key, n.ResolvedProvider)
		upstream := r.facts.Blockers(instancedeps.ProviderAddr(n.ResolvedProvider))
		if key == addrs.NotDeposed {
			upstream = r.facts.Upstream(instancedeps.InstanceAddr(n.Addr))
		}
		o.Blockers = r.inherited(upstream, r.selection.ExcludesObject(n.Addr, key))
		o.Unneeded = r.session.survey || (driven != nil && !driven.Needed)
		call = r.mayCallProvider(o) && !o.Unneeded
	})
	if call {
		diags = r.runDeferrably(ctx, v, o)
		o.Change, o.Blockers.Failed = ctx.Changes().GetResourceInstanceChange(n.Addr, key), diags.HasErrors()
	}
	if key == addrs.NotDeposed && !o.Blockers.None() && r.facts.PlansChanges() {
		// Others must not read a removed key, though its object stays.
		ctx.State().SetResourceInstanceCurrent(n.Addr, nil, n.ResolvedProvider)
	}
	return r.publish(o, diags)
}

// addProvider puts a provider configuration into the table. The caller holds the mutex.
func (r *planRun) addProvider(ctx *BuiltinEvalContext, n *NodeApplyableProvider) {
	var body *provenance.Body
	if schema, err := ctx.ProviderSchema(n.Addr); err == nil && n.Config != nil {
		body = provenance.NewBody(n.Config.Config, schema.Provider.Body)
	}
	r.analysis.AddProvider(n.Addr, ctx.Path(), body, func() []addrs.ConfigResource { return blocksAmong(r.tied.Ancestors(n)) })
}

// planProvider configures a provider, unless that would take a value that is
// left out or, in a partial plan, unknown, or no target needs it.
func (r *planRun) planProvider(ctx *BuiltinEvalContext, n *NodeApplyableProvider, driven *drivenVertex) (diags tfdiags.Diagnostics) {
	addr, needed := instancedeps.ProviderAddr(n.Addr), !r.session.survey && (driven == nil || driven.Needed)
	var b planned.Blockers
	r.locked(func() {
		if driven == nil {
			r.addProvider(ctx, n)
		}
		b = r.inherited(r.facts.Upstream(addr), false)
	})
	if needed && b.None() && r.facts.DeferralAllowed && !providerConfigKnown(ctx, n) {
		if providerConfigKnown(withImpureValues(ctx), n) {
			// No apply would make it known. The provider gets it as in a plain plan, and may not defer for it.
			ctx.DeferralsValue = deferring.NewDeferred(false)
		} else {
			r.locked(func() { b.DeferredBy = r.facts.BehindUnknown(addr, addr.Name) })
		}
	}
	if needed && b.None() {
		diags = r.run(ctx, n)
		b.Failed = diags.HasErrors()
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.facts.SetBlockers(addr, b)
	return r.postpone(addr, diags)
}

// providerConfigKnown is true for a configuration with errors, which the
// provider's vertex is to report.
func providerConfigKnown(ctx *BuiltinEvalContext, n *NodeApplyableProvider) bool {
	schema, err := ctx.ProviderSchema(n.Addr)
	if err != nil || n.Config == nil || schema.Provider.Body == nil {
		return true
	}
	val, _, diags := readingFilesAfresh(ctx).EvaluateBlock(buildProviderConfig(ctx, n.Addr, n.Config), schema.Provider.Body, nil, EvalDataForNoInstanceKey)
	return diags.HasErrors() || val.IsWhollyKnown()
}

// readMustWait reports whether one of a data source's own dependencies has a
// pending change, among the blocks for which stock defers the read.
func (r *planRun) readMustWait(addr instancedeps.Addr, n *NodePlannableResourceInstance) bool {
	blocks, reach := n.dependsOn, planned.AnyDistance
	if n.Config.HasCustomConditions() {
		blocks = n.Dependencies
	} else if !r.underDependsOn(n.Config, n.Addr.Module.Module()) {
		reach = planned.Nearest // stock then looks only at the blocks that the arguments name
	}
	return slices.ContainsFunc(blocks, func(block addrs.ConfigResource) bool {
		return block.Resource.Mode != addrs.DataResourceMode && r.facts.PendingBehind(addr, reach).Has(block)
	})
}

// underDependsOn reports whether a block, or a call that leads to it, has depends_on.
func (r *planRun) underDependsOn(block *configs.Resource, module addrs.Module) bool {
	return len(block.DependsOn) > 0 || r.anyCallTo(module, func(call *configs.ModuleCall) bool { return len(call.DependsOn) > 0 })
}

// readWaitsInKnot reports whether the data source that a context plans is sure to be read in the apply.
func readWaitsInKnot(evalCtx EvalContext) bool {
	ctx, ok := evalCtx.(*BuiltinEvalContext)
	return ok && ctx.reader.readWaits
}

// markUnchanged notes that an object matches its configuration, so that the table
// describes it. It also notes where ignore_changes hides a difference.
func (r *planRun) markUnchanged(ctx *BuiltinEvalContext, n *NodeAbstractResourceInstance, o *planned.Outcome, object cty.Value) {
	if o.Unchanged = o.IsManaged(); !o.Unchanged || o.Config == nil || (len(o.Config.Managed.IgnoreChanges) == 0 && !o.Config.Managed.IgnoreAllChanges) {
		return
	}
	var ignored []string
	r.locked(func() { ignored = r.analysis.IgnoredArguments(o.Addr.ConfigResource()) })
	if len(ignored) == 0 {
		return
	}
	config, ok := evaluateArguments(ctx, n)
	config, _ = config.UnmarkDeep()
	object, _ = object.UnmarkDeep()
	differing := slices.DeleteFunc(ignored, func(name string) bool {
		return ok && (!config.Type().HasAttribute(name) || config.GetAttr(name).RawEquals(object.GetAttr(name)))
	})
	if len(differing) > 0 {
		r.locked(func() { o.Suppressed = r.analysis.BlocksBehindArguments(o.Addr.ConfigResource(), differing) })
	}
}
