package provenance

import (
	"log"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/hashicorp/terraform/internal/addrs"
	"github.com/hashicorp/terraform/internal/instancedeps"
)

// Env is one module instance, as its expressions see it.
type Env interface {
	// Resolve returns what the subject of a reference stands for. It must
	// give the same answer every time.
	Resolve(subject addrs.Referenceable) *Value
	// EvalContext returns a context with the functions, and with real values
	// for the given references.
	EvalContext(refs []*addrs.Reference) *hcl.EvalContext
}

// Shared is what the analyzers of one run have in common. The zero value is
// ready for use.
type Shared struct {
	Trails
	syntax map[hcl.Expression]*syntax
}

// Analyzer interprets the expressions of one module instance. It interprets
// only once whatever is the same for every instance of a block.
type Analyzer struct {
	shared    *Shared
	env       Env
	functions *hcl.EvalContext
	memo      map[hcl.Expression]*Value
}

func NewAnalyzer(shared *Shared, env Env) *Analyzer {
	return &Analyzer{shared: shared, env: env, memo: map[hcl.Expression]*Value{}}
}

// Bindings gives values to names: "each", "count" and "self", and the variables
// of for expressions and dynamic blocks. Nil binds nothing.
type Bindings struct {
	outer *Bindings
	name  string
	value *Value
}

func (b *Bindings) Bind(name string, value *Value) *Bindings { return &Bindings{b, name, value} }

func (b *Bindings) lookup(name string) *Value {
	for ; b != nil; b = b.outer {
		if b.name == name {
			return b.value
		}
	}
	return nil
}

// Expr returns the value of an expression, which may be nil. If the analysis
// itself breaks down, every reference in the expression counts whole.
func (a *Analyzer) Expr(expr hcl.Expression, b *Bindings) (v *Value) {
	if expr == nil {
		return Leaf(cty.NullVal(cty.DynamicPseudoType), nil)
	}
	defer func() {
		if recover() != nil {
			// The panic's text is left out, since it may quote a sensitive value.
			log.Printf("[WARN] provenance: cannot analyse the expression at %s", expr.Range())
			v = Leaf(cty.DynamicVal, a.references(expr.Variables(), b, expr.Range()))
		}
	}()
	return a.eval(expr, b)
}

func (a *Analyzer) eval(expr hcl.Expression, b *Bindings) *Value {
	if literal, ok := expr.(*hclsyntax.LiteralValueExpr); ok {
		return Leaf(literal.Val, nil)
	}
	syn := a.shared.syntaxOf(expr)
	if slices.ContainsFunc(syn.roots, func(name string) bool { return b.lookup(name) != nil }) {
		return a.interpret(syn.native, b)
	}
	if a.memo[expr] == nil {
		a.memo[expr] = a.interpret(syn.native, b)
	}
	return a.memo[expr]
}

func (a *Analyzer) interpret(expr hcl.Expression, b *Bindings) *Value {
	switch e := expr.(type) {
	case *hclsyntax.LiteralValueExpr:
		return Leaf(e.Val, nil)
	case *hclsyntax.ParenthesesExpr:
		return a.eval(e.Expression, b)
	case *hclsyntax.TemplateWrapExpr:
		return a.eval(e.Wrapped, b)
	case *hclsyntax.ScopeTraversalExpr:
		return a.Traversal(e.Traversal, b)
	case *hclsyntax.RelativeTraversalExpr:
		return a.eval(e.Source, b).Traverse(e.Traversal)
	case *hclsyntax.IndexExpr:
		return a.eval(e.Collection, b).index(a.eval(e.Key, b), e.Range())
	case *hclsyntax.SplatExpr:
		return a.splat(e, b)
	case *hclsyntax.ForExpr:
		return a.forExpr(e, b)
	case *hclsyntax.TupleConsExpr:
		return a.tuple(e, b)
	case *hclsyntax.ObjectConsExpr:
		return a.object(e, b)
	case *hclsyntax.ObjectConsKeyExpr:
		if name := hcl.ExprAsKeyword(e.Wrapped); name != "" && !e.ForceNonLiteral {
			return Leaf(cty.StringVal(name), nil)
		}
		return a.eval(e.Wrapped, b)
	case *hclsyntax.ConditionalExpr:
		return a.conditional(e, b)
	case *hclsyntax.FunctionCallExpr:
		return a.call(e, b)
	case *hclsyntax.BinaryOpExpr:
		return a.binary(e, b)
	case *hclsyntax.UnaryOpExpr:
		return a.operation(e, b, []hclsyntax.Expression{e.Val}, func(o []hclsyntax.Expression) hcl.Expression {
			return &hclsyntax.UnaryOpExpr{Op: e.Op, Val: o[0]}
		})
	case *hclsyntax.TemplateExpr:
		return a.operation(e, b, e.Parts, func(o []hclsyntax.Expression) hcl.Expression {
			return &hclsyntax.TemplateExpr{Parts: o}
		})
	case *hclsyntax.TemplateJoinExpr:
		return a.operation(e, b, []hclsyntax.Expression{e.Tuple}, func(o []hclsyntax.Expression) hcl.Expression {
			return &hclsyntax.TemplateJoinExpr{Tuple: o[0]}
		})
	}
	return &Value{tree: mixed(a.references(expr.Variables(), b, expr.Range())), compute: a.really(expr, b), fragile: true}
}

