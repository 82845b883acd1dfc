package terraform

import (
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/hashicorp/terraform/internal/addrs"
	"github.com/hashicorp/terraform/internal/plans"
)

// heldUpBy makes a step on a fork, and holds one call back for as long as anything
// else can go on. It returns the calls that had not succeeded by then.
func (r *modelRun) heldUpBy(held string, c modelConfig, step modelStep) []string {
	run := r.fork()
	var before []string
	run.world.before = func(call string) {
		if call == held {
			time.Sleep(time.Second) // until nothing else can go on: see modelRun.try
			run.world.mu.Lock()
			defer run.world.mu.Unlock()
			before = slices.Clone(run.world.done)
		}
	}
	run.applyPart(c, step)
	return modelSorted(modelWithout(run.world.done, append(before, held)...))
}

func modelCalls(verb string, names ...string) (calls []string) {
	for _, name := range names {
		calls = append(calls, verb+" "+name)
	}
	return calls
}

// Liveness: one create holds up its downstream, and nothing else. Stock has whoever
// picks a module instance wait for all of it, which here is the one instance.
func TestModelLiveness(t *testing.T) {
	checkModel(t, 40, func(r *modelRun) {
		c := modelExact.config(r.T)
		name := r.pick(c, "blocked")
		r.same("held up by "+name, modelCalls("create", modelWithout(c.downstream(name), name)...), r.heldUpBy("create "+name, c, modelStep{}))
	})
}

// Liveness: one destroy holds up what its object uses. Beyond that it holds up only
// the objects, in a block behind its own, that no object of its block uses, and in
// turn what those hold up.
func TestModelLivenessInDestroys(t *testing.T) {
	checkModel(t, 30, func(r *modelRun) {
		c := modelExact.config(r.T)
		r.apply(c, modelStep{})
		name := r.pick(c, "blocked")
		behind := map[string][]addrs.ConfigResource{}
		for id, applied := range r.objects(r.state) {
			behind[modelOwner(id)] = applied.Stock
		}
		want := []string{name}
		for i := 0; i < len(want); i++ {
			block, _ := modelPosition(want[i])
			unused := slices.DeleteFunc(modelWithout(c.names(), c.upstream(c.namesIn(block)...)...), func(other string) bool {
				return !slices.ContainsFunc(behind[want[i]], c.addr(other).ConfigResource().Equal)
			})
			want = append(want, modelWithout(modelSorted(append(unused, c.upstream(want[i])...)), want...)...)
		}
		held := r.heldUpBy("destroy "+name, c, modelStep{destroy: true})
		if c.knotted {
			// There the order between whole blocks gives way to that of their instances.
			want = slices.DeleteFunc(want, func(other string) bool {
				return !slices.Contains(c.upstream(name), other) && !slices.Contains(held, "destroy "+other)
			})
		}
		r.same("held up by "+name, modelCalls("destroy", modelSorted(want[1:])...), held)
	})
}

// In an edit, whatever stock puts after an operation of the twin comes after it here too.
//
// An edit that changes a link is left out, since stock then orders the old object
// by the new link as well.
func TestModelOrder(t *testing.T) {
	checkModel(t, 30, func(r *modelRun) {
		d := modelDraw{styles: []modelStyle{modelPinned, modelCBD, modelLoose}}
		was := d.config(r.T)
		ours, _ := modelSide{r, modelRolled}.run(was, modelStep{})
		twin, _ := modelSide{r, modelExactTwin}.run(was, modelStep{})
		c := d.edit(r.T, was)
		if slices.ContainsFunc(c.names(), func(name string) bool {
			return slices.Contains(was.names(), name) && !slices.Equal(was.needs(name), c.needs(name))
		}) {
			return
		}
		healthy, _ := ours.run(c, modelStep{})
		for _, held := range modelSorted(healthy.world.done) {
			want := twin.heldUpBy(held, c.unrolled(modelExactTwin), modelStep{stock: true})
			r.same("after "+held+" in stock alone", nil, modelWithout(want, ours.heldUpBy(held, c, modelStep{})...))
		}
	})
}

// If a create or update fails that is itself no part of a replacement, and need not
// follow one, then no object is left destroyed that the plan was to make again.
func TestModelOldObjectsStay(t *testing.T) {
	checkModel(t, 40, func(r *modelRun) {
		was := modelDraw{styles: []modelStyle{modelPinned}}.config(r.T)
		r.apply(was, modelStep{})
		c := modelExact.edit(r.T, was)
		if i := rapid.IntRange(0, len(c.blocks)-1).Draw(r.T, "grown"); c.blocks[i].repeat != "" {
			c.blocks[i].size = modelMaxSize
			c = c.withoutLoops()
		}
		r.world = r.world.clone()
		calls := r.finished(c).done
		destroys := slices.DeleteFunc(slices.Clone(calls), func(call string) bool { return !strings.HasPrefix(call, "destroy") })
		followers := map[string]bool{}
		for _, destroy := range destroys {
			for _, call := range r.heldUpBy(destroy, c, modelStep{}) {
				followers[call] = true
			}
		}
		for _, call := range modelWithout(calls, slices.AppendSeq(destroys, maps.Keys(followers))...) {
			run := r.fork()
			run.world.fail = map[string]bool{call: true}
			for _, skip := range run.try(c, modelStep{}).report.Skipped {
				if skip.Gone {
					r.Fatalf("%s is gone, for a failure to %s", skip.Addr, call)
				}
			}
		}
	})
}

// create_before_destroy on one block reaches the instances that its own depend on,
// and no others. Stock can still plan and destroy the state that this leaves.
func TestModelCreateFirstSpreads(t *testing.T) {
	checkModel(t, 30, func(r *modelRun) {
		c := modelDraw{styles: []modelStyle{modelPinned}}.config(r.T)
		holder := rapid.IntRange(1, len(c.blocks)-1).Draw(r.T, "holder")
		c.blocks[holder].createFirst = true
		r.apply(c, modelStep{})
		c = c.clone()
		for k := range modelMaxSize {
			c.blocks[0].gen[k]++
		}
		late := c.upstream(c.namesIn(holder)...)
		for _, change := range r.apply(c, modelStep{saved: rapid.Bool().Draw(r.T, "saved")}).plan.Changes.Resources {
			if names := c.namesOf(change.Addr); change.Action.IsReplace() && slices.Contains(late, names[0]) != (change.Action == plans.CreateThenDelete) {
				r.Fatalf("%s is planned as %s, and the holders reach %q", names[0], change.Action, late)
			}
		}
		r.apply(c, modelStep{stock: true, destroy: true})
	})
}
