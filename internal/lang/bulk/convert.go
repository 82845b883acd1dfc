// Package bulk converts long tuples and objects to collections in linear time.
//
// To find their common type, cty compares every element's type with every
// other's, which takes seconds for toset() on 10,000 strings.
package bulk

import (
	"maps"
	"slices"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
)

// chunk is how many elements cty is given at a time.
const chunk = 16

// Convert is [convert.Convert], but gives an unknown value in place of an error that only
// elements of unknown type cause.
func Convert(val cty.Value, want cty.Type) (cty.Value, error) {
	if converted, ok := inChunks(val, want); ok {
		return converted, nil
	}
	converted, err := convert.Convert(val, want)
	if err != nil && awaitsTypes(val, want) {
		_, marks := val.UnmarkDeep()
		return cty.UnknownVal(want.WithoutOptionalAttributesDeep()).WithMarks(marks), nil
	}
	return converted, err
}

// Sample returns a type, short where it can be, that converts to want exactly if got does.
func Sample(got, want cty.Type) cty.Type {
	types := elementTypes(got, want)
	switch {
	case len(types) <= chunk || !alike(types):
		return got
	case got.IsTupleType():
		return cty.Tuple(types[:1])
	}
	return cty.Object(map[string]cty.Type{"sample": types[0]})
}

// elementTypes returns nothing unless got is a structure and want a collection of its kind.
func elementTypes(got, want cty.Type) []cty.Type {
	switch {
	case got.IsTupleType() && (want.IsListType() || want.IsSetType()):
		return got.TupleElementTypes()
	case got.IsObjectType() && want.IsMapType():
		return slices.Collect(maps.Values(got.AttributeTypes()))
	}
	return nil
}

func alike(types []cty.Type) bool {
	return !slices.ContainsFunc(types, func(ty cty.Type) bool { return !ty.Equals(types[0]) })
}

// inChunks gives up on an error, whose message cty must word for the whole
// value, and where one element could influence the type of another.
func inChunks(val cty.Value, want cty.Type) (cty.Value, bool) {
	types := elementTypes(val.Type(), want)
	if len(types) <= chunk || !val.IsKnown() || val.IsNull() || (want.HasDynamicTypes() && !alike(types)) {
		return cty.NilVal, false
	}
	val, outer := val.Unmark()
	marks := []cty.ValueMarks{outer}

	var pieces []cty.Value
	for _, piece := range split(val) {
		piece, err := convert.Convert(piece, want)
		if err != nil || (len(pieces) > 0 && !piece.Type().Equals(pieces[0].Type())) {
			return cty.NilVal, false
		}
		// A set carries the marks of its elements.
		piece, pieceMarks := piece.Unmark()
		pieces, marks = append(pieces, piece), append(marks, pieceMarks)
	}
	return join(pieces).WithMarks(marks...), true
}

func split(val cty.Value) []cty.Value {
	var pieces []cty.Value
	if val.Type().IsTupleType() {
		for elems := range slices.Chunk(val.AsValueSlice(), chunk) {
			pieces = append(pieces, cty.TupleVal(elems))
		}
		return pieces
	}
	all := val.AsValueMap()
	for names := range slices.Chunk(slices.Sorted(maps.Keys(all)), chunk) {
		attrs := make(map[string]cty.Value, len(names))
		for _, name := range names {
			attrs[name] = all[name]
		}
		pieces = append(pieces, cty.ObjectVal(attrs))
	}
	return pieces
}

func join(pieces []cty.Value) cty.Value {
	ty := pieces[0].Type()
	if ty.IsMapType() {
		all := map[string]cty.Value{}
		for _, piece := range pieces {
			maps.Copy(all, piece.AsValueMap())
		}
		return cty.MapVal(all)
	}
	var all []cty.Value
	for _, piece := range pieces {
		all = append(all, piece.AsValueSlice()...)
	}
	if ty.IsSetType() {
		return cty.SetVal(all)
	}
	return cty.ListVal(all)
}
