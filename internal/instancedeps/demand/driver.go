package demand

import (
	"github.com/zclconf/go-cty/cty"

	"github.com/hashicorp/terraform/internal/addrs"
	"github.com/hashicorp/terraform/internal/instancedeps"
	"github.com/hashicorp/terraform/internal/instancedeps/analysis"
	"github.com/hashicorp/terraform/internal/instancedeps/planned"
	"github.com/hashicorp/terraform/internal/instances"
	"github.com/hashicorp/terraform/internal/tfdiags"
)

// Walk is what a driver has the plan walk do. Only Plan and Configure run beside other calls.
type Walk interface {
	// Analyse calls f with the walk's mutex held, and the analysis in the driver's view.
	Analyse(f func())
	// NextView starts a new view.
	NextView()
	Expander() *instances.Expander
	IsOverridden(module addrs.ModuleInstance) bool
	// Owns reports whether a provider, a named value or an instance is the driver's to see
	// to. Any other has been seen to already.
	Owns(node instancedeps.Addr) bool
	// Providers lists those of an instance's objects.
	Providers(instance addrs.AbsResourceInstance) []instancedeps.Addr
	// AddProvider puts a provider configuration into the table. It is called within Analyse.
	AddProvider(provider instancedeps.Addr)

	// Expand gives a resource or module call its keys, and Import a block its imports.
	Expand(expansion planned.Expansion) tfdiags.Diagnostics
	Import(block addrs.ConfigResource) tfdiags.Diagnostics
	// Check returns the errors in a named value and its guards that must stop the run.
	Check(value analysis.NamedValue) tfdiags.Diagnostics
	// Sketch returns an outcome with a stand-in, and has no other effect.
	Sketch(instance addrs.AbsResourceInstance) *planned.Outcome
	// Plan and Configure return a function that does the job in the present view. The
	// value is what others read of the instance.
	Plan(job Job) func() (cty.Value, tfdiags.Diagnostics)
	Configure(provider instancedeps.Addr, needed bool) func() (cty.Value, tfdiags.Diagnostics)
}

// Job is an instance that is ready to be planned, with its deposed objects.
type Job struct {
	Instance addrs.AbsResourceInstance
	// Found is nil for an instance that is in the state alone.
	Found *analysis.Instance
	// Upstream has the blockers that it inherits.
	Upstream planned.Blockers
	// Needed is false if it is to get a stand-in, and no provider call.
	Needed bool
}

// Options says how a driver works.
type Options struct {
	// Parallelism bounds the jobs that run at once.
	Parallelism int
	// Sketches is set if some instances may turn out not to be needed.
	Sketches bool
}

// Driver plans the instances of the blocks that are [planned.Block.OnDemand].
type Driver struct {
	Options
	walk     Walk
	analysis *analysis.Analysis
	// describing is set once all that is needed is planned. Whatever is asked for
	// after that gets its place in the table and a stand-in.
	describing bool

	tasks map[key]*task
	// all has the tasks in the order in which they were asked for.
	all []*task
	// These queues have the tasks that are to be examined, those that the driver's own
	// goroutine is to carry out, and those that wait for another goroutine.
	woken, steps, jobs []*task
	running            int
	results            chan result
	// view counts the views.
	view int

	diags tfdiags.Diagnostics
}

type result struct {
	task  *task
	val   cty.Value
	diags tfdiags.Diagnostics
}

func New(walk Walk, analysis *analysis.Analysis, opts Options) *Driver {
	return &Driver{Options: opts, walk: walk, analysis: analysis, tasks: map[key]*task{}, results: make(chan result)}
}

// Describe ends the provider calls.
func (d *Driver) Describe() { d.describing, d.Sketches = true, false }

// Run does all that has been asked for, as far as errors allow. It can be called again.
func (d *Driver) Run() (diags tfdiags.Diagnostics) {
	for {
		for ; len(d.woken) > 0; d.woken = d.woken[1:] {
			d.walk.Analyse(func() { d.examine(d.woken[0]) })
		}
		d.launch()
		switch {
		case len(d.steps) > 0:
			d.takeSteps()
		case d.running > 0:
			d.collect()
		case !d.resolveLoops():
			diags, d.diags = d.diags, nil
			return diags
		}
	}
}

// takeSteps does what changes the view. That waits until all the woken tasks are
// examined, so that each of them sees the same plan.
func (d *Driver) takeSteps() {
	steps := d.steps
	d.steps = nil
	for _, t := range steps {
		d.finish(t, t.step())
	}
	d.nextView()
}

func (d *Driver) nextView() {
	d.view++
	d.walk.NextView()
}

func (d *Driver) launch() {
	for ; len(d.jobs) > 0 && d.running < d.Parallelism; d.jobs = d.jobs[1:] {
		t, job := d.jobs[0], d.jobs[0].job()
		d.running++
		go func() {
			val, diags := job()
			d.results <- result{t, val, diags}
		}()
	}
}

// collect takes the results of jobs until there is room for more.
func (d *Driver) collect() {
	take := func(r result) {
		if d.running--; r.val != cty.NilVal {
			d.analysis.Progress.Set(r.task.addr, planned.Reading{Value: r.val})
		}
		d.finish(r.task, r.diags)
		d.launch()
	}
	for take(<-d.results); d.running == d.Parallelism || (d.running > 0 && len(d.woken) == 0); {
		take(<-d.results)
	}
	for {
		select {
		case r := <-d.results:
			take(r)
		default:
			d.nextView()
			return
		}
	}
}

// finish ends a task. An error fails it, and with it all that waits for it.
func (d *Driver) finish(t *task, diags tfdiags.Diagnostics) {
	d.diags = d.diags.Append(diags)
	d.end(t, diags.HasErrors())
}

func (d *Driver) end(first *task, failed bool) {
	for ended := []*task{first}; len(ended) > 0; ended = ended[1:] {
		t := ended[0]
		if t.ended {
			continue
		}
		for _, waiter := range t.waiters {
			switch waiter.pending--; {
			case waiter.ended:
			case failed:
				ended = append(ended, waiter)
			case waiter.pending == 0:
				d.woken = append(d.woken, waiter)
			}
		}
		*t = task{key: t.key, ended: true, failed: failed}
	}
}
