package selection

import (
	"maps"
	"slices"

	"github.com/hashicorp/terraform/internal/addrs"
	"github.com/hashicorp/terraform/internal/instancedeps"
)

// Nothing refers to a gateway, a route or an association, yet a machine is of no
// use without them. They are told by their shape: they attach to something that
// is selected, and are not more of the same kind as the targets or what those
// stand on. docs/choosing-instances.md has the rule.

// relatedRule applies the rule to instances.
type relatedRule struct {
	*Choice
	table                  *instancedeps.Table
	targetTypes, peerTypes map[string]bool
	// attached caches the managed instances that depend directly on each.
	attached map[instancedeps.Addr][]instancedeps.Addr
	// spanned has the instances that are selected only because something spans them, as a load balancer does subnets.
	spanned map[instancedeps.Addr]bool
}

func (s *Selection) takeRelated(c *Choice, targets []instancedeps.Addr) {
	rule := relatedRule{c, s.Table, map[string]bool{}, map[string]bool{}, map[instancedeps.Addr][]instancedeps.Addr{}, map[instancedeps.Addr]bool{}}
	var groups []instancedeps.Addr
	for _, target := range targets {
		if rule.isManaged(target) {
			rule.targetTypes[rule.typeOf(target)] = true
		}
		for _, dependency := range rule.standsOn(target) {
			rule.peerTypes[rule.typeOf(dependency)] = true
		}
		groups = append(groups, rule.joinedBy(target)...)
	}
	for rule.round() {
	}
	slices.SortFunc(groups, instancedeps.Addr.Compare)
	for _, group := range slices.Compact(groups) {
		rule.takeListeners(group)
	}
	for rule.round() {
	}
}

func (r relatedRule) typeOf(addr instancedeps.Addr) string {
	return r.instances[addr].Resource.Resource.Type
}

func (r relatedRule) standsOn(addr instancedeps.Addr) []instancedeps.Addr {
	return instancedeps.Neighbours(r.graph.Dependencies, addr, r.isManaged)
}

func (r relatedRule) attachedTo(anchor instancedeps.Addr) []instancedeps.Addr {
	if _, ok := r.attached[anchor]; !ok {
		r.attached[anchor] = instancedeps.Neighbours(r.graph.Dependents, anchor, r.isManaged)
	}
	return r.attached[anchor]
}

// joinedBy returns what a target joins, if it has the shape of an attachment: nothing depends
// on it, and it stands on two or more instances of which none lies behind another.
func (r relatedRule) joinedBy(target instancedeps.Addr) []instancedeps.Addr {
	joined := r.standsOn(target)
	if !r.isManaged(target) || len(joined) < 2 || len(r.attachedTo(target)) > 0 {
		return nil
	}
	behind := instancedeps.Reached{}
	for _, addr := range joined {
		behind.Extend(r.graph.Dependencies, r.graph.Dependencies(addr)...)
	}
	if joined = slices.DeleteFunc(joined, behind.Has); len(joined) < 2 {
		return nil
	}
	return joined
}

// mayTake reports whether an instance is unselected, and of a type that can be related.
func (r relatedRule) mayTake(addr instancedeps.Addr) bool {
	return !r.taken.Has(addr) && !r.excluded.Has(addr) && !r.targetTypes[r.typeOf(addr)] && !r.peerTypes[r.typeOf(addr)]
}

// takeListeners takes what joins a target group to something else, as a listener joins it to a
// load balancer, and then all else of that type on the load balancer.
func (r relatedRule) takeListeners(group instancedeps.Addr) {
	take := func(listener, anchor instancedeps.Addr) bool {
		for _, instances := range r.brought(listener) {
			if kind := r.typeOf(instances[0]); r.targetTypes[kind] || (len(instances) > 1 && r.peerTypes[kind]) {
				return false
			}
		}
		r.relate(listener, anchor)
		return true
	}
	for _, listener := range r.attachedTo(group) {
		balancers := slices.DeleteFunc(r.standsOn(listener), func(addr instancedeps.Addr) bool {
			return addr == group || (r.taken.Has(addr) && !r.tookAsRelated(addr))
		})
		if len(balancers) == 0 || (!r.tookAsRelated(listener) && (!r.mayTake(listener) || !take(listener, group))) {
			continue
		}
		for _, balancer := range balancers {
			for _, other := range r.attachedTo(balancer) {
				if !r.spanned[balancer] && r.mayTake(other) && r.typeOf(other) == r.typeOf(listener) {
					take(other, balancer)
				}
			}
		}
	}
}

