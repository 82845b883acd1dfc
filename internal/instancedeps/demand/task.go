package demand

import (
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/hashicorp/terraform/internal/addrs"
	"github.com/hashicorp/terraform/internal/instancedeps"
	"github.com/hashicorp/terraform/internal/instancedeps/planned"
	"github.com/hashicorp/terraform/internal/tfdiags"
)

// goal says what a task does with its address.
type goal uint8

const (
	// plan sees a node of the table through. A group is done when its members are.
	plan goal = iota
	// sketch is plan without provider calls, and gives an instance only a value.
	sketch
	// expand gives a Resource or Call its keys.
	expand
	// imports evaluates the import blocks of a Block.
	imports
	// seek finds the wanted instances of a Block, or all keys of a Call.
	seek
)

type key struct {
	goal goal
	addr instancedeps.Addr
}

type task struct {
	key
	// instance goes with an Instance, expansion with expand, and matches or module with seek.
	module    addrs.Module
	instance  addrs.AbsResourceInstance
	expansion planned.Expansion
	matches   Filter

	// waits has what the task found missing when it was last examined, in the view
	// examined. pending counts those that have not ended.
	waits    []wait
	pending  int
	examined int
	waiters  []*task
	// givesWay is set if it is to go on without what is still missing.
	givesWay bool

	// A task that is ready has one of step and job.
	step          func() tfdiags.Diagnostics
	job           func() func() (cty.Value, tfdiags.Diagnostics)
	ended, failed bool
}

// wait is a task that another needs. Its need is zero where no reference is behind it.
type wait struct {
	on   *task
	need instancedeps.Need
}

// ask returns a task, which it starts if it is new.
func (d *Driver) ask(k key) *task {
	t := d.tasks[k]
	if t == nil {
		t = &task{key: k}
		d.tasks[k], d.all, d.woken = t, append(d.all, t), append(d.woken, t)
	}
	return t
}

func (d *Driver) askKeys(expansion planned.Expansion) wait {
	t := d.ask(key{expand, expansion.Addr()})
	t.expansion = expansion
	return wait{on: t}
}

// isDone reports whether a task has succeeded, or would have nothing to do.
func (d *Driver) isDone(g goal, addr instancedeps.Addr) bool {
	if t := d.tasks[key{g, addr}]; t != nil && t.ended {
		return !t.failed
	}
	switch {
	case g == sketch:
		return addr.Kind == instancedeps.Provider || addr.Kind == instancedeps.Value || d.isDone(plan, addr)
	case g != plan:
		return false
	case addr.IsGroup():
		// One with unknown keys has its blockers already, and is left out with all its members.
		return d.analysis.KeysUnknown(addr)
	case addr.Kind == instancedeps.Value:
		_, unchecked := d.analysis.Unchecked(addr)
		return !unchecked || !d.walk.Owns(addr)
	}
	return (addr.Kind != instancedeps.Instance && addr.Kind != instancedeps.Provider) || !d.walk.Owns(addr)
}

// await has a task wait, and reports whether there was anything to wait for.
func (d *Driver) await(t *task, waits []wait) bool {
	if len(waits) == 0 || t.givesWay {
		return false
	}
	if slices.ContainsFunc(waits, func(w wait) bool { return w.on.failed }) {
		d.end(t, true)
		return true
	}
	t.waits, t.pending, t.examined = waits, len(waits), d.view
	for _, w := range waits {
		w.on.waiters = append(w.on.waiters, t)
	}
	return true
}

// awaitNeeds has a task wait for the first step in the package's comment that is not over.
func (d *Driver) awaitNeeds(t *task, needs []instancedeps.Need) bool {
	if t.givesWay {
		return false
	}
	g := plan
	if t.goal == sketch {
		g = sketch
	}
	var sure, barriers, unexpanded, unsketched, doubtful []instancedeps.Need
	for _, need := range needs {
		_, lacksKeys := d.analysis.Unexpanded(need.On)
		switch {
		case need.Role == instancedeps.After || d.isDone(g, need.On):
		case !isDoubtful(need) && !lacksKeys && need.Role == instancedeps.Order && need.On.IsGroup():
			barriers = append(barriers, need)
		case !isDoubtful(need):
			sure = append(sure, need)
		case lacksKeys:
			unexpanded = append(unexpanded, need)
		case d.Sketches && !d.isDone(sketch, need.On):
			unsketched = append(unsketched, need)
		default:
			doubtful = append(doubtful, need)
		}
	}
	// With those keys a pick may come to light, which answers the question behind a barrier.
	if len(unexpanded) == 0 {
		sure = append(sure, barriers...)
	}
	switch {
	case len(sure) > 0:
		return d.await(t, d.askFor(g, sure))
	case len(unexpanded) > 0:
		return d.await(t, d.askFor(g, unexpanded))
	case len(unsketched) > 0:
		return d.await(t, d.askFor(sketch, unsketched))
	}
	if changing := d.changing(doubtful); len(changing) > 0 {
		doubtful = changing
	}
	return d.await(t, d.askFor(g, doubtful))
}

// isDoubtful reports whether a need may go away once more is known.
func isDoubtful(need instancedeps.Need) bool {
	for trail := need.Trail; trail != nil; trail = trail.Before {
		if trail.Hop.Widened == instancedeps.ByUnknown || trail.Hop.Widened == instancedeps.ByUnknownKey {
			return true
		}
	}
	return need.Role == instancedeps.Doubt || need.Role == instancedeps.ThisRun
}

// changing returns needs for those of the sketched instances that have a change pending.
// What is unknown in their sketches may be all that is left of a doubt.
func (d *Driver) changing(needs []instancedeps.Need) (changing []instancedeps.Need) {
	if !d.Sketches {
		return nil
	}
	for _, need := range needs {
		members := []instancedeps.Addr{need.On}
		if need.On.Kind == instancedeps.Resource {
			members = d.analysis.Node(need.On).Dependencies()
		}
		for _, need.On = range members {
			if reading, _ := d.analysis.Progress.Get(need.On); reading.Sketch != nil && !reading.Sketch.AsStored {
				changing = append(changing, need)
			}
		}
	}
	return changing
}

// askFor starts the tasks for some needs. Of a group without keys it asks only for those.
func (d *Driver) askFor(g goal, needs []instancedeps.Need) []wait {
	waits := make([]wait, len(needs))
	for i, need := range needs {
		if expansion, ok := d.analysis.Unexpanded(need.On); ok {
			waits[i] = d.askKeys(expansion)
		} else {
			waits[i].on = d.ask(key{g, need.On})
		}
		waits[i].need = need
	}
	return waits
}
