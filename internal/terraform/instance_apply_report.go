package terraform

import (
	"errors"
	"slices"

	"github.com/hashicorp/terraform/internal/addrs"
	"github.com/hashicorp/terraform/internal/instancedeps"
	"github.com/hashicorp/terraform/internal/instancedeps/records"
	"github.com/hashicorp/terraform/internal/instancedeps/selection"
	"github.com/hashicorp/terraform/internal/plans"
	"github.com/hashicorp/terraform/internal/tfdiags"
)

// finishApply fills in the report, and returns all the diagnostics.
func (r *applyRun) finishApply(diags tfdiags.Diagnostics) tfdiags.Diagnostics {
	if r == nil {
		return diags
	}
	r.adopt()
	state := r.walker.State.Lock()
	r.records.Finish(state)
	records.BreakListLoops(state, r.plan.PrevRunState)
	if r.plan.UIMode == plans.DestroyMode {
		selection.KeepSurvivingOutputs(r.plan, state)
	}
	r.walker.State.Unlock()
	report := r.report()
	if r.opts.Report != nil {
		*r.opts.Report = report
	}
	// A change that was left undone must never pass for success.
	switch {
	case diags.HasErrors() || len(report.Skipped) == 0:
	case r.stopped():
		diags = diags.Append(errors.New(haltedSummary))
	default:
		var lines []string
		for _, skip := range report.Skipped {
			lines = append(lines, skip.Addr.String())
		}
		diags = diags.Append(r.setAside).Append(instancedeps.Listing(tfdiags.Error, "Values unknown at apply time",
			"These instances read a value that is known only once something that this plan leaves out is applied. Plan again with more included:", lines))
	}
	return diags
}

func (r *applyRun) report() (report ApplyReport) {
	byInstance := map[instancedeps.Addr][]*operation{}
	for _, op := range r.operations {
		byInstance[op.Instance] = append(byInstance[op.Instance], op)
	}
	for _, ops := range byInstance {
		changes := slices.DeleteFunc(slices.Clone(ops), (*operation).isBookkeeping)
		left := slices.DeleteFunc(slices.Clone(changes), func(op *operation) bool { return op.result == applied })
		switch {
		case slices.ContainsFunc(ops, func(op *operation) bool { return op.result == failed }):
			report.Failed = append(report.Failed, ops[0].Addr)
		case len(left) > 0:
			report.Skipped = append(report.Skipped, skippedChange(changes, left))
		case len(changes) > 0:
			report.Applied++
		}
	}
	for _, name := range r.failures.Names {
		addr := instancedeps.InstanceNamed(name)
		if node := r.table.Nodes[addr]; node != nil && byInstance[addr] == nil {
			report.Failed = append(report.Failed, node.Instance) // an ephemeral one
		}
	}
	for _, output := range r.rootOutputs(r.graph) {
		if !r.outputsDone[instancedeps.OutputAddr(output)] {
			report.StaleOutputs = append(report.StaleOutputs, output.OutputValue.Name)
		}
	}
	report.SaveFailed, report.Halted = r.saveFailed, r.halted()
	report.Sort()
	slices.Sort(report.StaleOutputs)
	return report
}

// isBookkeeping reports whether the plan does not show the operation as a change.
func (op *operation) isBookkeeping() bool {
	return op.Action == plans.NoOp || op.isUnshownRead()
}

// isUnshownRead reports whether the operation drops a data source, or reads one for a check block.
func (op *operation) isUnshownRead() bool {
	return op.Addr.Resource.Resource.Mode == addrs.DataResourceMode && (op.creator == nil || (op.creator.Config != nil && op.creator.Config.Container != nil))
}

// skippedChange describes an instance of whose operations some are left.
func skippedChange(all, left []*operation) SkippedChange {
	skip := SkippedChange{Addr: left[0].Addr, Action: plans.Delete}
	for _, op := range left {
		skip.Because = instancedeps.MergeCauses(skip.Because, op.causes)
		if op.creator != nil || op.Action == plans.Forget {
			skip.Action = op.Action
		}
	}
	if skip.Action.IsReplace() && slices.ContainsFunc(all, func(op *operation) bool { return op.Action == skip.Action && op.result == applied }) {
		skip.Action, skip.Gone = plans.Create, true
	}
	slices.Sort(skip.Because)
	return skip
}

// Sort orders the failed and the skipped instances by address.
func (r *ApplyReport) Sort() {
	slices.SortFunc(r.Failed, instancedeps.CompareInstances)
	slices.SortFunc(r.Skipped, func(a, b SkippedChange) int { return instancedeps.CompareInstances(a.Addr, b.Addr) })
}
