package lifecycle

import (
	"cmp"
	"slices"

	"github.com/hashicorp/terraform/internal/addrs"
	"github.com/hashicorp/terraform/internal/instancedeps"
	"github.com/hashicorp/terraform/internal/instancedeps/schedule"
	"github.com/hashicorp/terraform/internal/plans"
)

// Operation is the task that creates, updates, reads or destroys one object.
type Operation struct {
	Task schedule.Task
	Addr addrs.AbsResourceInstance
	// Instance is the address of Addr, and Object that of the object as it is
	// before the apply: the old one, for both halves of a replacement.
	Instance, Object instancedeps.Addr
	// Action is what is planned for the object, of which this may be one half.
	Action plans.Action
	// Destroys is set for the half that destroys or forgets. Late is set for one
	// that comes after the creates.
	Destroys, Late bool
	// Tainted is set if the instance's current object is.
	Tainted bool
	// NoPartOfRoll is set for an operation that touches only the state, or serves a check block.
	NoPartOfRoll bool
	// Provider is zero for an operation that needs none.
	Provider instancedeps.Addr

	// StoredBlocks is stock's list of dependencies for the object, after the
	// refresh. ConfiguredBlocks is the list that a create will store, or in a knot more.
	StoredBlocks, ConfiguredBlocks []addrs.ConfigResource
}

// writes reports whether the operation creates or updates a managed object.
func (op *Operation) writes() bool {
	return !op.Destroys && op.Action != plans.NoOp && op.Addr.Resource.Resource.Mode == addrs.ManagedResourceMode
}

func (op *Operation) destroysEarly() bool { return op.Destroys && !op.Late }

// removesEarly reports whether the operation is an early destroy that no create follows.
func (op *Operation) removesEarly() bool { return op.destroysEarly() && !op.Action.IsReplace() }

// Apply is what the order of an apply follows from.
type Apply struct {
	Table *instancedeps.Table
	// History is called only if something is destroyed or rolls, and may be called twice.
	History    func() *instancedeps.History
	Operations []*Operation
	// Prerequisites has the tasks of the table's other nodes that their readers must wait
	// for: providers, ephemeral instances and validations.
	Prerequisites map[instancedeps.Addr]schedule.Task
	// ProvidersReadChanges is set if a provider is configured from something that
	// the apply creates or updates.
	ProvidersReadChanges bool
	// Destroying is set for a plan that only destroys.
	Destroying bool
	// ByBlock is set where every operation waits for the whole blocks that stock has it
	// wait for, so that no instance has dependents of its own. StockOrder is set where
	// stock's graph gives all of the order, and only batches are to be added.
	ByBlock, StockOrder bool
}

// These are the values of [schedule.Wait.Yields], from the wait that is kept
// longest to the one that goes first.
const (
	// YieldsLast is for a wait without which a task may not have its values.
	YieldsLast = 1 + iota
	yieldsAcrossPhases
	// YieldsToRoll is for a wait that only a roll's batches can bring into a loop.
	YieldsToRoll
	yieldsToPhases
	yieldsInLoop
	yieldsToInstances
	yieldsToOrder
	// YieldsFirst is for a wait that is only a precaution.
	YieldsFirst
)

// Order is the waits that [AddWaits] has put into a schedule.
type Order struct {
	// Previews has, for each instance that is replaced destroy-first, a task that
	// is to look for errors in its configuration. If it fails, the old object stays.
	Previews map[instancedeps.Addr]schedule.Task

	Apply
	schedule *schedule.Schedule
	// creates is by Instance address, and destroys by Object address.
	creates, destroys map[instancedeps.Addr]*Operation
	reads             *layer
	rolls             []*roll
	// rolling has the operations that are in a batch.
	rolling map[*Operation]bool
}

