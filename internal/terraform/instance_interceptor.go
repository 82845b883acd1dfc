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

	// subgraphCaches has the cache of each vertex of a subgraph that is running.
	subgraphCaches sync.Map
	// finished is set when the walk is over. Evaluation is then stock's again,
	// for the assertions of "terraform test".
	finished atomic.Bool

	// finalForEach has the for_each values that outlast a cache.
	finalForEach memo[instancedeps.Addr, forEachResult]
	// outsideReaders caches readsOutside.
	outsideReaders memo[hcl.Expression, bool]

	keysInState func() map[instancedeps.Addr][]addrs.InstanceKey
}

func (b *walkBase) base() *walkBase { return b }

// begin indexes the top-level graph, and reports whether g is that one.
func (b *walkBase) begin(g *Graph) bool {
	if b.graph != nil {
		return false
	}
	b.graph = g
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
	return g.AcyclicGraph.Walk(func(v dag.Vertex) tfdiags.Diagnostics {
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

// run executes a vertex as stock does, but for what its instances can share.
func (b *walkBase) run(ctx *BuiltinEvalContext, n GraphNodeExecutable) tfdiags.Diagnostics {
	if variable, ok := n.(*nodeModuleVariable); ok && variable.Expr != nil && isKeyed(variable.ModuleInstance) {
		hoisted := *variable
		hoisted.Expr = ctx.reader.cache.hoisted(ctx.Path()).Expr(variable.Expr)
		n = &hoisted
	}
	return n.Execute(ctx, b.walker.Operation)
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
