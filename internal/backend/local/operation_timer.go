package local

import (
	"sync"
	"time"

	"github.com/hashicorp/terraform/internal/addrs"
)

const (
	// An operation that takes instantTime or more has had time to reach
	// another machine, but on a busy one any operation can take that long. So
	// an operation is instant if one of the last instantMemory on its resource
	// took less than that, and it took less itself than slowTime or, since a
	// write holds operations up, than two writes.
	instantTime   = 5 * time.Millisecond
	instantMemory = 16
	slowTime      = 50 * time.Millisecond
)

// operationTimer tells instant operations, which cost far less than a write of
// a large state does, from the rest. It is safe for concurrent use.
type operationTimer struct {
	mu      sync.Mutex // guards the maps
	started map[addrs.UniqueKey]time.Time

	// credit is, for each resource in the configuration, how many more of its
	// operations can count as instant on the strength of an earlier one.
	credit map[addrs.UniqueKey]int
}

func (t *operationTimer) start(addr addrs.AbsResourceInstance, now time.Time) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.started == nil {
		t.started, t.credit = map[addrs.UniqueKey]time.Time{}, map[addrs.UniqueKey]int{}
	}
	// An instance's deposed objects can be destroyed at the same time. The
	// earliest start makes none look quicker than it was.
	if _, running := t.started[addr.UniqueKey()]; !running {
		t.started[addr.UniqueKey()] = now
	}
}

// end reports whether the operation was instant. One with no start was not.
func (t *operationTimer) end(addr addrs.AbsResourceInstance, now time.Time, write time.Duration) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	instance, resource := addr.UniqueKey(), addr.ConfigResource().UniqueKey()
	start, ok := t.started[instance]
	if !ok {
		return false
	}
	delete(t.started, instance)

	took := now.Sub(start)
	if took < instantTime {
		t.credit[resource] = instantMemory
	}
	t.credit[resource]--
	return t.credit[resource] >= 0 && took < max(slowTime, 2*write)
}
