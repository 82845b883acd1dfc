package terraform

import (
	"cmp"
	"maps"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/hashicorp/terraform/internal/addrs"
	"github.com/hashicorp/terraform/internal/checks"
	"github.com/hashicorp/terraform/internal/configs"
	"github.com/hashicorp/terraform/internal/dag"
	"github.com/hashicorp/terraform/internal/instancedeps"
	"github.com/hashicorp/terraform/internal/instancedeps/analysis"
	"github.com/hashicorp/terraform/internal/instancedeps/demand"
	"github.com/hashicorp/terraform/internal/instancedeps/planned"
	"github.com/hashicorp/terraform/internal/instances"
	"github.com/hashicorp/terraform/internal/tfdiags"
)

// demandWalk implements [demand.Walk] for one region. Only the driver's goroutine uses it.
type demandWalk struct {
	*planRun
	// blocks and calls are sorted.
	blocks    []*nodeExpandPlannableResource
	calls     []*nodeExpandModule
	owned     instancedeps.BlockSet
	providers map[instancedeps.Addr]*NodeApplyableProvider
	// objects has the vertices that stock's graph has for single objects, by Instance address:
	// for deposed ones, and for those whose block is gone.
	objects map[instancedeps.Addr][]dag.Vertex
	// values has the named values, by their address without keys.
	values map[string][]dag.Vertex

	view   *analysis.View
	reader *viewReader
	// trials takes the results of guards that are tried ahead of their vertices.
	trials *checks.State
}

// drivenVertex goes with a vertex that package demand has run.
type drivenVertex struct {
	demand.Job
	reader *viewReader
	// value is what others are to read of the instance.
	value cty.Value
}

func newDemandWalk(r *planRun, own *region) *demandWalk {
	w := &demandWalk{
		planRun: r, owned: instancedeps.BlockSet{}, providers: map[instancedeps.Addr]*NodeApplyableProvider{},
		objects: map[instancedeps.Addr][]dag.Vertex{}, values: map[string][]dag.Vertex{}, view: analysis.NewView(), trials: checks.NewState(r.config),
	}
	addValue := func(module addrs.Module, name addrs.Referenceable, v dag.Vertex) {
		key := analysis.NamedValue{Module: module.UnkeyedInstanceShim(), Name: name}.String()
		w.values[key] = append(w.values[key], v)
	}
	for _, v := range slices.SortedFunc(maps.Keys(own.members), byName) {
		switch n := v.(type) {
		case *nodeExpandPlannableResource:
			w.blocks = append(w.blocks, n)
			w.owned.Add(n.Addr)
		case *nodeExpandModule:
			w.calls = append(w.calls, n)
		case *NodeApplyableProvider:
			w.providers[instancedeps.ProviderAddr(n.Addr)] = n
		case GraphNodeResourceInstance:
			addr := instancedeps.InstanceAddr(n.ResourceInstanceAddr())
			w.objects[addr] = append(w.objects[addr], v)
		case *nodeExpandLocal:
			addValue(n.Module, n.Addr, v)
		case *nodeExpandModuleVariable:
			addValue(n.Module, n.Addr, v)
		case *nodeVariableValidation:
			addValue(n.configAddr.Module, n.configAddr.Variable, v)
		case *nodeExpandOutput:
			addValue(n.Module, n.Addr, v)
		}
	}
	w.NextView()
	return w
}

func (w *demandWalk) NextView() { w.reader = w.renew(w.view) }

func (w *demandWalk) Analyse(f func()) { w.locked(func() { w.analysis.In(w.view, f) }) }

func (w *demandWalk) Expander() *instances.Expander { return w.walker.InstanceExpander }

func (w *demandWalk) IsOverridden(module addrs.ModuleInstance) bool {
	return analysisWalk{w.planRun}.IsOverridden(module)
}

func (w *demandWalk) Owns(addr instancedeps.Addr) bool {
	switch addr.Kind {
	case instancedeps.Provider:
		return w.providers[addr] != nil
	case instancedeps.Value:
		value, _ := w.analysis.Unchecked(addr)
		return len(w.verticesOf(value)) > 0
	}
	if node := w.facts.Table.Nodes[addr]; node != nil {
		return w.ownsInstance(node.Instance)
	}
	instance, ok := w.facts.Entries.Parse(addr)
	return ok && w.ownsInstance(instance)
}

func (w *demandWalk) ownsInstance(instance addrs.AbsResourceInstance) bool {
	return w.owned.Has(instance.ConfigResource()) || len(w.objects[instancedeps.InstanceAddr(instance)]) > 0
}

