package terraform

import (
	"sync"

	"github.com/zclconf/go-cty/cty"

	"github.com/hashicorp/terraform/internal/addrs"
	"github.com/hashicorp/terraform/internal/instancedeps"
	"github.com/hashicorp/terraform/internal/plans"
)

// view is how resources read during an apply. Their keys are the plan's, and an
// instance reads as its planned value until it has succeeded.
//
// Stock reads the state, which is right only once every instance is done. Before
// that a pending create is absent, so positions shift, and a pending update shows
// its old value. Both are known values, so nothing downstream could tell.
type view struct {
	run *applyRun

	mu sync.Mutex
	// values has the planned value of each unfinished instance, and the decoded
	// value of each finished one that has been read.
	values map[instancedeps.Addr]cty.Value
	// held has the changes that give the values of held instances, undecoded.
	held map[instancedeps.Addr]*plans.ResourceInstanceChangeSrc
}

func newView(r *applyRun, changes *plans.Changes) *view {
	v := &view{run: r, values: map[instancedeps.Addr]cty.Value{}, held: map[instancedeps.Addr]*plans.ResourceInstanceChangeSrc{}}
	for _, change := range changes.Resources {
		if change.DeposedKey == addrs.NotDeposed && change.Action != plans.NoOp {
			v.values[instancedeps.InstanceAddr(change.Addr)] = change.After
		}
	}
	for _, deferred := range r.plan.DeferredResources {
		if deferred.ChangeSrc.DeposedKey == addrs.NotDeposed {
			v.held[instancedeps.InstanceAddr(deferred.ChangeSrc.Addr)] = deferred.ChangeSrc
		}
	}
	for _, change := range r.plan.HeldChanges {
		v.held[instancedeps.InstanceAddr(change.Addr)] = change
	}
	return v
}

// reveal makes an instance read as what it has become.
func (v *view) reveal(instance instancedeps.Addr) {
	v.mu.Lock()
	defer v.mu.Unlock()
	delete(v.values, instance)
}

func (r *applyRun) resourceValue(addr addrs.AbsResource) (cty.Value, bool) {
	if r.plan.UIMode == plans.DestroyMode {
		return r.valueWithGaps(addr, r.plan.HeldChanges)
	}
	node, config := r.table.Nodes[instancedeps.ResourceAddr(addr)], resourceConfig(r.config, addr.Config())
	if node == nil || config == nil {
		return cty.NilVal, false
	}
	schema, err := r.walker.Context.plugins.ResourceTypeSchema(config.Provider, config.Mode, config.Type)
	if err != nil || schema.Body == nil {
		return cty.NilVal, false
	}

	v := r.view
	v.mu.Lock()
	defer v.mu.Unlock()
	keys, vals := make([]addrs.InstanceKey, 0, len(node.Needs)), make([]cty.Value, 0, len(node.Needs))
	for _, member := range node.Needs {
		instance := r.table.Nodes[member.On]
		if instance == nil {
			return cty.NilVal, false
		}
		val, ok := v.values[member.On]
		if !ok {
			val = cty.UnknownVal(schema.Body.ImpliedType())
			if held := v.held[member.On]; held != nil {
				if change, err := held.Decode(schema); err == nil {
					val = change.After
				}
			} else if obj := r.walker.State.ResourceInstanceObject(instance.Instance, addrs.NotDeposed); obj != nil && !instance.Held {
				if decoded, err := obj.Decode(schema); err == nil {
					val = decoded.Value
				}
			}
			v.values[member.On] = val
		}
		keys, vals = append(keys, instance.Instance.Resource.Key), append(vals, val)
	}
	return repeatedValue(config.Count, config.ForEach, keys, vals), true
}
