package analysis

import (
	"fmt"
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/hashicorp/terraform/internal/addrs"
	"github.com/hashicorp/terraform/internal/instancedeps"
	"github.com/hashicorp/terraform/internal/lang/provenance"
	"github.com/hashicorp/terraform/internal/tfdiags"
)

// This file resolves the names of resources and module calls.

// resource returns a resource as a collection with one member for each instance.
func (e *moduleEnv) resource(addr addrs.Resource) *provenance.Value {
	abs := addr.Absolute(e.addr)
	if !e.expanded().HasResource(abs) {
		return provenance.Leaf(cty.DynamicVal, e.awaitsKeys(addr))
	}
	group, config := instancedeps.ResourceAddr(abs), e.config.Module.ResourceByAddr(addr)
	keyType, keys, _ := e.analysis.walk.Expander().ResourceInstanceKeys(abs)
	family := e.family(abs, len(keys))
	unstable := unstableIf(addr.Mode == addrs.EphemeralResourceMode)
	if e.analysis.KeysUnknown(group) || config == nil {
		return provenance.Leaf(cty.DynamicVal, provenance.Union(provenance.Of(group, family), unstable))
	}

	c := provenance.Collection{Named: keyType == addrs.StringKeyType, Trails: &e.analysis.shared.Trails}
	for _, key := range keys {
		v := provenance.Instance(instancedeps.InstanceAddr(abs.Instance(key)), family).With(unstable)
		name, _ := key.(addrs.StringKey)
		c.Members = append(c.Members, provenance.Member{Name: string(name), Key: v.All().As(instancedeps.Presence), Value: v})
	}
	v := c.Value()
	if keyType == addrs.NoKeyType {
		v = c.Members[0].Value
	}
	if !e.analysis.isPlanned(abs.Config()) && !e.isUnfinished(addr) {
		return v // a provisioner reads its own resource, of which nothing is known yet
	}
	real, _ := e.real(addr, !e.isUnfinished(addr), func() (cty.Value, tfdiags.Diagnostics) { return e.scope.Data.GetResource(addr, tfdiags.SourceRange{}) })
	if keyType == addrs.NoKeyType {
		return v.As(real)
	}
	// Without planned changes, the value follows the state and not the keys.
	if c = withoutAbsent(c, real); !real.IsKnown() || real.LengthInt() != len(c.Members) {
		return provenance.Leaf(real, provenance.Union(provenance.Of(group, family).As(instancedeps.Doubt), unstable))
	}
	return c.Value().As(real)
}

// family returns what the instances of a resource share. There is one for each resource,
// by which a set can tell that it has them all.
func (e *moduleEnv) family(addr addrs.AbsResource, size int) *provenance.Family {
	return e.analysis.familyOf(instancedeps.ResourceAddr(addr), size, addr.Config())
}

func (e *moduleEnv) callFamily(addr addrs.AbsModuleCall, size int) *provenance.Family {
	return e.analysis.familyOf(instancedeps.CallAddr(addr), size, e.config.Path.Child(addr.Call.Name))
}

func (a *Analysis) familyOf(whole instancedeps.Addr, size int, block fmt.Stringer) *provenance.Family {
	if a.families[whole] == nil {
		a.families[whole] = &provenance.Family{Whole: whole, Size: size, Block: block.String()}
	}
	return a.families[whole]
}

func (e *moduleEnv) notingMarks(addr addrs.Resource, v *provenance.Value) *provenance.Value {
	block := e.analysis.Block(addr.InModule(e.config.Path))
	return v.NotingMarks(block != nil && block.Schema != nil && block.Schema.Body.ContainsSensitive())
}

// withoutAbsent drops the members that a resource's value lacks. They still
// count for whoever reads all of it, or misses a key.
func withoutAbsent(c provenance.Collection, real cty.Value) provenance.Collection {
	members := c.Members
	c.Members = nil
	for i, m := range members {
		if ty := real.Type(); (ty.IsObjectType() && !ty.HasAttribute(m.Name)) || (ty.IsTupleType() && i >= ty.Length()) {
			c.Extra = provenance.Union(c.Extra, m.Key)
		} else {
			c.Members = append(c.Members, m)
		}
	}
	return c
}