func (w *demandWalk) verticesOf(value analysis.NamedValue) []dag.Vertex {
	value.Module = value.Module.Module().UnkeyedInstanceShim()
	return w.values[value.String()]
}

// removed lists the region's instances that are in the state alone. It must have all keys.
func (w *demandWalk) removed() (list []addrs.AbsResourceInstance) {
	expanded := w.Expander().AllInstances()
	for stored := range w.input.Objects() {
		if (!expanded.HasResourceInstance(stored.Addr) || stored.Deposed != addrs.NotDeposed) && w.ownsInstance(stored.Addr) {
			list = append(list, stored.Addr)
		}
	}
	return list
}

func (w *demandWalk) Providers(instance addrs.AbsResourceInstance) (list []instancedeps.Addr) {
	if w.owned.Has(instance.ConfigResource()) {
		list = append(list, instancedeps.ProviderAddr(w.block(instance.ConfigResource()).vertex.ResolvedProvider))
	}
	for _, v := range w.objects[instancedeps.InstanceAddr(instance)] {
		if provider, _ := v.(GraphNodeProviderConsumer).ProvidedBy(); provider != nil {
			if abs, ok := provider.(addrs.AbsProviderConfig); ok {
				list = append(list, instancedeps.ProviderAddr(abs))
			}
		}
	}
	return list
}

func (w *demandWalk) AddProvider(provider instancedeps.Addr) {
	n := w.providers[provider]
	w.addProvider(w.reader.context(n.Path()), n)
}

func (w *demandWalk) Expand(expansion planned.Expansion) tfdiags.Diagnostics {
	ctx := w.reader.context(expansion.Module)
	if expansion.Call != nil {
		return expandCall(ctx, expansion.Call)
	}
	resource := expansion.Resource.Addr().Absolute(expansion.Module)
	n := w.block(resource.Config()).vertex
	count, forEach := expansion.Arguments()
	diags := validateMetaSelfRef(resource.Resource, cmp.Or(count, forEach))
	if !diags.HasErrors() {
		diags = n.recordResourceData(ctx, resource)
	}
	if diags.HasErrors() {
		return diags
	}
	w.locked(func() { w.analysis.AddResource(resource) })

	_, keys, _ := w.Expander().ResourceInstanceKeys(resource)
	members := make([]addrs.AbsResourceInstance, len(keys))
	for i, key := range keys {
		members[i] = resource.Instance(key)
		w.walker.Checks.AddCheckableObjects(n.Addr, members[i])
		if resource.Resource.Mode == addrs.EphemeralResourceMode {
			registerUnopened(ctx, members[i], n.Config)
		}
	}
	if check, ok := expansion.Resource.Container.(*configs.Check); ok {
		w.walker.Checks.AddCheckableObjects(check.Addr().InModule(n.Addr.Module), check.Addr().Absolute(resource.Module))
	}
	if count != nil || forEach != nil {
		diags = diags.Append(n.validForceReplaceTargets(members))
	}
	return diags
}

// expandCall does for one instance of the calling module what nodeExpandModule does for all.
func expandCall(ctx *BuiltinEvalContext, config *configs.ModuleCall) (diags tfdiags.Diagnostics) {
	expander, call := ctx.InstanceExpander(), addrs.ModuleCall{Name: config.Name}
	switch {
	case config.Count != nil:
		var count int
		if count, diags = evaluateCountExpression(config.Count, ctx, false); !diags.HasErrors() {
			expander.SetModuleCount(ctx.Path(), call, count)
		}
	case config.ForEach != nil:
		var values map[string]cty.Value
		if values, _, diags = evaluateForEachExpression(config.ForEach, ctx, false); !diags.HasErrors() {
			expander.SetModuleForEach(ctx.Path(), call, values)
		}
	default:
		expander.SetModuleSingle(ctx.Path(), call)
	}
	return diags
}

func (w *demandWalk) Import(addr addrs.ConfigResource) (diags tfdiags.Diagnostics) {
	ctx, block := w.reader.context(addrs.RootModuleInstance), w.block(addr)
	w.setAsideUnknownImports(ctx, block)
	if block.imported, _, diags = block.vertex.expandResourceImports(ctx, false); diags.HasErrors() {
		return diags
	}
	configured := addrs.MakeSet[addrs.Checkable]()
	for _, instance := range block.imported.Keys() {
		if w.Expander().AllInstances().HasResourceInstance(instance) {
			configured.Add(instance)
		}
	}
	return diags.Append(block.vertex.validateExpandedImportTargets(block.imported, configured))
}

