package instancedeps

import (
	"slices"

	"github.com/hashicorp/terraform/internal/addrs"
)

// Parse returns the address in an entry of a record. The keys that the entry
// leaves open are absent. It is false for anything but the exact text that
// Terraform prints for a managed resource or a data source.
func (a Addr) Parse() (addrs.AbsResourceInstance, bool) {
	parsed, diags := addrs.ParseAbsResourceInstanceStr(a.Name)
	if diags.HasErrors() || !isRecorded(parsed.Resource.Resource) || parsed.String() != a.Name {
		return parsed, false
	}
	return parsed, a.Kind == Instance || a.Kind == Block || (a.Kind == Resource && parsed.Resource.Key == addrs.NoKey)
}

// isRecorded reports whether records name a resource. They leave out ephemeral
// resources, which the state does not hold.
func isRecorded(resource addrs.Resource) bool {
	return resource.Mode == addrs.ManagedResourceMode || resource.Mode == addrs.DataResourceMode
}

// Entries answers questions about the entries of records, parsing each address
// only once. The zero value is ready for use, and is not safe for concurrent use.
type Entries struct {
	parsed map[Addr]*parsedEntry
	// known has Instance addresses that need no parsing. It may be nil.
	known map[Addr]addrs.AbsResourceInstance

	// through has what each data source, provider or group of the table stands
	// for in a record, and census counts the table's instances.
	through map[Addr][]Addr
	census  census
}

type parsedEntry struct {
	addr            addrs.AbsResourceInstance
	valid           bool
	resource, block Addr
	// wider caches [Entries.wider].
	wider []Addr
}

func (e *Entries) parse(entry Addr) *parsedEntry {
	p := e.parsed[entry]
	if p == nil {
		addr, valid := e.known[entry]
		if !valid {
			addr, valid = entry.Parse()
		}
		if e.parsed == nil {
			e.parsed = map[Addr]*parsedEntry{}
		}
		p = &parsedEntry{addr: addr, valid: valid, resource: ResourceAddr(addr.ContainingResource()), block: BlockAddr(addr.ConfigResource())}
		e.parsed[entry] = p
	}
	return p
}

// Parse is [Addr.Parse].
func (e *Entries) Parse(entry Addr) (addrs.AbsResourceInstance, bool) {
	p := e.parse(entry)
	return p.addr, p.valid
}

// IsManaged reports whether an entry names managed instances, and not data sources.
func (e *Entries) IsManaged(entry Addr) bool {
	p := e.parse(entry)
	return p.valid && p.addr.Resource.Resource.Mode == addrs.ManagedResourceMode
}

// Block returns the block that an entry is part or all of.
func (e *Entries) Block(entry Addr) Addr { return e.parse(entry).block }

// Within returns the entries that belong to one of the blocks.
func (e *Entries) Within(entries, blocks []Addr) []Addr {
	return slices.DeleteFunc(slices.Clone(entries), func(entry Addr) bool { return !slices.Contains(blocks, e.Block(entry)) })
}

// Missing returns the entries that others neither has nor has a group of.
func (e *Entries) Missing(entries, others []Addr) []Addr {
	has, groups := make(map[Addr]bool, len(others)), groupIndex{}
	for _, other := range others {
		has[other] = true
		if other.Kind == Block {
			groups.add(e.parse(other))
		}
	}
	return slices.DeleteFunc(slices.Clone(entries), func(entry Addr) bool {
		p := e.parse(entry)
		return has[entry] || (entry.Kind == Instance && has[p.resource]) ||
			slices.ContainsFunc(groups.around(p.block, p.addr), func(group Addr) bool { return has[group] })
	})
}

// Of returns the record that the table gives an instance: the nearest managed
// instances, looking through data sources, ephemeral resources, providers and
// modules, and the data sources that it looked through. The table must be
// finished, and the same on every call.
func (e *Entries) Of(t *Table, instance Addr) []Addr {
	var entries []Addr
	if node := t.Nodes[instance]; node != nil {
		for _, need := range node.Needs {
			if need.Role != After && need.Role != ThisRun {
				entries = append(entries, e.standsFor(t, need.On)...)
			}
		}
	}
	return e.abbreviate(t, entries)
}

// standsFor returns the entries that one need of an instance becomes.
func (e *Entries) standsFor(t *Table, addr Addr) []Addr {
	node := t.Nodes[addr]
	if node == nil || node.Removed || addr.Kind == Value {
		return nil
	}
	isEntry := (addr.Kind == Instance || (addr.Kind == Resource && len(node.Needs) > 0)) && e.parse(addr).valid
	if isEntry && e.IsManaged(addr) {
		return []Addr{addr}
	}
	if _, ok := e.through[addr]; !ok {
		if e.through == nil {
			e.through = map[Addr][]Addr{}
		}
		e.through[addr] = nil
		behind := e.Of(t, addr)
		if isEntry {
			// A data source has no record of its own that a chain could go on in.
			behind = append(e.Missing(behind, []Addr{addr}), addr)
		}
		if addr.Kind == Provider {
			behind = e.withWholeData(behind)
		}
		e.through[addr] = behind
	}
	return e.through[addr]
}

// withWholeData names the whole data source in place of an instance of one. A
// destroy configures providers from the state, so if it left only some instances
// there, values(data.x.y)[1] would give the next destroy another's endpoint.
func (e *Entries) withWholeData(entries []Addr) []Addr {
	whole := slices.Clone(entries)
	for i, entry := range entries {
		if entry.Kind == Instance && !e.IsManaged(entry) {
			whole[i] = e.parse(entry).resource
		}
	}
	return whole
}
