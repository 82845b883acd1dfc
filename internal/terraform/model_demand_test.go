package terraform

import (
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// modelCalled lists the instances that had a call, for themselves or for a data source of theirs.
func modelCalled(w *modelWorld) (names []string) {
	for _, name := range modelNamed(w.calls) {
		owner, _, _ := strings.Cut(name, "/")
		names = append(names, owner)
	}
	return modelSorted(names)
}

// Demand: the provider calls of a targeted run are exactly those of the instances that it
// needs. In a destroy those are what it takes, and what that needs.
func TestModelDemand(t *testing.T) {
	checkModel(t, 80, func(r *modelRun) {
		c := modelExact.config(r.T)
		applied := !modelOneIn(r.T, 4, "first run")
		if applied {
			r.apply(c, modelStep{})
		}
		targets := []string{r.pick(c, "target"), r.pick(c, "target")}[:rapid.IntRange(1, 2).Draw(r.T, "targets")]
		if applied {
			destroy := r.fork()
			destroy.apply(c, modelStep{destroy: true, targets: targets})
			r.same("called in a destroy", c.upstream(c.downstream(targets...)...), modelCalled(destroy.world))
			c = c.clone()
			for _, digits := range []*[modelMaxSize]int{&c.blocks[0].gen, &c.blocks[len(c.blocks)-1].gen} {
				digits[rapid.IntRange(0, modelMaxSize-1).Draw(r.T, "replaced")]++
			}
		}
		r.world = r.world.clone()
		r.applyPart(c, modelStep{targets: targets, saved: rapid.Bool().Draw(r.T, "saved")})
		r.same("called", c.upstream(targets...), modelCalled(r.world))
	})
}

// A targeted plan does what it would if it planned every instance of the blocks that it
// walks, and then left out the rest. Drift apart, which it sees only in what it needs.
func TestModelDemandChangesNothing(t *testing.T) {
	checkModel(t, 60, func(r *modelRun) {
		var c modelConfig
		check := func(c modelConfig, r *modelRun) {
			r = r.from(r.world, r.withoutDrift())
			step := modelStep{targets: []string{r.pick(c, "target")}}
			if modelOneIn(r.T, 4, "exclude") {
				step.excludes = []string{r.pick(c, "excluded")}
			}
			whole, wholeStep, ours := r.fork(), step, r.fork()
			wholeStep.wholeBlocks = true
			want, got := whole.applyPart(c, wholeStep).plan, ours.applyPart(c, step).plan
			r.same("changes", modelChanges(want), modelChanges(got))
			r.same("calls beyond those for whole blocks", nil, modelWithout(modelCalled(ours.world), modelCalled(whole.world)...))
			r.same("world", whole.world.describe(), ours.world.describe())
			r.same("owed", whole.owing(c), ours.owing(c))
		}
		switch rapid.SampledFrom([]string{"realistic", "any", "cascades"}).Draw(r.T, "kind") {
		case "realistic":
			r.realisticHistory(func(c modelConfig, _ *modelRun, _ modelResult) { check(c, r) })
			return
		case "any":
			c = r.anyHistory()
		default:
			_, c = r.history(modelCascades)
		}
		check(c, r)
	})
}
