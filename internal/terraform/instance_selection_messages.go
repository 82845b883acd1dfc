package terraform

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/terraform/internal/addrs"
	"github.com/hashicorp/terraform/internal/configs"
	"github.com/hashicorp/terraform/internal/instancedeps"
	"github.com/hashicorp/terraform/internal/plans"
	"github.com/hashicorp/terraform/internal/tfdiags"
)

// maxListed bounds the lists in diagnostics.
const maxListed = 20

func bulleted(lines []string) string {
	lines = slices.Compact(slices.Sorted(slices.Values(lines)))
	if more := len(lines) - maxListed; more > 1 {
		lines = append(lines[:maxListed], fmt.Sprintf("and %d more", more))
	}
	return "\n  - " + strings.Join(lines, "\n  - ")
}

// listing returns a diagnostic that ends in the lines, if there are any.
func listing(severity tfdiags.Severity, summary, detail string, lines []string) (diags tfdiags.Diagnostics) {
	if len(lines) == 0 {
		return nil
	}
	return diags.Append(tfdiags.Sourceless(severity, summary, detail+bulleted(lines)))
}

func warnOfBlockedTargets(lines []string) tfdiags.Diagnostics {
	return listing(tfdiags.Warning, "Targets held back by -exclude", "Exclusion wins over targeting, so the plan leaves these targets out:", lines)
}

func warnOfDestroysBeyond(lines []string) tfdiags.Diagnostics {
	return listing(tfdiags.Warning, "More than the targets will be destroyed", "These objects depend on a target, so they are destroyed with it:", lines)
}

func refuseExcludedMoves(lines []string) tfdiags.Diagnostics {
	return listing(tfdiags.Error, "Moved resource instances excluded",
		"Resource instances have moved to new addresses, and the plan has to include them to record that. Apply the moves first, or stop excluding these and what they depend on:", lines)
}

// explain says what the selection added, missed and blocked.
func (r *planRun) explain(c *choice, failed bool) (diags tfdiags.Diagnostics) {
	s := r.selection
	var blocked, moved, inUse []string
	for addr, instance := range c.instances {
		o, targeted := r.outcomes[addr], s.targets(instance)
		if c.excluded.Has(addr) && r.moves.AddrMoved(instance) {
			moved = append(moved, addr.Name)
		}
		switch {
		case c.inUse[addr]:
			// Under targets, those that it holds back are named in its place.
			if !s.targeted() || targeted {
				inUse = append(inUse, addr.Name+" is used by "+origin(c.used, instancedeps.ObjectAddr(instance, addrs.NotDeposed)).Name)
			}
		case targeted && c.excluded.Has(addr) && !s.names(instance):
			blocked = append(blocked, addr.Name+" depends on "+r.excludedBehind(c, addr).Name)
		case targeted && (s.namesLiterally(instance) && s.names(instance)):
			blocked = append(blocked, addr.Name+" is excluded itself")
		case targeted && c.spared[instancedeps.ObjectAddr(instance, addrs.NotDeposed)] && o != nil && o.deferral == nil:
			blocked = append(blocked, addr.Name+" is still used by an excluded object, or uses one")
		case s.targeted() && !targeted && !r.table.Holds(addr) && ((o != nil && o.changes()) || r.deletes(c, addr)):
			addition, ok := c.added[addr]
			if !ok {
				addition = instancedeps.Addition{Addr: addr.Name, Reason: instancedeps.NeededBy, Other: c.taken[addr].Name}
			}
			if addition.Other == "" {
				addition.Other = r.targetedGroup()
			}
			r.table.Additions = append(r.table.Additions, addition)
		}
	}
	diags = diags.Append(refuseExcludedMoves(moved))
	if failed {
		return diags // the walk may not have reached what the patterns name
	}
	diags = diags.Append(s.reportUnmatched("-target", tfdiags.Warning, s.Targets, c.instances))
	diags = diags.Append(s.reportUnmatched("-exclude", tfdiags.Warning, s.Excludes, c.instances))
	diags = diags.Append(warnOfBlockedTargets(blocked))
	diags = diags.Append(listing(tfdiags.Warning, "Replacements held back by -exclude",
		"Replacing these instances would destroy an object that an excluded one still uses. The plan leaves them out, with all that depends on them:", inUse))
	if r.opts.Mode == plans.NormalMode && len(c.taken) > 0 {
		diags = diags.Append(listing(tfdiags.Warning, "Related resources are not in this plan",
			"Nothing that is targeted refers to these resources, but they attach to something that is, and are not in the state. If the targets need them to work, add -target-related:", s.looksRelated))
	}
	return diags
}

