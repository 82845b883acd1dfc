package provenance

import (
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/hashicorp/terraform/internal/addrs"
	"github.com/hashicorp/terraform/internal/instancedeps"
	"github.com/hashicorp/terraform/internal/lang/conversion"
	"github.com/hashicorp/terraform/internal/lang/tentative"
)

// Env is one module instance, as its expressions see it. Each method must give
// the same answer every time in one view of the plan, and leave no trace in the run.
type Env interface {
	// Resolve returns what the subject of a reference stands for.
	Resolve(subject addrs.Referenceable) *Value
	// Changes reports whether a pending update or replacement changes the part of
	// an instance that the source names.
	Changes(source Source) bool
	// EvalContext returns a context with the functions, and with real values for
	// the given references. If later is set, the functions that read a file or
	// call a provider must do neither, and give an unknown value.
	EvalContext(refs []*addrs.Reference, later bool) *hcl.EvalContext
}

// Shared is what the analyzers of one run have in common. The zero value is
// ready for use.
type Shared struct {
	Trails
	// Tracker is told by an [Env] when an answer holds for one view of the plan only.
	Tracker tentative.Tracker
	syntax  map[hcl.Expression]*syntax
	// risks collects the risk of the expression being interpreted. It is nil
	// where nothing would swallow an error.
	risks *[]*Set
}

// Analyzer interprets the expressions of one module instance. It interprets
// only once whatever is the same for every instance of a block.
type Analyzer struct {
	shared    *Shared
	env       Env
	functions *hcl.EvalContext
	memo      tentative.Memo[memoKey, interpreted]
	// later is the result of [Analyzer.Later], which may be this analyzer itself.
	later *Analyzer
	// results has the real values of the calls that [Analyzer.Evaluated] is under way for.
	results map[hcl.Expression]cty.Value
}

type memoKey struct {
	expr    hcl.Expression
	watched bool
}

type interpreted struct {
	value *Value
	risk  *Set
}

func NewAnalyzer(shared *Shared, env Env) *Analyzer {
	return &Analyzer{shared: shared, env: env}
}

// Later returns the analyzer for expressions that Terraform does not evaluate
// while planning: provisioners, connections, the fallbacks of a try that is still
// undecided, and the body of a loop over an unknown collection. By the time that
// it does, a file may hold something else, so this analyzer reads none.
func (a *Analyzer) Later() *Analyzer {
	if a.later == nil {
		a.later = NewAnalyzer(a.shared, a.env)
		a.later.later = a.later
	}
	return a.later
}

func (a *Analyzer) isLater() bool { return a.later == a }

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
// itself breaks down, the value is [Unbounded].
func (a *Analyzer) Expr(expr hcl.Expression, b *Bindings) (v *Value) {
	if expr == nil {
		return Leaf(cty.NullVal(cty.DynamicPseudoType), nil)
	}
	// This may be the expression of a local that a try refers to. Its errors are
	// not that try's to swallow.
	outer := a.shared.risks
	a.shared.risks = nil
	defer func() { a.shared.risks = outer }()
	defer onPanic(expr, func() { v = Leaf(cty.DynamicVal, Unbounded) })
	return a.eval(expr, b)
}

// Evaluated is Expr, for an expression without bindings of which Terraform has the real value
// already. If that is a function's result, the function need not be called again.
func (a *Analyzer) Evaluated(expr hcl.Expression, real cty.Value) *Value {
	if _, isCall := expr.(*hclsyntax.FunctionCallExpr); isCall && real != cty.NilVal && real.IsKnown() {
		if a.results == nil {
			a.results = map[hcl.Expression]cty.Value{}
		}
		a.results[expr] = real
		defer delete(a.results, expr)
	}
	return a.Expr(expr, nil).As(real)
}

func (a *Analyzer) eval(expr hcl.Expression, b *Bindings) *Value {
	if literal, ok := expr.(*hclsyntax.LiteralValueExpr); ok {
		return Leaf(literal.Val, nil)
	}
	if output, ok := expr.(*conversion.Output); ok {
		return a.conversion(a.eval(output.Expression, b), output.Type, output.Range())
	}
	syn := a.shared.syntaxOf(expr)
	if slices.ContainsFunc(syn.roots, func(name string) bool { return b.lookup(name) != nil }) {
		return a.documentOrInterpreted(syn, b)
	}
	key := memoKey{expr, a.shared.risks != nil}
	known := a.memo.Get(&a.shared.Tracker, key, func() (known interpreted) {
		if a.isConstant(syn) {
			known.value = &Value{tree: leaf(nil), compute: a.really(expr, nil)}
		} else if key.watched {
			// Every instance of the block is given this risk, so it must be short.
			known.risk = a.shared.abbreviate(a.collectRisk(func() { known.value = a.interpret(syn.native, b) }))
		} else {
			known.value = a.documentOrInterpreted(syn, b)
		}
		return known
	}, nil)
	a.passRisk(known.risk)
	return known.value
}

func (a *Analyzer) documentOrInterpreted(syn *syntax, b *Bindings) *Value {
	if v := a.asDocument(syn, b); v != nil {
		return v
	}
	return a.interpret(syn.native, b)
}

func (a *Analyzer) evalAll(exprs []hclsyntax.Expression, b *Bindings) []*Value {
	values := make([]*Value, len(exprs))
	for i, expr := range exprs {
		values[i] = a.eval(expr, b)
	}
	return values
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
		return a.relativeTraversal(e, b)
	case *hclsyntax.IndexExpr:
		return a.indexExpr(e, b, "")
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
		return a.operation(e, []*Value{a.eval(e.Val, b)}, cty.Value.IsKnown, func(o []hclsyntax.Expression) hcl.Expression {
			return &hclsyntax.UnaryOpExpr{Op: e.Op, Val: o[0]}
		})
	case *hclsyntax.TemplateExpr:
		return a.operation(e, a.evalAll(e.Parts, b), printable, func(o []hclsyntax.Expression) hcl.Expression {
			return &hclsyntax.TemplateExpr{Parts: o}
		})
	case *hclsyntax.TemplateJoinExpr:
		return a.templateLoop(e, b)
	}
	return a.unmodelled(expr, b)
}

// unmodelled interprets a kind of expression that has no model. Every reference
// in it counts whole.
func (a *Analyzer) unmodelled(expr hcl.Expression, b *Bindings) *Value {
	set := a.references(expr.Variables(), b, expr.Range())
	a.risk(set)
	return &Value{tree: mixed(set), compute: a.really(expr, b)}
}

// Traversal returns the value of a reference.
func (a *Analyzer) Traversal(traversal hcl.Traversal, b *Bindings) *Value {
	if bound := b.lookup(traversal.RootName()); bound != nil {
		return a.traverse(bound, traversal[1:])
	}
	ref, diags := addrs.ParseRef(traversal)
	if diags.HasErrors() {
		return Leaf(cty.NilVal, nil)
	}
	v, hop := a.env.Resolve(ref.Subject), Reference(traversal, ref)
	return a.traverse(v.on(v.tree.through(func(s *Set) *Set { return s.Via(hop) })), ref.Remaining)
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
