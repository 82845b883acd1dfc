package terraform

import (
	"encoding/json"
	"regexp"
	"slices"

	"pgregory.net/rapid"

	"github.com/hashicorp/terraform/internal/addrs"
	"github.com/hashicorp/terraform/internal/instancedeps"
)

// A history alternates between disturb, which is what happens between runs, and
// advance, which is a run.

// disturb does something to the world or the state, or nothing, and most times
// edits the configuration too.
func (r *modelRun) disturb(d modelDraw, c modelConfig) modelConfig {
	r.world = r.world.clone()
	name := r.pick(c, "disturbed")
	event := modelAnyOf(r.T, []string{"nothing", "nothing", "nothing", "vanish", "drift", "damage", "import"}, "event")
	// An object in a knot that has lost its record has nothing to say what it was built on.
	if c.knotted && (event == "damage" || event == "import") {
		event = "nothing"
	}
	r.Logf("event: %s, to %s", event, name)
	switch event {
	case "vanish":
		for id, o := range r.world.objects {
			if o.name == name {
				delete(r.world.objects, id)
				r.world.vanished = append(r.world.vanished, id)
			}
		}
	case "drift":
		for id, o := range r.world.objects {
			if o.name == name {
				o.rev = map[bool]string{false: "1", true: "2"}[o.rev == "1"]
				r.world.objects[id] = o
			}
		}
	case "damage":
		r.damage(c.addr(name), `.+`, rapid.SampledFrom([]string{`"lost"`, `{"v":1,"on":[7]}`, `{}`}).Draw(r.T, "record"))
	case "import":
		block, _ := modelPosition(name)
		c = r.importAgain(c, block)
	}
	if modelOneIn(r.T, 4, "no edit") {
		return c
	}
	return d.edit(r.T, c)
}

// advance makes one run, which may fail, be partial or be stock's.
func (r *modelRun) advance(c modelConfig) modelConfig {
	r.world = r.world.clone()
	switch kind := modelAnyOf(r.T, []string{"all", "fail", "fail", "target", "exclude", "stock", "move", "destroy"}, "run"); kind {
	case "all":
		r.applyPart(c, modelStep{})
	case "fail":
		// A destroy that fails under create_before_destroy leaves a deposed object.
		if calls := modelSorted(r.finished(c).done); len(calls) > 0 {
			r.world.fail = map[string]bool{modelAnyOf(r.T, calls, "failing"): true}
		}
		r.try(c, modelStep{})
	case "target":
		r.applyPart(c, modelStep{targets: []string{r.pick(c, kind)}})
	case "exclude":
		r.applyPart(c, modelStep{excludes: []string{r.pick(c, kind)}})
	case "stock":
		// An import stores no create_before_destroy, and stock may then find a cycle when it deletes the object.
		imported := slices.ContainsFunc(c.blocks, func(b modelBlock) bool { return b.prefix != "k" })
		if imported && r.fork().try(c, modelStep{stock: true}).diags.HasErrors() {
			break
		}
		r.applyPart(c, modelStep{stock: true})
	case "move":
		c = c.move(rapid.IntRange(0, 1).Draw(r.T, "moved"))
		r.applyPart(c, modelStep{})
	case "destroy":
		step := modelStep{destroy: true, targets: []string{r.pick(c, kind)}}
		if _, diags := r.tryPlan(c, modelStep{destroy: true, stock: true, targets: step.targets}); !diags.HasErrors() {
			r.apply(c, step)
		}
	}
	r.world = r.world.clone()
	return c
}

// realisticHistory checks a law before each run of a history with modelHabits. It
// gives the law the run that stock makes from there, and ends if that fails.
func (r *modelRun) realisticHistory(law func(c modelConfig, stock *modelRun, result modelResult)) {
	c := modelRealistic.config(r.T)
	for steps := rapid.IntRange(1, 4).Draw(r.T, "steps"); ; c = r.disturb(modelRealistic, r.advance(c)) {
		stock := r.fork()
		result := stock.try(c, modelStep{stock: true, replace: r.owing(c)})
		if result.diags.HasErrors() {
			r.Logf("stock fails too: %s", result.diags.Err())
			return
		}
		law(c, stock, result)
		if steps--; steps == 0 {
			return
		}
	}
}

// owing lists the instances with a replacement that an earlier run left owed. Stock
// has forgotten those, and makes the same plan only if it is told to replace them.
func (r *modelRun) owing(c modelConfig) []string {
	return slices.DeleteFunc(c.names(), func(name string) bool {
		obj := r.state.Object(c.addr(name), addrs.NotDeposed)
		return obj == nil || len(obj.Record.Owed()) == 0
	})
}

// forget does what "state rm" does to an instance's current object, and returns
// its id, which is empty if it has no live one.
func (r *modelRun) forget(addr addrs.AbsResourceInstance) string {
	for id, applied := range r.objects(r.state) {
		if _, live := r.world.objects[id]; live && applied.Addr.Equal(addr) && applied.Deposed == addrs.NotDeposed {
			r.state = r.state.DeepCopy()
			r.state.SyncWrapper().SetResourceInstanceCurrent(addr, nil, r.state.Resource(addr.ContainingResource()).ProviderConfig)
			return id
		}
	}
	return ""
}

// importAgain takes a block's objects out of the state and imports them, under new
// keys if those are strings. It does nothing where the import command fails, as it
// may when an instance that the configuration reads is missing.
func (r *modelRun) importAgain(was modelConfig, block int) modelConfig {
	c, before := was.clone(), r.state
	c.blocks[block].prefix += "i"
	config := r.load(c)
	ids := map[string]string{}
	for _, name := range c.namesIn(block) {
		ids[name] = r.forget(was.addr(name))
	}
	for _, name := range c.namesIn(block) {
		if ids[name] == "" {
			continue
		}
		state, diags := r.context(modelStep{}).Import(config, r.state, &ImportOpts{
			SetVariables: testInputValuesUnset(config.Module.Variables),
			Targets:      []*ImportTarget{{LegacyAddr: c.addr(name), LegacyID: ids[name]}},
		})
		if diags.HasErrors() || state.ResourceInstance(c.addr(name)) == nil {
			r.state = before
			return was
		}
		r.state = r.reload(state, false)
	}
	for _, id := range ids {
		if o, live := r.world.objects[id]; live {
			o.imported = true
			r.world.objects[id] = o
		}
	}
	r.checkLedger()
	return c
}

// damage rewrites what matches a pattern in the JSON of an instance's record.
func (r *modelRun) damage(addr addrs.AbsResourceInstance, pattern, replacement string) {
	r.state = r.state.DeepCopy()
	if instance := r.state.ResourceInstance(addr); instance != nil && instance.Current != nil && instance.Current.Record != nil {
		src := regexp.MustCompile(pattern).ReplaceAllLiteral(modelJSON(instance.Current.Record), []byte(replacement))
		instance.Current.Record = new(instancedeps.Record)
		r.must(json.Unmarshal(src, instance.Current.Record))
	}
}
