package instancedeps

import (
	"slices"

	"github.com/hashicorp/terraform/internal/addrs"
)

// Entries answers questions about the entries of records, parsing each address
// only once. The zero value is ready for use, and is not safe for concurrent use.
type Entries struct {
	parsed map[Addr]parsedEntry

	// For [Entries.Of]: what each data source, provider or group stands for,
	// and in how many module instances each block has instances.
	through map[Addr][]Addr
	spread  map[Addr]int
}

type parsedEntry struct {
	addr            addrs.AbsResourceInstance
	resource, block Addr
	managed         bool
}

func (e *Entries) parse(entry Addr) parsedEntry {
	p, ok := e.parsed[entry]
	if !ok {
		p.addr, p.managed = entry.Parse()
		p.resource, p.block = ResourceAddr(p.addr.ContainingResource()), BlockAddr(p.addr.ConfigResource())
		if e.parsed == nil {
			e.parsed = map[Addr]parsedEntry{}
		}
		e.parsed[entry] = p
	}
	return p
}

// Parse is [Addr.Parse].
func (e *Entries) Parse(entry Addr) (addrs.AbsResourceInstance, bool) {
	p := e.parse(entry)
	return p.addr, p.managed
}

// Block returns the block that an entry is part or all of.
func (e *Entries) Block(entry Addr) Addr { return e.parse(entry).block }

// Within returns the entries that belong to one of the blocks.
func (e *Entries) Within(entries, blocks []Addr) []Addr {
	return slices.DeleteFunc(slices.Clone(entries), func(entry Addr) bool { return !slices.Contains(blocks, e.Block(entry)) })
}

// Missing returns the entries that others neither has nor has a group of.
func (e *Entries) Missing(entries, others []Addr) []Addr {
	has := make(map[Addr]bool, len(others))
	for _, other := range others {
		has[other] = true
	}
	return slices.DeleteFunc(slices.Clone(entries), func(entry Addr) bool {
		return has[entry] || has[e.Block(entry)] || (entry.Kind == Instance && has[e.parse(entry).resource])
	})
}

// Of returns the record that the table gives an instance: the nearest managed
// instances, looking through data sources, ephemeral resources, providers and
// modules. The table must be finished, and the same on every call.
func (e *Entries) Of(t *Table, instance Addr) []Addr {
	var entries []Addr
	if node := t.Nodes[instance]; node != nil {
		for _, need := range node.Needs {
			if need.Role != After && need.Role != ThisRun {
				entries = append(entries, e.standsFor(t, need.On)...)
			}
		}
	}
	return slices.Compact(slices.SortedFunc(slices.Values(entries), Addr.Compare))
}

func (e *Entries) standsFor(t *Table, addr Addr) []Addr {
	node := t.Nodes[addr]
	switch {
	case node == nil || node.Removed || addr.Kind == Value:
		return nil
	case addr.Kind == Instance && node.Instance.Resource.Resource.Mode == addrs.ManagedResourceMode:
		return []Addr{addr}
	case addr.Kind == Resource && len(node.Needs) > 0 && e.parse(addr).managed:
		return []Addr{addr}
	}
	if _, ok := e.through[addr]; !ok {
		if e.through == nil {
			e.through = map[Addr][]Addr{}
		}
		e.through[addr] = nil
		e.through[addr] = e.abbreviate(t, e.Of(t, addr))
	}
	return e.through[addr]
}

// abbreviate names a block in place of its resource in every module instance,
// so that M objects behind a module call of N instances store M entries.
func (e *Entries) abbreviate(t *Table, entries []Addr) []Addr {
	counts := map[Addr]int{}
	for _, entry := range entries {
		if entry.Kind == Resource {
			counts[e.Block(entry)]++
		}
	}
	var short []Addr
	for _, entry := range entries {
		if block := e.Block(entry); counts[block] > 1 && counts[block] == e.spreadOf(t, block) {
			entry = block
		}
		short = append(short, entry)
	}
	return slices.Compact(slices.SortedFunc(slices.Values(short), Addr.Compare))
}

func (e *Entries) spreadOf(t *Table, block Addr) int {
	if e.spread == nil {
		e.spread = map[Addr]int{}
		for addr, node := range t.Nodes {
			if addr.Kind == Resource && len(node.Needs) > 0 {
				e.spread[e.Block(addr)]++
			}
		}
	}
	return e.spread[block]
}

// Moved returns the record with its entries and debts following moved
// instances. A group that lost an instance stays, and gains the group it went to.
func (e *Entries) Moved(r *Record, moves *Moves) *Record {
	if r == nil || r.problem != nil {
		return r
	}
	var entries []Addr
	for _, entry := range r.dependsOn {
		if entry.Kind != Instance || len(moves.to[entry]) == 0 {
			entries = append(entries, entry)
		}
		entries = append(entries, moves.to[entry]...)
	}
	owed := slices.Clone(r.owed)
	for i, debt := range owed {
		if to := moves.to[Addr{Instance, debt.Cause}]; len(to) > 0 {
			owed[i].Cause = to[0].Name
		}
	}
	if r.known && !slices.Equal(entries, r.dependsOn) {
		r = r.WithDependsOn(entries)
	}
	return r.WithOwed(owed)
}

// Moves is a set of address changes that happen at once. The zero value is empty.
type Moves struct {
	to   map[Addr][]Addr
	seen map[[2]Addr]bool
}

func (m *Moves) Add(from, to addrs.AbsResourceInstance) {
	if m.to == nil {
		m.to, m.seen = map[Addr][]Addr{}, map[[2]Addr]bool{}
	}
	for _, move := range [][2]Addr{
		{InstanceAddr(from), InstanceAddr(to)},
		{ResourceAddr(from.ContainingResource()), ResourceAddr(to.ContainingResource())},
		{BlockAddr(from.ConfigResource()), BlockAddr(to.ConfigResource())},
	} {
		if move[0] != move[1] && !m.seen[move] {
			m.seen[move] = true
			m.to[move[0]] = append(m.to[move[0]], move[1])
		}
	}
}
