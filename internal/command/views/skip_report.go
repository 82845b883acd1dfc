package views

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/terraform/internal/instancedeps"
	"github.com/hashicorp/terraform/internal/plans"
	"github.com/hashicorp/terraform/internal/terraform"
)

// A report names each skip under each of its causes while that takes at most
// maxSkipLines lines. Past that it names each skip once. If that is still too
// long, it names the first few skips of the first few causes and counts the
// rest by block. The objects that are gone then come first, under any cause.
const (
	maxSkipLines   = 300
	abridgedCauses = 20
	abridgedSkips  = 10
)

// notStarted stands for the cause of a skip that has none.
const notStarted = ""

func describeSkips(report *terraform.ApplyReport) string {
	groups := groupSkips(report.Skipped)
	causes := slices.Sorted(maps.Keys(groups))
	if len(causes) > 0 && causes[0] == notStarted {
		causes = append(causes[1:], notStarted)
	}

	var out strings.Builder
	abridged := len(report.Skipped) > maxSkipLines
	var hiddenCauses, hiddenSkips int
	for i, cause := range causes {
		skips := groups[cause]
		if abridged && i >= abridgedCauses && cause != notStarted && !slices.ContainsFunc(skips, isGone) {
			hiddenCauses, hiddenSkips = hiddenCauses+1, hiddenSkips+len(skips)
			continue
		}
		writeSkipGroup(&out, skipHeading(cause, report.Halted), skips, abridged)
	}
	if hiddenCauses > 0 {
		fmt.Fprintf(&out, "\nSkipped because of %d other failures: %d more.\n", hiddenCauses, hiddenSkips)
	}
	if abridged {
		out.WriteString("\nThis list is shortened. \"terraform plan\" shows all that is left, and with -json an apply names every skip.\n")
	}

	if len(report.StaleOutputs) > 0 {
		out.WriteString("\nThese outputs are stale. They read a failed or skipped instance, and were not updated:\n")
		for _, name := range report.StaleOutputs {
			out.WriteString("  - " + name + "\n")
		}
	}
	return out.String()
}

func isGone(skip terraform.SkippedChange) bool { return skip.Gone }

func groupSkips(skips []terraform.SkippedChange) map[string][]terraform.SkippedChange {
	lines := 0
	for _, skip := range skips {
		lines += max(1, len(skip.Because))
	}
	groups := map[string][]terraform.SkippedChange{}
	for _, skip := range skips {
		causes := skip.Because
		if len(causes) == 0 {
			causes = []string{notStarted}
		} else if lines > maxSkipLines {
			causes = causes[:1]
		}
		for _, cause := range causes {
			groups[cause] = append(groups[cause], skip)
		}
	}
	return groups
}

func skipHeading(cause string, halted bool) string {
	switch {
	case cause != notStarted:
		return "Skipped because " + cause + " failed:"
	case halted:
		return "Skipped because the run was stopped, and so not started:"
	}
	return "Skipped because a value that they need is not known in this run:"
}

func writeSkipGroup(out *strings.Builder, heading string, skips []terraform.SkippedChange, abridged bool) {
	out.WriteString("\n" + heading + "\n")
	var all, gone, others []string
	for _, skip := range skips {
		if line := fmt.Sprintf("%s (%s)", skip.Addr, actionWord(skip.Action)); skip.Gone {
			line += ": the old object was destroyed, and is gone"
			all, gone = append(all, line), append(gone, line)
		} else {
			all, others = append(all, line), append(others, line)
		}
	}
	if abridged {
		if all = instancedeps.ByBlockTo(abridgedSkips, gone); len(all) < len(gone) {
			all = append(all, fmt.Sprintf("in all, %d objects are gone", len(gone)))
		}
		all = append(all, instancedeps.ByBlockTo(abridgedSkips, others)...)
	}
	out.WriteString("  - " + strings.Join(all, "\n  - ") + "\n")
}

func actionWord(action plans.Action) string {
	switch action {
	case plans.Delete:
		return "destroy"
	case plans.DeleteThenCreate, plans.CreateThenDelete, plans.CreateThenForget:
		return "replace"
	default:
		return strings.ToLower(action.String())
	}
}
