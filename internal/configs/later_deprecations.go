package configs

import (
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/hashicorp/terraform/internal/lang/conversion"
	"github.com/hashicorp/terraform/internal/lang/hoist"
)

// Stock follows a deprecated output with a mark on its value. A marked key would count as
// unknown here, and widen dependencies. So the uses are found in the syntax.

// Deprecations returns what is to be said of deprecated variables and outputs, for a root module.
func (c *Config) Deprecations() (diags hcl.Diagnostics) {
	for _, output := range byName(c.Module.Outputs) {
		if output.Deprecated != nil {
			diags = diags.Append(&hcl.Diagnostic{
				Severity: hcl.DiagError,
				Summary:  "Root module output deprecated",
				Detail:   "Only the output of a called module can be deprecated, since the warning is for its caller.",
				Subject:  &output.Deprecated.Range,
			})
		}
	}
	return append(diags, c.deprecatedUses()...)
}

// Warning is for a value that is given to a deprecated variable.
func (d *Deprecation) Warning(where hcl.Range) *hcl.Diagnostic {
	return &hcl.Diagnostic{Severity: hcl.DiagWarning, Summary: "Deprecated variable got a value", Detail: d.Message, Subject: &where}
}

func (c *Config) deprecatedUses() (diags hcl.Diagnostics) {
	var anyOutput bool
	for _, child := range byName(c.Children) {
		call := c.Module.ModuleCalls[child.Path[len(child.Path)-1]]
		for _, variable := range byName(child.Module.Variables) {
			if variable.Deprecated == nil {
				continue
			}
			if given := argumentNamed(call.Config, variable.Name); given != nil {
				if val, errs := given.Expr.Value(nil); errs.HasErrors() || !val.IsNull() {
					diags = diags.Append(variable.Deprecated.Warning(given.Expr.Range()))
				}
			}
		}
		anyOutput = anyOutput || slices.ContainsFunc(byName(child.Module.Outputs), func(o *Output) bool { return o.Deprecated != nil })
		if !call.IgnoreNestedDeprecations {
			diags = append(diags, child.deprecatedUses()...)
		}
	}
	if anyOutput {
		finder := &outputFinder{config: c, locals: map[string][]*Module{}, warned: map[hcl.Range]bool{}}
		finder.searchModule()
		diags = append(diags, finder.diags...)
	}
	return diags
}

// outputFinder finds where one module reads deprecated outputs of those that it calls. It follows
// module instances that are passed on whole, in local values, loops and for_each.
type outputFinder struct {
	config *Config
	// locals has the modules of which each local value holds instances.
	locals map[string][]*Module
	warned map[hcl.Range]bool
	diags  hcl.Diagnostics
}

// holders has the same for names that are bound: "each", the variables of loops, and splatItem.
type holders map[string][]*Module

const splatItem = "*"

func (h holders) with(name string, modules []*Module) holders {
	inner := holders{name: modules}
	for other, held := range h {
		if other != name {
			inner[other] = held
		}
	}
	return inner
}

func (f *outputFinder) searchModule() {
	m := f.config.Module
	for _, local := range byName(m.Locals) {
		f.local(local.Name)
	}
	for _, resources := range []map[string]*Resource{m.ManagedResources, m.DataResources, m.EphemeralResources} {
		for _, r := range byName(resources) {
			f.body(r.Config, holders{"each": slices.Concat(f.expr(r.ForEach, nil), f.expr(r.Count, nil))})
		}
	}
	for _, call := range byName(m.ModuleCalls) {
		f.body(call.Config, holders{"each": slices.Concat(f.expr(call.ForEach, nil), f.expr(call.Count, nil))})
	}
	for _, provider := range byName(m.ProviderConfigs) {
		f.body(provider.Config, nil)
	}
	for _, check := range byName(m.Checks) {
		for _, rule := range check.Asserts {
			f.expr(rule.Condition, nil)
		}
	}
	// An output that is deprecated itself may pass one on.
	for _, output := range byName(m.Outputs) {
		if output.Deprecated == nil {
			f.expr(output.Expr, nil)
		}
	}
}

func (f *outputFinder) local(name string) []*Module {
	if _, seen := f.locals[name]; !seen && f.config.Module.Locals[name] != nil {
		f.locals[name] = nil
		f.locals[name] = f.expr(f.config.Module.Locals[name].Expr, nil)
	}
	return f.locals[name]
}

