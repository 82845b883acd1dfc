package terraform

import (
	"log"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/hashicorp/terraform/internal/addrs"
	"github.com/hashicorp/terraform/internal/dag"
	"github.com/hashicorp/terraform/internal/instancedeps"
	"github.com/hashicorp/terraform/internal/instancedeps/lifecycle"
	"github.com/hashicorp/terraform/internal/instancedeps/schedule"
	"github.com/hashicorp/terraform/internal/logging"
	"github.com/hashicorp/terraform/internal/plans"
)

// applyTasks is the schedule of an apply, and what each of its tasks does.
//
// Every vertex of stock's graph has a task, and a turn: a join that ends when stock
// would run the vertex. Most vertices wait for their turn. An operation waits
// only for what package lifecycle says, and for its turn only if it must.
type applyTasks struct {
	schedule.Schedule
	order *lifecycle.Order
	// orderErr is set if the operations can be put in no order.
	orderErr error
	work     map[schedule.Task]func(upstream schedule.Outcome) schedule.Result

	// perInstance is false where every vertex keeps to stock's order and blocks as in
	// stock. mayOvertake is false where each must at least wait for its turn.
	perInstance, mayOvertake bool
	vertices                 map[dag.Vertex]vertexTasks
	// reads has, for each node that [applyRun.runUnlessBlocked] is asked about, the task that
	// stands for all that the node reads.
	reads  map[instancedeps.Addr]schedule.Task
	guards map[instancedeps.Addr]*guard
}

type vertexTasks struct{ turn, work schedule.Task }

var (
	stockOrder     = schedule.Wait{Blocks: true, Reason: "stock's graph has that edge"}
	stockOrderOnly = schedule.Wait{Reason: stockOrder.Reason}
)

func (t *applyTasks) add(name string, work func(schedule.Outcome) schedule.Result) schedule.Task {
	task := t.Add(name)
	t.work[task] = work
	return task
}

// schedule makes the tasks for a graph.
func (r *applyRun) schedule(g *Graph) {
	t := &applyTasks{
		Schedule:    schedule.Schedule{MaxCauses: instancedeps.MaxCauses},
		work:        map[schedule.Task]func(schedule.Outcome) schedule.Result{},
		perInstance: r.table.Mode == instancedeps.PerInstance,
		vertices:    map[dag.Vertex]vertexTasks{},
		reads:       map[instancedeps.Addr]schedule.Task{},
	}
	if r.tasks = t; logging.IsDebugOrHigher() {
		t.Log = func(line string) { log.Printf("[TRACE] schedule: %s", line) }
	}
	names := map[dag.Vertex]string{}
	for _, v := range g.Vertices() {
		names[v] = dag.VertexName(v)
	}
	vertices := sortedByName(names)
	// A test's overrides decide which modules expand, which only the real vertices see.
	t.mayOvertake = t.perInstance && r.plan.Overrides.Empty() && !slices.ContainsFunc(vertices, func(v dag.Vertex) bool { return !isUnderstood(v) })

	for _, v := range vertices {
		t.vertices[v] = vertexTasks{t.Join("(the turn of " + names[v] + ")"), t.add(names[v], r.workOf(v))}
	}
	apply := lifecycle.Apply{
		Table: r.table, History: sync.OnceValue(r.orderHistory), Prerequisites: map[instancedeps.Addr]schedule.Task{},
		Destroying: r.plan.UIMode == plans.DestroyMode, ByBlock: !t.mayOvertake, StockOrder: !t.perInstance,
	}
	for _, v := range vertices {
		r.keepEdges(g, v)
		if op := r.operations[v]; op != nil {
			apply.Operations = append(apply.Operations, &op.Operation)
		}
	}
	// evaluators has the vertex that evaluates each provider and ephemeral instance.
	evaluators := r.addPrerequisites(vertices, apply.Prerequisites)
	t.guards = r.addGuards(vertices, apply.Prerequisites)
	apply.ProvidersReadChanges = r.configureProvidersFirst(g, vertices)

	t.order = lifecycle.AddWaits(&t.Schedule, apply)
	if t.perInstance {
		for _, addr := range slices.SortedFunc(maps.Keys(evaluators), instancedeps.Addr.Compare) {
			t.awaitReads(t.vertices[evaluators[addr]].work, addr)
		}
		for _, addr := range slices.SortedFunc(maps.Keys(t.guards), instancedeps.Addr.Compare) {
			t.awaitReads(t.guards[addr].task, addr)
		}
	}
	t.orderErr = t.order.Finish()
	for _, v := range vertices {
		if op := r.operations[v]; op != nil && op.creator != nil && op.Action == plans.DeleteThenCreate {
			if task, ok := t.order.Previews[op.Instance]; ok {
				t.work[task] = r.previewOf(op)
			}
		}
	}
}

