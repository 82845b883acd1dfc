package lang

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
)

func TestStandInsForFileFunctions(t *testing.T) {
	dir := t.TempDir()
	write := func(content string) {
		if err := os.WriteFile(filepath.Join(dir, "f"), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	call := func(src string, functions map[string]function.Function) cty.Value {
		expr, _ := hclsyntax.ParseExpression([]byte(src), "", hcl.InitialPos)
		val, diags := expr.Value(&hcl.EvalContext{Functions: functions})
		if diags.HasErrors() {
			t.Fatalf("%s: %s", src, diags)
		}
		return val
	}
	for _, src := range []string{`file("f")`, `core::file("f")`, `templatefile("f", { unused = 1 })`} {
		run, own := &Scope{BaseDir: dir, FunctionResults: NewFunctionResultsTable(nil)}, &Scope{BaseDir: dir}
		recalling := own.RecallingFunctions(run.FunctionResults)

		write("first")
		if got := call(src, recalling); got.AsString() != "first" || len(run.FunctionResults.GetHashes()) > 0 {
			t.Errorf("%s gave %#v before the run read it, or was recorded", src, got)
		}
		write("second")
		call(src, run.Functions())
		write("${ not a template")
		if got := call(src, recalling); got.AsString() != "second" {
			t.Errorf("%s gave %#v, and not what the run read", src, got)
		}
		if got := call(src, own.UnknownFunctions()); got.IsKnown() {
			t.Errorf("%s gave %#v, where it should read nothing", src, got)
		}
	}
}
