package terraform

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/zclconf/go-cty/cty"

	"github.com/hashicorp/terraform/internal/addrs"
	"github.com/hashicorp/terraform/internal/configs"
	"github.com/hashicorp/terraform/internal/dag"
	"github.com/hashicorp/terraform/internal/instancedeps"
	"github.com/hashicorp/terraform/internal/instancedeps/analysis"
	"github.com/hashicorp/terraform/internal/instancedeps/cascade"
	"github.com/hashicorp/terraform/internal/instancedeps/causes"
	"github.com/hashicorp/terraform/internal/instancedeps/planned"
	"github.com/hashicorp/terraform/internal/instancedeps/selection"
	"github.com/hashicorp/terraform/internal/lang"
	"github.com/hashicorp/terraform/internal/lang/globalref"
	"github.com/hashicorp/terraform/internal/logging"
	"github.com/hashicorp/terraform/internal/plans"
	"github.com/hashicorp/terraform/internal/refactoring"
	"github.com/hashicorp/terraform/internal/states"
	"github.com/hashicorp/terraform/internal/tfdiags"
)

// defaultMode stands in for a zero InstancePlanOpts.Mode. Only tests change it,
// to run upstream's suite with the feature on.
var defaultMode = instancedeps.Off

// planSession is what the walks of one call to Plan share. It is set up by the first.
type planSession struct {
	*selection.Session
	// run is the walk in progress.
	run *planRun
	// refreshed is what the walk before those that plan a destroy has found, if there is
	// one, and readByProviders the blocks that its providers are configured from. No more
	// of that walk is kept, since it would be a quarter of a destroy's memory.
	refreshed       *planned.Facts
	readByProviders instancedeps.BlockSet
	// errors has the diagnostics of the failures that the plan leaves out.
	errors tfdiags.Diagnostics
	// survey is set for the walk of [Context.warnOfRelated], which calls no provider.
	survey bool
}

// withSession returns a copy of the options for one call to Plan.
func (opts *PlanOpts) withSession() *PlanOpts {
	own := *opts
	if own.Instances.Mode == instancedeps.Off {
		own.Instances.Mode = defaultMode
	}
	if own.Instances.Mode != instancedeps.Off && !own.Query {
		own.Instances.session = &planSession{}
	}
	return &own
}

// selection returns Strand's options together with stock's -target and -replace.
func (opts *PlanOpts) selection() instancedeps.Selection {
	s := opts.Instances.Selection
	for _, target := range opts.Targets {
		s.Targets = append(slices.Clip(s.Targets), instancedeps.PatternOf(target))
	}
	for _, addr := range opts.ForceReplace {
		s.Replace = append(slices.Clip(s.Replace), instancedeps.PatternOf(addr))
	}
	return s
}

// planWalkUntilSelectionStable is planWalk, repeated while the selection finds that
// it needs blocks which the walk did not take in, or a destroy finds more that it must keep.
func (c *Context) planWalkUntilSelectionStable(config *configs.Config, state *states.State, opts *PlanOpts) (*plans.Plan, *lang.Scope, tfdiags.Diagnostics) {
	for {
		plan, scope, diags := c.planWalk(config, state, opts)
		session := opts.Instances.session
		if session == nil || session.Session == nil || !session.Again || (diags.HasErrors() && opts.Mode != plans.DestroyMode) {
			if !diags.HasErrors() {
				diags = diags.Append(c.warnOfRelated(config, plan, opts))
			}
			return plan, scope, diags
		}
		session.Again = false
	}
}

