package explain

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/terraform/internal/instancedeps"
)

// Why is what some nodes depend on, and what depends on them.
type Why struct {
	graph    *Graph
	subjects []*Node
	limits   Limits
}

// Limits narrows an answer. The zero value asks for all of it.
type Limits struct {
	// Depth is the greatest distance from the subjects, counted in instances, or 0.
	Depth                        int
	NoDependencies, NoDependents bool
}

// Why answers for all the subjects together, so that its cost does not grow
// with their number.
func (g *Graph) Why(subjects []*Node, limits Limits) Why { return Why{g, subjects, limits} }

// Text prints two trees. Unless full is set, it abridges whatever is long.
func (w Why) Text(full bool) string {
	p := &page{full: full}
	p.causes(w.graph.causes.Trace(), w.subjects)
	list(p, "", w.subjects, (*Node).title)
	if !w.limits.NoDependencies {
		p.tree(toDependencies, w.subjects, "Depends on", w.limits.Depth)
	}
	if !w.limits.NoDependents {
		p.tree(toDependents, w.subjects, "Needed by", w.limits.Depth)
	}

	var lines []string
	for _, n := range w.subjects {
		lines = append(lines, n.disagreement.lines(n.id)...)
	}
	if len(lines) > 0 {
		p.WriteString("\nThe state and the configuration disagree:\n")
		list(p, "  ", lines, func(line string) string { return line })
	}
	notes := w.graph.notesOn(w.subjects)
	if p.abridged {
		notes = append(notes, "Some of this is abridged. Use -full to see it all.")
	}
	return p.finish(notes)
}

func (d *disagreement) lines(id string) []string {
	if d == nil {
		return nil
	}
	if d.unrecorded {
		return []string{id + " has only whole resources on record, until an apply or refresh finds it up to date"}
	}
	var lines []string
	add := func(entries []instancedeps.Addr, format string) {
		for _, entry := range entries {
			lines = append(lines, fmt.Sprintf(format, id, entryID(entry)))
		}
	}
	add(d.stateOnly, "%s depends on %s in the state only")
	add(d.configurationOnly, "%s depends on %s in the configuration only")
	return lines
}

func (g *Graph) notesOn(subjects []*Node) []string {
	notes := slices.Clone(g.notes)
	if slices.ContainsFunc(subjects, func(n *Node) bool { return n.unknown }) {
		notes = append(notes, "Where keys are not known yet, only what count or for_each reads is shown. The instances may depend on more.")
	}
	return notes
}

// Chain is the shortest chain of dependencies between two sets of nodes.
type Chain struct {
	graph *Graph
	a, b  []*Node
	// edges runs from the dependent to the dependency, and is nil if there is no chain.
	edges []*Edge
}

// Chain looks for one from a to b and, failing that, from b to a.
func (g *Graph) Chain(a, b []*Node) Chain {
	edges := shortestChain(a, b)
	if edges == nil {
		edges = shortestChain(b, a)
	}
	return Chain{g, a, b, edges}
}

// Text prints the chain, or says that there is none between the two, which the
// caller names as the user did.
func (c Chain) Text(a, b string) string {
	var p page
	if c.edges == nil {
		fmt.Fprintf(&p, "Neither of %s and %s depends on the other.\n", a, b)
		return p.finish(c.graph.notesOn(slices.Concat(c.a, c.b)))
	}
	first, last := c.edges[0].dependent, c.edges[len(c.edges)-1].dependency
	fmt.Fprintf(&p, "%s depends on %s:\n\n%s\n", first.name(), last.name(), first.title())
	for _, e := range c.edges {
		lines := e.reasons()
		if e.role == member {
			lines = []string{"includes"}
		}
		for _, line := range lines {
			p.WriteString("│  " + line + "\n")
		}
		p.WriteString("▼\n" + e.dependency.title() + "\n")
	}
	return p.finish(c.graph.notes)
}

// page is text under construction.
type page struct {
	strings.Builder
	full, abridged bool
}

func list[T any](p *page, indent string, items []T, line func(T) string) {
	for i, item := range items {
		if i == maxBranches && !p.full {
			p.abridged = true
			fmt.Fprintf(p, "%s… %d more\n", indent, len(items)-i)
			return
		}
		p.WriteString(indent + line(item) + "\n")
	}
}

// causes says where the replacements of the subjects begin: for one, with each change on the way.
func (p *page) causes(trace instancedeps.Trace, subjects []*Node) {
	wanted := map[string]bool{}
	for _, n := range subjects {
		wanted[n.id] = true
	}
	groups := trace.Groups(func(addr string) bool { return wanted[addr] })
	if len(groups) == 0 {
		return
	}
	if len(subjects) == 1 {
		groups[0], _ = trace.Chain(subjects[0].id)
	}
	p.WriteString("Replacements, by first cause:\n")
	if p.full {
		for _, g := range groups {
			p.WriteString("  " + g.Heading() + "\n")
			list(p, "    - ", g.Forced, func(line string) string { return line })
		}
	} else {
		p.WriteString(instancedeps.DescribeGroups(groups))
	}
	p.WriteString("\n")
}

func (p *page) tree(d direction, subjects []*Node, heading string, depth int) {
	roots, instances := grow(d, subjects, depth)
	if len(roots) == 0 {
		fmt.Fprintf(p, "\n%s nothing.\n", heading)
		return
	}
	if instances > 0 {
		heading += " " + plural(instances, "instance")
	}
	if depth > 0 {
		heading += " within " + plural(depth, "step")
	}
	top, printed := &branch{children: roots}, map[*Node]bool{}
	if len(subjects) == 1 {
		top = roots[0]
	}
	p.abridged = !top.reveal(p.full, printed) || p.abridged
	p.WriteString("\n" + heading + ":\n")
	top.write(&p.Builder, d, "", printed)
}

func (p *page) finish(notes []string) string {
	if len(notes) > 0 {
		p.WriteString("\n" + strings.Join(notes, "\n") + "\n")
	}
	return p.String()
}
