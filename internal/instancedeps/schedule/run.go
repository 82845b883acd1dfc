package schedule

import (
	"fmt"
	"slices"
	"strings"
	"sync"
)

// Outcome says how a task ended, or how those that it waited for did.
// The zero value is success.
type Outcome struct {
	// Blocked is set after a failure or a skip.
	Blocked bool
	// Causes names the failures behind it. A run that was stopped has none.
	Causes []string
}

// Failed returns the outcome of a task that fails, under the given name.
func Failed(name string) Outcome { return Outcome{Blocked: true, Causes: []string{name}} }

// And combines two outcomes, and keeps at most maxCauses causes.
func (o Outcome) And(other Outcome, maxCauses int) Outcome {
	o.Blocked = o.Blocked || other.Blocked
	for _, cause := range other.Causes {
		if len(o.Causes) < maxCauses && !slices.Contains(o.Causes, cause) {
			o.Causes = append(slices.Clip(o.Causes), cause)
		}
	}
	return o
}

// Result is what a task's function returns: its outcome or, if it is not ready
// after all, more waits. It is then called again when those are over.
type Result struct {
	Outcome
	Again []Request
}

// Request is a wait that a running task asks for. It always yields, if only after
// all others, so the task must check that what it waited for has [Schedule.Ended].
type Request struct {
	On Task
	Wait
}

// run is the state of a schedule that is running.
type run struct {
	*Schedule
	do   func(Task, Outcome) Result
	done sync.WaitGroup

	mu      sync.Mutex
	states  []state
	running int
	left    int
	// queued has the bound tasks that are ready, and bound counts those that run.
	queued []Task
	bound  int
	now    Time
}

// Time counts the calls of tasks that have returned.
type Time int

type state struct {
	// pending has the task's waits that are not over, and waiters those on it.
	pending int
	waiters []*edge
	// outcome is that of its waits so far and, once it has ended, its own.
	outcome Outcome
	ended   bool
	readyAt Time
}

// Run calls do for each task that is not a join, in a goroutine of its own, and
// returns when all have ended. do gets the outcome of the task's blocking waits.
// It is called for a blocked task too, which is skipped by returning that outcome.
// To limit parallelism is up to do.
func (s *Schedule) Run(do func(Task, Outcome) Result) {
	r := &run{Schedule: s, do: do, states: make([]state, len(s.tasks)), left: len(s.tasks)}
	s.run = r
	r.mu.Lock()
	var ready []Task
	for i := range s.tasks {
		for j := range s.tasks[i].waits {
			r.register(&s.tasks[i].waits[j])
		}
		if r.states[i].pending == 0 {
			ready = append(ready, Task(i))
		}
	}
	r.start(ready)
	r.mu.Unlock()
	r.done.Wait()
}

// Ended returns the outcome of a task of a running schedule, and whether it has
// ended. [None] has, and with success.
func (s *Schedule) Ended(t Task) (Outcome, bool) {
	if t == None {
		return Outcome{}, true
	}
	s.run.mu.Lock()
	defer s.run.mu.Unlock()
	return s.run.states[t].outcome, s.run.states[t].ended
}

// Now returns the time of a running schedule.
func (s *Schedule) Now() Time {
	s.run.mu.Lock()
	defer s.run.mu.Unlock()
	return s.run.now
}

// ReadyAt returns the time at which the waits of a task were last over. A join ends then.
func (s *Schedule) ReadyAt(t Task) Time {
	s.run.mu.Lock()
	defer s.run.mu.Unlock()
	return s.run.states[t].readyAt
}

func (r *run) register(e *edge) {
	r.log("waits for", *e)
	r.states[e.from].pending++
	r.states[e.on].waiters = append(r.states[e.on].waiters, e)
}

