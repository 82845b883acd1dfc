package terraform

import (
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
	prior := r.findStandIn(ctx, n, o)
	// The apply must read it as those did that were planned beside its sketch.
	if reading, _ := r.facts.Progress.Get(instancedeps.InstanceAddr(o.Addr)); o.Unneeded && reading.Sketch != nil {
		o.Value = reading.Value
	}
	writeStandIn(ctx, o)
	if o.DeferredChange != nil {
		o.DeferredChange.Change = o.UnplannedChange(prior, o.Value)
	}
}

// findStandIn sets the value of an outcome, and returns that of its object, which may be cty.NilVal.
func (r *planRun) findStandIn(ctx *BuiltinEvalContext, n *NodeAbstractResourceInstance, o *planned.Outcome) cty.Value {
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
			matches := kept.IsWhollyKnown() && r.facts.AsExcluded(o.Blockers)
			if matches {
				r.markUnchanged(ctx, n, o, prior)
			}
			if changes || r.wouldReplace(ctx, n, o) {
				kept, _ = planned.UnknownWhereDifferent(stored, val)
			} else if o.Unneeded && o.Blockers.None() {
				kept, o.AsStored = stored, true // as stock reads an instance that no target needs
			} else {
				o.AsStored = matches
			}
			val = kept
		}
		o.Value = marks.MarkPaths(val.MarkWithPaths(marks.RemoveAll(paths, marks.Ephemeral)), marks.Sensitive, schema.SensitivePaths(val, nil))
	}
	if decoded && !r.facts.PlansChanges() {
		o.Value, o.AsStored = prior, o.AsStored || (o.Unneeded && o.Blockers.None())
	}
	return prior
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
	if (o.Unneeded || r.facts.AsExcluded(o.Blockers)) && r.facts.PlansChanges() {
		_ = r.compareDigest(ctx, n, o) // an excluded instance reports no errors
	}
	return r.facts.Stored(o).Status == states.ObjectTainted || len(o.Replacements) > 0 || r.selection.Replaces(o.Addr)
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
