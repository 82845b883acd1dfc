package statemgr

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"syscall"
)

// The local state file is overwritten in place. A rename would be atomic, but
// stock Terraform opens the file before it waits for the lock, and would go on
// to save its objects in a file that has lost its name. Hard links, the owner
// and the access control list also stay with the inode.
//
// A kill can stop an overwrite halfway, and we call the file that this leaves
// torn. So a write first saves the new state in a [recoveryCopy], and removes
// that when the file is whole again. If the file is torn, [Untorn] reads the
// copy instead, and the next lock or write repairs the file from it.

// diskFile is an open state file. Tests wrap an [os.File] to interrupt a write.
//
// A process loses its POSIX lock on a file when it closes any descriptor of
// that file. So whatever is given a diskFile must not open it again by name.
type diskFile interface {
	io.ReaderAt
	io.WriterAt
	Name() string
	Stat() (fs.FileInfo, error)
	Truncate(size int64) error
	Sync() error
}

// store makes content the content of the state file, durably.
func (s *Filesystem) store(content []byte) error {
	if err := s.prepareToWrite(); err != nil {
		return err
	}
	return storeIn(s.stateFileOut, content)
}

// storeIn makes content the content of the file. After an error the file holds
// the old state or the new one, or else the recovery copy is kept.
func storeIn(file diskFile, content []byte) error {
	if info, err := file.Stat(); err != nil {
		return err
	} else if !info.Mode().IsRegular() {
		return fmt.Errorf("%s is not a regular file", file.Name())
	}

	recovery, err := createRecoveryCopy(file)
	if err != nil {
		return err
	}
	keepCopy := false
	defer func() { recovery.release(keepCopy) }()

	if len(content) == 0 {
		// Terraform empties the file once its state has moved to another
		// backend. That takes one step, which cannot tear the file.
		return cutTo(file, 0)
	}
	old, err := readAll(file)
	if err != nil {
		return err
	}
	change := newRewrite(old, content)
	if err := recovery.fill(change); err != nil {
		return err
	}
	if err := overwrite(file, change); err != nil {
		keepCopy = !restore(file, old)
		return err
	}
	err = cutTo(file, len(content))
	keepCopy = err != nil
	return err
}

const (
	// tornMark is the last byte of a file while it is being overwritten. The
	// start of one state and the end of another can be valid JSON together, with
	// an instance missing or repeated. With this byte they never are, so stock
	// stops with an error instead of going on from a wrong state.
	tornMark = 0

	// pageSize is the smallest page of memory. A kill does not interrupt a write
	// within one page, so a file that small needs no mark.
	pageSize = 4096
)

// overwrite leaves the new state in the file, followed by spaces that the caller
// cuts off. It may write to the spare capacity of the new state's slice.
//
// The first write adds the mark and the second covers it. Other programs cannot
// read the file in between, so nothing slow, such as a sync, belongs there.
func overwrite(file diskFile, change rewrite) error {
	span := change.span()
	padded := append(change.content, spaces(span-len(change.content))...)
	if span > pageSize {
		info, err := file.Stat()
		if err != nil {
			return err
		}
		// If the file has no room to grow, this fails while the old state is intact.
		end := min(int(info.Size()), span-1)
		if _, err := file.WriteAt(append(spaces(span-1-end), tornMark), int64(end)); err != nil {
			return err
		}
	}
	_, err := file.WriteAt(padded, 0)
	return err
}

// restore undoes an overwrite that failed, and reports whether it could.
func restore(file diskFile, old []byte) bool {
	// What stopped the overwrite may stop this write at the same place, which is
	// far enough. So the file's content decides, and the error does not.
	_, _ = file.WriteAt(old, 0)
	found, err := readAll(file)
	return err == nil && bytes.HasPrefix(found, old) && cutTo(file, len(old)) == nil
}

// cutTo shortens the file and syncs it.
func cutTo(file diskFile, size int) error {
	if err := file.Truncate(int64(size)); err != nil {
		return err
	}
	return flush(file)
}

// flush syncs the file. Some file systems cannot, which is no reason to fail.
func flush(file diskFile) error {
	err := file.Sync()
	if errors.Is(err, errors.ErrUnsupported) || errors.Is(err, syscall.EINVAL) {
		return nil
	}
	return err
}

func spaces(n int) []byte { return bytes.Repeat([]byte{' '}, n) }
