package statemgr

import (
	"bytes"
	"encoding/json"
	"hash/crc32"
	"io"
	"slices"
)

// sectorSize is the smallest part of a write that reaches a disk as a whole.
const sectorSize = 512

// rewrite describes one overwrite of a state file, closely enough to tell a
// file that it tore from one that anybody has changed since. A recovery copy can
// outlive a kill by months, and must not win over what stock or a user wrote then.
type rewrite struct {
	// OldSize is the size of the file before the overwrite, and OldSums has the
	// checksum of each of its sectors.
	OldSize int      `json:"size"`
	OldSums []uint32 `json:"crc32"`

	// CutSum is for a file that shrinks. It is the checksum of the part of an old
	// sector that is left when the file is cut to the new state's size.
	CutSum uint32 `json:"cut_crc32"`

	// content is the new state, which begins with stateOpening.
	content []byte
}

func newRewrite(old, content []byte) rewrite {
	r := rewrite{OldSize: len(old), content: content}
	for sector := range slices.Chunk(old, sectorSize) {
		r.OldSums = append(r.OldSums, crc32.ChecksumIEEE(sector))
	}
	if cut := len(content); cut < len(old) {
		r.CutSum = crc32.ChecksumIEEE(old[cut-cut%sectorSize : cut])
	}
	return r
}

// span returns the file's size during the overwrite, which has room for either
// state and for [tornMark].
func (r rewrite) span() int { return max(r.OldSize, len(r.content)) + 1 }

// A recovery copy is the new state with one more field, which Terraform
// ignores, so that it can be copied into place by hand. That field is the
// rewrite, and is all of the first line.
const (
	stateOpening = "{\n"
	fieldStart   = `{ "strand_overwrites": `
	fieldEnd     = ",\n"
)

// encode writes the content of the recovery copy.
func (r rewrite) encode(w io.Writer) error {
	field, err := json.Marshal(r)
	if err != nil {
		return err
	}
	if _, err := io.WriteString(w, fieldStart+string(field)+fieldEnd); err != nil {
		return err
	}
	_, err = w.Write(bytes.TrimPrefix(r.content, []byte(stateOpening)))
	return err
}

// decodeRewrite reads a recovery copy, and reports whether that is complete.
func decodeRewrite(encoded []byte) (r rewrite, ok bool) {
	firstLine, rest, _ := bytes.Cut(encoded, []byte(fieldEnd))
	field, ok := bytes.CutPrefix(firstLine, []byte(fieldStart))
	r.content = slices.Concat([]byte(stateOpening), rest)
	return r, ok && json.Unmarshal(field, &r) == nil && json.Valid(r.content) &&
		r.OldSize >= 0 && len(r.OldSums) == (r.OldSize+sectorSize-1)/sectorSize
}

// tore reports whether found is what this rewrite, cut short, left in the file.
//
// That is so if each sector is from the old state or from the new. Their order
// is left open, because after a loss of power any may have reached the disk.
// An empty file or valid JSON never counts as torn: somebody may have meant it.
func (r rewrite) tore(found []byte) bool {
	if isWhole(found) || !r.canLeave(len(found)) {
		return false
	}
	strange := 0
	for start := 0; start < len(found); start += sectorSize {
		sector := found[start:min(start+sectorSize, len(found))]
		if !r.isOld(sector, start) && !r.isNew(sector, start) {
			strange++
		}
	}
	if len(found) == r.span() && isMarked(found) {
		// The mark shows that the write was under way. It can have ended within a
		// sector, and so can the write that [restore] makes to undo it.
		return strange <= 2
	}
	return strange == 0
}

// canLeave reports whether the file has this size at some time during the rewrite.
func (r rewrite) canLeave(size int) bool {
	growing := r.OldSize < size && size < r.span() && size%sectorSize == 0
	return growing || size == r.OldSize || size == len(r.content) || size == r.span()
}

// isOld reports whether the sector at offset start holds that part of the old
// state, and only padding beyond its end. isNew does the same for the new state.
func (r rewrite) isOld(sector []byte, start int) bool {
	n := min(max(r.OldSize-start, 0), len(sector))
	sum := crc32.ChecksumIEEE(sector[:n])
	return isPadding(sector[n:]) && (n == 0 || sum == r.OldSums[start/sectorSize] || (start+n == len(r.content) && sum == r.CutSum))
}

func (r rewrite) isNew(sector []byte, start int) bool {
	rest := r.content[min(start, len(r.content)):]
	n := min(len(rest), len(sector))
	return isPadding(sector[n:]) && bytes.Equal(sector[:n], rest[:n])
}

// isPadding allows zeros beside spaces, because [tornMark] is a zero and a sector
// that never reached the disk reads as zeros.
func isPadding(b []byte) bool { return len(bytes.Trim(b, " \x00")) == 0 }

func isMarked(content []byte) bool { return bytes.HasSuffix(content, []byte{tornMark}) }

func isWhole(content []byte) bool { return len(content) == 0 || json.Valid(content) }
