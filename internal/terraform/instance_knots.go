package terraform

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/terraform/internal/addrs"
	"github.com/hashicorp/terraform/internal/configs"
	"github.com/hashicorp/terraform/internal/dag"
	"github.com/hashicorp/terraform/internal/instancedeps"
	"github.com/hashicorp/terraform/internal/instancedeps/schedule"
)

// knot is a set of vertices that stock's graph has in a cycle, or a block that reads its
// own instances. Its instances need not be in one.
//
// To untie it, the edges between its vertices give way to stages, each of which follows
// the one before. So named values are evaluated after the resources that read them. Those
// work them out on demand, and the order of their instances comes from the table.
type knot struct {
	// number counts from 1.
	number  int
	members []dag.Vertex
	// joins has the vertex before each stage, and one after the last.
	joins [stageCount + 1]*knotJoin
	// valuesLoop is set if named values in it refer to each other with no resource between.
	valuesLoop bool
	// tied is the whole graph as it was before.
	tied *Graph
}

type knotStage int

const (
	stageCalls knotStage = iota
	stageBlocks
	stageInstances
	stageValues
	stageClosing
	stageCount
)

func stageOf(v dag.Vertex) knotStage {
	switch n := v.(type) {
	case *nodeExpandModule, *nodeValidateModule:
		return stageCalls
	case *nodeReportCheck:
		return stageBlocks
	case *nodeExpandLocal, *nodeExpandModuleVariable, *nodeExpandOutput:
		return stageValues
	case *NodeApplyableResourceInstance:
		if n.Config != nil && n.Config.Container != nil {
			return stageClosing // a check block's data source is read after all else
		}
		return stageInstances
	case GraphNodeResourceInstance:
		return stageInstances
	case GraphNodeConfigResource:
		if n.ResourceAddr().Resource.Mode == addrs.EphemeralResourceMode {
			return stageInstances // its vertex opens the instances too
		}
		return stageBlocks
	}
	return stageClosing
}

// knotJoin stands between two stages, and does nothing.
type knotJoin struct {
	knot  *knot
	stage knotStage
}

func (j *knotJoin) Name() string { return fmt.Sprintf("(stage %d of knot %d)", j.stage, j.knot.number) }

// As a referencer it keeps open each ephemeral resource that anything in the knot reads.
func (*knotJoin) References() []*addrs.Reference { return nil }
func (*knotJoin) ModulePath() addrs.Module       { return addrs.RootModule }

// knotsOf lists the knots of a graph that has been untied.
func knotsOf(g *Graph) (knots []*knot) {
	for _, v := range g.Vertices() {
		if join, ok := v.(*knotJoin); ok && join.stage == 0 {
			knots = append(knots, join.knot)
		}
	}
	return knots
}

// untying returns a rewriter that also unties the knots.
func untying(rewrite stepRewriter) stepRewriter { return withKnotStep(rewrite, untie) }

// withKnotStep returns a rewriter that also has a step for the knots. That comes after all the
// steps that go by what depends on what, and before those that need a graph without cycles.
func withKnotStep(rewrite stepRewriter, knotStep func(*Graph) error) stepRewriter {
	var done bool
	return func(step GraphTransformer) []GraphTransformer {
		steps := rewrite.apply([]GraphTransformer{step})
		switch step.(type) {
		case *ephemeralResourceCloseTransformer, *CloseProviderTransformer:
			if !done {
				done, steps = true, append([]GraphTransformer{DynamicTransformer(knotStep)}, steps...)
			}
		}
		return steps
	}
}

// hideLoopsOfCalls is for a step that would follow a loop of module calls for ever. Each
// edge that it then does not see is to a call whose closing vertex it still does.
func hideLoopsOfCalls(g *Graph) (restore func()) {
	edges := edgesInLoopsOfCalls(g)
	for _, edge := range edges {
		g.RemoveEdge(edge)
	}
	return func() {
		for _, edge := range edges {
			g.Connect(edge)
		}
	}
}

