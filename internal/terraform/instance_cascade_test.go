package terraform

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/hashicorp/terraform/internal/states"
)

// cascadeConfig has a disk, a server and a mount for each key, with the given
// lifecycle arguments. A new rev replaces disk x. Without a rule, the others
// would not change at all.
func cascadeConfig(disk, server, mount string) string {
	return fmt.Sprintf(`
		resource "t" "disk" { for_each = local.keys; pin = each.key == "x" ? local.rev : 0; lifecycle { %s } }
		resource "t" "server" { for_each = local.keys; in = t.disk[each.key].name; provisioner "shell" { when = destroy; command = "drain-${each.key}" }; lifecycle { %s } }
		resource "t" "mount" { for_each = local.keys; in = t.server[each.key].name; lifecycle { %s } }
	`, disk, server, mount)
}

// replacementCauses returns a check of the plan's causes, given as "server[x]:rule:disk[x]".
func replacementCauses(want string) func(*estate) {
	return func(e *estate) {
		var got []string
		for _, r := range e.plan.InstanceDeps.Replacements {
			got = append(got, shortAddr(fmt.Sprintf("%s:%s:%s", r.Addr, r.Rule, r.Cause)))
		}
		e.expectWords("causes", got, want)
	}
}

func TestInstanceCascades(t *testing.T) {
	const cbd = "; create_before_destroy = true"
	for rule, lifecycles := range map[string][3]string{
		"replace_dependents":   {"replace_dependents = [t.server]", "replace_dependents = all", ""},
		"replace_triggered_by": {"", "replace_triggered_by = [t.disk[lower(each.key)]]", "replace_triggered_by = [t.server[each.key].id]"},
	} {
		disk, server, mount := lifecycles[0], lifecycles[1], lifecycles[2]
		start := runStep{config: cascadeConfig(disk, server, mount)}
		creatingFirst := runStep{config: cascadeConfig(disk+cbd, server+cbd, mount+cbd)}
		paid := runStep{did: "-mount[x] !drain-x -server[x] +server[x] +mount[x]"}
		settled := runStep{planned: nothing}
		t.Run(rule, stories{
			"destroying first": {start, {
				set: "rev = 2", planned: "-+disk[x] -+server[x] -+mount[x]", order: "-mount[x] !drain-x -server[x] -disk[x] +disk[x] +server[x] +mount[x]",
				check: replacementCauses(fmt.Sprintf("server[x]:%[1]s:disk[x] mount[x]:%[1]s:server[x]", rule)),
			}, settled},
			"creating first": {creatingFirst, {
				set: "rev = 2", planned: "+-disk[x] +-server[x] +-mount[x]", order: "+disk[x] +server[x] +mount[x] -mount[x] -server[x] -disk[x]",
			}, settled},
			"mixed": {{config: cascadeConfig(disk+cbd, server, mount)}, {
				set: "rev = 2", planned: "+-disk[x] -+server[x] -+mount[x]", order: "+disk[x] -mount[x] -server[x] +server[x] +mount[x] -disk[x]",
			}, settled},
			"from -replace": {start, {replace: `t.disk["y"] t.server["x"]`, planned: "-+disk[y] -+server[y] -+mount[y] -+server[x] -+mount[x]"}, settled},
			"owed after -target": {
				start, {set: "rev = 2", target: `t.disk["x"]`, did: "-disk[x] +disk[x]"}, {refreshOnly: true}, {target: `t.server["y"]`, did: nothing}, paid, settled,
			},
			"held back by -exclude": {start, {
				set: "rev = 2", exclude: `t.server["x"]`, did: nothing, held: "disk[x]", uncalled: "server[x] mount[x]", warning: `t.disk["x"] is used by t.server["x"]`,
			}, {planned: "-+disk[x] -+server[x] -+mount[x]"}, settled},
			"owed link by link": {
				start, {set: "rev = 2", target: `t.disk["x"]`}, {target: `t.server["x"]`, did: "!drain-x -server[x] +server[x]"}, {did: "-mount[x] +mount[x]"}, settled,
			},
			"owed after a failure": {
				creatingFirst, {set: "rev = 2", fail: "+server[x]", anySkips: true, did: "+disk[x]"},
				{planned: "-disk[x](deposed) +-server[x] +-mount[x]"}, settled,
			},
			"owed once the trigger is destroyed": {
				start, {set: "rev = 2", target: `t.disk["x"]`, fail: "+disk[x]"}, {planned: "+disk[x] -+server[x] -+mount[x]"}, settled,
			},
			"owed after a failed drain": {
				start, {set: "rev = 2", target: `t.disk["x"]`}, {fail: "!drain-x", anySkips: true, did: "-mount[x]"}, {did: "!drain-x -server[x] +server[x] +mount[x]"}, settled,
			},
			"a tainted trigger": {
				start, {edit: func(e *estate) { e.object("disk[x]").Status = states.ObjectTainted }, planned: "-+disk[x] -+server[x] -+mount[x]"},
			},
			"per resource, they are still per instance": {
				{config: start.config, perResource: true}, {set: "rev = 2", perResource: true, planned: "-+disk[x] -+server[x] -+mount[x]"},
			},
			"owed after a move": {
				start, {set: "rev = 2", target: `t.disk["x"]`},
				{config: strings.ReplaceAll(strings.ReplaceAll(start.config, "t.disk", "t.volume"), `"disk" {`, `"volume" { name = "disk[${each.key}]";`) + `moved { from = t.disk; to = t.volume }`, set: "rev = 2", did: paid.did},
			},
			"a failed trigger owes nothing": {
				creatingFirst, {set: "rev = 2", target: `t.disk["x"]`, fail: "+disk[x]"}, {set: "rev = 1", planned: nothing},
			},
			"the debt dies with the rule": {
				start, {set: "rev = 2", target: `t.disk["x"]`}, {config: cascadeConfig("", "", ""), set: "rev = 2", planned: nothing},
				{config: start.config, set: "rev = 2", planned: nothing},
			},
			"prevent_destroy wins": {
				{config: cascadeConfig(disk, server+"; prevent_destroy = true", mount)},
				{set: "rev = 2", planError: "Instance cannot be destroyed"},
				{target: `t.disk["x"]`, planError: "Instance cannot be destroyed"},
				{exclude: "t.server", planned: nothing},
			},
			"owed after a kill": {creatingFirst, {set: "rev = 2", serial: true, check: resumeFromEverySnapshot}},
		}.run)
	}
}

