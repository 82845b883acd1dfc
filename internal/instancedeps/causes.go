package instancedeps

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// Causes is the graph of what makes a plan replace what. It has every replacement, and each
// change that lies behind one. It holds addresses and the names of arguments, and no value.
type Causes []Cause

// Cause is one planned change or, without an address, several together, such as those of one resource.
// The latter keeps N instances that read M others to N + M links.
type Cause struct {
	Addr     string `json:",omitempty"`
	Replaced bool   `json:",omitempty"`
	// Own says what begins here, as in "cidr_block changed". It is empty if all comes from others.
	Own  []string    `json:",omitempty"`
	From []CauseLink `json:",omitempty"`
}

// CauseLink says that a change reaches an argument that forces another, or a lifecycle rule.
type CauseLink struct {
	// Via names the argument or rule, and Index the change in [Causes].
	Via   string `json:",omitempty"`
	Index int
}

func (c Causes) isValid() bool {
	return !slices.ContainsFunc(c, func(cause Cause) bool {
		return slices.ContainsFunc(cause.From, func(link CauseLink) bool { return link.Index < 0 || link.Index >= len(c) })
	})
}

// effects is the inverse of the links.
func (c Causes) effects() [][]int {
	effects := make([][]int, len(c))
	for i, cause := range c {
		for _, link := range cause.From {
			effects[link.Index] = append(effects[link.Index], i)
		}
	}
	return effects
}

// First returns the first causes of each replacement that another change forces, sorted.
func (c Causes) First() map[string][]string {
	first, effects, reachedBy := map[string][]string{}, c.effects(), make([]int, len(c))
	for start, cause := range c {
		if len(cause.Own) == 0 {
			continue
		}
		for queue := slices.Clone(effects[start]); len(queue) > 0; queue = queue[1:] {
			if i := queue[0]; reachedBy[i] != start+1 {
				if reachedBy[i], queue = start+1, append(queue, effects[i]...); c[i].Replaced {
					first[c[i].Addr] = append(first[c[i].Addr], cause.Addr)
				}
			}
		}
	}
	for addr, causes := range first {
		first[addr] = slices.Compact(slices.Sorted(slices.Values(causes)))
	}
	return first
}

// Trace follows each change back to its nearest first cause.
type Trace struct {
	causes Causes
	// origin has that first cause, and before the change that comes just before on the way from it.
	origin, before map[int]int
	// order has the changes by their distance from it.
	order []int
}

// Trace takes one visit to each link.
func (c Causes) Trace() Trace {
	t, effects := Trace{causes: c, origin: map[int]int{}, before: map[int]int{}}, c.effects()
	var queue []int
	for i, cause := range c {
		if len(cause.Own) > 0 {
			t.origin[i], queue = i, append(queue, i)
		}
	}
	for ; len(queue) > 0; queue = queue[1:] {
		from := queue[0]
		t.order = append(t.order, from)
		for _, i := range effects[from] {
			if _, reached := t.origin[i]; reached {
				continue
			}
			if t.origin[i], t.before[i], queue = t.origin[from], from, append(queue, i); c[from].Addr == "" {
				t.before[i] = t.before[from]
			}
		}
	}
	return t
}

// Replaced has the instances whose replacement leads back to a first cause.
func (t Trace) Replaced() map[string]bool {
	replaced := map[string]bool{}
	for i := range t.origin {
		if t.causes[i].Replaced {
			replaced[t.causes[i].Addr] = true
		}
	}
	return replaced
}

// CauseGroup is a first cause, with the replacements that it is the nearest one of.
type CauseGroup struct {
	Addr string
	Own  []string
	// Forced has a line for each replacement but that of the first cause itself.
	Forced []string
}

func (g CauseGroup) Heading() string { return g.Addr + ": " + strings.Join(g.Own, ", ") }

// Groups has each wanted replacement once, the nearest first. The largest group comes first.
func (t Trace) Groups(wanted func(addr string) bool) []CauseGroup {
	groups := map[string]*CauseGroup{}
	for _, i := range t.order {
		cause, origin := t.causes[i], t.origin[i]
		if !cause.Replaced || !wanted(cause.Addr) {
			continue
		}
		first := t.causes[origin]
		g := cmp.Or(groups[first.Addr], &CauseGroup{Addr: first.Addr})
		if groups[first.Addr], g.Own = g, MergeCauses(g.Own, first.Own); origin != i {
			g.Forced = append(g.Forced, t.line(i))
		}
	}
	var list []CauseGroup
	for _, addr := range slices.Sorted(maps.Keys(groups)) {
		list = append(list, *groups[addr])
	}
	slices.SortStableFunc(list, func(a, b CauseGroup) int { return len(b.Forced) - len(a.Forced) })
	return list
}

// maxLinksShown keeps what is said of one replacement to a line.
const maxLinksShown = 3

// line says how a change is forced, as in "a.b (subnet_id, from c.d)".
func (t Trace) line(i int) string {
	var ways []string
	for _, link := range t.causes[i].From {
		from := link.Index
		if _, traced := t.origin[from]; !traced {
			continue
		}
		if t.causes[from].Addr == "" {
			from = t.before[from]
		}
		way := link.Via
		if addr := t.causes[from].Addr; addr != t.causes[t.origin[i]].Addr {
			way += ", from " + addr
		}
		if len(ways) <= maxLinksShown && !slices.Contains(ways, way) {
			ways = append(ways, way)
		}
	}
	if len(ways) > maxLinksShown {
		ways[maxLinksShown] = "and more"
	}
	return t.causes[i].Addr + " (" + strings.Join(ways, "; ") + ")"
}

// Chain returns the way from the nearest first cause to an instance's replacement, with a line
// in Forced for each change on it. It is false if the plan does not replace the instance.
func (t Trace) Chain(addr string) (CauseGroup, bool) {
	i := slices.IndexFunc(t.causes, func(cause Cause) bool { return cause.Replaced && cause.Addr == addr })
	origin, traced := t.origin[i]
	if !traced {
		return CauseGroup{}, false
	}
	chain := CauseGroup{Addr: t.causes[origin].Addr, Own: t.causes[origin].Own}
	for ; i != origin; i = t.before[i] {
		chain.Forced = append(chain.Forced, t.line(i))
	}
	slices.Reverse(chain.Forced)
	return chain, true
}

// DescribeGroups returns the groups as indented lines. It shows the first MaxListed, and
// fewer replacements in each the more there are.
func DescribeGroups(groups []CauseGroup) string {
	var out strings.Builder
	shown, lines := groups[:min(len(groups), MaxListed)], 0
	for _, g := range groups {
		lines += len(g.Forced)
	}
	for _, g := range shown {
		out.WriteString("  " + g.Heading() + "\n")
		limit := MaxListed
		if lines > 3*MaxListed {
			limit = max(3*MaxListed/len(shown), 3)
		}
		for _, line := range ByBlockTo(min(limit, MaxListed), g.Forced) {
			out.WriteString("    - " + line + "\n")
		}
	}
	var rest []string
	for _, g := range groups[len(shown):] {
		rest = append(rest, g.Addr)
	}
	for _, line := range countsByBlock(rest) {
		out.WriteString("  " + line + "\n")
	}
	return out.String()
}
