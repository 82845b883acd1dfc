package demand

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/terraform/internal/instancedeps"
	"github.com/hashicorp/terraform/internal/tfdiags"
)

// cycleError describes one way round a loop that nothing in it can give way to.
func (d *Driver) cycleError(loop []*task) (diags tfdiags.Diagnostics) {
	start := loop[max(slices.IndexFunc(loop, (*task).isInstance), 0)]
	if i := slices.IndexFunc(loop, func(t *task) bool { return t.goal == expand }); i >= 0 {
		start = loop[i]
	}
	var names, lines []string
	var advice string
	from := start
	for _, w := range shortestLoop(start) {
		if from.isInstance() || from.goal == expand {
			names = append(names, from.addr.Name)
		}
		if from == w.on || from.label() != w.on.label() {
			lines = append(lines, fmt.Sprintf("%s %s %s%s", from.label(), verbFor(from, w), w.on.label(), placeOf(w.need)))
		}
		from, advice = w.on, cmp.Or(advice, adviceFor(from, w))
	}
	if len(names) == 0 {
		names = []string{start.addr.Name}
	}
	return diags.Append(instancedeps.CycleError(names, lines, advice))
}

func (t *task) label() string {
	switch {
	case t.goal == expand:
		if count, _ := t.expansion.Arguments(); count != nil {
			return "the count of " + t.addr.Name
		}
		return "the for_each of " + t.addr.Name
	case t.goal == imports:
		return "the import into " + t.addr.Name
	case t.addr.IsGroup():
		return "all of " + t.addr.Name
	}
	return t.addr.Name
}

func verbFor(from *task, w wait) string {
	if from.goal == plan && from.addr.IsGroup() && w.need.Trail == nil {
		return "includes"
	}
	return "needs"
}

// placeOf says where the reference behind a need stands.
func placeOf(need instancedeps.Need) string {
	var places []string
	for _, hop := range need.Trail.Hops() {
		if place := fmt.Sprintf("%s:%d", hop.File, hop.Line); hop.Widened == "" && !slices.Contains(places, place) {
			places = append(places, place)
		}
	}
	if len(places) == 0 {
		return ""
	}
	return " (" + strings.Join(places, ", ") + ")"
}

// adviceFor says how to write a wait differently, unless it is a plain reference.
func adviceFor(from *task, w wait) string {
	widened := func(why ...instancedeps.Widening) bool {
		return slices.ContainsFunc(w.need.Trail.Hops(), func(hop instancedeps.Hop) bool { return slices.Contains(why, hop.Widened) })
	}
	switch {
	case from.goal == expand:
		return "A count or for_each cannot need the instances that it makes. Take the keys from a variable or a local value that does not refer to them."
	case from.goal == imports:
		return "An import block cannot need the resource that it imports into. Give its id without a reference to that resource."
	case widened(instancedeps.ByUnknownKey, instancedeps.BySecretKey):
		return "A key, condition or filter on the way is sensitive, or not known while planning, so every instance that it could pick counts. Take it from a value that is known beforehand and is not sensitive."
	case widened(instancedeps.ByDependsOn) && w.on.addr.IsGroup() && w.on.addr.Kind != instancedeps.Module:
		return "A depends_on entry without a key means every instance. Name single ones, as in [for k in each.value.after : a[k]]."
	case (w.on.addr.IsGroup() && w.need.Trail != nil && !widened(instancedeps.ByDependsOn)) || (w.on == from && widened(instancedeps.ByLength)) || w.need.Role == instancedeps.Doubt:
		return "An instance cannot read all of its own resource or module call, as keys(), length() or join() of it would. Pick single instances by key, and take the keys and their number from the value that count or for_each is given."
	case w.on == from:
		return "Self-referential block: an instance may refer to other instances of its block, but not to itself."
	}
	return ""
}
