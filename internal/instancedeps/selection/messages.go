package selection

import (
	"fmt"
	"maps"
	"slices"

	"github.com/hashicorp/terraform/internal/addrs"
	"github.com/hashicorp/terraform/internal/configs"
	"github.com/hashicorp/terraform/internal/instancedeps"
	"github.com/hashicorp/terraform/internal/tfdiags"
)

func warnOfBlockedTargets(lines []string) tfdiags.Diagnostics {
	return instancedeps.Listing(tfdiags.Warning, "Targets held back by -exclude", "Exclusion wins over targeting, so the plan leaves these targets out:", lines)
}

// WarnOfDestroysBeyond names what a targeted destroy takes besides its targets.
func WarnOfDestroysBeyond(table *instancedeps.Table) tfdiags.Diagnostics {
	var lines []string
	for _, a := range table.Additions {
		lines = append(lines, a.Addr+" depends on "+a.Other)
	}
	return instancedeps.Listing(tfdiags.Warning, "More than the targets will be destroyed", "These objects depend on a target, so they are destroyed with it:", lines)
}

func refuseExcludedMoves(lines []string) tfdiags.Diagnostics {
	return instancedeps.Listing(tfdiags.Error, "Moved resource instances excluded",
		"Resource instances have moved to new addresses, and the plan has to include them to record that. Apply the moves first, or stop excluding these and what they depend on:", lines)
}

// Explain says what the selection added, missed and blocked.
func (s *Selection) Explain(c *Choice, failed bool) (diags tfdiags.Diagnostics) {
	var blocked, moved, inUse []string
	warned := map[instancedeps.Addr]bool{}
	for addr, instance := range c.instances {
		o, targeted := s.Outcomes[addr], s.matchesTarget(instance)
		if len(c.because[addr]) > 0 || (s.Resumes != nil && c.excluded.Has(addr)) {
			continue // the table lists it, or the saved plan has said why
		}
		if c.excluded.Has(addr) && s.session.movedTo[addr] != "" {
			moved = append(moved, addr.Name)
		}
		listed := len(blocked) + len(inUse)
		switch {
		case c.inUse[addr]:
			// Under targets, those that it holds back are named in its place.
			if !s.Targeted() || targeted {
				inUse = append(inUse, addr.Name+" is used by "+c.used.Origin(instancedeps.ObjectAddr(instance, addrs.NotDeposed)).Name)
			}
		case targeted && c.excluded.Has(addr) && !s.matchesExclude(instance):
			blocked = append(blocked, addr.Name+" depends on "+s.excludedBehind(c, addr).Name)
		case targeted && (s.namesLiterally(instance) && s.matchesExclude(instance)):
			blocked = append(blocked, addr.Name+" is excluded itself")
		case targeted && c.spared[instancedeps.ObjectAddr(instance, addrs.NotDeposed)] && o != nil && o.Deferral == nil && c.usedByExcluded.Has(instancedeps.ObjectAddr(instance, addrs.NotDeposed)):
			blocked = append(blocked, addr.Name+" is still used by an excluded object, or uses one")
		case s.Targeted() && !targeted && !s.Table.LeavesOut(addr) && ((o != nil && o.IsPending()) || s.deletes(c, addr)):
			addition, ok := c.added[addr]
			if !ok {
				addition = instancedeps.Addition{Addr: addr.Name, Reason: instancedeps.NeededBy, Other: c.taken[addr].Name}
			}
			if addition.Other == "" {
				addition.Other = s.targetedGroup()
			}
			s.Table.Additions = append(s.Table.Additions, addition)
		}
		warned[addr] = len(blocked)+len(inUse) > listed
	}
	s.listHeldBack(c, warned)
	diags = diags.Append(refuseExcludedMoves(moved))
	if failed {
		return diags // the walk may not have reached what the patterns name
	}
	diags = diags.Append(s.reportUnmatched("-target", tfdiags.Warning, s.Targets, c.instances))
	diags = diags.Append(s.reportUnmatched("-exclude", tfdiags.Warning, s.Excludes, c.instances))
	diags = diags.Append(warnOfBlockedTargets(blocked))
	diags = diags.Append(instancedeps.Listing(tfdiags.Warning, "Replacements held back by -exclude",
		"Replacing these instances would destroy an object that an excluded one still uses. The plan leaves them out, with all that depends on them:", inUse))
	return diags
}

// namesLiterally reports whether a target names just this instance, so that to
// exclude it as well is a contradiction and not a way of trimming.
func (s *Selection) namesLiterally(addr addrs.AbsResourceInstance) bool {
	return slices.ContainsFunc(s.targetSet.Matching(addr), func(i int) bool { return s.Targets[i].String() == addr.String() })
}

