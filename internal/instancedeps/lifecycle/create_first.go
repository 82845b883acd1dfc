package lifecycle

import (
	"slices"

	"github.com/hashicorp/terraform/internal/addrs"
	"github.com/hashicorp/terraform/internal/instancedeps"
	"github.com/hashicorp/terraform/internal/instancedeps/planned"
	"github.com/hashicorp/terraform/internal/plans"
)

// SpreadCreateFirst narrows create_before_destroy from blocks to instances, once a
// walk has planned its changes. records has those that the walk has proved.
//
// Stock forces the setting on every block that a block with it depends on, and the
// changes were planned so. It is needed only for the instances that its holders
// read or use. Every other replacement is turned to destroy-first, which takes no
// new plan from its provider. The table gets [instancedeps.Node.Late] on each
// removed instance that the setting reaches. The flag in the state stays by block,
// so that stock can order it.
func SpreadCreateFirst(f *planned.Facts, records map[instancedeps.Addr]*instancedeps.Record, changes []*plans.ResourceInstanceChange) {
	if f.Table.Mode != instancedeps.PerInstance || !slices.ContainsFunc(changes, func(change *plans.ResourceInstanceChange) bool {
		return change.Action == plans.CreateThenDelete || change.Action == plans.Delete
	}) {
		return
	}
	// To follow reads alone would leave an early destroy waiting for a late one.
	late := instancedeps.Closure(instancedeps.Either(f.Table.Graph().Dependencies, f.Input.HistoryWith(records).Uses), holders(f)...)
	for _, change := range changes {
		if change.DeposedKey != addrs.NotDeposed {
			continue
		}
		reached := late.Has(instancedeps.ObjectAddr(change.Addr, addrs.NotDeposed))
		if node := f.Table.Nodes[instancedeps.InstanceAddr(change.Addr)]; node != nil && node.Removed {
			node.Late = reached
		}
		if change.Action == plans.CreateThenDelete && !reached {
			change.Action = plans.DeleteThenCreate
		}
	}
}

// holders lists the instances and objects that are create-first in their own right:
// their block says so, they are deposed, or they are removed with the stored flag.
func holders(f *planned.Facts) (list []instancedeps.Addr) {
	setsIt := func(instance addrs.AbsResourceInstance) bool {
		config := f.Config.Resource(instance.ConfigResource())
		return config != nil && config.Managed != nil && config.Managed.CreateBeforeDestroy
	}
	for addr, node := range f.Table.Nodes {
		if addr.Kind == instancedeps.Instance && setsIt(node.Instance) {
			list = append(list, addr)
		}
	}
	// Of a block that a targeted plan has not walked, only the objects are known.
	for stored, obj := range f.Input.Objects() {
		node := f.Table.Nodes[instancedeps.InstanceAddr(stored.Addr)]
		if stored.Deposed != addrs.NotDeposed || setsIt(stored.Addr) || (obj.CreateBeforeDestroy && node != nil && node.Removed) {
			list = append(list, instancedeps.ObjectAddr(stored.Addr, stored.Deposed))
		}
	}
	return list
}
