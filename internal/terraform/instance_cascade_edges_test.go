package terraform

import (
	"fmt"
	"strings"
	"testing"

	"github.com/hashicorp/terraform/internal/instancedeps"
)

func TestInstanceTriggerOnChangingKeys(t *testing.T) {
	// Each rev gives "in" of a another map, and that of list another list.
	const sources = `
		resource "t" "new" { count = local.rev == 3 ? 1 : 0 }
		locals { maps = [null, tomap({ p = "1", q = "2" }), tomap({ p = "1" }), tomap({ p = "1", q = "2", r = one(t.new[*].id) }), tomap({ p = "1", q = "3" })] }
		resource "t" "a" { in = local.maps[local.rev] }
		resource "t" "list" { in = values(local.maps[local.rev]) }
	`
	changes := map[string]struct{ set, planned string }{
		"loses": {"rev = 2", "~a ~list"}, "gains": {"rev = 3", "+new[0] ~a ~list"}, "alters": {"rev = 4", "~a ~list"},
	}
	s := stories{}
	add := func(name, config, firesWhen string) {
		for verb, change := range changes {
			if strings.Contains(firesWhen, verb) {
				change.planned += " -+b"
			}
			s[name+" "+verb] = []runStep{{config: sources + config}, {set: change.set, planOnly: true, planned: change.planned}}
		}
	}
	triggered := func(entry string) string {
		return `resource "t" "b" { lifecycle { replace_triggered_by = [` + entry + "] } }\n"
	}
	for entry, firesWhen := range map[string]string{
		`t.a.in["p"]`: "", `t.a.in["q"]`: "loses alters", `t.a.in["r"]`: "gains", `t.list.in[2]`: "gains",
	} {
		add(entry, triggered(entry), firesWhen)
	}
	for value, firesWhen := range map[string]string{
		`merge(t.a.in, { s = "4" })`:                      "loses gains alters",
		`{ for k, v in t.a.in : upper(k) => v }`:          "loses gains alters",
		`{ for k, v in t.a.in : upper(k) => v }["P"]`:     "",
		`jsonencode({ inner = values(t.a.in) })`:          "loses gains alters",
		`concat(t.list.in, ["4"])`:                        "loses gains alters",
		`format("%[1]s%[1]s", slice(t.list.in, 0, 1)[0])`: "",
		`lookup(t.a.in, "q", "none")`:                     "loses alters",
		`try(t.a.in.q, "none")`:                           "loses alters",
		`try(t.a.in.r, "none")`:                           "gains",
	} {
		add(value, "locals { v = "+value+" }\n"+triggered("local.v"), firesWhen)
	}
	s["a value of unknown type gains no key"] = []runStep{
		{config: `resource "t" "a" { pin = local.rev }` + "\n" + triggered(`t.a.doc["q"]`)}, {set: "rev = 2", planned: "-+a"},
	}
	add("a module's output", `module "c" { source = "./c"; v = { for k, v in t.a.in : k => v } }`+"\n"+triggered("module.c.v")+`
		-- c/main.tf --
		variable "v" { type = map(string) }
		output "v" { value = var.v }`, "loses gains alters")
	s.run(t)
}

func TestInstanceTriggerBesideRemovedKeys(t *testing.T) {
	s := stories{
		"a removed index": {
			{config: `
				resource "t" "a" { count = 3 - local.rev }
				resource "t" "b" { count = 2; lifecycle { replace_triggered_by = [t.a[count.index].id] } }`},
			{set: "rev = 2", planned: "-a[1]"},
			{planError: "There is no t.a[1]"},
		},
		"a removed key": {
			{config: keyedA + `resource "t" "b" { lifecycle { replace_triggered_by = [t.a["y"]] } }`},
			{set: `keys = toset(["x"])`, target: "t.b", planned: nothing},
			{planned: "-a[y]"},
		},
	}
	// The first key is left with a deposed object, and is then removed.
	const images = `
		locals { builds = { w = 1, x = 1, y = 1 }; outs = { for k, v in t.a : k => v.out } }
		resource "t" "a" { for_each = local.builds; pin = each.value; lifecycle { create_before_destroy = true } }
	`
	deposed := func(config string, steps ...runStep) []runStep {
		return append([]runStep{
			{config: images + config},
			{set: "builds = { w = 2, x = 1, y = 1 }", target: `t.a["w"]`, fail: "-a[w]"},
		}, steps...)
	}
	for _, entry := range []string{"t.a[each.key]", "local.outs[each.key]"} {
		s["a deposed sibling of "+entry] = deposed(
			`resource "t" "b" { for_each = local.keys; lifecycle { replace_triggered_by = [`+entry+`] } }`,
			runStep{set: "builds = { x = 2, y = 1 }", exclude: `t.a["w"]`, planOnly: true, planned: "+-a[x] -+b[x]", noWarning: "in doubt"},
			runStep{planned: "+-a[x] -+b[x] -a[w] -a[w](deposed)", noWarning: "in doubt"},
		)
	}
	s["a deposed sibling shifts no position"] = deposed(
		`resource "t" "b" { in = [length(t.a), values(t.a)[1].out] }`,
		runStep{set: "builds = { x = 1, y = 2 }", needs: map[string]string{"b": "a[y]"}, ins: map[string]string{"b": "[2,a[y]#2]"}},
		runStep{planned: nothing},
	)
	s["a deposed index is not counted"] = []runStep{
		{config: `
			locals { n = 3 }
			resource "t" "a" { count = local.n; pin = count.index == 2 ? local.rev : 0; lifecycle { create_before_destroy = true } }
			resource "t" "b" { in = length(t.a) }`},
		{set: "rev = 2", fail: "-a[2]"},
		{set: "n = 1", ins: map[string]string{"b": "1"}},
	}
	s.run(t)
}

