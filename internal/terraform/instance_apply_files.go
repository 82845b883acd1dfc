package terraform

import (
	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"

	"github.com/hashicorp/terraform/internal/configs"
	"github.com/hashicorp/terraform/internal/tfdiags"
)

// In a knot, the vertex of a named value comes after the operations that read it. If one part
// of it reads a file, an operation that takes only another part must not read that file, which
// may be yet to be written. So it first tries with every such call unknown.

// readNoFileIfPossible has an operation's context leave those calls unknown, if the instance can do without them.
func (r *applyRun) readNoFileIfPossible(ctx *BuiltinEvalContext, op *operation, block *configs.Resource) {
	n := op.creator.NodeAbstractResourceInstance
	if !r.filesInKnots || !ctx.reader.readsFiles || r.trialOf(n, block, op.Action).readsOutside {
		return
	}
	without := *ctx
	without.reader.filesUnknown, without.reader.cache = true, &valueCache{}
	r.pickForInstance(&without, n)
	if r.canStart(&without, n, true, block, op.Action, func() (cty.Value, tfdiags.Diagnostics) { return trialArguments(&without, n) }) {
		ctx.reader.filesUnknown, ctx.reader.cache = true, without.reader.cache
	}
}

// withoutFiles is an expression whose [outsideCalls] give an unknown value.
type withoutFiles struct{ hcl.Expression }

var unknownResult = function.New(&function.Spec{
	VarParam: &function.Parameter{Type: cty.DynamicPseudoType, AllowNull: true},
	Type:     function.StaticReturnType(cty.DynamicPseudoType),
	Impl:     func([]cty.Value, cty.Type) (cty.Value, error) { return cty.DynamicVal, nil },
})

func (e withoutFiles) Value(ctx *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	inner := ctx.NewChild()
	inner.Functions = map[string]function.Function{}
	for _, call := range outsideCalls(e.Expression) {
		inner.Functions[call.Name] = unknownResult
	}
	return e.Expression.Value(inner)
}
