package local

import (
	"github.com/hashicorp/terraform/internal/backend/backendrun"
	"github.com/hashicorp/terraform/internal/plans"
	"github.com/hashicorp/terraform/internal/tfdiags"
)

// refusedByGuards checks a plan before it is saved or applied, and adds to the diagnostics.
// If it is refused, that shows the plan unless it has been shown, and ends the operation.
func refusedByGuards(op *backendrun.Operation, run *backendrun.LocalRun, plan *plans.Plan, shown bool, runningOp *backendrun.RunningOperation, diags *tfdiags.Diagnostics) bool {
	if plan.Errored {
		return false // it cannot be applied anyway
	}
	found := op.Instances.Guard.Check(plan, run.Config)
	if *diags = diags.Append(found); !found.HasErrors() {
		return false
	}
	if !shown {
		if schemas, schemaDiags := run.Core.Schemas(run.Config, run.InputState); !schemaDiags.HasErrors() {
			op.View.Plan(plan, schemas)
		}
	}
	op.ReportResult(runningOp, *diags)
	return true
}
