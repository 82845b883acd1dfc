package terraform

import (
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/hashicorp/terraform/internal/addrs"
	"github.com/hashicorp/terraform/internal/configs"
	"github.com/hashicorp/terraform/internal/instancedeps"
	"github.com/hashicorp/terraform/internal/instancedeps/lifecycle"
	"github.com/hashicorp/terraform/internal/instancedeps/schedule"
	"github.com/hashicorp/terraform/internal/tfdiags"
)

// previewOf returns the task that runs before the destroy of a replacement. It
// evaluates what is known of the create's preconditions and arguments by then. If
// the create is sure to fail, the instance fails now, and keeps its old object.
func (r *applyRun) previewOf(create *operation) func(schedule.Outcome) schedule.Result {
	if !create.early {
		return func(upstream schedule.Outcome) schedule.Result { return schedule.Result{Outcome: upstream} }
	}
	reads, waited := r.tasks.order.Reads(create.Instance), false
	return func(upstream schedule.Outcome) schedule.Result {
		_, atTurn := r.tasks.Ended(create.turn)
		_, allApplied := r.tasks.Ended(reads)
		ctx, release := r.contextAhead(create.Addr.Module, false)
		defer release()
		var halted bool
		r.locked(func() { halted = r.halted() })
		if upstream.Blocked || halted {
			return schedule.Result{Outcome: upstream}
		}

		n := *create.creator.NodeAbstractResourceInstance
		r.pickForInstance(ctx, &n)
		n.Config = ctx.reader.cache.hoistedConfig(n.Config, n.Addr)
		var diags tfdiags.Diagnostics
		_, trial := trialArguments(ctx, &n)
		if (allApplied || !r.awaitsDecision(create.Instance)) && len(r.failedValuesBehind(create.Instance)) == 0 {
			diags = failedPreconditions(ctx, &n)
		}
		if causes := r.failedValuesBehind(create.Instance); len(causes) > 0 && !diags.HasErrors() {
			return schedule.Result{Outcome: schedule.Outcome{Blocked: true, Causes: causes}}
		}
		if !diags.HasErrors() && trial.HasErrors() && !isNotYet(trial) {
			// The error may come from an unfinished sibling, so it counts only at the create's turn.
			if !atTurn && !waited {
				waited = true
				return schedule.Result{Again: []schedule.Request{{On: create.turn, Wait: schedule.Wait{Yields: lifecycle.YieldsFirst, Reason: "its arguments have an error so far"}}}}
			}
			if atTurn && allApplied {
				diags = trial
			}
		}
		if !diags.HasErrors() {
			return schedule.Result{}
		}
		r.conclude(create, failed, diags)
		return schedule.Result{Outcome: schedule.Failed(create.Instance.Name)}
	}
}

// awaitsDecision reports whether an instance has a dependency that can still change
// one of its values that looks known, such as the outcome of a try.
func (r *applyRun) awaitsDecision(instance instancedeps.Addr) bool {
	return slices.ContainsFunc(r.table.Nodes[instance].Needs, func(need instancedeps.Need) bool { return need.Role == instancedeps.ThisRun })
}

// failedPreconditions returns upstream's errors if a precondition is known to be
// false. Only then does it report a result, since a second report would panic.
func failedPreconditions(ctx *BuiltinEvalContext, n *NodeAbstractResourceInstance) tfdiags.Diagnostics {
	data, ok := repetitionData(ctx, n.Config.ForEach, n.Addr.Resource.Key)
	if !ok || !slices.ContainsFunc(n.Config.Preconditions, func(rule *configs.CheckRule) bool {
		val, diags := ctx.EvaluationScope(nil, nil, data).EvalExpr(rule.Condition, cty.Bool)
		val, _ = val.Unmark()
		return !diags.HasErrors() && val.RawEquals(cty.False)
	}) {
		return nil
	}
	return evalCheckRules(addrs.ResourcePrecondition, n.Config.Preconditions, ctx, n.Addr, data, tfdiags.Error)
}

// contextAhead waits for a slot under -parallelism, and returns a context for a
// task that has no vertex. It sees all that has finished by the time of the call,
// and evaluates named values on demand.
func (r *applyRun) contextAhead(module addrs.ModuleInstance, readsFiles bool) (ctx *BuiltinEvalContext, release func()) {
	since := r.tasks.Now()
	release = r.acquire()
	ctx = moduleContext(r.walker.EvalContext(), module)
	ctx.reader.cache, ctx.reader.onDemand, ctx.reader.readsFiles = r.cacheSince(since, readsFiles), true, readsFiles
	return ctx, release
}
