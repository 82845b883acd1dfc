package terraform

import "testing"

func TestInstanceDeferral(t *testing.T) {
	// local.n is 1, but not known while a[0] has a change.
	const seed = twoOfA + `locals { n = length(t.a[0].out) > 0 ? 1 : 0 }` + "\n"
	const counted = seed + `
		resource "t" "b" { count = local.n }
		resource "t" "c" { count = 2; in = [count.index == 0 ? t.b[0].id : t.a[1].id, local.rev] }
		output "ids" { value = t.b[*].id }
		output "other" { value = t.a[1].out }`
	const inner = twoOfA + `
		provider "t" { alias = "inner"; host = t.a[0].out }
		resource "t" "b" { provider = t.inner }
		data "t" "d" { provider = t.inner }
		resource "t" "c" { count = 2; in = count.index == 0 ? t.b.id : t.a[1].id }`
	const nested = seed + `
		module "o" { count = local.n; source = "./o"; v = t.a[1].id }
		output "o" { value = module.o[*].r }
		-- o/main.tf --
		variable "v" { validation { condition = var.v != ""; error_message = "No." } }
		module "c" { for_each = toset(["k"]); source = "../c"; key = each.key; v = var.v }
		resource "t" "r" { count = 1; lifecycle { postcondition { condition = self.id != ""; error_message = "No." } } }
		check "c" {
		  data "t" "d" { in = t.r[0].id }
		  assert { condition = data.t.d.id != ""; error_message = "No." }
		}
		output "r" { value = module.c["k"].r; precondition { condition = t.r[0].id != ""; error_message = "No." } }` + passThroughModule
	stories{
		"without the option": {{config: counted, planError: "-allow-deferral"}},
		"without the option, under a selection": {
			{config: counted, target: "t.c[0]", planError: "Invalid count argument"},
			{target: "t.c[1]", did: "+a[1] +c[1]"},
		},
		"a count, and its true downstream": {
			{config: counted, deferral: true, deferred: "b[*] c[0]", did: "+a[0] +a[1] +c[1]", outputs: map[string]string{"ids": "absent", "other": "a[1]#1"}, check: func(e *estate) {
				deferral := e.plan.InstanceDeps.Deferrals[0]
				e.expect("the argument", string(deferral.Reason), "count")
				e.expectWords("the unknown value", deferral.Because, "t.a[0]")
			}},
			{deferral: true, did: "+b[0] +c[0]"},
			{
				set: "rev = 2", deferral: true, deferred: "b[*] c[0]", did: "~a[0] ~a[1] ~c[1]", held: "b[0] c[0]",
				outputs: map[string]string{"ids": "[b[0]#1]", "other": "a[1]#2"},
			},
			{deferral: true, did: "~c[0]"},
		},
		"one tenant does not hold back another": {
			{
				config: seed + `
					module "m" { for_each = { x = local.n, y = 1 }; source = "./m"; key = each.key; n = each.value }
					resource "t" "b" { for_each = local.keys; in = module.m[each.key].ids }
					-- m/main.tf --
					variable "key" {}
					variable "n" {}
					resource "t" "r" { count = var.n }
					resource "t" "s" {}
					output "ids" { value = t.r[*].id }`,
				deferral: true, deferred: "m[x].r[*] b[x]", did: "+a[0] +a[1] +m[x].s +m[y].s +m[y].r[0] +b[y]",
			},
			{deferral: true, did: "+m[x].r[0] +b[x]"},
		},
		"a data source": {
			{
				config: seed + `
					data "t" "d" { for_each = toset([t.a[0].id]) }
					data "t" "after" { depends_on = [data.t.d] }
					resource "t" "b" { in = keys(data.t.d) }`,
				deferral: true, deferred: "data.d[*] data.after b", did: "+a[0] +a[1]", uncalled: "data.after",
			},
			{deferral: true, did: "+b"},
		},
		"an ephemeral resource": {
			{
				config: seed + `
					ephemeral "t" "e" { count = local.n }
					resource "t" "b" { secret = ephemeral.t.e[0].id }`,
				deferral: true, deferred: "ephemeral.e[*] b", did: "+a[0] +a[1]",
			},
			{deferral: true, order: "open:ephemeral.e[0] +b"},
		},
		"a module call": {
			{
				config: seed + `
					module "c" { count = local.n; source = "./c"; key = count.index; v = local.rev }
					resource "t" "b" { in = module.c[0].r }
					output "r" { value = module.c[*].r }` + passThroughModule,
				deferral: true, deferred: "c[*] b", did: "+a[0] +a[1]",
			},
			{deferral: true, did: "+c[0].r +c[0].s +b"},
			{set: "rev = 2", deferral: true, deferred: "c[*] b", did: "~a[0] ~a[1]", held: "c[0].r c[0].s b", outputs: map[string]string{"r": "[c[0].r#1]"}},
			{deferral: true, did: "~c[0].r"},
		},
		"an import's id": {
			{
				config: seed + `
					resource "t" "b" { count = 2 }
					import { to = t.b[0]; id = "b[${local.n - 1}]" }`,
				deferral: true, deferred: "b[0]", did: "+a[0] +a[1] +b[1]", uncalled: "b[0]",
			},
			{deferral: true, did: nothing, records: map[string]string{"b[0]": "a[0]"}},
		},
		"an import's for_each": {
			{
				config: seed + `
					resource "t" "b" { count = 1 }
					import { for_each = range(local.n); to = t.b[each.value]; id = "b[0]" }`,
				deferral: true, deferred: "b[0]", did: "+a[0] +a[1]",
			},
			{deferral: true, did: nothing, ins: map[string]string{"b[0]": "null"}},
		},
		"a provider configured from a resource of the same run": {
			{config: inner, deferral: true, deferred: "b data.d c[0]", did: "+a[0] +a[1] +c[1]", uncalled: "b data.d"},
			{deferral: true, did: "@a[0]#1 +b +c[0]"},
			{set: "rev = 2", deferral: true, deferred: "b data.d c[0]", did: "~a[0] ~a[1]", uncalled: "b data.d"},
			{deferral: true, planned: nothing},
		},
		"a removed object waits for its provider": {
			{config: inner, deferral: true, deferred: "b data.d c[0]"},
			{},
			{config: twoOfA + `provider "t" { alias = "inner"; host = t.a[0].out }`, set: "rev = 2", deferral: true, planOnly: true, planned: "~a[0] ~a[1] -c[0] -c[1]", deferred: "b"},
		},
		"what a deferred object uses is not deleted": {
			{config: seed + `
				resource "t" "old" { for_each = toset([local.k]) }
				resource "t" "b" { count = local.n; in = t.old[local.k].id }`, deferral: true, deferred: "b[*]"},
			{},
			{set: `rev = 2; k = "y"`, deferral: true, deferred: "b[*] old[x]", did: "~a[0] ~a[1] +old[y]"},
			{deferral: true, did: "~b[0] -old[x]"},
		},
		"a trigger that is deferred": {
			{config: seed + `
				resource "t" "b" { count = local.n }
				resource "t" "c" { lifecycle { replace_triggered_by = [t.b[0]] } }`, deferral: true, deferred: "b[*] c"},
			{},
			{set: "rev = 2", deferral: true, deferred: "b[*] c", did: "~a[0] ~a[1]"},
		},
		"the provider asks": {
			{config: chainConfig, edit: func(e *estate) { e.cloud.defers = "a[x]" }, deferral: true, deferred: "a[x] b[x] c[x]", did: "+a[y] +b[y] +c[y]"},
			{edit: func(e *estate) { e.cloud.defers = "" }, deferral: true, did: "+a[x] +b[x] +c[x]"},
			{set: "rev = 2", edit: func(e *estate) { e.cloud.defers = "a[x]" }, deferral: true, deferred: "a[x] b[x] c[x]", did: "~a[y] ~b[y]", held: "a[x] b[x] c[x]"},
		},
		"the provider asks, and plans no value": {
			{config: chainConfig, edit: func(e *estate) { e.cloud.defers, e.cloud.defersBlank = "a[x]", true }, deferral: true, deferred: "a[x] b[x] c[x]", did: "+a[y] +b[y] +c[y]"},
			{edit: func(e *estate) { e.cloud.defers = "" }, deferral: true, did: "+a[x] +b[x] +c[x]"},
			{set: "rev = 2", edit: func(e *estate) { e.cloud.defers = "a[x]" }, deferral: true, deferred: "a[x] b[x] c[x]", did: "~a[y] ~b[y]", held: "a[x] b[x] c[x]"},
		},
		"a provider's timestamp defers nothing": {{config: twoOfA + `provider "t" { tag = timestamp() }`, deferral: true, did: "+a[0] +a[1]"}},
		"nor does one that comes through named values": {{
			config: twoOfA + `
				locals { made = module.m.stamp }
				module "m" { source = "./m"; prefix = uuid() }
				provider "t" { alias = "inner"; host = t.a[0].name; tag = local.made }
				resource "t" "b" { provider = t.inner }
				-- m/main.tf --
				variable "prefix" {}
				output "stamp" { value = "${var.prefix} ${timestamp()}" }`,
			deferral: true, did: "+a[0] +a[1] @a[0] +b",
		}},
		"beside a value that an apply makes known, it defers for one round": {
			{
				config: twoOfA + `
					provider "t" { alias = "inner"; host = t.a[0].out; tag = timestamp() }
					resource "t" "b" { provider = t.inner }`,
				deferral: true, deferred: "b", did: "+a[0] +a[1]",
			},
			{deferral: true, did: "@a[0]#1 +b"},
		},
		"objects with keys of another kind are not orphaned": {
			{config: seed + `resource "t" "b" { count = 2 }` + "\n" + `module "c" { source = "./c"; key = 0 }` + passThroughModule},
			{
				config: seed + `
					resource "t" "b" { for_each = toset([t.a[0].out]) }
					module "c" { count = local.n; source = "./c"; key = count.index }` + passThroughModule,
				set: "rev = 2", deferral: true, deferred: "b[*] c[*]", did: "~a[0] ~a[1]", held: "b[0] b[1]",
			},
		},
		"a call with unknown keys has guards, checks and calls inside": {
			{config: nested, deferral: true, deferred: "o[*]", did: "+a[0] +a[1]", outputs: map[string]string{"o": "absent"}},
			{deferral: true, did: "+c[k].r +c[k].s +o.r[0] <o.data.d"},
			{set: "rev = 2", deferral: true, deferred: "o[*]", did: "~a[0] ~a[1]", outputs: map[string]string{"o": "[c[k].r#1]"}},
			{deferral: true, destroy: true, did: "-o.r[0] -c[k].r -c[k].s -a[0] -a[1]"},
		},
		"a destroy and a refresh need no keys": {
			{config: counted, deferral: true, deferred: "b[*] c[0]"},
			{},
			{set: "rev = 2", deferral: true, refreshOnly: true},
			{deferral: true, destroy: true, did: "-c[0] -c[1] -b[0] -a[0] -a[1]"},
		},
		"with an exclusion": {
			{config: counted, deferral: true, exclude: "t.a[0]", did: "+a[1] +c[1]"},
			{deferral: true, exclude: "t.b", did: "+a[0]"},
		},
		"a target with unknown keys says what an exclusion holds back": {
			{config: counted, deferral: true, target: "t.b", exclude: "t.a[0]", did: nothing, check: func(e *estate) {
				var held []string
				for _, h := range e.plan.InstanceDeps.HeldBack {
					held = append(held, shortAddr(h.Addr))
				}
				e.expectWords("held back", held, "a[0] b[*]")
			}},
		},
		"a cascade is still owed": {
			{config: twoOfA},
			{config: seed + `resource "t" "b" { count = local.n; lifecycle { replace_triggered_by = [t.a[1]] } }`},
			{set: "rev = 2", deferral: true, deferred: "b[*]", did: "~a[0] ~a[1]"},
			{deferral: true, did: "-b[0] +b[0]"},
			{planned: nothing},
		},
		"a cascade is still owed under unknown for_each keys": {
			{config: twoOfA},
			{config: seed + `
				resource "t" "disk" { for_each = local.keys; pin = each.key == "x" ? local.rev : 0; lifecycle { replace_dependents = all } }
				resource "t" "b" { for_each = local.n == 1 ? local.keys : []; in = t.disk[each.key].name }`},
			{set: "rev = 2", deferral: true, deferred: "b[*]", did: "~a[0] ~a[1] -disk[x] +disk[x]"},
			{deferral: true, did: "-b[x] +b[x]"},
		},
		"with a failure": {
			{config: counted, deferral: true, deferred: "b[*] c[0]", fail: "+a[1]", did: "+a[0]", skipped: "+c[1]:a[1]", stale: "other"},
		},
		"outside the targets": {
			{config: counted, deferral: true, target: "t.c[1]", did: "+a[1] +c[1]"},
			{deferral: true, target: "t.b", deferred: "b[*]", did: "+a[0]"},
		},
	}.run(t)
}
