package lang

import (
	"maps"
	"slices"
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/function/stdlib"
)

func TestSharedFunctionsKeepEachScopesSettings(t *testing.T) {
	providing := func(fn function.Function) ExternalFuncs {
		return ExternalFuncs{Provider: map[string]map[string]function.Function{"p": {"f": fn}}}
	}
	results := NewFunctionResultsTable(nil)
	for _, test := range []struct {
		scope *Scope
		src   string
		want  cty.Value
	}{
		{&Scope{}, `length(uuid()) > 0`, cty.True},
		{&Scope{PureOnly: true}, `uuid()`, cty.UnknownVal(cty.String).RefineNotNull()},
		{&Scope{ExternalFuncs: providing(stdlib.UpperFunc)}, `templatestring(local.template, {})`, cty.StringVal("AB")},
		{&Scope{ExternalFuncs: providing(stdlib.LowerFunc)}, `core::templatestring(local.template, {})`, cty.StringVal("ab")},
		{&Scope{}, `can(provider::p::f("x"))`, cty.False},
		{&Scope{ConsoleMode: true}, `can(plantimestamp())`, cty.False},
	} {
		test.scope.FunctionResults = results
		expr, _ := hclsyntax.ParseExpression([]byte(test.src), "", hcl.InitialPos)
		local := cty.ObjectVal(map[string]cty.Value{"template": cty.StringVal(`${provider::p::f("aB")}`)})
		got, diags := expr.Value(&hcl.EvalContext{Functions: test.scope.Functions(), Variables: map[string]cty.Value{"local": local}})
		if diags.HasErrors() || !got.RawEquals(test.want) {
			t.Errorf("%s = %#v (%v), want %#v", test.src, got, diags, test.want)
		}

		alone := &Scope{ConsoleMode: test.scope.ConsoleMode, ExternalFuncs: test.scope.ExternalFuncs}
		if !slices.Equal(slices.Sorted(maps.Keys(alone.Functions())), slices.Sorted(maps.Keys(test.scope.Functions()))) {
			t.Errorf("%s: sharing changed which functions there are", test.src)
		}
	}
}
