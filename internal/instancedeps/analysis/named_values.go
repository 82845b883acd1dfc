package analysis

import (
	"github.com/zclconf/go-cty/cty"

	"github.com/hashicorp/terraform/internal/addrs"
	"github.com/hashicorp/terraform/internal/configs"
	"github.com/hashicorp/terraform/internal/instancedeps"
	"github.com/hashicorp/terraform/internal/lang/marks"
	"github.com/hashicorp/terraform/internal/lang/provenance"
	"github.com/hashicorp/terraform/internal/tfdiags"
)

func (e *moduleEnv) local(addr addrs.LocalValue) *provenance.Value {
	config := e.config.Module.Locals[addr.Name]
	if config == nil {
		return provenance.Leaf(cty.DynamicVal, nil)
	}
	real := orUnknown(e.scope.Data.GetLocalValue(addr, tfdiags.SourceRange{}))
	return e.named(instancedeps.LocalAddr(addr.Absolute(e.addr)), e.Expr(config.Expr, nil).As(real), nil, nil)
}

func (e *moduleEnv) variable(addr addrs.InputVariable) *provenance.Value {
	abs, config := addr.Absolute(e.addr), e.config.Module.Variables[addr.Name]
	if config == nil || !e.analysis.walk.NamedValues().HasInputVariableValue(abs) {
		return provenance.Leaf(cty.DynamicVal, nil)
	}
	real := orUnknown(e.scope.Data.GetInputVariable(addr, tfdiags.SourceRange{}))
	v := provenance.Leaf(real, unstableIf(e.addr.IsRoot() && config.Ephemeral))
	if given := e.analysis.walk.Argument(e.config.Path, addr.Name); given != nil {
		v = e.analysis.module(e.addr.Parent()).Expr(given, e.callBindings)
		v = e.Converted(v, real, constraintOf(config))
	} else if e.addr.IsRoot() {
		v = v.NotingMarks(false)
	}
	v = v.With(secretIf(config.Sensitive))
	e.values[addr.UniqueKey()] = v // as its own validations see it
	return e.named(instancedeps.VariableAddr(abs), v, config.Validations, abs)
}

func constraintOf(config *configs.Variable) provenance.Constraint {
	return provenance.Constraint{Type: config.ConstraintType, Defaults: config.TypeDefaults}
}

func secretIf(condition bool) *provenance.Set {
	if condition {
		return provenance.Secret
	}
	return nil
}

func (e *moduleEnv) output(name string) *provenance.Value {
	addr, config := e.addr.OutputValue(name), e.config.Module.Outputs[name]
	if v := e.values[addr.UniqueKey()]; v != nil {
		return v
	}
	real := cty.DynamicVal
	if e.analysis.walk.NamedValues().HasOutputValue(addr) {
		real = sensitiveIf(config.Sensitive, e.analysis.walk.NamedValues().GetOutputValue(addr))
	}
	v := provenance.Leaf(real, e.inherited)
	if !e.analysis.walk.IsOverridden(e.addr) {
		explicit, _ := e.dependsOn(config.DependsOn, nil, nil)
		v = e.Expr(config.Expr, nil).As(real).With(provenance.Union(explicit, secretIf(config.Sensitive))).Inheriting(e.inherited, e.config.Path)
		v = e.named(instancedeps.OutputAddr(addr), v, config.Preconditions, addr)
	}
	e.values[addr.UniqueKey()] = v
	return v
}

func sensitiveIf(condition bool, val cty.Value) cty.Value {
	if condition {
		return val.Mark(marks.Sensitive)
	}
	return val
}

// named adds a value's guards to it. If the value can still fail at apply time
// it also gets a node, which its readers need, so that a failure stops only them.
func (e *moduleEnv) named(addr instancedeps.Addr, v *provenance.Value, guards []*configs.CheckRule, checkable addrs.Checkable) *provenance.Value {
	guard := e.conditions(guards, nil)
	if len(guards) == 0 && v.Real().IsWhollyKnown() && e.analysis.Table.Nodes[addr] == nil {
		return v
	}
	node := e.analysis.Node(addr)
	// The shape of a collection is known already, so it is no reason to skip the guard.
	for _, source := range e.analysis.shared.Sources(guard) {
		node.Needs = append(node.Needs, source.Need)
	}
	if len(guards) > 0 {
		node.Guarded = guard.IsUnstable()
		e.analysis.guards[addr] = checkable
	}
	return v.With(provenance.Union(guard, provenance.Of(addr, nil).As(instancedeps.Order)))
}

// conditions returns what validations, preconditions or assertions read.
func (e *moduleEnv) conditions(rules []*configs.CheckRule, b *provenance.Bindings) *provenance.Set {
	var sets []*provenance.Set
	for _, rule := range rules {
		sets = append(sets, e.Expr(rule.Condition, b).All(), e.Expr(rule.ErrorMessage, b).All())
	}
	return provenance.Union(sets...).AsQuestion().As(instancedeps.Order)
}
