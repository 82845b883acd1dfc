package instancedeps

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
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

// Listing returns a diagnostic whose detail ends in the lines, sorted and cut
// [ByBlock]. Without lines it returns none.
func Listing(severity tfdiags.Severity, summary, detail string, lines []string) (diags tfdiags.Diagnostics) {
	if len(lines) == 0 {
		return nil
	}
	lines = ByBlock(slices.Compact(slices.SortedFunc(slices.Values(lines), CompareNames)))
	return diags.Append(tfdiags.Sourceless(severity, summary, detail+"\n  - "+strings.Join(lines, "\n  - ")))
}

// Abridge returns at most limit items and, if there are more, one that counts the rest.
func Abridge(items []string, limit int) []string {
	if len(items) <= limit {
		return items
	}
	return append(items[:limit:limit], fmt.Sprintf("and %d more", len(items)-limit))
}

// ByBlock cuts a list of lines that begin with addresses to about MaxListed. It then has the
// blocks in the order of their first lines, each with its first few and a count of the rest.
func ByBlock(lines []string) []string { return ByBlockTo(MaxListed, lines) }

// ByBlockTo is [ByBlock], with another limit.
func ByBlockTo(limit int, lines []string) (kept []string) {
	if len(lines) <= limit+1 {
		return lines
	}
	var blocks []string
	byBlock := map[string][]string{}
	for _, line := range lines {
		block := blockIn(line)
		if byBlock[block] = append(byBlock[block], line); len(byBlock[block]) == 1 {
			blocks = append(blocks, block)
		}
	}
	if len(blocks) == 1 {
		return Abridge(lines, limit)
	}
	if len(lines) <= 2*limit {
		return lines // the counts would take as many lines as they save
	}
	var rest []string
	each := min(max(limit/len(blocks), 1), maxShownOfBlock)
	for _, block := range blocks {
		switch own := byBlock[block]; {
		case len(kept) >= limit:
			rest = append(rest, own...)
		case len(own) <= each+1:
			kept = append(kept, own...)
		default:
			kept = append(append(kept, own[:each]...), fmt.Sprintf("and %d more of %s", len(own)-each, block))
		}
	}
	return append(kept, countsByBlock(rest)...)
}

// maxShownOfBlock is for a list that is cut, and has several blocks.
const maxShownOfBlock = 4

// maxBlocksCounted bounds the lines that count what a list leaves out.
const maxBlocksCounted = 8

// countsByBlock counts some lines by block, the largest first.
func countsByBlock(lines []string) (counted []string) {
	counts, left := map[string]int{}, len(lines)
	for _, line := range lines {
		counts[blockIn(line)]++
	}
	for _, block := range slices.SortedFunc(maps.Keys(counts), func(a, b string) int { return cmp.Or(counts[b]-counts[a], strings.Compare(a, b)) }) {
		if len(counted) == maxBlocksCounted || counts[block] == 1 {
			return append(counted, fmt.Sprintf("and %d more", left))
		}
		counted, left = append(counted, fmt.Sprintf("and %d more of %s", counts[block], block)), left-counts[block]
	}
	return counted
}

var instanceKey = regexp.MustCompile(`\[(\d+|\*|"(\\.|[^"\\])*")\]`)

// blockIn returns the address with which a line begins, without its keys.
func blockIn(line string) string {
	block, _, _ := strings.Cut(instanceKey.ReplaceAllString(line, ""), " ")
	return strings.TrimSuffix(block, ":")
}

// CompareNames orders texts that have addresses in them, with [9] before [10].
func CompareNames(a, b string) int {
	i := 0
	for i < min(len(a), len(b)) && a[i] == b[i] {
		i++
	}
	digits := func(text string) int { return len(text) - len(strings.TrimLeft(text, "0123456789")) }
	if start := len(strings.TrimRight(a[:i], "0123456789")); strings.HasSuffix(a[:start], "[") {
		return cmp.Or(digits(a[start:])-digits(b[start:]), strings.Compare(a, b))
	}
	return strings.Compare(a, b)
}

// CycleError reports a loop. Its summary has the names as stock's does, and each line says
// what one of them needs, and where. advice may be empty.
func CycleError(names, lines []string, advice string) tfdiags.Diagnostic {
	detail := "Each of these needs the next, so none can come first:\n  - " + strings.Join(Abridge(lines, MaxListed), "\n  - ")
	if advice != "" {
		detail += "\n\n" + advice
	}
	return tfdiags.Sourceless(tfdiags.Error, "Cycle: "+strings.Join(Abridge(names, MaxListed), ", "), detail)
}
