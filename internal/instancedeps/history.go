package instancedeps

import (
	"slices"

	"github.com/hashicorp/terraform/internal/addrs"
)

// Applied is one object in the state.
type Applied struct {
	Addr    addrs.AbsResourceInstance
	Deposed addrs.DeposedKey
	// Stock is stock's list of dependencies: whole blocks, and transitive.
	Stock  []addrs.ConfigResource
	Record *Record
}

// Entries returns the object's record or, if it has none, stock's list as one.
func (o Applied) Entries() []Addr {
	entries, known := o.Record.DependsOn()
	if known {
		return entries
	}
	for _, block := range o.Stock {
		if block.Resource.Mode == addrs.ManagedResourceMode {
			entries = append(entries, o.Whole(block))
		}
	}
	return entries
}

// Whole returns the entry for all of a block. As in stock, a block of the
// object's own module means the resource in its own module instance.
func (o Applied) Whole(block addrs.ConfigResource) Addr {
	if block.Module.Equal(o.Addr.Module.Module()) {
		return ResourceAddr(block.Absolute(o.Addr.Module))
	}
	return BlockAddr(block)
}

// History is the graph of what was applied. An Object depends on the entries of
// its record, a group on its instances, and an Instance on its current Object.
// An instance that is gone is a dead end, and matches none of its siblings.
type History struct {
	*Graph
	Objects map[Addr]Applied
	// Instances has every instance that has an object or is named by one.
	Instances map[Addr]addrs.AbsResourceInstance

	objectsOf map[Addr][]Addr
	entries   Entries
}

// NewHistory builds the graph of the given objects. The instances in planned,
// which need not exist yet, are members of their groups as well.
func NewHistory(objects []Applied, planned ...addrs.AbsResourceInstance) *History {
	h := &History{
		Graph: NewGraph(), Objects: make(map[Addr]Applied, len(objects)),
		Instances: map[Addr]addrs.AbsResourceInstance{}, objectsOf: map[Addr][]Addr{},
	}
	for _, o := range objects {
		object, instance := ObjectAddr(o.Addr, o.Deposed), InstanceAddr(o.Addr)
		h.Objects[object], h.Instances[instance] = o, o.Addr
		h.objectsOf[instance] = append(h.objectsOf[instance], object)
		if o.Deposed == addrs.NotDeposed {
			h.Connect(instance, object)
		}
	}
	for _, addr := range planned {
		h.Instances[InstanceAddr(addr)] = addr
	}
	for object, o := range h.Objects {
		for _, entry := range slices.Concat(o.Entries(), h.beyondRecord(o)) {
			h.Connect(object, entry)
			if parsed, ok := h.entries.Parse(entry); ok && entry.Kind == Instance {
				h.Instances[entry] = parsed
			}
		}
	}
	for instance, addr := range h.Instances {
		for _, group := range []Addr{ResourceAddr(addr.ContainingResource()), BlockAddr(addr.ConfigResource())} {
			if len(h.Dependents(group)) > 0 {
				h.Connect(group, instance)
			}
		}
	}
	return h
}

// beyondRecord returns what an object depends on by stock's list alone: data
// sources, which records look through, and whatever may lie behind a break in
// the chain of records.
func (h *History) beyondRecord(o Applied) []Addr {
	entries, _ := o.Record.DependsOn()
	broken := slices.ContainsFunc(entries, h.isBreak)
	var more []Addr
	for _, block := range o.Stock {
		named := func(entry Addr) bool { return h.entries.Block(entry) == BlockAddr(block) }
		if block.Resource.Mode == addrs.DataResourceMode || (broken && !slices.ContainsFunc(entries, named)) {
			more = append(more, o.Whole(block))
		}
	}
	return more
}

// isBreak reports whether an entry names an instance that cannot say what it
// depends on: one that is gone or, like an imported one, has neither list.
func (h *History) isBreak(entry Addr) bool {
	if entry.Kind != Instance {
		return false
	}
	o := h.Objects[Addr{Object, entry.Name}]
	_, known := o.Record.DependsOn()
	return !known && len(o.Stock) == 0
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

// Bequeath keeps records true when objects let go of a dependency. An object
// may hold an id that it took through another, and is out of reach of that id's
// owner once the one in the middle changes or goes. So it inherits the entries
// that are dropped.
//
// next has the future entries of each object that changes, and none for one
// that goes. isHeir tells the objects that may outlive such a change as they
// are. The result has the new record of each that inherits.
func (h *History) Bequeath(next map[Addr][]Addr, isHeir func(object Addr) bool) map[Addr]*Record {
	records := map[Addr]*Record{}
	current := func(object Addr) Applied {
		o := h.Objects[object]
		if record, ok := records[object]; ok {
			o.Record = record
		}
		return o
	}
	heirsOf := map[Addr][]Addr{}
	var heirs func(Addr) []Addr
	heirs = func(addr Addr) []Addr {
		if _, ok := heirsOf[addr]; !ok {
			heirsOf[addr] = nil
			for _, dependent := range h.Dependents(addr) {
				if dependent.Kind != Object {
					heirsOf[addr] = append(heirsOf[addr], heirs(dependent)...)
				} else if _, known := h.Objects[dependent].Record.DependsOn(); known && isHeir(dependent) {
					heirsOf[addr] = append(heirsOf[addr], dependent)
				}
			}
		}
		return heirsOf[addr]
	}

	var queue []Addr
	for object := range next {
		queue = append(queue, object)
	}
	for ; len(queue) > 0; queue = queue[1:] {
		if len(heirs(queue[0])) == 0 {
			continue
		}
		dropped := h.entries.Missing(current(queue[0]).Entries(), next[queue[0]])
		if len(dropped) == 0 {
			continue
		}
		for _, heir := range heirs(queue[0]) {
			o := current(heir)
			if gained := h.entries.Missing(dropped, o.Entries()); len(gained) > 0 {
				records[heir] = o.Record.WithDependsOn(slices.Concat(o.Entries(), gained))
				if _, changes := next[heir]; changes {
					queue = append(queue, heir)
				}
			}
		}
	}
	return records
}
