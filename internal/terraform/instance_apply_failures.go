package terraform

import (
	"slices"
	"sync"

	"github.com/hashicorp/terraform/internal/instancedeps"
)

// failureTracker lists what has failed or was skipped in an apply. The schedule
// passes a failure on between tasks; this answers for what has no task of its own.
// The run's mutex guards it.
type failureTracker struct {
	// names lists what failed, in order. unplaced is set if that includes a vertex
	// whose dependents only stock's graph knows.
	names    []string
	unplaced bool
	// unfinished has the nodes that failed or were skipped, with the causes.
	unfinished map[instancedeps.Addr][]string
	// behindValues has, for each node, the named values upstream that failed to evaluate.
	behindValues map[instancedeps.Addr][]string

	table *instancedeps.Table
	// graph is the table's, built at the first failure.
	graph func() *instancedeps.Graph
}

func newFailureTracker(table *instancedeps.Table) *failureTracker {
	return &failureTracker{
		unfinished: map[instancedeps.Addr][]string{}, behindValues: map[instancedeps.Addr][]string{},
		table: table, graph: sync.OnceValue(table.Graph),
	}
}

// all returns the first failures, for a skip that cannot be put down to particular ones.
func (f *failureTracker) all() []string { return slices.Clone(f.names[:min(len(f.names), MaxCauses)]) }

func (f *failureTracker) noteUnplaced(name string) { f.names, f.unplaced = append(f.names, name), true }

// fail notes that a node of the table has failed.
func (f *failureTracker) fail(addr instancedeps.Addr) {
	f.names = append(f.names, addr.Name)
	f.markUnfinished(addr, []string{addr.Name})
	if addr.Kind != instancedeps.Value {
		return
	}
	// Nothing waits for a local, variable or output, since each reader evaluates it
	// for itself. A reader that finds an error waits for its turn, and then looks here.
	// A node with MaxCauses stops the search, which keeps the total cost linear.
	for queue := slices.Clone(f.graph().Dependents(addr)); len(queue) > 0; queue = queue[1:] {
		if causes := f.behindValues[queue[0]]; len(causes) < MaxCauses && !slices.Contains(causes, addr.Name) {
			f.behindValues[queue[0]] = append(causes, addr.Name)
			queue = append(queue, f.graph().Dependents(queue[0])...)
		}
	}
}

// markUnfinished notes that a node did not finish, because of the given failures.
func (f *failureTracker) markUnfinished(addr instancedeps.Addr, causes []string) {
	if !f.table.Holds(addr) {
		f.unfinished[addr] = mergeCauses(f.unfinished[addr], causes)
	}
}

func (f *failureTracker) isUnfinished(addr instancedeps.Addr) bool {
	_, unfinished := f.unfinished[addr]
	return unfinished
}

// readsUnfinished reports whether a node needs something unfinished, with no
// other instance between.
func (f *failureTracker) readsUnfinished(addr instancedeps.Addr) bool {
	if len(f.unfinished) == 0 {
		return false
	}
	isEnd := func(a instancedeps.Addr) bool { return a.Kind == instancedeps.Instance || f.isUnfinished(a) }
	return slices.ContainsFunc(instancedeps.Neighbours(f.graph().Dependencies, addr, isEnd), f.isUnfinished)
}
