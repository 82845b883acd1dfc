package explain

import (
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/terraform/internal/addrs"
	"github.com/hashicorp/terraform/internal/instancedeps"
)

// Plan is what a graph is made from.
type Plan struct {
	Table *instancedeps.Table
	// History has the state's records, after moves.
	History *instancedeps.History
	// Actions lacks the instances that have no change.
	Actions map[instancedeps.Addr]Action
	Destroy bool
}

// link is an edge of the graph under construction.
type link struct {
	on    instancedeps.Addr
	role  role
	trail *instancedeps.Trail
	wide  bool
	// unrecorded is set if it comes from stock's list of whole resources.
	unrecorded bool
}

type builder struct {
	Plan
	entries   instancedeps.Entries
	instances map[instancedeps.Addr]addrs.AbsResourceInstance
	// members lists the instances of each Resource and Block, removed ones included.
	members map[instancedeps.Addr][]instancedeps.Addr
	links   map[instancedeps.Addr][]link
	// disagreements is keyed by instance.
	disagreements map[instancedeps.Addr]*disagreement
}

// New builds the graph of a plan.
func New(p Plan) *Graph {
	b := &builder{
		Plan:          p,
		instances:     map[instancedeps.Addr]addrs.AbsResourceInstance{},
		members:       map[instancedeps.Addr][]instancedeps.Addr{},
		links:         map[instancedeps.Addr][]link{},
		disagreements: map[instancedeps.Addr]*disagreement{},
	}
	b.indexInstances()
	b.linkTable()
	for addr := range b.instances {
		b.linkState(addr)
	}
	b.prune()

	g := &Graph{nodes: b.assemble(), destroy: p.Destroy, causes: p.Table.Causes}
	switch {
	case p.Destroy:
		g.notes = append(g.notes, "A destroy plan goes by the state, which has no source lines.")
	case p.Table.Selective:
		g.notes = append(g.notes, "The plan is partial. For resources that it did not look at, only the state's dependencies are shown.")
	}
	if p.Table.Mode == instancedeps.PerResource {
		g.notes = append(g.notes, "With TF_DEPENDENCIES=resource, every dependency is on a whole resource and has no source line.")
	}
	return g
}

func (b *builder) indexInstances() {
	for _, object := range b.History.Objects {
		b.instances[instancedeps.InstanceAddr(object.Addr)] = object.Addr
	}
	// A destroy also follows the data sources that records name and the state has dropped.
	for addr, instance := range b.History.Instances {
		if b.Destroy && instance.Resource.Resource.Mode == addrs.DataResourceMode {
			b.instances[addr] = instance
		}
	}
	for addr, node := range b.Table.Nodes {
		if addr.Kind == instancedeps.Instance {
			b.instances[addr] = node.Instance
		}
	}
	for addr, instance := range b.instances {
		resource, block := instancedeps.ResourceAddr(instance.ContainingResource()), instancedeps.BlockAddr(instance.ConfigResource())
		b.members[resource], b.members[block] = append(b.members[resource], addr), append(b.members[block], addr)
	}
}

func (b *builder) configured(addr instancedeps.Addr) bool {
	node := b.Table.Nodes[addr]
	return node != nil && !node.Removed
}

func (b *builder) unknown(addr instancedeps.Addr) bool {
	return b.configured(addr) && b.Table.Nodes[addr].Unknown
}

var roles = map[instancedeps.Role]role{
	instancedeps.Argument: argument, instancedeps.Doubt: possible, instancedeps.Order: order, instancedeps.ThisRun: order,
}

// linkTable leaves out Value nodes, since whoever reads a value needs what is
// behind it directly.
func (b *builder) linkTable() {
	needsOf := b.Table.NeedsInFull()
	for addr, node := range b.Table.Nodes {
		// A Block of the root module is the same as its Barrier, which whole provides.
		if addr.Kind == instancedeps.Value || addr.Kind == instancedeps.Common || addr.Kind == instancedeps.Block && inRoot(addr) {
			continue
		}
		b.links[addr] = []link{}
		for _, need := range needsOf(node) {
			l := link{on: need.On, role: roles[need.Role], trail: need.Trail}
			switch {
			case need.Role == instancedeps.After:
				continue
			case need.Trail == nil && b.unknown(need.On) && (addr.Kind == instancedeps.Instance || addr.Kind == instancedeps.Module):
				continue // this only says that it lies in the group
			case need.Trail == nil && addr.IsGroup():
				l.role = member
			}
			b.links[addr] = append(b.links[addr], l)
		}
	}
	for _, addr := range slices.Collect(maps.Keys(b.links)) {
		links := b.bundle(b.links[addr])
		for i, l := range links {
			if l.on.Kind == instancedeps.Block {
				links[i].on = b.whole(l.on)
			}
		}
		b.links[addr] = links
	}
}

