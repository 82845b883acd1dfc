package planned

import (
	"slices"

	"github.com/hashicorp/hcl/v2"

	"github.com/hashicorp/terraform/internal/addrs"
	"github.com/hashicorp/terraform/internal/configs"
	"github.com/hashicorp/terraform/internal/instancedeps"
)

// Repetition is a count or for_each, with the resource or module call that it
// belongs to. One of Resource and Call is nil.
type Repetition struct {
	Resource *configs.Resource
	Call     *configs.ModuleCall
	// Argument is DeferredForCount or DeferredForEach.
	Argument instancedeps.DeferralReason
}

// Group returns the Resource or Call address of its instances in one module instance.
func (r Repetition) Group(module addrs.ModuleInstance) instancedeps.Addr {
	if r.Call != nil {
		return instancedeps.CallAddr(module.ChildCall(r.Call.Name))
	}
	return instancedeps.ResourceAddr(r.Resource.Addr().Absolute(module))
}

// UnknownKeys is a count or for_each that is unknown in one module instance, and
// that the plan goes on without.
//
// It expands to the keys that are in the state, so that no existing instance is
// taken for an orphan. They are all left out, and the group reads as unknown.
type UnknownKeys struct {
	Repetition
	Module addrs.ModuleInstance
	// Deferral is nil if the cause is an exclusion or an error, or lies in an
	// enclosing call.
	Deferral *instancedeps.Deferral
}

// MayMatch reports whether a pattern could match something in the group.
func (k *UnknownKeys) MayMatch(p instancedeps.Pattern) bool {
	if k.Call != nil {
		return p.MatchesCall(k.Module.ChildCall(k.Call.Name))
	}
	return p.MatchesResource(k.Resource.Addr().Absolute(k.Module))
}

// Partial returns the unknown instances of a block, if it lies in the group.
func (k *UnknownKeys) Partial(block addrs.ConfigResource) (addrs.PartialExpandedResource, bool) {
	if k.Call == nil {
		return k.Module.UnexpandedResource(block.Resource), block.Equal(k.Resource.Addr().InModule(k.Module.Module()))
	}
	called := k.Module.Module().Child(k.Call.Name)
	if !called.TargetContains(block) {
		return addrs.PartialExpandedResource{}, false
	}
	module := k.Module.UnexpandedChild(addrs.ModuleCall{Name: k.Call.Name})
	for _, name := range block.Module[len(called):] {
		module = module.Child(addrs.ModuleCall{Name: name})
	}
	return module.Resource(block.Resource), true
}

// AddUnknownKeys notes a group whose keys are unknown. Its node must have its
// needs. at is where the argument stands. own says whether an exclusion names all of
// the group, and whether the argument has an error. The result is true if stock's error stands.
func (f *Facts) AddUnknownKeys(keys *UnknownKeys, at hcl.Range, own Blockers) (refused bool) {
	group := keys.Group(keys.Module)
	f.Node(group).Unknown = true
	b := f.Upstream(group)
	b.Excluded = b.Excluded || own.Excluded
	switch {
	case b.Excluded || b.Failed || f.UnderUnknownKeys(addrs.AbsResourceInstance{Module: keys.Module}):
	case own.Failed:
		b.Failed, refused = true, true
	case f.DeferralAllowed:
		keys.Deferral = &instancedeps.Deferral{
			Addr: group.Label(), Reason: keys.Argument, Because: f.BehindUnknown(group), File: at.Filename, Line: at.Start.Line,
		}
		b.DeferredBy = []string{keys.Deferral.Addr}
	case !f.PreDestroyRefresh:
		b.Failed, refused = true, true
	}
	f.blockers[group] = b
	f.unknown.Store(group, keys)
	return refused
}

// KeysUnknown reports whether a Resource or Call has unknown keys. It is safe for concurrent use.
func (f *Facts) KeysUnknown(group instancedeps.Addr) bool {
	_, ok := f.unknown.Load(group)
	return ok
}

// UnknownGroups returns every Resource and Call that has unknown keys.
func (f *Facts) UnknownGroups() map[instancedeps.Addr]*UnknownKeys {
	groups := map[instancedeps.Addr]*UnknownKeys{}
	for group, keys := range f.unknown.Range {
		groups[group.(instancedeps.Addr)] = keys.(*UnknownKeys)
	}
	return groups
}

// UnknownGroupsOver lists the groups with unknown keys that an instance lies in.
// It is safe for concurrent use.
func (f *Facts) UnknownGroupsOver(addr addrs.AbsResourceInstance) []instancedeps.Addr {
	if !f.MayLeaveOut() {
		return nil
	}
	groups := []instancedeps.Addr{instancedeps.ResourceAddr(addr.ContainingResource())}
	for i, step := range addr.Module {
		groups = append(groups, instancedeps.CallAddr(addr.Module[:i].ChildCall(step.Name)))
	}
	return slices.DeleteFunc(groups, func(group instancedeps.Addr) bool { return !f.KeysUnknown(group) })
}

// UnderUnknownKeys reports whether an instance lies in any such group.
func (f *Facts) UnderUnknownKeys(addr addrs.AbsResourceInstance) bool {
	return len(f.UnknownGroupsOver(addr)) > 0
}

// UnknownCallsAbove lists the calls with unknown keys that lead to a module.
func (f *Facts) UnknownCallsAbove(module addrs.Module) []instancedeps.Addr {
	var calls []instancedeps.Addr
	for group, keys := range f.UnknownGroups() {
		if keys.Call != nil && keys.Module.Module().Child(keys.Call.Name).TargetContains(module) {
			calls = append(calls, group)
		}
	}
	return calls
}

// BehindUnknown names the instances that a node's unknown value waits for, or
// else gives the fallback.
func (f *Facts) BehindUnknown(addr instancedeps.Addr, fallback ...string) []string {
	var causes []string
	instancedeps.Closure(func(a instancedeps.Addr) []instancedeps.Addr {
		o, node := f.Outcomes[a], f.Table.Nodes[a]
		switch {
		case a == addr:
		case f.KeysUnknown(a):
			causes = append(causes, a.Label())
			return nil
		case o != nil && o.IsPending():
			causes = append(causes, a.Name)
			return nil
		case node == nil || (o != nil && o.Mode() != addrs.EphemeralResourceMode):
			return nil
		}
		return node.Dependencies()
	}, addr)
	if len(causes) == 0 {
		return fallback
	}
	return causes
}
