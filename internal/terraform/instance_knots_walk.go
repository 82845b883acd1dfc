package terraform

import (
	"github.com/zclconf/go-cty/cty"

	"github.com/hashicorp/terraform/internal/addrs"
	"github.com/hashicorp/terraform/internal/configs"
	"github.com/hashicorp/terraform/internal/dag"
	"github.com/hashicorp/terraform/internal/instancedeps"
	"github.com/hashicorp/terraform/internal/providers"
	"github.com/hashicorp/terraform/internal/tfdiags"
)

// knotWalker is the interceptor of console and import, if the graph has a knot. It lets
// named values be evaluated on demand, and changes nothing else outside the knots.
type knotWalker struct{ walkBase }

// interceptorFor returns the interceptor for the walk of a graph, which may be nil.
func (opts *graphWalkOpts) interceptorFor(g *Graph, operation walkOperation) walkInterceptor {
	if opts.interceptor != nil || g == nil || (operation != walkEval && operation != walkImport) || len(knotsOf(g)) == 0 {
		return opts.interceptor
	}
	return &knotWalker{walkBase{config: opts.Config, input: opts.InputState}}
}

func (w *knotWalker) walk(g *Graph, visit dag.WalkFunc) tfdiags.Diagnostics {
	if !w.begin(g, visit) {
		return w.walkSubgraph(g, visit)
	}
	return g.AcyclicGraph.Walk(func(v dag.Vertex) tfdiags.Diagnostics {
		if n, ok := v.(*nodeExpandPlannableResource); ok && w.knotOf[v] != nil {
			return w.importInto(n, visit)
		}
		return visit(v)
	})
}

// importInto expands a block in a knot, and imports the instance that the command names. The
// other instances stay as they are in the state, since only a plan can put them in order.
func (w *knotWalker) importInto(n *nodeExpandPlannableResource, visit dag.WalkFunc) (diags tfdiags.Diagnostics) {
	ctx, expander := w.walker.EvalContext(), w.walker.InstanceExpander
	configured := addrs.MakeSet[addrs.Checkable]()
	for _, module := range expander.ExpandModule(n.Addr.Module, false) {
		resource := n.Addr.Absolute(module)
		if diags = diags.Append(n.recordResourceData(moduleContext(ctx, module), resource)); diags.HasErrors() {
			return diags
		}
		for _, instance := range expander.ExpandResource(resource) {
			if configured.Add(instance); resource.Resource.Mode == addrs.EphemeralResourceMode {
				registerUnopened(ctx.(*BuiltinEvalContext), instance, n.Config)
			}
		}
	}
	imports, unknown, diags := n.expandResourceImports(ctx, false)
	if diags = diags.Append(n.validateExpandedImportTargets(imports, configured)); diags.HasErrors() {
		return diags
	}
	for _, instance := range imports.Keys() {
		diags = diags.Append(visit(n.concreteResource(ctx, imports, unknown, true)(NewNodeAbstractResourceInstance(instance))))
	}
	return diags
}

func (w *knotWalker) execute(ctx *BuiltinEvalContext, n GraphNodeExecutable) tfdiags.Diagnostics {
	defer w.acquire()()
	return w.run(w.contextFor(ctx, n), n)
}

func (*knotWalker) keysUnknown(instancedeps.Addr) bool { return false }
func (*knotWalker) admitUnknown() admitter             { return nil }

// resourceValue lets the instances of a knot be imported one by one: the others read as
// unknown until they are. The console has no keys, and reads the state as stock does.
func (w *knotWalker) resourceValue(addr addrs.AbsResource) (cty.Value, bool) {
	config, expander := w.config.Resource(addr.Config()), w.walker.InstanceExpander
	if w.walker.Operation != walkImport || config == nil || !w.knotBlocks.Has(addr.Config()) {
		return cty.NilVal, false
	}
	if !expander.AllInstances().HasResource(addr) {
		return cty.DynamicVal, true
	}
	evaluator := w.walker.EvalContext().(*BuiltinEvalContext).Evaluator
	_, keys, _ := expander.ResourceInstanceKeys(addr)
	vals := make([]cty.Value, len(keys))
	for i, key := range keys {
		val, ok := decodeObject(evaluator, addr.Instance(key), w.walker.State.ResourceInstanceObject(addr.Instance(key), addrs.NotDeposed))
		if vals[i] = cty.DynamicVal; ok {
			vals[i] = val
		}
	}
	return repeatedValue(config.Count, config.ForEach, keys, vals), true
}

// refuseSelfReference is validateSelfRef, for an instance that has not been shown to
// read only others.
func refuseSelfReference(evalCtx EvalContext, addr addrs.AbsResourceInstance, config *configs.Resource, schema providers.ProviderSchema) tfdiags.Diagnostics {
	if ctx, ok := evalCtx.(*BuiltinEvalContext); ok && ctx.reader.active() && ctx.reader.interceptor.base().knotBlocks.Has(addr.ConfigResource()) {
		return nil
	}
	return validateSelfRef(addr.Resource, config.Config, schema).Append(config.SelfReferencesInConditions())
}
