package statemgr

import (
	"errors"
	"io/fs"
	"os"
)

// The lock is on the open file and not on its name. If the two part, a run
// saves its objects to a file that nobody will find. The functions here keep
// them together, for this run and for those that wait for it.

// hasMoved reports whether the name by which the file was opened now names
// another file, or none.
func hasMoved(file *os.File) bool {
	named, err := os.Stat(file.Name())
	if err != nil {
		return errors.Is(err, fs.ErrNotExist)
	}
	open, err := file.Stat()
	return err == nil && !os.SameFile(open, named)
}

// lockCurrent locks the file that the path names. After a wait, that need not
// be the one that was opened: stock removes a file to which it saved nothing.
func (s *Filesystem) lockCurrent() error {
	for {
		if hasMoved(s.stateFileOut) {
			if err := s.reopen(); err != nil {
				return err
			}
		}
		if err := s.lock(); err != nil || !hasMoved(s.stateFileOut) {
			return err
		}
	}
}

// prepareToWrite makes sure that the open file is the one that the path names,
// in case something else has removed or replaced it during the run.
func (s *Filesystem) prepareToWrite() error {
	if hasMoved(s.stateFileOut) {
		if err := s.reopen(); err != nil {
			return err
		}
	}
	if s.lockID != "" {
		// Besides locking a new file, this takes back a lock that was dropped
		// because the configuration read the state file. If that fails the state
		// must still be saved, as it is in stock.
		_ = s.lock()
	}
	return nil
}

func (s *Filesystem) reopen() error {
	stale := s.stateFileOut
	err := s.createStateFiles()
	if s.stateFileOut != stale {
		_ = stale.Close()
	}
	return err
}

// keepForWaiters stops Unlock from removing an empty file that was created only
// to be locked, if another program has it open. That may be a stock Terraform
// that waits for the lock, which would not notice the removal.
func (s *Filesystem) keepForWaiters() {
	info, err := s.stateFileOut.Stat()
	if err == nil && info.Size() == 0 && s.created && isOpenElsewhere(s.stateFileOut) {
		s.created = false
	}
}
