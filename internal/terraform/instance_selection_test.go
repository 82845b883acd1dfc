package terraform

import (
	"fmt"
	"strings"
	"testing"
)

// additions returns a check of what a targeted plan says that it added.
func additions(want ...string) func(*estate) {
	return func(e *estate) {
		var got []string
		for _, addition := range e.plan.InstanceDeps.Additions {
			got = append(got, shortAddr(fmt.Sprint(addition.Addr, " ", addition.Reason, " ", addition.Other)))
		}
		e.expect("additions", strings.Join(got, ", "), strings.Join(want, ", "))
	}
}

func drifted(name string) func(*estate) {
	return func(e *estate) { e.cloud.drift = map[string]string{name: "drifted"} }
}

func TestInstanceTargets(t *testing.T) {
	stories{
		"the target and its dependencies": {
			{config: chainConfig, target: `t.c["x"]`, did: "+a[x] +b[x] +c[x]", check: additions("a[x] needed by b[x]", "b[x] needed by c[x]")},
			{did: "+a[y] +b[y] +c[y]"},
		},
		"targets with different keys": {
			{config: chainConfig, target: `t.a["x"] t.b["y"]`, did: "+a[x] +a[y] +b[y]"},
		},
		"wildcards": {
			{config: chainConfig, target: `t.*["y"]`, did: "+a[y] +b[y] +c[y]"},
			{target: `t.b[*]`, did: "+a[x] +b[x]"},
			{target: `t.b[*]`, replace: `t.b[*]`, did: "-b[x] -b[y] +b[x] +b[y]"},
		},
		"a module instance": {{
			config: keyedA + `module "c" { for_each = local.keys; source = "./c"; key = each.key; v = t.a[each.key].id }` + passThroughModule,
			target: `module.c["y"]`, did: "+a[y] +c[y].r +c[y].s",
		}},
		"dependents, and what they need": {{
			config: chainConfig + `resource "t" "other" {}` + "\n" + `resource "t" "d" { in = [t.b["x"].id, t.other.id] }`,
			target: `t.a["x"]`, dependents: true, did: "+a[x] +b[x] +c[x] +d +other",
			check: additions("b[x] depends on a[x]", "c[x] depends on b[x]", "d depends on b[x]", "other needed by d"),
		}},
		"a mistyped target selects nothing": {
			{config: chainConfig, target: `t.b["xx"]`, did: nothing, warning: `did you mean t.b["x"]?`},
			{target: `t.nope*[*]`, did: nothing, warning: "No instance matches -target"},
			{},
			{destroy: true, target: `t.nope*[*]`, did: nothing, warning: "No instance matches -target"},
		},
		"what is left out is not refreshed": {
			{config: chainConfig},
			{edit: drifted("a[y]"), set: "rev = 2", target: `t.b["x"]`, did: "~a[x] ~b[x]", held: "a[y] b[y] c[x] c[y]", check: func(e *estate) {
				e.expect("drift", fmt.Sprint(len(e.plan.DriftedResources)), "0")
			}},
			{edit: vanish("a[y]#1"), refreshOnly: true, target: `t.b["x"]`, held: "a[y] b[y]"},
		},
		"a refresh with a new key in the configuration": {
			{config: chainConfig},
			{edit: drifted("a[y]"), set: `keys = toset(["x", "y", "z"])`, refreshOnly: true, target: `t.b["x"]`, held: "a[y] b[y]"},
		},
		"data sources, ephemeral resources and checks that are left out": {
			{
				config: twoOfA + `
					data "t" "d" { count = 2; in = t.a[count.index].out }
					ephemeral "t" "e" { count = 2; in = t.a[count.index].id }
					resource "t" "b" { count = 2; in = data.t.d[count.index].in; secret = ephemeral.t.e[count.index].id }
					check "c" { assert { condition = t.a[0].in == local.rev; error_message = "No." } }`,
				target: "t.b[1]", did: "+a[1] <data.d[1] open:ephemeral.e[1] +b[1] close:ephemeral.e[1]", held: "data.d[0]",
			},
			{},
			{set: "rev = 2", target: "t.b[1]", did: "~a[1] <data.d[1] open:ephemeral.e[1] ~b[1] close:ephemeral.e[1]", held: "a[0] data.d[0] b[0]", check: func(e *estate) {
				for _, result := range e.state.CheckResults.ConfigResults.Elems {
					e.expect("the check", result.Value.Status.String(), "StatusUnknown")
				}
			}},
		},
		"a deposed object of a sibling stays": {
			{config: replacedChainConfig(true)},
			{set: "rev = 2", fail: "-a[x] -a[y]"},
			{target: `t.a["x"]`, did: "-a[x]", held: "a[y](deposed)"},
		},
		"a targeted deposed object is not taken from under its deposed dependent": {
			{config: replacedChainConfig(true)},
			{set: "rev = 2", fail: "-b[x]", anySkips: true},
			{target: `t.a["x"]`, order: "-b[x] -a[x]", check: additions("b[x] depends on a[x]")},
		},
		"a removed key brings a deposed object that uses it": {
			{config: keyedA + `resource "t" "b" { pin = t.a[local.k].id; lifecycle { create_before_destroy = true } }`},
			{set: `k = "y"`, fail: "-b"},
			{set: `keys = toset(["y"])`, target: `t.a["x"]`, order: "-b -a[x]"},
		},
		"what is left out is not imported": {{
			config: chainConfig + `import { to = t.a["y"]; id = "a[y]" }`, target: `t.b["x"]`, did: "+a[x] +b[x]", held: "a[y]",
		}},
		"a sibling reads as what it will become": {
			{config: twoOfA + `resource "t" "b" { pin = [for v in t.a : v.id if v.in == local.rev][1] }`},
			{set: "rev = 2", target: "t.b", did: "~a[1]"},
			{did: "~a[0]"},
		},
		"a sibling's error does not count": {
			{config: chainConfig, failPlan: "?a[y]", target: `t.b["x"]`, did: "+a[x] +b[x]"},
			{failPlan: "?a[y]", target: `t.b["y"]`, planError: "the cloud refuses ?a[y]"},
		},
		"a sibling's prevent_destroy does not count": {
			{config: `resource "t" "a" { for_each = local.keys; pin = each.key == "y" ? local.rev : 0; in = local.rev; lifecycle { prevent_destroy = true } }`},
			{set: "rev = 2", target: `t.a["x"]`, did: "~a[x]", held: "a[y]"},
		},
		"a removed key that the target used stays": {
			{config: `resource "t" "a" { for_each = toset([local.k]) }` + "\n" + `resource "t" "b" { in = t.a[local.k].id }`},
			{set: `k = "y"`, target: "t.b", did: "+a[y] ~b", held: "a[x]"},
		},
		"a removed key brings those that depend on it": {
			{config: chainConfig},
			{set: "keys = toset([])", target: `t.a["x"]`, did: "-c[x] -b[x] -a[x]", order: "-c[x] -b[x] -a[x]"},
		},
		"outputs": {
			{
				config: twoOfA + `
					output "first" { value = t.a[0].in }
					output "second" { value = t.a[1].in }
					output "all" { value = t.a[*].in }`,
				target: "t.a[0]", outputs: map[string]string{"first": "1", "second": "absent", "all": "absent"},
			},
			{},
			{set: "rev = 2", target: "t.a[0]", outputs: map[string]string{"first": "2", "second": "1", "all": "[1,1]"}},
		},
		"a move outside the targets": {
			{config: chainConfig},
			{config: chainConfig + `moved { from = t.c["y"]; to = t.c["z"] }`, set: `keys = toset(["x", "z"])`, target: `t.*["x"]`, planError: "Moved resource instances excluded"},
		},
		"the object that stock loses": {
			{config: `resource "t" "b" {}`},
			{config: `resource "t" "a" { count = 3 }` + "\n" + `resource "t" "b" { in = t.a[1].id }`, target: "t.a[2] t.b", did: "+a[1] +a[2] ~b"},
		},
		"a provider that only others use is not configured": {{
			config: twoOfA + `
				provider "t" { alias = "inner"; host = t.a[1].id }
				resource "t" "b" { provider = t.inner }
				resource "t" "c" { count = 2; in = count.index == 0 ? t.a[0].id : t.b.id }`,
			target: "t.c[0]", did: "+a[0] +c[0]",
		}},
	}.run(t)
}

