package terraform

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
)

// analysisFixture has sources that depend on nothing.
const analysisFixture = `
resource "t" "a" { count = 3; in = count.index }
resource "t" "b" { count = 3 }
resource "t" "m" { for_each = toset(["x", "y", "z"]); in = each.key == "y" }
resource "t" "none" { count = 0 }
resource "t" "solo" { count = 1; in = 1 }
variable "hidden" { default = 1; sensitive = true }
variable "fleeting" { default = 1; ephemeral = true }
locals {
  one   = 1
  ids   = { for k, v in t.m : k => v.id }
  list  = t.a[*].id
  both  = { first = t.a[0], second = t.b[1] }
  later = length(t.solo[0].id) > 0
}
`

const (
	allOfA       = "a[0] a[1] a[2] "
	allOfB       = "b[0] b[1] b[2] "
	allOfM       = "m[x] m[y] m[z] "
	allOfFixture = allOfA + allOfB + allOfM + "solo[0]"
)

// probeSteps checks what an instance depends on, before and after the first
// apply. It also shows that this is enough: with every other source failing, the
// instance is created, and as it would have been with none failing.
func probeSteps(config, probe, first, second string) []runStep {
	var others []string
	for _, name := range strings.Fields(allOfFixture) {
		if !slices.Contains(strings.Fields(first), name) {
			others = append(others, "+"+name)
		}
	}
	return []runStep{
		{
			config: analysisFixture + config, needs: map[string]string{probe: first},
			fail: strings.Join(others, " "), anySkips: true, check: func(e *estate) { e.object(probe) },
		},
		{check: func(e *estate) {
			e.expectWords("changes to the probe", slices.DeleteFunc(e.cloud.done, func(call string) bool { return call != "~"+probe && call != "-"+probe }), "")
		}},
		{planOnly: true, planned: nothing, needs: map[string]string{probe: cmp.Or(second, first)}},
	}
}

