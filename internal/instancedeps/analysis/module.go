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
	"github.com/hashicorp/terraform/internal/lang/tentative"
	"github.com/hashicorp/terraform/internal/plans"
	"github.com/hashicorp/terraform/internal/tfdiags"
)

// moduleEnv is one module instance under analysis. It resolves each name once,
// when first asked, which the walk's order puts after the name is evaluated. In a
// view it resolves a name anew for as long as that reads what is unfinished.
type moduleEnv struct {
	analysis *Analysis
	addr     addrs.ModuleInstance
	config   *configs.Config
	scope    *lang.Scope
	*provenance.Analyzer

	// values has what each name stands for, and arguments each variable less its guards.
	values, arguments tentative.Memo[addrs.UniqueKey, *provenance.Value]
	each              tentative.Memo[hcl.Expression, map[string]*provenance.Value]
	// previews has the analyzer of each call whose arguments were looked at early.
	previews tentative.Memo[*configs.ModuleCall, *provenance.Analyzer]

	// inherited is the order that the call's meta-arguments give to everything
	// inside. callBindings are each and count in the call's arguments.
	inherited    *provenance.Set
	callBindings *provenance.Bindings
	callDiags    tfdiags.Diagnostics
}

// module returns the environment of a module instance, whose call must have expanded.
func (a *Analysis) module(addr addrs.ModuleInstance) *moduleEnv {
	name := addr.String()
	return a.modules.Get(&a.shared.Tracker, name, func() *moduleEnv {
		env := &moduleEnv{analysis: a, addr: addr, config: a.Config.DescendantForInstance(addr), scope: a.walk.Scope(addr, a.functions.results)}
		if env.Analyzer = provenance.NewAnalyzer(&a.shared, env); !addr.IsRoot() {
			a.entering[name] = env
			defer delete(a.entering, name)
			env.enter()
		}
		return env
	}, func() *moduleEnv { return a.entering[name] })
}

// enter analyses the meta-arguments of a module instance's call.
func (e *moduleEnv) enter() {
	a := e.analysis
	parentAddr, instance := e.addr.CallInstance()
	parent := a.module(parentAddr)
	call := parent.config.Module.ModuleCalls[instance.Call.Name]
	var expansion, explicit *provenance.Set
	e.callBindings, expansion = parent.repetition(call.Count, call.ForEach, instance.Key)
	if expansion.HasQuestions() {
		// each.key may come from the same question, and must not ask it again.
		answer := a.shared.Answerer(provenance.Union(expansion, parent.argumentPicks(call, e.callBindings)))
		expansion, e.callBindings = answer(expansion), e.callBindings.Through(answer)
	}
	explicit, e.callDiags = parent.dependsOn(call.DependsOn, call.DependsOnKeyed, e.callBindings)
	e.inherited = provenance.Union(parent.inherited, expansion, explicit, a.ifUnknown(instancedeps.CallAddr(parentAddr.ChildCall(call.Name))))
}

// Changes implements [provenance.Env].
func (e *moduleEnv) Changes(source provenance.Source) bool {
	if reading, _ := e.analysis.Progress.Get(source.On); reading.Sketch != nil {
		return e.analysis.sketchChanges(reading.Sketch, source)
	}
	switch o := e.analysis.Outcomes[source.On]; {
	case o == nil || !o.IsManaged():
		return false
	case o.Change != nil:
		return planned.ChangesAt(o.Change, source.Path)
	default:
		return e.analysis.standInChanges(o, source)
	}
}

// standInChanges reports whether a part of an instance's stand-in differs from its object.
func (a *Analysis) standInChanges(o *planned.Outcome, source provenance.Source) bool {
	prior, ok := a.StoredValue(o)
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
	name, isName := key.(addrs.StringKey)
	if each := e.Expr(forEach, nil).ConstantEach(keyVal); each != nil && isName {
		return b.Bind("each", each), nil
	}
	each := e.each.Get(&e.analysis.shared.Tracker, forEach, func() map[string]*provenance.Value {
		each, _ := e.Expr(forEach, nil).Each()
		return each
	}, nil)[string(name)]
	if each == nil || !isName {
		all := e.Expr(forEach, nil).All().As(instancedeps.Doubt)
		each = provenance.Object(member("key", provenance.Leaf(keyVal, all)), member("value", provenance.Leaf(cty.DynamicVal, all)))
	}
	return b.Bind("each", each), each.Existence()
}

// Resolve implements [provenance.Env].
func (e *moduleEnv) Resolve(subject addrs.Referenceable) *provenance.Value {
	switch subject := subject.(type) {
	case addrs.ResourceInstance:
		return e.instanceOf(subject.Resource, subject.Key)
	case addrs.ModuleCallInstance:
		return e.instanceOf(subject.Call, subject.Key)
	case addrs.ModuleCallInstanceOutput:
		return e.callOutput(subject)
	case addrs.Resource:
		if !e.isUnfinished(subject) && !e.analysis.isPlanned(subject.InModule(e.config.Path)) {
			return e.resource(subject)
		}
	case addrs.InputVariable:
		return e.resolveOnce(&e.values, subject, func() *provenance.Value { return e.variable(subject) }, func() *provenance.Value { return e.unguarded(subject) })
	}
	return e.resolveOnce(&e.values, subject, func() *provenance.Value {
		switch subject := subject.(type) {
		case addrs.Resource:
			return e.notingMarks(subject, e.resource(subject))
		case addrs.ModuleCall:
			return e.call(subject)
		case addrs.LocalValue:
			return e.local(subject)
		case addrs.PathAttr:
			return provenance.Leaf(orUnknown(e.scope.Data.GetPathAttr(subject, tfdiags.SourceRange{})), nil)
		case addrs.TerraformAttr:
			real := orUnknown(e.scope.Data.GetTerraformAttr(subject, tfdiags.SourceRange{}))
			return provenance.Leaf(real, unstableIf(real.IsMarked()))
		case addrs.CountAttr, addrs.ForEachAttr:
			// These are bound wherever they are valid, and Terraform refuses them elsewhere.
			return provenance.Leaf(cty.DynamicVal, nil)
		}
		return provenance.Leaf(cty.DynamicVal, provenance.Unbounded)
	}, nil)
}

// instanceOf resolves a reference to a Resource or ModuleCall with a literal key, or with none.
func (e *moduleEnv) instanceOf(subject addrs.Referenceable, key addrs.InstanceKey) *provenance.Value {
	if key != addrs.NoKey && e.Narrows(subject) {
		return e.Narrowed(subject, key.Value(), "").Traverse(keyStep(key))
	}
	return e.Resolve(subject).Traverse(keyStep(key))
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