// tookAsRelated reports whether an instance is selected, though no target needs it.
func (r relatedRule) tookAsRelated(addr instancedeps.Addr) bool {
	return r.taken.Has(addr) && r.added[r.taken.Origin(addr)].Reason == instancedeps.RelatedTo
}

// relate takes a candidate. Where it, or what it brings, stands on several instances of one
// resource, those that are new are only spanned.
func (r relatedRule) relate(candidate, anchor instancedeps.Addr) {
	spans, needs := map[instancedeps.Addr]bool{}, map[instancedeps.Addr]bool{}
	for _, instances := range r.brought(candidate) {
		for _, instance := range instances {
			below, siblings := r.standsOn(instance), map[instancedeps.Addr]int{}
			for _, addr := range below {
				siblings[r.resourceOf(addr)]++
			}
			for _, addr := range below {
				if siblings[r.resourceOf(addr)] > 1 {
					spans[addr] = !r.taken.Has(addr)
				} else {
					needs[addr] = !r.spanned[anchor]
				}
			}
		}
	}
	for addr, isNew := range spans {
		if isNew {
			r.spanned[addr] = true
		}
	}
	maps.DeleteFunc(r.spanned, func(addr instancedeps.Addr, _ bool) bool { return needs[addr] })
	r.takeFor(instancedeps.RelatedTo, instancedeps.Reached{candidate: anchor})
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
		siblings := map[instancedeps.Addr]int{}
		for _, candidate := range r.attachedTo(anchor) {
			siblings[r.resourceOf(candidate)]++
		}
		for _, candidate := range r.attachedTo(anchor) {
			resource := r.resourceOf(candidate)
			size := len(r.graph.Dependencies(resource))
			if !r.mayTake(candidate) || !modules[r.instances[candidate].Module.String()] || (size > 1 && siblings[resource] == size) || r.bringsTooMuch(candidate) {
				continue
			}
			// Another zone's subnet gets its association, but no gateway.
			if r.spanned[anchor] && (len(r.attachedTo(candidate)) > 0 || len(r.standsOn(candidate)) < 2 || !r.needsNothingNew(candidate)) {
				continue
			}
			r.relate(candidate, anchor)
			grown = true
		}
	}
	return grown
}

func (r relatedRule) resourceOf(addr instancedeps.Addr) instancedeps.Addr {
	return instancedeps.ResourceAddr(r.instances[addr].ContainingResource())
}

func (r relatedRule) needsNothingNew(candidate instancedeps.Addr) bool {
	return !slices.ContainsFunc(r.standsOn(candidate), func(addr instancedeps.Addr) bool { return !r.taken.Has(addr) })
}

// brought returns a candidate and the managed instances that it would add, by resource.
// Those that are only spanned count as new.
func (r relatedRule) brought(candidate instancedeps.Addr) map[instancedeps.Addr][]instancedeps.Addr {
	byResource := map[instancedeps.Addr][]instancedeps.Addr{}
	for addr := range instancedeps.Closure(func(a instancedeps.Addr) []instancedeps.Addr {
		return slices.DeleteFunc(slices.Clone(r.graph.Dependencies(a)), func(next instancedeps.Addr) bool {
			return r.taken.Has(next) && !r.spanned[next] && (!next.IsGroup() || len(r.spanned) == 0)
		})
	}, candidate) {
		if r.isManaged(addr) {
			byResource[r.resourceOf(addr)] = append(byResource[r.resourceOf(addr)], addr)
		}
	}
	return byResource
}

// bringsTooMuch reports whether a candidate needs another instance of a
// target's type, or two new instances of one resource.
func (r relatedRule) bringsTooMuch(candidate instancedeps.Addr) bool {
	for _, instances := range r.brought(candidate) {
		if len(instances) > 1 || r.targetTypes[r.typeOf(instances[0])] {
			return true
		}
	}
	return false
}
