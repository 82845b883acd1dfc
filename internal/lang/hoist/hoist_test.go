package hoist_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/ext/dynblock"
	"github.com/hashicorp/hcl/v2/hcldec"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	hcljson "github.com/hashicorp/hcl/v2/json"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
	"pgregory.net/rapid"

	"github.com/hashicorp/terraform/internal/configs"
	"github.com/hashicorp/terraform/internal/configs/configschema"
	"github.com/hashicorp/terraform/internal/lang"
	"github.com/hashicorp/terraform/internal/lang/blocktoattr"
	"github.com/hashicorp/terraform/internal/lang/hoist"
	"github.com/hashicorp/terraform/internal/lang/marks"
	"github.com/hashicorp/terraform/internal/tfdiags"
)

func TestMain(m *testing.M) {
	// The command line is parsed later, and so overrides these.
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "1500", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

var functions = (&lang.Scope{PureOnly: true}).Functions()

// disguised sometimes makes a value unknown, null or sensitive.
func disguised(t *rapid.T, val cty.Value) cty.Value {
	switch rapid.IntRange(0, 11).Draw(t, "disguise") {
	case 8:
		return cty.UnknownVal(val.Type())
	case 9:
		return cty.NullVal(val.Type())
	case 10:
		return val.Mark(marks.Sensitive)
	case 11:
		return cty.UnknownVal(val.Type()).Mark(marks.Ephemeral)
	}
	return val
}

func drawCollection(t *rapid.T) cty.Value {
	var elems []cty.Value
	byKey := map[string]cty.Value{}
	for i := range rapid.IntRange(1, 3).Draw(t, "length") {
		id := disguised(t, cty.StringVal(fmt.Sprint("id", i)))
		elem := disguised(t, cty.ObjectVal(map[string]cty.Value{"id": id}))
		elems = append(elems, elem)
		byKey[fmt.Sprint(i)] = elem
	}
	return disguised(t, rapid.SampledFrom([]cty.Value{
		cty.TupleVal(elems), cty.ObjectVal(byKey), cty.ListVal(elems), cty.MapVal(byKey), cty.SetVal(elems),
		cty.EmptyTupleVal, cty.MapValEmpty(cty.String), cty.ListVal([]cty.Value{cty.DynamicVal}), cty.DynamicVal,
	}).Draw(t, "collection"))
}

func drawKey(t *rapid.T) cty.Value {
	return disguised(t, rapid.SampledFrom([]cty.Value{
		cty.Zero, cty.NumberIntVal(1), cty.NumberIntVal(5), cty.NumberIntVal(-4), cty.NumberFloatVal(0.5),
		cty.StringVal("0"), cty.StringVal("1"), cty.StringVal("x"), cty.DynamicVal, cty.EmptyTupleVal,
	}).Draw(t, "key"))
}

// drawSource fills each C with a collection, each K with a key and each E with either.
func drawSource(t *rapid.T, kind rune, depth int) string {
	forms := map[rune][]string{
		'C': {"a", "b", "v", "each.value", "C[*].id", "values(C)", "[for v in C : E]", "[for each in C : E]",
			"{for i, v in C : i => E if K != 1}", "[E, E]", "{(K) = E, v = E}", "(K == 0 ? C : C)", "try(C, C)", "C[*][K]", "concat(C...)"},
		'K': {"count.index", "1", "i", "self", "length(C)", "(K + K)", "-K", `"${K}"`, `"%{for v in C}${K}%{endfor}"`,
			"can(E)", "uuid()", "try(templatestring(C[K].id, {}), K)"},
		'E': {"a", "count.index", "v", "each.value", "element(C, K)", "lookup(C, K, E)", "core::lookup(C, K)", "C[K]", "C", "K", "try(E, E)", "element(C, K).id", "nope(E)"},
	}[kind]
	if depth == 0 {
		forms = forms[:4]
	}
	var src strings.Builder
	for _, r := range rapid.SampledFrom(forms).Draw(t, "form") {
		if strings.ContainsRune("CKE", r) {
			src.WriteString(drawSource(t, r, depth-1))
		} else {
			src.WriteRune(r)
		}
	}
	return src.String()
}

func native(t rapid.TB, src string) hcl.Body {
	file, diags := hclsyntax.ParseConfig([]byte(src), "main.tf", hcl.InitialPos)
	if diags.HasErrors() {
		t.Fatalf("%s: %s", src, diags)
	}
	return file.Body
}

// inJSON parses a format in which each %s is an interpolation of a source.
func inJSON(t rapid.TB, format string, sources ...string) hcl.Body {
	for _, src := range sources {
		quoted, err := json.Marshal("${" + src + "}")
		if err != nil {
			t.Fatal(err)
		}
		format = strings.Replace(format, "%s", string(quoted), 1)
	}
	file, diags := hcljson.Parse([]byte(format), "main.tf.json")
	if diags.HasErrors() {
		t.Fatalf("%s: %s", format, diags)
	}
	return file.Body
}

var schema = &configschema.Block{
	Attributes: map[string]*configschema.Attribute{
		"arg":    {Type: cty.DynamicPseudoType, Optional: true},
		"legacy": {Type: cty.List(cty.Object(map[string]cty.Type{"arg": cty.String})), Optional: true},
	},
	BlockTypes: map[string]*configschema.NestedBlock{"v": {
		Nesting: configschema.NestingList,
		Block:   configschema.Block{Attributes: map[string]*configschema.Attribute{"arg": {Type: cty.DynamicPseudoType, Optional: true}}},
	}},
}

// decode takes the steps of Scope.ExpandBlock and Scope.EvalBlock.
func decode(body hcl.Body, ctx *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	return hcldec.Decode(blocktoattr.FixUpBlockAttrs(dynblock.Expand(body, ctx), schema), schema.DecoderSpec(), ctx)
}

// outcome describes all that a caller can observe of an evaluation.
func outcome(body hcl.Body, ctx *hcl.EvalContext) (text string) {
	defer func() {
		// HCL panics on a few sensitive keys.
		if recover() != nil {
			text = "panic"
		}
	}()
	val, diags := decode(body, ctx)
	val, paths := val.UnmarkDeepWithPaths()
	lines := map[string]int{}
	for _, path := range paths {
		lines[fmt.Sprint(tfdiags.FormatCtyPath(path.Path), path.Marks.Equal(cty.NewValueMarks(marks.Sensitive)), len(path.Marks))]++
	}
	for _, diag := range diags {
		// A suggested name is picked in the order of a map.
		detail, _, _ := strings.Cut(diag.Detail, " Did you mean")
		line := fmt.Sprint(diag.Subject, diag.Context, diag.Summary, detail)
		if diag.Expression != nil {
			line += fmt.Sprint(diag.Expression.Range(), len(diag.Expression.Variables()))
		}
		lines[line]++
	}
	return fmt.Sprint(val.GoString(), lines, len(blocktoattr.ExpandedVariables(body, schema)))
}

func TestBodyIsEquivalent(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		e, c, k := drawSource(t, 'E', 3), drawSource(t, 'C', 1), drawSource(t, 'K', 1)
		t.Logf("E = %s, C = %s, K = %s", e, c, k)
		body := rapid.SampledFrom([]func() hcl.Body{
			func() hcl.Body { return native(t, "arg = "+e) },
			func() hcl.Body { return native(t, "legacy {\narg = "+e+"\n}") },
			func() hcl.Body { return native(t, "dynamic \"v\" {\nfor_each = "+c+"\ncontent {\narg = "+e+"\n}\n}") },
			func() hcl.Body { return inJSON(t, `{"arg": [%s, 1, null]}`, e) },
			func() hcl.Body { return inJSON(t, `{"arg": {"1": %s, %s: true}}`, e, k) },
			func() hcl.Body {
				return inJSON(t, `{"dynamic": {"v": {"for_each": %s, "iterator": "a", "content": {"arg": %s}}}}`, c, e)
			},
			func() hcl.Body {
				return configs.MergeBodies(native(t, "v {\narg = "+c+"\n}"), inJSON(t, `{"arg": %s}`, e))
			},
		}).Draw(t, "body")()

		shared := map[string]cty.Value{"a": drawCollection(t), "b": drawCollection(t), "v": drawCollection(t), "i": drawKey(t)}
		cache, recalls := hoist.NewCache(), rapid.Bool().Draw(t, "recalls")
		if recalls {
			cache = hoist.NewRecall()
		}
		for range 3 {
			if changed := rapid.SampledFrom([]string{"", "a", "b", "v"}).Draw(t, "changed"); recalls && changed != "" {
				shared[changed] = drawCollection(t)
			}
			vars := maps.Clone(shared)
			vars["count"] = cty.ObjectVal(map[string]cty.Value{"index": drawKey(t)})
			vars["each"] = cty.ObjectVal(map[string]cty.Value{"value": drawCollection(t)})
			vars["self"] = drawKey(t)
			ctx := &hcl.EvalContext{Variables: vars, Functions: functions}
			want := outcome(body, ctx)
			if want == "panic" {
				return
			}
			if got := outcome(cache.Body(body), ctx); got != want {
				t.Fatalf("got  %s\nwant %s", got, want)
			}
		}
	})
}

