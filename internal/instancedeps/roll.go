package instancedeps

import (
	"cmp"
	"maps"
	"slices"

	"github.com/hashicorp/terraform/internal/addrs"
)

// Roll is a managed block with max_parallel, in all its module instances. Its
// instances change in batches, each instance with its own dependents.
type Roll struct {
	// Block is the name of the Block address.
	Block string
	Limit int
	// Batches names the block's instances in each batch. It is empty if none changes.
	Batches [][]string
}

// Units gives each of the known instances that are of the roll's block its unit: itself,
// and the nodes that depend on it and on no other of them. It returns the instance by each member.
func (r Roll) Units(dependents Step, known map[Addr]addrs.AbsResourceInstance) map[Addr]Addr {
	// A node is passed on when it gets an owner, and once more if it turns out shared.
	var shared Addr
	owners, isInstance := map[Addr]Addr{}, map[Addr]bool{}
	block, _ := Addr{Block, r.Block}.Parse()
	for addr, instance := range known {
		if instance.Resource.Resource.Equal(block.Resource.Resource) && instance.ConfigResource().Equal(block.ConfigResource()) {
			owners[addr], isInstance[addr] = addr, true
		}
	}
	for queue := slices.Collect(maps.Keys(owners)); len(queue) > 0; queue = queue[1:] {
		owner := owners[queue[0]]
		for _, dependent := range dependents(queue[0]) {
			switch was, reached := owners[dependent]; {
			case !reached:
				owners[dependent], queue = owner, append(queue, dependent)
			case was != owner && was != shared && !isInstance[dependent]:
				owners[dependent], queue = shared, append(queue, dependent)
			}
		}
	}
	for member, owner := range owners {
		if owner == shared {
			delete(owners, member)
		}
	}
	return owners
}

// RollPlace is where a unit stands in its roll, unless its dependencies say otherwise.
type RollPlace struct {
	Stage    RollStage
	Instance addrs.AbsResourceInstance
}

// RollStage sorts the units of a roll. Within a stage they go by address.
type RollStage int

const (
	// RollBegun is for a unit that failed in an earlier round of -converge.
	RollBegun RollStage = iota - 1
	// RollUnfinished is for what an earlier run left unfinished: a tainted instance,
	// or an unchanged one whose own dependents change.
	RollUnfinished
	// RollDeletes goes from the last address to the first.
	RollDeletes
	RollChanges
)

func (a RollPlace) Compare(b RollPlace) int {
	byAddress := CompareInstances(a.Instance, b.Instance)
	if a.Stage == RollDeletes {
		byAddress = -byAddress
	}
	return cmp.Or(cmp.Compare(a.Stage, b.Stage), byAddress)
}

// FromFirstStop finds the first unit with a member that stops the roll. It returns that
// member, and the members of that unit and of all later ones, sorted. owners is from
// [Roll.Units], and places is by owner.
func FromFirstStop(owners map[Addr]Addr, places map[Addr]RollPlace, stops func(member Addr) bool) (stop Addr, members []Addr) {
	members = slices.SortedFunc(maps.Keys(owners), Addr.Compare)
	for _, member := range members {
		if stops(member) && (stop == Addr{} || places[owners[member]].Compare(places[owners[stop]]) < 0) {
			stop = member
		}
	}
	return stop, slices.DeleteFunc(members, func(member Addr) bool {
		return stop == Addr{} || places[owners[member]].Compare(places[owners[stop]]) < 0
	})
}

// CompareInstances orders instances as a plan shows them, with numbers in numeric order.
func CompareInstances(a, b addrs.AbsResourceInstance) int {
	switch {
	case a.Less(b):
		return -1
	case b.Less(a):
		return 1
	}
	return 0
}
