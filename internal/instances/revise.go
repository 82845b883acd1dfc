package instances

import (
	"github.com/zclconf/go-cty/cty"

	"github.com/hashicorp/terraform/internal/addrs"
)

// A for_each can be expanded as soon as its keys are known. These methods give it the values
// that it has later, under the same keys. They do nothing for any other expansion.

// ReviseModuleForEach revises the for_each of a module call that has been expanded.
func (e *Expander) ReviseModuleForEach(call addrs.AbsModuleCall, values map[string]cty.Value) {
	e.mu.Lock()
	defer e.mu.Unlock()
	calls := e.exps.getModuleInstance(call.Module).moduleCalls
	calls[call.Call] = revised(calls[call.Call], values)
}

// ReviseResourceForEach revises the for_each of a resource that has been expanded.
func (e *Expander) ReviseResourceForEach(resource addrs.AbsResource, values map[string]cty.Value) {
	e.mu.Lock()
	defer e.mu.Unlock()
	resources := e.exps.getModuleInstance(resource.Module).resources
	resources[resource.Resource] = revised(resources[resource.Resource], values)
}

func revised(exp expansion, values map[string]cty.Value) expansion {
	listed, ok := exp.(*expansionListed)
	if !ok || listed.keyType != addrs.StringKeyType || len(listed.keys) != len(values) {
		return exp
	}
	return &expansionListed{expansion: expansionForEach(values), keyType: listed.keyType, keys: listed.keys}
}
