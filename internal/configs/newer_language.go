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

// explainNewerLanguage adds an error for each use in a file of the language of
// a later release, in place of what diags say about it. Without this, actions
// are silently ignored, and the rest reads as a typing mistake.
func explainNewerLanguage(file hcl.Body, diags hcl.Diagnostics) hcl.Diagnostics {
	refuse := func(feature, release string, where hcl.Range) {
		diags = slices.DeleteFunc(diags, func(d *hcl.Diagnostic) bool { return d.Subject != nil && d.Subject.Overlaps(where) })
		diags = append(diags, &hcl.Diagnostic{
			Severity: hcl.DiagError,
			Summary:  "Feature of a later Terraform",
			Detail:   NeedsRelease(feature, release) + " Do without the feature, or use stock Terraform for this configuration.",
			Subject:  &where,
		})
	}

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
		_ = hclsyntax.VisitAll(native, func(node hclsyntax.Node) hcl.Diagnostics { // returns only what this function does
			if call, ok := node.(*hclsyntax.FunctionCallExpr); ok && (call.Name == "convert" || call.Name == "core::convert") {
				refuse(`The "convert" function`, "1.15", call.NameRange)
			}
			return nil
		})
	}
	return diags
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
		content, _, _ := block.Body.PartialContent(&hcl.BodySchema{Attributes: []hcl.AttributeSchema{{Name: name}}})
		if attr := content.Attributes[name]; attr != nil {
			attrs = append(attrs, attr)
		}
	}
	return attrs
}