// resumeFromEverySnapshot checks that from any saved state, the next plan
// replaces just those of key x that are still the first of their name.
func resumeFromEverySnapshot(e *estate) {
	if len(e.snapshots) < 6 {
		e.t.Fatalf("only %d snapshots", len(e.snapshots))
	}
	for _, snapshot := range e.snapshots {
		e.state = snapshot
		objects := objectsByName(snapshot)
		planned := nothing
		for _, name := range slices.Sorted(maps.Keys(objects)) {
			if strings.HasSuffix(name, "(deposed)") {
				planned += " -" + name
			} else if strings.HasSuffix(e.storedAttr(objects[name].AttrsJSON, "id"), "[x]#1") {
				planned += " +-" + name
			}
		}
		e.step(runStep{noRefresh: true, planOnly: true, planned: planned})
	}
}

func TestInstanceReplaceDependents(t *testing.T) {
	const disks = `resource "t" "disk" { count = 2; pin = count.index == 0 ? local.rev : 0; in = local.k; lifecycle { replace_dependents = all } }` + "\n"
	s := stories{
		"an update is no replacement": {{config: cascadeConfig("replace_dependents = all", "", "")}, {config: strings.Replace(cascadeConfig("replace_dependents = all", "", ""), "pin =", "note = 1; pin =", 1), planned: "~disk[x] ~disk[y]"}},
		"only the named resources": {
			{config: cascadeConfig("replace_dependents = [t.mount]", "", "")},
			{set: "rev = 2", planned: "-+disk[x]"},
		},
		"a vanished object": {
			{config: cascadeConfig("replace_dependents = all", "", "")},
			{edit: vanish("disk[y]#1"), planned: "+disk[y] -+server[y]"},
			{edit: vanish("disk[x]#1"), refreshOnly: true},
			{planned: "+disk[x] -+server[x]"},
		},
		"a vanished object whose create fails at first": {
			{config: disks + `resource "t" "b" { in = t.disk[0].name }`},
			{edit: vanish("disk[0]#1"), target: "t.disk", fail: "+disk[0]"},
			{planned: "+disk[0] -+b"},
		},
		"a vanished object on stock's state": {
			{config: disks + `resource "t" "b" { count = 2; in = t.disk[count.index].name }`},
			{edit: func(e *estate) { writtenByStock(e); vanish("disk[0]#1")(e) }, planned: "+disk[0] -+b[0]"},
		},
		"a new key is no replacement": {
			{config: `
				resource "t" "disk" { for_each = local.keys; lifecycle { replace_dependents = all } }
				resource "t" "server" { in = [for d in t.disk : d.name] }`},
			{set: `keys = toset(["x", "y", "z"])`, planned: "+disk[z] ~server"},
		},
		"doubt warns and does not replace": {
			{config: disks + `resource "t" "b" { in = t.disk[sensitive(1)].name }`},
			{set: "rev = 2", planned: "-+disk[0]", warning: "Replacement in doubt"},
		},
	}
	for name, c := range map[string]struct{ config, planned string }{
		"depends_on":     {`resource "t" "b" { depends_on = [t.disk] }`, ""},
		"a length":       {`resource "t" "b" { in = length(t.disk) }`, ""},
		"a precondition": {`resource "t" "b" { lifecycle { precondition { condition = t.disk[0].name != ""; error_message = "No." } } }`, ""},
		"a provisioner":  {`resource "t" "b" { provisioner "shell" { command = t.disk[0].name } }`, ""},
		"a provider":     {`provider "t" { alias = "p"; host = t.disk[0].name }` + "\n" + `resource "t" "b" { provider = t.p }`, ""},
		"a sibling":      {`resource "t" "b" { in = element(t.disk[*].name, 1) }`, ""},
		"a whole list":   {`resource "t" "b" { in = join(",", t.disk[*].name) }`, "-+b"},
		"a block":        {`resource "t" "b" { dynamic "rule" { for_each = t.disk; content { to = rule.value.name } } }`, "-+b"},
		"a module":       {`module "c" { count = 1; source = "./c"; key = 0; v = t.disk[0].name; depends_on = [t.disk] }` + passThroughModule, "-+c[0].r"},
	} {
		s["through "+name] = []runStep{{config: disks + c.config}, {set: "rev = 2", planned: "-+disk[0] " + c.planned}}
	}
	s.run(t)
}

