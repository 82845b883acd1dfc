package terraform

// cacheClock hands out the caches of evaluated values that an apply's tasks share.
// The run's mutex guards it.
type cacheClock struct {
	// now counts the tasks that have ended.
	now int

	// early is for the tasks that must read no file, and inKnots for those that may.
	early, inKnots startedCache
}

type startedCache struct {
	*valueCache
	started int
}

func (c *cacheClock) tick() { c.now++ }

// since returns a cache that was started no earlier than the given time, so it holds
// nothing from before the caller's dependencies finished. Instances that queue
// together for a -parallelism slot share one, so a large local is not evaluated
// once for each.
func (c *cacheClock) since(time int, readsFiles bool) *valueCache {
	newest := &c.early
	if readsFiles {
		newest = &c.inKnots
	}
	if newest.valueCache == nil || newest.started < time {
		*newest = startedCache{&valueCache{}, c.now}
	}
	return newest.valueCache
}
