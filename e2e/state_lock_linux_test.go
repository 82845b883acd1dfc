package e2e

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"strand/tools/ledger"
)

// madeInTurn is a chain of objects, each of which adds its id to a file named
// after the run that made it. The state outgrows a page of memory at "large",
// since Strand writes one page in another way than several.
const madeInTurn = `
	variable "run" {}
	resource "terraform_data" "old" {}
	resource "terraform_data" "small" {
		depends_on = [terraform_data.old]
		provisioner "local-exec" { command = "echo ${self.id} >>${var.run}.ids" }
	}
	resource "terraform_data" "large" {
		depends_on = [terraform_data.small]
		input      = format("%05000d", 0)
		provisioner "local-exec" { command = "echo ${self.id} >>${var.run}.ids" }
	}
	resource "terraform_data" "late" {
		count = var.run == "waiter" ? 1 : 0
		provisioner "local-exec" { command = "echo ${self.id} >>${var.run}.ids" }
	}`

const (
	stateFile    = "terraform.tfstate"
	lockInfoFile = ".terraform.tfstate.lock.info"
)

var sharers = []string{"terraform", "stock", "tofu"}

func applyAs(run string, more ...string) []string {
	return append([]string{"apply", "-auto-approve", "-var=run=" + run}, more...)
}

// One program applies while another waits for its lock. The holder is killed
// before each system call of each state write in turn, and at last not at all.
func TestWaiterAfterAKillAtEveryWrite(t *testing.T) {
	t.Parallel()
	seed := NewDir(t)
	seed.Write("main.tf", madeInTurn)
	seed.Run("terraform", applyAs("seed", "-target=terraform_data.old")...)

	// The pairs mostly sleep between attempts at the lock, so all run at once.
	var pairs sync.WaitGroup
	for _, holder := range sharers {
		for _, waiter := range sharers {
			pairs.Go(func() {
				t.Run(holder+" holds, "+waiter+" waits", func(t *testing.T) {
					kills := 0
					for handOver(t, seed.Read(stateFile), holder, waiter, kills) {
						kills++
					}
					if kills == 0 {
						t.Error("the holder was not seen to write the state")
					}
					t.Logf("%d kills", kills)
				})
			})
		}
	}
	pairs.Wait()
}

// handOver lets the holder make so many calls that write the state, kills it
// if it wants to make another, and checks what the waiter does.
func handOver(t *testing.T, seed, holder, waiter string, calls int) (killed bool) {
	d := NewDir(t)
	d.Write("main.tf", madeInTurn)
	d.Write(stateFile, seed)

	var finish func() (int, string)
	var left string // the state file at the holder's last call
	made := 0
	code, output := d.traced(func() bool {
		if finish == nil {
			finish = d.waitForLock(waiter)
		}
		d.expectLocked()
		left = d.Read(stateFile)
		made++
		return made <= calls
	}, holder, applyAs("holder")...)
	if killed = made > calls; finish == nil || (!killed && code != 0) {
		t.Fatalf("the holder exited %d after %d calls:\n%s", code, made, output)
	}

	// Strand answers for all but the object that it was saving. The others
	// empty the file to write it, and so only for what is in it.
	owed := idsIn(left)
	if byHolder := strings.Fields(d.Read("holder.ids")); !killed {
		owed = append(idsIn(seed), byHolder...)
	} else if holder == "terraform" {
		owed = append(append(owed, idsIn(seed)...), byHolder[:len(byHolder)-1]...)
	}

	code, output = finish()
	if torn := !json.Valid([]byte(left)); killed && torn && holder == "terraform" && waiter != "terraform" {
		if _, err := os.Stat(filepath.Join(d.Path, "waiter.ids")); code != 1 || err == nil || d.Read(stateFile) != left {
			t.Fatalf("after %d calls, the waiter did not stop at a torn file, and exited %d:\n%s", calls, code, output)
		}
		d.Run("terraform", "plan", "-var=run=holder")
		d.Run(waiter, applyAs("waiter")...)
	} else if code != 0 {
		t.Fatalf("after %d calls, the waiter exited %d:\n%s", calls, code, output)
	}
	d.expectInState(fmt.Sprintf("after %d calls", calls), append(owed, strings.Fields(d.Read("waiter.ids"))...))
	return killed
}

