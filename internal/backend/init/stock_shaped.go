package init

import (
	"fmt"
	"slices"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"github.com/hashicorp/terraform/internal/backend"
	"github.com/hashicorp/terraform/internal/configs/configschema"
	"github.com/hashicorp/terraform/internal/tfdiags"
)

// difference is how stock's schema for a backend differs from that of our older code.
type difference struct {
	removed      []string // arguments that stock no longer has
	singleBlocks []string // a list of at most one block here, a single block in stock
	// check, if not nil, refuses the values that stock refuses.
	check func(config cty.Value) tfdiags.Diagnostics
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
	return b.Backend.Configure(older)
}

// older converts a configuration to the older schema, if that loses nothing.
func (b *stockShaped) older(config cty.Value) (_ cty.Value, diags tfdiags.Diagnostics) {
	if b.check != nil && !config.IsNull() {
		diags = b.check(config)
	}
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
