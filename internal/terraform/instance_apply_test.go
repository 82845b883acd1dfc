package terraform

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

// chainConfig has a chain a, b, c for each key. A new rev updates every a and b.
const chainConfig = `
resource "t" "a" { for_each = local.keys; in = local.rev }
resource "t" "b" { for_each = local.keys; in = t.a[each.key].out }
resource "t" "c" { for_each = local.keys; in = t.b[each.key].id }
`

// replacedChainConfig has a chain a, b for each key. A new rev replaces it all.
func replacedChainConfig(createBeforeDestroy bool) string {
	return fmt.Sprintf(`
		resource "t" "a" { for_each = local.keys; pin = local.rev; lifecycle { create_before_destroy = %[1]t } }
		resource "t" "b" { for_each = local.keys; pin = t.a[each.key].id; lifecycle { create_before_destroy = %[1]t } }
	`, createBeforeDestroy)
}

const twoOfA = `resource "t" "a" { count = 2; in = local.rev }` + "\n"

func TestInstanceFailureSkipsOnlyDownstream(t *testing.T) {
	const afterModule = `
		module "m" { source = "./m" }
		resource "t" "b" { in = local.rev; depends_on = [module.m] }
		-- m/main.tf --
		resource "t" "r" {}
	`
	stories{
		"creates": {
			{config: chainConfig, fail: "+a[x]", did: "+a[y] +b[y] +c[y]", skipped: "+b[x]:a[x] +c[x]:a[x]", check: func(e *estate) {
				e.expect("counts", fmt.Sprint(e.report.Applied, e.report.Failed), `3 [t.a["x"]]`)
			}},
			{did: "+a[x] +b[x] +c[x]"},
		},
		"updates": {
			{config: chainConfig},
			{set: "rev = 2", fail: "~a[x]", did: "~a[y] ~b[y]", skipped: "~b[x]:a[x]", held: "b[x] c[x]"},
			{did: "~a[x] ~b[x]"},
		},
		"every failure behind a skip is named": {{
			config: twoOfA + `resource "t" "b" { in = t.a[*].id }`,
			fail:   "+a[0] +a[1]", did: nothing, skipped: "+b:a[0],a[1]",
		}},
		"through an unchanged instance": {
			{config: twoOfA + `
				resource "t" "b" { count = 2; in = t.a[count.index].id; lifecycle { precondition { condition = t.a[count.index].out != ""; error_message = "No." } } }
				resource "t" "c" { count = 2; in = [t.b[count.index].id, local.rev] }`},
			{set: "rev = 2", fail: "~a[0]", did: "~a[1] ~c[1]", order: "~a[1] ~c[1]", skipped: "~c[0]:a[0]"},
		},
		"through a data source that the plan has read": {
			{config: twoOfA + `
				locals { ids = t.a[*].id }
				data "t" "d" { count = 2; in = local.ids[count.index] }
				resource "t" "c" { count = 2; in = [data.t.d[count.index].id, local.rev] }`},
			{set: "rev = 2", fail: "~a[0]", did: "~a[1] ~c[1]", skipped: "~c[0]:a[0]"},
		},
		"an edge that stock's reduction drops": {{
			config: twoOfA + `
				resource "t" "b" { in = t.a[1].id }
				resource "t" "c" { in = [t.b.id, t.a[0].name] }`,
			fail: "+a[0]", did: "+a[1] +b", skipped: "+c:a[0]",
		}},
		"a failed provisioner": {{
			config: `
				resource "t" "a" { count = 2; provisioner "shell" { command = self.id } }
				resource "t" "b" { count = 2; in = t.a[count.index].id }`,
			fail: "!a[0]#1", did: "+a[0] +a[1] !a[1]#1 +b[1]", skipped: "+b[0]:a[0]",
		}},
		"a failed read": {{
			config: twoOfA + `
				data "t" "d" { count = 2; in = t.a[count.index].id }
				resource "t" "b" { count = 2; in = data.t.d[count.index].id }`,
			fail: "<data.d[0] +a[1]", did: "+a[0]", skipped: "+b[0]:data.d[0] <data.d[1]:a[1] +b[1]:a[1]",
		}},
		"a replacement whose create is skipped is gone": {
			{config: replacedChainConfig(false)},
			{set: "rev = 2", fail: "+a[x]", did: "-b[x] -b[y] -a[x] -a[y] +a[y] +b[y]", skipped: "+b[x](gone):a[x]"},
			{did: "+a[x] +b[x]"},
		},
		// The update of a[0] waits for the destroy of b[0], which waits for a[1], and by its block for that of c.
		"but not for what a replacement that must follow it needs": {
			{config: `
				resource "t" "a" { count = local.rev; in = local.rev }
				resource "t" "b" { count = 2; pin = count.index == 0 ? t.a[local.rev - 1].id : local.rev }
				resource "t" "c" { pin = t.b[1].id; in = t.a[0].id }`},
			{set: "rev = 2", fail: "+a[1]", did: nothing, anySkips: true},
		},
		"a skipped create_before_destroy deposes nothing": {
			{config: replacedChainConfig(true)},
			{set: "rev = 2", fail: "+a[x]", did: "+a[y] +b[y] -b[y] -a[y]", skipped: "+-b[x]:a[x]", held: "a[x] b[x]"},
			{order: "+a[x] +b[x] -b[x] -a[x]"},
		},
		"a barrier waits for a module's removed blocks": {
			{config: afterModule + `resource "t" "old" {}`},
			{config: afterModule, set: "rev = 2", fail: "-m.old", did: nothing, skipped: "~b:m.old"},
		},
		"a barrier waits for removed keys": {
			{config: `
				resource "t" "a" { for_each = local.keys }
				resource "t" "b" { in = local.rev; depends_on = [t.a] }`},
			{set: `keys = toset(["x"]); rev = 2`, fail: "-a[y]", did: nothing, skipped: "~b:a[y]"},
		},
		"a barrier waits for a removed instance of a module": {
			{config: `
				module "m" { for_each = local.keys; source = "./m"; key = each.key }
				resource "t" "b" { in = local.rev; depends_on = [module.m] }
				-- m/main.tf --
				variable "key" {}
				resource "t" "a" { name = var.key }`},
			{set: `keys = toset(["x"]); rev = 2`, fail: "-y", did: nothing, skipped: "~b:m[y].a"},
		},
		"positions do not shift": {{
			config: `
				resource "t" "a" { for_each = toset(["x", "y", "z"]) }
				resource "t" "b" { in = [values(t.a)[1].id, element([for v in t.a : v.id], 4), length(t.a)] }`,
			fail: "+a[x] +a[z]", did: "+a[y] +b", ins: map[string]string{"b": "[a[y]#1,a[y]#1,3]"},
		}},
		"a failed update does not show its old value": {
			{config: twoOfA + `resource "t" "b" { in = [for v in t.a : v.out if v.in == local.rev][1] }`},
			{set: "rev = 2", fail: "~a[0]", did: "~a[1] ~b", ins: map[string]string{"b": "a[1]#2"}},
		},
		"a key whose delete failed is not counted": {
			{config: `
				resource "t" "a" { for_each = local.keys }
				resource "t" "b" { in = [t.a["y"].id, length(t.a)] }`},
			{set: `keys = toset(["y"])`, fail: "-a[x]", did: "~b", ins: map[string]string{"b": "[a[y]#1,1]"}},
		},
		"a failed sibling still gives its type and sensitivity": {{
			config: `
				resource "t" "a" { note = sensitive("s") }
				resource "t" "b" { in = true ? 1 : t.a.id; note = true ? "plain" : t.a.note }`,
			fail: "+a", did: "+b", check: func(e *estate) {
				b := e.object("b")
				e.expect("b", fmt.Sprint(strings.Contains(string(b.AttrsJSON), `"value": "1"`), len(b.AttrSensitivePaths)), "true 1")
			},
		}},
		"an error in the arguments at apply loses no object": {
			{config: twoOfA + `resource "t" "b" { in = 1 }` + "\n" + `resource "t" "c" { pin = 1; lifecycle { create_before_destroy = true } }`},
			{
				config: twoOfA + `
					resource "t" "b" { in = tonumber(t.a[0].out) }
					resource "t" "c" { pin = tonumber(t.a[0].out); lifecycle { create_before_destroy = true } }`,
				set: "rev = 2", applyError: "cannot convert", did: "~a[0] ~a[1]", ins: map[string]string{"b": "1", "c": "null"},
			},
		},
		"a provisioner may name its own resource": {{
			config: `
				resource "t" "only" { count = 1; provisioner "shell" { command = join(",", t.only[*].id) } }
				resource "t" "node" { count = 2; provisioner "shell" { command = "${self.name}-${t.node[0].id}" } }`,
			did: "+only[0] !only[0]#1 +node[0] +node[1] !node[0]-node[0]#1 !node[1]-node[0]#1",
		}},
		"a provisioner's sibling fails": {{
			config: `resource "t" "node" { count = 2; provisioner "shell" { command = t.node[0].id } }`,
			fail:   "+node[0]", did: nothing, skipped: "+node[1]:node[0]",
		}},
	}.run(t)
}

