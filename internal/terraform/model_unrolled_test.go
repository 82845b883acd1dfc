package terraform

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/hashicorp/terraform/internal/addrs"
	"github.com/hashicorp/terraform/internal/plans"
)

// Unrolled: Strand does with a configuration what stock's own code does with its
// twin, which has a block for each instance and a call for each module instance.

// modelSide is one spelling of a configuration, with its own world and state.
type modelSide struct {
	*modelRun
	twin modelTwin
}

// run makes a step on a fork. The twins are stock's.
func (s modelSide) run(c modelConfig, step modelStep, fail ...string) (modelSide, modelResult) {
	s.modelRun, step.stock = s.fork(), s.twin != modelRolled
	s.world.fail = map[string]bool{}
	for _, call := range fail {
		s.world.fail[call] = true
	}
	if c = c.unrolled(s.twin); step.stock && step.dependents {
		step.targets = s.dependentsInGraph(c, step.targets[0])
	}
	if step.stock && !step.destroy {
		step.targets = slices.Concat(step.targets, c.removedBehindBarriers(step.targets))
	}
	if len(fail) > 0 {
		return s, s.try(c, step)
	}
	return s, s.applyPart(c, step)
}

// removedBehindBarriers lists the keys that may have been removed from the blocks in
// the depends_on of the targets and of all they need. A depends_on takes removed keys,
// in stock too, but a twin has no block left to name, so it must target them itself.
func (c modelConfig) removedBehindBarriers(targets []string) (names []string) {
	for _, name := range c.upstream(targets...) {
		i, _ := modelPosition(name)
		for _, block := range c.blocks[i].after {
			for k := c.blocks[block].size; k < modelMaxSize; k++ {
				names = append(names, modelName(block, k))
			}
		}
	}
	return modelSorted(names)
}

// dependentsInGraph lists an instance and all that follow it in stock's graph of a
// twin, which stands in for an option that stock lacks.
func (r *modelRun) dependentsInGraph(c modelConfig, name string) []string {
	g, diags := r.context(modelStep{}).PlanGraphForUI(r.load(c), r.state, plans.NormalMode)
	r.must(diags.Err())
	names := []string{name}
	for _, v := range g.Vertices() {
		if n, ok := v.(*nodeExpandPlannableResource); ok && n.Addr.Equal(c.addr(name).ConfigResource()) {
			for _, block := range blocksAmong(g.Descendants(v)) {
				names = append(names, slices.DeleteFunc(c.names(), func(other string) bool { return !c.addr(other).ConfigResource().Equal(block) })...)
			}
		}
	}
	return names
}

// modelQuestion has an answer that only grows with the dependencies.
type modelQuestion struct {
	text string
	ask  func(modelSide) []string
}

func (q modelQuestion) is(kind string) bool { return strings.Contains(q.text, kind) }

// modelDone asks which calls a step makes. Stock never finishes a create-first
// replacement that a target only depends on, and Strand does if nothing uses the old
// object. So such a destroy counts only where it breaks integrity, and not under
// -target-dependents, with which stock misses the removed objects that use it.
func modelDone(c modelConfig, step modelStep) modelQuestion {
	return modelQuestion{fmt.Sprintf("done by %+v", step), func(s modelSide) []string {
		after, _ := s.run(c, step)
		var done []string
		for i, call := range after.world.done {
			name, destroys := strings.CutPrefix(call, "destroy ")
			inUse := slices.ContainsFunc(after.world.violations, func(line string) bool { return modelOwner(line) == name && strings.Contains(line, "destroyed under") })
			if step.targets == nil || !destroys || (inUse && !step.dependents) || !slices.Contains(after.world.done[:i], "create "+name) {
				done = append(done, call)
			}
		}
		return modelSorted(done)
	}}
}

// modelSkipped asks which of the calls of a healthy run are not made when one fails.
func modelSkipped(c modelConfig, step modelStep, calls []string, failing string) modelQuestion {
	return modelQuestion{"left undone when " + failing + " fails", func(s modelSide) []string {
		after, _ := s.run(c, step, failing)
		return modelWithout(calls, after.world.done...)
	}}
}

func modelDeferredReads(c modelConfig) modelQuestion {
	return modelQuestion{"reads deferred to the apply", func(s modelSide) (names []string) {
		plan, _ := s.plan(c.unrolled(s.twin), modelStep{stock: s.twin != modelRolled})
		provider, _ := s.world.provider()
		for _, src := range plan.Changes.Resources {
			if src.Addr.Resource.Resource.Mode == addrs.DataResourceMode {
				change, err := src.Decode(provider.GetProviderSchema().DataSources["test_echo"])
				s.must(err)
				names = append(names, change.After.GetAttr("name").AsString())
			}
		}
		return modelSorted(names)
	}}
}

// questionsAbout returns some of the questions about the run that a side has pending.
func (s modelSide) questionsAbout(c modelConfig) []modelQuestion {
	healthy, _ := s.run(c, modelStep{})
	questions := []modelQuestion{
		modelDeferredReads(c), modelDone(c, modelStep{}),
		modelDone(c, modelStep{targets: []string{s.pick(c, "target")}}),
		modelDone(c, modelStep{targets: []string{s.pick(c, "target with dependents")}, dependents: true}),
	}
	// No destroy fails here. Stock adds the configuration's dependencies to those of
	// the old object, and so would skip more than that object ever used.
	calls := modelSorted(healthy.world.done)
	if writes := slices.DeleteFunc(slices.Clone(calls), func(call string) bool { return strings.HasPrefix(call, "destroy") }); len(writes) > 0 {
		questions = append(questions, modelSkipped(c, modelStep{}, calls, modelAnyOf(s.T, writes, "failing")))
	}
	return questions
}

