package statemgr

import (
	"errors"
	"os"
)

// canReplace is false because Windows refuses a rename over an open file, and
// to close the file would give up the lock.
func canReplace(os.FileInfo) bool { return false }

func isUnlinked(os.FileInfo) bool { return false }

func isReadOnly(error) bool { return false }

func copyOwner(*os.File, os.FileInfo) error { return errors.ErrUnsupported }
