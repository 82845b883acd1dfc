package statemgr

import (
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
)

// store makes content the content of the state file, durably.
//
// It renames a finished file over the old one, so that neither a reader nor a
// crash finds half a state. Where a new file could not take the place of the
// old in every respect, it overwrites the old.
func (s *Filesystem) store(content []byte) error {
	if err := s.followReplacement(); err != nil {
		return err
	}
	err := s.replace(content)
	if errors.Is(err, errIrreplaceable) {
		log.Printf("[TRACE] statemgr.Filesystem: overwriting %s: %s", s.path, err)
		return s.overwrite(content)
	}
	return err
}

var errIrreplaceable = errors.New("the file cannot be replaced")

func irreplaceable(cause error) error { return fmt.Errorf("%w: %w", errIrreplaceable, cause) }

func (s *Filesystem) overwrite(content []byte) error {
	if _, err := s.stateFileOut.WriteAt(content, 0); err != nil {
		return err
	}
	if err := s.stateFileOut.Truncate(int64(len(content))); err != nil {
		return err
	}
	// Some file systems cannot sync, which is no reason to fail.
	_ = s.stateFileOut.Sync()
	return nil
}

func (s *Filesystem) replace(content []byte) error {
	old := s.stateFileOut
	info, err := old.Stat()
	if err != nil {
		return err
	}
	if !canReplace(info) {
		return errIrreplaceable
	}
	target, err := filepath.EvalSymlinks(s.path)
	if err != nil {
		return irreplaceable(err)
	}
	next, err := s.createBeside(target)
	if errors.Is(err, os.ErrPermission) || isReadOnly(err) {
		return irreplaceable(err)
	} else if err != nil {
		return err
	}

	s.stateFileOut = next
	if err := s.install(content, info, target); err != nil {
		s.stateFileOut = old
		return errors.Join(err, next.Close(), os.Remove(next.Name()))
	}
	if dir, err := os.Open(filepath.Dir(target)); err == nil {
		_ = dir.Sync()
		_ = dir.Close()
	}
	if s.lockID == "" {
		return old.Close()
	}
	s.releaseRetired()
	s.retired = old
	return nil
}

// createBeside creates a private, empty file in the directory of target. The
// usual pattern for ignoring state, *.tfstate.*, covers its name.
func (s *Filesystem) createBeside(target string) (*os.File, error) {
	dir, name := filepath.Dir(target), "."+filepath.Base(target)+".new"
	if s.lockID == "" {
		return os.CreateTemp(dir, name)
	}
	// Under the lock the name can be fixed, so a crash leaves one file at most.
	path := filepath.Join(dir, name)
	_ = os.Remove(path)
	return os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o600)
}

// install fills s.stateFileOut, a new file, and renames it to target, which
// like describes. It takes the lock first, so the path is never unlocked.
func (s *Filesystem) install(content []byte, like os.FileInfo, target string) error {
	next := s.stateFileOut
	if err := errors.Join(copyOwner(next, like), next.Chmod(like.Mode())); err != nil {
		return irreplaceable(err)
	}
	if _, err := next.Write(content); err != nil {
		return err
	}
	if err := next.Sync(); err != nil && !errors.Is(err, errors.ErrUnsupported) {
		return err
	}
	if s.lockID != "" {
		if err := s.lock(); err != nil {
			return err
		}
	}
	// This fails if the file is a mount point, as it can be in a container.
	if err := os.Rename(next.Name(), target); err != nil {
		return irreplaceable(err)
	}
	return nil
}

// releaseRetired gives up the lock on the file that was last replaced.
//
// A Terraform that does not replace files may have opened that one to wait for
// its lock. It would go on to plan from an old state and save to a file that
// has no name, so the content is spoiled first, which makes it stop with an
// error. Doing so one write late leaves plain readers time to finish.
func (s *Filesystem) releaseRetired() {
	if s.retired == nil {
		return
	}
	if info, err := s.retired.Stat(); err == nil && isUnlinked(info) {
		_, _ = s.retired.WriteAt([]byte("This state file has been replaced. Run the command again.\n"), 0)
	}
	_ = s.retired.Close()
	s.retired = nil
}

// replaced reports whether the path has come to name another file than the open one.
func (s *Filesystem) replaced() bool {
	open, openErr := s.stateFileOut.Stat()
	named, namedErr := os.Stat(s.path)
	return openErr == nil && namedErr == nil && !os.SameFile(open, named)
}

// followReplacement opens the state file again if another manager has replaced it.
func (s *Filesystem) followReplacement() error {
	if s.stateFileOut == nil || s.lockID != "" || !s.replaced() {
		return nil
	}
	stale := s.stateFileOut
	err := s.createStateFiles()
	if s.stateFileOut != stale {
		_ = stale.Close()
	}
	return err
}

// lockCurrent locks the file that the path names, which after a wait for the
// lock need not be the one that was opened.
func (s *Filesystem) lockCurrent() error {
	for {
		if err := s.followReplacement(); err != nil {
			return err
		}
		if err := s.lock(); err != nil || !s.replaced() {
			return err
		}
	}
}
