// Package selection works out which instances a plan takes under -target, -exclude
// and their companions, takes all others out of it, and says what it did.
//
// A targeted plan walks every block that stock would ([Selection.BlocksToWalk]), plans
// the instances that package demand finds it needs ([Selection.OnDemand]) or else all,
// and is filtered afterwards ([Selection.Choose], [Selection.LeaveOut]). Exclusions are
// decided as the walk goes, since an excluded instance must get no provider call. A
// destroy goes by the records alone, and is decided before its walk.
//
// Two things must hold. Each change that is left in the plan is also in the full
// plan. And an instance that is left out keeps its state untouched, with every
// object that an excluded one still uses.
package selection

import (
	"slices"

	"github.com/hashicorp/terraform/internal/addrs"
	"github.com/hashicorp/terraform/internal/instancedeps"
	"github.com/hashicorp/terraform/internal/instancedeps/planned"
	"github.com/hashicorp/terraform/internal/states"
	"github.com/hashicorp/terraform/internal/tfdiags"
)

// Move is an instance's change of address.
type Move struct{ From, To addrs.AbsResourceInstance }

// Session is what the walks for one plan share. A destroy has two, and a targeted
// plan may find that it must walk again.
type Session struct {
	// Original is the caller's state, after moves.
	Original *states.State
	// Again is set by a walk that has added to kept, to alsoWalk or to alsoPlan. Those have
	// the blocks to walk, and the instances to plan, beyond what the targets need.
	Again    bool
	alsoWalk instancedeps.BlockSet
	alsoPlan map[instancedeps.Addr]addrs.AbsResourceInstance

	// moves has each move, and movedTo the old address by the new.
	moves   []Move
	movedTo map[instancedeps.Addr]string
	// kept has, for a destroy, the nodes that failures keep, with the names of those.
	kept map[instancedeps.Addr][]string
}

func NewSession(original *states.State, moves []Move) *Session {
	s := &Session{
		Original: original, alsoWalk: instancedeps.BlockSet{}, alsoPlan: map[instancedeps.Addr]addrs.AbsResourceInstance{},
		moves: moves, movedTo: map[instancedeps.Addr]string{}, kept: map[instancedeps.Addr][]string{},
	}
	for _, move := range moves {
		s.movedTo[instancedeps.InstanceAddr(move.To)] = move.From.String()
	}
	return s
}

// Selection is the options that choose instances, as one walk uses them. The methods
// that ask about one address are safe for concurrent use.
type Selection struct {
	instancedeps.Selection
	*planned.Facts
	session *Session

	// excludeSet also has the protected instances, and then those that failed before this plan, and excludes counts them all.
	targetSet, excludeSet, replaceSet *instancedeps.PatternSet
	excludes                          int

	// excludedByRecord has the objects that their records tie to an excluded one.
	excludedByRecord instancedeps.Reached
	// destroys has the objects that a selective destroy takes.
	destroys instancedeps.Reached

	// configured lists the blocks of the configuration, and walked has those that the
	// walk takes in. unread has those of them that nothing else in the walk depends on.
	configured     []addrs.ConfigResource
	walked, unread instancedeps.BlockSet
	// mayBeRelated has the blocks that -target-related would walk, if it might find anything.
	mayBeRelated instancedeps.BlockSet
}

