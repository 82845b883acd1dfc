package e2e

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// killWhenTorn applies madeInTurn, and kills Strand once a state file is torn.
// It returns the id of the object that was being saved.
func killWhenTorn(d *Dir, state string, args ...string) string {
	d.t.Helper()
	d.Write("main.tf", madeInTurn+"\noutput \"run\" { value = var.run }")
	code, output := d.traced(func() bool {
		content := d.Read(state)
		return content == "" || json.Valid([]byte(content))
	}, "terraform", applyAs("holder", args...)...)
	if code != -1 {
		d.t.Fatalf("the file was never torn, and the apply exited %d:\n%s", code, output)
	}
	ids := strings.Fields(d.Read("holder.ids"))
	return ids[len(ids)-1]
}

func (d *Dir) expectPrinted(text, program string, args ...string) {
	d.t.Helper()
	if output := d.Run(program, args...); !Says(output, text) {
		d.t.Errorf("%s %q does not say %q:\n%s", program, args, text, output)
	}
}

func TestEveryReaderGetsPastATornFile(t *testing.T) {
	t.Parallel()
	d := NewDir(t)
	id := killWhenTorn(d, stateFile)
	torn := d.Read(stateFile)
	must(t, os.Symlink(stateFile, filepath.Join(d.Path, "link")))
	d.Write("reader/main.tf", `
		data "terraform_remote_state" "torn" {
			backend = "local"
			config  = { path = "../terraform.tfstate" }
		}
		output "read" { value = data.terraform_remote_state.torn.outputs }`)

	d.expectPrinted(id, "terraform", "show")
	d.expectPrinted(id, "terraform", "show", "-json", stateFile)
	d.expectPrinted(id, "terraform", "state", "pull")
	d.expectPrinted(id, "terraform", "state", "show", "-state=link", "terraform_data.large")
	d.expectPrinted("No changes", "terraform", "plan", "-lock=false", "-var=run=holder")
	d.expectPrinted(`run = "holder"`, "terraform", "-chdir=reader", "plan")
	for _, args := range [][]string{{"state", "push", "../link"}, {"workspace", "new", "-state=../link", "other"}} {
		d.Run("terraform", append([]string{"-chdir=reader"}, args...)...)
		d.expectPrinted(id, "stock", "-chdir=reader", "state", "pull")
	}
	if d.Read(stateFile) != torn {
		t.Error("a command without the lock changed the file")
	}

	// The copy is a state that the others can read, for those who mend by hand.
	for _, program := range []string{"stock", "tofu"} {
		d.Exits(1, program, "state", "list")
		d.expectPrinted("terraform_data.large", program, "state", "list", "-state=.terraform.tfstate.recovery")
	}
}

func TestTheLockRepairsAWorkspace(t *testing.T) {
	t.Parallel()
	d := NewDir(t)
	d.Run("terraform", "workspace", "new", "blue")
	id := killWhenTorn(d, "terraform.tfstate.d/blue/terraform.tfstate")
	d.expectPrinted("No changes", "terraform", "plan", "-var=run=holder")
	d.expectPrinted(id, "stock", "state", "pull")
}

func TestKillsWithoutTheLockLeaveNoCopiesBehind(t *testing.T) {
	t.Parallel()
	d := NewDir(t)
	copies := func() []string {
		names, err := filepath.Glob(filepath.Join(d.Path, "*.tfstate?*"))
		must(t, err)
		return slices.DeleteFunc(names, func(name string) bool { return strings.HasSuffix(name, ".backup") })
	}
	d.Write("main.tf", madeInTurn)
	for code, calls := -1, 0; code == -1; calls++ {
		made := 0
		code, _ = d.traced(func() bool { made++; return made <= calls }, "terraform", applyAs("holder", "-lock=false")...)
		if left := copies(); len(left) > 1 || (code != -1 && (code != 0 || len(left) > 0)) {
			t.Fatalf("after %d calls, the apply exited %d and left %q", calls, code, left)
		}
	}
	d.expectPrinted("No changes", "stock", "plan", "-var=run=holder")
}
