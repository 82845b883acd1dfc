package terraform

import (
	"maps"
	"slices"

	"github.com/hashicorp/terraform/internal/dag"
	"github.com/hashicorp/terraform/internal/instancedeps"
	"github.com/hashicorp/terraform/internal/instancedeps/schedule"
	"github.com/hashicorp/terraform/internal/tfdiags"
)

// drawnInstances are the options for a graph that is only shown.
func drawnInstances() InstancePlanOpts { return InstancePlanOpts{Mode: instancedeps.ModeFromEnv()} }

// drawing returns a rewriter for a graph that "terraform graph" shows and nothing walks.
// Its knots stay tied, since the blocks in them do read each other.
func drawing(rewrite stepRewriter, mode instancedeps.Mode) stepRewriter {
	if mode != instancedeps.PerInstance {
		return rewrite
	}
	return withKnotStep(rewrite, func(g *Graph) error {
		if knots := slices.DeleteFunc(findKnots(g), func(k *knot) bool { return len(k.members) == 1 }); len(knots) > 0 {
			g.tied = &tiedKnots{refuseKnots(g, knots)}
		}
		return nil
	})
}

// tiedKnots marks a graph that stock's validation would refuse for its knots.
type tiedKnots struct {
	// refusal stands in for the result of that validation.
	refusal tfdiags.Diagnostics
}

// reduceAroundLoops is TransitiveReduction for a graph that may have loops, where that would
// drop edges that nothing implies. It keeps the edges inside a loop.
func (g *Graph) reduceAroundLoops() {
	type loop = schedule.Component[dag.Vertex]
	loops := &schedule.Components[dag.Vertex]{Next: func(v dag.Vertex) []dag.Vertex { return dependenciesOf(g, v) }}
	// reached has all that a loop leads to, and implied what it leads to through another.
	reached, implied := map[*loop]map[*loop]bool{}, map[*loop]map[*loop]bool{}
	enter := func(from *loop) (next []*loop, fresh bool) {
		if reached[from] != nil {
			return nil, false
		}
		for _, v := range from.Members {
			for _, other := range dependenciesOf(g, v) {
				if loops.Of(other) != from {
					next = append(next, loops.Of(other))
				}
			}
		}
		return next, true
	}
	leave := func(from *loop, next []*loop) {
		implied[from] = map[*loop]bool{}
		for _, to := range next {
			maps.Copy(implied[from], reached[to])
		}
		reached[from] = maps.Clone(implied[from])
		for _, to := range next {
			reached[from][to] = true
		}
	}
	for _, v := range g.Vertices() {
		schedule.BottomUp(loops.Of(v), enter, leave)
		for _, other := range dependenciesOf(g, v) {
			if implied[loops.Of(v)][loops.Of(other)] {
				g.RemoveEdge(dag.BasicEdge(v, other))
			}
		}
	}
}
