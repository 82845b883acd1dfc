package lifecycle

import (
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/hashicorp/terraform/internal/addrs"
	"github.com/hashicorp/terraform/internal/instancedeps"
	"github.com/hashicorp/terraform/internal/instancedeps/schedule"
	"github.com/hashicorp/terraform/internal/plans"
)

// Freed knows which values the destroy-first replacements of a plan give up.
//
// When the first item of a list under count is dropped, every instance takes the
// name that the next one had. Stock destroys them all before it creates any, if
// their block depends on another that is replaced. Here each create waits for the
// one destroy that frees its name. A name may be unknown in the plan, so the create
// asks when it is about to start.
//
// A value that two blocks share is seldom a name, and often the id of something that
// both use. So a wait for another block's destroy is the first to give way.
//
// It holds values that may be sensitive, and must never be shown or stored.
type Freed struct {
	types    map[string]bool
	destroys map[freedValue][]freedBy
}

// freedBy is the destroys of one block that free a value.
type freedBy struct {
	block instancedeps.Addr
	*gathered
}

// freedValue is a string or a number, at one place in objects of one type.
type freedValue struct{ resourceType, path, value string }

// Freed indexes the changes. It must be called before the schedule runs.
func (o *Order) Freed(changes []*plans.ResourceInstanceChange) Freed {
	freed := Freed{map[string]bool{}, map[freedValue][]freedBy{}}
	for _, change := range changes {
		if change.Action != plans.DeleteThenCreate {
			continue
		}
		destroy, resourceType := o.destroys[instancedeps.ObjectAddr(change.Addr, change.DeposedKey)], change.Addr.Resource.Resource.Type
		block := instancedeps.BlockAddr(change.Addr.ConfigResource())
		after, _ := change.After.UnmarkDeep()
		eachValue(resourceType, change.Before, func(path cty.Path, val cty.Value, key freedValue) {
			if kept, diags := hcl.ApplyPath(after, path, nil); destroy != nil && (diags.HasErrors() || !kept.RawEquals(val)) {
				i := slices.IndexFunc(freed.destroys[key], func(by freedBy) bool { return by.block == block })
				if i < 0 {
					i, freed.destroys[key] = len(freed.destroys[key]), append(freed.destroys[key], freedBy{block, &gathered{name: "the destroys that free one value of " + block.Name}})
				}
				freed.types[resourceType] = true
				freed.destroys[key][i].add(destroy.Task)
			}
		})
	}
	for _, list := range freed.destroys {
		for _, by := range list {
			by.task(o.schedule) // makes the join, which cannot be done later
		}
	}
	return freed
}

// Any reports whether any object of a resource type frees a value.
func (f Freed) Any(resourceType string) bool { return f.types[resourceType] }

// WaitsFor returns the waits for an instance of a block that has the given arguments.
func (f Freed) WaitsFor(block addrs.ConfigResource, arguments cty.Value) (requests []schedule.Request) {
	eachValue(block.Resource.Type, arguments, func(_ cty.Path, _ cty.Value, key freedValue) {
		for _, by := range f.destroys[key] {
			wait := schedule.Wait{Yields: YieldsFirst, Splits: true, Reason: "that frees a value which it takes"}
			if by.block == instancedeps.BlockAddr(block) {
				wait.Yields = yieldsToInstances
			}
			requests = append(requests, schedule.Request{On: by.tasks[0], Wait: wait})
		}
	})
	return requests
}

// eachValue visits the strings and numbers in an object. In the key, the path has
// only the names of attributes, since a value can be freed from any position.
func eachValue(resourceType string, object cty.Value, visit func(cty.Path, cty.Value, freedValue)) {
	object, _ = object.UnmarkDeep()
	_ = cty.Walk(object, func(path cty.Path, val cty.Value) (bool, error) { // the callback returns no error
		if val.IsKnown() && !val.IsNull() && (val.Type() == cty.String || val.Type() == cty.Number) {
			key := freedValue{resourceType: resourceType, value: val.GoString()}
			for _, step := range path {
				if attr, ok := step.(cty.GetAttrStep); ok {
					key.path += "." + attr.Name
				}
			}
			visit(path, val, key)
		}
		return true, nil
	})
}
