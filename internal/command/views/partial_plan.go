package views

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/terraform/internal/command/jsonplan"
	"github.com/hashicorp/terraform/internal/instancedeps"
	"github.com/hashicorp/terraform/internal/instancedeps/selection"
	"github.com/hashicorp/terraform/internal/plans"
	"github.com/hashicorp/terraform/internal/tfdiags"
)

// maxUnknownsShown bounds the addresses named behind one deferral. The JSON has them all.
const maxUnknownsShown = 5

// DeferralWarning names all that the plan defers, and why. It is empty if there is nothing.
func DeferralWarning(plan *plans.Plan) tfdiags.Diagnostics {
	if len(plan.Deferrals()) == 0 {
		return nil
	}
	return tfdiags.Diagnostics{tfdiags.Sourceless(tfdiags.Warning, "Some changes are deferred",
		"This is a partial plan. Terraform cannot plan the following yet:\n"+DescribeDeferrals(plan.Deferrals())+
			"\n\nOnce this plan is applied, a new plan can take them up.")}
}

// notePartial follows a plan, and comes before any prompt.
func (v *View) notePartial(plan *plans.Plan) {
	v.Diagnostics(DeferralWarning(plan).Append(plan.FailureErrors))
}

// noteSaved is notePartial for a saved plan, whose own warnings are gone.
func (v *View) noteSaved(plan *plans.Plan) {
	if plan.UIMode == plans.DestroyMode && plan.InstanceDeps != nil {
		v.Diagnostics(selection.WarnOfDestroysBeyond(plan.InstanceDeps))
	}
	v.notePartial(plan)
}

// WarnOfBlocked names what -converge has not planned because of failures.
func WarnOfBlocked(failures []jsonplan.Failure) tfdiags.Diagnostics {
	return instancedeps.Listing(tfdiags.Warning, "Changes remain behind a failure", "No round could plan these:", describeFailures(failures))
}

func describeFailures(failures []jsonplan.Failure) (lines []string) {
	for _, failure := range failures {
		lines = append(lines, failure.Address+" ("+failure.Phrase()+")")
	}
	return lines
}

// FailureSummary ends a run whose plan left failures out, and so explains its exit code.
func FailureSummary(plan *plans.Plan) tfdiags.Diagnostics {
	lines := describeFailures(jsonplan.MarshalInstanceNotes(plan).Failures)
	return instancedeps.Listing(tfdiags.Error, "Some instances could not be planned", "The plan was made with -keep-going, and left these out:", lines)
}

// DescribeDeferrals returns a line for each deferral, each after a newline:
// first those with a cause of their own, then those that wait for them.
func DescribeDeferrals(deferrals []instancedeps.Deferral) string {
	var causes, waiting []string
	for _, d := range deferrals {
		if line := d.Addr + ": " + whyDeferred(d); d.Reason == instancedeps.DeferredForDependency {
			waiting = append(waiting, line)
		} else {
			causes = append(causes, line)
		}
	}
	return "\n  - " + strings.Join(slices.Concat(instancedeps.ByBlock(causes), instancedeps.ByBlock(waiting)), "\n  - ")
}

func whyDeferred(d instancedeps.Deferral) string {
	because := strings.Join(instancedeps.Abridge(d.Because, maxUnknownsShown), ", ")
	subject := string(d.Reason)
	switch d.Reason {
	case instancedeps.DeferredForDependency:
		if because == "" {
			because = "another deferred change"
		}
		return "waits for " + because
	case instancedeps.DeferredByProvider:
		return "its provider asked to defer it"
	case instancedeps.DeferredForProvider:
		subject = "its provider's configuration"
	case instancedeps.DeferredForImport:
		subject = "its import block"
	}
	if d.File != "" {
		subject += fmt.Sprintf(" (%s line %d)", d.File, d.Line)
	}
	if because == "" {
		return subject + " is not known until apply"
	}
	return subject + " needs a value from " + because + " that is not known until apply"
}