// namesLiterally reports whether a target names just this instance, so that to
// exclude it as well is a contradiction and not a way of trimming.
func (s *selection) namesLiterally(addr addrs.AbsResourceInstance) bool {
	return slices.ContainsFunc(s.targetSet.Matching(addr), func(i int) bool { return s.Targets[i].String() == addr.String() })
}

// targetedGroup names a target whose keys are unknown, for what is needed by no instance.
func (r *planRun) targetedGroup() string {
	groups := r.unknownGroups()
	for _, group := range slices.SortedFunc(maps.Keys(groups), instancedeps.Addr.Compare) {
		if slices.ContainsFunc(r.selection.Targets, groups[group].mayMatch) {
			return group.Name + "[*]"
		}
	}
	return "the targets"
}

// excludedBehind returns the exclusion that holds an instance back.
func (r *planRun) excludedBehind(c *choice, addr instancedeps.Addr) instancedeps.Addr {
	for seen := map[instancedeps.Addr]bool{}; !seen[addr]; {
		seen[addr] = true
		dependencies := slices.Concat(c.graph.Dependencies(addr), c.history.Dependencies(addr))
		i := slices.IndexFunc(dependencies, func(a instancedeps.Addr) bool {
			return (c.excluded.Has(a) || r.selection.heldObjects.Has(a)) && !seen[a]
		})
		if instance, ok := c.instances[addr]; i < 0 || c.inUse[addr] || (ok && r.selection.names(instance)) {
			break
		}
		addr = dependencies[i]
	}
	return addr
}

func (s *selection) warnOfUnmatchedReplacements() tfdiags.Diagnostics {
	if len(s.Replace) == 0 {
		return nil
	}
	instances := map[instancedeps.Addr]addrs.AbsResourceInstance{}
	for addr, o := range s.run.outcomes {
		instances[addr] = o.node.Addr
	}
	return s.reportUnmatched("-replace", tfdiags.Warning, s.Replace, instances)
}

// reportUnmatched names each pattern that matches none of the instances, with
// the nearest address that there is.
func (s *selection) reportUnmatched(option string, severity tfdiags.Severity, patterns []instancedeps.Pattern, instances map[instancedeps.Addr]addrs.AbsResourceInstance) (diags tfdiags.Diagnostics) {
	if len(patterns) == 0 {
		return nil
	}
	set, matched := instancedeps.NewPatternSet(patterns), map[int]bool{}
	for _, addr := range instances {
		for _, i := range set.Matching(addr) {
			matched[i] = true
		}
	}
	// Stock asks for the old address of a moved instance to be targeted too.
	for _, move := range s.run.session.moves {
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
		if len(lines) <= maxListed {
			candidates := slices.AppendSeq(s.unwalkedInstances(p), maps.Values(instances))
			if nearest := instancedeps.Nearest(p, candidates); nearest != "" && nearest != line {
				line += ": did you mean " + nearest + "?"
			}
		}
		lines = append(lines, line)
	}
	consequence := "These select nothing:"
	if severity == tfdiags.Error {
		consequence = "A mistyped exclusion would let the object be destroyed, so nothing is planned:"
	}
	return listing(severity, fmt.Sprintf("No instance matches %s", option), consequence, lines)
}

// mayMatchUnseen reports whether a pattern could match where the walk did not look.
func (s *selection) mayMatchUnseen(p instancedeps.Pattern) bool {
	for _, keys := range s.run.unknownGroups() {
		if keys.mayMatch(p) {
			return true
		}
	}
	return slices.ContainsFunc(s.allBlocks, func(n *nodeExpandPlannableResource) bool {
		return !s.walked.has(n.Addr) && p.MatchesBlock(n.Addr)
	})
}

// unwalkedInstances makes up a candidate for each block that was not expanded,
// with the pattern's own key where that would fit.
func (s *selection) unwalkedInstances(p instancedeps.Pattern) []addrs.AbsResourceInstance {
	key := addrs.WildcardKey
	if literal, ok := p.Literal(); ok {
		if instance, ok := literal.(addrs.AbsResourceInstance); ok && instance.Resource.Key != addrs.NoKey {
			key = instance.Resource.Key
		}
	}
	var candidates []addrs.AbsResourceInstance
	for _, n := range s.allBlocks {
		if s.walked.has(n.Addr) {
			continue
		}
		addr := n.Addr.Absolute(anyInstanceOf(s.run.config.Descendant(n.Addr.Module))).Instance(key)
		if n.Config.Count == nil && n.Config.ForEach == nil {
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
