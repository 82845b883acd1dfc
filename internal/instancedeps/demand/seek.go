package demand

import (
	"slices"

	"github.com/hashicorp/terraform/internal/addrs"
	"github.com/hashicorp/terraform/internal/configs"
	"github.com/hashicorp/terraform/internal/instancedeps"
	"github.com/hashicorp/terraform/internal/instancedeps/planned"
)

// Filter says which instances of a block are wanted. Nil wants all.
type Filter interface {
	// MayMatch reports whether an instance of the resource may be. The keys of its
	// modules that are not known yet are [addrs.WildcardKey].
	MayMatch(resource addrs.AbsResource) bool
	Matches(instance addrs.AbsResourceInstance) bool
}

// None wants no instance, and so asks only for the keys of a block.
var None Filter = none{}

type none struct{}

func (none) MayMatch(addrs.AbsResource) bool        { return true }
func (none) Matches(addrs.AbsResourceInstance) bool { return false }

// WantBlock asks for configured instances of a block.
func (d *Driver) WantBlock(block addrs.ConfigResource, filter Filter) {
	k := key{seek, instancedeps.BlockAddr(block)}
	delete(d.tasks, k)
	d.ask(k).matches = filter
}

// WantCall asks for the keys of a module's call, in every instance of the calling module.
func (d *Driver) WantCall(module addrs.Module) {
	d.ask(key{seek, instancedeps.Addr{Kind: instancedeps.Call, Name: module.String()}}).module = module
}

// WantInstance asks for an instance, which may be in the state alone, or nowhere.
func (d *Driver) WantInstance(instance addrs.AbsResourceInstance) {
	d.ask(key{plan, instancedeps.InstanceAddr(instance)}).instance = instance
}

// WantProvider asks for a provider configuration.
func (d *Driver) WantProvider(provider instancedeps.Addr) { d.ask(key{plan, provider}) }

// WantSketched asks for each instance that has a sketch.
func (d *Driver) WantSketched() {
	for _, t := range d.all {
		if t.goal == sketch && t.addr.Kind == instancedeps.Instance {
			d.ask(key{plan, t.addr})
		}
	}
}

func (d *Driver) examineSearch(t *task) {
	if t.addr.Kind == instancedeps.Call {
		if _, missing := d.modules(t.module, func(addrs.ModuleInstance) bool { return true }); !d.await(t, missing) {
			d.end(t, false)
		}
		return
	}
	block := d.analysis.Blocks[t.addr]
	resources, missing := d.resources(block, t.matches)
	for _, resource := range resources {
		if t.matches == None {
			break
		}
		_, keys, _ := d.walk.Expander().ResourceInstanceKeys(resource)
		for _, key := range keys {
			if instance := resource.Instance(key); t.matches == nil || t.matches.Matches(instance) {
				d.WantInstance(instance)
			}
		}
	}
	if len(missing) == 0 && len(block.Imports) > 0 && (t.matches == nil || t.matches == None) {
		d.ask(key{imports, t.addr}) // which may name an instance that there is not
	}
	if !d.await(t, missing) {
		d.end(t, false)
	}
}

// resources lists a block's resources that have their keys, and asks for the keys that are
// missing on the way to the others.
func (d *Driver) resources(block *planned.Block, filter Filter) (found []addrs.AbsResource, missing []wait) {
	modules, missing := d.modules(block.Addr.Module, func(module addrs.ModuleInstance) bool {
		return filter == nil || filter.MayMatch(anyBelow(module, block.Addr))
	})
	for _, module := range modules {
		if next := d.nextStep(block, module); next.IsIn(d.walk.Expander()) {
			found = append(found, block.Addr.Absolute(module))
		} else {
			missing = append(missing, d.askKeys(next))
		}
	}
	return found, missing
}

// modules is resources for the instances of a module. It enters only those that are wanted.
func (d *Driver) modules(path addrs.Module, wanted func(addrs.ModuleInstance) bool) (found []addrs.ModuleInstance, missing []wait) {
	skips := func(module addrs.ModuleInstance) bool { return d.walk.IsOverridden(module) || !wanted(module) }
	found = slices.DeleteFunc([]addrs.ModuleInstance{addrs.RootModuleInstance}, skips)
	for _, name := range path {
		var children []addrs.ModuleInstance
		for _, module := range found {
			if call := d.call(module, name); !call.IsIn(d.walk.Expander()) {
				missing = append(missing, d.askKeys(call))
				continue
			}
			_, keys, _ := d.walk.Expander().ExpandAbsModuleCall(module.ChildCall(name))
			for _, key := range keys {
				children = append(children, module.Child(name, key))
			}
		}
		found = slices.DeleteFunc(children, skips)
	}
	return found, missing
}

func (d *Driver) call(module addrs.ModuleInstance, name string) planned.Expansion {
	return planned.Expansion{Module: module, Repetition: planned.Repetition{Call: d.analysis.Config.DescendantForInstance(module).Module.ModuleCalls[name]}}
}

// anyBelow returns a block's resource in any module instance below the given one.
func anyBelow(module addrs.ModuleInstance, block addrs.ConfigResource) addrs.AbsResource {
	for _, name := range block.Module[len(module):] {
		module = module.Child(name, addrs.WildcardKey)
	}
	return block.Absolute(module)
}

// nextStep returns what must have keys next, on the way from a module instance to a block.
func (d *Driver) nextStep(block *planned.Block, module addrs.ModuleInstance) planned.Expansion {
	if len(module) < len(block.Addr.Module) {
		return d.call(module, block.Addr.Module[len(module)])
	}
	next := planned.Expansion{Module: module}
	if next.Resource = block.Config; block.Config == nil {
		// Its configuration is to be generated.
		next.Resource = &configs.Resource{Mode: block.Addr.Resource.Mode, Type: block.Addr.Resource.Type, Name: block.Addr.Resource.Name}
	}
	return next
}

// locate reports whether an instance is configured, or else asks for the keys that will tell.
// block is nil if the configuration has none.
func (d *Driver) locate(block *planned.Block, instance addrs.AbsResourceInstance) (configured bool, missing []wait) {
	if block == nil {
		return false, nil
	}
	expanded := d.walk.Expander().AllInstances()
	for depth := range len(instance.Module) + 1 {
		module := instance.Module[:depth:depth]
		if !expanded.HasModuleInstance(module) || d.walk.IsOverridden(module) {
			return false, nil
		}
		if next := d.nextStep(block, module); !next.IsIn(d.walk.Expander()) {
			return false, []wait{d.askKeys(next)}
		}
	}
	return expanded.HasResourceInstance(instance), nil
}
