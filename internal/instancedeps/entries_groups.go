package instancedeps

import (
	"math/bits"
	"slices"

	"github.com/hashicorp/terraform/internal/addrs"
)

// This file keeps records short. If each of M objects named each of N instances,
// the state would grow with M x N, so one entry stands for many.
//
// A Block entry is an address in which a missing key means any key. So
// module.tenant["a"].module.node.x.y[0] is instance 0 of x.y in every node of
// tenant "a", and module.tenant.module.node.x.y is the whole block.

// maxListed is how many instances of one block a record names one by one, where
// a group could stand for them. A single entry says more than a group does: it
// can be marked, and it does not take in instances that are added later.
const maxListed = 8

// keyMask picks among the keys of an address. Bit 0 is the resource's key, bit 1
// that of its module instance, and so on outwards.
type keyMask uint64

// openKeys has the keys that abbreviate may leave open. It tries each
// combination of them, so there must be few.
const openKeys = 5

// keysIn lists the keys of an address, in the order of a keyMask's bits.
func keysIn(addr addrs.AbsResourceInstance) []addrs.InstanceKey {
	keys := []addrs.InstanceKey{addr.Resource.Key}
	for _, step := range slices.Backward(addr.Module) {
		keys = append(keys, step.InstanceKey)
	}
	return keys
}

// maskOf returns the mask of the keys that an address has.
func maskOf(addr addrs.AbsResourceInstance) (mask keyMask) {
	for i, key := range keysIn(addr) {
		if key != addrs.NoKey {
			mask |= 1 << i
		}
	}
	return mask
}

// group returns the Block entry that has only those keys of addr that the mask picks.
func (m keyMask) group(addr addrs.AbsResourceInstance) Addr {
	if m&1 == 0 {
		addr.Resource.Key = addrs.NoKey
	}
	addr.Module = slices.Clone(addr.Module)
	for i := range addr.Module {
		if m&(1<<(len(addr.Module)-i)) == 0 {
			addr.Module[i].InstanceKey = addrs.NoKey
		}
	}
	return Addr{Block, addr.String()}
}

// groupIndex finds the Block entries that take in an address, without trying
// each. It has, for each block, the few combinations of keys that its entries fix.
type groupIndex map[Addr][]keyMask

func (x groupIndex) add(entry *parsedEntry) {
	if mask := maskOf(entry.addr); !slices.Contains(x[entry.block], mask) {
		x[entry.block] = append(x[entry.block], mask)
	}
}

// around returns Block entries that take in an address of the given block. Each
// added entry that does so is among them.
func (x groupIndex) around(block Addr, addr addrs.AbsResourceInstance) []Addr {
	var groups []Addr
	for _, mask := range x[block] {
		groups = append(groups, mask.group(addr))
	}
	return sortedSet(groups)
}

// wider returns the groups that abbreviate may put in place of an entry. One
// that fixes some keys comes before one that fixes only a part of those.
func (e *Entries) wider(entry Addr) []Addr {
	p := e.parse(entry)
	if p.wider != nil {
		return p.wider
	}
	if entry.Kind != Block {
		p.wider = append(p.wider, p.resource)
	}
	all := maskOf(p.addr)
	fixed := all
	for n := 0; n < openKeys && fixed != 0; n++ {
		fixed &^= 1 << bits.TrailingZeros64(uint64(fixed))
	}
	open := all &^ fixed
	for kept := open; ; kept = (kept - 1) & open {
		p.wider = append(p.wider, (fixed | kept).group(p.addr))
		if kept == 0 {
			return p.wider
		}
	}
}

// census counts the instances that a table has in each group.
type census struct {
	// uncounted has the instances of the blocks that nobody has asked about yet.
	uncounted map[Addr][]Addr
	sizes     map[Addr]int
}

// size returns how many configured instances an entry takes in.
func (e *Entries) size(t *Table, entry Addr) int {
	if entry.Kind == Instance {
		return 1
	}
	c := &e.census
	if c.sizes == nil {
		c.uncounted, c.sizes = map[Addr][]Addr{}, map[Addr]int{}
		for addr, node := range t.Nodes {
			if addr.Kind == Instance && !node.Removed {
				block := BlockAddr(node.Instance.ConfigResource())
				c.uncounted[block] = append(c.uncounted[block], addr)
			}
		}
	}
	block := e.Block(entry)
	for _, instance := range c.uncounted[block] {
		for _, group := range e.wider(instance) {
			c.sizes[group]++
		}
	}
	delete(c.uncounted, block)
	return c.sizes[entry]
}

// eachBlock replaces the entries of each block by what shorten makes of them,
// and returns them all as a sorted set.
func (e *Entries) eachBlock(entries []Addr, shorten func([]Addr) []Addr) []Addr {
	entries = sortedSet(entries)
	if len(entries) < 2 {
		return entries
	}
	byBlock := map[Addr][]Addr{}
	for _, entry := range entries {
		byBlock[e.Block(entry)] = append(byBlock[e.Block(entry)], entry)
	}
	var short []Addr
	for _, list := range byBlock {
		short = append(short, shorten(list)...)
	}
	return sortedSet(short)
}

// abbreviate puts a group in place of entries that, between them, are all of its
// instances in the table. So the result names the same configured instances.
func (e *Entries) abbreviate(t *Table, entries []Addr) []Addr {
	return e.eachBlock(entries, func(list []Addr) []Addr {
		instances := slices.DeleteFunc(slices.Clone(list), Addr.IsGroup)
		groups := slices.DeleteFunc(slices.Clone(list), func(entry Addr) bool { return !entry.IsGroup() })
		if len(instances) <= maxListed {
			return append(e.merge(t, groups), instances...)
		}
		return e.merge(t, append(e.Missing(instances, groups), groups...))
	})
}

// merge replaces each entry by the group that saves the most entries, among
// those that the entries fill. The result has repeats.
func (e *Entries) merge(t *Table, entries []Addr) []Addr {
	if len(entries) < 2 {
		return entries
	}
	type tally struct{ entries, instances int }
	tallies := map[Addr]tally{}
	for _, entry := range entries {
		size := e.size(t, entry)
		for _, group := range e.wider(entry) {
			tallies[group] = tally{tallies[group].entries + 1, tallies[group].instances + size}
		}
	}
	merged := slices.Clone(entries)
	for i, entry := range entries {
		most := 1
		for _, group := range e.wider(entry) {
			if tally := tallies[group]; tally.entries > most && tally.instances == e.size(t, group) {
				merged[i], most = group, tally.entries
			}
		}
	}
	return merged
}

// widen puts one group in place of more than maxListed entries of a block: the
// narrowest that takes them all in. Unlike abbreviate it may add instances, and
// needs no table.
func (e *Entries) widen(entries []Addr) []Addr {
	return e.eachBlock(entries, func(list []Addr) []Addr {
		if len(list) <= maxListed {
			return list
		}
		first := e.parse(list[0]).addr
		common, keys := maskOf(first), keysIn(first)
		for _, entry := range list[1:] {
			for i, key := range keysIn(e.parse(entry).addr) {
				if key != keys[i] {
					common &^= 1 << i
				}
			}
		}
		return []Addr{common.group(first)}
	})
}
