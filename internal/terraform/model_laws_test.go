package terraform

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/hashicorp/terraform/internal/addrs"
	"github.com/hashicorp/terraform/internal/instancedeps"
	"github.com/hashicorp/terraform/internal/plans"
	"github.com/hashicorp/terraform/internal/states"
)

// history applies a configuration, and returns it with an edit that is pending.
func (r *modelRun) history(d modelDraw) (applied, edited modelConfig) {
	applied = d.config(r.T)
	r.apply(applied, modelStep{})
	r.world = r.world.clone()
	return applied, d.edit(r.T, applied)
}

// finished returns the world that one full, healthy apply leads to.
func (r *modelRun) finished(c modelConfig) *modelWorld {
	full := r.fork()
	full.applyPart(c, modelStep{})
	return full.world
}

// Changing an instance outside D(I) leaves I as it was.
func TestModelNonInterference(t *testing.T) {
	checkModel(t, 40, func(r *modelRun) {
		c := modelAny.config(r.T)
		r.apply(c, modelStep{})
		quiet, _ := r.plan(c, modelStep{})
		changed := r.pick(c, "changed")
		// A replacement can make a whole collection unknown, and only its own plan shows that.
		if slices.ContainsFunc(c.allLinks(), func(link modelLink) bool { return link.form.wide != "" }) {
			quiet, _ = r.plan(c, modelStep{replace: []string{changed}})
		}
		dependents := instancedeps.Closure(quiet.InstanceDeps.Graph().Dependents, instancedeps.InstanceAddr(c.addr(changed)))

		before := r.world.clone()
		r.apply(c, modelStep{replace: []string{changed}})
		for _, o := range r.world.objects {
			was := slices.ContainsFunc(slices.Collect(maps.Values(before.objects)), func(old modelObject) bool {
				return old.name == o.name && slices.Equal(old.names(), o.names())
			})
			if !was && !dependents.Has(instancedeps.InstanceAddr(c.addr(o.name))) {
				r.Fatalf("replacing %s changed %s, which does not depend on it", changed, o.name)
			}
		}
	})
}

// With D(I) applied and all else only planned, I's configuration is known and final.
func TestModelSufficiency(t *testing.T) {
	checkModel(t, 60, func(r *modelRun) {
		d := rapid.SampledFrom([]modelDraw{modelAny, modelExact}).Draw(r.T, "draw")
		c := d.config(r.T)
		target := r.pick(c, "target")
		r.apply(c, modelStep{targets: []string{target}, saved: rapid.Bool().Draw(r.T, "saved")})
		created := modelNamed(r.world.done)
		if !d.wide {
			r.same("created", c.upstream(target), created)
		}
		r.world = r.world.clone()
		r.apply(c, modelStep{stock: !c.readsData()}) // stock would read them again, and so replace their readers
		r.same("changes by the full apply", modelWithout(c.names(), created...), modelNamed(r.world.done))
	})
}

// With no failure or selection, the plan is stock's but for data reads, and so
// is the state but for our field.
func TestModelSameAsStock(t *testing.T) {
	checkModel(t, 50, func(r *modelRun) {
		d := modelAny
		d.plain = true
		_, c := r.history(d)
		stock := r.fork()
		ours, theirs := r.apply(c, modelStep{}), stock.apply(c, modelStep{stock: true})
		r.same("world", stock.world.describe(), r.world.describe())
		if c.readsData() {
			// A read that is not deferred can only spare changes.
			r.same("changes beyond stock's", nil, modelWithout(modelNamed(r.world.done), modelNamed(stock.world.done)...))
			return
		}
		r.same("plan", modelChanges(theirs.plan), modelChanges(ours.plan))
		// Stock writes the results of checks in no order.
		lines := func(state *states.State) []string { return slices.Sorted(strings.Lines(string(r.encode(state)))) }
		r.same("lines of the state", lines(stock.state), lines(r.reload(r.state, true)))
		stock.state.CheckResults, r.state.CheckResults = nil, nil
		r.same("state", []string{string(r.encode(stock.state))}, []string{string(r.encode(r.reload(r.state, true)))})
	})
}

