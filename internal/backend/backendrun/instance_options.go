package backendrun

import (
	"fmt"
	"strings"

	"github.com/hashicorp/terraform/internal/command/arguments"
	"github.com/hashicorp/terraform/internal/instancedeps"
	"github.com/hashicorp/terraform/internal/plans"
	"github.com/hashicorp/terraform/internal/terraform"
	"github.com/hashicorp/terraform/internal/tfdiags"
)

// OperationDeferred is the result of an operation that had no error, but left
// changes for a later run.
const OperationDeferred OperationResult = 3

// InstanceOptions are the options that Strand adds to an [Operation].
type InstanceOptions = arguments.InstanceOptions

// SetInstanceOptions takes the options from the command line. The operation
// must already have its type, plan mode and plan file.
func (o *Operation) SetInstanceOptions(args *arguments.Operation) (diags tfdiags.Diagnostics) {
	o.Instances, diags = args.Instances(o.PlanMode, o.PlanFile != nil)
	o.DeferralAllowed = args.DeferralAllowed || o.Instances.Converge
	if o.Type == OperationTypeRefresh {
		o.Instances.Selection.Replace = nil // refresh ignores plain addresses too
	}
	return diags
}

// InstancePlanOpts returns the options for planning in this process.
func (o *Operation) InstancePlanOpts() terraform.InstancePlanOpts {
	return terraform.InstancePlanOpts{
		Mode: instancedeps.ModeFromEnv(), Selection: o.Instances.Selection, Hints: true, FailFast: o.Instances.FailFast, RefreshEarly: true,
	}
}

// CheckRemote refuses the options that a remote run would ignore: there,
// "destroy -exclude=db" would destroy db.
func (o *Operation) CheckRemote() error {
	if len(o.Instances.Given) == 0 {
		return nil
	}
	return tfdiags.Diagnostics{tfdiags.Sourceless(tfdiags.Error, "Option not supported for remote runs", fmt.Sprintf(
		"This workspace runs Terraform remotely, and a remote run does not support %s. Leave that out, or set the workspace's execution mode to local.",
		strings.Join(o.Instances.Given, " or "),
	))}.Err()
}

// NotePartial turns a success into a failure if the plan left out any failure, and
// else into OperationDeferred if it defers anything. The plan may be nil.
func (r *RunningOperation) NotePartial(plan *plans.Plan) {
	switch {
	case r.Result != OperationSuccess:
	case len(plan.Failures()) > 0:
		r.Result = OperationFailure
	case len(plan.Deferrals()) > 0:
		r.Result = OperationDeferred
	}
}
