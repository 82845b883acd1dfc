package analysis

import (
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/hashicorp/terraform/internal/addrs"
	"github.com/hashicorp/terraform/internal/instancedeps"
	"github.com/hashicorp/terraform/internal/lang/provenance"
	"github.com/hashicorp/terraform/internal/tfdiags"
)

// Instance is what an instance's block says of it, beyond its node in the table.
type Instance struct {
	Triggers []Trigger
	// Diags has the errors in its depends_on.
	Diags tfdiags.Diagnostics
	// OwnNeeds has, in a knot, the need of its arguments and conditions for the instance itself.
	// The table leaves that out, since a provisioner may well read its own instance.
	OwnNeeds []instancedeps.Need

	parts     []provenance.Part
	arguments *provenance.Set
	shared    *provenance.Shared
}

// Arguments lists the parts of instances whose values the provider is given.
func (i *Instance) Arguments() []provenance.Source { return i.shared.Attributes(i.arguments) }

// Argument is Arguments, for one argument or type of nested block.
func (i *Instance) Argument(name string) []provenance.Source {
	return i.shared.Attributes(provenance.Whole(slices.DeleteFunc(slices.Clone(i.parts), func(part provenance.Part) bool { return part.Name != name })))
}

// ArgumentNames lists the arguments and types of nested block that are written.
func (i *Instance) ArgumentNames() (names []string) {
	for _, part := range i.parts {
		names = append(names, part.Name)
	}
	return names
}

// AddInstance puts a configured instance into the table.
func (a *Analysis) AddInstance(instance addrs.AbsResourceInstance, provider addrs.AbsProviderConfig) *Instance {
	defer a.fillGroups()
	addr, resource := instancedeps.InstanceAddr(instance), instancedeps.ResourceAddr(instance.ContainingResource())
	env, block, result := a.module(instance.Module), a.block(instance.ConfigResource()), &Instance{shared: &a.shared}
	// order has all that the instance follows without passing it to its provider.
	order := []*provenance.Set{env.inherited, a.ifUnknown(resource), a.importedFrom(block, instance)}
	var conditions *provenance.Set

	if config := block.Config; block.arguments != nil {
		b, expansion := env.repetition(config.Count, config.ForEach, instance.Resource.Key)
		b = b.Bind("self", provenance.Leaf(cty.DynamicVal, nil))
		result.parts = env.Parts(block.arguments, b)
		result.arguments = provenance.Whole(result.parts)
		var explicit *provenance.Set
		explicit, result.Diags = env.dependsOn(config.DependsOn, config.DependsOnKeyed, b)
		conditions = env.conditions(slices.Concat(config.Preconditions, config.Postconditions), b)
		order = append(order, expansion, explicit, conditions)
		for _, body := range block.provisioners {
			order = append(order, env.Later().Body(body, b))
		}
		for _, expr := range config.TriggersReplacement {
			t := env.trigger(expr, b)
			result.Triggers, order = append(result.Triggers, t), append(order, t.order)
		}
		if config.Managed != nil {
			order = append(order, env.Expr(config.Managed.ReplaceOnChange, b).All(), env.Expr(config.Managed.MaxParallel, nil).All())
		}
		for _, ref := range block.unvisited {
			order = append(order, env.Resolve(ref.Subject).All())
		}
	}

	if block.Knot > 0 {
		result.OwnNeeds = slices.DeleteFunc(a.shared.Needs(provenance.Union(result.arguments, conditions)), func(need instancedeps.Need) bool {
			return need.On != addr || need.Role >= instancedeps.ThisRun
		})
	}
	*a.Node(addr) = instancedeps.Node{Instance: instance, Retains: block.retains}
	a.setNeeds(addr, a.widened(provenance.Union(result.arguments, provenance.Union(order...).As(instancedeps.Order)), func() []instancedeps.Addr {
		return append(a.blockNodes(a.Graph.Behind(block.Addr)), a.UnknownCallsAbove(block.Addr.Module)...)
	}))
	a.needProvider(addr, provider)
	if a.KeysUnknown(resource) {
		a.addNeeds(addr, a.ifUnknown(resource)) // which the mode PerResource has dropped
	}
	return result
}

// AddRemoved puts into the table the instance of an orphan or of a deposed object.
// An instance that is configured too must have been added already, or be added later.
func (a *Analysis) AddRemoved(instance addrs.AbsResourceInstance, key addrs.DeposedKey, provider addrs.AbsProviderConfig) {
	addr, block := instancedeps.InstanceAddr(instance), instancedeps.BlockAddr(instance.ConfigResource())
	if a.Table.Nodes[addr] == nil {
		*a.Node(addr) = instancedeps.Node{Instance: instance, Removed: true}
		a.needProvider(addr, provider)
		a.membersOfBlock[block] = append(a.membersOfBlock[block], addr)
	}
	if key == addrs.NotDeposed {
		a.addNeeds(addr, provenance.OfAll(a.UnknownGroupsOver(instance)).As(instancedeps.Order))
	}
}

func (a *Analysis) needProvider(addr instancedeps.Addr, provider addrs.AbsProviderConfig) {
	if provider.Provider.Type != "" {
		a.addNeeds(addr, provenance.Of(instancedeps.ProviderAddr(provider), nil).As(instancedeps.Order))
	}
}

// AddResource is called when a resource has its keys. It gives the resource its node,
// which needs its instances, and each of those that is yet to be added a node without needs.
func (a *Analysis) AddResource(resource addrs.AbsResource) {
	node, block := a.Node(instancedeps.ResourceAddr(resource)), instancedeps.BlockAddr(resource.Config())
	_, keys, _ := a.walk.Expander().ResourceInstanceKeys(resource)
	for _, key := range keys {
		addr := instancedeps.InstanceAddr(resource.Instance(key))
		node.Needs = append(node.Needs, instancedeps.Need{On: addr})
		if b := a.Blocks[block]; b.OnDemand && b.Config != nil {
			*a.Node(addr) = instancedeps.Node{Instance: resource.Instance(key)}
		}
	}
	a.membersOfBlock[block] = append(a.membersOfBlock[block], instancedeps.ResourceAddr(resource))
}

// FinishBlock is called when all instances of a block are planned, unless that was on demand.
func (a *Analysis) FinishBlock(addr addrs.ConfigResource) {
	expander := a.walk.Expander()
	for _, module := range expander.ExpandModule(addr.Module, false) {
		if resource := addr.Absolute(module); expander.AllInstances().HasResource(resource) {
			a.AddResource(resource)
		}
	}
	a.Block(addr).Planned = true
}
