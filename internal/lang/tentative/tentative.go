// Package tentative caches results that may hold only for a while.
//
// Two things make a result tentative. It may rest on a view of a plan that is still
// under way, in which some instances are placeholders. It then holds for that view
// alone. Or it may have run into a computation that was itself under way, and have
// been given a stopgap in place of that one's result. It then holds until that
// computation ends. Whatever uses a tentative result is tentative in the same way,
// and any other result holds for good.
//
// Nothing here is safe for concurrent use.
package tentative

import "slices"

// View names one state of a plan. The zero View stands for values that are final.
type View int

// Tracker follows what the computations in progress rest on. The zero value is ready for use.
type Tracker struct {
	// View is the one in which results are asked for.
	View  View
	stack []*computation
}

// grounds is what a result rests on.
type grounds struct {
	view View
	// stopgaps has the computations for which it was given a stopgap.
	stopgaps []*computation
}

type computation struct {
	grounds
	ended bool
}

// RestOnView notes that the computations in progress have read something that
// another view may show differently.
func (t *Tracker) RestOnView() { t.restOn(grounds{view: t.View}) }

func (t *Tracker) restOn(g grounds) {
	if len(t.stack) == 0 {
		return
	}
	top := t.stack[len(t.stack)-1]
	top.view = max(top.view, g.view)
	for _, c := range g.stopgaps {
		if c != top && !slices.Contains(top.stopgaps, c) {
			top.stopgaps = append(top.stopgaps, c)
		}
	}
}

func (t *Tracker) holds(g grounds) bool {
	return (g.view == 0 || g.view == t.View) && !slices.ContainsFunc(g.stopgaps, func(c *computation) bool { return c.ended })
}

// Memo has one result for each key. The zero value is empty.
type Memo[K comparable, V any] struct{ entries map[K]*entry[V] }

type entry[V any] struct {
	computation
	val V
}

// Get returns the result for a key, which it computes unless it has one that holds.
//
// If that very computation is in progress, it returns what stopgap gives. Where
// stopgap is nil it computes the result once more, and something else must end the loop.
func (m *Memo[K, V]) Get(t *Tracker, key K, compute, stopgap func() V) V {
	e := m.entries[key]
	switch {
	case e == nil:
	case !e.ended && stopgap == nil:
		return compute()
	case !e.ended:
		t.restOn(grounds{stopgaps: []*computation{&e.computation}})
		return stopgap()
	case t.holds(e.grounds):
		t.restOn(e.grounds)
		return e.val
	}

	if m.entries == nil {
		m.entries = map[K]*entry[V]{}
	}
	e = &entry[V]{}
	m.entries[key], t.stack = e, append(t.stack, &e.computation)
	var returned bool
	defer func() {
		e.ended, t.stack = true, t.stack[:len(t.stack)-1]
		if t.restOn(e.grounds); !returned {
			delete(m.entries, key) // the caller may recover from a panic
		}
	}()
	e.val, returned = compute(), true
	return e.val
}

// Forget drops the result for a key.
func (m *Memo[K, V]) Forget(key K) { delete(m.entries, key) }
