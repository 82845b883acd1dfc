package local

import (
	"errors"

	"github.com/hashicorp/terraform/internal/backend/backendrun"
	"github.com/hashicorp/terraform/internal/states/statemgr"
	"github.com/hashicorp/terraform/internal/tfdiags"
)

// resumeHint ends the error for a stale plan.
const resumeHint = "\n\nIf that was an apply of this plan which failed or was interrupted, \"terraform apply -resume\" with this file applies the rest."

// planRest is for -resume. If the state has moved on from the saved plan's, it puts
// what remains of the plan, and the state as it is now, into the run.
func (r *applyRounds) planRest(op *backendrun.Operation) (diags tfdiags.Diagnostics) {
	file, _ := op.PlanFile.Local() // localRun has refused any other
	prior, err := file.ReadStateFile()
	if err != nil {
		return diags.Append(err)
	}
	if meta, ok := r.stateMgr.(statemgr.PersistentMeta); r.run.Plan.Errored || (ok && meta.StateSnapshotMeta().Serial == prior.Serial) {
		return nil
	}
	// The apply reports what is wrong with these. Only the ephemeral ones are used.
	given, _ := backendrun.ParseDeclaredVariableValues(op.Variables, r.run.Config.Module.Variables)
	state := r.stateMgr.State()
	rest, diags := r.run.Core.PlanRest(r.run.Config, state, r.run.Plan, given)
	if r.stopCtx.Err() != nil {
		diags = diags.Append(errors.New("execution halted"))
	}
	if diags.HasErrors() {
		return diags
	}
	schemas, moreDiags := r.run.Core.Schemas(r.run.Config, state)
	if !moreDiags.HasErrors() {
		r.run.Plan, r.run.InputState, r.resumed = rest, rest.PriorState, true
		r.view.Resuming(rest, schemas)
	}
	return diags.Append(moreDiags)
}
