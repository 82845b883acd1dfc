package plans

import (
	"maps"
	"slices"

	"github.com/hashicorp/terraform/internal/addrs"
)

// changesIndex lets a [ChangesSync] find and remove changes in time that does
// not depend on how many others there are. The ChangesSync's lock guards it.
//
// It takes up what has been appended when it is next asked. Removal moves the
// last change into the gap, which is harmless because changes are recorded in
// whatever order a concurrent walk produces them.
type changesIndex struct {
	objects indexedList[ResourceInstanceChange]
	outputs indexedList[OutputChange]

	// These hold the changes of current objects only.
	byResource changeGroups // by absolute resource
	byConfig   changeGroups // by resource in the configuration
	pending    changeGroups // by both of those, and without no-ops
}

// indexedList knows where the items of a slice stand.
type indexedList[T any] struct {
	byKey    map[addrs.UniqueKey][]*T // oldest first
	position map[*T]int
	length   int
}

// extend indexes the items that are new since the last call, and returns them.
func (l *indexedList[T]) extend(items []*T, key func(*T) addrs.UniqueKey) []*T {
	if l.byKey == nil {
		l.byKey, l.position = map[addrs.UniqueKey][]*T{}, map[*T]int{}
	}
	added := items[l.length:]
	for _, item := range added {
		k := key(item)
		l.byKey[k] = append(l.byKey[k], item)
		l.position[item] = l.length
		l.length++
	}
	return added
}

func (l *indexedList[T]) first(key addrs.UniqueKey) *T {
	if items := l.byKey[key]; len(items) > 0 {
		return items[0]
	}
	return nil
}

// remove takes the first item with the given key out of items, and returns it.
func (l *indexedList[T]) remove(items *[]*T, key addrs.UniqueKey) *T {
	item := l.first(key)
	if item == nil {
		return nil
	}
	l.byKey[key] = l.byKey[key][1:]
	l.length--
	gap, last := l.position[item], (*items)[l.length]
	(*items)[gap], l.position[last] = last, gap
	delete(l.position, item)
	*items = (*items)[:l.length]
	return item
}

type changeGroups map[addrs.UniqueKey]map[*ResourceInstanceChange]struct{}

func (g changeGroups) update(key addrs.UniqueKey, change *ResourceInstanceChange, present bool) {
	if !present {
		delete(g[key], change)
		return
	}
	if g[key] == nil {
		g[key] = map[*ResourceInstanceChange]struct{}{}
	}
	g[key][change] = struct{}{}
}

func (x *changesIndex) regroup(change *ResourceInstanceChange, present bool) {
	if change == nil || change.DeposedKey != addrs.NotDeposed {
		return
	}
	resource, config := change.Addr.ContainingResource().UniqueKey(), change.Addr.ConfigResource().UniqueKey()
	x.byResource.update(resource, change, present)
	x.byConfig.update(config, change, present)
	if change.Action != NoOp {
		x.pending.update(resource, change, present)
		x.pending.update(config, change, present)
	}
}

// inOrder lists a group in the order of [Changes.Resources].
func (x *changesIndex) inOrder(group map[*ResourceInstanceChange]struct{}) []*ResourceInstanceChange {
	return slices.SortedFunc(maps.Keys(group), func(a, b *ResourceInstanceChange) int {
		return x.objects.position[a] - x.objects.position[b]
	})
}

func objectKey(addr addrs.AbsResourceInstance, dk addrs.DeposedKey) addrs.UniqueKey {
	return addr.DeposedObject(dk).UniqueKey()
}

// indexed returns the index, brought up to date. The caller holds the lock.
func (cs *ChangesSync) indexed() *changesIndex {
	x := cs.index
	if x == nil || x.objects.length > len(cs.changes.Resources) || x.outputs.length > len(cs.changes.Outputs) {
		x = &changesIndex{byResource: changeGroups{}, byConfig: changeGroups{}, pending: changeGroups{}}
		cs.index = x
	}
	x.outputs.extend(cs.changes.Outputs, func(c *OutputChange) addrs.UniqueKey { return c.Addr.UniqueKey() })
	added := x.objects.extend(cs.changes.Resources, func(c *ResourceInstanceChange) addrs.UniqueKey {
		return objectKey(c.Addr, c.DeposedKey)
	})
	for _, change := range added {
		x.regroup(change, true)
	}
	return x
}

func (cs *ChangesSync) findObject(addr addrs.AbsResourceInstance, dk addrs.DeposedKey) *ResourceInstanceChange {
	return cs.indexed().objects.first(objectKey(addr, dk))
}

func (cs *ChangesSync) findAbsResource(addr addrs.AbsResource) []*ResourceInstanceChange {
	x := cs.indexed()
	return x.inOrder(x.byResource[addr.UniqueKey()])
}

func (cs *ChangesSync) findConfigResource(addr addrs.ConfigResource) []*ResourceInstanceChange {
	x := cs.indexed()
	return x.inOrder(x.byConfig[addr.UniqueKey()])
}

func (cs *ChangesSync) findOutput(addr addrs.AbsOutputValue) *OutputChange {
	return cs.indexed().outputs.first(addr.UniqueKey())
}

func (cs *ChangesSync) removeObject(addr addrs.AbsResourceInstance, dk addrs.DeposedKey) {
	x := cs.indexed()
	x.regroup(x.objects.remove(&cs.changes.Resources, objectKey(addr, dk)), false)
}

func (cs *ChangesSync) removeOutput(addr addrs.AbsOutputValue) {
	cs.indexed().outputs.remove(&cs.changes.Outputs, addr.UniqueKey())
}

// HasPendingChange reports whether the current object of some instance of the
// resource has a change other than a no-op. If the resource is declared in the
// module of which from is an instance, only that module instance counts.
func (cs *ChangesSync) HasPendingChange(resource addrs.ConfigResource, from addrs.ModuleInstance) bool {
	cs.lock.Lock()
	defer cs.lock.Unlock()

	key := resource.UniqueKey()
	if resource.Module.Equal(from.Module()) {
		key = resource.Absolute(from).UniqueKey()
	}
	return len(cs.indexed().pending[key]) > 0
}
