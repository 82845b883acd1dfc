//go:build !windows

package statemgr

import (
	"errors"
	"os"
	"syscall"
)

// canReplace reports whether a rename would update the file under all its names.
func canReplace(info os.FileInfo) bool {
	return info.Mode().IsRegular() && info.Sys().(*syscall.Stat_t).Nlink <= 1
}

func isUnlinked(info os.FileInfo) bool { return info.Sys().(*syscall.Stat_t).Nlink == 0 }

func isReadOnly(err error) bool { return errors.Is(err, syscall.EROFS) }

func copyOwner(file *os.File, from os.FileInfo) error {
	stat := from.Sys().(*syscall.Stat_t)
	return file.Chown(int(stat.Uid), int(stat.Gid))
}
