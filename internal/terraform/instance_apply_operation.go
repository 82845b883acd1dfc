package terraform

import (
	"slices"
	"sync"

	"github.com/zclconf/go-cty/cty"

	"github.com/hashicorp/terraform/internal/addrs"
	"github.com/hashicorp/terraform/internal/dag"
	"github.com/hashicorp/terraform/internal/instancedeps"
	"github.com/hashicorp/terraform/internal/instancedeps/lifecycle"
	"github.com/hashicorp/terraform/internal/instancedeps/records"
	"github.com/hashicorp/terraform/internal/instancedeps/schedule"
	"github.com/hashicorp/terraform/internal/plans"
	"github.com/hashicorp/terraform/internal/states"
	"github.com/hashicorp/terraform/internal/tfdiags"
)

// operation is one vertex that creates, updates, reads or destroys one object.
type operation struct {
	lifecycle.Operation
	vertex GraphNodeExecutable
	// creator is the vertex again, and nil for a destroy.
	creator *NodeApplyableResourceInstance
	// createFirst is the create_before_destroy flag to store, which is the block's.
	createFirst bool
	// turn is the task that ends when stock would run the vertex.
	turn schedule.Task

	// The operation's task sets the rest.

	// early is set while the operation may run ahead of its turn.
	early bool
	// since is the time at which its waits were over, and its turn too unless it is early.
	since schedule.Time
	// again has the waits that it needs before it is tried once more, and
	// namesFree is set once it has asked for those of [lifecycle.Freed].
	again     []schedule.Request
	namesFree bool
	result    result
	causes    []string
	// watched is the value of replace_on_change, and recorded is set once the
	// object has its new record.
	watched  cty.Value
	recorded bool
}

type result int

const (
	notStarted result = iota
	applied
	failed
	skipped
)

func findOperations(g *Graph, plan *plans.Plan) map[dag.Vertex]*operation {
	actions := map[instancedeps.Addr]plans.Action{}
	for _, change := range plan.Changes.Resources {
		actions[instancedeps.ObjectAddr(change.Addr, change.DeposedKey)] = change.Action
	}
	operations := map[dag.Vertex]*operation{}
	for _, v := range g.Vertices() {
		n, isInstance := v.(GraphNodeResourceInstance)
		executable, isExecutable := v.(GraphNodeExecutable)
		if !isInstance || !isExecutable || !isUnderstood(v) {
			continue
		}
		op, key := &operation{vertex: executable}, addrs.NotDeposed
		op.Addr = n.ResourceInstanceAddr()
		// A deposed key that the plan does not have is for the object that is current now.
		if deposed, ok := v.(GraphNodeDeposedResourceInstanceObject); ok {
			if _, planned := actions[destroyedObject(v)]; planned {
				key = deposed.DeposedInstanceObjectKey()
			}
		}
		op.Instance, op.Object = instancedeps.InstanceAddr(op.Addr), instancedeps.ObjectAddr(op.Addr, key)
		op.Action = actions[op.Object]
		if provider, _ := v.(GraphNodeProviderConsumer).ProvidedBy(); provider != nil {
			if abs, ok := provider.(addrs.AbsProviderConfig); ok {
				op.Provider = instancedeps.ProviderAddr(abs)
			}
		}
		if instance := plan.PriorState.ResourceInstance(op.Addr); instance != nil && instance.Object(key) != nil {
			op.StoredBlocks = instance.Object(key).Dependencies
			op.Tainted = instance.Current != nil && instance.Current.Status == states.ObjectTainted
		}
		if op.creator, _ = v.(*NodeApplyableResourceInstance); op.creator == nil {
			node := plan.InstanceDeps.Nodes[op.Instance]
			op.Destroys, op.Late = true, key != addrs.NotDeposed || op.Action == plans.CreateThenDelete || (node != nil && node.Late)
		} else {
			op.ConfiguredBlocks, op.createFirst = op.creator.Dependencies, op.creator.CreateBeforeDestroy()
			if unlisted, inKnot := plan.InstanceDeps.Unlisted[op.Addr.ConfigResource().String()]; inKnot {
				op.ConfiguredBlocks, op.creator.Dependencies = append(slices.Clip(op.ConfiguredBlocks), op.Addr.ConfigResource()), records.Listed(op.ConfiguredBlocks, unlisted)
			}
			if plan.InstanceDeps.Mode == instancedeps.PerInstance {
				op.followPlannedOrder(g)
			}
		}
		op.NoPartOfRoll = op.Action == plans.Forget || op.isUnshownRead()
		operations[v] = op
	}
	return operations
}

// followPlannedOrder has a replacement go by its planned action. The vertex would
// depose the old object if its block inherits create_before_destroy, though the
// plan has found that this instance does not.
func (op *operation) followPlannedOrder(g *Graph) {
	for _, v := range g.DownEdges(op.creator) {
		if block, ok := v.(*nodeExpandApplyableResource); ok && block.Addr.Equal(op.Addr.ConfigResource()) {
			op.createFirst = op.createFirst || block.CreateBeforeDestroy()
		}
	}
	if op.Action == plans.DeleteThenCreate {
		op.creator.forceCreateBeforeDestroy = false
	}
}

