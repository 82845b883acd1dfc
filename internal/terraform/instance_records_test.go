package terraform

import (
	"encoding/json"
	"fmt"
	"testing"
)

const keyedA = `resource "t" "a" { for_each = local.keys }` + "\n"

func recordOfB(entries string) map[string]string { return map[string]string{"b": entries} }

func TestInstanceRecords(t *testing.T) {
	// Each of these objects may go on using the first a after its configuration names the second.
	retaining := func(body string) []runStep {
		return []runStep{
			{config: keyedA + `resource "t" "b" { note = local.rev; ` + body + " }", records: recordOfB("a[x]")},
			{set: `k = "y"`, did: nothing, records: recordOfB("a[x] a[y]")},
			{set: "rev = 2", did: "~b", records: recordOfB("a[x] a[y]")},
			{destroy: true, target: `t.a["x"]`, planOnly: true, planned: "-a[x] -b"},
			{replace: "t.b", records: recordOfB("a[y]")},
		}
	}
	const ignoring = keyedA + `resource "t" "b" { in = t.a[local.k].id; lifecycle { ignore_changes = [in] } }`
	stories{
		"the nearest managed instances": {{
			config: keyedA + `
				data "t" "d" { for_each = t.a; in = each.value.id }
				ephemeral "t" "e" { for_each = t.a; in = each.value.id }
				resource "t" "b" { in = data.t.d["x"].id }
				resource "t" "c" { in = t.b.id; secret = ephemeral.t.e["y"].id }
				resource "t" "all" { in = jsonencode(t.a) }`,
			records: map[string]string{"a[x]": "", "b": "a[x] data.d[x]", "c": "a[y] b", "all": "a"},
		}},
		"an update lets go": {
			{config: keyedA + `resource "t" "b" { in = t.a[local.k].id }`},
			{set: `k = "y"`, records: recordOfB("a[y]")},
		},
		"ignore_changes":            retaining(`in = t.a[local.k].id; lifecycle { ignore_changes = [in] }`),
		"a write-only argument":     retaining(`secret = t.a[local.k].id`),
		"a create-time provisioner": retaining(`provisioner "shell" { command = t.a[local.k].id }`),
		"ignore_changes that hides a difference proves nothing": {
			{config: ignoring},
			{set: `k = "y"`, edit: writtenByStock},
			{destroy: true, target: `t.a["x"]`, did: "-b -a[x]"},
		},
		"ignore_changes that hides none does": {
			{config: ignoring},
			{edit: writtenByStock, records: recordOfB("a[x]")},
		},
		"an unchanged object gains a record": {
			{config: chainConfig},
			{edit: writtenByStock, did: nothing, records: map[string]string{"a[x]": "", "b[x]": "a[x]", "c[y]": "b[y]"}},
		},
		"but not in a refresh": {
			{config: chainConfig},
			{edit: writtenByStock, refreshOnly: true, records: map[string]string{"b[x]": "unknown"}, check: func(e *estate) {
				e.expect("drift, applyable", fmt.Sprint(len(e.plan.DriftedResources), e.plan.Applyable), "0 false")
			}},
		},
		"a refresh keeps records": {
			{config: chainConfig},
			{edit: func(e *estate) { e.cloud.drift = map[string]string{"b[x]": "drifted"} }, refreshOnly: true, records: map[string]string{"b[x]": "a[x]"}},
		},
		"entries outside stock's list are dropped": {
			{config: keyedA + `resource "t" "b" { depends_on = [t.a["x"]] }`, records: recordOfB("a[x]")},
			{config: keyedA + `resource "t" "b" {}`, records: recordOfB("")},
		},
		"moved": {
			{config: `
				resource "t" "a" { name = "a${count.index}"; count = 2 }
				resource "t" "b" { pin = t.a[local.rev - 1].id; lifecycle { create_before_destroy = true } }`},
			{set: "rev = 2", fail: "-b"},
			{
				config: `
					resource "t" "n" { name = each.value; for_each = { x = "a0", y = "a1" } }
					resource "t" "b" { pin = t.n["y"].id; lifecycle { create_before_destroy = true } }
					moved { from = t.a[0]; to = t.n["x"] }
					moved { from = t.a[1]; to = t.n["y"] }`,
				fail: "-b", records: map[string]string{"b": "n[y]", "b(deposed)": "n[x]"},
			},
			{destroy: true, target: `t.n["x"]`, planned: "-n[x] -b(deposed)"},
		},
		"an implied move": {
			{config: `resource "t" "a" { name = "a" }` + "\n" + `resource "t" "b" { in = t.a.id }`},
			{config: `resource "t" "a" { name = "a"; count = 1 }` + "\n" + `resource "t" "b" { in = t.a[0].id }`, did: nothing, records: recordOfB("a[0]")},
		},
		"a move in the plan that destroys": {
			{config: chainConfig},
			{
				config: `
					resource "t" "n" { name = "a[${each.key}]"; for_each = local.keys; in = 1 }
					resource "t" "b" { for_each = local.keys; in = t.n[each.key].out }
					moved { from = t.a; to = t.n }`,
				destroy: true, fail: "-b[x]", did: "-c[x] -c[y] -b[y] -a[y]", skipped: "-n[x]:b[x]",
			},
		},
		"a forgotten link does not break the chain": {
			{config: keyedA + `
				resource "t" "link" { in = t.a["x"].id }
				resource "t" "b" { in = t.link.in }`},
			{config: keyedA + `
				removed { from = t.link; lifecycle { destroy = false } }
				resource "t" "b" { in = t.a["x"].id }`, planned: "forget:link"},
			{destroy: true, target: `t.a["x"]`, did: "-b -a[x]"},
		},
		"a link that lets go leaves its dependency to what was built on it": {
			{config: keyedA + `
				resource "t" "link" { in = t.a[local.k].id }
				resource "t" "b" { in = t.link.in }`},
			{set: `k = "y"`, target: "t.link", did: "~link"},
			{destroy: true, target: `t.a["x"]`, did: "-b -a[x]"},
		},
		"a vanished link does not break the chain": {
			{config: chainConfig},
			{edit: vanish("b[x]#1"), refreshOnly: true},
			{destroy: true, target: `t.a["x"]`, did: "-c[x] -a[x]"},
		},
		"a vanished instance is none of its siblings": {
			{config: chainConfig},
			{edit: vanish("a[x]#1"), refreshOnly: true},
			{destroy: true, target: `t.a["y"]`, did: "-c[y] -b[y] -a[y]"},
		},
		"an import": {
			{config: keyedA},
			{
				config: keyedA + `
					resource "t" "b" { depends_on = [t.a["y"]] }
					import { to = t.b; id = "b" }`,
				did: nothing, records: recordOfB("a[y]"),
			},
		},
		"an import with an update": {{
			config: keyedA + `
				resource "t" "b" { in = t.a["y"].id }
				import { to = t.b; id = "b" }`,
			did: "+a[x] +a[y] ~b", records: recordOfB("a[y]"),
		}},
		"a tainted object has one": {{
			config: keyedA + `resource "t" "b" { in = t.a["y"].id; provisioner "shell" { command = "c" } }`,
			fail:   "!c", records: recordOfB("a[y]"),
		}},
	}.run(t)
}

func TestInstanceUnreadableRecords(t *testing.T) {
	s := stories{}
	for name, source := range map[string]string{
		"from a later release": `{"version":3,"links":["t.a[\"x\"]"]}`,
		"of the wrong type":    `[1]`,
		"with a bad address":   `{"version":1,"depends_on":{"instances":["not an address"]}}`,
		"with a misspelt list": `{"version":1,"depends_on":{"instance":["t.a[\"x\"]"]}}`,
	} {
		s[name] = []runStep{
			{config: keyedA + `resource "t" "b" { in = t.a["x"].id }`},
			{
				edit:        setRecord("b", source),
				refreshOnly: true, warning: "Unreadable record", check: func(e *estate) {
					kept, err := json.Marshal(e.object("b").Record)
					e.must(err)
					e.expect("the record", string(kept), source)
				},
			},
			{destroy: true, noRefresh: true, target: `t.a["y"]`, warning: "Unreadable record", did: "-b -a[y]"},
		}
	}
	s.run(t)
}