func (s modelSide) questionsAboutDestroys(c modelConfig) []modelQuestion {
	var calls []string
	for _, name := range c.names() {
		calls = append(calls, "destroy "+name)
	}
	return []modelQuestion{
		modelDone(c, modelStep{destroy: true, targets: []string{s.pick(c, "destroyed")}}),
		modelSkipped(c, modelStep{destroy: true}, calls, modelAnyOf(s.T, calls, "failing destroy")),
	}
}

// The answers for a first apply, and for destroys after it, are never narrower than
// the exact twin's. They are wider only for a stated reason, and then no wider than
// if the whole collection were read.
func TestModelUnrolled(t *testing.T) {
	counts := map[string]int{}
	checkModel(t, 40, func(r *modelRun) {
		c := modelAny.config(r.T)
		var reasons []string
		for _, link := range c.allLinks() {
			reasons = modelWithout(modelSorted(append(reasons, link.form.wide)), "")
		}
		ours, exact, wide := modelSide{r, modelRolled}, modelSide{r, modelExactTwin}, modelSide{r, modelWideTwin}
		wider := false
		compare := func(questions []modelQuestion) {
			for _, q := range questions {
				got, want := q.ask(ours), q.ask(exact)
				r.same(q.text+", narrower than the twin", nil, modelWithout(want, got...))
				if len(got) > len(want) {
					wider = true
					r.same(q.text+", wider than the twin", nil, modelWithout(got, q.ask(wide)...))
				}
			}
		}
		compare(ours.questionsAbout(c))
		for _, side := range []*modelSide{&ours, &exact, &wide} {
			*side, _ = side.run(c, modelStep{})
		}
		compare(ours.questionsAboutDestroys(c))

		if counts["configurations"]++; !wider {
			counts["exact"]++
			return
		}
		for _, reason := range reasons {
			counts["wider, with "+reason]++
		}
	})
	for _, what := range slices.Sorted(maps.Keys(counts)) {
		t.Logf("%s: %d", what, counts[what])
	}
}

// The answers for an edit are the twin's, cascades included. Two are wider on
// purpose. -target-dependents also takes what used to depend on the target, and a
// failure also keeps each old object whose replacement it would prevent.
func TestModelUnrolledEdits(t *testing.T) {
	checkModel(t, 40, func(r *modelRun) {
		d := modelDraw{styles: []modelStyle{modelPinned, modelCBD, modelCascade, modelLoose}, filters: true}
		was := d.config(r.T)
		ours, _ := modelSide{r, modelRolled}.run(was, modelStep{})
		twin, _ := modelSide{r, modelExactTwin}.run(was, modelStep{})
		c := d.edit(r.T, was)
		plan, _ := ours.plan(c, modelStep{})
		// Stock adds an object's new dependencies to its old ones, and so has a cycle where an edit turns one round.
		if _, diags := twin.tryPlan(c.unrolled(modelExactTwin), modelStep{stock: true}); was.knotted && diags.HasErrors() && strings.HasPrefix(diags.Err().Error(), "Cycle") {
			ours.fork().apply(c, modelStep{})
			return
		}
		destroysFirst := slices.ContainsFunc(plan.Changes.Resources, func(change *plans.ResourceInstanceChangeSrc) bool { return change.Action == plans.DeleteThenCreate })
		relinked := slices.ContainsFunc(was.names(), func(name string) bool {
			return !slices.Contains(c.names(), name) || len(modelWithout(was.needs(name), c.needs(name)...)) > 0
		})
		for _, q := range ours.questionsAbout(c) {
			want, got := q.ask(twin), q.ask(ours)
			if (relinked && q.is("dependents:true")) || (destroysFirst && q.is("left undone")) {
				got = modelWithout(got, modelWithout(got, want...)...)
			}
			r.same(q.text, want, got)
		}
	})
}

// After a replacement that stopped half way, a targeted destroy takes what it takes in the twin.
func TestModelUnrolledAfterAFailure(t *testing.T) {
	checkModel(t, 30, func(r *modelRun) {
		c := modelDraw{styles: []modelStyle{modelLoose}}.config(r.T)
		ours, _ := modelSide{r, modelRolled}.run(c, modelStep{})
		twin, _ := modelSide{r, modelExactTwin}.run(c, modelStep{})
		c = c.clone()
		k := rapid.IntRange(0, c.blocks[0].size-1).Draw(r.T, "replaced")
		c.blocks[0].gen[k]++
		ours, _ = ours.run(c, modelStep{}, "create "+modelName(0, k))
		twin, _ = twin.run(c, modelStep{}, "create "+modelName(0, k))
		// Stock finds nothing to target at an address that has no object.
		for _, name := range modelWithout(c.namesIn(0), modelWithout(c.names(), twin.world.liveNames()...)...) {
			q := modelDone(c, modelStep{destroy: true, targets: []string{name}})
			r.same(q.text, q.ask(twin), q.ask(ours))
		}
	})
}
