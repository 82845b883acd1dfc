package terraform

import "github.com/hashicorp/terraform/internal/states"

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

func commitState(ctx EvalContext) error {
	return ctx.Hook(func(h Hook) (HookAction, error) {
		if committer, ok := h.(StateCommitter); ok {
			return HookActionContinue, committer.CommitState(ctx.State())
		}
		return HookActionContinue, nil
	})
}
