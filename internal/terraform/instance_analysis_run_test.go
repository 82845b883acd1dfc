package terraform

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/hashicorp/terraform/internal/configs"
)

// The package provenance has tables of expressions. The tests here are of what
// the plan tells the analysis, and of what it does with the answer.

func TestInstanceDependenciesThroughCalls(t *testing.T) {
	const unit = `
		-- c/main.tf --
		variable "key" {}
		variable "v" { default = null }
		resource "t" "idle" {}
		output "idle" { value = t.idle.id }
		resource "t" "other" {}
		`
	const relay = `module "relay" { source = "./relay"; in = local.list }` + "\n"
	const busy = `
		resource "t" "busy" { in = flatten([var.v])[var.key % length(flatten([var.v]))] }
		output "busy" { value = t.busy.id }
		-- relay/main.tf --
		variable "in" {}
		output "out" { value = var.in }`
	call := func(body string) string {
		return `module "c" { source = "./c"; key = count.index; ` + body + " }\n"
	}
	given := func(value, variable, body string) string {
		return `module "c" { source = "./c"; v = ` + value + " }\n-- c/main.tf --\n" + `variable "v" { ` + variable + " }\n" + `resource "t" "p" { ` + body + " }\n"
	}
	const disks = `{ for k, v in t.m : k => { id = v.id, size = 10 } }`
	const outer = "\n-- o/main.tf --\n" + `module "c" { source = "../c"; key = 0 }`
	const groups = `type = map(object({ name = string, server = string, port = optional(number, 80) }))`
	const hiding = `join(",", [for part in split("#", t.b[0].id) : var.hidden])`
	s := stories{}
	for name, c := range map[string]struct{ config, probe, want string }{
		"a count that an argument picks by":   {call(`count = length(t.a); v = t.a[count.index].id`) + unit, "c[1].idle", nothing},
		"a pick through a local":              {call(`count = length(t.a); v = element(local.list, count.index)`) + unit, "c[1].idle", nothing},
		"a count through a local":             {call(`count = length(local.list); v = t.a[count.index].id`) + unit, "c[1].idle", nothing},
		"a count that nothing picks by":       {call(`count = length(t.a); v = t.b[count.index].id`) + unit, "c[1].idle", allOfA},
		"a count beside the whole collection": {call(`count = length(t.a); v = local.list`) + unit, "c[1].idle", allOfA},
		"a count beside its own length":       {call(`count = length(t.a); v = length(t.a)`) + unit, "c[1].idle", allOfA},

		"for_each of modules, read":                       {`module "c" { for_each = local.keys; source = "./c"; key = each.key }` + "\n" + `resource "t" "p" { for_each = module.c; in = each.value.idle }` + unit, "p[x]", "c[x].idle"},
		"for_each of modules, for order":                  {`module "c" { for_each = local.keys; source = "./c"; key = each.key }` + "\n" + `resource "t" "p" { for_each = module.c }` + unit, "p[x]", "c[x].idle c[x].other"},
		"a question about modules, alone":                 {call(`count = 2`) + `resource "t" "p" { in = [for i, m in module.c : i] == [0] }` + unit, "p", "c[0].idle c[0].other c[1].idle c[1].other"},
		"a question about modules, and a pick":            {call(`count = 2`) + `resource "t" "p" { in = [length(module.c), contains([for i, m in module.c : i], 1), module.c[1].idle] }` + unit, "p", "c[1].idle"},
		"a pick through another module":                   {relay + call(`count = length(t.a); v = module.relay.out[count.index]`) + unit + busy, "c[1].idle", nothing},
		"a count that only a resource inside answers":     {call(`count = length(t.a); v = local.list`) + `resource "t" "p" { in = [for m in module.c : m.busy][1] }` + unit + busy, "p", "a[1] c[1].busy"},
		"a key that comes from the question":              {`module "c" { for_each = toset([for i in range(length(t.a)) : tostring(i)]); source = "./c"; key = each.key; v = t.a[each.key].id }` + unit, "c[1].idle", nothing},
		"a count beside all instances of a module":        {`module "d" { count = 2; source = "./c"; key = "d${count.index}" }` + "\n" + call(`count = length(module.d); v = module.d[*].idle`) + unit, "c[1].idle", "d[0].idle d[0].other d[1].idle d[1].other"},
		"a count that a constant output passes on":        {call(`count = length(t.a)`) + `resource "t" "p" { in = module.c[1].constant }` + unit + `output "constant" { value = 1 }`, "p", allOfA},
		"a part of each.value":                            {given(`{ q = { net = t.a[0].id, server = t.b[0].id } }`, `type = map(object({ net = string, server = string }))`, `for_each = var.v; in = each.value.net`), "c.p[q]", "a[0]"},
		"a part of each.value, of a map that may be null": {given(`{ q = { name = "q", server = t.b[0].id } }`, groups, `for_each = var.v != null ? var.v : {}; in = each.value.name`), "c.p[q]", nothing},
		"a part of each.value, of a filtered map":         {given(`{ q = { name = "q", server = t.b[0].id } }`, groups, `for_each = length(var.v) > 0 ? { for k, g in var.v : k => g if k != "r" } : {}; in = each.value.name`), "c.p[q]", nothing},
		"a map that is asked about, beside another":       {given(`{ q = { name = "q", server = t.b[0].id } }`, groups, `for_each = var.v != null ? { q = { name = "q" } } : {}; in = each.value.name`), "c.p[q]", "b[0]"},
		"a pick by a validation answers nothing":          {given(`{ q = { name = "q", server = t.b[0].id } }`, groups+`; validation { condition = var.v["q"].name != ""; error_message = "No." }`, `in = length(var.v)`), "c.p", "b[0]"},
		"a key of modules, from a map that may be null":   {call(`count = 2`) + `locals { of = { for i, m in module.c : i => { id = m.idle } } }` + "\n" + `resource "t" "p" { for_each = local.of != null ? local.of : {} }` + unit, "p[1]", "c[1].idle c[1].other"},
		"a count whose argument picks a constant":         {`locals { l = [for a in [0, 1] : { name = "n", id = t.a[a].id }] }` + "\n" + call(`count = length(local.l); v = local.l[count.index].name`) + unit, "c[1].idle", nothing},
		"a barrier on an empty resource that asks":        {`resource "t" "idle" { for_each = local.ids != null ? {} : { q = 1 } }` + "\n" + `resource "t" "p" { depends_on = [t.idle] }`, "p", nothing},
		"a barrier takes an argument that nothing reads":  {call(`count = 1; v = t.b[0].id`) + `resource "t" "p" { depends_on = [module.c] }` + unit, "p", "b[0] c[0].idle c[0].other"},
		"a barrier takes the modules inside":              {`module "o" { source = "./o" }` + "\n" + `resource "t" "p" { depends_on = [module.o] }` + outer + unit, "p", "o.c.idle o.c.other"},
		"a call's depends_on reaches the modules inside":  {`module "o" { source = "./o"; depends_on = [t.b] }` + outer + unit, "o.c.idle", allOfB},
		"a validation of keys":                            {given(disks, `validation { condition = join("", keys(var.v)) != ""; error_message = "No." }`, `in = var.v["y"].id`), "c.p", "m[y]"},
		"a validation of ids":                             {given(disks, `validation { condition = alltrue([for d in var.v : d.id != ""]); error_message = "No." }`, `in = var.v["y"].id`), "c.p", allOfM},
		"a sensitive map":                                 {given(`local.ids`, `sensitive = true`, `for_each = nonsensitive(toset(keys(var.v))); in = var.v[each.key]`), "c.p[y]", "m[y]"},
		"a default that reorders a set":                   {given(`toset([{ a = 5, n = t.a[0].name }, { a = null, n = t.a[1].name }])`, `type = set(object({ a = optional(number, 1), n = string }))`, `in = tolist(var.v)[0].n`), "c.p", "a[1]"},
		"a type that a sibling may give":                  {given(`{ x = "s", y = [t.b[0].doc][0] }`, `type = map(any)`, `in = var.v["x"]`), "c.p", nothing},
		"a mark from a root variable":                     {`resource "t" "p" { in = true ? "x" : ` + hiding + ` }`, "p", "b[0]"},
		"a mark from a module's variable":                 {given(`t.b[0].id`, `sensitive = true`, `in = true ? "x" : try(var.v, "")`), "c.p", "b[0]"},
		"a mark from an output":                           {`module "c" { source = "./c"; v = t.b[0].id }` + "\n" + `resource "t" "p" { in = true ? "x" : try(module.c.v, "") }` + "\n-- c/main.tf --\n" + `variable "v" {}` + "\n" + `output "v" { value = var.v; sensitive = true }`, "p", "b[0]"},
		"a mark from a resource":                          {`resource "t" "s" { in = var.hidden }` + "\n" + `resource "t" "p" { in = true ? "x" : try([t.s.in, t.b[0].id], [])[1] }`, "p", "b[0] s"},
	} {
		s[name] = probeSteps(c.config, c.probe, c.want, "")[:1]
	}
	s.run(t)
}

