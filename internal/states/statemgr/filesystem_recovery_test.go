//go:build !windows

package statemgr

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"

	"github.com/hashicorp/terraform/internal/states/statefile"
)

// encodedState returns a state whose output repeats the text. The start of one
// such state and the end of another of the same size are valid JSON together.
func encodedState(t *testing.T, text string, count int) []byte {
	var content bytes.Buffer
	noError(t, statefile.Write(statefile.New(stateSaying(strings.Repeat(text, count)), "lineage", 1), &content))
	return content.Bytes()
}

// isOneOf reports whether found is one of the states, with any spaces after it.
func isOneOf(found []byte, states ...[]byte) bool {
	return slices.ContainsFunc(states, func(state []byte) bool { return bytes.Equal(bytes.TrimRight(found, " "), state) })
}

func openState(t *testing.T, path string) *os.File {
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	noError(t, err)
	t.Cleanup(func() { _ = file.Close() })
	return file
}

// diskImage is the content of a state file and of its recovery copy, which is nil if there is none.
type diskImage struct{ state, recovery []byte }

func (d diskImage) String() string {
	return fmt.Sprintf("a file of %d bytes and a copy of %d", len(d.state), len(d.recovery))
}

func copyBeside(path string) string {
	return filepath.Join(filepath.Dir(path), ".terraform.tfstate.recovery")
}

func imageOf(t *testing.T, path string) diskImage {
	state, err := os.ReadFile(path)
	noError(t, err)
	recovery, err := os.ReadFile(copyBeside(path))
	if !errors.Is(err, fs.ErrNotExist) {
		noError(t, err)
	}
	return diskImage{state, recovery}
}

// open puts the image in a new directory, and opens its state file.
func (d diskImage) open(t *testing.T) *os.File {
	path := filepath.Join(t.TempDir(), "terraform.tfstate")
	noError(t, os.WriteFile(path, d.state, 0o644))
	if d.recovery != nil {
		noError(t, os.WriteFile(copyBeside(path), d.recovery, 0o600))
	}
	return openState(t, path)
}

// steppedFile calls step before each change that a kill or an error could
// prevent: the write of a page, a truncation and a sync.
type steppedFile struct {
	*os.File
	step func() error
}

func (f steppedFile) WriteAt(p []byte, offset int64) (written int, err error) {
	for written < len(p) && err == nil {
		if err = f.step(); err == nil {
			at := int(offset) + written
			var n int
			n, err = f.File.WriteAt(p[written:min(len(p), written+pageSize-at%pageSize)], int64(at))
			written += n
		}
	}
	return written, err
}

func (f steppedFile) Truncate(size int64) error {
	if err := f.step(); err != nil {
		return err
	}
	return f.File.Truncate(size)
}

func (f steppedFile) Sync() error { return f.step() }

// killedWrites stores content on top of an image, and returns what a kill would
// have left before each step.
func killedWrites(t *testing.T, start diskImage, content []byte) (images []diskImage) {
	file := start.open(t)
	noError(t, storeIn(steppedFile{file, func() error {
		images = append(images, imageOf(t, file.Name()))
		return nil
	}}, content))
	if end := imageOf(t, file.Name()); !bytes.Equal(end.state, content) || end.recovery != nil || len(images) == 0 {
		t.Fatalf("a write of %d bytes took %d steps, and left %s", len(content), len(images), end)
	}
	return images
}

// expectRecovery checks that a reader of the image gets one of the states and
// changes nothing, and that the lock then leaves that state and no copy.
func expectRecovery(t *testing.T, image diskImage, states ...[]byte) {
	t.Helper()
	file := image.open(t)
	read, err := readUntorn(file)
	if err != nil || !isOneOf(read, states...) {
		t.Fatalf("from %s, a reader got %d bytes that nobody wrote, and the error %v", image, len(read), err)
	}
	if now := imageOf(t, file.Name()); !bytes.Equal(now.state, image.state) || !bytes.Equal(now.recovery, image.recovery) {
		t.Errorf("a reader turned %s into %s", image, now)
	}

	mgr := NewFilesystem(file.Name())
	id, err := mgr.Lock(NewLockInfo())
	noError(t, err)
	noError(t, mgr.Unlock(id))
	if now := imageOf(t, file.Name()); !bytes.Equal(now.state, read) || now.recovery != nil {
		t.Errorf("the lock turned %s into %s", image, now)
	}
}

// forEachWrite runs a test for states that grow and shrink, within a page and across several.
func forEachWrite(t *testing.T, test func(t *testing.T, old, content []byte)) {
	const none, small, large, larger = 0, 1500, 2 * pageSize, 4 * pageSize
	for _, sizes := range [][2]int{
		{none, small}, {none, large}, {small, small / 2}, {small, large}, {large, small}, {large, large}, {large, larger}, {larger, large},
	} {
		t.Run(fmt.Sprintf("%d to %d", sizes[0], sizes[1]), func(t *testing.T) {
			var old []byte
			if sizes[0] != none {
				old = encodedState(t, "o", sizes[0])
			}
			test(t, old, encodedState(t, "n", sizes[1]))
		})
	}
}

func TestKillAtEveryStepOfAWrite(t *testing.T) {
	forEachWrite(t, func(t *testing.T, old, content []byte) {
		for _, image := range killedWrites(t, diskImage{state: old}, content) {
			if isWhole(image.state) && !isOneOf(image.state, old, content) {
				t.Errorf("stock would read a mix of two states from %s", image)
			}
			expectRecovery(t, image, old, content)
		}
	})
}

