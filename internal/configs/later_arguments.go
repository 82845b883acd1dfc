package configs

import (
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/gohcl"
	"github.com/zclconf/go-cty/cty/function"

	"github.com/hashicorp/terraform/internal/lang/conversion"
)

// This file reads the arguments that came with Terraform 1.15.

// Deprecation is the argument "deprecated" of a variable or an output.
type Deprecation struct {
	Message string
	Range   hcl.Range
}

// LaterOutput is the part of an [Output] that the base release lacks.
type LaterOutput struct {
	Deprecated *Deprecation
	// Type is nil if there is none. Otherwise the output's Expr converts to it.
	Type *conversion.Type
	// UnderTest is set in a module that a test runs. As a root it may still have ephemeral outputs.
	UnderTest bool
}

// takeArguments returns a block without the named arguments, and those that it had.
func takeArguments(block *hcl.Block, names ...string) (*hcl.Block, hcl.Attributes, hcl.Diagnostics) {
	schema := &hcl.BodySchema{}
	for _, name := range names {
		schema.Attributes = append(schema.Attributes, hcl.AttributeSchema{Name: name})
	}
	rest := *block
	content, remain, diags := block.Body.PartialContent(schema)
	rest.Body = remain
	return &rest, content.Attributes, diags
}

// decodeDeprecation takes an attribute that may be nil.
func decodeDeprecation(attr *hcl.Attribute) (*Deprecation, hcl.Diagnostics) {
	if attr == nil {
		return nil, nil
	}
	deprecation := &Deprecation{Range: attr.Range}
	return deprecation, gohcl.DecodeExpression(attr.Expr, nil, &deprecation.Message)
}

func decodeLaterVariable(block *hcl.Block, override bool) (*Variable, hcl.Diagnostics) {
	block, attrs, diags := takeArguments(block, "deprecated")
	v, baseDiags := decodeVariableBlock(block, override)
	var ownDiags hcl.Diagnostics
	v.Deprecated, ownDiags = decodeDeprecation(attrs["deprecated"])
	return v, slices.Concat(diags, baseDiags, ownDiags)
}

func decodeLaterOutput(block *hcl.Block, override bool) (*Output, hcl.Diagnostics) {
	block, attrs, diags := takeArguments(block, "deprecated", "type")
	o, baseDiags := decodeOutputBlock(block, override)
	var ownDiags, typeDiags hcl.Diagnostics
	o.Deprecated, ownDiags = decodeDeprecation(attrs["deprecated"])
	if attr := attrs["type"]; attr != nil {
		o.Type = &conversion.Type{}
		o.Type.Constraint, o.Type.Defaults, _, typeDiags = decodeVariableType(attr.Expr)
	}
	o.applyType()
	return o, slices.Concat(diags, baseDiags, ownDiags, typeDiags)
}

// mergeLater is called when the rest of an override is merged.
func (o *Output) mergeLater(override *Output) {
	if override.Deprecated != nil {
		o.Deprecated = override.Deprecated
	}
	if override.Type != nil {
		o.Type = override.Type
	}
	o.applyType()
}

func (o *Output) applyType() {
	if o.Type != nil && o.Expr != nil {
		o.Expr = o.Type.OfOutput(o.Expr)
	}
}

// decodeLater reads ignore_nested_deprecations, unless the called module has a variable of that name.
func (mc *ModuleCall) decodeLater(called *Module) hcl.Diagnostics {
	const name = "ignore_nested_deprecations"
	if mc.Config == nil || called.Variables[name] != nil { // "init -from-module" makes up a call with no body
		return nil
	}
	rest, attrs, diags := takeArguments(&hcl.Block{Body: mc.Config}, name)
	if attrs[name] == nil {
		return nil
	}
	mc.Config = rest.Body
	return append(diags, gohcl.DecodeExpression(attrs[name].Expr, nil, &mc.IgnoreNestedDeprecations)...)
}

// PutUnderTest is called for a configuration that a test runs as its root.
func (c *Config) PutUnderTest() {
	for _, output := range c.Module.Outputs {
		output.UnderTest = true
	}
}

// TestFunctions gives the functions that a mocked value may call. Package lang, which
// has them and imports this one, sets it.
var TestFunctions = func() map[string]function.Function { return nil }

func mockContext() *hcl.EvalContext { return &hcl.EvalContext{Functions: TestFunctions()} }

func byName[V any](items map[string]V) (sorted []V) {
	for _, name := range slices.Sorted(maps.Keys(items)) {
		sorted = append(sorted, items[name])
	}
	return sorted
}
