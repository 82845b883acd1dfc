//go:build !windows

package statemgr

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/zclconf/go-cty/cty"

	"github.com/hashicorp/terraform/internal/addrs"
	"github.com/hashicorp/terraform/internal/states"
	"github.com/hashicorp/terraform/internal/states/statefile"
)

func noError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func stateSaying(text string) *states.State {
	state := states.NewState()
	state.SetOutputValue(addrs.RootModuleInstance.OutputValue("text"), cty.StringVal(text), false)
	return state
}

func textOf(state *states.State) string { return state.RootOutputValues["text"].Value.AsString() }

func expectStored(t *testing.T, path, text string, serial uint64) {
	t.Helper()
	stored := NewFilesystem(path)
	noError(t, stored.RefreshState())
	if got, gotSerial := textOf(stored.State()), stored.StateSnapshotMeta().Serial; got != text || gotSerial != serial {
		t.Errorf("%s says %q at serial %d, want %q at %d", path, got, gotSerial, text, serial)
	}
}

// lockedState returns the locked manager of a file that says "first".
func lockedState(t *testing.T, prepare func(path string) string) (mgr *Filesystem, original string) {
	t.Helper()
	original = filepath.Join(t.TempDir(), "terraform.tfstate")
	noError(t, NewFilesystem(original).WriteState(stateSaying("first")))
	mgr = NewFilesystem(prepare(original))
	mgr.SetBackupPath(original + ".backup")
	_, err := mgr.Lock(NewLockInfo())
	noError(t, err)
	noError(t, mgr.RefreshState())
	return mgr, original
}

func samePath(path string) string { return path }

func TestStoreKeepsWhatTheFileWas(t *testing.T) {
	for name, link := range map[string]func(from, to string) error{"symbolic link": os.Symlink, "hard link": os.Link} {
		t.Run(name, func(t *testing.T) {
			mgr, original := lockedState(t, func(path string) string {
				alias := filepath.Join(t.TempDir(), "alias")
				noError(t, errors.Join(os.Chmod(path, 0o640), link(path, alias)))
				return alias
			})
			for _, text := range []string{"first", "a longer one", "third", "last"} {
				noError(t, mgr.WriteSnapshot(stateSaying(text)))
			}
			noError(t, mgr.Unlock(mgr.lockID))

			expectStored(t, original, "last", 4)
			expectStored(t, mgr.path, "last", 4)
			expectStored(t, original+".backup", "first", 1)
			info, err := os.Stat(original)
			noError(t, err)
			entries, err := os.ReadDir(filepath.Dir(original))
			noError(t, err)
			if info.Mode() != 0o640 || len(entries) != 2 {
				t.Errorf("the mode is %v and the directory holds %v", info.Mode(), entries)
			}
		})
	}
}

func TestStoreLetsAReaderFinishButStopsAStaleWaiter(t *testing.T) {
	mgr, path := lockedState(t, samePath)
	early, err := os.Open(path)
	noError(t, err)
	read := func() (*statefile.File, error) { return statefile.Read(io.NewSectionReader(early, 0, 1<<20)) }

	noError(t, mgr.WriteState(stateSaying("second")))
	if file, err := read(); err != nil || textOf(file.State) != "first" {
		t.Errorf("a write disturbed a reader: %v", err)
	}
	noError(t, mgr.Unlock(mgr.lockID))
	if _, err := read(); err == nil || errors.Is(err, statefile.ErrNoState) {
		t.Errorf("the replaced file can be taken for the state: %v", err)
	}
	noError(t, early.Close())
}

func TestStoreFailureLeavesTheOldState(t *testing.T) {
	mgr, path := lockedState(t, samePath)
	noError(t, os.MkdirAll(filepath.Join(filepath.Dir(path), ".terraform.tfstate.new", "in the way"), 0o755))
	if err := mgr.WriteState(stateSaying("second")); err == nil {
		t.Error("no error")
	}
	expectStored(t, path, "first", 1)
}

// These locks do not exclude their own process, so the waiter is a second one.
func TestStoreHoldsTheLockAcrossWrites(t *testing.T) {
	const variable = "WAIT_FOR_STATE"
	if path := os.Getenv(variable); path != "" {
		waiter := NewFilesystem(path)
		for requests := bufio.NewScanner(os.Stdin); requests.Scan(); {
			if _, err := waiter.Lock(NewLockInfo()); err != nil {
				fmt.Println("refused")
				continue
			}
			noError(t, waiter.RefreshState())
			fmt.Println(textOf(waiter.State()))
		}
		return
	}

	mgr, path := lockedState(t, samePath)
	waiter := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	waiter.Env = append(os.Environ(), variable+"="+path)
	requests, inErr := waiter.StdinPipe()
	out, outErr := waiter.StdoutPipe()
	noError(t, errors.Join(inErr, outErr, waiter.Start()))
	answers := bufio.NewScanner(out)
	expectAnswer := func(want string) {
		t.Helper()
		_, err := fmt.Fprintln(requests)
		noError(t, err)
		if answers.Scan(); answers.Text() != want {
			t.Fatalf("the waiter says %q, want %q", answers.Text(), want)
		}
	}

	for i := range 3 {
		expectAnswer("refused")
		noError(t, mgr.WriteSnapshot(stateSaying(fmt.Sprint("write ", i))))
	}
	noError(t, mgr.Unlock(mgr.lockID))
	expectAnswer("write 2")
	noError(t, errors.Join(requests.Close(), waiter.Wait()))
}

func TestUncreatableFileIsAnError(t *testing.T) {
	notAFolder := filepath.Join(t.TempDir(), "file")
	noError(t, os.WriteFile(notAFolder, nil, 0o644))
	if err := NewFilesystem(filepath.Join(notAFolder, "terraform.tfstate")).WriteState(stateSaying("lost")); err == nil {
		t.Error("the state was not written, and there was no error")
	}
}
