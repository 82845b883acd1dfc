package terraform

import (
	"slices"

	"github.com/hashicorp/terraform/internal/dag"
	"github.com/hashicorp/terraform/internal/instancedeps/schedule"
)

// isUnderstood reports whether the apply knows what a vertex does, so that it can
// run the vertex after an unrelated failure, and let instances overtake it. Any
// other vertex is treated as in stock: it is skipped after a failure among its
// ancestors, and all its descendants wait for it.
//
// TestEveryVertexTypeIsListed fails when upstream adds a type. Decide what it
// needs in [applyRun.evaluate], and then add it here.
func isUnderstood(v dag.Vertex) bool {
	switch v.(type) {
	// These act on one object, and are operations.
	case *NodeApplyableResourceInstance, *NodeDestroyResourceInstance, *NodeDestroyDeposedResourceInstanceObject,
		*NodeDestroyableDataResourceInstance, *NodeForgetResourceInstance, *NodeForgetDeposedResourceInstanceObject:

	// These could act on an unknown value, so evaluate may skip them.
	case *NodeApplyableProvider, *nodeExternalProvider, *NodeLocal, *nodeModuleVariable, *nodeVariableValidation,
		*NodeApplyableOutput, *nodeCheckAssert:

	// These only expand into others, from keys that the plan knew.
	case *nodeExpandModule, *nodeExpandApplyableResource, *nodeExpandLocal, *nodeExpandModuleVariable, *nodeExpandOutput, *nodeExpandCheck:

	// These read no instance, or release something.
	case *NodeRootVariable, *NodeDestroyableOutput, *nodeCheckStart, *nodeReportCheck,
		*graphNodeCloseProvider, *nodeEphemeralResourceClose, *nodeCloseModule:

	// These are never run: see isPlaceholder.
	case *nodeLocalInPartialModule, *nodeModuleVariableInPartialModule, *nodeOutputInPartialModule:

	default:
		_, executes := v.(GraphNodeExecutable)
		_, expands := v.(GraphNodeDynamicExpandable)
		return !executes && !expands
	}
	return true
}

// failuresAbove says whether stock would skip a vertex of the top-level graph for a
// failure that the table places elsewhere. The vertex's turn must have come.
func (r *applyRun) failuresAbove(v dag.Vertex) schedule.Outcome {
	r.mu.Lock()
	defer r.mu.Unlock()
	// What failed inside a subgraph has no vertex here, and so counts for all.
	isOperation := map[string]bool{}
	for _, op := range r.operations {
		isOperation[op.Instance.Name] = true
	}
	if slices.ContainsFunc(r.failures.Names, func(name string) bool { return !isOperation[name] }) ||
		r.graph.MatchAncestor(v, func(above dag.Vertex) bool {
			return r.operations[above] != nil && r.operations[above].result != applied
		}) {
		return schedule.Outcome{Blocked: true, Causes: r.failures.First()}
	}
	return schedule.Outcome{}
}
