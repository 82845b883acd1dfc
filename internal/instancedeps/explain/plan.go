package explain

import (
	"github.com/hashicorp/terraform/internal/addrs"
	"github.com/hashicorp/terraform/internal/instancedeps"
	"github.com/hashicorp/terraform/internal/plans"
)

var actions = map[plans.Action]Action{
	plans.Create: Create, plans.Read: Read, plans.Update: Update,
	plans.Delete: Delete, plans.Forget: Forget,
	plans.DeleteThenCreate: Replace, plans.CreateThenDelete: Replace, plans.CreateThenForget: Replace,
}

// Of builds the graph of a plan that has a table.
func Of(plan *plans.Plan) *Graph {
	p := Plan{Table: plan.InstanceDeps, Actions: map[instancedeps.Addr]Action{}, Destroy: plan.UIMode == plans.DestroyMode}
	// The prior state has the records that planning proved. A destroy goes by
	// those, but to compare with the configuration takes the ones on file.
	state := plan.PrevRunState
	if p.Destroy {
		state = plan.PriorState
	}
	p.History = state.History()
	for _, change := range plan.Changes.Resources {
		if action, ok := actions[change.Action]; ok && change.DeposedKey == addrs.NotDeposed {
			p.Actions[instancedeps.InstanceAddr(change.Addr)] = action
		}
	}
	return New(p)
}
