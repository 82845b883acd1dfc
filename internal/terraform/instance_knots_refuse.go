package terraform

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/hashicorp/terraform/internal/addrs"
	"github.com/hashicorp/terraform/internal/configs/configschema"
	"github.com/hashicorp/terraform/internal/dag"
	"github.com/hashicorp/terraform/internal/instancedeps"
	"github.com/hashicorp/terraform/internal/lang/langrefs"
	"github.com/hashicorp/terraform/internal/lang/provenance"
	"github.com/hashicorp/terraform/internal/tfdiags"
)

// This file refuses the knots that no values could untie, so that validate reports them as
// stock does. Any other loop of instances is found by the plan.

// reference is an edge of stock's graph, with the place where it is written.
type reference struct {
	to  dag.Vertex
	rng tfdiags.SourceRange
}

func (k *knot) refuse(g *Graph) tfdiags.Diagnostics {
	if i := slices.IndexFunc(k.members, isProvider); i >= 0 {
		loop := firstLoop(k.members[i:], func(v dag.Vertex) []dag.Vertex { return dependenciesOf(g, v) })
		return cycleOfVertices(loop, k.references(g, anyReferences),
			"A provider configuration cannot need a resource block or module call that it serves, whichever instances it picks. Give what it needs a block or call of its own, with another provider configuration.")
	}
	for _, kind := range []struct {
		references func(dag.Vertex) []*addrs.Reference
		advice     string
	}{
		{valueReferences, "A local value, variable or output is evaluated whole, so none of its parts can need another. Give each part a name of its own."},
		{sureReferences, ""},
	} {
		references := k.references(g, kind.references)
		if loop := firstLoop(k.members, func(v dag.Vertex) (next []dag.Vertex) {
			for _, ref := range references[v] {
				next = append(next, ref.to)
			}
			return next
		}); loop != nil {
			return cycleOfVertices(loop, references, kind.advice)
		}
	}
	return nil
}

// references resolves some references of each member to the other members.
func (k *knot) references(g *Graph, of func(dag.Vertex) []*addrs.Reference) map[dag.Vertex][]reference {
	members := map[dag.Vertex]bool{}
	for _, v := range k.members {
		_, isInstance := v.(GraphNodeResourceInstance)
		members[v] = !isInstance
	}
	index, references := NewReferenceMap(g.Vertices()), map[dag.Vertex][]reference{}
	for _, v := range k.members {
		if !members[v] {
			continue
		}
		for _, ref := range of(v) {
			for _, to := range index[index.referenceMapKey(vertexReferencePath(v), ref.Subject)] {
				if to != v && members[to] {
					references[v] = append(references[v], reference{to, ref.SourceRange})
				}
			}
		}
	}
	return references
}

func anyReferences(v dag.Vertex) []*addrs.Reference {
	if n, ok := v.(GraphNodeReferencer); ok {
		return n.References()
	}
	return nil
}

// valueReferences lists those by which a named value needs all of another in any case.
func valueReferences(v dag.Vertex) []*addrs.Reference {
	if _, validates := v.(*nodeVariableValidation); stageOf(v) != stageValues && !validates {
		return nil
	}
	return slices.DeleteFunc(anyReferences(v), func(ref *addrs.Reference) bool { return !isToValue(ref) })
}

func isToValue(ref *addrs.Reference) bool {
	switch subject := ref.Subject.(type) {
	case addrs.LocalValue, addrs.InputVariable:
		return true
	case addrs.ModuleCallInstanceOutput:
		return subject.Call.Key == addrs.NoKey
	}
	return false
}

// sureReferences lists those by which all of a vertex needs all of another, whatever values there are.
func sureReferences(v dag.Vertex) []*addrs.Reference {
	var traversals []hcl.Traversal
	barriers := func(entries []hcl.Traversal, keyed map[int]hcl.Expression) {
		for i, entry := range entries {
			if keyed[i] == nil {
				traversals = append(traversals, entry)
			}
		}
	}
	switch n := v.(type) {
	case *nodeExpandLocal:
		traversals = provenance.ReadWhole(n.Config.Expr, false)
	case *nodeExpandModuleVariable:
		traversals = provenance.ReadWhole(n.Expr, false)
	case *nodeExpandOutput:
		traversals = append(provenance.ReadWhole(n.Config.Expr, false), n.Config.DependsOn...)
	}
	if block := blockOf(v); block != nil && block.Config != nil {
		if barriers(block.Config.DependsOn, block.Config.DependsOnKeyed); block.Schema != nil {
			attrs, _, _ := block.Config.Config.PartialContent(attributesOf(block.Schema.Body))
			for _, attr := range attrs.Attributes {
				traversals = append(traversals, provenance.ReadWhole(attr.Expr, true)...)
			}
		}
	}
	refs, _ := langrefs.References(addrs.ParseRef, traversals)
	return slices.DeleteFunc(refs, func(ref *addrs.Reference) bool {
		switch subject := ref.Subject.(type) {
		case addrs.Resource:
			return false
		case addrs.ResourceInstance:
			return subject.Key != addrs.NoKey
		}
		return !isToValue(ref) || len(ref.Remaining) > 0
	})
}

func attributesOf(schema *configschema.Block) *hcl.BodySchema {
	body := &hcl.BodySchema{}
	for name := range schema.Attributes {
		body.Attributes = append(body.Attributes, hcl.AttributeSchema{Name: name})
	}
	return body
}

// cycleOfVertices is stock's error for a loop, with the place of each reference in it.
func cycleOfVertices(loop []dag.Vertex, references map[dag.Vertex][]reference, advice string) (diags tfdiags.Diagnostics) {
	names := make([]string, len(loop))
	for i, v := range loop {
		names[i] = strings.TrimSuffix(dag.VertexName(v), " (expand)")
	}
	lines := make([]string, len(loop))
	for i, v := range loop {
		next := (i + 1) % len(loop)
		lines[i] = names[i] + " needs " + names[next]
		if j := slices.IndexFunc(references[v], func(ref reference) bool { return ref.to == loop[next] }); j >= 0 {
			lines[i] += fmt.Sprintf(" (%s:%d)", references[v][j].rng.Filename, references[v][j].rng.Start.Line)
		}
	}
	return diags.Append(instancedeps.CycleError(names, lines, advice))
}
