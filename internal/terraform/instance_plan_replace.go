package terraform

import (
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/hashicorp/terraform/internal/addrs"
	"github.com/hashicorp/terraform/internal/configs"
	"github.com/hashicorp/terraform/internal/instancedeps/planned"
	"github.com/hashicorp/terraform/internal/plans"
	"github.com/hashicorp/terraform/internal/tfdiags"
)

// refuseInstanceArguments is for callers that plan without a mode. They keep no
// records, so they could neither compare a value nor remember what is owed.
func refuseInstanceArguments(config *configs.Config) (diags tfdiags.Diagnostics) {
	config.EachManagedResource(func(resource *configs.Resource) {
		beyondStock := slices.ContainsFunc(resource.TriggersReplacement, func(expr hcl.Expression) bool {
			ref, diags := evalReplaceTriggeredByExpr(expr, InstanceKeyEvalData{CountIndex: cty.Zero, EachKey: cty.StringVal("")})
			if diags.HasErrors() {
				return true
			}
			_, isResource := ref.Resource()
			return !isResource
		})
		if beyondStock || resource.Managed.ReplaceOnChange != nil || resource.Managed.ReplaceDependents != nil || resource.Managed.MaxParallel != nil {
			diags = diags.Append(&hcl.Diagnostic{
				Severity: hcl.DiagError,
				Summary:  "Unsupported lifecycle argument",
				Detail:   "This kind of run does not track instances, so it supports none of max_parallel, replace_on_change and replace_dependents, and replace_triggered_by only with resources, each.key and count.index.",
				Subject:  resource.DeclRange.Ptr(),
			})
		}
	})
	return diags
}

// watchedValue evaluates replace_on_change. It is cty.NilVal without the argument.
func watchedValue(ctx EvalContext, n *NodeAbstractResourceInstance) (cty.Value, tfdiags.Diagnostics) {
	if n.Config == nil || n.Config.Managed == nil || n.Config.Managed.ReplaceOnChange == nil {
		return cty.NilVal, nil
	}
	expr := n.Config.Managed.ReplaceOnChange
	data, _ := repetitionData(ctx, n.Config.ForEach, n.Addr.Resource.Key)
	val, diags := ctx.EvaluationScope(nil, nil, data).EvalExpr(expr, cty.DynamicPseudoType)
	if !diags.HasErrors() {
		diags = diags.Append(refuseEphemeralDigest(val, expr))
	}
	if diags.HasErrors() {
		return cty.DynamicVal, diags
	}
	return val, diags
}

// compareDigest applies replace_on_change.
func (r *planRun) compareDigest(ctx *BuiltinEvalContext, n *NodeAbstractResourceInstance, o *planned.Outcome) tfdiags.Diagnostics {
	val, diags := watchedValue(ctx, n)
	if !diags.HasErrors() {
		r.cascades.CompareDigest(o, val)
	}
	return diags
}

// forceReplacement has the vertex replace its instance or not, in place of stock's
// own look at -replace and replace_triggered_by.
func (r *planRun) forceReplacement(n *NodePlannableResourceInstance, o *planned.Outcome) {
	n.forceReplace = nil
	if n.Config != nil {
		n.Config.TriggersReplacement = nil // the vertex has a copy
	}
	if len(o.Replacements) > 0 || r.selection.Replaces(n.Addr) || r.approved().StillReplaces(n.Addr, r.input) {
		n.forceReplace = []addrs.AbsResourceInstance{n.Addr}
	}
}

// finishCascades gives stock's error for each replacement that prevent_destroy forbids.
func (r *planRun) finishCascades(changes *plans.Changes) (diags tfdiags.Diagnostics) {
	for _, o := range r.cascades.Finish(changes) {
		n := NewNodeAbstractResourceInstance(o.Addr)
		n.Config = o.Config
		diags = diags.Append(n.checkPreventDestroy(&plans.ResourceInstanceChange{Change: plans.Change{Action: plans.DeleteThenCreate}}))
	}
	return diags
}
