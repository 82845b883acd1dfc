package terraform

import (
	"fmt"

	"github.com/hashicorp/terraform/internal/addrs"
	"github.com/hashicorp/terraform/internal/dag"
	"github.com/hashicorp/terraform/internal/plans"
)

// joinedDestroyEdgeTransformer gives the order of [DestroyEdgeTransformer] and
// [CBDEdgeTransformer] with N + M edges between two resources where they have
// N x M. The order itself is not narrowed: a rename, for one, relies on every
// old key being gone before a new one is made.
type joinedDestroyEdgeTransformer struct {
	stock *DestroyEdgeTransformer
	// reverse turns edges around for create_before_destroy.
	reverse bool
}

// nodeJoin stands between two sets of vertices in place of all their edges.
type nodeJoin struct {
	waiting, awaited []dag.Vertex
	// reversed is set if creators wait for objects that are to outlive them.
	reversed bool
}

func (n *nodeJoin) Name() string {
	return fmt.Sprintf("%s and others (after %s and others)", dag.VertexName(n.waiting[0]), dag.VertexName(n.awaited[0]))
}

func (n *nodeJoin) connect(g *Graph) {
	g.Add(n)
	for _, v := range n.waiting {
		g.Connect(dag.BasicEdge(v, n))
	}
	for _, v := range n.awaited {
		g.Connect(dag.BasicEdge(n, v))
	}
}

// operationClass is what stock's rules look at in a create or a destroy.
type operationClass struct {
	block, provider string
	destroys, cbd   bool
}

// scopedBlock is a block, in one module instance or, without one, in all.
type scopedBlock struct{ block, moduleInstance string }

func (t *joinedDestroyEdgeTransformer) Transform(g *Graph) error {
	destroyers := verticesWhere(g, isDestroyer)
	if len(destroyers) == 0 {
		return nil
	}
	creators := t.connectHalves(g, destroyers)

	type link struct {
		dependent  operationClass
		dependency scopedBlock
	}
	members := map[scopedBlock]map[operationClass][]dag.Vertex{}
	links := map[link][]dag.Vertex{}
	for _, v := range append(destroyers, creators...) {
		n := v.(GraphNodeResourceInstance)
		addr, class := n.ResourceInstanceAddr(), classOf(v)
		here := "/" + addr.Module.String()
		for _, scope := range []scopedBlock{{class.block, ""}, {class.block, here}} {
			if members[scope] == nil {
				members[scope] = map[operationClass][]dag.Vertex{}
			}
			members[scope][class] = append(members[scope][class], v)
		}
		for _, dependency := range n.StateDependencies() {
			l := link{class, scopedBlock{block: dependency.String()}}
			if dependency.Module.Equal(addr.Module.Module()) {
				l.dependency.moduleInstance = here
			}
			links[l] = append(links[l], v)
		}
	}

	var joins, acrossProviders []*nodeJoin
	for l, dependents := range links {
		for class, dependencies := range members[l.dependency] {
			var join *nodeJoin
			switch {
			case l.dependent.destroys:
				join = &nodeJoin{waiting: dependencies, awaited: dependents, reversed: !class.destroys && l.dependent.cbd}
				if class.provider != l.dependent.provider {
					acrossProviders = append(acrossProviders, join)
				}
			case class.destroys:
				join = &nodeJoin{waiting: dependents, awaited: dependencies, reversed: class.cbd}
			default:
				continue
			}
			join.connect(g)
			joins = append(joins, join)
		}
	}
	t.breakProviderCycles(g, acrossProviders)
	if t.reverse {
		reverseForCreateBeforeDestroy(g, joins, destroyers)
	}
	return nil
}

// connectHalves makes each creator wait for the destroyers of its own address,
// and returns the creators that change something.
func (t *joinedDestroyEdgeTransformer) connectHalves(g *Graph, destroyers []dag.Vertex) []dag.Vertex {
	destroyersOf := addrs.MakeMap[addrs.AbsResourceInstance, []dag.Vertex]()
	for _, v := range destroyers {
		addr := *v.(GraphNodeDestroyer).DestroyAddr()
		destroyersOf.Put(addr, append(destroyersOf.Get(addr), v))
	}
	changing := addrs.MakeSet[addrs.AbsResourceInstance]()
	if t.stock.Changes != nil {
		for _, change := range t.stock.Changes.Resources {
			if change.Action != plans.NoOp && change.DeposedKey == addrs.NotDeposed {
				changing.Add(change.Addr)
			}
		}
	}
	var creators []dag.Vertex
	for _, v := range g.Vertices() {
		if n, ok := v.(GraphNodeCreator); ok {
			for _, destroyer := range destroyersOf.Get(*n.CreateAddr()) {
				g.Connect(dag.BasicEdge(v, destroyer))
			}
			if changing.Has(*n.CreateAddr()) {
				creators = append(creators, v)
			}
		}
	}
	return creators
}

func classOf(v dag.Vertex) operationClass {
	class := operationClass{block: v.(GraphNodeConfigResource).ResourceAddr().String(), destroys: isDestroyer(v)}
	class.cbd = class.destroys && createsBeforeDestroying(v)
	if provider, _ := v.(GraphNodeProviderConsumer).ProvidedBy(); provider != nil {
		class.provider = fmt.Sprint(provider)
	}
	return class
}

// breakProviderCycles leaves to stock, edge by edge, each join that closes a
// cycle through a provider's configuration. Stock drops the edges at fault.
func (t *joinedDestroyEdgeTransformer) breakProviderCycles(g *Graph, joins []*nodeJoin) {
	if len(joins) == 0 {
		return
	}
	cyclic := map[dag.Vertex]bool{}
	for _, cycle := range g.Cycles() {
		for _, v := range cycle {
			cyclic[v] = true
		}
	}
	var removed []*nodeJoin
	for _, join := range joins {
		if cyclic[join] {
			g.Remove(join)
			removed = append(removed, join)
		}
	}
	for _, join := range removed {
		for _, from := range join.waiting {
			for _, to := range join.awaited {
				t.stock.tryInterProviderDestroyEdge(g, from, to)
			}
		}
	}
}

func reverseForCreateBeforeDestroy(g *Graph, joins []*nodeJoin, destroyers []dag.Vertex) {
	for _, join := range joins {
		if join.reversed && g.HasVertex(join) {
			g.Remove(join)
			(&nodeJoin{waiting: join.awaited, awaited: join.waiting}).connect(g)
		}
	}
	for _, destroyer := range destroyers {
		if !createsBeforeDestroying(destroyer) {
			continue
		}
		for _, v := range g.UpEdges(destroyer) {
			if _, ok := v.(GraphNodeCreator); ok {
				g.RemoveEdge(dag.BasicEdge(v, destroyer))
				g.Connect(dag.BasicEdge(destroyer, v))
			}
		}
	}
}
