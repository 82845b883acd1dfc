package provenance

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	hcljson "github.com/hashicorp/hcl/v2/json"

	"github.com/hashicorp/terraform/internal/lang/conversion"
	"github.com/hashicorp/terraform/internal/lang/hoist"
)

// syntax is what can be told of an expression without any values.
type syntax struct {
	native hcl.Expression
	// roots are the first names of its references.
	roots []string
	// These have the results of the functions of the same names.
	mayBeConstant, mayBeDocument bool
}

func (s *Shared) syntaxOf(expr hcl.Expression) *syntax {
	if syn := s.syntax[expr]; syn != nil {
		return syn
	}
	syn := &syntax{native: Native(expr)}
	for _, traversal := range expr.Variables() {
		if !slices.Contains(syn.roots, traversal.RootName()) {
			syn.roots = append(syn.roots, traversal.RootName())
		}
	}
	if syn.mayBeConstant, syn.mayBeDocument = mayBeConstant(syn.native, syn.roots), mayBeDocument(syn.native); s.syntax == nil {
		s.syntax = map[hcl.Expression]*syntax{}
	}
	s.syntax[expr] = syn
	return syn
}

// Native returns a JSON expression in native syntax, and an output's without its type. It
// returns any other expression, and one that does not parse, as it is.
func Native(expr hcl.Expression) hcl.Expression {
	if expr = conversion.Untyped(expr); hcljson.IsJSONExpression(expr) {
		asItIs := func(object *hclsyntax.ObjectConsExpr) hclsyntax.Expression { return object }
		if native, ok := hoist.FromJSON(expr, asItIs); ok {
			return native
		}
	}
	return expr
}

// Without returns the largest parts of an expression that can be evaluated
// without the references that omit picks out, such as "self".
func Without(omit func(hcl.Traversal) bool, expr hcl.Expression) []hcl.Expression {
	native, ok := Native(expr).(hclsyntax.Expression)
	if !ok {
		return []hcl.Expression{expr}
	}
	finder := &partFinder{free: map[hcl.Range]bool{}}
	for _, traversal := range native.Variables() {
		finder.free[traversal.SourceRange()] = !omit(traversal)
	}
	_ = hclsyntax.Walk(native, finder) // the finder returns no diagnostics
	return finder.parts
}

type partFinder struct {
	// free tells, by range, the references that can be evaluated from outside.
	free  map[hcl.Range]bool
	parts []hcl.Expression
	// depth is how far the walk is inside a part that was found.
	depth int
}

func (f *partFinder) Enter(node hclsyntax.Node) hcl.Diagnostics {
	expr, isExpr := node.(hclsyntax.Expression)
	if f.depth > 0 {
		f.depth++
	} else if isExpr && !slices.ContainsFunc(expr.Variables(), func(t hcl.Traversal) bool { return !f.free[t.SourceRange()] }) {
		f.depth = 1
		if len(expr.Variables()) > 0 {
			f.parts = append(f.parts, expr)
		}
	}
	return nil
}

func (f *partFinder) Exit(hclsyntax.Node) hcl.Diagnostics {
	f.depth = max(0, f.depth-1)
	return nil
}

// ReadWhole lists the references that an expression, which may be nil, reads all of,
// whatever values there are. Unless all of the result is read, those in the elements of
// a tuple or object do not count.
func ReadWhole(expr hcl.Expression, allOfIt bool) (traversals []hcl.Traversal) {
	var operands []hclsyntax.Expression
	switch e := Native(expr).(type) {
	case *hclsyntax.ScopeTraversalExpr:
		return []hcl.Traversal{e.Traversal}
	case *hclsyntax.ParenthesesExpr:
		return ReadWhole(e.Expression, allOfIt)
	case *hclsyntax.TemplateWrapExpr:
		return ReadWhole(e.Wrapped, allOfIt)
	case *hclsyntax.IndexExpr:
		operands = []hclsyntax.Expression{e.Key}
	case *hclsyntax.TemplateExpr:
		operands = e.Parts
	case *hclsyntax.BinaryOpExpr:
		if e.Op != hclsyntax.OpEqual && e.Op != hclsyntax.OpNotEqual {
			operands = []hclsyntax.Expression{e.LHS, e.RHS}
		}
	case *hclsyntax.FunctionCallExpr:
		if readsAllArguments(strings.TrimPrefix(e.Name, "core::")) {
			operands = e.Args
		}
	case *hclsyntax.TupleConsExpr:
		if allOfIt {
			operands = e.Exprs
		}
	case *hclsyntax.ObjectConsExpr:
		for _, item := range e.Items {
			if allOfIt {
				operands = append(operands, item.ValueExpr)
			}
		}
	}
	for _, operand := range operands {
		traversals = append(traversals, ReadWhole(operand, true)...)
	}
	return traversals
}