func TestPickIsEquivalent(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		name := rapid.SampledFrom([]string{"element", "lookup", "core::element", "contains"}).Draw(t, "name")
		args := []cty.Value{drawCollection(t), drawKey(t)}
		if name == "lookup" && rapid.Bool().Draw(t, "default") {
			args = append(args, drawKey(t))
		}
		want, wantErr := functions[name].Call(args)
		got, gotErr := hoist.Pick(name, functions[name], args)
		if (gotErr == nil) != (wantErr == nil) || (wantErr == nil && !got.RawEquals(want)) {
			t.Fatalf("got %#v, %v; want %#v, %v", got, gotErr, want, wantErr)
		}
	})
}

// spy is the named function, counting the elements of its first argument.
func spy(name string, seen *atomic.Int64) function.Function {
	return function.New(&function.Spec{
		VarParam: &function.Parameter{Type: cty.DynamicPseudoType},
		Type:     function.StaticReturnType(cty.DynamicPseudoType),
		Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) {
			seen.Add(int64(args[0].LengthInt()))
			return functions[name].Call(args)
		},
	})
}

func TestWorkIsShared(t *testing.T) {
	const instances = 20
	const picked = "element(reverse(a)[*], count.index)"
	for name, test := range map[string]struct {
		body          hcl.Body
		function      string
		elementsGiven int64
	}{
		"native":          {native(t, "arg = "+picked), "reverse", instances},
		"json":            {inJSON(t, `{"arg": {%s: [%s]}}`, "count.index", picked), "reverse", instances},
		"override":        {configs.MergeBodies(native(t, "arg = 1"), native(t, "arg = "+picked)), "reverse", instances},
		"for":             {native(t, "arg = [for i in [1, count.index] : reverse(a)[i]]"), "reverse", instances},
		"dynamic":         {native(t, "dynamic \"v\" {\nfor_each = [1, 2]\ncontent {\narg = element(reverse(a), v.key)\n}\n}"), "reverse", instances},
		"element":         {native(t, "arg = "+picked), "element", instances},
		"lookup":          {native(t, `arg = lookup({for v in a : v => v}, "${count.index}x", 0)`), "lookup", 0},
		"impure, so none": {native(t, "arg = reverse([uuid()])"), "reverse", instances},
	} {
		t.Run(name, func(t *testing.T) {
			var seen atomic.Int64
			funcs := maps.Clone((&lang.Scope{}).Functions())
			funcs[test.function] = spy(test.function, &seen)
			a := make([]cty.Value, instances)
			for i := range a {
				a[i] = cty.NumberIntVal(int64(i))
			}
			cache := hoist.NewCache()
			var wg sync.WaitGroup
			for _, index := range a {
				wg.Go(func() {
					vars := map[string]cty.Value{"a": cty.TupleVal(a), "count": cty.ObjectVal(map[string]cty.Value{"index": index})}
					if _, diags := decode(cache.Body(test.body), &hcl.EvalContext{Variables: vars, Functions: funcs}); diags.HasErrors() {
						t.Error(diags)
					}
				})
			}
			wg.Wait()
			if got := seen.Load(); got != test.elementsGiven {
				t.Errorf("%s was given %d elements in all, want %d", test.function, got, test.elementsGiven)
			}
		})
	}
}

