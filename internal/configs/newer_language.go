package configs

import (
	"fmt"
	"slices"

	"github.com/hashicorp/hcl/v2"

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

// explainNewerLanguage refuses each use in a file of what Strand lacks of a later
// release's language. Without this, actions are silently ignored, and the rest reads as a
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
	for _, attr := range argumentsOf(file, "variable", "const") {
		refuse(`The "const" argument of "variable" blocks`, "1.15", attr.NameRange)
	}
	for _, name := range []string{"source", "version"} {
		for _, attr := range argumentsOf(file, "module", name) {
			if len(attr.Expr.Variables()) > 0 {
				refuse(fmt.Sprintf("A reference in a module's %q", name), "1.15", attr.Expr.Range())
			}
		}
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
