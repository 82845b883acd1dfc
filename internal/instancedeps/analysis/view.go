package analysis

import (
	"cmp"
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/hashicorp/terraform/internal/addrs"
	"github.com/hashicorp/terraform/internal/instancedeps"
	"github.com/hashicorp/terraform/internal/instancedeps/planned"
	"github.com/hashicorp/terraform/internal/lang"
	"github.com/hashicorp/terraform/internal/lang/provenance"
	"github.com/hashicorp/terraform/internal/lang/tentative"
	"github.com/hashicorp/terraform/internal/tfdiags"
)

// Where instances are planned on demand, what one needs must be found before that is
// planned. It is then analysed in a view: the plan as it stands, in which other instances
// may be placeholders, and resources and module calls may have no keys yet.
//
// What is unknown makes the answer wider, never narrower. So once all that an instance
// needs in a view was planned before that view, the answer is final.

// View is the state of one driver of package demand.
type View struct {
	// ID must be a new one whenever [planned.Facts.Progress] or the expander has changed.
	ID tentative.View
	Reader

	// unsettled has the groups whose needs rest on the view. It is nil after Settle.
	unsettled map[instancedeps.Addr]bool
}

// Reader evaluates in a view. It works out named values for itself.
type Reader interface {
	Scope(module addrs.ModuleInstance) *lang.Scope
	// ReadFiles has the run read the files that an expression, which may be nil, reads.
	// Stock has done so for a count or for_each by the time that it is analysed.
	ReadFiles(module addrs.ModuleInstance, expr hcl.Expression)
	// Value returns a resource or one of its instances, a module call, a local, a
	// variable or an output of the given module. It fails if evaluating that very value does.
	Value(module addrs.ModuleInstance, subject addrs.Referenceable) (val cty.Value, failed bool)
}

// NewView returns a view that is yet to be settled. It must be given its ID and Reader.
func NewView() *View { return &View{unsettled: map[instancedeps.Addr]bool{}} }

// In has f analyse in a view. If that is nil, all that f refers to must be evaluated.
func (a *Analysis) In(view *View, f func()) {
	if a.view = view; view != nil {
		a.shared.Tracker.View = view.ID
	}
	defer func() { a.view, a.shared.Tracker.View = nil, 0 }()
	f()
}

// Settle is called when a view will change no more, and has every key.
func (a *Analysis) Settle(view *View) {
	a.In(view, func() {
		a.unfilled, view.unsettled = slices.SortedFunc(maps.Keys(view.unsettled), instancedeps.Addr.Compare), nil
		a.fillGroups()
	})
}

// Fix keeps the needs of a group or named value as they are, since an instance is about
// to be planned on the strength of them.
func (a *Analysis) Fix(addr instancedeps.Addr) { a.fixed[addr] = true }

// real returns the value of a name, which final gives once it has been evaluated.
func (e *moduleEnv) real(subject addrs.Referenceable, evaluated bool, final func() (cty.Value, tfdiags.Diagnostics)) (val cty.Value, failed bool) {
	if e.analysis.view == nil || evaluated {
		return orUnknown(final()), false
	}
	e.analysis.shared.Tracker.RestOnView()
	return e.analysis.view.Value(e.addr, subject)
}

// isUnfinished reports whether a resource reads from the view.
func (e *moduleEnv) isUnfinished(addr addrs.Resource) bool {
	if e.analysis.view == nil {
		return false
	}
	block := e.analysis.Block(addr.InModule(e.config.Path))
	return block != nil && block.OnDemand && !block.Planned
}

// awaitsKeys returns, for a resource or module call that the view has no keys of, the
// set that makes its reader ask for them. Otherwise it returns nil.
func (e *moduleEnv) awaitsKeys(subject addrs.Referenceable) *provenance.Set {
	expansion := planned.Expansion{Module: e.addr}
	switch subject := subject.(type) {
	case addrs.Resource:
		if e.isUnfinished(subject) {
			expansion.Resource = e.config.Module.ResourceByAddr(subject)
		}
	case addrs.ModuleCall:
		expansion.Call = e.config.Module.ModuleCalls[subject.Name]
	}
	if e.analysis.view == nil || (expansion.Resource == nil && expansion.Call == nil) || expansion.IsIn(e.analysis.walk.Expander()) {
		return nil
	}
	e.analysis.shared.Tracker.RestOnView()
	e.analysis.unexpanded[expansion.Addr()] = expansion
	return provenance.Of(expansion.Addr(), nil)
}

// Unexpanded reports whether a need is for the keys of a Resource or Call.
func (a *Analysis) Unexpanded(addr instancedeps.Addr) (planned.Expansion, bool) {
	expansion, ok := a.unexpanded[addr]
	return expansion, ok && !expansion.IsIn(a.walk.Expander())
}

// Narrows implements [provenance.Narrower].
func (e *moduleEnv) Narrows(subject addrs.Referenceable) bool {
	switch subject := subject.(type) {
	case addrs.Resource:
		config := e.config.Module.ResourceByAddr(subject)
		return e.isUnfinished(subject) && config != nil && (config.Count != nil || config.ForEach != nil) && subject.Mode != addrs.EphemeralResourceMode &&
			e.expanded().HasResource(subject.Absolute(e.addr)) && !e.analysis.KeysUnknown(instancedeps.ResourceAddr(subject.Absolute(e.addr)))
	case addrs.ModuleCall:
		config := e.config.Module.ModuleCalls[subject.Name]
		return (e.analysis.view != nil || e.analysis.ValuesLoop) && config != nil && (config.Count != nil || config.ForEach != nil) &&
			e.expanded().HasModuleCall(subject.Absolute(e.addr)) && !e.analysis.KeysUnknown(instancedeps.CallAddr(subject.Absolute(e.addr)))
	}
	return false
}

