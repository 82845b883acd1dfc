package local

import (
	"context"
	"errors"
	"slices"

	"github.com/hashicorp/terraform/internal/backend/backendrun"
	"github.com/hashicorp/terraform/internal/command/clistate"
	"github.com/hashicorp/terraform/internal/command/views"
	"github.com/hashicorp/terraform/internal/configs/configload"
	"github.com/hashicorp/terraform/internal/plans"
	"github.com/hashicorp/terraform/internal/states"
	"github.com/hashicorp/terraform/internal/states/statemgr"
	"github.com/hashicorp/terraform/internal/terraform"
	"github.com/hashicorp/terraform/internal/tfdiags"
)

// applyRounds runs upstream's opApply once or, under -converge, once for each
// round. opApply calls back: localRun, then declines, then applyOpts,
// and applied if it gets as far as saving the state.
//
// The first round takes the lock, loads the configuration and asks for input,
// and later rounds reuse all that.
type applyRounds struct {
	backend *Local
	op      *backendrun.Operation
	view    views.ApplyOperation
	stopCtx context.Context

	// run is nil unless the state is locked.
	run      *backendrun.LocalRun
	stateMgr statemgr.Full
	saving   savingHook

	// These are of the current round. plan is nil until its state is saved.
	plan   *plans.Plan
	report terraform.ApplyReport

	// resumed is set if the run has what remains of a saved plan, which has been shown.
	resumed bool
	// progress is nil without -converge.
	progress *convergeProgress
}

// savingHook passes each call on to the hook that saves the state, which opApply
// makes anew in every round and adds last. The Context, with its hooks, is made once.
type savingHook struct{ terraform.Hook }

func (h *savingHook) CommitState(state *states.SyncState) error {
	if committer, ok := h.Hook.(terraform.StateCommitter); ok {
		return committer.CommitState(state)
	}
	return nil
}

func (b *Local) opApplyRounds(stopCtx, cancelCtx context.Context, op *backendrun.Operation, runningOp *backendrun.RunningOperation) {
	view, ok := op.View.(views.ApplyOperation)
	if !ok {
		op.ReportResult(runningOp, tfdiags.Diagnostics{}.Append(errors.New("this view cannot show an apply; this is a bug in Terraform")))
		return
	}
	r := &applyRounds{backend: b, op: op, view: view, stopCtx: stopCtx}
	defer r.unlock(runningOp)

	if op.Instances.Converge {
		r.converge(stopCtx, cancelCtx, runningOp)
		return
	}

	r.round(stopCtx, cancelCtx, runningOp)
	if cancelCtx.Err() != nil {
		return // the walk may still be writing to the report
	}
	r.warnOfSelection(r.plan)
	if r.reportIncomplete(&r.report, runningOp); len(r.plan.Failures()) > 0 {
		view.Diagnostics(views.FailureSummary(r.plan))
	}
	if runningOp.NotePartial(r.plan); runningOp.Result == backendrun.OperationDeferred {
		view.Diagnostics(tfdiags.Diagnostics{tfdiags.Sourceless(tfdiags.Warning, "Deferred changes remain",
			"The plan was partial. Plan and apply again to take up what it deferred, or have \"terraform apply -converge\" repeat that until nothing is left.")})
	}
}

func (r *applyRounds) round(stopCtx, cancelCtx context.Context, runningOp *backendrun.RunningOperation) {
	r.plan, r.report = nil, terraform.ApplyReport{}
	op := *r.op
	op.Hooks = slices.Clone(op.Hooks)
	r.backend.opApply(stopCtx, cancelCtx, &op, runningOp, r)
}

// warnOfSelection is for the options that stock's warning about -target does not know of. The plan may be nil.
func (r *applyRounds) warnOfSelection(applied *plans.Plan) {
	if applied != nil && applied.InstanceDeps != nil && len(applied.TargetAddrs) == 0 && applied.InstanceDeps.Request.Limits() {
		r.view.Diagnostics(tfdiags.Diagnostics{tfdiags.Sourceless(tfdiags.Warning, "Applied changes may be incomplete",
			"The plan was limited to some instances, so other changes may be pending, and output values may be out of date. Run \"terraform plan\" to see what is left.")})
	}
}

func (r *applyRounds) reportIncomplete(report *terraform.ApplyReport, runningOp *backendrun.RunningOperation) {
	if len(report.Failed)+len(report.Skipped)+len(report.StaleOutputs) > 0 {
		r.view.Incomplete(report)
		runningOp.Result = backendrun.OperationFailure
	}
}

func (r *applyRounds) unlock(runningOp *backendrun.RunningOperation) {
	if r.run == nil {
		return
	}
	if diags := r.op.StateLocker.Unlock(); diags.HasErrors() {
		r.view.Diagnostics(diags)
		runningOp.Result = backendrun.OperationFailure
	}
}

// localRun stands in for [Local.localRun], and keeps the round from unlocking.
func (r *applyRounds) localRun(op *backendrun.Operation) (*backendrun.LocalRun, *configload.Snapshot, statemgr.Full, tfdiags.Diagnostics) {
	last := len(op.Hooks) - 1
	r.saving.Hook, op.Hooks[last] = op.Hooks[last], &r.saving
	var diags tfdiags.Diagnostics
	if r.run == nil {
		run, _, stateMgr, runDiags := r.backend.localRun(op)
		if diags = runDiags; diags.HasErrors() {
			return nil, nil, nil, diags
		}
		if r.run, r.stateMgr = run, stateMgr; op.Instances.Resume {
			if diags = diags.Append(r.planRest(op)); diags.HasErrors() {
				return nil, nil, nil, diags
			}
		}
	}
	op.StateLocker = clistate.NewNoopLocker()
	return r.run, nil, r.stateMgr, diags
}

// declines reports whether a plan is not to be applied: it resolves no deferral, or a
// guard refuses it. It is called before a new plan is shown, or a saved one announced.
func (r *applyRounds) declines(plan *plans.Plan, runningOp *backendrun.RunningOperation, diags *tfdiags.Diagnostics) bool {
	if (r.progress != nil && !r.progress.advance(plan.Deferrals())) || refusedByGuards(r.op, r.run, plan, r.resumed, runningOp, diags) {
		return true
	}
	if r.op.PlanFile != nil && !r.resumed {
		r.view.SavedPlan(plan)
	}
	return false
}

func (r *applyRounds) applyOpts() terraform.InstanceApplyOpts {
	return terraform.InstanceApplyOpts{FailFast: r.op.Instances.FailFast, Report: &r.report}
}

func (r *applyRounds) applied(plan *plans.Plan, state *states.State) {
	r.plan, r.run.InputState = plan, state
}
