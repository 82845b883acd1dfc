package e2e

import (
	"regexp"
	"strings"
	"testing"
)

// What tfcmt 4.14 and Atlantis 0.47 look for in the text of a run.
var (
	tfcmtReadsPlan   = regexp.MustCompile(`(?m)^(Plan: \d|No changes\.|Changes to Outputs:|Error: )`)
	tfcmtReadsApply  = regexp.MustCompile(`(?m)^(Apply complete!|Error: )`)
	tfcmtReplacement = regexp.MustCompile(`(?m)^ *# (\S+) (must be replaced|will be replaced, as requested|will be replaced due to changes in replace_triggered_by)$`)
	tfcmtMoved       = regexp.MustCompile(`(?m)^ *# \S+ .*replaced.*\n *# \(moved from \S+\)$`)
	atlantisCounts   = regexp.MustCompile(`Plan: (\d+ to import, )?\d+ to add, \d+ to change, (\d+) to destroy(, \d+ to forget)?\.`)
	atlantisEmpty    = regexp.MustCompile(`No changes\. Your infrastructure matches the configuration\.`)
)

const readConfig = `
variable "rev" { default = 1 }
variable "seed" { default = "a" }
variable "broken" { default = false }
variable "command" { default = "true" }
resource "terraform_data" "disk" {
  count            = 2
  triggers_replace = var.rev
  lifecycle {
    replace_dependents = all
    max_parallel       = 1
  }
}
resource "terraform_data" "server" { input = terraform_data.disk[0].id }
resource "terraform_data" "hook" {
  lifecycle { replace_triggered_by = [terraform_data.disk[1]] }
  provisioner "local-exec" { command = var.command }
}
resource "terraform_data" "watcher" {
  lifecycle { replace_on_change = var.rev }
}
resource "terraform_data" "seed" { input = var.seed }
resource "terraform_data" "late" { for_each = toset([terraform_data.seed.output]) }
resource "terraform_data" "checked" {
  lifecycle {
    precondition {
      condition     = !var.broken
      error_message = "Broken."
    }
  }
}
`

func TestToolsCanReadEveryRun(t *testing.T) {
	t.Parallel()
	d := NewDir(t)
	d.Write("main.tf", readConfig)
	apply := func(code int, args ...string) {
		t.Helper()
		if out := d.Exits(code, "terraform", append([]string{"apply", "-auto-approve"}, args...)...); !tfcmtReadsApply.MatchString(out) {
			t.Errorf("tfcmt cannot read apply %q:\n%s", args, out)
		}
	}
	// A plan that exits 0 is empty for Atlantis, or else has counts.
	plan := func(code int, empty bool, args ...string) string {
		t.Helper()
		out := d.Exits(code, "terraform", append([]string{"plan"}, args...)...)
		if !tfcmtReadsPlan.MatchString(out) || atlantisEmpty.MatchString(out) != empty || (code == 0 && !empty && !atlantisCounts.MatchString(out)) {
			t.Errorf("plan %q is misread:\n%s", args, out)
		}
		return out
	}

	plan(3, false, "-allow-deferral")
	plan(3, false, "-allow-deferral", "-target=terraform_data.late")
	apply(3, "-allow-deferral")
	apply(0, "-converge")
	apply(0, "-converge")
	plan(0, true)
	plan(0, true, "-target=terraform_data.server")
	plan(0, true, "-exclude=terraform_data.disk", "-exclude=terraform_data.watcher", "-var=rev=2")
	plan(0, false, "-target=terraform_data.server", "-var=rev=2")
	plan(0, false, "-destroy", "-target=terraform_data.disk[0]")
	plan(1, false, "-keep-going", "-var=broken=true")
	plan(1, false, "-max-destroy=0", "-var=rev=2")
	for _, args := range [][]string{{"-destroy", "-target=terraform_data.none"}, {"-refresh-only", "-target=terraform_data.server"}} {
		if out := d.Run("terraform", append([]string{"plan"}, args...)...); !tfcmtReadsPlan.MatchString(out) {
			t.Errorf("tfcmt cannot read plan %q:\n%s", args, out)
		}
	}

	d.Write("main.tf", strings.ReplaceAll(readConfig, `"watcher"`, `"renamed"`)+"moved {\nfrom = terraform_data.watcher\nto = terraform_data.renamed\n}\n")
	out := plan(0, false, "-var=rev=2", "-var=command=test -e mended", "-out=plan")
	if got := len(tfcmtReplacement.FindAllString(out, -1)); got != 5 || atlantisCounts.FindStringSubmatch(out)[2] != "5" || !tfcmtMoved.MatchString(out) {
		t.Errorf("tfcmt finds %d of 5 replacements, or not the move:\n%s", got, out)
	}
	apply(1, "plan")
	d.Write("mended", "")
	apply(0, "-resume", "plan")
	apply(0, "-resume", "plan")
	apply(1, "-keep-going", "-var=broken=true", "-var=rev=2")
	apply(1, "-max-destroy=0", "-var=rev=3")
	apply(0, "-target=terraform_data.server", "-var=rev=2")

	// A plan that only starts to track a value has something to apply.
	d = NewDir(t)
	d.Write("main.tf", `resource "terraform_data" "a" {}`)
	apply(0)
	d.Write("main.tf", "resource \"terraform_data\" \"a\" {\nlifecycle { replace_on_change = 1 }\n}")
	plan(0, false)
	apply(0)
}
