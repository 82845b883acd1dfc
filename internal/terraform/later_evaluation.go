package terraform

import (
	"maps"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/hashicorp/terraform/internal/addrs"
	"github.com/hashicorp/terraform/internal/configs"
	"github.com/hashicorp/terraform/internal/tfdiags"
)

// This file has a walk do what it does in Terraform 1.15.

// readingFilesAfresh returns the context for a provider block. A file that is read right
// there, such as a token, may change between plan and apply.
func readingFilesAfresh(evalCtx EvalContext) EvalContext {
	ctx, ok := evalCtx.(*BuiltinEvalContext)
	if !ok {
		return evalCtx
	}
	own := *ctx
	own.reader.filesMayChange = true
	return &own
}

// warnOfDeprecatedInputs has a warning for each deprecated root variable that is given a value.
func warnOfDeprecatedInputs(variables map[string]*configs.Variable, given InputValues) (diags tfdiags.Diagnostics) {
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		if deprecated, input := variables[name].Deprecated, given[name]; deprecated != nil && input != nil && input.Value != cty.NilVal && !input.Value.IsNull() {
			diags = diags.Append(deprecated.Warning(deprecated.Range))
		}
	}
	return diags
}

// ephemeralOutput returns a root output for a test's assertion. The state never has it.
func (d *evaluationStateData) ephemeralOutput(addr addrs.OutputValue) cty.Value {
	if abs := addr.Absolute(d.ModulePath); d.Evaluator.NamedValues.HasOutputValue(abs) {
		return d.Evaluator.NamedValues.GetOutputValue(abs)
	}
	return cty.NullVal(cty.DynamicPseudoType)
}

// unprotected returns a copy of a managed resource's block, which may be nil, without prevent_destroy.
func unprotected(config *configs.Resource) *configs.Resource {
	if config == nil || config.Managed == nil {
		return config
	}
	own, managed := *config, *config.Managed
	own.Managed, managed.PreventDestroy = &managed, false
	return &own
}
