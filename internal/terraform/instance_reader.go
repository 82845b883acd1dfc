package terraform

import (
	"cmp"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/hashicorp/terraform/internal/addrs"
	"github.com/hashicorp/terraform/internal/configs"
	"github.com/hashicorp/terraform/internal/instancedeps"
	"github.com/hashicorp/terraform/internal/instancedeps/analysis"
	"github.com/hashicorp/terraform/internal/lang"
	"github.com/hashicorp/terraform/internal/lang/marks"
	"github.com/hashicorp/terraform/internal/states"
	"github.com/hashicorp/terraform/internal/tfdiags"
)

// instanceReader says how one evaluation context reads values. The zero value
// reads as stock does.
type instanceReader struct {
	interceptor walkInterceptor
	// cache is nil where nothing may be cached.
	cache *valueCache
	// operation is the create or update that is evaluating, at apply time.
	operation *operation
	// onDemand is set for a task that may run ahead of the vertices of named values,
	// and so evaluates those for itself.
	onDemand bool
	// readsFiles lets such a task evaluate a value that reads a file too.
	readsFiles bool
	// filesUnknown has it take what it would read there to be unknown.
	filesUnknown bool
	// evaluatedOnly is set where no named value may be evaluated on demand, even in a knot.
	evaluatedOnly bool
	// view is set while package demand has the context evaluate.
	view *analysis.View
	// readWaits is set for a data source in a knot that must not be read in the plan.
	readWaits bool
	// earlyRead is set for a refresh that is made ahead of its vertex.
	earlyRead *earlyRead
	// inLoop is set while the context holds its cache's loopMu.
	inLoop bool
	// picked narrows some resources and module calls of the context's own module.
	picked picked
	// pure makes uuid, timestamp and bcrypt unknown. Only the vertex of a named
	// value may call them, so that all its readers see one result.
	pure bool
	// impure has them give a value even in a plan, for which every named value is evaluated anew.
	impure bool
	// filesMayChange keeps what file functions return from being remembered.
	filesMayChange bool
	// stockRepetition leaves count and for_each to stock.
	stockRepetition bool
}

func (r instanceReader) active() bool {
	return r.interceptor != nil && !r.interceptor.base().finished.Load()
}

// adaptScope makes a scope read through the context's interceptor.
func (ctx *BuiltinEvalContext) adaptScope(scope *lang.Scope, data *evaluationStateData) {
	if ctx.reader.filesMayChange || ctx.reader.impure {
		scope.FunctionResults = lang.NewFunctionResultsTable(nil)
	}
	if !ctx.reader.active() && !ctx.reader.plans() {
		return
	}
	// Whatever lies in a knot may come before the named values that it reads.
	if ctx.reader.active() && len(ctx.reader.interceptor.base().knots) > 0 && !ctx.reader.onDemand && !ctx.reader.evaluatedOnly {
		ahead := *ctx
		ahead.reader.onDemand, ahead.reader.readsFiles, ahead.reader.cache = true, true, cmp.Or(ctx.reader.cache, &valueCache{})
		ctx = &ahead
	}
	scope.Data = &instanceEvalData{evaluationStateData: data, ctx: ctx, self: scope.SelfAddr}
	scope.PureOnly = (scope.PureOnly || ctx.reader.pure) && !ctx.reader.impure
}

// instanceEvalData is the data of one scope, which one goroutine uses.
type instanceEvalData struct {
	*evaluationStateData
	ctx  *BuiltinEvalContext
	self addrs.Referenceable
	// refs are the references that the scope is about to resolve. They say how
	// much of a resource or module is wanted, which the getters are not told.
	refs []*addrs.Reference
}

func (d *instanceEvalData) StaticValidateReferences(refs []*addrs.Reference, self, source addrs.Referenceable) tfdiags.Diagnostics {
	d.refs = refs
	return d.evaluationStateData.StaticValidateReferences(refs, self, source)
}

func (d *instanceEvalData) cached(key instancedeps.Addr, compute func() (cty.Value, tfdiags.Diagnostics)) (cty.Value, tfdiags.Diagnostics) {
	if d.ctx.reader.cache == nil {
		return compute()
	}
	result := d.ctx.reader.cache.values.get(key, func() (result valueResult) {
		result.val, result.diags = compute()
		return result
	})
	return result.val, slices.Clip(result.diags)
}

func (d *instanceEvalData) GetResource(addr addrs.Resource, rng tfdiags.SourceRange) (cty.Value, tfdiags.Diagnostics) {
	reader, abs := d.ctx.reader, addr.Absolute(d.ModulePath)
	group := instancedeps.ResourceAddr(abs)
	switch {
	case !reader.active() && !reader.interceptor.keysUnknown(group):
		return d.evaluationStateData.GetResource(addr, rng)
	case addr.Mode == addrs.EphemeralResourceMode && ((reader.onDemand && !d.Evaluator.Instances.AllInstances().HasResource(abs)) || reader.interceptor.keysUnknown(group)):
		return cty.DynamicVal.Mark(marks.Ephemeral), nil
	case addr.Mode == addrs.EphemeralResourceMode:
		// An instance can expire, so stock is asked every time.
		return d.evaluationStateData.GetResource(addr, rng)
	case reader.interceptor.keysUnknown(group):
		return cty.DynamicVal, nil
	}
	whole := func() (cty.Value, tfdiags.Diagnostics) {
		if val, ok := reader.interceptor.resourceValue(abs); ok {
			return val, nil
		}
		val, diags := d.evaluationStateData.GetResource(addr, rng)
		return d.withoutRemovedKeys(abs, val), diags
	}
	if self, ok := d.self.(addrs.ResourceInstance); ok && self.Resource.Equal(addr) {
		if val, ok := d.ownResource(self.Absolute(d.ModulePath), whole); ok {
			return val, nil
		}
		return whole()
	}
	if pick := reader.picked[addr.String()]; pick != nil {
		if vals, ok := reader.interceptor.instanceValues(abs, pick.keys); ok {
			return narrowedValue(pick.keys, vals), nil
		}
	}
	if val, ok := reader.interceptor.base().once.settledValue(abs, whole); ok {
		return val, nil
	}
	return d.cached(group, whole)
}

