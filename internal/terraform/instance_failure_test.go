package terraform

import (
	"strings"
	"testing"
)

func TestKeepGoing(t *testing.T) {
	const chain = `
		resource "t" "a" { for_each = local.keys; pin = local.rev }
		resource "t" "b" { for_each = local.keys; in = t.a[each.key].id }
		output "x" { value = t.b["x"].in }
		output "y" { value = t.b["y"].in }`
	const other = "\n" + `resource "t" "other" { in = local.rev }` + "\n" + `variable "one" { default = 1 }` + "\n"
	const bad = `tonumber(local.rev == var.one ? "1" : "no")`
	failing := func(config, failures, held string) []runStep {
		return []runStep{{config: other + config}, {set: "rev = 2", keepGoing: true, failures: failures, held: held, did: "~other"}}
	}
	const tenants = `
		module "m" { for_each = local.keys; source = "./m"; key = each.key; n = each.key == "x" ? local.rev : 1 }
		resource "t" "user" { for_each = local.keys; in = module.m[each.key].n }
		-- m/main.tf --
		variable "key" {}
	`
	stories{
		"a refresh": {
			{config: chain},
			{set: "rev = 2", failPlan: "?a[x]", planError: "refuses"},
			{
				keepGoing: true, failPlan: "?a[x]", failures: "a[x]:a[x] b[x]:a[x]", planned: "-+a[y] ~b[y]", held: "a[x]", uncalled: "b[x]",
				outputs: map[string]string{"x": "a[x]#1", "y": "a[y]#2"},
			},
			{keepGoing: true, planned: "-+a[x] ~b[x]"},
		},
		"what it uses is not replaced": {{config: chain}, {set: "rev = 2", keepGoing: true, failPlan: "?b[x]", failures: "a[x]:b[x] b[x]:b[x]", planned: "-+a[y] ~b[y]"}},
		"nor deleted": {
			{config: chain},
			{config: `locals {}`, keepGoing: true, failPlan: "?b[x]", failures: "a[x]:b[x] b[x]:b[x]", planned: "-a[y] -b[y]"},
		},
		"a failure that no target needs": {{config: chain}, {set: "rev = 2", keepGoing: true, target: `t.b["y"]`, failPlan: "?a[x]", planned: "-+a[y] ~b[y]"}},
		"a refresh-only plan":            {{config: chain}, {refreshOnly: true, keepGoing: true, failPlan: "?a[x]", failures: "a[x]:a[x] b[x]:a[x]", held: "a[x] b[x]"}},
		"an import": {{
			config: other + `resource "t" "a" {}` + "\n" + `import { to = t.a; id = "a" }`, keepGoing: true, failPlan: "import:a", failures: "a:a", did: "+other", held: "a",
		}},
		"a postcondition": failing(`resource "t" "a" { in = local.rev; lifecycle { postcondition { condition = self.in == 1; error_message = "No." } } }`, "a:a", "a"),
		"a local":         failing(`locals { n = `+bad+` }`+"\n"+`resource "t" "a" { in = local.n }`, "local.n:local.n a:local.n", "a"),
		"a local that keeps a value": failing(`
			locals { n = { for v in ["k", "k${local.rev == var.one ? 1 : ""}"] : v => 1 } }
			resource "t" "a" { in = length(local.n) }`, "local.n:local.n a:local.n", "a"),
		"a root output":    failing(`output "n" { value = `+bad+` }`, "output.n:output.n", ""),
		"a count":          failing(`resource "t" "a" { count = `+bad+` }`+"\n"+`resource "t" "b" { in = t.a[0].id }`, "a[*]:a[*] a[0]:a[*] b:a[*]", "a[0] b"),
		"an unknown count": failing(`resource "t" "a" { count = local.rev == 1 ? 1 : length(t.other.out) }`, "a[*]:a[*] a[0]:a[*]", "a[0]"),
		"the for_each of a call": failing(`
			module "m" { for_each = local.rev == var.one ? toset(["x"]) : null; source = "./m"; key = each.key }
			-- m/main.tf --
			variable "key" {}
			resource "t" "a" {}`, "m[*]:m[*] m[x].a:m[*]", "m[x].a"),
		"a validation in one module instance": failing(tenants+`
			variable "n" { validation { condition = var.n == 1; error_message = "No." } }
			resource "t" "a" { in = var.n }
			output "n" { value = 1 }`, "m[x].var.n:m[x].var.n m[x].a:m[x].var.n", "m[x].a"),
		"an output's precondition": failing(tenants+`
			variable "n" {}
			output "n" { value = var.n; precondition { condition = var.n == 1; error_message = "No." } }`, "m[x].output.n:m[x].output.n user[x]:m[x].output.n", "user[x]"),
		"a provider": {
			{config: other + `provider "t" { alias = "far"; host = "h${local.rev}" }` + "\n" + `resource "t" "a" { provider = t.far; in = local.rev }`},
			{set: "rev = 2", keepGoing: true, failPlan: "@h2", failures: farProvider + ":" + farProvider + " a:" + farProvider, did: "~other", uncalled: "a"},
			{destroy: true, keepGoing: true, failPlan: "@h2", failures: farProvider + ":" + farProvider + " a:" + farProvider, did: "-other"},
			{destroy: true, noRefresh: true, keepGoing: true, failPlan: "@h2", failures: farProvider + ":" + farProvider + " a:" + farProvider, did: nothing},
		},
		"a move is recorded all the same": {
			{config: other + `resource "t" "old" { name = "a" }`},
			{config: other + `resource "t" "a" {}` + "\n" + `moved { from = t.old; to = t.a }`, set: "rev = 2", keepGoing: true, failPlan: "?a", failures: "a:a", check: func(e *estate) {
				e.expect("the old address", e.plan.Failures()[0].MovedFrom, "t.old")
				e.object("a")
			}},
		},
		"a destroy keeps what the failed instance uses": {
			{config: chain},
			{destroy: true, keepGoing: true, failPlan: "?b[x]", failures: "a[x]:b[x] b[x]:b[x]", did: "-a[y] -b[y]", outputs: map[string]string{"x": "a[x]#1", "y": "absent"}},
			{destroy: true, noRefresh: true, keepGoing: true, failPlan: "?a[x]", failures: "a[x]:a[x]", did: "-b[x]"},
			{destroy: true, keepGoing: true, did: "-a[x]", outputs: map[string]string{"x": "absent"}},
		},
		"the rest of a roll is held": {
			{config: rollingFleet, set: "size = 3; limit = 1"},
			{set: "rev = 2", keepGoing: true, failPlan: "?s[1]", failures: "s[1]:s[1] h[1]:s[1] s[2]:s[1] h[2]:s[1] lb:s[1] s[0]:s[1] h[0]:s[1]", did: nothing},
			{config: strings.Replace(rollingFleet, "t.s[*].id", "1", 1), set: "size = 3; limit = 1"},
			{set: "rev = 2", keepGoing: true, failPlan: "?s[1]", failures: "s[1]:s[1] h[1]:s[1] s[2]:s[1] h[2]:s[1]"},
		},
		"and in a destroy": {
			{config: rollingFleet, set: "size = 3; limit = 1"},
			{destroy: true, keepGoing: true, failPlan: "?h[1]", failures: "h[1]:h[1] s[1]:h[1] h[0]:h[1] s[0]:h[1]", did: "-lb -h[2] -s[2]"},
		},
		"prevent_destroy still stops it": {
			{config: other + `resource "t" "a" { pin = local.rev; lifecycle { prevent_destroy = true } }`},
			{set: "rev = 2", keepGoing: true, planError: "prevent_destroy"},
			{destroy: true, keepGoing: true, planError: "prevent_destroy"},
		},
		"and so does a root variable": {{
			config: other + `variable "v" { default = 1; validation { condition = var.v == local.rev + 1; error_message = "No." } }`, keepGoing: true, planError: "No.",
		}},
	}.run(t)
}

const farProvider = `provider[registry.terraform.io/hashicorp/t].far`
