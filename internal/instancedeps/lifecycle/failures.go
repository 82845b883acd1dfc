package lifecycle

import (
	"slices"
	"sync"

	"github.com/hashicorp/terraform/internal/instancedeps"
)

// FailureTracker lists what has failed or was skipped in an apply. The schedule
// passes a failure on between tasks; this answers for what has no task of its own.
// It is not safe for concurrent use.
type FailureTracker struct {
	// Names lists what failed, in order. Unplaced is set if that includes a vertex
	// whose dependents only stock's graph knows.
	Names    []string
	Unplaced bool
	// Unfinished has the nodes that failed or were skipped, with the causes.
	Unfinished map[instancedeps.Addr][]string
	// BehindValues has, for each node, the named values upstream that failed to evaluate.
	BehindValues map[instancedeps.Addr][]string

	table *instancedeps.Table
	// graph is the table's, built at the first failure.
	graph func() *instancedeps.Graph
}

func NewFailureTracker(table *instancedeps.Table) *FailureTracker {
	return &FailureTracker{
		Unfinished: map[instancedeps.Addr][]string{}, BehindValues: map[instancedeps.Addr][]string{},
		table: table, graph: sync.OnceValue(table.Graph),
	}
}

// First returns the first failures, for a skip that cannot be put down to particular ones.
func (f *FailureTracker) First() []string {
	return slices.Clone(f.Names[:min(len(f.Names), instancedeps.MaxCauses)])
}

func (f *FailureTracker) NoteUnplaced(name string) { f.Names, f.Unplaced = append(f.Names, name), true }

// Fail notes that a node of the table has failed.
func (f *FailureTracker) Fail(addr instancedeps.Addr) {
	f.Names = append(f.Names, addr.Name)
	f.MarkUnfinished(addr, []string{addr.Name})
	if addr.Kind != instancedeps.Value {
		return
	}
	// Nothing waits for a local, variable or output, since each reader evaluates it
	// for itself. A reader that finds an error waits for its turn, and then looks here.
	// A node with instancedeps.MaxCauses stops the search, which keeps the total cost linear.
	for queue := slices.Clone(f.graph().Dependents(addr)); len(queue) > 0; queue = queue[1:] {
		if causes := f.BehindValues[queue[0]]; len(causes) < instancedeps.MaxCauses && !slices.Contains(causes, addr.Name) {
			f.BehindValues[queue[0]] = append(causes, addr.Name)
			queue = append(queue, f.graph().Dependents(queue[0])...)
		}
	}
}

// MarkUnfinished notes that a node did not finish, because of the given failures.
func (f *FailureTracker) MarkUnfinished(addr instancedeps.Addr, causes []string) {
	if !f.table.LeavesOut(addr) {
		f.Unfinished[addr] = instancedeps.MergeCauses(f.Unfinished[addr], causes)
	}
}

func (f *FailureTracker) IsUnfinished(addr instancedeps.Addr) bool {
	_, unfinished := f.Unfinished[addr]
	return unfinished
}

// ReadsUnfinished reports whether a node needs something unfinished, with no
// other instance between.
func (f *FailureTracker) ReadsUnfinished(addr instancedeps.Addr) bool {
	if len(f.Unfinished) == 0 {
		return false
	}
	isEnd := func(a instancedeps.Addr) bool { return a.Kind == instancedeps.Instance || f.IsUnfinished(a) }
	return slices.ContainsFunc(instancedeps.Neighbours(f.graph().Dependencies, addr, isEnd), f.IsUnfinished)
}
