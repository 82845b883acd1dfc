package local

import (
	"github.com/hashicorp/terraform/internal/backend/backendrun"
	"github.com/hashicorp/terraform/internal/command/views"
	"github.com/hashicorp/terraform/internal/plans"
	"github.com/hashicorp/terraform/internal/states"
	"github.com/hashicorp/terraform/internal/tfdiags"
)

// refreshKeepingPlan does what the core's Refresh does, but leaves the plan in
// run.Plan and warns of what it deferred.
func refreshKeepingPlan(run *backendrun.LocalRun) (*states.State, tfdiags.Diagnostics) {
	plan, diags := run.Core.Plan(run.Config, run.InputState, run.PlanOpts)
	if diags.HasErrors() {
		return nil, diags
	}
	run.Plan = plan
	return plan.PriorState, diags.Append(views.DeferralWarning(plan))
}

// notePartialRefresh comes after the state is saved, which the errors of what
// -keep-going has left out must not prevent.
func notePartialRefresh(op *backendrun.Operation, runningOp *backendrun.RunningOperation, plan *plans.Plan) {
	if len(plan.Failures()) > 0 {
		op.View.Diagnostics(plan.FailureErrors.Append(views.FailureSummary(plan)))
	}
	runningOp.NotePartial(plan)
}
