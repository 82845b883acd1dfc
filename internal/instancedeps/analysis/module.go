package analysis

import (
	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/hashicorp/terraform/internal/addrs"
	"github.com/hashicorp/terraform/internal/configs"
	"github.com/hashicorp/terraform/internal/instancedeps"
	"github.com/hashicorp/terraform/internal/instancedeps/planned"
	"github.com/hashicorp/terraform/internal/instances"
	"github.com/hashicorp/terraform/internal/lang"
	"github.com/hashicorp/terraform/internal/lang/provenance"
	"github.com/hashicorp/terraform/internal/plans"
	"github.com/hashicorp/terraform/internal/tfdiags"
)

// moduleEnv is one module instance under analysis. It resolves each name once,
// when first asked, which the walk's order puts after the name is evaluated.
type moduleEnv struct {
	analysis *Analysis
	addr     addrs.ModuleInstance
	config   *configs.Config
	scope    *lang.Scope
	*provenance.Analyzer

	values map[addrs.UniqueKey]*provenance.Value
	each   map[hcl.Expression]map[string]*provenance.Value
	// previews has the analyzer of each call whose arguments were looked at early.
	previews map[*configs.ModuleCall]*provenance.Analyzer

	// inherited is the order that the call's meta-arguments give to everything
	// inside. callBindings are each and count in the call's arguments.
	inherited    *provenance.Set
	callBindings *provenance.Bindings
	callDiags    tfdiags.Diagnostics
}

// module returns the environment of a module instance, whose call must have expanded.
func (a *Analysis) module(addr addrs.ModuleInstance) *moduleEnv {
	if env := a.modules[addr.String()]; env != nil {
		return env
	}
	env := &moduleEnv{
		analysis: a, addr: addr, config: a.Config.DescendantForInstance(addr),
		scope:  a.walk.Scope(addr, a.functions.results),
		values: map[addrs.UniqueKey]*provenance.Value{},
	}
	env.Analyzer = provenance.NewAnalyzer(&a.shared, env)
	a.modules[addr.String()] = env
	if !addr.IsRoot() {
		parentAddr, instance := addr.CallInstance()
		parent := a.module(parentAddr)
		call := parent.config.Module.ModuleCalls[instance.Call.Name]
		var expansion, explicit *provenance.Set
		env.callBindings, expansion = parent.repetition(call.Count, call.ForEach, instance.Key)
		if expansion.HasQuestions() {
			// each.key may come from the same question, and must not ask it again.
			answer := a.shared.Answerer(provenance.Union(expansion, parent.argumentPicks(call, env.callBindings)))
			expansion, env.callBindings = answer(expansion), env.callBindings.Through(answer)
		}
		explicit, env.callDiags = parent.dependsOn(call.DependsOn, call.DependsOnKeyed, env.callBindings)
		env.inherited = provenance.Union(parent.inherited, expansion, explicit, a.ifUnknown(instancedeps.CallAddr(parentAddr.ChildCall(call.Name))))
	}
	return env
}

// Changes implements [provenance.Env].
func (e *moduleEnv) Changes(source provenance.Source) bool {
	o := e.analysis.Outcomes[source.On]
	switch {
	case o == nil || !o.IsManaged():
		return false
	case o.Change != nil:
		return planned.ChangesAt(o.Change, source.Path)
	}
	// An instance that was not planned has a stand-in, which may differ from its object.
	prior, ok := e.analysis.StoredValue(o)
	change := plans.Change{Action: plans.Update, Before: prior, After: o.Value}
	return ok && o.Value != cty.NilVal && !prior.RawEquals(o.Value) && planned.ChangesAt(&plans.ResourceInstanceChange{Change: change}, source.Path)
}

func (e *moduleEnv) displayName() string {
	if e.addr.IsRoot() {
		return "the root module"
	}
	return e.addr.String()
}

func (e *moduleEnv) expanded() instances.Set { return e.analysis.walk.Expander().AllInstances() }

// repetition binds each or count for one key, and returns what that key's
// existence depends on.
func (e *moduleEnv) repetition(count, forEach hcl.Expression, key addrs.InstanceKey) (b *provenance.Bindings, order *provenance.Set) {
	member := func(name string, v *provenance.Value) provenance.Member {
		return provenance.Member{Name: name, Value: v}
	}
	keyVal := cty.DynamicVal
	if key != addrs.NoKey {
		keyVal = key.Value()
	}
	switch {
	case count != nil:
		b = b.Bind("count", provenance.Object(member("index", provenance.Leaf(keyVal, nil))))
		return b, e.Expr(count, nil).All().As(instancedeps.Order)
	case forEach == nil:
		return nil, nil
	}
	if e.each == nil {
		e.each = map[hcl.Expression]map[string]*provenance.Value{}
	}
	if _, ok := e.each[forEach]; !ok {
		e.each[forEach], _ = e.Expr(forEach, nil).Each()
	}
	name, isName := key.(addrs.StringKey)
	each := e.each[forEach][string(name)]
	if each == nil || !isName {
		all := e.Expr(forEach, nil).All().As(instancedeps.Doubt)
		each = provenance.Object(member("key", provenance.Leaf(keyVal, all)), member("value", provenance.Leaf(cty.DynamicVal, all)))
	}
	return b.Bind("each", each), each.Existence()
}

