package records

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/hashicorp/terraform/internal/addrs"
	"github.com/hashicorp/terraform/internal/instancedeps"
	"github.com/hashicorp/terraform/internal/instancedeps/planned"
	"github.com/hashicorp/terraform/internal/states"
	"github.com/hashicorp/terraform/internal/tfdiags"
)

// Plan works out the records of one plan walk, once the walk is over.
type Plan struct {
	*planned.Facts
	// liveDebts returns those of an object's debts whose rule still stands.
	liveDebts func(*planned.Outcome, *instancedeps.Record) []instancedeps.Debt
	// absent caches behindAbsent.
	absent map[instancedeps.Addr]instancedeps.BlockSet
}

func NewPlan(facts *planned.Facts, liveDebts func(*planned.Outcome, *instancedeps.Record) []instancedeps.Debt) *Plan {
	return &Plan{Facts: facts, liveDebts: liveDebts, absent: map[instancedeps.Addr]instancedeps.BlockSet{}}
}

// WarnOfUnreadable names the objects of whose record a part is ignored.
func WarnOfUnreadable(state *states.State) tfdiags.Diagnostics {
	var lines []string
	for stored := range state.Objects() {
		if problem := stored.Record.Problem(); problem != nil {
			lines = append(lines, fmt.Sprintf("%s: %s", instancedeps.ObjectAddr(stored.Addr, stored.Deposed), problem))
		}
	}
	return instancedeps.Listing(tfdiags.Warning, "Unreadable record of instance dependencies",
		"Terraform cannot read all of the \"strand\" field of these objects in the state, and ignores the parts that it cannot read. "+
			"Without its dependencies, an object is taken to depend on every instance of the resources that it refers to. "+
			"A digest or an owed replacement that cannot be read replaces nothing:", lines)
}

// unchangedRecord returns the record for an object that the plan found unchanged:
// what it now reads, and those of its old entries that may still be true.
func (p *Plan) unchangedRecord(addr instancedeps.Addr, o *planned.Outcome, was instancedeps.StateObject) *instancedeps.Record {
	_, known := was.Record.DependsOn()
	record := was.Record
	if errors.Is(record.Problem(), instancedeps.ErrFutureRecord) {
		return record
	}
	if o.Config != nil && p.PlansChanges() {
		record = record.WithOwed(p.liveDebts(o, record))
		if o.Config.Managed.ReplaceOnChange == nil {
			record = record.WithDigest("")
		}
	}
	switch {
	case p.Table.Mode == instancedeps.PerResource && known && !sameBlocks(was.Stock, o.Blocks):
		return record.WithoutDependsOn()
	case p.Table.Mode == instancedeps.PerResource || (!known && p.SkipRefresh):
		return record
	}
	old := was.Entries()
	entries := slices.Concat(p.stillTrue(addr, o, was), p.Entries.Of(p.Table, addr))
	record = record.WithDependsOn(p.Entries.Within(entries, instancedeps.BlockAddrs(o.Blocks)))
	return record.WithMarks(func(entry instancedeps.Addr, mark instancedeps.Mark) instancedeps.Mark {
		switch {
		case mark == instancedeps.Lost && p.retains(addr, entry):
			return mark
		case !p.isAbsent(entry):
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
func (p *Plan) stillTrue(addr instancedeps.Addr, o *planned.Outcome, was instancedeps.StateObject) []instancedeps.Addr {
	if p.SkipRefresh {
		return was.Entries()
	}
	retainsAbsent := false
	for entry := range was.Record.Marks() {
		retainsAbsent = retainsAbsent || (p.retains(addr, entry) && p.isAbsent(entry))
	}
	return slices.DeleteFunc(slices.Clone(was.Entries()), func(entry instancedeps.Addr) bool {
		switch block := p.Entries.Block(entry); {
		case !p.Entries.IsManaged(entry):
			return true
		case p.behindAbsent(addr)[block]:
			return false
		case entry.Kind == instancedeps.Instance:
			return p.isAbsent(entry) && !p.retains(addr, entry)
		default:
			return !slices.Contains(o.Suppressed, block) && (!retainsAbsent || !p.retains(addr, entry))
		}
	})
}

// retains reports whether an instance may go on using an entry that its
// configuration no longer names. See [instancedeps.Node.Retains].
func (p *Plan) retains(instance, entry instancedeps.Addr) bool {
	return slices.Contains(p.Table.Nodes[instance].Retains, p.Entries.Block(entry))
}

// isAbsent reports whether an Instance entry names a managed instance that has no
// object in the state, and that this plan does not import.
func (p *Plan) isAbsent(entry instancedeps.Addr) bool {
	addr, _ := p.Entries.Parse(entry)
	o := p.Outcomes[entry]
	return p.Entries.IsManaged(entry) && p.Input.ResourceInstance(addr) == nil && (o == nil || !o.Imports)
}

// behindAbsent returns the blocks behind those of a node's nearest managed
// dependencies that are absent. The result must not be changed.
func (p *Plan) behindAbsent(addr instancedeps.Addr) instancedeps.BlockSet {
	if blocks, ok := p.absent[addr]; ok || p.Table.Nodes[addr] == nil {
		return blocks
	}
	blocks := instancedeps.BlockSet{}
	p.absent[addr] = blocks
	for _, dependency := range p.Table.Nodes[addr].Dependencies() {
		o := p.Outcomes[dependency]
		switch {
		case o == nil || !o.IsManaged():
			maps.Copy(blocks, p.behindAbsent(dependency))
		case p.Stored(o) == nil && !o.Imports:
			blocks.Add(o.Blocks...)
		}
	}
	return blocks
}

// OfUnchanged returns the records that change because the plan found objects
// unchanged, by Object address.
func (p *Plan) OfUnchanged() map[instancedeps.Addr]*instancedeps.Record {
	records := map[instancedeps.Addr]*instancedeps.Record{}
	for addr, o := range p.Outcomes {
		if !o.Unchanged {
			continue
		}
		was := p.Stored(o).StateObject(o.Addr, addrs.NotDeposed)
		if record := p.unchangedRecord(addr, o, was); !record.Equal(was.Record) {
			records[instancedeps.ObjectAddr(o.Addr, addrs.NotDeposed)] = record
		}
	}
	return records
}

// OfBlockedImports returns a record for each object that has no dependencies in the
// state, as after an import, and that the plan neither refreshed nor found unchanged.
// It is for the selection, which must keep all that such an object may be using.
func (p *Plan) OfBlockedImports() map[instancedeps.Addr]*instancedeps.Record {
	records := map[instancedeps.Addr]*instancedeps.Record{}
	for _, o := range p.Outcomes {
		if !o.IsManaged() || o.Unchanged || o.Blockers.None() || o.Deposed != addrs.NotDeposed || len(o.Blocks) == 0 || p.Stored(o) == nil {
			continue
		}
		if was := p.Stored(o).StateObject(o.Addr, addrs.NotDeposed); was.MayBeImported() && len(was.Stock) == 0 {
			was.Stock = o.Blocks
			records[instancedeps.ObjectAddr(o.Addr, addrs.NotDeposed)] = was.Record.WithDependsOn(was.Entries())
		}
	}
	return records
}

func sameBlocks(a, b []addrs.ConfigResource) bool {
	setA, setB := instancedeps.BlockSet{}, instancedeps.BlockSet{}
	setA.Add(a...)
	setB.Add(b...)
	return maps.Equal(setA, setB)
}