func TestInstanceTargetedDestroys(t *testing.T) {
	stories{
		"the target and its dependents": {
			{config: chainConfig},
			{edit: drifted("a[y]"), destroy: true, target: `t.b["x"]`, did: "-c[x] -b[x]", held: "a[x] a[y] b[y] c[y]", warning: "More than the targets will be destroyed"},
			{destroy: true, target: `t.c["y"]`, did: "-c[y]", noWarning: "More than the targets"},
		},
		"on stock's state": {
			{config: chainConfig},
			{edit: writtenByStock, destroy: true, noRefresh: true, planOnly: true, target: `t.b["x"]`, planned: "-b[x] -c[x] -c[y]"},
			{destroy: true, target: `t.a["x"]`, did: "-c[x] -b[x] -a[x]"},
		},
		"on stock's state, a pending change stays wide": {
			{config: keyedA + `resource "t" "b" { for_each = t.a; in = each.value.id; note = each.key == "y" ? local.rev : 0 }`},
			{edit: writtenByStock, set: "rev = 2", destroy: true, planOnly: true, target: `t.a["y"]`, planned: "-a[y] -b[y]"},
			{destroy: true, target: `t.a["x"]`, planned: "-a[x] -b[x] -b[y]"},
		},
		"on stock's state, a dependent's error makes it wide": {
			{config: chainConfig},
			{edit: writtenByStock, config: strings.Replace(chainConfig, "t.b[each.key].id", `t.b[each.key == "y" ? "q" : "x"].id`, 1), destroy: true, target: `t.b["x"]`, planned: "-b[x] -c[x] -c[y]"},
		},
		"by what was applied, not by what is configured": {
			{config: keyedA + `resource "t" "b" { in = t.a[local.k].id }`},
			{set: `k = "y"`, destroy: true, planOnly: true, target: `t.a["y"]`, planned: "-a[y]"},
			{destroy: true, target: `t.a["x"]`, did: "-b -a[x]"},
		},
		"an output of what stays is kept": {
			{config: twoOfA + `output "first" { value = t.a[0].id }` + "\n" + `output "all" { value = t.a[*].id }`},
			{destroy: true, target: "t.a[1]", did: "-a[1]", outputs: map[string]string{"first": "a[0]#1"}},
		},
		"a dependent that is new or unknown does not stop it": {
			{config: twoOfA + `resource "t" "b" { count = 1; in = t.a[0].id }`},
			{config: twoOfA + `resource "t" "b" { count = length(t.a[1].out) > 0 ? 1 : 0; in = t.a[0].id }`, set: "rev = 2", destroy: true, target: "t.a[0]", did: "-b[0] -a[0]"},
		},
		"an exclusion keeps its dependencies": {
			{config: chainConfig},
			{destroy: true, exclude: `t.b["x"]`, did: "-c[x] -c[y] -b[y] -a[y]", uncalled: "b[x]", held: "a[x]"},
		},
		"an exclusion blocks a target": {
			{config: chainConfig},
			{destroy: true, target: `t.a[*]`, exclude: `t.c["x"]`, did: "-c[y] -b[y] -a[y]", warning: "Targets held back"},
		},
		"a mistyped exclusion": {
			{config: chainConfig},
			{destroy: true, exclude: `t.b["xx"]`, planError: "No instance matches -exclude"},
		},
	}.run(t)
}