// Resolve implements [provenance.Env].
func (e *moduleEnv) Resolve(subject addrs.Referenceable) *provenance.Value {
	if v := e.values[subject.UniqueKey()]; v != nil {
		return v
	}
	var v *provenance.Value
	switch subject := subject.(type) {
	case addrs.Resource:
		if v = e.resource(subject); !e.analysis.isPlanned(subject.InModule(e.config.Path)) {
			return v
		}
		schema := e.analysis.Block(subject.InModule(e.config.Path)).Schema
		v = v.NotingMarks(schema != nil && schema.Body.ContainsSensitive())
	case addrs.ResourceInstance:
		return e.Resolve(subject.Resource).Traverse(keyStep(subject.Key))
	case addrs.ModuleCall:
		v = e.call(subject)
	case addrs.ModuleCallInstance:
		return e.Resolve(subject.Call).Traverse(keyStep(subject.Key))
	case addrs.ModuleCallInstanceOutput:
		return e.callOutput(subject)
	case addrs.LocalValue:
		v = e.local(subject)
	case addrs.InputVariable:
		v = e.variable(subject)
	case addrs.PathAttr:
		v = provenance.Leaf(orUnknown(e.scope.Data.GetPathAttr(subject, tfdiags.SourceRange{})), nil)
	case addrs.TerraformAttr:
		real := orUnknown(e.scope.Data.GetTerraformAttr(subject, tfdiags.SourceRange{}))
		v = provenance.Leaf(real, unstableIf(real.IsMarked()))
	case addrs.CountAttr, addrs.ForEachAttr:
		// These are bound wherever they are valid, and Terraform refuses them elsewhere.
		v = provenance.Leaf(cty.DynamicVal, nil)
	default:
		v = provenance.Leaf(cty.DynamicVal, provenance.Unbounded)
	}
	e.values[subject.UniqueKey()] = v
	return v
}

func keyStep(key addrs.InstanceKey) hcl.Traversal {
	if key == addrs.NoKey {
		return nil
	}
	return hcl.Traversal{hcl.TraverseIndex{Key: key.Value()}}
}

func orUnknown(val cty.Value, diags tfdiags.Diagnostics) cty.Value {
	if diags.HasErrors() || val == cty.NilVal {
		return cty.DynamicVal
	}
	return val
}

func unstableIf(condition bool) *provenance.Set {
	if condition {
		return provenance.Unstable
	}
	return nil
}

// resource returns a resource as a collection with one member for each instance.
func (e *moduleEnv) resource(addr addrs.Resource) *provenance.Value {
	abs := addr.Absolute(e.addr)
	if !e.expanded().HasResource(abs) {
		return provenance.Leaf(cty.DynamicVal, nil)
	}
	group, config := instancedeps.ResourceAddr(abs), e.config.Module.ResourceByAddr(addr)
	keyType, keys, _ := e.analysis.walk.Expander().ResourceInstanceKeys(abs)
	family := &provenance.Family{Whole: group, Size: len(keys), Block: abs.Config().String()}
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
	if !e.analysis.isPlanned(abs.Config()) {
		return v // a provisioner reads its own resource, of which nothing is known yet
	}
	real := orUnknown(e.scope.Data.GetResource(addr, tfdiags.SourceRange{}))
	if keyType == addrs.NoKeyType {
		return v.As(real)
	}
	// Without planned changes, the value follows the state and not the keys.
	if c = withoutAbsent(c, real); !real.IsKnown() || real.LengthInt() != len(c.Members) {
		return provenance.Leaf(real, provenance.Union(provenance.Of(group, family).As(instancedeps.Doubt), unstable))
	}
	return c.Value().As(real)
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
		return provenance.Leaf(cty.DynamicVal, nil)
	}
	keyType, keys, _ := e.analysis.walk.Expander().ExpandAbsModuleCall(abs)
	family := &provenance.Family{Whole: instancedeps.CallAddr(abs), Size: len(keys), Block: e.config.Path.Child(addr.Name).String()}
	if e.analysis.KeysUnknown(family.Whole) {
		return provenance.Leaf(cty.DynamicVal, provenance.Of(e.callNode(abs), family))
	}

	c := provenance.Collection{Named: keyType == addrs.StringKeyType, Length: provenance.Of(e.callNode(abs), family)}
	for _, key := range keys {
		child := e.analysis.module(abs.Instance(key))
		// Stock has whoever picks an instance wait for all of it. Whoever passes
		// it on as a value depends on all of it.
		whole := provenance.Of(child.node(), family)
		outputs := provenance.Collection{Named: true, Extra: whole.As(instancedeps.Order)}
		for name := range child.config.Module.Outputs {
			outputs.Members = append(outputs.Members, provenance.Member{Name: name, Value: child.output(name)})
		}
		name, _ := key.(addrs.StringKey)
		// So does whoever reads its key, and none of the call's outputs.
		presence := provenance.Union(child.inherited.WithoutQuestions(), whole.As(instancedeps.Shape))
		c.Members = append(c.Members, provenance.Member{Name: string(name), Key: presence, Value: outputs.Value().With(whole.As(instancedeps.After))})
	}
	v := c.Value()
	if keyType == addrs.NoKeyType {
		v = c.Members[0].Value
	}
	return v.As(orUnknown(e.scope.Data.GetModule(addr, tfdiags.SourceRange{})))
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
	case e.analysis.KeysUnknown(instancedeps.CallAddr(call)):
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
