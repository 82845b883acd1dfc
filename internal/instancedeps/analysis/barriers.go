package analysis

import (
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"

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
		if expr := keyed[i]; expr != nil {
			resolved := e.resolveKeys(expr, b)
			if sets = append(sets, resolved.chooser); resolved.complete {
				traversal = resolved.traversal
				diags = diags.Append(e.checkKey(traversal, "depends_on", expr.Range()))
			}
		}
		ref, refDiags := addrs.ParseRef(traversal)
		if refDiags.HasErrors() {
			continue
		}
		set := e.barrier(ref.Subject)
		if set == nil {
			set = e.Traversal(traversal, nil).All()
		} else {
			rng := traversal.SourceRange()
			set = set.Via(provenance.Widened(instancedeps.ByDependsOn, "depends_on", rng)).Via(provenance.Reference(traversal, ref))
		}
		sets = append(sets, set)
	}
	return provenance.Union(sets...).As(instancedeps.Order), diags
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
		return e.barrier(subject.Resource)
	case addrs.ModuleCall:
		return provenance.Of(e.callNode(subject.Absolute(e.addr)), &provenance.Family{Block: e.config.Path.Child(subject.Name).String()})
	case addrs.ModuleCallInstance:
		if e.hasInstance(subject) {
			child := e.analysis.module(subject.ModuleInstance(e.addr))
			return provenance.Of(child.node(), &provenance.Family{Block: child.config.Path.String()})
		}
		return e.barrier(subject.Call)
	}
	return nil
}

// group gives a node its needs, the first time that it is asked for.
func (e *moduleEnv) group(addr instancedeps.Addr, needs func() (members []instancedeps.Addr, more *provenance.Set)) instancedeps.Addr {
	if !e.analysis.grouped[addr] {
		e.analysis.grouped[addr] = true
		members, more := needs()
		e.analysis.addNeeds(addr, provenance.Union(provenance.OfAll(members), more).As(instancedeps.Order))
	}
	return addr
}

// barrierNode returns the node for all of a resource, removed keys included.
func (e *moduleEnv) barrierNode(addr addrs.Resource) instancedeps.Addr {
	abs, config := addr.Absolute(e.addr), e.config.Module.ResourceByAddr(addr)
	return e.group(instancedeps.BarrierAddr(abs), func() ([]instancedeps.Addr, *provenance.Set) {
		whole := instancedeps.ResourceAddr(abs)
		members := append(e.analysis.removedUnder(whole), whole)
		if config == nil || len(e.analysis.Node(whole).Needs) > 0 {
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
	return e.group(addr, func() ([]instancedeps.Addr, *provenance.Set) {
		members, keys := e.analysis.removedUnder(addr), e.callKeys(call)
		for _, key := range keys {
			members = append(members, e.analysis.module(call.Instance(key)).node())
		}
		if config := e.config.Module.ModuleCalls[call.Call.Name]; len(keys) == 0 && config != nil {
			return members, e.throughEmpty(config.Count, config.ForEach, config.DependsOn)
		}
		return members, nil
	})
}

// node returns the node for the whole module instance. What is passed in counts
// even if no resource reads it, since that is a common way to ask for order.
func (e *moduleEnv) node() instancedeps.Addr {
	addr := instancedeps.ModuleAddr(e.addr)
	return e.group(addr, func() ([]instancedeps.Addr, *provenance.Set) {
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
// state alone. All of the group must have been planned.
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
	return slices.DeleteFunc(slices.Clone(a.stateGroups[group]), func(instance instancedeps.Addr) bool {
		return a.Table.Nodes[instance] != nil && !a.Table.Nodes[instance].Removed
	})
}
