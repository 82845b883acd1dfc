package terraform

import (
	"slices"
	"strings"

	"github.com/hashicorp/terraform/internal/addrs"
	"github.com/hashicorp/terraform/internal/configs"
	"github.com/hashicorp/terraform/internal/dag"
)

// stepRewriter edits the steps of a graph builder. Nil leaves them as they are.
type stepRewriter func(step GraphTransformer) []GraphTransformer

func (rewrite stepRewriter) apply(steps []GraphTransformer) []GraphTransformer {
	if rewrite == nil {
		return steps
	}
	var rewritten []GraphTransformer
	for _, step := range steps {
		rewritten = append(rewritten, rewrite(step)...)
	}
	return rewritten
}

// linearStep swaps each of stock's steps that is quadratic in the number of
// instances for one that is linear. It drops the edges that order
// destroys, which package lifecycle does instead. But for those, every vertex has
// the same ancestors as in stock.
func linearStep(step GraphTransformer, applying bool) []GraphTransformer {
	var swapped func(*Graph) error
	switch step := step.(type) {
	case *ReferenceTransformer:
		if applying {
			swapped = connectReferencesOnce
		}
	case *AttachDependenciesTransformer:
		if applying {
			swapped = attachDependenciesOnce
		}
	case *ForcedCBDTransformer:
		swapped = spreadCreateBeforeDestroy
	case *pruneUnusedNodesTransformer:
		if !step.skip {
			swapped = pruneForDestroy
		}
	case *DestroyEdgeTransformer, *CBDEdgeTransformer, *TransitiveReductionTransformer:
		return nil
	}
	if swapped != nil {
		step = DynamicTransformer(swapped)
	}
	return []GraphTransformer{step}
}

// planDestroysAfterProviders is the only order that the plan of a destroy needs. An
// instance reads as gone once its destroy is planned, and a provider may read it.
func planDestroysAfterProviders(g *Graph) error {
	configured := g.Add(providersConfigured{})
	for _, v := range g.Vertices() {
		if isProvider(v) {
			g.Connect(dag.BasicEdge(configured, v))
		} else if isDestroyer(v) {
			g.Connect(dag.BasicEdge(v, configured))
		}
	}
	return nil
}

// providersConfigured is a vertex that stands for N x M edges, and does nothing.
type providersConfigured struct{}

func (providersConfigured) Name() string { return "(providers configured)" }

// connectReferencesOnce leaves an instance's references to its expand vertex,
// which it follows anyway. Only references to its own resource are its alone, unless
// they put its block into a knot.
func connectReferencesOnce(g *Graph) error {
	keeps := map[*configs.Resource]bool{}
	for _, v := range g.Vertices() {
		n, ok := v.(*NodeApplyableResourceInstance)
		if !ok || n.Config == nil {
			continue
		}
		config := n.Config
		if _, seen := keeps[config]; !seen {
			keeps[config] = refersToItself(&n.NodeAbstractResource) && !readsOwnInstances(&n.NodeAbstractResource)
		}
		if !keeps[config] {
			n.Config = nil
			defer func() { n.Config = config }()
		}
	}
	return (&ReferenceTransformer{}).Transform(g)
}

func refersToItself(n *NodeAbstractResource) bool {
	return slices.ContainsFunc(n.References(), func(ref *addrs.Reference) bool {
		resource, ok := ref.Resource()
		return ok && resource.Equal(n.Addr.Resource)
	})
}

// attachDependenciesOnce gives every instance the list of its expand vertex.
func attachDependenciesOnce(g *Graph) error {
	lists := map[*configs.Resource][]addrs.ConfigResource{}
	for _, v := range g.Vertices() {
		if n, ok := v.(*nodeExpandApplyableResource); ok {
			lists[n.Config] = slices.DeleteFunc(blocksAmong(g.Ancestors(n)), n.Addr.Equal)
		}
	}
	for _, v := range g.Vertices() {
		if n, ok := v.(*NodeApplyableResourceInstance); ok {
			n.AttachDependencies(lists[n.Config])
		}
	}
	return nil
}

// blocksAmong lists the resource blocks that the vertices belong to, sorted.
func blocksAmong(vertices dag.Set) []addrs.ConfigResource {
	blocks := addrs.MakeSet[addrs.ConfigResource]()
	for _, v := range vertices {
		if n, ok := v.(GraphNodeConfigResource); ok {
			blocks.Add(n.ResourceAddr())
		}
	}
	list := make([]addrs.ConfigResource, 0, len(blocks))
	for _, block := range blocks {
		list = append(list, block)
	}
	slices.SortFunc(list, func(a, b addrs.ConfigResource) int { return strings.Compare(a.String(), b.String()) })
	return list
}

func createsBeforeDestroying(v dag.Vertex) bool {
	n, ok := v.(GraphNodeDestroyerCBD)
	return ok && n.CreateBeforeDestroy()
}

func spreadCreateBeforeDestroy(g *Graph) error {
	for _, v := range g.Ancestors(verticesWhere(g, createsBeforeDestroying)...) {
		if n, ok := v.(GraphNodeDestroyerCBD); ok && !n.CreateBeforeDestroy() {
			if err := n.ModifyCreateBeforeDestroy(true); err != nil {
				return err
			}
		}
	}
	return nil
}

func pruneForDestroy(g *Graph) error {
	needed := withAncestors(g, verticesWhere(g, isDestroyer))
	removeWhere(g, func(v dag.Vertex) bool { return !needed.Include(v) && !isRootOutput(v) })
	return nil
}

// keepTargeted cuts the graph down to the given vertices, of which there may be
// none, their ancestors, and the root outputs that read no other resource.
func keepTargeted(g *Graph, targeted []dag.Vertex) {
	keep := withAncestors(g, targeted)
	for _, output := range verticesWhere(g, isRootOutput) {
		ancestors := withAncestors(g, []dag.Vertex{output})
		resources := dag.AsVertexList(ancestors)
		resources = slices.DeleteFunc(resources, func(v dag.Vertex) bool { return !isDependableResource(v) })
		if len(resources) > 0 && !slices.ContainsFunc(resources, func(v dag.Vertex) bool { return !keep.Include(v) }) {
			for _, v := range ancestors {
				keep.Add(v)
			}
		}
	}
	removeWhere(g, func(v dag.Vertex) bool { return !keep.Include(v) })
}

func isProvider(v dag.Vertex) bool {
	_, ok := v.(GraphNodeProvider)
	return ok
}

func isDestroyer(v dag.Vertex) bool {
	_, ok := v.(GraphNodeDestroyer)
	return ok
}

func isRootOutput(v dag.Vertex) bool {
	n, ok := v.(graphNodeTemporaryValue)
	return ok && !n.temporaryValue()
}

func verticesWhere(g *Graph, match func(dag.Vertex) bool) []dag.Vertex {
	return slices.DeleteFunc(g.Vertices(), func(v dag.Vertex) bool { return !match(v) })
}

func removeWhere(g *Graph, match func(dag.Vertex) bool) {
	for _, v := range verticesWhere(g, match) {
		g.Remove(v)
	}
}

func withAncestors(g *Graph, vertices []dag.Vertex) dag.Set {
	set := g.Ancestors(vertices...)
	for _, v := range vertices {
		set.Add(v)
	}
	return set
}
