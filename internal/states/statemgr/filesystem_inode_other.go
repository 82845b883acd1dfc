//go:build !linux

package statemgr

import "os"

// isOpenElsewhere is false, because only Linux can tell.
func isOpenElsewhere(*os.File) bool { return false }
