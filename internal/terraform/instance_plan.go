package terraform

import (
	"sync"

	"github.com/zclconf/go-cty/cty"

	"github.com/hashicorp/terraform/internal/addrs"
	"github.com/hashicorp/terraform/internal/configs"
	"github.com/hashicorp/terraform/internal/dag"
	"github.com/hashicorp/terraform/internal/instancedeps"
	"github.com/hashicorp/terraform/internal/lang"
	"github.com/hashicorp/terraform/internal/lang/provenance"
	"github.com/hashicorp/terraform/internal/plans"
	"github.com/hashicorp/terraform/internal/refactoring"
	"github.com/hashicorp/terraform/internal/states"
	"github.com/hashicorp/terraform/internal/tfdiags"
)

// defaultMode stands in for a zero InstancePlanOpts.Mode. Only tests change it,
// to run upstream's suite with the feature on.
var defaultMode = instancedeps.Off

// planSession is what the walks of one call to Plan share: a destroy plan has
// two, and a targeted plan may find that it must walk again.
type planSession struct {
	// original is the caller's state, after moves.
	original *states.State
	moves    []refactoring.MoveSuccess
	// alsoWalk has blocks to walk beyond those that the targets need. A walk
	// sets again when it adds to them.
	alsoWalk blockSet
	again    bool
	// run is the walk in progress.
	run *planRun
}

// withSession returns a copy of the options for one call to Plan.
func (opts *PlanOpts) withSession() *PlanOpts {
	own := *opts
	if own.Instances.Mode == instancedeps.Off {
		own.Instances.Mode = defaultMode
	}
	if own.Instances.Mode != instancedeps.Off && !own.Query {
		own.Instances.session = &planSession{alsoWalk: blockSet{}}
	}
	return &own
}

// planWalkUntilSettled is planWalk, repeated while the selection outgrows it.
func (c *Context) planWalkUntilSettled(config *configs.Config, state *states.State, opts *PlanOpts) (*plans.Plan, *lang.Scope, tfdiags.Diagnostics) {
	for {
		plan, scope, diags := c.planWalk(config, state, opts)
		session := opts.Instances.session
		if session == nil || !session.again || diags.HasErrors() {
			return plan, scope, diags
		}
		session.again = false
	}
}

// planRun is the gate of one plan walk. It analyses each instance just before
// the instance is planned, holds those that cannot be, and afterwards filters
// the plan down to the selection.
//
// Nil is stock's walk: the methods that upstream's code calls accept it.
type planRun struct {
	gateBase
	opts      *PlanOpts
	session   *planSession
	selection *selection
	moves     refactoring.MoveResults

	// unknown has the *unknownKeys of each Resource and Call that has them.
	// Evaluation reads it, with or without the mutex.
	unknown sync.Map

	// mu guards all below. It is held while analysing, and never during a
	// provider's operation on an object.
	mu     sync.Mutex
	table  *instancedeps.Table
	shared provenance.Shared
	// functions is what the analysis calls in place of some of the run's functions.
	functions analysisFunctions
	entries   instancedeps.Entries
	modules   map[string]*moduleEnv
	blocks    map[instancedeps.Addr]*plannedBlock
	// outcomes has an entry for each instance that the walk has reached.
	outcomes  map[instancedeps.Addr]*outcome
	standings map[instancedeps.Addr]standing
	pending   map[instancedeps.Addr]blockSet
	// absent caches behindAbsent.
	absent map[instancedeps.Addr]blockSet
	// kept has the diagnostics that count only if their node ends up selected.
	kept          map[instancedeps.Addr]tfdiags.Diagnostics
	providersDown map[instancedeps.Addr]bool
	guards        map[instancedeps.Addr]addrs.Checkable
	cascades      cascades

	// These index what is analysed on first use.
	grouped        map[instancedeps.Addr]bool
	membersOfBlock map[instancedeps.Addr][]instancedeps.Addr
	stateGroups    map[instancedeps.Addr][]instancedeps.Addr
	coarseGraph    *coarseGraph

	heldChanges []*plans.ResourceInstanceChangeSrc
}

