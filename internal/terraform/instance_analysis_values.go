package terraform

import (
	"github.com/hashicorp/hcl/v2"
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
	if config == nil || !e.ctx.NamedValues().HasInputVariableValue(abs) {
		return provenance.Leaf(cty.DynamicVal, nil)
	}
	real := orUnknown(e.scope.Data.GetInputVariable(addr, tfdiags.SourceRange{}))
	v := provenance.Leaf(real, unstableIf(e.addr.IsRoot() && config.Ephemeral))
	if given := e.run.argument(e.config.Path, addr.Name); given != nil {
		v = e.run.module(e.addr.Parent()).Expr(given, e.callBindings)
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

// argument returns what a module's call passes for a variable, or nil.
func (r *planRun) argument(module addrs.Module, name string) hcl.Expression {
	if n := r.variables[addrs.InputVariable{Name: name}.InModule(module).String()]; n != nil {
		return n.Expr
	}
	return nil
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
	if e.ctx.NamedValues().HasOutputValue(addr) {
		real = markedIf(config.Sensitive, marks.Sensitive, e.ctx.NamedValues().GetOutputValue(addr))
	}
	v := provenance.Leaf(real, e.inherited)
	if !e.overridden() {
		explicit, _ := e.dependsOn(config.DependsOn, nil, nil)
		v = e.Expr(config.Expr, nil).As(real).With(provenance.Union(explicit, secretIf(config.Sensitive))).Inheriting(e.inherited, e.config.Path)
		v = e.named(instancedeps.OutputAddr(addr), v, config.Preconditions, addr)
	}
	e.values[addr.UniqueKey()] = v
	return v
}

// overridden tells a module instance that a test has emptied.
func (e *moduleEnv) overridden() bool {
	return !e.ctx.Overrides().Empty() && e.ctx.Overrides().IsOverridden(e.addr)
}

// named adds a value's guards to it. If the value can still fail at apply time
// it also gets a node, which its readers need, so that a failure stops only them.
func (e *moduleEnv) named(addr instancedeps.Addr, v *provenance.Value, guards []*configs.CheckRule, checkable addrs.Checkable) *provenance.Value {
	guard := e.conditions(guards, nil)
	if len(guards) == 0 && v.Real().IsWhollyKnown() {
		return v
	}
	node := e.run.node(addr)
	// The shape of a collection is known already, so it is no reason to skip the guard.
	for _, source := range e.run.shared.Sources(guard) {
		node.Needs = append(node.Needs, source.Need)
	}
	if len(guards) > 0 {
		node.Guarded = guard.IsUnstable()
		e.run.guards[addr] = checkable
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

// rootOutput returns all that an output of the root module depends on.
func (e *moduleEnv) rootOutput(config *configs.Output) *provenance.Set {
	explicit, _ := e.dependsOn(config.DependsOn, nil, nil)
	return provenance.Union(e.Expr(config.Expr, nil).All(), explicit, e.conditions(config.Preconditions, nil))
}

func (e *moduleEnv) check(config *configs.Check) *provenance.Set {
	set := provenance.Union(e.conditions(config.Asserts, nil), e.inherited)
	if config.DataResource != nil {
		set = provenance.Union(set, e.Resolve(config.DataResource.Addr()).All())
	}
	return set
}
