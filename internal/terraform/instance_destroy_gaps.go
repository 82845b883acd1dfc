package terraform

import (
	"github.com/zclconf/go-cty/cty"

	"github.com/hashicorp/terraform/internal/addrs"
	"github.com/hashicorp/terraform/internal/plans"
)

// A gap is an instance that an earlier destroy has taken, and that a provider's
// configuration may read. See [selection.Selection.FillInsForProviders].

// valueWithGaps returns a resource as the walk found it, with its gaps filled.
// It leaves to stock one that has none, or whose keys do not fit its block.
func (b *walkBase) valueWithGaps(addr addrs.AbsResource, gaps []*plans.ResourceInstanceChangeSrc) (cty.Value, bool) {
	config := b.config.Resource(addr.Config())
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
