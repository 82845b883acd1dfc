package terraform

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/hashicorp/terraform/internal/addrs"
	"github.com/hashicorp/terraform/internal/lang/langrefs"
)

func TestFindPickSites(t *testing.T) {
	for src, want := range map[string]string{
		`t.a[each.key].id`:                            "t.a:1",
		`[t.a[count.index], t.a[count.index + 1]]`:    "t.a:2",
		`data.t.a[local.k].id`:                        "data.t.a:1",
		`module.m[each.key].out`:                      "module.m:1",
		`t.a[t.b[each.key].in]`:                       "t.a:1 t.b:1",
		`t.a[count.index % length(t.a)]`:              "",
		`[t.a[each.key], t.a["x"]]`:                   "t.a:2",
		`[for k in local.keys : t.a[k]]`:              "t.a:1",
		`[for k in local.keys : t.a[k] if t.a != {}]`: "",
		`[for k in fileset(".", "*") : t.a[k]]`:       "",
		`t.a.rule[count.index]`:                       "",
		`module.m.out[each.key]`:                      "",
		`t.a[file("key")]`:                            "",
		`ephemeral.t.a[each.key]`:                     "",
	} {
		expr, diags := hclsyntax.ParseExpression([]byte(src), "main.tf", hcl.InitialPos)
		if diags.HasErrors() {
			t.Fatal(diags)
		}
		refs, _ := langrefs.ReferencesInExpr(addrs.ParseRef, expr)
		sites := findPickSites([]hcl.Expression{expr}, refs)
		var got []string
		for _, name := range slices.Sorted(maps.Keys(sites)) {
			got = append(got, fmt.Sprint(name, ":", len(sites[name].keys)))
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s: got %q, want %q", src, got, want)
		}
	}
}

// An index gives what it gives in stock, whether or not its key finds an instance.
func TestPickedInstancesReadAsInStock(t *testing.T) {
	const config = `
		resource "t" "a" { count = 2 }
		resource "t" "b" { count = 3; in = try(t.a[count.index].id, "none") }
		resource "t" "c" { count = 1; in = t.a["${count.index + 1}"].id }
		resource "t" "d" { count = 1; in = try(t.a[count.index + 0.5].id, "none") }`
	for _, stock := range []bool{true, false} {
		newEstate(t, false).play(runStep{config: config, stock: stock, ins: map[string]string{
			"b[0]": "a[0]#1", "b[1]": "a[1]#1", "b[2]": "none", "c[0]": "a[1]#1", "d[0]": "none",
		}})
	}
}
