package terraform

import (
	"github.com/zclconf/go-cty/cty"

	"github.com/hashicorp/terraform/internal/addrs"
	"github.com/hashicorp/terraform/internal/instancedeps"
	"github.com/hashicorp/terraform/internal/lang/hoist"
	"github.com/hashicorp/terraform/internal/plans"
	"github.com/hashicorp/terraform/internal/tfdiags"
)

// evaluate runs a vertex that changes no object: a provider, an ephemeral
// instance, a named value or a check. Most would accept an unknown in silence,
// so each is skipped as an instance would be.
func (r *applyRun) evaluate(ctx *BuiltinEvalContext, v GraphNodeExecutable) tfdiags.Diagnostics {
	run := func() tfdiags.Diagnostics { return r.run(ctx, v) }
	switch n := v.(type) {
	case *NodeApplyableProvider:
		known := func() bool { return providerConfigKnown(ctx, n) }
		_, diags := r.runUnlessBlocked(instancedeps.ProviderAddr(n.Addr), known, run)
		return diags
	case *nodeExternalProvider:
		_, diags := r.runUnlessBlocked(instancedeps.ProviderAddr(n.Addr), nil, run)
		return diags

	case *NodeApplyableResourceInstance:
		arguments := func() (cty.Value, tfdiags.Diagnostics) { return trialArguments(ctx, n.NodeAbstractResourceInstance) }
		known := func() bool {
			return r.canStart(ctx, n.NodeAbstractResourceInstance, false, n.Config, plans.Open, arguments)
		}
		done, diags := r.runUnlessBlocked(instancedeps.InstanceAddr(n.Addr), known, run)
		if !done {
			registerUnopened(ctx, n.Addr, n.Config)
		}
		return diags

	// A failed value is set only once its failure is noted. So a reader that finds
	// the value, and then asks for failures, cannot miss this one.
	case *NodeLocal:
		config := *n.Config
		var isPinned bool
		if config.Expr, isPinned = r.pin(instancedeps.LocalAddr(n.Addr), config.Expr); !isPinned {
			config.Expr = r.recalling(config.Expr)
			if result, ok := r.once.ahead.LoadAndDelete(instancedeps.LocalAddr(n.Addr)); ok {
				config.Expr = result.(*hoist.Result).Of(config.Expr)
			}
		}
		val, diags := evaluateLocalValue(&config, n.Addr.LocalValue, n.Addr.String(), ctx)
		defer ctx.NamedValues().SetLocalValue(n.Addr, val)
		return r.valueError(instancedeps.LocalAddr(n.Addr), diags)
	case *nodeModuleVariable:
		diags := run()
		if diags.HasErrors() {
			defer ctx.NamedValues().SetInputVariableValue(n.Addr, cty.DynamicVal)
		}
		return r.valueError(instancedeps.VariableAddr(n.Addr), diags)
	case *nodeVariableValidation:
		return r.validate(ctx, n)

	case *NodeApplyableOutput:
		if n.Addr.Module.IsRoot() {
			return r.rootOutput(ctx, n)
		}
		return r.moduleOutput(ctx, n)
	case *nodeCheckAssert:
		if !r.readsOnlyWhatIsApplied(instancedeps.CheckAddr(n.addr)) {
			return nil
		}
	}
	// workOf decides on an unknown vertex of the top-level graph. Of one in a
	// subgraph the ancestors are not at hand, so any failure stops it.
	var stop bool
	r.locked(func() { stop = len(r.failures.Names) > 0 })
	if stop && !isUnderstood(v) && !r.graph.HasVertex(v) {
		return nil
	}
	return run()
}

// runUnlessBlocked runs a node unless it is left out or something that it needs is missing. It
// reports whether the node ran and succeeded. known may be nil.
func (r *applyRun) runUnlessBlocked(addr instancedeps.Addr, known func() bool, run func() tfdiags.Diagnostics) (bool, tfdiags.Diagnostics) {
	reads, _ := r.tasks.Ended(r.tasks.readsOf(addr))
	var causes []string
	var skip, mayHaveUnknowns bool
	r.locked(func() {
		causes, mayHaveUnknowns = instancedeps.MergeCauses(reads.Causes, r.failures.BehindValues[addr]), r.mayHaveUnknowns()
		skip = r.table.LeavesOut(addr) || reads.Blocked || len(causes) > 0 || r.halted() || r.failures.IsUnfinished(addr)
	})
	if !skip && mayHaveUnknowns && known != nil && !known() {
		skip = true
		r.locked(func() { causes = r.failures.First() })
	}
	if skip {
		r.locked(func() { r.failures.MarkUnfinished(addr, causes) })
		return false, nil
	}
	diags := run()
	return !diags.HasErrors(), r.isolateError(addr, diags)
}