// Check finds the errors that the vertices of a value would report after the region, so
// that nothing is planned from a value that they will refuse.
func (w *demandWalk) Check(value analysis.NamedValue) (diags tfdiags.Diagnostics) {
	ctx := w.reader.context(value.Module)
	if result := namedValueOnDemand(ctx, value.Name); result.diags.HasErrors() {
		w.Analyse(func() { diags = w.valueFailedAhead(value, result.diags) })
		return diags
	}
	ctx.ChecksValue = w.trials
	for _, v := range w.verticesOf(value) {
		switch n := v.(type) {
		case *nodeVariableValidation:
			addr := n.configAddr.Variable.Absolute(value.Module)
			w.trials.AddCheckableObjects(n.configAddr, addr)
			if own := evalVariableValidations(addr, ctx, n.rules, n.defnRange, false); own.HasErrors() {
				w.locked(func() { diags = w.validationFailed(addr, own) })
			}
		case *nodeExpandOutput:
			addr := n.Addr.Absolute(value.Module)
			if w.trials.AddCheckableObjects(addr.ConfigCheckable(), addr); n.RefreshOnly {
				continue // its preconditions only warn
			}
			if own := evalCheckRules(addrs.OutputPrecondition, n.Config.Preconditions, ctx, addr, EvalDataForNoInstanceKey, tfdiags.Error); own.HasErrors() {
				w.Analyse(func() { diags = w.valueFailedAhead(value, own) })
			}
		}
	}
	return diags
}

// vertexOf makes the vertex that plans a configured instance.
func (w *demandWalk) vertexOf(instance addrs.AbsResourceInstance) *NodePlannableResourceInstance {
	block := w.block(instance.ConfigResource())
	none := addrs.MakeMap[addrs.PartialExpandedResource, addrs.Set[addrs.AbsResourceInstance]]()
	return block.vertex.concreteResource(nil, block.imported, none, block.vertex.skipPlanChanges)(w.withState(instance)).(*NodePlannableResourceInstance)
}

func (w *demandWalk) withState(instance addrs.AbsResourceInstance) *NodeAbstractResourceInstance {
	n := NewNodeAbstractResourceInstance(instance)
	if resource := w.input.Resource(instance.ContainingResource()); resource != nil && resource.Instances[instance.Resource.Key] != nil {
		n.AttachResourceState(resource.DeepCopyInstance(instance.Resource.Key))
	}
	return n
}

func (w *demandWalk) Sketch(instance addrs.AbsResourceInstance) *planned.Outcome {
	ctx, n := w.reader.context(instance.Module), w.vertexOf(instance).NodeAbstractResourceInstance
	o := newOutcome(n, addrs.NotDeposed)
	if o.Unneeded = true; n.Config != nil && n.Schema != nil && o.Mode() != addrs.EphemeralResourceMode {
		w.pickForInstance(ctx, n)
		n.Config = ctx.reader.cache.hoistedConfig(n.Config, n.Addr)
		w.findStandIn(ctx, n, o)
	}
	return o
}

func (w *demandWalk) Plan(job demand.Job) func() (cty.Value, tfdiags.Diagnostics) {
	addr, block := instancedeps.InstanceAddr(job.Instance), w.block(job.Instance.ConfigResource())
	var vertices []dag.Vertex
	switch {
	case job.Found != nil:
		// A block whose configuration is to be generated has only the instances that are imported.
		if n := w.vertexOf(job.Instance); n.Config != nil || n.importTarget != cty.NilVal || block.vertex.generateConfigPath == "" {
			vertices = append(vertices, n)
		}
	case w.owned.Has(job.Instance.ConfigResource()) && w.input.Object(job.Instance, addrs.NotDeposed) != nil:
		vertices = append(vertices, block.vertex.concreteResourceOrphan(w.withState(job.Instance)))
	}
	if job.Needed && w.askedFor != nil {
		w.locked(func() { w.askedFor[addr] = true })
	}
	return w.drive(job, append(vertices, w.objects[addr]...))
}

func (w *demandWalk) Configure(provider instancedeps.Addr, needed bool) func() (cty.Value, tfdiags.Diagnostics) {
	return w.drive(demand.Job{Needed: needed}, []dag.Vertex{w.providers[provider]})
}

// drive returns a function that visits the vertices, and so comes back to [planRun.execute].
func (w *demandWalk) drive(job demand.Job, vertices []dag.Vertex) func() (cty.Value, tfdiags.Diagnostics) {
	driven := &drivenVertex{Job: job, reader: w.reader}
	return func() (_ cty.Value, diags tfdiags.Diagnostics) {
		for _, v := range vertices {
			w.driven.Store(v, driven)
			diags = diags.Append(w.visit(v))
			w.driven.Delete(v)
		}
		return driven.value, diags
	}
}
