package terraform

import (
	"strings"
	"testing"
)

func TestDestroysGoChainByChain(t *testing.T) {
	const chain = `
		resource "t" "a" { for_each = local.keys; pin = local.rev }
		resource "t" "b" { for_each = local.keys; pin = t.a[each.key].id }`
	stories{
		"a destroy":     {{config: chain}, {destroy: true, waits: map[string]string{"-b[x]": "-a[y]"}, order: "-b[y] -a[y] -b[x] -a[x]"}},
		"a replacement": {{config: chain}, {set: "rev = 2", waits: map[string]string{"-b[x]": "+b[y]"}, order: "-b[y] -a[y] +a[y] +b[y] -b[x] -a[x] +a[x] +b[x]"}},
		"a reversed reference is no cycle": {
			{config: `resource "t" "a" {}` + "\n" + `resource "t" "b" { pin = t.a.id }`},
			{config: `resource "t" "a" { pin = t.b.id }` + "\n" + `resource "t" "b" { pin = "free" }`, order: "-b -a +b +a"},
		},
		"nor is it on stock's state": {
			{config: `resource "t" "a" {}` + "\n" + `resource "t" "b" { pin = t.a.id }`},
			{edit: writtenByStock, config: `resource "t" "a" { pin = t.b.id }` + "\n" + `resource "t" "b" { pin = "free" }`, order: "-b -a +b +a"},
		},
		"a dependency that was let go of, and is stuck, holds no create": {
			{config: `
				resource "t" "a" { for_each = local.keys }
				resource "t" "b" { pin = t.a[local.k].id }`},
			{set: `keys = toset(["y"]); k = "y"`, fail: "-a[x]", did: "-b +b"},
		},
	}.run(t)
}

func TestOldObjectStaysUntilItsReplacementCanBeMade(t *testing.T) {
	const images = `
		resource "t" "image" { count = local.rev }
		locals { image = t.image[local.rev - 1].id }
	`
	guarded := func(lifecycle string) string {
		return images + `resource "t" "server" { pin = local.image; ` + lifecycle + ` }`
	}
	stories{
		"a new dependency": {
			{config: guarded("in = 1")},
			{set: "rev = 2", fail: "+image[1]", did: nothing, held: "server", skipped: "-+server:image[1]"},
			{order: "+image[1] -server +server"},
		},
		"what a replacement beside it needs": {
			{config: images + `
				resource "t" "disk" { pin = local.rev }
				resource "t" "plain" { pin = t.disk.id }
				resource "t" "server" { pin = "${t.disk.id} ${local.image}" }`},
			{set: "rev = 2", fail: "+image[1]", did: nothing, skipped: "-+disk:image[1] -+plain:image[1] -+server:image[1]"},
		},
		"an update that only the new object reads": {
			{config: `
				resource "t" "net" { in = local.rev }
				resource "t" "old" { pin = "${t.net.id} ${local.rev}" }
				resource "t" "disk" { pin = local.rev }
				resource "t" "mount" { pin = "${t.disk.id} ${local.rev == 1 ? "" : t.net.id}" }`},
			{set: "rev = 2", fail: "~net", did: "-old", anySkips: true, held: "mount disk"},
		},
		"a precondition": {
			{config: guarded(`lifecycle { precondition { condition = local.image == "image[0]#1" || local.rev == 1; error_message = "Wrong image." } }`)},
			{set: "rev = 2", applyError: "Wrong image.", did: "+image[1]", held: "server"},
		},
		"an argument with an error": {
			{config: guarded(`in = local.rev == 1 ? 1 : tonumber(local.image)`)},
			{set: "rev = 2", applyError: "cannot convert", did: "+image[1]", held: "server"},
		},
		"a local with an error": {
			{config: guarded(`in = local.size`) + "\n" + `locals { size = local.rev == 1 ? 1 : tonumber(local.image) }`},
			{set: "rev = 2", applyError: "cannot convert", did: "+image[1]", held: "server", skipped: "-+server:local.size"},
		},
		"a validation": {
			{config: images + `module "m" { source = "./m"; image = local.image }
				-- m/main.tf --
				variable "image" { validation { condition = var.image != "image[1]#1"; error_message = "Wrong image." } }
				resource "t" "server" { pin = var.image }`},
			{set: "rev = 2", applyError: "Wrong image.", did: "+image[1]", held: "m.server", skipped: "-+m.server:m.var.image"},
		},
	}.run(t)
}

// b[0] takes the name that b[1] has. A wait that is missing would let it start
// before the slow destroy, which ends only once the unrelated t.other is made.
func TestShiftedNameIsFreedFirst(t *testing.T) {
	const config = `
		locals { names = local.rev == 1 ? ["one", "two"] : ["two", "three"] }
		resource "t" "a" { count = 2; in = local.names[count.index] }
		resource "t" "b" { count = 2; pin = NAME }
		resource "t" "gap" { count = local.rev - 1; in = t.a[0].out }
		resource "t" "other" { count = local.rev - 1; in = t.gap[0].id }`
	for name, expr := range map[string]string{
		"known in the plan":   `t.a[count.index].in`,
		"unknown in the plan": `"${t.a[count.index].in}${substr(t.a[count.index].out, 0, 0)}"`,
	} {
		t.Run(name, func(t *testing.T) {
			newEstate(t, true).play(
				runStep{config: strings.Replace(config, "NAME", expr, 1)},
				runStep{set: "rev = 2", waits: map[string]string{"-b[1]": "+other[0]"}, order: "-b[1] +b[0]"},
			)
		})
	}
}

