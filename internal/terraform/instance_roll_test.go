package terraform

import "testing"

const rollingFleet = `
	locals { size = 4; limit = 2 }
	resource "t" "s" { count = local.size; pin = local.rev; lifecycle { max_parallel = local.limit } }
	resource "t" "h" { count = local.size; pin = t.s[count.index].id }
	resource "t" "lb" { in = t.s[*].id }`

func TestRoll(t *testing.T) {
	const modules = `
		module "m" { for_each = local.keys; source = "./m"; key = each.key; rev = local.rev; limit = each.key == "x" ? 5 : 1 }
		-- m/main.tf --
		variable "key" {}
		variable "rev" {}
		variable "limit" {}
		resource "t" "s" { pin = var.rev; lifecycle { max_parallel = var.limit } }
		output "id" { value = t.s.id }
		module "h" { source = "../h"; name = "h[${var.key}]"; server = t.s.id }
		-- h/main.tf --
		variable "name" {}
		variable "server" { validation { condition = var.server != ""; error_message = "Empty." } }
		resource "t" "h" { name = var.name; pin = var.server }`
	stories{
		"one at a time, each with its own dependents": {
			{config: rollingFleet, set: "size = 2; limit = 1", order: "+s[0] +h[0] +s[1] +h[1]"},
			{set: "rev = 2", batches: "s[0] s[1]", order: "-h[0] -s[0] +s[0] +h[0] -h[1] -s[1] +s[1] +h[1]"},
			{batches: nothing, did: nothing},
			{destroy: true, batches: "s[1] s[0]", order: "-h[1] -s[1] -h[0] -s[0]"},
		},
		"a batch runs together": {{config: rollingFleet}, {set: "rev = 2", batches: "s[0],s[1] s[2],s[3]", waits: map[string]string{"+s[0]": "+h[1]"}}},
		"a failure ends it, and the next run starts there": {
			{config: rollingFleet},
			{set: "rev = 2; limit = 1", fail: "+h[1]", skipped: "-+s[2]:h[1] -+h[2]:h[1] -+s[3]:h[1] -+h[3]:h[1] ~lb:h[1]", held: "s[2] h[2] s[3] h[3]"},
			{set: "rev = 2; size = 3", batches: "s[1] s[3] s[2]"},
		},
		"numbers go in numeric order": {{config: rollingFleet, set: "size = 11; limit = 9", batches: "s[0],s[1],s[2],s[3],s[4],s[5],s[6],s[7],s[8] s[9],s[10]"}},
		"null is no limit":            {{config: rollingFleet, set: "limit = null", batches: nothing, waits: map[string]string{"+s[0]": "+h[3]"}}},
		"the selected instances roll": {
			{config: rollingFleet},
			{set: "rev = 2", exclude: "t.s[1]", batches: nothing, warning: "t.s[0] is used by t.lb"},
			{target: "t.h[1] t.h[3]", batches: "s[1],s[3]"},
		},
		"across module instances, with the smallest value": {
			{config: modules},
			{set: "rev = 2", batches: "m[x].s m[y].s", order: "-h[x] -m[x].s +m[x].s +h[x] -h[y] -m[y].s +m[y].s +h[y]"},
			{destroy: true, noRefresh: true, batches: "m[y].s m[x].s"},
		},
		"by whole resources": {{config: rollingFleet, set: "size = 2; limit = 1"}, {set: "rev = 2", perResource: true, order: "-s[0] +s[0] -s[1] +s[1]"}},
		"old objects delay no batch": {
			{config: `resource "t" "s" { count = 2; pin = local.rev; lifecycle { max_parallel = 1; create_before_destroy = true } }`},
			{set: "rev = 2", waits: map[string]string{"-s[0]": "+s[1]"}, order: "+s[0] +s[1]"},
		},
		"a shared dependency that is updated goes first": {
			{config: `
				resource "t" "net" { in = local.rev }
				resource "t" "s" { count = 2; pin = t.net.out; lifecycle { max_parallel = 1 } }`},
			{set: "rev = 2", order: "~net -s[0] +s[0] -s[1] +s[1]"},
		},
		"one that is replaced is refused": {
			{config: `
				resource "t" "net" { pin = local.rev }
				resource "t" "s" { count = 3; pin = t.net.id; lifecycle { max_parallel = 2 } }`},
			{set: "rev = 2", planError: "They all stand on t.net"},
		},
		"a cascade": {
			{config: `
				resource "t" "s" { count = 2; pin = local.rev; lifecycle { max_parallel = 1; replace_dependents = all } }
				resource "t" "h" { count = 2; in = t.s[count.index].id }`},
			{set: "rev = 2", order: "-h[0] -s[0] +s[0] +h[0] -h[1] -s[1] +s[1] +h[1]"},
		},
		"a data source is a health check": {
			{config: `
				resource "t" "s" { count = 2; pin = local.rev; lifecycle { max_parallel = 1 } }
				data "t" "h" { count = 2; in = t.s[count.index].id }`},
			{set: "rev = 2", fail: "<data.h[0]", did: "-s[0] +s[0]", skipped: "-+s[1]:data.h[0] <data.h[1]:data.h[0]"},
		},
		"JSON syntax": {{config: `
			-- main.tf.json --
			{"resource": {"t": {"s": {"count": 2, "name": "s[${count.index}]", "lifecycle": {"max_parallel": "${local.rev}"}}}}}`, batches: "s[0] s[1]"}},
	}.run(t)
}

func TestMaxParallelRefusesBadValues(t *testing.T) {
	all := stories{}
	for value, want := range map[string]string{
		"0": "whole number", "1.5": "whole number", `"two"`: "whole number", "[1]": "whole number",
		"sensitive(2)": "sensitive", "length(t.other.id)": "not known until apply",
	} {
		all[value] = []runStep{{config: `resource "t" "other" {}` + "\n" + `resource "t" "s" { count = 2; lifecycle { max_parallel = ` + value + ` } }`, planError: want}}
	}
	all.run(t)
}
