package terraform

import (
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"github.com/hashicorp/terraform/internal/addrs"
	"github.com/hashicorp/terraform/internal/configs"
	"github.com/hashicorp/terraform/internal/instancedeps"
	"github.com/hashicorp/terraform/internal/instancedeps/lifecycle"
	"github.com/hashicorp/terraform/internal/tfdiags"
)

// This file evaluates max_parallel. Package lifecycle makes the batches.

// noLimit is what null means.
const noLimit = math.MaxInt32

func maxParallelOf(config *configs.Resource) hcl.Expression {
	if config == nil || config.Managed == nil {
		return nil
	}
	return config.Managed.MaxParallel
}

func invalidMaxParallel(expr hcl.Expression, detail string) tfdiags.Diagnostics {
	return tfdiags.Diagnostics(nil).Append(&hcl.Diagnostic{Severity: hcl.DiagError, Summary: "Invalid max_parallel argument", Detail: detail, Subject: expr.Range().Ptr()})
}

// evaluateMaxParallel returns the limit in one module instance, or 0 if it is unknown or wrong.
func evaluateMaxParallel(ctx EvalContext, expr hcl.Expression) (int, tfdiags.Diagnostics) {
	val, diags := ctx.EvaluationScope(nil, nil, EvalDataForNoInstanceKey).EvalExpr(expr, cty.DynamicPseudoType)
	if diags.HasErrors() {
		return 0, diags
	}
	if val.ContainsMarked() {
		return 0, invalidMaxParallel(expr, "The value of max_parallel cannot be sensitive or ephemeral, because the plan shows it and the batches that it gives.")
	}
	number, err := convert.Convert(val, cty.Number)
	switch {
	case err == nil && !number.IsKnown():
		return 0, diags
	case err == nil && number.IsNull():
		return noLimit, diags
	case err != nil || !number.AsBigFloat().IsInt() || number.AsBigFloat().Sign() < 1:
		return 0, invalidMaxParallel(expr, "The value of max_parallel must be a whole number from 1, or null for no limit.")
	}
	limit, _ := number.AsBigFloat().Int64()
	return int(min(limit, noLimit)), diags
}

// noteRoll evaluates a block's max_parallel in each of the given module instances, and
// puts the smallest value into the table. It returns the resources where it is unknown.
//
// Where there is no value to be had, objects can still be destroyed, and then go one
// at a time. That is so if the last module instance has been removed.
func (r *planRun) noteRoll(ctx EvalContext, block addrs.ConfigResource, modules []addrs.ModuleInstance) (unknown []addrs.AbsResource, diags tfdiags.Diagnostics) {
	expr, limit := maxParallelOf(r.config.Resource(block)), noLimit
	if len(modules) == 0 && len(expr.Variables()) == 0 {
		modules = []addrs.ModuleInstance{addrs.RootModuleInstance}
	} else if len(modules) == 0 {
		limit = 1
	}
	for _, module := range modules {
		own, moreDiags := evaluateMaxParallel(moduleContext(ctx, module), expr)
		if diags = diags.AppendWithoutDuplicates(moreDiags...); own == 0 && !moreDiags.HasErrors() {
			unknown = append(unknown, block.Absolute(module))
		}
		limit = min(limit, max(own, 1))
	}
	if limit != noLimit {
		r.locked(func() {
			r.facts.Table.Rolls = append(r.facts.Table.Rolls, instancedeps.Roll{Block: block.String(), Limit: limit})
		})
	}
	return unknown, diags
}

// planRoll is called when all instances of a block are planned.
func (r *planRun) planRoll(n *nodeExpandPlannableResource) tfdiags.Diagnostics {
	if maxParallelOf(n.Config) == nil {
		return nil
	}
	unknown, diags := r.noteRoll(r.walker.EvalContext(), n.Addr, r.walker.InstanceExpander.ExpandModule(n.Addr.Module, false))
	r.locked(func() { r.unknownLimits = append(r.unknownLimits, unknown...) })
	return diags
}

