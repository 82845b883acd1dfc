package terraform

import (
	"maps"
	"slices"

	"github.com/hashicorp/terraform/internal/addrs"
	"github.com/hashicorp/terraform/internal/checks"
	"github.com/hashicorp/terraform/internal/instancedeps"
	"github.com/hashicorp/terraform/internal/instancedeps/lifecycle"
	"github.com/hashicorp/terraform/internal/instancedeps/planned"
	"github.com/hashicorp/terraform/internal/instancedeps/records"
	"github.com/hashicorp/terraform/internal/instancedeps/selection"
	"github.com/hashicorp/terraform/internal/plans"
	"github.com/hashicorp/terraform/internal/states"
	"github.com/hashicorp/terraform/internal/tfdiags"
)

// finishWalk turns what the walk planned into the plan of the selection. It runs
// before drift is worked out, and returns all the diagnostics.
func (r *planRun) finishWalk(walker *ContextGraphWalker, changes *plans.Changes, diags tfdiags.Diagnostics) tfdiags.Diagnostics {
	if r == nil {
		return diags
	}
	f, prior, previous := r.facts, walker.RefreshState.Lock(), walker.PrevRunState.Lock()
	defer walker.RefreshState.Unlock()
	defer walker.PrevRunState.Unlock()
	if f.Destroying() {
		for _, deferred := range walker.Deferrals.GetDeferredChanges() {
			f.Table.Deferrals = append(f.Table.Deferrals, instancedeps.Deferral{Addr: deferred.Change.Addr.String(), Reason: instancedeps.DeferredByProvider})
		}
		r.selection.FinishDestroy(r.session.readByProviders, changes, prior, previous)
		return r.hintAtKeepGoing(r.hintAtExcludeProtected(diags), len(changes.Resources) > 0).Append(records.WarnOfUnreadable(r.session.Original))
	}

	// After an error, a value that was analysed on demand may not have reached its vertex.
	r.analysis.Finish(func(value addrs.Checkable) bool {
		return !diags.HasErrors() && walker.Checks.ObjectCheckStatus(value) == checks.StatusPass
	})
	keeper := records.NewPlan(f, r.cascades.LiveDebts)
	unchanged := keeper.OfUnchanged()
	if f.Mode == plans.NormalMode {
		maps.Copy(unchanged, keeper.OfUnrecordedInKnots())
	}
	var choice *selection.Choice
	if f.MayLeaveOut() {
		maps.Copy(unchanged, keeper.OfBlockedImports()) // these objects are left out, and so keep their state
		choice = r.selection.Choose(f.Input.HistoryWith(keeper.WithLinkedImports(unchanged)), changes, r.survivable()...)
		r.setAsideFailures(choice)
		diags = diags.Append(choice.Diagnostics(r.postponed, diags.HasErrors()))
		if !f.PreDestroyRefresh {
			if r.askedFor != nil {
				r.selection.RepeatForUnplanned(choice, func(instance instancedeps.Addr) bool { return r.askedFor[instance] })
			}
			r.selection.ReportDeferrals(choice, walker.Deferrals)
			standIns, moreDiags := r.selection.LeaveOut(choice, changes, prior, previous)
			r.standIns, diags = standIns, diags.Append(moreDiags)
			diags = diags.Append(r.selection.Explain(choice, diags.HasErrors()))
			maps.DeleteFunc(unchanged, func(object instancedeps.Addr, _ *instancedeps.Record) bool {
				return f.Table.LeavesOut(instancedeps.InstanceNamed(object.Name))
			})
		}
	}
	if f.PlansChanges() {
		lifecycle.SpreadCreateFirst(f, unchanged, changes.Resources)
		r.selection.KeepOldObjectsInUse(choice, changes)
		r.approved().KeepOldObjects(f.Table, f.Input)
		diags = diags.Append(r.finishCascades(changes)).Append(r.refuseUnknownLimits()).Append(r.selection.WarnOfUnmatchedReplacements())
		r.causes.Finish()
	}
	diags = diags.Append(r.analysis.ValueLoops())
	keeper.ListKnots(prior)
	keeper.Store(unchanged, prior, changes)
	if !f.PreDestroyRefresh {
		diags = diags.Append(records.WarnOfUnreadable(f.Input))
		if !f.PlansChanges() {
			records.BreakListLoops(prior, previous) // the command "refresh" saves this state with no apply
		}
	}
	return r.hintAtKeepGoing(diags, slices.ContainsFunc(slices.Collect(maps.Values(f.Outcomes)), func(o *planned.Outcome) bool { return o.Blockers.None() }))
}

// attach puts the table into the finished plan.
func (r *planRun) attach(plan *plans.Plan, failed bool) {
	if r == nil {
		return
	}
	t := r.facts.Table
	for _, node := range t.Nodes {
		if node.LeftOut && plan.Checks != nil && node.Instance.Resource.Resource.Mode != addrs.InvalidResourceMode {
			if result := plan.Checks.GetObjectResult(node.Instance); result != nil {
				*result = states.CheckResultObject{Status: checks.StatusUnknown}
			}
		}
	}
	t.Sort()
	plan.InstancePlan = plans.InstancePlan{InstanceDeps: t, StandInValues: r.standIns, FailureErrors: r.session.errors}
	plan.Complete = plan.Complete && !t.Selective && len(t.Deferrals) == 0
	plan.Applyable = plan.Applyable || (len(t.Adoptions) > 0 && !failed)
}