func TestInstanceDependenciesOfExpressions(t *testing.T) {
	// first is for the plan in which ids are unknown; second, if it differs, for
	// the one in which they are known.
	for _, c := range []struct{ expr, first, second string }{
		// A key known at plan time.
		{`t.a[1].id`, "a[1]", ""},
		{`t.a.1.id`, "a[1]", ""},
		{`t.a["1"].id`, "a[1]", ""},
		{`t.a[local.one + 1]["id"]`, "a[2]", ""},
		{`t.m["y"].id`, "m[y]", ""},
		{`t.m[local.k].id`, "m[x]", ""},
		{`t.m[lower("Z")].id`, "m[z]", ""},
		{`t.a[4 % length(t.a)].id`, "a[1]", ""},
		{`t.a[t.solo[0].in].id`, "a[1] solo[0]", ""},
		{`"${t.a[0].id}-${t.b[2].id}"`, "a[0] b[2]", ""},
		{`upper(t.a[0].id)`, "a[0]", ""},
		{`local.ids["z"]`, "m[z]", ""},
		{`local.list[2]`, "a[2]", ""},
		{`local.both.second.id`, "b[1]", ""},
		{`(t.a[*].id)[1]`, "a[1]", ""},
		{`t.a.*.id[1]`, "a[1]", ""},
		{`[t.a[0].id, t.b[0].id][1]`, "b[0]", ""},
		{`{ (t.m["x"].name) = t.a[0].id, other = t.a[1].id }["m[x]"]`, "a[0] m[x]", ""},
		{`(t.a[1][*].id)[0]`, "a[1]", ""},

		// Functions that pick.
		{`element(t.a[*].id, 1)`, "a[1]", ""},
		{`element(t.a[*].id, 5)`, "a[2]", ""},
		{`element(t.a[*].id, -1)`, "a[2]", ""},
		{`element(t.a, 0).id`, "a[0]", ""},
		{`core::element(t.a[*].id, 1)`, "a[1]", ""},
		{`lookup(local.ids, "y")`, "m[y]", ""},
		{`lookup(local.ids, "y", t.a[0].name)`, "m[y]", ""},
		{`lookup({ p = t.a[0].name }, "q", t.b[0].id)`, "b[0]", ""},
		{`one(t.solo[*].id)`, "solo[0]", ""},
		{`one(t.none[*].id)`, nothing, ""},
		{`try(t.m["y"].id, null)`, "m[y]", ""},
		{`try(t.m["missing"].id, t.a[1].id)`, "a[1]", ""},
		{`try(t.none[0].id, t.b[0].id, "")`, "b[0]", ""},
		{`try(t.a[0].id, t.b[0].id, "")`, "a[0]", ""},
		{`try(t.none[0].id, "")`, nothing, ""},
		{`coalesce(t.a[0].name, t.b[0].id)`, "a[0]", ""},
		{`coalesce(t.a[0].note, "", t.b[0].id)`, "a[0] b[0]", ""},
		{`coalesce(t.a[0].id, t.b[0].id)`, "a[0] b[0]", "a[0]"},
		{`element(coalescelist(t.a[*].id, t.b[*].id), 1)`, "a[1]", ""},
		{`element(coalescelist(t.none[*].id, t.b[*].id), 1)`, "b[1]", ""},
		{`element(concat(t.none[*].id, t.b[*].id, [""]), 0)`, "b[0]", ""},
		{`element(concat(t.none[*].id, [""]), 0)`, nothing, ""},

		// Functions that keep structure.
		{`sensitive(t.a[*].id)[1]`, "a[1]", ""},
		{`nonsensitive(sensitive(t.a[*].id))[1]`, "a[1]", ""},
		{`ephemeralasnull(t.a[*].id)[1]`, "a[1]", ""},
		{`tolist(t.a[*].id)[2]`, "a[2]", ""},
		{`tomap(local.ids)["x"]`, "m[x]", ""},
		{`tolist(toset([t.b[0].name, t.a[1].name]))[0]`, "a[1]", ""},
		{`values(t.m)[1].id`, "m[y]", ""},
		{`keys(t.m)[2]`, "m[z]", ""},
		{`concat(t.a[*].id, t.b[*].id)[4]`, "b[1]", ""},
		{`concat([t.a[*].id, t.b[*].id]...)[3]`, "b[0]", ""},
		{`merge(local.ids, { y = t.a[0].id })["y"]`, "a[0]", ""},
		{`merge(local.ids, null, { y = t.a[0].id })["x"]`, "m[x]", ""},
		{`merge([for k, v in t.m : { (k) = v.id }]...)["z"]`, "m[z]", ""},
		{`merge(t.a[0], { extra = t.b[0].id }).id`, "a[0]", ""},
		{`flatten([t.a[*].id, [[t.b[0].id], t.b[2].id]])[4]`, "b[2]", ""},
		{`slice(t.a[*].id, 1, 3)`, "a[1] a[2]", ""},
		{`slice(t.a[*].id, 1, 3)[0]`, "a[1]", ""},
		{`reverse(t.a[*].id)[0]`, "a[2]", ""},
		{`chunklist(t.a[*].id, 2)[0]`, "a[0] a[1]", ""},
		{`chunklist(t.a[*].id, 2)[1][0]`, "a[2]", ""},
		{`zipmap(["p", "q", "r"], t.a[*].id)["q"]`, "a[1]", ""},
		{`zipmap(t.b[*].name, t.a[*].id)["b[2]"]`, "a[2] b[2]", ""},
		{`setproduct(t.a[*].id, t.b[*].id)[5]`, "a[1] b[2]", ""},
		{`setproduct(t.a[*].id, t.b[*].id)[5][1]`, "b[2]", ""},
		{`tolist(setproduct(toset(t.a[*].name), ["p"]))[1][0]`, "a[1]", ""},
		{`formatlist("%s/%s", t.a[*].id, t.solo[0].name)[1]`, "a[1] solo[0]", ""},
		{`matchkeys(t.a[*].id, ["p", "q", "r"], ["r"])[0]`, allOfA, "a[2]"},
		{`transpose({ p = [t.a[0].name], q = [t.a[1].name] })["a[1]"]`, "a[1]", ""},
		{`compact(["", t.a[1].name, t.a[2].name])[0]`, "a[1]", ""},
		{`distinct([t.a[0].name, t.a[0].name, t.a[1].name])[1]`, "a[1]", ""},
		{`sort([t.b[0].name, t.a[2].name])[0]`, "a[2]", ""},
		{`tolist(setunion([t.b[0].name], [t.a[1].name]))[1]`, "b[0]", ""},
		{`tolist(setintersection(t.a[*].name, ["a[1]"]))[0]`, "a[1]", ""},
		{`tolist(setsubtract(t.a[*].name, ["a[0]"]))[0]`, "a[1]", ""},

		// For expressions and conditionals.
		{`[for v in t.a : v.id][1]`, "a[1]", ""},
		{`[for i, v in t.a : t.b[i].id][1]`, "a[1] b[1]", ""},
		{`[for k in ["z", "x"] : t.m[k].id]`, "m[x] m[z]", ""},
		{`[for v in t.m : v.id if v.in][0]`, "m[y]", ""},
		{`{ for v in t.a : v.name => v.id }["a[2]"]`, "a[2]", ""},
		{`{ for v in t.a : v.in % 2 => v.id... }["0"]`, "a[0] a[2]", ""},
		{`flatten([for x in t.a : [for y in t.b : "${x.id}${y.id}"]])[7]`, "a[2] b[1]", ""},
		{`local.one == 1 ? t.a[0].id : t.b[0].id`, "a[0]", ""},
		{`t.m["x"].in ? t.a[0].id : t.b[0].id`, "b[0] m[x]", ""},
		{`(local.one == 1 ? t.a[*].id : t.b[*].id)[2]`, "a[2]", ""},
		{`(local.one == 2 ? [] : t.b[*].id)[2]`, "b[2]", ""},
		{`true ? 1 : t.b[0].id`, nothing, ""},
		{`local.later ? t.a[0].id : t.b[0].id`, "a[0] b[0] solo[0]", "a[0] solo[0]"},
		{`length(t.none) > 0 ? t.none[0].id : t.b[1].id`, "b[1]", ""},

		// Whole collections, and doubt.
		{`join(",", t.a[*].id)`, allOfA, ""},
		{`jsonencode(t.m)`, allOfM, ""},
		{`local.ids`, allOfM, ""},
		{`"%{for v in t.a}${v.id}%{endfor}"`, allOfA, ""},
		{`split(",", join(",", t.a[*].id))[0]`, allOfA, ""},
		{`t.a[local.later ? 0 : 1].id`, allOfA + "solo[0]", "a[0] solo[0]"},
		{`element(t.a[*].id, local.later ? 0 : 1)`, allOfA + "solo[0]", "a[0] solo[0]"},
		{`t.a[var.hidden].id`, allOfA, ""},
		{`element(t.a[*].id, var.hidden)`, allOfA, ""},
		{`var.hidden == 1 ? t.a[0].id : t.b[0].id`, "a[0] b[0]", ""},
		{`[for v in t.a : v.id if v.in != var.hidden][0]`, allOfA, ""},
		{`[for v in t.a : v.id if v.id != ""][0]`, allOfA, "a[0]"},
		{`{ for v in t.a : v.id => v.name }[t.a[0].id]`, allOfA, "a[0]"},

		// One unknown element makes all of these unknown.
		{`element(try(t.a[*].id, []), 0)`, allOfA, "a[0]"},
		{`try(local.ids, {})["x"]`, allOfM, "m[x]"},
		{`compact(t.a[*].id)[0]`, allOfA, "a[0]"},
		{`sort(t.a[*].id)[0]`, allOfA, "a[0]"},
		{`distinct(t.a[*].id)[0]`, allOfA, "a[0]"},
		{`tolist(toset(t.a[*].id))[0]`, allOfA, "a[0]"},
		{`flatten([[t.b[0].id], split("#", t.a[1].id)])[0]`, "a[1] b[0]", "b[0]"},
		{`merge({ x = t.b[0].id }, { (t.a[1].id) = 1 })["x"]`, "a[1] b[0]", "b[0]"},

		// What may yet fail at apply time leaves the later arguments of try in play.
		{`try(tonumber(t.a[0].id), t.b[0].id)`, "a[0] b[0]", ""},
		{`try(t.a[0].doc.field, t.b[0].id)`, "a[0] b[0]", ""},
		{`try(length(t.a[0].doc), t.b[0].id)`, "a[0] b[0]", "a[0]"},
		{`try(coalesce(t.a[0].note, t.a[1].id), t.b[0].id)`, "a[0] a[1] b[0]", "a[0] a[1]"},
		{`try(tolist(t.a[0].doc), t.b[0].id)`, "a[0] b[0]", ""},
		{`try(tomap(t.a[0].doc), t.b[0].id)`, "a[0] b[0]", ""},
		{`try(formatlist("%d", [t.a[0].id])[0], t.b[0].id)`, "a[0] b[0]", ""},
		{`try(element(t.a[*].id, 1), t.b[0].id)`, "a[1]", ""},
		{`try(lookup(local.ids, "y"), t.b[0].id)`, "m[y]", ""},
		{`try(values(t.m)[1].id, t.b[0].id)`, "m[y]", ""},

		// Lengths.
		{`length(t.a)`, allOfA, ""},
		{`length(t.a[*].id)`, allOfA, ""},
		{`length(local.ids)`, allOfM, ""},
		{`"${length(t.a)}${t.a[1].id}"`, "a[1]", ""},
		{`"${length(t.b)}${t.a[1].id}"`, allOfB + "a[1]", ""},
		{`local.list[4 % length(local.list)]`, "a[1]", ""},
	} {
		t.Run(c.expr, func(t *testing.T) {
			newEstate(t, false).play(probeSteps(fmt.Sprintf(`resource "t" "p" { in = %s }`, c.expr), "p", c.first, c.second)...)

			quoted, err := json.Marshal("${" + c.expr + "}")
			if err != nil {
				t.Fatal(err)
			}
			inJSON := fmt.Sprintf("-- p.tf.json --\n"+`{"resource": {"t": {"p": {"name": "p", "in": %s}}}}`, quoted)
			newEstate(t, true).play(probeSteps(inJSON, "p", c.first, c.second)...)
		})
	}
}

