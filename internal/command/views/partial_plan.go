package views

import (
	"fmt"
	"strings"

	"github.com/hashicorp/terraform/internal/command/format"
	"github.com/hashicorp/terraform/internal/command/jsonplan"
	"github.com/hashicorp/terraform/internal/instancedeps"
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

// FailureSummary ends a run whose plan left failures out, and so explains its exit code.
func FailureSummary(plan *plans.Plan) tfdiags.Diagnostics {
	var lines []string
	for _, failure := range jsonplan.MarshalInstanceNotes(plan).Failures {
		lines = append(lines, failure.Address+" ("+failure.Phrase()+")")
	}
	return instancedeps.Listing(tfdiags.Error, "Some instances could not be planned", "The plan was made with -keep-going, and left these out:", lines)
}

// DescribeDeferrals returns a line for each deferral, each after a newline:
// first those with a cause of their own, then those that wait for them.
func DescribeDeferrals(deferrals []instancedeps.Deferral) string {
	var causes, waiting strings.Builder
	for _, d := range deferrals {
		list := &causes
		if d.Reason == instancedeps.DeferredForDependency {
			list = &waiting
		}
		list.WriteString("\n  - " + d.Addr + ": " + whyDeferred(d))
	}
	return causes.String() + waiting.String()
}

func whyDeferred(d instancedeps.Deferral) string {
	because := strings.Join(format.Abridge(d.Because, maxUnknownsShown), ", ")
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
