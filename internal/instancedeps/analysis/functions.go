package analysis

import (
	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty/function"

	"github.com/hashicorp/terraform/internal/addrs"
	"github.com/hashicorp/terraform/internal/configs"
	"github.com/hashicorp/terraform/internal/lang"
)

// unrecordedFunctions keeps the analysis from having any effect on the run. The plan
// remembers what each file and provider function returned, and the apply fails if
// that changes. So the analysis records its own calls where the plan does not look.
type unrecordedFunctions struct {
	results *lang.FunctionResults
	// overrides has the functions that the analysis calls in place of the run's.
	overrides map[overrideKey]map[string]function.Function
}

// overrideKey has the module, since each has its own providers' functions.
type overrideKey struct {
	module *configs.Config
	later  bool
}

// EvalContext implements [provenance.Env]. Where Terraform has read a file already,
// the analysis is given the same content.
func (e *moduleEnv) EvalContext(refs []*addrs.Reference, later bool) *hcl.EvalContext {
	overrides, key := e.analysis.functions.overrides, overrideKey{e.config, later}
	if overrides[key] == nil && later {
		overrides[key] = e.scope.UnknownFunctions()
	} else if overrides[key] == nil {
		overrides[key] = e.scope.RecallingFunctions(e.analysis.walk.FunctionResults())
	}
	scope := e.scope
	if view := e.analysis.view; view != nil && len(refs) > 0 {
		scope = view.Scope(e.addr)
	}
	ctx, _ := scope.EvalContext(refs)
	ctx = ctx.NewChild()
	ctx.Functions = overrides[key]
	return ctx
}
