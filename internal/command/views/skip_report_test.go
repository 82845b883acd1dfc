package views

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/hashicorp/terraform/internal/addrs"
	"github.com/hashicorp/terraform/internal/plans"
	"github.com/hashicorp/terraform/internal/terraform"
)

func skipOf(index int, action plans.Action, because ...string) terraform.SkippedChange {
	addr := addrs.RootModuleInstance.ResourceInstance(addrs.ManagedResourceMode, "a", "b", addrs.IntKey(index))
	return terraform.SkippedChange{Addr: addr, Action: action, Because: because}
}

func TestSkipReport(t *testing.T) {
	report := &terraform.ApplyReport{Halted: true, StaleOutputs: []string{"ids"}, Skipped: []terraform.SkippedChange{
		skipOf(0, plans.Update),
		skipOf(1, plans.Create, "x.one", "x.two"),
		skipOf(2, plans.Delete, "x.two"),
		skipOf(3, plans.CreateThenDelete, "x.one"),
	}}
	report.Skipped[1].Gone = true
	const want = `
Skipped because x.one failed:
  - a.b[1] (create): the old object was destroyed, and is gone
  - a.b[3] (replace)

Skipped because x.two failed:
  - a.b[1] (create): the old object was destroyed, and is gone
  - a.b[2] (destroy)

Skipped because the run was stopped, and so not started:
  - a.b[0] (update)

These outputs are stale. They read a failed or skipped instance, and were not updated:
  - ids
`
	if diff := cmp.Diff(want, describeSkips(report)); diff != "" {
		t.Error(diff)
	}
	if report.Halted = false; strings.Contains(describeSkips(report), "stopped") {
		t.Errorf("a run that went on to its end is said to have stopped:%s", describeSkips(report))
	}
}

func TestSkipsWithManyCausesAreNamedOnce(t *testing.T) {
	var report terraform.ApplyReport
	for i := range maxSkipLines {
		report.Skipped = append(report.Skipped, skipOf(i, plans.Create, "x.one", "x.two"))
	}
	if got := strings.Count(describeSkips(&report), "  - a.b["); got != maxSkipLines {
		t.Errorf("named %d skips, want %d", got, maxSkipLines)
	}
}

func TestLongSkipReportIsAbridged(t *testing.T) {
	var report terraform.ApplyReport
	for i := range 5000 {
		report.Skipped = append(report.Skipped, skipOf(i, plans.Create, fmt.Sprintf("x.y[%03d]", i/50)))
	}
	report.Skipped[4999].Gone = true
	got := describeSkips(&report)
	if lines := strings.Count(got, "\n"); lines > maxSkipLines {
		t.Errorf("the report has %d lines", lines)
	}
	for _, want := range []string{"  - a.b[9] (create)\n  - and 40 more\n", "79 other failures: 3950 more", "a.b[4999] (create): the old object", "-json"} {
		if !strings.Contains(got, want) {
			t.Errorf("the report lacks %q:\n%s", want, got)
		}
	}
}
