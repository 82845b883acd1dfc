package terraform

import (
	"slices"

	"github.com/hashicorp/hcl/v2"

	"github.com/hashicorp/terraform/internal/addrs"
	"github.com/hashicorp/terraform/internal/dag"
	"github.com/hashicorp/terraform/internal/instancedeps"
	"github.com/hashicorp/terraform/internal/lang/langrefs"
)

// coarseGraph answers questions about whole blocks from stock's plan graph,
// without evaluating anything. It is not safe for concurrent use.
type coarseGraph struct {
	*Graph
	refs   ReferenceMap
	behind map[dag.Vertex][]addrs.ConfigResource
}

func newCoarseGraph(g *Graph) *coarseGraph {
	return &coarseGraph{Graph: g, behind: map[dag.Vertex][]addrs.ConfigResource{}}
}

func (r *planRun) coarse() *coarseGraph {
	if r.coarseGraph == nil {
		r.coarseGraph = newCoarseGraph(r.graph)
	}
	return r.coarseGraph
}

// blocksBehind lists the blocks that a vertex waits for, at any distance.
func (g *coarseGraph) blocksBehind(v dag.Vertex) []addrs.ConfigResource {
	if _, ok := g.behind[v]; !ok {
		g.behind[v] = blocksAmong(g.Ancestors(v))
	}
	return g.behind[v]
}

// nearestBlocks lists the managed blocks that a vertex waits for with no other between.
func (g *coarseGraph) nearestBlocks(v dag.Vertex) []addrs.ConfigResource {
	return blocksAmong(g.FirstAncestorsWith(v, func(v dag.Vertex) bool {
		n, ok := v.(GraphNodeConfigResource)
		return ok && n.ResourceAddr().Resource.Mode == addrs.ManagedResourceMode
	}))
}

// managedBehind lists the managed blocks that expressions of a block can reach.
func (g *coarseGraph) managedBehind(n *nodeExpandPlannableResource, exprs []hcl.Expression) []instancedeps.Addr {
	var found []dag.Vertex
	for i := 0; i < len(exprs); i++ {
		if g.refs == nil {
			g.refs = NewReferenceMap(verticesWhere(g.Graph, func(v dag.Vertex) bool {
				closer, ok := v.(*nodeCloseModule)
				return !ok || !closer.Addr.IsRoot() // which nothing can refer to
			}))
		}
		refs, _ := langrefs.ReferencesInExpr(addrs.ParseRef, exprs[i])
		for _, ref := range refs {
			if _, isEach := ref.Subject.(addrs.ForEachAttr); isEach && !slices.Contains(exprs, n.Config.ForEach) {
				exprs = append(slices.Clip(exprs), n.Config.ForEach)
			}
			found = append(found, g.refs[g.refs.referenceMapKey(n.Addr.Module, ref.Subject)]...)
		}
	}
	found = slices.DeleteFunc(found, func(v dag.Vertex) bool { return v == dag.Vertex(n) })
	return managedBlockAddrs(blocksAmong(withAncestors(g.Graph, found)))
}

func managedBlockAddrs(blocks []addrs.ConfigResource) []instancedeps.Addr {
	var list []instancedeps.Addr
	for _, block := range blocks {
		if block.Resource.Mode == addrs.ManagedResourceMode {
			list = append(list, instancedeps.BlockAddr(block))
		}
	}
	return list
}

// configuredBlocks lists the expand vertex of each block in the configuration,
// sorted by address.
func (g *coarseGraph) configuredBlocks() []*nodeExpandPlannableResource {
	var list []*nodeExpandPlannableResource
	for _, v := range g.Vertices() {
		if n, ok := v.(*nodeExpandPlannableResource); ok && n.Config != nil {
			list = append(list, n)
		}
	}
	slices.SortFunc(list, func(a, b *nodeExpandPlannableResource) int {
		return instancedeps.BlockAddr(a.Addr).Compare(instancedeps.BlockAddr(b.Addr))
	})
	return list
}

// blockSet is a set of Block addresses.
type blockSet map[instancedeps.Addr]bool

func (s blockSet) has(block addrs.ConfigResource) bool { return s[instancedeps.BlockAddr(block)] }

func (s blockSet) add(blocks ...addrs.ConfigResource) {
	for _, block := range blocks {
		s[instancedeps.BlockAddr(block)] = true
	}
}

func (s blockSet) hasVertex(v dag.Vertex) bool {
	n, ok := v.(GraphNodeConfigResource)
	return ok && s.has(n.ResourceAddr())
}