// targetedGroup names a target whose keys are unknown, for what is needed by no instance.
func (s *Selection) targetedGroup() string {
	groups := s.UnknownGroups()
	for _, group := range slices.SortedFunc(maps.Keys(groups), instancedeps.Addr.Compare) {
		if slices.ContainsFunc(s.Targets, groups[group].MayMatch) {
			return group.Label()
		}
	}
	return "the targets"
}

// excludedBehind returns the exclusion that holds an instance back.
func (s *Selection) excludedBehind(c *Choice, addr instancedeps.Addr) instancedeps.Addr {
	for seen := map[instancedeps.Addr]bool{}; !seen[addr]; {
		seen[addr] = true
		dependencies := slices.Concat(c.graph.Dependencies(addr), c.history.Dependencies(addr))
		i := slices.IndexFunc(dependencies, func(a instancedeps.Addr) bool {
			return (c.excluded.Has(a) || s.excludedByRecord.Has(a)) && !seen[a]
		})
		if instance, ok := c.instances[addr]; i < 0 || c.inUse[addr] || (ok && s.matchesExclude(instance)) {
			break
		}
		addr = dependencies[i]
	}
	return addr
}

func (s *Selection) WarnOfUnmatchedReplacements() tfdiags.Diagnostics {
	if len(s.Replace) == 0 {
		return nil
	}
	instances := map[instancedeps.Addr]addrs.AbsResourceInstance{}
	for addr, node := range s.Table.Nodes {
		if addr.Kind == instancedeps.Instance {
			instances[addr] = node.Instance
		}
	}
	return s.reportUnmatched("-replace", tfdiags.Warning, s.Replace, instances)
}

// reportUnmatched names each pattern that matches none of the instances, with
// the nearest address that there is.
func (s *Selection) reportUnmatched(option string, severity tfdiags.Severity, patterns []instancedeps.Pattern, instances map[instancedeps.Addr]addrs.AbsResourceInstance) (diags tfdiags.Diagnostics) {
	// What a saved plan named may be gone by now, as it should be.
	if len(patterns) == 0 || s.Resumes != nil {
		return nil
	}
	set, matched := instancedeps.NewPatternSet(patterns), map[int]bool{}
	for _, addr := range instances {
		for _, i := range set.Matching(addr) {
			matched[i] = true
		}
	}
	// Stock asks for the old address of a moved instance to be targeted too.
	for _, move := range s.session.moves {
		for _, i := range set.Matching(move.From) {
			matched[i] = true
		}
	}
	var lines []string
	for i, p := range patterns {
		if matched[i] || s.mayMatchUnseen(p) {
			continue
		}
		line := p.String()
		if len(lines) <= instancedeps.MaxListed {
			line = instancedeps.WithNearest(p, slices.AppendSeq(s.unwalkedInstances(p), maps.Values(instances)))
		}
		lines = append(lines, line)
	}
	consequence := "These select nothing:"
	if severity == tfdiags.Error {
		consequence = "A mistyped exclusion would let the object be destroyed, so nothing is planned:"
	}
	return instancedeps.Listing(severity, fmt.Sprintf("No instance matches %s", option), consequence, lines)
}

// mayMatchUnseen reports whether a pattern could match where the walk did not look.
func (s *Selection) mayMatchUnseen(p instancedeps.Pattern) bool {
	for _, keys := range s.UnknownGroups() {
		if keys.MayMatch(p) {
			return true
		}
	}
	return slices.ContainsFunc(s.configured, func(block addrs.ConfigResource) bool {
		return !s.walked.Has(block) && p.MatchesBlock(block)
	})
}

// unwalkedInstances makes up a candidate for each block that was not expanded,
// with the pattern's own key where that would fit.
func (s *Selection) unwalkedInstances(p instancedeps.Pattern) []addrs.AbsResourceInstance {
	key := addrs.WildcardKey
	if literal, ok := p.Literal(); ok {
		if instance, ok := literal.(addrs.AbsResourceInstance); ok && instance.Resource.Key != addrs.NoKey {
			key = instance.Resource.Key
		}
	}
	var candidates []addrs.AbsResourceInstance
	for _, block := range s.configured {
		if s.walked.Has(block) {
			continue
		}
		addr := block.Absolute(anyInstanceOf(s.Config.Descendant(block.Module))).Instance(key)
		if config := s.Config.Resource(block); config.Count == nil && config.ForEach == nil {
			addr.Resource.Key = addrs.NoKey
		}
		candidates = append(candidates, addr)
	}
	return candidates
}

func anyInstanceOf(module *configs.Config) addrs.ModuleInstance {
	if module.Parent == nil {
		return addrs.RootModuleInstance
	}
	call, key := module.Parent.Module.ModuleCalls[module.Path[len(module.Path)-1]], addrs.NoKey
	if call.Count != nil || call.ForEach != nil {
		key = addrs.WildcardKey
	}
	return anyInstanceOf(module.Parent).Child(call.Name, key)
}
