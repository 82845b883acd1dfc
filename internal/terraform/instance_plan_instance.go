package terraform

import (
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/hashicorp/terraform/internal/addrs"
	"github.com/hashicorp/terraform/internal/instancedeps"
	"github.com/hashicorp/terraform/internal/lang/provenance"
	"github.com/hashicorp/terraform/internal/plans"
	"github.com/hashicorp/terraform/internal/providers"
	"github.com/hashicorp/terraform/internal/states"
	"github.com/hashicorp/terraform/internal/tfdiags"
)

// outcome is what planning made of one instance. The goroutine that plans the
// instance fills it in, and then publishes it under the plan's mutex.
type outcome struct {
	node    *NodeAbstractResourceInstance
	deposed addrs.DeposedKey
	// change is nil if the instance was not planned, or was read already.
	change *plans.ResourceInstanceChange
	// value is what the instance's siblings and dependents read.
	value    cty.Value
	standing standing
	// asStored is set for an excluded instance that has no change pending, as far
	// as can be told without its provider. Its value is then the one in the state.
	asStored bool

	deferral       *instancedeps.Deferral
	deferredChange *plans.DeferredResourceInstanceChange

	// proven is set if the object is known to match the configuration, but for
	// ignored differences in arguments that reach the blocks in suppressed.
	proven     bool
	suppressed []instancedeps.Addr

	replacements []instancedeps.Replacement
	adopts       bool
	// imports is set if an import block brings the instance's object into the state.
	imports bool
}

// changes reports whether the instance's value in the state is, or may be, out of date.
func (o *outcome) changes() bool {
	return (!o.standing.clear() && !o.asStored) || (o.change != nil && (o.change.Action != plans.NoOp || o.change.Importing != nil))
}

// standing is what keeps a node from being planned: in itself or upstream.
type standing struct {
	excluded, failed bool
	// deferredBy lists the deferrals that the node waits for.
	deferredBy []string
}

func (s standing) clear() bool { return !s.excluded && !s.failed && len(s.deferredBy) == 0 }

// standingOf returns the standing of a node whose needs have all been planned.
func (r *planRun) standingOf(addr instancedeps.Addr) standing {
	s, ok := r.standings[addr]
	if !ok && addr.Kind != instancedeps.Instance {
		r.standings[addr] = standing{}
		s = r.upstreamOf(addr)
		r.standings[addr] = s
	}
	return s
}

func (r *planRun) upstreamOf(addr instancedeps.Addr) (s standing) {
	if node := r.table.Nodes[addr]; node != nil && r.tolerant() {
		for _, need := range node.Needs {
			if need.Role != instancedeps.After {
				up := r.standingOf(need.On)
				s = standing{s.excluded || up.excluded, s.failed || up.failed, mergeCauses(s.deferredBy, up.deferredBy)}
			}
		}
	}
	return s
}

// tolerant reports whether the plan may go on without some of its instances.
func (r *planRun) tolerant() bool { return r.selection.inForce() || r.opts.DeferralAllowed }

func mergeCauses(causes, more []string) []string {
	for _, cause := range more {
		if len(causes) < MaxCauses && !slices.Contains(causes, cause) {
			causes = append(slices.Clip(causes), cause)
		}
	}
	return causes
}

