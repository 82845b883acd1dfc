package terraform

import (
	"fmt"
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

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
			if sets = append(sets, resolved.chooser); resolved.settled {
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
			child := e.run.module(subject.ModuleInstance(e.addr))
			return provenance.Of(child.node(), &provenance.Family{Block: child.config.Path.String()})
		}
		return e.barrier(subject.Call)
	}
	return nil
}

// hasInstance reports whether a reference with a key names an instance for sure.
func (e *moduleEnv) hasInstance(subject addrs.Referenceable) bool {
	switch subject := subject.(type) {
	case addrs.ResourceInstance:
		node := e.run.table.Nodes[instancedeps.InstanceAddr(subject.Absolute(e.addr))]
		return node != nil && !node.Removed && !e.keysUnknown(subject)
	case addrs.ModuleCallInstance:
		return e.expanded().HasModuleInstance(subject.ModuleInstance(e.addr)) && !e.keysUnknown(subject)
	case addrs.ModuleCallInstanceOutput:
		return e.hasInstance(subject.Call)
	}
	return true
}

func (e *moduleEnv) keysUnknown(subject addrs.Referenceable) bool {
	switch subject := subject.(type) {
	case addrs.ResourceInstance:
		return e.run.keysUnknown(instancedeps.ResourceAddr(subject.Resource.Absolute(e.addr)))
	case addrs.ModuleCallInstance:
		return e.run.keysUnknown(instancedeps.CallAddr(subject.Call.Absolute(e.addr)))
	case addrs.ModuleCallInstanceOutput:
		return e.keysUnknown(subject.Call)
	}
	return false
}

// checkKey refuses a computed key that names no instance.
func (e *moduleEnv) checkKey(traversal hcl.Traversal, argument string, rng hcl.Range) (diags tfdiags.Diagnostics) {
	ref, diags := addrs.ParseRef(traversal)
	if diags.HasErrors() || e.hasInstance(ref.Subject) || e.keysUnknown(ref.Subject) {
		return diags
	}
	return diags.Append(&hcl.Diagnostic{
		Severity: hcl.DiagError,
		Summary:  fmt.Sprintf("Invalid key in %s", argument),
		Detail:   fmt.Sprintf("There is no %s in %s. The key must name one of the instances in the configuration.", ref.Subject, moduleDisplayAddr(e.addr)),
		Subject:  rng.Ptr(),
	})
}

// resolvedReference is a reference with its computed keys filled in, as far as
// the first that is not settled.
type resolvedReference struct {
	traversal hcl.Traversal
	settled   bool
	chooser   *provenance.Set
}

func (e *moduleEnv) resolveKeys(expr hcl.Expression, b *provenance.Bindings) resolvedReference {
	switch expr := expr.(type) {
	case *hclsyntax.ScopeTraversalExpr:
		return resolvedReference{traversal: expr.Traversal, settled: true}
	case *hclsyntax.RelativeTraversalExpr:
		r := e.resolveKeys(expr.Source, b)
		if r.settled {
			r.traversal = slices.Concat(r.traversal, expr.Traversal)
		}
		return r
	case *hclsyntax.IndexExpr:
		r := e.resolveKeys(expr.Collection, b)
		key := e.Expr(expr.Key, b)
		r.chooser = provenance.Union(r.chooser, key.All().As(instancedeps.Order))
		val, settled := key.Settled()
		if r.settled = r.settled && settled; r.settled {
			r.traversal = append(slices.Clip(r.traversal), hcl.TraverseIndex{Key: e.asKey(r.traversal, val), SrcRange: expr.Key.Range()})
		}
		return r
	}
	return resolvedReference{}
}

// asKey converts a key as indexing the collection would.
func (e *moduleEnv) asKey(collection hcl.Traversal, key cty.Value) cty.Value {
	ref, diags := addrs.ParseRef(collection)
	if diags.HasErrors() || len(ref.Remaining) > 0 {
		return key
	}
	var count hcl.Expression
	if resource, ok := ref.Subject.(addrs.Resource); ok && e.config.Module.ResourceByAddr(resource) != nil {
		count = e.config.Module.ResourceByAddr(resource).Count
	} else if call, ok := ref.Subject.(addrs.ModuleCall); ok && e.config.Module.ModuleCalls[call.Name] != nil {
		count = e.config.Module.ModuleCalls[call.Name].Count
	} else {
		return key
	}
	ty := cty.String
	if count != nil {
		ty = cty.Number
	}
	if converted, err := convert.Convert(key, ty); err == nil {
		return converted
	}
	return key
}

// group gives a node its needs, the first time that it is asked for.
func (e *moduleEnv) group(addr instancedeps.Addr, needs func() (members []instancedeps.Addr, more *provenance.Set)) instancedeps.Addr {
	if !e.run.grouped[addr] {
		e.run.grouped[addr] = true
		members, more := needs()
		e.run.addNeeds(addr, provenance.Union(provenance.OfAll(members), more).As(instancedeps.Order))
	}
	return addr
}

// barrierNode returns the node for all of a resource, removed keys included.
func (e *moduleEnv) barrierNode(addr addrs.Resource) instancedeps.Addr {
	abs, config := addr.Absolute(e.addr), e.config.Module.ResourceByAddr(addr)
	return e.group(instancedeps.BarrierAddr(abs), func() ([]instancedeps.Addr, *provenance.Set) {
		whole := instancedeps.ResourceAddr(abs)
		members := append(e.run.removedUnder(whole), whole)
		if config == nil || len(e.run.node(whole).Needs) > 0 {
			return members, nil
		}
		return members, e.throughEmpty(config.Count, config.ForEach, config.DependsOn)
	})
}

// throughEmpty keeps a chain of depends_on whole where a link has no instances.
func (e *moduleEnv) throughEmpty(count, forEach hcl.Expression, dependsOn []hcl.Traversal) *provenance.Set {
	explicit, _ := e.dependsOn(dependsOn, nil, nil)
	return provenance.Union(explicit, e.Expr(count, nil).All(), e.Expr(forEach, nil).All())
}

func (e *moduleEnv) callNode(call addrs.AbsModuleCall) instancedeps.Addr {
	addr := instancedeps.CallAddr(call)
	return e.group(addr, func() ([]instancedeps.Addr, *provenance.Set) {
		members, keys := e.run.removedUnder(addr), e.callKeys(call)
		for _, key := range keys {
			members = append(members, e.run.module(call.Instance(key)).node())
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
		members, sets := e.run.removedUnder(addr), []*provenance.Set{e.inherited}
		if e.overridden() {
			return members, e.inherited
		}
		for _, resource := range moduleResources(e.config.Module) {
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
func (r *planRun) removedUnder(group instancedeps.Addr) []instancedeps.Addr {
	if r.stateGroups == nil {
		r.stateGroups = map[instancedeps.Addr][]instancedeps.Addr{}
		for applied := range r.input.Objects() {
			instance, module := instancedeps.InstanceAddr(applied.Addr), applied.Addr.Module
			groups := []instancedeps.Addr{instancedeps.ResourceAddr(applied.Addr.ContainingResource())}
			for i, step := range module {
				groups = append(groups, instancedeps.ModuleAddr(module[:i+1]), instancedeps.CallAddr(module[:i].ChildCall(step.Name)))
			}
			for _, g := range groups {
				r.stateGroups[g] = append(r.stateGroups[g], instance)
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(r.stateGroups[group]), func(instance instancedeps.Addr) bool {
		return r.table.Nodes[instance] != nil && !r.table.Nodes[instance].Removed
	})
}
