package lifecycle

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/hashicorp/terraform/internal/addrs"
	"github.com/hashicorp/terraform/internal/instancedeps"
	"github.com/hashicorp/terraform/internal/instancedeps/schedule"
	"github.com/hashicorp/terraform/internal/plans"
)

// A roll is carried out by waits alone: each operation of a batch waits for all of
// the batch before. The batches agree with every wait that cannot give way, so a
// roll that has been planned cannot hang.

// roll is the units of one block that have something to do.
type roll struct {
	instancedeps.Roll
	// units is in the order of their places.
	units []*unit
	// depth is greater for a block than for any that it depends on.
	depth int
}

// unit is the operations of one instance and of its own dependents.
type unit struct {
	instancedeps.RollPlace
	ops []*Operation
}

// findRolls puts the operations into units, and lists the rolls in dependency order.
func (o *Order) findRolls() {
	if len(o.Table.Rolls) == 0 {
		return
	}
	history := o.History()
	known := maps.Clone(history.Instances)
	for addr, node := range o.Table.Nodes {
		if addr.Kind == instancedeps.Instance {
			known[addr] = node.Instance
		}
	}
	dependents := instancedeps.Either(o.Table.Graph().Dependents, history.UsedBy)
	if o.ByBlock {
		dependents = func(instancedeps.Addr) []instancedeps.Addr { return nil }
	}
	for _, r := range o.Table.Rolls {
		o.rolls = append(o.rolls, o.newRoll(r, known, r.Units(dependents, known)))
	}
	slices.SortStableFunc(o.rolls, func(a, b *roll) int { return cmp.Compare(a.depth, b.depth) })
}

func (o *Order) newRoll(of instancedeps.Roll, known map[instancedeps.Addr]addrs.AbsResourceInstance, owners map[instancedeps.Addr]instancedeps.Addr) *roll {
	r, units := &roll{Roll: of}, map[instancedeps.Addr]*unit{}
	for _, op := range o.Operations {
		owner, isMember := owners[op.Instance]
		// An old object that goes late is out of service, and delays no batch.
		if !isMember || op.NoPartOfRoll || (op.Late && !o.Destroying) {
			continue
		}
		if units[owner] == nil {
			units[owner] = &unit{RollPlace: instancedeps.RollPlace{Instance: known[owner]}}
		}
		u := units[owner]
		if u.ops = append(u.ops, op); op.Instance != owner || op.Action == plans.NoOp {
			continue
		}
		r.depth = max(r.depth, len(op.ConfiguredBlocks), len(op.StoredBlocks))
		switch {
		case op.Tainted:
		case op.Action == plans.Delete:
			u.Stage = instancedeps.RollDeletes
		default:
			u.Stage = instancedeps.RollChanges
		}
	}
	for _, u := range units {
		// An operation without a change only checks conditions, which count beside a change.
		if slices.ContainsFunc(u.ops, func(op *Operation) bool { return op.Action != plans.NoOp }) {
			r.units = append(r.units, u)
			for _, op := range u.ops {
				o.rolling[op] = true
			}
		}
	}
	slices.SortFunc(r.units, func(a, b *unit) int { return a.Compare(b.RollPlace) })
	return r
}

// addBatches divides a roll into batches, and has each wait for the one before.
func (o *Order) addBatches(r *roll) error {
	groups, err := o.groupsOf(r)
	if err != nil {
		return err
	}
	var batches [][]*unit
	for _, group := range groups {
		if last := len(batches) - 1; last >= 0 && len(batches[last])+len(group) <= r.Limit {
			batches[last] = append(batches[last], group...)
		} else {
			batches = append(batches, group)
		}
	}

	r.Batches = nil
	before := schedule.None
	for i, batch := range batches {
		var names []string
		var tasks []schedule.Task
		for _, u := range batch {
			names = append(names, u.Instance.String())
			for _, op := range u.ops {
				tasks = append(tasks, op.Task)
				o.schedule.Wait(op.Task, before, schedule.Wait{Blocks: true, Reason: "max_parallel puts it in the next batch"})
			}
		}
		r.Batches, before = append(r.Batches, names), join(o.schedule, fmt.Sprintf("batch %d of %s", i+1, r.Block), tasks...)
	}
	return nil
}

// Rolls returns the table's rolls with their batches, once the order is finished.
func (o *Order) Rolls() (rolls []instancedeps.Roll) {
	for _, r := range o.rolls {
		rolls = append(rolls, r.Roll)
	}
	return rolls
}
