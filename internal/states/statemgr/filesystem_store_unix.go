//go:build !windows

package statemgr

import (
	"errors"
	"io/fs"
	"os"

	"golang.org/x/sys/unix"
)

// waitForTurn locks a recovery copy until it is closed. On a file system
// without locks, writers do not take turns, as in stock.
func waitForTurn(file *os.File) {
	for errors.Is(unix.Flock(int(file.Fd()), unix.LOCK_EX), unix.EINTR) {
	}
}

// removeAndClose removes a recovery copy while it is still locked, so that the
// writer whose turn is next finds it gone.
func removeAndClose(file *os.File) error {
	defer file.Close()
	return os.Remove(file.Name())
}

// isForbidden reports whether an error means that we may not keep a recovery copy.
func isForbidden(err error) bool {
	return errors.Is(err, fs.ErrPermission) || errors.Is(err, unix.EROFS)
}
