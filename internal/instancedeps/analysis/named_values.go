package analysis

import (
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/hashicorp/terraform/internal/addrs"
	"github.com/hashicorp/terraform/internal/configs"
	"github.com/hashicorp/terraform/internal/instancedeps"
	"github.com/hashicorp/terraform/internal/lang/bulk"
	"github.com/hashicorp/terraform/internal/lang/marks"
	"github.com/hashicorp/terraform/internal/lang/provenance"
	"github.com/hashicorp/terraform/internal/tfdiags"
)

// NamedValue is a local, a variable or an output, in the module instance that declares it.
type NamedValue struct {
	Module addrs.ModuleInstance
	Name   addrs.Referenceable
}

// Addr returns the address of its node.
func (v NamedValue) Addr() instancedeps.Addr {
	if output, ok := v.Name.(addrs.OutputValue); ok {
		return instancedeps.OutputAddr(output.Absolute(v.Module))
	}
	return instancedeps.Addr{Kind: instancedeps.Value, Name: v.String()}
}

func (v NamedValue) String() string {
	if v.Module.IsRoot() {
		return v.Name.String()
	}
	return v.Module.String() + "." + v.Name.String()
}

func (a *Analysis) resolve(value NamedValue) *provenance.Value {
	if output, ok := value.Name.(addrs.OutputValue); ok {
		return a.module(value.Module).output(output.Name)
	}
	return a.module(value.Module).Resolve(value.Name)
}

func (e *moduleEnv) local(addr addrs.LocalValue) *provenance.Value {
	config := e.config.Module.Locals[addr.Name]
	if config == nil {
		return provenance.Leaf(cty.DynamicVal, nil)
	}
	real, failed := e.real(addr, e.analysis.view != nil && e.analysis.walk.NamedValues().HasLocalValue(addr.Absolute(e.addr)), func() (cty.Value, tfdiags.Diagnostics) {
		return e.scope.Data.GetLocalValue(addr, tfdiags.SourceRange{})
	})
	if failed || e.analysis.view != nil {
		return e.named(addr, e.Expr(config.Expr, nil).As(real), failed, nil, nil)
	}
	return e.named(addr, e.Evaluated(config.Expr, real), failed, nil, nil)
}

func (e *moduleEnv) variable(addr addrs.InputVariable) *provenance.Value {
	abs, config := addr.Absolute(e.addr), e.config.Module.Variables[addr.Name]
	if config == nil || (e.analysis.view == nil && !e.analysis.walk.NamedValues().HasInputVariableValue(abs)) {
		return provenance.Leaf(cty.DynamicVal, nil)
	}
	_, failed := e.realVariable(addr)
	return e.named(addr, e.unguarded(addr), failed, config.Validations, abs)
}

func (e *moduleEnv) realVariable(addr addrs.InputVariable) (val cty.Value, failed bool) {
	return e.real(addr, e.analysis.walk.NamedValues().HasInputVariableValue(addr.Absolute(e.addr)), func() (cty.Value, tfdiags.Diagnostics) {
		return e.scope.Data.GetInputVariable(addr, tfdiags.SourceRange{})
	})
}

// unguarded returns a variable as its own validations see it.
func (e *moduleEnv) unguarded(addr addrs.InputVariable) *provenance.Value {
	return e.resolveOnce(&e.arguments, addr, func() *provenance.Value {
		config := e.config.Module.Variables[addr.Name]
		real, _ := e.realVariable(addr)
		v := provenance.Leaf(real, unstableIf(e.addr.IsRoot() && config.Ephemeral))
		if given := e.analysis.walk.Argument(e.config.Path, addr.Name); given != nil {
			v = e.analysis.module(e.addr.Parent()).Expr(given, e.callBindings)
			v = e.converted(v, real, config)
		} else if e.addr.IsRoot() {
			v = v.NotingMarks(false)
		}
		return v.With(secretIf(config.Sensitive))
	}, nil)
}

// conversion is the last argument of a variable that was converted to its type.
type conversion struct{ given, result *provenance.Value }

