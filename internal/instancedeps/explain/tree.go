package explain

import (
	"fmt"
	"slices"
	"strings"
)

// Unless it is asked for in full, a tree shows no more than these.
const (
	maxBranches = 10 // under one node
	maxShown    = 30 // in all, the nearest first
)

// branch is a node of the tree of shortest chains from some subjects.
type branch struct {
	node *Node
	// edge is nil for a subject.
	edge     *Edge
	children []*branch
	// shown counts the children that are printed.
	shown int
}

// grow returns a branch for each subject that has any edge, and how many
// instances they lead to. A node appears once, under its shortest chain, except
// that the subjects' own references all appear.
func grow(d direction, subjects []*Node, depth int) (roots []*branch, instances int) {
	branches, counted := map[*Node]*branch{}, map[*Node]bool{}
	for _, n := range subjects {
		if branches[n] = (&branch{node: n}); len(d.edges(n)) > 0 {
			roots = append(roots, branches[n])
		}
	}
	for s := range walk(d, subjects, depth) {
		if s.far.isInstance() {
			counted[s.far] = true
		}
		if s.first || s.direct && (s.role != member || !s.near.addr.IsGroup()) {
			child := &branch{node: s.far, edge: s.Edge}
			branches[s.near].children = append(branches[s.near].children, child)
			if s.first {
				branches[s.far] = child
			}
		}
	}
	return roots, len(counted)
}

// reveal chooses the branches to print, and reports whether that is all of them. It
// adds each node that is printed to printed, as true if anything is printed under it.
func (b *branch) reveal(full bool, printed map[*Node]bool) (complete bool) {
	complete = true
	left := maxShown
	for queue := []*branch{b}; len(queue) > 0; queue = queue[1:] {
		next := queue[0]
		if next.shown = len(next.children); !full {
			next.shown = min(next.shown, maxBranches, left)
			left -= next.shown
		}
		printed[next.node] = printed[next.node] || next.shown > 0
		complete = complete && next.shown == len(next.children)
		queue = append(queue, next.children[:next.shown]...)
	}
	return complete
}

func (b *branch) write(out *strings.Builder, d direction, indent string, printed map[*Node]bool) {
	hidden := len(b.children) - b.shown
	var previous []string
	for i, child := range b.children[:b.shown] {
		fork, below := "├─ ", indent+"│  "
		if i == len(b.children)-1 {
			fork, below = "└─ ", indent+"   "
		}
		title := child.node.title()
		if d == toDependents && child.edge != nil && child.edge.role == member {
			title = "through " + title
		}
		switch {
		case len(child.children) > 0 || len(d.edges(child.node)) == 0:
		case printed[child.node] || !slices.ContainsFunc(d.edges(child.node), func(e *Edge) bool {
			_, far := d.ends(e)
			_, isPrinted := printed[far]
			return !isPrinted
		}):
			title += ", continued elsewhere"
		default:
			title += ", with more that is not shown"
		}
		var reasons []string
		if child.edge != nil {
			reasons = child.edge.reasons()
		}
		// The instances of one block tend to have the same reasons.
		if len(reasons) > 1 && slices.Equal(reasons, previous) {
			title, reasons = title+", likewise", nil
		} else {
			previous = reasons
		}
		out.WriteString(indent + fork + title + "\n")
		margin := "   "
		if len(child.children) > 0 {
			margin = "│  "
		}
		for _, line := range reasons {
			out.WriteString(below + margin + line + "\n")
		}
		child.write(out, d, below, printed)
	}
	if hidden > 0 {
		fmt.Fprintf(out, "%s└─ … %d more\n", indent, hidden)
	}
}