// resolve decides on the waits that may give way, or says why the tasks cannot run.
func (t *applyTasks) resolve() error {
	if t.orderErr != nil {
		return t.orderErr
	}
	return t.Resolve()
}

func sortedByName(names map[dag.Vertex]string) []dag.Vertex {
	return slices.SortedFunc(maps.Keys(names), func(a, b dag.Vertex) int { return strings.Compare(names[a], names[b]) })
}

// awaitReads has the task that evaluates a node follow all that the node reads.
// The task is not blocked by it, since it may serve other nodes too: see applyRun.runUnlessBlocked.
func (t *applyTasks) awaitReads(task schedule.Task, node instancedeps.Addr) {
	t.reads[node] = t.order.Reads(node)
	t.Wait(task, t.reads[node], schedule.Wait{Yields: lifecycle.YieldsLast, Splits: true, Reason: "it reads that"})
}

// readsOf returns the task that awaitReads has noted for a node, if any.
func (t *applyTasks) readsOf(node instancedeps.Addr) schedule.Task {
	if task, ok := t.reads[node]; ok {
		return task
	}
	return schedule.None
}

// keepEdges turns a vertex's edges into waits.
//
// Per instance, a failed operation or provider blocks only whom the table says. A
// local that reads a whole resource must still be evaluated, for the instances that
// pick an element that succeeded. So such an edge gives only order, and passes on
// what blocked the other vertex's own turn.
func (r *applyRun) keepEdges(g *Graph, v dag.Vertex) {
	t, own, op := r.tasks, r.tasks.vertices[v], r.operations[v]
	var others []dag.Vertex
	for _, other := range g.DownEdges(v) {
		others = append(others, other)
	}
	slices.SortFunc(others, func(a, b dag.Vertex) int { return int(t.vertices[a].work - t.vertices[b].work) })
	for _, other := range others {
		theirs := t.vertices[other]
		if !t.perInstance || (r.operations[other] == nil && !isProvider(other)) {
			t.Wait(own.turn, theirs.work, stockOrder)
			continue
		}
		t.Wait(own.turn, theirs.turn, stockOrder)
		t.Wait(own.turn, theirs.work, stockOrderOnly)
		if op != nil && isProvider(other) {
			t.Wait(own.work, theirs.work, schedule.Wait{Blocks: true, Reason: "that is its provider"})
		}
	}
	if op != nil {
		op.Task, op.turn, op.early = own.work, own.turn, t.mayOvertake && r.mayStartEarly(op)
	}
	if op == nil || !op.early {
		wait := schedule.Wait{Blocks: true, Reason: "it keeps to stock's order"}
		// A health check that reads a file cannot wait for the servers of later batches.
		if op != nil && t.mayOvertake && len(r.table.Rolls) > 0 && r.canEvaluateOnDemand(op) {
			wait.Yields = lifecycle.YieldsToRoll
		}
		t.Wait(own.work, own.turn, wait)
	}
}

// workOf returns what the task of a vertex does.
func (r *applyRun) workOf(v dag.Vertex) func(schedule.Outcome) schedule.Result {
	if op := r.operations[v]; op != nil {
		return func(upstream schedule.Outcome) schedule.Result { return r.operate(op, upstream) }
	}
	return func(upstream schedule.Outcome) schedule.Result {
		if !isUnderstood(v) && !upstream.Blocked {
			upstream = r.failuresAbove(v)
		}
		if !upstream.Blocked || isCloser(v) {
			upstream = upstream.And(r.visitVertex(v), instancedeps.MaxCauses)
		}
		if provider, ok := v.(GraphNodeProvider); ok {
			upstream = r.outcomeOf(instancedeps.ProviderAddr(provider.ProviderAddr()), upstream)
		}
		return schedule.Result{Outcome: upstream}
	}
}

// isCloser reports whether a vertex releases something, and so runs whatever failed.
func isCloser(v dag.Vertex) bool {
	switch v.(type) {
	case *graphNodeCloseProvider, *nodeEphemeralResourceClose, *nodeCloseModule:
		return true
	}
	return false
}