func TestInstanceGatesWhatIsNoInstance(t *testing.T) {
	// guarded passes each a's id to a module, in which r reads it and s does not.
	guarded := func(module string) string {
		return twoOfA + `
			module "m" { count = 2; source = "./m"; key = count.index; id = t.a[count.index].id }
			resource "t" "b" { count = 2; in = module.m[count.index].out }
			-- m/main.tf --
			variable "key" {}
			resource "t" "s" {}
		` + module
	}
	validated := guarded(`
		variable "id" { validation { condition = var.id != "a[0]#1"; error_message = "Not that one." } }
		resource "t" "r" { in = var.id }
		output "out" { value = t.r.id }`)
	guardedOutput := guarded(`
		variable "id" {}
		output "out" { value = 1; precondition { condition = var.id != "a[0]#1"; error_message = "Not that one." } }`)
	providers := twoOfA + `
		provider "t" { alias = "p0"; host = t.a[0].out }
		provider "t" { alias = "p1"; host = t.a[1].out }
		resource "t" "b0" { provider = t.p0 }
		resource "t" "b1" { provider = t.p1 }`
	secrets := twoOfA + `
		ephemeral "t" "e" { count = 2; in = t.a[count.index].id }
		resource "t" "b" { count = 2; secret = ephemeral.t.e[count.index].id }`
	stories{
		"a provider is not configured from a failed instance": {
			{config: providers, fail: "+a[0]", did: "+a[1] @a[1]#1 +b1", skipped: "+b0:a[0]"},
		},
		"a provider that cannot be configured": {
			{config: providers, fail: "@a[0]#1", anySkips: true, did: "+a[0] +a[1] @a[1]#1 +b1"},
		},
		"an ephemeral instance is not opened from a failed one": {{
			config: secrets, fail: "+a[0]", skipped: "+b[0]:a[0]",
			did: "+a[1] open:ephemeral.e[1] +b[1] close:ephemeral.e[1]", order: "open:ephemeral.e[1] +b[1] close:ephemeral.e[1]",
		}},
		"no ephemeral instance is opened": {
			{config: secrets, fail: "+a[0] +a[1]", did: nothing, skipped: "+b[0]:a[0] +b[1]:a[1]"},
		},
		"an ephemeral instance fails to open": {{
			config: secrets, fail: "open:ephemeral.e[0]", skipped: "+b[0]:ephemeral.e[0]",
			did: "+a[0] +a[1] open:ephemeral.e[1] +b[1] close:ephemeral.e[1]",
		}},
		"an ephemeral instance is closed after its consumer fails": {
			{config: secrets, fail: "+b[0]", order: "open:ephemeral.e[0] close:ephemeral.e[0]"},
		},
		"a precondition does not pass on an unknown": {{
			config: twoOfA + `resource "t" "b" { count = 2; lifecycle { precondition { condition = t.a[count.index].id != ""; error_message = "No." } } }`,
			fail:   "+a[0]", did: "+a[1] +b[1]", skipped: "+b[0]:a[0]", check: checkStatuses("b[0]=StatusUnknown b[1]=StatusPass"),
		}},
		"a failed postcondition": {{
			config: `
				resource "t" "a" { count = 2; lifecycle { postcondition { condition = self.id != "a[0]#1"; error_message = "Not that one." } } }
				resource "t" "b" { count = 2; in = t.a[count.index].id }`,
			applyError: "Not that one.", did: "+a[0] +a[1] +b[1]", skipped: "+b[0]:a[0]",
		}},
		"a check does not pass on a planned value": {
			{config: twoOfA + `
				check "first" { assert { condition = t.a[0].in == local.rev; error_message = "No." } }
				check "second" { assert { condition = t.a[1].in == local.rev; error_message = "No." } }`},
			{set: "rev = 2", fail: "~a[0]", check: checkStatuses("check.first=StatusUnknown check.second=StatusPass")},
		},
		"a skipped check blocks nothing": {{
			config: twoOfA + `
				check "c" {
				  data "t" "d" { in = t.a[0].id }
				  assert { condition = data.t.d.id != ""; error_message = "No." }
				}
				resource "t" "b" { in = t.a[1].id }`,
			fail: "+a[0]", did: "+a[1] +b", check: checkStatuses("check.c=StatusUnknown"),
		}},
		"a validation is skipped for one module instance": {{
			config: validated, fail: "+a[0]", did: "+a[1] +m[0].s +m[1].s +m[1].r +b[1]", skipped: "+m[0].r:a[0] +b[0]:a[0]",
		}},
		"a validation fails for one module instance": {{
			config: validated, applyError: "Not that one.", did: "+a[0] +a[1] +m[0].s +m[1].s +m[1].r +b[1]",
			skipped: "+m[0].r:m[0].var.id +b[0]:m[0].var.id",
		}},
		"a root variable's validation fails": {{
			config: twoOfA + `
				variable "v" { default = "a[0]#1"; validation { condition = var.v != t.a[0].id; error_message = "Not that one." } }
				resource "t" "b" { count = 2; in = count.index == 0 ? var.v : t.a[1].id }`,
			applyError: "Not that one.", did: "+a[0] +a[1] +b[1]", skipped: "+b[0]:var.v",
		}},
		"a variable's conversion fails for one module instance": {{
			config: strings.Replace(guarded(`
				variable "id" { type = number }
				resource "t" "r" { in = var.id }
				output "out" { value = t.r.id }`), "t.a[count.index].id", `replace(t.a[count.index].id, "a[1]#", "")`, 1),
			applyError: "a number is required", did: "+a[0] +a[1] +m[0].s +m[1].s +m[1].r +b[1]", skipped: "+m[0].r:m[0].var.id +b[0]:m[0].var.id",
		}},
		"an error in a module's output": {{
			config: guarded(`
				variable "id" {}
				output "out" { value = tonumber(replace(var.id, "a[1]#", "")) }`),
			applyError: "cannot convert", did: "+a[0] +a[1] +m[0].s +m[1].s +b[1]", skipped: "+b[0]:m[0].output.out",
		}},
		"guards that read what is left out": {
			{config: validated, target: "t.b[1]", did: "+a[1] +m[1].r +b[1]"},
			{config: guardedOutput, exclude: "t.a[0]", did: "+m[0].s +m[1].s -m[1].r ~b[1]"},
		},
		"a provider configured from an ephemeral instance": {
			{
				config: secrets + `
					provider "t" { alias = "inner"; host = ephemeral.t.e[0].id }
					resource "t" "c" { provider = t.inner }`,
				fail: "+a[0]", skipped: "+b[0]:a[0] +c:a[0]", did: "+a[1] open:ephemeral.e[1] +b[1] close:ephemeral.e[1]",
			},
			{order: "open:ephemeral.e[0] @ephemeral.e[0] +c close:ephemeral.e[0]"},
			{destroy: true, fail: "-c", skipped: "-a[0]:c"},
			{destroy: true, order: "open:ephemeral.e[0] @ephemeral.e[0] -c -a[0]"},
		},
		"an output's precondition is skipped": {
			{config: guardedOutput, fail: "+a[0]", did: "+a[1] +m[0].s +m[1].s +b[1]", skipped: "+b[0]:a[0]"},
		},
		"an output's precondition fails": {{
			config: guardedOutput, applyError: "Not that one.", did: "+a[0] +a[1] +m[0].s +m[1].s +b[1]", skipped: "+b[0]:m[0].output.out",
		}},
		"depends_on a module needs its guards": {{
			config: `resource "t" "after" { count = 2; depends_on = [module.m[count.index]] }` + "\n" + guardedOutput, applyError: "Not that one.",
			did: "+a[0] +a[1] +m[0].s +m[1].s +b[1] +after[1]", skipped: "+b[0]:m[0].output.out +after[0]:m[0].output.out",
		}},
		"an error in a local blocks only its readers": {{
			config: twoOfA + `
				locals { bad = tonumber(t.a[0].id) }
				resource "t" "b" { count = 2; in = count.index == 0 ? local.bad : 0 }`,
			applyError: "cannot convert", did: "+a[0] +a[1] +b[1]", skipped: "+b[0]:local.bad",
		}},
		"a module's for_each reads a failed instance": {{
			config: `
				resource "t" "a" { for_each = local.keys }
				module "c" { for_each = t.a; source = "./c"; key = each.key; v = each.value.id }` + passThroughModule,
			fail: "+a[x]", did: "+a[y] +c[y].r +c[y].s", skipped: "+c[x].r:a[x] +c[x].s:a[x]",
		}},
		"root outputs": {
			{
				config: twoOfA + `
					output "first" { value = t.a[0].in }
					output "second" { value = t.a[1].in }
					output "all" { value = t.a[*].out }
					output "constant" { value = local.rev }`,
				fail: "+a[0]", stale: "first all", outputs: map[string]string{"first": "absent", "all": "absent", "second": "1"},
			},
			{},
			{
				set: "rev = 2", fail: "~a[0]", stale: "first all",
				outputs: map[string]string{"first": "1", "second": "2", "all": "[a[0]#1,a[1]#1]", "constant": "2"},
			},
		},
	}.run(t)
}

