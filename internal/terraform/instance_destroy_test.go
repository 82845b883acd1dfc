package terraform

import (
	"strings"
	"testing"
)

func TestInstanceFailedDestroys(t *testing.T) {
	// b moves from one key of a to the other, and the old key goes.
	const switching = `
		resource "t" "a" { for_each = toset([local.k, "z"]); lifecycle { create_before_destroy = true } }
		resource "t" "b" { in = t.a[local.k].id }`
	stories{
		"a full destroy": {
			{config: chainConfig},
			{destroy: true, fail: "-c[x]", did: "-c[y] -b[y] -a[y]", order: "-c[y] -b[y] -a[y]", skipped: "-b[x]:c[x] -a[x]:c[x]", records: map[string]string{"c[x]": "b[x]"}},
			{destroy: true, order: "-c[x] -b[x] -a[x]"},
		},
		"removed keys": {
			{config: chainConfig},
			{set: "keys = toset([])", fail: "-b[x]", did: "-c[x] -c[y] -b[y] -a[y]", skipped: "-a[x]:b[x]"},
		},
		"removed blocks": {
			{config: chainConfig},
			{config: "# empty", fail: "-b[x]", did: "-c[x] -c[y] -b[y] -a[y]", skipped: "-a[x]:b[x]"},
		},
		"removed module instances": {
			{config: `
				resource "t" "a" { for_each = local.keys }
				module "c" { for_each = local.keys; source = "./c"; key = each.key; v = t.a[each.key].id }` + passThroughModule},
			{set: "keys = toset([])", fail: "-c[x].r", did: "-c[x].s -c[y].r -c[y].s -a[y]", skipped: "-a[x]:c[x].r"},
		},
		"a forgotten block with a deposed object": {
			{config: replacedChainConfig(true)},
			{set: "rev = 2", fail: "-b[x]", anySkips: true},
			{config: `removed { from = t.b; lifecycle { destroy = false } }`, fail: "-a[y]", did: "-a[x] -a[x]"},
		},
		"a removed block's provisioner": {
			{config: chainConfig},
			{config: `removed { from = t.b; provisioner "shell" { when = destroy; command = self.name } }`, fail: "!b[x]", did: "-c[x] -c[y] !b[y] -b[y] -a[y]", skipped: "-a[x]:b[x]"},
		},
		"through a data source": {
			{config: twoOfA + `
				data "t" "d" { count = 2; in = t.a[count.index].id }
				resource "t" "b" { count = 2; in = data.t.d[count.index].id }`},
			{destroy: true, fail: "-b[0]", did: "-b[1] -a[1]", skipped: "-a[0]:b[0]"},
		},
		"through an object that stays": {
			{config: `
				resource "t" "a" { for_each = local.keys; pin = local.rev }
				resource "t" "b" { for_each = t.a; in = each.value.name }
				resource "t" "c" { for_each = t.b; in = each.value.id; pin = local.rev }`},
			{set: "rev = 2", fail: "-c[x]", did: "-c[y] -a[y] +a[y] +c[y]", skipped: "-+a[x]:c[x]"},
		},
		"the next destroy goes on from the gaps": {
			{config: twoOfA + `
				locals { second = t.a[1].id }
				data "t" "d" { count = 2; in = t.a[count.index].id }
				module "c" { for_each = { for v in t.a : v.name => v }; source = "./c"; key = each.key; v = each.value.id }
				resource "t" "b" { count = 2; in = data.t.d[count.index].in; lifecycle { precondition { condition = t.a[count.index].id != ""; error_message = "No." } } }
				output "second" { value = local.second }` + passThroughModule},
			{destroy: true, fail: "-b[0]", skipped: "-a[0]:b[0]"},
			{destroy: true, planOnly: true, noRefresh: true, planned: "-a[0] -b[0] -data.d[0]"},
			{destroy: true, did: "-b[0] -a[0]"},
		},
		"a destroy provisioner": {
			{config: twoOfA + `resource "t" "b" { count = 2; in = t.a[count.index].id; provisioner "shell" { when = destroy; command = self.name } }`},
			{destroy: true, fail: "!b[0]", did: "!b[1] -b[1] -a[1]", skipped: "-a[0]:b[0]"},
		},
		"the dependent, destroying first": {
			{config: replacedChainConfig(false)},
			{set: "rev = 2", fail: "-b[x]", did: "-b[y] -a[y] +a[y] +b[y]", skipped: "-+a[x]:b[x]", held: "a[x]"},
			{order: "-b[x] -a[x] +a[x] +b[x]"},
		},
		"the dependency, destroying first": {
			{config: replacedChainConfig(false)},
			{set: "rev = 2", fail: "-a[x]", did: "-b[x] -b[y] -a[y] +a[y] +b[y]", skipped: "+b[x](gone):a[x]"},
		},
		"the dependent, creating first": {
			{config: replacedChainConfig(true)},
			{set: "rev = 2", fail: "-b[x]", did: "+a[x] +a[y] +b[x] +b[y] -b[y] -a[y]", skipped: "-a[x]:b[x]", records: map[string]string{"b[x](deposed)": "a[x]"}},
			{did: "-b[x] -a[x]", order: "-b[x] -a[x]"},
		},
		"the dependent's create, creating first": {
			{config: replacedChainConfig(true)},
			{set: "rev = 2", fail: "+b[x]", did: "+a[x] +a[y] +b[y] -b[y] -a[y]", skipped: "-a[x]:b[x]"},
			{order: "+b[x] -b[x] -a[x]"},
		},
		"a failed update keeps what the object still uses": {
			{config: switching},
			{set: `k = "y"`, fail: "~b", did: "+a[y]", skipped: "-a[x]:b", records: map[string]string{"b": "a[x] a[y]"}},
			{order: "~b -a[x]", records: map[string]string{"b": "a[y]"}},
		},
		"a deposed object goes by its own record": {
			{config: `
				resource "t" "a" { for_each = local.keys }
				resource "t" "b" { pin = t.a[local.k].id; lifecycle { create_before_destroy = true } }`},
			{set: `k = "y"`, fail: "-b", records: map[string]string{"b": "a[y]", "b(deposed)": "a[x]"}},
			{destroy: true, target: `t.a["x"]`, planned: "-a[x] -b(deposed)", order: "-b -a[x]", held: "b"},
		},
		"a removed key holds back the update of what it uses": {
			{config: `
				resource "t" "a" { for_each = toset(["x", "y"]); in = local.rev }
				resource "t" "b" { for_each = local.keys; in = t.a[each.key].id }`},
			{set: "keys = toset([]); rev = 2", fail: "-b[x]", did: "-b[y] ~a[y]", skipped: "~a[x]:b[x]"},
		},
		"on stock's state without a refresh, all is kept": {
			{config: chainConfig},
			{edit: writtenByStock, destroy: true, noRefresh: true, fail: "-b[x]", did: "-c[x] -c[y] -b[y]", skipped: "-a[x]:b[x] -a[y]:b[x]"},
		},
		"on stock's state with a refresh, it is exact": {
			{config: chainConfig},
			{edit: writtenByStock, destroy: true, fail: "-b[x]", did: "-c[x] -c[y] -b[y] -a[y]", skipped: "-a[x]:b[x]"},
		},
	}.run(t)
}

