package terraform

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/hashicorp/terraform/internal/instancedeps"
	"github.com/hashicorp/terraform/internal/tfdiags"
)

// anyStep draws a plan's options.
func (r *modelRun) anyStep(c modelConfig) modelStep {
	switch kind := modelAnyOf(r.T, []string{"all", "all", "replace", "target", "dependents", "exclude", "destroy", "destroy one"}, "options"); kind {
	case "replace":
		return modelStep{replace: []string{r.pick(c, kind)}}
	case "target", "dependents":
		return modelStep{targets: []string{r.pick(c, kind)}, dependents: kind == "dependents"}
	case "exclude":
		return modelStep{excludes: []string{r.pick(c, kind)}}
	case "destroy":
		return modelStep{destroy: true}
	case "destroy one":
		return modelStep{destroy: true, targets: []string{r.pick(c, kind)}}
	}
	return modelStep{}
}

// anyHistory returns a configuration with an edit pending, perhaps after a run that went wrong.
func (r *modelRun) anyHistory() modelConfig {
	_, c := r.history(modelAny)
	if rapid.Bool().Draw(r.T, "more history") {
		c = r.disturb(modelAny, r.advance(c))
	}
	r.world = r.world.clone()
	return c
}

// Keep going: the plan is that of excluding the instances that failed.
func TestModelKeepGoing(t *testing.T) {
	checkModel(t, 80, func(r *modelRun) {
		c := r.anyHistory()
		step, failing, ours := r.anyStep(c), []string{}, r.fork()
		if _, diags := r.fork().tryPlan(c, step); diags.HasErrors() {
			return // a destroy of an -exclude that matches nothing, say
		}
		ours.world.fail = map[string]bool{}
		for range rapid.IntRange(1, 2).Draw(r.T, "failures") {
			failing = append(failing, r.pick(c, "failing"))
			ours.world.fail[rapid.SampledFrom([]string{"refresh ", "plan "}).Draw(r.T, "call")+failing[len(failing)-1]] = true
		}
		_, plain := ours.tryPlan(c, step)
		going, excluding := step, step
		going.keepGoing, going.saved = true, rapid.Bool().Draw(r.T, "saved")
		plan, _ := ours.plan(c, going)
		var failed []string
		for _, failure := range plan.Failures() {
			if instance, _ := failure.Addr.Parse(); failure.IsCause() {
				failed = append(failed, c.namesOf(instance)...)
			}
		}
		r.same("failed without a cause", nil, modelWithout(failed, failing...))
		// A stand-in can prove the record of an object that has none, and so keep it out of a selection that goes by records.
		byRecords := step.dependents || (step.destroy && len(step.targets) > 0)
		fails := plain.HasErrors() && (len(failed) > 0 || !byRecords)
		if fails != (len(failed) > 0) || plan.FailureErrors.HasErrors() != fails || (plan.Complete && fails) {
			r.Fatalf("%q failed with %v, and without the option: %v", failed, plan.FailureErrors.Err(), plain.Err())
		}

		excluding.excludes = slices.Concat(step.excludes, failed)
		// A targeted destroy goes on though a dependent cannot be refreshed, with the option or without.
		failingToo := r.fork()
		failingToo.world.fail = ours.world.fail
		want, diags := failingToo.tryPlan(c, excluding)
		if diags.HasErrors() && step.destroy {
			return // what failed is not in the state
		}
		full, _ := r.plan(c, step)
		if diags.HasErrors() && byRecords {
			r.same("changes that the plan without failures lacks", nil, modelWithout(modelChanges(plan), modelChanges(full)...))
			return
		}
		r.must(diags.Err())
		// With the option it refreshes past a failure, and so may prove a record that keeps an object out.
		if kept := modelWithout(modelChanges(want), modelChanges(plan)...); step.destroy && len(step.targets) > 0 && len(kept) > 0 && !slices.Contains(kept, "Delete "+c.addr(step.targets[0]).String()) {
			r.same("changes beyond those of excluding", nil, modelWithout(modelChanges(plan), modelChanges(want)...))
			ours.apply(c, going)
			return
		}
		// A refresh that fails proves no record, so a destroy keeps all that the stored one names.
		if kept := modelWithout(modelChanges(want), modelChanges(plan)...); step.destroy && len(kept) > 0 {
			var causes []instancedeps.Addr
			for _, name := range failed {
				causes = append(causes, instancedeps.InstanceAddr(c.addr(name)))
			}
			used := instancedeps.Closure(r.state.History().Uses, causes...)
			r.same("kept, though nothing that failed uses it", nil, slices.DeleteFunc(kept, func(line string) bool {
				return used.Has(instancedeps.Addr{Kind: instancedeps.Object, Name: strings.TrimPrefix(line, "Delete ")})
			}))
			r.same("changes beyond those of excluding", nil, modelWithout(modelChanges(plan), modelChanges(want)...))
			ours.apply(c, going)
			return
		}
		r.same("changes", modelChanges(want), modelChanges(plan))
		// Drift can make a dependency, and a refresh that fails does not show it.
		drifted := len(full.DriftedResources) > 0
		for _, line := range modelWithout(modelChanges(full), modelChanges(plan)...) {
			_, name, _ := strings.Cut(line, " ")
			if len(step.targets) == 0 && !drifted && !slices.ContainsFunc(plan.Failures(), func(f instancedeps.Failure) bool { return f.Addr.Name == name && len(f.Because) > 0 }) {
				r.Fatalf("%s is left out, and not listed in %v", line, plan.Failures())
			}
		}
		before := r.state
		ours.applyPart(c, going)
		r.applyPart(c, excluding)
		r.same("world", r.world.describe(), ours.world.describe())
		for _, name := range failed {
			r.same("failed "+name, r.stored(before.ResourceInstance(c.addr(name))), r.stored(ours.state.ResourceInstance(c.addr(name))))
		}
	})
}

