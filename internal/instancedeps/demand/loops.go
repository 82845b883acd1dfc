package demand

import (
	"cmp"
	"slices"

	"github.com/hashicorp/terraform/internal/instancedeps"
	"github.com/hashicorp/terraform/internal/instancedeps/schedule"
)

// resolveLoops is called when nothing runs. It sets tasks that wait in a loop going again, or
// fails them, and reports whether there were any.
func (d *Driver) resolveLoops() bool {
	d.all = slices.DeleteFunc(d.all, func(t *task) bool { return t.ended && t.goal != sketch })
	var waiting, stale []*task
	for _, t := range d.all {
		if !t.ended {
			if waiting = append(waiting, t); t.examined != d.view {
				stale = append(stale, t)
			}
		}
	}
	// A task may be waiting for more than it still needs.
	if len(stale) > 0 {
		d.wake(stale)
		return true
	}

	loops := &schedule.Components[*task]{Next: awaited}
	seen := map[*schedule.Component[*task]]bool{}
	var stuck [][]*task
	for _, t := range waiting {
		if loop := loops.Of(t); !seen[loop] {
			seen[loop] = true
			// A loop that waits for another may come apart when that one does.
			if !slices.ContainsFunc(loop.Members, func(member *task) bool {
				return slices.ContainsFunc(awaited(member), func(on *task) bool { return loops.Of(on) != loop })
			}) {
				stuck = append(stuck, slices.SortedFunc(slices.Values(loop.Members), compareTasks))
			}
		}
	}
	var yielding []*task
	for _, loop := range stuck {
		var some []*task
		d.walk.Analyse(func() { some = d.yielding(loop) })
		if yielding = append(yielding, some...); len(some) == 0 {
			d.finish(loop[0], d.cycleError(loop))
		}
	}
	for _, t := range yielding {
		t.givesWay = true
	}
	d.wake(yielding)
	return len(waiting) > 0
}

func compareTasks(a, b *task) int { return cmp.Or(a.addr.Compare(b.addr), cmp.Compare(a.goal, b.goal)) }

func awaited(t *task) (tasks []*task) {
	for _, w := range t.waits {
		if !w.on.ended {
			tasks = append(tasks, w.on)
		}
	}
	return tasks
}

// wake has waiting tasks examined again.
func (d *Driver) wake(tasks []*task) {
	woken, left := map[*task]bool{}, map[*task]bool{}
	for _, t := range tasks {
		woken[t] = true
		for _, on := range awaited(t) {
			left[on] = true
		}
		t.waits, t.pending, d.woken = nil, 0, append(d.woken, t)
	}
	for on := range left {
		on.waiters = slices.DeleteFunc(on.waiters, func(t *task) bool { return woken[t] })
	}
}

func (t *task) isInstance() bool { return t.addr.Kind == instancedeps.Instance }

// yielding returns the tasks of a loop that may go on without what they wait for.
func (d *Driver) yielding(loop []*task) []*task {
	onlyDeciders := func(t *task) bool {
		return !slices.ContainsFunc(t.waits, func(w wait) bool { return !w.on.ended && w.need.Role != instancedeps.ThisRun })
	}
	instances := slices.DeleteFunc(slices.Clone(loop), func(t *task) bool { return !t.isInstance() })
	for _, mayYield := range []func(*task) bool{
		// These get no provider call, and can read each other as unknown.
		func(t *task) bool {
			return (d.describing || t.goal == sketch) && t.isInstance() && t.waits[0].need.On != instancedeps.Addr{}
		},
		func(t *task) bool { return t.goal == sketch && t.addr.IsGroup() },
		// So does one that is left out. That may be why its keys are unknown.
		func(t *task) bool {
			return t.isInstance() && t.waits[0].need.On != instancedeps.Addr{} && !d.upstream(t).None()
		},
		// A sibling cannot give its type to what it is made from.
		onlyDeciders,
		// Stock lets an instance name itself in depends_on or in a provisioner.
		func(t *task) bool {
			return len(instances) == 1 && t == instances[0] && !slices.ContainsFunc(loop, func(member *task) bool { return member.goal != plan || member.addr.Kind == instancedeps.Provider }) &&
				!slices.ContainsFunc(t.waits, func(w wait) bool { return !w.on.ended && (w.on == t || w.need.Role < instancedeps.Order) })
		},
		func(t *task) bool { return d.describing && t.goal != seek && !t.isInstance() },
	} {
		if some := slices.DeleteFunc(slices.Clone(loop), func(t *task) bool { return !mayYield(t) }); len(some) > 0 {
			return some
		}
	}
	return nil
}

// shortestLoop returns the waits by which the first task of a loop comes back to itself.
func shortestLoop(start *task) (path []wait) {
	type step struct {
		from *task
		wait wait
	}
	reached := map[*task]step{}
	for queue := []*task{start}; reached[start].from == nil; queue = queue[1:] {
		waits := slices.SortedFunc(slices.Values(queue[0].waits), func(a, b wait) int { return compareTasks(a.on, b.on) })
		for _, w := range waits {
			if _, seen := reached[w.on]; !seen && !w.on.ended {
				reached[w.on], queue = step{queue[0], w}, append(queue, w.on)
			}
		}
	}
	for t := start; len(path) == 0 || t != start; t = reached[t].from {
		path = append(path, reached[t].wait)
	}
	slices.Reverse(path)
	return path
}
