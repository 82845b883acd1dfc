package e2e

import (
	"bufio"
	"os"
	"strings"
	"testing"
)

// ci-script.txtar, cli-guards.txtar and terragrunt.txtar run the files, so this makes them tests of the page.
func TestCIPageShowsTheScripts(t *testing.T) {
	t.Parallel()
	page, err := os.ReadFile(Path(t, "docs", "ci.md"))
	must(t, err)
	for _, name := range []string{"deploy", "guarded", "root.hcl"} {
		script, err := os.ReadFile(Path(t, "examples", "ci", name))
		must(t, err)
		if !strings.Contains(string(page), "\n"+string(script)+"```") {
			t.Errorf("docs/ci.md and examples/ci/%s differ", name)
		}
	}
}

func TestInterruptEndsConverge(t *testing.T) {
	t.Parallel()
	dir := NewDir(t)
	dir.Write("main.tf", `
variable "command" { default = "true" }
resource "terraform_data" "size" { input = 1 }
resource "terraform_data" "middle" {
  count = terraform_data.size.output
  provisioner "local-exec" { command = var.command }
}
resource "terraform_data" "leaf" { for_each = toset(terraform_data.middle[*].id) }
`)
	// The provisioner of the second round runs until it is stopped.
	cmd := dir.Command("terraform", "apply", "-auto-approve", "-converge", "-var", "command=echo ready; exec sleep 600")
	stdout, err := cmd.StdoutPipe()
	must(t, err)
	must(t, cmd.Start())
	var output strings.Builder
	for lines := bufio.NewScanner(stdout); lines.Scan(); {
		output.WriteString(lines.Text() + "\n")
		if strings.HasSuffix(lines.Text(), "(local-exec): ready") {
			must(t, cmd.Process.Signal(os.Interrupt))
		}
	}

	if code := exitCode(cmd.Wait()); code != 1 || !Says(output.String(), "Not converged: interrupted after 2 rounds") || Says(output.String(), "Round 3") {
		t.Fatalf("exited %d with:\n%s", code, &output)
	}
	if got, want := dir.Run("terraform", "state", "list"), "terraform_data.middle[0]\nterraform_data.size\n"; got != want {
		t.Errorf("the state has:\n%swant:\n%s", got, want)
	}
	// The lock is free, and the next run finishes the job.
	dir.Run("terraform", "apply", "-auto-approve", "-converge")
	dir.Run("terraform", "plan", "-detailed-exitcode")
}
