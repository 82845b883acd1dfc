package terraform

import (
	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/hashicorp/terraform/internal/addrs"
	"github.com/hashicorp/terraform/internal/configs"
	"github.com/hashicorp/terraform/internal/dag"
	"github.com/hashicorp/terraform/internal/instances"
	"github.com/hashicorp/terraform/internal/lang"
	"github.com/hashicorp/terraform/internal/lang/provenance"
	"github.com/hashicorp/terraform/internal/namedvals"
	"github.com/hashicorp/terraform/internal/tfdiags"
)

// analyseVertex puts into the table whatever, besides instances and providers, the
// apply may have to skip. The caller holds the mutex.
func (r *planRun) analyseVertex(v GraphNodeExecutable) tfdiags.Diagnostics {
	switch n := v.(type) {
	case *nodeExpandModule:
		if len(n.ModuleCall.DependsOnKeyed) > 0 {
			return r.analysis.CheckCall(n.Addr)
		}
	case *nodeVariableValidation:
		if len(n.rules) > 0 {
			r.analysis.AddValidations(n.configAddr)
		}
	case *NodeApplyableOutput:
		r.analysis.AddOutput(n.Addr, n.Config, func() []addrs.ConfigResource {
			return blocksAmong(r.graph.Ancestors(verticesWhere(r.graph, func(v dag.Vertex) bool {
				output, ok := v.(*nodeExpandOutput)
				return ok && output.Module.IsRoot() && output.Addr == n.Addr.OutputValue
			})...))
		})
	case *nodeCheckAssert:
		r.analysis.AddCheck(n.addr, n.config)
	}
	return nil
}

// analysisWalk implements [analysis.Walk].
type analysisWalk struct{ run *planRun }

func (w analysisWalk) Expander() *instances.Expander          { return w.run.walker.InstanceExpander }
func (w analysisWalk) NamedValues() *namedvals.State          { return w.run.walker.NamedValues }
func (w analysisWalk) FunctionResults() *lang.FunctionResults { return w.run.walker.functionResults }

func (w analysisWalk) Scope(module addrs.ModuleInstance, results *lang.FunctionResults) *lang.Scope {
	ctx := moduleContext(w.run.rootContext(), module)
	ctx.FunctionResults, ctx.reader.evaluatedOnly = results, true
	scope := ctx.EvaluationScope(nil, nil, EvalDataForNoInstanceKey)
	scope.FunctionResults = results
	return scope
}

func (w analysisWalk) IsOverridden(module addrs.ModuleInstance) bool {
	overrides := w.run.walker.Overrides
	return !overrides.Empty() && overrides.IsOverridden(module)
}

func (w analysisWalk) Argument(module addrs.Module, name string) hcl.Expression {
	if n := w.run.variables[addrs.InputVariable{Name: name}.InModule(module).String()]; n != nil {
		return n.Expr
	}
	// Targets cut away the vertex of a variable that nothing reads. Its argument can still pick.
	if module.IsRoot() {
		return nil
	}
	call := w.run.config.Descendant(module.Parent()).Module.ModuleCalls[module[len(module)-1]]
	if content, _, _ := call.Config.PartialContent(&hcl.BodySchema{Attributes: []hcl.AttributeSchema{{Name: name}}}); content.Attributes[name] != nil {
		return content.Attributes[name].Expr
	}
	return nil
}

func (analysisWalk) Convert(addr addrs.AbsInputVariableInstance, given cty.Value, config *configs.Variable) (cty.Value, tfdiags.Diagnostics) {
	return PrepareFinalInputVariableValue(addr, &InputValue{Value: given, SourceType: ValueFromConfig}, config)
}

func (analysisWalk) ImportTarget(config *configs.Import, each instances.RepetitionData) (addrs.AbsResourceInstance, tfdiags.Diagnostics) {
	return evalImportToExpression(config.To, each)
}

func (w analysisWalk) References(block addrs.ConfigResource) []*addrs.Reference {
	return w.run.block(block).vertex.References()
}

func (w analysisWalk) Provisioners(block addrs.ConfigResource) []*provenance.Body {
	return createTimeBodies(w.run.block(block).vertex.NodeAbstractResource)
}