// Resume: fail or kill at any point and resume. No object is made twice, nothing
// unapproved is done, and the world is what an undisturbed apply leaves.
func TestModelResume(t *testing.T) {
	checkModel(t, 30, func(r *modelRun) {
		c := r.anyHistory()
		step := r.anyStep(c)
		if modelOneIn(r.T, 4, "roll") {
			c = r.rolling(c, 0)
		}
		if modelOneIn(r.T, 4, "keep going") {
			step.keepGoing, r.world.fail = true, map[string]bool{"plan " + r.pick(c, "failing"): true}
		}
		plan, diags := r.tryPlan(c, step)
		if diags.HasErrors() {
			return
		}
		plan = r.saveAndLoad(plan)
		attempt := func(fail string, hook func(*modelRun) Hook) *modelRun {
			run, own := r.fork(), step
			run.world.fail = map[string]bool{fail: true}
			maps.Copy(run.world.fail, r.world.fail)
			if hook != nil {
				own.parallelism, own.hook = 1, hook(run)
			}
			run.try(c, own)
			return run
		}
		snapshots := &modelSnapshots{}
		healthy := attempt("", func(run *modelRun) Hook { snapshots.run = run; return snapshots })
		resume := func(run *modelRun, remade ...string) {
			run = run.from(run.world.clone(), r.reload(run.state, false))
			run.applyPart(c, modelStep{resumes: plan})
			r.same("unapproved", nil, modelWithout(run.world.done, slices.Concat(healthy.world.done, modelCalls("destroy", remade...))...))
			r.same("world", healthy.world.describe(), run.world.describe())
			for name, serial := range run.world.serials {
				if serial > healthy.world.serials[name] && !slices.Contains(remade, name) {
					r.Fatalf("%s was made twice", name)
				}
			}
			again, _ := run.plan(c, modelStep{resumes: plan})
			r.same("left after resuming", nil, modelChanges(again))
		}
		for _, killed := range append(snapshots.taken, healthy) {
			resume(killed)
		}
		for _, call := range modelSorted(healthy.world.done) {
			resume(attempt(call, nil))
			if name, isCreate := strings.CutPrefix(call, "create "); isCreate {
				resume(attempt("finish "+name, nil), name)
			}
		}
	})
}

// Whatever happens between a failure and its resumption, that does nothing unapproved.
func TestModelResumeRefuses(t *testing.T) {
	checkModel(t, 40, func(r *modelRun) {
		c := r.anyHistory()
		plan, _ := r.plan(c, modelStep{})
		approved := modelChanges(plan)
		if calls := modelSorted(r.finished(c).done); len(calls) > 0 {
			r.world.fail = map[string]bool{modelAnyOf(r.T, calls, "failing"): true}
		}
		r.try(c, modelStep{})
		if other := r.disturb(modelAny, c); rapid.Bool().Draw(r.T, "another apply") {
			r.applyPart(other, modelStep{targets: []string{r.pick(other, "target")}})
		}
		rest, diags := r.tryPlan(c, modelStep{resumes: r.saveAndLoad(plan)})
		if diags.HasErrors() {
			if !strings.Contains(diagnosticsText(diags, tfdiags.Error), "not what was approved") {
				r.Fatalf("resuming: %s", diags.Err())
			}
			return
		}
		for _, line := range modelWithout(modelChanges(rest), approved...) {
			if action, name, _ := strings.Cut(line, " "); action == "Update" || !slices.Contains(approved, "Replace "+name) {
				r.Fatalf("%s is not in %q", line, approved)
			}
		}
	})
}
