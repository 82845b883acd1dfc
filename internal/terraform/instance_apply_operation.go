package terraform

import (
	"github.com/zclconf/go-cty/cty"

	"github.com/hashicorp/terraform/internal/addrs"
	"github.com/hashicorp/terraform/internal/dag"
	"github.com/hashicorp/terraform/internal/instancedeps"
	"github.com/hashicorp/terraform/internal/plans"
	"github.com/hashicorp/terraform/internal/tfdiags"
)

// operation is one vertex that acts on one object.
type operation struct {
	vertex   GraphNodeExecutable
	addr     addrs.AbsResourceInstance
	instance instancedeps.Addr
	// action is what is planned for the instance, of which this may be one half.
	action plans.Action

	// creator is nil for a destroy, and object is the one that it destroys.
	creator *NodeApplyableResourceInstance
	object  instancedeps.Addr
	// last is set for a destroy that comes after the creates, under create_before_destroy.
	last bool

	// The goroutine that visits the vertex sets the rest.
	turn   *dag.Turn
	result result
	causes []string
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

func findOperations(g *Graph, changes *plans.Changes) map[dag.Vertex]*operation {
	actions := map[instancedeps.Addr]plans.Action{}
	for _, change := range changes.Resources {
		actions[instancedeps.ObjectAddr(change.Addr, change.DeposedKey)] = change.Action
	}
	operations := map[dag.Vertex]*operation{}
	for _, v := range g.Vertices() {
		n, isInstance := v.(GraphNodeResourceInstance)
		executable, isExecutable := v.(GraphNodeExecutable)
		if !isInstance || !isExecutable || !isUnderstood(v) {
			continue
		}
		op := &operation{vertex: executable, addr: n.ResourceInstanceAddr()}
		op.instance, op.object = instancedeps.InstanceAddr(op.addr), instancedeps.ObjectAddr(op.addr, addrs.NotDeposed)
		if op.creator, _ = v.(*NodeApplyableResourceInstance); op.creator == nil {
			op.last = createsBeforeDestroying(v)
			// A deposed key that the plan does not have is for the object that is current now.
			if _, planned := actions[destroyedObject(v)]; planned {
				op.object = destroyedObject(v)
			}
		}
		op.action = actions[op.object]
		operations[v] = op
	}
	return operations
}

// operate runs an operation or skips it. It decides before the vertex executes,
// which would already have deposed or dropped an object.
func (r *applyRun) operate(ctx *BuiltinEvalContext, op *operation) {
	if op.creator != nil && op.creator.Config != nil {
		ctx.reader.operation = op
	}
	if r.Eager(op.vertex) && r.attemptEarly(ctx, op) {
		return
	}
	blocked := op.turn.Blocked()
	var since int
	r.locked(func() { since = r.progress.clock })
	defer r.acquire()()
	r.attempt(ctx, op, since, blocked, false)
}

// attemptEarly waits for the operation's own dependencies alone. If its values
// then come out unknown it gives up its slot: a mistake costs time, not correctness.
func (r *applyRun) attemptEarly(ctx *BuiltinEvalContext, op *operation) (settled bool) {
	wait := r.progress.waits[op.instance]
	select {
	case <-op.turn.Ready():
		return false
	case <-wait.ready:
	}
	defer r.acquire()()
	return r.attempt(ctx, op, wait.since, nil, true)
}

// attempt decides on an operation, with values no older than since.
func (r *applyRun) attempt(ctx *BuiltinEvalContext, op *operation, since int, blocked []string, early bool) (settled bool) {
	var halted, doubtful, unexplained bool
	r.locked(func() {
		op.causes = mergeCauses(r.trouble.causesFor(op), blocked)
		halted, doubtful, unexplained = r.halted() || r.trouble.providerMissing(op), r.doubtful(), r.trouble.unexplained
		ctx.reader.gen = r.progress.generationSince(since)
	})
	switch {
	case early && unexplained:
		return false
	case len(op.causes) > 0:
		r.conclude(op, skipped, nil)
		return true
	case halted:
		r.conclude(op, notStarted, nil)
		return true
	}

	if ctx.reader.operation != nil {
		n, config := op.creator.NodeAbstractResourceInstance, op.creator.Config
		n.Config = ctx.reader.gen.hoistedConfig(config, n.Addr)
		defer func() { n.Config = config }()
		if (early || doubtful) && !r.canStart(ctx, n, early, config, op.action) {
			if !early {
				r.locked(func() { op.causes = r.trouble.allFailures() })
				r.conclude(op, skipped, nil)
			}
			return !early
		}
	}
	hook := &resultHook{}
	ctx.Hooks = append([]Hook{hook}, ctx.Hooks...)
	diags := r.perform(ctx, op)
	r.conclude(op, hook.resultOf(diags), diags)
	return true
}

func (r *applyRun) perform(ctx *BuiltinEvalContext, op *operation) (diags tfdiags.Diagnostics) {
	if op.creator == nil {
		if op.action == plans.DeleteThenCreate {
			ctx.Hooks = append([]Hook{&debtHook{run: r, op: op}}, ctx.Hooks...)
		}
		return r.run(ctx, op.vertex)
	}
	if op.watched, diags = watchedValue(ctx, op.creator.NodeAbstractResourceInstance); diags.HasErrors() {
		return diags
	}
	diags = diags.Append(r.run(ctx, op.vertex))
	if op.action == plans.Update && !op.recorded && !diags.HasErrors() {
		r.recordUnchanged(op)
	}
	return diags
}

func (r *applyRun) conclude(op *operation, result result, diags tfdiags.Diagnostics) {
	if result == applied && op.creator != nil {
		r.view.reveal(op.instance)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	op.result, r.diags = result, r.diags.Append(diags)
	// As in stock, no output is updated from an operation that met an interrupt.
	if result != applied || diags.HasErrors() {
		r.trouble.noteOperation(op)
	}
	if op.creator != nil {
		r.progress.finish(op.instance)
	}
}