// outcomeOf returns how a provider or an ephemeral instance stands for those that
// need it, given the outcome of the vertex that evaluates it.
func (r *applyRun) outcomeOf(addr instancedeps.Addr, vertex schedule.Outcome) schedule.Outcome {
	r.mu.Lock()
	defer r.mu.Unlock()
	if vertex.Blocked {
		r.failures.MarkUnfinished(addr, vertex.Causes)
	}
	causes, unfinished := r.failures.Unfinished[addr]
	return schedule.Outcome{Blocked: unfinished || (addr.Kind == instancedeps.Provider && r.table.LeavesOut(addr)), Causes: causes}
}

// addPrerequisites gives each provider and ephemeral instance the task that its readers
// wait for, and returns the vertex that evaluates it.
func (r *applyRun) addPrerequisites(vertices []dag.Vertex, prerequisites map[instancedeps.Addr]schedule.Task) map[instancedeps.Addr]dag.Vertex {
	t, evaluators, ephemeral := r.tasks, map[instancedeps.Addr]dag.Vertex{}, map[instancedeps.Addr]dag.Vertex{}
	for _, v := range vertices {
		switch n := v.(type) {
		case GraphNodeProvider:
			addr := instancedeps.ProviderAddr(n.ProviderAddr())
			evaluators[addr], prerequisites[addr] = v, t.vertices[v].work
		case *nodeExpandApplyableResource:
			if n.Addr.Resource.Mode == addrs.EphemeralResourceMode {
				ephemeral[instancedeps.BlockAddr(n.Addr)] = v
			}
		}
	}
	// An ephemeral instance has a vertex only in the subgraph of its block's.
	for _, addr := range r.nodesWhere(func(_ instancedeps.Addr, node *instancedeps.Node) bool {
		return node.Instance.Resource.Resource.Mode == addrs.EphemeralResourceMode && !node.LeftOut
	}) {
		if v := ephemeral[instancedeps.BlockAddr(r.table.Nodes[addr].Instance.ConfigResource())]; v != nil {
			evaluators[addr], prerequisites[addr] = v, t.add(addr.Name, func(block schedule.Outcome) schedule.Result {
				return schedule.Result{Outcome: r.outcomeOf(addr, block)}
			})
			t.Wait(prerequisites[addr], t.vertices[v].work, schedule.Wait{Blocks: true, Reason: "that opens it"})
		}
	}
	return evaluators
}

// nodesWhere lists some nodes of the table, sorted.
func (r *applyRun) nodesWhere(match func(instancedeps.Addr, *instancedeps.Node) bool) (list []instancedeps.Addr) {
	for addr, node := range r.table.Nodes {
		if match(addr, node) {
			list = append(list, addr)
		}
	}
	slices.SortFunc(list, instancedeps.Addr.Compare)
	return list
}

// configureProvidersFirst is for a destroy, in which providers are configured from
// the state. values(cluster)[1] would shift as other clusters go, so nothing is
// destroyed until each provider that reads a resource is configured.
//
// For any other plan it reports whether a provider reads something that changes.
func (r *applyRun) configureProvidersFirst(g *Graph, vertices []dag.Vertex) (readsChanges bool) {
	t := r.tasks
	providers := slices.DeleteFunc(slices.Clone(vertices), func(v dag.Vertex) bool { return !isProvider(v) || !g.MatchAncestor(v, isDependableResource) })
	if r.plan.UIMode != plans.DestroyMode {
		return slices.ContainsFunc(providers, func(v dag.Vertex) bool {
			return g.MatchAncestor(v, func(above dag.Vertex) bool { return r.operations[above] != nil })
		})
	}
	if len(providers) == 0 || !t.perInstance {
		return false
	}
	configured, wait := t.Join("(the providers that read resources)"), schedule.Wait{Reason: "a provider reads the state as it was"}
	for _, v := range providers {
		t.Wait(configured, t.vertices[v].work, wait)
	}
	for _, v := range vertices {
		if isDestroyer(v) {
			t.Wait(t.vertices[v].work, configured, wait)
		}
	}
	return false
}

// orderHistory returns the records as the order of operations goes by them. Where
// stock's list stands in for a record, it is the list from before the refresh. The
// refresh adds what the configuration names now, which the object never used.
func (r *applyRun) orderHistory() *instancedeps.History {
	var objects []instancedeps.StateObject
	for applied := range r.input.Objects() {
		if was := r.plan.PrevRunState.ResourceInstance(applied.Addr); was != nil && was.Object(applied.Deposed) != nil {
			applied.Stock = was.Object(applied.Deposed).Dependencies
		}
		objects = append(objects, applied)
	}
	return instancedeps.NewHistory(objects)
}