func TestInstanceEarlyStart(t *testing.T) {
	s := stories{}
	for name, config := range map[string]string{
		"directly": `resource "t" "b" { count = 2; in = t.a[count.index].id }`,
		"through a local": `
			locals { ids = { for i, v in t.a : i => v.id } }
			resource "t" "b" { count = 2; in = local.ids[count.index] }`,
		"through each.value": `resource "t" "b" { for_each = { for i, v in t.a : i => v }; in = each.value.id }`,
		"through a data source": `
			data "t" "d" { count = 2; in = t.a[count.index].id }
			resource "t" "b" { count = 2; in = data.t.d[count.index].in }`,
		"through module outputs": `
			module "c" { count = 2; source = "./c"; key = count.index; v = t.a[count.index].id }
			resource "t" "b" { count = 2; in = flatten([for m in module.c : [m.r == "" ? "" : format("%s", m.v)]])[count.index] }` + passThroughModule,
		"with a keyed depends_on": `resource "t" "b" { count = 2; in = "a[${count.index}]#1"; depends_on = [t.a[count.index]] }`,
	} {
		s[name] = []runStep{{
			config: twoOfA + config, waits: map[string]string{"+a[0]": "+b[1]"}, order: "+a[1] +b[1] +a[0] +b[0]",
			ins: map[string]string{"b[0]": "a[0]#1", "b[1]": "a[1]#1"},
		}}
	}
	s["inside a module that is not expanded yet"] = []runStep{{
		config: twoOfA + `
			module "m" { for_each = { for i, v in t.a : i => v }; source = "./m"; key = each.key; a = each.value }
			-- m/main.tf --
			variable "key" {}
			variable "a" { type = object({ id = string, more = optional(string, "default") }); sensitive = true }
			resource "t" "b" {
			  count = 1
			  in    = [var.a, path.module != ""]
			  provisioner "shell" { command = self.id }
			  lifecycle {
			    replace_on_change = var.a.id
			    postcondition { condition = self.id != ""; error_message = "No." }
			  }
			}`,
		waits: map[string]string{"+a[0]": "!m[1].b[0]#1"}, order: "+m[1].b[0] +a[0] +m[0].b[0]",
		ins:   map[string]string{"m[1].b[0]": "[{id:a[1]#1,more:default},true]"},
		check: checkStatuses("m[0].b[0]=StatusPass m[1].b[0]=StatusPass"),
	}, {planned: nothing}}
	s["not ahead of a guard"] = []runStep{{
		config: twoOfA + `
			module "m" { count = 2; source = "./m"; key = count.index; id = t.a[count.index].id }
			-- m/main.tf --
			variable "key" {}
			variable "id" { validation { condition = var.id != "a[1]#1"; error_message = "Not that one." } }
			resource "t" "b" { in = var.id }`,
		waits: map[string]string{"+a[0]": "+a[1]"}, applyError: "Not that one.", did: "+a[0] +a[1] +m[0].b", skipped: "+m[1].b:m[1].var.id",
	}}
	s["updates"] = []runStep{
		{config: chainConfig},
		{set: "rev = 2", waits: map[string]string{"~a[x]": "~b[y]"}, order: "~a[y] ~b[y] ~a[x] ~b[x]", ins: map[string]string{"b[x]": "a[x]#2"}},
	}
	s["an unchanged instance passes order on"] = []runStep{
		{config: twoOfA + `
			resource "t" "b" { count = 2; in = t.a[count.index].id }
			resource "t" "c" { count = 2; in = [t.b[count.index].id, local.rev] }`},
		{set: "rev = 2", waits: map[string]string{"~a[0]": "~c[1]"}, order: "~a[1] ~c[1] ~a[0] ~c[0]"},
	}
	s["all readers of an impure local see one value"] = []runStep{{
		config: twoOfA + `
			locals { tagged = { token = uuid(), ids = t.a[*].id } }
			resource "t" "b" { count = 2; in = local.tagged.token; note = local.tagged.ids[count.index] }`,
		check: func(e *estate) {
			e.expect("the tokens", e.storedAttr(e.object("b[0]").AttrsJSON, "in"), e.storedAttr(e.object("b[1]").AttrsJSON, "in"))
		},
	}}
	s["one slot is enough"] = []runStep{{config: chainConfig, serial: true, did: "+a[x] +a[y] +b[x] +b[y] +c[x] +c[y]"}}
	s.run(t)
}