func edgesInLoopsOfCalls(g *Graph) (edges []dag.Edge) {
	calls := func(v dag.Vertex) []dag.Vertex {
		return slices.DeleteFunc(dependenciesOf(g, v), func(other dag.Vertex) bool { return stageOf(other) != stageCalls })
	}
	loops := &schedule.Components[dag.Vertex]{Next: calls}
	for _, v := range verticesWhere(g, func(v dag.Vertex) bool { return stageOf(v) == stageCalls }) {
		for _, other := range calls(v) {
			if loops.Of(v) == loops.Of(other) && !other.(GraphNodeModulePath).ModulePath().Equal(v.(GraphNodeModulePath).ModulePath().Parent()) {
				edges = append(edges, dag.BasicEdge(v, other))
			}
		}
	}
	return edges
}

// knotSteps is the rewriter for validate, console and import, which have no plan to take the mode from.
func knotSteps() stepRewriter {
	if instancedeps.ModeFromEnv() != instancedeps.PerInstance {
		return nil
	}
	return untying(nil)
}

func untie(g *Graph) error {
	knots := findKnots(g)
	if len(knots) == 0 {
		return nil
	}
	if diags := refuseKnots(g, knots); diags.HasErrors() {
		return diags.Err()
	}
	tied := &Graph{}
	tied.Subsume(&g.Graph)
	for _, k := range knots {
		k.tied = tied
		k.valuesLoop = len(firstLoop(k.members, func(v dag.Vertex) []dag.Vertex {
			return slices.DeleteFunc(dependenciesOf(g, v), func(other dag.Vertex) bool {
				_, validates := other.(*nodeVariableValidation)
				return stageOf(other) != stageValues && stageOf(other) != stageCalls && !validates
			})
		})) > 0
		k.arrange(g)
	}
	return nil
}

func dependenciesOf(g *Graph, v dag.Vertex) []dag.Vertex { return dag.AsVertexList(g.DownEdges(v)) }

func byName(a, b dag.Vertex) int { return strings.Compare(dag.VertexName(a), dag.VertexName(b)) }

func findKnots(g *Graph) (knots []*knot) {
	loops := &schedule.Components[dag.Vertex]{Next: func(v dag.Vertex) []dag.Vertex { return dependenciesOf(g, v) }}
	byLoop, byBlock := map[*schedule.Component[dag.Vertex]]*knot{}, map[*configs.Resource]*knot{}
	for _, v := range g.Vertices() {
		loop, block := loops.Of(v), blockOf(v)
		if len(loop.Members) == 1 && (block == nil || !readsOwnInstances(block)) {
			continue
		}
		if byLoop[loop] == nil {
			byLoop[loop] = &knot{members: slices.Clone(loop.Members)}
			knots = append(knots, byLoop[loop])
		}
		if block != nil {
			byBlock[block.Config] = byLoop[loop]
		}
	}
	// In an apply, all operations of a block go with it.
	for _, v := range g.Vertices() {
		if n, ok := v.(*NodeApplyableResourceInstance); ok && n.Config != nil && byBlock[n.Config] != nil && byLoop[loops.Of(v)] == nil {
			byBlock[n.Config].members = append(byBlock[n.Config].members, v)
		}
	}
	for _, k := range knots {
		names := map[dag.Vertex]string{}
		for _, v := range k.members {
			names[v] = dag.VertexName(v)
		}
		k.members = sortedByName(names)
	}
	// Queries are not planned by instance, so a cycle among theirs stays one.
	knots = slices.DeleteFunc(knots, func(k *knot) bool {
		return slices.ContainsFunc(k.members, func(v dag.Vertex) bool {
			return blockOf(v) != nil && blockOf(v).Addr.Resource.Mode == addrs.ListResourceMode
		})
	})
	slices.SortFunc(knots, func(a, b *knot) int { return byName(a.members[0], b.members[0]) })
	for i, k := range knots {
		k.number = i + 1
	}
	return knots
}

