package init

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"github.com/hashicorp/terraform/internal/backend"
	"github.com/hashicorp/terraform/internal/configs/configschema"
	"github.com/hashicorp/terraform/internal/tfdiags"
)

// difference is how stock's schema for a backend differs from that of our older code.
type difference struct {
	missing      []argument // stock has them, and we cannot honour them
	removed      []string   // arguments that stock no longer has
	singleBlocks []string   // a list of at most one block here, a single block in stock
}

type argument struct {
	name string // NAME, or BLOCK.NAME
	typ  cty.Type
	env  string // the variable that sets it in stock, if any
}

// stockShaped gives a backend exactly stock's schema. A working directory
// records the configuration and a hash of it, both with every argument of the
// schema, set or not; any difference makes each program demand a new init
// after the other.
type stockShaped struct {
	backend.Backend
	difference
	name string
}

func (b *stockShaped) ConfigSchema() *configschema.Block {
	schema := b.Backend.ConfigSchema() // each of these backends builds a new one
	for _, name := range b.removed {
		delete(schema.Attributes, name)
	}
	for _, name := range b.singleBlocks {
		schema.BlockTypes[name] = &configschema.NestedBlock{Block: schema.BlockTypes[name].Block, Nesting: configschema.NestingSingle}
	}
	for _, arg := range b.missing {
		attrs, name := schema.Attributes, arg.name
		if block, inner, nested := strings.Cut(name, "."); nested {
			attrs, name = schema.BlockTypes[block].Attributes, inner
		}
		attrs[name] = &configschema.Attribute{Type: arg.typ, Optional: true}
	}
	return schema
}

// PrepareConfig returns a value in the older schema, fit only for Configure.
func (b *stockShaped) PrepareConfig(config cty.Value) (cty.Value, tfdiags.Diagnostics) {
	older, diags := b.older(config)
	if diags.HasErrors() {
		return config, diags
	}
	return b.Backend.PrepareConfig(older)
}

func (b *stockShaped) Configure(config cty.Value) tfdiags.Diagnostics {
	older, diags := b.older(config)
	if diags.HasErrors() {
		return diags
	}
	return b.ignoredVariables().Append(b.Backend.Configure(older))
}

// older converts a configuration to the older schema, if that loses nothing.
func (b *stockShaped) older(config cty.Value) (cty.Value, tfdiags.Diagnostics) {
	diags := b.refuseMissing(config)
	if diags.HasErrors() || config.IsNull() {
		return config, diags
	}
	attrs := b.Backend.ConfigSchema().EmptyValue().AsValueMap()
	for name, value := range config.AsValueMap() {
		if value.IsNull() {
			continue
		}
		if slices.Contains(b.singleBlocks, name) && value.Type().IsObjectType() {
			value = cty.ListVal([]cty.Value{value})
		}
		var err error
		attrs[name], err = convert.Convert(value, attrs[name].Type())
		if err != nil {
			return config, diags.Append(fmt.Errorf("argument %q of the %s backend: %w", name, b.name, err))
		}
	}
	return cty.ObjectVal(attrs), diags
}

func (b *stockShaped) refuseMissing(config cty.Value) (diags tfdiags.Diagnostics) {
	_ = cty.Walk(config, func(path cty.Path, value cty.Value) (bool, error) { // fails only if this function does
		var names []string
		for _, step := range path {
			if attr, ok := step.(cty.GetAttrStep); ok {
				names = append(names, attr.Name)
			}
		}
		name := strings.Join(names, ".")
		if !value.IsNull() && slices.ContainsFunc(b.missing, func(arg argument) bool { return arg.name == name }) {
			diags = diags.Append(tfdiags.AttributeValue(
				tfdiags.Error,
				"Backend argument not available in Strand",
				fmt.Sprintf("Strand's %s backend is that of Terraform 1.8, which does not have the argument %q. "+
					"Remove the argument and run \"terraform init -reconfigure\", or use stock Terraform for this configuration.", b.name, name),
				cty.GetAttrPath(names[0]),
			))
		}
		return true, nil
	})
	return diags
}

// ignoredVariables only warns, because the cloud's provider reads the same variables.
func (b *stockShaped) ignoredVariables() (diags tfdiags.Diagnostics) {
	for _, arg := range b.missing {
		if os.Getenv(arg.env) != "" {
			diags = diags.Append(tfdiags.Sourceless(
				tfdiags.Warning,
				"Backend setting not available in Strand",
				fmt.Sprintf("The environment variable %s has no effect on Strand's %s backend, which does not have the argument %q.", arg.env, b.name, arg.name),
			))
		}
	}
	return diags
}
