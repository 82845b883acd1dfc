package instancedeps

import (
	"slices"

	"github.com/hashicorp/terraform/internal/addrs"
)

// StateObject is one object in the state.
type StateObject struct {
	Addr    addrs.AbsResourceInstance
	Deposed addrs.DeposedKey
	// Stock is stock's list of dependencies: whole blocks, and transitive.
	Stock  []addrs.ConfigResource
	Record *Record
}

// Entries returns the entries of the object's record. Whole blocks from stock's
// list stand in for what the record does not say: everything if there is no
// record, and the data sources if it is of format 1.
func (o StateObject) Entries() []Addr {
	entries, known := o.Record.DependsOn()
	if known && !o.Record.dependsOn.omitsData {
		return entries
	}
	entries = slices.Clip(entries)
	for _, block := range o.Stock {
		if mode := block.Resource.Mode; mode == addrs.DataResourceMode || (mode == addrs.ManagedResourceMode && !known) {
			entries = append(entries, o.Whole(block))
		}
	}
	return entries
}

// Whole returns the entry for all of a block. As in stock, a block of the
// object's own module means the resource in its own module instance.
func (o StateObject) Whole(block addrs.ConfigResource) Addr {
	if block.Module.Equal(o.Addr.Module.Module()) {
		return ResourceAddr(block.Absolute(o.Addr.Module))
	}
	return BlockAddr(block)
}

// History is the graph of what was applied. An Object depends on the entries of
// its record, a group on its instances, and an Instance on its current Object.
// An instance that is gone is a dead end, and matches none of the siblings that
// Strand has made.
type History struct {
	*Graph
	Objects map[Addr]StateObject
	// Instances has every instance that has an object or is named by one.
	Instances map[Addr]addrs.AbsResourceInstance

	objectsOf map[Addr][]Addr
	entries   Entries
}

// NewHistory builds the graph of the given objects. The instances in planned,
// which need not exist yet, are members of their groups as well.
func NewHistory(objects []StateObject, planned ...addrs.AbsResourceInstance) *History {
	h := &History{
		Graph: NewGraph(), Objects: make(map[Addr]StateObject, len(objects)),
		Instances: map[Addr]addrs.AbsResourceInstance{}, objectsOf: map[Addr][]Addr{},
	}
	h.entries.known = h.Instances
	var imported []addrs.AbsResourceInstance
	for _, o := range objects {
		object, instance := ObjectAddr(o.Addr, o.Deposed), InstanceAddr(o.Addr)
		h.Objects[object], h.Instances[instance] = o, o.Addr
		h.objectsOf[instance] = append(h.objectsOf[instance], object)
		if o.Deposed == addrs.NotDeposed {
			h.Connect(instance, object)
		}
		if o.MayBeImported() {
			imported = append(imported, o.Addr)
		}
	}
	for _, addr := range planned {
		h.Instances[InstanceAddr(addr)] = addr
	}
	var candidates imports
	if slices.ContainsFunc(objects, func(o StateObject) bool { return o.Record != nil }) {
		candidates = h.entries.indexImports(imported)
	}
	groups := groupIndex{}
	for object, o := range h.Objects {
		for _, entry := range slices.Concat(o.Entries(), h.behindBreaks(o), h.reimported(o.Record, candidates)) {
			h.Connect(object, entry)
			if p := h.entries.parse(entry); entry.Kind == Block {
				groups.add(p)
			} else if entry.Kind == Instance && p.valid {
				h.Instances[entry] = p.addr
			}
		}
	}
	for instance, addr := range h.Instances {
		for _, group := range append(groups.around(BlockAddr(addr.ConfigResource()), addr), ResourceAddr(addr.ContainingResource())) {
			if len(h.Dependents(group)) > 0 {
				h.Connect(group, instance)
			}
		}
	}
	return h
}

// behindBreaks returns what may lie behind a break in the chain of records: all
// of each block that is in stock's list, and of which the record names nothing.
func (h *History) behindBreaks(o StateObject) []Addr {
	entries, _ := o.Record.DependsOn()
	if !slices.ContainsFunc(entries, func(entry Addr) bool { return h.isBreak(entry, o.Record.Marks()[entry]) }) {
		return nil
	}
	named := map[Addr]bool{}
	for _, entry := range o.Entries() {
		named[h.entries.Block(entry)] = true
	}
	var more []Addr
	for _, block := range o.Stock {
		if isRecorded(block.Resource) && !named[BlockAddr(block)] {
			more = append(more, o.Whole(block))
		}
	}
	return more
}

// isBreak reports whether an entry names a managed instance that cannot say what
// it depends on, and has not handed that over either. Its object is gone or,
// like an imported one, has neither a record nor stock's list.
func (h *History) isBreak(entry Addr, mark Mark) bool {
	if entry.Kind != Instance || mark >= Destroyed || !h.entries.IsManaged(entry) {
		return false
	}
	o := h.Objects[Addr{Object, entry.Name}]
	_, known := o.Record.DependsOn()
	return !known && len(o.Stock) == 0
}

// lacksObject reports whether an entry names a managed instance without a current
// object. A deposed one may be left, but it need not be the one that the entry meant.
func (h *History) lacksObject(entry Addr) bool {
	_, has := h.Objects[Addr{Object, entry.Name}]
	return entry.Kind == Instance && h.entries.IsManaged(entry) && !has
}

// ObjectsOf returns the current and deposed objects of an instance.
func (h *History) ObjectsOf(instance Addr) []Addr { return h.objectsOf[instance] }

// Uses is [Graph.Dependencies], but also steps from an instance to its deposed
// objects: whoever uses the instance may still be using one of those.
func (h *History) Uses(addr Addr) []Addr {
	if addr.Kind == Instance {
		return h.objectsOf[addr]
	}
	return h.Dependencies(addr)
}

// UsedBy is the inverse of [History.Uses].
func (h *History) UsedBy(addr Addr) []Addr {
	if o, isObject := h.Objects[addr]; isObject {
		return []Addr{InstanceAddr(o.Addr)}
	}
	return h.Dependents(addr)
}