// planRun connects one plan walk to the packages that hold the rules. Just before an
// instance is planned it has the instance analysed, and gives it no provider call if
// it has a blocker. After the walk it has the plan cut down to the selection.
//
// Nil is stock's walk: the methods that upstream's code calls accept it.
type planRun struct {
	walkBase
	opts    *PlanOpts
	session *planSession
	// blocks has what the walk keeps of each block. It is set when the walk begins.
	blocks map[instancedeps.Addr]*walkedBlock
	// tied is the graph with the edges that its knots have lost.
	tied        *Graph
	rootContext func() EvalContext
	// driven has a *drivenVertex for each vertex that package demand is running, and
	// views counts the views that it has asked for.
	driven sync.Map
	views  atomic.Int64
	// knotView is for the named values in knots, which may come before those that they
	// read. It is nil without knots.
	knotView   *analysis.View
	hasRegions bool
	early      earlyReads
	// standIns becomes the plan's StandInValues.
	standIns []*plans.ResourceInstanceChangeSrc

	// mu guards all below. It is held while analysing, and never during a
	// provider's operation on an object.
	mu        sync.Mutex
	facts     *planned.Facts
	analysis  *analysis.Analysis
	cascades  *cascade.Cascades
	causes    *causes.Tracer
	selection *selection.Selection
	// askedFor has the instances that the targets were found to need. It is nil unless only those are planned.
	askedFor map[instancedeps.Addr]bool
	// postponed has the diagnostics that count only if their node ends up selected.
	postponed map[instancedeps.Addr]tfdiags.Diagnostics
	// isolated is set by an error that -keep-going would leave out, and hopeless by one that it would not.
	isolated, hopeless bool
	// unknownLimits has the resources whose max_parallel is unknown.
	unknownLimits []addrs.AbsResource
}

// walkedBlock is the vertex of a resource block, with its import blocks: all of
// them, and those that cannot be planned yet.
type walkedBlock struct {
	vertex         *nodeExpandPlannableResource
	imports        []*ImportTarget
	unknownImports []unknownImport

	// The rest is for a block that is planned on demand. imported has its imports, by
	// instance. inState is set once the working state has the values of all its instances.
	imported    addrs.Map[addrs.AbsResourceInstance, cty.Value]
	placeholder func() cty.Value
	inState     atomic.Bool
}

// beginPlanWalk prepares a walk from the state after moves. It checks the moves
// against the selection, and has the state's records follow them.
func (c *Context) beginPlanWalk(config *configs.Config, state *states.State, results refactoring.MoveResults, opts *PlanOpts) (*planRun, tfdiags.Diagnostics) {
	moves, session := moveRecords(state, results), opts.Instances.session
	if session == nil {
		return nil, c.prePlanVerifyTargetedMoves(results, opts.Targets).Append(refuseInstanceArguments(config))
	}
	if session.Session == nil {
		session.Session = selection.NewSession(state, moves)
	}
	options := opts.selection()
	options.Protected = selection.Protected(options, config, state)
	r := &planRun{walkBase: walkBase{config: config, input: state}, opts: opts, session: session, postponed: map[instancedeps.Addr]tfdiags.Diagnostics{}}
	options.DeposedSince = r.approved().DeposedSince(state)
	r.facts = planned.New(config, state, opts.Instances.Mode, planned.Options{
		Mode: opts.Mode, PreDestroyRefresh: opts.PreDestroyRefresh, SkipRefresh: opts.SkipRefresh, DeferralAllowed: opts.DeferralAllowed,
		KeepGoing: options.KeepGoing, Selective: isSelective(options, opts.Mode, session.Session),
	})
	r.analysis, r.cascades, r.selection = analysis.New(r.facts, analysisWalk{r}), cascade.New(r.facts), selection.New(options, r.facts, session.Session)
	r.causes = causes.New(r.facts)
	last := session.run
	session.run = r
	afterRefresh := r.facts.Destroying() && last != nil && last.facts.PreDestroyRefresh
	if afterRefresh && last.graph != nil {
		// The graph of a destroy has no vertex for a block, so only the refresh's can tell.
		session.refreshed, session.readByProviders = last.facts, instancedeps.BlockSet{}
		session.readByProviders.Add(blocksAmong(last.tied.Ancestors(verticesWhere(last.tied, isProvider)...))...)
	}
	if resumed := opts.Instances.resumed; resumed != nil && !afterRefresh && session.refreshed == nil {
		resumed.state, resumed.finished = state, nil
	}

	targeted, missed, diags := r.selection.CheckMoves(moves)
	if missed {
		// Stock takes an empty list to mean everything.
		diags = c.prePlanVerifyTargetedMoves(results, append(targeted, addrs.ConfigResource{})).Append(diags)
	}
	if r.facts.Destroying() {
		diags = diags.Append(r.beginDestroy(c))
	}
	return r, diags
}

