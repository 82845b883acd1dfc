package planned

import (
	"slices"

	"github.com/zclconf/go-cty/cty"
)

// An instance that is excluded, deferred or has failed gets no plan from its
// provider. Others still read it, if only as an element of a list from which they
// pick a sibling. What they read is its stand-in.
//
// A stand-in must hold no known value that the full plan would give differently,
// or a selection would make changes that the full plan does not have. So it is the
// object in the state, with each part unknown that the full plan might change.
// Whoever that part could affect then depends on the instance, and is left out too.

// UnknownWhereDifferent returns proposed, with each part unknown that is not as
// in stored. It also reports whether any such part has a value. One that is null
// need not be a change, since many providers store a default for what is not set.
func UnknownWhereDifferent(stored, proposed cty.Value) (val cty.Value, changes bool) {
	ty := proposed.Type()
	switch {
	case stored.RawEquals(proposed):
		return stored, false
	case !sameParts(stored, proposed):
		return cty.UnknownVal(ty), !proposed.IsNull()
	}
	var list []cty.Value
	named := map[string]cty.Value{}
	for was, is := stored.ElementIterator(), proposed.ElementIterator(); was.Next() && is.Next(); {
		_, old := was.Element()
		key, part := is.Element()
		part, differs := UnknownWhereDifferent(old, part)
		if changes, list = changes || differs, append(list, part); key.Type() == cty.String {
			named[key.AsString()] = part
		}
	}
	switch {
	case ty.IsObjectType():
		return cty.ObjectVal(named), changes
	case ty.IsMapType():
		return cty.MapVal(named), changes
	case ty.IsListType():
		return cty.ListVal(list), changes
	}
	return cty.TupleVal(list), changes
}

// sameParts reports whether two values have the same keys or positions, and at least one.
func sameParts(a, b cty.Value) bool {
	keys := func(val cty.Value) (keys []cty.Value) {
		if val.IsKnown() && !val.IsNull() && val.CanIterateElements() && !val.Type().IsSetType() {
			for it := val.ElementIterator(); it.Next(); {
				key, _ := it.Element()
				keys = append(keys, key)
			}
		}
		return keys
	}
	// The elements of a list or map must keep one type.
	compatible := a.Type().Equals(b.Type()) || (!a.Type().IsCollectionType() && !b.Type().IsCollectionType())
	own := keys(a)
	return compatible && len(own) > 0 && slices.EqualFunc(own, keys(b), cty.Value.RawEquals)
}
