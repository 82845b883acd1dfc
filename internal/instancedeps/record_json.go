package instancedeps

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
)

// docs/state.md describes the formats. A record is written in the oldest one
// that says the same, so an untouched record of format 1 stays as it is.
const (
	formatWithoutData = 1
	formatWithData    = 2
)

// ErrFutureRecord is the problem of a record that a later release wrote.
var ErrFutureRecord = errors.New("it was written by a later release")

type recordJSON struct {
	Version   int            `json:"version"`
	DependsOn *dependsOnJSON `json:"depends_on,omitempty"`
	Digest    string         `json:"digest,omitempty"`
	Owed      []Debt         `json:"owed,omitempty"`
}

// recordParts is recordJSON with each part left unread, so that damage to one
// does not spoil the others.
type recordParts struct {
	Version   int             `json:"version"`
	DependsOn json.RawMessage `json:"depends_on"`
	Digest    json.RawMessage `json:"digest"`
	Owed      json.RawMessage `json:"owed"`
}

type dependsOnJSON struct {
	Instances []string `json:"instances,omitempty"`
	Resources []string `json:"resources,omitempty"`
	Blocks    []string `json:"blocks,omitempty"`

	// These repeat the instances that have a mark.
	Planned   []string `json:"planned,omitempty"`
	Destroyed []string `json:"destroyed,omitempty"`
	Lost      []string `json:"lost,omitempty"`
}

func (d *dependsOnJSON) byKind() map[Kind]*[]string {
	return map[Kind]*[]string{Instance: &d.Instances, Resource: &d.Resources, Block: &d.Blocks}
}

func (d *dependsOnJSON) byMark() map[Mark]*[]string {
	return map[Mark]*[]string{Planned: &d.Planned, Destroyed: &d.Destroyed, Lost: &d.Lost}
}

// MarshalJSON writes the record as it stands in the state.
func (r *Record) MarshalJSON() ([]byte, error) {
	if r.source != nil {
		return r.source, nil
	}
	out := recordJSON{Version: formatWithoutData, Digest: r.digest, Owed: r.owed}
	if r.dependsOn == nil {
		return json.Marshal(out)
	}
	if !r.dependsOn.omitsData {
		out.Version = formatWithData
	}
	out.DependsOn = &dependsOnJSON{}
	byKind, byMark := out.DependsOn.byKind(), out.DependsOn.byMark()
	for _, entry := range r.dependsOn.entries {
		*byKind[entry.Kind] = append(*byKind[entry.Kind], entry.Name)
		if list := byMark[r.dependsOn.marks[entry]]; list != nil {
			*list = append(*list, entry.Name)
		}
	}
	return json.Marshal(out)
}

// UnmarshalJSON never fails: a state must open whatever became of this field.
// [Record.Problem] says what was wrong.
func (r *Record) UnmarshalJSON(src []byte) error {
	*r = Record{}
	if r.problem = r.read(src); r.problem == nil {
		return nil
	}
	var source bytes.Buffer
	err := json.Compact(&source, src)
	r.source = source.Bytes()
	return err
}

// read fills in each part of the record that is sound, and returns the first
// problem among the others.
func (r *Record) read(src []byte) error {
	var parts recordParts
	switch err := json.Unmarshal(src, &parts); {
	case parts.Version > formatWithData:
		return ErrFutureRecord
	case err != nil || parts.Version < formatWithoutData:
		return errors.New("it has no valid version")
	}
	digestProblem, debtProblem := r.readDigest(parts.Digest), r.readDebts(parts.Owed)
	// The field may be a list that has slipped out of depends_on, and the rest
	// would then be too narrow.
	if !decodeExactly(src, new(recordParts)) {
		return errors.New("it has an unknown field")
	}
	return cmp.Or(r.readDependsOn(parts.DependsOn, parts.Version), digestProblem, debtProblem)
}

// decodeExactly reports whether src, which may be absent, fits the type of into
// and has no other fields.
func decodeExactly[T any](src []byte, into *T) bool {
	decoder := json.NewDecoder(bytes.NewReader(src))
	decoder.DisallowUnknownFields()
	return src == nil || decoder.Decode(into) == nil
}

// readDigest leaves out a damaged digest, which would differ from that of any
// value and so replace the object.
func (r *Record) readDigest(src []byte) error {
	var digest string
	if !decodeExactly(src, &digest) || (digest != "" && !digestForm.MatchString(digest)) {
		return errors.New("its digest is damaged")
	}
	r.digest = digest
	return nil
}

func (r *Record) readDebts(src []byte) error {
	var list []json.RawMessage
	sound := decodeExactly(src, &list)
	for _, item := range list {
		var debt Debt
		if decodeExactly(item, &debt) && (debt.Rule == ReplaceTriggeredBy || debt.Rule == ReplaceDependents) &&
			new(Entries).IsManaged(Addr{Instance, debt.Cause}) {
			r.owed = append(r.owed, debt)
		} else {
			sound = false
		}
	}
	if !sound {
		return errors.New("a replacement that it owes is damaged")
	}
	return nil
}

// readDependsOn takes all the entries or none, since a part of them would say
// that the object depends on less than it does.
func (r *Record) readDependsOn(src []byte, version int) error {
	var in *dependsOnJSON
	if !decodeExactly(src, &in) {
		return errors.New("its dependencies are damaged")
	}
	if in == nil {
		return nil
	}
	var entries []Addr
	for kind, names := range in.byKind() {
		for _, name := range *names {
			entries = append(entries, Addr{kind, name})
		}
	}
	marks := map[Addr]Mark{}
	for mark, names := range in.byMark() {
		for _, name := range *names {
			marks[Addr{Instance, name}] = max(mark, marks[Addr{Instance, name}])
		}
	}
	read := newDependsOn(entries, func(entry Addr) Mark { return marks[entry] })
	if i := slices.IndexFunc(read.entries, func(entry Addr) bool { _, ok := entry.Parse(); return !ok }); i >= 0 {
		return fmt.Errorf("%q is not a valid %s address", read.entries[i].Name, read.entries[i].Kind)
	}
	if len(read.marks) != len(marks) {
		return errors.New("it marks an instance that it does not depend on")
	}
	read.omitsData = version == formatWithoutData
	r.dependsOn = read
	return nil
}
