package bulk

import (
	"fmt"
	"testing"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
)

// Every pair of kinds of element, in every kind of container, to every kind of collection.
func TestConvertAgreesWithCty(t *testing.T) {
	object := func(name string, val cty.Value) cty.Value { return cty.ObjectVal(map[string]cty.Value{name: val}) }
	kinds := []func(i int) cty.Value{
		func(i int) cty.Value { return cty.StringVal(fmt.Sprint(i % 20)) },
		func(i int) cty.Value { return cty.NumberIntVal(int64(i)) },
		func(int) cty.Value { return cty.StringVal("secret").Mark("sensitive") },
		func(int) cty.Value { return cty.UnknownVal(cty.String) },
		func(int) cty.Value { return cty.NullVal(cty.String) },
		func(int) cty.Value { return cty.NullVal(cty.DynamicPseudoType) },
		func(int) cty.Value { return cty.DynamicVal },
		func(i int) cty.Value { return object("a", cty.NumberIntVal(int64(i))) },
		func(int) cty.Value { return object("b", cty.True) },
	}
	optional := cty.ObjectWithOptionalAttrs(map[string]cty.Type{"a": cty.String, "b": cty.Bool}, []string{"a", "b"})
	var wants []cty.Type
	for _, ty := range []cty.Type{cty.DynamicPseudoType, cty.String, cty.Number, optional, cty.Map(cty.DynamicPseudoType)} {
		wants = append(wants, cty.List(ty), cty.Set(ty), cty.Map(ty))
	}

	chunked := 0
	for _, head := range kinds {
		for _, tail := range kinds {
			elems, attrs := make([]cty.Value, 2*chunk+1), map[string]cty.Value{}
			for i := range elems {
				if elems[i] = head(i); i >= chunk+chunk/2 {
					elems[i] = tail(i)
				}
				attrs[fmt.Sprintf("%03d", i)] = elems[i]
			}
			for _, val := range []cty.Value{cty.TupleVal(elems), cty.ObjectVal(attrs).Mark("ephemeral")} {
				for _, want := range wants {
					if (convert.GetConversionUnsafe(val.Type(), want) == nil) != (convert.GetConversionUnsafe(Sample(val.Type(), want), want) == nil) {
						t.Errorf("the sample of %#v converts otherwise to %#v", val.Type(), want)
					}
					got, ok := inChunks(val, want)
					if !ok {
						continue
					}
					chunked++
					if whole, err := convert.Convert(val, want); err != nil || !got.RawEquals(whole) {
						t.Fatalf("%#v to %#v:\ngot  %#v\nwant %#v, %v", val, want, got, whole, err)
					}
				}
			}
		}
	}
	if chunked == 0 {
		t.Error("nothing was converted in chunks")
	}
}
