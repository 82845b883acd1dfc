package terraform

import (
	"slices"

	"github.com/hashicorp/terraform/internal/addrs"
	"github.com/hashicorp/terraform/internal/dag"
	"github.com/hashicorp/terraform/internal/instancedeps"
	"github.com/hashicorp/terraform/internal/plans"
	"github.com/hashicorp/terraform/internal/refactoring"
	"github.com/hashicorp/terraform/internal/tfdiags"
)

// selection is the options that choose instances, as one walk uses them. What
// an instance depends on is known only once it is planned, so the walk takes in
// stock's closure over whole blocks, and the plan is filtered afterwards. Only
// exclusions are decided beforehand, since they must get no provider call.
type selection struct {
	instancedeps.Selection
	run *planRun

	targetSet, excludeSet, replaceSet *instancedeps.PatternSet

	// heldObjects has the objects that are excluded by their records.
	heldObjects instancedeps.Reached
	// destroys has the objects that a destroy takes.
	destroys instancedeps.Reached

	// These are set when the graph is cut.
	allBlocks    []*nodeExpandPlannableResource
	walked       blockSet
	looksRelated []string
	// unread has the walked blocks that nothing else in the walk depends on.
	unread        blockSet
	providerReads blockSet
}

func newSelection(r *planRun) *selection {
	s := &selection{Selection: r.opts.Instances.Selection, run: r, walked: blockSet{}, unread: blockSet{}, providerReads: blockSet{}}
	for _, target := range r.opts.Targets {
		s.Targets = append(slices.Clip(s.Targets), instancedeps.PatternOf(target))
	}
	for _, addr := range r.opts.ForceReplace {
		s.Replace = append(slices.Clip(s.Replace), instancedeps.PatternOf(addr))
	}
	s.targetSet, s.excludeSet, s.replaceSet = instancedeps.NewPatternSet(s.Targets), instancedeps.NewPatternSet(s.Excludes), instancedeps.NewPatternSet(s.Replace)

	switch {
	case len(s.Excludes) == 0 || r.destroying():
	case r.opts.PreDestroyRefresh:
		s.heldObjects = s.usedForSure(r.input.History())
	default:
		history := r.input.History()
		s.heldObjects = instancedeps.Closure(history.Dependents, matching(history.Instances, s.excludeSet)...)
	}
	return s
}

// targeted is true even if the targets match nothing: then nothing is selected.
func (s *selection) targeted() bool { return len(s.Targets) > 0 }

func (s *selection) inForce() bool { return s.targeted() || len(s.Excludes) > 0 }

func (s *selection) targets(addr addrs.AbsResourceInstance) bool {
	return len(s.targetSet.Matching(addr)) > 0
}

func (s *selection) names(addr addrs.AbsResourceInstance) bool {
	return len(s.excludeSet.Matching(addr)) > 0
}

// excludes tells a configured instance that is excluded in its own right.
func (s *selection) excludes(addr addrs.AbsResourceInstance) bool {
	return s.names(addr) || (s.run.opts.PreDestroyRefresh && s.heldObjects.Has(instancedeps.InstanceAddr(addr)))
}

// excludesObject tells an orphan or deposed object that is.
func (s *selection) excludesObject(addr addrs.AbsResourceInstance, key addrs.DeposedKey) bool {
	return s.names(addr) || s.heldObjects.Has(instancedeps.ObjectAddr(addr, key))
}

// cannotTake tells a configured instance that is sure to be left out, and that
// no one reads. As in stock, it is not even refreshed.
func (s *selection) cannotTake(addr addrs.AbsResourceInstance) bool {
	return !s.Dependents && !s.Related && !s.run.opts.PreDestroyRefresh && s.unread.has(addr.ConfigResource()) && !s.targets(addr)
}

// excludesAll reports whether a group is excluded whatever its keys turn out to be.
func (s *selection) excludesAll(keys *unknownKeys) bool {
	if keys.call != nil {
		return s.names(addrs.AbsResourceInstance{Module: keys.module.Child(keys.call.Name, addrs.WildcardKey)})
	}
	return s.names(keys.resource.Addr().Absolute(keys.module).Instance(addrs.WildcardKey))
}

// mayMatch reports whether a pattern could match something in the group.
func (k *unknownKeys) mayMatch(p instancedeps.Pattern) bool {
	if k.call != nil {
		return p.MatchesCall(k.module.ChildCall(k.call.Name))
	}
	return p.MatchesResource(k.resource.Addr().Absolute(k.module))
}

func (s *selection) replaces(addr addrs.AbsResourceInstance) bool {
	return slices.ContainsFunc(s.replaceSet.Matching(addr), func(i int) bool { return s.Replace[i].MatchesInstanceExactly(addr) })
}