// operate is the task of an operation.
func (r *applyRun) operate(op *operation, upstream schedule.Outcome) schedule.Result {
	op.since = r.tasks.ReadyAt(op.Task)
	// What has blocked its turn while it queued is none of its dependencies.
	if turn, ended := r.tasks.Ended(op.turn); ended && (!turn.Blocked || r.tasks.ReadyAt(op.turn) <= op.since) {
		op.early, op.since, upstream = false, max(op.since, r.tasks.ReadyAt(op.turn)), upstream.And(turn, instancedeps.MaxCauses)
	}
	switch op.again = nil; {
	case op.result == failed: // in its preview
	case upstream.Blocked:
		op.causes = upstream.Causes
		r.conclude(op, skipped, nil)
	default:
		if slots := r.slotsFor(op); slots != nil {
			slots.Acquire()
			defer slots.Release()
		}
		r.visitVertex(op.vertex) // which comes back to attempt, with a context and a slot
	}
	return schedule.Result{Again: op.again, Outcome: schedule.Outcome{Blocked: op.result != applied, Causes: op.causes}}
}

// slotsFor returns the semaphore that an operation must hold, or nil.
func (r *applyRun) slotsFor(op *operation) Semaphore {
	if !op.Late {
		return nil
	}
	return r.oldObjects[op.Addr.ConfigResource().String()]
}

// awaitTurn is the request of a task that has found that it cannot run early.
func awaitTurn(turn schedule.Task) []schedule.Request {
	return []schedule.Request{{On: turn, Wait: schedule.Wait{Blocks: true, Yields: lifecycle.YieldsLast, Reason: "its values are not known sooner"}}}
}

// attempt runs an operation, skips it or puts it off. It decides before the vertex
// executes, which would already have deposed or dropped an object.
func (r *applyRun) attempt(ctx *BuiltinEvalContext, op *operation) {
	var halted, mayHaveUnknowns, unplaced bool
	r.locked(func() {
		if op.creator != nil {
			op.causes = r.failures.BehindValues[op.Instance]
		}
		halted, mayHaveUnknowns, unplaced = r.halted(), r.mayHaveUnknowns(), r.failures.Unplaced
	})
	// In a knot its turn comes before the vertices of the values that it reads.
	ctx.reader.readsFiles = !op.early && r.knotOf[op.vertex] != nil
	ctx.reader.cache = r.cacheSince(op.since, ctx.reader.readsFiles)
	switch {
	case len(op.causes) > 0:
		r.conclude(op, skipped, nil)
		return
	case halted:
		r.conclude(op, notStarted, nil)
		return
	}

	if op.creator != nil && op.creator.Config != nil {
		n, block := op.creator.NodeAbstractResourceInstance, op.creator.Config
		ctx.reader.operation, ctx.reader.onDemand = op, true
		_, atTurn := r.tasks.Ended(op.turn)
		if !op.early && !atTurn {
			// Its turn can come only after it, so it reads files now, and shares none of that.
			ctx.reader.readsFiles, ctx.reader.cache = true, &valueCache{}
		}
		r.readNoFileIfPossible(ctx, op, block)
		r.pickForInstance(ctx, n)
		n.Config = ctx.reader.cache.hoistedConfig(block, n.Addr)
		r.recallConditions(n.Config)
		defer func() { n.Config = block }()

		arguments := sync.OnceValues(func() (cty.Value, tfdiags.Diagnostics) { return trialArguments(ctx, n) })
		switch {
		case op.early && (unplaced || !r.canStart(ctx, n, true, block, op.Action, arguments) || len(r.failedValuesBehind(op.Instance)) > 0):
			op.early, op.again = false, awaitTurn(op.turn)
			return
		case !op.early && (mayHaveUnknowns || !atTurn) && !r.canStart(ctx, n, false, block, op.Action, arguments):
			r.locked(func() { op.causes = r.failures.First() })
			r.conclude(op, skipped, nil)
			return
		case !op.namesFree && op.Action != plans.NoOp && r.freed.Any(n.Addr.Resource.Resource.Type):
			val, _ := arguments()
			if op.namesFree, op.again = true, r.freed.WaitsFor(n.Addr.ConfigResource(), val); len(op.again) > 0 {
				return
			}
		}
	}
	hook := &resultHook{}
	ctx.Hooks = append([]Hook{hook}, ctx.Hooks...)
	diags := r.perform(ctx, op)
	r.conclude(op, hook.resultOf(diags), diags)
}

func (r *applyRun) perform(ctx *BuiltinEvalContext, op *operation) (diags tfdiags.Diagnostics) {
	if op.creator == nil {
		if op.Action == plans.DeleteThenCreate {
			ctx.Hooks = append([]Hook{&debtHook{run: r, op: op}}, ctx.Hooks...)
		}
		return r.run(ctx, op.vertex)
	}
	if op.watched, diags = watchedValue(ctx, op.creator.NodeAbstractResourceInstance); diags.HasErrors() {
		return diags
	}
	diags = diags.Append(r.run(ctx, op.vertex))
	if op.Action == plans.Update && !op.recorded && !diags.HasErrors() {
		r.records.AfterEmptyUpdate(ctx.State(), op.write())
	}
	return diags
}

func (r *applyRun) conclude(op *operation, result result, diags tfdiags.Diagnostics) {
	if result == applied && op.creator != nil {
		r.values.reveal(op.Instance)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	op.result, r.diags = result, r.diags.Append(diags)
	if result == failed {
		op.causes, r.failures.Names = []string{op.Instance.Name}, append(r.failures.Names, op.Instance.Name)
	}
	// As in stock, no output is updated from an operation that met an interrupt.
	isCurrent := op.creator != nil || (op.Action == plans.Delete && op.Object.Name == op.Instance.Name)
	if isCurrent && (result != applied || diags.HasErrors()) {
		r.failures.MarkUnfinished(op.Instance, op.causes)
	}
}