// ownResource returns an instance's own resource as its provisioners and
// postconditions see it: with the instance as it has just been written.
func (d *instanceEvalData) ownResource(self addrs.AbsResourceInstance, whole func() (cty.Value, tfdiags.Diagnostics)) (cty.Value, bool) {
	val, ok := writtenValue(d.ctx, self)
	if !ok || self.Resource.Key == addrs.NoKey {
		return val, ok
	}
	name := keyText(self.Resource.Key)
	if !slices.ContainsFunc(d.refs, func(ref *addrs.Reference) bool {
		resource, ok := ref.Resource()
		return ok && resource.Equal(self.Resource.Resource)
	}) {
		// All that "self" does is to index the resource, which converts a number.
		return cty.ObjectVal(map[string]cty.Value{name: val}), true
	}
	siblings, diags := whole()
	if diags.HasErrors() || !siblings.IsKnown() {
		return cty.NilVal, false
	}
	if index, ok := self.Resource.Key.(addrs.IntKey); ok && int(index) < siblings.LengthInt() {
		vals := siblings.AsValueSlice()
		vals[index] = val
		return cty.TupleVal(vals), true
	} else if !ok && siblings.Type().HasAttribute(name) {
		vals := siblings.AsValueMap()
		vals[name] = val
		return cty.ObjectVal(vals), true
	}
	return cty.NilVal, false
}

// writtenValue returns an instance's value in the working state, or as planned.
func writtenValue(ctx *BuiltinEvalContext, addr addrs.AbsResourceInstance) (cty.Value, bool) {
	obj := ctx.State().ResourceInstanceObject(addr, addrs.NotDeposed)
	if obj != nil && obj.Status == states.ObjectPlanned {
		if change := ctx.Changes().GetResourceInstanceChange(addr, addrs.NotDeposed); change != nil {
			return change.After, true
		}
		return cty.NilVal, false
	}
	return decodeObject(ctx.Evaluator, addr, obj)
}

// decodeObject decodes without a provider call, so only if there is no schema
// upgrade to make. The object may be nil.
func decodeObject(e *Evaluator, addr addrs.AbsResourceInstance, obj *states.ResourceInstanceObjectSrc) (cty.Value, bool) {
	config := e.Config.Resource(addr.ConfigResource())
	if obj == nil || config == nil {
		return cty.NilVal, false
	}
	schema, err := e.Plugins.ResourceTypeSchema(config.Provider, config.Mode, config.Type)
	if err != nil {
		return cty.NilVal, false
	}
	return obj.CurrentValue(schema)
}

func (d *instanceEvalData) GetModule(addr addrs.ModuleCall, rng tfdiags.SourceRange) (cty.Value, tfdiags.Diagnostics) {
	reader, call := d.ctx.reader, addr.Absolute(d.ModulePath)
	config := d.Evaluator.Config.Descendant(d.Module.Child(addr.Name))
	key := instancedeps.CallAddr(call)
	if reader.interceptor.keysUnknown(key) {
		return cty.DynamicVal, nil
	}
	if !reader.active() || config == nil {
		return d.evaluationStateData.GetModule(addr, rng)
	}
	// A reference to one output waits for that output alone, and the others may
	// even depend on the reader.
	wanted := wantedOutputs(d.refs, addr, config.Module)
	if pick := reader.picked[addr.String()]; pick != nil {
		if pick.outputs != nil {
			wanted = slices.DeleteFunc(wanted, func(name string) bool { return !slices.Contains(pick.outputs, name) })
		}
		return d.reported(moduleOnDemand(d.ctx, call, config, wanted, pick))
	}
	key.Name += " " + strings.Join(wanted, " ")
	if reader.onDemand {
		return d.reported(reader.cache.moduleCall(d.ctx, key, func(ctx *BuiltinEvalContext) valueResult { return moduleOnDemand(ctx, call, config, wanted, nil) }))
	}
	return d.cached(key, func() (cty.Value, tfdiags.Diagnostics) { return d.evaluationStateData.GetModule(addr, rng) })
}

func wantedOutputs(refs []*addrs.Reference, call addrs.ModuleCall, module *configs.Module) []string {
	var wanted []string
	for _, ref := range refs {
		var named addrs.ModuleCall
		switch subject := ref.Subject.(type) {
		case addrs.ModuleCall:
			named = subject
		case addrs.ModuleCallInstance:
			named = subject.Call
		case addrs.ModuleCallInstanceOutput:
			if named = subject.Call.Call; named == call && module.Outputs[subject.Name] != nil {
				wanted = append(wanted, subject.Name)
				continue
			}
		}
		if named == call {
			for name := range module.Outputs {
				wanted = append(wanted, name)
			}
		}
	}
	slices.Sort(wanted)
	return slices.Compact(wanted)
}
