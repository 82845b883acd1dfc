package instancedeps

import (
	"cmp"
	"slices"
)

// Graph is a directed graph from dependents to their dependencies. It may have
// cycles. Once built, it is safe for concurrent use.
type Graph struct {
	dependencies map[Addr][]Addr
	dependents   map[Addr][]Addr
}

func NewGraph() *Graph {
	return &Graph{dependencies: map[Addr][]Addr{}, dependents: map[Addr][]Addr{}}
}

func (g *Graph) Connect(dependent, dependency Addr) {
	g.dependencies[dependent] = append(g.dependencies[dependent], dependency)
	g.dependents[dependency] = append(g.dependents[dependency], dependent)
}

// Dependencies returns what addr needs directly, in no particular order.
func (g *Graph) Dependencies(addr Addr) []Addr { return g.dependencies[addr] }

// Dependents returns what needs addr directly, in no particular order.
func (g *Graph) Dependents(addr Addr) []Addr { return g.dependents[addr] }

// Step gives the neighbours of an address: [Graph.Dependencies] or
// [Graph.Dependents], say.
type Step func(Addr) []Addr

// Either steps along both.
func Either(a, b Step) Step {
	return func(addr Addr) []Addr { return slices.Concat(a(addr), b(addr)) }
}

// Reached maps each address of a closure to the nearest instance through which
// it was first reached. A starting point maps to the zero Addr.
type Reached map[Addr]Addr

func (r Reached) Has(addr Addr) bool {
	_, ok := r[addr]
	return ok
}

// Origin returns the starting point from which the closure reached an address.
func (r Reached) Origin(addr Addr) Addr {
	for r[addr] != (Addr{}) {
		addr = r[addr]
	}
	return addr
}

// Origins returns the [Reached.Origin] of every address, at one visit to each.
func (r Reached) Origins() map[Addr]Addr {
	origins := make(map[Addr]Addr, len(r))
	for addr := range r {
		var path []Addr
		for ; origins[addr] == (Addr{}) && r[addr] != (Addr{}); addr = r[addr] {
			path = append(path, addr)
		}
		for _, on := range append(path, addr) {
			origins[on] = cmp.Or(origins[addr], addr)
		}
	}
	return origins
}

// Extend adds start and everything that step leads to from there, and returns
// what was new. It goes breadth first and in sorted order, so the result is the
// same on every run. Known addresses are not walked again: any series of calls
// costs one visit to each edge.
func (r Reached) Extend(step Step, start ...Addr) []Addr {
	var added []Addr
	add := func(list []Addr, via Addr) {
		first := len(added)
		for _, addr := range list {
			if !r.Has(addr) {
				r[addr] = via
				added = append(added, addr)
			}
		}
		slices.SortFunc(added[first:], Addr.Compare)
	}
	add(start, Addr{})
	for i := 0; i < len(added); i++ {
		via := added[i]
		if via.Kind != Instance {
			via = r[via]
		}
		add(step(added[i]), via)
	}
	return added
}

// Closure returns start and everything that step leads to from there.
func Closure(step Step, start ...Addr) Reached {
	r := Reached{}
	r.Extend(step, start...)
	return r
}

// Neighbours returns the wanted addresses that step leads to from addr without
// passing another, sorted.
func Neighbours(step Step, addr Addr, wanted func(Addr) bool) []Addr {
	var found []Addr
	for _, next := range (Reached{}).Extend(func(a Addr) []Addr {
		if a != addr && wanted(a) {
			return nil
		}
		return step(a)
	}, addr) {
		if next != addr && wanted(next) {
			found = append(found, next)
		}
	}
	slices.SortFunc(found, Addr.Compare)
	return found
}
