package terraform

import (
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/hashicorp/terraform/internal/addrs"
	"github.com/hashicorp/terraform/internal/tfdiags"
)

// After an interrupt, stock's stop hook gives this error to every vertex that
// calls a hook, even one whose work has just succeeded.
const haltedSummary = "execution halted"

// resultHook notes how an operation ended, before the stop hook has its say.
type resultHook struct {
	NilHook
	result result
}

func (h *resultHook) PostApply(_ HookResourceIdentity, _ addrs.DeposedKey, _ cty.Value, err error) (HookAction, error) {
	if h.result = applied; err != nil {
		h.result = failed
	}
	return HookActionContinue, nil
}

// resultOf does not count the interrupt itself as a failure.
func (h *resultHook) resultOf(diags tfdiags.Diagnostics) result {
	switch {
	case !diags.HasErrors():
		return applied
	case slices.ContainsFunc(diags, func(diag tfdiags.Diagnostic) bool {
		return diag.Severity() == tfdiags.Error && diag.Description().Summary != haltedSummary
	}):
		return failed
	}
	return h.result
}
