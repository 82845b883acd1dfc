package terraform

import (
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/hashicorp/terraform/internal/addrs"
	"github.com/hashicorp/terraform/internal/configs"
	"github.com/hashicorp/terraform/internal/instancedeps"
	"github.com/hashicorp/terraform/internal/instancedeps/planned"
	"github.com/hashicorp/terraform/internal/providers"
	"github.com/hashicorp/terraform/internal/tfdiags"
)

// unknownImport is an import block that cannot be planned yet. The instances
// that it may name are left out, lest they be created instead.
type unknownImport struct {
	config *configs.Import
	// to is nil if the block may name any instance.
	to      addrs.Set[addrs.AbsResourceInstance]
	refusal tfdiags.Diagnostics
}

// setAsideUnknownImports takes such import blocks from a block's vertex, just
// before the vertex expands.
func (r *planRun) setAsideUnknownImports(ctx EvalContext, block *walkedBlock) {
	n := block.vertex
	if !r.facts.MayLeaveOut() || n.Config == nil || len(block.imports) == 0 {
		return
	}
	for _, module := range r.walker.InstanceExpander.ExpandModule(n.Addr.Module, false) {
		// This has unknown keys noticed now.
		interceptCount(moduleContext(ctx, module), n.Config.Count)
		interceptForEach(moduleContext(ctx, module), n.Config.ForEach, true)
	}

	var plannable []*ImportTarget
	for _, target := range block.imports {
		n.importTargets = []*ImportTarget{target}
		known, unknown, diags := n.expandResourceImports(ctx, true)
		pending, waits := unknownImport{config: target.Config}, unknown.Len() > 0
		if !waits {
			pending.to = known.Keys()
		}
		for _, elem := range known.Elements() {
			groups := r.facts.UnknownGroupsOver(elem.Key)
			waits = waits || !elem.Value.IsWhollyKnown() || len(groups) > 0
			r.locked(func() {
				for _, group := range groups {
					pending.refusal = pending.refusal.AppendWithoutDuplicates(r.postponed[group]...)
				}
			})
		}
		if diags.HasErrors() || !waits {
			plannable = append(plannable, target)
			continue
		}
		_, _, refusal := n.expandResourceImports(ctx, false)
		pending.refusal = pending.refusal.Append(refusal)
		block.unknownImports = append(block.unknownImports, pending)
	}
	n.importTargets = plannable
}

// awaitImport defers an instance that an unknown import may name or, if
// deferral is not allowed, returns stock's error.
func (r *planRun) awaitImport(n *NodePlannableResourceInstance, o *planned.Outcome) tfdiags.Diagnostics {
	block := r.block(n.Addr.ConfigResource())
	i := slices.IndexFunc(block.unknownImports, func(u unknownImport) bool { return u.to == nil || u.to.Has(n.Addr) })
	if i < 0 || n.importTarget != cty.NilVal || r.input.ResourceInstance(n.Addr) != nil || r.facts.UnderUnknownKeys(n.Addr) || o.Blockers.Excluded || o.Blockers.Failed {
		return nil
	}
	pending := block.unknownImports[i]
	if !r.opts.DeferralAllowed {
		o.Blockers.Excluded = !pending.refusal.HasErrors() // it also names an instance under an exclusion
		return pending.refusal
	}
	o.Blockers.DeferredBy = r.facts.BehindUnknown(instancedeps.InstanceAddr(n.Addr))
	o.Defer(instancedeps.DeferredForImport, providers.DeferredReasonResourceConfigUnknown)
	o.Deferral.File, o.Deferral.Line = pending.config.DeclRange.Filename, pending.config.DeclRange.Start.Line
	return nil
}
