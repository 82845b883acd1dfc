package terraform

import "github.com/hashicorp/terraform/internal/instancedeps/schedule"

// sharedCaches has the caches of evaluated values that an apply's tasks share.
// The run's mutex guards it.
type sharedCaches struct {
	// early is for the tasks that must read no file, and inKnots for those that may.
	early, inKnots startedCache
}

type startedCache struct {
	*valueCache
	started schedule.Time
}

// cacheSince returns a cache that was started no earlier than the given time, so it holds
// nothing from before the caller's dependencies finished. Instances that queue
// together for a -parallelism slot share one, so a large local is not evaluated
// once for each.
func (r *applyRun) cacheSince(time schedule.Time, readsFiles bool) *valueCache {
	r.mu.Lock()
	defer r.mu.Unlock()
	newest := &r.caches.early
	if readsFiles {
		newest = &r.caches.inKnots
	}
	if newest.valueCache == nil || newest.started < time {
		*newest = startedCache{&valueCache{}, r.tasks.Now()}
	}
	return newest.valueCache
}
