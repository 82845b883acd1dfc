package configs

import (
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	hcljson "github.com/hashicorp/hcl/v2/json"

	"github.com/hashicorp/terraform/internal/addrs"
	"github.com/hashicorp/terraform/internal/lang/hoist"
	"github.com/hashicorp/terraform/internal/lang/langrefs"
)

// SplitKeyedReference takes apart a reference that may have computed keys, such
// as a.b[each.key].c. It returns the traversal before the first such key, and
// the keys from left to right. The traversal is nil for any other expression.
func SplitKeyedReference(expr hcl.Expression) (hcl.Traversal, []hcl.Expression) {
	switch e := expr.(type) {
	case *hclsyntax.ScopeTraversalExpr:
		return e.Traversal, nil
	case *hclsyntax.RelativeTraversalExpr:
		return SplitKeyedReference(e.Source)
	case *hclsyntax.IndexExpr:
		root, keys := SplitKeyedReference(e.Collection)
		return root, append(keys, e.Key)
	default:
		return nil, nil
	}
}

// decodeKeyedDependsOn is DecodeDependsOn for the blocks that take computed
// keys. It returns the collection in place of such an entry, and stores the
// entry in keyed under the same index. A for expression is one entry, whether it
// stands in the list or in its place.
func decodeKeyedDependsOn(attr *hcl.Attribute, keyed *map[int]hcl.Expression) ([]hcl.Traversal, hcl.Diagnostics) {
	var traversals []hcl.Traversal
	entries, diags := hcl.ExprList(attr.Expr)
	if asLoop(attr.Expr) != nil {
		entries, diags = []hcl.Expression{attr.Expr}, nil
	}
	for _, entry := range entries {
		native, nativeDiags := unwrapJSONRefExpr(entry)
		collection, keys := SplitKeyedReference(native)
		switch loop := asLoop(entry); {
		case loop != nil:
			native = loop
			collection, _ = SplitKeyedReference(loop.ValExpr)
			if loopDiags := checkDependencyLoop(loop); loopDiags.HasErrors() {
				diags = diags.Extend(loopDiags)
				continue
			}
		case nativeDiags.HasErrors() || collection == nil || len(keys) == 0:
			plain, plainDiags := DecodeDependsOn(&hcl.Attribute{Expr: listOf{entry}})
			traversals, diags = append(traversals, plain...), diags.Extend(plainDiags)
			continue
		default:
			if syntaxDiags := checkReferenceSyntax(native); syntaxDiags.HasErrors() {
				diags = diags.Extend(syntaxDiags)
			} else {
				diags = diags.Extend(checkKeyedDependency(native))
			}
		}
		if *keyed == nil {
			*keyed = map[int]hcl.Expression{}
		}
		(*keyed)[len(traversals)] = native
		traversals = append(traversals, collection)
	}
	return traversals, diags
}

// asLoop returns an expression if it is a for expression, and otherwise nil. In JSON
// that is a string which holds one, bare as a reference would be, or in "${ }".
func asLoop(expr hcl.Expression) *hclsyntax.ForExpr {
	native, _ := unwrapJSONRefExpr(expr)
	if loop, ok := native.(*hclsyntax.ForExpr); ok {
		return loop
	}
	if hcljson.IsJSONExpression(expr) {
		template, _ := hoist.FromJSON(expr, func(object *hclsyntax.ObjectConsExpr) hclsyntax.Expression { return object })
		if wrap, ok := template.(*hclsyntax.TemplateWrapExpr); ok {
			return asLoop(wrap.Wrapped)
		}
	}
	return nil
}

func checkDependencyLoop(loop *hclsyntax.ForExpr) hcl.Diagnostics {
	if diags := checkReferenceSyntax(loop); diags.HasErrors() {
		return diags
	}
	collection, _ := SplitKeyedReference(loop.ValExpr)
	if loop.KeyExpr != nil || collection == nil || collection.RootName() == loop.KeyVar || collection.RootName() == loop.ValVar ||
		checkKeyedDependency(loop.ValExpr).HasErrors() {
		return errorAt(loop.Range(), "Invalid depends_on reference",
			"A for expression in depends_on must give a list, and pick one instance of a resource or of a module call in each turn, as in [for k in each.value.after : aws_subnet.a[k]].")
	}
	return nil
}

// listOf presents one entry as a list, to upstream's decoders of whole lists.
type listOf struct{ hcl.Expression }

func (l listOf) ExprList() []hcl.Expression { return []hcl.Expression{l.Expression} }

// checkKeyedDependency is given an entry whose references parse.
func checkKeyedDependency(entry hcl.Expression) hcl.Diagnostics {
	collection, keys := SplitKeyedReference(entry)
	ref, _ := addrs.ParseRef(collection)
	_, isResource := ref.Subject.(addrs.Resource)
	_, isCall := ref.Subject.(addrs.ModuleCall)

	valid := len(keys) == 1 && len(ref.Remaining) == 0 && (isResource || isCall)
	if rest, ok := entry.(*hclsyntax.RelativeTraversalExpr); ok {
		_, isName := rest.Traversal[0].(hcl.TraverseAttr)
		_, followsKey := rest.Source.(*hclsyntax.IndexExpr)
		valid = valid && isCall && isName && followsKey && len(rest.Traversal) == 1
	}
	if valid {
		return nil
	}
	return errorAt(entry.Range(), "Invalid depends_on reference",
		"A computed key in depends_on must pick one instance of a resource or of a module call, as in aws_subnet.a[each.key], module.a[count.index] or module.a[each.key].output_name.")
}

// checkReferenceSyntax reports the references that are wrong in any module.
func checkReferenceSyntax(expr hcl.Expression) hcl.Diagnostics {
	refs, diags := langrefs.ReferencesInExpr(addrs.ParseRef, expr)
	for _, ref := range refs {
		if each, ok := ref.Subject.(addrs.ForEachAttr); ok && each.Name != "key" && each.Name != "value" {
			diags = diags.Append(errorAt(ref.SourceRange.ToHCL(), `Invalid "each" attribute`,
				`The "each" object has only the attributes "key" and "value".`))
		}
	}
	return diags.ToHCL()
}

func errorAt(subject hcl.Range, summary, detail string) hcl.Diagnostics {
	return hcl.Diagnostics{{Severity: hcl.DiagError, Summary: summary, Detail: detail, Subject: &subject}}
}
