package terraform

import (
	"slices"
	"sync"

	"github.com/hashicorp/terraform/internal/addrs"
	"github.com/hashicorp/terraform/internal/instancedeps"
	"github.com/hashicorp/terraform/internal/plans"
)

// trouble knows whom each failure concerns. Where stock orders an operation on
// a dependent c and one on its dependency d, trouble passes between them if:
//
//	the two are halves of one address           always
//	c is destroyed                              c's old record reaches d
//	c is created or updated, d is destroyed     c's old record or the table reaches d
//	both are created or updated                 the table reaches d
//
// Each failure or skip marks those it concerns there and then, and each
// operation looks for marks when its turn comes. The run's mutex guards it.
type trouble struct {
	run *applyRun
	// failures lists what failed, in order. unexplained is set if that includes
	// a vertex whose dependents only stock's graph knows.
	failures    []string
	unexplained bool
	// unfinished has the nodes that failed or were skipped.
	unfinished map[instancedeps.Addr]bool

	// graphs are built at the first failure.
	graphs func() (*instancedeps.Graph, *instancedeps.History)

	downstream    marking // of what needs something unfinished
	noCreate      marking // of instances not to be created or updated
	noDestroy     marking // of objects that something still there depends on
	noLastDestroy marking // of objects that a dependent has not let go of
	// noLastDestroyAbove is of objects whose dependency's change did not happen.
	noLastDestroyAbove marking
	noCreateBelow      marking // of instances that an undestroyed object depends on
}

// marking gives each address the failures that have reached it, up to MaxCauses.
// The bound makes the cost of all marking linear in the size of the graph.
type marking map[instancedeps.Addr][]string

func (m marking) spread(step instancedeps.Step, from instancedeps.Addr, causes []string) {
	for _, cause := range causes {
		for queue := slices.Clone(step(from)); len(queue) > 0; queue = queue[1:] {
			if addr := queue[0]; len(m[addr]) < MaxCauses && !slices.Contains(m[addr], cause) {
				m[addr] = append(m[addr], cause)
				queue = append(queue, step(addr)...)
			}
		}
	}
}

func newTrouble(r *applyRun) *trouble {
	return &trouble{
		run: r, unfinished: map[instancedeps.Addr]bool{},
		downstream: marking{}, noCreate: marking{}, noDestroy: marking{},
		noLastDestroy: marking{}, noLastDestroyAbove: marking{}, noCreateBelow: marking{},
		graphs: sync.OnceValues(func() (*instancedeps.Graph, *instancedeps.History) {
			var planned []addrs.AbsResourceInstance
			for _, op := range r.operations {
				planned = append(planned, op.addr)
			}
			return r.table.Graph(), r.input.History(planned...)
		}),
	}
}

func (t *trouble) allFailures() []string {
	return slices.Clone(t.failures[:min(len(t.failures), MaxCauses)])
}

func (t *trouble) downstreamOf(addr instancedeps.Addr) []string { return t.downstream[addr] }

func (t *trouble) noteUnexplained(name string) {
	t.failures, t.unexplained = append(t.failures, name), true
}

func (t *trouble) fail(addr instancedeps.Addr) {
	t.failures = append(t.failures, addr.Name)
	t.note(addr, []string{addr.Name})
}

// note records that a node did not finish, because of the given failures.
func (t *trouble) note(addr instancedeps.Addr, causes []string) {
	if t.run.table.Holds(addr) {
		return
	}
	t.unfinished[addr] = true
	if len(causes) > 0 {
		table, _ := t.graphs()
		t.downstream[addr] = mergeCauses(t.downstream[addr], causes)
		t.downstream.spread(table.Dependents, addr, causes)
	}
}

func (t *trouble) noteOperation(op *operation) {
	causes := op.causes
	if op.result == failed {
		causes = []string{op.instance.Name}
		t.failures = append(t.failures, op.instance.Name)
	}
	if op.creator != nil || op.action == plans.Delete {
		t.unfinished[op.instance] = t.unfinished[op.instance] || op.creator != nil || op.object.Name == op.instance.Name
	}
	if len(causes) == 0 {
		return
	}
	table, history := t.graphs()
	if op.creator != nil {
		t.note(op.instance, causes)
		if op.action != plans.NoOp {
			t.noLastDestroy.spread(instancedeps.Either(table.Dependencies, history.Uses), op.instance, causes)
			t.noLastDestroyAbove.spread(history.Dependents, op.instance, causes)
		}
		return
	}
	t.noDestroy.spread(history.Uses, op.object, causes)
	if !op.last {
		t.noCreateBelow.spread(history.Uses, op.object, causes)
		t.noCreate[op.instance] = mergeCauses(t.noCreate[op.instance], causes)
		t.noCreate.spread(instancedeps.Either(table.Dependents, history.Dependents), op.instance, causes)
	}
}

// causesFor returns the failures that an operation must not run after.
func (t *trouble) causesFor(op *operation) []string {
	var lists [][]string
	switch {
	case len(t.failures) == 0:
		return nil
	case op.creator != nil && op.action == plans.NoOp:
		lists = [][]string{t.downstream[op.instance]}
	case op.creator != nil:
		lists = [][]string{t.downstream[op.instance], t.noCreate[op.instance], t.noCreateBelow[op.instance]}
	case op.last:
		lists = [][]string{t.noDestroy[op.object], t.noLastDestroy[op.object], t.noLastDestroyAbove[op.object]}
	default:
		lists = [][]string{t.noDestroy[op.object]}
	}
	causes := mergeCauses(nil, t.downstream[op.provider()])
	for _, list := range lists {
		causes = mergeCauses(causes, list)
	}
	return causes
}

func (op *operation) provider() instancedeps.Addr {
	provider, _ := op.vertex.(GraphNodeProviderConsumer).ProvidedBy()
	if abs, ok := provider.(addrs.AbsProviderConfig); ok {
		return instancedeps.ProviderAddr(abs)
	}
	return instancedeps.Addr{}
}

// providerMissing reports whether an operation's provider was never configured.
func (t *trouble) providerMissing(op *operation) bool {
	return (len(t.unfinished) > 0 || t.run.table.Partial) && (t.unfinished[op.provider()] || t.run.table.Holds(op.provider()))
}

// readsUnfinished reports whether a node needs something unfinished, with no
// other instance between.
func (t *trouble) readsUnfinished(addr instancedeps.Addr) bool {
	if len(t.unfinished) == 0 {
		return false
	}
	table, _ := t.graphs()
	isEnd := func(a instancedeps.Addr) bool { return a.Kind == instancedeps.Instance || t.unfinished[a] }
	return slices.ContainsFunc(instancedeps.Neighbours(table.Dependencies, addr, isEnd), func(a instancedeps.Addr) bool { return t.unfinished[a] })
}
