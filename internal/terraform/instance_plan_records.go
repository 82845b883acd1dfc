package terraform

import (
	"errors"
	"fmt"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/hashicorp/terraform/internal/addrs"
	"github.com/hashicorp/terraform/internal/instancedeps"
	"github.com/hashicorp/terraform/internal/plans"
	"github.com/hashicorp/terraform/internal/refactoring"
	"github.com/hashicorp/terraform/internal/states"
	"github.com/hashicorp/terraform/internal/tfdiags"
)

func moveRecords(state *states.State, results refactoring.MoveResults) {
	if results.Changes.Len() == 0 {
		return
	}
	var moves instancedeps.Moves
	for _, move := range results.Changes.Values() {
		moves.Add(move.From, move.To)
	}
	state.MoveRecords(&moves)
}

// warnOfUnreadableRecords names the objects that count as wide for want of a record.
func warnOfUnreadableRecords(state *states.State) (diags tfdiags.Diagnostics) {
	var lines []string
	for applied := range state.Objects() {
		if problem := applied.Record.Problem(); problem != nil {
			lines = append(lines, fmt.Sprintf("%s: %s", instancedeps.ObjectAddr(applied.Addr, applied.Deposed), problem))
		}
	}
	if len(lines) == 0 {
		return nil
	}
	return diags.Append(tfdiags.Sourceless(tfdiags.Warning, "Unreadable record of instance dependencies",
		"Terraform cannot read the \"strand\" field of these objects in the state. Each is taken to depend on every instance of the resources that it refers to:"+bulleted(lines)))
}

// prove notes that an object matches its configuration, so that the table
// describes it. It does not where ignore_changes hides a difference.
func (r *planRun) prove(ctx *BuiltinEvalContext, block *plannedBlock, o *outcome, object cty.Value) {
	if o.node.Addr.Resource.Resource.Mode != addrs.ManagedResourceMode {
		return
	}
	o.proven = true
	if len(block.retains) == 0 || len(block.ignored()) == 0 {
		return
	}
	config, ok := evaluateArguments(ctx, o.node)
	config, _ = config.UnmarkDeep()
	object, _ = object.UnmarkDeep()
	differing := slices.DeleteFunc(block.ignored(), func(name string) bool {
		return ok && (!config.Type().HasAttribute(name) || config.GetAttr(name).RawEquals(object.GetAttr(name)))
	})
	if len(differing) > 0 {
		r.locked(func() {
			o.suppressed = r.coarse().managedBehind(block.vertex, block.arguments.Expressions(differing...))
		})
	}
}

// provenRecord returns the record for an object that matches its configuration.
// That adds entries and removes none, since equal values may have come from
// different instances. It narrows a whole resource, unless a difference is hidden.
func (r *planRun) provenRecord(addr instancedeps.Addr, o *outcome, was instancedeps.Applied) *instancedeps.Record {
	_, known := was.Record.DependsOn()
	record := was.Record
	if errors.Is(record.Problem(), instancedeps.ErrFutureRecord) {
		return record
	}
	if o.node.Config != nil && r.plansChanges() {
		record = record.WithOwed(r.liveDebts(o.node, record))
		if o.node.Config.Managed.ReplaceOnChange == nil {
			record = record.WithDigest("")
		}
	}
	switch {
	case r.table.Mode == instancedeps.PerResource && known && !depsEqual(was.Stock, o.node.Dependencies):
		return record.WithoutDependsOn()
	case r.table.Mode == instancedeps.PerResource || (!known && r.opts.SkipRefresh):
		return record
	}
	old := slices.DeleteFunc(slices.Clone(was.Entries()), func(entry instancedeps.Addr) bool {
		return entry.Kind != instancedeps.Instance && !r.opts.SkipRefresh && !slices.Contains(o.suppressed, r.entries.Block(entry))
	})
	entries := slices.Concat(old, r.entries.Of(r.table, addr))
	return record.WithDependsOn(r.entries.Within(entries, managedBlockAddrs(o.node.Dependencies)))
}

// provenRecords returns the records that change for being proven, by object.
func (r *planRun) provenRecords() map[instancedeps.Addr]*instancedeps.Record {
	records := map[instancedeps.Addr]*instancedeps.Record{}
	for addr, o := range r.outcomes {
		if !o.proven {
			continue
		}
		was := r.inputObject(o.node.Addr, addrs.NotDeposed).Applied(o.node.Addr, addrs.NotDeposed)
		if record := r.provenRecord(addr, o, was); !record.Equal(was.Record) {
			records[instancedeps.ObjectAddr(o.node.Addr, addrs.NotDeposed)] = record
		}
	}
	return records
}

// historyWith returns the history of a state as if it had the given records.
func historyWith(state *states.State, records map[instancedeps.Addr]*instancedeps.Record) *instancedeps.History {
	var objects []instancedeps.Applied
	for applied := range state.Objects() {
		if record, ok := records[instancedeps.ObjectAddr(applied.Addr, applied.Deposed)]; ok {
			applied.Record = record
		}
		objects = append(objects, applied)
	}
	return instancedeps.NewHistory(objects)
}

// bequests returns the records that inherit from objects which have vanished,
// or which the plan changes. Writing them before anything is applied does no
// harm: each heir reaches those entries already.
func (r *planRun) bequests(history func() *instancedeps.History, prior *states.State, changes *plans.Changes) map[instancedeps.Addr]*instancedeps.Record {
	next := map[instancedeps.Addr][]instancedeps.Addr{}
	goesFirst := map[instancedeps.Addr]bool{}
	for applied := range r.input.Objects() {
		if instance := prior.ResourceInstance(applied.Addr); instance == nil || instance.Object(applied.Deposed) == nil {
			object := instancedeps.ObjectAddr(applied.Addr, applied.Deposed)
			next[object], goesFirst[object] = nil, true
		}
	}
	for _, change := range changes.Resources {
		obj := r.inputObject(change.Addr, change.DeposedKey)
		if obj == nil || change.Action == plans.NoOp || change.Action == plans.Read || r.opts.PreDestroyRefresh {
			continue
		}
		object := instancedeps.ObjectAddr(change.Addr, change.DeposedKey)
		next[object] = nil
		if change.Action != plans.Delete && change.Action != plans.Forget {
			next[object] = r.entries.Of(r.table, instancedeps.InstanceAddr(change.Addr))
		}
		goesFirst[object] = change.Action == plans.DeleteThenCreate || (change.Action == plans.Delete && !obj.CreateBeforeDestroy && change.DeposedKey == addrs.NotDeposed)
	}
	if len(next) == 0 {
		return nil
	}
	return history().Bequeath(next, func(object instancedeps.Addr) bool {
		// An object that will match its configuration holds nothing that it dropped.
		o := r.outcomes[instancedeps.Addr{Kind: instancedeps.Instance, Name: object.Name}]
		return !goesFirst[object] && (o == nil || !o.proven || len(o.suppressed) > 0 || !o.standing.clear())
	})
}