func (r *planRun) planInstance(ctx *BuiltinEvalContext, n *NodePlannableResourceInstance) tfdiags.Diagnostics {
	addr, block := instancedeps.InstanceAddr(n.Addr), r.block(n.Addr.ConfigResource())
	o := &outcome{node: n.NodeAbstractResourceInstance, imports: n.importTarget != cty.NilVal}
	var diags tfdiags.Diagnostics
	var hold bool
	r.locked(func() {
		a := r.analyse(o.node, block)
		o.standing = r.upstreamOf(addr)
		o.standing.excluded = (o.standing.excluded && !r.opts.PreDestroyRefresh) || r.selection.excludes(n.Addr)
		diags = a.diags.Append(r.awaitImport(block, n, o))
		hold = r.mustHold(o) || diags.HasErrors() || r.selection.cannotTake(n.Addr)
		if r.plansChanges() {
			diags = diags.Append(r.oblige(a, o))
		}
		if n.Addr.Resource.Resource.Mode == addrs.DataResourceMode && !hold && !r.readMustWait(addr, n) {
			n.dependsOn, n.Dependencies = nil, nil
		}
	})

	if n.Config != nil {
		n.Config = ctx.reader.gen.hoistedConfig(n.Config, n.Addr)
	}
	if !hold && !diags.HasErrors() && r.plansChanges() {
		diags = diags.Append(r.compareDigest(ctx, o))
	}
	if hold = hold || diags.HasErrors(); !hold {
		r.forceReplacement(n, o)
		diags = diags.Append(r.runDeferrably(ctx, n, o, addrs.NotDeposed))
	}
	o.standing.failed = o.standing.failed || diags.HasErrors()

	switch {
	case hold || o.standing.failed:
		r.standIn(ctx, block, o)
	case o.deferredChange != nil:
		o.value = o.deferredChange.Change.After
		writeStandIn(ctx, o.node, o.value)
	case n.Addr.Resource.Resource.Mode != addrs.EphemeralResourceMode:
		o.change = ctx.Changes().GetResourceInstanceChange(n.Addr, addrs.NotDeposed)
		if r.selection.inForce() {
			o.value, _ = writtenValue(ctx, n.Addr)
		}
		if o.change != nil && o.change.Action == plans.NoOp {
			r.prove(ctx, block, o, o.change.Before)
		}
	}
	return r.publish(addr, o, diags)
}

// mustHold reports whether an instance is to get no provider call.
func (r *planRun) mustHold(o *outcome) bool {
	addr := o.node.Addr
	switch {
	case o.standing.excluded || o.standing.failed || o.deferral != nil || r.underUnknownKeys(addr):
		return true
	case r.providersDown[instancedeps.ProviderAddr(o.node.ResolvedProvider)]:
		r.deferHeld(o, "provider", providers.DeferredReasonProviderConfigUnknown)
		return true
	case len(o.standing.deferredBy) > 0 && (addr.Resource.Resource.Mode != addrs.ManagedResourceMode || !r.plansChanges() || len(r.selection.Excludes) > 0):
		// A read must not come before what it depends on. And what is deferred may
		// yet turn out to be excluded, with all its downstream.
		r.deferHeld(o, "", providers.DeferredReasonDeferredPrereq)
		return true
	}
	return false
}

// publish makes an outcome visible, and returns the diagnostics to report now.
// Under a selection they wait until it is known whether the node is selected.
func (r *planRun) publish(addr instancedeps.Addr, o *outcome, diags tfdiags.Diagnostics) tfdiags.Diagnostics {
	r.mu.Lock()
	defer r.mu.Unlock()
	if o != nil {
		r.outcomes[addr], r.standings[addr] = o, o.standing
	}
	if !r.selection.inForce() || r.stopped() {
		return diags
	}
	if len(diags) > 0 {
		r.kept[addr] = r.kept[addr].Append(diags)
	}
	return nil
}

func (r *planRun) inputObject(addr addrs.AbsResourceInstance, key addrs.DeposedKey) *states.ResourceInstanceObjectSrc {
	if instance := r.input.ResourceInstance(addr); instance != nil {
		return instance.Object(key)
	}
	return nil
}

