package terraform

import (
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/hashicorp/terraform/internal/addrs"
	"github.com/hashicorp/terraform/internal/configs"
	"github.com/hashicorp/terraform/internal/instancedeps"
	"github.com/hashicorp/terraform/internal/lang/langrefs"
	"github.com/hashicorp/terraform/internal/states"
	"github.com/hashicorp/terraform/internal/tfdiags"
)

// A count or for_each that is unknown, where a plan may go on without it,
// expands to the keys that are in the state. The existing instances are thus
// never taken for orphans. They are all held, and the resource or module call
// reads as unknown.

// repeated is the resource or module call that a count or for_each belongs to.
type repeated struct {
	resource *configs.Resource
	call     *configs.ModuleCall
	argument string
}

func (r repeated) group(module addrs.ModuleInstance) instancedeps.Addr {
	if r.call != nil {
		return instancedeps.CallAddr(module.ChildCall(r.call.Name))
	}
	return instancedeps.ResourceAddr(r.resource.Addr().Absolute(module))
}

func indexRepeats(config *configs.Config) map[hcl.Expression]repeated {
	index := map[hcl.Expression]repeated{}
	add := func(count, forEach hcl.Expression, r repeated) {
		if r.argument = "count"; count != nil {
			index[count] = r
		}
		if r.argument = "for_each"; forEach != nil {
			index[forEach] = r
		}
	}
	config.DeepEach(func(c *configs.Config) {
		for _, resource := range moduleResources(c.Module) {
			add(resource.Count, resource.ForEach, repeated{resource: resource})
		}
		for _, call := range c.Module.ModuleCalls {
			add(call.Count, call.ForEach, repeated{call: call})
		}
	})
	return index
}

func moduleResources(module *configs.Module) []*configs.Resource {
	var all []*configs.Resource
	for _, resources := range []map[string]*configs.Resource{module.ManagedResources, module.DataResources, module.EphemeralResources} {
		for _, resource := range resources {
			all = append(all, resource)
		}
	}
	return all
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

// gatedRepetition returns the gate's context and the owner of a count or
// for_each, or false if the expression is left to stock.
func gatedRepetition(evalCtx EvalContext, expr hcl.Expression) (*BuiltinEvalContext, repeated, bool) {
	ctx, ok := evalCtx.(*BuiltinEvalContext)
	if !ok || expr == nil || !ctx.reader.active() || ctx.reader.stockRepetition {
		return nil, repeated{}, false
	}
	_, inInstance := ctx.scope.(evalContextModuleInstance)
	r, found := ctx.reader.gate.base().repeats[expr]
	return ctx, r, found && inInstance
}

// gatedCount returns the count that stands in for an unknown one.
func gatedCount(evalCtx EvalContext, expr hcl.Expression) (count int, ok bool) {
	ctx, r, ok := gatedRepetition(evalCtx, expr)
	if !ok {
		return 0, false
	}
	gate, group := ctx.reader.gate, r.group(ctx.Path())
	if admit := gate.admitUnknown(); admit != nil && !gate.keysUnknown(group) {
		if val, diags := evaluateCountExpressionValue(expr, ctx); !diags.HasErrors() && !val.IsKnown() {
			admit(ctx, expr, r)
		}
	}
	if !gate.keysUnknown(group) {
		return 0, false
	}
	for _, key := range gate.base().keysInState()[group] {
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

// gatedForEach evaluates a for_each once for all the instances in a generation.
// The result must not be changed.
func gatedForEach(evalCtx EvalContext, expr hcl.Expression, allowUnknown bool) (forEachResult, bool) {
	ctx, r, ok := gatedRepetition(evalCtx, expr)
	if !ok {
		return forEachResult{}, false
	}
	gate, group := ctx.reader.gate, r.group(ctx.Path())
	evaluate := func() (result forEachResult) {
		if admit := gate.admitUnknown(); !gate.keysUnknown(group) {
			result.values, result.known, result.diags = newForEachEvaluator(expr, ctx, allowUnknown || admit != nil).ResourceValue()
			if result.known || result.diags.HasErrors() || admit == nil {
				return result
			}
			admit(ctx, expr, r)
		}
		result.values, result.known = map[string]cty.Value{}, true
		for _, key := range gate.base().keysInState()[group] {
			if name, ok := key.(addrs.StringKey); ok {
				result.values[string(name)] = cty.DynamicVal
			}
		}
		return result
	}
	if ctx.reader.gen == nil {
		return evaluate(), true
	}
	return ctx.reader.gen.forEach.get(group, func() forEachResult {
		if ctx.reader.onDemand && !ctx.reader.pure && readsOnlyFinalValues(ctx, expr) {
			return gate.base().finalForEach.get(group, evaluate)
		}
		return evaluate()
	}), true
}

// readsOnlyFinalValues reports whether all that an expression reads is locals and
// variables whose vertices have run, so that its value can change no more.
func readsOnlyFinalValues(ctx *BuiltinEvalContext, expr hcl.Expression) bool {
	refs, _ := langrefs.ReferencesInExpr(addrs.ParseRef, expr)
	return !slices.ContainsFunc(refs, func(ref *addrs.Reference) bool {
		switch subject := ref.Subject.(type) {
		case addrs.LocalValue:
			return !ctx.NamedValues().HasLocalValue(subject.Absolute(ctx.Path()))
		case addrs.InputVariable:
			return !ctx.NamedValues().HasInputVariableValue(subject.Absolute(ctx.Path()))
		}
		return true
	})
}

// repetitionData returns each and count for an instance, or false if the
// for_each has no such key.
func repetitionData(ctx EvalContext, forEach hcl.Expression, key addrs.InstanceKey) (InstanceKeyEvalData, bool) {
	values, _, _ := evaluateForEachExpression(forEach, ctx, true)
	data := EvalDataForInstanceKey(key, values)
	return data, forEach == nil || data.EachValue != cty.NilVal
}
