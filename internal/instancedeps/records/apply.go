package records

import (
	"slices"
	"sync"

	"github.com/zclconf/go-cty/cty"

	"github.com/hashicorp/terraform/internal/addrs"
	"github.com/hashicorp/terraform/internal/instancedeps"
	"github.com/hashicorp/terraform/internal/plans"
	"github.com/hashicorp/terraform/internal/states"
)

// Apply keeps the records right during one apply. It is safe for concurrent use.
type Apply struct {
	table *instancedeps.Table
	gaps  *replacementGaps
	// debts has, by the name of each cause, the replacements that it brings about.
	debts map[string][]*debtors

	// mu guards entries, and each debtors.written.
	mu      sync.Mutex
	entries instancedeps.Entries
}

// debtors is replacements with the same causes. The first of those to be applied
// writes the debts, and written is then set.
type debtors struct {
	replacements []instancedeps.Replacement
	written      bool
}

// BeginApply changes the records of the state that an apply starts from.
func BeginApply(table *instancedeps.Table, changes *plans.Changes, working *states.State) *Apply {
	a := &Apply{table: table, gaps: bridgeReplacements(table, changes, working), debts: map[string][]*debtors{}}
	many := make([]debtors, len(table.ManyCauses))
	for _, r := range table.Replacements {
		switch {
		case r.FromEarlierRun:
		case r.Many > 0:
			many[r.Many-1].replacements = append(many[r.Many-1].replacements, r)
		default:
			a.debts[r.Cause] = append(a.debts[r.Cause], &debtors{replacements: []instancedeps.Replacement{r}})
		}
	}
	for i, causes := range table.ManyCauses {
		for _, cause := range causes {
			a.debts[cause] = append(a.debts[cause], &many[i])
		}
	}
	return a
}

// Write is a create or an update of an instance's current object.
type Write struct {
	Addr   addrs.AbsResourceInstance
	Action plans.Action
	// Blocks has all that stock's graph has behind the instance, and in a knot its own block.
	Blocks []addrs.ConfigResource
	// Watched is the value of replace_on_change, or cty.NilVal.
	Watched cty.Value
}

// Next returns the record of the object that a write leaves, which the caller is
// about to put into the state. The debts that it causes are written first, so that no
// snapshot has the change without them.
func (a *Apply) Next(state *states.SyncState, w Write, failed bool) *instancedeps.Record {
	record := a.next(w, currentObject(state, w.Addr), failed)
	if !failed {
		a.WriteDebts(state, w.Addr)
	}
	return record
}

func currentObject(state *states.SyncState, addr addrs.AbsResourceInstance) instancedeps.StateObject {
	return state.ResourceInstanceObject(addr, addrs.NotDeposed).StateObject(addr, addrs.NotDeposed)
}

// next is [Apply.Next] without the debts. keepOld is for an update that may not have
// taken effect, which keeps all that was in the record before.
func (a *Apply) next(w Write, was instancedeps.StateObject, keepOld bool) *instancedeps.Record {
	a.mu.Lock()
	defer a.mu.Unlock()
	instance := instancedeps.InstanceAddr(w.Addr)
	node, entries := a.table.Nodes[instance], a.entries.Within(a.entries.Of(a.table, instance), instancedeps.BlockAddrs(w.Blocks))
	var record *instancedeps.Record
	if w.Action == plans.Update && (keepOld || node == nil) {
		entries, record = append(entries, was.Entries()...), was.Record
	} else if w.Action == plans.Update {
		// Of the old entries and their marks, only the retained ones stay.
		retained := a.entries.Within(was.Entries(), node.Retains)
		entries, record = append(entries, retained...), was.Record.WithDependsOn(retained).WithOwed(nil)
	}
	if !keepOld {
		record = record.WithDigest(nextDigest(w.Watched, record.Digest()))
	}
	if a.table.Mode == instancedeps.PerResource || node == nil {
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

// AfterEmptyUpdate is for an update that turned out to change nothing, and so wrote nothing.
func (a *Apply) AfterEmptyUpdate(state *states.SyncState, w Write) {
	was := currentObject(state, w.Addr)
	was.Record = a.gaps.giveBack(was, nil)
	next := a.next(w, was, true)
	editRecord(state, w.Addr, func(*instancedeps.Record) *instancedeps.Record {
		return next.WithDigest(nextDigest(w.Watched, next.Digest()))
	})
	a.WriteDebts(state, w.Addr)
}

// Adopt stores an object's first digest of replace_on_change, unless an update has.
func Adopt(state *states.SyncState, addr addrs.AbsResourceInstance, watched cty.Value) {
	editRecord(state, addr, func(record *instancedeps.Record) *instancedeps.Record {
		if record.Digest() != "" {
			return record
		}
		return record.WithDigest(nextDigest(watched, ""))
	})
}

// editRecord changes the record of an instance's current object, if it has one.
func editRecord(state *states.SyncState, addr addrs.AbsResourceInstance, edit func(*instancedeps.Record) *instancedeps.Record) {
	locked := state.Lock()
	defer state.Unlock()
	if obj := locked.Object(addr, addrs.NotDeposed); obj != nil {
		locked.ReplaceRecord(addr, addrs.NotDeposed, edit(obj.Record))
	}
}

// WriteDebts notes, on each object that a change of the cause replaces, that it is
// to be replaced. Tainting it would skip its destroy provisioners. The object is still
// the old one, since its replacement waits for the cause, and the debt goes with it.
func (a *Apply) WriteDebts(state *states.SyncState, cause addrs.AbsResourceInstance) {
	name := cause.String()
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, d := range a.debts[name] {
		if d.written {
			continue
		}
		d.written = true
		for _, r := range d.replacements {
			debt := instancedeps.Debt{Rule: r.Rule, Cause: name}
			editRecord(state, a.table.Nodes[instancedeps.InstanceNamed(r.Addr)].Instance, func(record *instancedeps.Record) *instancedeps.Record {
				if !addsToDebts(debt, record.Owed()) {
					return record
				}
				return record.WithOwed(append(slices.Clip(record.Owed()), debt))
			})
		}
	}
}

// addsToDebts reports whether a debt is worth storing beside those already owed.
// One debt is enough to replace an object, and the first instancedeps.MaxCauses are kept to
// be shown. But a debt ends when its rule is removed from the configuration, so
// each rule, and each block that has one, must keep a debt of its own.
func addsToDebts(debt instancedeps.Debt, owed []instancedeps.Debt) bool {
	if len(owed) < instancedeps.MaxCauses {
		return !slices.Contains(owed, debt)
	}
	return !slices.ContainsFunc(owed, debt.SameRule)
}
