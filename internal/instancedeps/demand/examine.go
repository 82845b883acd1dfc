package demand

import (
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/hashicorp/terraform/internal/addrs"
	"github.com/hashicorp/terraform/internal/instancedeps"
	"github.com/hashicorp/terraform/internal/instancedeps/planned"
	"github.com/hashicorp/terraform/internal/tfdiags"
)

// examine has a task wait for what it lacks in the present view, or else puts it in a queue.
func (d *Driver) examine(t *task) {
	switch {
	case t.ended:
	case t.goal == sketch && d.isDone(plan, t.addr):
		d.end(t, false)
	case t.goal == sketch && t.isInstance() && d.isUnderWay(t.addr):
		d.await(t, []wait{{on: d.tasks[key{plan, t.addr}]}})
	case t.goal == expand:
		d.examineKeys(t)
	case t.goal == imports:
		d.examineImports(t)
	case t.goal == seek:
		d.examineSearch(t)
	case t.addr.Kind == instancedeps.Instance:
		d.examineInstance(t)
	case t.addr.Kind == instancedeps.Provider:
		d.examineProvider(t)
	case t.addr.Kind == instancedeps.Value:
		d.examineValue(t)
	default:
		d.examineGroup(t)
	}
}

// isUnderWay reports whether an instance has been handed on to be planned. Its node must
// then stay as it is.
func (d *Driver) isUnderWay(instance instancedeps.Addr) bool {
	t := d.tasks[key{plan, instance}]
	return t != nil && (t.job != nil || t.failed)
}

func (d *Driver) queueStep(t *task, step func() tfdiags.Diagnostics) {
	t.step, t.waits, d.steps = step, nil, append(d.steps, t)
}

func (d *Driver) queueJob(t *task, job func() func() (cty.Value, tfdiags.Diagnostics)) {
	t.job, t.waits, d.jobs = job, nil, append(d.jobs, t)
}

func (d *Driver) examineKeys(t *task) {
	if !d.awaitNeeds(t, d.analysis.KeyNeeds(t.expansion)) {
		d.queueStep(t, func() tfdiags.Diagnostics { return d.walk.Expand(t.expansion) })
	}
}

// examineImports waits for all keys of the block, since an import block may name any.
func (d *Driver) examineImports(t *task) {
	block := d.analysis.Blocks[t.addr]
	if _, missing := d.resources(block, nil); !d.await(t, missing) && !d.awaitNeeds(t, d.analysis.ImportNeeds(block.Addr)) {
		d.queueStep(t, func() tfdiags.Diagnostics { return d.walk.Import(block.Addr) })
	}
}

func (d *Driver) examineProvider(t *task) {
	if d.walk.AddProvider(t.addr); !d.awaitNeeds(t, d.analysis.Node(t.addr).Needs) {
		d.queueJob(t, func() func() (cty.Value, tfdiags.Diagnostics) { return d.walk.Configure(t.addr, !d.describing) })
	}
}

func (d *Driver) examineValue(t *task) {
	value, unchecked := d.analysis.Unchecked(t.addr)
	if !unchecked {
		d.end(t, false)
	} else if !d.awaitNeeds(t, d.analysis.ValueNeeds(value)) {
		d.analysis.Fix(t.addr)
		d.queueStep(t, func() tfdiags.Diagnostics { return d.walk.Check(value) })
	}
}

func (d *Driver) examineGroup(t *task) {
	if expansion, ok := d.analysis.Unexpanded(t.addr); ok && d.await(t, []wait{d.askKeys(expansion)}) {
		return
	}
	if block := d.analysis.Blocks[t.addr]; block != nil && block.OnDemand {
		if _, missing := d.resources(block, nil); d.await(t, missing) {
			return
		}
	}
	if d.analysis.Update(t.addr); d.awaitNeeds(t, d.analysis.Node(t.addr).Needs) {
		return
	}
	if t.goal == plan {
		d.dropUnmet(t)
		d.analysis.Fix(t.addr)
	}
	d.end(t, false)
}

func (d *Driver) examineInstance(t *task) {
	if node := d.analysis.Table.Nodes[t.addr]; node != nil {
		t.instance = node.Instance
	} else if t.instance.Resource.Resource.Mode == addrs.InvalidResourceMode {
		t.instance, _ = t.addr.Parse() // a removed one, which a barrier has named
	}
	block := d.analysis.Block(t.instance.ConfigResource())
	configured, missing := d.locate(block, t.instance)
	if configured && len(block.Imports) > 0 && t.goal == plan && !d.isDone(imports, instancedeps.BlockAddr(block.Addr)) {
		missing = append(missing, wait{on: d.ask(key{imports, instancedeps.BlockAddr(block.Addr)})})
	}
	if d.await(t, missing) {
		return
	}

	job := Job{Instance: t.instance, Needed: !d.describing}
	var needs []instancedeps.Need
	if configured {
		job.Found = d.analysis.AddInstance(t.instance, block.Provider)
		needs = slices.Concat(d.analysis.Node(t.addr).Needs, job.Found.OwnNeeds)
	}
	for _, provider := range d.walk.Providers(t.instance) {
		needs = append(needs, instancedeps.Need{On: provider, Role: instancedeps.Order})
	}
	switch {
	case d.awaitNeeds(t, needs):
	case t.goal == sketch && !configured:
		d.end(t, false)
	case t.goal == sketch:
		d.queueStep(t, func() tfdiags.Diagnostics {
			if o := d.walk.Sketch(t.instance); o.Value != cty.NilVal {
				d.analysis.Progress.Set(t.addr, planned.Reading{Value: o.Value, Sketch: o})
			}
			return nil
		})
	default:
		if configured {
			d.dropUnmet(t)
			job.Upstream = d.upstream(t)
		}
		d.queueJob(t, func() func() (cty.Value, tfdiags.Diagnostics) { return d.walk.Plan(job) })
	}
}

// dropUnmet takes from the node of a task that gives way the needs that would only have
// decided a type, a mark or a try. The apply must not wait for them either.
func (d *Driver) dropUnmet(t *task) {
	if node := d.analysis.Node(t.addr); t.givesWay {
		node.Needs = slices.DeleteFunc(node.Needs, func(need instancedeps.Need) bool {
			return need.Role == instancedeps.ThisRun && !d.isDone(plan, need.On)
		})
	}
}

// upstream returns the blockers of those of a task's needs that are done.
func (d *Driver) upstream(t *task) planned.Blockers {
	return d.analysis.BlockersOf(slices.DeleteFunc(d.analysis.Node(t.addr).Dependencies(), func(need instancedeps.Addr) bool {
		return !d.isDone(plan, need)
	}))
}
