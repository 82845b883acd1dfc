package analysis

import (
	"cmp"
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/hashicorp/terraform/internal/addrs"
	"github.com/hashicorp/terraform/internal/configs"
	"github.com/hashicorp/terraform/internal/instancedeps"
	"github.com/hashicorp/terraform/internal/lang/provenance"
	"github.com/hashicorp/terraform/internal/tfdiags"
)

// dependsOn returns the order that a depends_on argument gives.
func (e *moduleEnv) dependsOn(entries []hcl.Traversal, keyed map[int]hcl.Expression, b *provenance.Bindings) (*provenance.Set, tfdiags.Diagnostics) {
	var sets []*provenance.Set
	var diags tfdiags.Diagnostics
	for i, traversal := range entries {
		expr, turns := keyed[i], []*provenance.Bindings{b}
		if loop, ok := expr.(*hclsyntax.ForExpr); ok {
			var chooser *provenance.Set
			var known bool
			turns, chooser, known = e.Iterations(loop, b)
			if sets, expr = append(sets, chooser), loop.ValExpr; !known {
				sets, diags = append(sets, e.entry(traversal).Via(provenance.Widened(instancedeps.ByUnknownKey, "", loop.Range()))), diags.Append(e.checkLoop(loop, b))
			}
		}
		for _, b := range turns {
			resolved := e.resolveKeys(expr, b)
			switch sets = append(sets, resolved.chooser); {
			case resolved.complete:
				sets, diags = append(sets, e.entry(resolved.traversal)), diags.Append(e.checkKey(resolved.traversal, "depends_on", expr.Range()))
			case expr != nil:
				sets = append(sets, e.entry(traversal).Via(provenance.Widened(instancedeps.ByUnknownKey, "", expr.Range())))
			default:
				sets = append(sets, e.entry(traversal))
			}
		}
	}
	return provenance.Union(sets...).As(instancedeps.Order), diags
}

// entry returns the set for one entry of depends_on, whose keys are all literal.
func (e *moduleEnv) entry(traversal hcl.Traversal) *provenance.Set {
	ref, diags := addrs.ParseRef(traversal)
	if diags.HasErrors() {
		return nil
	}
	set := e.barrier(ref.Subject)
	if set == nil {
		return e.Traversal(traversal, nil).All()
	}
	return set.Via(provenance.Widened(instancedeps.ByDependsOn, "depends_on", traversal.SourceRange())).Via(provenance.Reference(traversal, ref))
}

// checkLoop refuses a for expression in depends_on that has nothing to go through.
func (e *moduleEnv) checkLoop(loop *hclsyntax.ForExpr, b *provenance.Bindings) (diags tfdiags.Diagnostics) {
	real := e.Expr(loop.CollExpr, b).Real()
	if real != cty.NilVal {
		if real, _ = real.Unmark(); !real.IsKnown() || (!real.IsNull() && real.CanIterateElements()) {
			return nil
		}
	}
	return diags.Append(&hcl.Diagnostic{
		Severity: hcl.DiagError,
		Summary:  "Invalid for expression in depends_on",
		Detail:   "This must give a list, set or map for every instance, but for one it is null, has another type or cannot be evaluated. For an instance that depends on none, give an empty list.",
		Subject:  loop.CollExpr.Range().Ptr(),
	})
}

// barrier returns the set for naming a resource or module, or nil for anything
// else. As in stock, a literal key that names no instance means the whole.
func (e *moduleEnv) barrier(subject addrs.Referenceable) *provenance.Set {
	switch subject := subject.(type) {
	case addrs.Resource:
		return provenance.Of(e.barrierNode(subject), &provenance.Family{Block: subject.InModule(e.config.Path).String()})
	case addrs.ResourceInstance:
		if e.hasInstance(subject) {
			return e.Resolve(subject).All()
		}
		return cmp.Or(e.awaitsKeys(subject.Resource), e.barrier(subject.Resource))
	case addrs.ModuleCall:
		return provenance.Of(e.callNode(subject.Absolute(e.addr)), &provenance.Family{Block: e.config.Path.Child(subject.Name).String()})
	case addrs.ModuleCallInstance:
		if e.hasInstance(subject) {
			return provenance.Of(e.analysis.moduleNode(subject.ModuleInstance(e.addr)), &provenance.Family{Block: e.config.Path.Child(subject.Call.Name).String()})
		}
		return cmp.Or(e.awaitsCall(subject.Call.Absolute(e.addr)), e.barrier(subject.Call))
	}
	return nil
}

