package configs

import (
	"github.com/hashicorp/hcl/v2"
)

// decodeInstanceRules reads the lifecycle arguments that stock lacks.
func (m *ManagedResource) decodeInstanceRules(lifecycle hcl.Attributes) hcl.Diagnostics {
	return m.decodeReplaceRules(lifecycle).Extend(m.decodeMaxParallel(lifecycle["max_parallel"]))
}

func (m *ManagedResource) mergeInstanceRules(override *ManagedResource) {
	if m.mergeReplaceRules(override); override.MaxParallel != nil {
		m.MaxParallel = override.MaxParallel
	}
}

func (m *ManagedResource) decodeMaxParallel(attr *hcl.Attribute) hcl.Diagnostics {
	if attr == nil {
		return nil
	}
	for _, traversal := range attr.Expr.Variables() {
		if name := traversal.RootName(); name == "each" || name == "count" || name == "self" {
			return errorAt(traversal.SourceRange(), "Invalid max_parallel argument",
				"One value of max_parallel holds for all instances of the resource, so it cannot use each, count or self.")
		}
	}
	m.MaxParallel = attr.Expr
	return nil
}