func TestInstanceReplaceTriggeredBy(t *testing.T) {
	const sources = `
		resource "t" "a" { count = 2; in = count.index == 0 ? local.rev : 0 }
		locals { outs = t.a[*].out; ids = t.a[*].id }
	`
	triggered := func(entry string) string {
		return `resource "t" "b" { count = 2; lifecycle { replace_triggered_by = [` + entry + "] } }\n"
	}
	s := stories{
		"no resource behind it": {{config: sources + triggered("local.rev"), warning: "replace_on_change"}, {set: "rev = 2", planned: "~a[0]"}},
		"no such key":           {{config: sources + triggered("t.a[count.index + 1]"), planError: "There is no t.a[2]"}},
		"a sensitive key is doubt": {
			{config: sources + triggered("t.a[sensitive(1)]")},
			{set: "rev = 2", planned: "~a[0]", warning: "Replacement in doubt"},
		},
		"an update is owed for as well": {
			{config: sources + triggered("local.outs[count.index]")},
			{set: "rev = 2", target: "t.a", did: "~a[0]"}, {did: "-b[0] +b[0]"}, {planned: nothing},
		},
		"owed across a module boundary": {
			{config: sources + `module "c" { count = 2; source = "./c"; key = count.index; w = t.a[count.index].out }` + passThroughModule + `resource "t" "b" { lifecycle { replace_triggered_by = [var.w] } }`},
			{set: "rev = 2", target: "t.a", did: "~a[0]"}, {planned: "~c[0].s -+c[0].b"},
		},
		"with -replace": {
			{config: `
				resource "t" "a" { count = 20; in = count.index < 17 ? local.rev : 0 }
				resource "t" "b" { count = 20; lifecycle { replace_triggered_by = [t.a[count.index]] } }`},
			{set: "rev = 2", replace: "t.b[17] t.b[18] t.b[19]", check: func(e *estate) {
				for i := range 20 {
					name := fmt.Sprintf("b[%d]", i)
					e.expect("the id", e.storedAttr(e.object(name).AttrsJSON, "id"), name+"#2")
				}
			}},
		},
	}
	const calls = `module "c" { count = 2; source = "./c"; key = count.index; v = t.a[count.index].out }` + "\n"
	for name, c := range map[string]struct{ config, planned string }{
		"a computed key":              {triggered("t.a[1 - count.index]"), "-+b[1]"},
		"a whole resource":            {triggered("t.a"), "-+b[0] -+b[1]"},
		"an attribute that stays":     {triggered("t.a[count.index].id"), ""},
		"a local":                     {triggered("local.outs[count.index]"), "-+b[0]"},
		"a local's stable attributes": {triggered("local.ids"), ""},
		"a module's output":           {calls + triggered("module.c[count.index].v") + passThroughModule, "~c[0].r -+b[0]"},
		"a variable":                  {calls + passThroughModule + `resource "t" "b" { lifecycle { replace_triggered_by = [var.v] } }`, "~c[0].r -+c[0].b"},
	} {
		s[name] = []runStep{{config: sources + c.config}, {set: "rev = 2", planned: "~a[0] " + c.planned}, {planned: nothing}}
	}
	s.run(t)
}

