package terraform

import (
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/hashicorp/terraform/internal/addrs"
	"github.com/hashicorp/terraform/internal/configs"
	"github.com/hashicorp/terraform/internal/instancedeps"
	"github.com/hashicorp/terraform/internal/instancedeps/planned"
	"github.com/hashicorp/terraform/internal/lang/ephemeral"
	"github.com/hashicorp/terraform/internal/lang/marks"
	"github.com/hashicorp/terraform/internal/plans/objchange"
	ephemeralresources "github.com/hashicorp/terraform/internal/resources/ephemeral"
	"github.com/hashicorp/terraform/internal/states"
	"github.com/hashicorp/terraform/internal/tfdiags"
)

// standIn gives an instance that was not planned the value that others read of it.
// [planned.UnknownWhereDifferent] says what that must be.
func (r *planRun) standIn(ctx *BuiltinEvalContext, n *NodeAbstractResourceInstance, o *planned.Outcome) {
	if n.Schema == nil || n.Config == nil || !r.facts.MayLeaveOut() {
		return
	}
	if o.Mode() == addrs.EphemeralResourceMode {
		registerUnopened(ctx, n.Addr, n.Config)
		return
	}
	schema := n.Schema.Body
	o.Value = cty.UnknownVal(schema.ImpliedType())
	prior, decoded := r.facts.StoredValue(o)
	// Of an object that awaits a schema upgrade, nothing can be told.
	if config, ok := evaluateArguments(ctx, n); ok && (decoded || r.facts.Stored(o) == nil) {
		config, paths := config.UnmarkDeepWithPaths()
		config = ephemeral.StripWriteOnlyAttributes(config, schema)
		val := objchange.PlannedDataResourceObject(schema, config)
		if decoded {
			stored, _ := prior.UnmarkDeep()
			kept, changes := planned.UnknownWhereDifferent(stored, proposedUpdate(n, stored, config))
			matches := kept.IsWhollyKnown() && o.Blockers.Excluded
			if matches {
				r.markUnchanged(ctx, n, o, prior)
			}
			if changes || r.wouldReplace(ctx, n, o) {
				kept, _ = planned.UnknownWhereDifferent(stored, val)
			} else {
				o.AsStored = matches
			}
			val = kept
		}
		o.Value = marks.MarkPaths(val.MarkWithPaths(marks.RemoveAll(paths, marks.Ephemeral)), marks.Sensitive, schema.SensitivePaths(val, nil))
	}
	if decoded && !r.facts.PlansChanges() {
		o.Value = prior
	}
	writeStandIn(ctx, o)
	if o.DeferredChange != nil {
		o.DeferredChange.Change = o.UnplannedChange(prior, o.Value)
	}
}

// proposedUpdate returns what Terraform would propose to the provider for an
// object that stays: its configuration over its state, less what is ignored.
func proposedUpdate(n *NodeAbstractResourceInstance, stored, config cty.Value) cty.Value {
	if n.Config.Managed != nil {
		if kept, diags := n.processIgnoreChanges(stored, config, n.Schema.Body); !diags.HasErrors() {
			config = kept
		}
	}
	return objchange.ProposedNew(n.Schema.Body, stored, config)
}

// wouldReplace reports whether the full plan replaces an object whatever its arguments are.
func (r *planRun) wouldReplace(ctx *BuiltinEvalContext, n *NodeAbstractResourceInstance, o *planned.Outcome) bool {
	if o.Blockers.Excluded && r.facts.PlansChanges() {
		_ = r.compareDigest(ctx, n, o) // an excluded instance reports no errors
	}
	return r.facts.Stored(o).Status == states.ObjectTainted || len(o.Replacements) > 0 || r.selection.Replaces(o.Addr)
}

// excuse drops the errors of a local, variable or module output that reads a
// stand-in with unknown parts. They may be the stand-in's doing: a list(any), for
// one, takes no element of unknown type beside others. The value is then unknown,
// and all its readers are left out. The caller holds the mutex.
func (r *planRun) excuse(ctx *BuiltinEvalContext, v GraphNodeExecutable, diags tfdiags.Diagnostics) tfdiags.Diagnostics {
	if len(r.selection.Excludes) == 0 {
		return diags
	}
	var reads []instancedeps.Addr
	switch n := v.(type) {
	case *NodeLocal:
		reads = r.analysis.AddFailedValue(n.Addr.Module, n.Addr.LocalValue)
	case *nodeModuleVariable:
		if !ctx.NamedValues().HasInputVariableValue(n.Addr) {
			ctx.NamedValues().SetInputVariableValue(n.Addr, cty.DynamicVal)
		}
		reads = r.analysis.AddFailedValue(n.Addr.Module, n.Addr.Variable)
	case *NodeApplyableOutput:
		if !ctx.NamedValues().HasOutputValue(n.Addr) && !n.Addr.Module.IsRoot() {
			ctx.NamedValues().SetOutputValue(n.Addr, cty.DynamicVal)
		}
		reads = r.analysis.AddFailedValue(n.Addr.Module, n.Addr.OutputValue)
	}
	if slices.ContainsFunc(reads, func(instance instancedeps.Addr) bool {
		o := r.facts.Outcomes[instance]
		return o != nil && o.Blockers.Excluded && !o.AsStored
	}) {
		return nil
	}
	return diags
}

func evaluateArguments(ctx *BuiltinEvalContext, n *NodeAbstractResourceInstance) (cty.Value, bool) {
	data, ok := repetitionData(ctx, n.Config.ForEach, n.Addr.Resource.Key)
	if !ok {
		return cty.NilVal, false
	}
	val, _, diags := ctx.EvaluateBlock(n.Config.Config, n.Schema.Body, nil, data)
	return val, !diags.HasErrors()
}

// writeStandIn puts an outcome's value where evaluation finds it. The plan's working
// state is thrown away, and an encoded object keeps its value, unknowns and all.
func writeStandIn(ctx *BuiltinEvalContext, o *planned.Outcome) {
	if o.Schema == nil || o.Value == cty.NilVal || o.Mode() == addrs.EphemeralResourceMode {
		return
	}
	obj := &states.ResourceInstanceObject{Value: o.Value, Status: states.ObjectReady}
	src, err := obj.Encode(*o.Schema)
	if err != nil {
		src = &states.ResourceInstanceObjectSrc{Status: states.ObjectPlanned} // reads as unknown
	}
	ctx.State().SetResourceInstanceCurrent(o.Addr, src, o.Provider)
}

// registerUnopened makes an ephemeral instance read as unknown, where it would
// otherwise have "expired".
func registerUnopened(ctx *BuiltinEvalContext, addr addrs.AbsResourceInstance, config *configs.Resource) {
	if val, _ := ctx.EphemeralResources().InstanceValue(addr); !val.IsKnown() {
		ctx.EphemeralResources().RegisterInstance(ctx.StopCtx(), addr, ephemeralresources.ResourceInstanceRegistration{
			Value: cty.DynamicVal.Mark(marks.Ephemeral), ConfigBody: config.Config,
		})
	}
}