// A run under -lock=false repairs the file as part of its first write.
func TestKillDuringTheWriteAfterAKill(t *testing.T) {
	old, content, next := encodedState(t, "o", pageSize), encodedState(t, "n", 2*pageSize), encodedState(t, "x", pageSize)
	for _, first := range killedWrites(t, diskImage{state: old}, content) {
		for _, second := range killedWrites(t, first, next) {
			expectRecovery(t, second, old, content, next)
		}
	}
}

func TestKillWhileTheCopyIsWritten(t *testing.T) {
	old, content := encodedState(t, "o", pageSize), encodedState(t, "n", pageSize)
	recovery := killedWrites(t, diskImage{state: old}, content)[0].recovery
	for _, size := range []int{0, 10, bytes.IndexByte(recovery, '\n') + 1, pageSize} {
		expectRecovery(t, diskImage{old, recovery[:size]}, old)
	}
}

// Until the sync, any of the sectors and any of the file's sizes may have reached the disk.
func TestLossOfPower(t *testing.T) {
	forEachWrite(t, func(t *testing.T, old, content []byte) {
		images := killedWrites(t, diskImage{state: old}, content)
		change, ok := decodeRewrite(images[0].recovery)
		if !ok {
			t.Fatal("the copy was not complete before the file's first change")
		}
		random := rand.New(rand.NewPCG(1, 2))
		pick := func() []byte { return images[random.IntN(len(images))].state }
		for range 200 {
			found := make([]byte, len(pick()))
			for start := 0; start < len(found); start += sectorSize {
				source := pick()
				copy(found[start:min(start+sectorSize, len(found))], source[min(start, len(source)):])
			}
			if !isWhole(found) && !change.tore(found) {
				t.Fatalf("a torn file of %d bytes is not recognised", len(found))
			}
		}
	})
}

func TestFailureAtEveryStepOfAWrite(t *testing.T) {
	forEachWrite(t, func(t *testing.T, old, content []byte) {
		for failing := range killedWrites(t, diskImage{state: old}, content) {
			for _, lasting := range []bool{false, true} {
				file, step := diskImage{state: old}.open(t), -1
				err := storeIn(steppedFile{file, func() error {
					if step++; step == failing || (lasting && step > failing) {
						return syscall.ENOSPC
					}
					return nil
				}}, content)
				if !errors.Is(err, syscall.ENOSPC) {
					t.Errorf("step %d failed, and the error is %v", failing, err)
				}
				left := imageOf(t, file.Name())
				if !lasting && !isOneOf(left.state, old, content) {
					t.Errorf("step %d failed, and stock cannot read %s", failing, left)
				}
				expectRecovery(t, left, old, content)
			}
		}
	})
}

func TestAnAbandonedCopyNeverWinsOverALaterChange(t *testing.T) {
	old, content, other := encodedState(t, "o", 2*pageSize), encodedState(t, "n", 2*pageSize), encodedState(t, "x", 2*pageSize)
	recovery := killedWrites(t, diskImage{state: old}, content)[0].recovery
	for name, later := range map[string][]byte{
		"stock saved another state":            other,
		"stock was killed before it wrote":     {},
		"stock was killed while it wrote":      other[:pageSize],
		"a user put the old state back":        old,
		"a user made a mistake in an edit":     bytes.Replace(old, []byte(`"serial": 1,`), []byte(`"serial": 1;`), 1),
		"a user's edit looks like a torn file": slices.Concat(old[:pageSize], content[pageSize:]),
		"a user cut the file short":            old[:pageSize],
	} {
		t.Run(name, func(t *testing.T) {
			file := diskImage{later, recovery}.open(t)
			if read, err := readUntorn(file); err != nil || !bytes.Equal(read, later) {
				t.Errorf("a reader did not get what is in the file: %v", err)
			}
			noError(t, repairFrom(copyBeside(file.Name()), file))
			if now := imageOf(t, file.Name()); !bytes.Equal(now.state, later) || now.recovery != nil {
				t.Errorf("the repair left %s", now)
			}
		})
	}
}

func TestATornFileWithoutItsCopyIsAnError(t *testing.T) {
	old, content := encodedState(t, "o", pageSize), encodedState(t, "n", pageSize)
	images := killedWrites(t, diskImage{state: old}, content)
	torn := images[slices.IndexFunc(images, func(image diskImage) bool { return !json.Valid(image.state) })]
	another := killedWrites(t, diskImage{state: content}, encodedState(t, "x", pageSize))[0]
	for name, recovery := range map[string][]byte{"missing": nil, "cut short": torn.recovery[:pageSize], "of another write": another.recovery} {
		t.Run(name, func(t *testing.T) {
			// On synctest's clock, the reader's attempts take no time.
			synctest.Test(t, func(t *testing.T) {
				err := NewFilesystem(diskImage{torn.state, recovery}.open(t).Name()).RefreshState()
				if err == nil || !strings.Contains(err.Error(), "half written") || !strings.Contains(err.Error(), ".terraform.tfstate.recovery") {
					t.Errorf("the error is %v", err)
				}
			})
		})
	}
}

func TestTheCopyIsPrivate(t *testing.T) {
	file := diskImage{}.open(t)
	noError(t, storeIn(steppedFile{file, func() error {
		info, err := os.Stat(copyBeside(file.Name()))
		if err == nil && info.Mode() != 0o600 {
			t.Errorf("the copy's mode is %v", info.Mode())
		}
		return err
	}}, encodedState(t, "n", 10)))
}