// AddWaits gives each operation its waits, but for those that [Order.Finish] adds.
// The same apply always gives the same waits.
func AddWaits(s *schedule.Schedule, apply Apply) *Order {
	o := &Order{Apply: apply, schedule: s, creates: map[instancedeps.Addr]*Operation{}, destroys: map[instancedeps.Addr]*Operation{}, rolling: map[*Operation]bool{}}
	o.Operations = slices.SortedFunc(slices.Values(apply.Operations), func(a, b *Operation) int {
		return cmp.Or(a.Object.Compare(b.Object), cmp.Compare(a.phase(), b.phase()))
	})
	for _, op := range o.Operations {
		if op.Destroys {
			o.destroys[op.Object] = op
		} else {
			o.creates[op.Instance] = op
		}
	}
	if o.findRolls(); o.StockOrder {
		return o
	}
	o.followReads()
	if len(o.destroys) > 0 {
		history := apply.History()
		o.followUses(history)
		o.keepStockOrder(history)
	}
	return o
}

// Finish adds the waits that follow from all others, which must be in the schedule by
// now. The error is a [*RollError] or a [*schedule.CycleError].
func (o *Order) Finish() error {
	if len(o.rolls) > 0 {
		// No batch may go against a wait whose loss could destroy an object that is in use.
		if err := o.schedule.Settle(func(w schedule.Wait) bool { return w.Yields <= yieldsAcrossPhases || w.Yields == yieldsInLoop }); err != nil {
			return err
		}
	}
	for _, r := range o.rolls {
		if err := o.addBatches(r); err != nil {
			return err
		}
	}
	if !o.StockOrder {
		o.keepOldObjects()
	}
	return nil
}

func (op *Operation) phase() int {
	if op.Destroys {
		return 0
	}
	return 1
}

// Reads returns a task that ends once all that a node of the table reads is
// applied, and that is blocked if any of it is. It must be called before the
// schedule is resolved.
func (o *Order) Reads(node instancedeps.Addr) schedule.Task { return o.reads.beyond(node) }

// followReads orders the creates by the configuration.
func (o *Order) followReads() {
	needs := func(wanted func(instancedeps.Role) bool) instancedeps.Step {
		return func(addr instancedeps.Addr) (list []instancedeps.Addr) {
			if node := o.Table.Nodes[addr]; node != nil {
				for _, need := range node.Needs {
					if wanted(need.Role) {
						list = append(list, need.On)
					}
				}
			}
			return list
		}
	}
	graph := newGraph(needs(func(role instancedeps.Role) bool { return role != instancedeps.After }))
	o.reads = graph.layer(o.schedule, "what is read by ", func(addr instancedeps.Addr) schedule.Task {
		if task, ok := o.Prerequisites[addr]; ok {
			return task
		}
		if create := o.creates[addr]; create != nil || addr.Kind != instancedeps.Instance {
			return taskIf(create, func(*Operation) bool { return true })
		}
		return taskIf(o.destroys[instancedeps.Addr{Kind: instancedeps.Object, Name: addr.Name}], (*Operation).destroysEarly)
	})

	after := needs(func(role instancedeps.Role) bool { return role == instancedeps.After })
	for _, op := range o.Operations {
		if op.Destroys {
			continue
		}
		o.reads.await(op.Task, op.Instance, schedule.Wait{Blocks: true, Reason: "it reads that"})
		for _, module := range after(op.Instance) {
			o.schedule.Wait(op.Task, o.reads.from(module), schedule.Wait{Yields: yieldsToInstances, Splits: module.Kind == instancedeps.Common, Reason: "it picks that module instance by a computed key"})
		}
	}
}

