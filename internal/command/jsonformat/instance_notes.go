package jsonformat

import (
	"slices"
	"strings"

	"github.com/hashicorp/terraform/internal/command/jsonplan"
	"github.com/hashicorp/terraform/internal/instancedeps"
	"github.com/hashicorp/terraform/internal/plans"
)

// maxCausesShown keeps an instance that a whole resource triggers to a few lines.
const maxCausesShown = 5

// Tools such as tfcmt and Atlantis match on stock's headings. So those stay word for word,
// and what is Strand's own stands on further lines.

// reasonInHeading is none, which reads "must be replaced", for a rule that stock does not have.
func reasonInHeading(change jsonplan.ResourceChange) string {
	if change.ActionReason == jsonplan.ResourceInstanceReplaceByTriggers && len(change.ReplacedBy) > 0 && change.ReplacedBy[0].Rule != instancedeps.ReplaceTriggeredBy {
		return ""
	}
	return change.ActionReason
}

// replacementCauseLines is printed as it is, since a key may look like a colour code.
func replacementCauseLines(change jsonplan.ResourceChange) string {
	var lines strings.Builder
	for _, cause := range describeCauses(change.ReplacedBy) {
		lines.WriteString("  # (" + cause + ")\n")
	}
	return lines.String()
}

func describeCauses(causes []jsonplan.ReplacementCause) []string {
	var texts []string
	for _, cause := range causes {
		text := string(cause.Rule) + ": "
		switch cause.Rule {
		case instancedeps.ReplaceOnChange:
			text += "the value differs from the last apply, or is not yet known"
		case instancedeps.ReplaceDependents:
			text += "replacement of " + cause.Cause
		default:
			text += "change to " + cause.Cause
		}
		if cause.FromEarlierRun {
			text += ", owed from an earlier run"
		}
		texts = append(texts, text)
	}
	return instancedeps.Abridge(texts, maxCausesShown)
}

// renderEmptyPartial speaks for a plan without changes where stock would claim that it has
// compared everything. It reports whether it did. Only a plan that leaves no work undone has
// the sentence by which Atlantis knows that there is nothing to apply.
func (plan Plan) renderEmptyPartial(renderer Renderer, mode plans.Mode, showedDrift bool) bool {
	const noChanges = "[green]No changes.[reset][bold] "
	var heading, rest string
	switch notes := plan.InstanceNotes; {
	case mode == plans.RefreshOnlyMode && showedDrift:
		return false
	case len(notes.Adoptions) > 0:
		heading, rest = "Plan:[reset] 0 to add, 0 to change, 0 to destroy.", "Only the state will change. Applying this plan changes no real infrastructure."
	case len(notes.Failures) > 0:
		heading = noChanges + "Nothing that could be planned needs a change."
	case len(notes.Deferrals) > 0:
		heading = noChanges + "Nothing can be changed yet. All that remains is deferred."
	case !notes.Selective:
		return false
	case mode == plans.DestroyMode:
		heading, rest = noChanges+"No objects need to be destroyed.", onlySelected
	case mode == plans.RefreshOnlyMode:
		heading, rest = noChanges+"Your infrastructure still matches the configuration.", onlySelected
	default:
		heading, rest = noChanges+"Your infrastructure matches the configuration.", onlySelected
	}
	renderer.Streams.Print(renderer.Colorize.Color("\n[reset][bold]" + heading + "[reset]\n"))
	if rest != "" {
		renderer.Streams.Printf("\n%s\n", rest)
	}
	return true
}

const onlySelected = "That holds only for what is selected. The rest is left out of this plan."

func (plan Plan) renderInstanceNotes(renderer Renderer, mode plans.Mode) {
	notes := plan.InstanceNotes
	// In a destroy, a warning has the additions.
	if mode != plans.DestroyMode {
		renderList(renderer, "These instances are not targets, but were added to the plan:", notes.Additions,
			func(a jsonplan.Addition) string { return a.Address + " (" + a.Phrase() + ")" })
	}
	owed := map[string]bool{}
	for _, o := range notes.LeftForLater {
		owed[o.Address] = true
	}
	held := slices.DeleteFunc(slices.Clone(notes.LeftOut), func(h jsonplan.HeldBack) bool { return h.Warned || owed[h.Address] })
	renderList(renderer, "These instances are held back, and keep their state:", causesFirst(held, func(h jsonplan.HeldBack) bool { return h.Because[0] == h.Address }),
		func(h jsonplan.HeldBack) string { return h.Address + " (" + h.Phrase() + ")" })
	renderList(renderer, "These instances are left out, and a later plan will replace them:", notes.LeftForLater,
		func(o jsonplan.OwedReplacement) string {
			return o.Address + " (" + strings.Join(describeCauses(o.ReplacedBy), "; ") + ")"
		})
	renderList(renderer, "These instances will start to track replace_on_change, without being replaced:", notes.Adoptions,
		func(a jsonplan.Adoption) string { return a.Address })
	for _, roll := range notes.Rolls {
		// The address has no keys, so it cannot look like a colour code.
		renderer.Streams.Print(renderer.Colorize.Color("\n[bold]" + roll.Summary() + ":[reset]\n"))
		for i, batch := range roll.Batches {
			if more := len(roll.Batches) - i; i == instancedeps.MaxListed && more > 1 {
				renderer.Streams.Printf("  and %d more batches\n", more)
				break
			}
			renderer.Streams.Printf("  %d. %s\n", i+1, strings.Join(instancedeps.Abridge(batch, maxCausesShown), ", "))
		}
	}
	renderList(renderer, "These are left out of the plan after errors, and keep their state:",
		causesFirst(notes.Failures, func(f jsonplan.Failure) bool { return slices.Contains(f.Because, f.Address) }),
		func(f jsonplan.Failure) string { return f.Address + " (" + f.Phrase() + ")" })

	groups := slices.DeleteFunc(notes.Causes.Trace().Groups(func(string) bool { return true }), func(g instancedeps.CauseGroup) bool { return len(g.Forced) == 0 })
	if len(groups) > 0 {
		renderer.Streams.Print(renderer.Colorize.Color("\n[bold]Replacements, by first cause:[reset]\n") + instancedeps.DescribeGroups(groups))
	}
}

func causesFirst[T any](items []T, isCause func(T) bool) []T {
	effects := slices.DeleteFunc(slices.Clone(items), isCause)
	return append(slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !isCause(item) }), effects...)
}

func renderList[T any](renderer Renderer, heading string, items []T, describe func(T) string) {
	if len(items) == 0 {
		return
	}
	renderer.Streams.Print(renderer.Colorize.Color("\n[bold]" + heading + "[reset]\n"))
	lines := make([]string, len(items))
	for i, item := range items {
		lines[i] = describe(item)
	}
	for _, line := range instancedeps.ByBlock(lines) {
		renderer.Streams.Println("  - " + line)
	}
}