// start runs tasks whose waits are over. The caller holds the mutex.
func (r *run) start(ready []Task) {
	for {
		for ; len(ready) > 0; ready = ready[1:] {
			t := ready[0]
			switch r.states[t].readyAt = r.now; {
			case r.tasks[t].join:
				ready = append(ready, r.end(t, r.states[t].outcome)...)
			case r.tasks[t].bound:
				r.queued = append(r.queued, t)
			default:
				r.launch(t)
			}
		}
		for ; len(r.queued) > 0 && r.bound < max(r.MaxRunning, 1); r.queued = r.queued[1:] {
			r.bound++
			r.launch(r.queued[0])
		}
		if r.running > 0 || r.left == 0 {
			return
		}
		ready = r.giveWay()
	}
}

func (r *run) launch(t Task) {
	upstream := r.states[t].outcome
	r.running++
	r.done.Go(func() { r.perform(t, upstream) })
}

func (r *run) perform(t Task, upstream Outcome) {
	result := r.do(t, upstream)
	if r.Log != nil && upstream.Blocked && result.Blocked {
		r.Log(fmt.Sprintf("%s is skipped, because of: %s", r.tasks[t].name, strings.Join(upstream.Causes, ", ")))
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.running--
	if r.now++; r.tasks[t].bound {
		r.bound--
	}
	if len(result.Again) == 0 {
		r.start(r.end(t, result.Outcome))
		return
	}
	for _, request := range result.Again {
		request.Yields = max(request.Yields, 1)
		r.add(&edge{t, request.On, request.Wait})
	}
	var ready []Task
	if r.states[t].pending == 0 {
		ready = append(ready, t)
	}
	r.start(ready)
}

// add gives a task that is not running one more wait, which may be over already.
func (r *run) add(e *edge) {
	switch {
	case e.on == None:
	case r.states[e.on].ended:
		r.pass(e)
	default:
		r.register(e)
	}
}

// end notes a task's outcome, and returns the tasks that it was the last to hold up.
func (r *run) end(t Task, outcome Outcome) (ready []Task) {
	s := &r.states[t]
	s.outcome, s.ended = outcome, true
	r.left--
	for _, e := range s.waiters {
		r.pass(e)
		if r.states[e.from].pending--; r.states[e.from].pending == 0 {
			ready = append(ready, e.from)
		}
	}
	s.waiters = nil
	return ready
}

func (r *run) pass(e *edge) {
	if waiter := &r.states[e.from]; e.Blocks {
		waiter.outcome = waiter.outcome.And(r.states[e.on].outcome, r.MaxCauses)
	}
}

// giveWay is called when nothing runs and tasks are left, which only a [Request]
// can bring about. In each loop it drops the waits that are the first to yield,
// or splits them, and it returns the tasks that this sets free.
//
// To look for a loop at each request would take a search each time. This takes
// one, and costs the tasks in the loop only a later start.
func (r *run) giveWay() (ready []Task) {
	loops := &Components[Task]{Next: func(t Task) (waiting []Task) {
		for _, e := range r.states[t].waiters {
			waiting = append(waiting, e.from)
		}
		return waiting
	}}
	first := map[*Component[Task]]int{}
	for i := range r.states {
		for _, e := range r.states[i].waiters {
			if loop := loops.Of(e.on); loop == loops.Of(e.from) {
				first[loop] = max(first[loop], e.Yields)
			}
		}
	}
	var dropped []*edge
	for i := range r.states {
		r.states[i].waiters = slices.DeleteFunc(r.states[i].waiters, func(e *edge) bool {
			if loop := loops.Of(e.on); loop != loops.Of(e.from) || e.Yields < first[loop] {
				return false
			}
			dropped = append(dropped, e)
			return true
		})
	}
	added := map[edge]bool{}
	for _, e := range dropped {
		r.log("stops waiting, to break a loop, for", *e)
		for part := range r.partsOf(*e) {
			if !added[part] {
				added[part] = true
				r.add(&part)
			}
		}
	}
	for _, e := range dropped {
		if r.states[e.from].pending--; r.states[e.from].pending == 0 {
			ready = append(ready, e.from)
		}
	}
	return ready
}
