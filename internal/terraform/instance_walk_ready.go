package terraform

import (
	"github.com/hashicorp/terraform/internal/dag"
	"github.com/hashicorp/terraform/internal/tfdiags"
)

// mostInstances is how many instances have a goroutine at once: a few times as many as
// -parallelism lets work. The stacks of all would outweigh the instances.
func (b *walkBase) mostInstances() int { return 4 * cap(b.walker.Context.parallelSem) }

// walkReady is [dag.AcyclicGraph.Walk] for a graph with a vertex for each instance. That starts
// two goroutines for every vertex at once, and this visits only what is ready.
func (b *walkBase) walkReady(g *Graph, visit dag.WalkFunc) (diags tfdiags.Diagnostics) {
	type result struct {
		vertex dag.Vertex
		diags  tfdiags.Diagnostics
	}
	results, pending := make(chan result), map[dag.Vertex]int{}
	var instances []dag.Vertex
	var running int
	start := func(v dag.Vertex) {
		running++
		go func() { results <- result{v, visit(v)} }()
	}
	ready := func(v dag.Vertex) {
		if _, isInstance := v.(GraphNodeResourceInstance); isInstance {
			instances = append(instances, v)
		} else {
			start(v)
		}
	}
	for _, v := range g.Vertices() {
		if pending[v] = g.DownEdges(v).Len(); pending[v] == 0 {
			ready(v)
		}
	}
	for most := b.mostInstances(); running+len(instances) > 0; running-- {
		for ; len(instances) > 0 && running < most; instances = instances[1:] {
			start(instances[0])
		}
		done := <-results
		// What follows a failed vertex never becomes ready.
		if diags = diags.Append(done.diags); !done.diags.HasErrors() {
			for _, v := range g.UpEdges(done.vertex) {
				if pending[v]--; pending[v] == 0 {
					ready(v)
				}
			}
		}
	}
	return diags
}