// isSelective reports whether a walk must be ready to leave instances out. That of a
// destroy's deletes knows beforehand whether anything has failed.
func isSelective(options instancedeps.Selection, mode plans.Mode, session *selection.Session) bool {
	failures := options.KeepGoing
	if mode == plans.DestroyMode {
		failures = session.Keeps() || (options.Resumes != nil && len(options.Resumes.Failures) > 0)
	}
	return failures || len(options.Targets)+len(options.Excludes)+len(options.Protected)+len(options.Failed) > 0
}

// moveRecords has the state's records follow the moves, which it returns.
func moveRecords(state *states.State, results refactoring.MoveResults) (list []selection.Move) {
	var moves instancedeps.Moves
	for _, move := range results.Changes.Values() {
		moves.Add(move.From, move.To)
		list = append(list, selection.Move{From: move.From, To: move.To})
	}
	if len(list) > 0 {
		state.MoveRecords(&moves)
	}
	return list
}

// beginDestroy decides on a destroy.
func (r *planRun) beginDestroy(c *Context) tfdiags.Diagnostics {
	var diags tfdiags.Diagnostics
	refreshed := r.session.refreshed
	if refreshed == nil {
		diags = r.rollsWithoutRefresh(c)
	} else {
		r.facts.Table.Rolls = refreshed.Table.Rolls
	}
	diags = diags.Append(r.selection.ChooseDestroys())
	r.selection.NoteOutputReads(refreshed, sync.OnceValue(func() *globalref.Analyzer {
		references, _ := c.referenceAnalyzer(r.config, r.input) // the walk reports missing schemas
		return references
	}))
	standIns, moreDiags := r.selection.FillInsForProviders(refreshed, r.session.readByProviders)
	r.standIns = standIns
	return diags.Append(moreDiags)
}

// asInterceptor keeps a nil run from becoming an interface that is not nil.
func (r *planRun) asInterceptor() walkInterceptor {
	switch {
	case r == nil:
		return nil
	case r.facts.Destroying():
		return destroyPlanner{r}
	}
	return r
}

func (r *planRun) walk(g *Graph, visit dag.WalkFunc) tfdiags.Diagnostics {
	if !r.begin(g, visit) {
		return r.walkSubgraph(g, visit)
	}
	r.tied, r.rootContext = g, sync.OnceValue(r.walker.EvalContext)
	if len(r.knots) > 0 {
		r.tied, r.knotView = r.knots[0].tied, &analysis.View{}
		r.renew(r.knotView)
	}
	r.facts.Graph, r.blocks = newBlockGraph(r.tied), map[instancedeps.Addr]*walkedBlock{}
	for _, v := range g.Vertices() {
		if n, ok := v.(*nodeExpandPlannableResource); ok {
			r.addBlock(n)
		}
	}
	defer r.early.finish(func(instancedeps.Addr) bool { return true })
	starts, regionOf := map[dag.Vertex]*region{}, map[dag.Vertex]*region{}
	for _, own := range r.findRegions(g) {
		starts[own.start] = own
		for v := range own.members {
			regionOf[v] = own
		}
	}
	return g.AcyclicGraph.Walk(func(v dag.Vertex) tfdiags.Diagnostics {
		defer logging.PanicHandler()
		n, isBlock := v.(*nodeExpandPlannableResource)
		switch {
		case starts[v] != nil:
			return r.planRegion(starts[v])
		case regionOf[v] != nil && !regionOf[v].skipped:
			return r.visitPlanned(v)
		case !isBlock:
			return visit(v)
		}
		r.setAsideUnknownImports(r.rootContext(), r.block(n.Addr))
		diags := visit(v)
		r.locked(func() { r.analysis.FinishBlock(n.Addr) })
		r.once.settled.Store(instancedeps.BlockAddr(n.Addr), true)
		return diags.Append(r.planRoll(n))
	})
}

