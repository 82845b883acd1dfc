// Package explain turns a plan's table and the state's records into a graph
// for people to read, and answers questions about it in text, JSON, DOT and
// Mermaid.
//
// The graph keeps the table's groups, so "all of a" is one edge to one node, and
// every answer costs one visit to each edge. It holds addresses and source
// positions only, never a value.
package explain

import (
	"errors"
	"fmt"
	"slices"

	"github.com/hashicorp/terraform/internal/addrs"
	"github.com/hashicorp/terraform/internal/instancedeps"
)

// Graph is immutable once built. Nodes, and the edges of each, are in a stable order.
type Graph struct {
	nodes []*Node
	// destroy is set for a destroy plan, which goes by the state alone.
	destroy bool
	causes  instancedeps.Causes
	// notes qualify every answer.
	notes []string
}

// Action is what the plan does with an instance.
type Action string

const (
	NoOp     Action = "no-op"
	Create   Action = "create"
	Read     Action = "read"
	Update   Action = "update"
	Replace  Action = "replace"
	Delete   Action = "delete"
	Forget   Action = "forget"
	Deferred Action = "deferred"
	LeftOut  Action = "left-out"
)

// Node is an instance, a group of them, or a provider, root output or check.
type Node struct {
	addr instancedeps.Addr
	// id is unique in the graph.
	id string
	// module is the module instance that the node is drawn in.
	module   addrs.ModuleInstance
	instance addrs.AbsResourceInstance
	// action is empty except for instances and for groups with unknown keys.
	action  Action
	unknown bool
	// held is set for an instance whose change an exclusion keeps out of the plan.
	held instancedeps.HeldBack
	// rank is the node's place in the graph's order.
	rank int

	dependencies, dependents []*Edge
	disagreement             *disagreement
}

func (n *Node) isInstance() bool { return n.addr.Kind == instancedeps.Instance }

// role says what an edge stands for.
type role string

const (
	argument role = "argument" // a value reaches the dependent's arguments
	possible role = "possible" // one may, depending on what is not known yet
	order    role = "order"    // the dependency only has to come first
	member   role = "member"   // the dependent is a group, and the dependency part of it
	recorded role = "state"    // only the state says so
)

// Edge is one direct dependency.
type Edge struct {
	dependent, dependency *Node
	role                  role
	trail                 *instancedeps.Trail
	// wide is set when the dependent takes a whole collection.
	wide bool
	// unrecorded is set when that is only because the state has no record.
	unrecorded bool
}

// direction is a way of following edges.
type direction bool

const (
	toDependencies direction = false
	toDependents   direction = true
)

func (d direction) edges(n *Node) []*Edge {
	if d == toDependents {
		return n.dependents
	}
	return n.dependencies
}

func (d direction) ends(e *Edge) (near, far *Node) {
	if d == toDependents {
		return e.dependency, e.dependent
	}
	return e.dependent, e.dependency
}

// Select returns the nodes that any of the patterns name. The error, for a
// pattern that names none, is a sentence.
func (g *Graph) Select(patterns ...instancedeps.Pattern) ([]*Node, error) {
	set, matched := instancedeps.NewPatternSet(patterns), make([]bool, len(patterns))
	var selected []*Node
	var instances []addrs.AbsResourceInstance
	for _, n := range g.nodes {
		var matching []int
		if n.isInstance() {
			instances, matching = append(instances, n.instance), set.Matching(n.instance)
		} else if n.unknown || !n.addr.IsGroup() {
			for i, p := range patterns {
				if n.standsFor(p) {
					matching = append(matching, i)
				}
			}
			if n.addr.Kind == instancedeps.Resource {
				instances = append(instances, n.instance)
			}
		}
		for _, i := range matching {
			matched[i] = true
		}
		if len(matching) > 0 {
			selected = append(selected, n)
		}
	}
	if i := slices.Index(matched, false); i >= 0 {
		message := fmt.Sprintf("No instance in the configuration or the state matches %s.", patterns[i])
		if nearest := instancedeps.Nearest(patterns[i], instances); nearest != "" {
			message += fmt.Sprintf(" Did you mean %s?", nearest)
		}
		return nil, errors.New(message)
	}
	return selected, nil
}

// standsFor reports whether the pattern names an output or check, or could
// name one of the instances that a group with unknown keys will have.
func (n *Node) standsFor(p instancedeps.Pattern) bool {
	switch n.addr.Kind {
	case instancedeps.Resource:
		return p.MatchesResource(n.instance.ContainingResource())
	case instancedeps.Call:
		module, _ := addrs.ParseModuleInstanceStr(n.addr.Name)
		return p.MatchesCall(module.AbsCall())
	default:
		return p.String() == n.id
	}
}

// Cut returns the part of the graph that targeting the nodes takes: their
// dependencies or, in a destroy plan, their dependents.
func (g *Graph) Cut(targets []*Node) Drawing {
	d := toDependencies
	if g.destroy {
		d = toDependents
	}
	return reach(d, targets, 0)
}

// Whole returns all of the graph.
func (g *Graph) Whole() Drawing { return reach(toDependencies, g.nodes, 0) }