func TestInstanceExclusions(t *testing.T) {
	stories{
		"the instance and its dependents": {
			{config: chainConfig, exclude: `t.b["x"]`, did: "+a[x] +a[y] +b[y] +c[y]", uncalled: "b[x] c[x]"},
			{did: "+b[x] +c[x]"},
			{edit: drifted("a[x]"), set: "rev = 2", exclude: `t.a["x"]`, did: "~a[y] ~b[y]", uncalled: "a[x] b[x] c[x]"},
			{refreshOnly: true, exclude: `t.a["x"]`, uncalled: "a[x] b[x] c[x]"},
		},
		"data sources and ephemeral resources": {{
			config: twoOfA + `
				data "t" "d" { count = 2; in = t.a[count.index].name }
				ephemeral "t" "e" { count = 2; in = t.a[count.index].name }
				resource "t" "b" { count = 2; in = data.t.d[count.index].id; secret = ephemeral.t.e[count.index].id }`,
			exclude: "t.a[0]", uncalled: "a[0] data.d[0] ephemeral.e[0] b[0]", did: "+a[1] <data.d[1] open:ephemeral.e[1] +b[1] close:ephemeral.e[1]",
		}},
		"a module instance": {
			{
				config: keyedA + `
					module "c" { for_each = local.keys; source = "./c"; key = each.key; v = t.a[each.key].id }
					resource "t" "b" { for_each = local.keys; in = module.c[each.key].r }` + passThroughModule,
				exclude: `module.c["x"]`, did: "+a[x] +a[y] +c[y].r +c[y].s +b[y]", uncalled: "c[x].r c[x].s b[x]",
			},
			{},
			{set: "keys = toset([])", exclude: `module.c["x"]`, did: "-b[y] -c[y].r -c[y].s -a[y]", uncalled: "c[x].r c[x].s b[x]"},
		},
		"its secrets stay out of the plan": {{
			config: `
				variable "secret" { default = "canary"; ephemeral = true }
				resource "t" "a" { count = 2; secret = var.secret; note = sensitive("s") }
				resource "t" "b" { in = true ? "plain" : t.a[0].note }`,
			exclude: "t.a[0]", did: "+a[1] +b", check: func(e *estate) {
				e.expect("held values, b's sensitive paths", fmt.Sprint(len(e.plan.StandInValues), len(e.object("b").AttrSensitivePaths)), "1 1")
				if strings.Contains(string(e.plan.StandInValues[0].After), "canary") {
					e.t.Error("the plan holds an ephemeral value")
				}
			},
		}},
		"a branch not taken keeps its type": {
			{config: twoOfA + `resource "t" "b" { count = 2; pin = t.a[count.index].id; in = true ? 1 : t.a[0].id }`},
			{exclude: "t.a[0]", planned: nothing},
		},
		"a provider that reads it": {{
			config: twoOfA + `
				provider "t" { alias = "inner"; host = t.a[0].id }
				resource "t" "b" { provider = t.inner }`,
			exclude: "t.a[0]", did: "+a[1]", uncalled: "b",
		}},
		"exclusion wins": {
			{config: chainConfig, target: "t.c", exclude: `t.a["x"]`, did: "+a[y] +b[y] +c[y]", warning: `t.c["x"] depends on t.a["x"]`},
		},
		"a mistyped exclusion": {
			{config: twoOfA, exclude: "t.a[7]", did: "+a[0] +a[1]", warning: "No instance matches -exclude"},
		},
		"nothing that it uses is deleted": {
			{config: chainConfig},
			{set: `keys = toset(["x"])`, exclude: `t.b["y"]`, did: nothing, uncalled: "b[y]", held: "a[y] c[y]"},
		},
		"nor a key that it no longer names": {
			{config: `resource "t" "a" { for_each = toset([local.k]) }` + "\n" + `resource "t" "b" { in = t.a[local.k].id }`},
			{set: `k = "y"`, exclude: "t.b", did: "+a[y]", uncalled: "b"},
		},
		"nor a deposed object": {
			{config: replacedChainConfig(true)},
			{set: "rev = 2", fail: "+b[x]", anySkips: true},
			{exclude: `t.b["x"]`, did: nothing, held: "a[x](deposed)"},
		},
		"no replacement elsewhere": {
			{config: twoOfA + `
				resource "t" "b" { count = 2; pin = element(t.a[*].id, count.index) }
				resource "t" "c" { count = 2; pin = element(try(t.a[*].id, []), count.index) }
				resource "t" "d" { count = 2; pin = lookup({ for i, v in t.a : i => v.id }, count.index) }`},
			{exclude: "t.a[0]", planned: nothing},
		},
		"an expansion that reads it orphans nothing": {
			{config: twoOfA},
			{config: twoOfA + `
				resource "t" "b" { for_each = toset([t.a[0].id]) }
				module "c" { count = length(t.a[0].id) > 0 ? 1 : 0; source = "./c"; key = count.index }` + passThroughModule},
			{set: "rev = 2", exclude: "t.a[0]", did: "~a[1]", uncalled: "b[a[0]#1] c[0].r"},
		},
		"an import": {
			{config: twoOfA + `import { to = t.a[0]; id = "a[0]" }`, exclude: "t.a[0]", did: "+a[1]", uncalled: "a[0]"},
		},
		"a move": {
			{config: keyedA},
			{config: keyedA + `moved { from = t.a["y"]; to = t.a["z"] }`, set: `keys = toset(["x", "z"])`, exclude: `t.a["z"]`, planError: "Moved resource instances excluded"},
		},
		"a trigger": {
			{config: twoOfA + `resource "t" "b" { count = 2; lifecycle { replace_triggered_by = [t.a[count.index]] } }`},
			{set: "rev = 2", exclude: "t.a[0]", did: "~a[1] -b[1] +b[1]", uncalled: "b[0]"},
		},
		"an output": {
			{config: twoOfA + `output "all" { value = t.a[*].out }` + "\n" + `output "second" { value = t.a[1].out }`},
			{set: "rev = 2", exclude: "t.a[0]", outputs: map[string]string{"all": "[a[0]#1,a[1]#1]", "second": "a[1]#2"}},
		},
	}.run(t)
}

