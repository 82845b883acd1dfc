package terraform

import (
	"github.com/zclconf/go-cty/cty"

	"github.com/hashicorp/terraform/internal/addrs"
	"github.com/hashicorp/terraform/internal/instancedeps"
	"github.com/hashicorp/terraform/internal/instancedeps/records"
	"github.com/hashicorp/terraform/internal/states"
)

// write describes a create or update to package records.
func (op *operation) write() records.Write {
	return records.Write{Addr: op.Addr, Action: op.Action, Blocks: op.ConfiguredBlocks, Watched: op.watched}
}

// recordApplied gives an object its record, just before the object is written to the state.
func recordApplied(evalCtx EvalContext, obj *states.ResourceInstanceObject, failed bool) {
	if ctx, ok := evalCtx.(*BuiltinEvalContext); ok && ctx.reader.operation != nil {
		r, op := ctx.reader.interceptor.(*applyRun), ctx.reader.operation
		obj.Record, obj.CreateBeforeDestroy, op.recorded = r.records.Next(ctx.State(), op.write(), failed), op.createFirst, true
	}
}

// debtHook writes the debts of a replacement as soon as its destroy succeeds,
// before the state is saved.
type debtHook struct {
	NilHook
	run *applyRun
	op  *operation
}

func (h *debtHook) PostApply(_ HookResourceIdentity, _ addrs.DeposedKey, _ cty.Value, err error) (HookAction, error) {
	if err == nil {
		h.run.records.WriteDebts(h.run.walker.State, h.op.Addr)
	}
	return HookActionContinue, nil
}

// adopt stores the first digest of each unchanged object. It has no vertex, so
// this waits until the walk is over; until then, every plan shows it again.
func (r *applyRun) adopt() {
	r.finished.Store(false)
	defer r.finished.Store(true)
	base := r.walker.EvalContext().(*BuiltinEvalContext)
	base.reader.cache = &valueCache{}
	for _, name := range r.table.Adoptions {
		addr := instancedeps.InstanceNamed(name)
		if r.failures.Unplaced || r.halted() || r.failures.IsUnfinished(addr) || r.failures.ReadsUnfinished(addr) {
			continue
		}
		n := NewNodeAbstractResourceInstance(r.table.Nodes[addr].Instance)
		n.Config = r.config.Resource(n.Addr.ConfigResource())
		if val, diags := watchedValue(moduleContext(base, n.Addr.Module), n); !diags.HasErrors() {
			records.Adopt(r.walker.State, n.Addr, val)
		}
	}
}

// restoreAfterError undoes the deposing of an object whose replacement failed
// before it could be written. It does nothing if there is a current object.
func restoreAfterError(ctx EvalContext, addr addrs.AbsResourceInstance, key addrs.DeposedKey, failed bool) {
	if failed && key != addrs.NotDeposed {
		ctx.State().MaybeRestoreResourceInstanceDeposed(addr, key)
	}
}
