package command

import (
	"fmt"

	"github.com/hashicorp/terraform/internal/plans"
	"github.com/hashicorp/terraform/internal/tfdiags"
)

// checkPlanWorkspace refuses a saved plan that was made in another workspace.
// The state's lineage does not catch that when the plan was the workspace's
// first, or when one workspace began as a copy of the other.
func (m *Meta) checkPlanWorkspace(planned plans.Backend) (diags tfdiags.Diagnostics) {
	selected, err := m.Workspace()
	if err != nil {
		return diags.Append(err)
	}
	if planned.Workspace == "" || planned.Workspace == selected {
		return nil
	}
	return diags.Append(tfdiags.Sourceless(
		tfdiags.Error,
		"Saved plan is for another workspace",
		fmt.Sprintf("The plan was created in the workspace %q, but the selected workspace is %q. Select %[1]q to apply it, or create a new plan.", planned.Workspace, selected),
	))
}
