package configs

import (
	"slices"
	"testing"

	"github.com/hashicorp/hcl/v2"

	"github.com/hashicorp/terraform/internal/addrs"
)

// resourceIn loads the files as a module, and returns its resource a.b.
func resourceIn(t *testing.T, files map[string]string) *Resource {
	t.Helper()
	module, diags := testParser(files).LoadConfigDir(".")
	if diags.HasErrors() {
		t.Fatal(diags)
	}
	return module.ManagedResources["a.b"]
}

func TestReplaceDependentsNames(t *testing.T) {
	candidates := []string{"c.d", "module.here.c.d", "module.here.c.e", "module.here.data.c.d",
		"module.here.module.x.c.d", "module.here.module.x.c.e", "module.here.module.x.module.y.c.d"}
	for argument, want := range map[string][]int{
		`all`:                      {0, 1, 2, 4, 5, 6},
		`[]`:                       nil,
		`[c.d]`:                    {1},
		`[module.x]`:               {4, 5, 6},
		`[c.e, module.x.c.d]`:      {2, 4},
		`[module.x.module.y.c.d,]`: {6},
	} {
		rule := resourceIn(t, map[string]string{
			"main.tf": "resource \"a\" \"b\" {\n lifecycle { replace_dependents = " + argument + " }\n}",
		}).Managed.ReplaceDependents
		var got []int
		for i, text := range candidates {
			addr, _ := addrs.ParseAbsResourceStr(text)
			if rule.Names(addrs.Module{"here"}, addr.Config()) {
				got = append(got, i)
			}
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s names %v, want %v", argument, got, want)
		}
	}
}

func TestReplaceRulesInJSONAndOverrides(t *testing.T) {
	base := `{"resource": {"a": {"b": {"lifecycle": {"replace_on_change": "${var.base}", "replace_dependents": "all"}}}}}`
	other := addrs.Resource{Mode: addrs.ManagedResourceMode, Type: "c", Name: "other"}.InModule(nil)
	for override, want := range map[string]struct {
		value      string
		namesOther bool
	}{
		`prevent_destroy = true`:        {"main.tf.json", true},
		`replace_on_change = null`:      {"override.tf", true},
		`replace_dependents = [c.this]`: {"main.tf.json", false},
	} {
		managed := resourceIn(t, map[string]string{
			"main.tf.json": base,
			"override.tf":  "resource \"a\" \"b\" {\n lifecycle { " + override + " }\n}",
		}).Managed
		value, namesOther := managed.ReplaceOnChange.Range().Filename, managed.ReplaceDependents.Names(nil, other)
		if value != want.value || namesOther != want.namesOther {
			t.Errorf("%s: the value is from %s, and c.other is named: %t; want %v", override, value, namesOther, want)
		}
	}
}

func TestKeyedDependsOnKeepsItsIndex(t *testing.T) {
	for name, src := range map[string]string{
		"main.tf":      `resource "a" "b" { depends_on = [c.d["x"], data.c.e[each.key], c.f, module.m[local.k].out] }`,
		"main.tf.json": `{"resource": {"a": {"b": {"depends_on": ["c.d[\"x\"]", "data.c.e[each.key]", "c.f", "module.m[local.k].out"]}}}}`,
	} {
		r := resourceIn(t, map[string]string{name: src})
		var got []string
		for i, traversal := range r.DependsOn {
			got = append(got, subjectOf(traversal))
			if _, keys := SplitKeyedReference(r.DependsOnKeyed[i]); len(keys) == 1 {
				got[i] += " by " + subjectOf(keys[0].Variables()[0])
			}
		}
		if want := []string{`c.d["x"]`, "data.c.e by each.key", "c.f", "module.m by local.k"}; !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}

func subjectOf(traversal hcl.Traversal) string {
	ref, _ := addrs.ParseRef(traversal)
	return ref.Subject.String()
}

func TestMetaArgumentSyntax(t *testing.T) {
	const dependsOn, trigger, entry = "Invalid depends_on reference", "Invalid replace_triggered_by expression", "Invalid replace_dependents entry"
	for argument, want := range map[string]string{
		`depends_on = [c.d[count.index % 2]]`:                           "",
		`depends_on = [ephemeral.c.d["k-${each.key}"]]`:                 "",
		`depends_on = [c.d[each.key].id]`:                               dependsOn,
		`depends_on = [c.d[each.key][0]]`:                               dependsOn,
		`depends_on = [c.d["x"][each.key]]`:                             dependsOn,
		`depends_on = [c.d[each.key][each.key]]`:                        dependsOn,
		`depends_on = [local.all[each.key]]`:                            dependsOn,
		`depends_on = [module.m.out[each.key]]`:                         dependsOn,
		`depends_on = [module.m[each.key].out.id]`:                      dependsOn,
		`depends_on = [c[each.key]]`:                                    "Invalid reference",
		`depends_on = [c.d[each.name]]`:                                 `Invalid "each" attribute`,
		`depends_on = [values(c.d)[count.index]]`:                       "Invalid expression",
		`lifecycle { replace_triggered_by = [c.d[c.e.id].id] }`:         "",
		`lifecycle { replace_triggered_by = [var.x, local.y["k"]] }`:    "",
		`lifecycle { replace_triggered_by = [module.m[each.value].o] }`: "",
		`lifecycle { replace_triggered_by = [c.d[*].id] }`:              "", // as in stock
		`lifecycle { replace_triggered_by = [each.value] }`:             trigger,
		`lifecycle { replace_triggered_by = [upper(var.x)] }`:           trigger,
		`lifecycle { replace_triggered_by = ["c.d"] }`:                  trigger,
		`lifecycle { replace_dependents = "all" }`:                      "Invalid replace_dependents argument",
		`lifecycle { replace_dependents = [all] }`:                      entry,
		`lifecycle { replace_dependents = [c.d[0]] }`:                   entry,
		`lifecycle { replace_dependents = [c.d.id] }`:                   entry,
		`lifecycle { replace_dependents = [data.c.d] }`:                 entry,
		`lifecycle { replace_dependents = [var.x] }`:                    entry,
	} {
		_, diags := testParser(map[string]string{"main.tf": "resource \"a\" \"b\" {\n" + argument + "\n}"}).LoadConfigFile("main.tf")
		if want == "" && len(diags) > 0 || want != "" && (len(diags) != 1 || diags[0].Summary != want || diags[0].Subject.Start.Line != 2) {
			t.Errorf("%s: got %v, want %q on line 2", argument, diags, want)
		}
	}
}
