package terraform

import (
	"github.com/hashicorp/terraform/internal/addrs"
	"github.com/hashicorp/terraform/internal/instancedeps"
	"github.com/hashicorp/terraform/internal/plans"
)

// InstancePlanOpts are the options that Strand adds to [PlanOpts]. The zero
// value is stock Terraform.
type InstancePlanOpts struct {
	Mode instancedeps.Mode
	// Selection needs a Mode. It adds to PlanOpts.Targets and ForceReplace.
	Selection instancedeps.Selection
	// Hints lets the diagnostics speak of the options of the command line. FailFast is
	// set if that one is given.
	Hints, FailFast bool
	// RefreshEarly lets objects and data sources be read ahead of their turn: see
	// instance_plan_refresh.go and instance_plan_reads.go.
	RefreshEarly bool
	// IgnorePreventDestroy is for the destroy that ends a test.
	IgnorePreventDestroy bool

	// plansWholeBlocks has a targeted plan take every instance of the blocks that it walks
	// to the provider, as under -target-dependents. The tests compare with that.
	plansWholeBlocks bool

	session *planSession
	// resumed is set by [Context.PlanRest].
	resumed *resumption
}

// InstanceApplyOpts are the options that Strand adds to [ApplyOpts]. They have
// an effect only on a plan that was made with a Mode.
type InstanceApplyOpts struct {
	// FailFast starts nothing new after the first failure.
	FailFast bool
	// Report, if not nil, is filled in when the walk ends.
	Report *ApplyReport
}

// ApplyReport says what became of the changes in a plan. It counts instances:
// both halves of a replacement, and an instance's deposed objects, are one.
// Every list is sorted by address.
type ApplyReport struct {
	Applied int
	Failed  []addrs.AbsResourceInstance
	Skipped []SkippedChange
	// StaleOutputs names the root outputs that keep their old value because
	// they read a failed or skipped instance.
	StaleOutputs []string
	// Halted is set if the run stopped starting changes, and so skipped some without a cause.
	Halted bool
	// SaveFailed is set if the run halted because the state could not be saved.
	SaveFailed bool
}

// SkippedChange is a planned change that was not made, or not finished.
type SkippedChange struct {
	Addr addrs.AbsResourceInstance
	// Action is the planned action, or the half of a replacement that is left.
	Action plans.Action
	// Gone is set when a replacement's destroy ran and its create did not.
	Gone bool
	// Because lists the failed instances, providers or values behind the skip,
	// at most instancedeps.MaxCauses of them. It is empty for a change that was merely not
	// started, after an interrupt or a failed save, or under FailFast, and for one that reads
	// a value which is still unknown.
	Because []string
}