func TestCreateFirstSpreadsByInstance(t *testing.T) {
	const config = `
		resource "t" "a" { count = local.rev == 3 ? 1 : 2; pin = local.rev }
		resource "t" "b" { pin = t.a[0].id; lifecycle { create_before_destroy = true } }`
	stories{
		"to what the holder reads": {
			{config: config},
			{set: "rev = 2", planned: "+-a[0] -+a[1] +-b", order: "-a[1] +a[1]", check: func(e *estate) {
				if !e.object("a[1]").CreateBeforeDestroy {
					e.t.Error("the state must have the block's flag, for stock")
				}
			}},
			{set: "rev = 3", planned: "+-a[0] -a[1] +-b", order: "+a[0] +b -b -a[0]"},
		},
		"and a failed create restores nothing": {{config: config}, {set: "rev = 2", fail: "+a[1]", did: "+a[0] +b -b -a[0] -a[1]"}},
		"but not per resource":                 {{config: config}, {set: "rev = 2", perResource: true, planned: "+-a[0] +-a[1] +-b"}},
	}.run(t)
}

// A validation that reads an id waits for that id alone, and not for those of the other module instances.
func TestGuardsRunByModuleInstance(t *testing.T) {
	const call = `
		resource "t" "a" { for_each = local.keys }
		module "m" { for_each = local.keys; source = "./m"; key = each.key; v = t.a[each.key].id }
		resource "t" "c" { for_each = local.keys; in = module.m[each.key].out }
		-- m/main.tf --
		variable "key" {}
		resource "t" "b" { in = var.v }
	`
	overtake := map[string]string{"+a[x]": "+c[y]"}
	stories{
		"a validation": {{waits: overtake, config: call + `
			variable "v" { validation { condition = length(var.v) > 1; error_message = "No." } }
			output "out" { value = t.b.id }`}},
		"an output's precondition": {{waits: overtake, config: call + `
			variable "v" {}
			output "out" { value = t.b.id; precondition { condition = length(t.b.id) > 1; error_message = "No." } }`}},
	}.run(t)
}

func TestDestroyLeavesTrueOutputs(t *testing.T) {
	const config = `
		resource "t" "a" { for_each = local.keys }
		resource "t" "other" {}
		locals { x = t.a["x"].id }
		output "x" { value = local.x }
		output "y" { value = t.a["y"].id }
		output "all" { value = join(" ", values(t.a)[*].id) }
		output "mixed" { value = "${local.x} ${t.other.id}" }
		output "constant" { value = "c" }`
	withoutX := map[string]string{"x": "absent", "y": "a[y]#1", "all": "absent", "mixed": "absent", "constant": "c"}
	none := map[string]string{"x": "absent", "y": "absent", "all": "absent", "mixed": "absent", "constant": "absent"}
	stories{
		"after a failure":     {{config: config}, {destroy: true, fail: "-a[y]", outputs: withoutX}, {destroy: true, outputs: none}},
		"with a target":       {{config: config}, {destroy: true, target: `t.a["x"]`, outputs: withoutX}},
		"with an exclusion":   {{config: config}, {destroy: true, exclude: `t.a["y"]`, outputs: withoutX}},
		"without a refresh":   {{config: config}, {destroy: true, noRefresh: true, target: `t.a["x"]`, outputs: withoutX}},
		"per resource, wider": {{config: config}, {destroy: true, perResource: true, target: `t.other`, outputs: map[string]string{"x": "a[x]#1", "mixed": "absent"}}},
	}.run(t)
}

func TestSecondDestroyNeedsNoKeys(t *testing.T) {
	const base = `
		resource "t" "zone" {}
		resource "t" "names" { in = t.zone.id }
	`
	for name, dependent := range map[string]string{
		"for_each": `resource "t" "b" { name = "b"; for_each = toset([t.names.id]) }`,
		"count":    `resource "t" "b" { count = length(t.names.id) > 0 ? 1 : 0 }`,
		"a module": `module "m" { source = "./m"; for_each = toset([t.names.id]) }` + "\n-- m/main.tf --\n" + `resource "t" "b" {}`,
	} {
		t.Run(name, stories{"": {
			{config: base + dependent, target: "t.names"}, {}, {destroy: true, fail: "-zone"}, {destroy: true, did: "-zone"},
		}}.run)
	}
}

func TestTargetedDestroyConfiguresProvidersAfresh(t *testing.T) {
	stories{"from a data source": {
		{config: `
			data "t" "token" { name = local.k }
			provider "t" { alias = "inner"; host = data.t.token.id }
			resource "t" "a" { provider = t.inner }`},
		{set: `k = "y"`, destroy: true, target: "t.a", order: "@y -a"},
	}}.run(t)
}

func TestTriggerOnMissingAttributeWarns(t *testing.T) {
	config := func(entry string) string {
		return `resource "t" "a" { count = 1 }` + "\n" + `resource "t" "b" { lifecycle { replace_triggered_by = [` + entry + `] } }`
	}
	stories{
		"misspelt":    {{config: config("t.a[0].inn"), warning: `"inn"`}},
		"spelt right": {{config: config("t.a[0].in"), noWarning: "does not exist"}},
	}.run(t)
}
