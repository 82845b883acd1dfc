package explain

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/terraform/internal/instancedeps"
)

// name is what a node is called in prose.
func (n *Node) name() string {
	switch {
	case !n.addr.IsGroup():
		return n.id
	case n.addr.Kind == instancedeps.Block:
		return "all of " + strings.TrimSuffix(n.id, "[*]")
	case strings.HasSuffix(n.id, withRemoved):
		return "all of " + n.addr.Name + withRemoved
	default:
		return "all of " + n.addr.Name
	}
}

// status is what a node's name leaves unsaid, or "".
func (n *Node) status() string {
	switch {
	case n.unknown:
		return "keys not known yet"
	case n.action == LeftOut && n.held.Because == n.id:
		return "left out: " + string(n.held.Reason)
	case n.action == LeftOut && n.held.Because != "":
		return "left out: " + strings.ReplaceAll(string(n.held.Reason), "_", " ") + " " + n.held.Because
	case n.action == NoOp:
		return ""
	default:
		return strings.ReplaceAll(string(n.action), "-", " ")
	}
}

func (n *Node) title() string {
	if status := n.status(); status != "" {
		return fmt.Sprintf("%s (%s)", n.name(), status)
	}
	return n.name()
}

// hops lists the edge's trail. A function around a single instance, as in
// jsonencode({id = a[k].id}), widened nothing and is left out.
func (e *Edge) hops() []instancedeps.Hop {
	return slices.DeleteFunc(e.trail.Hops(), func(hop instancedeps.Hop) bool {
		return hop.Widened != "" && hop.Widened != instancedeps.ByDependsOn && !e.wide && e.role != possible
	})
}

// cause returns the innermost construct that made the edge wide. It is the zero
// Hop where a collection is simply passed on whole.
func (e *Edge) cause() instancedeps.Hop {
	for _, hop := range slices.Backward(e.hops()) {
		if hop.Widened != "" {
			return hop
		}
	}
	return instancedeps.Hop{}
}

// widening holds the words for one reason to be wide.
type widening struct {
	// label goes on an edge of a drawing, unless the hop has a text of its own.
	label, reason, remedy string
}

var widenings = map[instancedeps.Widening]widening{
	"": {"", "",
		"the whole collection is used. To narrow it, pick an element by key."},
	instancedeps.ByFunction: {"", "reads all of its argument",
		"to narrow it, pass the function only the elements that it needs."},
	instancedeps.ByUnknownKey: {"unknown key", "a key or condition is not known until apply",
		"to narrow it, choose by a value that is known when planning."},
	instancedeps.BySecretKey: {"secret key", "a key or condition is sensitive or ephemeral",
		"to narrow it, choose by a value that is neither sensitive nor ephemeral."},
	instancedeps.ByUnknown: {"unknown value", "a value is not known until apply",
		"to narrow it, pick the element first, or build the collection with keys that are known when planning."},
	instancedeps.ByPending: {"this run", "a pending change can still decide a type, a mark, a try or a filter",
		"this lasts only until the change is applied. To narrow it, pick the element first, or convert it to its type."},
	instancedeps.ByLength: {"", "counts the instances and reads none",
		"to narrow it, read the instance that is needed, or count what its count or for_each is made from."},
	instancedeps.ByDependsOn: {"", "",
		"depends_on waits for all that it names. To narrow it, add a key, such as [each.key]."},
	instancedeps.ByExpression: {"expression", "an expression reads the whole collection",
		"to narrow it, pick the element before the operator or template uses it."},
}

func describe(hop instancedeps.Hop) string {
	text := hop.Text
	switch reason := widenings[hop.Widened].reason; {
	case reason == "":
	case text == "":
		text = reason
	case hop.Widened == instancedeps.ByFunction || hop.Widened == instancedeps.ByLength:
		text += "() " + reason
	default:
		text += "(): " + reason
	}
	if hop.File == "" {
		return text
	}
	return fmt.Sprintf("%s:%d: %s", hop.File, hop.Line, text)
}

// reasons says why the edge exists, a line for each hop from the dependent on.
func (e *Edge) reasons() []string {
	if e.unrecorded {
		return []string{"in the state only", "Wide: the state has no record of which instances the object uses. An apply or refresh that finds it up to date adds one."}
	}
	if e.role == recorded {
		return []string{"in the state only"}
	}
	var lines []string
	for _, hop := range e.hops() {
		lines = append(lines, describe(hop))
	}
	// A module without keys cannot be narrowed by one.
	switch cause := e.cause().Widened; {
	case !e.wide || len(lines) == 0:
	case cause == instancedeps.ByDependsOn && e.dependency.addr.Kind == instancedeps.Module:
		lines = append(lines, "Wide: depends_on waits for the whole module. To narrow it, refer to one of its outputs instead.")
	default:
		lines = append(lines, "Wide: "+widenings[cause].remedy)
	}
	return lines
}

// label is the word or two that a drawing puts on the edge, or "".
func (e *Edge) label() string {
	switch cause := e.cause(); {
	case e.role == recorded:
		return "state only"
	case !e.wide:
		return ""
	case cause.Text != "":
		return cause.Text
	default:
		return widenings[cause.Widened].label
	}
}

func plural(count int, noun string) string {
	if count != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", count, noun)
}