func TestInstanceHalting(t *testing.T) {
	const config = `
		resource "t" "first" {}
		resource "t" "a" { count = 2; in = t.first.id }
		resource "t" "b" { in = t.a[1].id }`
	stories{
		"fail-fast": {{
			config: `resource "t" "a" { count = 5 }`, failFast: true, serial: true, anySkips: true, fail: "+a[0] +a[1] +a[2] +a[3] +a[4]",
			check: func(e *estate) {
				e.expect("calls, failures and skips", fmt.Sprint(len(e.cloud.failed), len(e.report.Failed), len(e.report.Skipped)), "1 1 4")
				if slices.ContainsFunc(e.report.Skipped, func(skip SkippedChange) bool { return len(skip.Because) > 0 }) {
					e.t.Errorf("a change that was not started has a cause: %v", e.skips())
				}
			},
		}},
		"an interrupt": {
			{config: config, stopAt: "+first", applyError: "halted", did: "+first", anySkips: true, check: func(e *estate) {
				e.expectWords("not started", e.skips(), "+a[0]: +a[1]: +b:")
				e.expect("failed", fmt.Sprint(e.report.Failed), "[]")
			}},
			{did: "+a[0] +a[1] +b"},
		},
		"an interrupt closes what is open": {{
			config: `
				ephemeral "t" "e" {}
				resource "t" "a" { secret = ephemeral.t.e.id }
				resource "t" "b" { in = t.a.id; secret = ephemeral.t.e.id }`,
			stopAt: "+a", applyError: "halted", anySkips: true, did: "open:ephemeral.e +a close:ephemeral.e",
		}},
	}.run(t)
}

