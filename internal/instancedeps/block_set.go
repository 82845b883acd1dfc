package instancedeps

import "github.com/hashicorp/terraform/internal/addrs"

// BlockSet is a set of resource blocks, by their Block addresses.
type BlockSet map[Addr]bool

func (s BlockSet) Has(block addrs.ConfigResource) bool { return s[BlockAddr(block)] }

func (s BlockSet) Add(blocks ...addrs.ConfigResource) {
	for _, block := range blocks {
		s[BlockAddr(block)] = true
	}
}

// BlockAddrs returns the Block address of each of the blocks, in their order.
func BlockAddrs(blocks []addrs.ConfigResource) []Addr {
	list := make([]Addr, len(blocks))
	for i, block := range blocks {
		list[i] = BlockAddr(block)
	}
	return list
}
