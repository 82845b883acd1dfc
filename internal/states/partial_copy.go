package states

import (
	"maps"

	"github.com/hashicorp/terraform/internal/addrs"
)

// DeepCopyInstance returns a deep copy of the resource that leaves out every
// instance but the one with the given key, which must exist.
func (rs *Resource) DeepCopyInstance(key addrs.InstanceKey) *Resource {
	copied := *rs
	copied.Instances = map[addrs.InstanceKey]*ResourceInstance{key: rs.Instances[key].DeepCopy()}
	return &copied
}

// HasModule reports whether the state tracks the given module instance.
func (s *SyncState) HasModule(addr addrs.ModuleInstance) bool {
	s.lock.RLock()
	defer s.lock.RUnlock()
	return s.state.Module(addr) != nil
}

// Snapshot returns the state as it is now, for reading only. It shares its
// objects with the receiver, which replaces objects but never changes one, so
// an object at the same address in memory in two snapshots is unchanged.
//
// After [SyncState.Close] the state belongs to that method's caller, and
// Snapshot returns nil.
func (s *SyncState) Snapshot() *State {
	s.lock.RLock()
	defer s.lock.RUnlock()
	if !s.writable {
		return nil
	}

	state := *s.state
	state.RootOutputValues = maps.Clone(state.RootOutputValues)
	state.Modules = mapValues(state.Modules, func(module Module) Module {
		module.Resources = mapValues(module.Resources, func(resource Resource) Resource {
			resource.Instances = mapValues(resource.Instances, func(instance ResourceInstance) ResourceInstance {
				copied := ResourceInstance{Current: instance.Current}
				if len(instance.Deposed) > 0 {
					copied.Deposed = maps.Clone(instance.Deposed)
				}
				return copied
			})
			return resource
		})
		return module
	})
	return &state
}

// mapValues returns a map with new values, which it allocates together.
func mapValues[K comparable, V any](m map[K]*V, f func(V) V) map[K]*V {
	ret := make(map[K]*V, len(m))
	values := make([]V, 0, len(m))
	for key, value := range m {
		values = append(values, f(*value))
		ret[key] = &values[len(values)-1]
	}
	return ret
}
