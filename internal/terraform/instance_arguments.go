package terraform

import (
	"fmt"
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/hashicorp/terraform/internal/addrs"
	"github.com/hashicorp/terraform/internal/configs"
	"github.com/hashicorp/terraform/internal/instances"
	"github.com/hashicorp/terraform/internal/lang/langrefs"
	"github.com/hashicorp/terraform/internal/lang/marks"
	"github.com/hashicorp/terraform/internal/tfdiags"
)

// This file gives the graph the references in the meta-arguments that stock
// lacks, and checks those arguments in the validate walk.

// metaArgumentReferences leaves out replace_dependents, which names what comes
// after the resource: an edge for it would close a cycle.
func metaArgumentReferences(config *configs.Resource) []*addrs.Reference {
	refs := dependsOnKeyReferences(config.DependsOnKeyed)
	if config.Managed != nil {
		for _, expr := range []hcl.Expression{config.Managed.ReplaceOnChange, config.Managed.MaxParallel} {
			more, _ := langrefs.ReferencesInExpr(addrs.ParseRef, expr)
			refs = append(refs, more...)
		}
	}
	return refs
}

func dependsOnKeyReferences(keyed map[int]hcl.Expression) (refs []*addrs.Reference) {
	for _, i := range slices.Sorted(maps.Keys(keyed)) {
		refs = append(refs, keyReferences(keyed[i])...)
	}
	return refs
}

// keyReferences lists the references in an entry, but for that to the collection it picks from.
func keyReferences(entry hcl.Expression) []*addrs.Reference {
	refs, _ := langrefs.ReferencesInExpr(addrs.ParseRef, entry)
	if loop, ok := entry.(*hclsyntax.ForExpr); ok {
		entry = loop.ValExpr
	}
	collection, _ := configs.SplitKeyedReference(entry)
	return slices.DeleteFunc(refs, func(ref *addrs.Reference) bool {
		return collection == nil || ref.SourceRange.ToHCL().Overlaps(collection.SourceRange())
	})
}

func (n *NodeValidatableResource) validateMetaArguments(ctx EvalContext) tfdiags.Diagnostics {
	config := n.Config
	v := newArgumentValidator(ctx, config.Count, config.ForEach)
	diags := v.keyedDependsOn(config.DependsOn, config.DependsOnKeyed)

	refs := metaArgumentReferences(config)
	for _, trigger := range config.TriggersReplacement {
		diags = diags.Append(v.trigger(trigger))
		refs = append(refs, keyReferences(trigger)...)
	}
	for _, ref := range refs {
		if resource, ok := ref.Resource(); ok && resource.Equal(config.Addr()) && config.Count == nil && config.ForEach == nil {
			return diags.Append(&hcl.Diagnostic{
				Severity: hcl.DiagError,
				Summary:  "Self-referential block",
				Detail:   fmt.Sprintf("Configuration for %s may not refer to itself.", resource),
				Subject:  ref.SourceRange.ToHCL().Ptr(),
			})
		}
	}

	if config.Managed != nil && config.Managed.ReplaceOnChange != nil {
		diags = diags.Append(v.replaceOnChange(config.Managed.ReplaceOnChange))
	}
	if expr := maxParallelOf(config); expr != nil {
		_, moreDiags := evaluateMaxParallel(ctx, expr)
		diags = diags.Append(moreDiags)
	}
	return diags
}

func (n *nodeValidateModule) validateMetaArguments(ctx EvalContext) tfdiags.Diagnostics {
	call := n.ModuleCall
	return newArgumentValidator(ctx, call.Count, call.ForEach).keyedDependsOn(call.DependsOn, call.DependsOnKeyed)
}

// argumentValidator evaluates the expressions of one block for an instance
// whose key is unknown.
type argumentValidator struct {
	ctx     EvalContext
	keyData instances.RepetitionData
}

func newArgumentValidator(ctx EvalContext, count, forEach hcl.Expression) argumentValidator {
	switch {
	case count != nil:
		return argumentValidator{ctx, instances.UnknownCountRepetitionData}
	case forEach != nil:
		return argumentValidator{ctx, instances.UnknownForEachRepetitionData(cty.DynamicPseudoType)}
	default:
		return argumentValidator{ctx, EvalDataForNoInstanceKey}
	}
}

func (v argumentValidator) evaluate(expr hcl.Expression) (cty.Value, tfdiags.Diagnostics) {
	return v.ctx.EvaluationScope(nil, nil, v.keyData).EvalExpr(expr, cty.DynamicPseudoType)
}

func (v argumentValidator) keyedDependsOn(collections []hcl.Traversal, keyed map[int]hcl.Expression) (diags tfdiags.Diagnostics) {
	for _, i := range slices.Sorted(maps.Keys(keyed)) {
		// Stock reports a bad collection, and once is enough.
		if !validateDependsOn(v.ctx, collections[i:i+1]).HasErrors() {
			_, entryDiags := v.evaluate(keyed[i])
			diags = diags.Append(entryDiags)
		}
	}
	return diags
}

func (v argumentValidator) trigger(entry hcl.Expression) tfdiags.Diagnostics {
	root, keys := configs.SplitKeyedReference(entry)
	if root == nil {
		return nil // stock refuses it only when an instance is planned
	}
	ref, diags := addrs.ParseRef(root)
	if diags.HasErrors() {
		return diags
	}

	exprs := []hcl.Expression{entry}
	if _, ok := ref.Resource(); ok {
		// Stock takes any path below a resource, even one that lacks a key.
		resource := root[:len(root)-len(ref.Remaining)]
		if instance, ok := ref.Subject.(addrs.ResourceInstance); ok && instance.Key != addrs.NoKey {
			resource = resource[:len(resource)-1]
		}
		exprs = append(keys, &hclsyntax.ScopeTraversalExpr{Traversal: resource, SrcRange: resource.SourceRange()})
	}
	for _, expr := range exprs {
		_, exprDiags := v.evaluate(expr)
		diags = diags.Append(exprDiags)
	}
	return diags
}

func (v argumentValidator) replaceOnChange(expr hcl.Expression) tfdiags.Diagnostics {
	value, diags := v.evaluate(expr)
	if diags.HasErrors() {
		return diags
	}
	return diags.Append(refuseEphemeralDigest(value, expr))
}

// refuseEphemeralDigest checks the value of a replace_on_change argument.
func refuseEphemeralDigest(value cty.Value, expr hcl.Expression) (diags tfdiags.Diagnostics) {
	if !marks.Contains(value, marks.Ephemeral) {
		return nil
	}
	return diags.Append(&hcl.Diagnostic{
		Severity: hcl.DiagError,
		Summary:  "Invalid use of ephemeral value",
		Detail:   "The value of replace_on_change cannot be ephemeral, because a digest of it is stored in the state, from which a guessable secret could be recovered.",
		Subject:  expr.Range().Ptr(),
	})
}
