package statemgr

import (
	"bytes"
	"crypto/sha256"
	"io"

	"github.com/hashicorp/terraform/internal/states/statefile"
)

// decoder reads state files. A run reads its file when it takes the lock, and again
// straight after. If the bytes are the same, both reads share one state: [Filesystem]
// changes no state that it holds, and hands out copies.
type decoder struct {
	sum  [sha256.Size]byte
	file *statefile.File
}

// remember is [statefile.Read].
func (d *decoder) remember(r io.Reader) (*statefile.File, error) {
	content, err := io.ReadAll(r)
	if err != nil {
		return nil, err
	}
	file, err := statefile.Read(bytes.NewReader(content))
	if err == nil {
		*d = decoder{sha256.Sum256(content), file}
	}
	return file, err
}

// read is [statefile.Read].
func (d *decoder) read(r io.Reader) (*statefile.File, error) {
	last := *d
	if *d = (decoder{}); last.file == nil {
		return statefile.Read(r)
	}
	content, err := io.ReadAll(r)
	if err != nil {
		return nil, err
	}
	if sha256.Sum256(content) == last.sum {
		return new(*last.file), nil
	}
	return statefile.Read(bytes.NewReader(content))
}
