package terraform

import (
	"sync"

	"github.com/zclconf/go-cty/cty"

	"github.com/hashicorp/terraform/internal/addrs"
	"github.com/hashicorp/terraform/internal/configs"
	"github.com/hashicorp/terraform/internal/instancedeps"
	"github.com/hashicorp/terraform/internal/plans"
)

// applyValues is how resources read during an apply. Their keys are the plan's, and an
// instance reads as its planned value until it has succeeded.
//
// Stock reads the state, which is right only once every instance is done. Before
// that a pending create is absent, so positions shift, and a pending update shows
// its old value. Both are known values, so nothing downstream could tell.
type applyValues struct {
	run *applyRun

	mu sync.Mutex
	// values has the planned value of each unfinished instance, and the decoded
	// value of each finished one that has been read.
	values map[instancedeps.Addr]cty.Value
	// wholes has the value of each Resource that has been read since one of its instances was last revealed.
	wholes map[instancedeps.Addr]func() (cty.Value, bool)
	// standIns has the changes that give the values of instances that are left out, undecoded.
	standIns map[instancedeps.Addr]*plans.ResourceInstanceChangeSrc
}

func newApplyValues(r *applyRun, changes *plans.Changes) *applyValues {
	v := &applyValues{
		run: r, values: map[instancedeps.Addr]cty.Value{}, wholes: map[instancedeps.Addr]func() (cty.Value, bool){},
		standIns: map[instancedeps.Addr]*plans.ResourceInstanceChangeSrc{},
	}
	for _, change := range changes.Resources {
		if change.DeposedKey == addrs.NotDeposed && change.Action != plans.NoOp {
			v.values[instancedeps.InstanceAddr(change.Addr)] = change.After
		}
	}
	for _, deferred := range r.plan.DeferredResources {
		if deferred.ChangeSrc.DeposedKey == addrs.NotDeposed {
			v.standIns[instancedeps.InstanceAddr(deferred.ChangeSrc.Addr)] = deferred.ChangeSrc
		}
	}
	for _, change := range r.plan.StandInValues {
		v.standIns[instancedeps.InstanceAddr(change.Addr)] = change
	}
	return v
}

// reveal makes an instance read as what it has become.
func (v *applyValues) reveal(instance instancedeps.Addr) {
	v.mu.Lock()
	defer v.mu.Unlock()
	delete(v.values, instance)
	if node := v.run.table.Nodes[instance]; node != nil && len(v.wholes) > 0 {
		delete(v.wholes, instancedeps.ResourceAddr(node.Instance.ContainingResource()))
	}
}

func (r *applyRun) resourceValue(addr addrs.AbsResource) (cty.Value, bool) {
	if r.plan.UIMode == plans.DestroyMode {
		return r.valueWithGaps(addr, r.plan.StandInValues)
	}
	v, resource := r.values, instancedeps.ResourceAddr(addr)
	v.mu.Lock()
	if v.wholes[resource] == nil {
		v.wholes[resource] = sync.OnceValues(func() (cty.Value, bool) { return r.gather(addr) })
	}
	whole := v.wholes[resource]
	v.mu.Unlock()
	return whole()
}

func (r *applyRun) gather(addr addrs.AbsResource) (cty.Value, bool) {
	node, config := r.table.Nodes[instancedeps.ResourceAddr(addr)], r.config.Resource(addr.Config())
	if node == nil || config == nil {
		return cty.NilVal, false
	}
	keys, members := make([]addrs.InstanceKey, len(node.Needs)), make([]instancedeps.Addr, len(node.Needs))
	for i, member := range node.Needs {
		instance := r.table.Nodes[member.On]
		if instance == nil {
			return cty.NilVal, false
		}
		keys[i], members[i] = instance.Instance.Resource.Key, member.On
	}
	vals, ok := r.values.read(config, members)
	if !ok {
		return cty.NilVal, false
	}
	return repeatedValue(config.Count, config.ForEach, keys, vals), true
}

func (r *applyRun) instanceValues(addr addrs.AbsResource, keys []addrs.InstanceKey) ([]cty.Value, bool) {
	members := make([]instancedeps.Addr, len(keys))
	for i, key := range keys {
		if members[i] = instancedeps.InstanceAddr(addr.Instance(key)); r.table.Nodes[members[i]] == nil {
			return nil, false
		}
	}
	return r.values.read(r.config.Resource(addr.Config()), members)
}

// read returns the values of instances of one block. It fails without the block's schema.
func (v *applyValues) read(config *configs.Resource, members []instancedeps.Addr) ([]cty.Value, bool) {
	r := v.run
	schema, err := r.walker.Context.plugins.ResourceTypeSchema(config.Provider, config.Mode, config.Type)
	if err != nil || schema.Body == nil {
		return nil, false
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	vals := make([]cty.Value, len(members))
	var unknown cty.Value
	for i, member := range members {
		val, ok := v.values[member]
		if instance := r.table.Nodes[member]; !ok {
			if unknown == cty.NilVal {
				unknown = placeholder(schema.Body)
			}
			val = unknown
			if standIn := v.standIns[member]; standIn != nil {
				if change, err := standIn.Decode(schema); err == nil {
					val = change.After
				}
			} else if obj := r.walker.State.ResourceInstanceObject(instance.Instance, addrs.NotDeposed); obj != nil && !instance.LeftOut {
				if decoded, err := obj.Decode(schema); err == nil {
					val = decoded.Value
				}
			}
			v.values[member] = val
		}
		vals[i] = val
	}
	return vals, true
}
