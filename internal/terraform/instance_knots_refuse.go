package terraform

import (
	"fmt"
	"iter"
	"maps"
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
	to dag.Vertex
	// rng is zero for an edge between a module and what is in it.
	rng tfdiags.SourceRange
}

func refuseKnots(g *Graph, knots []*knot) (diags tfdiags.Diagnostics) {
	for _, k := range knots {
		diags = diags.Append(k.refuse(g))
	}
	return diags
}

func (k *knot) refuse(g *Graph) tfdiags.Diagnostics {
	if i := slices.IndexFunc(k.members, isProvider); i >= 0 {
		loop := firstLoop(k.members[i:], func(v dag.Vertex) []dag.Vertex { return dependenciesOf(g, v) })
		return cycleOfVertices(loop, k.references(g, anyReferences),
			"A provider configuration cannot need a resource block or module call that it serves, whichever instances it picks. Give what it needs a block or call of its own, with another provider configuration.")
	}
	for _, kind := range []struct {
		references map[dag.Vertex][]reference
		advice     string
	}{
		{k.references(g, valueReferences), "A local value, variable or output is evaluated whole, so none of its parts can need another. Give each part a name of its own."},
		{k.sureEdges(g), ""},
	} {
		if loop := firstLoop(k.members, func(v dag.Vertex) (next []dag.Vertex) {
			for _, ref := range kind.references[v] {
				next = append(next, ref.to)
			}
			return next
		}); loop != nil {
			return cycleOfVertices(loop, kind.references, kind.advice)
		}
	}
	return nil
}

// references resolves some references of each member to the other members.
func (k *knot) references(g *Graph, of func(dag.Vertex) scopedReferences) map[dag.Vertex][]reference {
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
		for ref, module := range of(v) {
			for _, to := range index[index.referenceMapKey(module, ref.Subject)] {
				if to != v && members[to] {
					references[v] = append(references[v], reference{to, ref.SourceRange})
				}
			}
		}
	}
	return references
}

// scopedReferences yields references, each with the module in which it stands.
type scopedReferences = iter.Seq2[*addrs.Reference, addrs.Module]

// scoped yields the references of a vertex, and then those of its import blocks.
func scoped(v dag.Vertex, own, imports []*addrs.Reference) scopedReferences {
	return func(yield func(*addrs.Reference, addrs.Module) bool) {
		for i, ref := range slices.Concat(own, imports) {
			module := addrs.RootModule
			if i < len(own) {
				module = vertexReferencePath(v)
			}
			if !yield(ref, module) {
				return
			}
		}
	}
}

func referencesOf(v dag.Vertex) []*addrs.Reference {
	if n, ok := v.(GraphNodeReferencer); ok {
		return n.References()
	}
	return nil
}

func anyReferences(v dag.Vertex) scopedReferences { return scoped(v, referencesOf(v), nil) }

// valueReferences lists those by which a named value needs all of another in any case.
func valueReferences(v dag.Vertex) scopedReferences {
	_, validates := v.(*nodeVariableValidation)
	return scoped(v, slices.DeleteFunc(referencesOf(v), func(ref *addrs.Reference) bool { return !isToValue(ref) || (stageOf(v) != stageValues && !validates) }), nil)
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

// sureEdges returns the edges by which all of a member needs all of another, whatever values there are.
func (k *knot) sureEdges(g *Graph) map[dag.Vertex][]reference {
	edges := k.references(g, sureReferences)
	for _, v := range k.members {
		_, closes := v.(*nodeCloseModule)
		for _, other := range dependenciesOf(g, v) {
			inside, isInside := v.(GraphNodeModulePath)
			liesIn := isInside && stageOf(other) == stageCalls && other.(GraphNodeModulePath).ModulePath().Equal(inside.ModulePath())
			if _, isInstance := other.(GraphNodeResourceInstance); liesIn || (closes && !isInstance) {
				edges[v] = append(edges[v], reference{to: other})
			}
		}
	}
	return edges
}

func sureReferences(v dag.Vertex) scopedReferences {
	var own, imports []hcl.Traversal
	metaArguments := func(count hcl.Expression, dependsOn []hcl.Traversal, keyed map[int]hcl.Expression) {
		own = provenance.ReadWhole(count, false)
		for i, entry := range dependsOn {
			if keyed[i] == nil {
				own = append(own, entry)
			} else {
				own = append(own, provenance.ReadWhole(keyed[i], false)...)
			}
		}
	}
	switch n := v.(type) {
	case *nodeExpandLocal:
		own = provenance.ReadWhole(n.Config.Expr, false)
	case *nodeExpandModuleVariable:
		own = provenance.ReadWhole(n.Expr, false)
	case *nodeExpandOutput:
		own = append(provenance.ReadWhole(n.Config.Expr, false), n.Config.DependsOn...)
	case *nodeValidateModule:
		return sureReferences(&n.nodeExpandModule)
	case *nodeExpandModule:
		metaArguments(n.ModuleCall.Count, n.ModuleCall.DependsOn, n.ModuleCall.DependsOnKeyed)
	}
	if block := blockOf(v); block != nil && block.Config != nil {
		if metaArguments(block.Config.Count, block.Config.DependsOn, block.Config.DependsOnKeyed); block.Schema != nil {
			attrs, _, _ := block.Config.Config.PartialContent(attributesOf(block.Schema.Body))
			for _, name := range slices.Sorted(maps.Keys(attrs.Attributes)) {
				own = append(own, provenance.ReadWhole(attrs.Attributes[name].Expr, true)...)
			}
		}
		if managed := block.Config.Managed; managed != nil {
			own = append(own, provenance.ReadWhole(managed.ReplaceOnChange, true)...)
		}
		for _, target := range block.importTargets {
			if target.Config != nil && target.Config.ForEach == nil {
				imports = append(imports, provenance.ReadWhole(target.Config.ID, true)...)
			}
		}
	}
	return scoped(v, wholeReferences(own), wholeReferences(imports))
}

// wholeReferences parses the traversals that pick no instance, and no part of a named value.
func wholeReferences(traversals []hcl.Traversal) []*addrs.Reference {
	refs, _ := langrefs.References(addrs.ParseRef, traversals)
	return slices.DeleteFunc(refs, func(ref *addrs.Reference) bool {
		switch subject := ref.Subject.(type) {
		case addrs.Resource, addrs.ModuleCall:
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
		if j := slices.IndexFunc(references[v], func(ref reference) bool { return ref.to == loop[next] && ref.rng.Filename != "" }); j >= 0 {
			lines[i] += fmt.Sprintf(" (%s:%d)", references[v][j].rng.Filename, references[v][j].rng.Start.Line)
		}
	}
	return diags.Append(instancedeps.CycleError(names, lines, advice))
}
