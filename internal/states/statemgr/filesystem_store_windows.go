package statemgr

import (
	"errors"
	"io/fs"
	"os"

	"golang.org/x/sys/windows"
)

// waitForTurn does nothing, so writers under -lock=false do not take turns, as
// in stock. A lock on Windows would also keep readers from the recovery copy.
func waitForTurn(*os.File) {}

// removeAndClose closes a recovery copy first, since Windows removes no open file.
func removeAndClose(file *os.File) error {
	_ = file.Close()
	return os.Remove(file.Name())
}

// isForbidden reports whether an error means that we may not keep a recovery
// copy. That includes an earlier copy that a virus scanner still has open.
func isForbidden(err error) bool {
	return errors.Is(err, fs.ErrPermission) || errors.Is(err, windows.ERROR_SHARING_VIOLATION)
}
