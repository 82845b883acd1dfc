package bulk

import (
	"fmt"
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/function/stdlib"
)

func TestConvertingDiffersOnlyWhereTypesAreAwaited(t *testing.T) {
	awaited := map[string]bool{`[[1], unknown, ["a", "b"]]`: true, `[{ a = 1 }, { b = "s" }, unknown]`: true}
	arguments := []string{`[]`, `[1, "a", 1]`, `[1, unknown]`, `[1, {}, unknown]`, `[1, {}]`, `[secret, "a"]`, `unknown`, `null`, `"a"`}
	for argument := range awaited {
		arguments = append(arguments, argument)
	}
	for call, fn := range map[string]function.Function{"f(%s)": DistinctFunc, "f(%s, 1)": stdlib.ChunklistFunc, "f([], %s)": stdlib.SetUnionFunc} {
		for _, argument := range arguments {
			src := fmt.Sprintf(call, argument)
			expr, _ := hclsyntax.ParseExpression([]byte(src), "", hcl.InitialPos)
			with := func(fn function.Function) (cty.Value, hcl.Diagnostics) {
				return expr.Value(&hcl.EvalContext{
					Functions: map[string]function.Function{"f": fn},
					Variables: map[string]cty.Value{"unknown": cty.DynamicVal, "secret": cty.StringVal("s").Mark("sensitive")},
				})
			}
			want, wantDiags := with(fn)
			got, diags := with(Converting(fn))
			if awaited[argument] {
				if !wantDiags.HasErrors() || diags.HasErrors() || got.IsKnown() {
					t.Errorf("%s = %#v (%v), and without: %v", src, got, diags, wantDiags)
				}
			} else if !got.RawEquals(want) || diags.Error() != wantDiags.Error() {
				t.Errorf("%s = %#v (%v), want %#v (%v)", src, got, diags, want, wantDiags)
			}
		}
	}
}
