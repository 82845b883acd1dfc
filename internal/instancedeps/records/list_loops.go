package records

import (
	"maps"
	"slices"

	"github.com/hashicorp/terraform/internal/addrs"
	"github.com/hashicorp/terraform/internal/instancedeps"
	"github.com/hashicorp/terraform/internal/instancedeps/schedule"
	"github.com/hashicorp/terraform/internal/states"
)

// BreakListLoops keeps a state fit for a destroy by stock. When an edit turns a reference
// round, or unties a knot, an object that the run did not reach keeps its old list, and the
// new lists of others can form a loop with it. They then go without the entries that would
// close it, until a later run has reached that object. The records still say all.
func BreakListLoops(state, before *states.State) {
	lists := listsOf(state)
	loops := &schedule.Components[instancedeps.Addr]{Next: lists.next}
	var inLoops [][2]instancedeps.Addr
	for block, listed := range lists {
		for other := range listed {
			if block != other && loops.Of(block) == loops.Of(other) {
				inLoops = append(inLoops, [2]instancedeps.Addr{block, other})
			}
		}
	}
	if len(inLoops) == 0 {
		return
	}

	old := listsOf(before)
	added := slices.DeleteFunc(inLoops, func(entry [2]instancedeps.Addr) bool { return old[entry[0]][entry[1]] })
	slices.SortFunc(added, func(a, b [2]instancedeps.Addr) int { return slices.CompareFunc(a[:], b[:], instancedeps.Addr.Compare) })
	for _, entry := range added {
		delete(lists[entry[0]], entry[1])
	}
	for _, entry := range added {
		if !instancedeps.Closure(lists.next, entry[1]).Has(entry[0]) {
			lists[entry[0]][entry[1]] = true
		}
	}
	for stored, obj := range state.Objects() {
		if listed := lists[instancedeps.BlockAddr(stored.Addr.ConfigResource())]; listed != nil {
			obj.Dependencies = slices.DeleteFunc(slices.Clone(obj.Dependencies), func(block addrs.ConfigResource) bool { return !listed.Has(block) })
		}
	}
}

// blockLists has, by Block address, all that the managed objects of a block list.
type blockLists map[instancedeps.Addr]instancedeps.BlockSet

func (l blockLists) next(block instancedeps.Addr) []instancedeps.Addr {
	return slices.Collect(maps.Keys(l[block]))
}

func listsOf(state *states.State) blockLists {
	lists, last := blockLists{}, map[instancedeps.Addr][]addrs.ConfigResource{}
	for stored := range state.Objects() {
		if len(stored.Stock) == 0 || stored.Addr.Resource.Resource.Mode != addrs.ManagedResourceMode {
			continue
		}
		block := instancedeps.BlockAddr(stored.Addr.ConfigResource())
		if lists[block] == nil {
			lists[block] = instancedeps.BlockSet{}
		}
		if !slices.EqualFunc(last[block], stored.Stock, addrs.ConfigResource.Equal) {
			lists[block].Add(stored.Stock...)
			last[block] = stored.Stock
		}
	}
	return lists
}
