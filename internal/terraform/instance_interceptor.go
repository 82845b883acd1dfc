package terraform

import (
	"sync"
	"sync/atomic"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/hashicorp/terraform/internal/addrs"
	"github.com/hashicorp/terraform/internal/configs"
	"github.com/hashicorp/terraform/internal/dag"
	"github.com/hashicorp/terraform/internal/instancedeps"
	"github.com/hashicorp/terraform/internal/instancedeps/planned"
	"github.com/hashicorp/terraform/internal/states"
	"github.com/hashicorp/terraform/internal/tfdiags"
)

// walkInterceptor stands between the walker and the vertices of one plan or apply
// walk. A walk without one is stock's.
type walkInterceptor interface {
	// walk runs the top-level graph, and then each subgraph, through visit.
	walk(g *Graph, visit dag.WalkFunc) tfdiags.Diagnostics
	// execute is asked in place of each vertex's Execute, from within visit.
	execute(ctx *BuiltinEvalContext, n GraphNodeExecutable) tfdiags.Diagnostics

	// keysUnknown reports whether the keys of a Resource or Call could not be planned.
	keysUnknown(group instancedeps.Addr) bool
	// admitUnknown is nil if the walk finds no new such groups.
	admitUnknown() admitter
	// resourceValue returns the value of a resource, or false to leave it to stock.
	resourceValue(addr addrs.AbsResource) (cty.Value, bool)
	// instanceValues is the same for some of its instances, whose keys existingKey has found.
	instanceValues(addr addrs.AbsResource, keys []addrs.InstanceKey) ([]cty.Value, bool)
	existingKey(module addrs.ModuleInstance, subject addrs.Referenceable, val cty.Value) (key addrs.InstanceKey, found, known bool)

	base() *walkBase
}

// admitter is shown each count and for_each, with whether it is known and whether it
// has errors. It may take note of the group as one with unknown keys, in place of the
// error that stock gives.
type admitter func(ctx *BuiltinEvalContext, expr hcl.Expression, r planned.Repetition, known, failed bool)

// walkBase is what the interceptors of both walks have.
type walkBase struct {
	config *configs.Config
	// input is the state that the walk starts from. It is not changed.
	input *states.State

	// These are set when the walk begins.
	walker    *ContextGraphWalker
	graph     *Graph
	repeats   map[hcl.Expression]planned.Repetition
	variables map[string]*nodeExpandModuleVariable
	rootVars  map[addrs.InputVariable]*NodeRootVariable
	// visit is upstream's function that runs one vertex.
	visit dag.WalkFunc

	// knotOf has the knot of each vertex in one, and knotBlocks the blocks among those.
	// valuesLoop is set if any knot has [knot.valuesLoop].
	knots      []*knot
	knotOf     map[dag.Vertex]*knot
	knotBlocks instancedeps.BlockSet
	valuesLoop bool
	// filesInKnots is set if a named value in a knot has [outsideCalls].
	filesInKnots bool
	// expandedEarly has the module calls that get their keys before all that their for_each reads is done.
	expandedEarly map[*configs.ModuleCall]bool
	// impureInKnots has the expressions that are [pinned], and pins their results.
	impureInKnots map[hcl.Expression]bool
	pins          pins

	// subgraphCaches has the cache of each vertex of a subgraph that is running.
	subgraphCaches sync.Map
	// finished is set when the walk is over. Evaluation is then stock's again,
	// for the assertions of "terraform test", but that unknown keys stay unknown after a plan.
	finished atomic.Bool

	once computedOnce
	// finalForEach has the for_each values that outlast a cache.
	finalForEach memo[instancedeps.Addr, forEachResult]
	// These cache what can be told from the syntax of a block or a named value.
	outsideReaders memo[hcl.Expression, bool]
	blockSites     memo[*configs.Resource, pickSites]
	valueSites     memo[hcl.Expression, pickSites]

	keysInState func() map[instancedeps.Addr][]addrs.InstanceKey
}

func (b *walkBase) base() *walkBase { return b }

func (b *walkBase) instanceValues(addrs.AbsResource, []addrs.InstanceKey) ([]cty.Value, bool) {
	return nil, false
}

// noteKnots indexes the knots of the top-level graph.
func (b *walkBase) noteKnots(g *Graph) {
	b.knots, b.knotOf, b.knotBlocks = knotsOf(g), map[dag.Vertex]*knot{}, instancedeps.BlockSet{}
	b.pins.results = map[instancedeps.Addr]cty.Value{}
	b.expandedEarly, b.impureInKnots = map[*configs.ModuleCall]bool{}, map[hcl.Expression]bool{}
	for _, k := range b.knots {
		b.valuesLoop = b.valuesLoop || k.valuesLoop
		for _, v := range k.members {
			b.knotOf[v] = k
			b.noteImpure(v)
			if call, ok := v.(*nodeExpandModule); ok {
				b.expandedEarly[call.ModuleCall] = true
			} else if block := blockOf(v); block != nil {
				b.knotBlocks.Add(block.Addr)
			}
		}
	}
}

