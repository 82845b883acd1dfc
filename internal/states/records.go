package states

import (
	"iter"

	"github.com/hashicorp/terraform/internal/addrs"
	"github.com/hashicorp/terraform/internal/instancedeps"
)

// Objects yields every current and deposed object of the state, in no
// particular order. The second value is the state's own, not a copy.
func (s *State) Objects() iter.Seq2[instancedeps.StateObject, *ResourceInstanceObjectSrc] {
	return func(yield func(instancedeps.StateObject, *ResourceInstanceObjectSrc) bool) {
		if s == nil {
			return
		}
		for _, module := range s.Modules {
			for _, resource := range module.Resources {
				// "state mv" readdresses a module, but not the resources in it.
				addr := resource.Addr.Resource.Absolute(module.Addr)
				for key, instance := range resource.Instances {
					if !instance.yieldObjects(addr.Instance(key), yield) {
						return
					}
				}
			}
		}
	}
}

func (i *ResourceInstance) yieldObjects(addr addrs.AbsResourceInstance, yield func(instancedeps.StateObject, *ResourceInstanceObjectSrc) bool) bool {
	for key, obj := range i.Deposed {
		if !yield(obj.StateObject(addr, key), obj) {
			return false
		}
	}
	return i.Current == nil || yield(i.Current.StateObject(addr, NotDeposed), i.Current)
}

// StateObject returns what the object, which may be nil, says of its dependencies.
func (os *ResourceInstanceObjectSrc) StateObject(addr addrs.AbsResourceInstance, key DeposedKey) instancedeps.StateObject {
	applied := instancedeps.StateObject{Addr: addr, Deposed: key}
	if os != nil {
		applied.Stock, applied.Record = os.Dependencies, os.Record
	}
	return applied
}

// History returns the graph of the state's records.
func (s *State) History(planned ...addrs.AbsResourceInstance) *instancedeps.History {
	return s.HistoryWith(nil, planned...)
}

// HistoryWith is [State.History] as if some objects had other records.
func (s *State) HistoryWith(records map[instancedeps.Addr]*instancedeps.Record, planned ...addrs.AbsResourceInstance) *instancedeps.History {
	var objects []instancedeps.StateObject
	for object := range s.Objects() {
		if record, ok := records[instancedeps.ObjectAddr(object.Addr, object.Deposed)]; ok {
			object.Record = record
		}
		objects = append(objects, object)
	}
	return instancedeps.NewHistory(objects, planned...)
}

// SetRecords gives new records to the objects that have one in the map.
func (s *State) SetRecords(records map[instancedeps.Addr]*instancedeps.Record) {
	if len(records) == 0 {
		return
	}
	for applied, obj := range s.Objects() {
		if record, ok := records[instancedeps.ObjectAddr(applied.Addr, applied.Deposed)]; ok {
			obj.Record = record
		}
	}
}

// ReplaceRecord gives an object, which must exist, a new record. Unlike
// [State.SetRecords] it puts a copy in the object's place, as a state needs whose
// objects are shared with a [SyncState.Snapshot].
func (s *State) ReplaceRecord(addr addrs.AbsResourceInstance, key DeposedKey, record *instancedeps.Record) {
	instance := s.ResourceInstance(addr)
	obj := instance.Object(key).DeepCopy()
	obj.Record = record
	if key == NotDeposed {
		instance.Current = obj
	} else {
		instance.Deposed[key] = obj
	}
}

// MoveRecords makes every record follow instances that have moved.
func (s *State) MoveRecords(moves *instancedeps.Moves) {
	var entries instancedeps.Entries
	for _, obj := range s.Objects() {
		obj.Record = entries.Moved(obj.Record, moves)
	}
}

// WatchRecords keeps records true while objects are moved within a state or
// taken out of it. Call it before the changes, and finish after them. It knows
// an object again by its pointer, so the changes must not copy objects.
func WatchRecords(s *State) (finish func()) {
	history := s.History()
	before := map[*ResourceInstanceObjectSrc]instancedeps.StateObject{}
	for applied, obj := range s.Objects() {
		before[obj] = applied
	}
	return func() {
		var moves instancedeps.Moves
		kept := map[instancedeps.Addr]*ResourceInstanceObjectSrc{}
		for now, obj := range s.Objects() {
			if was, ok := before[obj]; ok {
				kept[instancedeps.ObjectAddr(was.Addr, was.Deposed)] = obj
				moves.Add(was.Addr, now.Addr)
			}
		}
		lost := map[instancedeps.Addr]instancedeps.Change{}
		for object, applied := range history.Objects {
			if kept[object] == nil && applied.Addr.Resource.Resource.Mode == addrs.ManagedResourceMode {
				lost[object] = instancedeps.Change{Mark: instancedeps.Lost}
			}
		}
		for object, record := range history.HandOver(lost, func(object instancedeps.Addr) bool { return kept[object] != nil }) {
			kept[object].Record = record
		}
		s.MoveRecords(&moves)
	}
}