func TestInstanceReplaceOnChange(t *testing.T) {
	watching := func(value string) string {
		return twoOfA + `resource "t" "b" { note = local.k; lifecycle { replace_on_change = ` + value + " } }"
	}
	unwatched := runStep{config: twoOfA + `resource "t" "b" { note = local.k }`}
	adopted := func(e *estate) {
		e.expect("applyable, adoptions", fmt.Sprint(e.plan.Applyable, e.plan.InstanceDeps.Adoptions), "true [t.b]")
	}
	stories{
		"values": {
			{config: watching(`["p"]`)},
			{config: watching(`tolist(["p"])`), planned: nothing},
			{config: watching(`sensitive(["p"])`), planned: nothing},
			{config: watching("null"), planned: "-+b", check: replacementCauses("b:replace_on_change:")},
			{planned: nothing},
			{config: watching("{ p = 1 }"), planned: "-+b"},
			{config: watching("tomap({ p = 1 })"), planned: nothing},
			{set: `k = "y"`, planned: "~b"},
			{config: watching("{ p = 2 }"), planned: "-+b"},
		},
		"an unknown value": {{config: watching("t.a[0].out")}, {planned: nothing}, {set: "rev = 2", planned: "~a[0] ~a[1] -+b"}, {planned: nothing}},
		"adding it": {
			unwatched, {config: watching("1"), planned: nothing, check: adopted}, {config: watching("2"), planned: "-+b"},
		},
		"adding it while the value is unknown": {
			unwatched, {config: watching("t.a[0].out"), set: "rev = 2", planned: "~a[0] ~a[1]", check: adopted},
			{planned: nothing}, {set: "rev = 3", planned: "~a[0] ~a[1] -+b"},
		},
		"adding it in a module": {
			{config: keyedA + `module "c" { for_each = t.a; source = "./c"; key = each.key; v = each.key == "x" ? local.rev : 0 }` + passThroughModule + `resource "t" "b" { for_each = { p = var.v } }`},
			{config: keyedA + `module "c" { for_each = t.a; source = "./c"; key = each.key; v = each.key == "x" ? local.rev : 0 }` + passThroughModule + `resource "t" "b" { for_each = { p = var.v }; lifecycle { replace_on_change = each.value } }`, planned: nothing},
			{set: "rev = 2", planned: "~c[x].r -+c[x].b[p]"},
		},
		"adding it behind a failure stores nothing untrue": {
			unwatched, {config: watching("t.a[0].in"), set: "rev = 2", fail: "~a[0]"}, {set: "rev = 1", planned: "~a[1]", check: adopted},
		},
		"adding it with an update": {
			unwatched, {config: watching("local.rev"), set: `k = "y"`, planned: "~b"}, {set: "rev = 2", planned: "~a[0] ~a[1] -+b"},
		},
		"removing it forgets the value": {{config: watching("1")}, unwatched, {config: watching("2"), planned: nothing}},
		"neither a refresh, a failure nor a selection advances it": {
			{config: watching("1")},
			{config: watching("2"), refreshOnly: true},
			{fail: "-b"},
			{exclude: "t.b", did: nothing},
			{planned: "-+b"},
		},
		"a write by stock drops it": {{config: watching("1")}, {edit: writtenByStock, config: watching("2"), planned: nothing, check: adopted}},
		"an ephemeral value":        {{config: `variable "e" { default = 1; ephemeral = true }` + "\n" + watching("[var.e]"), planError: "ephemeral"}},
		"only a salted digest is stored": {{
			config: `resource "t" "b" { count = 2; lifecycle { replace_on_change = "canary" } }`,
			check: func(e *estate) {
				first, second := e.object("b[0]").Record.Digest(), e.object("b[1]").Record.Digest()
				if first == "" || first == second || strings.Contains(e.stateText(e.state), "canary") {
					e.t.Errorf("the digests are %q and %q in %s", first, second, e.stateText(e.state))
				}
			},
		}},
		"it starts a cascade": {
			{config: cascadeConfig("", `replace_on_change = each.key == "y" ? local.k : ""; replace_dependents = all`, "")},
			{set: `k = "y"`, planned: "-+server[y] -+mount[y]"},
		},
	}.run(t)
}
