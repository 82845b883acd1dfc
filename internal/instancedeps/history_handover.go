package instancedeps

import (
	"slices"
)

// Change is what becomes of one object's dependencies.
type Change struct {
	// Keeps has the entries of the object, or of its replacement, afterwards.
	Keeps []Addr
	// Mark is Destroyed or Lost if the instance will be left without an object.
	Mark Mark
	// Twins are other instances that hold the same remote object, because it was
	// imported a second time. The dependents gain them.
	Twins []Addr
}

// HandOver keeps records true when objects go, or let go of a dependency.
//
// A record names only the nearest instances. Say that a DNS record holds a
// disk's id, which it took from a server. Once the server is gone, or has moved
// to another disk, nothing would lead from the DNS record to that disk. So the
// server's dependents take over the entries that it drops.
//
// isHeir reports whether an object may outlive the changes as it is. The result
// has the new record of each heir that takes something over. Both maps are keyed
// by Object address.
func (h *History) HandOver(changes map[Addr]Change, isHeir func(object Addr) bool) map[Addr]*Record {
	w := &handover{History: h, changes: changes, passed: map[Addr][]Addr{}, marks: map[Addr]Mark{}}
	// Records from different runs can form a cycle, in which one pass does not
	// bring everything round. What is passed only grows, so the passes end.
	for {
		w.done, w.metCycle, w.grew = map[Addr]bool{}, false, false
		records := map[Addr]*Record{}
		for object, o := range h.Objects {
			if _, known := o.Record.DependsOn(); known && isHeir(object) {
				if record := w.inherit(object); record != nil {
					records[object] = record
				}
			}
		}
		if !w.metCycle || !w.grew {
			return records
		}
	}
}

// handover is the working memory of one call to [History.HandOver].
type handover struct {
	*History
	changes map[Addr]Change
	// passed has what each object, instance and group passes to its dependents,
	// and marks has the marks that come with those entries.
	passed map[Addr][]Addr
	marks  map[Addr]Mark

	// done is false for a node that this pass has entered and not yet left.
	done           map[Addr]bool
	metCycle, grew bool
}

// inherit returns an heir's new record, or nil if it needs none.
func (w *handover) inherit(object Addr) *Record {
	o, own := w.Objects[object], w.Dependencies(object)
	passed := w.passedTo(object)
	if len(passed) == 0 && !slices.ContainsFunc(own, func(entry Addr) bool { return w.fate(entry) != Unmarked }) {
		return nil
	}
	gained := map[Addr]bool{}
	for _, entry := range w.entries.Missing(passed, own) {
		gained[entry] = true
	}
	// An heir that depends on a whole resource must still learn which of its
	// instances is lost, to know it when it is imported or created again.
	passed = slices.DeleteFunc(passed, func(entry Addr) bool {
		return entry == InstanceAddr(o.Addr) || (!gained[entry] && w.fate(entry) != Lost)
	})
	// The heir's own entries are stored as the History reads them, with whatever
	// it has added for safety. The new entries and marks could hide the need for that.
	record := o.Record.WithDependsOn(slices.Concat(own, passed)).WithMarks(func(entry Addr, was Mark) Mark {
		if gained[entry] {
			was = w.marks[entry]
		}
		return max(was, w.fate(entry))
	})
	if record.Equal(o.Record) {
		return nil
	}
	return record
}

// fate returns the mark that the changes give an entry.
func (w *handover) fate(entry Addr) Mark {
	if entry.Kind != Instance {
		return Unmarked
	}
	return w.changes[Addr{Object, entry.Name}].Mark
}

// passedTo returns all that a node's dependencies pass to it, in a new list.
func (w *handover) passedTo(node Addr) []Addr {
	var entries []Addr
	for _, dependency := range w.Dependencies(node) {
		entries = append(entries, w.passedBy(dependency)...)
	}
	return entries
}

// passedBy returns the entries that a node passes to its dependents. There may
// be many of those, so a long list is widened to keep the state linear in size.
func (w *handover) passedBy(node Addr) []Addr {
	change, changes := w.changes[node]
	if node.Kind == Object && !changes {
		return nil
	}
	if done, entered := w.done[node]; entered {
		w.metCycle = w.metCycle || !done
		return w.passed[node]
	}
	w.done[node] = false
	entries := w.passedTo(node)
	if node.Kind == Object {
		entries = append(w.entries.Missing(append(entries, w.leftBy(node)...), change.Keeps), change.Twins...)
	}
	if more := w.entries.Missing(entries, w.passed[node]); len(more) > 0 {
		w.passed[node], w.grew = w.entries.widen(append(more, w.passed[node]...)), true
	}
	w.done[node] = true
	return w.passed[node]
}

// leftBy returns an object's own entries as an heir would take them, and notes
// their marks. A lost object also leaves its own address.
func (w *handover) leftBy(object Addr) []Addr {
	o := w.Objects[object]
	var entries []Addr
	for _, entry := range w.Dependencies(object) {
		mark := o.Record.Marks()[entry]
		switch absent := w.lacksObject(entry); {
		case mark == Planned && absent && len(w.objectsOf[entry]) == 0:
			continue
		case mark == Unmarked && absent:
			mark = Lost // whatever lay behind it is among the other entries, by stock's list
		}
		entries, w.marks[entry] = append(entries, entry), max(w.marks[entry], mark)
	}
	if w.changes[object].Mark == Lost {
		entries = append(entries, InstanceAddr(o.Addr))
	}
	return entries
}