// When a create fails, what is skipped is its true downstream.
func TestModelFaultsInCreates(t *testing.T) {
	checkModel(t, 25, func(r *modelRun) {
		c := modelExact.config(r.T)
		for _, name := range c.names() {
			run := r.fork()
			run.world.fail = map[string]bool{"create " + name: true}
			report := run.try(c, modelStep{}).report
			run.checkIntegrity()
			var skipped []addrs.AbsResourceInstance
			for _, skip := range report.Skipped {
				skipped = append(skipped, skip.Addr)
				r.same("causes of "+skip.Addr.String(), []string{c.addr(name).String()}, skip.Because)
			}
			r.same("failed", []string{name}, c.namesOf(report.Failed...))
			r.same("skipped", modelWithout(c.downstream(name), name), c.namesOf(skipped...))
			r.same("created", modelWithout(c.names(), c.downstream(name)...), modelNamed(run.world.done))
		}
	})
}

// When a destroy fails, what stays is what it truly depends on.
func TestModelFaultsInDestroys(t *testing.T) {
	checkModel(t, 20, func(r *modelRun) {
		c, _ := r.history(modelExact)
		for _, name := range c.names() {
			run := r.fork()
			run.world.fail = map[string]bool{"destroy " + name: true}
			run.try(c, modelStep{destroy: true})
			run.checkIntegrity()
			r.same("destroyed", modelWithout(c.names(), c.upstream(name)...), modelNamed(run.world.done))
		}
	})
}

// Whichever operation of an edit fails, integrity holds, all that stock would
// have done is done, and the next run ends where a healthy one does.
func TestModelFaultsInEdits(t *testing.T) {
	checkModel(t, 25, func(r *modelRun) {
		_, c := r.history(modelAny)
		want := r.finished(c)
		for _, call := range modelSorted(want.done) {
			run, stock := r.fork(), r.fork()
			run.world.fail = map[string]bool{call: true}
			stock.world.fail = run.world.fail
			result := run.try(c, modelStep{})
			if !result.diags.HasErrors() {
				r.Fatalf("no error from %s", call)
			}
			run.checkIntegrity()
			// Stock may put a read off and so replace what Strand updates, and then never makes the call that fails.
			if !stock.try(c, modelStep{stock: true}).diags.HasErrors() {
				stock = r.fork()
			}
			// Strand keeps an old object whose replacement cannot be made, with all that hangs on it.
			kept := slices.ContainsFunc(result.report.Skipped, func(skip SkippedChange) bool { return skip.Action == plans.DeleteThenCreate })
			if wanted := modelWithout(stock.world.done, modelWithout(stock.world.done, want.done...)...); !kept {
				r.same("done by stock alone", nil, modelWithout(wanted, run.world.done...))
			}

			run.world.fail = nil
			run.applyPart(c, modelStep{})
			r.same("world after resuming", want.describe(), run.world.describe())
		}
	})
}

// At every snapshot the ids in the state are the live ids, and resuming from any
// ends in the same world.
func TestModelConservation(t *testing.T) {
	checkModel(t, 25, func(r *modelRun) {
		_, c := r.history(modelAny)
		snapshots := &modelSnapshots{run: r}
		r.apply(c, modelStep{parallelism: 1, hook: snapshots})
		for _, resumed := range snapshots.taken {
			r.checkConservation(resumed.state, resumed.world)
			resumed.checkLedger()
			resumed.state = r.reload(resumed.state, false)
			resumed.applyPart(c, modelStep{})
			r.same("world after resuming", r.world.describe(), resumed.world.describe())
		}
	})
}