func TestInstanceCascadesOnImport(t *testing.T) {
	const disk = `resource "t" "disk" { pin = local.rev }` + "\n"
	importing := func(body string) string {
		return `resource "t" "b" { ` + body + " }\n" + `import { to = t.b; id = "b" }`
	}
	triggered := disk + importing(`lifecycle { replace_triggered_by = [t.disk] }`)
	stories{
		"it stores a digest": {
			{config: importing(`lifecycle { replace_on_change = local.k }`), did: nothing}, {planOnly: true, planned: nothing}, {set: `k = "y"`, planned: "-+b"},
		},
		"of a value that the apply finds": {
			{config: disk + importing(`lifecycle { replace_on_change = t.disk.id }`), did: "+disk"}, {planOnly: true, planned: nothing}, {set: "rev = 2", planned: "-+disk -+b"},
		},
		"it is triggered": {{config: disk}, {config: triggered, set: "rev = 2", planned: "-+disk -+b"}, {planned: nothing}},
		"it is a dependent": {
			{config: disk},
			{config: `resource "t" "disk" { pin = 2; lifecycle { replace_dependents = all } }` + "\n" + importing("in = t.disk.name"), planned: "-+disk -+b"},
		},
		"left out, it owes nothing": {
			{config: disk},
			{config: triggered + "\n" + `resource "t" "c" { in = t.b.id }`, set: "rev = 2", exclude: "t.b", did: "-disk +disk", check: replacementCauses("")},
			{planned: "+c"},
		},
	}.run(t)
}

// An object with more causes than are shown still owes a replacement when the
// rule behind the first of them is removed.
func TestInstanceManyDebts(t *testing.T) {
	config := func(from int, manyRule, lastRule, ownRule string) string {
		return fmt.Sprintf(`
			resource "t" "many" { count = %d; pin = local.rev; lifecycle { %s } }
			resource "t" "last" { pin = local.rev; depends_on = [t.many]; lifecycle { %s } }
			resource "t" "b" { in = [slice(t.many[*].name, %d, %[1]d), t.last.name]; lifecycle { %[5]s } }`, instancedeps.MaxCauses+5, manyRule, lastRule, from, ownRule)
	}
	story := func(from, debts int, lastRule, ownRule string) []runStep {
		return []runStep{
			{config: config(from, "replace_dependents = all", lastRule, ownRule)},
			{set: "rev = 2", target: "t.many"},
			{target: "t.last", check: func(e *estate) {
				e.expect("the number of debts", fmt.Sprint(len(e.object("b").Record.Owed())), fmt.Sprint(debts))
			}},
			{config: config(from, "", lastRule, ownRule), set: "rev = 2", planned: "-+b"},
		}
	}
	stories{
		"another rule":                  story(1, instancedeps.MaxCauses+1, "", "replace_triggered_by = [t.last]"),
		"another block":                 story(1, instancedeps.MaxCauses+1, "replace_dependents = all", ""),
		"all of a resource is one debt": story(0, 2, "replace_dependents = all", ""),
		"which alone has it replaced": {
			{config: config(0, "replace_dependents = all", "", "")},
			{set: "rev = 2", target: "t.many"},
			{planned: "-+b -+last"},
		},
	}.run(t)
}
