package planned

import (
	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/hashicorp/terraform/internal/plans"
)

// canTrigger reports whether a change is an update or a replacement. As in
// stock, a create or a delete sets no trigger off.
func canTrigger(change *plans.ResourceInstanceChange) bool {
	return change.Action == plans.Update || change.Action.IsReplace()
}

// partAt returns a part of an object, or false if the object has no such part.
func partAt(object cty.Value, path cty.Path) (cty.Value, bool) {
	part, diags := hcl.ApplyPath(object, path, nil)
	return part, !diags.HasErrors()
}

// ChangesAt reports whether an update or replacement changes a part of an
// object, adds it or removes it. Any change counts if the path is empty.
func ChangesAt(change *plans.ResourceInstanceChange, path cty.Path) bool {
	if !canTrigger(change) || len(path) == 0 {
		return canTrigger(change)
	}
	before, had := partAt(change.Before, path)
	after, has := partAt(change.After, path)
	switch {
	case had && has:
		return !before.RawEquals(after)
	case has:
		// A value of unknown type seems to have every key, so it shows nothing.
		container, _ := partAt(change.After, path[:len(path)-1])
		return container.Type() != cty.DynamicPseudoType
	}
	return had
}

// IsKnownAt reports whether a part of an object is wholly known after a change.
func IsKnownAt(change *plans.ResourceInstanceChange, path cty.Path) bool {
	after, has := partAt(change.After, path)
	return !has || after.IsWhollyKnown()
}

// LosesKeyAt reports whether an update or replacement removes a part of an
// object, or a key or position from the collection that is that part.
func LosesKeyAt(change *plans.ResourceInstanceChange, path cty.Path) bool {
	before, had := partAt(change.Before, path)
	if !canTrigger(change) || !had {
		return false
	}
	after, has := partAt(change.After, path)
	if !has {
		return true
	}
	before, _ = before.Unmark()
	after, _ = after.Unmark()
	if before.IsNull() || !before.CanIterateElements() || before.Type().IsSetType() {
		return false // a set has no keys, and whoever reads an element watches all of it
	}
	for it := before.ElementIterator(); it.Next(); {
		key, _ := it.Element()
		if _, diags := hcl.Index(after, key, nil); diags.HasErrors() {
			return true
		}
	}
	return false
}
