package records

import (
	"errors"
	"maps"
	"slices"

	"github.com/hashicorp/terraform/internal/addrs"
	"github.com/hashicorp/terraform/internal/instancedeps"
	"github.com/hashicorp/terraform/internal/plans"
	"github.com/hashicorp/terraform/internal/states"
)

// Stock orders a destroy by the lists of blocks in the state, and finds a cycle if those
// form a loop. So of the other blocks in its knot, a block lists only those that its
// instances do reach, and only as far as that closes no loop. Strand goes by the records,
// which say all.

// knotBlocks lists the blocks of each knot, by number, in order.
func (p *Plan) knotBlocks() map[int][]instancedeps.Addr {
	knots := map[int][]instancedeps.Addr{}
	for _, addr := range slices.SortedFunc(maps.Keys(p.Blocks), instancedeps.Addr.Compare) {
		if number := p.Blocks[addr].Knot; number > 0 {
			knots[number] = append(knots[number], addr)
		}
	}
	return knots
}

// ListKnots fills in [instancedeps.Table.Unlisted], and completes the lists of the
// unchanged objects in the plan's prior state, which have had nothing of their knot.
func (p *Plan) ListKnots(prior *states.State) {
	for number, blocks := range p.knotBlocks() {
		listed := p.listsIn(number, blocks)
		if p.Table.Unlisted == nil {
			p.Table.Unlisted = map[string][]instancedeps.Addr{}
		}
		for _, block := range blocks {
			p.Table.Unlisted[block.Name] = slices.DeleteFunc(slices.Clone(blocks), func(other instancedeps.Addr) bool { return listed[block][other] })
		}
	}
	for addr, o := range p.Outcomes {
		unlisted, inKnot := p.Table.Unlisted[o.Addr.ConfigResource().String()]
		if !inKnot || !o.IsManaged() || o.Change == nil || o.Change.Action != plans.NoOp || o.Deposed != addrs.NotDeposed || p.Table.LeavesOut(addr) {
			continue
		}
		if obj := prior.Object(o.Addr, addrs.NotDeposed); obj != nil {
			obj.Dependencies = Listed(o.Blocks, unlisted)
		}
	}
}

// Listed returns stock's list of dependencies, given all that its graph has behind a block.
func Listed(behind []addrs.ConfigResource, unlisted []instancedeps.Addr) []addrs.ConfigResource {
	return slices.DeleteFunc(slices.Clone(behind), func(block addrs.ConfigResource) bool {
		return slices.Contains(unlisted, instancedeps.BlockAddr(block))
	})
}

// listsIn decides which blocks of one knot list which.
func (p *Plan) listsIn(number int, blocks []instancedeps.Addr) map[instancedeps.Addr]instancedeps.BlockSet {
	// Objects keep their old lists until they are written, so no new entry may go against one.
	stored, listed, reached := map[instancedeps.Addr]instancedeps.BlockSet{}, map[instancedeps.Addr]instancedeps.BlockSet{}, map[instancedeps.Addr]instancedeps.BlockSet{}
	for _, block := range blocks {
		stored[block], listed[block], reached[block] = instancedeps.BlockSet{}, instancedeps.BlockSet{}, instancedeps.BlockSet{}
	}
	for object := range p.Input.Objects() {
		if set := stored[instancedeps.BlockAddr(object.Addr.ConfigResource())]; set != nil {
			set.Add(object.Stock...)
		}
	}
	instances := map[instancedeps.Addr][]instancedeps.Addr{}
	blockOf := map[instancedeps.Addr]instancedeps.Addr{}
	for addr, node := range p.Table.Nodes {
		if addr.Kind == instancedeps.Instance {
			block := instancedeps.BlockAddr(node.Instance.ConfigResource())
			instances[block], blockOf[addr] = append(instances[block], addr), block
		}
	}
	for _, block := range blocks {
		for addr := range instancedeps.Closure(func(addr instancedeps.Addr) []instancedeps.Addr {
			if node := p.Table.Nodes[addr]; node != nil && (addr.Kind != instancedeps.Instance || reached[blockOf[addr]] != nil) {
				return node.Dependencies()
			}
			return nil
		}, instances[block]...) {
			if other := p.Blocks[blockOf[addr]]; other != nil && other.Knot == number && blockOf[addr] != block {
				reached[block][blockOf[addr]] = true
			}
		}
	}

	behind := func(block instancedeps.Addr) []instancedeps.Addr { return slices.Collect(maps.Keys(stored[block])) }
	// Where only one of two blocks reaches the other, that order is right for all their instances.
	for _, mutual := range []bool{false, true} {
		for _, block := range blocks {
			for _, other := range blocks {
				if reached[block][other] && reached[other][block] == mutual && !instancedeps.Closure(behind, other).Has(block) {
					stored[block][other], listed[block][other] = true, true
				}
			}
		}
	}
	return listed
}

// OfUnrecordedInKnots returns a record for each object in a knot that has a change pending
// and no record. Stock's list leaves out part of what such an object may use, so the
// configuration must say it.
func (p *Plan) OfUnrecordedInKnots() map[instancedeps.Addr]*instancedeps.Record {
	records := map[instancedeps.Addr]*instancedeps.Record{}
	for addr, o := range p.Outcomes {
		block := p.Block(o.Addr.ConfigResource())
		if block == nil || block.Knot == 0 || !o.IsManaged() || (o.Unchanged && !p.SkipRefresh) || o.Deposed != addrs.NotDeposed || p.Stored(o) == nil {
			continue
		}
		was := p.Stored(o).StateObject(o.Addr, addrs.NotDeposed)
		if _, known := was.Record.DependsOn(); known || p.Table.Nodes[addr].Removed || errors.Is(was.Record.Problem(), instancedeps.ErrFutureRecord) {
			continue
		}
		// All of a block in the knot would close a loop of records.
		outside := slices.DeleteFunc(slices.Clone(was.Entries()), func(entry instancedeps.Addr) bool {
			other := p.Blocks[p.Entries.Block(entry)]
			return other != nil && other.Knot == block.Knot
		})
		records[instancedeps.ObjectAddr(o.Addr, addrs.NotDeposed)] = was.Record.WithDependsOn(slices.Concat(outside, p.Entries.Of(p.Table, addr)))
	}
	return records
}
