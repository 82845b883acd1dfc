package provenance

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"
)

var (
	firstSeed = flag.Uint64("provenance.seed", 1, "the seed of the first generated expression")
	cases     = flag.Uint64("provenance.cases", 2000, "how many expressions to generate")
)

// grammar has the ways to write each kind of expression. In them, $S stands for a
// single value, $L for a sequence, $M for a map or object, $K for a key, $I for an
// index, $B for a condition, $A for an attribute, $N for a name and $T for a type.
// The first few of each kind, up to "|", end the recursion.
var grammar = map[byte][]string{
	'I': {"0", "0", "1", "2", "|", "0", "1", "t.a[1].n", "var.hidden", "($B ? 0 : 1)", "(length($L) - 1)"},
	'K': {`"x"`, `"y"`, `"x"`, `"a[1]"`, "|", `"x"`, `"y"`, `"z"`, "t.a[1].name", `($B ? "x" : "y")`},
	'A': {"id", "id", "name", "n", "doc", "doc", "tag", "|"},
	'N': {`"renamed"`, `"renamed"`, `"a[2]"`, `"m[x]"`, "|"},
	'T': {"any", "string", "|"},
	'B': {"true", "false", "|", "true", "false", "($S == $S)", "can($S)", "($M != {})", "($L == null)", "(length($L) > 1)", "contains(keys($M), $K)", "(t.b[1].n > 0)"},
	'S': {
		"t.a[$I].$A", "t.b[0].$A", "t.b[1].$A", "t.m[$K].$A", "1", `"s"`, "null", "t.vault[0].password", "|",
		"$L[$I]", "$L[$I]", "$M[$K]", "$M[$K]", "element($L, $I)", "lookup($M, $K, $S)", "one(slice($L, 0, 1))", "coalesce($S, $S)",
		"($B ? $S : $S)", "($B ? $S : $S)", "try($S, $S)", "try($S, null)", "try($L[$I].port, $S)", `"<${$S}>"`, "jsonencode($S)",
		"tonumber($S)", "upper($S)", "length($L)", `join(",", $L)`, "sensitive($S)", "nonsensitive($S)", "t.a[$I].doc.port",
		`"%{for v in $L}${v}%{endfor}"`, "$L[$I].$A", "$M[$K].$A",
	},
	'L': {
		"t.a[*].$A", "t.b[*].$A", "[$S, $S]", "[]", "t.a", "t.b[0].list", "|",
		"[$S, $S]", "[$S, $S, $S]", "[$L, $L]", "[$M, $M]", "tolist($L)", "tolist(toset($L))", "concat($L, $L)", "concat(tolist($L), tolist($L))",
		"flatten([$L, $L])", "values($M)", "keys($M)", "reverse($L)", "slice($L, 0, 2)", "chunklist($L, 2)[$I]", "setproduct($L, $L)[$I]",
		"coalescelist($L, $L)", "compact($L)", "distinct($L)", "sort($L)", `formatlist("%v", $L)`, "tolist(setsubtract($L, $L))", "matchkeys($L, $L, $L)",
		"($B ? $L : $L)", "try($L, $L)", "sensitive($L)", "$L[*].port", "[for v in $L : $S]", "[for v in toset($L) : v]", "[for v in $L : [v, $S][$I]]",
		"[for v in t.a : v.$A if v.name != $N]", "[for k, v in $M : v if k != $K]", "[for v in t.b[1].list : var.hidden]", "[for v in $L : upper(v)]",
		"convert($L, list($T))", "[for v in convert($L, set($T)) : v]", "[for i in range(2) : [$S, i]]", "flatten([for i in range(2) : $L])",
		"local(list($T), $L)", "[for v in local(set($T), $L) : v]",
	},
	'M': {
		"{for k, v in t.m : k => v.$A}", "{x = $S, y = $S}", "{}", "t.m", "|",
		"{x = $S, y = $S}", "{x = $L, y = $L}", "{x = $M, y = $M}", "tomap($M)", "merge($M, $M)", `zipmap(["x", "y"], slice($L, 0, 2))`, "($B ? $M : $M)",
		"try($M, $M)", "sensitive($M)", "{for k, v in $M : k => try(v, null)}", "{for v in t.a : v.name => v.$A}", "{($K) = $S}",
		"{for k, v in t.m : k => v.$A if v.name != $N}", "{for v in $L : v.name => v}", "{for v in toset([{name = $K, id = $S}, {name = $K, id = $S}]) : v.name => v.id}",
		"convert($M, map($T))", "local(map($T), $M)", "local(any, $M)", "local(map(object({id = $T, n = optional(number, 7)})), $M)",
	},
}

