package terraform

import (
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/hashicorp/terraform/internal/addrs"
	"github.com/hashicorp/terraform/internal/instancedeps"
	"github.com/hashicorp/terraform/internal/lang/provenance"
	"github.com/hashicorp/terraform/internal/plans"
	"github.com/hashicorp/terraform/internal/plans/deferring"
	"github.com/hashicorp/terraform/internal/providers"
	"github.com/hashicorp/terraform/internal/tfdiags"
)

// unknownKeys is a count or for_each that the plan goes on without.
type unknownKeys struct {
	repeated
	module addrs.ModuleInstance
	// deferral is nil if the cause is an exclusion or an error, or lies in an
	// enclosing call.
	deferral *instancedeps.Deferral
}

func (r *planRun) keysUnknown(group instancedeps.Addr) bool {
	_, ok := r.unknown.Load(group)
	return ok
}

func (r *planRun) unknownGroups() map[instancedeps.Addr]*unknownKeys {
	groups := map[instancedeps.Addr]*unknownKeys{}
	for group, keys := range r.unknown.Range {
		groups[group.(instancedeps.Addr)] = keys.(*unknownKeys)
	}
	return groups
}

// ifUnknown returns the set of a group if its keys are unknown. Everything in
// such a group needs it, and so shares its standing.
func (r *planRun) ifUnknown(group instancedeps.Addr) *provenance.Set {
	if !r.keysUnknown(group) {
		return nil
	}
	return provenance.Of(group, nil).As(instancedeps.Order)
}

func (r *planRun) unknownGroupsOver(addr addrs.AbsResourceInstance) []instancedeps.Addr {
	if !r.tolerant() {
		return nil
	}
	groups := []instancedeps.Addr{instancedeps.ResourceAddr(addr.ContainingResource())}
	for i, step := range addr.Module {
		groups = append(groups, instancedeps.CallAddr(addr.Module[:i].ChildCall(step.Name)))
	}
	return slices.DeleteFunc(groups, func(group instancedeps.Addr) bool { return !r.keysUnknown(group) })
}

func (r *planRun) underUnknownKeys(addr addrs.AbsResourceInstance) bool {
	return len(r.unknownGroupsOver(addr)) > 0
}

// unknownCallsAbove lists the calls with unknown keys that lead to a module.
func (r *planRun) unknownCallsAbove(module addrs.Module) []instancedeps.Addr {
	var calls []instancedeps.Addr
	for group, keys := range r.unknownGroups() {
		if keys.call != nil && keys.module.Module().Child(keys.call.Name).TargetContains(module) {
			calls = append(calls, group)
		}
	}
	return calls
}

func (r *planRun) admitUnknown() func(*BuiltinEvalContext, hcl.Expression, repeated) {
	// A destroy needs no keys. An earlier one may have taken what they came from.
	if !r.tolerant() && !r.opts.PreDestroyRefresh {
		return nil
	}
	return func(ctx *BuiltinEvalContext, expr hcl.Expression, owner repeated) {
		keys := &unknownKeys{repeated: owner, module: ctx.Path()}
		group, refusal := owner.group(keys.module), refuseUnknownKeys(ctx, expr, owner)
		r.mu.Lock()
		defer r.mu.Unlock()
		env := r.module(keys.module)
		r.addNeeds(group, provenance.Union(env.Expr(expr, nil).All(), env.inherited).As(instancedeps.Order))
		r.node(group).Unknown = true

		s := r.upstreamOf(group)
		s.excluded = s.excluded || r.selection.excludesAll(keys)
		switch {
		case s.excluded || s.failed || r.underUnknownKeys(addrs.AbsResourceInstance{Module: keys.module}):
		case r.opts.DeferralAllowed:
			keys.deferral = &instancedeps.Deferral{
				Addr: group.Name + "[*]", Argument: owner.argument, Because: r.behindUnknown(group),
				File: expr.Range().Filename, Line: expr.Range().Start.Line,
			}
			s.deferredBy = []string{keys.deferral.Addr}
		case !r.opts.PreDestroyRefresh:
			s.failed, r.kept[group] = true, refusal
		}
		r.standings[group] = s
		r.unknown.Store(group, keys)
	}
}

// refuseUnknownKeys returns the error that stock gives.
func refuseUnknownKeys(ctx *BuiltinEvalContext, expr hcl.Expression, owner repeated) tfdiags.Diagnostics {
	if owner.argument == "for_each" {
		_, _, diags := newForEachEvaluator(expr, ctx, false).ResourceValue()
		return diags
	}
	ungated := *ctx
	ungated.reader.stockRepetition = true
	_, diags := evaluateCountExpression(expr, &ungated, false)
	return diags
}

// behindUnknown names the instances that a node's unknown value waits for, or
// else gives the fallback.
func (r *planRun) behindUnknown(addr instancedeps.Addr, fallback ...string) []string {
	var causes []string
	instancedeps.Closure(func(a instancedeps.Addr) (next []instancedeps.Addr) {
		o, node := r.outcomes[a], r.table.Nodes[a]
		switch {
		case a == addr:
		case r.keysUnknown(a):
			causes = mergeCauses(causes, []string{a.Name + "[*]"})
			return nil
		case o != nil && o.changes():
			causes = mergeCauses(causes, []string{a.Name})
			return nil
		case node == nil || (o != nil && o.node.Addr.Resource.Resource.Mode != addrs.EphemeralResourceMode):
			return nil
		}
		return node.Dependencies()
	}, addr)
	if len(causes) == 0 {
		return fallback
	}
	return causes
}

