package lifecycle

import (
	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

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
// It holds values that may be sensitive, and must never be shown or stored.
type Freed struct {
	types    map[string]bool
	destroys map[freedValue]schedule.Task
}

// freedValue is a string or a number, at one place in objects of one type.
type freedValue struct{ resourceType, path, value string }

// Freed indexes the changes. It must be called before the schedule runs.
func (o *Order) Freed(changes []*plans.ResourceInstanceChange) Freed {
	freed, lists := Freed{map[string]bool{}, map[freedValue]schedule.Task{}}, map[freedValue][]schedule.Task{}
	for _, change := range changes {
		if change.Action != plans.DeleteThenCreate {
			continue
		}
		destroy, resourceType := o.destroys[instancedeps.ObjectAddr(change.Addr, change.DeposedKey)], change.Addr.Resource.Resource.Type
		after, _ := change.After.UnmarkDeep()
		eachValue(resourceType, change.Before, func(path cty.Path, val cty.Value, key freedValue) {
			if kept, diags := hcl.ApplyPath(after, path, nil); destroy != nil && (diags.HasErrors() || !kept.RawEquals(val)) {
				freed.types[resourceType], lists[key] = true, append(lists[key], destroy.Task)
			}
		})
	}
	for key, tasks := range lists {
		freed.destroys[key] = join(o.schedule, "the destroys that free one value of "+key.resourceType, tasks...)
	}
	return freed
}

// Any reports whether any object of a resource type frees a value.
func (f Freed) Any(resourceType string) bool { return f.types[resourceType] }

// WaitsFor returns the waits for an instance that has the given arguments.
func (f Freed) WaitsFor(resourceType string, arguments cty.Value) (requests []schedule.Request) {
	eachValue(resourceType, arguments, func(_ cty.Path, _ cty.Value, key freedValue) {
		if destroy, ok := f.destroys[key]; ok {
			requests = append(requests, schedule.Request{On: destroy, Wait: schedule.Wait{Yields: yieldsToInstances, Reason: "that frees a value which it takes"}})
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