func TestInstanceDependenciesOfThisRunOnly(t *testing.T) {
	const pool = `
		locals { roles = { x = "live", y = "live" } }
		resource "t" "server" { for_each = local.roles; in = each.value }
		resource "t" "pool" { in = [for s in t.server : s.id if s.in == "live"] }`
	const retire = `roles = { x = "live", y = "spare" }`
	stories{
		"a sibling that gives a type orders, and is not recorded": {
			{
				config: `resource "t" "b" { count = 2 }` + "\n" + `resource "t" "p" { in = true ? t.b[0].doc : t.b[1].doc }`,
				order:  "+b[1] +p", records: map[string]string{"p": "b[0]"},
			},
			{destroy: true, target: "t.b[1]", did: "-b[1]"},
		},
		"a sibling that gives a type replaces nothing": {
			{config: `
				resource "t" "b" { pin = local.rev; lifecycle { replace_dependents = all } }
				resource "t" "p" { in = [true ? t.b.name : "", true ? null : t.b.doc][1] }`},
			{set: "rev = 2", planOnly: true, needs: map[string]string{"p": "b"}, noWarning: "doubt", planned: "-+b ~p"},
		},
		"a rejected instance is targeted, and not recorded": {
			{config: pool},
			{set: retire, target: "t.pool", order: "~server[y] ~pool", records: map[string]string{"pool": "server[x]"}},
			{planOnly: true, needs: map[string]string{"pool": "server[x]"}},
		},
		"a rejected instance that fails keeps its place": {
			{config: pool},
			{set: retire, fail: "~server[y]", did: nothing, skipped: "~pool:server[y]"},
		},
	}.run(t)
}

