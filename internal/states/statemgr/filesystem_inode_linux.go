package statemgr

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// isOpenElsewhere reports whether the file is known to be open a second time,
// which is when Linux refuses a write lease on it.
func isOpenElsewhere(file *os.File) bool {
	_, err := unix.FcntlInt(file.Fd(), unix.F_SETLEASE, unix.F_WRLCK)
	if err == nil {
		_, _ = unix.FcntlInt(file.Fd(), unix.F_SETLEASE, unix.F_UNLCK)
	}
	return errors.Is(err, unix.EAGAIN)
}