// failedValuesBehind names the locals, variables and outputs upstream of a node that have failed.
func (r *applyRun) failedValuesBehind(addr instancedeps.Addr) []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.failures.BehindValues[addr]
}

// mayHaveUnknowns reports whether a value may be unknown that a full, healthy apply
// would know. The caller holds the mutex.
func (r *applyRun) mayHaveUnknowns() bool {
	return r.plan.UIMode != plans.DestroyMode && (len(r.failures.Names) > 0 || r.table.Selective || len(r.table.Deferrals) > 0)
}

// valueError is isolateError for a local, variable or module output.
//
// Beside the stand-ins of instances that are left out, one can fail that the full
// apply would evaluate: distinct, for one, takes no value of unknown type beside
// others. So its error is set aside, unless something in the plan needs the value.
func (r *applyRun) valueError(addr instancedeps.Addr, diags tfdiags.Diagnostics) tfdiags.Diagnostics {
	if diags.HasErrors() && (r.table.Selective || len(r.table.Deferrals) > 0) && !r.needed().Has(addr) {
		r.locked(func() { r.setAside = r.setAside.Append(diags) })
		return nil
	}
	return r.isolateError(addr, diags)
}

// isolateError keeps the error of a node in the table from blocking more than those
// that need the node. It returns the diagnostics that are left to the walker.
func (r *applyRun) isolateError(addr instancedeps.Addr, diags tfdiags.Diagnostics) tfdiags.Diagnostics {
	if !diags.HasErrors() || r.table.Nodes[addr] == nil || r.table.Mode == instancedeps.PerResource {
		return diags
	}
	r.locked(func() {
		r.diags = r.diags.Append(diags)
		r.failures.Fail(addr)
	})
	return nil
}

// validate evaluates the validations that have no [guard], which in a destroy is all.
func (r *applyRun) validate(ctx *BuiltinEvalContext, n *nodeVariableValidation) (diags tfdiags.Diagnostics) {
	if len(n.rules) == 0 {
		return nil
	}
	for _, module := range ctx.InstanceExpander().ExpandModule(n.configAddr.Module, false) {
		if addr := n.configAddr.Variable.Absolute(module); r.tasks.guards[instancedeps.VariableAddr(addr)] == nil {
			diags = diags.Append(evalVariableValidations(addr, moduleContext(ctx, module), n.rules, n.defnRange, n.validateWalk))
		}
	}
	return diags
}

// moduleOutput sets an output's value whatever its [guard] has found, since the
// readers of other module instances must not see less than the plan did.
func (r *applyRun) moduleOutput(ctx *BuiltinEvalContext, n *NodeApplyableOutput) tfdiags.Diagnostics {
	addr, unguarded, config := instancedeps.OutputAddr(n.Addr), *n, *n.Config
	var stopped bool
	if r.tasks.guards[addr] != nil {
		unguarded.Config, config.Preconditions = &config, nil
		r.locked(func() { stopped = r.failures.IsUnfinished(addr) })
	}
	diags := r.run(ctx, &unguarded)
	if !ctx.NamedValues().HasOutputValue(n.Addr) {
		defer ctx.NamedValues().SetOutputValue(n.Addr, cty.DynamicVal)
	}
	if stopped {
		return nil // stock would not have evaluated it, and nothing that needs it runs
	}
	return r.valueError(addr, diags)
}

func (r *applyRun) rootOutput(ctx *BuiltinEvalContext, n *NodeApplyableOutput) tfdiags.Diagnostics {
	addr := instancedeps.OutputAddr(n.Addr)
	if !r.readsOnlyWhatIsApplied(addr) {
		return nil
	}
	var mayHaveUnknowns bool
	r.locked(func() { mayHaveUnknowns = r.mayHaveUnknowns() })
	if mayHaveUnknowns && r.plan.UIMode != plans.RefreshOnlyMode && (n.Change == nil || !n.Change.After.IsWhollyKnown()) {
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
		return !r.table.Selective && len(r.failures.Unfinished) == 0
	}
	return !r.table.LeavesOut(addr) && !r.failures.ReadsUnfinished(addr)
}

// rootOutputs lists the root outputs that the walk is to bring up to date.
func (r *applyRun) rootOutputs(g *Graph) []addrs.AbsOutputValue {
	var outputs []addrs.AbsOutputValue
	for _, v := range verticesWhere(g, isRootOutput) {
		if n, ok := v.(*nodeExpandOutput); ok {
			addr := n.Addr.Absolute(addrs.RootModuleInstance)
			if node := r.table.Nodes[instancedeps.OutputAddr(addr)]; node != nil && !node.LeftOut {
				outputs = append(outputs, addr)
			}
		}
	}
	return outputs
}
