package lifecycle

import (
	"github.com/hashicorp/terraform/internal/addrs"
	"github.com/hashicorp/terraform/internal/instancedeps"
	"github.com/hashicorp/terraform/internal/plans"
)

// SpreadCreateFirst narrows create_before_destroy from blocks to instances.
//
// Stock forces the setting on every block that a block with it depends on, and the
// changes were planned so. It is needed only for the instances that the holders
// read or use. Every other replacement is turned to destroy-first, which takes no
// new plan from its provider. The table gets [instancedeps.Node.Late] on each
// removed instance that the setting reaches.
//
// holders has the Instance or Object address of all that is create-first in its own
// right. The flag in the state stays by block, so that stock can order it.
func SpreadCreateFirst(table *instancedeps.Table, history *instancedeps.History, holders []instancedeps.Addr, changes []*plans.ResourceInstanceChange) {
	// To follow reads alone would leave an early destroy waiting for a late one.
	late := instancedeps.Closure(instancedeps.Either(table.Graph().Dependencies, history.Uses), holders...)
	for _, change := range changes {
		if change.DeposedKey != addrs.NotDeposed {
			continue
		}
		reached := late.Has(instancedeps.ObjectAddr(change.Addr, addrs.NotDeposed))
		if node := table.Nodes[instancedeps.InstanceAddr(change.Addr)]; node != nil && node.Removed {
			node.Late = reached
		}
		if change.Action == plans.CreateThenDelete && !reached {
			change.Action = plans.DeleteThenCreate
		}
	}
}
