package jsonplan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/terraform/internal/instancedeps"
	"github.com/hashicorp/terraform/internal/plans"
)

// InstanceNotes is what a plan's JSON says beyond stock's. Like the rest of
// that format, its names and meanings must stay as they are.
type InstanceNotes struct {
	// Selective is set when targets or exclusions were in force.
	Selective bool       `json:"selective,omitempty"`
	Additions []Addition `json:"target_additions,omitempty"`
	LeftOut   []HeldBack `json:"left_out,omitempty"`
	Deferrals []Deferral `json:"deferrals,omitempty"`
	// LeftForLater lists the replacements that applying the plan leaves for later.
	LeftForLater []OwedReplacement `json:"owed_replacements,omitempty"`
	Adoptions    []Adoption        `json:"replace_on_change_adoptions,omitempty"`
	Failures     []Failure         `json:"failures,omitempty"`
	Rolls        []Roll            `json:"rolls,omitempty"`

	// Causes is for the text alone. The JSON has it in each change.
	Causes instancedeps.Causes `json:"-"`
}

// HeldBack is an instance whose change an exclusion keeps out of the plan.
type HeldBack struct {
	Address string            `json:"address"`
	Reason  instancedeps.Hold `json:"reason"`
	// Because has the address that it is held back for, which may be its own.
	Because []string `json:"because"`
	// Warned is set if a warning of the plan names it.
	Warned bool `json:"-"`
}

// Phrase says why it is held back, as in "depends on a.b".
func (h HeldBack) Phrase() string {
	if h.Because[0] == h.Address {
		return string(h.Reason)
	}
	return strings.ReplaceAll(string(h.Reason), "_", " ") + " " + h.Because[0]
}

// Failure is something that the plan leaves out because it, or another, failed to plan.
type Failure struct {
	Address string `json:"address"`
	// Because has the addresses that failed, which may include this one.
	Because []string `json:"because"`
	// PreviousAddress is set if the plan records the instance's move all the same.
	PreviousAddress string `json:"previous_address,omitempty"`
}

// maxFailuresShown keeps a phrase to a line or two.
const maxFailuresShown = 3

// Phrase says why it is left out, as in "because a.b failed".
func (f Failure) Phrase() string {
	phrase := "because " + strings.Join(instancedeps.Abridge(f.Because, maxFailuresShown), ", ") + " failed"
	if slices.Contains(f.Because, f.Address) {
		phrase = "failed"
	}
	if f.PreviousAddress != "" {
		phrase += "; its move from " + f.PreviousAddress + " is still recorded"
	}
	return phrase
}

// Roll is a resource block whose instances change in batches.
type Roll struct {
	Address     string `json:"address"`
	MaxParallel int    `json:"max_parallel"`
	// Batches has the addresses of the block's instances, batch by batch.
	Batches [][]string `json:"batches"`
}

func (r Roll) Summary() string {
	batches := fmt.Sprintf("%d batches", len(r.Batches))
	if len(r.Batches) == 1 {
		batches = "1 batch"
	}
	return fmt.Sprintf("%s changes in %s (max_parallel = %d)", r.Address, batches, r.MaxParallel)
}

// Addition is an instance that a targeted plan takes though no target names it.
type Addition struct {
	Address string `json:"address"`
	// Reason is "needed_by", "depends_on" or "related_to".
	Reason string `json:"reason"`
	Other  string `json:"other"`
}

// Phrase says why the instance was added, as in "needed by a.b".
func (a Addition) Phrase() string { return strings.ReplaceAll(a.Reason, "_", " ") + " " + a.Other }

// Deferral is an instance, resource or module call that a later plan must take up.
type Deferral struct {
	Address  string                      `json:"address"`
	Reason   instancedeps.DeferralReason `json:"reason"`
	Because  []string                    `json:"because"`
	Filename string                      `json:"filename,omitempty"`
	Line     int                         `json:"line,omitempty"`
}

