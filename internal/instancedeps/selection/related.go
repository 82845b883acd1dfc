package selection

import (
	"maps"
	"slices"

	"github.com/hashicorp/terraform/internal/addrs"
	"github.com/hashicorp/terraform/internal/instancedeps"
	"github.com/hashicorp/terraform/internal/instancedeps/planned"
)

// Nothing refers to a gateway, a route or an association, yet a machine is of no
// use without them. They are told by their shape: they attach to something that
// is selected, and are not more of the same kind as the targets or what those
// stand on. docs/choosing-instances.md has the rule.

// addRelatedBlocks applies the rule to whole blocks. Under -target-related it
// adds the candidates to the walk. Otherwise it only notes those with no object
// in the state, since walking them would make a full plan of every targeted one.
func (s *Selection) addRelatedBlocks(g planned.BlockGraph, targets, walk instancedeps.BlockSet) {
	targetTypes, peerTypes := map[string]bool{}, map[string]bool{}
	for _, block := range s.configured {
		if targets.Has(block) {
			targetTypes[block.Resource.Type] = true
			for _, peer := range g.Nearest(block) {
				peerTypes[peer.Resource.Type] = true
			}
		}
	}
	blocks := maps.Clone(walk)
	for grown := true; grown; {
		grown = false
		modules := map[string]bool{}
		for _, block := range s.configured {
			modules[block.Module.String()] = modules[block.Module.String()] || blocks.Has(block)
		}
		for _, block := range s.configured {
			resource := block.Resource
			if blocks.Has(block) || resource.Mode != addrs.ManagedResourceMode || !modules[block.Module.String()] || targetTypes[resource.Type] {
				continue
			}
			// Which types are peers depends on the instances, so a walk takes them in.
			likePeer := peerTypes[resource.Type] || slices.ContainsFunc(g.Behind(block), func(other addrs.ConfigResource) bool {
				return targetTypes[other.Resource.Type] && !blocks.Has(other)
			})
			if (s.Related || !likePeer) && slices.ContainsFunc(g.Nearest(block), blocks.Has) {
				blocks.Add(block)
				blocks.Add(g.Behind(block)...)
				grown = true
			}
		}
	}

	if s.Related {
		maps.Copy(walk, blocks)
		return
	}
	for _, block := range s.configured {
		missing := blocks.Has(block) && !walk.Has(block) && len(s.Input.Resources(block)) == 0
		excluded := slices.ContainsFunc(s.Excludes, func(p instancedeps.Pattern) bool { return p.MatchesBlock(block) })
		if missing && !excluded && block.Resource.Mode == addrs.ManagedResourceMode {
			s.looksRelated = append(s.looksRelated, block.String())
		}
	}
}

// relatedRule applies the rule to instances.
type relatedRule struct {
	*Choice
	table                  *instancedeps.Table
	targetTypes, peerTypes map[string]bool
	// attached caches the managed instances that depend directly on each.
	attached map[instancedeps.Addr][]instancedeps.Addr
}

func (s *Selection) takeRelated(c *Choice, targets []instancedeps.Addr) {
	rule := relatedRule{c, s.Table, map[string]bool{}, map[string]bool{}, map[instancedeps.Addr][]instancedeps.Addr{}}
	for _, target := range targets {
		if rule.isManaged(target) {
			rule.targetTypes[c.instances[target].Resource.Resource.Type] = true
		}
		for _, dependency := range instancedeps.Neighbours(c.graph.Dependencies, target, rule.isManaged) {
			rule.peerTypes[c.instances[dependency].Resource.Resource.Type] = true
		}
	}
	for rule.round() {
	}
}

func (r relatedRule) isManaged(addr instancedeps.Addr) bool {
	node := r.table.Nodes[addr]
	return node != nil && !node.Removed && node.Instance.Resource.Resource.Mode == addrs.ManagedResourceMode
}

// round takes what is related to the instances selected so far, and reports
// whether there was any.
func (r relatedRule) round() (grown bool) {
	var selected []instancedeps.Addr
	modules := map[string]bool{}
	for addr := range r.taken {
		if r.isManaged(addr) {
			selected, modules[r.instances[addr].Module.String()] = append(selected, addr), true
		}
	}
	slices.SortFunc(selected, instancedeps.Addr.Compare)
	for _, anchor := range selected {
		if _, ok := r.attached[anchor]; !ok {
			r.attached[anchor] = instancedeps.Neighbours(r.graph.Dependents, anchor, r.isManaged)
		}
		siblings := map[instancedeps.Addr]int{}
		for _, candidate := range r.attached[anchor] {
			siblings[r.resourceOf(candidate)]++
		}
		for _, candidate := range r.attached[anchor] {
			addr, resource := r.instances[candidate], r.resourceOf(candidate)
			size, kind := len(r.graph.Dependencies(resource)), addr.Resource.Resource.Type
			if r.taken.Has(candidate) || r.excluded.Has(candidate) || !modules[addr.Module.String()] ||
				(size > 1 && siblings[resource] == size) || r.targetTypes[kind] || r.peerTypes[kind] || r.bringsTooMuch(candidate) {
				continue
			}
			r.takeFor(instancedeps.RelatedTo, instancedeps.Reached{candidate: anchor})
			grown = true
		}
	}
	return grown
}

func (r relatedRule) resourceOf(addr instancedeps.Addr) instancedeps.Addr {
	return instancedeps.ResourceAddr(r.instances[addr].ContainingResource())
}

// bringsTooMuch reports whether a candidate needs another instance of a
// target's type, or two new instances of one resource.
func (r relatedRule) bringsTooMuch(candidate instancedeps.Addr) bool {
	resources := map[instancedeps.Addr]bool{}
	for addr := range instancedeps.Closure(func(a instancedeps.Addr) []instancedeps.Addr {
		return slices.DeleteFunc(slices.Clone(r.graph.Dependencies(a)), r.taken.Has)
	}, candidate) {
		if !r.isManaged(addr) {
			continue
		}
		if r.targetTypes[r.instances[addr].Resource.Resource.Type] || resources[r.resourceOf(addr)] {
			return true
		}
		resources[r.resourceOf(addr)] = true
	}
	return false
}
