package terraform

import (
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/hashicorp/terraform/internal/instancedeps"
	"github.com/hashicorp/terraform/internal/plans"
	"github.com/hashicorp/terraform/internal/tfdiags"
)

// rolling gives one block a limit, and most times a change to each instance.
func (r *modelRun) rolling(c modelConfig, block int) modelConfig {
	c = c.clone()
	b := &c.blocks[block]
	b.maxParallel = rapid.SampledFrom([]int{1, 1, 2}).Draw(r.T, "max_parallel")
	if digits := rapid.SampledFrom([]*[modelMaxSize]int{&b.gen, &b.rev, nil}).Draw(r.T, "rolled"); digits != nil {
		for k := range digits {
			digits[k] = (digits[k] + 1) % 4
		}
	}
	return c
}

// planRoll plans, and returns nil for a refusal. Only a destroy can be the reason for one.
func (r *modelRun) planRoll(c modelConfig, step modelStep) *plans.Plan {
	plan, diags := r.fork().tryPlan(c, step)
	if !diags.HasErrors() {
		return plan
	}
	destroys := slices.ContainsFunc(modelChanges(plan), func(line string) bool { return strings.HasPrefix(line, "Replace") || strings.HasPrefix(line, "Delete") })
	if !destroys || !strings.Contains(diagnosticsText(diags, tfdiags.Error), "Cannot change instances in batches") {
		r.Fatalf("planning %+v: %s", step, diags.Err())
	}
	return nil
}

// modelUnit returns the instance of a block whose unit an instance is in, or "". It
// goes by what each instance needs in either configuration.
func modelUnit(name string, block int, configs ...modelConfig) string {
	var owners []string
	for behind, i := []string{name}, 0; i < len(behind); i++ {
		if own, _ := modelPosition(behind[i]); own == block {
			owners = append(owners, behind[i])
		}
		for _, c := range configs {
			if slices.Contains(c.names(), behind[i]) {
				behind = append(behind, modelWithout(c.needs(behind[i]), behind...)...) // the two together may have a loop
			}
		}
	}
	if owners = modelSorted(owners); len(owners) != 1 {
		return ""
	}
	return owners[0]
}

// Roll: at no moment are more than N units under way, or more than N old objects being
// destroyed. After a failure no later batch is touched, and the next run finishes the roll.
func TestModelRoll(t *testing.T) {
	checkModel(t, 40, func(r *modelRun) {
		d := modelDraw{styles: []modelStyle{modelPinned, modelCBD, modelLoose}}
		was := d.config(r.T)
		block := rapid.IntRange(0, 1).Draw(r.T, "rolled block")
		if was.blocks[block].repeat != "" {
			was.blocks[block].size = modelMaxSize
			was = was.withoutLoops()
		}
		r.apply(was, modelStep{})
		r.world = r.world.clone()
		c, step := r.rolling(d.edit(r.T, was), block), modelStep{saved: rapid.Bool().Draw(r.T, "saved")}
		if step.destroy = modelOneIn(r.T, 5, "destroy"); step.destroy {
			c = r.rolling(was, block)
		}
		plan := r.planRoll(c, step)
		if plan == nil {
			return
		}
		addr := func(name string) instancedeps.Addr {
			if slices.Contains(c.names(), name) {
				return instancedeps.InstanceAddr(c.addr(name))
			}
			return instancedeps.InstanceAddr(was.addr(name))
		}
		// unitOf is "" for a call outside the batches, and "late" for the destroy of an old object of the block.
		unitOf := func(call string) string {
			verb, name, _ := strings.Cut(call, " ")
			if node := plan.InstanceDeps.Nodes[addr(name)]; verb == "destroy" && !step.destroy && (node.Late || plan.Changes.ResourceInstance(node.Instance).Action == plans.CreateThenDelete) {
				own, _ := modelPosition(name)
				return map[bool]string{true: "late"}[own == block]
			}
			return modelUnit(name, block, was, c)
		}

		// Each call takes one tick of a clock that moves only when nothing else can.
		timed, starts := r.fork(), map[string][]time.Time{}
		var mu sync.Mutex
		timed.world.before = func(call string) {
			mu.Lock()
			starts[unitOf(call)] = append(starts[unitOf(call)], time.Now())
			mu.Unlock()
			time.Sleep(time.Second)
		}
		timed.applyPart(c, step)
		for _, times := range starts {
			for _, now := range times {
				underWay, late := 0, len(slices.DeleteFunc(slices.Clone(starts["late"]), func(t time.Time) bool { return !t.Equal(now) }))
				for unit, own := range starts {
					if unit != "" && unit != "late" && !now.Before(own[0]) && !now.After(own[len(own)-1]) {
						underWay++
					}
				}
				if limit := c.blocks[block].maxParallel; max(underWay, late) > limit {
					r.Fatalf("more than %d at once: %v", limit, starts)
				}
			}
		}
		unlimited, free := c.clone(), r.fork()
		unlimited.blocks[block].maxParallel = 0
		free.applyPart(unlimited, step)
		r.same("world", free.world.describe(), timed.world.describe())
		if len(free.world.violations) == 0 {
			timed.checkIntegrity()
		}

		batchOf := func(call string) int {
			unit := unitOf(call)
			return slices.IndexFunc(plan.InstanceDeps.Rolls[0].Batches, func(batch []string) bool {
				return unit != "" && unit != "late" && slices.Contains(batch, addr(unit).Name)
			})
		}
		for _, call := range modelSorted(timed.world.done) {
			if batchOf(call) < 0 {
				continue
			}
			run := r.fork()
			run.world.fail = map[string]bool{call: true}
			run.try(c, step)
			r.same("done after a failure to "+call, nil, slices.DeleteFunc(slices.Clone(run.world.done), func(other string) bool { return batchOf(other) <= batchOf(call) }))
			run.world.fail = nil
			run.applyPart(c, step)
			r.same("world after the next run", free.world.describe(), run.world.describe())
		}
	})
}

// Two rolls, in any configuration and from any history, neither hang nor change the result.
func TestModelRollsChangeNoResult(t *testing.T) {
	checkModel(t, 40, func(r *modelRun) {
		_, c := r.history(modelAny)
		if modelOneIn(r.T, 2, "more history") {
			c = r.disturb(modelAny, r.advance(c))
		}
		c = r.rolling(r.rolling(c, 0), rapid.IntRange(1, len(c.blocks)-1).Draw(r.T, "second"))
		if r.planRoll(c, modelStep{}) == nil {
			return
		}
		unlimited := c.clone()
		for i := range unlimited.blocks {
			unlimited.blocks[i].maxParallel = 0
		}
		want := r.finished(unlimited)
		got := r.finished(c)
		r.same("world", want.describe(), got.describe())
		if len(want.violations) == 0 {
			r.same("broken integrity", nil, got.violations)
		}
	})
}
