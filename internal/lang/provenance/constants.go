package provenance

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

// Most large values have no instance in them: settings, tags, lists of names. To take one
// apart would find nothing, and cost more than Terraform's own evaluation of it.

// isConstant reports whether nothing can come of interpreting an expression, because all
// that it refers to is without provenance.
func (a *Analyzer) isConstant(syn *syntax) bool {
	if !syn.mayBeConstant || a.shared.risks != nil {
		return false
	}
	return !slices.ContainsFunc(syn.native.Variables(), func(traversal hcl.Traversal) bool { return !a.Traversal(traversal, nil).IsConstant() })
}

// mayBeConstant reports whether an expression is worth that test. A resource or a module
// call always has provenance, and the function sensitive gives some.
func mayBeConstant(expr hcl.Expression, roots []string) bool {
	switch expr.(type) {
	case *hclsyntax.ForExpr, *hclsyntax.FunctionCallExpr, *hclsyntax.SplatExpr, *hclsyntax.ConditionalExpr:
	default:
		return false
	}
	marks := false
	_ = hclsyntax.VisitAll(expr.(hclsyntax.Expression), func(node hclsyntax.Node) hcl.Diagnostics { // the visit returns no diagnostics
		call, ok := node.(*hclsyntax.FunctionCallExpr)
		marks = marks || (ok && strings.TrimPrefix(call.Name, "core::") == "sensitive")
		return nil
	})
	return !marks && !slices.ContainsFunc(roots, func(root string) bool { return !mayNameConstant(root) })
}

func mayNameConstant(root string) bool { return root == "local" || root == "var" || root == "path" }

// IsConstant reports whether no source, and nothing sensitive or ephemeral, has a part in the value.
func (v *Value) IsConstant() bool {
	all := v.All()
	return all == nil || (all.roles == 0 && all.traits&^picks == 0)
}

// ConstantEach returns the value of "each" for one key of a constant for_each argument,
// without a look at the others. It is nil for any other argument.
func (v *Value) ConstantEach(key cty.Value) *Value {
	if v.tree.core().collection || !v.IsConstant() {
		return nil
	}
	real, val := v.Real(), key
	if real == cty.NilVal || !real.IsKnown() || real.IsMarked() {
		return nil
	}
	if !real.Type().IsSetType() {
		if val = orNil(hcl.Index(real, key, nil)); val == cty.NilVal {
			return nil
		}
	}
	return element{Member: Member{Value: Leaf(val, nil)}, key: Leaf(key, nil)}.each()
}