// beginPlanWalk prepares a walk from the state after moves. It checks the moves
// against the selection, and has the state's records follow them.
func (c *Context) beginPlanWalk(config *configs.Config, state *states.State, moves refactoring.MoveResults, opts *PlanOpts) (*planRun, tfdiags.Diagnostics) {
	moveRecords(state, moves)
	session := opts.Instances.session
	if session == nil {
		return nil, c.prePlanVerifyTargetedMoves(moves, opts.Targets).Append(refuseInstanceArguments(config))
	}
	r := &planRun{
		gateBase: gateBase{config: config, input: state},
		opts:     opts, session: session, moves: moves,
		table:          &instancedeps.Table{Mode: opts.Instances.Mode, Nodes: map[instancedeps.Addr]*instancedeps.Node{}},
		modules:        map[string]*moduleEnv{},
		blocks:         map[instancedeps.Addr]*plannedBlock{},
		outcomes:       map[instancedeps.Addr]*outcome{},
		standings:      map[instancedeps.Addr]standing{},
		pending:        map[instancedeps.Addr]blockSet{},
		absent:         map[instancedeps.Addr]blockSet{},
		kept:           map[instancedeps.Addr]tfdiags.Diagnostics{},
		providersDown:  map[instancedeps.Addr]bool{},
		guards:         map[instancedeps.Addr]addrs.Checkable{},
		grouped:        map[instancedeps.Addr]bool{},
		membersOfBlock: map[instancedeps.Addr][]instancedeps.Addr{},
		cascades:       newCascades(config),
	}
	refresh := session.run
	session.run = r
	if session.original == nil {
		session.original, session.moves = state, moves.Changes.Values()
	}
	r.selection = newSelection(r)
	r.table.Partial, r.table.Targeted = r.selection.inForce(), r.selection.targeted()
	diags := r.selection.verifyMoves(c, moves)
	if r.destroying() {
		diags = diags.Append(r.selection.chooseDestroys())
		r.noteOutputReads(c, refresh)
	}
	if r.destroying() && refresh != nil && refresh.graph != nil {
		// The graph of a destroy has no vertex for a block, so only the refresh's can tell.
		r.selection.providerReads.add(blocksAmong(refresh.graph.Ancestors(verticesWhere(refresh.graph, isProvider)...))...)
		gaps, gapDiags := refresh.gapsBehindProviders(r)
		r.heldChanges, diags = gaps, diags.Append(gapDiags)
	}
	return r, diags
}

func (r *planRun) destroying() bool { return r.opts.Mode == plans.DestroyMode }

// plansChanges is false for a walk that is only there to refresh.
func (r *planRun) plansChanges() bool {
	return r.opts.Mode == plans.NormalMode && !r.opts.PreDestroyRefresh
}

// asGate keeps a nil run from becoming a gate that is not nil.
func (r *planRun) asGate() walkGate {
	switch {
	case r == nil || (r.destroying() && len(r.heldChanges) == 0):
		return nil
	case r.destroying():
		return gapGate{r}
	}
	return r
}

// planSteps returns the rewriter for the graph of the walk in progress.
func (opts *PlanOpts) planSteps() stepRewriter {
	if opts.Instances.session == nil {
		return nil
	}
	r := opts.Instances.session.run
	return func(step GraphTransformer) []GraphTransformer {
		switch step.(type) {
		case *TargetsTransformer:
			if r.destroying() && r.table.Mode == instancedeps.PerInstance {
				return []GraphTransformer{DynamicTransformer(r.selection.cutGraph), DynamicTransformer(planDestroysAfterProviders)}
			}
			return []GraphTransformer{DynamicTransformer(r.selection.cutGraph)}
		case *StateTransformer:
			return []GraphTransformer{step, DynamicTransformer(r.selection.dropSpared)}
		}
		if r.table.Mode == instancedeps.PerResource {
			return []GraphTransformer{step}
		}
		return linearStep(step, false)
	}
}

func (r *planRun) resourceValue(addrs.AbsResource) (cty.Value, bool) { return cty.NilVal, false }