// Every id in a live object is reachable from its record after any history, so a
// targeted destroy never leaves an object without what it names.
func TestModelLedger(t *testing.T) {
	checkModel(t, 50, func(r *modelRun) {
		c := modelAny.config(r.T)
		r.apply(c, modelStep{stock: rapid.Bool().Draw(r.T, "stock")})
		for range rapid.IntRange(1, 5).Draw(r.T, "steps") {
			c = r.advance(r.disturb(modelAny, c))
		}
		r.world = r.world.clone()
		r.apply(c, modelStep{destroy: true, targets: []string{r.pick(c, "last")}})
	})
}

// A targeted destroy takes the true dependents, and an exclusion keeps the true
// dependencies, whoever wrote the state.
func TestModelSelectionInDestroys(t *testing.T) {
	checkModel(t, 40, func(r *modelRun) {
		c := modelExact.config(r.T)
		r.apply(c, modelStep{stock: rapid.Bool().Draw(r.T, "stock")})
		name := r.pick(c, "named")
		targeted, excluded := r.fork(), r.fork()
		targeted.apply(c, modelStep{destroy: true, targets: []string{name}})
		r.same("destroyed by -target", c.downstream(name), modelNamed(targeted.world.done))
		excluded.apply(c, modelStep{destroy: true, excludes: []string{name}})
		r.same("destroyed with -exclude", modelWithout(c.names(), c.upstream(name)...), modelNamed(excluded.world.done))
		if slices.Contains(modelNamed(excluded.world.calls, "refresh", "plan"), name) {
			r.Fatalf("%s is excluded, yet had a call: %q", name, excluded.world.calls)
		}
	})
}

// Held objects stay as they are in the state, excluded ones get no call, and any
// split into partial runs ends where one full run does, with no change made twice.
func TestModelSelection(t *testing.T) {
	checkModel(t, 60, func(r *modelRun) {
		_, c := r.history(modelExact)
		want := r.finished(c)
		var done []string
		for range rapid.IntRange(1, 3).Draw(r.T, "parts") {
			name, before := r.pick(c, "named"), r.state
			step, held := modelStep{targets: []string{name}}, modelWithout(c.names(), c.upstream(name)...)
			if rapid.Bool().Draw(r.T, "exclude") {
				step, held = modelStep{excludes: []string{name}}, c.downstream(name)
			}
			step.saved = rapid.Bool().Draw(r.T, "saved")
			r.world = r.world.clone()
			r.applyPart(c, step)
			done = append(done, r.world.done...)
			if step.excludes != nil {
				called := modelNamed(r.world.calls, "refresh", "plan", "create", "update")
				for _, applied := range r.objects(before) {
					if applied.Deposed != addrs.NotDeposed {
						called = modelWithout(called, c.namesOf(applied.Addr)...) // a deposed object is planned on its own
					}
				}
				r.same("calls for the excluded", nil, modelWithout(called, modelWithout(called, held...)...))
			}
			for _, name := range held {
				r.same("held "+name, r.stored(before.ResourceInstance(c.addr(name))), r.stored(r.state.ResourceInstance(c.addr(name))))
			}
		}
		r.world = r.world.clone()
		r.applyPart(c, modelStep{})
		r.same("world", want.describe(), r.world.describe())
		// A split may spare a replacement, since it can read a data source sooner.
		created := modelNamed(append(done, r.world.done...), "create")
		r.same("creates, without repeats", modelSorted(created), created)
		r.same("creates beyond a full run's", nil, modelWithout(created, modelNamed(want.done, "create")...))
	})
}

