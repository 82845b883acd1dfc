package schedule

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"
)

// naive is a schedule as a list of waits, on which every question takes a search.
type naive struct {
	joins []bool
	kept  []edge
}

func (n *naive) reaches(from, to Task, seen map[Task]bool) bool {
	if from == to || seen[from] {
		return from == to
	}
	seen[from] = true
	return slices.ContainsFunc(n.kept, func(e edge) bool { return e.from == from && n.reaches(e.on, to, seen) })
}

func (n *naive) closesLoop(e edge) bool { return n.reaches(e.on, e.from, map[Task]bool{}) }

func (n *naive) offer(e edge) {
	if !n.closesLoop(e) {
		n.kept = append(n.kept, e)
		return
	}
	for _, inner := range n.kept {
		if e.Splits && n.joins[e.on] && inner.from == e.on && e.on != e.from {
			part := e
			part.on, part.Blocks = inner.on, e.Blocks && inner.Blocks
			n.offer(part)
		}
	}
}

// end returns when a task ends and why it is blocked, if each takes the given time.
func (n *naive) end(t Task, takes []int, fails []bool) (end int, causes []string) {
	for _, e := range n.kept {
		if e.from == t {
			after, because := n.end(e.on, takes, fails)
			if end = max(end, after); e.Blocks {
				causes = append(causes, because...)
			}
		}
	}
	switch {
	case n.joins[t] || len(causes) > 0:
	case fails[t]:
		end, causes = end+takes[t], []string{fmt.Sprint(t)}
	default:
		end += takes[t]
	}
	return end, slices.Compact(slices.Sorted(slices.Values(causes)))
}

// draw returns a random schedule, and the waits that were put into it. A join has
// no yielding wait of its own, since a split takes a join as it then stands.
func draw(t *rapid.T, loops bool) (s *Schedule, joins []bool, waits []edge) {
	s = &Schedule{MaxCauses: 99}
	joins = rapid.SliceOfN(rapid.SampledFrom([]bool{false, false, true}), 2, 9).Draw(t, "joins")
	for i, join := range joins {
		map[bool]func(string) Task{false: s.Add, true: s.Join}[join](fmt.Sprint(i))
	}
	task := rapid.Map(rapid.IntRange(0, len(joins)-1), func(i int) Task { return Task(i) })
	for range rapid.IntRange(0, 20).Draw(t, "waits") {
		e := edge{task.Draw(t, "from"), task.Draw(t, "on"), Wait{Blocks: rapid.Bool().Draw(t, "blocks"), Splits: rapid.Bool().Draw(t, "splits")}}
		if !joins[e.from] {
			e.Yields = rapid.IntRange(0, 3).Draw(t, "yields")
		}
		if e.Yields > 0 || e.from > e.on || loops {
			waits = append(waits, e)
			s.Wait(e.from, e.on, e.Wait)
		}
	}
	return s, joins, waits
}

// check tries a law on a fixed series of schedules.
func check(law func(*rapid.T)) {
	cases := rapid.Custom(func(t *rapid.T) bool { law(t); return true })
	for seed := range 3000 {
		cases.Example(seed)
	}
}

// Each task ends at the time, and with the causes, that the naive schedule gives.
func TestRunsAsTheNaiveModel(t *testing.T) {
	check(func(rt *rapid.T) {
		s, joins, waits := draw(rt, false)
		takes := rapid.SliceOfN(rapid.IntRange(1, 9), len(joins), len(joins)).Draw(rt, "takes")
		fails := rapid.SliceOfN(rapid.SampledFrom([]bool{false, false, true}), len(joins), len(joins)).Draw(rt, "fails")
		model := &naive{joins: joins}
		slices.SortStableFunc(waits, func(a, b edge) int { return a.Yields - b.Yields })
		for _, e := range waits {
			model.offer(e)
		}
		if err := s.Resolve(); err != nil {
			t.Fatalf("%v in %v", err, waits)
		}

		ends := make([]int, len(joins))
		synctest.Test(t, func(*testing.T) {
			start := time.Now()
			s.Run(func(task Task, upstream Outcome) Result {
				if !upstream.Blocked {
					time.Sleep(time.Duration(takes[task])) // on the test's own clock
					if fails[task] {
						upstream = Failed(fmt.Sprint(task))
					}
				}
				ends[task] = int(time.Since(start))
				return Result{Outcome: upstream}
			})
		})
		for i, join := range joins {
			wantEnd, wantCauses := model.end(Task(i), takes, fails)
			got, ended := s.Ended(Task(i))
			if !ended || (!join && ends[i] != wantEnd) || got.Blocked != (len(wantCauses) > 0) || !slices.Equal(slices.Sorted(slices.Values(got.Causes)), wantCauses) {
				t.Fatalf("task %d ends at %d with %v, want %d with %v; joins %v, waits %v", i, ends[i], got, wantEnd, wantCauses, joins, waits)
			}
		}
	})
}

// Resolve fails exactly if the waits that do not yield have a loop, and names one.
func TestReportsTrueLoops(t *testing.T) {
	check(func(rt *rapid.T) {
		s, joins, waits := draw(rt, true)
		model := &naive{joins: joins, kept: slices.DeleteFunc(waits, func(e edge) bool { return e.Yields > 0 })}
		cycle, failed := errors.AsType[*CycleError](s.Resolve())
		if failed != slices.ContainsFunc(model.kept, model.closesLoop) {
			t.Fatalf("got %v for %v", cycle, model.kept)
		}
		for i := 0; failed && i < len(cycle.Loop); i++ {
			from, on := Task(cycle.Loop[i][0]-'0'), Task(cycle.Loop[(i+1)%len(cycle.Loop)][0]-'0')
			if !slices.ContainsFunc(model.kept, func(e edge) bool { return e.from == from && model.reaches(e.on, on, map[Task]bool{}) }) {
				t.Fatalf("%v is no loop of %v", cycle, model.kept)
			}
		}
	})
}

