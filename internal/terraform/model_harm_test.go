package terraform

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/hashicorp/terraform/internal/addrs"
	"github.com/hashicorp/terraform/internal/lang/format"
	"github.com/hashicorp/terraform/internal/plans"
	"github.com/hashicorp/terraform/internal/states"
)

// The laws in this file need no prediction from the model, so they hold on
// configurations with all of modelHabits.

var modelSerial = regexp.MustCompile(`#\d+`)

// outcome lists all that a run leaves behind: each object's values with their
// types and marks, the root outputs, and what the provisioners ran. Serial numbers
// are left out, since they count how often each object was replaced.
func (r *modelRun) outcome() (lines []string) {
	for applied, obj := range r.state.Objects() {
		if applied.Addr.Resource.Resource.Mode == addrs.ManagedResourceMode {
			var sensitive []string
			for _, path := range obj.AttrSensitivePaths {
				sensitive = append(sensitive, format.CtyPath(path))
			}
			lines = append(lines, fmt.Sprint(applied.Addr, " ", strings.Join(strings.Fields(string(obj.AttrsJSON)), ""), modelSorted(sensitive)))
		}
	}
	for name, output := range r.state.RootOutputValues {
		lines = append(lines, fmt.Sprintf("output %s %#v %t", name, output.Value, output.Sensitive))
	}
	for name, command := range r.world.commands {
		lines = append(lines, name+" ran "+command)
	}
	for i, line := range lines {
		lines[i] = modelSerial.ReplaceAllString(line, "")
	}
	return modelSorted(lines)
}

// converged reports whether the next plan succeeds and is empty.
func (r *modelRun) converged(c modelConfig, stock bool) bool {
	plan, diags := r.tryPlan(c, modelStep{stock: stock})
	return !diags.HasErrors() && len(modelChanges(plan)) == 0
}

// No harm: what succeeds in stock succeeds, with the same values, types and marks,
// and converges where stock does.
func TestModelNoHarm(t *testing.T) {
	checkModel(t, 60, func(r *modelRun) {
		r.realisticHistory(func(c modelConfig, stock *modelRun, theirs modelResult) {
			run := r.fork()
			ours := run.applyPart(c, modelStep{saved: rapid.Bool().Draw(r.T, "saved")})
			// A data source that is read sooner than in stock can spare a replacement.
			if !c.readsData() || slices.Equal(modelChanges(theirs.plan), modelChanges(ours.plan)) {
				r.same("plan", modelChanges(theirs.plan), modelChanges(ours.plan))
				r.same("outcome", stock.outcome(), run.outcome())
				if stock.converged(c, true) && !run.converged(c, false) {
					r.Fatalf("stock converges, and Strand does not")
				}
			}
			r.same("changes beyond stock's", nil, modelWithout(modelNamed(run.world.done), modelNamed(stock.world.done)...))

			target, stock, run := r.pick(c, "target"), r.fork(), r.fork()
			if !stock.try(c, modelStep{stock: true, targets: []string{target}, replace: r.owing(c)}).diags.HasErrors() {
				run.applyPart(c, modelStep{targets: []string{target}})
				if made := slices.Contains(stock.world.liveNames(), target); made != slices.Contains(run.world.liveNames(), target) {
					r.Fatalf("-target of %s leaves %q, and in stock %q", target, run.world.liveNames(), stock.world.liveNames())
				}
			}
		})
	})
}

// Timing: holding any one operation back, for as long as the scheduler lets others
// go on, changes no result.
func TestModelTiming(t *testing.T) {
	checkModel(t, 40, func(r *modelRun) {
		r.realisticHistory(func(c modelConfig, _ *modelRun, _ modelResult) {
			serial := r.fork()
			serial.applyPart(c, modelStep{parallelism: 1})
			for _, held := range modelSorted(serial.world.done) {
				// Nothing reads the last block, so nothing can overtake it.
				if strings.Contains(held, fmt.Sprintf(" b%d.", len(c.blocks)-1)) {
					continue
				}
				run := r.fork()
				run.world.before = func(call string) {
					if call == held {
						time.Sleep(time.Second) // until nothing else can go on: see modelRun.try
					}
				}
				r.Logf("holding back %s", held)
				run.applyPart(c, modelStep{})
				r.same("outcome with "+held+" held back", serial.outcome(), run.outcome())
			}
		})
	})
}

// Subset: each change of a selection is in the full plan, so on a converged state
// a selection is empty. An exclusion also destroys nothing that its object names.
func TestModelSubset(t *testing.T) {
	checkModel(t, 40, func(r *modelRun) {
		r.realisticHistory(func(c modelConfig, _ *modelRun, _ modelResult) {
			r.checkSubsets(c)
			if done := r.fork(); modelOneIn(r.T, 2, "applied") {
				if done.applyPart(c, modelStep{}); done.converged(c, false) {
					done.checkSubsets(c)
				}
			}
		})
	})
}

func (r *modelRun) checkSubsets(c modelConfig) {
	// An excluded instance is not refreshed, so its drift could not be known.
	whole := r.fork()
	full := whole.applyPart(c, modelStep{}).plan
	r = r.from(r.world, r.withoutDrift())
	for range 3 {
		name := r.pick(c, "named")
		step := modelAnyOf(r.T, []modelStep{
			{excludes: []string{name}}, {excludes: []string{name}}, {excludes: []string{name}, targets: []string{r.pick(c, "target")}},
			{targets: []string{name}}, {targets: []string{name}, dependents: true},
		}, "selection")
		run := r.fork()
		part := run.applyPart(c, step).plan
		r.same(fmt.Sprintf("changes of %+v that the full plan lacks", step), nil, modelWithout(modelChanges(part), modelChanges(full)...))
		if step.excludes != nil {
			r.checkNothingTakenFrom(name, run.world)
		}
		for _, change := range part.Changes.Resources {
			if change.Action != plans.NoOp && change.Action != plans.Delete {
				of := func(run *modelRun) []string {
					return slices.DeleteFunc(run.outcome(), func(line string) bool { return !strings.HasPrefix(line, change.Addr.String()+" ") })
				}
				r.same(fmt.Sprintf("values of the full run that %+v does not give", step), nil, modelWithout(of(whole), of(run)...))
			}
		}
	}
}

// withoutDrift returns the state, with the objects as they are in the world.
func (r *modelRun) withoutDrift() *states.State {
	state := r.state.DeepCopy()
	for id, applied := range r.objects(state) {
		if o, live := r.world.objects[id]; live {
			obj := state.ResourceInstance(applied.Addr).Object(applied.Deposed)
			obj.AttrsJSON = regexp.MustCompile(`"rev": *"\d"`).ReplaceAllLiteral(obj.AttrsJSON, []byte(`"rev":"`+o.rev+`"`))
		} else {
			states.NewState().RestoreObject(applied.Addr, applied.Deposed, state)
		}
	}
	return r.reload(state, false)
}

// checkNothingTakenFrom: all that the instance's objects name is still there after a run.
func (r *modelRun) checkNothingTakenFrom(name string, after *modelWorld) {
	for _, o := range r.world.objects {
		for _, id := range o.names() {
			_, was := r.world.objects[id]
			if _, is := after.objects[id]; o.name == name && was && !is {
				r.Fatalf("%s was destroyed under %s, which is excluded", id, name)
			}
		}
	}
}
