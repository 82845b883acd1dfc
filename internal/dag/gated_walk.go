package dag

import (
	"slices"
	"sync"
)

// Gate decides what becomes of each vertex in [AcyclicGraph.WalkGated]. Its
// methods are called concurrently.
//
// A vertex is settled once it has been visited and all its dependencies are
// settled. An ordinary vertex is visited when its dependencies are settled, so
// it sees the order of the graph whatever the eager ones do.
type Gate interface {
	// Eager tells a vertex that is visited as soon as every fence among its
	// ancestors is settled. It then decides for itself how long to wait.
	Eager(Vertex) bool
	// Fence tells a vertex that no descendant may overtake. It is not eager.
	Fence(Vertex) bool
	// Visit is called exactly once for each vertex, whatever failed before it.
	// It returns the reasons, if any, for which all its descendants are blocked.
	Visit(Vertex, *Turn) (blocks []string)
}

// Turn tells a vertex how its dependencies stand.
type Turn struct {
	ready   chan struct{}
	blocked []string

	// These are guarded by the walk's mutex.
	vertex       Vertex
	eager, fence bool
	dependents   []*Turn
	unsettled    int // dependencies that are not settled
	fenced       int // dependencies that are, or lie behind, an unsettled fence
	visited      bool
	blocks       []string
}

// Ready is closed once all the vertex's dependencies are settled.
func (t *Turn) Ready() <-chan struct{} { return t.ready }

// Blocked waits for Ready, and returns the reasons that its ancestors gave for
// blocking it.
func (t *Turn) Blocked() []string {
	<-t.ready
	return t.blocked
}

// WalkGated visits every vertex, dependencies first and in parallel. Each vertex
// hears at most maxReasons reasons. Time is linear in the size of the graph.
func (g *AcyclicGraph) WalkGated(gate Gate, maxReasons int) {
	w := &gatedWalk{gate: gate, maxReasons: maxReasons}
	turns := map[Vertex]*Turn{}
	for _, v := range g.Vertices() {
		turns[v] = &Turn{ready: make(chan struct{}), vertex: v, eager: gate.Eager(v), fence: gate.Fence(v)}
	}
	for _, edge := range g.Edges() {
		dependent, dependency := turns[edge.Source()], turns[edge.Target()]
		if dependent != nil && dependency != nil {
			dependency.dependents = append(dependency.dependents, dependent)
			dependent.unsettled++
			dependent.fenced++
		}
	}
	var roots []*Turn
	for _, t := range turns {
		if t.unsettled == 0 {
			roots = append(roots, t)
		}
	}
	w.mu.Lock()
	for _, t := range roots {
		w.unfence(t)
		w.makeReady(t)
	}
	w.mu.Unlock()
	w.visits.Wait()
}

type gatedWalk struct {
	gate       Gate
	maxReasons int
	mu         sync.Mutex
	visits     sync.WaitGroup
}

func (w *gatedWalk) visit(t *Turn) {
	w.visits.Go(func() {
		blocks := w.gate.Visit(t.vertex, t)
		w.mu.Lock()
		defer w.mu.Unlock()
		t.visited, t.blocks = true, blocks
		if t.unsettled == 0 {
			w.settle(t)
		}
	})
}

// unfence is called when every fence among t's ancestors is settled.
func (w *gatedWalk) unfence(t *Turn) {
	if t.eager {
		w.visit(t)
	}
	if !t.fence {
		w.liftFence(t)
	}
}

func (w *gatedWalk) liftFence(t *Turn) {
	for _, dependent := range t.dependents {
		if dependent.fenced--; dependent.fenced == 0 {
			w.unfence(dependent)
		}
	}
}

func (w *gatedWalk) makeReady(t *Turn) {
	close(t.ready)
	if !t.eager {
		w.visit(t)
	} else if t.visited {
		w.settle(t)
	}
}

func (w *gatedWalk) settle(t *Turn) {
	if t.fence {
		w.liftFence(t)
	}
	for _, dependent := range t.dependents {
		for _, reason := range slices.Concat(t.blocked, t.blocks) {
			if len(dependent.blocked) < w.maxReasons && !slices.Contains(dependent.blocked, reason) {
				dependent.blocked = append(dependent.blocked, reason)
			}
		}
		if dependent.unsettled--; dependent.unsettled == 0 {
			w.makeReady(dependent)
		}
	}
}
