package terraform

import "github.com/zclconf/go-cty/cty"

// forEachSetAsMap returns the map that a valid for_each set stands for, and any
// other value as it is. cty sorts a set, slowly, each time that it is read, and
// validation would read it four times.
func forEachSetAsMap(val cty.Value) cty.Value {
	if !val.Type().Equals(cty.Set(cty.String)) || val.IsMarked() || !val.IsKnown() || val.IsNull() || val.LengthInt() == 0 {
		return val
	}
	each := make(map[string]cty.Value, val.LengthInt())
	for _, key := range val.AsValueSlice() {
		if !key.IsKnown() || key.IsNull() {
			return val
		}
		each[key.AsString()] = key
	}
	return cty.MapVal(each)
}
