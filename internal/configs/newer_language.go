package configs

import (
	"fmt"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/hashicorp/terraform/version"
)

// NeedsRelease says that a feature, which starts the sentence, came with a later Terraform than this.
func NeedsRelease(feature, release string) string {
	return fmt.Sprintf("%s needs Terraform %s or later. This is Strand %s, which is based on Terraform %s.",
		feature, release, version.String(), version.Version)
}

// ExplainNewerCommand returns what to say of an unknown command: that it came with a
// later Terraform, or else the suggestion. Both start with a space.
func ExplainNewerCommand(name, suggestion string) string {
	if name == "query" {
		return " " + NeedsRelease("It", "1.14")
	}
	return suggestion
}

// refuseNewer adds an error for a feature, in place of what diags say about its place.
func refuseNewer(diags hcl.Diagnostics, feature, release string, where hcl.Range) hcl.Diagnostics {
	diags = slices.DeleteFunc(diags, func(d *hcl.Diagnostic) bool { return d.Subject != nil && d.Subject.Overlaps(where) })
	return append(diags, &hcl.Diagnostic{
		Severity: hcl.DiagError,
		Summary:  "Feature of a later Terraform",
		Detail:   NeedsRelease(feature, release) + " Do without the feature, or use stock Terraform for this configuration.",
		Subject:  &where,
	})
}

// explainNewerLanguage refuses each use in a file of the language of a later
// release. Without this, actions are silently ignored, and the rest reads as a
// typing mistake.
func explainNewerLanguage(file hcl.Body, diags hcl.Diagnostics) hcl.Diagnostics {
	refuse := func(feature, release string, where hcl.Range) { diags = refuseNewer(diags, feature, release, where) }

	for _, blockType := range []string{"action", "list"} {
		for _, block := range blocksOfType(file, blockType, "type", "name") {
			refuse(fmt.Sprintf("The %q block", blockType), "1.14", block.TypeRange)
		}
	}
	for _, resource := range blocksOfType(file, "resource", "type", "name") {
		for _, lifecycle := range blocksOfType(resource.Body, "lifecycle") {
			for _, trigger := range blocksOfType(lifecycle.Body, "action_trigger") {
				refuse(`The "action_trigger" block`, "1.14", trigger.TypeRange)
			}
		}
	}
	for _, newer := range [][2]string{{"variable", "const"}, {"variable", "deprecated"}, {"output", "deprecated"}, {"output", "type"}} {
		for _, attr := range argumentsOf(file, newer[0], newer[1]) {
			refuse(fmt.Sprintf("The %q argument of %q blocks", attr.Name, newer[0]), "1.15", attr.NameRange)
		}
	}
	for _, name := range []string{"source", "version"} {
		for _, attr := range argumentsOf(file, "module", name) {
			if len(attr.Expr.Variables()) > 0 {
				refuse(fmt.Sprintf("A reference in a module's %q", name), "1.15", attr.Expr.Range())
			}
		}
	}
	if native, ok := file.(*hclsyntax.Body); ok {
		visitNodes(native, func(call *hclsyntax.FunctionCallExpr) {
			if call.Name == "convert" || call.Name == "core::convert" {
				refuse(`The "convert" function`, "1.15", call.NameRange)
			}
		})
	}
	return diags
}

// explainNewerCalls refuses a later meta-argument of module calls. In this
// release its name is free, so it needs the called module to tell.
func explainNewerCalls(root *Config, diags hcl.Diagnostics) hcl.Diagnostics {
	const name = "ignore_nested_deprecations"
	root.DeepEach(func(c *Config) {
		if c.Parent == nil || c.Module.Variables[name] != nil {
			return
		}
		call := c.Parent.Module.ModuleCalls[c.Path[len(c.Path)-1]]
		if call.Config == nil { // "init -from-module" makes up a call with no body
			return
		}
		if attr := argumentNamed(call.Config, name); attr != nil {
			diags = refuseNewer(diags, fmt.Sprintf(`The %q argument of "module" blocks`, name), "1.15", attr.NameRange)
		}
	})
	return diags
}

// explainNewerMocks rewords the refusal of a function in the mocked values of a test or mock data file.
func explainNewerMocks(file hcl.Body, diags hcl.Diagnostics) hcl.Diagnostics {
	native, ok := file.(*hclsyntax.Body)
	if !ok {
		return diags
	}
	visitNodes(native, func(attr *hclsyntax.Attribute) {
		refusesCall := func(d *hcl.Diagnostic) bool {
			return d.Summary == "Function calls not allowed" && d.Subject.Overlaps(attr.SrcRange)
		}
		if slices.Contains([]string{"defaults", "outputs", "values"}, attr.Name) && slices.ContainsFunc(diags, refusesCall) {
			diags = refuseNewer(diags, "A function call in a mocked value", "1.15", attr.Expr.Range())
		}
	})
	return diags
}

func visitNodes[N hclsyntax.Node](body *hclsyntax.Body, visit func(N)) {
	_ = hclsyntax.VisitAll(body, func(node hclsyntax.Node) hcl.Diagnostics { // returns only what this function does
		if wanted, ok := node.(N); ok {
			visit(wanted)
		}
		return nil
	})
}

// blocksOfType leaves it to the real decoding to report a malformed block.
func blocksOfType(body hcl.Body, blockType string, labels ...string) hcl.Blocks {
	content, _, _ := body.PartialContent(&hcl.BodySchema{Blocks: []hcl.BlockHeaderSchema{{Type: blockType, LabelNames: labels}}})
	return content.Blocks
}

// argumentsOf returns the argument of that name from each block of a type that has one label.
func argumentsOf(body hcl.Body, blockType, name string) []*hcl.Attribute {
	var attrs []*hcl.Attribute
	for _, block := range blocksOfType(body, blockType, "name") {
		if attr := argumentNamed(block.Body, name); attr != nil {
			attrs = append(attrs, attr)
		}
	}
	return attrs
}

func argumentNamed(body hcl.Body, name string) *hcl.Attribute {
	content, _, _ := body.PartialContent(&hcl.BodySchema{Attributes: []hcl.AttributeSchema{{Name: name}}})
	return content.Attributes[name]
}
