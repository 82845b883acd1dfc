package terraform

import (
	"slices"
	"sync"

	"github.com/hashicorp/terraform/internal/configs"
	"github.com/hashicorp/terraform/internal/dag"
	"github.com/hashicorp/terraform/internal/instancedeps"
	"github.com/hashicorp/terraform/internal/instancedeps/lifecycle"
	"github.com/hashicorp/terraform/internal/instancedeps/records"
	"github.com/hashicorp/terraform/internal/instancedeps/schedule"
	"github.com/hashicorp/terraform/internal/logging"
	"github.com/hashicorp/terraform/internal/plans"
	"github.com/hashicorp/terraform/internal/states"
	"github.com/hashicorp/terraform/internal/tfdiags"
)

// applyRun carries out one apply. It turns the vertices of stock's graph into tasks
// of a schedule, runs upstream's code for each, and serves the values that they read.
// Package lifecycle decides on the order.
//
// It denies by default. A vertex of a type that [isUnderstood] does not list behaves
// as in stock, and an error that the table cannot place blocks all of its vertex's
// descendants.
//
// Nil is stock's walk: the methods that upstream's code calls accept it.
type applyRun struct {
	walkBase
	plan  *plans.Plan
	table *instancedeps.Table
	opts  InstanceApplyOpts

	// These are set before the walk.
	tasks *applyTasks
	// operations has every create, update, read and destroy, by vertex.
	operations map[dag.Vertex]*operation
	values     *applyValues
	freed      lifecycle.Freed
	records    *records.Apply
	// oldObjects is [oldObjectSlots].
	oldObjects map[string]Semaphore
	// needed is [instancedeps.Table.Needed], worked out on first use.
	needed func() instancedeps.Reached

	// trials caches what can be told from the syntax of a block.
	trials memo[trialKey, trial]

	// mu guards all below.
	mu       sync.Mutex
	diags    tfdiags.Diagnostics
	failures *lifecycle.FailureTracker
	caches   sharedCaches
	// setAside has the errors that [applyRun.valueError] has not reported.
	setAside tfdiags.Diagnostics
	// outputsDone has the root outputs that were brought up to date.
	outputsDone map[instancedeps.Addr]bool
	// saveFailed is set once the state could not be saved after an operation.
	saveFailed bool
}

// applySteps returns the rewriter for the graph that applies a plan. The graph
// that is only to be shown stays stock's.
func applySteps(plan *plans.Plan, forWalk bool) stepRewriter {
	table := plan.InstanceDeps
	if table == nil && forWalk {
		return nil
	}
	if table == nil {
		return drawing(nil, instancedeps.ModeFromEnv())
	}
	rewrite := func(step GraphTransformer) []GraphTransformer {
		switch step.(type) {
		case *DeferredTransformer:
			return nil // applyValues has their values
		case *TargetsTransformer:
			return []GraphTransformer{DynamicTransformer(func(g *Graph) error {
				if table.Targeted {
					removeWhere(g, destroysWhatIsKept(plan))
					keepTargeted(g, verticesWhere(g, func(v dag.Vertex) bool { return wasWalked(table, v) }))
				}
				return nil
			})}
		}
		if !forWalk || table.Mode == instancedeps.PerResource {
			return []GraphTransformer{step}
		}
		return linearStep(step, true)
	}
	if !forWalk {
		return drawing(rewrite, table.Mode)
	}
	if table.Mode == instancedeps.PerInstance {
		return untying(rewrite)
	}
	return rewrite
}

// destroysWhatIsKept returns a test for the second half of a replacement that has
// [instancedeps.Node.KeepsOld]. Its deposed key is one that the state does not have yet.
func destroysWhatIsKept(plan *plans.Plan) func(dag.Vertex) bool {
	return func(v dag.Vertex) bool {
		n, ok := v.(*NodeDestroyDeposedResourceInstanceObject)
		if !ok || plan.PriorState.Object(n.Addr, n.DeposedKey) != nil {
			return false
		}
		node := plan.InstanceDeps.Nodes[instancedeps.InstanceAddr(n.Addr)]
		return node != nil && node.KeepsOld
	}
}

// wasWalked reports whether a vertex is an operation, or expands a block that the plan walked.
func wasWalked(table *instancedeps.Table, v dag.Vertex) bool {
	if n, ok := v.(*nodeExpandApplyableResource); ok {
		_, found := slices.BinarySearchFunc(table.Walked, instancedeps.BlockAddr(n.Addr), instancedeps.Addr.Compare)
		return found
	}
	_, isOperation := v.(GraphNodeResourceInstance)
	return isOperation
}

func newApplyRun(plan *plans.Plan, config *configs.Config, g *Graph) *applyRun {
	r := &applyRun{walkBase: walkBase{config: config, input: plan.PriorState}, plan: plan, table: plan.InstanceDeps}
	r.operations = findOperations(g, plan)
	r.noteKnots(g)
	r.schedule(g)
	return r
}

