package lifecycle

import (
	"maps"
	"slices"

	"github.com/hashicorp/terraform/internal/addrs"
	"github.com/hashicorp/terraform/internal/instancedeps"
	"github.com/hashicorp/terraform/internal/instancedeps/schedule"
	"github.com/hashicorp/terraform/internal/plans"
)

// Stock orders whole blocks, and working configurations rely on two effects of that
// which no reference between instances explains. Both are kept, as order only.
//
// When a key is renamed in two chained blocks, the old dependent is destroyed before
// the new one is made. If both stand for one DNS record, any other order fails.
//
// And subnet.vpc_id = cidr[0].vpc_id is a known way to say that subnets must go
// before any cidr, cidr[1] included.

// scope is a block as stock's rules see it from another: in the same module
// instance if both are in one module, and otherwise in every module instance.
// It is a Resource address in the first case, and a Block address in the second.
type scope = instancedeps.Addr

func (op *Operation) scopeOf(block addrs.ConfigResource) scope {
	return instancedeps.StateObject{Addr: op.Addr}.Whole(block)
}

// scopes returns the two that hold the operation's own block.
func (op *Operation) scopes() []scope {
	return []scope{instancedeps.ResourceAddr(op.Addr.ContainingResource()), instancedeps.BlockAddr(op.Addr.ConfigResource())}
}

func (o *Order) keepStockOrder(history *instancedeps.History) {
	o.destroyDependentBlocksFirst(history)
	if slices.ContainsFunc(o.Operations, (*Operation).removesEarly) {
		o.removeBeforeCreating()
	}
}

// destroyDependentBlocksFirst has a destroy wait for those of each block that
// depends on its own, unless an object of that block uses it. The records then say
// which, and the others need not be waited for.
//
// If that block is to read the object's replacement, the wait is the first to give
// way. Its old objects would otherwise go before what their successors need exists.
func (o *Order) destroyDependentBlocksFirst(history *instancedeps.History) {
	dependents := map[scope]map[scope]*gathered{}
	for _, op := range o.Operations {
		if !op.Destroys {
			continue
		}
		own := instancedeps.BlockAddr(op.Addr.ConfigResource())
		for _, block := range op.StoredBlocks {
			on := op.scopeOf(block)
			if dependents[on] == nil {
				dependents[on] = map[scope]*gathered{}
			}
			if dependents[on][own] == nil {
				dependents[on][own] = &gathered{name: "the destroys in " + own.Name}
			}
			dependents[on][own].add(op.Task)
		}
	}
	objects := map[scope][]instancedeps.Addr{}
	for object, applied := range history.Objects {
		block := instancedeps.BlockAddr(applied.Addr.ConfigResource())
		objects[block] = append(objects[block], object)
	}
	instances := map[scope][]instancedeps.Addr{}
	for _, op := range o.Operations {
		if block := instancedeps.BlockAddr(op.Addr.ConfigResource()); !op.Destroys && op.Action == plans.DeleteThenCreate {
			instances[block] = append(instances[block], op.Instance)
		}
	}
	usedBy, readBy := map[scope]instancedeps.Reached{}, map[scope]instancedeps.Reached{}
	for _, op := range o.Operations {
		if !op.Destroys || op.Addr.Resource.Resource.Mode != addrs.ManagedResourceMode {
			continue
		}
		for _, own := range op.scopes() {
			for _, block := range slices.SortedFunc(maps.Keys(dependents[own]), instancedeps.Addr.Compare) {
				if usedBy[block] == nil {
					usedBy[block] = instancedeps.Closure(history.Uses, objects[block]...)
					readBy[block] = instancedeps.Closure(o.reads.step, instances[block]...)
				}
				wait := schedule.Wait{Yields: yieldsToInstances, Reason: "that block depends on its own"}
				if op.Action == plans.DeleteThenCreate && readBy[block].Has(op.Instance) {
					wait.Yields, wait.Splits = YieldsFirst, true
				}
				if !usedBy[block].Has(op.Object) {
					o.schedule.Wait(op.Task, dependents[own][block].task(o.schedule), wait)
				}
			}
		}
	}
}