// A run that finds no state file makes an empty one to lock, and removes it if
// it saves nothing. The waiter has that file open by then.
func TestWaiterAfterARunThatSavesNothing(t *testing.T) {
	t.Parallel()
	for _, holder := range sharers {
		for _, waiter := range sharers {
			if holder != "terraform" && waiter != "terraform" {
				continue // Between themselves, the others lose the waiter's objects.
			}
			t.Run(holder+" holds, "+waiter+" waits", func(t *testing.T) {
				d := NewDir(t)
				d.Write("main.tf", madeInTurn)
				asking := d.Command(holder, "apply", "-var=run=holder")
				answer, err := asking.StdinPipe()
				must(t, err)
				declined := d.startUntil(asking, "Only 'yes' will be accepted")
				finish := d.waitForLock(waiter)
				_, err = io.WriteString(answer, "no\n")
				must(t, err)
				if code, output := declined(); code != 1 {
					t.Fatalf("the holder exited %d:\n%s", code, output)
				}
				if code, output := finish(); code != 0 {
					t.Fatalf("the waiter exited %d:\n%s", code, output)
				}
				d.expectInState("at the end", strings.Fields(d.Read("waiter.ids")))
			})
		}
	}
}

// expectLocked checks that a waiter who tried now would be refused, and would
// find the description of the lock without which it gives up.
func (d *Dir) expectLocked() {
	d.t.Helper()
	file, err := os.Open(filepath.Join(d.Path, stateFile))
	must(d.t, err)
	defer file.Close()
	lock := syscall.Flock_t{Type: syscall.F_WRLCK}
	must(d.t, syscall.FcntlFlock(file.Fd(), syscall.F_GETLK, &lock))
	if lock.Type == syscall.F_UNLCK || d.Read(lockInfoFile) == "" {
		d.t.Fatal("the state is not locked while it is written")
	}
}

// waitForLock starts an apply, and returns once that has opened the state file
// and is trying to lock it.
func (d *Dir) waitForLock(program string) (finish func() (code int, output string)) {
	d.t.Helper()
	start := func() func() (int, string) {
		cmd := d.Command(program, applyAs("waiter", "-lock-timeout=5m")...)
		cmd.Env = append(slices.Clip(cmd.Env), "TF_LOG=trace")
		return d.startUntil(cmd, "Filesystem: locking")
	}
	first := start()
	return func() (int, string) {
		code, output := first()
		// Every holder removes the lock's description just before it unlocks,
		// and a waiter whose attempt falls in between gives up.
		if code == 1 && Says(output, lockInfoFile+": no such file") {
			return start()()
		}
		return code, output
	}
}

// startUntil starts a command, and returns once it has printed a line with the text.
func (d *Dir) startUntil(cmd *exec.Cmd, text string) (finish func() (code int, output string)) {
	d.t.Helper()
	pipe, err := cmd.StdoutPipe()
	must(d.t, err)
	cmd.Stderr = cmd.Stdout
	must(d.t, cmd.Start())
	lines, printed := bufio.NewReader(pipe), ""
	for !strings.Contains(printed, text) {
		line, err := lines.ReadString('\n')
		if printed += line; err != nil {
			d.t.Fatalf("%s ended without saying %q:\n%s", cmd, text, printed)
		}
	}
	return func() (int, string) {
		rest, err := io.ReadAll(lines)
		must(d.t, err)
		return exitCode(cmd.Wait()), printed + string(rest)
	}
}

func (d *Dir) expectInState(when string, ids []string) {
	d.t.Helper()
	saved := idsIn(d.Read(stateFile))
	for _, id := range ids {
		if !slices.Contains(saved, id) {
			d.t.Errorf("%s, object %s exists and is not in the state", when, id)
		}
	}
}

// idsIn returns the ids of a state's objects, or none if it is not whole.
func idsIn(content string) []string {
	saved, _ := ledger.Saved([]byte(content))
	return saved
}