// ReplacementCause is one reason for which a lifecycle argument replaces an instance.
type ReplacementCause struct {
	Rule instancedeps.Rule `json:"rule"`
	// Cause is the instance that set the rule off, if one did, or the resource if many of its instances did.
	Cause string `json:"cause,omitempty"`
	// FromEarlierRun is set when an earlier run applied the cause.
	FromEarlierRun bool `json:"owed,omitempty"`
}

// OwedReplacement is a replacement of an instance that the plan leaves out.
type OwedReplacement struct {
	Address    string             `json:"address"`
	ReplacedBy []ReplacementCause `json:"replaced_by"`
}

// Adoption is an instance that starts to track replace_on_change.
type Adoption struct {
	Address string `json:"address"`
}

func MarshalInstanceNotes(p *plans.Plan) InstanceNotes {
	table := p.InstanceDeps
	if table == nil {
		return InstanceNotes{}
	}
	notes := InstanceNotes{Selective: table.Selective, Causes: table.Causes}
	for _, h := range table.HeldBack {
		notes.LeftOut = append(notes.LeftOut, HeldBack{h.Addr, h.Reason, []string{h.Because}, h.Warned})
	}
	for _, a := range table.Additions {
		notes.Additions = append(notes.Additions, Addition{a.Addr, strings.ReplaceAll(string(a.Reason), " ", "_"), a.Other})
	}
	for _, d := range table.Deferrals {
		notes.Deferrals = append(notes.Deferrals, Deferral{d.Addr, d.Reason, append([]string{}, d.Because...), d.File, d.Line})
	}
	causes := ReplacementCauses(p)
	for _, r := range table.Replacements {
		if causes[r.Addr] != nil && table.LeavesOut(instancedeps.InstanceNamed(r.Addr)) {
			notes.LeftForLater = append(notes.LeftForLater, OwedReplacement{r.Addr, causes[r.Addr]})
			delete(causes, r.Addr)
		}
	}
	for _, addr := range table.Adoptions {
		notes.Adoptions = append(notes.Adoptions, Adoption{addr})
	}
	for _, r := range table.Rolls {
		if len(r.Batches) > 0 {
			notes.Rolls = append(notes.Rolls, Roll{r.Block, r.Limit, r.Batches})
		}
	}
	notes.Failures = marshalFailures(table.Failures)
	return notes
}

// marshalFailures lists a provider or a value only if it has left out nothing else.
func marshalFailures(failures []instancedeps.Failure) (list []Failure) {
	named := map[string]bool{}
	for _, f := range failures {
		for _, cause := range f.Because {
			named[cause] = named[cause] || cause != f.Addr.Label()
		}
	}
	for _, f := range failures {
		if f.Addr.Kind == instancedeps.Instance || f.Addr.IsGroup() || !named[f.Addr.Name] {
			list = append(list, Failure{f.Addr.Label(), slices.Sorted(slices.Values(f.Because)), f.MovedFrom})
		}
	}
	return list
}

// ReplacementCauses returns the causes by the address of the instance to replace.
func ReplacementCauses(p *plans.Plan) map[string][]ReplacementCause {
	causes := map[string][]ReplacementCause{}
	if p.InstanceDeps != nil {
		for _, r := range p.InstanceDeps.Replacements {
			causes[r.Addr] = append(causes[r.Addr], ReplacementCause{r.Rule, r.Cause, r.FromEarlierRun})
		}
	}
	return causes
}

// addInstanceNotes must follow the marshalling of the resource changes.
func (p *plan) addInstanceNotes(from *plans.Plan) {
	p.InstanceNotes = MarshalInstanceNotes(from)
	causes := ReplacementCauses(from)
	for i := range p.ResourceChanges {
		// Only a replacement has two actions.
		if change := &p.ResourceChanges[i]; len(change.Change.Actions) == 2 {
			change.ReplacedBy = causes[change.Address]
		}
	}
}

// addFirstCauses is for the JSON alone, since N replacements can each have M first causes.
func (p *plan) addFirstCauses(from *plans.Plan) {
	first := from.Causes().First()
	for i := range p.ResourceChanges {
		if change := &p.ResourceChanges[i]; change.Deposed == "" {
			change.FirstCauses = first[change.Address]
		}
	}
}
