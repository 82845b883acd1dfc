package terraform

import (
	"errors"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/hashicorp/terraform/internal/addrs"
	"github.com/hashicorp/terraform/internal/configs"
	"github.com/hashicorp/terraform/internal/instancedeps"
	"github.com/hashicorp/terraform/internal/instancedeps/analysis"
	"github.com/hashicorp/terraform/internal/lang"
	"github.com/hashicorp/terraform/internal/lang/hoist"
	"github.com/hashicorp/terraform/internal/lang/marks"
	"github.com/hashicorp/terraform/internal/lang/provenance"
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
//
// A plan does the same for the instances that it plans on demand. There a value with
// an error does read as unknown, and package demand looks into the error first.

var errNotYet = errors.New("the value cannot be evaluated before its dependencies are applied")

func notYet() valueResult {
	return valueResult{cty.DynamicVal, tfdiags.Diagnostics(nil).Append(errNotYet)}
}

// isNotYet reports whether an evaluation failed only for coming too soon.
func isNotYet(diags tfdiags.Diagnostics) bool {
	return slices.ContainsFunc(diags, func(diag tfdiags.Diagnostic) bool { return diag.Description().Summary == errNotYet.Error() })
}

func (d *instanceEvalData) onDemand() bool { return d.ctx.reader.onDemand && d.ctx.reader.active() }

func (r instanceReader) plans() bool {
	_, plans := r.interceptor.(*planRun)
	return plans
}

// reported returns a result as its reader is to have it.
func (d *instanceEvalData) reported(result valueResult) (cty.Value, tfdiags.Diagnostics) {
	if d.ctx.reader.plans() {
		return result.val, nil
	}
	return result.val, slices.Clip(result.diags)
}

func (d *instanceEvalData) GetLocalValue(addr addrs.LocalValue, rng tfdiags.SourceRange) (cty.Value, tfdiags.Diagnostics) {
	if !d.onDemand() || (!d.ctx.reader.impure && d.Evaluator.NamedValues.HasLocalValue(addr.Absolute(d.ModulePath))) || d.Evaluator.Config.Descendant(d.Module).Module.Locals[addr.Name] == nil {
		return d.evaluationStateData.GetLocalValue(addr, rng)
	}
	return d.reported(namedValueOnDemand(d.ctx, addr))
}

func (d *instanceEvalData) GetInputVariable(addr addrs.InputVariable, rng tfdiags.SourceRange) (cty.Value, tfdiags.Diagnostics) {
	if !d.onDemand() || (!d.ctx.reader.impure && d.Evaluator.NamedValues.HasInputVariableValue(addr.Absolute(d.ModulePath))) || d.Evaluator.Config.Descendant(d.Module).Module.Variables[addr.Name] == nil {
		return d.evaluationStateData.GetInputVariable(addr, rng)
	}
	return d.reported(namedValueOnDemand(d.ctx, addr))
}

// namedValueOnDemand evaluates a local, variable or output that the context's module declares.
func namedValueOnDemand(ctx *BuiltinEvalContext, name addrs.Referenceable) valueResult {
	path := ctx.Path()
	module := ctx.Evaluator.Config.DescendantForInstance(path).Module
	if output, ok := name.(addrs.OutputValue); ok {
		return outputOnDemand(ctx, output.Absolute(path), module.Outputs[output.Name])
	}
	addr := analysis.NamedValue{Module: path, Name: name}.Addr()
	return ctx.reader.cache.namedValue(ctx, addr, func(ctx *BuiltinEvalContext) valueResult {
		if local, ok := name.(addrs.LocalValue); ok {
			return evaluateAhead(ctx, path, addr, module.Locals[local.Name].Expr, EvalDataForNoInstanceKey, !ctx.reader.plans())
		}
		variable := name.(addrs.InputVariable)
		abs, config := variable.Absolute(path), module.Variables[variable.Name]
		given, diags := givenValue(ctx, abs)
		val := cty.DynamicVal
		if !diags.HasErrors() {
			val, diags = prepareVariable(ctx, abs, given, config)
		}
		if diags.HasErrors() {
			return valueResult{cty.DynamicVal, diags}
		}
		return valueResult{val: markedIf(config.Ephemeral, marks.Ephemeral, markedIf(config.Sensitive, marks.Sensitive, val))}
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
	if !ok && !ctx.reader.readsFiles {
		return nil, diags.Append(errNotYet)
	} else if !ok {
		data.EachValue = cty.DynamicVal
	}
	expr := n.Expr
	if instance.Key != addrs.NoKey && !base.valuesLoop && !base.impureInKnots[expr] {
		expr = ctx.reader.cache.hoisted(parent).Expr(expr)
	}
	result := evaluateAhead(ctx, parent, instancedeps.VariableAddr(addr), expr, data, false)
	given.Value, given.SourceRange = result.val, tfdiags.SourceRangeFromHCL(n.Expr.Range())
	return given, result.diags
}

// readsOutside reports whether an expression, which may be nil, has outsideCalls.
func (b *walkBase) readsOutside(expr hcl.Expression) bool {
	return b.outsideReaders.get(expr, func() bool { return len(outsideCalls(expr)) > 0 })
}

// isRepeatable reports whether an expression's value follows from its references alone.
func (b *walkBase) isRepeatable(expr hcl.Expression) bool {
	return b.once.repeatable.get(expr, func() bool {
		_, isNative := provenance.Native(expr).(hclsyntax.Expression)
		return isNative && !b.readsOutside(expr) && len(callsIn(expr, lang.IsImpure)) == 0
	})
}

// mustWaitFor reports whether only the vertex of a value may evaluate its expression.
func (r instanceReader) mustWaitFor(expr hcl.Expression) bool {
	return !r.readsFiles && r.interceptor.base().readsOutside(expr)
}

func pureContext(ctx *BuiltinEvalContext, module addrs.ModuleInstance) *BuiltinEvalContext {
	pure := moduleContext(ctx, module)
	pure.reader.pure, pure.reader.picked, pure.reader.filesMayChange = true, nil, false
	return pure
}

// evaluateAhead evaluates the expression of a named value in place of its vertex. If keep is
// set, the vertex may take the result.
func evaluateAhead(ctx *BuiltinEvalContext, module addrs.ModuleInstance, value instancedeps.Addr, expr hcl.Expression, data InstanceKeyEvalData, keep bool) valueResult {
	base, written, pure := ctx.reader.interceptor.base(), hcl.UnwrapExpression(expr), pureContext(ctx, module)
	if ctx.reader.mustWaitFor(written) {
		return notYet()
	}
	base.pickForValue(pure, written, data)
	_, isPinned := base.pin(value, expr)
	if ctx.reader.filesUnknown && base.readsOutside(written) {
		expr = withoutFiles{written}
	}
	if isPinned && ctx.reader.readsFiles && !ctx.reader.impure {
		expr, pure.reader.pure = pinned{expr, &base.pins, value}, false
	} else if expr == written {
		if expr = base.recalling(expr); keep && base.isRepeatable(written) {
			result, _ := base.once.ahead.LoadOrStore(value, &hoist.Result{})
			expr = result.(*hoist.Result).Of(expr)
		}
	}
	val, diags := pure.EvaluationScope(nil, nil, data).EvalExpr(expr, cty.DynamicPseudoType)
	if diags.HasErrors() {
		return valueResult{cty.DynamicVal, diags}
	}
	return valueResult{val: val}
}

// moduleOnDemand returns the value of a module call, with only the wanted
// outputs evaluated. If pick is not nil, it has those instances alone.
func moduleOnDemand(ctx *BuiltinEvalContext, addr addrs.AbsModuleCall, config *configs.Config, wanted []string, pick *picking) valueResult {
	call := config.Parent.Module.ModuleCalls[addr.Call.Name]
	var keys []addrs.InstanceKey
	var known bool
	if pick != nil {
		keys = pick.keys
	} else if keys, known = callKeysOnDemand(ctx, addr, call); !known && ctx.reader.readsFiles && ctx.reader.interceptor.base().valuesLoop {
		// The keys read a value that is being evaluated, and no later turn could know more. The plan read them as unknown too.
		return valueResult{val: cty.DynamicVal}
	} else if !known {
		return notYet()
	}
	vals := make([]cty.Value, len(keys))
	for i, key := range keys {
		attrs := make(map[string]cty.Value, len(config.Module.Outputs))
		for name := range config.Module.Outputs {
			attrs[name] = cty.DynamicVal
		}
		for _, name := range wanted {
			output := outputOnDemand(ctx, addr.Instance(key).OutputValue(name), config.Module.Outputs[name])
			if output.diags.HasErrors() && !ctx.reader.plans() {
				return valueResult{cty.DynamicVal, output.diags}
			}
			attrs[name] = output.val
		}
		vals[i] = cty.ObjectVal(attrs)
	}
	if pick != nil {
		return valueResult{val: narrowedValue(keys, vals)}
	}
	return valueResult{val: repeatedValue(call.Count, call.ForEach, keys, vals)}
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
	case ctx.reader.plans() || ctx.reader.mustWaitFor(call.Count) || ctx.reader.mustWaitFor(call.ForEach):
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
	if !ctx.reader.impure && ctx.NamedValues().HasOutputValue(addr) {
		return valueResult{val: markedIf(config.Sensitive, marks.Sensitive, ctx.NamedValues().GetOutputValue(addr))}
	}
	key := instancedeps.OutputAddr(addr)
	return ctx.reader.cache.namedValue(ctx, key, func(ctx *BuiltinEvalContext) (result valueResult) {
		if result.val = (&nodeExpandOutput{Addr: addr.OutputValue, Overrides: ctx.Overrides()}).getOverrideValue(addr.Module); result.val == cty.NilVal {
			result = evaluateAhead(ctx, addr.Module, key, config.Expr, EvalDataForNoInstanceKey, false)
		}
		result.val = markedIf(config.Ephemeral, marks.Ephemeral, markedIf(config.Sensitive, marks.Sensitive, result.val))
		return result
	})
}
