package terraform

import (
	"github.com/zclconf/go-cty/cty"

	"github.com/hashicorp/terraform/internal/addrs"
	"github.com/hashicorp/terraform/internal/instancedeps"
	"github.com/hashicorp/terraform/internal/plans"
	"github.com/hashicorp/terraform/internal/tfdiags"
)

// evaluate runs a vertex that changes no object: a provider, an ephemeral
// instance, a named value or a check. Most would accept an unknown in silence,
// so each is gated like an instance.
func (r *applyRun) evaluate(ctx *BuiltinEvalContext, v GraphNodeExecutable) tfdiags.Diagnostics {
	run := func() tfdiags.Diagnostics { return r.run(ctx, v) }
	switch n := v.(type) {
	case *NodeApplyableProvider:
		known := func() bool { return providerConfigKnown(ctx, n) }
		_, diags := r.gate(instancedeps.ProviderAddr(n.Addr), known, run)
		return diags
	case *nodeExternalProvider:
		_, diags := r.gate(instancedeps.ProviderAddr(n.Addr), nil, run)
		return diags

	case *NodeApplyableResourceInstance:
		known := func() bool { return r.canStart(ctx, n.NodeAbstractResourceInstance, false, n.Config, plans.Open) }
		done, diags := r.gate(instancedeps.InstanceAddr(n.Addr), known, run)
		if !done {
			registerUnopened(ctx, n.NodeAbstractResourceInstance)
		}
		return diags

	case *NodeLocal:
		return r.contain(instancedeps.LocalAddr(n.Addr), run())
	case *nodeModuleVariable:
		diags := run()
		if diags.HasErrors() {
			ctx.NamedValues().SetInputVariableValue(n.Addr, cty.DynamicVal)
		}
		return r.contain(instancedeps.VariableAddr(n.Addr), diags)
	case *nodeVariableValidation:
		return r.validate(ctx, n)

	case *NodeApplyableOutput:
		if n.Addr.Module.IsRoot() {
			return r.rootOutput(ctx, n)
		}
		diags := r.moduleOutput(ctx, n)
		if !ctx.NamedValues().HasOutputValue(n.Addr) {
			ctx.NamedValues().SetOutputValue(n.Addr, cty.DynamicVal) // for readers of the other module instances
		}
		return diags
	case *nodeCheckAssert:
		if !r.readsOnlyWhatIsApplied(instancedeps.CheckAddr(n.addr)) {
			return nil
		}
	}
	// Visit decides on an unknown vertex of the top-level graph. Of one in a
	// subgraph the ancestors are not at hand, so any failure stops it.
	var stop bool
	r.locked(func() { stop = len(r.trouble.failures) > 0 })
	if stop && !isUnderstood(v) && !r.graph.HasVertex(v) {
		return nil
	}
	return run()
}

// gate runs a node unless it is held or something that it needs is missing. It
// reports whether the node ran and succeeded. known may be nil.
func (r *applyRun) gate(addr instancedeps.Addr, known func() bool, run func() tfdiags.Diagnostics) (bool, tfdiags.Diagnostics) {
	var causes []string
	var skip, doubtful bool
	r.locked(func() {
		causes, doubtful = r.trouble.downstreamOf(addr), r.doubtful()
		skip = r.table.Holds(addr) || len(causes) > 0 || r.halted() || r.trouble.unfinished[addr]
	})
	if !skip && doubtful && known != nil && !known() {
		skip = true
		r.locked(func() { causes = r.trouble.allFailures() })
	}
	if skip {
		r.locked(func() {
			r.trouble.note(addr, causes)
			r.progress.finish(addr)
		})
		return false, nil
	}
	diags := run()
	failed := diags.HasErrors()
	diags = r.contain(addr, diags)
	r.locked(func() { r.progress.finish(addr) })
	return !failed, diags
}

// doubtful reports whether a value may be unknown that a full, healthy apply
// would know. The caller holds the mutex.
func (r *applyRun) doubtful() bool {
	return r.plan.UIMode != plans.DestroyMode && (len(r.trouble.failures) > 0 || r.table.Partial || len(r.table.Deferrals) > 0)
}