// barrierNode returns the node for all of a resource, removed keys included.
func (e *moduleEnv) barrierNode(addr addrs.Resource) instancedeps.Addr {
	abs, config := addr.Absolute(e.addr), e.config.Module.ResourceByAddr(addr)
	return e.analysis.group(instancedeps.BarrierAddr(abs), func() ([]instancedeps.Addr, *provenance.Set) {
		e, whole := e.analysis.module(e.addr), instancedeps.ResourceAddr(abs)
		members := append(e.analysis.removedUnder(whole), whole)
		if config == nil || e.awaitsKeys(addr) != nil || len(e.analysis.Node(whole).Needs) > 0 {
			return members, nil
		}
		return members, e.throughEmpty(config.Count, config.ForEach, config.DependsOn)
	})
}

// throughEmpty keeps a chain of depends_on whole where a link has no instances. A question
// in its count or for_each asks for order on behalf of those instances, and so for none.
func (e *moduleEnv) throughEmpty(count, forEach hcl.Expression, dependsOn []hcl.Traversal) *provenance.Set {
	explicit, _ := e.dependsOn(dependsOn, nil, nil)
	return provenance.Union(explicit, provenance.Union(e.Expr(count, nil).All(), e.Expr(forEach, nil).All()).WithoutQuestions())
}

func (e *moduleEnv) callNode(call addrs.AbsModuleCall) instancedeps.Addr {
	addr := instancedeps.CallAddr(call)
	e.awaitsKeys(call.Call)
	return e.analysis.group(addr, func() ([]instancedeps.Addr, *provenance.Set) {
		e := e.analysis.module(e.addr)
		if e.awaitsKeys(call.Call) != nil {
			return nil, nil
		}
		members, keys := e.analysis.removedUnder(addr), e.callKeys(call)
		for _, key := range keys {
			members = append(members, e.analysis.moduleNode(call.Instance(key)))
		}
		if config := e.config.Module.ModuleCalls[call.Call.Name]; len(keys) == 0 && config != nil {
			return members, e.throughEmpty(config.Count, config.ForEach, config.DependsOn)
		}
		return members, nil
	})
}

// moduleNode returns the node for a whole module instance. What is passed in counts
// even if no resource reads it, since that is a common way to ask for order.
func (a *Analysis) moduleNode(module addrs.ModuleInstance) instancedeps.Addr {
	addr := instancedeps.ModuleAddr(module)
	return a.group(addr, func() ([]instancedeps.Addr, *provenance.Set) {
		e := a.module(module)
		members, sets := e.analysis.removedUnder(addr), []*provenance.Set{e.inherited}
		if e.analysis.walk.IsOverridden(e.addr) {
			return members, e.inherited
		}
		for _, resource := range e.config.Module.AllResources() {
			if _, inCheck := resource.Container.(*configs.Check); !inCheck {
				members = append(members, e.barrierNode(resource.Addr()))
			}
		}
		for name := range e.config.Module.ModuleCalls {
			members = append(members, e.callNode(e.addr.ChildCall(name)))
		}
		// In order, so that an instance behind two of them always has the same trail.
		for _, name := range slices.Sorted(maps.Keys(e.config.Module.Variables)) {
			sets = append(sets, e.Resolve(addrs.InputVariable{Name: name}).All())
		}
		for _, name := range slices.Sorted(maps.Keys(e.config.Module.Outputs)) {
			sets = append(sets, e.output(name).All())
		}
		return members, provenance.Union(sets...)
	})
}

// removedUnder lists the instances of a Resource, Module or Call that are in the
// state alone. All of the group must have been planned. In a view it lists those too
// whose resource has no keys yet.
func (a *Analysis) removedUnder(group instancedeps.Addr) []instancedeps.Addr {
	if a.stateGroups == nil {
		a.stateGroups = map[instancedeps.Addr][]instancedeps.Addr{}
		for object := range a.Input.Objects() {
			instance, module := instancedeps.InstanceAddr(object.Addr), object.Addr.Module
			groups := []instancedeps.Addr{instancedeps.ResourceAddr(object.Addr.ContainingResource())}
			for i, step := range module {
				groups = append(groups, instancedeps.ModuleAddr(module[:i+1]), instancedeps.CallAddr(module[:i].ChildCall(step.Name)))
			}
			for _, g := range groups {
				a.stateGroups[g] = append(a.stateGroups[g], instance)
			}
		}
	}
	removed := slices.DeleteFunc(slices.Clone(a.stateGroups[group]), func(instance instancedeps.Addr) bool {
		return a.Table.Nodes[instance] != nil && !a.Table.Nodes[instance].Removed
	})
	if len(removed) > 0 {
		a.shared.Tracker.RestOnView()
	}
	return removed
}
