package provenance

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/hashicorp/terraform/internal/instancedeps"
)

// A large document is most often built by loops over constants, has the same few ids in every
// turn, and is then read whole. One turn of each loop shows that. The provenance of the whole
// is then that of the references, and the tree is built only if a part is picked after all.

// asDocument returns the value of such an expression, or nil for any other.
func (a *Analyzer) asDocument(syn *syntax, b *Bindings) *Value {
	if !syn.mayBeDocument || a.shared.risks != nil {
		return nil
	}
	t := turn{Analyzer: a, references: syn.native.Variables(), kept: map[hcl.Range]bool{}}
	if t.follow(syn.native.(hclsyntax.Expression), b); !t.looped {
		return nil
	}
	var sets []*Set
	for _, reference := range t.references {
		if t.kept[reference.SourceRange()] {
			sets = append(sets, a.Traversal(reference, b).All())
		} else if !a.isConstantReference(reference, b) {
			return nil
		}
	}
	all := Union(sets...)
	if t.constant {
		all = all.besideConstant()
	}
	build := func() (built *tree) {
		outer := a.shared.risks
		a.shared.risks = nil
		defer func() { a.shared.risks = outer }()
		defer onPanic(syn.native, func() { built = mixed(all.As(instancedeps.Doubt)) })
		return a.interpret(syn.native, b).tree
	}
	return &Value{tree: &tree{set: all, cached: true, build: build}, compute: a.really(syn.native, b)}
}

// isConstantReference never resolves a resource or module call, which may take time for each of its instances.
func (a *Analyzer) isConstantReference(reference hcl.Traversal, b *Bindings) bool {
	return (b.lookup(reference.RootName()) != nil || mayNameConstant(reference.RootName())) && a.Traversal(reference, b).IsConstant()
}

// turn follows an expression through one turn of each loop.
type turn struct {
	*Analyzer
	// references are those to names from outside the expression. kept has the ones whose
	// values are sure to be in the result, with all their parts.
	references []hcl.Traversal
	kept       map[hcl.Range]bool
	// looped is set once a loop has been entered, and constant if some part of the result is one.
	looped, constant bool
}

func (t *turn) follow(expr hclsyntax.Expression, b *Bindings) {
	var parts []hclsyntax.Expression
	switch e := expr.(type) {
	case *hclsyntax.ScopeTraversalExpr:
		t.kept[e.Traversal.SourceRange()] = true
	case *hclsyntax.ParenthesesExpr:
		t.follow(e.Expression, b)
	case *hclsyntax.TemplateWrapExpr:
		t.follow(e.Wrapped, b)
	case *hclsyntax.TemplateExpr:
		for _, part := range e.Parts {
			t.follow(part, b)
		}
	case *hclsyntax.TupleConsExpr:
		parts = e.Exprs
	case *hclsyntax.ObjectConsExpr:
		parts = valuesUnderLiteralKeys(e)
	case *hclsyntax.ForExpr:
		if inner := t.firstTurn(e, b); inner != nil {
			t.looped, parts, b = true, []hclsyntax.Expression{e.ValExpr}, inner
		}
	case *hclsyntax.FunctionCallExpr:
		switch name := strings.TrimPrefix(e.Name, "core::"); {
		case name == "merge" && len(e.Args) > 0 && !e.ExpandFinal:
			parts, t.constant = e.Args[len(e.Args)-1:], t.constant || len(e.Args) > 1
		case keepsEveryElement[name] || readsAllArguments(name):
			parts = e.Args
		}
	}
	for _, part := range parts {
		t.constant = t.constant || !slices.ContainsFunc(t.references, func(reference hcl.Traversal) bool { return part.Range().Overlaps(reference.SourceRange()) })
		t.follow(part, b)
	}
}

var keepsEveryElement = names("concat flatten")

// valuesUnderLiteralKeys returns nil if an item might override another.
func valuesUnderLiteralKeys(e *hclsyntax.ObjectConsExpr) (values []hclsyntax.Expression) {
	seen := map[string]bool{}
	for _, item := range e.Items {
		key, diags := item.KeyExpr.Value(nil)
		if diags.HasErrors() || key.Type() != cty.String || key.IsNull() || seen[key.AsString()] {
			return nil
		}
		seen[key.AsString()], values = true, append(values, item.ValueExpr)
	}
	return values
}

// firstTurn returns the bindings of the first element that a loop over a constant keeps, or nil.
func (t *turn) firstTurn(e *hclsyntax.ForExpr, b *Bindings) *Bindings {
	if slices.ContainsFunc(t.references, func(reference hcl.Traversal) bool {
		return !e.ValExpr.Range().Overlaps(reference.SourceRange()) && e.Range().Overlaps(reference.SourceRange()) && !t.isConstantReference(reference, b)
	}) {
		return nil
	}
	real, usable := t.eval(e.CollExpr, b).UsableAsKey()
	if !usable || !real.CanIterateElements() || real.ContainsMarked() || !real.IsWhollyKnown() {
		return nil
	}
	for elements := real.ElementIterator(); elements.Next(); {
		key, val := elements.Element()
		inner := b.Bind(e.ValVar, Leaf(val, nil))
		if e.KeyVar != "" {
			inner = inner.Bind(e.KeyVar, Leaf(key, nil))
		}
		if e.CondExpr == nil {
			return inner
		}
		if keep, usable := t.eval(e.CondExpr, inner).usableAs(cty.Bool); !usable {
			return nil
		} else if keep.True() {
			return inner
		}
	}
	return nil
}

// mayBeDocument reports whether an expression gives a collection, and has a loop. The
// functions that set or take a mark give provenance of their own.
func mayBeDocument(expr hcl.Expression) (loops bool) {
	switch e := expr.(type) {
	case *hclsyntax.ForExpr:
	case *hclsyntax.FunctionCallExpr:
		if !keepsEveryElement[strings.TrimPrefix(e.Name, "core::")] {
			return false
		}
	default:
		return false
	}
	marks := false
	_ = hclsyntax.VisitAll(expr.(hclsyntax.Expression), func(node hclsyntax.Node) hcl.Diagnostics { // the visit returns no diagnostics
		_, isLoop := node.(*hclsyntax.ForExpr)
		call, isCall := node.(*hclsyntax.FunctionCallExpr)
		loops, marks = loops || isLoop, marks || (isCall && strings.HasSuffix(call.Name, "sensitive"))
		return nil
	})
	return loops && !marks
}
