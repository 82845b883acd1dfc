// Package schedule runs tasks in parallel, each after those that it waits for.
//
// It knows nothing of Terraform. A caller adds tasks and waits, calls
// [Schedule.Resolve] once, and then [Schedule.Run]. It promises that:
//
//   - a task starts as soon as all that it waits for has ended and its bound allows, and no sooner;
//   - every task ends, whatever fails, and whatever waits tasks add as they run;
//   - Resolve drops the same waits on every run;
//   - time and memory are linear in the tasks and waits, except inside a loop of
//     waits, where each one that may give way takes a search.
package schedule

import (
	"fmt"
	"iter"
)

// Task is one piece of work, or a join.
type Task int32

// None stands for no task. A wait for it is no wait.
const None Task = -1

// Wait says how one task follows another.
type Wait struct {
	// Blocks makes the task be skipped if the other fails or is skipped.
	// Without it the wait only gives order.
	Blocks bool
	// Yields, if above zero, lets the wait be dropped where it would close a
	// loop. Of the waits in one loop, that with the highest number goes.
	Yields int
	// Splits is for a yielding wait on a join. In a loop, the task goes on waiting
	// for as much of the join as it can, where otherwise it would let go of it all.
	Splits bool
	// Reason completes the sentence "The task waits for the other, because ...".
	Reason string
}

// Schedule is a set of tasks and their waits. The zero value is empty. Until it
// runs, it is not safe for concurrent use.
type Schedule struct {
	// Log, if not nil, is told of each wait that is kept or dropped, and of each skip.
	Log func(line string)
	// MaxCauses bounds the causes of one skip, whose total would otherwise grow
	// with the product of failures and skips.
	MaxCauses int
	// MaxRunning bounds how many of the tasks that were given to [Schedule.Bound] run at
	// once. The others of them start in the order in which they became ready.
	MaxRunning int

	tasks []task
	// gates has the task that was given to [Schedule.Gate] for another.
	gates map[Task]Task
	// yielding has the yielding waits until Resolve has decided on them.
	yielding []edge
	run      *run
}

type task struct {
	name  string
	join  bool
	bound bool
	waits []edge
}

type edge struct {
	from, on Task
	Wait
}

// Add returns a new task. The name is for logs and errors.
func (s *Schedule) Add(name string) Task {
	s.tasks = append(s.tasks, task{name: name})
	return Task(len(s.tasks) - 1)
}

// Join returns a new task that does no work. It ends when all that it waits for
// has ended, and passes on any skip. N tasks that must each follow the same M
// others take N + M waits through a join.
func (s *Schedule) Join(name string) Task {
	t := s.Add(name)
	s.tasks[t].join = true
	return t
}

// Bound puts a task under MaxRunning. It is for those that would only queue for
// something else if they started, each with a goroutine's stack.
func (s *Schedule) Bound(t Task) { s.tasks[t].bound = true }

// Wait has one task follow another.
func (s *Schedule) Wait(t, on Task, w Wait) {
	switch e := (edge{t, on, w}); {
	case on == None:
	case w.Yields > 0:
		s.yielding = append(s.yielding, e)
	default:
		s.keep(e)
	}
}

// Gate is [Schedule.Wait] for a wait that blocks and does not yield, at most once for each task.
// A blocking wait for that task which splits, and would close a loop, is then for the gate instead.
func (s *Schedule) Gate(t, gate Task, reason string) {
	if s.gates == nil {
		s.gates = map[Task]Task{}
	}
	s.gates[t] = gate
	s.Wait(t, gate, Wait{Blocks: true, Reason: reason})
}

func (s *Schedule) keep(e edge) { s.tasks[e.from].waits = append(s.tasks[e.from].waits, e) }

// Name returns the name that a task was added with.
func (s *Schedule) Name(t Task) string { return s.tasks[t].name }

func (s *Schedule) IsJoin(t Task) bool { return s.tasks[t].join }

// Awaited returns a new list of the tasks that one is sure to wait for. That leaves
// out the yielding waits that are yet to be decided on.
func (s *Schedule) Awaited(t Task) (awaited []Task) {
	for _, e := range s.tasks[t].waits {
		awaited = append(awaited, e.on)
	}
	return awaited
}

// Blockers returns a function that lists the tasks whose failure would skip a
// given one directly, by the waits so far.
func (s *Schedule) Blockers() func(Task) []Task {
	blockers := make([][]Task, len(s.tasks))
	for e := range s.edges() {
		if e.Blocks {
			blockers[e.from] = append(blockers[e.from], e.on)
		}
	}
	return func(t Task) []Task { return blockers[t] }
}

// partsOf yields the waits that a wait splits into: one for each wait of its join.
func (s *Schedule) partsOf(e edge) iter.Seq[edge] {
	return func(yield func(edge) bool) {
		if !e.Splits || !s.tasks[e.on].join {
			return
		}
		for _, inner := range s.tasks[e.on].waits {
			part := e
			if part.on, part.Blocks = inner.on, e.Blocks && inner.Blocks; !yield(part) {
				return
			}
		}
	}
}

func (s *Schedule) edges() iter.Seq[edge] {
	return func(yield func(edge) bool) {
		for i := range s.tasks {
			for _, e := range s.tasks[i].waits {
				if !yield(e) {
					return
				}
			}
		}
		for _, e := range s.yielding {
			if !yield(e) {
				return
			}
		}
	}
}

func (s *Schedule) log(verb string, e edge) {
	if s.Log != nil {
		s.Log(fmt.Sprintf("%s %s %s: %s", s.tasks[e.from].name, verb, s.tasks[e.on].name, e.Reason))
	}
}
