package analysis

import (
	"slices"

	"github.com/hashicorp/terraform/internal/addrs"
	"github.com/hashicorp/terraform/internal/instancedeps"
	"github.com/hashicorp/terraform/internal/lang/provenance"
)

// group notes how a group's needs are found. That is done after the node that asks for it
// is analysed, since a module instance may be passed a value of the very call that it is in.
func (a *Analysis) group(addr instancedeps.Addr, needs func() (members []instancedeps.Addr, more *provenance.Set)) instancedeps.Addr {
	if a.groups[addr] == nil {
		a.groups[addr], a.unfilled = needs, append(a.unfilled, addr)
	}
	return addr
}

// fillGroups gives their needs to the groups that have been asked for. Each exported
// method that analyses must end with it.
func (a *Analysis) fillGroups() {
	for ; len(a.unfilled) > 0; a.unfilled = a.unfilled[1:] {
		addr := a.unfilled[0]
		if a.groups[addr] == nil || a.fixed[addr] {
			continue
		}
		a.filled.Get(&a.shared.Tracker, addr, func() struct{} {
			members, more := a.groups[addr]()
			a.setNeeds(addr, provenance.Union(a.unknownNeeds[addr], provenance.OfAll(members), more).As(instancedeps.Order))
			return struct{}{}
		}, nil)
		if a.view != nil && a.view.unsettled != nil {
			a.view.unsettled[addr] = true
		}
	}
}

// blockNodes returns the nodes for all instances of each of the blocks.
func (a *Analysis) blockNodes(blocks []addrs.ConfigResource) []instancedeps.Addr {
	nodes := instancedeps.BlockAddrs(blocks)
	for i, addr := range nodes {
		a.group(addr, func() ([]instancedeps.Addr, *provenance.Set) {
			a.shared.Tracker.RestOnView()
			return slices.Concat(a.membersOfBlock[addr], a.UnknownCallsAbove(blocks[i].Module)), nil
		})
	}
	return nodes
}
