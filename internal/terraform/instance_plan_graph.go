package terraform

import (
	"slices"

	"github.com/hashicorp/hcl/v2"

	"github.com/hashicorp/terraform/internal/addrs"
	"github.com/hashicorp/terraform/internal/dag"
	"github.com/hashicorp/terraform/internal/instancedeps"
	"github.com/hashicorp/terraform/internal/lang/langrefs"
)

// planSteps returns the rewriter for the graph of the walk in progress, or for one to be shown.
func (opts *PlanOpts) planSteps() stepRewriter {
	if opts.Instances.session == nil {
		return drawing(nil, opts.Instances.Mode)
	}
	r, perInstance := opts.Instances.session.run, opts.Instances.Mode == instancedeps.PerInstance
	rewrite := func(step GraphTransformer) []GraphTransformer {
		switch step.(type) {
		case *TargetsTransformer:
			if r.facts.Destroying() && perInstance {
				return []GraphTransformer{DynamicTransformer(r.cutGraph), DynamicTransformer(planDestroysAfterProviders)}
			}
			return []GraphTransformer{DynamicTransformer(r.cutGraph)}
		case *StateTransformer:
			return []GraphTransformer{step, DynamicTransformer(r.dropSpared)}
		}
		if !perInstance {
			return []GraphTransformer{step}
		}
		return linearStep(step, false)
	}
	if perInstance {
		return untying(rewrite)
	}
	return rewrite
}

// cutGraph stands in for stock's TargetsTransformer, and cuts by whole blocks.
func (r *planRun) cutGraph(g *Graph) error {
	if r.facts.Destroying() {
		if r.facts.Selective {
			keepTargeted(g, verticesWhere(g, isDestroyer))
		}
		return nil
	}
	whole := newBlockGraph(g)
	if r.selection.NoteBlocks(whole); r.selection.Targeted() {
		wanted := r.selection.BlocksToWalk(whole, r.cascades.BlocksThatMayBeReplaced)
		keepTargeted(g, verticesWhere(g, func(v dag.Vertex) bool {
			n, ok := v.(GraphNodeConfigResource)
			return ok && wanted.Has(n.ResourceAddr())
		}))
	}
	cut := newBlockGraph(g)
	r.selection.NoteWalked(cut.Blocks(), cut.isRead)
	return nil
}

// dropSpared takes from a destroy graph the objects that are to stay, before
// any has an edge.
func (r *planRun) dropSpared(g *Graph) error {
	removeWhere(g, func(v dag.Vertex) bool { return isDestroyer(v) && r.selection.Spares(destroyedObject(v)) })
	return nil
}

func destroyedObject(v dag.Vertex) instancedeps.Addr {
	key := addrs.NotDeposed
	if deposed, ok := v.(GraphNodeDeposedResourceInstanceObject); ok {
		key = deposed.DeposedInstanceObjectKey()
	}
	return instancedeps.ObjectAddr(*v.(GraphNodeDestroyer).DestroyAddr(), key)
}

// blockGraph implements [planned.BlockGraph]. It is not safe for concurrent use.
type blockGraph struct {
	graph    *Graph
	blocks   []addrs.ConfigResource
	vertices map[instancedeps.Addr]*nodeExpandPlannableResource
	// These are filled in on first use.
	behind map[dag.Vertex][]addrs.ConfigResource
	refs   ReferenceMap
}

func newBlockGraph(g *Graph) *blockGraph {
	b := &blockGraph{graph: g, vertices: map[instancedeps.Addr]*nodeExpandPlannableResource{}, behind: map[dag.Vertex][]addrs.ConfigResource{}}
	all := dag.Set{}
	for _, v := range g.Vertices() {
		all.Add(v)
		if n, ok := v.(*nodeExpandPlannableResource); ok {
			b.vertices[instancedeps.BlockAddr(n.Addr)] = n
		}
	}
	b.blocks = blocksAmong(all)
	return b
}

func (g *blockGraph) Blocks() []addrs.ConfigResource { return g.blocks }

func (g *blockGraph) Behind(block addrs.ConfigResource) []addrs.ConfigResource {
	n := g.vertices[instancedeps.BlockAddr(block)]
	if _, ok := g.behind[n]; !ok {
		g.behind[n] = blocksAmong(g.graph.Ancestors(n))
	}
	return g.behind[n]
}

func (g *blockGraph) Nearest(block addrs.ConfigResource) []addrs.ConfigResource {
	return blocksAmong(g.graph.FirstAncestorsWith(g.vertices[instancedeps.BlockAddr(block)], func(v dag.Vertex) bool {
		n, ok := v.(GraphNodeConfigResource)
		return ok && n.ResourceAddr().Resource.Mode == addrs.ManagedResourceMode
	}))
}

func (g *blockGraph) ManagedBehind(block addrs.ConfigResource, exprs []hcl.Expression) []instancedeps.Addr {
	return instancedeps.BlockAddrs(slices.DeleteFunc(g.behindExpressions(block, exprs, true), func(other addrs.ConfigResource) bool {
		return other.Resource.Mode != addrs.ManagedResourceMode
	}))
}

func (g *blockGraph) ReadsResources(block addrs.ConfigResource, exprs []hcl.Expression) bool {
	return len(g.behindExpressions(block, exprs, false)) > 0
}

// behindExpressions lists the blocks that some of a block's expressions depend on. Those
// behind each.key count only if withKeys is set.
func (g *blockGraph) behindExpressions(block addrs.ConfigResource, exprs []hcl.Expression, withKeys bool) []addrs.ConfigResource {
	n := g.vertices[instancedeps.BlockAddr(block)]
	var found []dag.Vertex
	for i := 0; i < len(exprs); i++ {
		if g.refs == nil {
			g.refs = NewReferenceMap(verticesWhere(g.graph, func(v dag.Vertex) bool {
				closer, ok := v.(*nodeCloseModule)
				return !ok || !closer.Addr.IsRoot() // which nothing can refer to
			}))
		}
		refs, _ := langrefs.ReferencesInExpr(addrs.ParseRef, exprs[i])
		for _, ref := range refs {
			if each, isEach := ref.Subject.(addrs.ForEachAttr); isEach && (withKeys || each.Name != "key") && !slices.Contains(exprs, n.Config.ForEach) {
				exprs = append(slices.Clip(exprs), n.Config.ForEach)
			}
			found = append(found, g.refs[g.refs.referenceMapKey(block.Module, ref.Subject)]...)
		}
	}
	if !readsOwnInstances(n.NodeAbstractResource) {
		found = slices.DeleteFunc(found, func(v dag.Vertex) bool { return v == dag.Vertex(n) })
	}
	return blocksAmong(withAncestors(g.graph, found))
}

// isRead reports whether anything in the graph can read a block's instances.
func (g *blockGraph) isRead(block addrs.ConfigResource) bool {
	n := g.vertices[instancedeps.BlockAddr(block)]
	return n == nil || refersToItself(n.NodeAbstractResource) || g.graph.MatchDescendant(n, func(v dag.Vertex) bool {
		return isDependableResource(v) || isRootOutput(v) || isProvider(v)
	})
}