type generator struct {
	*rand.Rand
	named map[string]string
}

// expand replaces each placeholder in a form. "local(TYPE, VALUE)" becomes a
// reference to a local that converts VALUE as a variable would.
func (g *generator) expand(form string, depth int) string {
	if before, call, ok := strings.Cut(form, "local("); ok {
		comma := strings.LastIndex(call, ", $")
		definition := g.expand(call[:comma], 0) + " <- " + g.expand(call[comma+2:comma+4], depth)
		name := fmt.Sprint("l", len(g.named))
		g.named[name] = definition
		return before + "local." + name + call[comma+5:]
	}
	var src strings.Builder
	for i := 0; i < len(form); i++ {
		if form[i] != '$' || grammar[form[i+1]] == nil {
			src.WriteByte(form[i])
			continue
		}
		i++
		leaves, others, _ := strings.Cut(strings.Join(grammar[form[i]], "\n"), "\n|")
		if depth <= 0 || others == "" || g.IntN(4) == 0 {
			others = "\n" + leaves
		}
		forms := strings.Split(others, "\n")[1:]
		src.WriteString(g.expand(forms[g.IntN(len(forms))], depth-1))
	}
	return src.String()
}

// applied returns the objects with a value for all that is unknown.
func (g *generator) applied(planned objects) objects {
	port := func(val cty.Value) cty.Value { return cty.ObjectVal(map[string]cty.Value{"port": val}) }
	docs := []cty.Value{
		cty.NumberIntVal(80), cty.StringVal("http"), cty.True, port(cty.NumberIntVal(80)), port(cty.StringVal("http")), cty.EmptyObjectVal,
		cty.TupleVal([]cty.Value{cty.NumberIntVal(2), cty.NumberIntVal(1)}), cty.SetVal([]cty.Value{cty.StringVal("q")}),
	}
	usual, all := g.IntN(len(docs)), objects{}
	for _, name := range sortedKeys(planned) {
		attrs := maps.Clone(planned[name])
		attrs["id"], attrs["tag"] = cty.StringVal(fmt.Sprint(g.IntN(90), name)), cty.StringVal("tag of "+name)
		attrs["list"], attrs["doc"] = cty.ListVal([]cty.Value{attrs["tag"], attrs["id"]}), docs[usual]
		if g.IntN(3) == 0 {
			attrs["doc"] = docs[g.IntN(len(docs))]
		}
		all[name] = attrs
	}
	return all
}

// forEachGenerated calls check with each generated expression that can be planned,
// and fails unless at least a share of them got as far as a comparison.
func forEachGenerated(t *testing.T, share float64, check func(g *generator, src string) (compared bool)) {
	compared := 0
	for seed := *firstSeed; seed < *firstSeed+*cases; seed++ {
		g := &generator{rand.New(rand.NewPCG(seed, 0)), map[string]string{}}
		src := g.expand([]string{"$S", "$S", "$S", "$L", "$M"}[g.IntN(5)], 2+g.IntN(3))
		if newWorld(plannedObjects(), g.named).valueOf(src) != cty.NilVal && check(g, src) {
			compared++
		}
	}
	if t.Logf("compared %d of %d expressions", compared, *cases); float64(compared) < share*float64(*cases) {
		t.Error("too few expressions were compared")
	}
}