// call returns a module call as a collection, whose members are the outputs of its instances.
func (e *moduleEnv) call(addr addrs.ModuleCall) *provenance.Value {
	abs := addr.Absolute(e.addr)
	if !e.expanded().HasModuleCall(abs) {
		return provenance.Leaf(cty.DynamicVal, e.awaitsCall(abs))
	}
	keyType, keys, _ := e.analysis.walk.Expander().ExpandAbsModuleCall(abs)
	family := e.callFamily(abs, len(keys))
	if e.analysis.KeysUnknown(family.Whole) {
		return provenance.Leaf(cty.DynamicVal, provenance.Of(e.callNode(abs), family))
	}

	c := provenance.Collection{Named: keyType == addrs.StringKeyType, Length: provenance.Of(e.callNode(abs), family)}
	for _, key := range keys {
		c.Members = append(c.Members, e.callMember(abs, key, family, ""))
	}
	v := c.Value()
	if keyType == addrs.NoKeyType {
		v = c.Members[0].Value
	}
	if view := e.analysis.view; view != nil {
		real, _ := view.Value(e.addr, addr) // which rests on the view only if an output does
		return v.As(real)
	}
	return v.As(orUnknown(e.scope.Data.GetModule(addr, tfdiags.SourceRange{})))
}

// awaitsCall is awaitsKeys for a module call, whose node it makes.
func (e *moduleEnv) awaitsCall(call addrs.AbsModuleCall) *provenance.Set {
	set := e.awaitsKeys(call.Call)
	if set != nil {
		e.callNode(call)
	}
	return set
}

// callMember returns one instance of a module call: with all of its outputs, or only the one named.
func (e *moduleEnv) callMember(call addrs.AbsModuleCall, key addrs.InstanceKey, family *provenance.Family, only string) provenance.Member {
	child := e.analysis.module(call.Instance(key))
	// Stock has whoever picks an instance wait for all of it. Whoever passes
	// it on as a value depends on all of it.
	whole := provenance.Of(e.analysis.moduleNode(child.addr), family)
	outputs := provenance.Collection{Named: true, Extra: whole.As(instancedeps.Order)}
	for _, name := range slices.Sorted(maps.Keys(child.config.Module.Outputs)) {
		if only == "" || only == name {
			outputs.Members = append(outputs.Members, provenance.Member{Name: name, Value: child.output(name)})
		}
	}
	name, _ := key.(addrs.StringKey)
	// So does whoever reads its key, and none of the call's outputs.
	presence := provenance.Union(child.inherited.WithoutQuestions(), whole.As(instancedeps.Shape))
	return provenance.Member{Name: string(name), Key: presence, Value: outputs.Value().With(whole.As(instancedeps.After))}
}

// callOutput resolves a reference to one output, which comes before the rest of
// the module is evaluated.
func (e *moduleEnv) callOutput(addr addrs.ModuleCallInstanceOutput) *provenance.Value {
	call := addr.Call.Call.Absolute(e.addr)
	config := e.config.Children[call.Call.Name]
	switch {
	case config == nil || config.Module.Outputs[addr.Name] == nil:
		// The name is a key, or a mistake.
		return e.Resolve(addr.Call).Traverse(hcl.Traversal{hcl.TraverseAttr{Name: addr.Name}})
	case e.analysis.KeysUnknown(instancedeps.CallAddr(call)) || e.awaitsCall(call) != nil:
		return provenance.Leaf(cty.DynamicVal, provenance.Of(instancedeps.CallAddr(call), nil))
	case e.expanded().HasModuleInstance(call.Instance(addr.Call.Key)):
		child := e.analysis.module(call.Instance(addr.Call.Key))
		if addr.Call.Key == addrs.NoKey {
			return child.output(addr.Name)
		}
		// The output waits for nothing more on this account. It only shows that an
		// element of the call is picked, which answers questions about the call's keys.
		picked := provenance.Of(instancedeps.OutputAddr(child.addr.OutputValue(addr.Name)), &provenance.Family{Block: config.Path.String()})
		return child.output(addr.Name).With(picked.As(instancedeps.After))
	}
	// There is no such instance, unless HCL converts the key or takes the name for one.
	var sets []*provenance.Set
	for _, key := range e.callKeys(call) {
		sets = append(sets, e.analysis.module(call.Instance(key)).output(addr.Name).All())
	}
	ref := &addrs.Reference{Subject: addr}
	val := e.EvalContext([]*addrs.Reference{ref}, true)
	traversal := append(hcl.Traversal{hcl.TraverseRoot{Name: "module"}, hcl.TraverseAttr{Name: call.Call.Name}}, keyStep(addr.Call.Key)...)
	if _, diags := append(traversal, hcl.TraverseAttr{Name: addr.Name}).TraverseAbs(val); diags.HasErrors() {
		return provenance.Leaf(cty.NilVal, nil)
	}
	if addr.Call.Key == addrs.NoKey {
		sets = append(sets, provenance.Of(e.callNode(call), nil))
	}
	return provenance.Leaf(cty.DynamicVal, provenance.Union(sets...).As(instancedeps.Doubt))
}

func (e *moduleEnv) callKeys(call addrs.AbsModuleCall) []addrs.InstanceKey {
	if !e.expanded().HasModuleCall(call) {
		return nil
	}
	_, keys, _ := e.analysis.walk.Expander().ExpandAbsModuleCall(call)
	return keys
}