// gathered is a list of tasks, which gets a join only if something waits for it.
// Nil is empty.
type gathered struct {
	name   string
	tasks  []schedule.Task
	joined bool
}

func (g *gathered) add(tasks ...schedule.Task) { g.tasks = append(g.tasks, tasks...) }

func (g *gathered) task(s *schedule.Schedule) schedule.Task {
	if g == nil {
		return schedule.None
	}
	if !g.joined {
		g.tasks, g.joined = []schedule.Task{join(s, g.name, g.tasks...)}, true
	}
	return g.tasks[0]
}

// byScope gathers tasks under scopes.
type byScope struct {
	name  string
	lists map[scope]*gathered
}

func (b byScope) add(task schedule.Task, scopes ...scope) {
	for _, s := range scopes {
		if b.lists[s] == nil {
			b.lists[s] = &gathered{name: b.name + s.Name}
		}
		b.lists[s].add(task)
	}
}

// removeBeforeCreating has a create wait for the instances that are removed for
// good, wherever stock would. In stock a create follows the destroys of all that
// depends on its block, and of the blocks that its old object depends on, with their
// dependents. It also follows every create upstream, and so whatever those follow.
func (o *Order) removeBeforeCreating() {
	gather := func(name string) byScope { return byScope{name, map[scope]*gathered{}} }
	// Stock's list is transitive, so "above" needs no walk. aboveAny has each removal
	// under the Block address, whichever module instance it is in.
	in, above, aboveAny := gather("the removals in "), gather("the removals that depend on "), gather("the removals that depend on any of ")
	destroyed := map[scope]bool{}
	for _, op := range o.Operations {
		if op.destroysEarly() {
			for _, own := range op.scopes() {
				destroyed[own] = true
			}
		}
		if op.removesEarly() {
			in.add(op.Task, op.scopes()...)
			for _, block := range op.StoredBlocks {
				above.add(op.Task, op.scopeOf(block))
				aboveAny.add(op.Task, instancedeps.BlockAddr(block))
			}
		}
	}
	dependents := func(op *Operation, block addrs.ConfigResource) []schedule.Task {
		s, whole := op.scopeOf(block), instancedeps.BlockAddr(block)
		if s == whole {
			return []schedule.Task{aboveAny.lists[whole].task(o.schedule)}
		}
		return []schedule.Task{above.lists[s].task(o.schedule), above.lists[whole].task(o.schedule)}
	}

	first := gather("the removals before the changes in ")
	for _, op := range o.Operations {
		if op.Destroys || op.Action == plans.NoOp {
			continue
		}
		tasks := dependents(op, op.Addr.ConfigResource())
		for _, block := range op.StoredBlocks {
			if s := op.scopeOf(block); destroyed[s] {
				tasks = append(append(tasks, in.lists[s].task(o.schedule)), dependents(op, block)...)
			}
		}
		for _, task := range tasks {
			first.add(task, op.scopes()...)
		}
	}
	joins := map[scope]schedule.Task{}
	for _, op := range o.Operations {
		if op.Destroys || op.Action == plans.NoOp {
			continue
		}
		own := op.scopes()[0]
		if _, ok := joins[own]; !ok {
			tasks := []schedule.Task{first.lists[own].task(o.schedule)}
			for _, block := range op.ConfiguredBlocks {
				tasks = append(tasks, first.lists[op.scopeOf(block)].task(o.schedule))
			}
			joins[own] = join(o.schedule, "the removals that stock puts before "+own.Name, tasks...)
		}
		o.schedule.Wait(op.Task, joins[own], schedule.Wait{Yields: yieldsToInstances, Splits: true, Reason: "that may free a name which it takes"})
	}
}