const passThroughModule = `
-- c/main.tf --
variable "key" {}
variable "v" { default = null }
variable "w" { default = null }
resource "t" "r" { in = var.v }
resource "t" "s" { in = var.w }
output "r" { value = t.r.id }
output "v" { value = var.v }
output "constant" { value = 1 }
output "ordered" { value = 1; depends_on = [t.s] }
`

func TestInstanceDependenciesOfBlocks(t *testing.T) {
	const calls = `module "c" { count = 3; source = "./c"; key = count.index; v = t.a[count.index].id; w = t.b[count.index].id }` + "\n"
	p := func(body string) string { return `resource "t" "p" { ` + body + " }\n" }
	typed := func(ty, given, picked string) string {
		return `module "c" { source = "./c"; v = ` + given + " }\n-- c/main.tf --\n" + `variable "v" { type = ` + ty + " }\n" + p("in = "+picked)
	}
	s := stories{}
	for name, c := range map[string]struct{ config, probe, want string }{
		"count.index":             {p(`count = 5; in = t.a[count.index % length(t.a)].id`), "p[4]", "a[1]"},
		"each.key":                {p(`for_each = local.keys; in = t.m[each.key].id`), "p[y]", "m[y]"},
		"a key in each.value":     {p(`for_each = { q = { zone = "z" } }; in = t.m[each.value.zone].id`), "p[q]", "m[z]"},
		"for_each of a resource":  {p(`for_each = t.m; in = each.value.id`), "p[y]", "m[y]"},
		"for_each for order only": {p(`for_each = t.m`), "p[z]", "m[z]"},
		"for_each of a built map": {p(`for_each = { for i, v in t.a : v.name => t.b[i].id }; in = each.value`), "p[a[1]]", "a[1] b[1]"},
		"for_each of a set":       {p(`for_each = toset([for v in t.a : v.name])`), "p[a[2]]", "a[2]"},
		"equal set elements":      {p(`for_each = toset([for v in t.m : tostring(v.in)])`), "p[false]", "m[x] m[z]"},
		"for_each with a filter":  {p(`for_each = { for k, v in t.m : k => 1 if !v.in }`), "p[z]", "m[z]"},
		"count for order only":    {p(`count = length(t.a)`), "p[0]", allOfA},
		"count and an instance":   {p(`count = length(t.a[*].id); in = t.a[count.index].id`), "p[2]", "a[2]"},
		"count from an attribute": {p(`count = t.solo[0].in`), "p[0]", "solo[0]"},

		"depends_on a resource":       {p(`in = t.a[0].id; depends_on = [t.a]`), "p", allOfA},
		"depends_on a literal key":    {p(`depends_on = [t.m["x"], t.a[1]]`), "p", "a[1] m[x]"},
		"depends_on a computed key":   {p(`for_each = local.keys; depends_on = [t.m[each.key]]`), "p[y]", "m[y]"},
		"depends_on a sensitive key":  {p(`depends_on = [t.a[var.hidden]]`), "p", allOfA},
		"depends_on a local":          {p(`depends_on = [local.both]`), "p", "a[0] b[1]"},
		"depends_on an empty link":    {`resource "t" "link" { count = 0; depends_on = [t.a] }` + "\n" + p(`depends_on = [t.link]`), "p", allOfA},
		"depends_on a module":         {calls + p(`depends_on = [module.c]`) + passThroughModule, "p", allOfA + allOfB + "c[0].r c[0].s c[1].r c[1].s c[2].r c[2].s"},
		"depends_on a module key":     {calls + p(`depends_on = [module.c[1]]`) + passThroughModule, "p", "a[1] b[1] c[1].r c[1].s"},
		"depends_on a module by key":  {calls + p(`count = 3; depends_on = [module.c[count.index]]`) + passThroughModule, "p[2]", "a[2] b[2] c[2].r c[2].s"},
		"depends_on inside a module":  {calls + passThroughModule + p(`depends_on = [t.r]`), "c[1].p", "a[1] c[1].r"},
		"depends_on a variable":       {calls + passThroughModule + p(`depends_on = [var.w]`), "c[1].p", "b[1]"},
		"a module at count 0":         {`module "c" { count = 0; source = "./c"; key = 0; v = t.a[0].id }` + "\n" + p(`in = [try(module.c[0].r, t.b[0].id), one(module.c[*].r)]`) + passThroughModule, "p", "b[0]"},
		"a module's length":           {calls + p(`in = module.c[4 % length(module.c)].v`) + passThroughModule, "p", "a[1]"},
		"into a module":               {calls + passThroughModule, "c[2].r", "a[2]"},
		"a module's output":           {calls + p(`in = module.c[1].r`) + passThroughModule, "p", "a[1] c[1].r"},
		"an output by computed key":   {calls + p(`count = 3; in = module.c[count.index].r`) + passThroughModule, "p[1]", "a[1] c[1].r"},
		"an output by splat":          {calls + p(`in = element(module.c[*].v, 2)`) + passThroughModule, "p", "a[2]"},
		"outputs flattened":           {calls + p(`in = flatten([for m in module.c : [m.r, m.v]])[2]`) + passThroughModule, "p", "a[1] c[1].r"},
		"a whole module as a value":   {calls + p(`in = module.c[0]`) + passThroughModule, "p", "a[0] b[0] c[0].r c[0].s"},
		"an output's depends_on":      {calls + p(`in = module.c[1].ordered`) + passThroughModule, "p", "b[1] c[1].s"},
		"a call's for_each":           {`module "c" { for_each = t.m; source = "./c"; key = each.key }` + passThroughModule, "c[y].r", "m[y]"},
		"a call's count":              {`module "c" { count = t.solo[0].in; source = "./c"; key = count.index }` + passThroughModule, "c[0].r", "solo[0]"},
		"a call's keyed depends_on":   {`module "c" { count = 3; source = "./c"; key = count.index; depends_on = [t.a[count.index]] }` + passThroughModule, "c[1].s", "a[1]"},
		"a constant output inherits":  {`module "c" { count = 1; source = "./c"; key = 0; depends_on = [t.b] }` + "\n" + p(`in = module.c[0].constant`) + passThroughModule, "p", allOfB},
		"a variable of type list":     {typed("list(string)", "t.a[*].id", "var.v[4 % length(var.v)]"), "c.p", "a[1]"},
		"a variable of type set":      {typed("set(string)", "[t.b[0].name, t.a[0].name]", "tolist(var.v)[0]"), "c.p", "a[0]"},
		"a variable of type map":      {typed("map(object({ id = string, extra = optional(number, 1) }))", "t.m", `var.v["y"]`), "c.p", "m[y]"},
		"a variable's validation":     {calls + passThroughModule + `variable "g" { default = 1; validation { condition = var.g > 0 && var.w != ""; error_message = "No." } }` + "\n" + p(`in = var.g`), "c[1].p", "b[1]"},
		"an output's precondition":    {calls + p(`in = module.c[2].g`) + passThroughModule + `output "g" { value = 1; precondition { condition = t.r.id != ""; error_message = "No." } }`, "p", "a[2] c[2].r"},
		"nested modules":              {`module "o" { source = "./o"; ids = local.ids }` + "\n" + p(`in = module.o.ids["y"]`) + "-- o/main.tf --\n" + `variable "ids" {}` + "\n" + `module "c" { for_each = var.ids; source = "../c"; key = each.key; v = each.value }` + "\n" + `output "ids" { value = { for k, m in module.c : k => m.v } }` + passThroughModule, "p", "m[y]"},
		"a data source":               {`data "t" "d" { count = 3; in = t.a[count.index].id }` + "\n" + p(`in = data.t.d[1].id`), "p", "a[1] data.d[1]"},
		"an ephemeral resource":       {`ephemeral "t" "e" { count = 3; in = t.a[count.index].id }` + "\n" + p(`secret = ephemeral.t.e[1].id`), "p", "a[1] ephemeral.e[1]"},
		"a provider's configuration":  {`provider "t" { alias = "inner"; host = t.a[2].id }` + "\n" + p(`provider = t.inner`), "p", "a[2]"},
		"a provisioner":               {p(`count = 2; provisioner "shell" { command = "${self.id}${t.a[count.index].id}" }`), "p[1]", "a[1]"},
		"connections":                 {p(`connection { host = t.a[0].id }; provisioner "shell" { command = "c"; connection { host = t.b[1].id } }`), "p", "a[0] b[1]"},
		"an ephemeral key":            {p(`provisioner "shell" { command = t.a[var.fleeting].id }`), "p", allOfA},
		"an ephemeral key behind try": {p(`provisioner "shell" { command = t.a[try(var.fleeting, 0)].id }`), "p", allOfA},
		"a key that differs at apply": {p(`provisioner "shell" { command = t.a[terraform.applying ? 1 : 0].id }`), "p", allOfA},
		"conditions":                  {p(`lifecycle { precondition { condition = t.a[0].id != ""; error_message = t.a[1].name }; postcondition { condition = self.id != t.b[2].id; error_message = "No." } }`), "p", "a[0] a[1] b[2]"},
		"replace_triggered_by":        {p(`count = 2; lifecycle { replace_triggered_by = [t.a[count.index + 1].id] }`), "p[1]", "a[2]"},
		"replace_on_change":           {p(`lifecycle { replace_on_change = t.b[1].id }`), "p", "b[1]"},
		"an import's id":              {p(`count = 2`) + `import { for_each = [0, 1]; to = t.p[each.value]; id = replace(t.a[each.value].name, "a", "p") }`, "p[1]", "a[1]"},

		"nested blocks":          {p(`rule { to = t.a[0].id; port { to = t.b[1].id } }`), "p", "a[0] b[1]"},
		"an argument as blocks":  {p(`legacy { to = t.a[1].id }`), "p", "a[1]"},
		"a dynamic block":        {p(`dynamic "rule" { for_each = [0, 2]; content { to = t.a[rule.value].id } }`), "p", "a[0] a[2]"},
		"a dynamic slice":        {p(`dynamic "rule" { for_each = slice(t.a, 0, 1); content { to = rule.value.id } }`), "p", "a[0]"},
		"a dynamic argument":     {p(`dynamic "legacy" { for_each = ["y"]; content { to = t.m[legacy.value].id } }`), "p", "m[y]"},
		"an empty dynamic":       {p(`dynamic "rule" { for_each = []; content { to = t.a[0].id } }`), "p", nothing},
		"nested dynamic blocks":  {p(`dynamic "rule" { for_each = { y = [1] }; iterator = r; content { to = t.m[r.key].id; dynamic "port" { for_each = r.value; content { to = t.b[port.value].id } } } }`), "p", "b[1] m[y]"},
		"an overridden argument": {p(`in = t.a[0].id; note = t.b[0].id`) + "-- override.tf --\n" + p(`in = t.a[1].id`), "p", "a[1] b[0]"},
		"an overridden block":    {p(`rule { to = t.a[0].id }`) + "-- override.tf --\n" + p(`dynamic "rule" { for_each = [2]; content { to = t.a[rule.value].id } }`), "p", "a[2]"},
		"blocks in JSON": {`-- p.tf.json --
			{"locals": {"j": {"list": ["${t.a[0].id}", "${t.a[1].id}"]}}, "resource": {"t": {"p": {
			  "for_each": "${local.keys}", "name": "p[${each.key}]", "in": "${local.j.list[1]}", "depends_on": ["t.m[each.key]"],
			  "dynamic": {"rule": {"for_each": [2], "content": {"to": "${t.b[rule.value].id}"}}}}}}}`, "p[y]", "a[1] b[2] m[y]"},
	} {
		s[name] = probeSteps(c.config, c.probe, c.want, "")
	}
	s.run(t)
}

