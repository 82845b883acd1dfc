package terraform

import (
	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty/function"

	"github.com/hashicorp/terraform/internal/addrs"
	"github.com/hashicorp/terraform/internal/configs"
	"github.com/hashicorp/terraform/internal/lang"
)

// analysisFunctions keeps the analysis from having any effect on the run. The plan
// remembers what each file and provider function returned, and the apply fails if
// that changes. So the analysis records its own calls where the plan does not look.
type analysisFunctions struct {
	results  *lang.FunctionResults
	standIns map[standInKey]map[string]function.Function
}

// standInKey tells apart modules, each of which has its own providers' functions.
type standInKey struct {
	module *configs.Config
	later  bool
}

// unrecordedScope returns a module instance's scope for the analysis.
func (r *planRun) unrecordedScope(ctx *BuiltinEvalContext) *lang.Scope {
	if r.functions.results == nil {
		r.functions = analysisFunctions{lang.NewFunctionResultsTable(nil), map[standInKey]map[string]function.Function{}}
	}
	own := *ctx
	own.FunctionResults = r.functions.results
	scope := own.EvaluationScope(nil, nil, EvalDataForNoInstanceKey)
	scope.FunctionResults = r.functions.results
	return scope
}

// EvalContext implements [provenance.Env]. Where Terraform has read a file already,
// the analysis is given the same content.
func (e *moduleEnv) EvalContext(refs []*addrs.Reference, later bool) *hcl.EvalContext {
	standIns, key := e.run.functions.standIns, standInKey{e.config, later}
	if standIns[key] == nil && later {
		standIns[key] = e.scope.UnknownFunctions()
	} else if standIns[key] == nil {
		standIns[key] = e.scope.RecallingFunctions(e.ctx.FunctionResults)
	}
	ctx, _ := e.scope.EvalContext(refs)
	ctx = ctx.NewChild()
	ctx.Functions = standIns[key]
	return ctx
}