// valueOf is cty.NilVal if the expression or any local has an error, as either
// would end a run.
func (w *world) valueOf(src string) (val cty.Value) {
	defer func() {
		if recover() != nil {
			val = cty.NilVal // cty panics on some unifications
		}
	}()
	for name := range w.named {
		if w.localValue(name) == cty.NilVal {
			return cty.NilVal
		}
	}
	return w.evaluate(parse(src))
}

// needed returns the instances that an expression depends on.
func (w *world) needed(src string) map[string]bool {
	instances := map[string]bool{}
	for _, need := range w.shared.Needs(w.analyzer.Expr(parse(src), nil).All()) {
		instances[need.On.Name] = true
		for _, key := range resourceKeys[need.On.Name] {
			instances[need.On.Name+"["+key+"]"] = true
		}
	}
	return instances
}

// keepsPromise reports whether a final value has the types and known parts that
// its plan had. Stock refuses one that does not.
func keepsPromise(planned, final cty.Value) bool {
	planned, _ = planned.UnmarkDeep()
	final, _ = final.UnmarkDeep()
	equal := planned.Equals(final)
	return final.Type().TestConformance(planned.Type()) == nil && (!equal.IsKnown() || equal.True())
}

// With its dependencies applied, an expression has its final value, type and marks,
// whichever other instances are applied too, and whatever those turn out to hold.
// It may also have an error, since cty cannot unify some types while only a few of
// them are known. That is no value, and makes an early start wait.
func TestOnlySourcesDecide(t *testing.T) {
	forEachGenerated(t, 0.3, func(g *generator, src string) (compared bool) {
		planned := plannedObjects()
		w := newWorld(planned, g.named)
		needed, promised := w.needed(src), w.valueOf(src)
		for round := range 4 {
			final := g.applied(planned)
			want := newWorld(final, g.named).valueOf(src)
			if want == cty.NilVal || !keepsPromise(promised, want) {
				continue
			}
			early := maps.Clone(final)
			for _, name := range sortedKeys(planned) {
				if !needed[name] && (round%2 == 0 || g.IntN(2) == 0) {
					early[name] = planned[name]
				}
			}
			compared = true
			if got := newWorld(early, g.named).evaluate(parse(src)); got != cty.NilVal && !got.RawEquals(want) {
				t.Errorf("%s %v\ndepends on %v\nearly: %#v\nfinal: %#v", src, g.named, sortedKeys(needed), got, want)
				break
			}
		}
		return compared
	})
}

// sameContent disregards types. A change can alter those by making a branch that
// is not taken fail, which the plan has seen already.
func sameContent(a, b cty.Value) bool {
	text := func(val cty.Value) string {
		val, _ = val.UnmarkDeep()
		encoded, _ := ctyjson.SimpleJSONValue{Value: val}.MarshalJSON()
		return string(encoded)
	}
	return text(a) != "" && text(a) == text(b)
}

// If an expression does not depend on an instance with a pending update, then its
// value is the same whether that update is made or left out.
func TestOnlySourcesNeedUpdating(t *testing.T) {
	forEachGenerated(t, 0.2, func(g *generator, src string) (compared bool) {
		before := g.applied(plannedObjects())
		old := newWorld(before, g.named).valueOf(src)
		for _, name := range []string{"a[0]", "a[1]", "b[1]", "m[y]"} {
			after := maps.Clone(before)
			after[name] = maps.Clone(before[name])
			after[name]["n"], after[name]["name"] = cty.NumberIntVal(int64(g.IntN(3))), cty.StringVal("renamed")
			w := newWorld(after, g.named, name+".n", name+".name")
			want := w.valueOf(src)
			if old == cty.NilVal || want == cty.NilVal || w.needed(src)[name] {
				continue
			}
			if compared = true; !sameContent(old, want) {
				t.Errorf("%s %v\ndoes not depend on %s\nbefore: %#v\nafter: %#v", src, g.named, name, old, want)
				break
			}
		}
		return compared
	})
}
