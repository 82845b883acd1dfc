package terraform

import (
	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/hashicorp/terraform/internal/addrs"
	"github.com/hashicorp/terraform/internal/dag"
	"github.com/hashicorp/terraform/internal/instancedeps"
	"github.com/hashicorp/terraform/internal/plans"
	"github.com/hashicorp/terraform/internal/tfdiags"
)

// A destroy configures providers from the state. In stock, a resource that a
// provider reads stays whole as long as the provider has objects. Here a failed
// or targeted destroy may take the siblings, and values(cluster)[1] would then be
// an error or, worse, another cluster. So in the next destroy, each of those gaps
// reads as the refresh before it planned the instance.

// gapsBehindProviders returns the stand-ins that a finished refresh has for a destroy.
func (r *planRun) gapsBehindProviders(destroy *planRun) (gaps []*plans.ResourceInstanceChangeSrc, diags tfdiags.Diagnostics) {
	behind := blockSet{}
	behind.add(blocksAmong(r.graph.Ancestors(verticesWhere(r.graph, isProvider)...))...)
	if len(behind) == 0 {
		return nil, nil
	}
	asInStock := r.misreadByProviders(destroy)
	for _, o := range r.outcomes {
		n, val := o.node, o.value
		if val == cty.NilVal && o.change != nil {
			val = o.change.After
		}
		if val == cty.NilVal || val.IsNull() || n.Schema == nil || !behind.has(n.Addr.ConfigResource()) || destroy.inputObject(n.Addr, addrs.NotDeposed) != nil {
			continue
		}
		if asInStock.Has(n.Addr.ContainingResource()) {
			continue
		}
		src, err := heldChange(n, val)
		if diags = diags.Append(err); err == nil {
			gaps = append(gaps, src)
		}
	}
	return gaps, diags
}

// misreadByProviders returns the resources whose gaps are better left. By the
// configuration, a provider would read an instance of one that is gone, or that
// its objects were not built on.
func (r *planRun) misreadByProviders(destroy *planRun) addrs.Set[addrs.AbsResource] {
	objects := map[instancedeps.Addr][]instancedeps.Addr{}
	for applied := range r.input.Objects() {
		if applied.Addr.Resource.Resource.Mode == addrs.ManagedResourceMode {
			provider := instancedeps.ProviderAddr(r.input.Resource(applied.Addr.ContainingResource()).ProviderConfig)
			objects[provider] = append(objects[provider], instancedeps.ObjectAddr(applied.Addr, applied.Deposed))
		}
	}
	table, history, misread := r.table.Graph(), r.input.History(), addrs.MakeSet[addrs.AbsResource]()
	for provider, its := range objects {
		used := instancedeps.Closure(history.Uses, its...)
		for addr := range instancedeps.Closure(table.Dependencies, provider) {
			if o := r.outcomes[addr]; o != nil {
				instance := o.node.Addr
				if destroy.inputObject(instance, addrs.NotDeposed) == nil || (instance.Resource.Resource.Mode == addrs.ManagedResourceMode && !used.Has(addr)) {
					misread.Add(instance.ContainingResource())
				}
			}
		}
	}
	return misread
}

// valueWithGaps returns a resource as the walk found it, with its gaps filled.
// It leaves to stock one that has none, or whose keys do not fit its block.
func (b *gateBase) valueWithGaps(addr addrs.AbsResource, gaps []*plans.ResourceInstanceChangeSrc) (cty.Value, bool) {
	config := resourceConfig(b.config, addr.Config())
	if len(gaps) == 0 || config == nil {
		return cty.NilVal, false
	}
	schema, err := b.walker.Context.plugins.ResourceTypeSchema(config.Provider, config.Mode, config.Type)
	if err != nil || schema.Body == nil {
		return cty.NilVal, false
	}
	values := map[addrs.InstanceKey]cty.Value{}
	for _, gap := range gaps {
		if !gap.Addr.ContainingResource().Equal(addr) {
			continue
		}
		if change, err := gap.Decode(schema); err == nil {
			values[gap.Addr.Resource.Key] = change.After
		}
	}
	if len(values) == 0 {
		return cty.NilVal, false
	}
	if resource := b.input.Resource(addr); resource != nil {
		for key, instance := range resource.Instances {
			if instance.Current == nil {
				continue
			}
			obj, err := instance.Current.Decode(schema)
			if err != nil {
				return cty.NilVal, false
			}
			values[key] = obj.Value
		}
	}

	var keys []addrs.InstanceKey
	vals := make([]cty.Value, 0, len(values))
	for key := range values {
		if config.Count != nil {
			key = addrs.IntKey(len(keys))
		}
		_, named := key.(addrs.StringKey)
		if values[key] == cty.NilVal || named != (config.ForEach != nil) {
			return cty.NilVal, false
		}
		keys, vals = append(keys, key), append(vals, values[key])
	}
	return repeatedValue(config.Count, config.ForEach, keys, vals), true
}

// gapGate is the gate of a destroy plan's walk. All that it does is to fill gaps.
type gapGate struct{ *planRun }

func (g gapGate) walk(graph *Graph, visit dag.WalkFunc) tfdiags.Diagnostics {
	g.begin(graph)
	return graph.AcyclicGraph.Walk(visit)
}

func (g gapGate) execute(ctx *BuiltinEvalContext, n GraphNodeExecutable) tfdiags.Diagnostics {
	defer g.acquire()()
	return n.Execute(ctx, g.walker.Operation)
}

func (gapGate) admitUnknown() func(*BuiltinEvalContext, hcl.Expression, repeated) { return nil }

func (g gapGate) resourceValue(addr addrs.AbsResource) (cty.Value, bool) {
	return g.valueWithGaps(addr, g.heldChanges)
}
