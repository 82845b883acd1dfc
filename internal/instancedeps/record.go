package instancedeps

import (
	"encoding/json"
	"regexp"
	"slices"
)

// Record is the one field that Strand adds to each object in the state. It is
// immutable, so copies of an object share it, and nil is the empty record.
type Record struct {
	// known tells an object that depends on nothing from one of which only
	// stock's list of dependencies is known.
	known     bool
	dependsOn []Addr
	digest    string
	owed      []Debt

	// A record that could not be read keeps its source, and is written back
	// as it was.
	source  json.RawMessage
	problem error
}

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

// DependsOn returns the nearest managed instances that the object was applied
// on top of, as sorted Instance, Resource and Block addresses.
func (r *Record) DependsOn() (entries []Addr, known bool) {
	if r == nil {
		return nil, false
	}
	return r.dependsOn, r.known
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
		next = Record{known: r.known, dependsOn: r.dependsOn, digest: r.digest, owed: r.owed}
	}
	change(&next)
	if !next.known && next.digest == "" && len(next.owed) == 0 {
		return nil
	}
	return &next
}

func (r *Record) WithDependsOn(entries []Addr) *Record {
	entries = slices.Compact(slices.SortedFunc(slices.Values(entries), Addr.Compare))
	return r.edit(func(r *Record) { r.known, r.dependsOn = true, entries })
}

// WithoutDependsOn falls back to stock's list.
func (r *Record) WithoutDependsOn() *Record {
	return r.edit(func(r *Record) { r.known, r.dependsOn = false, nil })
}

func (r *Record) WithDigest(digest string) *Record {
	if digest == r.Digest() {
		return r
	}
	return r.edit(func(r *Record) { r.digest = digest })
}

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
	return r.known == other.known && r.digest == other.digest && slices.Equal(r.dependsOn, other.dependsOn) &&
		slices.Equal(r.owed, other.owed) && slices.Equal(r.source, other.source)
}