func (f *outputFinder) body(body hcl.Body, bound holders) {
	switch body := body.(type) {
	case *hclsyntax.Body:
		for _, attr := range byName(body.Attributes) {
			f.expr(attr.Expr, bound)
		}
		for _, block := range body.Blocks {
			f.body(block.Body, bound)
		}
	case mergeBody:
		f.body(body.Base, bound)
		f.body(body.Override, bound)
	default:
		attrs, _ := body.JustAttributes() // in JSON, a nested block reads as one too
		for _, attr := range byName(attrs) {
			f.expr(attr.Expr, bound)
		}
	}
}

// expr searches an expression, which may be nil, and returns the modules of which its value may hold instances.
func (f *outputFinder) expr(expr hcl.Expression, bound holders) (held []*Module) {
	switch e := expr.(type) {
	case nil:
		return nil
	case *conversion.Output:
		return f.expr(e.Expression, bound)
	case *hclsyntax.ScopeTraversalExpr:
		return f.reference(e.Traversal, bound)
	case *hclsyntax.RelativeTraversalExpr:
		return f.follow(f.expr(e.Source, bound), e.Traversal, e.Range())
	case *hclsyntax.AnonSymbolExpr:
		return bound[splatItem]
	case *hclsyntax.SplatExpr:
		return f.expr(e.Each, bound.with(splatItem, f.expr(e.Source, bound)))
	case *hclsyntax.ForExpr:
		inner := bound.with(e.ValVar, f.expr(e.CollExpr, bound)).with(e.KeyVar, nil)
		f.expr(e.KeyExpr, inner)
		f.expr(e.CondExpr, inner)
		return f.expr(e.ValExpr, inner)
	case hclsyntax.Expression:
		for _, operand := range operandsOf(e) {
			held = append(held, slices.DeleteFunc(slices.Clone(f.expr(operand, bound)), func(m *Module) bool { return slices.Contains(held, m) })...)
		}
		return held
	}
	if native, ok := hoist.FromJSON(expr, func(object *hclsyntax.ObjectConsExpr) hclsyntax.Expression { return object }); ok {
		return f.expr(native, bound)
	}
	return nil
}

func (f *outputFinder) reference(traversal hcl.Traversal, bound holders) []*Module {
	root, where := traversal.RootName(), traversal.SourceRange()
	if held, ok := bound[root]; ok && root != "each" {
		return f.follow(held, traversal[1:], where)
	}
	if len(traversal) < 2 {
		return nil
	}
	switch name := stepName(traversal[1]); {
	case root == "module" && f.config.Children[name] != nil:
		return f.follow([]*Module{f.config.Children[name].Module}, traversal[2:], where)
	case root == "local":
		return f.follow(f.local(name), traversal[2:], where)
	case root == "each" && name == "value":
		return f.follow(bound[root], traversal[2:], where)
	}
	return nil
}

// follow takes the first step that names an output of a module for a use of that output.
func (f *outputFinder) follow(held []*Module, steps hcl.Traversal, where hcl.Range) []*Module {
	return slices.DeleteFunc(slices.Clone(held), func(m *Module) bool {
		i := slices.IndexFunc(steps, func(step hcl.Traverser) bool { return m.Outputs[stepName(step)] != nil })
		if i < 0 {
			return false
		}
		if deprecated := m.Outputs[stepName(steps[i])].Deprecated; deprecated != nil && !f.warned[where] {
			f.warned[where] = true
			f.diags = f.diags.Append(&hcl.Diagnostic{Severity: hcl.DiagWarning, Summary: "Deprecated value used", Detail: deprecated.Message, Subject: &where})
		}
		return true
	})
}

func stepName(step hcl.Traverser) string {
	switch step := step.(type) {
	case hcl.TraverseAttr:
		return step.Name
	case hcl.TraverseIndex:
		if step.Key.Type() == cty.String {
			return step.Key.AsString()
		}
	}
	return ""
}

// operandsOf lists the expressions directly inside one.
func operandsOf(expr hclsyntax.Expression) []hclsyntax.Expression {
	w := &operandWalker{}
	_ = hclsyntax.Walk(expr, w) // the walker returns no diagnostics
	return w.operands
}

type operandWalker struct {
	depth    int
	operands []hclsyntax.Expression
}

func (w *operandWalker) Enter(node hclsyntax.Node) hcl.Diagnostics {
	if operand, ok := node.(hclsyntax.Expression); ok && w.depth == 1 {
		w.operands = append(w.operands, operand)
	}
	w.depth++
	return nil
}

func (w *operandWalker) Exit(hclsyntax.Node) hcl.Diagnostics {
	w.depth--
	return nil
}