// The plan remembers every file that it reads, and the apply fails if one changes.
func TestInstanceAnalysisRecordsNoFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "key")
	if err := os.WriteFile(path, []byte("y"), 0o600); err != nil {
		t.Fatal(err)
	}
	pick := fmt.Sprintf(`t.m[file(%q)].id`, path)
	for _, c := range []struct {
		body, want string
		recorded   int
	}{
		{`in = ` + pick, "m[y]", 1},
		{`in = try(t.a[0].doc.port, ` + pick + `)`, "a[0] " + allOfM, 0},
		{`provisioner "shell" { command = ` + pick + ` }`, allOfM, 0},
		{`connection { host = ` + strings.Replace(pick, "file(", "core::file(", 1) + ` }`, allOfM, 0},
		// Nothing but the analysis evaluates a key in depends_on.
		{`depends_on = [` + strings.TrimSuffix(pick, ".id") + `]`, "m[y]", 0},
	} {
		e := newEstate(t, false)
		e.play(runStep{config: analysisFixture + `resource "t" "p" { ` + c.body + ` }`, planOnly: true, needs: map[string]string{"p": c.want}})
		if got := len(e.plan.FunctionResults); got != c.recorded {
			t.Errorf("%s: the plan has %d function results, want %d", c.body, got, c.recorded)
		}
	}
}

// A later upstream may find references in new places, or know new kinds of them.
// The limit of a list block stands in for the first, and a stray self for the second.
func TestInstanceReferencesThatAreNotUnderstoodCountWhole(t *testing.T) {
	for src, want := range map[string]string{
		`t.b[local.one].id`: "a[0] " + allOfB,
		`self.id`:           allOfA,
	} {
		newEstate(t, false).play(runStep{
			config: analysisFixture + `resource "t" "p" { in = t.a[0].id }`,
			edit: func(e *estate) {
				expr, _ := hclsyntax.ParseExpression([]byte(src), "elsewhere.tf", hcl.InitialPos)
				e.config.Module.ManagedResources["t.p"].List = &configs.ListResource{Limit: expr}
			},
			planOnly: true, needs: map[string]string{"p": want},
		})
	}
}
