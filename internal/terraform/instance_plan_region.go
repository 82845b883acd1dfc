package terraform

import (
	"fmt"
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"

	"github.com/hashicorp/terraform/internal/addrs"
	"github.com/hashicorp/terraform/internal/dag"
	"github.com/hashicorp/terraform/internal/instancedeps"
	"github.com/hashicorp/terraform/internal/instancedeps/demand"
	"github.com/hashicorp/terraform/internal/tfdiags"
)

// region is a part of a plan's graph whose instances package demand plans: a knot, a chain
// of data sources or, under targets, everything from the first resource block to the last.
//
// That is done at the vertex start, which all of the region follows. The walk then goes
// through the region in stock's order, but evaluates only the named values.
type region struct {
	start   dag.Vertex
	members map[dag.Vertex]bool
	// targeted is set if only what the targets need is planned.
	targeted bool
	// head is the first block of a chain of data sources. If it turns out to have one instance
	// at most, skipped is set, and the members are visited as in stock.
	head    *NodeAbstractResource
	skipped bool
}

// regionStart is the start of a region that is no knot.
type regionStart struct{ name string }

func (s regionStart) Name() string { return "(" + s.name + ")" }

// findRegions may add vertices to the graph.
func (r *planRun) findRegions(g *Graph) (regions []*region) {
	for _, k := range r.knots {
		own := &region{start: k.joins[0], members: map[dag.Vertex]bool{}}
		for _, v := range k.members {
			if own.members[v] = true; blockOf(v) != nil {
				r.facts.Block(blockOf(v).Addr).Knot = k.number
			}
		}
		regions = append(regions, own)
	}
	if r.facts.ValuesLoop = r.valuesLoop; r.selection.OnDemand() && !r.opts.Instances.plansWholeBlocks {
		members := between(g, verticesWhere(g, func(v dag.Vertex) bool { return isDependableResource(v) || r.knotOf[v] != nil }))
		regions, r.askedFor = []*region{{start: enclose(g, members, "what the targets need"), members: members, targeted: true}}, map[instancedeps.Addr]bool{}
	} else if r.readsEarly() && len(r.knots) == 0 && !r.facts.PreDestroyRefresh {
		regions = r.regionsOfReads(g)
	}
	for _, own := range regions {
		if own.head == nil {
			r.planOnDemand(own)
		}
		for v := range own.members {
			if n, ok := v.(*nodeExpandModule); ok {
				r.expandedEarly[n.ModuleCall] = true
			}
		}
	}
	r.hasRegions = len(regions) > 0
	return regions
}

func (r *planRun) planOnDemand(own *region) {
	for v := range own.members {
		if n, ok := v.(*nodeExpandPlannableResource); ok {
			r.facts.Block(n.Addr).OnDemand = true
		}
	}
}

// between returns some vertices, and all that lie on a way from one of them to another.
func between(g *Graph, ends []dag.Vertex) map[dag.Vertex]bool {
	members, behind := map[dag.Vertex]bool{}, withAncestors(g, ends)
	for _, v := range withDescendants(g, ends, func(v dag.Vertex) bool { return behind.Include(v) }) {
		members[v] = true
	}
	return members
}

// withDescendants lists some vertices and what comes after them, as far as a test holds.
func withDescendants(g *Graph, start []dag.Vertex, within func(dag.Vertex) bool) (found []dag.Vertex) {
	seen := map[dag.Vertex]bool{}
	for queue := slices.Clone(start); len(queue) > 0; queue = queue[1:] {
		if v := queue[0]; !seen[v] && within(v) {
			seen[v], found, queue = true, append(found, v), append(queue, dag.AsVertexList(g.UpEdges(v))...)
		}
	}
	return found
}

// enclose adds the start of a region, which follows all that the members need from outside.
func enclose(g *Graph, members map[dag.Vertex]bool, name string) dag.Vertex {
	behind, start := withAncestors(g, slices.Collect(maps.Keys(members))), g.Add(regionStart{name})
	for _, v := range behind {
		if members[v] {
			g.Connect(dag.BasicEdge(v, start))
		} else {
			g.Connect(dag.BasicEdge(start, v))
		}
	}
	return start
}

