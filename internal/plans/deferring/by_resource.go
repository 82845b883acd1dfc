package deferring

import (
	"github.com/hashicorp/terraform/internal/addrs"
	"github.com/hashicorp/terraform/internal/plans"
)

type deferredInstances = addrs.Map[addrs.AbsResourceInstance, *plans.DeferredResourceInstanceChange]

// byResource splits the deferred instances of each resource in the
// configuration by module instance, so that a look-up from one module instance
// does not visit those of all the others.
type byResource map[addrs.UniqueKey]resourceSplit

type resourceSplit struct {
	// size is how many instances there were. None is ever taken away, so it
	// tells whether the split is still complete.
	size  int
	parts addrs.Map[addrs.AbsResource, deferredInstances]
}

// narrow returns those of all, the deferred instances of addr in every module
// instance, that concern addr itself.
func (b *byResource) narrow(addr addrs.AbsResource, all deferredInstances) deferredInstances {
	// An ephemeral instance that is deferred anywhere counts as deferred everywhere.
	if addr.Module.IsRoot() || addr.Resource.Mode == addrs.EphemeralResourceMode {
		return all
	}
	if *b == nil {
		*b = byResource{}
	}
	key := addr.Config().UniqueKey()
	if (*b)[key].size != all.Len() {
		parts := addrs.MakeMap[addrs.AbsResource, deferredInstances]()
		for _, elem := range all.Elems {
			resource := elem.Key.ContainingResource()
			if !parts.Has(resource) {
				parts.Put(resource, addrs.MakeMap[addrs.AbsResourceInstance, *plans.DeferredResourceInstanceChange]())
			}
			parts.Get(resource).PutElement(elem)
		}
		(*b)[key] = resourceSplit{size: all.Len(), parts: parts}
	}
	return (*b)[key].parts.Get(addr)
}