// contain keeps the error of a node in the table from blocking more than those
// that need the node. It returns the diagnostics that are left to the walker.
func (r *applyRun) contain(addr instancedeps.Addr, diags tfdiags.Diagnostics) tfdiags.Diagnostics {
	if diags.HasErrors() && r.table.Holds(addr) {
		return nil // it reads a stand-in, and nothing that runs reads it: see planRun.excuse
	}
	if !diags.HasErrors() || r.table.Nodes[addr] == nil || r.table.Mode == instancedeps.PerResource {
		return diags
	}
	r.locked(func() {
		r.diags = r.diags.Append(diags)
		r.trouble.fail(addr)
	})
	return nil
}

// validate gates each module instance, all of which share one vertex.
func (r *applyRun) validate(ctx *BuiltinEvalContext, n *nodeVariableValidation) (diags tfdiags.Diagnostics) {
	if len(n.rules) == 0 {
		return nil
	}
	for _, module := range ctx.InstanceExpander().ExpandModule(n.configAddr.Module, false) {
		addr := n.configAddr.Variable.Absolute(module)
		_, more := r.gate(instancedeps.VariableAddr(addr), nil, func() tfdiags.Diagnostics {
			return evalVariableValidations(addr, moduleContext(ctx, module), n.rules, n.defnRange, n.validateWalk)
		})
		diags = diags.Append(more)
	}
	return diags
}

// moduleOutput gates an output's preconditions. The value is set even so: those
// who read past it must not see less than the plan did.
func (r *applyRun) moduleOutput(ctx *BuiltinEvalContext, n *NodeApplyableOutput) tfdiags.Diagnostics {
	addr := instancedeps.OutputAddr(n.Addr)
	if len(n.Config.Preconditions) == 0 || n.DestroyApply {
		return r.contain(addr, r.run(ctx, n))
	}
	done, diags := r.gate(addr, nil, func() tfdiags.Diagnostics { return r.run(ctx, n) })
	if !done && !ctx.NamedValues().HasOutputValue(n.Addr) {
		unguarded, config := *n, *n.Config
		unguarded.Config, config.Preconditions = &config, nil
		_ = r.run(ctx, &unguarded) // nothing that needs this output will run
	}
	return diags
}

func (r *applyRun) rootOutput(ctx *BuiltinEvalContext, n *NodeApplyableOutput) tfdiags.Diagnostics {
	addr := instancedeps.OutputAddr(n.Addr)
	if !r.readsOnlyWhatIsApplied(addr) {
		return nil
	}
	var doubtful bool
	r.locked(func() { doubtful = r.doubtful() })
	if doubtful && r.plan.UIMode != plans.RefreshOnlyMode && (n.Change == nil || !n.Change.After.IsWhollyKnown()) {
		// Stock would save the unknown parts as null.
		if val, diags := ctx.EvaluateExpr(n.Config.Expr, cty.DynamicPseudoType, nil); !diags.HasErrors() && !val.IsWhollyKnown() {
			return nil
		}
	}
	r.locked(func() { r.outputsDone[addr] = true })
	return r.run(ctx, n)
}

// readsOnlyWhatIsApplied reports whether an output or check may be evaluated.
// An unchanged instance is real, whatever failed upstream of it.
func (r *applyRun) readsOnlyWhatIsApplied(addr instancedeps.Addr) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.table.Nodes[addr] == nil {
		return !r.table.Partial && len(r.trouble.unfinished) == 0
	}
	return !r.table.Holds(addr) && !r.trouble.readsUnfinished(addr)
}

// rootOutputs lists the root outputs that the walk is to bring up to date.
func (r *applyRun) rootOutputs(g *Graph) []addrs.AbsOutputValue {
	var outputs []addrs.AbsOutputValue
	for _, v := range verticesWhere(g, isRootOutput) {
		if n, ok := v.(*nodeExpandOutput); ok {
			addr := n.Addr.Absolute(addrs.RootModuleInstance)
			if node := r.table.Nodes[instancedeps.OutputAddr(addr)]; node != nil && !node.Held {
				outputs = append(outputs, addr)
			}
		}
	}
	return outputs
}
