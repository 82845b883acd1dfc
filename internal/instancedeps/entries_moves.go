package instancedeps

import (
	"slices"

	"github.com/hashicorp/terraform/internal/addrs"
)

// Moves is a set of address changes that happen at once. The zero value is
// empty. Add every move before the first call of [Entries.Moved].
type Moves struct {
	// to has the entries that each entry's instances have gone to. For a Block
	// entry it is filled in on first use, from byBlock.
	to      map[Addr][]Addr
	seen    map[[2]Addr]bool
	byBlock map[Addr][][2]addrs.AbsResourceInstance
	indexed groupIndex
}

// Add notes that an instance has moved. It ignores one that stays where it is.
func (m *Moves) Add(from, to addrs.AbsResourceInstance) {
	if from.Equal(to) {
		return
	}
	if m.to == nil {
		m.to, m.seen, m.indexed = map[Addr][]Addr{}, map[[2]Addr]bool{}, groupIndex{}
		m.byBlock = map[Addr][][2]addrs.AbsResourceInstance{}
	}
	m.link(InstanceAddr(from), InstanceAddr(to))
	m.link(ResourceAddr(from.ContainingResource()), ResourceAddr(to.ContainingResource()))
	block := BlockAddr(from.ConfigResource())
	m.byBlock[block] = append(m.byBlock[block], [2]addrs.AbsResourceInstance{from, to})
}

func (m *Moves) link(from, to Addr) {
	if move := [2]Addr{from, to}; from != to && !m.seen[move] {
		m.seen[move] = true
		m.to[from] = append(m.to[from], to)
	}
}

// follow returns the entries that an entry's instances have gone to.
func (m *Moves) follow(entry Addr, p *parsedEntry) []Addr {
	if mask := maskOf(p.addr); entry.Kind == Block && len(m.byBlock[p.block]) > 0 && !slices.Contains(m.indexed[p.block], mask) {
		m.indexed.add(p)
		for _, move := range m.byBlock[p.block] {
			from, to, kept := move[0], move[1], mask
			if len(from.Module) != len(to.Module) {
				kept = 0 // it is not known which of the new keys stands for which of the old
			}
			m.link(mask.group(from), kept.group(to))
		}
	}
	return m.to[entry]
}

// Moved returns the record with its entries and debts following moved
// instances. A group that lost an instance stays, and gains the group it went to.
func (e *Entries) Moved(r *Record, moves *Moves) *Record {
	if len(moves.to) == 0 {
		return r
	}
	old, _ := r.DependsOn()
	var entries []Addr
	marks := map[Addr]Mark{}
	for _, entry := range old {
		now := moves.follow(entry, e.parse(entry))
		if entry.Kind != Instance || len(now) == 0 {
			now = append(slices.Clip(now), entry)
		}
		entries = append(entries, now...)
		marks[now[0]] = max(marks[now[0]], r.Marks()[entry])
	}
	if !slices.Equal(entries, old) {
		next := newDependsOn(entries, func(entry Addr) Mark { return marks[entry] })
		next.omitsData = r.dependsOn.omitsData
		r = r.edit(func(r *Record) { r.dependsOn = next })
	}
	owed := slices.Clone(r.Owed())
	for i, debt := range owed {
		if to := moves.to[Addr{Instance, debt.Cause}]; len(to) > 0 {
			owed[i].Cause = to[0].Name
		}
	}
	return r.WithOwed(owed)
}