// Routing through a local or module, JSON syntax, a saved plan and other
// parallelism change nothing, even when something fails.
func TestModelMetamorphic(t *testing.T) {
	checkModel(t, 30, func(r *modelRun) {
		c := modelExact.config(r.T)
		route, step := modelAnyOf(r.T, modelRoutes, "route"), modelStep{
			saved: rapid.Bool().Draw(r.T, "saved"), parallelism: rapid.SampledFrom([]int{1, 2, 50}).Draw(r.T, "parallelism"),
		}
		json := rapid.Bool().Draw(r.T, "json")
		variant := func(c modelConfig) modelConfig {
			c = c.clone()
			c.json = json
			for _, b := range c.blocks {
				for i := range b.links {
					// Behind a local a data source would be read sooner, as in stock. And see mayNeed for "objects".
					if b.links[i].route != "data" && (route != "objects" || !c.blocks[b.links[i].to].picksInDependsOn()) {
						b.links[i].route = route
					}
				}
			}
			return c
		}
		other := r.fork()
		r.apply(c, modelStep{})
		other.apply(variant(c), step)
		c = modelExact.edit(r.T, c)
		fail := map[string]bool{rapid.SampledFrom([]string{"create ", "update ", "destroy "}).Draw(r.T, "verb") + r.pick(c, "failing"): true}
		r.world.fail, other.world.fail = fail, fail
		r.try(c, modelStep{})
		other.try(variant(c), step)
		r.same("changes", slices.Sorted(slices.Values(r.world.done)), slices.Sorted(slices.Values(other.world.done)))
		r.same("world", r.world.describe(), other.world.describe())
	})
}

// Partial plans, repeated, end in the world that applying layer by layer does,
// and give no call to what is excluded.
func TestModelConverge(t *testing.T) {
	checkModel(t, 40, func(r *modelRun) {
		c := modelAny.config(r.T)
		for i := 1; i < len(c.blocks); i++ {
			// Keys cannot wait for an instance that may need them. Unknown ones wait for all that for_each reads.
			c.blocks[i].late = rapid.Bool().Draw(r.T, "late") && !slices.ContainsFunc(c.blocks[:i], func(b modelBlock) bool {
				return slices.ContainsFunc(b.back, func(link modelBackLink) bool { return link.to >= i })
			}) && !slices.ContainsFunc(c.blocks[i].back, func(link modelBackLink) bool { return link.route == "each" })
		}
		byHand := r.fork()
		converge := func(step modelStep) {
			step.deferral, step.saved = true, rapid.Bool().Draw(r.T, "saved")
			for round := 0; len(r.applyPart(c, step).plan.InstanceDeps.Deferrals) > 0; round++ {
				if round > 2*len(c.blocks) {
					r.Fatalf("still deferring after %d rounds", round)
				}
			}
		}
		if rapid.Bool().Draw(r.T, "exclude") {
			excluded := r.pick(c, "excluded")
			converge(modelStep{excludes: []string{excluded}})
			called := modelNamed(r.world.calls, "refresh", "plan", "create")
			r.same("calls for the excluded", nil, modelWithout(called, modelWithout(called, c.downstream(excluded)...)...))
		}
		converge(modelStep{})
		r.checkIntegrity()
		r.same("world", byHand.layerByLayer(c), r.world.describe())

		// Keys that turn unknown again orphan nothing.
		c.blocks[0].gen[0]++
		plan, _ := r.plan(c, modelStep{deferral: true})
		for _, change := range plan.Changes.Resources {
			if change.Action == plans.Delete {
				r.Fatalf("%s was taken for an orphan", change.Addr)
			}
		}
		converge(modelStep{})
		r.same("world after a replacement", byHand.layerByLayer(c), r.world.describe())
	})
}

// layerByLayer has stock apply one more block each time, and describes the world.
func (r *modelRun) layerByLayer(c modelConfig) []string {
	for i := range c.blocks {
		r.applyPart(c, modelStep{stock: true, targets: slices.DeleteFunc(c.names(), func(name string) bool { return name[1] > byte('0'+i) })})
	}
	return r.world.describe()
}