// An element of unknown type can make a whole result unknown. However wide the
// answer is, it must be enough, whether the others fail or are left out.
func TestInstanceDependenciesAreEnough(t *testing.T) {
	for _, expr := range []string{
		`(t.a[*].doc)[0]`,
		`element(t.a[*].doc, 1)`,
		`true ? t.a[0].id : t.b[0].doc`,
		`true ? t.a[0].doc : t.b[0].doc`,
		`(true ? [t.a[0].id] : [t.b[0].doc])[0]`,
		`(true ? [t.a[0].id] : [t.b[0].doc, t.b[1].id])[0]`,
		`(true ? { x = t.a[0].id } : { y = t.b[0].doc }).x`,
		`(true ? t.a[*].doc : [])[1]`,
		`(true ? t.m : {})["y"].id`,
		`true ? t.a[0].id : [t.b[0].id][t.b[1].id == "" ? 0 : 0]`,
		`tolist(t.a[*].doc)[0]`,
		`tolist([t.a[0].id, t.b[0].doc])[0]`,
		`tolist(t.a)[1].id`,
		`tomap({ x = t.a[0].doc, y = t.b[0].doc }).x`,
		`tomap(t.m)["y"].id`,
		`lookup({ x = t.a[0].doc, y = t.a[1].doc }, "x", t.b[0].doc)`,
		`lookup(tomap(local.ids), "x", t.b[0].doc)`,
		`coalesce(t.a[0].name, t.b[0].doc)`,
		`coalesce(t.a[*].doc, t.b[*].doc)[0]`,
		`coalescelist([t.a[0].id], [t.b[0].doc])[0]`,
		`concat(t.a[*].doc, t.b[*].id)[3]`,
		`flatten([t.a[*].id, t.b[0].doc])[0]`,
		`merge({ x = t.a[0].id }, { y = t.b[0].doc }).x`,
		`values({ x = t.a[0].id, y = t.b[0].doc })[0]`,
		`zipmap(["x", "y"], [t.a[0].id, t.b[0].doc]).x`,
		`slice(t.a[*].doc, 0, 1)`,
		`reverse(t.a[*].doc)[0]`,
		`chunklist(t.a[*].doc, 1)[0]`,
		`setproduct(t.a[*].doc, ["x"])[0]`,
		`formatlist("%s", t.a[*].doc)[0]`,
		`formatlist("%s", t.a[*].id)[0]`,
		`ephemeralasnull(t.a[*].doc)[0]`,
		`nonsensitive(sensitive(t.a[*].doc)[0])`,
		`[t.a[0].id, length(t.a[*].doc)]`,
		`[t.a[0].id, t.a[*].id == null]`,
		`keys({ x = t.a[0].doc, y = t.b[0].doc })[0]`,
	} {
		t.Run(expr, func(t *testing.T) {
			config := fmt.Sprintf(`resource "t" "p" { in = %s }`, expr)
			e := newEstate(t, false)
			e.play(runStep{config: analysisFixture + config, target: "t.p"})
			e.object("p")
			needs := strings.Join(e.instancesBehind("p"), " ")
			newEstate(t, true).play(probeSteps(config, "p", needs, "")[:2]...)
		})
	}
}

