package terraform

import (
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/hashicorp/terraform/internal/addrs"
	"github.com/hashicorp/terraform/internal/instancedeps"
	"github.com/hashicorp/terraform/internal/lang/ephemeral"
	"github.com/hashicorp/terraform/internal/lang/marks"
	"github.com/hashicorp/terraform/internal/lang/provenance"
	"github.com/hashicorp/terraform/internal/plans/objchange"
	ephemeralresources "github.com/hashicorp/terraform/internal/resources/ephemeral"
	"github.com/hashicorp/terraform/internal/states"
	"github.com/hashicorp/terraform/internal/tfdiags"
)

// An instance that is excluded, deferred or has failed gets no plan from its
// provider. Others still read it, if only as an element of a list from which they
// pick a sibling. What they read is its stand-in.
//
// A stand-in must hold no known value that the full plan would give differently,
// or a selection would make changes that the full plan does not have. So it is the
// object in the state, with each part unknown that the full plan might change.
// Whoever that part could affect then depends on the instance, and is held too.

// standIn gives its stand-in to an instance that was not planned.
func (r *planRun) standIn(ctx *BuiltinEvalContext, block *plannedBlock, o *outcome) {
	n := o.node
	if n.Schema == nil || n.Config == nil || !r.tolerant() {
		return
	}
	if n.Addr.Resource.Resource.Mode == addrs.EphemeralResourceMode {
		registerUnopened(ctx, n)
		return
	}
	schema, obj := n.Schema.Body, r.inputObject(n.Addr, addrs.NotDeposed)
	o.value = cty.UnknownVal(schema.ImpliedType())
	prior, decoded := decodeObject(ctx.Evaluator, n.Addr, obj)
	// Of an object that awaits a schema upgrade, nothing can be told.
	if config, ok := evaluateArguments(ctx, n); ok && (decoded || obj == nil) {
		config, paths := config.UnmarkDeepWithPaths()
		config = ephemeral.StripWriteOnlyAttributes(config, schema)
		val := objchange.PlannedDataResourceObject(schema, config)
		if decoded {
			stored, _ := prior.UnmarkDeep()
			kept, changes := unknownWhereDifferent(stored, proposedUpdate(n, stored, config))
			matches := kept.IsWhollyKnown()
			if matches && o.standing.excluded {
				r.prove(ctx, block, o, prior)
			}
			if changes || r.wouldReplace(ctx, o, obj) {
				kept, _ = unknownWhereDifferent(stored, val)
			} else {
				o.asStored = matches && o.standing.excluded
			}
			val = kept
		}
		o.value = marks.MarkPaths(val.MarkWithPaths(marks.RemoveAll(paths, marks.Ephemeral)), marks.Sensitive, schema.SensitivePaths(val, nil))
	}
	if decoded && !r.plansChanges() {
		o.value = prior
	}
	writeStandIn(ctx, n, o.value)
	if o.deferredChange != nil {
		o.deferredChange.Change = standInChange(n, prior, o.value)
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
func (r *planRun) wouldReplace(ctx *BuiltinEvalContext, o *outcome, obj *states.ResourceInstanceObjectSrc) bool {
	if o.standing.excluded && r.plansChanges() {
		_ = r.compareDigest(ctx, o) // an excluded instance reports no errors
	}
	return obj.Status == states.ObjectTainted || len(o.replacements) > 0 || r.selection.replaces(o.node.Addr)
}

// unknownWhereDifferent returns proposed, with each part unknown that is not as
// in stored. It also reports whether any such part has a value. One that is null
// need not be a change, since many providers store a default for what is not set.
func unknownWhereDifferent(stored, proposed cty.Value) (val cty.Value, changes bool) {
	ty := proposed.Type()
	switch {
	case stored.RawEquals(proposed):
		return stored, false
	case !sameParts(stored, proposed):
		return cty.UnknownVal(ty), !proposed.IsNull()
	}
	var list []cty.Value
	named := map[string]cty.Value{}
	for was, is := stored.ElementIterator(), proposed.ElementIterator(); was.Next() && is.Next(); {
		_, old := was.Element()
		key, part := is.Element()
		part, differs := unknownWhereDifferent(old, part)
		if changes, list = changes || differs, append(list, part); key.Type() == cty.String {
			named[key.AsString()] = part
		}
	}
	switch {
	case ty.IsObjectType():
		return cty.ObjectVal(named), changes
	case ty.IsMapType():
		return cty.MapVal(named), changes
	case ty.IsListType():
		return cty.ListVal(list), changes
	}
	return cty.TupleVal(list), changes
}

// sameParts reports whether two values have the same keys or positions, and at least one.
func sameParts(a, b cty.Value) bool {
	keys := func(val cty.Value) (keys []cty.Value) {
		if val.IsKnown() && !val.IsNull() && val.CanIterateElements() && !val.Type().IsSetType() {
			for it := val.ElementIterator(); it.Next(); {
				key, _ := it.Element()
				keys = append(keys, key)
			}
		}
		return keys
	}
	// The elements of a list or map must keep one type.
	compatible := a.Type().Equals(b.Type()) || (!a.Type().IsCollectionType() && !b.Type().IsCollectionType())
	own := keys(a)
	return compatible && len(own) > 0 && slices.EqualFunc(own, keys(b), cty.Value.RawEquals)
}

// excuse drops the errors of a local, variable or module output that reads a
// stand-in with unknown parts. They may be the stand-in's doing: a list(any), for
// one, takes no element of unknown type beside others. The value is then unknown,
// and all its readers are held. The caller holds the mutex.
func (r *planRun) excuse(ctx *BuiltinEvalContext, v GraphNodeExecutable, diags tfdiags.Diagnostics) tfdiags.Diagnostics {
	if len(r.selection.Excludes) == 0 {
		return diags
	}
	var addr instancedeps.Addr
	var value *provenance.Value
	switch n := v.(type) {
	case *NodeLocal:
		addr, value = instancedeps.LocalAddr(n.Addr), r.module(n.Addr.Module).Resolve(n.Addr.LocalValue)
	case *nodeModuleVariable:
		if !ctx.NamedValues().HasInputVariableValue(n.Addr) {
			ctx.NamedValues().SetInputVariableValue(n.Addr, cty.DynamicVal)
		}
		addr, value = instancedeps.VariableAddr(n.Addr), r.module(n.Addr.Module).Resolve(n.Addr.Variable)
	case *NodeApplyableOutput:
		if !ctx.NamedValues().HasOutputValue(n.Addr) && !n.Addr.Module.IsRoot() {
			ctx.NamedValues().SetOutputValue(n.Addr, cty.DynamicVal)
		}
		addr, value = instancedeps.OutputAddr(n.Addr), r.module(n.Addr.Module).output(n.Addr.OutputValue.Name)
	default:
		return diags
	}
	r.addNeeds(addr, value.All().As(instancedeps.Order))
	isInstance := func(a instancedeps.Addr) bool { return a.Kind == instancedeps.Instance }
	needs := func(a instancedeps.Addr) []instancedeps.Addr { return r.node(a).Dependencies() }
	if slices.ContainsFunc(instancedeps.Neighbours(needs, addr, isInstance), func(instance instancedeps.Addr) bool {
		o := r.outcomes[instance]
		return o != nil && o.standing.excluded && !o.asStored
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

// writeStandIn puts a value where evaluation finds it. The plan's working state
// is thrown away, and an encoded object keeps its value, unknowns and all.
func writeStandIn(ctx *BuiltinEvalContext, n *NodeAbstractResourceInstance, val cty.Value) {
	if n.Schema == nil || val == cty.NilVal || n.Addr.Resource.Resource.Mode == addrs.EphemeralResourceMode {
		return
	}
	obj := &states.ResourceInstanceObject{Value: val, Status: states.ObjectReady}
	src, err := obj.Encode(*n.Schema)
	if err != nil {
		src = &states.ResourceInstanceObjectSrc{Status: states.ObjectPlanned} // reads as unknown
	}
	ctx.State().SetResourceInstanceCurrent(n.Addr, src, n.ResolvedProvider)
}

// registerUnopened makes an ephemeral instance read as unknown, where it would
// otherwise have "expired".
func registerUnopened(ctx *BuiltinEvalContext, n *NodeAbstractResourceInstance) {
	if val, _ := ctx.EphemeralResources().InstanceValue(n.Addr); !val.IsKnown() {
		ctx.EphemeralResources().RegisterInstance(ctx.StopCtx(), n.Addr, ephemeralresources.ResourceInstanceRegistration{
			Value: cty.DynamicVal.Mark(marks.Ephemeral), ConfigBody: n.Config.Config,
		})
	}
}
