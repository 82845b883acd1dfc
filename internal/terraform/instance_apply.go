package terraform

import (
	"slices"
	"sync"

	"github.com/hashicorp/hcl/v2"

	"github.com/hashicorp/terraform/internal/configs"
	"github.com/hashicorp/terraform/internal/dag"
	"github.com/hashicorp/terraform/internal/instancedeps"
	"github.com/hashicorp/terraform/internal/plans"
	"github.com/hashicorp/terraform/internal/states"
	"github.com/hashicorp/terraform/internal/tfdiags"
)

// applyRun is the gate of an apply walk. Stock's graph gives order, and the
// table and the records say whom a failure concerns.
//
// The gate denies by default. A vertex of a type that [isUnderstood] does not list
// behaves as in stock, and an error that the table cannot place blocks all of its
// vertex's descendants.
//
// Nil is stock's walk: the methods that upstream's code calls accept it.
type applyRun struct {
	gateBase
	plan  *plans.Plan
	table *instancedeps.Table
	opts  InstanceApplyOpts
	visit dag.WalkFunc

	// These are set before the walk.
	view *view
	// operations has every create, update, read and destroy, by vertex.
	operations map[dag.Vertex]*operation
	// debts has the replacements that each cause brings about.
	debts map[string][]instancedeps.Replacement
	// gaps bridges the records of dependents while instances are replaced.
	gaps  *replacementGaps
	early bool

	// trials caches trialOf.
	trials memo[trialKey, trial]

	// mu guards all below.
	mu       sync.Mutex
	diags    tfdiags.Diagnostics
	trouble  *trouble
	progress *progress
	entries  instancedeps.Entries
	// outputsDone has the root outputs that were brought up to date.
	outputsDone map[instancedeps.Addr]bool
	// saveFailed is set once the state could not be saved after an operation.
	saveFailed bool
}

// applySteps returns the rewriter for the graph that applies a plan. The graph
// that is only to be shown stays stock's.
func applySteps(plan *plans.Plan, forWalk bool) stepRewriter {
	table := plan.InstanceDeps
	if table == nil {
		return nil
	}
	return func(step GraphTransformer) []GraphTransformer {
		switch step.(type) {
		case *DeferredTransformer:
			return nil // the view has their values
		case *TargetsTransformer:
			return []GraphTransformer{DynamicTransformer(func(g *Graph) error {
				if table.Targeted {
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
}

func wasWalked(table *instancedeps.Table, v dag.Vertex) bool {
	if n, ok := v.(*nodeExpandApplyableResource); ok {
		_, found := slices.BinarySearchFunc(table.Walked, instancedeps.BlockAddr(n.Addr), instancedeps.Addr.Compare)
		return found
	}
	_, isOperation := v.(GraphNodeResourceInstance)
	return isOperation
}

// beginApply prepares the walk of a graph. It changes the state that the walk
// starts from.
func beginApply(plan *plans.Plan, config *configs.Config, g *Graph, changes *plans.Changes, working *states.State, opts *ApplyOpts) *applyRun {
	if plan.InstanceDeps == nil {
		return nil
	}
	r := &applyRun{
		gateBase: gateBase{config: config, input: plan.PriorState},
		plan:     plan, table: plan.InstanceDeps, opts: opts.Instances,
		debts:       map[string][]instancedeps.Replacement{},
		outputsDone: map[instancedeps.Addr]bool{},
		// A test's overrides decide which modules expand, which only the real vertices see.
		early: plan.InstanceDeps.Mode == instancedeps.PerInstance && plan.Overrides.Empty(),
	}
	r.operations = findOperations(g, changes)
	r.gaps = bridgeReplacements(changes, working)
	r.view = newView(r, changes)
	r.trouble = newTrouble(r)
	r.progress = newProgress(r, g)
	for _, replacement := range r.table.Replacements {
		if !replacement.Owed {
			r.debts[replacement.Cause] = append(r.debts[replacement.Cause], replacement)
		}
	}
	// Planning has already stored each new output value that was known. It is
	// not true until what it reads is applied.
	for _, output := range r.rootOutputs(g) {
		restoreOutput(plan.PrevRunState, output, working)
	}
	return r
}

func (r *applyRun) asGate() walkGate {
	if r == nil {
		return nil
	}
	return r
}

func (r *applyRun) keysUnknown(group instancedeps.Addr) bool {
	node := r.table.Nodes[group]
	return node != nil && node.Unknown
}

func (r *applyRun) admitUnknown() func(*BuiltinEvalContext, hcl.Expression, repeated) { return nil }

func (r *applyRun) walk(g *Graph, visit dag.WalkFunc) tfdiags.Diagnostics {
	if !r.begin(g) {
		return r.walkSubgraph(g, visit)
	}
	r.visit = visit
	g.WalkGated(r, MaxCauses)
	return r.diags
}

// Eager implements [dag.Gate].
func (r *applyRun) Eager(v dag.Vertex) bool {
	op := r.operations[v]
	return op != nil && r.early && r.mayStartEarly(op)
}

// Fence implements [dag.Gate]. Nothing overtakes a destroy that stock puts first,
// or a vertex of an unknown type.
func (r *applyRun) Fence(v dag.Vertex) bool { return isDestroyer(v) || !isUnderstood(v) }

// Visit implements [dag.Gate].
func (r *applyRun) Visit(v dag.Vertex, turn *dag.Turn) (blocks []string) {
	op := r.operations[v]
	if op != nil {
		op.turn = turn
	} else if causes := turn.Blocked(); len(causes) > 0 && !isCloser(v) {
		return nil
	}
	if !isUnderstood(v) {
		if causes := r.failuresAbove(v); len(causes) > 0 {
			r.locked(func() { r.trouble.unexplained = true })
			return causes
		}
	}
	diags := r.visit(v)

	r.mu.Lock()
	defer r.mu.Unlock()
	r.diags = r.diags.Append(diags)
	r.progress.tick()
	switch {
	case op != nil && op.result == failed && r.table.Mode == instancedeps.PerResource:
		return []string{op.instance.Name}
	case diags.HasErrors():
		r.trouble.noteUnexplained(dag.VertexName(v))
		return []string{dag.VertexName(v)}
	}
	return nil
}

// isCloser tells the vertices that release something, which run whatever failed.
func isCloser(v dag.Vertex) bool {
	switch v.(type) {
	case *graphNodeCloseProvider, *nodeEphemeralResourceClose, *nodeCloseModule:
		return true
	}
	return false
}

func (r *applyRun) execute(shared *BuiltinEvalContext, v GraphNodeExecutable) tfdiags.Diagnostics {
	ctx := r.contextFor(shared, v)
	if op := r.operations[v]; op != nil {
		r.operate(ctx, op)
		return nil
	}
	if isPlaceholder(v) {
		return nil
	}
	defer r.acquire()()
	return r.evaluate(ctx, v)
}

// halted reports whether nothing new is to start. The caller holds the mutex.
func (r *applyRun) halted() bool {
	return r.stopped() || r.saveFailed || (r.opts.FailFast && len(r.trouble.failures) > 0)
}

func (r *applyRun) locked(f func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	f()
}
