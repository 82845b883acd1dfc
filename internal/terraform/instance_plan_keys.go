package terraform

import (
	"maps"

	"github.com/zclconf/go-cty/cty"

	"github.com/hashicorp/terraform/internal/addrs"
	"github.com/hashicorp/terraform/internal/plans"
)

// withoutRemovedKeys takes from a resource's value, while changes are being
// planned, the keys that its count or for_each no longer has.
//
// Stock leaves out a removed key, unless a deposed object is left under it. Then
// the key stays, with an unknown value. The apply reads only the configured
// keys, so values(a)[1] would be one instance in the plan and another in the apply.
func (d *instanceEvalData) withoutRemovedKeys(addr addrs.AbsResource, val cty.Value) cty.Value {
	run, planning := d.ctx.reader.interceptor.(*planRun)
	if !planning || run.opts.Mode != plans.NormalMode || !val.IsKnown() || !d.Evaluator.Instances.AllInstances().HasResource(addr) {
		return val
	}
	keyType, keys, unknown := d.Evaluator.Instances.ResourceInstanceKeys(addr)
	switch {
	case unknown || keyType == addrs.NoKeyType:
		return val
	case val.Type().IsTupleType():
		return cty.TupleVal(val.AsValueSlice()[:min(len(keys), val.LengthInt())])
	}
	configured := addrs.MakeSet[addrs.ResourceInstance]()
	for _, key := range keys {
		configured.Add(addr.Resource.Instance(key))
	}
	instances := val.AsValueMap()
	maps.DeleteFunc(instances, func(key string, _ cty.Value) bool {
		return !configured.Has(addr.Resource.Instance(addrs.StringKey(key)))
	})
	return cty.ObjectVal(instances)
}
