package terraform

import (
	"sync"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/hashicorp/terraform/internal/addrs"
	"github.com/hashicorp/terraform/internal/configs"
	"github.com/hashicorp/terraform/internal/instancedeps"
	"github.com/hashicorp/terraform/internal/lang/bulk"
	"github.com/hashicorp/terraform/internal/lang/hoist"
	"github.com/hashicorp/terraform/internal/tfdiags"
)

// computedOnce has what a walk would otherwise work out again from the same values: for each
// instance, for each module instance, or both ahead of a vertex and in it. Unlike a
// [valueCache] it lasts for the whole walk, since it never holds what may have changed.
type computedOnce struct {
	// recall is made on first use, since an apply orders its tasks before the walk begins.
	recall     *hoist.Cache
	makeRecall sync.Once
	// ahead has a *hoist.Result for each local value that an apply has evaluated ahead of its vertex.
	ahead sync.Map
	// repeatable says of each expression whether its result may be kept there.
	repeatable memo[hcl.Expression, bool]
	// variables has the last *preparedVariable of each *configs.Variable.
	variables sync.Map
	// settled has each Block address whose instances will not change in this walk
	// any more, and resources the values of those that were read.
	settled   sync.Map
	resources memo[instancedeps.Addr, valueResult]
}

// recalling returns an equivalent of an expression, which may be nil, that remembers its costly parts.
func (b *walkBase) recalling(expr hcl.Expression) hcl.Expression {
	if b.readsOutside(hcl.UnwrapExpression(expr)) {
		return expr
	}
	b.once.makeRecall.Do(func() { b.once.recall = hoist.NewRecall() })
	return b.once.recall.Expr(expr)
}

// recallConditions does that for the conditions in an instance's own copy of its block.
func (b *walkBase) recallConditions(config *configs.Resource) {
	recalling := func(rules []*configs.CheckRule) (copies []*configs.CheckRule) {
		for _, rule := range rules {
			own := *rule
			own.Condition, copies = b.recalling(rule.Condition), append(copies, &own)
		}
		return copies
	}
	config.Preconditions, config.Postconditions = recalling(config.Preconditions), recalling(config.Postconditions)
}

type preparedVariable struct{ given, final cty.Value }

// prepareVariable is PrepareFinalInputVariableValue. It converts only once a collection that
// is passed to every instance of a module.
func prepareVariable(evalCtx EvalContext, addr addrs.AbsInputVariableInstance, given *InputValue, config *configs.Variable) (cty.Value, tfdiags.Diagnostics) {
	ctx, ok := evalCtx.(*BuiltinEvalContext)
	if !ok || !ctx.reader.active() {
		return PrepareFinalInputVariableValue(addr, given, config)
	}
	variables := &ctx.reader.interceptor.base().once.variables
	if last, ok := variables.Load(config); ok && bulk.Identical(last.(*preparedVariable).given, given.Value) {
		return last.(*preparedVariable).final, nil
	}
	final, diags := PrepareFinalInputVariableValue(addr, given, config)
	if len(diags) == 0 {
		variables.Store(config, &preparedVariable{given.Value, final})
	}
	return final, diags
}

// settledValue returns the value of a resource that will not change any more. It is false for
// any other, and where there is an error, which must point at its reader.
func (c *computedOnce) settledValue(addr addrs.AbsResource, compute func() (cty.Value, tfdiags.Diagnostics)) (cty.Value, bool) {
	if _, settled := c.settled.Load(instancedeps.BlockAddr(addr.Config())); !settled {
		return cty.NilVal, false
	}
	result := c.resources.get(instancedeps.ResourceAddr(addr), func() (result valueResult) {
		result.val, result.diags = compute()
		return result
	})
	return result.val, len(result.diags) == 0
}