func TestRecallEvaluatesAgainOnlyWhatHasChanged(t *testing.T) {
	var seen atomic.Int64
	funcs := maps.Clone(functions)
	funcs["reverse"] = spy("reverse", &seen)
	body := hoist.NewRecall().Body(native(t, "arg = [reverse(a), b]"))
	for i, step := range []struct{ a, b, calls int64 }{{1, 1, 1}, {1, 2, 1}, {2, 2, 2}} {
		a := cty.TupleVal([]cty.Value{cty.NumberIntVal(step.a)})
		got, diags := decode(body, &hcl.EvalContext{Variables: map[string]cty.Value{"a": a, "b": cty.NumberIntVal(step.b)}, Functions: funcs})
		if diags.HasErrors() || !got.GetAttr("arg").RawEquals(cty.TupleVal([]cty.Value{a, cty.NumberIntVal(step.b)})) || seen.Load() != step.calls {
			t.Errorf("step %d gave %#v after %d calls: %v", i, got, seen.Load(), diags)
		}
	}
}

func TestInConfigBodyFindsTheElement(t *testing.T) {
	body := native(t, "v {\narg = [length(a), length(b)]\n}")
	subject := func(body hcl.Body) tfdiags.SourceRange {
		diag := tfdiags.AttributeValue(tfdiags.Error, "Bad", "", cty.GetAttrPath("v").IndexInt(0).GetAttr("arg").IndexInt(1))
		return *tfdiags.Diagnostics{diag}.InConfigBody(body, "")[0].Source().Subject
	}
	if got, want := subject(hoist.NewCache().Body(body)), subject(body); got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}