// Traversal returns the value of a reference.
func (a *Analyzer) Traversal(traversal hcl.Traversal, b *Bindings) *Value {
	if bound := b.lookup(traversal.RootName()); bound != nil {
		return bound.Traverse(traversal[1:])
	}
	ref, diags := addrs.ParseRef(traversal)
	if diags.HasErrors() {
		return Leaf(cty.NilVal, nil)
	}
	v, hop := a.env.Resolve(ref.Subject), Reference(traversal, ref)
	return v.on(v.tree.through(func(s *Set) *Set { return s.Via(hop) })).Traverse(ref.Remaining)
}

// Reference returns the hop for a reference. It leaves out the keys.
func Reference(traversal hcl.Traversal, ref *addrs.Reference) instancedeps.Hop {
	text := traversal.RootName()
	for _, step := range traversal[1 : len(traversal)-len(ref.Remaining)] {
		if attr, ok := step.(hcl.TraverseAttr); ok {
			text += "." + attr.Name
		}
	}
	return instancedeps.Hop{Text: text, File: ref.SourceRange.Filename, Line: ref.SourceRange.Start.Line}
}

// references counts each reference whole.
func (a *Analyzer) references(traversals []hcl.Traversal, b *Bindings, rng hcl.Range) *Set {
	sets := make([]*Set, len(traversals))
	for i, traversal := range traversals {
		sets[i] = a.Traversal(traversal, b).tree.whole(Widened(instancedeps.ByExpression, "", rng))
	}
	return Union(sets...).As(instancedeps.Doubt)
}

func (a *Analyzer) evalAll(exprs []hclsyntax.Expression, b *Bindings) []*Value {
	values := make([]*Value, len(exprs))
	for i, expr := range exprs {
		values[i] = a.eval(expr, b)
	}
	return values
}

// operation interprets a construct that reads its operands whole. Its real
// value is that of the same construct, rebuilt over the operands' real values.
func (a *Analyzer) operation(e hcl.Expression, b *Bindings, operands []hclsyntax.Expression, rebuild func([]hclsyntax.Expression) hcl.Expression) *Value {
	values := a.evalAll(operands, b)
	return opaque(Widened(instancedeps.ByExpression, "", e.Range()), values, func() cty.Value {
		return a.evaluate(rebuild(literals(values)), nil)
	})
}

func opaque(cause instancedeps.Hop, operands []*Value, compute func() cty.Value) *Value {
	sets := make([]*Set, len(operands))
	for i, operand := range operands {
		sets[i] = operand.tree.whole(cause)
	}
	return &Value{tree: mixed(Union(sets...)), compute: compute, fragile: true}
}

// failing stands in for an operand that has an error, so that HCL itself
// decides whether that matters.
var failing = &hclsyntax.ScopeTraversalExpr{Traversal: hcl.Traversal{hcl.TraverseRoot{Name: " "}}}

func literals(values []*Value) []hclsyntax.Expression {
	exprs := make([]hclsyntax.Expression, len(values))
	for i, v := range values {
		exprs[i] = failing
		if real := v.Real(); real != cty.NilVal {
			exprs[i] = &hclsyntax.LiteralValueExpr{Val: real}
		}
	}
	return exprs
}

// really returns a function that leaves a whole expression to HCL.
func (a *Analyzer) really(expr hcl.Expression, b *Bindings) func() cty.Value {
	return func() cty.Value {
		var refs []*addrs.Reference
		bound := map[string]cty.Value{}
		for _, traversal := range expr.Variables() {
			name := traversal.RootName()
			if v := b.lookup(name); v != nil {
				if bound[name] = v.Real(); bound[name] == cty.NilVal {
					return cty.DynamicVal
				}
			} else if ref, diags := addrs.ParseRef(traversal); !diags.HasErrors() {
				refs = append(refs, ref)
			}
		}
		ctx := a.env.EvalContext(refs).NewChild()
		ctx.Variables = bound
		return a.evaluate(expr, ctx)
	}
}

// evaluate runs an expression in ctx, or with only the functions if that is nil.
func (a *Analyzer) evaluate(expr hcl.Expression, ctx *hcl.EvalContext) (real cty.Value) {
	defer func() {
		if recover() != nil {
			real = cty.DynamicVal
		}
	}()
	if _, isCall := expr.(*hclsyntax.FunctionCallExpr); ctx == nil && isCall {
		ctx = a.functionContext()
	}
	return orNil(expr.Value(ctx))
}

func (a *Analyzer) functionContext() *hcl.EvalContext {
	if a.functions == nil {
		a.functions = a.env.EvalContext(nil)
	}
	return a.functions
}