// followUses orders the destroys, among themselves and against the creates, by the state.
func (o *Order) followUses(history *instancedeps.History) {
	used, users := newGraph(history.Uses), newGraph(history.UsedBy)
	readers := o.Table.Graph()
	destroys := func(wanted func(*Operation) bool) func(instancedeps.Addr) schedule.Task {
		return func(addr instancedeps.Addr) schedule.Task { return taskIf(o.destroys[addr], wanted) }
	}
	writes := func(addr instancedeps.Addr) schedule.Task { return taskIf(o.creates[addr], (*Operation).writes) }

	usedDestroys := used.layer(o.schedule, "the early destroys of what is used by ", destroys((*Operation).destroysEarly))
	usedWrites := used.layer(o.schedule, "the changes to what is used by ", writes)
	dependents := newGraph(instancedeps.Either(readers.Dependents, history.UsedBy))
	dependentWrites := dependents.layer(o.schedule, "the changes to what reads or uses ", writes)
	// These leave an old object in use until they are done.
	dependentMoves := dependents.layer(o.schedule, "the updates and create-first replacements of what reads or uses ", func(addr instancedeps.Addr) schedule.Task {
		return taskIf(o.creates[addr], func(op *Operation) bool { return op.Action == plans.Update || op.Action == plans.CreateThenDelete })
	})
	anyLate := slices.ContainsFunc(o.Operations, func(op *Operation) bool { return op.Late })

	// usersGone has an operation wait for the destroys of the objects that use a node.
	type selector struct {
		earlyOnly bool
		provider  instancedeps.Addr
		// Where apart is set, the replacements in a roll are taken alone, or left out.
		apart, rolling bool
	}
	layers := map[selector]*layer{}
	usersGone := func(op *Operation, node instancedeps.Addr) {
		await := func(s selector, wait schedule.Wait) {
			if s.apart = !op.Destroys && len(o.rolls) > 0; layers[s] == nil {
				layers[s] = users.layer(o.schedule, "the destroys of what uses ", destroys(func(user *Operation) bool {
					if s.apart && s.rolling != (o.rolling[user] && user.Action.IsReplace()) {
						return false
					}
					return (!s.earlyOnly || !user.Late) && (s.provider == instancedeps.Addr{} || s.provider == user.Provider)
				}))
			}
			wait.Blocks, wait.Reason = true, "that uses it"
			layers[s].await(op.Task, node, wait)
		}
		// A late object can use one that goes early, if its block no longer refers to
		// that one's. The wait goes against the phases, and so may close a loop.
		awaitFirmly := func(provider instancedeps.Addr) {
			await(selector{earlyOnly: !op.Late, provider: provider}, schedule.Wait{})
			if anyLate && op.destroysEarly() {
				await(selector{provider: provider}, schedule.Wait{Yields: yieldsAcrossPhases, Splits: true})
			}
		}
		// An update that waited for its users in several batches could never be made,
		// since the first batch needs it. It then goes ahead of them all.
		if !op.Destroys && len(o.rolls) > 0 {
			await(selector{earlyOnly: true, rolling: true}, schedule.Wait{Yields: YieldsToRoll})
		}
		if !o.ProvidersReadChanges {
			awaitFirmly(instancedeps.Addr{})
			return
		}
		// To destroy the user may take a provider that is configured from this very
		// change. As in stock, the order between two providers then gives way.
		await(selector{earlyOnly: !op.Destroys}, schedule.Wait{Yields: yieldsInLoop, Splits: true})
		if op.Provider != (instancedeps.Addr{}) {
			awaitFirmly(op.Provider)
		}
	}

	for _, op := range o.Operations {
		if op.Destroys {
			usersGone(op, op.Object)
		}
		if op.Late {
			o.schedule.Wait(op.Task, dependentMoves.from(op.Object), schedule.Wait{Blocks: true, Reason: "the object must outlive its last use"})
			o.schedule.Wait(op.Task, dependentWrites.from(op.Object), schedule.Wait{Blocks: true, Yields: yieldsInLoop, Splits: true, Reason: "it is destroyed last"})
			usedWrites.await(op.Task, op.Object, schedule.Wait{Blocks: true, Yields: yieldsInLoop, Splits: true, Reason: "it is destroyed last"})
		}
		if !op.writes() {
			continue
		}
		o.schedule.Wait(op.Task, taskIf(o.destroys[op.Object], (*Operation).destroysEarly), schedule.Wait{Blocks: true, Reason: "it replaces that"})
		usedDestroys.await(op.Task, op.Object, schedule.Wait{Yields: yieldsToPhases, Splits: true, Reason: "its old object uses that"})
		if op.Action == plans.Update {
			usersGone(op, op.Instance)
		}
	}
}

// taskIf returns the task of an operation, unless that is nil or not wanted.
func taskIf(op *Operation, wanted func(*Operation) bool) schedule.Task {
	if op == nil || !wanted(op) {
		return schedule.None
	}
	return op.Task
}