// A cascade replaces all that its rules name and nothing else, in an order that
// destroys nothing in use. However it is cut short, each replacement is made once.
func TestModelCascades(t *testing.T) {
	checkModel(t, 30, func(r *modelRun) {
		was, c := r.history(modelCascades)
		owed := c.downstream(slices.DeleteFunc(c.names(), func(name string) bool {
			i, k := modelPosition(name)
			retagged := func(link aimedLink) bool {
				return link.n >= 0 && c.blocks[link.to].rule == "tags" && c.blocks[link.to].revised[link.n]
			}
			return c.blocks[i].gen[k] == was.blocks[i].gen[k] && !slices.ContainsFunc(c.linksOf(i, k), retagged)
		})...)
		start, snapshots := r.fork(), &modelSnapshots{run: r}
		r.apply(c, modelStep{parallelism: 1, hook: snapshots})
		r.same("replaced", owed, modelNamed(r.world.done, "create"))

		// Under a selection the dependents outlive their dependency, so only a debt can bring them in.
		for _, step := range []modelStep{{targets: []string{r.pick(c, "target")}}, {excludes: []string{r.pick(c, "excluded")}}} {
			part := start.fork()
			hook := &modelSnapshots{run: part}
			step.parallelism, step.hook, step.saved = 1, hook, true
			part.applyPart(c, step)
			snapshots.taken = append(append(snapshots.taken, hook.taken...), part.fork())
		}
		for _, resumed := range snapshots.taken {
			resumed.state = r.reload(resumed.state, false)
			resumed.applyPart(c, modelStep{})
			r.same("world after resuming", r.world.describe(), resumed.world.describe())
			r.same("objects after resuming", slices.Sorted(maps.Keys(r.world.objects)), slices.Sorted(maps.Keys(resumed.world.objects)))
			plan, _ := resumed.plan(c, modelStep{})
			r.same("changes left", nil, modelChanges(plan))
		}
	})
}

// An instance is replaced exactly when its replace_on_change differs from the last
// value that is on record, whether its object was created or imported. A damaged
// record has no value.
func TestModelWatchedValues(t *testing.T) {
	checkModel(t, 25, func(r *modelRun) {
		c := modelDraw{styles: []modelStyle{modelCBD}}.config(r.T)
		for i := range c.blocks {
			c.blocks[i].watching = true
		}
		r.apply(c, modelStep{})
		for range rapid.IntRange(1, 3).Draw(r.T, "steps") {
			c, r.world = c.clone(), r.world.clone()
			name, want := r.pick(c, "changed"), []string{}
			switch rapid.SampledFrom([]string{"nothing", "import", "damage"}).Draw(r.T, "before") {
			case "import":
				imported := c
				imported.imports = map[string]string{name: r.forget(c.addr(name))}
				r.apply(imported, modelStep{})
				want = append(want, name)
			case "damage":
				r.damage(c.addr(name), `"digest":"[^"]*"`, `"digest":"lost"`)
			default:
				want = append(want, name)
			}
			i, k := modelPosition(name)
			c.blocks[i].watch[k]++
			r.apply(c, modelStep{})
			r.same("replaced", want, modelNamed(r.world.done, "create"))
		}
	})
}

// The record of an instance that reads whole blocks is as long for 14 instances a
// block as for 11. With few it may name them one by one.
func TestModelRecordSize(t *testing.T) {
	checkModel(t, 10, func(r *modelRun) {
		c := modelDraw{styles: modelExact.styles, plain: true}.config(r.T)
		var longest []string
		for _, size := range []int{11, 14} {
			for i := range c.blocks {
				if b := &c.blocks[i]; b.repeat != "" {
					b.size = size
				}
				for j := range c.blocks[i].links {
					c.blocks[i].links[j].form = modelForm{expr: "ALL", kind: modelTakesAll}
				}
			}
			run, length := r.fork(), 0
			run.apply(c, modelStep{})
			for applied := range run.state.Objects() {
				length = max(length, len(modelJSON(applied.Record)))
			}
			longest = append(longest, fmt.Sprint(length, " bytes"))
		}
		r.same("longest record", longest[:1], longest[1:])
	})
}