// Following each path, and not each local once, would take 2^60 steps.
func TestInstanceDependenciesThroughSharedLocals(t *testing.T) {
	s := stories{}
	for name, link := range map[string]string{
		"picked":  `[local.l%[1]d[0], local.l%[1]d[1]]`,
		"doubled": `[for i in [0, 1] : local.l%[1]d[i] == local.l%[1]d[i] ? local.l%[1]d[i] : local.l%[1]d[i]]`,
		"sliced":  `slice(concat(local.l%[1]d, local.l%[1]d), 0, 2)`,
	} {
		config := `locals { l0 = [t.a[0].name, t.a[1].name] }` + "\n"
		for i := range 60 {
			config += fmt.Sprintf("locals { l%d = %s }\n", i+1, fmt.Sprintf(link, i))
		}
		s[name] = probeSteps(config+`resource "t" "p" { in = local.l60[1] }`, "p", "a[1]", "")
	}
	s.run(t)
}

func TestInstanceDependsOnKeys(t *testing.T) {
	stories{
		"a key that names no instance": {{
			config:    analysisFixture + `resource "t" "p" { for_each = toset(["x", "q"]); depends_on = [t.m[each.key]] }`,
			planError: `There is no t.m["q"]`,
		}},
		"an index past the end, on a data source": {{
			config:    analysisFixture + `data "t" "p" { count = 4; depends_on = [t.a[count.index]] }`,
			planError: `There is no t.a[3]`,
		}},
		"a key that names no module instance": {{
			config: `
				module "c" { count = 1; source = "./c"; key = count.index }
				module "d" { count = 2; source = "./c"; key = "d${count.index}"; depends_on = [module.c[count.index]] }` + passThroughModule,
			planError: `There is no module.c[1]`,
		}},
		"a null key": {{
			config:    analysisFixture + `resource "t" "p" { depends_on = [t.m[local.one == 1 ? null : "x"]] }`,
			planError: "null",
		}},
		"an unknown key means the whole": probeSteps(`resource "t" "p" { depends_on = [t.a[local.later ? 1 : 0]] }`, "p", allOfA+"solo[0]", "a[1] solo[0]"),
	}.run(t)
}