// deferHeld defers an instance that gets no provider call.
func (r *planRun) deferHeld(o *outcome, argument string, reason providers.DeferredReason) {
	o.deferral = &instancedeps.Deferral{Addr: o.node.Addr.String(), Argument: argument, Because: o.standing.deferredBy}
	o.deferredChange = &plans.DeferredResourceInstanceChange{DeferredReason: reason}
	if argument != "" {
		o.standing.deferredBy = []string{o.deferral.Addr}
	}
}

// standInChange describes a deferred instance that no provider has planned.
func standInChange(n *NodeAbstractResourceInstance, prior, planned cty.Value) *plans.ResourceInstanceChange {
	change := &plans.ResourceInstanceChange{
		Addr: n.Addr, PrevRunAddr: n.Addr, ProviderAddr: n.ResolvedProvider,
		Change: plans.Change{Action: plans.Create, Before: cty.NullVal(planned.Type()), After: planned},
	}
	if n.Addr.Resource.Resource.Mode == addrs.DataResourceMode {
		change.Action = plans.Read
	} else if prior != cty.NilVal {
		change.Action, change.Before = plans.Update, prior
	}
	return change
}

// runDeferrably plans an object with a tracker of deferrals of its own, which
// is told whether this very object waits for one. Stock's shared tracker would
// defer it for any instance of a block that it refers to.
func (r *planRun) runDeferrably(ctx *BuiltinEvalContext, v GraphNodeExecutable, o *outcome, key addrs.DeposedKey) tfdiags.Diagnostics {
	if !r.opts.DeferralAllowed {
		return r.run(ctx, v)
	}
	own := deferring.NewDeferred(true)
	if len(o.standing.deferredBy) > 0 || r.opts.ExternalDependencyDeferred {
		own.SetExternalDependencyDeferred()
	}
	ctx.DeferralsValue = own
	diags := r.run(ctx, v)

	addr := o.node.Addr
	if changes := own.GetDeferredChanges(); len(changes) > 0 {
		o.deferredChange = changes[0]
	} else if key != addrs.NotDeposed || len(own.GetDeferredResourceInstances(addr.ContainingResource())) == 0 {
		return diags
	} else {
		registerUnopened(ctx, o.node)
	}
	o.deferral = &instancedeps.Deferral{Addr: addr.String(), Because: o.standing.deferredBy}
	if len(o.standing.deferredBy) == 0 {
		o.deferral.Argument, o.standing.deferredBy = "resource", []string{addr.String()}
	}
	return diags
}

// reportDeferrals hands the deferrals that are selected to upstream's tracker,
// from which the plan takes its deferred changes.
func (r *planRun) reportDeferrals(selected func(instancedeps.Addr) bool) {
	tracker, reported := r.walker.Deferrals, addrs.MakeSet[addrs.AbsResourceInstance]()
	for addr, o := range r.outcomes {
		if o.deferral == nil || !selected(instancedeps.InstanceAddr(o.node.Addr)) || (addr.Kind == instancedeps.Object && r.isDeferred(o.node.Addr)) {
			continue
		}
		if reported.Has(o.node.Addr) {
			continue
		}
		reported.Add(o.node.Addr)
		r.table.Deferrals = append(r.table.Deferrals, *o.deferral)
		switch d := o.deferredChange; {
		case d == nil || d.Change == nil:
		case o.node.Addr.Resource.Resource.Mode == addrs.DataResourceMode:
			tracker.ReportDataSourceInstanceDeferred(o.node.Addr, d.DeferredReason, d.Change)
		default:
			tracker.ReportResourceInstanceDeferred(o.node.Addr, d.DeferredReason, d.Change)
		}
	}
	for group, keys := range r.unknownGroups() {
		if keys.deferral == nil || !selected(group) {
			continue
		}
		r.table.Deferrals = append(r.table.Deferrals, *keys.deferral)
		for _, block := range r.blocks {
			if partial, ok := keys.partial(block.vertex.Addr); ok && block.vertex.Schema != nil {
				reportExpansion(tracker, partial, block.vertex)
			}
		}
	}
}

func (r *planRun) isDeferred(addr addrs.AbsResourceInstance) bool {
	o := r.outcomes[instancedeps.InstanceAddr(addr)]
	return o != nil && o.deferral != nil
}

// partial returns the unknown instances of a block, if it lies in the group.
func (k *unknownKeys) partial(block addrs.ConfigResource) (addrs.PartialExpandedResource, bool) {
	if k.call == nil {
		return k.module.UnexpandedResource(block.Resource), block.Equal(k.resource.Addr().InModule(k.module.Module()))
	}
	called := k.module.Module().Child(k.call.Name)
	if !called.TargetContains(block) {
		return addrs.PartialExpandedResource{}, false
	}
	module := k.module.UnexpandedChild(addrs.ModuleCall{Name: k.call.Name})
	for _, name := range block.Module[len(called):] {
		module = module.Child(addrs.ModuleCall{Name: name})
	}
	return module.Resource(block.Resource), true
}

func reportExpansion(tracker *deferring.Deferred, partial addrs.PartialExpandedResource, n *nodeExpandPlannableResource) {
	instance := &NodeAbstractResourceInstance{NodeAbstractResource: *n.NodeAbstractResource, Addr: partial.UnknownResourceInstance()}
	unknown := map[string]cty.Value{}
	for name, ty := range n.Schema.Body.ImpliedType().AttributeTypes() {
		unknown[name] = cty.UnknownVal(ty)
	}
	switch change := standInChange(instance, cty.NilVal, cty.ObjectVal(unknown)); n.Addr.Resource.Mode {
	case addrs.ManagedResourceMode:
		tracker.ReportResourceExpansionDeferred(partial, change)
	case addrs.DataResourceMode:
		tracker.ReportDataSourceExpansionDeferred(partial, change)
	default:
		tracker.ReportEphemeralResourceExpansionDeferred(partial)
	}
}
