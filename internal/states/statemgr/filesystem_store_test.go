//go:build !windows

package statemgr

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"syscall"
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
	// A second manager would leave the file open, and drop our lock whenever the
	// garbage collector closed it.
	noError(t, os.WriteFile(original, encodedState(t, "first", 1), 0o644))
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

// Stock opens the file before it waits for the lock, and reads it afterwards.
func TestStoreIsSeenByWhoeverOpenedTheFileBefore(t *testing.T) {
	mgr, path := lockedState(t, samePath)
	early, err := os.Open(path)
	noError(t, err)
	defer early.Close()

	noError(t, mgr.WriteState(stateSaying("second")))
	noError(t, mgr.Unlock(mgr.lockID))
	if file, err := statefile.Read(early); err != nil || textOf(file.State) != "second" {
		t.Errorf("the file that was opened does not have the new state: %v", err)
	}
}

func TestStoreFollowsThePath(t *testing.T) {
	for name, disturb := range map[string]func(path string) error{
		"removed": os.Remove,
		"replaced": func(path string) error {
			return errors.Join(NewFilesystem(path+".other").WriteState(stateSaying("other")), os.Rename(path+".other", path))
		},
	} {
		t.Run(name, func(t *testing.T) {
			mgr, path := lockedState(t, samePath)
			noError(t, disturb(path))
			noError(t, mgr.WriteState(stateSaying("second")))
			noError(t, mgr.Unlock(mgr.lockID))
			expectStored(t, path, "second", 2)
		})
	}
}

func TestStoreInADirectoryThatForbidsACopy(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "terraform.tfstate")
	noError(t, NewFilesystem(path).WriteState(stateSaying("first")))
	noError(t, errors.Join(os.Chmod(path, 0o666), os.Chmod(dir, 0o555), os.Chmod(filepath.Dir(dir), 0o755)))
	t.Cleanup(func() { noError(t, os.Chmod(dir, 0o755)) })
	if os.Geteuid() == 0 {
		// Permissions do not bind root.
		const nobody = 65534
		noError(t, syscall.Seteuid(nobody))
		t.Cleanup(func() { noError(t, syscall.Seteuid(0)) })
	}
	noError(t, NewFilesystem(path).WriteState(stateSaying("second")))
	expectStored(t, path, "second", 2)
}

// overtakenFile is a file that is rewritten halfway through the first read of it.
type overtakenFile struct {
	*os.File
	rewrite func()
}

func (f overtakenFile) ReadAt(p []byte, offset int64) (int, error) {
	half := len(p) / 2
	n, err := f.File.ReadAt(p[:half], offset)
	if err != nil {
		return n, err
	}
	f.rewrite()
	n, err = f.File.ReadAt(p[half:], offset+int64(half))
	return half + n, err
}

func TestAReaderThatAWriteOvertakesGetsNoMix(t *testing.T) {
	content := encodedState(t, "n", 2*pageSize)
	file := diskImage{state: encodedState(t, "o", 2*pageSize)}.open(t)
	read, err := readUntorn(overtakenFile{file, sync.OnceFunc(func() { noError(t, storeIn(file, content)) })})
	if err != nil || !isOneOf(read, content) {
		t.Errorf("the reader did not get the new state: %v", err)
	}
}

// Under -lock=false nothing else keeps writers apart, and readers never lock.
func TestConcurrentWritersAndReaders(t *testing.T) {
	path := filepath.Join(t.TempDir(), "terraform.tfstate")
	contents := [][]byte{encodedState(t, "a", 10), encodedState(t, "b", 40000), encodedState(t, "c", 40000), encodedState(t, "d", 9000)}
	noError(t, os.WriteFile(path, contents[0], 0o644))
	var writers sync.WaitGroup
	for _, content := range contents {
		file := openState(t, path)
		writers.Go(func() {
			for range 25 {
				if err := storeIn(file, content); err != nil {
					t.Error(err)
				}
				if found, err := readUntorn(file); err != nil || !isOneOf(found, contents...) {
					t.Errorf("a reader got %d bytes that nobody wrote, and the error %v", len(found), err)
				}
			}
		})
	}
	writers.Wait()
	if left := imageOf(t, path); !isOneOf(left.state, contents...) || left.recovery != nil {
		t.Errorf("the writers left %s", left)
	}
}

func TestStoreFailureLeavesTheOldState(t *testing.T) {
	mgr, path := lockedState(t, samePath)
	noError(t, os.MkdirAll(filepath.Join(filepath.Dir(path), ".terraform.tfstate.recovery", "in the way"), 0o755))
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
		noError(t, mgr.RefreshState())
	}

	// A configuration that reads the state file drops the lock, until the next write.
	_, err := os.ReadFile(path)
	noError(t, errors.Join(err, mgr.WriteSnapshot(stateSaying("last"))))
	expectAnswer("refused")

	noError(t, mgr.Unlock(mgr.lockID))
	expectAnswer("last")
	noError(t, errors.Join(requests.Close(), waiter.Wait()))
}

func TestUncreatableFileIsAnError(t *testing.T) {
	notAFolder := filepath.Join(t.TempDir(), "file")
	noError(t, os.WriteFile(notAFolder, nil, 0o644))
	if err := NewFilesystem(filepath.Join(notAFolder, "terraform.tfstate")).WriteState(stateSaying("lost")); err == nil {
		t.Error("the state was not written, and there was no error")
	}
}