// refuseUnknownLimits gives an error for each unknown max_parallel that an instance
// in the plan would need. The plan must know what it leaves out.
func (r *planRun) refuseUnknownLimits() (diags tfdiags.Diagnostics) {
	for _, resource := range r.unknownLimits {
		for _, member := range r.facts.Node(instancedeps.ResourceAddr(resource)).Dependencies() {
			if member.Kind == instancedeps.Instance && !r.facts.Table.LeavesOut(member) && r.facts.Table.Nodes[member].Instance.ContainingResource().Equal(resource) {
				diags = diags.AppendWithoutDuplicates(invalidMaxParallel(maxParallelOf(r.config.Resource(resource.Config())),
					"The value of max_parallel depends on something that is not known until apply. It must be known while planning, since the plan shows the batches.")...)
			}
		}
	}
	return diags
}

// rollsWithoutRefresh notes the rolls of a destroy that no refresh has come before. The
// destroy's own walk evaluates nothing, so this evaluates as "terraform console" does.
func (r *planRun) rollsWithoutRefresh(c *Context) (diags tfdiags.Diagnostics) {
	var blocks []addrs.ConfigResource
	r.config.DeepEach(func(module *configs.Config) {
		for _, resource := range module.Module.ManagedResources {
			if maxParallelOf(resource) != nil {
				blocks = append(blocks, resource.Addr().InModule(module.Path))
			}
		}
	})
	if len(blocks) == 0 {
		return nil
	}
	graph, diags := (&EvalGraphBuilder{
		Config: r.config, State: r.input, RootVariableValues: r.opts.SetVariables, ExternalProviderConfigs: r.opts.ExternalProviders, Plugins: c.plugins,
	}).Build(addrs.RootModuleInstance)
	if diags.HasErrors() {
		return diags
	}
	walker, walkDiags := c.walk(graph, walkEval, &graphWalkOpts{InputState: r.input.DeepCopy(), Config: r.config, ExternalProviderConfigs: r.opts.ExternalProviders})
	for _, block := range blocks {
		var modules []addrs.ModuleInstance
		// A value that fails on a half-destroyed state must not stop the destroy.
		if !walkDiags.HasErrors() {
			modules = walker.InstanceExpander.AllInstances().InstancesForModule(block.Module, false)
		}
		_, moreDiags := r.noteRoll(walker.EvalContext(), block, modules)
		diags = diags.Append(moreDiags)
	}
	return diags
}

// explainOrder turns an error in the order of a plan's operations into diagnostics.
func explainOrder(err error, config *configs.Config) (diags tfdiags.Diagnostics) {
	refusal, ok := errors.AsType[*lifecycle.RollError](err)
	if !ok {
		return diags.Append(err)
	}
	detail := fmt.Sprintf("The max_parallel argument lets %d of %s change at a time, but %d would have to be down at once. ", refusal.Roll.Limit, refusal.Roll.Block, len(refusal.Instances))
	switch {
	case refusal.Replaced != "":
		detail += fmt.Sprintf("They all stand on %s, which is destroyed before its replacement is created. Set create_before_destroy on it, or raise max_parallel.", refusal.Replaced)
	case refusal.Through != "":
		detail += fmt.Sprintf("None of them can be finished before %s, which waits for all of them. Apply that change separately, set create_before_destroy, or raise max_parallel.", refusal.Through)
	default:
		detail += "Each of them waits for a part of another. Set create_before_destroy, or raise max_parallel."
	}
	block, _ := instancedeps.Addr{Kind: instancedeps.Block, Name: refusal.Roll.Block}.Parse()
	return diags.Append(&hcl.Diagnostic{
		Severity: hcl.DiagError,
		Summary:  "Cannot change instances in batches",
		Detail:   detail + " These are the instances:\n  - " + strings.Join(instancedeps.Abridge(refusal.Instances, instancedeps.MaxListed), "\n  - "),
		Subject:  maxParallelOf(config.Resource(block.ConfigResource())).Range().Ptr(),
	})
}

// oldObjectSlots returns, by the name of each block with a roll, the semaphore that
// has its late destroys go no more than max_parallel at a time.
func oldObjectSlots(table *instancedeps.Table) map[string]Semaphore {
	slots := map[string]Semaphore{}
	for _, roll := range table.Rolls {
		slots[roll.Block] = NewSemaphore(roll.Limit)
	}
	return slots
}
