package states

import (
	"github.com/zclconf/go-cty/cty"

	"github.com/hashicorp/terraform/internal/addrs"
	"github.com/hashicorp/terraform/internal/providers"
)

// Object returns the current or a deposed object of an instance, or nil.
func (s *State) Object(addr addrs.AbsResourceInstance, key DeposedKey) *ResourceInstanceObjectSrc {
	if instance := s.ResourceInstance(addr); instance != nil {
		return instance.Object(key)
	}
	return nil
}

// CountObjects counts the current and deposed objects.
func (s *State) CountObjects() (n int) {
	for _, module := range s.Modules {
		for _, resource := range module.Resources {
			for _, instance := range resource.Instances {
				if n += len(instance.Deposed); instance.Current != nil {
					n++
				}
			}
		}
	}
	return n
}

// CurrentValue decodes an object without a provider call. It fails if the object
// is nil, or is of another version of the schema.
func (os *ResourceInstanceObjectSrc) CurrentValue(schema providers.Schema) (cty.Value, bool) {
	if os == nil || schema.Body == nil || os.SchemaVersion != uint64(schema.Version) {
		return cty.NilVal, false
	}
	decoded, err := os.Decode(schema)
	if err != nil {
		return cty.NilVal, false
	}
	return decoded.Value, true
}

// RestoreObject makes an object, in each of the other states, what it is in this
// one. If this one does not have it, they lose it.
func (s *State) RestoreObject(addr addrs.AbsResourceInstance, key DeposedKey, into ...*State) {
	var obj *ResourceInstanceObjectSrc
	var provider addrs.AbsProviderConfig
	if instance := s.ResourceInstance(addr); instance != nil {
		obj, provider = instance.Object(key), s.Resource(addr.ContainingResource()).ProviderConfig
	}
	for _, state := range into {
		resource := state.Resource(addr.ContainingResource())
		if resource == nil && obj == nil {
			continue
		}
		if resource != nil {
			provider = resource.ProviderConfig // a selected sibling may have changed it
		}
		module := state.EnsureModule(addr.Module)
		if key == NotDeposed {
			module.SetResourceInstanceCurrent(addr.Resource, obj.DeepCopy(), provider)
		} else {
			module.SetResourceInstanceDeposed(addr.Resource, key, obj.DeepCopy(), provider)
		}
		if len(module.Resources) == 0 && !addr.Module.IsRoot() {
			state.RemoveModule(addr.Module)
		}
	}
}

// RestoreOutput does the same for a root output, which it returns.
func (s *State) RestoreOutput(addr addrs.AbsOutputValue, into *State) *OutputValue {
	old := s.OutputValue(addr)
	if old == nil {
		into.RemoveOutputValue(addr)
	} else {
		into.SetOutputValue(addr, old.Value, old.Sensitive)
	}
	return old
}
