package terraform

import (
	"errors"
	"slices"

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
// against the planned values of what is unfinished.
//
// That gives an error if the value reads a file, which must wait for the vertex, or
// if anything goes wrong. The operation then waits for its turn in stock's order.
// An unknown value would not do in the error's place, since a conditional or a
// try could drop it and give a result of another type than the final one.

var errNotYet = errors.New("the value cannot be evaluated before its dependencies are applied")

func notYet() (cty.Value, tfdiags.Diagnostics) {
	return cty.DynamicVal, tfdiags.Diagnostics(nil).Append(errNotYet)
}

// isNotYet reports whether an evaluation failed only for coming too soon.
func isNotYet(diags tfdiags.Diagnostics) bool {
	return slices.ContainsFunc(diags, func(diag tfdiags.Diagnostic) bool { return diag.Description().Summary == errNotYet.Error() })
}

func (d *instanceEvalData) onDemand() bool { return d.ctx.reader.onDemand && d.ctx.reader.active() }

func (d *instanceEvalData) GetLocalValue(addr addrs.LocalValue, rng tfdiags.SourceRange) (cty.Value, tfdiags.Diagnostics) {
	abs := addr.Absolute(d.ModulePath)
	if !d.onDemand() || d.Evaluator.NamedValues.HasLocalValue(abs) {
		return d.evaluationStateData.GetLocalValue(addr, rng)
	}
	return d.cached(instancedeps.LocalAddr(abs), func() (cty.Value, tfdiags.Diagnostics) {
		local := d.Evaluator.Config.Descendant(d.Module).Module.Locals[addr.Name]
		if local == nil {
			return cty.DynamicVal, nil
		}
		return evaluatePurely(d.ctx, d.ModulePath, local.Expr, EvalDataForNoInstanceKey)
	})
}

func (d *instanceEvalData) GetInputVariable(addr addrs.InputVariable, rng tfdiags.SourceRange) (cty.Value, tfdiags.Diagnostics) {
	abs := addr.Absolute(d.ModulePath)
	config := d.Evaluator.Config.Descendant(d.Module).Module.Variables[addr.Name]
	if !d.onDemand() || config == nil || d.Evaluator.NamedValues.HasInputVariableValue(abs) {
		return d.evaluationStateData.GetInputVariable(addr, rng)
	}
	return d.cached(instancedeps.VariableAddr(abs), func() (cty.Value, tfdiags.Diagnostics) {
		given, diags := givenValue(d.ctx, abs)
		if diags.HasErrors() {
			return cty.DynamicVal, diags
		}
		val, diags := PrepareFinalInputVariableValue(abs, given, config)
		if diags.HasErrors() {
			return cty.DynamicVal, diags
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
func givenValue(ctx *BuiltinEvalContext, addr addrs.AbsInputVariableInstance) (given *InputValue, diags tfdiags.Diagnostics) {
	base := ctx.reader.interceptor.base()
	given = &InputValue{Value: cty.DynamicVal, SourceType: ValueFromConfig}
	if addr.Module.IsRoot() {
		if n := base.rootVars[addr.Variable]; n != nil && n.RawValue != nil {
			return n.RawValue, nil
		}
		return given, nil
	}
	n := base.variables[addr.Variable.InModule(addr.Module.Module()).String()]
	if n == nil {
		return given, nil
	}
	if n.Expr == nil {
		return &InputValue{SourceType: ValueFromConfig}, nil
	}
	parent, instance := addr.Module.CallInstance()
	call := base.config.DescendantForInstance(parent).Module.ModuleCalls[instance.Call.Name]
	if ctx.reader.mustWaitFor(call.ForEach) {
		return nil, diags.Append(errNotYet)
	}
	data, ok := repetitionData(pureContext(ctx, parent), call.ForEach, instance.Key)
	if !ok {
		return nil, diags.Append(errNotYet)
	}
	expr := n.Expr
	if instance.Key != addrs.NoKey {
		expr = ctx.reader.cache.hoisted(parent).Expr(expr)
	}
	given.Value, diags = evaluatePurely(ctx, parent, expr, data)
	return given, diags
}

// readsOutside reports whether an expression, which may be nil, has outsideCalls.
func (b *walkBase) readsOutside(expr hcl.Expression) bool {
	return b.outsideReaders.get(expr, func() bool { return len(outsideCalls(expr)) > 0 })
}

// mustWaitFor reports whether only the vertex of a value may evaluate its expression.
func (r instanceReader) mustWaitFor(expr hcl.Expression) bool {
	return !r.readsFiles && r.interceptor.base().readsOutside(expr)
}

func pureContext(ctx *BuiltinEvalContext, module addrs.ModuleInstance) *BuiltinEvalContext {
	pure := moduleContext(ctx, module)
	pure.reader.pure, pure.reader.picked = true, nil
	return pure
}

func evaluatePurely(ctx *BuiltinEvalContext, module addrs.ModuleInstance, expr hcl.Expression, data InstanceKeyEvalData) (cty.Value, tfdiags.Diagnostics) {
	written, pure := hcl.UnwrapExpression(expr), pureContext(ctx, module)
	if ctx.reader.mustWaitFor(written) {
		return notYet()
	}
	ctx.reader.interceptor.(*applyRun).pickForValue(pure, written, data)
	val, diags := pure.EvaluationScope(nil, nil, data).EvalExpr(expr, cty.DynamicPseudoType)
	if diags.HasErrors() {
		return cty.DynamicVal, diags
	}
	return val, nil
}

// moduleOnDemand returns the value of a module call, with only the wanted
// outputs evaluated. If keys is not nil, it has those instances alone.
func moduleOnDemand(ctx *BuiltinEvalContext, addr addrs.AbsModuleCall, config *configs.Config, wanted []string, keys []addrs.InstanceKey) (cty.Value, tfdiags.Diagnostics) {
	call, narrowed := config.Parent.Module.ModuleCalls[addr.Call.Name], keys != nil
	if !narrowed {
		var known bool
		if keys, known = callKeysOnDemand(ctx, addr, call); !known {
			return notYet()
		}
	}
	vals := make([]cty.Value, len(keys))
	for i, key := range keys {
		attrs := make(map[string]cty.Value, len(config.Module.Outputs))
		for name := range config.Module.Outputs {
			attrs[name] = cty.DynamicVal
		}
		for _, name := range wanted {
			output := outputOnDemand(ctx, addr.Instance(key).OutputValue(name), config.Module.Outputs[name])
			if output.diags.HasErrors() {
				return cty.DynamicVal, output.diags
			}
			attrs[name] = output.val
		}
		vals[i] = cty.ObjectVal(attrs)
	}
	if narrowed {
		return narrowedValue(keys, vals), nil
	}
	return repeatedValue(call.Count, call.ForEach, keys, vals), nil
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
	case ctx.reader.mustWaitFor(call.Count) || ctx.reader.mustWaitFor(call.ForEach):
		return nil, false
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

func outputOnDemand(ctx *BuiltinEvalContext, addr addrs.AbsOutputValue, config *configs.Output) valueResult {
	if ctx.NamedValues().HasOutputValue(addr) {
		return valueResult{val: markedIf(config.Sensitive, marks.Sensitive, ctx.NamedValues().GetOutputValue(addr))}
	}
	return ctx.reader.cache.values.get(instancedeps.OutputAddr(addr), func() valueResult {
		val, diags := evaluatePurely(ctx, addr.Module, config.Expr, EvalDataForNoInstanceKey)
		return valueResult{markedIf(config.Ephemeral, marks.Ephemeral, markedIf(config.Sensitive, marks.Sensitive, val)), diags}
	})
}