func TestInstanceDataReads(t *testing.T) {
	const config = `
		resource "t" "a" { for_each = local.keys; in = each.key == "x" ? local.rev : 0 }
		locals { names = { for k, v in t.a : k => v.name } }
		resource "t" "b" { for_each = local.keys; pin = data.t.d[each.key].id }
	`
	with := func(body string) string { return config + `data "t" "d" { for_each = local.keys; ` + body + " }" }
	stories{
		"a new key defers only its own read": {
			{config: with(`in = t.a[each.key].name`)},
			{set: `keys = toset(["x", "y", "z"])`, planned: "+a[z] <data.d[z] +b[z]", order: "+a[z] <data.d[z] +b[z]"},
			{set: "rev = 2", planned: "~a[x] <data.d[x] -+b[x]"},
		},
		"a change behind an unchanged sibling defers no read": {
			{config: `
				resource "t" "a" { count = 2; in = count.index == 0 ? local.rev : t.a[0].id }
				data "t" "d" { in = t.a[1].id }`},
			{set: "rev = 2", planned: "~a[0]"},
		},
		"a keyed depends_on": {
			{config: with(`depends_on = [t.a[each.key]]`)},
			{set: "rev = 2", planned: "~a[x] <data.d[x] -+b[x]"},
		},
		"a barrier defers them all": {
			{config: with(`depends_on = [t.a]`)},
			{set: "rev = 2", planned: "~a[x] <data.d[x] <data.d[y] -+b[x] -+b[y]"},
		},
		"a local still forces the read into the plan": {
			{config: with(`in = local.names[each.key]`), planned: "+a[x] +a[y] +b[x] +b[y]"},
		},
		"a barrier waits for a removed key": {
			{config: config + `data "t" "d" { for_each = toset(["x", "y"]); depends_on = [t.a] }`},
			{set: `keys = toset(["x"])`, planned: "-a[y] -b[y] <data.d[x] <data.d[y] -+b[x]", order: "-a[y] <data.d[x]"},
		},
		"a read behind a deferred one is not later than in stock": {
			{config: with(`in = data.t.first[each.key].name`) + "\n" + `data "t" "first" { for_each = local.keys; in = t.a[each.key].name; lifecycle { postcondition { condition = self.id != ""; error_message = "No." } } }`},
			{set: "rev = 2", planned: "~a[x] <data.first[x]"},
		},
		"a condition defers it through a local": {
			{config: with(`in = local.names[each.key]; lifecycle { postcondition { condition = self.id != ""; error_message = "No." } }`)},
			{set: "rev = 2", planned: "~a[x] <data.d[x] -+b[x]"},
		},
		"a module's depends_on": {
			{config: `
				resource "t" "a" { for_each = local.keys; in = each.key == "x" ? local.rev : 0 }
				module "m" { for_each = local.keys; source = "./m"; key = each.key; depends_on = [t.a[each.key]] }
				-- m/main.tf --
				variable "key" {}
				data "t" "d" {}`},
			{set: "rev = 2", planned: "~a[x] <m[x].data.d"},
		},
	}.run(t)
}

