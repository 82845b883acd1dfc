package lifecycle

import (
	"fmt"
	"slices"

	"github.com/hashicorp/terraform/internal/instancedeps"
	"github.com/hashicorp/terraform/internal/instancedeps/schedule"
	"github.com/hashicorp/terraform/internal/plans"
)

// RollError says that more instances must be under way at once than max_parallel allows.
type RollError struct {
	Roll      instancedeps.Roll
	Instances []string
	// Replaced names an instance that they all stand on, and that is replaced
	// destroy-first. Without one, Through may name another task that ties them together.
	Replaced, Through string
}

func (e *RollError) Error() string {
	return fmt.Sprintf("%d instances of %s must change at once", len(e.Instances), e.Roll.Block)
}

// group is the units that must share a batch, since each waits for a part of the
// others. Every other task that a unit waits for is a group without units.
type group struct {
	// units indexes the roll's, in order.
	units []int
	// awaited counts the waits for other groups that are yet to be sorted.
	awaited int
	waiters []*group
}

// groupsOf returns a roll's units in groups. Each group comes after those that it
// waits for, and otherwise by the place of its first unit.
func (o *Order) groupsOf(r *roll) (sorted [][]*unit, err error) {
	// The first task of a unit stands for all of them.
	unitOf := map[schedule.Task]int{}
	for i, u := range r.units {
		for _, op := range u.ops {
			unitOf[op.Task] = i
		}
	}
	next := func(task schedule.Task) []schedule.Task {
		awaited := o.schedule.Awaited(task)
		if i, ok := unitOf[task]; ok {
			for _, op := range r.units[i].ops[1:] {
				awaited = append(awaited, o.schedule.Awaited(op.Task)...)
			}
		}
		for j, other := range awaited {
			if i, ok := unitOf[other]; ok {
				awaited[j] = r.units[i].ops[0].Task
			}
		}
		return awaited
	}

	loops := &schedule.Components[schedule.Task]{Next: next}
	groups := map[*schedule.Component[schedule.Task]]*group{}
	var found []*schedule.Component[schedule.Task]
	groupOf := func(task schedule.Task) *group {
		loop := loops.Of(task)
		if groups[loop] == nil {
			groups[loop], found = &group{}, append(found, loop)
		}
		return groups[loop]
	}
	for i, u := range r.units {
		g := groupOf(u.ops[0].Task)
		g.units = append(g.units, i)
	}
	for i := 0; i < len(found); i++ {
		g := groups[found[i]]
		if len(g.units) > r.Limit {
			return nil, o.refuse(r, g, slices.DeleteFunc(slices.Clone(found[i].Members), func(task schedule.Task) bool { _, ok := unitOf[task]; return ok }))
		}
		for _, member := range found[i].Members {
			for _, task := range next(member) {
				if other := groupOf(task); other != g {
					g.awaited, other.waiters = g.awaited+1, append(other.waiters, g)
				}
			}
		}
	}

	// ready has the group to take next at its end, and those without units come first.
	var ready []*group
	lastFirst := func(a, b *group) int { return slices.Compare(b.units, a.units) }
	for _, loop := range found {
		if groups[loop].awaited == 0 {
			ready = append(ready, groups[loop])
		}
	}
	for slices.SortFunc(ready, lastFirst); len(ready) > 0; {
		g := ready[len(ready)-1]
		ready = ready[:len(ready)-1]
		for _, waiter := range g.waiters {
			if waiter.awaited--; waiter.awaited == 0 {
				at, _ := slices.BinarySearchFunc(ready, waiter, func(a, b *group) int { return lastFirst(a, b)*2 - 1 }) // after its equals
				ready = slices.Insert(ready, at, waiter)
			}
		}
		if len(g.units) > 0 {
			sorted = append(sorted, nil)
		}
		for _, i := range g.units {
			sorted[len(sorted)-1] = append(sorted[len(sorted)-1], r.units[i])
		}
	}
	return sorted, nil
}

// refuse describes a group that is too large. between has the other tasks in its loop.
func (o *Order) refuse(r *roll, g *group, between []schedule.Task) *RollError {
	err := &RollError{Roll: r.Roll}
	for _, i := range g.units {
		err.Instances = append(err.Instances, r.units[i].Instance.String())
	}
	slices.Sort(between)
	inLoop := func(op *Operation) bool { _, found := slices.BinarySearch(between, op.Task); return found }
	// Of several, the one with the fewest dependencies is where it all begins.
	var first *Operation
	for _, op := range o.Operations {
		if !op.Destroys && op.Action == plans.DeleteThenCreate && inLoop(op) && (first == nil || len(op.ConfiguredBlocks) < len(first.ConfiguredBlocks)) {
			first, err.Replaced = op, op.Instance.Name
		}
	}
	if i := slices.IndexFunc(between, func(task schedule.Task) bool { return !o.schedule.IsJoin(task) }); i >= 0 {
		err.Through = o.schedule.Name(between[i])
	}
	return err
}