// blockOf returns the resource block that a vertex stands for as a whole, or nil.
func blockOf(v dag.Vertex) *NodeAbstractResource {
	switch n := v.(type) {
	case *nodeExpandPlannableResource:
		return n.NodeAbstractResource
	case *nodeExpandApplyableResource:
		return n.NodeAbstractResource
	case *NodeValidatableResource:
		return n.NodeAbstractResource
	case *NodeAbstractResource:
		return n
	}
	return nil
}

// readsOwnInstances reports whether a block with count or for_each refers to itself.
// One whose count or for_each does so is left to stock's error.
func readsOwnInstances(n *NodeAbstractResource) bool {
	if n.Config == nil || (n.Config.Count == nil && n.Config.ForEach == nil) || !refersToItself(n) {
		return false
	}
	return !validateMetaSelfRef(n.Addr.Resource, cmp.Or(n.Config.Count, n.Config.ForEach)).HasErrors()
}

// arrange puts the members into their stages.
func (k *knot) arrange(g *Graph) {
	for stage := range k.joins {
		k.joins[stage] = &knotJoin{k, knotStage(stage)}
		if g.Add(k.joins[stage]); stage > 0 {
			g.Connect(dag.BasicEdge(k.joins[stage], k.joins[stage-1]))
		}
	}
	places := k.places(g)
	for _, v := range k.members {
		for _, other := range dependenciesOf(g, v) {
			if place, inside := places[other]; !inside {
				g.Connect(dag.BasicEdge(k.joins[0], other))
			} else if stageOf(other) > stageOf(v) || (stageOf(other) == stageOf(v) && (stageOf(v) == stageInstances || place > places[v])) {
				g.RemoveEdge(dag.BasicEdge(v, other))
			}
		}
		for _, other := range g.UpEdges(v) {
			if _, inside := places[other]; !inside {
				g.Connect(dag.BasicEdge(other, k.joins[stageCount]))
			}
		}
	}
	for _, v := range k.members {
		g.Connect(dag.BasicEdge(v, k.joins[stageOf(v)]))
		g.Connect(dag.BasicEdge(k.joins[stageOf(v)+1], v))
	}
}

// places orders the members of each stage, so that as many edges among them stay as may.
// A module call comes after the one that it lies in.
func (k *knot) places(g *Graph) map[dag.Vertex]int {
	places, next := map[dag.Vertex]int{}, 0
	for _, v := range k.members {
		places[v] = 0
	}
	var visit func(dag.Vertex)
	visit = func(v dag.Vertex) {
		if place, inside := places[v]; !inside || place != 0 {
			return
		}
		places[v] = -1
		if stageOf(v) == stageCalls {
			places[v] = len(v.(GraphNodeModulePath).ModulePath())*len(k.members) + slices.Index(k.members, v)
			return
		}
		if stageOf(v) != stageInstances {
			for _, other := range slices.SortedFunc(slices.Values(dependenciesOf(g, v)), byName) {
				if stageOf(other) == stageOf(v) {
					visit(other)
				}
			}
		}
		next++
		places[v] = next
	}
	for _, v := range k.members {
		visit(v)
	}
	return places
}

// firstLoop returns a shortest loop through the first of the vertices that is in one.
func firstLoop(vertices []dag.Vertex, next func(dag.Vertex) []dag.Vertex) (loop []dag.Vertex) {
	loops := &schedule.Components[dag.Vertex]{Next: next}
	i := slices.IndexFunc(vertices, func(v dag.Vertex) bool { return len(loops.Of(v).Members) > 1 })
	if i < 0 {
		return nil
	}
	start, from := vertices[i], map[dag.Vertex]dag.Vertex{}
	for queue := []dag.Vertex{start}; from[start] == nil; queue = queue[1:] {
		for _, v := range slices.SortedFunc(slices.Values(next(queue[0])), byName) {
			if from[v] == nil && v != queue[0] {
				from[v], queue = queue[0], append(queue, v)
			}
		}
	}
	for v := from[start]; v != start; v = from[v] {
		loop = append(loop, v)
	}
	loop = append(loop, start)
	slices.Reverse(loop)
	return loop
}
