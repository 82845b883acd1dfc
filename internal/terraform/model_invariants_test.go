package terraform

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/terraform/internal/configs"
	"github.com/hashicorp/terraform/internal/instancedeps"
	"github.com/hashicorp/terraform/internal/plans"
	"github.com/hashicorp/terraform/internal/states"
)

// The laws in this file are checked after every apply of every other law.

// checkConservation: the ids in the state are the live ids. One that has vanished
// may stay until a run refreshes it.
func (r *modelRun) checkConservation(state *states.State, world *modelWorld) {
	r.same("ids in the state", slices.Sorted(maps.Keys(world.objects)), modelWithout(slices.Sorted(maps.Keys(r.objects(state))), world.vanished...))
}

// checkLedger: every id in a live object is reachable from its record.
func (r *modelRun) checkLedger() {
	history, objects := r.state.History(), r.objects(r.state)
	for id, applied := range objects {
		reached := instancedeps.Closure(history.Uses, instancedeps.ObjectAddr(applied.Addr, applied.Deposed))
		for _, named := range r.world.objects[id].names() {
			if owner, live := objects[named]; live && !reached.Has(instancedeps.ObjectAddr(owner.Addr, owner.Deposed)) {
				r.Fatalf("%s names %s, which its record does not reach:\n%s", id, named, r.encode(r.state))
			}
		}
	}
}

// checkCanaries: no sensitive or ephemeral value is in a message, a record or the table.
func (r *modelRun) checkCanaries(result modelResult) {
	texts := []string{string(modelJSON(result.plan.InstanceDeps)), fmt.Sprint(result.report)}
	for applied := range r.state.Objects() {
		texts = append(texts, string(modelJSON(applied.Record)))
	}
	for _, diag := range result.diags {
		texts = append(texts, fmt.Sprint(diag.Description()))
	}
	for _, text := range texts {
		if strings.Contains(text, "canary") {
			r.Fatalf("a secret got out: %s", text)
		}
	}
}

// checkStockDestroys: stock can plan a destroy of the state, and carries it out in an
// order that destroys nothing in use. The configuration is taken away, so that all
// stock has to go by is what Strand wrote. That cannot give it the order within a knot.
func (r *modelRun) checkStockDestroys(knotted bool) {
	key := string(r.encode(r.state))
	if r.handedBack[key] {
		return
	}
	r.handedBack[key] = true
	stock := r.from(r.world.clone(), r.reload(r.state, true))
	plan, diags := stock.context(modelStep{}).Plan(configs.NewEmptyConfig(), stock.state, &PlanOpts{Mode: plans.DestroyMode, SkipRefresh: true})
	if !diags.HasErrors() {
		_, diags = stock.context(modelStep{}).Apply(plan, configs.NewEmptyConfig(), nil)
	}
	if diags.HasErrors() || len(stock.world.objects) > 0 || (len(stock.world.violations) > 0 && !knotted) {
		r.Fatalf("a destroy by stock leaves %q, breaks %q and says: %v\n%s", stock.world.liveNames(), stock.world.violations, diags.Err(), key)
	}
}