func TestInstanceModes(t *testing.T) {
	stories{
		"per resource, a failure stops every dependent": {{
			config: chainConfig, perResource: true, fail: "+a[x]", did: "+a[y]",
			skipped: "+b[x]:a[x] +b[y]:a[x] +c[x]:a[x] +c[y]:a[x]",
		}},
		"per resource, options take whole resources": {
			{config: chainConfig, perResource: true, exclude: `t.a["x"]`, did: "+a[y]"},
			{perResource: true, target: `t.b["y"]`, did: "+a[x] +b[y]"},
			{},
			{perResource: true, destroy: true, target: `t.b["y"]`, did: "-b[y] -c[x] -c[y]"},
		},
		"per resource, a failed destroy keeps every dependency": {
			{config: chainConfig},
			{perResource: true, destroy: true, fail: "-b[x]", did: "-c[x] -c[y] -b[y]", skipped: "-a[x]:b[x] -a[y]:b[x]"},
		},
		"per resource, a changed object loses its record": {
			{config: chainConfig},
			{set: "rev = 2", perResource: true, records: map[string]string{"b[x]": "unknown", "c[x]": "b[x]"}},
		},
		"without a mode there is no table and no record": {{
			config: chainConfig, stock: true, fail: "+a[x]", did: "+a[y]", records: map[string]string{"a[y]": "unknown"},
			check: func(e *estate) { e.expect("has a table", fmt.Sprint(e.plan.InstanceDeps != nil), "false") },
		}},
		"without a mode replace_on_change is refused": {
			{config: `resource "t" "a" { lifecycle { replace_on_change = 1 } }`, stock: true, planError: "Unsupported lifecycle argument"},
		},
		"without a mode replace_dependents is refused": {
			{config: `resource "t" "a" { lifecycle { replace_dependents = all } }`, stock: true, planError: "Unsupported lifecycle argument"},
		},
	}.run(t)
}

