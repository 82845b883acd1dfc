package terraform

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/hashicorp/terraform/internal/addrs"
	"github.com/hashicorp/terraform/internal/configs"
	"github.com/hashicorp/terraform/internal/instancedeps"
	"github.com/hashicorp/terraform/internal/instancedeps/planned"
	"github.com/hashicorp/terraform/internal/instancedeps/resume"
	"github.com/hashicorp/terraform/internal/plans"
	"github.com/hashicorp/terraform/internal/states"
	"github.com/hashicorp/terraform/internal/tfdiags"
)

// resumption is what the walks share that plan the rest of a saved plan.
type resumption struct {
	*resume.Approved
	// state is what the last walk started from, after moves. finished has the instances
	// whose change it dropped.
	state    *states.State
	finished []instancedeps.Addr
}

// PlanRest plans what remains of a saved plan, given the state as it is now. config is
// the saved plan's, and ephemeral has the variables that it could not store.
// It returns an error, and no plan, if anything else would change.
func (c *Context) PlanRest(config *configs.Config, state *states.State, saved *plans.Plan, ephemeral InputValues) (*plans.Plan, tfdiags.Diagnostics) {
	schemas, diags := c.Schemas(config, saved.PrevRunState)
	if saved.InstanceDeps == nil {
		diags = diags.Append(errors.New("the saved plan does not track instances, so it cannot be resumed"))
	}
	variables, moreDiags := savedVariables(config, saved, ephemeral)
	if diags = diags.Append(moreDiags); diags.HasErrors() {
		return nil, diags
	}
	approved, err := resume.New(saved, schemas)
	if err != nil {
		return nil, diags.Append(err)
	}

	table, resumed := saved.InstanceDeps, &resumption{Approved: approved}
	selection := table.Request.Selection
	selection.Replace, selection.Resumes = nil, table
	rest, moreDiags := c.Plan(config, state, &PlanOpts{
		Mode: saved.UIMode, SetVariables: variables, ForcePlanTimestamp: &saved.Timestamp,
		SkipRefresh: table.Request.SkipRefresh, DeferralAllowed: table.Request.DeferralAllowed,
		Instances: InstancePlanOpts{Mode: table.Mode, Selection: selection, resumed: resumed},
	})
	if diags = diags.Append(moreDiags); diags.HasErrors() {
		return nil, diags
	}
	differences, err := approved.Differences(rest, resumed.state, resumed.finished)
	if err != nil {
		return nil, diags.Append(err)
	}
	if len(differences) > 0 {
		slices.Sort(differences)
		return nil, diags.Append(tfdiags.Sourceless(tfdiags.Error, "The rest of the saved plan is not what was approved",
			"Something has changed since the plan was made, so Terraform has applied nothing. Create a new plan. These are the differences:\n  - "+strings.Join(instancedeps.ByBlock(differences), "\n  - ")))
	}
	// The exit code follows from these.
	rest.InstanceDeps.Deferrals, rest.InstanceDeps.Failures = table.Deferrals, table.Failures
	rest.InstanceDeps.Selective = rest.InstanceDeps.Selective || len(table.Failures) > 0
	return rest, diags
}

func savedVariables(config *configs.Config, saved *plans.Plan, ephemeral InputValues) (variables InputValues, diags tfdiags.Diagnostics) {
	variables = InputValues{}
	for name, declared := range config.Module.Variables {
		variables[name] = &InputValue{Value: cty.NilVal, SourceType: ValueFromPlan}
		switch stored, given := saved.VariableValues[name], ephemeral[name]; {
		case stored != nil:
			val, err := stored.Decode(cty.DynamicPseudoType)
			if diags = diags.Append(err); err == nil {
				variables[name].Value = val.MarkWithPaths(saved.VariableMarks[name])
			}
		case !saved.ApplyTimeVariables.Has(name):
		case given != nil && given.Value != cty.NilVal && !given.Value.IsNull():
			variables[name] = given
		default:
			diags = diags.Append(&hcl.Diagnostic{
				Severity: hcl.DiagError, Summary: "No value for required variable", Subject: declared.DeclRange.Ptr(),
				Detail: fmt.Sprintf("The ephemeral variable %q was set when the plan was made, and is not stored in it. Set it again to resume the plan.", name),
			})
		}
	}
	return variables, diags
}

// approved returns the saved plan that is being resumed, or nil.
func (r *planRun) approved() *resume.Approved {
	if r.opts.Instances.resumed == nil {
		return nil
	}
	return r.opts.Instances.resumed.Approved
}

// dropIfFinished leaves an instance as it is if its approved change has been made. It
// has been planned all the same, so that its conditions are checked as errors.
func (r *planRun) dropIfFinished(ctx *BuiltinEvalContext, o *planned.Outcome) {
	if !r.facts.PlansChanges() || !r.approved().Finished(o, r.input) {
		return
	}
	was := o.Change
	o.Replacements, o.Change = nil, &plans.ResourceInstanceChange{
		Addr: was.Addr, PrevRunAddr: was.PrevRunAddr, ProviderAddr: was.ProviderAddr, Private: was.Private,
		Change: plans.Change{Action: plans.NoOp, Before: was.Before, After: was.Before, BeforeIdentity: was.BeforeIdentity, AfterIdentity: was.BeforeIdentity},
	}
	ctx.Changes().RemoveResourceInstanceChange(o.Addr, addrs.NotDeposed)
	ctx.Changes().AppendResourceInstanceChange(o.Change)
	ctx.State().SetResourceInstanceCurrent(o.Addr, ctx.RefreshState().ResourceInstanceObject(o.Addr, addrs.NotDeposed), o.Provider)
	r.locked(func() {
		r.opts.Instances.resumed.finished = append(r.opts.Instances.resumed.finished, instancedeps.InstanceAddr(o.Addr))
	})
}