// Whatever tasks ask for as they run, all end, and no wait that does not yield is broken.
func TestRequestsNeverHang(t *testing.T) {
	check(func(rt *rapid.T) {
		s, joins, waits := draw(rt, false)
		asks := rapid.SliceOfN(rapid.IntRange(-1, len(joins)-1), len(joins), len(joins)).Draw(rt, "asks")
		if err := s.Resolve(); err != nil {
			t.Fatal(err)
		}
		s.MaxRunning = rapid.IntRange(1, 2).Draw(rt, "bound")
		for i := 0; i < len(joins); i += 2 {
			s.Bound(Task(i))
		}
		asked := make([]bool, len(joins))
		var running atomic.Int32
		s.Run(func(task Task, _ Outcome) Result {
			if task%2 == 0 {
				defer running.Add(-1)
				if n := running.Add(1); int(n) > s.MaxRunning {
					t.Errorf("%d tasks run under a bound of %d", n, s.MaxRunning)
				}
				runtime.Gosched()
			}
			for _, e := range waits {
				if _, ended := s.Ended(e.on); e.from == task && e.Yields == 0 && (!ended || (!joins[e.on] && s.ReadyAt(e.on) >= s.ReadyAt(task))) {
					t.Errorf("task %d ran before %d", task, e.on)
				}
			}
			if asked[task] {
				return Result{}
			}
			asked[task] = true
			return Result{Again: []Request{{On: Task(asks[task])}}}
		})
		for i := range joins {
			if _, ended := s.Ended(Task(i)); !ended {
				t.Fatalf("task %d never ended", i)
			}
		}
	})
}

// A request is kept at the cost of a wait that yields sooner, and passes on a failure.
func TestRequestOutranksAWeakerWait(t *testing.T) {
	var mu sync.Mutex
	var lines []string
	s := &Schedule{MaxCauses: 1, Log: func(line string) {
		mu.Lock()
		defer mu.Unlock()
		lines = append(lines, line)
	}}
	a, b := s.Add("a"), s.Add("b")
	s.Wait(b, a, Wait{Yields: 2, Reason: "it would like to"})
	if err := s.Resolve(); err != nil {
		t.Fatal(err)
	}
	asked := false
	s.Run(func(task Task, upstream Outcome) Result {
		switch {
		case task == b:
			return Result{Outcome: Failed("b")}
		case !asked:
			asked = true
			return Result{Again: []Request{{b, Wait{Blocks: true, Reason: "it must"}}}}
		}
		return Result{Outcome: upstream}
	})
	const want = `b waits for a: it would like to
a waits for b: it must
b stops waiting, to break a loop, for a: it would like to
a is skipped, because of: b`
	if got := strings.Join(lines, "\n"); got != want {
		t.Errorf("got the log\n%s\nwant\n%s", got, want)
	}
}

func TestCausesAreBounded(t *testing.T) {
	s := &Schedule{MaxCauses: 3}
	last := s.Add("last")
	for range 10 {
		s.Wait(last, s.Add("failing"), Wait{Blocks: true})
	}
	s.Run(func(task Task, upstream Outcome) Result {
		if task == last {
			return Result{Outcome: upstream}
		}
		return Result{Outcome: Failed(fmt.Sprint(task))}
	})
	if outcome, _ := s.Ended(last); len(outcome.Causes) != 3 {
		t.Errorf("got the causes %q, want three", outcome.Causes)
	}
}

func TestWaitThatGivesWayWhileRunningKeepsItsOtherParts(t *testing.T) {
	s := &Schedule{MaxCauses: 1}
	failing, asking, both, waiting := s.Add("failing"), s.Add("asking"), s.Join("both"), s.Add("waiting")
	s.Wait(both, failing, Wait{Blocks: true})
	s.Wait(both, asking, Wait{Blocks: true})
	s.Wait(waiting, both, Wait{Blocks: true, Yields: 2, Splits: true})
	if err := s.Resolve(); err != nil {
		t.Fatal(err)
	}
	s.Run(func(task Task, upstream Outcome) Result {
		if _, ended := s.Ended(waiting); task == asking && !ended {
			return Result{Again: []Request{{On: waiting}}}
		}
		return Result{Outcome: Outcome{Blocked: upstream.Blocked || task == failing}}
	})
	if outcome, _ := s.Ended(waiting); !outcome.Blocked {
		t.Error("the task ran, though a part of its wait that is in no loop had failed")
	}
}

func TestAGateStandsInForATaskInALoop(t *testing.T) {
	s := &Schedule{MaxCauses: 1}
	gate, first, gated := s.Add("gate"), s.Add("first"), s.Add("gated")
	s.Gate(gated, gate, "")
	s.Wait(gated, first, Wait{})
	s.Wait(first, gated, Wait{Blocks: true, Yields: 1, Splits: true})
	if err := s.Resolve(); err != nil || !slices.Equal(s.Awaited(first), []Task{gate}) {
		t.Errorf("the first task waits for %v: %v", s.Awaited(first), err)
	}
}