// converted gives an argument its variable's type. It does so once for a collection that is
// passed to every instance of a module, unless the result would hold only for a view.
func (e *moduleEnv) converted(given *provenance.Value, real cty.Value, config *configs.Variable) *provenance.Value {
	a := e.analysis
	if last := a.conversions[config]; a.view == nil && last.given == given && bulk.Identical(last.result.Real(), real) {
		return last.result
	}
	result := e.Converted(given, real, constraintOf(config))
	if a.view == nil {
		a.conversions[config] = conversion{given, result}
	}
	return result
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
	return e.resolveOnce(&e.values, addr.OutputValue, func() *provenance.Value {
		evaluated := e.analysis.walk.NamedValues().HasOutputValue(addr)
		real, failed := e.real(addr.OutputValue, evaluated, func() (cty.Value, tfdiags.Diagnostics) {
			if !evaluated {
				return cty.DynamicVal, nil
			}
			return sensitiveIf(config.Sensitive, e.analysis.walk.NamedValues().GetOutputValue(addr)), nil
		})
		if e.analysis.walk.IsOverridden(e.addr) {
			return provenance.Leaf(real, e.inherited)
		}
		explicit, _ := e.dependsOn(config.DependsOn, nil, nil)
		v := e.Expr(config.Expr, nil).As(real).With(provenance.Union(explicit, secretIf(config.Sensitive))).Inheriting(e.inherited, e.config.Path)
		return e.named(addr.OutputValue, v, failed, config.Preconditions, addr)
	}, nil)
}

func sensitiveIf(condition bool, val cty.Value) cty.Value {
	if condition {
		return val.Mark(marks.Sensitive)
	}
	return val
}

// named adds a value's guards to it. If the value can still fail at apply time
// it also gets a node, which its readers need, so that a failure stops only them.
func (e *moduleEnv) named(name addrs.Referenceable, v *provenance.Value, failed bool, guards []*configs.CheckRule, checkable addrs.Checkable) *provenance.Value {
	a, value := e.analysis, NamedValue{e.addr, name}
	addr, guard := value.Addr(), e.conditions(guards, nil)
	if delete(a.unchecked, addr); len(guards) == 0 && a.knowns.IsWhollyKnown(v.Real()) && a.Table.Nodes[addr] == nil {
		return v
	}
	if node := a.Node(addr); !a.fixed[addr] {
		node.Needs = nil
		// The shape of a collection is known already, so it is no reason to skip the guard.
		for _, source := range a.shared.Sources(guard) {
			node.Needs = append(node.Needs, source.Need)
		}
		node.Needs = a.withoutMarkers(addr, node.Needs)
	}
	if len(guards) > 0 {
		a.Node(addr).Guarded = guard.IsUnstable()
		a.guards[addr] = checkable
	}
	if failed {
		a.unchecked[addr] = uncheckedValue{value, v.All()}
	} else if len(guards) > 0 {
		a.unchecked[addr] = uncheckedValue{NamedValue: value}
	}
	return v.With(provenance.Union(guard, provenance.Of(addr, nil).As(instancedeps.Order))).Sharing()
}

// uncheckedValue is a value that must be looked at before its readers are planned.
type uncheckedValue struct {
	NamedValue
	// failedOn has what it reads, if it has an error.
	failedOn *provenance.Set
}

// Unchecked reports whether a node is a value that has guards, or had an error when it was last analysed.
func (a *Analysis) Unchecked(addr instancedeps.Addr) (NamedValue, bool) {
	value, ok := a.unchecked[addr]
	return value.NamedValue, ok
}

// ValueNeeds returns what must be planned before a value's guards, or its error, can be
// believed. An error may be the doing of any placeholder that the value reads.
func (a *Analysis) ValueNeeds(value NamedValue) []instancedeps.Need {
	defer a.fillGroups()
	a.resolve(value)
	return slices.Concat(a.Node(value.Addr()).Needs, a.inDoubt(a.unchecked[value.Addr()].failedOn))
}

// conditions returns what validations, preconditions or assertions read.
func (e *moduleEnv) conditions(rules []*configs.CheckRule, b *provenance.Bindings) *provenance.Set {
	var sets []*provenance.Set
	for _, rule := range rules {
		sets = append(sets, e.Expr(rule.Condition, b).All(), e.Expr(rule.ErrorMessage, b).All())
	}
	return provenance.Union(sets...).AsQuestion().As(instancedeps.Order)
}
