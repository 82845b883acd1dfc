package lifecycle

import (
	"slices"

	"github.com/hashicorp/terraform/internal/instancedeps"
	"github.com/hashicorp/terraform/internal/instancedeps/schedule"
)

// graph is one direction of the table or of the records. It may have loops: a
// provisioner can read its own resource, and after a targeted run two records can
// name each other.
type graph struct {
	step  instancedeps.Step
	loops *schedule.Components[instancedeps.Addr]
}

type component = schedule.Component[instancedeps.Addr]

func newGraph(step instancedeps.Step) *graph {
	sorted := func(addr instancedeps.Addr) []instancedeps.Addr {
		return slices.SortedFunc(slices.Values(step(addr)), instancedeps.Addr.Compare)
	}
	return &graph{step: sorted, loops: &schedule.Components[instancedeps.Addr]{Next: step}}
}

// layer mirrors a graph with joins, so that one wait can stand for all the tasks of
// one kind that a node reaches, at any distance. That carries order across
// unchanged instances, which have no task, and keeps the number of waits linear.
// Joins are made when first asked for.
type layer struct {
	*graph
	schedule *schedule.Schedule
	// name starts the name of each join, and taskOf gives a node's own task, if any.
	name   string
	taskOf func(instancedeps.Addr) schedule.Task

	beyonds, froms map[*component]schedule.Task
}

func (g *graph) layer(s *schedule.Schedule, name string, taskOf func(instancedeps.Addr) schedule.Task) *layer {
	return &layer{graph: g, schedule: s, name: name, taskOf: taskOf, beyonds: map[*component]schedule.Task{}, froms: map[*component]schedule.Task{}}
}

// beyond stands for the tasks that a node reaches, outside any loop that it is in.
func (l *layer) beyond(node instancedeps.Addr) schedule.Task {
	schedule.BottomUp(node, l.leaving, func(node instancedeps.Addr, next []instancedeps.Addr) {
		parts := make([]schedule.Task, len(next))
		for i, other := range next {
			parts[i] = l.from(other)
		}
		l.beyonds[l.loops.Of(node)] = join(l.schedule, l.name+node.Name, parts...)
	})
	return l.beyonds[l.loops.Of(node)]
}

// leaving lists the steps that lead out of a node's loop, unless beyond has its answer.
func (l *layer) leaving(node instancedeps.Addr) (next []instancedeps.Addr, fresh bool) {
	c := l.loops.Of(node)
	if _, done := l.beyonds[c]; done {
		return nil, false
	}
	for _, member := range c.Members {
		for _, other := range l.step(member) {
			if l.loops.Of(other) != c {
				next = append(next, other)
			}
		}
	}
	return next, true
}

// from stands for a node's own task, and all that the node reaches.
func (l *layer) from(node instancedeps.Addr) schedule.Task {
	c := l.loops.Of(node)
	task, ok := l.froms[c]
	if !ok {
		parts := []schedule.Task{l.beyond(node)}
		for _, member := range c.Members {
			parts = append(parts, l.taskOf(member))
		}
		task = join(l.schedule, node.Name+" and "+l.name+"it", parts...)
		l.froms[c] = task
	}
	return task
}

// await has a task wait for all that a node reaches. Inside a loop it waits for its
// nearest neighbours, as far as that can be done.
func (l *layer) await(task schedule.Task, node instancedeps.Addr, wait schedule.Wait) {
	l.schedule.Wait(task, l.beyond(node), wait)
	c := l.loops.Of(node)
	if len(c.Members) == 1 {
		return
	}
	within := func(addr instancedeps.Addr) []instancedeps.Addr {
		return slices.DeleteFunc(l.step(addr), func(next instancedeps.Addr) bool { return l.loops.Of(next) != c })
	}
	wait.Yields = max(wait.Yields, yieldsInLoop)
	for _, neighbour := range instancedeps.Neighbours(within, node, func(addr instancedeps.Addr) bool { return l.taskOf(addr) != schedule.None }) {
		l.schedule.Wait(task, l.taskOf(neighbour), wait)
	}
}

// join returns a task that ends when all the given ones have, and is blocked if any
// is. It adds one to the schedule only for two or more.
func join(s *schedule.Schedule, name string, parts ...schedule.Task) schedule.Task {
	slices.Sort(parts)
	if parts = slices.Compact(parts); len(parts) > 0 && parts[0] == schedule.None {
		parts = parts[1:]
	}
	switch len(parts) {
	case 0:
		return schedule.None
	case 1:
		return parts[0]
	}
	task := s.Join("(" + name + ")")
	for _, part := range parts {
		s.Wait(task, part, schedule.Wait{Blocks: true, Reason: "that is part of it"})
	}
	return task
}
