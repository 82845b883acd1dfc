package terraform

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/hashicorp/terraform/internal/addrs"
	"github.com/hashicorp/terraform/internal/instancedeps"
	"github.com/hashicorp/terraform/internal/instancedeps/explain"
	"github.com/hashicorp/terraform/internal/plans"
	"github.com/hashicorp/terraform/internal/plans/destroyguard"
)

// modelChanged lists the managed instances that a plan changes.
func modelChanged(plan *plans.Plan) (changed []string) {
	for _, line := range modelChanges(plan) {
		_, addr, _ := strings.Cut(line, " ")
		changed = append(changed, addr)
	}
	return modelSorted(changed)
}

func modelAmong(names, others []string) []string {
	return modelSorted(modelWithout(names, modelWithout(names, others...)...))
}

// why returns an instance and all the nodes that "why -plan" has on one side of it.
func (r *modelRun) why(plan *plans.Plan, addr addrs.AbsResourceInstance, dependents bool) (ids []string) {
	g := explain.Of(plan)
	subjects, err := g.Select(instancedeps.PatternOf(addr))
	r.must(err)
	var out bytes.Buffer
	r.must(g.Why(subjects, explain.Limits{NoDependencies: dependents, NoDependents: !dependents}).WriteJSON(&out))
	var answer struct{ Nodes []struct{ ID string } }
	r.must(json.Unmarshal(out.Bytes(), &answer))
	for _, node := range answer.Nodes {
		ids = append(ids, node.ID)
	}
	return ids
}

func modelAdded(plan *plans.Plan) (added []string) {
	for _, addition := range plan.InstanceDeps.Additions {
		added = append(added, addition.Addr)
	}
	return added
}

func modelHeld(plan *plans.Plan) (held []string) {
	for _, h := range plan.InstanceDeps.HeldBack {
		held = append(held, h.Addr)
	}
	return modelSorted(held)
}

// Agreement: why, and the plan's own lists, name the same instances as the plan takes.
func TestModelAgreement(t *testing.T) {
	checkModel(t, 50, func(r *modelRun) {
		c := modelAny.config(r.T)
		name := r.pick(c, "named")
		addr := c.addr(name)
		plan := func(step modelStep) *plans.Plan {
			made, _ := r.fork().plan(c, step)
			return r.saveAndLoad(made)
		}
		check := func(destroy bool) {
			full := plan(modelStep{destroy: destroy})
			all := modelChanged(full)
			targeted := plan(modelStep{destroy: destroy, targets: []string{name}})
			r.same("why, on the targeted plan", modelChanged(targeted), modelAmong(r.why(targeted, addr, destroy), all))
			r.same("why, on the full plan", modelChanged(targeted), modelAmong(r.why(full, addr, destroy), all))
			r.same("additions", modelWithout(modelChanged(targeted), addr.String()), modelAmong(modelAdded(targeted), all))

			excluding := plan(modelStep{destroy: destroy, excludes: []string{name}})
			missing := modelWithout(all, modelChanged(excluding)...)
			r.same("why, on the plan that excludes", missing, modelAmong(r.why(excluding, addr, !destroy), all))
			r.same("held back", missing, modelAmong(modelHeld(excluding), all))
		}
		check(false)
		r.apply(c, modelStep{stock: rapid.Bool().Draw(r.T, "stock")})
		check(true)
	})
}

// With changes pending, an exclusion names each that it keeps out of the plan.
func TestModelAgreementInEdits(t *testing.T) {
	checkModel(t, 50, func(r *modelRun) {
		_, c := r.history(rapid.SampledFrom([]modelDraw{modelAny, modelCascades}).Draw(r.T, "draw"))
		full, _ := r.fork().plan(c, modelStep{})
		part, _ := r.fork().plan(c, modelStep{excludes: []string{r.pick(c, "excluded")}})
		// An excluded data source reads as stored, where the full plan may put it off and so change its readers.
		if !c.readsData() {
			r.same("left out in silence", nil, modelWithout(modelChanged(full), slices.Concat(modelChanged(part), modelHeld(part))...))
		}
		r.same("both planned and held back", nil, modelAmong(modelHeld(part), modelChanged(part)))
	})
}

// FirstCauses: every replacement has a first cause, which lies upstream.
func TestModelFirstCauses(t *testing.T) {
	checkModel(t, 50, func(r *modelRun) {
		_, c := r.history(rapid.SampledFrom([]modelDraw{modelExact, modelCascades}).Draw(r.T, "draw"))
		plan, _ := r.plan(c, modelStep{})
		plan = r.saveAndLoad(plan)
		first, trace := plan.Causes().First(), plan.Causes().Trace()
		for _, change := range plan.Changes.Resources {
			if chain, traced := trace.Chain(change.Addr.String()); traced != change.Action.IsReplace() && change.DeposedKey == addrs.NotDeposed {
				r.Fatalf("%s has the action %s, and the chain %v", change.Addr, change.Action, chain)
			}
			r.same("first causes that are not upstream of "+change.Addr.String(), nil, modelWithout(first[change.Addr.String()], r.why(plan, change.Addr, false)...))
		}

		// Where one replacement is asked for, it is the first cause of all.
		r.applyPart(c, modelStep{})
		if settled, _ := r.plan(c, modelStep{}); len(modelChanged(settled)) > 0 {
			return
		}
		name := r.pick(c, "replaced")
		plan, _ = r.plan(c, modelStep{replace: []string{name}})
		first = plan.Causes().First()
		for _, change := range plan.Changes.Resources {
			if want := []string{c.addr(name).String()}; change.Action.IsReplace() && change.Addr.String() != want[0] {
				r.same("first causes of "+change.Addr.String(), want, first[change.Addr.String()])
			}
		}
	})
}

// Guard: a plan that the guards let pass destroys no protected object and no more than the
// limit.
func TestModelGuard(t *testing.T) {
	checkModel(t, 60, func(r *modelRun) {
		c := r.anyHistory()
		name, limit := r.pick(c, "protected"), rapid.IntRange(0, 4).Draw(r.T, "limit")
		step := r.anyStep(c)
		if step.destroy = step.destroy || modelOneIn(r.T, 3, "destroy"); step.destroy {
			if step.replace = nil; rapid.Bool().Draw(r.T, "exclude protected") {
				step.protected = []string{name}
			}
		}
		r.world = r.world.clone()
		if _, diags := r.fork().tryPlan(c, step); diags.HasErrors() {
			return
		}
		plan := r.try(c, step).plan
		destroyed := modelSorted(modelNamed(r.world.done, "destroy"))
		protecting := destroyguard.Guard{Protect: []instancedeps.Pattern{instancedeps.PatternOf(c.addr(name))}}
		if slices.Contains(destroyed, name) && (step.protected != nil || !protecting.Check(plan, r.load(c)).HasErrors()) {
			r.Fatalf("%s is protected, and was destroyed", name)
		}
		limiting := destroyguard.Guard{MaxDestroy: &limit}
		if refused := limiting.Check(plan, r.load(c)).HasErrors(); len(destroyed) > limit && !refused {
			r.Fatalf("%q were destroyed under a limit of %d", destroyed, limit)
		}
	})
}
