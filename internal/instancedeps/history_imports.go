package instancedeps

import (
	"slices"

	"github.com/hashicorp/terraform/internal/addrs"
)

// An object can leave the state and come back under another address: "state rm"
// and then an import. Its dependents still use it, but their records name the
// old address, and hold no id by which to know it again. So an entry for an
// object that is lost also matches every object of that type that may have been
// imported, which is every one without recorded dependencies.

// MayBeImported reports whether a managed object lacks recorded dependencies,
// which any object that Strand has created or updated per instance has.
func (o StateObject) MayBeImported() bool {
	_, known := o.Record.DependsOn()
	return !known && o.Deposed == addrs.NotDeposed && o.Addr.Resource.Resource.Mode == addrs.ManagedResourceMode
}

// imports has, for each resource type, the entries that stand for the objects
// which may have been imported.
type imports map[string][]Addr

func (e *Entries) indexImports(instances []addrs.AbsResourceInstance) imports {
	index := imports{}
	for _, addr := range instances {
		index[addr.Resource.Resource.Type] = append(index[addr.Resource.Resource.Type], InstanceAddr(addr))
	}
	for name, list := range index {
		index[name] = e.widen(list)
	}
	return index
}

// reimported returns the objects that the lost entries of a record may now be.
func (h *History) reimported(record *Record, candidates imports) []Addr {
	if len(candidates) == 0 {
		return nil
	}
	entries, _ := record.DependsOn()
	var found []Addr
	var types []string
	for _, entry := range entries {
		mark, name := record.Marks()[entry], h.entries.parse(entry).addr.Resource.Resource.Type
		unexplained := mark == Unmarked && h.lacksObject(entry)
		if (mark == Lost || unexplained) && !slices.Contains(types, name) {
			types, found = append(types, name), append(found, candidates[name]...)
		}
	}
	return found
}

// LinkImports returns new records for the objects that may be using one of the
// given instances under an old address. A [History] makes that link by itself
// while the instance has no record, so this must be stored when it gets one.
func (h *History) LinkImports(instances []addrs.AbsResourceInstance) map[Addr]*Record {
	records, candidates := map[Addr]*Record{}, h.entries.indexImports(instances)
	for object, o := range h.Objects {
		gained := slices.DeleteFunc(h.reimported(o.Record, candidates), func(entry Addr) bool { return entry == InstanceAddr(o.Addr) })
		if len(gained) > 0 && len(h.entries.Missing(gained, o.Entries())) > 0 {
			records[object] = o.Record.WithDependsOn(slices.Concat(h.Dependencies(object), gained))
		}
	}
	return records
}
