package statemgr

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"log"
	"math"
	"os"
	"time"
)

// Untorn returns a reader of a whole state from a state file, even if a write to
// the file is in progress or was cut short. It needs no lock and changes
// nothing. Closing the reader closes the file.
func Untorn(file *os.File) io.ReadCloser {
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
		return file // A pipe, for example, can be read only once.
	}
	content, err := readUntorn(file)
	return untornFile{file, bytes.NewReader(content), err}
}

// untornFile gives what [readUntorn] returned.
type untornFile struct {
	io.Closer
	content io.Reader
	err     error
}

func (f untornFile) Read(p []byte) (int, error) {
	if f.err != nil {
		return 0, f.err
	}
	return f.content.Read(p)
}

// A reader tries for about a second to find the file between two writes.
const (
	readAttempts = 200
	readPause    = 5 * time.Millisecond
)

var errHalfWritten = errors.New("half written")

// readUntorn returns the content of the file, or the state in its recovery copy
// if the write of that state tore the file.
func readUntorn(file diskFile) ([]byte, error) {
	for attempt := 1; ; attempt++ {
		content, err := tryRead(file)
		if !errors.Is(err, errHalfWritten) || attempt == readAttempts {
			return content, err
		}
		time.Sleep(readPause)
	}
}

// tryRead is one attempt of [readUntorn]. It returns errHalfWritten if a write may
// be in progress, in which case a later attempt can succeed.
func tryRead(file diskFile) ([]byte, error) {
	found, err := readAll(file)
	if err != nil {
		return nil, err
	}
	recovered, copyErr := recoverState(recoveryPath(file), found)

	// A write during the first read can give a mix that is valid JSON, and one
	// that ends just after it takes the copy away. A second read shows either.
	again, err := readAll(file)
	switch {
	case err != nil:
		return nil, err
	case !bytes.Equal(found, again):
		return nil, fmt.Errorf("%s is %w, and keeps changing", file.Name(), errHalfWritten)
	case copyErr == nil:
		log.Printf("[WARN] statemgr.Filesystem: %s is half written, so reading its recovery copy", file.Name())
		return recovered, nil
	case isMarked(found) && bytes.HasPrefix(found, []byte("{")):
		// The writer may be alive, with a copy that is out of our reach because
		// it is another user's or lies beside another hard link.
		return nil, fmt.Errorf("%s is %w, and its recovery copy cannot be used: %w", file.Name(), errHalfWritten, copyErr)
	}
	return found, nil
}

// recoverState returns the state in the recovery copy at path, provided that the
// write of that state is what left found in the state file.
func recoverState(path string, found []byte) ([]byte, error) {
	file, err := openRecoveryCopy(path, os.O_RDONLY)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	encoded, err := readAll(file)
	if err != nil {
		return nil, err
	}
	change, ok := decodeRewrite(encoded)
	if !ok || !change.tore(found) {
		return nil, fmt.Errorf("%s is incomplete or is from another write", path)
	}
	return change.content, nil
}

// readAll reads from the start of the file, wherever its offset is.
func readAll(file diskFile) ([]byte, error) {
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	content := bytes.NewBuffer(make([]byte, 0, info.Size()+bytes.MinRead))
	_, err = content.ReadFrom(io.NewSectionReader(file, 0, math.MaxInt64))
	return content.Bytes(), err
}
