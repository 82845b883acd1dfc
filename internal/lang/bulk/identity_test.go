package bulk

import (
	"slices"
	"testing"

	"github.com/zclconf/go-cty/cty"
)

func TestOnlyCopiesAreIdentical(t *testing.T) {
	build := func(last cty.Value) []cty.Value {
		elements := append(slices.Repeat([]cty.Value{cty.True}, large), last)
		named := map[string]cty.Value{"all": cty.ListVal(elements)}
		return []cty.Value{cty.ListVal(elements), cty.TupleVal(elements), cty.MapVal(named), cty.ObjectVal(named)}
	}
	collections := slices.Concat(build(cty.False), build(cty.False), build(cty.UnknownVal(cty.Bool)))
	others := []cty.Value{cty.EmptyTupleVal, cty.EmptyObjectVal, cty.DynamicVal, cty.NullVal(cty.List(cty.Bool)), cty.Zero, collections[0].Mark("secret"), cty.SetVal(collections[:1])}
	all := slices.Concat(collections, others)
	var knowns Knowns
	for i, a := range all {
		for j, b := range all {
			if got, want := Identical(a, b), i == j && i < len(collections); got != want {
				t.Errorf("values %d and %d are identical: %t, want %t", i, j, got, want)
			}
			if got, want := knowns.IsWhollyKnown(b), b.IsWhollyKnown(); got != want {
				t.Errorf("value %d is wholly known: %t, want %t", j, got, want)
			}
		}
	}
}