// planRegion plans the instances of a region.
func (r *planRun) planRegion(own *region) tfdiags.Diagnostics {
	if own.head != nil {
		if own.skipped = !r.hasSeveralInstances(own.head); own.skipped {
			return nil
		}
		r.locked(func() { r.planOnDemand(own) })
	}
	w := newDemandWalk(r, own)
	driver := demand.New(w, r.analysis, demand.Options{Parallelism: cap(r.walker.Context.parallelSem), Sketches: own.targeted})
	var diags tfdiags.Diagnostics
	if own.targeted {
		for _, n := range w.blocks {
			if targets, ok := r.selection.TargetsIn(n.Addr); ok {
				driver.WantBlock(n.Addr, targets)
			}
		}
		for _, instance := range r.selection.Wanted() {
			if w.ownsInstance(instance) {
				driver.WantInstance(instance)
			}
		}
		// Stock's list says too little of an object in a knot, so only planning it can tell whether a destroy takes it.
		for stored := range r.input.Objects() {
			if _, known := stored.Record.DependsOn(); !known && r.facts.PreDestroyRefresh && r.knotBlocks.Has(stored.Addr.ConfigResource()) && stored.Addr.Resource.Resource.Mode == addrs.ManagedResourceMode {
				driver.WantInstance(stored.Addr)
			}
		}
		if diags = driver.Run(); diags.HasErrors() {
			return diags
		}
		driver.Describe()
	}

	// The rest of the walk needs every key, whichever instances are planned.
	for _, call := range w.calls {
		driver.WantCall(call.Addr)
	}
	for _, n := range w.blocks {
		if own.targeted {
			driver.WantBlock(n.Addr, demand.None)
		} else {
			driver.WantBlock(n.Addr, nil)
		}
	}
	if diags = diags.Append(driver.Run()); diags.HasErrors() {
		return diags
	}
	if own.targeted {
		diags = diags.Append(r.describe(w, driver))
	}
	for _, instance := range w.removed() {
		driver.WantInstance(instance)
	}
	if diags = diags.Append(driver.Run()); diags.HasErrors() {
		return diags
	}

	r.locked(func() {
		r.analysis.Settle(w.view)
		for _, n := range w.blocks {
			r.facts.Block(n.Addr).Planned = true
			r.block(n.Addr).inState.Store(!own.targeted)
		}
	})
	return diags.Append(r.refuseEphemeralLoops(w.blocks))
}

// describe gives a stand-in, and a place in the table, to those of the instances that no
// target needs of which something is still to be asked. All others read as unknown.
func (r *planRun) describe(w *demandWalk, driver *demand.Driver) (diags tfdiags.Diagnostics) {
	described := instancedeps.BlockSet{}
	described.Add(blocksAmong(r.tied.Ancestors(verticesWhere(r.tied, func(v dag.Vertex) bool {
		_, checks := v.(*nodeExpandCheck)
		return checks || isRootOutput(v) || (isProvider(v) && r.facts.PreDestroyRefresh)
	})...))...)
	sizes := map[*nodeExpandPlannableResource]int{}
	r.locked(func() {
		for _, n := range w.blocks {
			sizes[n] = len(r.facts.Graph.Behind(n.Addr))
			if maxParallelOf(n.Config) != nil {
				described.Add(r.facts.Graph.Behind(n.Addr)...)
			}
			// An instance may be left with a debt, or make what it reads create first.
			if n.Config != nil && n.Config.Managed != nil && (n.Config.Managed.CreateBeforeDestroy || r.cascades.MayReplace(n.Config)) {
				described.Add(n.Addr)
			}
		}
	})
	// What is left out for another reason leaves out its downstream, and keeps what that uses.
	all := r.selection.MayExclude() || r.selection.Resumes != nil || len(r.facts.UnknownGroups()) > 0
	// In this order an instance is analysed only once.
	for _, n := range slices.SortedStableFunc(slices.Values(w.blocks), func(a, b *nodeExpandPlannableResource) int { return sizes[a] - sizes[b] }) {
		if all || described.Has(n.Addr) {
			driver.WantBlock(n.Addr, nil)
			diags = diags.Append(driver.Run())
		}
	}
	driver.WantSketched()
	for _, provider := range slices.SortedFunc(maps.Keys(w.providers), instancedeps.Addr.Compare) {
		driver.WantProvider(provider)
	}
	return diags
}

// visitPlanned stands in for the visit of a vertex in a region, once that is planned.
func (r *planRun) visitPlanned(v dag.Vertex) tfdiags.Diagnostics {
	switch n := v.(type) {
	case *nodeExpandPlannableResource:
		r.walker.Checks.AddCheckableObjects(n.Addr) // it may have no instance
		return r.planRoll(n)
	case *nodeExpandModule:
		var diags tfdiags.Diagnostics
		r.inKnotView(func() { diags = r.analyseVertex(n) })
		return diags
	case GraphNodeResourceInstance, *NodeApplyableProvider:
		return nil
	}
	return r.visit(v)
}

// refuseEphemeralLoops gives an error if an ephemeral instance needs another of its block.
// An apply opens all of a block's at once.
func (r *planRun) refuseEphemeralLoops(blocks []*nodeExpandPlannableResource) (diags tfdiags.Diagnostics) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, n := range blocks {
		if n.Addr.Resource.Mode != addrs.EphemeralResourceMode || r.knotOf[n] == nil {
			continue
		}
		var own, needs []instancedeps.Addr
		for addr, o := range r.facts.Outcomes {
			if o.Config == n.Config && !o.Unneeded {
				own, needs = append(own, addr), append(needs, r.facts.Node(addr).Dependencies()...)
			}
		}
		reached := instancedeps.Closure(r.facts.Table.Graph().Dependencies, needs...)
		if own = slices.DeleteFunc(own, func(addr instancedeps.Addr) bool { return !reached.Has(addr) }); len(own) > 0 {
			diags = diags.Append(&hcl.Diagnostic{
				Severity: hcl.DiagError,
				Summary:  "Ephemeral resource needs its own instances",
				Detail: fmt.Sprintf("Another instance of this block needs %s. All instances of an ephemeral block are opened together, so give those that come first a block of their own.",
					slices.MinFunc(own, instancedeps.Addr.Compare)),
				Subject: n.Config.DeclRange.Ptr(),
			})
		}
	}
	return diags
}
