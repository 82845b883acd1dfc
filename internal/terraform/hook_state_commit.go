package terraform

import (
	"fmt"
	"log"
	"slices"

	"github.com/hashicorp/terraform/internal/states"
	"github.com/hashicorp/terraform/internal/tfdiags"
)

// StateCommitter is a [Hook] that saves the state. PostStateUpdate runs with
// the state locked, so a hook that saved there would make every other instance
// wait, and then save again.
type StateCommitter interface {
	Hook

	// CommitState is called after each PostStateUpdate, with the state
	// unlocked. The instance keeps its share of the parallelism, and its
	// dependents wait, until it returns. Calls may be concurrent.
	CommitState(*states.SyncState) error
}

// commitState saves the state after an operation.
//
// If that fails, the operation itself has still succeeded. So the error goes to
// the apply run, which starts nothing new and reports it at the end. In stock's
// walk there is no run, and the error is the instance's own.
func commitState(ctx EvalContext) error {
	err := ctx.Hook(func(h Hook) (HookAction, error) {
		if committer, ok := h.(StateCommitter); ok {
			return HookActionContinue, committer.CommitState(ctx.State())
		}
		return HookActionContinue, nil
	})
	if builtin, ok := ctx.(*BuiltinEvalContext); ok && err != nil {
		if run, ok := builtin.reader.interceptor.(*applyRun); ok {
			run.noteSaveError(err)
			return nil
		}
	}
	return err
}

// noteSaveError halts the run. Every operation in flight may meet the same full
// disk, so only the first error is kept.
func (r *applyRun) noteSaveError(err error) {
	log.Printf("[ERROR] Halting the apply, because the state could not be saved: %s", err)
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.saveFailed {
		r.saveFailed = true
		r.diags = r.diags.Append(saveError{tfdiags.Sourceless(tfdiags.Error, "Failed to save state",
			fmt.Sprintf("Error saving state: %s\n\nTerraform started no more changes, because it might not have been able to record them.", err))})
	}
}

// saveError is the diagnostic for a state that could not be saved during an apply.
type saveError struct{ tfdiags.Diagnostic }

// WithoutSaveError returns the diagnostics of an apply, less the one that says
// that the state could not be saved. It is for a caller that has then failed to
// save the final state too, and has its own error to report for both.
func WithoutSaveError(diags tfdiags.Diagnostics) tfdiags.Diagnostics {
	return slices.DeleteFunc(slices.Clone(diags), func(diag tfdiags.Diagnostic) bool {
		_, ok := diag.(saveError)
		return ok
	})
}