// begin indexes the top-level graph, and reports whether g is that one.
func (b *walkBase) begin(g *Graph, visit dag.WalkFunc) bool {
	if b.graph != nil {
		return false
	}
	b.graph, b.visit = g, visit
	b.noteKnots(g)
	b.repeats = indexRepeats(b.config)
	b.keysInState = sync.OnceValue(func() map[instancedeps.Addr][]addrs.InstanceKey { return indexKeys(b.input) })
	b.variables = map[string]*nodeExpandModuleVariable{}
	b.rootVars = map[addrs.InputVariable]*NodeRootVariable{}
	for _, v := range g.Vertices() {
		switch n := v.(type) {
		case *nodeExpandModuleVariable:
			b.variables[n.Addr.InModule(n.Module).String()] = n
		case *NodeRootVariable:
			b.rootVars[n.Addr] = n
		}
	}
	return true
}

// walkSubgraph runs the vertices of a subgraph with one cache: all that they
// read was finished before the subgraph was made.
func (b *walkBase) walkSubgraph(g *Graph, visit dag.WalkFunc) tfdiags.Diagnostics {
	cache := &valueCache{}
	return b.walkReady(g, func(v dag.Vertex) tfdiags.Diagnostics {
		if _, ok := v.(GraphNodeExecutable); ok {
			b.subgraphCaches.Store(v, cache)
			defer b.subgraphCaches.Delete(v)
		}
		return visit(v)
	})
}

// contextFor returns a context of the vertex's own, which the interceptor may adjust.
func (b *walkBase) contextFor(ctx *BuiltinEvalContext, n GraphNodeExecutable) *BuiltinEvalContext {
	own := *ctx
	own.reader.cache = &valueCache{}
	if cache, ok := b.subgraphCaches.Load(n); ok {
		own.reader.cache = cache.(*valueCache)
	}
	return &own
}

// acquire waits for a slot under -parallelism, and returns its release.
func (b *walkBase) acquire() (release func()) {
	b.walker.Context.parallelSem.Acquire()
	return b.walker.Context.parallelSem.Release
}

// run executes a vertex as stock does, but for what its instances can share, and for what
// was evaluated ahead of it.
func (b *walkBase) run(ctx *BuiltinEvalContext, v GraphNodeExecutable) tfdiags.Diagnostics {
	switch n := v.(type) {
	case *nodeModuleVariable:
		if n.Expr == nil {
			break
		}
		own := *n
		var isPinned bool
		if own.Expr, isPinned = b.pin(instancedeps.VariableAddr(n.Addr), n.Expr); isKeyed(n.ModuleInstance) {
			if b.reviseCall(ctx, n.ModuleInstance); !isPinned {
				own.Expr = ctx.reader.cache.hoisted(ctx.Path()).Expr(n.Expr)
			}
		}
		v = &own
	case *NodeApplyableOutput:
		if expr, isPinned := b.pin(instancedeps.OutputAddr(n.Addr), n.Config.Expr); isPinned {
			own, config := *n, *n.Config
			own.Config, config.Expr, v = &config, expr, &own
		}
	}
	return v.Execute(ctx, b.walker.Operation)
}

// reviseCall brings each.value up to date for a module instance. ctx is in the calling module.
func (b *walkBase) reviseCall(ctx *BuiltinEvalContext, module addrs.ModuleInstance) {
	parent, call := module.Call()
	if config := b.config.DescendantForInstance(parent).Module.ModuleCalls[call.Name]; config.ForEach != nil && b.expandedEarly[config] {
		values, _, _ := evaluateForEachExpression(config.ForEach, ctx, true)
		ctx.InstanceExpander().ReviseModuleForEach(call.Absolute(parent), values)
	}
}

func isKeyed(module addrs.ModuleInstance) bool {
	return !module.IsRoot() && module[len(module)-1].InstanceKey != addrs.NoKey
}

func (b *walkBase) stopped() bool { return b.walker.Context.sh.Stopped() }

// moduleContext returns a context like ctx, in another module instance.
func moduleContext(ctx EvalContext, module addrs.ModuleInstance) *BuiltinEvalContext {
	return evalContextForModuleInstance(ctx, module).(*BuiltinEvalContext)
}

// walkIntercepted is the last step of [Graph.walk].
func (g *Graph) walkIntercepted(walker GraphWalker, visit dag.WalkFunc) tfdiags.Diagnostics {
	w, ok := walker.(*ContextGraphWalker)
	if !ok || w.interceptor == nil {
		return g.AcyclicGraph.Walk(visit)
	}
	if base := w.interceptor.base(); base.walker == nil {
		base.walker = w
		defer base.finished.Store(true)
	}
	return w.interceptor.walk(g, visit)
}

// isPlaceholder reports whether a vertex previews a value inside a module call with
// unknown keys. Nothing that an apply runs reads one.
func isPlaceholder(v dag.Vertex) bool {
	switch v.(type) {
	case *nodeLocalInPartialModule, *nodeModuleVariableInPartialModule, *nodeOutputInPartialModule:
		return true
	}
	return false
}