func matching(instances map[instancedeps.Addr]addrs.AbsResourceInstance, patterns *instancedeps.PatternSet) []instancedeps.Addr {
	var found []instancedeps.Addr
	for addr, instance := range instances {
		if len(patterns.Matching(instance)) > 0 {
			found = append(found, addr)
		}
	}
	return found
}

// verifyMoves refuses a move that the plan would commit without showing it.
func (s *selection) verifyMoves(c *Context, moves refactoring.MoveResults) (diags tfdiags.Diagnostics) {
	var covered []addrs.Targetable
	var excluded []string
	allCovered := true
	for _, move := range moves.Changes.Values() {
		for _, addr := range []addrs.AbsResourceInstance{move.From, move.To} {
			if s.names(addr) {
				excluded = append(excluded, addr.String())
			}
			if s.targets(addr) {
				covered = append(covered, addr)
			} else {
				allCovered = false
			}
		}
	}
	if s.targeted() && !allCovered {
		// Stock takes an empty list to mean everything.
		diags = c.prePlanVerifyTargetedMoves(moves, append(covered, addrs.ConfigResource{}))
	}
	return diags.Append(refuseExcludedMoves(excluded))
}

// cutGraph stands in for stock's TargetsTransformer, and cuts by whole blocks.
func (s *selection) cutGraph(g *Graph) error {
	coarse := newCoarseGraph(g)
	s.allBlocks = coarse.configuredBlocks()
	switch {
	case s.run.destroying() && s.inForce():
		keepTargeted(g, verticesWhere(g, isDestroyer))
		s.run.table.Targeted = true
		return nil
	case s.targeted():
		keepTargeted(g, verticesWhere(g, s.blocksToWalk(coarse).hasVertex))
		for _, n := range s.allBlocks {
			if g.HasVertex(n) && !refersToItself(n.NodeAbstractResource) && !g.MatchDescendant(n, func(v dag.Vertex) bool {
				return isDependableResource(v) || isRootOutput(v) || isProvider(v)
			}) {
				s.unread.add(n.Addr)
			}
		}
	}
	for _, v := range g.Vertices() {
		if n, ok := v.(GraphNodeConfigResource); ok && !s.walked.has(n.ResourceAddr()) {
			s.walked.add(n.ResourceAddr())
			if s.targeted() {
				s.run.table.Walked = append(s.run.table.Walked, instancedeps.BlockAddr(n.ResourceAddr()))
			}
		}
	}
	return nil
}

func isProvider(v dag.Vertex) bool {
	_, ok := v.(GraphNodeProvider)
	return ok
}

// blocksToWalk returns the blocks in which the selection may find an instance,
// or on which it may leave a debt.
func (s *selection) blocksToWalk(g *coarseGraph) blockSet {
	r, blocks, targets := s.run, blockSet{}, blockSet{}
	for _, block := range blocksAmong(withAncestors(g.Graph, g.Vertices())) {
		if slices.ContainsFunc(s.Targets, func(p instancedeps.Pattern) bool { return p.MatchesBlock(block) }) {
			targets.add(block)
			blocks.add(block)
		}
	}
	if s.Dependents || r.opts.PreDestroyRefresh {
		history := r.input.History()
		for addr := range instancedeps.Closure(history.Dependents, matching(history.Instances, s.targetSet)...) {
			if addr.Kind == instancedeps.Object {
				blocks.add(history.Objects[addr].Addr.ConfigResource())
			}
		}
	}
	if r.opts.PreDestroyRefresh {
		return blocks
	}
	for _, n := range s.allBlocks {
		if s.Dependents && slices.ContainsFunc(g.blocksBehind(n), targets.has) {
			blocks.add(n.Addr)
		}
	}
	for block := range r.session.alsoWalk {
		blocks[block] = true
	}
	for _, n := range s.allBlocks {
		if blocks.has(n.Addr) {
			blocks.add(g.blocksBehind(n)...)
		}
	}
	if r.opts.Mode == plans.NormalMode || s.Related {
		s.addRelatedBlocks(g, targets, blocks)
	}
	if r.plansChanges() {
		blocks.add(s.debtors(g, blocks)...)
	}
	return blocks
}

// debtors lists the blocks that a change in the given ones may oblige.
func (s *selection) debtors(g *coarseGraph, changing blockSet) []addrs.ConfigResource {
	var found []addrs.ConfigResource
	for _, n := range s.allBlocks {
		if changing.has(n.Addr) || n.Config.Managed == nil || len(s.run.input.Resources(n.Addr)) == 0 {
			continue
		}
		triggered := slices.ContainsFunc(g.managedBehind(n, n.Config.TriggersReplacement), func(block instancedeps.Addr) bool { return changing[block] })
		named := s.run.cascades.anyDependents && slices.ContainsFunc(g.blocksBehind(n), func(block addrs.ConfigResource) bool {
			return changing.has(block) && s.run.dependentsRule(block, n.Addr) != nil
		})
		if triggered || named {
			found = append(found, n.Addr)
		}
	}
	return found
}
