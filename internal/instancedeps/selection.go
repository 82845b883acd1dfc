package instancedeps

import (
	"slices"

	"github.com/hashicorp/terraform/internal/addrs"
)

// Selection holds the options that choose instances. Targets and replacements that
// are plain addresses may also arrive through stock's options.
type Selection struct {
	Targets  []Pattern `json:",omitempty"`
	Excludes []Pattern `json:",omitempty"`
	Replace  []Pattern `json:",omitempty"`
	// Dependents adds everything downstream of the targets.
	Dependents bool
	// Related adds what attaches to the targets' dependencies.
	Related bool
	// KeepGoing leaves out what fails to plan, as if it were excluded.
	KeepGoing bool
	// ExcludeProtected has a destroy exclude what has prevent_destroy, or matches Protect.
	ExcludeProtected bool      `json:",omitempty"`
	Protect          []Pattern `json:",omitempty"`

	// Protected has the instances that ExcludeProtected comes to, in the state that a walk starts from.
	Protected []addrs.AbsResourceInstance `json:"-"`
	// Failed has the instances that failed in an earlier round of -converge. They are
	// left out as if they had failed again, without being tried.
	Failed []addrs.AbsResourceInstance `json:"-"`
	// Resumes is the table of the saved plan whose rest is being planned. What that
	// left out for a failure or a deferral stays out.
	Resumes *Table `json:"-"`
	// DeposedSince has the objects that the apply of that plan has deposed.
	DeposedSince map[Addr]bool `json:"-"`
}

// Limits reports whether an option limits the plan to some instances.
func (s Selection) Limits() bool { return len(s.Targets)+len(s.Excludes) > 0 || s.ExcludeProtected }

// Request is the options that a plan was made with, so that -resume can repeat them.
type Request struct {
	Selection
	SkipRefresh, DeferralAllowed bool
}

// Failure is a node that a plan leaves out because it, or another, failed to plan.
type Failure struct {
	// Addr is an instance, a group whose keys are unknown, or another node that failed itself.
	Addr Addr
	// Because names the nodes that failed, at most MaxCauses of them.
	Because []string
	// Spared is set if all that is left out is the delete of an object that is still in use.
	Spared bool `json:",omitempty"`
	// MovedFrom is the old address of an instance whose move the plan records all the same.
	MovedFrom string `json:",omitempty"`
}

// IsCause reports whether the node failed itself.
func (f Failure) IsCause() bool { return slices.Contains(f.Because, f.Addr.Label()) }