func TestInstanceRelated(t *testing.T) {
	const network = `
		resource "t_net" "net" {}
		resource "t_gateway" "internet" { in = t_net.net.id }
		resource "t_subnet" "subnet" { for_each = local.keys; in = t_net.net.id }
		resource "t_gateway" "nat" { for_each = local.keys; in = t_subnet.subnet[each.key].id }
		resource "t_route" "table" { for_each = local.keys; in = t_net.net.id }
		resource "t_route" "route" { for_each = local.keys; in = [t_route.table[each.key].id, t_gateway.nat[each.key].id] }
		resource "t" "server" { for_each = local.keys; in = t_subnet.subnet[each.key].id }
		resource "t" "neighbour" { in = t_subnet.subnet["x"].id }
		resource "t_route" "balancer" { in = [for s in t.server : s.id] }
		provider "t" { alias = "far"; host = "far" }
		resource "t_route" "unrelated" { provider = t.far }`
	stories{
		"one zone's way out": {{
			config: network, target: `t.server["x"]`, related: true, hints: true, noWarning: "Related resources",
			did: "+net +internet +subnet[x] +nat[x] +table[x] +route[x] +server[x]",
		}},
		"trimmed by an exclusion": {{
			config: network, target: `t.server["x"]`, related: true, exclude: "t_gateway.nat", did: "+net +internet +subnet[x] +server[x]",
		}},
		"the warning takes no provider call": {
			{config: network, target: `t.server["x"]`, did: "+net +subnet[x] +server[x]", hints: true, warning: "t_gateway.internet", uncalled: "internet nat[x] unrelated"},
			{},
			{target: `t.server["x"]`, hints: true, noWarning: "Related resources"},
		},
	}.run(t)
}
