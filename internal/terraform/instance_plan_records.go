package terraform

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/hashicorp/terraform/internal/addrs"
	"github.com/hashicorp/terraform/internal/instancedeps"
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

// warnOfUnreadableRecords names the objects of whose record a part is ignored.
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
		"Terraform cannot read all of the \"strand\" field of these objects in the state, and ignores the parts that it cannot read. "+
			"Without its dependencies, an object is taken to depend on every instance of the resources that it refers to. "+
			"A digest or an owed replacement that cannot be read replaces nothing:"+bulleted(lines)))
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

// provenRecord returns the record for an object that the plan found unchanged:
// what it now reads, and those of its old entries that may still be true.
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
	old := was.Entries()
	entries := slices.Concat(r.stillTrue(addr, o, was), r.entries.Of(r.table, addr))
	record = record.WithDependsOn(r.entries.Within(entries, blockAddrs(o.node.Dependencies)))
	return record.WithMarks(func(entry instancedeps.Addr, mark instancedeps.Mark) instancedeps.Mark {
		switch {
		case mark == instancedeps.Lost && r.retains(addr, entry):
			return mark
		case !r.isAbsent(entry):
			return instancedeps.Unmarked
		case slices.Contains(old, entry):
			return mark
		}
		return instancedeps.Planned
	})
}

// stillTrue returns the old entries that an unchanged object keeps.
//
// It keeps single instances while they exist, since an equal value may have come
// from the old one or from the one that it now reads. It gives up whole resources
// for the instances that it reads, except where the plan proves too little: under
// -refresh=false, and where ignore_changes hides a difference. And it keeps all
// that lies behind an instance with no object, which cannot carry the chain on.
func (r *planRun) stillTrue(addr instancedeps.Addr, o *outcome, was instancedeps.Applied) []instancedeps.Addr {
	if r.opts.SkipRefresh {
		return was.Entries()
	}
	retainsAbsent := false
	for entry := range was.Record.Marks() {
		retainsAbsent = retainsAbsent || (r.retains(addr, entry) && r.isAbsent(entry))
	}
	return slices.DeleteFunc(slices.Clone(was.Entries()), func(entry instancedeps.Addr) bool {
		switch block := r.entries.Block(entry); {
		case !r.entries.IsManaged(entry):
			return true
		case r.behindAbsent(addr)[block]:
			return false
		case entry.Kind == instancedeps.Instance:
			return r.isAbsent(entry) && !r.retains(addr, entry)
		default:
			return !slices.Contains(o.suppressed, block) && (!retainsAbsent || !r.retains(addr, entry))
		}
	})
}

// retains reports whether an instance may go on using an entry that its
// configuration no longer names. See [instancedeps.Node.Retains].
func (r *planRun) retains(instance, entry instancedeps.Addr) bool {
	return slices.Contains(r.table.Nodes[instance].Retains, r.entries.Block(entry))
}

// isAbsent reports whether an Instance entry names a managed instance that has no
// object in the state, and that this plan does not import.
func (r *planRun) isAbsent(entry instancedeps.Addr) bool {
	addr, _ := r.entries.Parse(entry)
	o := r.outcomes[entry]
	return r.entries.IsManaged(entry) && r.input.ResourceInstance(addr) == nil && (o == nil || !o.imports)
}

// behindAbsent returns the blocks behind those of a node's nearest managed
// dependencies that are absent. The result must not be changed.
func (r *planRun) behindAbsent(addr instancedeps.Addr) blockSet {
	if blocks, ok := r.absent[addr]; ok || r.table.Nodes[addr] == nil {
		return blocks
	}
	blocks := blockSet{}
	r.absent[addr] = blocks
	for _, dependency := range r.table.Nodes[addr].Dependencies() {
		o := r.outcomes[dependency]
		switch {
		case o == nil || o.node.Addr.Resource.Resource.Mode != addrs.ManagedResourceMode:
			maps.Copy(blocks, r.behindAbsent(dependency))
		case r.inputObject(o.node.Addr, addrs.NotDeposed) == nil && !o.imports:
			blocks.add(o.node.Dependencies...)
		}
	}
	return blocks
}

// blockAddrs returns stock's list of dependencies as Block addresses.
func blockAddrs(blocks []addrs.ConfigResource) []instancedeps.Addr {
	list := make([]instancedeps.Addr, len(blocks))
	for i, block := range blocks {
		list[i] = instancedeps.BlockAddr(block)
	}
	return list
}

// provenRecords returns the records that change because the plan found objects
// unchanged, by Object address.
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
