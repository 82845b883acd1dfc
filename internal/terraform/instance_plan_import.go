package terraform

import (
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/hashicorp/terraform/internal/addrs"
	"github.com/hashicorp/terraform/internal/configs"
	"github.com/hashicorp/terraform/internal/instancedeps"
	"github.com/hashicorp/terraform/internal/lang/provenance"
	"github.com/hashicorp/terraform/internal/providers"
	"github.com/hashicorp/terraform/internal/tfdiags"
)

// unknownImport is an import block that cannot be planned yet. The instances
// that it may name are held, lest they be created instead.
type unknownImport struct {
	config *configs.Import
	// to is nil if the block may name any instance.
	to      addrs.Set[addrs.AbsResourceInstance]
	refusal tfdiags.Diagnostics
}

// setAsideUnknownImports takes such import blocks from a block's vertex, just
// before the vertex expands.
func (r *planRun) setAsideUnknownImports(block *plannedBlock) {
	n := block.vertex
	if !r.tolerant() || n.Config == nil || len(block.imports) == 0 {
		return
	}
	ctx := r.walker.EvalContext()
	for _, module := range r.walker.InstanceExpander.ExpandModule(n.Addr.Module, false) {
		// This has unknown keys noticed now.
		gatedCount(moduleContext(ctx, module), n.Config.Count)
		gatedForEach(moduleContext(ctx, module), n.Config.ForEach, true)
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
			groups := r.unknownGroupsOver(elem.Key)
			waits = waits || !elem.Value.IsWhollyKnown() || len(groups) > 0
			r.locked(func() {
				for _, group := range groups {
					pending.refusal = pending.refusal.AppendWithoutDuplicates(r.kept[group]...)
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
func (r *planRun) awaitImport(block *plannedBlock, n *NodePlannableResourceInstance, o *outcome) tfdiags.Diagnostics {
	i := slices.IndexFunc(block.unknownImports, func(u unknownImport) bool { return u.to == nil || u.to.Has(n.Addr) })
	if i < 0 || n.importTarget != cty.NilVal || r.input.ResourceInstance(n.Addr) != nil || r.underUnknownKeys(n.Addr) || o.standing.excluded || o.standing.failed {
		return nil
	}
	pending := block.unknownImports[i]
	if !r.opts.DeferralAllowed {
		o.standing.excluded = !pending.refusal.HasErrors() // it also names an instance under an exclusion
		return pending.refusal
	}
	o.standing.deferredBy = r.behindUnknown(instancedeps.InstanceAddr(n.Addr))
	r.deferHeld(o, "import", providers.DeferredReasonResourceConfigUnknown)
	o.deferral.File, o.deferral.Line = pending.config.DeclRange.Filename, pending.config.DeclRange.Start.Line
	return nil
}

// importedFrom returns what the import blocks that may name an instance read.
func (r *planRun) importedFrom(block *plannedBlock, addr addrs.AbsResourceInstance) *provenance.Set {
	if len(block.imports) == 0 {
		return nil
	}
	if block.importReads == nil {
		block.importReads = map[string]*provenance.Set{}
		for _, target := range block.imports {
			if target.Config != nil {
				r.module(addrs.RootModuleInstance).readImport(target.Config, block.importReads)
			}
		}
	}
	return provenance.Union(block.importReads[addr.String()], block.importReads[""])
}

// readImport adds what an import block reads to the instance that it names, or
// under "" where that cannot be told.
func (e *moduleEnv) readImport(config *configs.Import, reads map[string]*provenance.Set) {
	read := func(b *provenance.Bindings, each *provenance.Set, data InstanceKeyEvalData) {
		name := ""
		if to, diags := evalImportToExpression(config.To, data); !diags.HasErrors() {
			name = to.String()
		}
		reads[name] = provenance.Union(reads[name], each, e.Expr(config.ID, b).All(), e.Expr(config.Identity, b).All())
	}
	if config.ForEach == nil {
		read(nil, nil, EvalDataForNoInstanceKey)
		return
	}
	var b *provenance.Bindings
	items, ok := e.Expr(config.ForEach, nil).Items()
	for _, each := range items {
		key, value := each.Traverse(attrStep("key")).Real(), each.Traverse(attrStep("value")).Real()
		if ok = ok && value.IsWhollyKnown() && !value.ContainsMarked(); ok {
			read(b.Bind("each", each), each.All(), InstanceKeyEvalData{EachKey: key, EachValue: value})
		}
	}
	if !ok {
		b, all := e.repetition(nil, config.ForEach, addrs.NoKey)
		reads[""] = provenance.Union(reads[""], all, e.Expr(config.ID, b).All(), e.Expr(config.Identity, b).All())
	}
}

func attrStep(name string) hcl.Traversal { return hcl.Traversal{hcl.TraverseAttr{Name: name}} }
