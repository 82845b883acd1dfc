package explain

import (
	"iter"
	"slices"
)

// step is an edge as a walk meets it.
type step struct {
	*Edge
	near, far *Node
	// first is set on the step by which the walk first reaches far.
	first bool
	// direct is set if nothing but groups lies between near and the start.
	direct bool
}

// walk yields each edge that can be reached from the start once, nearest first.
// Passing through a group adds nothing to the distance. A depth of 0 sets no limit to that.
func walk(d direction, start []*Node, depth int) iter.Seq[step] {
	return func(yield func(step) bool) {
		seen := make(map[*Node]bool, len(start))
		for _, n := range start {
			seen[n] = true
		}
		for level, distance := slices.Clone(start), 1; len(level) > 0 && (depth == 0 || distance <= depth); distance++ {
			var next []*Node
			for i := 0; i < len(level); i++ {
				for _, e := range d.edges(level[i]) {
					near, far := d.ends(e)
					if !yield(step{Edge: e, near: near, far: far, first: !seen[far], direct: distance == 1}) {
						return
					}
					switch {
					case seen[far]:
					case far.addr.IsGroup():
						level = append(level, far)
					default:
						next = append(next, far)
					}
					seen[far] = true
				}
			}
			level = next
		}
	}
}

// Drawing is some nodes of a graph and edges between them, in the graph's order.
type Drawing struct {
	nodes []*Node
	edges []*Edge
}

func reach(d direction, start []*Node, depth int) Drawing {
	drawing := Drawing{nodes: slices.Clone(start)}
	for s := range walk(d, start, depth) {
		if drawing.edges = append(drawing.edges, s.Edge); s.first {
			drawing.nodes = append(drawing.nodes, s.far)
		}
	}
	slices.SortFunc(drawing.nodes, byRank)
	slices.SortFunc(drawing.edges, func(a, b *Edge) int {
		if a.dependent != b.dependent {
			return byRank(a.dependent, b.dependent)
		}
		return byRank(a.dependency, b.dependency)
	})
	return drawing
}

// shortestChain returns the edges by which one of dependents comes to depend on
// one of dependencies, from the dependent on, or nil if none does.
func shortestChain(dependents, dependencies []*Node) []*Edge {
	wanted := make(map[*Node]bool, len(dependencies))
	for _, n := range dependencies {
		wanted[n] = true
	}
	reachedBy := map[*Node]*Edge{}
	for s := range walk(toDependencies, dependents, 0) {
		if wanted[s.far] {
			var chain []*Edge
			for e := s.Edge; e != nil; e = reachedBy[e.dependent] {
				chain = append(chain, e)
			}
			slices.Reverse(chain)
			return chain
		}
		if s.first {
			reachedBy[s.far] = s.Edge
		}
	}
	return nil
}
