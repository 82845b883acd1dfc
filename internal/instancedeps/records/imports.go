package records

import (
	"encoding/json"
	"maps"

	"github.com/hashicorp/terraform/internal/addrs"
	"github.com/hashicorp/terraform/internal/instancedeps"
	"github.com/hashicorp/terraform/internal/plans"
	"github.com/hashicorp/terraform/internal/states"
)

// An imported object may be one that others already use under another address.
// Once it has a record, nothing shows that it was imported, so the plan that may
// give it one also has those others name it.

// WithLinkedImports returns the given records, together with those that must
// name an object that was imported before this plan.
func (p *Plan) WithLinkedImports(unchanged map[instancedeps.Addr]*instancedeps.Record) map[instancedeps.Addr]*instancedeps.Record {
	if p.Mode != plans.NormalMode {
		return unchanged
	}
	return p.linkImports(p.Input, unchanged, true)
}

// linkImports returns the given records for the objects of a state, together with
// those that must name an object that this plan imports or, if earlierToo is set,
// that may have been imported before it.
func (p *Plan) linkImports(state *states.State, records map[instancedeps.Addr]*instancedeps.Record, earlierToo bool) map[instancedeps.Addr]*instancedeps.Record {
	var imported []addrs.AbsResourceInstance
	for stored := range state.Objects() {
		if was := p.Input.Object(stored.Addr, stored.Deposed); (was == nil || earlierToo) && was.StateObject(stored.Addr, stored.Deposed).MayBeImported() {
			imported = append(imported, stored.Addr)
		}
	}
	linked := map[instancedeps.Addr]*instancedeps.Record{}
	maps.Copy(linked, records)
	if len(imported) == 0 {
		return linked
	}
	maps.Copy(linked, state.HistoryWith(linked).LinkImports(imported))

	if twins := p.twinsOf(state, imported); len(twins) > 0 {
		history, changes := state.HistoryWith(linked), map[instancedeps.Addr]instancedeps.Change{}
		for object, instances := range twins {
			changes[object] = instancedeps.Change{Keeps: history.Dependencies(object), Twins: instances}
		}
		maps.Copy(linked, history.HandOver(changes, func(object instancedeps.Addr) bool { return !p.holdsOnlyWhatItReads(object) }))
	}
	return linked
}

// twinsOf finds the imported objects whose old address is still in the input
// state. It returns, for each object there that has a record, the imported
// instances with the same resource type and the same id.
func (p *Plan) twinsOf(state *states.State, imported []addrs.AbsResourceInstance) map[instancedeps.Addr][]instancedeps.Addr {
	byTypeAndID := map[string]map[string][]instancedeps.Addr{}
	for _, addr := range imported {
		if id, name := storedID(state.ResourceInstance(addr).Current), addr.Resource.Resource.Type; id != "" {
			if byTypeAndID[name] == nil {
				byTypeAndID[name] = map[string][]instancedeps.Addr{}
			}
			byTypeAndID[name][id] = append(byTypeAndID[name][id], instancedeps.InstanceAddr(addr))
		}
	}
	twins := map[instancedeps.Addr][]instancedeps.Addr{}
	for stored, obj := range p.Input.Objects() {
		byID := byTypeAndID[stored.Addr.Resource.Resource.Type]
		if _, known := stored.Record.DependsOn(); known && byID != nil {
			if instances := byID[storedID(obj)]; len(instances) > 0 {
				twins[instancedeps.ObjectAddr(stored.Addr, stored.Deposed)] = instances
			}
		}
	}
	return twins
}

// storedID returns an object's attribute "id", or "" if it has no such string.
func storedID(obj *states.ResourceInstanceObjectSrc) string {
	var attrs struct {
		ID string `json:"id"`
	}
	if json.Unmarshal(obj.AttrsJSON, &attrs) != nil {
		return ""
	}
	return attrs.ID
}
