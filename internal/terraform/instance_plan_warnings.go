package terraform

import (
	"slices"
	"strings"

	"github.com/hashicorp/terraform/internal/configs"
	"github.com/hashicorp/terraform/internal/plans"
	"github.com/hashicorp/terraform/internal/tfdiags"
)

// This file has what a plan says only on the command line: see [InstancePlanOpts.Hints].

// warnOfSelection is for the options that stock's warning about -target does not know of.
func (opts *PlanOpts) warnOfSelection() tfdiags.Diagnostics {
	s := opts.Instances.Selection
	if !opts.Instances.Hints || len(opts.Targets) > 0 || !s.Limits() {
		return nil
	}
	summary, limit := "Resource targeting is in effect", "takes only the targets and what goes with them"
	if len(s.Targets) == 0 {
		summary, limit = "Resource exclusion is in effect", "leaves out what is excluded and what goes with it"
	}
	return tfdiags.Diagnostics{tfdiags.Sourceless(tfdiags.Warning, summary,
		"This is a partial plan. It "+limit+", so it may not have all the changes that the configuration asks for.")}
}

// warnOfRelated names the instances that -target-related would add to a targeted plan, and that
// have no object. It learns those from a survey: a walk with that option and no provider call.
func (c *Context) warnOfRelated(config *configs.Config, plan *plans.Plan, opts *PlanOpts) tfdiags.Diagnostics {
	if !opts.Instances.Hints || opts.Instances.session == nil || !opts.Instances.session.run.selection.WorthASurvey() {
		return nil
	}
	survey := *opts
	survey.SkipRefresh, survey.DeferralAllowed, survey.GenerateConfigPath = true, true, ""
	survey.Instances.Selection.Related, survey.Instances.session = true, &planSession{survey: true}
	// The prior state has what the plan has read of data sources. The survey's errors are none of the plan's.
	related, _, _ := c.planWalk(config, plan.PriorState.DeepCopy(), &survey)
	if related == nil {
		return nil
	}
	return opts.Instances.session.run.selection.WarnOfRelated(related.InstanceDeps)
}

// hintAtExcludeProtected adds a word on that option to the errors of prevent_destroy in a destroy.
func (r *planRun) hintAtExcludeProtected(diags tfdiags.Diagnostics) tfdiags.Diagnostics {
	for i := range diags {
		if r.opts.Instances.Hints && refusesDestroy(diags[i:i+1]) {
			diags[i] = withHint{diags[i], "To destroy all but the protected instances and what they depend on, add the -exclude-protected option."}
		}
	}
	return diags
}

// hintAtKeepGoing adds a word on -keep-going to the last error, if with that
// option the plan would have gone on with something.
func (r *planRun) hintAtKeepGoing(diags tfdiags.Diagnostics, plannedAny bool) tfdiags.Diagnostics {
	if o := r.opts.Instances; !o.Hints || o.FailFast || r.facts.KeepGoing || r.selection.Resumes != nil || !r.isolated || r.hopeless || !plannedAny || r.stopped() {
		return diags
	}
	for i, diag := range slices.Backward(diags) {
		if diag.Severity() == tfdiags.Error {
			diags[i] = withHint{diag, "To leave out what has failed and go on with the rest, add the -keep-going option."}
			break
		}
	}
	return diags
}

type withHint struct {
	tfdiags.Diagnostic
	hint string
}

func (d withHint) Description() tfdiags.Description {
	desc := d.Diagnostic.Description()
	desc.Detail = strings.TrimLeft(desc.Detail+"\n\n"+d.hint, "\n")
	return desc
}