func (r *planRun) addBlock(n *nodeExpandPlannableResource) {
	addr, block := instancedeps.BlockAddr(n.Addr), &planned.Block{Addr: n.Addr, Config: n.Config, Schema: n.Schema, Provider: n.ResolvedProvider}
	for _, target := range n.importTargets {
		if target.Config != nil {
			block.Imports = append(block.Imports, target.Config)
		}
	}
	r.facts.Blocks[addr], r.blocks[addr] = block, &walkedBlock{vertex: n, imports: n.importTargets, placeholder: sync.OnceValue(func() cty.Value {
		if n.Schema == nil {
			return cty.DynamicVal
		}
		return placeholder(n.Schema.Body)
	})}
}

func (r *planRun) block(addr addrs.ConfigResource) *walkedBlock {
	return r.blocks[instancedeps.BlockAddr(addr)]
}

func (r *planRun) locked(f func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	f()
}

func (r *planRun) execute(shared *BuiltinEvalContext, v GraphNodeExecutable) tfdiags.Diagnostics {
	if n, closes := v.(*graphNodeCloseProvider); closes {
		r.early.finish(func(provider instancedeps.Addr) bool { return provider == instancedeps.ProviderAddr(n.Addr) })
	}
	defer r.acquire()()
	ctx := r.contextFor(shared, v)
	var driven *drivenVertex
	if found, ok := r.driven.Load(v); ok {
		driven = found.(*drivenVertex)
		driven.reader.adopt(ctx)
	}
	switch n := v.(type) {
	case *NodePlannableResourceInstance:
		return r.planInstance(ctx, n, driven)
	case *NodePlannableResourceInstanceOrphan:
		return r.planRemoved(ctx, n, n.NodeAbstractResourceInstance, addrs.NotDeposed, driven)
	case *NodePlanDeposedResourceInstanceObject:
		return r.planRemoved(ctx, n, n.NodeAbstractResourceInstance, n.DeposedKey, driven)
	case *NodeApplyableProvider:
		return r.planProvider(ctx, n, driven)
	case *nodeReportCheck:
		// The check's data source may have been planned on demand already.
		ctx.Checks().AddCheckableObjects(n.addr)
		for _, module := range ctx.InstanceExpander().ExpandModule(n.addr.Module, false) {
			ctx.Checks().AddCheckableObjects(n.addr, n.addr.Check.Absolute(module))
		}
		return nil
	case *nodeVariableValidation:
		if len(n.rules) > 0 && !n.configAddr.Module.IsRoot() {
			return r.validateEach(ctx, n)
		}
	case *NodeLocal:
		if r.hasRegions { // it may have been evaluated on demand already
			own, config := *n, *n.Config
			own.Config, config.Expr, v = &config, r.recalling(config.Expr), &own
		}
	case *NodeApplyableOutput:
		n.Dependencies = nil // or stock would null it on account of any deferral
	}
	diags := r.run(ctx, v)
	r.inKnotView(func() {
		if diags.HasErrors() {
			diags = r.valueFailed(ctx, v, diags)
		} else {
			diags = diags.Append(r.analyseVertex(v))
		}
	})
	return diags
}

// inKnotView calls f with the mutex held, to analyse a vertex that may be in a knot.
func (r *planRun) inKnotView(f func()) { r.locked(func() { r.analysis.In(r.knotView, f) }) }