func TestInstanceOverriddenModule(t *testing.T) {
	newEstate(t, false).play(runStep{
		config: twoOfA + `
			module "c" { count = 2; source = "./c"; key = count.index; depends_on = [t.a[count.index]] }
			resource "t" "b" { count = 2; in = module.c[count.index].r }` + passThroughModule,
		overridden: "module.c", needs: map[string]string{"b[0]": "a[0]"}, fail: "+a[0]", did: "+a[1] +b[1]", skipped: "+b[0]:a[0]",
	})
}

func TestInstanceStateIsStocksButForTheRecord(t *testing.T) {
	const config = twoOfA + `
		data "t" "d" { count = 2; in = t.a[count.index].id }
		module "c" { count = 2; source = "./c"; key = count.index; v = data.t.d[count.index].id }
		resource "t" "b" { count = 2; in = module.c[count.index].r; lifecycle { create_before_destroy = true } }
		output "o" { value = t.b[*].id }` + passThroughModule
	ours, stock := newEstate(t, false), newEstate(t, false)
	for _, step := range []runStep{{config: config}, {set: "rev = 2"}} {
		ours.play(step)
		step.stock = true
		stock.play(step)
		writtenByStock(ours)
		ours.expect("the state", ours.stateText(ours.state), stock.stateText(stock.state))
	}
}
