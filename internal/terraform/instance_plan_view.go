package terraform

import (
	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/hashicorp/terraform/internal/addrs"
	"github.com/hashicorp/terraform/internal/configs/configschema"
	"github.com/hashicorp/terraform/internal/instancedeps"
	"github.com/hashicorp/terraform/internal/instancedeps/analysis"
	"github.com/hashicorp/terraform/internal/lang"
	"github.com/hashicorp/terraform/internal/lang/tentative"
	"github.com/hashicorp/terraform/internal/tfdiags"
)

// This file says what expressions read of the blocks that are planned on demand.

// viewReader implements [analysis.Reader]. All that evaluates in one view shares its cache.
type viewReader struct {
	run   *planRun
	view  *analysis.View
	cache *valueCache
}

// renew makes a view show the plan as it stands now.
func (r *planRun) renew(view *analysis.View) *viewReader {
	reader := &viewReader{r, view, &valueCache{}}
	view.ID, view.Reader = tentative.View(r.views.Add(1)), reader
	return reader
}

// adopt has a context evaluate in the view.
func (v *viewReader) adopt(ctx *BuiltinEvalContext) *BuiltinEvalContext {
	ctx.reader.cache, ctx.reader.view, ctx.reader.onDemand, ctx.reader.readsFiles = v.cache, v.view, true, true
	return ctx
}

func (v *viewReader) context(module addrs.ModuleInstance) *BuiltinEvalContext {
	return v.adopt(moduleContext(v.run.rootContext(), module))
}

func (v *viewReader) Scope(module addrs.ModuleInstance) *lang.Scope {
	return v.context(module).EvaluationScope(nil, nil, EvalDataForNoInstanceKey)
}

func (v *viewReader) ReadFiles(module addrs.ModuleInstance, expr hcl.Expression) {
	if v.run.readsOutside(expr) {
		_, _ = v.Scope(module).EvalExpr(expr, cty.DynamicPseudoType) // whoever evaluates it for its value reports any error
	}
}

func (v *viewReader) Value(module addrs.ModuleInstance, subject addrs.Referenceable) (val cty.Value, failed bool) {
	switch subject := subject.(type) {
	case addrs.ResourceInstance:
		vals, _ := v.run.instanceValues(subject.Resource.Absolute(module), []addrs.InstanceKey{subject.Key})
		return vals[0], false
	case addrs.Resource:
		val, _ = v.Scope(module).Data.GetResource(subject, tfdiags.SourceRange{})
		return val, false
	case addrs.ModuleCall:
		scope := v.Scope(module)
		scope.Data.(*instanceEvalData).refs = []*addrs.Reference{{Subject: subject}}
		val, _ = scope.Data.GetModule(subject, tfdiags.SourceRange{})
		return val, false
	}
	result := namedValueOnDemand(v.context(module), subject)
	return result.val, result.diags.HasErrors()
}

// placeholder returns the value of an instance of which nothing is known.
func placeholder(schema *configschema.Block) cty.Value {
	attrs := map[string]cty.Value{}
	for name, ty := range schema.ImpliedType().AttributeTypes() {
		attrs[name] = cty.UnknownVal(ty)
	}
	return cty.ObjectVal(attrs)
}

// readsFromProgress reports whether a block's values are those in [planned.Progress],
// and not those in the working state.
func (r *planRun) readsFromProgress(addr addrs.ConfigResource) bool {
	block := r.facts.Block(addr)
	return block != nil && block.OnDemand && block.Config != nil && !r.block(addr).inState.Load()
}

func (r *planRun) resourceValue(addr addrs.AbsResource) (cty.Value, bool) {
	if !r.readsFromProgress(addr.Config()) {
		return cty.NilVal, false
	}
	if !r.walker.InstanceExpander.AllInstances().HasResource(addr) {
		return cty.DynamicVal, true
	}
	config := r.facts.Block(addr.Config()).Config
	_, keys, _ := r.walker.InstanceExpander.ResourceInstanceKeys(addr)
	vals, _ := r.instanceValues(addr, keys)
	return repeatedValue(config.Count, config.ForEach, keys, vals), true
}

func (r *planRun) instanceValues(addr addrs.AbsResource, keys []addrs.InstanceKey) ([]cty.Value, bool) {
	if !r.readsFromProgress(addr.Config()) {
		return nil, false
	}
	vals := make([]cty.Value, len(keys))
	for i, key := range keys {
		reading, ok := r.facts.Progress.Get(instancedeps.InstanceAddr(addr.Instance(key)))
		if vals[i] = reading.Value; !ok {
			vals[i] = r.block(addr.Config()).placeholder()
		}
	}
	return vals, true
}
