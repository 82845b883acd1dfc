package instancedeps

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/terraform/internal/tfdiags"
)

// MaxCauses bounds the causes that are kept for one skip, deferral or replacement.
// Their total would otherwise grow with the product of causes and effects.
const MaxCauses = 20

// MergeCauses returns causes with those of more that it lacks, up to MaxCauses.
// It changes neither list.
func MergeCauses(causes, more []string) []string {
	for _, cause := range more {
		if len(causes) < MaxCauses && !slices.Contains(causes, cause) {
			causes = append(slices.Clip(causes), cause)
		}
	}
	return causes
}

// MaxListed bounds the list in one diagnostic.
const MaxListed = 20

// Listing returns a diagnostic whose detail ends in the lines, sorted and cut to
// MaxListed with a count of the rest. Without lines it returns none.
func Listing(severity tfdiags.Severity, summary, detail string, lines []string) (diags tfdiags.Diagnostics) {
	if len(lines) == 0 {
		return nil
	}
	lines = Abridged(slices.Compact(slices.Sorted(slices.Values(lines))))
	return diags.Append(tfdiags.Sourceless(severity, summary, detail+"\n  - "+strings.Join(lines, "\n  - ")))
}

// Abridged cuts a list to MaxListed lines, and one that counts the rest.
func Abridged(lines []string) []string {
	if more := len(lines) - MaxListed; more > 1 {
		return append(lines[:MaxListed:MaxListed], fmt.Sprintf("and %d more", more))
	}
	return lines
}

// CycleError reports a loop. Its summary has the names as stock's does, and each line says
// what one of them needs, and where. advice may be empty.
func CycleError(names, lines []string, advice string) tfdiags.Diagnostic {
	detail := "Each of these needs the next, so none can come first:\n  - " + strings.Join(Abridged(lines), "\n  - ")
	if advice != "" {
		detail += "\n\n" + advice
	}
	return tfdiags.Sourceless(tfdiags.Error, "Cycle: "+strings.Join(Abridged(names), ", "), detail)
}
