package instancedeps

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
)

// Record is the one field that Strand adds to each object in the state. It is
// immutable, so copies of an object share it, and nil is the empty record.
type Record struct {
	// dependsOn is nil if only stock's list of dependencies is known. An object
	// that depends on nothing has one without entries.
	dependsOn *dependsOn
	digest    string
	owed      []Debt

	// A record that could not be read whole keeps its source, and is written
	// back as it was until something changes it.
	source  json.RawMessage
	problem error
}

// dependsOn is what an object was applied on top of. It is immutable too.
type dependsOn struct {
	entries []Addr
	// marks has only Instance entries, and is nil if none is marked.
	marks map[Addr]Mark
	// omitsData is set for format 1, which does not name data sources.
	omitsData bool
}

// Mark says why an instance that a record names may have no object, or another
// object than the one that the dependent was applied on. Of two marks, the
// greater holds.
type Mark uint8

const (
	// Unmarked is the usual case. If the instance has no object, nothing is known
	// of what became of it, or of what it depended on.
	Unmarked Mark = iota
	// Planned: the instance was yet to be created when a plan found that the
	// dependent reads it, and may never have existed.
	Planned
	// Destroyed: a run set out to destroy the object. The record has taken over
	// what that object depended on.
	Destroyed
	// Lost is like Destroyed, for an object that was forgotten or that vanished.
	// It may still exist, and be imported again under another address.
	Lost
)

// Debt is a replacement that an object still owes.
type Debt struct {
	Rule  Rule   `json:"rule"`
	Cause string `json:"cause"`
}

// SameRule reports whether two debts come from the same lifecycle argument and
// from instances of the same resource block.
func (d Debt) SameRule(other Debt) bool {
	return d.Rule == other.Rule && instanceKeys.ReplaceAllString(d.Cause, "") == instanceKeys.ReplaceAllString(other.Cause, "")
}

// instanceKeys matches each key in an address as Terraform prints it. Debts are
// compared for each pair of cause and dependent, which is too often to parse them.
var instanceKeys = regexp.MustCompile(`\[(\d+|"([^"\\]|\\.)*")\]`)

// DependsOn returns the record's entries: the nearest managed instances that
// the object was applied on top of, and the data sources on the way to them.
// They are sorted Instance, Resource and Block addresses. known is false if the
// object has only stock's list.
func (r *Record) DependsOn() (entries []Addr, known bool) {
	if r == nil || r.dependsOn == nil {
		return nil, false
	}
	return r.dependsOn.entries, true
}

// Marks returns the entries that have a mark. The result must not be changed.
func (r *Record) Marks() map[Addr]Mark {
	if r == nil || r.dependsOn == nil {
		return nil
	}
	return r.dependsOn.marks
}

// Digest returns the salted digest of the last applied replace_on_change
// value, or "".
func (r *Record) Digest() string {
	if r == nil {
		return ""
	}
	return r.digest
}

// Owed returns the replacements that the object owes.
func (r *Record) Owed() []Debt {
	if r == nil {
		return nil
	}
	return r.owed
}

// Problem says why the record could not be read whole, or returns nil.
func (r *Record) Problem() error {
	if r == nil {
		return nil
	}
	return r.problem
}

// edit returns a readable copy with the change made, or nil if that is empty.
func (r *Record) edit(change func(*Record)) *Record {
	var next Record
	if r != nil {
		next = Record{dependsOn: r.dependsOn, digest: r.digest, owed: r.owed}
	}
	change(&next)
	if next.dependsOn == nil && next.digest == "" && len(next.owed) == 0 {
		return nil
	}
	return &next
}

// WithDependsOn returns the record with other entries, which must include the
// data sources. An entry that the record already has keeps its mark.
func (r *Record) WithDependsOn(entries []Addr) *Record {
	next := newDependsOn(entries, func(entry Addr) Mark { return r.Marks()[entry] })
	return r.edit(func(r *Record) { r.dependsOn = next })
}

// WithMarks returns the record with the mark that remark gives each Instance
// entry. It returns the record itself if no mark changes.
func (r *Record) WithMarks(remark func(entry Addr, was Mark) Mark) *Record {
	entries, known := r.DependsOn()
	if !known {
		return r
	}
	next := newDependsOn(entries, func(entry Addr) Mark { return remark(entry, r.Marks()[entry]) })
	if maps.Equal(next.marks, r.Marks()) {
		return r
	}
	next.omitsData = r.dependsOn.omitsData
	return r.edit(func(r *Record) { r.dependsOn = next })
}

func newDependsOn(entries []Addr, markOf func(Addr) Mark) *dependsOn {
	d := &dependsOn{entries: sortedSet(entries)}
	for _, entry := range d.entries {
		if entry.Kind != Instance {
			continue
		}
		if mark := markOf(entry); mark != Unmarked {
			if d.marks == nil {
				d.marks = map[Addr]Mark{}
			}
			d.marks[entry] = mark
		}
	}
	return d
}

// sortedSet returns the addresses in a new list, sorted and without repeats.
func sortedSet(list []Addr) []Addr {
	return slices.Compact(slices.SortedFunc(slices.Values(list), Addr.Compare))
}

// WithoutDependsOn returns the record without entries, so that stock's list applies.
func (r *Record) WithoutDependsOn() *Record {
	return r.edit(func(r *Record) { r.dependsOn = nil })
}

// WithDependsOnOf returns the record with the entries and marks of another,
// which must not be nil.
func (r *Record) WithDependsOnOf(other *Record) *Record {
	return r.edit(func(r *Record) { r.dependsOn = other.dependsOn })
}

// SharesDependsOn reports whether one record was made from the other with no
// change but to the digest or the debts. Records that merely have equal entries
// do not count.
func (r *Record) SharesDependsOn(other *Record) bool {
	return r != nil && other != nil && r.dependsOn == other.dependsOn
}

// WithDigest returns the record with another digest, or with none for "".
func (r *Record) WithDigest(digest string) *Record {
	if digest == r.Digest() {
		return r
	}
	return r.edit(func(r *Record) { r.digest = digest })
}

// WithOwed returns the record with other debts.
func (r *Record) WithOwed(owed []Debt) *Record {
	if slices.Equal(owed, r.Owed()) {
		return r
	}
	return r.edit(func(r *Record) { r.owed = owed })
}

// Equal reports whether two records would be written alike.
func (r *Record) Equal(other *Record) bool {
	if r == nil || other == nil {
		return r == other
	}
	return r.dependsOn.equal(other.dependsOn) && r.digest == other.digest &&
		slices.Equal(r.owed, other.owed) && slices.Equal(r.source, other.source)
}

func (d *dependsOn) equal(other *dependsOn) bool {
	if d == nil || other == nil {
		return d == other
	}
	return d.omitsData == other.omitsData && slices.Equal(d.entries, other.entries) && maps.Equal(d.marks, other.marks)
}
