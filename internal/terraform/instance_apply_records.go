package terraform

import (
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/hashicorp/terraform/internal/addrs"
	"github.com/hashicorp/terraform/internal/instancedeps"
	"github.com/hashicorp/terraform/internal/plans"
	"github.com/hashicorp/terraform/internal/states"
)

// recordApplied gives an object its record, just before the object is written
// to the state. The debts that it causes are written first, so that no snapshot
// has the change without them.
func recordApplied(evalCtx EvalContext, obj *states.ResourceInstanceObject, failed bool) {
	ctx, ok := evalCtx.(*BuiltinEvalContext)
	if !ok || ctx.reader.operation == nil {
		return
	}
	r, op := ctx.reader.gate.(*applyRun), ctx.reader.operation
	obj.Record, op.recorded = r.nextRecord(op, r.currentObject(op), failed), true
	obj.CreateBeforeDestroy = op.createFirst
	if !failed {
		r.writeDebts(op)
	}
}

func (r *applyRun) currentObject(op *operation) instancedeps.Applied {
	return r.walker.State.ResourceInstanceObject(op.Addr, addrs.NotDeposed).Applied(op.Addr, addrs.NotDeposed)
}

// nextRecord returns the record of the object that a create or update leaves.
// keepOld is for an update that may not have taken effect, which keeps all that
// was in the record before.
func (r *applyRun) nextRecord(op *operation, was instancedeps.Applied, keepOld bool) *instancedeps.Record {
	r.mu.Lock()
	defer r.mu.Unlock()
	entries := r.entries.Within(r.entries.Of(r.table, op.Instance), blockAddrs(op.creator.Dependencies))
	var record *instancedeps.Record
	if node := r.table.Nodes[op.Instance]; op.Action == plans.Update && (keepOld || node == nil) {
		entries, record = append(entries, was.Entries()...), was.Record
	} else if op.Action == plans.Update {
		// Of the old entries and their marks, only the retained ones stay.
		retained := r.entries.Within(was.Entries(), node.Retains)
		entries, record = append(entries, retained...), was.Record.WithDependsOn(retained).WithOwed(nil)
	}
	if !keepOld {
		record = record.WithDigest(nextDigest(op.watched, record.Digest()))
	}
	if r.table.Mode == instancedeps.PerResource || r.table.Nodes[op.Instance] == nil {
		return record.WithoutDependsOn()
	}
	return record.WithDependsOn(entries)
}

func nextDigest(watched cty.Value, previous string) string {
	switch {
	case watched == cty.NilVal:
		return ""
	case !watched.IsWhollyKnown():
		return previous
	}
	return instancedeps.Digest(watched, previous)
}

// recordUnchanged is for an update that turned out to change nothing, and so
// wrote nothing.
func (r *applyRun) recordUnchanged(op *operation) {
	was := r.currentObject(op)
	was.Record = r.gaps.giveBack(was, nil)
	next := r.nextRecord(op, was, true)
	r.editRecord(op.Addr, func(*instancedeps.Record) *instancedeps.Record {
		return next.WithDigest(nextDigest(op.watched, next.Digest()))
	})
	r.writeDebts(op)
}

// editRecord changes the record of an instance's current object, if it has one.
func (r *applyRun) editRecord(addr addrs.AbsResourceInstance, edit func(*instancedeps.Record) *instancedeps.Record) {
	state := r.walker.State.Lock()
	defer r.walker.State.Unlock()
	if instance := state.ResourceInstance(addr); instance.HasCurrent() {
		state.ReplaceRecord(addr, addrs.NotDeposed, edit(instance.Current.Record))
	}
}

// writeDebts notes on each object that the operation obliges that it is to be
// replaced. Tainting it would skip its destroy provisioners. The object is still
// the old one, since its replacement waits for this operation, and the debt goes
// with it.
func (r *applyRun) writeDebts(op *operation) {
	for _, replacement := range r.debts[op.Instance.Name] {
		node := r.table.Nodes[instancedeps.Addr{Kind: instancedeps.Instance, Name: replacement.Addr}]
		debt := instancedeps.Debt{Rule: replacement.Rule, Cause: replacement.Cause}
		r.editRecord(node.Instance, func(record *instancedeps.Record) *instancedeps.Record {
			if !addsToDebts(debt, record.Owed()) {
				return record
			}
			return record.WithOwed(append(slices.Clip(record.Owed()), debt))
		})
	}
}

// addsToDebts reports whether a debt is worth storing beside those already owed.
// One debt is enough to replace an object, and the first MaxCauses are kept to
// be shown. But a debt ends when its rule is removed from the configuration, so
// each rule, and each block that has one, must keep a debt of its own.
func addsToDebts(debt instancedeps.Debt, owed []instancedeps.Debt) bool {
	if len(owed) < MaxCauses {
		return !slices.Contains(owed, debt)
	}
	return !slices.ContainsFunc(owed, debt.SameRule)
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
		h.run.writeDebts(h.op)
	}
	return HookActionContinue, nil
}

// adopt stores the first digest of each unchanged object. It has no vertex, so
// this waits until the walk is over; until then, every plan shows it again.
func (r *applyRun) adopt() {
	r.finished.Store(false)
	defer r.finished.Store(true)
	base := r.walker.EvalContext().(*BuiltinEvalContext)
	base.reader.gen = &generation{}
	for _, name := range r.table.Adoptions {
		addr := instancedeps.Addr{Kind: instancedeps.Instance, Name: name}
		if r.failures.unplaced || r.halted() || r.failures.isUnfinished(addr) || r.failures.readsUnfinished(addr) {
			continue
		}
		n := NewNodeAbstractResourceInstance(r.table.Nodes[addr].Instance)
		n.Config = resourceConfig(r.config, n.Addr.ConfigResource())
		if val, diags := watchedValue(moduleContext(base, n.Addr.Module), n); !diags.HasErrors() {
			r.editRecord(n.Addr, func(record *instancedeps.Record) *instancedeps.Record {
				if record.Digest() != "" {
					return record // its update has stored one
				}
				return record.WithDigest(nextDigest(val, ""))
			})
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
