package terraform

import (
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/hashicorp/terraform/internal/addrs"
	"github.com/hashicorp/terraform/internal/configs"
	"github.com/hashicorp/terraform/internal/instancedeps"
	"github.com/hashicorp/terraform/internal/instancedeps/planned"
	"github.com/hashicorp/terraform/internal/lang"
	"github.com/hashicorp/terraform/internal/lang/langrefs"
	"github.com/hashicorp/terraform/internal/states"
	"github.com/hashicorp/terraform/internal/tfdiags"
)

// These hooks stand in for stock's evaluation of count and for_each. One that is
// unknown expands to the keys in the state: see [planned.UnknownKeys].

func indexRepeats(config *configs.Config) map[hcl.Expression]planned.Repetition {
	index := map[hcl.Expression]planned.Repetition{}
	add := func(count, forEach hcl.Expression, r planned.Repetition) {
		if r.Argument = instancedeps.DeferredForCount; count != nil {
			index[count] = r
		}
		if r.Argument = instancedeps.DeferredForEach; forEach != nil {
			index[forEach] = r
		}
	}
	config.DeepEach(func(c *configs.Config) {
		for _, resource := range c.Module.AllResources() {
			add(resource.Count, resource.ForEach, planned.Repetition{Resource: resource})
		}
		for _, call := range c.Module.ModuleCalls {
			add(call.Count, call.ForEach, planned.Repetition{Call: call})
		}
	})
	return index
}

// indexKeys lists the keys in the state for each Resource and Call.
func indexKeys(state *states.State) map[instancedeps.Addr][]addrs.InstanceKey {
	index := map[instancedeps.Addr][]addrs.InstanceKey{}
	for _, module := range state.Modules {
		for i, step := range module.Addr {
			call := instancedeps.CallAddr(module.Addr[:i].ChildCall(step.Name))
			index[call] = append(index[call], step.InstanceKey)
		}
		for _, resource := range module.Resources {
			group := instancedeps.ResourceAddr(resource.Addr)
			for key := range resource.Instances {
				index[group] = append(index[group], key)
			}
		}
	}
	return index
}

// interceptRepetition returns the intercepted context and the owner of a count or
// for_each, or false if the expression is left to stock.
func interceptRepetition(evalCtx EvalContext, expr hcl.Expression) (*BuiltinEvalContext, planned.Repetition, bool) {
	ctx, ok := evalCtx.(*BuiltinEvalContext)
	if !ok || expr == nil || !ctx.reader.active() || ctx.reader.stockRepetition {
		return nil, planned.Repetition{}, false
	}
	_, inInstance := ctx.scope.(evalContextModuleInstance)
	r, found := ctx.reader.interceptor.base().repeats[expr]
	return ctx, r, found && inInstance
}

// interceptCount returns the count that stands in for an unknown one.
func interceptCount(evalCtx EvalContext, expr hcl.Expression) (count int, ok bool) {
	ctx, r, ok := interceptRepetition(evalCtx, expr)
	if !ok {
		return 0, false
	}
	interceptor, group := ctx.reader.interceptor, r.Group(ctx.Path())
	if admit := interceptor.admitUnknown(); admit != nil && !interceptor.keysUnknown(group) {
		val, diags := evaluateCountExpressionValue(expr, ctx)
		admit(ctx, expr, r, val.IsKnown(), diags.HasErrors())
	}
	if !interceptor.keysUnknown(group) {
		return 0, false
	}
	for _, key := range interceptor.base().keysInState()[group] {
		if index, ok := key.(addrs.IntKey); ok {
			count = max(count, int(index)+1)
		}
	}
	return count, true
}

// forEachResult is what evaluateForEachExpression returns.
type forEachResult struct {
	values map[string]cty.Value
	known  bool
	diags  tfdiags.Diagnostics
}

// interceptForEach evaluates a for_each once for all the instances that share a cache.
// The result must not be changed.
func interceptForEach(evalCtx EvalContext, expr hcl.Expression, allowUnknown bool) (forEachResult, bool) {
	ctx, r, ok := interceptRepetition(evalCtx, expr)
	if !ok {
		return forEachResult{}, false
	}
	interceptor, group := ctx.reader.interceptor, r.Group(ctx.Path())
	evaluate := func(ctx *BuiltinEvalContext) (result forEachResult) {
		if admit := interceptor.admitUnknown(); !interceptor.keysUnknown(group) {
			result.values, result.known, result.diags = newForEachEvaluator(expr, ctx, allowUnknown || admit != nil).ResourceValue()
			if admit != nil {
				admit(ctx, expr, r, result.known, result.diags.HasErrors())
			}
			if !interceptor.keysUnknown(group) {
				return result
			}
		}
		result = forEachResult{values: map[string]cty.Value{}, known: true}
		for _, key := range interceptor.base().keysInState()[group] {
			if name, ok := key.(addrs.StringKey); ok {
				result.values[string(name)] = cty.DynamicVal
			}
		}
		return result
	}
	if ctx.reader.cache == nil {
		return evaluate(ctx), true
	}
	return ctx.reader.cache.forEachValue(ctx, group, func(ctx *BuiltinEvalContext) forEachResult {
		if ctx.reader.onDemand && readsOnlyFinalValues(ctx, expr) {
			return interceptor.base().finalForEach.get(group, func() forEachResult { return evaluate(ctx) })
		}
		return evaluate(ctx)
	}), true
}

// readsOnlyFinalValues reports whether all that an expression reads is locals and variables
// whose vertices have run, or in a plan blocks that have, so that its value can change no more.
func readsOnlyFinalValues(ctx *BuiltinEvalContext, expr hcl.Expression) bool {
	refs, _ := langrefs.ReferencesInExpr(addrs.ParseRef, expr)
	return (!ctx.reader.pure || len(callsIn(expr, lang.IsImpure)) == 0) && !slices.ContainsFunc(refs, func(ref *addrs.Reference) bool {
		switch subject := ref.Subject.(type) {
		case addrs.LocalValue:
			return !ctx.NamedValues().HasLocalValue(subject.Absolute(ctx.Path()))
		case addrs.InputVariable:
			return !ctx.NamedValues().HasInputVariableValue(subject.Absolute(ctx.Path()))
		case addrs.PathAttr:
			return false
		}
		resource, ok := ref.Resource()
		run, plans := ctx.reader.interceptor.(*planRun)
		return !ok || !plans || resource.Mode == addrs.EphemeralResourceMode || run.readsFromProgress(resource.InModule(ctx.Path().Module()))
	})
}

// repetitionData returns each and count for an instance, or false if the
// for_each has no such key.
func repetitionData(ctx EvalContext, forEach hcl.Expression, key addrs.InstanceKey) (InstanceKeyEvalData, bool) {
	values, _, _ := evaluateForEachExpression(forEach, ctx, true)
	data := EvalDataForInstanceKey(key, values)
	return data, forEach == nil || data.EachValue != cty.NilVal
}
