package views

import (
	"fmt"

	"github.com/hashicorp/terraform/internal/command/jsonplan"
	"github.com/hashicorp/terraform/internal/command/views/json"
	"github.com/hashicorp/terraform/internal/plans"
	"github.com/hashicorp/terraform/internal/terraform"
)

// ApplyOperation is an [Operation] that can show an apply.
type ApplyOperation interface {
	Operation

	// SavedPlan comes before the PlannedChange calls for a saved plan.
	SavedPlan(plan *plans.Plan)
	// Resuming comes in place of SavedPlan, with what remains of one.
	Resuming(rest *plans.Plan, schemas *terraform.Schemas)
	// Incomplete ends an apply that had failures or skips.
	Incomplete(report *terraform.ApplyReport)

	ConvergeRound(number int)
	ConvergeSummary(summary json.ConvergeSummary)
}

var (
	_ ApplyOperation = (*OperationHuman)(nil)
	_ ApplyOperation = (*OperationJSON)(nil)
)

func (v *OperationHuman) SavedPlan(plan *plans.Plan) { v.view.noteSaved(plan) }

func (v *OperationHuman) Resuming(rest *plans.Plan, schemas *terraform.Schemas) {
	if v.heading("[cyan]", resumeHeading(rest)); rest.Applyable {
		v.Plan(rest, schemas)
	}
}

func resumeHeading(rest *plans.Plan) string {
	if !rest.Applyable {
		return "Nothing remains of the saved plan."
	}
	return "Resuming the saved plan. This is what remains of it."
}

func (v *OperationHuman) Incomplete(report *terraform.ApplyReport) {
	v.heading("[red]", incompleteSummary(report).String())
	v.view.streams.Print(describeSkips(report))
}

func (v *OperationHuman) ConvergeRound(number int) {
	if number > 1 {
		v.view.outputHorizRule()
	}
	v.heading("[cyan]", roundHeading(number))
}

func (v *OperationHuman) ConvergeSummary(summary json.ConvergeSummary) {
	color := "[yellow]"
	if summary.Outcome == json.Converged {
		color = "[green]"
	}
	v.heading(color, summary.String())
}

func (v *OperationHuman) heading(color, text string) {
	v.view.streams.Println(v.view.colorize.Color("\n[reset][bold]" + color + text))
}

func roundHeading(number int) string { return fmt.Sprintf("Round %d", number) }

func incompleteSummary(report *terraform.ApplyReport) json.IncompleteSummary {
	return json.IncompleteSummary{
		Applied:      report.Applied,
		Failed:       len(report.Failed),
		Skipped:      len(report.Skipped),
		StaleOutputs: append([]string{}, report.StaleOutputs...),
	}
}

// replacementCauses has the causes in the plan that a view is showing, by address.
type replacementCauses map[string]json.ReplacementCauses

func (v *OperationJSON) SavedPlan(plan *plans.Plan) { v.instanceNotes(plan) }

func (v *OperationJSON) Resuming(rest *plans.Plan, _ *terraform.Schemas) {
	v.view.log.Info(resumeHeading(rest), "type", json.MessageResume)
	v.instanceNotes(rest)
}

// instanceNotes comes before the plan's changes.
func (v *OperationJSON) instanceNotes(plan *plans.Plan) {
	v.causes = jsonplan.ReplacementCauses(plan)

	notes, log := jsonplan.MarshalInstanceNotes(plan), v.view.log
	for _, a := range notes.Additions {
		log.Info(a.Address+": Added to the targets ("+a.Phrase()+")", "type", json.MessageTargetAddition, "addition", a)
	}
	for _, h := range notes.LeftOut {
		log.Info(h.Address+": Left out ("+h.Phrase()+")", "type", json.MessageLeftOut, "left_out", h)
	}
	for _, o := range notes.LeftForLater {
		log.Info(o.Address+": To be replaced by a later plan", "type", json.MessageOwedReplacement, "replacement", o)
	}
	for _, a := range notes.Adoptions {
		log.Info(a.Address+": Plan to start tracking replace_on_change", "type", json.MessageAdoption, "adoption", a)
	}
	for _, d := range notes.Deferrals {
		log.Info(d.Address+": Deferred", "type", json.MessageDeferral, "deferral", d)
	}
	for _, f := range notes.Failures {
		log.Info(f.Address+": Left out because "+f.Because[0]+" failed", "type", json.MessageFailure, "failure", f)
	}
	for _, r := range notes.Rolls {
		log.Info(r.Summary(), "type", json.MessageRoll, "roll", r)
	}
	v.view.Diagnostics(DeferralWarning(plan).Append(plan.FailureErrors))
}

func (v *OperationJSON) plannedChange(change *plans.ResourceInstanceChangeSrc) {
	message := json.NewResourceInstanceChange(change)
	if message.Action == json.ActionReplace {
		message.ReplacedBy = v.causes[message.Resource.Addr]
	}
	v.view.PlannedChange(message)
}

func (v *OperationJSON) Incomplete(report *terraform.ApplyReport) {
	for _, skip := range report.Skipped {
		v.view.Hook(json.NewApplySkipped(skip.Addr, skip.Action, skip.Because, skip.Gone))
	}
	summary := incompleteSummary(report)
	v.view.log.Info(summary.String(), "type", json.MessageApplyIncomplete, "summary", summary)
}

func (v *OperationJSON) ConvergeRound(number int) {
	v.view.log.Info(roundHeading(number), "type", json.MessageConvergeRound, "round", number)
}

func (v *OperationJSON) ConvergeSummary(summary json.ConvergeSummary) {
	v.view.log.Info(summary.String(), "type", json.MessageConvergeSummary, "summary", summary)
}