// Narrowed implements [provenance.Narrower].
func (e *moduleEnv) Narrowed(subject addrs.Referenceable, val cty.Value, output string) *provenance.Value {
	c := provenance.Collection{Named: true}
	switch subject := subject.(type) {
	case addrs.Resource:
		abs := subject.Absolute(e.addr)
		keyType, keys, _ := e.analysis.walk.Expander().ResourceInstanceKeys(abs)
		if key, name, ok := addrs.KeyAmong(keyType, keys, val); ok {
			real, _ := e.real(subject.Instance(key), false, nil)
			v := provenance.Instance(instancedeps.InstanceAddr(abs.Instance(key)), e.family(abs, len(keys))).As(real)
			c.Members = []provenance.Member{{Name: name, Value: e.notingMarks(subject, v)}}
		}
	case addrs.ModuleCall:
		abs := subject.Absolute(e.addr)
		keyType, keys, _ := e.analysis.walk.Expander().ExpandAbsModuleCall(abs)
		if key, name, ok := addrs.KeyAmong(keyType, keys, val); ok {
			member := e.callMember(abs, key, e.callFamily(abs, len(keys)), output)
			member.Name = name
			c.Members = []provenance.Member{member}
		}
	}
	return c.Value()
}

// sketchChanges is [moduleEnv.Changes] for an instance that the view has a sketch of.
// Only planning it can tell, unless the configuration alone gives what is read.
func (a *Analysis) sketchChanges(sketch *planned.Outcome, source provenance.Source) bool {
	return !a.isConfigured(sketch.Addr.ConfigResource(), source.Path) || a.standInChanges(sketch, source)
}

// isConfigured reports whether a part of each instance of a block is an argument that
// reads no resource. No refresh and no change elsewhere can then alter its planned value.
func (a *Analysis) isConfigured(addr addrs.ConfigResource, path cty.Path) bool {
	b := a.block(addr)
	if len(path) == 0 || b.arguments == nil {
		return false
	}
	step, ok := path[0].(cty.IndexStep)
	if !ok || step.Key.Type() != cty.String {
		return false
	}
	name := step.Key.AsString()
	configured, ok := b.configured[name]
	if !ok {
		attr := b.Schema.Body.Attributes[name]
		if attr != nil && !attr.Computed && attr.NestedType == nil && (b.Config.Managed == nil || !slices.Contains(b.ignored(), name)) {
			exprs := b.arguments.Expressions(name)
			configured = len(exprs) > 0 && !a.Graph.ReadsResources(addr, exprs)
		}
		b.configured[name] = configured
	}
	return configured
}

// KeyNeeds returns what must be planned before the keys of a resource or module call can
// be relied on.
func (a *Analysis) KeyNeeds(expansion planned.Expansion) (needs []instancedeps.Need) {
	count, forEach := expansion.Arguments()
	if count == nil && forEach == nil {
		return nil
	}
	defer a.fillGroups()
	e := a.module(expansion.Module)
	a.view.ReadFiles(e.addr, cmp.Or(count, forEach))
	v := e.Expr(cmp.Or(count, forEach), nil)
	if v.IsConstant() && e.inherited == nil {
		return nil
	}
	var set *provenance.Set
	var known bool
	if count != nil {
		set, known = v.All(), v.Real() != cty.NilVal && v.Real().IsKnown()
	} else {
		set, known = v.Keys()
	}
	if !known {
		// This is all that it needs, since it may be left out on account of any.
		return a.inDoubt(provenance.Union(set, e.inherited))
	}
	// What is known in spite of a placeholder is certain. Only a sketch can mislead.
	for _, source := range a.shared.Readings(set) {
		reading, _ := a.Progress.Get(source.On)
		if source.On.Kind == instancedeps.Value || (reading.Sketch != nil && a.sketchChanges(reading.Sketch, source)) {
			needs = append(needs, instancedeps.Need{On: source.On, Role: instancedeps.Order})
		}
	}
	return needs
}

// inDoubt returns the needs of a set, all in the role Doubt.
func (a *Analysis) inDoubt(set *provenance.Set) (needs []instancedeps.Need) {
	for _, need := range a.shared.Needs(set) {
		if need.Role != instancedeps.After {
			need.Role = instancedeps.Doubt
			needs = append(needs, need)
		}
	}
	return needs
}

// ImportNeeds returns all that the import blocks of a block read.
func (a *Analysis) ImportNeeds(addr addrs.ConfigResource) []instancedeps.Need {
	defer a.fillGroups()
	e := a.module(addrs.RootModuleInstance)
	var sets []*provenance.Set
	for _, config := range a.Block(addr).Imports {
		a.view.ReadFiles(e.addr, config.ForEach)
		sets = append(sets, e.Expr(config.ForEach, nil).All())
	}
	reads := a.importReads(a.block(addr))
	for _, name := range slices.Sorted(maps.Keys(reads)) {
		sets = append(sets, reads[name])
	}
	return a.shared.Needs(provenance.Union(sets...))
}

// Update brings the needs of a group up to date with the view.
func (a *Analysis) Update(group instancedeps.Addr) {
	a.unfilled = append(a.unfilled, group)
	a.fillGroups()
}
