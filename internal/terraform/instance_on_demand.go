package terraform

import (
	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/hashicorp/terraform/internal/addrs"
	"github.com/hashicorp/terraform/internal/configs"
	"github.com/hashicorp/terraform/internal/instancedeps"
	"github.com/hashicorp/terraform/internal/lang/marks"
	"github.com/hashicorp/terraform/internal/tfdiags"
)

// The vertex of a local, variable or output runs after every instance that it
// reads. An operation that starts before then evaluates the value for itself,
// against the planned values of what is unfinished. Whatever goes wrong here is
// unknown, and makes the operation wait for the real vertex, which reports it.

func (d *gatedData) onDemand() bool { return d.ctx.reader.operation != nil && d.ctx.reader.active() }

func (d *gatedData) GetLocalValue(addr addrs.LocalValue, rng tfdiags.SourceRange) (cty.Value, tfdiags.Diagnostics) {
	abs := addr.Absolute(d.ModulePath)
	if !d.onDemand() || d.Evaluator.NamedValues.HasLocalValue(abs) {
		return d.evaluationStateData.GetLocalValue(addr, rng)
	}
	return d.cached(instancedeps.LocalAddr(abs), func() (cty.Value, tfdiags.Diagnostics) {
		local := d.Evaluator.Config.Descendant(d.Module).Module.Locals[addr.Name]
		if local == nil {
			return cty.DynamicVal, nil
		}
		return evaluatePurely(d.ctx, d.ModulePath, local.Expr, EvalDataForNoInstanceKey), nil
	})
}

func (d *gatedData) GetInputVariable(addr addrs.InputVariable, rng tfdiags.SourceRange) (cty.Value, tfdiags.Diagnostics) {
	abs := addr.Absolute(d.ModulePath)
	config := d.Evaluator.Config.Descendant(d.Module).Module.Variables[addr.Name]
	if !d.onDemand() || config == nil || d.Evaluator.NamedValues.HasInputVariableValue(abs) {
		return d.evaluationStateData.GetInputVariable(addr, rng)
	}
	return d.cached(instancedeps.VariableAddr(abs), func() (cty.Value, tfdiags.Diagnostics) {
		val, diags := PrepareFinalInputVariableValue(abs, givenValue(d.ctx, abs), config)
		if diags.HasErrors() {
			val = cty.DynamicVal
		}
		return markedIf(config.Ephemeral, marks.Ephemeral, markedIf(config.Sensitive, marks.Sensitive, val)), nil
	})
}

func markedIf[M comparable](condition bool, mark M, val cty.Value) cty.Value {
	if condition {
		return val.Mark(mark)
	}
	return val
}

// givenValue returns what the caller passes for a variable.
func givenValue(ctx *BuiltinEvalContext, addr addrs.AbsInputVariableInstance) *InputValue {
	base := ctx.reader.gate.base()
	given := &InputValue{Value: cty.DynamicVal, SourceType: ValueFromConfig}
	if addr.Module.IsRoot() {
		if n := base.rootVars[addr.Variable]; n != nil && n.RawValue != nil {
			return n.RawValue
		}
		return given
	}
	n := base.variables[addr.Variable.InModule(addr.Module.Module()).String()]
	if n == nil {
		return given
	}
	if n.Expr == nil {
		return &InputValue{SourceType: ValueFromConfig}
	}
	parent, instance := addr.Module.CallInstance()
	call := base.config.DescendantForInstance(parent).Module.ModuleCalls[instance.Call.Name]
	if data, ok := repetitionData(pureContext(ctx, parent), call.ForEach, instance.Key); ok {
		expr := n.Expr
		if instance.Key != addrs.NoKey {
			expr = ctx.reader.gen.hoisted(parent).Expr(expr)
		}
		given.Value = evaluatePurely(ctx, parent, expr, data)
	}
	return given
}

func pureContext(ctx *BuiltinEvalContext, module addrs.ModuleInstance) *BuiltinEvalContext {
	pure := moduleContext(ctx, module)
	pure.reader.pure = true
	return pure
}

func evaluatePurely(ctx *BuiltinEvalContext, module addrs.ModuleInstance, expr hcl.Expression, data InstanceKeyEvalData) cty.Value {
	val, diags := pureContext(ctx, module).EvaluationScope(nil, nil, data).EvalExpr(expr, cty.DynamicPseudoType)
	if diags.HasErrors() {
		return cty.DynamicVal
	}
	return val
}

// moduleOnDemand returns the value of a module call, with only the wanted
// outputs evaluated.
func moduleOnDemand(ctx *BuiltinEvalContext, addr addrs.AbsModuleCall, config *configs.Config, wanted []string) cty.Value {
	call := config.Parent.Module.ModuleCalls[addr.Call.Name]
	keys, known := callKeysOnDemand(ctx, addr, call)
	if !known {
		return cty.DynamicVal
	}
	vals := make([]cty.Value, len(keys))
	for i, key := range keys {
		attrs := make(map[string]cty.Value, len(config.Module.Outputs))
		for name := range config.Module.Outputs {
			attrs[name] = cty.DynamicVal
		}
		for _, name := range wanted {
			attrs[name] = outputOnDemand(ctx, addr.Instance(key).OutputValue(name), config.Module.Outputs[name])
		}
		vals[i] = cty.ObjectVal(attrs)
	}
	return repeatedValue(call.Count, call.ForEach, keys, vals)
}

// repeatedValue gathers the values of a block's instances, given in key order.
func repeatedValue(count, forEach hcl.Expression, keys []addrs.InstanceKey, vals []cty.Value) cty.Value {
	switch {
	case count != nil:
		return cty.TupleVal(vals)
	case forEach != nil:
		attrs := make(map[string]cty.Value, len(keys))
		for i, key := range keys {
			attrs[string(key.(addrs.StringKey))] = vals[i]
		}
		return cty.ObjectVal(attrs)
	case len(vals) == 1:
		return vals[0]
	}
	return cty.DynamicVal
}

func callKeysOnDemand(ctx *BuiltinEvalContext, addr addrs.AbsModuleCall, call *configs.ModuleCall) (keys []addrs.InstanceKey, known bool) {
	switch expander := ctx.InstanceExpander(); {
	case expander.AllInstances().HasModuleCall(addr):
		_, keys, known = expander.ExpandAbsModuleCall(addr)
		return keys, known
	case call.Count != nil:
		count, diags := evaluateCountExpression(call.Count, pureContext(ctx, addr.Module), true)
		for i := range max(count, 0) {
			keys = append(keys, addrs.IntKey(i))
		}
		return keys, count >= 0 && !diags.HasErrors()
	case call.ForEach != nil:
		values, known, _ := evaluateForEachExpression(call.ForEach, pureContext(ctx, addr.Module), true)
		for name := range values {
			keys = append(keys, addrs.StringKey(name))
		}
		return keys, known
	}
	return []addrs.InstanceKey{addrs.NoKey}, true
}

func outputOnDemand(ctx *BuiltinEvalContext, addr addrs.AbsOutputValue, config *configs.Output) cty.Value {
	if ctx.NamedValues().HasOutputValue(addr) {
		return markedIf(config.Sensitive, marks.Sensitive, ctx.NamedValues().GetOutputValue(addr))
	}
	return ctx.reader.gen.values.get(instancedeps.OutputAddr(addr), func() valueResult {
		val := evaluatePurely(ctx, addr.Module, config.Expr, EvalDataForNoInstanceKey)
		return valueResult{val: markedIf(config.Ephemeral, marks.Ephemeral, markedIf(config.Sensitive, marks.Sensitive, val))}
	}).val
}
