package logging

import (
	"io"
	"log"

	"github.com/hashicorp/go-hclog"
)

// coreLogOutput returns the destination for package log. When logging is off
// that is io.Discard, for which package log does not even format its lines.
func coreLogOutput() io.Writer {
	if logger.GetLevel() == hclog.Off {
		return io.Discard
	}
	return logWriter
}

// Discarding reports whether package log drops every line, in which case there
// is no need to prepare a costly one.
func Discarding() bool {
	return log.Writer() == io.Discard
}
