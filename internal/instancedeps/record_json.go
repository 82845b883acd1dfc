package instancedeps

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/hashicorp/terraform/internal/addrs"
)

// recordVersion is the format that docs/state.md describes.
const recordVersion = 1

// ErrFutureRecord is the problem of a record that a later release wrote.
var ErrFutureRecord = errors.New("it was written by a later release")

type recordJSON struct {
	Version   int            `json:"version"`
	DependsOn *dependsOnJSON `json:"depends_on,omitempty"`
	Digest    string         `json:"digest,omitempty"`
	Owed      []Debt         `json:"owed,omitempty"`
}

type dependsOnJSON struct {
	Instances []string `json:"instances,omitempty"`
	Resources []string `json:"resources,omitempty"`
	Blocks    []string `json:"blocks,omitempty"`
}

func (d *dependsOnJSON) lists() map[Kind]*[]string {
	return map[Kind]*[]string{Instance: &d.Instances, Resource: &d.Resources, Block: &d.Blocks}
}

func (r *Record) MarshalJSON() ([]byte, error) {
	if r.source != nil {
		return r.source, nil
	}
	out := recordJSON{Version: recordVersion, Digest: r.digest, Owed: r.owed}
	if r.known {
		out.DependsOn = &dependsOnJSON{}
		lists := out.DependsOn.lists()
		for _, entry := range r.dependsOn {
			*lists[entry.Kind] = append(*lists[entry.Kind], entry.Name)
		}
	}
	return json.Marshal(out)
}

// UnmarshalJSON never fails: a state must open whatever became of this field.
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

// read keeps the digest and the debts even if the dependencies are damaged.
func (r *Record) read(src []byte) error {
	var in recordJSON
	err := json.Unmarshal(src, &in)
	switch {
	case in.Version > recordVersion:
		return ErrFutureRecord
	case in.Version != recordVersion:
		return errors.New("it has no valid version")
	}
	r.digest, r.owed = in.Digest, in.Owed
	if err != nil {
		return errors.New("a field has the wrong type")
	}
	// A misspelt list would otherwise read as "depends on nothing".
	strict := json.NewDecoder(bytes.NewReader(src))
	strict.DisallowUnknownFields()
	if err := strict.Decode(new(recordJSON)); err != nil {
		return errors.New("it has an unknown field")
	}
	if in.DependsOn == nil {
		return nil
	}
	var entries []Addr
	for kind, names := range in.DependsOn.lists() {
		for _, name := range *names {
			entry := Addr{kind, name}
			if _, ok := entry.Parse(); !ok {
				return fmt.Errorf("%q is not the address of a managed %s", name, kind)
			}
			entries = append(entries, entry)
		}
	}
	slices.SortFunc(entries, Addr.Compare)
	r.known, r.dependsOn = true, slices.Compact(entries)
	return nil
}

// Parse returns the address in an entry of a record. The keys that the entry's
// kind does not have are absent. It is false for anything but the exact text
// that Terraform prints for a managed resource.
func (a Addr) Parse() (addrs.AbsResourceInstance, bool) {
	parsed, diags := addrs.ParseAbsResourceInstanceStr(a.Name)
	if diags.HasErrors() || parsed.Resource.Resource.Mode != addrs.ManagedResourceMode {
		return parsed, false
	}
	return parsed, a == InstanceAddr(parsed) || a == ResourceAddr(parsed.ContainingResource()) || a == BlockAddr(parsed.ConfigResource())
}
