package schedule

import (
	"cmp"
	"iter"
	"slices"
	"strings"
)

// CycleError is a loop of waits of which none yields.
type CycleError struct {
	// Loop names the tasks, without the joins. Each waits for the next, and the
	// last for the first.
	Loop []string
}

func (e *CycleError) Error() string { return "Cycle: " + strings.Join(e.Loop, ", ") }

// Resolve decides on the yielding waits. It takes those with the lowest number
// first, and equal ones in the order in which they were added, and drops each one
// that would close a loop. It returns a [*CycleError] if a loop is left even so.
func (s *Schedule) Resolve() error { return s.Settle(func(Wait) bool { return true }) }

// Settle is [Schedule.Resolve] for some of the yielding waits, which thus win over
// the others and over any that are added later.
func (s *Schedule) Settle(now func(Wait) bool) error {
	next := make([][]Task, len(s.tasks))
	for e := range s.edges() {
		next[e.from] = append(next[e.from], e.on)
	}
	r := resolver{Schedule: s, behindAll: map[Task][]Task{}, loops: &Components[Task]{Next: func(t Task) []Task { return next[t] }}}
	firm := &Components[Task]{Next: r.awaitedInLoop}
	for i := range s.tasks {
		if t := Task(i); slices.Contains(r.awaitedInLoop(t), t) || (len(r.loops.Of(t).Members) > 1 && len(firm.Of(t).Members) > 1) {
			return r.cycleThrough(t)
		}
	}

	slices.SortStableFunc(s.yielding, func(a, b edge) int { return cmp.Compare(a.Yields, b.Yields) })
	s.yielding = slices.DeleteFunc(s.yielding, func(e edge) bool {
		if now(e.Wait) {
			r.offer(e, nil)
		}
		return now(e.Wait)
	})
	return nil
}

type resolver struct {
	*Schedule
	// loops has the components with every yielding wait in place. A wait between
	// two of them can close no loop, so only those inside one need a search.
	loops *Components[Task]
	// searches holds while no wait is added inside a component.
	searches map[Task]*search
	// behindAll caches [resolver.awaitedByAll].
	behindAll map[Task][]Task
}

// awaitedByAll lists some tasks that each part of a join waits for. If one of them closes a
// loop then every part does, so N waits on a join of M parts need not be split to learn that.
func (r *resolver) awaitedByAll(join Task) []Task {
	shared, ok := r.behindAll[join]
	if !ok {
		counts, parts := map[Task]int{}, r.tasks[join].waits
		for _, part := range parts {
			for _, t := range slices.Compact(slices.Sorted(slices.Values(r.awaitedInLoop(part.on)))) {
				if counts[t]++; counts[t] == len(parts) && r.loops.Of(t) == r.loops.Of(join) {
					shared = append(shared, t)
				}
			}
		}
		r.behindAll[join] = shared
	}
	return shared
}

// awaitedInLoop lists what a task waits for in its own component, by the kept waits.
func (r *resolver) awaitedInLoop(t Task) (awaited []Task) {
	for _, e := range r.tasks[t].waits {
		if r.loops.Of(e.on) == r.loops.Of(t) {
			awaited = append(awaited, e.on)
		}
	}
	return awaited
}

// offer keeps a yielding wait, or as much of it as closes no loop. seen has the
// parts of a split wait that were offered already.
func (r *resolver) offer(e edge, seen map[edge]bool) {
	switch {
	case r.loops.Of(e.from) != r.loops.Of(e.on):
		r.keep(e)
		delete(r.behindAll, e.from)
	case e.Splits && r.tasks[e.on].join && e.on != e.from:
		if slices.ContainsFunc(r.awaitedByAll(e.on), func(t Task) bool { return r.reaches(t, e.from) }) {
			r.log("cannot wait, without a loop, for", e)
			return
		}
		r.offerParts(r.partsOf(e), seen)
	case r.reaches(e.on, e.from):
		r.log("cannot wait, without a loop, for", e)
		if gate, ok := r.gates[e.on]; ok && e.Splits && e.Blocks {
			r.offerParts(slices.Values([]edge{{e.from, gate, e.Wait}}), seen)
		}
	default:
		r.keep(e)
		r.searches = nil
		delete(r.behindAll, e.from)
	}
}

func (r *resolver) offerParts(parts iter.Seq[edge], seen map[edge]bool) {
	if seen == nil {
		seen = map[edge]bool{}
	}
	for part := range parts {
		if !seen[part] {
			seen[part] = true
			r.offer(part, seen)
		}
	}
}

// search goes breadth first from one task, only as far as it has been asked to.
// Many waits on one task thus share the cost of a single search.
type search struct {
	// from has the task by which each one was reached.
	from  map[Task]Task
	queue []Task
}

func (s *search) find(wanted Task, next func(Task) []Task) bool {
	for ; ; s.queue = s.queue[1:] {
		if _, found := s.from[wanted]; found || len(s.queue) == 0 {
			return found
		}
		for _, t := range next(s.queue[0]) {
			if _, seen := s.from[t]; !seen {
				s.from[t], s.queue = s.queue[0], append(s.queue, t)
			}
		}
	}
}

func (r *resolver) reaches(from, to Task) bool {
	if r.searches == nil {
		r.searches = map[Task]*search{}
	}
	if r.searches[from] == nil {
		r.searches[from] = &search{from: map[Task]Task{from: None}, queue: []Task{from}}
	}
	return r.searches[from].find(to, r.awaitedInLoop)
}

// cycleThrough returns a shortest loop through a task that is in one.
func (r *resolver) cycleThrough(start Task) *CycleError {
	s := &search{from: map[Task]Task{}, queue: []Task{start}}
	s.find(start, r.awaitedInLoop)
	err := &CycleError{}
	for t, more := start, true; more; more = t != start {
		if t = s.from[t]; !r.tasks[t].join {
			err.Loop = append(err.Loop, r.tasks[t].name)
		}
	}
	slices.Reverse(err.Loop)
	return err
}
