package terraform

import (
	"github.com/hashicorp/terraform/internal/addrs"
	"github.com/hashicorp/terraform/internal/instancedeps"
)

// progress tells each create or update when its own dependencies are over, with
// whatever result. It follows the table and not the vertices, since an unchanged
// instance has none yet passes order on.
//
// A node that never finishes only keeps its dependents to stock's order. The
// run's mutex guards all but the map, which is not changed after it is made.
type progress struct {
	waits map[instancedeps.Addr]*wait
	// clock counts the things that have finished.
	clock int

	generation     *generation
	generationTime int
}

// wait is one node of the table.
type wait struct {
	// ready is closed when all that the node needs is over, and since says when.
	ready chan struct{}
	since int

	needs      int
	running    bool
	dependents []*wait
}

func newProgress(r *applyRun, g *Graph) *progress {
	p := &progress{waits: map[instancedeps.Addr]*wait{}}
	if !r.early {
		return p
	}
	for addr, node := range r.table.Nodes {
		opens := addr.Kind == instancedeps.Instance && node.Instance.Resource.Resource.Mode == addrs.EphemeralResourceMode
		p.waits[addr] = &wait{ready: make(chan struct{}), running: node.Guarded || (opens && !node.Held)}
	}
	running := func(addr instancedeps.Addr) {
		if p.waits[addr] == nil {
			p.waits[addr] = &wait{ready: make(chan struct{})}
		}
		p.waits[addr].running = true
	}
	for _, v := range verticesWhere(g, isProvider) {
		running(instancedeps.ProviderAddr(v.(GraphNodeProvider).ProviderAddr()))
	}
	for _, op := range r.operations {
		if op.creator != nil {
			running(op.instance)
		}
	}
	for addr, node := range r.table.Nodes {
		for _, need := range node.Needs {
			if dependency := p.waits[need.On]; dependency != nil {
				dependency.dependents = append(dependency.dependents, p.waits[addr])
				p.waits[addr].needs++
			}
		}
	}
	var free []*wait
	for _, w := range p.waits {
		if w.needs == 0 {
			free = append(free, w)
		}
	}
	for _, w := range free {
		p.release(w)
	}
	return p
}

func (p *progress) tick() { p.clock++ }

// finish notes that a node's own work is over.
func (p *progress) finish(addr instancedeps.Addr) {
	p.tick()
	if w := p.waits[addr]; w != nil && w.running {
		if w.running = false; w.needs == 0 {
			p.pass(w)
		}
	}
}

func (p *progress) release(w *wait) {
	w.since = p.clock
	close(w.ready)
	if !w.running {
		p.pass(w)
	}
}

func (p *progress) pass(w *wait) {
	for _, dependent := range w.dependents {
		if dependent.needs--; dependent.needs == 0 {
			p.release(dependent)
		}
	}
}

// generationSince returns a generation that has seen all that had finished at
// the given time. Slots are handed out in order of arrival, so one generation
// serves everything that was queued when it was made, and there are few.
func (p *progress) generationSince(since int) *generation {
	if p.generation == nil || p.generationTime < since {
		p.generation, p.generationTime = &generation{}, p.clock
	}
	return p.generation
}
