package selection

import (
	"maps"
	"slices"

	"github.com/hashicorp/terraform/internal/addrs"
	"github.com/hashicorp/terraform/internal/instancedeps"
	"github.com/hashicorp/terraform/internal/instancedeps/planned"
	"github.com/hashicorp/terraform/internal/plans"
)

// NoteBlocks is given stock's whole graph, before any of it is cut away.
func (s *Selection) NoteBlocks(g planned.BlockGraph) {
	s.configured = slices.DeleteFunc(slices.Clone(g.Blocks()), func(block addrs.ConfigResource) bool { return s.Config.Resource(block) == nil })
}

// BlocksToWalk returns the blocks in which a targeted plan may find an instance.
// mayBeReplaced adds those on which it may leave a debt. The walk takes in all that
// lies behind them too.
func (s *Selection) BlocksToWalk(g planned.BlockGraph, mayBeReplaced func(planned.BlockGraph, instancedeps.BlockSet) []addrs.ConfigResource) instancedeps.BlockSet {
	targets := instancedeps.BlockSet{}
	for _, block := range g.Blocks() {
		if slices.ContainsFunc(s.Targets, func(p instancedeps.Pattern) bool { return p.MatchesBlock(block) }) {
			targets.Add(block)
		}
	}
	blocks := maps.Clone(targets)
	if s.Dependents || s.PreDestroyRefresh {
		history := s.Input.History()
		for addr := range instancedeps.Closure(history.Dependents, matching(history.Instances, s.targetSet)...) {
			if addr.Kind == instancedeps.Object {
				blocks.Add(history.Objects[addr].Addr.ConfigResource())
			}
		}
	}
	if s.PreDestroyRefresh {
		return blocks
	}
	for _, block := range s.configured {
		if s.Dependents && slices.ContainsFunc(g.Behind(block), targets.Has) {
			blocks.Add(block)
		}
	}
	maps.Copy(blocks, s.session.alsoWalk)
	for _, addr := range s.takenBySavedPlan() {
		if instance, ok := addr.Parse(); ok {
			blocks.Add(instance.ConfigResource())
		}
	}
	for _, block := range s.configured {
		if blocks.Has(block) {
			blocks.Add(g.Behind(block)...)
		}
	}
	if s.Mode == plans.NormalMode || s.Related {
		s.addRelatedBlocks(g, targets, blocks)
	}
	if s.PlansChanges() {
		blocks.Add(mayBeReplaced(g, blocks)...)
	}
	return blocks
}

// NoteWalked is given the blocks that are left in the graph. isRead reports whether
// anything in it can read a block's instances; it is asked only under targets.
func (s *Selection) NoteWalked(blocks []addrs.ConfigResource, isRead func(addrs.ConfigResource) bool) {
	s.walked.Add(blocks...)
	if !s.Targeted() {
		return
	}
	s.Table.Walked = instancedeps.BlockAddrs(blocks)
	for _, block := range blocks {
		if s.Config.Resource(block) != nil && !isRead(block) {
			s.unread.Add(block)
		}
	}
}