func New(options instancedeps.Selection, facts *planned.Facts, session *Session) *Selection {
	excludes := slices.Clone(options.Excludes)
	for _, instance := range slices.Concat(options.Protected, failedEarlier(options, facts.Destroying() || facts.PreDestroyRefresh)) {
		excludes = append(excludes, instancedeps.PatternOf(instance))
	}
	s := &Selection{
		Selection: options, Facts: facts, session: session, excludes: len(excludes), walked: instancedeps.BlockSet{}, unread: instancedeps.BlockSet{},
		targetSet: instancedeps.NewPatternSet(options.Targets), excludeSet: instancedeps.NewPatternSet(excludes), replaceSet: instancedeps.NewPatternSet(options.Replace),
	}
	s.Table.Request = instancedeps.Request{Selection: options, SkipRefresh: facts.SkipRefresh, DeferralAllowed: facts.DeferralAllowed}
	s.Table.Selective = s.Targeted() || s.excludes > 0 || (s.Destroying() && s.Selective)
	s.Table.Targeted = s.Targeted() || (s.Destroying() && s.Selective)
	switch {
	case s.excludes == 0 || s.Destroying():
	case s.PreDestroyRefresh:
		s.excludedByRecord = s.usedForSure(s.Input.History())
	default:
		history := s.Input.History()
		s.excludedByRecord = instancedeps.Closure(s.exceptApproved(history.Dependents), matching(history.Instances, s.excludeSet)...)
	}
	return s
}

// Targeted reports whether there are targets. If they match nothing, nothing is selected.
func (s *Selection) Targeted() bool { return len(s.Targets) > 0 }

// MayExclude reports whether an instance may be excluded, or left out as if it were.
func (s *Selection) MayExclude() bool { return s.excludes > 0 || s.Facts.KeepGoing }

func (s *Selection) matchesTarget(addr addrs.AbsResourceInstance) bool {
	return len(s.targetSet.Matching(addr)) > 0
}

func (s *Selection) matchesExclude(addr addrs.AbsResourceInstance) bool {
	return len(s.excludeSet.Matching(addr)) > 0
}

// ExcludesInstance reports whether a configured instance is excluded in its own
// right, and not for what it reads.
func (s *Selection) ExcludesInstance(addr addrs.AbsResourceInstance) bool {
	return s.matchesExclude(addr) || (s.PreDestroyRefresh && s.excludedByRecord.Has(instancedeps.InstanceAddr(addr)))
}

// ExcludesObject reports whether an orphan or deposed object must be left alone:
// -exclude names its instance, or the dependencies recorded in the state tie it to
// an excluded one.
func (s *Selection) ExcludesObject(addr addrs.AbsResourceInstance, key addrs.DeposedKey) bool {
	return s.matchesExclude(addr) || s.excludedByRecord.Has(instancedeps.ObjectAddr(addr, key))
}

// ExcludesAll reports whether a group is excluded whatever its keys turn out to be.
func (s *Selection) ExcludesAll(keys *planned.UnknownKeys) bool {
	if keys.Call != nil {
		return s.matchesExclude(addrs.AbsResourceInstance{Module: keys.Module.Child(keys.Call.Name, addrs.WildcardKey)})
	}
	return s.matchesExclude(keys.Resource.Addr().Absolute(keys.Module).Instance(addrs.WildcardKey))
}

// CannotTake reports whether a configured instance is sure to be left out, and read
// by no one. As in stock, such an instance is not even refreshed.
func (s *Selection) CannotTake(addr addrs.AbsResourceInstance) bool {
	return !s.Dependents && !s.Related && !s.PreDestroyRefresh && s.unread.Has(addr.ConfigResource()) && !s.matchesTarget(addr)
}

// Replaces reports whether -replace names an instance.
func (s *Selection) Replaces(addr addrs.AbsResourceInstance) bool {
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

// CheckMoves looks for moves that the plan would commit without showing them. It
// refuses those that an exclusion names. For stock's own check of the targets, it
// returns the moved addresses that are targeted, and whether any is not.
func (s *Selection) CheckMoves(moves []Move) (targeted []addrs.Targetable, missed bool, diags tfdiags.Diagnostics) {
	var excluded []string
	for _, move := range moves {
		for _, addr := range []addrs.AbsResourceInstance{move.From, move.To} {
			if slices.ContainsFunc(s.excludeSet.Matching(addr), func(i int) bool { return i < len(s.Excludes) }) {
				excluded = append(excluded, addr.String())
			}
			if s.matchesTarget(addr) {
				targeted = append(targeted, addr)
			} else {
				missed = s.Targeted()
			}
		}
	}
	return targeted, missed, refuseExcludedMoves(excluded)
}