// bundle finds the links that one expression gave by taking a collection whole.
// Where they cover a block in all its module instances, one link replaces them.
func (b *builder) bundle(links []link) []link {
	type origin struct {
		trail *instancedeps.Trail
		block instancedeps.Addr
	}
	type tally struct {
		block            instancedeps.Addr
		links, instances int
		module           addrs.ModuleInstance
		spansModules     bool
	}
	byOrigin, tallies := map[origin]*tally{}, make([]*tally, len(links))
	for i, l := range links {
		first, size := l.on, 1
		if members := b.members[l.on]; l.on.Kind == instancedeps.Resource && len(members) > 0 && b.configured(l.on) && !b.unknown(l.on) {
			first, size = members[0], len(b.Table.Nodes[l.on].Needs)
		}
		instance, ok := b.instances[first]
		if !ok || l.trail == nil {
			continue
		}
		o := origin{l.trail, instancedeps.BlockAddr(instance.ConfigResource())}
		if byOrigin[o] == nil {
			byOrigin[o] = &tally{block: o.block, module: instance.Module}
		}
		t := byOrigin[o]
		t.links, t.instances = t.links+1, t.instances+size
		t.spansModules = t.spansModules || !t.module.Equal(instance.Module)
		tallies[i] = t
	}
	widens := func(hop instancedeps.Hop) bool { return hop.Widened != "" }
	for i, t := range tallies {
		switch l := &links[i]; {
		case t == nil || t.links == 1:
		case t.instances == len(b.members[t.block]):
			l.on = t.block // assemble drops the repeats
			l.wide = true
		default:
			// Two references on one line share a trail too, as in [a[0].id, a[1].id].
			l.wide = l.role == possible || t.spansModules && slices.ContainsFunc(l.trail.Hops(), widens)
		}
	}
	return links
}

func inRoot(addr instancedeps.Addr) bool { return !strings.HasPrefix(addr.Name, "module.") }

// whole returns the group for all of a Resource or Block, removed keys included.
func (b *builder) whole(addr instancedeps.Addr) instancedeps.Addr {
	group, resource := addr, instancedeps.Addr{Kind: instancedeps.Resource, Name: addr.Name}
	if addr.Kind == instancedeps.Resource || inRoot(addr) {
		group.Kind = instancedeps.Barrier
	}
	if _, ok := b.links[group]; ok {
		return group
	}
	viaResource := b.configured(resource)
	b.links[group] = []link{}
	if viaResource {
		b.links[group] = append(b.links[group], link{on: resource, role: member})
	}
	for _, instance := range b.members[addr] {
		inResource := viaResource && b.configured(instance) && b.instances[instance].ContainingResource().String() == addr.Name
		if !inResource {
			b.links[group] = append(b.links[group], link{on: instance, role: member})
		}
	}
	return group
}

// prune drops the links that lead to no instance, present or future: to most
// providers, to empty resources, and to recorded instances that are gone.
func (b *builder) prune() {
	graph, ends := instancedeps.NewGraph(), slices.Collect(maps.Keys(b.instances))
	for addr, links := range b.links {
		for _, l := range links {
			graph.Connect(addr, l.on)
		}
		if b.unknown(addr) {
			ends = append(ends, addr)
		}
	}
	live := instancedeps.Closure(graph.Dependents, ends...)
	for addr, links := range b.links {
		b.links[addr] = slices.DeleteFunc(links, func(l link) bool { return !live.Has(l.on) })
	}
}

// plainest looks through groups that only wrap something of the same name, as
// "all of a" does when a has no count or for_each.
func (b *builder) plainest(addr instancedeps.Addr) instancedeps.Addr {
	for addr.IsGroup() && !b.unknown(addr) {
		links := b.links[addr]
		if len(links) != 1 || links[0].role != member || links[0].on.Name != addr.Name {
			break
		}
		addr = links[0].on
	}
	return addr
}
