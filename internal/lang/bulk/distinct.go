package bulk

import (
	"slices"
	"strconv"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/function/stdlib"
)

// DistinctFunc is [stdlib.DistinctFunc], which compares every element with every other, in linear time.
var DistinctFunc = function.New(&function.Spec{
	Description:  stdlib.DistinctFunc.Description(),
	Params:       stdlib.DistinctFunc.Params(),
	Type:         func(args []cty.Value) (cty.Type, error) { return args[0].Type(), nil },
	RefineResult: (*cty.RefinementBuilder).NotNull,
	Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) {
		if !args[0].IsWhollyKnown() || args[0].LengthInt() == 0 {
			return stdlib.DistinctFunc.Call(args)
		}
		var kept []cty.Value
		alike := map[string][]cty.Value{}
		for _, element := range args[0].AsValueSlice() {
			key := string(appendPrimitives(nil, element))
			if !slices.ContainsFunc(alike[key], func(other cty.Value) bool { return other.Equals(element).True() }) {
				alike[key], kept = append(alike[key], element), append(kept, element)
			}
		}
		return cty.ListVal(kept), nil
	},
})

// appendPrimitives writes the strings and numbers in a known value, so that equal values give the same text.
func appendPrimitives(text []byte, val cty.Value) []byte {
	switch {
	case val.IsNull():
	case val.Type() == cty.String:
		text = append(text, val.AsString()...)
	case val.Type() == cty.Number && val.AsBigFloat().Sign() != 0: // zero may have either sign
		number, _ := val.AsBigFloat().Float64()
		text = strconv.AppendFloat(text, number, 'g', -1, 64)
	case val.CanIterateElements():
		for _, part := range val.AsValueSlice() {
			text = appendPrimitives(text, part)
		}
	}
	return append(text, ',')
}