// checkSchedule reports a loop in the order of a plan's operations, as stock learns
// of one by building the graph. Only a destroy can bring one that the graph lacks.
// It also gives the plan's rolls their batches, or refuses them. The graph is nil
// if it could not be built.
func checkSchedule(plan *plans.Plan, config *configs.Config, g *Graph) tfdiags.Diagnostics {
	if g == nil || plan.InstanceDeps == nil || (len(plan.InstanceDeps.Rolls) == 0 && !slices.ContainsFunc(g.Vertices(), isDestroyer)) {
		return nil
	}
	tasks := newApplyRun(plan, config, g).tasks
	if err := tasks.resolve(); err != nil {
		plan.Errored, plan.Applyable = true, false
		return explainOrder(err, config)
	}
	plan.InstanceDeps.Rolls = tasks.order.Rolls()
	plan.InstanceDeps.Sort()
	return nil
}

// beginApply prepares the walk of a graph. It changes the state that the walk
// starts from.
func beginApply(plan *plans.Plan, config *configs.Config, g *Graph, changes *plans.Changes, working *states.State, opts *ApplyOpts) *applyRun {
	if plan.InstanceDeps == nil {
		return nil
	}
	r := newApplyRun(plan, config, g)
	r.opts, r.outputsDone, r.failures = opts.Instances, map[instancedeps.Addr]bool{}, lifecycle.NewFailureTracker(r.table)
	r.needed, r.oldObjects = sync.OnceValue(r.table.Needed), oldObjectSlots(r.table)
	r.freed = r.tasks.order.Freed(changes.Resources)
	r.records = records.BeginApply(r.table, changes, working)
	r.values = newApplyValues(r, changes)
	// Planning has already stored each new output value that was known. It is
	// not true until what it reads is applied.
	for _, output := range r.rootOutputs(g) {
		plan.PrevRunState.RestoreOutput(output, working)
	}
	return r
}

func (r *applyRun) asInterceptor() walkInterceptor {
	if r == nil {
		return nil
	}
	return r
}

func (r *applyRun) keysUnknown(group instancedeps.Addr) bool {
	node := r.table.Nodes[group]
	return node != nil && node.Unknown
}

func (r *applyRun) admitUnknown() admitter { return nil }

func (r *applyRun) walk(g *Graph, visit dag.WalkFunc) (diags tfdiags.Diagnostics) {
	if !r.begin(g, visit) {
		return r.walkSubgraph(g, visit)
	}
	if err := r.tasks.resolve(); err != nil {
		return explainOrder(err, r.config)
	}
	r.dropScaffolding()
	r.tasks.MaxRunning = r.mostInstances()
	for _, op := range r.operations {
		if r.slotsFor(op) == nil { // or it could keep others out while it waits for one
			r.tasks.Bound(op.Task)
		}
	}
	r.tasks.Run(func(task schedule.Task, upstream schedule.Outcome) schedule.Result {
		defer logging.PanicHandler()
		return r.tasks.work[task](upstream)
	})
	return r.diags
}

// dropScaffolding lets go of what only scheduling needed, which is a fifth of a large apply's memory.
func (r *applyRun) dropScaffolding() {
	r.tasks.order = nil
	if r.tasks.mayOvertake { // otherwise failuresAbove may follow edges
		vertices := r.graph.Vertices()
		r.graph.AcyclicGraph = dag.AcyclicGraph{}
		for _, v := range vertices {
			r.graph.Add(v)
		}
	}
}

// visitVertex runs a vertex of the top-level graph. It is blocked by an error that
// comes back, which is one that the table has no node for.
func (r *applyRun) visitVertex(v dag.Vertex) schedule.Outcome {
	return r.noteErrors(dag.VertexName(v), r.visit(v))
}

func (r *applyRun) noteErrors(name string, diags tfdiags.Diagnostics) schedule.Outcome {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.diags = r.diags.Append(diags); !diags.HasErrors() {
		return schedule.Outcome{}
	}
	r.failures.NoteUnplaced(name)
	return schedule.Failed(name)
}

func (r *applyRun) execute(shared *BuiltinEvalContext, v GraphNodeExecutable) tfdiags.Diagnostics {
	if isPlaceholder(v) {
		return nil
	}
	ctx := r.contextFor(shared, v)
	defer r.acquire()()
	if op := r.operations[v]; op != nil {
		r.attempt(ctx, op)
		return nil
	}
	return r.evaluate(ctx, v)
}

// halted reports whether nothing new is to start. The caller holds the mutex.
func (r *applyRun) halted() bool {
	return r.stopped() || r.saveFailed || (r.opts.FailFast && len(r.failures.Names) > 0)
}

func (r *applyRun) locked(f func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	f()
}