// planRemoved plans the delete of an orphan or of a deposed object.
func (r *planRun) planRemoved(ctx *BuiltinEvalContext, v GraphNodeExecutable, n *NodeAbstractResourceInstance, key addrs.DeposedKey) tfdiags.Diagnostics {
	addr, o := instancedeps.InstanceAddr(n.Addr), &outcome{node: n, deposed: key}
	var hold bool
	r.locked(func() {
		if r.table.Nodes[addr] == nil {
			*r.node(addr) = instancedeps.Node{Instance: n.Addr, Removed: true}
			r.addProvider(addr, n.ResolvedProvider)
			block := instancedeps.BlockAddr(n.Addr.ConfigResource())
			r.membersOfBlock[block] = append(r.membersOfBlock[block], addr)
		}
		if key == addrs.NotDeposed {
			r.addNeeds(addr, provenance.OfAll(r.unknownGroupsOver(n.Addr)).As(instancedeps.Order))
			o.standing = r.upstreamOf(addr)
		} else {
			o.standing = r.standingOf(instancedeps.ProviderAddr(n.ResolvedProvider))
		}
		o.standing.excluded = (o.standing.excluded && !r.opts.PreDestroyRefresh) || r.selection.excludesObject(n.Addr, key)
		hold = r.mustHold(o)
	})

	var diags tfdiags.Diagnostics
	if !hold {
		diags = r.runDeferrably(ctx, v, o, key)
		o.change = ctx.Changes().GetResourceInstanceChange(n.Addr, key)
		o.standing.failed = diags.HasErrors()
	}
	if key != addrs.NotDeposed {
		r.locked(func() { r.outcomes[instancedeps.ObjectAddr(n.Addr, key)] = o })
		return r.publish(addr, nil, diags)
	}
	if !o.standing.clear() && r.plansChanges() {
		ctx.State().SetResourceInstanceCurrent(n.Addr, nil, n.ResolvedProvider)
	}
	return r.publish(addr, o, diags)
}

// planProvider configures a provider, unless that would take a value that is
// held or, in a partial plan, unknown.
func (r *planRun) planProvider(ctx *BuiltinEvalContext, n *NodeApplyableProvider) tfdiags.Diagnostics {
	addr := instancedeps.ProviderAddr(n.Addr)
	var s standing
	r.locked(func() {
		var set *provenance.Set
		if schema, err := ctx.ProviderSchema(n.Addr); err == nil && n.Config != nil {
			set = r.module(ctx.Path()).Body(provenance.NewBody(n.Config.Config, schema.Provider.Body), nil)
		}
		r.addNeeds(addr, r.widened(n, set))
		s = r.upstreamOf(addr)
		s.excluded = s.excluded && !r.opts.PreDestroyRefresh
	})
	if s.clear() && r.opts.DeferralAllowed && !providerConfigKnown(ctx, n) {
		r.locked(func() { s.deferredBy = r.behindUnknown(addr, addr.Name) })
	}
	var diags tfdiags.Diagnostics
	if s.clear() {
		diags = r.run(ctx, n)
		s.failed = diags.HasErrors()
	}
	r.locked(func() { r.standings[addr], r.providersDown[addr] = s, !s.clear() })
	return r.publish(addr, nil, diags)
}

// providerConfigKnown is true for a configuration with errors, which the
// provider's vertex is to report.
func providerConfigKnown(ctx *BuiltinEvalContext, n *NodeApplyableProvider) bool {
	schema, err := ctx.ProviderSchema(n.Addr)
	if err != nil || n.Config == nil || schema.Provider.Body == nil {
		return true
	}
	val, _, diags := ctx.EvaluateBlock(buildProviderConfig(ctx, n.Addr, n.Config), schema.Provider.Body, nil, EvalDataForNoInstanceKey)
	return diags.HasErrors() || val.IsWhollyKnown()
}

// readMustWait reports whether one of a data source's own dependencies has a
// pending change, among the blocks for which stock defers the read.
func (r *planRun) readMustWait(addr instancedeps.Addr, n *NodePlannableResourceInstance) bool {
	blocks := n.dependsOn
	if n.Config.HasCustomConditions() {
		blocks = n.Dependencies
	}
	return len(blocks) > 0 && slices.ContainsFunc(blocks, r.pendingBehind(addr).has)
}

// pendingBehind returns the blocks with a pending change among all that a node
// depends on. The result must not be changed.
func (r *planRun) pendingBehind(addr instancedeps.Addr) blockSet {
	if blocks, ok := r.pending[addr]; ok || r.table.Nodes[addr] == nil {
		return blocks
	}
	blocks := blockSet{}
	r.pending[addr] = blocks
	for _, need := range r.table.Nodes[addr].Needs {
		if need.Role == instancedeps.After {
			continue
		}
		if o := r.outcomes[need.On]; o != nil && o.changes() {
			blocks.add(o.node.Addr.ConfigResource())
		}
		for block := range r.pendingBehind(need.On) {
			blocks[block] = true
		}
	}
	return blocks
}
