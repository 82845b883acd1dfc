package terraform

import (
	"bytes"
	"cmp"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/terraform/internal/addrs"
	"github.com/hashicorp/terraform/internal/instancedeps"
	"github.com/hashicorp/terraform/internal/logging"
	"github.com/hashicorp/terraform/internal/providers"
)

// A refresh needs only its provider, and not the plans of its dependencies. So once a provider
// has proved slow, its other objects are read ahead of their vertices, in the slots of
// -parallelism that the walk leaves idle. A vertex takes the answer only if it would have
// asked the very same, and all else that it does, hooks included, stays in its place.
//
// That is only for a plan that leaves nothing out, where every such read is sure to be needed.

// slowRead is the time from which a read is worth the cost of decoding its object twice.
const slowRead = 10 * time.Millisecond

type earlyReads struct {
	// mu guards both maps. reads has each instance that has been taken up: nil by its vertex, or else ahead of it.
	mu         sync.Mutex
	reads      map[instancedeps.Addr]*earlyRead
	byProvider map[instancedeps.Addr]*readAhead
}

type earlyRead struct {
	// done is closed when the rest is set. asked is false if the read did not get as far as the provider.
	done     chan struct{}
	asked    bool
	request  providers.ReadResourceRequest
	response providers.ReadResourceResponse
}

// readAhead is the reading for one provider configuration.
type readAhead struct {
	stop    atomic.Bool
	running sync.WaitGroup
}

// readResource stands in for the provider's ReadResource in a refresh.
func readResource(evalCtx EvalContext, provider providers.Interface, n *NodeAbstractResourceInstance, key addrs.DeposedKey, request providers.ReadResourceRequest) providers.ReadResourceResponse {
	ctx, ok := evalCtx.(*BuiltinEvalContext)
	if !ok || key != addrs.NotDeposed || !ctx.reader.plans() || !ctx.reader.interceptor.(*planRun).readsEarly() {
		return provider.ReadResource(request)
	}
	if own := ctx.reader.earlyRead; own != nil {
		own.asked, own.request, own.response = true, request, provider.ReadResource(request)
		return own.response
	}
	r := ctx.reader.interceptor.(*planRun)
	if read := r.early.takeUp(instancedeps.InstanceAddr(n.Addr), nil); read != nil {
		r.awaitWithoutSlot(read.done)
		if read.asked && sameRead(read.request, request) {
			return read.response
		}
	}
	// The reading must have started before this vertex ends, or closing the provider would not wait for it.
	started := make(chan struct{})
	slow := time.AfterFunc(slowRead, func() {
		defer close(started)
		r.startReadingAhead(n.ResolvedProvider)
	})
	response := provider.ReadResource(request)
	if !slow.Stop() {
		<-started
	}
	return response
}

func (r *planRun) readsEarly() bool {
	return r.opts.Instances.RefreshEarly && r.opts.Instances.Mode == instancedeps.PerInstance && !r.facts.Selective && !r.facts.DeferralAllowed && r.opts.Overrides.Empty()
}

func sameRead(a, b providers.ReadResourceRequest) bool {
	return a.TypeName == b.TypeName && bytes.Equal(a.Private, b.Private) && a.ClientCapabilities == b.ClientCapabilities &&
		a.PriorState.RawEquals(b.PriorState) && a.ProviderMeta.RawEquals(b.ProviderMeta) && a.CurrentIdentity.RawEquals(b.CurrentIdentity)
}

// takeUp notes who reads an instance, unless another does. It returns the early read that there is then.
func (e *earlyReads) takeUp(instance instancedeps.Addr, own *earlyRead) *earlyRead {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.reads == nil {
		e.reads = map[instancedeps.Addr]*earlyRead{}
	}
	read, taken := e.reads[instance]
	if !taken || own == nil {
		e.reads[instance] = own
	}
	if !taken {
		return own
	}
	return read
}

// awaitWithoutSlot lets another have the caller's slot while it waits.
func (r *planRun) awaitWithoutSlot(done <-chan struct{}) {
	select {
	case <-done:
	default:
		r.walker.Context.parallelSem.Release()
		<-done
		r.walker.Context.parallelSem.Acquire()
	}
}

func (r *planRun) startReadingAhead(provider addrs.AbsProviderConfig) {
	r.early.mu.Lock()
	defer r.early.mu.Unlock()
	addr := instancedeps.ProviderAddr(provider)
	if r.early.byProvider[addr] != nil {
		return
	}
	if r.early.byProvider == nil {
		r.early.byProvider = map[instancedeps.Addr]*readAhead{}
	}
	ahead := &readAhead{}
	r.early.byProvider[addr] = ahead
	ahead.running.Go(func() {
		for _, n := range r.objectsOf(provider) {
			release, own := r.acquire(), &earlyRead{done: make(chan struct{})}
			if ahead.stop.Load() || r.stopped() || r.early.takeUp(instancedeps.InstanceAddr(n.Addr), own) != own {
				release()
				continue
			}
			ahead.running.Go(func() {
				defer logging.PanicHandler()
				defer release()
				defer close(own.done)
				ctx := *moduleContext(r.rootContext(), n.Addr.Module)
				ctx.Hooks, ctx.reader.earlyRead = nil, own
				// The vertex meets any error again, and reports it.
				if object, diags := n.readResourceInstanceState(&ctx, n.Addr); !diags.HasErrors() {
					_, _, _ = n.refresh(&ctx, addrs.NotDeposed, object, false)
				}
			})
		}
	})
}

// objectsOf returns a stand-in vertex for each object of a provider's blocks, in about the order of the walk.
func (r *planRun) objectsOf(provider addrs.AbsProviderConfig) (objects []*NodeAbstractResourceInstance) {
	for _, block := range slices.SortedFunc(maps.Values(r.blocks), func(a, b *walkedBlock) int {
		return cmp.Or(len(a.vertex.dependencies)-len(b.vertex.dependencies), byName(a.vertex, b.vertex))
	}) {
		v := block.vertex
		if v.Config == nil || v.Config.Managed == nil || !v.ResolvedProvider.Equal(provider) {
			continue
		}
		for _, resource := range r.input.Resources(v.Addr) {
			for key, instance := range resource.Instances {
				if instance.Current != nil && resource.ProviderConfig.Equal(provider) {
					n := NewNodeAbstractResourceInstance(resource.Addr.Instance(key))
					n.ResolvedProvider, n.ProviderMetas, objects = provider, v.ProviderMetas, append(objects, n)
				}
			}
		}
	}
	return objects
}

// finish ends the reading for the providers that a test picks, and waits for it. The caller must hold no slot.
func (e *earlyReads) finish(picks func(provider instancedeps.Addr) bool) {
	e.mu.Lock()
	readers := maps.Clone(e.byProvider)
	e.mu.Unlock()
	for provider, ahead := range readers {
		if picks(provider) {
			ahead.stop.Store(true)
			ahead.running.Wait()
		}
	}
}
