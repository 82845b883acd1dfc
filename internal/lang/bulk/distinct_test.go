package bulk

import (
	"testing"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function/stdlib"
	"pgregory.net/rapid"
)

func TestDistinctIsThatOfCty(t *testing.T) {
	numbers := rapid.SampledFrom([]cty.Value{
		cty.Zero, cty.Zero.Negate(), cty.NumberFloatVal(0.1), cty.MustParseNumberVal("0.1"), cty.MustParseNumberVal("0.10000000000000000001"),
		cty.NullVal(cty.Number), cty.NumberIntVal(1), cty.NumberIntVal(1).Mark("secret"),
	})
	texts := rapid.SampledFrom([]cty.Value{cty.StringVal(""), cty.StringVal(","), cty.StringVal("a"), cty.NullVal(cty.String)})
	objects := rapid.Custom(func(t *rapid.T) cty.Value {
		return cty.ObjectVal(map[string]cty.Value{
			"on":  cty.BoolVal(rapid.Bool().Draw(t, "on")),
			"map": cty.MapVal(map[string]cty.Value{rapid.SampledFrom([]string{"x", "y"}).Draw(t, "key"): texts.Draw(t, "text")}),
		})
	})
	for seed := range 300 {
		elements := []*rapid.Generator[cty.Value]{numbers, texts, objects}[seed%3]
		list := cty.ListVal(rapid.SliceOfN(elements, 1, 12).Example(seed))
		for _, arg := range []cty.Value{list, cty.ListValEmpty(cty.String), cty.ListVal([]cty.Value{cty.UnknownVal(cty.String)})} {
			want, wantErr := stdlib.DistinctFunc.Call([]cty.Value{arg})
			if got, err := DistinctFunc.Call([]cty.Value{arg}); err != nil || wantErr != nil || !got.RawEquals(want) {
				t.Fatalf("distinct(%#v) is %#v (%v), want %#v (%v)", arg, got, err, want, wantErr)
			}
		}
	}
}
