package instancedeps

import (
	"slices"

	"github.com/agext/levenshtein"

	"github.com/hashicorp/terraform/internal/addrs"
)

// Costs of the ways in which a pattern can miss, beside one for each mistyped character.
const (
	costOfSlip     = 1 // a module prefix, a module key or "data." left out
	costOfExtra    = 2 // a module step too many
	costOfOtherKey = 4 // the most that a key can cost: any key of the right resource is worth offering
	tooFar         = 1 << 16
)

// WithNearest names a pattern that matched nothing, and the address to suggest if there is one.
func WithNearest(p Pattern, candidates []addrs.AbsResourceInstance) string {
	if nearest := Nearest(p, candidates); nearest != "" && nearest != p.String() {
		return p.String() + ": did you mean " + nearest + "?"
	}
	return p.String()
}

// Nearest returns the address to suggest for a pattern that matched nothing,
// or "" if no candidate is close. The suggestion names a module or a whole
// resource when the pattern does, and keeps the pattern's [*] keys.
func Nearest(p Pattern, candidates []addrs.AbsResourceInstance) string {
	m := nearness{pattern: p, names: map[[2]string]int{}}
	var best addrs.AbsResourceInstance
	bestCost := tooFar
	consider := func(cost int, addr addrs.AbsResourceInstance) {
		if cost < bestCost || cost == bestCost && cost < tooFar && addr.Less(best) {
			best, bestCost = addr, cost
		}
	}
	for _, addr := range candidates {
		if !p.namesModule() {
			consider(m.instanceCost(addr), addr)
			continue
		}
		for i := range addr.Module {
			consider(m.moduleCost(addr.Module[:i+1]), addrs.AbsResourceInstance{Module: addr.Module[:i+1]})
		}
	}
	if bestCost == tooFar {
		return ""
	}
	return p.reshape(best).String()
}

// reshape returns a pattern for the address that is as wide as p.
func (p Pattern) reshape(addr addrs.AbsResourceInstance) Pattern {
	like := Pattern{module: slices.Clone(addr.Module), resource: addr.Resource.Resource, key: addr.Resource.Key}
	if p.key == addrs.NoKey && !p.single || p.key == addrs.WildcardKey {
		like.key = p.key
	}
	for i, j := len(p.module)-1, len(like.module)-1; i >= 0 && j >= 0; i, j = i-1, j-1 {
		if key := p.module[i].InstanceKey; key == addrs.WildcardKey || p.endsInCall(i) {
			like.module[j].InstanceKey = key
		}
	}
	return like
}

// nearness measures addresses against a pattern part by part, so that each
// distinct name is compared once however many instances share it.
type nearness struct {
	pattern Pattern
	names   map[[2]string]int
}

func (m nearness) instanceCost(addr addrs.AbsResourceInstance) int {
	want, got := m.pattern.resource, addr.Resource.Resource
	cost := m.nameCost(want.Type, got.Type) + m.nameCost(want.Name, got.Name)
	if cost >= tooFar {
		return tooFar
	}
	if want.Mode != got.Mode {
		cost += costOfSlip
	}
	if !m.pattern.namesWholeResource() {
		cost += keyCost(m.pattern.key, addr.Resource.Key)
	}
	return cost + m.moduleCost(addr.Module)
}

// moduleCost aligns the paths at their ends, since it is the start that gets left out.
func (m nearness) moduleCost(got addrs.ModuleInstance) int {
	want := m.pattern.module
	cost := max((len(got)-len(want))*costOfSlip, (len(want)-len(got))*costOfExtra)
	for i, j := len(want)-1, len(got)-1; i >= 0 && j >= 0; i, j = i-1, j-1 {
		cost += m.nameCost(want[i].Name, got[j].Name)
		if !m.pattern.endsInCall(i) {
			cost += keyCost(want[i].InstanceKey, got[j].InstanceKey)
		}
	}
	return cost
}

func (m nearness) nameCost(want, got string) int {
	cost, known := m.names[[2]string{want, got}]
	if !known && !nameMatches(want, got) {
		cost = levenshtein.Distance(want, got, nil)
		if cost > max(2, len(got)/4) || cost >= len(got) {
			cost = tooFar
		}
	}
	m.names[[2]string{want, got}] = cost
	return cost
}

func keyCost(want, got addrs.InstanceKey) int {
	switch {
	case keyMatches(want, got):
		return 0
	case want == addrs.NoKey || got == addrs.NoKey:
		return costOfSlip
	default:
		return min(levenshtein.Distance(want.String(), got.String(), nil), costOfOtherKey)
	}
}
