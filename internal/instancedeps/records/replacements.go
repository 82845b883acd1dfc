package records

import (
	"maps"

	"github.com/hashicorp/terraform/internal/addrs"
	"github.com/hashicorp/terraform/internal/instancedeps"
	"github.com/hashicorp/terraform/internal/plans"
	"github.com/hashicorp/terraform/internal/states"
)

// replacementGaps keeps the chain of records whole while instances are replaced.
//
// In the middle of a replacement an instance has no current object, and a failure
// or a kill can leave it so. Its dependents would then not know what lies behind
// it. So before the walk they take over the entries of every object that is to be
// replaced, which makes each saved state right. After the walk they give back all
// but those of the instances that are still without an object.
//
// It does not change once made. Nil stands for a plan that replaces nothing.
type replacementGaps struct {
	history  *instancedeps.History
	replaced map[instancedeps.Addr]instancedeps.Change
	first    map[instancedeps.Addr]bool
	// bridged has the record that each heir has during the walk, by the Object
	// address that it had before the walk.
	bridged map[instancedeps.Addr]*instancedeps.Record
}

// bridgeReplacements changes the records of the state that the walk starts from.
func bridgeReplacements(table *instancedeps.Table, changes *plans.Changes, working *states.State) *replacementGaps {
	g := &replacementGaps{replaced: map[instancedeps.Addr]instancedeps.Change{}}
	for _, change := range changes.Resources {
		if change.Action.IsReplace() {
			g.replaced[instancedeps.ObjectAddr(change.Addr, addrs.NotDeposed)] = instancedeps.Change{Mark: instancedeps.Destroyed}
		}
	}
	if len(g.replaced) == 0 {
		return nil
	}
	g.history, g.first = working.History(), destroyedFirst(table, changes, working)
	g.bridged = g.history.HandOver(g.replaced, g.isHeir)
	working.SetRecords(g.bridged)
	return g
}

func (g *replacementGaps) isHeir(object instancedeps.Addr) bool { return !g.first[object] }

// stillOpen returns the records of the heirs of the replacements that the walk
// has left half done.
func (g *replacementGaps) stillOpen(state *states.State) map[instancedeps.Addr]*instancedeps.Record {
	if g == nil {
		return nil
	}
	open := maps.Clone(g.replaced)
	maps.DeleteFunc(open, func(object instancedeps.Addr, _ instancedeps.Change) bool {
		return state.ResourceInstance(g.history.Objects[object].Addr).HasCurrent()
	})
	return g.history.HandOver(open, g.isHeir)
}

// giveBack returns an object's record without what it took over for the walk,
// except for what it has in open. It leaves alone a record that a create or an
// update has written since.
func (g *replacementGaps) giveBack(o instancedeps.StateObject, open map[instancedeps.Addr]*instancedeps.Record) *instancedeps.Record {
	if g == nil {
		return o.Record
	}
	// A deposed object may have been the current one before the walk.
	for _, object := range []instancedeps.Addr{instancedeps.ObjectAddr(o.Addr, o.Deposed), instancedeps.ObjectAddr(o.Addr, addrs.NotDeposed)} {
		switch {
		case !o.Record.SharesDependsOn(g.bridged[object]):
		case open[object] != nil:
			return o.Record.WithDependsOnOf(open[object])
		default:
			return o.Record.WithDependsOnOf(g.history.Objects[object].Record)
		}
	}
	return o.Record
}

// Finish takes out of the records what was needed only during the walk: the
// entries that bridged a finished replacement, and the marks on instances that
// have an object after all.
func (a *Apply) Finish(state *states.State) {
	open := a.gaps.stillOpen(state)
	unmark := func(entry instancedeps.Addr, mark instancedeps.Mark) instancedeps.Mark {
		if addr, _ := a.entries.Parse(entry); mark != instancedeps.Lost && state.ResourceInstance(addr).HasCurrent() {
			return instancedeps.Unmarked
		}
		return mark
	}
	for stored := range state.Objects() {
		record := a.gaps.giveBack(stored, open)
		if len(record.Marks()) > 0 {
			record = record.WithMarks(unmark)
		}
		if record != stored.Record {
			state.ReplaceRecord(stored.Addr, stored.Deposed, record)
		}
	}
}