func (r *planRun) walk(g *Graph, visit dag.WalkFunc) tfdiags.Diagnostics {
	if !r.begin(g) {
		return r.walkSubgraph(g, visit)
	}
	for _, v := range g.Vertices() {
		if n, ok := v.(*nodeExpandPlannableResource); ok {
			r.blocks[instancedeps.BlockAddr(n.Addr)] = &plannedBlock{vertex: n, imports: n.importTargets}
		}
	}
	return g.AcyclicGraph.Walk(func(v dag.Vertex) tfdiags.Diagnostics {
		n, isBlock := v.(*nodeExpandPlannableResource)
		if !isBlock {
			return visit(v)
		}
		block := r.block(n.Addr)
		r.setAsideUnknownImports(block)
		diags := visit(v)
		r.locked(func() { r.finishBlock(block) })
		return diags
	})
}

func (r *planRun) locked(f func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	f()
}

func (r *planRun) execute(shared *BuiltinEvalContext, v GraphNodeExecutable) tfdiags.Diagnostics {
	defer r.acquire()()
	ctx := r.contextFor(shared, v)
	switch n := v.(type) {
	case *NodePlannableResourceInstance:
		return r.planInstance(ctx, n)
	case *NodePlannableResourceInstanceOrphan:
		return r.planRemoved(ctx, n, n.NodeAbstractResourceInstance, addrs.NotDeposed)
	case *NodePlanDeposedResourceInstanceObject:
		return r.planRemoved(ctx, n, n.NodeAbstractResourceInstance, n.DeposedKey)
	case *NodeApplyableProvider:
		return r.planProvider(ctx, n)
	case *NodeApplyableOutput:
		n.Dependencies = nil // or stock would null it on account of any deferral
	}
	diags := r.run(ctx, v)
	r.mu.Lock()
	defer r.mu.Unlock()
	if diags.HasErrors() {
		return r.excuse(ctx, v, diags)
	}
	return diags.Append(r.analyseVertex(v))
}

// analyseVertex puts into the table whatever, besides instances and providers,
// the apply has to gate.
func (r *planRun) analyseVertex(v GraphNodeExecutable) (diags tfdiags.Diagnostics) {
	switch n := v.(type) {
	case *nodeExpandModule:
		if len(n.ModuleCall.DependsOnKeyed) > 0 {
			for _, module := range r.walker.InstanceExpander.ExpandModule(n.Addr, false) {
				diags = diags.Append(r.module(module).callDiags)
			}
		}
	case *nodeVariableValidation:
		if len(n.rules) > 0 {
			for _, module := range r.walker.InstanceExpander.ExpandModule(n.configAddr.Module, false) {
				r.module(module).Resolve(n.configAddr.Variable)
			}
		}
	case *NodeApplyableOutput:
		if n.Addr.Module.IsRoot() {
			set := r.module(n.Addr.Module).rootOutput(n.Config)
			r.addNeeds(instancedeps.OutputAddr(n.Addr), r.widened(r.rootOutputVertex(n.Addr, set), set))
		} else if len(n.Config.Preconditions) > 0 {
			r.module(n.Addr.Module).output(n.Config.Name)
		}
	case *nodeCheckAssert:
		r.addNeeds(instancedeps.CheckAddr(n.addr), r.module(n.addr.Module).check(n.config))
	}
	return diags
}

func (r *planRun) rootOutputVertex(addr addrs.AbsOutputValue, set *provenance.Set) dag.Vertex {
	if r.table.Mode == instancedeps.PerResource || set.IsUnbounded() {
		for _, v := range verticesWhere(r.graph, isRootOutput) {
			if n, ok := v.(*nodeExpandOutput); ok && n.Addr == addr.OutputValue {
				return n
			}
		}
	}
	return nil
}

func (r *planRun) node(addr instancedeps.Addr) *instancedeps.Node {
	if r.table.Nodes[addr] == nil {
		r.table.Nodes[addr] = &instancedeps.Node{}
	}
	return r.table.Nodes[addr]
}

func (r *planRun) addNeeds(addr instancedeps.Addr, set *provenance.Set) {
	node := r.node(addr)
	has := map[instancedeps.Addr]bool{addr: true}
	for _, need := range node.Needs {
		has[need.On] = true
	}
	for _, need := range r.shared.Needs(set) {
		if !has[need.On] {
			node.Needs = append(node.Needs, need)
		}
	}
}

func (r *planRun) addProvider(addr instancedeps.Addr, provider addrs.AbsProviderConfig) {
	if provider.Provider.Type != "" {
		r.addNeeds(addr, provenance.Of(instancedeps.ProviderAddr(provider), nil).As(instancedeps.Order))
	}
}