func TestInstanceDestroysKeepStocksOrder(t *testing.T) {
	const clusters = `
		resource "t" "cluster" { for_each = local.keys }
		provider "t" { alias = "inner"; host = values(t.cluster)[1].id }
		resource "t" "pod" { provider = t.inner }`
	stories{
		"a renamed key": {
			{config: `
				resource "t" "a" { for_each = toset([local.k]) }
				resource "t" "b" { for_each = t.a; in = each.value.id }`},
			{set: `k = "y"`, order: "-b[x] +a[y] +b[y]"},
		},
		"a reference to one instance orders them all": {
			{config: twoOfA + `resource "t" "b" { in = t.a[0].id }`},
			{destroy: true, order: "-b -a[1]"},
		},
		"a provider reads the whole collection": {
			{config: clusters, records: map[string]string{"pod": "cluster[y]"}},
			{destroy: true, did: "@cluster[y]#1 -pod -cluster[x] -cluster[y]", order: "-pod -cluster[x]"},
		},
		"a cluster takes what is inside it": {
			{config: clusters},
			{destroy: true, target: `t.cluster["y"]`, did: "@cluster[y]#1 -pod -cluster[y]"},
		},
		"another cluster does not": {
			{config: clusters},
			{destroy: true, target: `t.cluster["x"]`, did: "-cluster[x]"},
			{destroy: true, did: "@cluster[y]#1 -pod -cluster[y]"},
		},
		"the gaps that a destroy leaves do not shift a provider": {
			{config: clusters, set: `keys = toset(["x", "y", "z"])`},
			{destroy: true, target: `t.cluster["x"]`},
			{destroy: true, target: "t.pod", fail: "-pod", did: "@cluster[y]#1"},
			{destroy: true, fail: "-pod", did: "@cluster[y]#1 -cluster[z]", skipped: "-cluster[y]:pod"},
			{destroy: true, did: "@cluster[y]#1 -pod -cluster[y]"},
		},
		"a key that was never applied is no gap": {
			{config: clusters},
			{set: `keys = toset(["w", "x", "y"])`, destroy: true, did: "@cluster[y]#1 -pod -cluster[x] -cluster[y]"},
		},
		"a key that a provider would read is no gap": {
			{config: strings.Replace(clusters, "values(t.cluster)[1].id", `join(",", values(t.cluster)[*].id)`, 1)},
			{set: `keys = toset(["x", "y", "z"])`, destroy: true, did: "@cluster[x]#1,cluster[y]#1 -pod -cluster[x] -cluster[y]"},
		},
		"gaps behind a module, a data source and a filter": {
			{config: `
				resource "t" "cluster" { count = 3 }
				module "c" { count = 3; source = "./c"; key = count.index; v = t.cluster[count.index].id }
				data "t" "d" { count = 3; in = module.c[count.index].v }
				provider "t" { alias = "inner"; host = [for d in data.t.d : d.in if d.name != "data.d[0]"][0] }
				resource "t" "pod" { provider = t.inner }` + passThroughModule},
			{destroy: true, fail: "-pod", anySkips: true},
			{destroy: true, did: "@cluster[1]#1 -pod -cluster[1]"},
		},
	}.run(t)
}
