package terraform

import (
	"sync"

	"github.com/zclconf/go-cty/cty"

	"github.com/hashicorp/terraform/internal/addrs"
	"github.com/hashicorp/terraform/internal/configs"
	"github.com/hashicorp/terraform/internal/instancedeps"
	"github.com/hashicorp/terraform/internal/lang/hoist"
	"github.com/hashicorp/terraform/internal/lang/tentative"
	"github.com/hashicorp/terraform/internal/tfdiags"
)

// valueCache has the values that many instances read. Each is computed on first
// use, so it is at least as new as the cache: an instance may use any cache
// that was made after its dependencies were done.
type valueCache struct {
	values  memo[instancedeps.Addr, valueResult]
	forEach memo[instancedeps.Addr, forEachResult]
	hoists  memo[string, *hoist.Cache]

	// Where named values loop, these stand in for values and forEach. One goroutine at
	// a time evaluates such values, and holds loopMu from the outermost one on.
	loopMu        sync.Mutex
	tracker       tentative.Tracker
	loopedValues  tentative.Memo[instancedeps.Addr, valueResult]
	loopedForEach tentative.Memo[instancedeps.Addr, forEachResult]
	// rounds has, for a module call that is being evaluated, its value in the last round.
	rounds map[instancedeps.Addr]*round
}

type valueResult struct {
	val   cty.Value
	diags tfdiags.Diagnostics
}

type round struct {
	val cty.Value
	// read is set if the call's own outputs have read the value.
	read bool
}

// enterLoop returns the context in which to evaluate a value that may be in a loop, and
// the function to call afterwards.
func (c *valueCache) enterLoop(ctx *BuiltinEvalContext) (*BuiltinEvalContext, func()) {
	if ctx.reader.inLoop {
		return ctx, func() {}
	}
	inner := *ctx
	inner.reader.inLoop = true
	c.loopMu.Lock()
	return &inner, c.loopMu.Unlock
}

// namedValue returns the value of a local, a variable or an output. One that is met
// again while it is being evaluated reads as unknown there. The analysis refuses the
// plan if that matters.
func (c *valueCache) namedValue(ctx *BuiltinEvalContext, key instancedeps.Addr, evaluate func(*BuiltinEvalContext) valueResult) valueResult {
	if !ctx.reader.interceptor.base().valuesLoop {
		return c.values.get(key, func() valueResult { return evaluate(ctx) })
	}
	ctx, leave := c.enterLoop(ctx)
	defer leave()
	return c.loopedValues.Get(&c.tracker, key, func() valueResult { return evaluate(ctx) }, func() valueResult { return valueResult{val: cty.DynamicVal} })
}

// moduleCall is namedValue for all instances of a module call. If their outputs read the
// call in turn, it is evaluated in rounds. Each reads the one before, and so takes values
// one instance further.
func (c *valueCache) moduleCall(ctx *BuiltinEvalContext, key instancedeps.Addr, evaluate func(*BuiltinEvalContext) valueResult) (result valueResult) {
	if !ctx.reader.interceptor.base().valuesLoop {
		return c.namedValue(ctx, key, evaluate)
	}
	ctx, leave := c.enterLoop(ctx)
	defer leave()
	last := &round{val: cty.DynamicVal}
	for number := 0; ; number++ {
		result = c.loopedValues.Get(&c.tracker, key, func() valueResult {
			if c.rounds == nil {
				c.rounds = map[instancedeps.Addr]*round{}
			}
			c.rounds[key] = last
			return evaluate(ctx)
		}, func() valueResult {
			c.rounds[key].read = true
			return valueResult{val: c.rounds[key].val}
		})
		if !last.read || !result.val.IsKnown() || number > result.val.LengthInt() || result.val.RawEquals(last.val) {
			return result
		}
		c.loopedValues.Forget(key)
		last = &round{val: result.val}
	}
}

// forEachValue is namedValue for a for_each argument.
func (c *valueCache) forEachValue(ctx *BuiltinEvalContext, key instancedeps.Addr, evaluate func(*BuiltinEvalContext) forEachResult) forEachResult {
	if !ctx.reader.interceptor.base().valuesLoop {
		return c.forEach.get(key, func() forEachResult { return evaluate(ctx) })
	}
	ctx, leave := c.enterLoop(ctx)
	defer leave()
	return c.loopedForEach.Get(&c.tracker, key, func() forEachResult { return evaluate(ctx) }, func() forEachResult { return forEachResult{} })
}

func (c *valueCache) hoisted(module addrs.ModuleInstance) *hoist.Cache {
	return c.hoists.get(module.String(), hoist.NewCache)
}

// hoistedConfig returns a copy of an instance's block, in which what is the same
// for all its siblings is evaluated once.
func (c *valueCache) hoistedConfig(config *configs.Resource, addr addrs.AbsResourceInstance) *configs.Resource {
	hoisted := *config
	if addr.Resource.Key != addrs.NoKey {
		hoisted.Config = c.hoisted(addr.Module).Body(config.Config)
	}
	return &hoisted
}

// memo computes each value once. Computing one may get others.
type memo[K comparable, V any] struct {
	mu      sync.Mutex
	entries map[K]func() V
}

func (m *memo[K, V]) get(key K, compute func() V) V {
	m.mu.Lock()
	if m.entries == nil {
		m.entries = map[K]func() V{}
	}
	if m.entries[key] == nil {
		m.entries[key] = sync.OnceValue(compute)
	}
	entry := m.entries[key]
	m.mu.Unlock()
	return entry()
}
