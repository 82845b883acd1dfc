package local

import (
	"context"
	"slices"

	"github.com/hashicorp/terraform/internal/addrs"
	"github.com/hashicorp/terraform/internal/backend/backendrun"
	"github.com/hashicorp/terraform/internal/command/jsonplan"
	"github.com/hashicorp/terraform/internal/command/views"
	"github.com/hashicorp/terraform/internal/command/views/json"
	"github.com/hashicorp/terraform/internal/instancedeps"
	"github.com/hashicorp/terraform/internal/plans"
	"github.com/hashicorp/terraform/internal/terraform"
)

// converge plans and applies until nothing is deferred.
func (r *applyRounds) converge(stopCtx, cancelCtx context.Context, runningOp *backendrun.RunningOperation) {
	r.progress = &convergeProgress{}
	summary := json.ConvergeSummary{Deferred: []string{}}
	var total terraform.ApplyReport
	failed := false
	// last is the latest plan that was applied.
	var last *plans.Plan

	// The core forgets a stop when its next run begins, so the loop looks for one.
	for more := true; more && stopCtx.Err() == nil; {
		r.view.ConvergeRound(summary.Rounds + 1)
		r.round(stopCtx, cancelCtx, runningOp)
		if cancelCtx.Err() != nil {
			return // the walk may still be writing to the report
		}
		failed = failed || runningOp.Result == backendrun.OperationFailure || len(r.report.Skipped)+len(r.plan.Failures()) > 0
		addReport(&total, &r.report, r.plan)
		if r.plan == nil {
			break
		}
		summary.Rounds, last = summary.Rounds+1, r.plan
		if more = len(r.plan.Deferrals()) > 0 && !r.report.SaveFailed && (!failed || !r.op.Instances.FailFast); more {
			prepareNextRound(r.run.PlanOpts, r.plan, r.report.Failed)
		}
	}

	deferrals := r.progress.deferrals
	for _, d := range deferrals {
		summary.Deferred = append(summary.Deferred, d.Addr)
	}
	blocked := blockedByFailures(last, &total)
	for _, f := range blocked {
		if r.progress.wasDeferred(f.Address) && !slices.Contains(summary.Deferred, f.Address) {
			summary.Deferred = append(summary.Deferred, f.Address)
		}
	}
	r.warnOfSelection(last)
	r.view.Diagnostics(r.progress.warning().Append(views.WarnOfBlocked(blocked)))
	switch {
	case !failed && r.plan != nil && len(deferrals) == 0:
		summary.Outcome, runningOp.Result = json.Converged, backendrun.OperationSuccess
	case stopCtx.Err() != nil:
		summary.Outcome, runningOp.Result = json.ConvergeInterrupted, backendrun.OperationFailure
	case failed:
		summary.Outcome, runningOp.Result = json.ConvergeFailed, backendrun.OperationFailure
	default:
		summary.Outcome, runningOp.Result = json.ConvergeStuck, backendrun.OperationDeferred
	}
	r.view.ConvergeSummary(summary)
	r.reportIncomplete(&total, runningOp)
}

// blockedByFailures lists what the last plan left out for failures, and the report does not name. The plan may be nil.
func blockedByFailures(last *plans.Plan, total *terraform.ApplyReport) []jsonplan.Failure {
	if last == nil {
		return nil
	}
	named := map[string]bool{}
	for _, addr := range total.Failed {
		named[addr.String()] = true
	}
	for _, skip := range total.Skipped {
		named[skip.Addr.String()] = true
	}
	return slices.DeleteFunc(jsonplan.MarshalInstanceNotes(last).Failures, func(f jsonplan.Failure) bool { return named[f.Address] })
}

// prepareNextRound keeps later rounds from repeating what this one did.
func prepareNextRound(opts *terraform.PlanOpts, plan *plans.Plan, failed []addrs.AbsResourceInstance) {
	selection := &opts.Instances.Selection
	// A failed instance is tainted or missing, so a plan would try it again.
	selection.Failed = append(selection.Failed, failed...)
	for _, failure := range plan.Failures() {
		if instance, ok := failure.Addr.Parse(); ok && failure.Addr.Kind == instancedeps.Instance && failure.IsCause() {
			selection.Failed = append(selection.Failed, instance)
		}
	}
	opts.ForceReplace, selection.Replace = replacementsLeft(opts, plan), nil
}

// replacementsLeft lists the objects that -replace names and the plan did not
// get to. It spells out the patterns, which would match new objects as well.
func replacementsLeft(opts *terraform.PlanOpts, plan *plans.Plan) (left []addrs.AbsResourceInstance) {
	named := addrs.MakeSet(opts.ForceReplace...)
	changed := changedInstances(plan)
	for _, object := range plan.PriorState.AllManagedResourceInstanceObjectAddrs() {
		addr := object.ResourceInstance
		matches := func(p instancedeps.Pattern) bool { return p.MatchesInstanceExactly(addr) }
		if object.IsCurrent() && !changed.Has(addr) && (named.Has(addr) || slices.ContainsFunc(opts.Instances.Selection.Replace, matches)) {
			left = append(left, addr)
		}
	}
	return left
}

func changedInstances(plan *plans.Plan) addrs.Set[addrs.AbsResourceInstance] {
	changed := addrs.MakeSet[addrs.AbsResourceInstance]()
	for _, change := range plan.Changes.Resources {
		if change.Action != plans.NoOp && change.DeposedKey == addrs.NotDeposed {
			changed.Add(change.Addr)
		}
	}
	return changed
}

// addReport adds a round to the total. What the round's plan took up again is
// no longer skipped, unless the round says so. The plan may be nil.
func addReport(total, round *terraform.ApplyReport, plan *plans.Plan) {
	retried := addrs.MakeSet(round.Failed...)
	if plan != nil {
		retried = retried.Union(changedInstances(plan))
	}
	for _, skip := range round.Skipped {
		retried.Add(skip.Addr)
	}
	earlier := slices.DeleteFunc(total.Skipped, func(skip terraform.SkippedChange) bool { return retried.Has(skip.Addr) })
	total.Skipped = append(earlier, round.Skipped...)
	total.Applied, total.Halted = total.Applied+round.Applied, total.Halted || round.Halted
	total.Failed = append(total.Failed, round.Failed...)
	total.Sort()
	total.StaleOutputs = slices.Compact(slices.Sorted(slices.Values(append(total.StaleOutputs, round.StaleOutputs...))))
}
