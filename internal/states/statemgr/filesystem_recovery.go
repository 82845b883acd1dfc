package statemgr

import (
	"errors"
	"fmt"
	"io/fs"
	"log"
	"os"
	"path/filepath"
)

// recoveryCopy is a file that holds the new state while the state file is
// overwritten.
//
// Its name is fixed, so that kills cannot pile copies up. Its writer holds a
// lock on it, so a copy that can be locked has been abandoned, and two runs
// under -lock=false take turns to write.
//
// The zero value stands for no copy. Stock can save to a state file in a
// directory that it may not write to, so we must as well.
type recoveryCopy struct{ file *os.File }

// recoveryPath returns the path of a state file's copy, which is the same for
// every symbolic link to the file. The usual pattern for ignoring state in
// version control, *.tfstate.*, covers its name.
func recoveryPath(state diskFile) string {
	path := state.Name()
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	dir, name := filepath.Split(path)
	return dir + "." + name + ".recovery"
}

// createRecoveryCopy returns an empty, locked copy that only its owner can read.
// The caller must release it.
func createRecoveryCopy(state diskFile) (recoveryCopy, error) {
	path := recoveryPath(state)
	for {
		// An earlier copy may be the only whole state, so it cannot simply go.
		var file *os.File
		err := repairFrom(path, state)
		if err == nil {
			file, err = os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o600)
			if errors.Is(err, fs.ErrExist) {
				continue // Another writer came first.
			}
		}
		if isForbidden(err) {
			log.Printf("[WARN] statemgr.Filesystem: writing without a recovery copy: %s", err)
			return recoveryCopy{}, nil
		} else if err != nil {
			return recoveryCopy{}, err
		}
		if waitForTurn(file); !hasMoved(file) {
			return recoveryCopy{file}, nil
		}
		_ = file.Close() // Another writer took it for abandoned before we had locked it.
	}
}

// fill writes the copy and syncs it. It does not sync the directory, because
// journalling file systems save a new file's name with the file.
func (c recoveryCopy) fill(change rewrite) error {
	if c.file == nil {
		return nil
	}
	if err := change.encode(c.file); err != nil {
		return err
	}
	return flush(c.file)
}

// release unlocks the copy, and removes it unless it is to be kept.
func (c recoveryCopy) release(keep bool) {
	if c.file == nil {
		return
	}
	if keep {
		_ = c.file.Close()
	} else if err := removeAndClose(c.file); err != nil {
		log.Printf("[WARN] statemgr.Filesystem: %s", err)
	}
}

// repair cleans up after a writer that was killed. Lock calls it last, because a
// waiter gives up if it finds the state locked and no description of the lock.
// A failure is only logged: reads still find the copy, and the next write tries again.
func (s *Filesystem) repair() {
	if err := repairFrom(recoveryPath(s.stateFileOut), s.stateFileOut); err != nil {
		log.Printf("[WARN] statemgr.Filesystem: repairing %s: %s", s.path, err)
	}
}

// repairFrom removes the abandoned copy at path, if there is one. If the write
// that the copy was made for has torn the state file, it first completes that
// write. If the copy's writer is alive, it waits for the write to end instead.
func repairFrom(path string, state diskFile) error {
	file, err := openRecoveryCopy(path, os.O_RDWR)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		// The copy may belong to another user, who needs it if the file is torn.
		if found, readErr := readAll(state); readErr != nil || !isWhole(found) {
			return err
		}
		return os.Remove(path)
	}
	defer file.Close()
	if waitForTurn(file); hasMoved(file) {
		return nil
	}

	encoded, copyErr := readAll(file)
	found, stateErr := readAll(state)
	if err := errors.Join(copyErr, stateErr); err != nil {
		return err
	}
	if change, ok := decodeRewrite(encoded); ok && change.tore(found) {
		log.Printf("[WARN] statemgr.Filesystem: repairing %s from %s", state.Name(), path)
		if err := overwrite(state, change); err != nil {
			return err
		}
		if err := cutTo(state, len(change.content)); err != nil {
			return err
		}
	}
	return removeAndClose(file)
}

// openRecoveryCopy opens only a regular file. No writer makes anything else, and
// a link could lead to the state file, whose lock a close would then drop.
func openRecoveryCopy(path string, flag int) (*os.File, error) {
	if info, err := os.Lstat(path); err != nil {
		return nil, err
	} else if !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file", path)
	}
	return os.OpenFile(path, flag, 0)
}
