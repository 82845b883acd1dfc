package provenance

import (
	"slices"
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/hashicorp/terraform/internal/addrs"
	"github.com/hashicorp/terraform/internal/configs/configschema"
	"github.com/hashicorp/terraform/internal/instancedeps"
)

// testLocals are the locals that the tables refer to.
var testLocals = map[string]string{
	"ids":     `{ for k, v in t.m : k => v.id }`,
	"tried":   `{ for k, v in t.m : k => try(v.id, null) }`,
	"joined":  `concat(t.a[*].id, t.b[*].id)`,
	"later":   `t.solo[0].id != ""`,
	"nodes":   `[for v in t.a : v.doc]`,
	"hiding":  `join(",", [for host in t.b[0].list : "${var.hidden}@${host}"])`,
	"secrets": `sensitive(local.ids)`,
	"disks":   `{ for k, v in t.m : k => { id = v.id, size = 10 } }`,
	"fragile": `[t.a[0].id, tonumber(t.b[0].id)]`,

	"number":   `number <- try(t.a[0].id, null)`,
	"strings":  `map(string) <- { x = t.a[0].doc, y = t.a[1].doc }`,
	"anything": `map(any) <- { x = 1, y = t.a[1].doc }`,
	"asGiven":  `object({ x = any, y = any }) <- { x = 1, y = t.a[1].doc }`,
	"partly":   `map(object({ n = number, v = any })) <- { x = { n = 1, v = 1 }, y = { n = t.a[1].doc, v = 1, more = t.b[0].doc } }`,
	"records":  `set(object({ name = string, id = string })) <- [{ name = "www", id = t.a[0].id }, { name = "api", id = t.a[1].id }]`,
	"rules":    `set(object({ a = optional(number, 1), name = string })) <- toset([{ a = 5, name = t.a[0].name }, { a = null, name = t.a[1].name }])`,
	"nested":   `map(set(object({ a = optional(number, 9), name = string }))) <- { x = [{ name = t.a[0].name }, { a = 5, name = t.a[1].name }] }`,
}

// table has expressions and what they depend on, as [world.describe] puts it.
type table [][2]string

func (cases table) run(t *testing.T, changing ...string) {
	for _, c := range cases {
		w := newWorld(plannedObjects(), testLocals, changing...)
		if w.evaluate(parse(c[0])) == cty.NilVal {
			t.Errorf("%s is not valid", c[0])
		} else if got := w.describe(w.analyzer.Expr(parse(c[0]), nil).All()); got != c[1] {
			t.Errorf("%s\n got: %s\nwant: %s", c[0], got, c[1])
		}
	}
}

func TestPicking(t *testing.T) {
	table{
		{`t.a[1].id`, "a[1]"},
		{`t.m["y"].id`, "m[y]"},
		{`t.a[t.b[1].n].id`, "a[1] b[1]<"},
		{`local.ids["z"]`, "m[z]"},
		{`"${t.a[0].id}-${-t.b[1].n}"`, "a[0] b[1]"},
		{`[for i, v in t.a : t.b[0].id][1]`, "a[1]< b[0]"},
		{`[for i, v in [t.a[0].id, t.a[1].id] : t.b[i].id][1]`, "b[1]"},
		{`{ (t.m["x"].name) = t.a[0].id, other = t.a[1].id }["m[x]"]`, "a[0] m[x]<"},
		{`{ for v in t.a : v.n % 2 => v.id... }["0"]`, "a[0] a[2]"},
		{`t.m["x"].n == 0 ? t.a[0].id : t.b[0].id`, "a[0] m[x]<"},
		{`(t.a[1][*].id)[0]`, "a[1]"},
		{`(t.a[*].list[*])[1]`, "a[1]"},
		{`sensitive(t.a[1])[*].id`, "a[1]"},

		// All of a resource is one member, however it is put together.
		{`t.a[*].id`, "a"},
		{`join(",", local.joined)`, "a b"},
		{`[for k, v in t.m : k]`, "m<"},
		{`[for k, v in t.m : k == "x" ? v.id : ""]`, "m< m[x]"},
	}.run(t)
}

func TestDoubt(t *testing.T) {
	table{
		// A choice that is not usable is in doubt, even with one candidate.
		{`local.later ? t.a[0].id : "none"`, "a[0]? solo[0]<"},
		{`local.later ? t.a[0].id : t.b[0].id`, "a[0]? b[0]? solo[0]<"},
		{`[t.a[0].id, "none"][local.later ? 0 : 1]`, "a[0]? solo[0]<"},
		{`element([t.a[0].id], local.later ? 0 : 1)`, "a[0]? solo[0]<"},
		{`lookup({ x = t.a[0].id }, local.later ? "x" : "y", "")`, "a[0]? solo[0]<"},
		{`[for id in [t.a[0].id] : id if local.later]`, "a[0]? solo[0]<"},
		{`matchkeys([t.a[0].id], ["x"], ["x"])`, "a[0]?"},
		{`flatten([sensitive(t.b[0].doc), t.a[*].id])[1]`, "a? b[0]?"},
		{`t.a[var.hidden].id`, "a?"},
		{`t.a[var.fleeting].id`, "a?"},
		{`t.a[try(var.fleeting, 0)].id`, "a?"},
		{`t.a[can(var.fleeting) ? 0 : 1].id`, "a?"},
		{`var.hidden == 1 ? t.a[0].id : "none"`, "a[0]?"},

		// A part of a computed value is sure if nothing else can have given it.
		{`jsondecode(t.a[0].id).port`, "a[0]"},
		{`split(",", t.a[0].id)[0]`, "a[0]"},
		{`lookup(t.a[0].doc, "port", 80)`, "a[0]"},
		{`split(",", "${t.a[0].id},${t.b[0].id}")[0]`, "a[0]? b[0]?"},
		{`jsondecode(jsonencode({ x = t.a[0].id, y = "constant" })).y`, "a[0]?"},
		{`merge(t.a[0].doc, { y = "constant" }).y`, "a[0]?"},
		{`try({ x = t.a[0].id, y = "constant" }, {}).y`, "a[0]?"},
		{`jsonencode({ x = t.a[0].id, y = "constant" })`, "a[0]"},
		{`compact(concat(t.solo[*].id, []))[0]`, "solo[0]"},

		// So is the argument that is tried first.
		{`try(t.a[0].doc.port, 80)`, "a[0]"},
		{`coalesce(t.a[0].id, "none")`, "a[0]"},
		{`try(t.a[0].doc.port, t.b[0].id)`, "a[0]? b[0]?"},
		{`coalesce(t.a[0].id, t.b[0].id)`, "a[0]? b[0]?"},
	}.run(t)
}

func TestSiblingsThatDecideAType(t *testing.T) {
	table{
		{`true ? 8080 : t.b[0].doc`, "b[0]!"},
		{`true ? t.a[0].doc : t.b[0].doc`, "a[0] b[0]!"},
		{`true ? null : t.b[0].doc`, "b[0]!"},
		{`true ? ["x"] : t.b[0].doc`, "b[0]!"},
		{`true ? 1 : try(t.b[0].id, null)`, "b[0]!"},
		{`true ? [] : [try(t.b[0].id, null)]`, "b[0]!"},
		{`true ? 2 : (true ? 1 : t.b[0].doc)`, "b[0]!"},
		{`true ? [1] : [t.none[0].id, t.b[0].doc]`, "b[0]!"},
		{`jsonencode(true ? 8080 : t.b[0].doc)`, "b[0]!"},
		{`(true ? local.nodes : [])[0]`, "a! a[0]"},
		{`tolist([1, t.b[0].doc])[0]`, "b[0]!"},
		{`tomap(t.m)["y"].id`, "m! m[y]"},
		{`concat(tolist([1]), tolist([t.b[0].doc]))[0]`, "b[0]!"},
		{`{ for v in concat(tolist([{ k = "x", n = 1 }]), tolist([{ k = "y", n = t.b[0].doc }])) : v.k => v.n }["x"]`, "b[0]!"},
		{`coalesce(1, t.b[0].doc)`, "b[0]!"},
		{`chunklist([1, t.b[0].doc], 1)[0]`, "b[0]!"},
		{`setproduct([1, t.b[0].doc], ["x"])[0]`, "b[0]!"},
		{`lookup(tomap({ x = t.b[0].doc }), "y", 1)`, "b[0]!"},
		{`local.anything["x"]`, "a[1]!"},
		{`true ? local.number : t.b[0].doc`, "a[0] b[0]!"},

		// A branch that fails gives no type.
		{`true ? 1 : upper(t.b[0].id)`, "b[0]!"},
		{`true ? [t.a[0].doc] : split(",", t.b[0].id)`, "a[0] b[0]!"},
		{`true ? t.a[0].doc : upper(t.b[0].id)`, "a[0] b[0]!"},
		{`true ? 1 : element(local.nodes[*].port, 0)`, "a! a[0]!"},
		{`local.later ? 1 : element(local.nodes[*].port, 0)`, "a! a[0]? solo[0]<"},
		{`t.a[(true ? 1 : "${t.none[0].id}!") == "1" ? 0 : 2].id`, "a[0]"},

		// Nothing converts a string, and a known type is final.
		{`true ? t.a[0].id : t.b[0].doc`, "a[0]"},
		{`true ? try(t.a[0].id, null) : t.b[0].doc`, "a[0]"},
		{`true ? 1 : t.b[0].id`, ""},
		{`true ? 1 : "${t.b[0].tag}!"`, ""},
		{`true ? null : upper(t.b[0].id)`, ""},
		{`tomap({ x = t.a[0].id, y = t.b[0].doc })["x"]`, "a[0]"},
		{`coalesce("x", t.b[0].doc)`, ""},
		{`(true ? local.ids : {})["y"]`, "m[y]"},
		{`(true ? local.tried : {})["y"]`, "m[y]"},
		{`tomap(local.tried)["y"]`, "m[y]"},
		{`true ? 1 : t.a[0 % length(t.b)].doc`, "a[0]!"},

		// These do not unify.
		{`concat([1], [t.b[0].doc])[0]`, ""},
		{`lookup({ x = 1 }, "x", t.b[0].doc)`, ""},
		{`local.strings["x"]`, "a[0]"},
		{`local.asGiven.x`, ""},
		{`local.partly["x"].v`, ""},
	}.run(t)
}

func TestSiblingsThatDecideAMark(t *testing.T) {
	table{
		{`true ? t.a[0].id : local.hiding`, "a[0] b[0]!"},
		{`true ? "x" : (true ? "y" : local.hiding)`, "b[0]!"},
		{`true ? "x" : try("${t.vault[0].password}${t.b[0].tag}", "")`, "b[0]! vault[0]!"},
		{`true ? "x" : try(sensitive(t.b[0].tag), "")`, "b[0]!"},
		{`true ? "x" : try(true ? t.b[0].tag : var.hidden, "")`, "b[0]!"},
		{`true ? "x" : sensitive(tonumber(t.b[0].id))`, "b[0]!"},
		{`coalesce("x", local.hiding)`, "b[0]!"},
		{`coalescelist(["x"], [local.hiding])[0]`, "b[0]!"},
		{`{ for v in toset([{ k = "x", v = "" }, { k = "y", v = local.hiding }]) : v.k => v.v }["x"]`, "b[0]!"},
		{`[local.hiding] == null`, "b[0]<"},
		{`[[local.hiding] == null, t.b[1].id]`, "b[0]! b[1]"},

		// A mark that is there already, or cannot come, is no reason to wait.
		{`true ? "x" : "${var.hidden}${t.b[0].tag}"`, ""},
		{`true ? "x" : "${t.vault[0].id}:5432"`, ""},
		{`true ? sensitive("x") : local.hiding`, ""},
		{`true ? "x" : t.m[nonsensitive(keys(local.secrets))[0]].id`, ""},
		{`coalescelist(["x", nonsensitive(local.secrets["x"])])[0]`, ""},
		{`element(["x", local.hiding], 0)`, ""},
	}.run(t)
}

func TestSiblingsThatDecideATry(t *testing.T) {
	table{
		{`try(element(local.nodes[*].port, 0), 80)`, "a! a[0]"},
		{`try([for v in local.nodes : v["port"]][0], 80)`, "a! a[0]"},
		{`can(element(local.nodes[*].port, 0))`, "a! a[0]"},
		{`try([1, tonumber(t.b[0].id)][0], t.a[0].id)`, "a[0]? b[0]!"},
		{`try([1, local.ids[t.b[0].id]][0], 2)`, "b[0]!"},
		{`try([1, t.b[0].doc + 1][0], 2)`, "b[0]!"},
		{`try([1, length(t.b[0].list)][0], 2)`, "b[0]!"},
		{`try([1, [for v in t.b[0].list : v]][0], 2)`, "b[0]!"},
		{`try([1, local.later ? 1 : 2][0], 2)`, "solo[0]!"},
		{`try([for v in t.a : "${v.id}!"][0], "")`, "a! a[0]"},
		{`try(true ? "x" : t.b[0].doc, "y")`, "b[0]!"},
		{`try(tomap({ x = "x", y = t.b[0].doc })["x"], "y")`, "b[0]!"},
		{`try(lookup(tomap({ x = "x" }), "x", t.b[0].doc), "y")`, "b[0]!"},
		{`try([1, try(t.b[0].doc.port)][0], 2)`, "b[0]!"},

		// Neither what cannot fail counts, nor what fails elsewhere.
		{`try(t.a[1].id, null)`, "a[1]"},
		{`try(t.a[1].id, t.b[0].id)`, "a[1]"},
		{`try(local.ids["y"], t.b[0].id)`, "m[y]"},
		{`try(element(t.a[*].id, 1), t.b[0].id)`, "a[1]"},
		{`try([for v in t.a : upper("${v.tag}!")][0], t.b[0].id)`, "a[0]"},
		{`try(local.fragile[0], t.b[1].id)`, "a[0]"},
		{`try(true ? "x" : upper(t.b[0].id), "y")`, ""},
		{`try([1, try(t.b[0].doc.port, 0)][0], 2)`, ""},
		{`try(t.a[0].doc.port, 80, t.b[0].id)`, "a[0]"},
		{`try(t.none[0].id, t.b[0].id, "")`, "b[0]"},
		{`try(t.a[0].missing, t.b[0].id)`, "a[0]< b[0]"},

		// try hides all of a value that is partly unknown.
		{`try(t.a[*].id, [])[0]`, "a?"},
	}.run(t)
}

func TestFiltersAndPendingChanges(t *testing.T) {
	table{
		{`[for v in t.a : v.id if v.n == 2]`, "a[1]! a[2]"},
		{`[for v in t.a : v.id if v.n == 2][0]`, "a[1]! a[2]"},
		{`[for v in t.a : v.id if v.n == 7]`, "a[1]!"},
		{`[for v in t.a : v.id if [false, false, true][v.n]]`, "a[1]! a[2]"},
		{`[for v in [for v in t.a : v if v.n == 2] : v.id]`, "a[1]! a[2]"},
		{`concat([for v in t.a : v.id if v.n == 7], t.b[*].id)[0]`, "a[1]! b[0]"},
		{`zipmap(["x"], [for v in t.a : v.id if v.n == 2])["x"]`, "a[1]! a[2]"},
		{`lookup({ for v in t.a : v.name => v.id if v.n == 2 }, "a[1]", "")`, "a[1]!"},
		{`lookup({ for v in t.a : v.n => v.id }, "7", "")`, "a[1]!"},
		{`{ for v in t.a : v.n % 2 => v.id... }["0"]`, "a[0] a[1]! a[2]"},
		{`merge({ "a[1]" = t.b[0].id }, { for v in t.a : v.name => v.id if v.n == 2 })["a[1]"]`, "a[1]! b[0]"},
		{`compact([for v in t.a : v.n == 2 ? v.name : ""])`, "a[1]! a[2]"},
		{`[for n in toset(t.a[*].n) : n][2]`, "a[1]! a[2]"},
		{`tolist(toset(t.a[*].n))[2]`, "a[1]! a[2]"},
		{`"%{ for v in t.a }%{ if v.n == 2 }${v.id}%{ endif }%{ endfor }"`, "a[1]! a[2]"},
		{`[length([for v in t.a : v if v.n < 2]), t.a[0].id]`, "a[0] a[1]!"},

		// These do not read what changes, or pick by key.
		{`[for v in t.a : v.id if v.name == "a[2]"]`, "a[2]"},
		{`[for i, v in t.a : v.id if i == 2]`, "a[2]"},
		{`{ for v in t.a : v.name => v.id if v.n == 2 }["a[2]"]`, "a[2]"},
		{`values({ for v in toset([for v in t.a : { n = v.n, name = v.name }]) : v.name => v })[2]`, "a[2]"},
		{`[for v in t.a : v.id if v.n >= 0][2]`, "a[2]"},
	}.run(t, "a[1].n")
}

func TestQuestionsAboutShape(t *testing.T) {
	table{
		// Alone, a question asks for order.
		{`length(t.a)`, "a<"},
		{`contains(keys(t.m), "x")`, "m<"},
		{`local.ids != {}`, "m<"},
		{`local.ids == null`, "m<"},
		{`[for v in t.a : "${v.id}${length(t.b)}"]`, "a b<"},
		{`[length(t.b), t.a[1].id]`, "a[1] b<"},
		{`[length(local.joined), t.solo[0].id]`, "a< b< solo[0]"},
		{`[length([for v in t.a : "${v.id}${t.solo[0].id}"]), t.solo[0].id]`, "a< solo[0]"},
		{`[length(t.a), true ? 1 : t.a[0].doc]`, "a< a[0]!"},

		// Beside a pick it adds nothing.
		{`t.a[4 % length(t.a)].id`, "a[1]"},
		{`local.joined[4 % length(local.joined)]`, "b[1]"},
		{`contains(keys(t.m), "x") ? t.m["x"].id : null`, "m[x]"},
		{`contains(keys(merge(local.ids, { for i, v in t.a : i => v.id })), "0") ? t.a[0].id : null`, "a[0]"},
		{`[index(keys(t.m), "y"), t.m["y"].id]`, "m[y]"},
		{`local.ids != {} ? local.ids["x"] : null`, "m[x]"},
		{`[] == t.a[*].id ? null : t.a[1].id`, "a[1]"},
		{`local.ids == null ? null : local.ids["x"]`, "m[x]"},
		{`local.disks != null ? local.disks["x"].size : null`, "m[x]<"},
		{`[for l in [[{ id = t.a[0].id, n = 1 }]] : l[length(l) - 1].n][0]`, ""},
		{`[for l in [[{ id = t.a[0].id, n = 1 }]] : concat([0, 0], [l[length(l) - 1].n])][0]`, ""},
		{`[for l in [[{ id = t.a[0].id, n = 1 }]] : reverse(l)[length(l) - 1].n][0]`, ""},
		{`[for l in [[{ id = t.a[0].id, n = 1 }]] : [{ n = 1 }][length(l) - 1].n][0]`, "a[0]<"},
		{`keys(t.m) == ["x"] ? null : t.m["x"].id`, "m[x]"},
		{`[alltrue([for k, d in local.disks : length(k) < 9 && d.size > 0]), local.disks["x"].id]`, "m[x]"},
		{`[anytrue([for k, v in t.m : k == "q"]), t.m["x"].id]`, "m[x]"},
		{`[[for i in [0, 1, 2] : t.a[i].id if i < length(local.joined)], 1]`, "a"},

		// These read values.
		{`keys({ for i in [0, 1] : t.a[i].name => 1 })[1]`, "a[1]"},
		{`contains(values(local.ids), "x") ? t.m["x"].id : null`, "m< m[x]?"},
		{`[alltrue([for d in local.disks : d.id != ""]), t.m["x"].id]`, "m m[x]"},
		{`[local.ids == { x = "" }, t.m["x"].id]`, "m m[x]"},
		{`[length(toset(t.a[*].id)), t.a[0].id]`, "a a[0]"},

		// A template drops what prints nothing.
		{`"%{ for k, v in t.m }\n%{ if k != "y" }${v.id}%{ endif }%{ endfor }"`, "m[x] m[z]"},
		{`"%{ for k, v in t.m }%{ if k == "q" }${v.id}%{ endif }%{ endfor }"`, ""},
		{`"%{ for k, v in t.m }${k}=%{ if k == "y" }${v.id}%{ endif }%{ endfor }"`, "m[y]"},
		{`"%{ for k, v in t.m }${k}%{ endfor }"`, "m<"},
		{`"%{ for v in t.a }${v.id}%{ endfor }"`, "a"},
	}.run(t)
}

func TestSetsAndSensitiveCollections(t *testing.T) {
	table{
		// A known attribute tells elements apart, though their order is open.
		{`{ for r in local.records : r.name => r }["www"].id`, "a[0]"},
		{`{ for r in flatten([for r in local.records : [r]]) : r.name => r.id }["api"]`, "a[1]"},
		{`[for r in local.records : r.id if r.name == "api"]`, "a[1]"},
		{`[for r in local.records : r.id][0]`, "a[0]? a[1]?"},
		{`(local.records[*].id)[0]`, "a[0]? a[1]?"},
		{`concat([for r in local.records : r.id], [])[0]`, "a[0]? a[1]?"},
		{`tolist([for r in local.records : r.id])[0]`, "a[0]? a[1]?"},
		{`slice([for r in local.records : r.id], 0, 1)`, "a[0]? a[1]?"},
		{`{ for r in local.records : "k" => r.id... }["k"][0]`, "a[0]? a[1]?"},
		{`{ for i, id in [for r in local.records : r.id] : i => id }["0"]`, "a[0]? a[1]?"},
		{`[for id in toset(t.a[*].id) : id]`, "a"},

		// A default moves an element.
		{`tolist(local.rules)[0].name`, "a[1]"},
		{`{ for r in local.rules : r.name => r }["a[0]"]`, "a[0]"},
		{`tolist(local.nested["x"])[0].name`, "a[1]"},

		// A public key picks from a sensitive map. Its own keys and order pick nothing.
		{`local.secrets["y"]`, "m[y]"},
		{`{ for k, v in local.secrets : k => upper(v) }["y"]`, "m[y]"},
		{`merge(local.secrets, {})["y"]`, "m[y]"},
		{`tolist(nonsensitive(toset(keys(local.secrets))))[1]`, "m[y]<"},
		{`[for k in sensitive(["x"]) : t.m[k].id]`, "m?"},
		{`[for k, v in local.secrets : v if k == "x"]`, "m?"},
		{`{ for v in t.a : sensitive(v.name) => v.id }["a[0]"]`, "a?"},
		{`tolist(toset(sensitive(t.a[*].name)))[0]`, "a?"},
		{`sort(sensitive(t.a[*].name))[0]`, "a?"},
		{`[for v in sensitive([1]) : issensitive(v) ? t.a[0].id : t.b[0].id]`, "a[0]? b[0]?"},
	}.run(t)
}

func TestFilesAreReadNoSoonerThanInStock(t *testing.T) {
	for _, c := range []struct {
		src, want   string
		later, read bool
	}{
		{src: `t.m[file("y")].id`, want: "m[y]", read: true},
		{src: `try(t.none[0].id, t.m[file("y")].id)`, want: "m[y]", read: true},
		{src: `t.m[file("y")].id`, want: "m?", later: true},
		{src: `[for k in ["y"] : t.m[file(k)].id][0]`, want: "m?", later: true},
		{src: `try(file("y"), t.a[0].id)`, want: "a[0]?", later: true},
		{src: `try(t.a[0].id, t.m[file("y")].id)`, want: "a[0]"},
		{src: `try(t.a[0].doc.port, t.m[file("y")].id)`, want: "a[0]? m?"},
		{src: `[for v in t.a[0].list : t.m[file("y")].id]`, want: "a[0] m?"},
		{src: `[for v in [1] : t.m[file("y")].id if local.later]`, want: "m? solo[0]<"},
	} {
		w := newWorld(plannedObjects(), testLocals)
		a := w.analyzer
		if c.later {
			a = a.Later()
		}
		v := a.Expr(parse(c.src), nil)
		v.Real()
		if got := w.describe(v.All()); got != c.want || (w.filesRead > 0) != c.read {
			t.Errorf("%s (later: %t) depends on %q and read %d files", c.src, c.later, got, w.filesRead)
		}
	}
}

func TestEach(t *testing.T) {
	for _, c := range []struct{ forEach, key, reads, want string }{
		{`t.m`, "y", `1`, "m[y]<"},
		{`{ web = { network = t.a[0].id, server = t.b[0].id } }`, "web", `each.value.network`, "a[0]"},
		{`{ for i, v in [{ network = t.a[0].id, server = t.b[0].id }] : i => v }`, "0", `each.value.server`, "b[0]"},
		{`{ for v in t.a : v.name => t.b[0].id }`, "a[1]", `1`, "a[1]<"},
		{`{ for pair in setproduct(t.a[*].id, ["p"]) : "k" => pair... }`, "k", `1`, "a[0]< a[1]< a[2]<"},
		{`toset([for v in t.a : v.name])`, "a[2]", `1`, "a[2]<"},
		{`nonsensitive(toset(keys(local.secrets)))`, "y", `local.secrets[each.key]`, "m[y]"},
	} {
		w := newWorld(plannedObjects(), testLocals)
		all, ok := w.analyzer.Expr(parse(c.forEach), nil).Each()
		if !ok || all[c.key] == nil {
			t.Errorf("%s has no key %q", c.forEach, c.key)
			continue
		}
		read := w.analyzer.Expr(parse(c.reads), new(Bindings).Bind("each", all[c.key]))
		if got := w.describe(Union(all[c.key].Existence(), read.All())); got != c.want {
			t.Errorf("%s, reading %s\n got: %s\nwant: %s", c.forEach, c.reads, got, c.want)
		}
	}
}

func TestSchemaMayMarkAnUnknownObject(t *testing.T) {
	login := cty.UnknownVal(cty.List(cty.Object(map[string]cty.Type{"password": cty.String})))
	object := cty.ObjectVal(map[string]cty.Value{"id": cty.UnknownVal(cty.String), "logins": login})
	db := Instance(instancedeps.Addr{Kind: instancedeps.Instance, Name: "db"}, &Family{Size: 1}).As(object).NotingMarks(true)
	for src, want := range map[string]string{`true ? "x" : db.logins[0].password`: "db!", `true ? "x" : db.id`: ""} {
		w := newWorld(nil, nil)
		if got := w.describe(w.analyzer.Expr(parse(src), new(Bindings).Bind("db", db)).All()); got != want {
			t.Errorf("%s\n got: %s\nwant: %s", src, got, want)
		}
	}
}

func TestArgumentsAnswerTheQuestionOfACall(t *testing.T) {
	for argument, want := range map[string]string{`t.a[1].id`: "", `t.a[*].id`: "a<", `t.b[1].id`: "a<", `length(t.a)`: "a<"} {
		w := newWorld(plannedObjects(), nil)
		count, picks := w.analyzer.Expr(parse(`length(t.a)`), nil).All(), w.analyzer.Expr(parse(argument), nil).All()
		if got := w.describe(w.shared.Answerer(picks)(count)); got != want {
			t.Errorf("%s\n got: %s\nwant: %s", argument, got, want)
		}
	}
}

func TestBodies(t *testing.T) {
	attributes := map[string]*configschema.Attribute{"to": {Type: cty.String, Optional: true}}
	schema := &configschema.Block{Attributes: attributes, BlockTypes: map[string]*configschema.NestedBlock{
		"rule": {Nesting: configschema.NestingList, Block: configschema.Block{Attributes: attributes}},
	}}
	dynamic := func(forEach, content string) string {
		return "dynamic \"rule\" {\nfor_each = " + forEach + "\n" + content + "\n}"
	}
	for src, want := range map[string]string{
		"to = t.a[0].id\nrule { to = t.b[1].id }":                         "a[0] b[1]",
		dynamic(`[0, 2]`, `content { to = t.a[rule.value].id }`):          "a[0] a[2]",
		dynamic(`[]`, `content { to = t.a[0].id }`):                       "",
		dynamic(`slice(t.a, 1, 2)`, `content { to = "x" }`):               "a[1]<",
		dynamic(`t.b[0].list`, `content { to = t.a[rule.key].id }`):       "a? b[0]<",
		dynamic(`local.records`, `content { to = rule.value.name }`):      "",
		dynamic(`[0]`, "content {}\ncontent { to = t.a[rule.value].id }"): "a?",
	} {
		file, diags := hclsyntax.ParseConfig([]byte(src), "test.tf", hcl.InitialPos)
		if diags.HasErrors() {
			t.Fatal(diags)
		}
		w := newWorld(plannedObjects(), testLocals)
		if got := w.describe(w.analyzer.Body(NewBody(file.Body, schema), nil)); got != want {
			t.Errorf("%s\n got: %s\nwant: %s", src, got, want)
		}
	}
}

func TestOnlyValuesReplace(t *testing.T) {
	w := newWorld(plannedObjects(), testLocals, "a[1].n")
	src := `[t.m[*], true ? 1 : t.b[0].doc, [for v in t.a : v if v.n == 7], length(t.solo), t.vault[0].name]`
	var got []string
	for _, source := range w.shared.Attributes(w.analyzer.Expr(parse(src), nil).All()) {
		if source.Role == instancedeps.Argument {
			got = append(got, source.On.Name+strings.Repeat(".", len(source.Path)))
		} else {
			t.Errorf("%s is listed in the role %d", source.On, source.Role)
		}
	}
	if want := []string{"m[x]", "m[y]", "m[z]", "vault[0]."}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

type panickingEnv struct{ *world }

func (panickingEnv) Resolve(addrs.Referenceable) *Value { panic("a bug") }

func TestPanicWidensARunAndFailsATest(t *testing.T) {
	analyse := func() *Value { return NewAnalyzer(&Shared{}, panickingEnv{}).Expr(parse(`try(t.a[0].id, null)`), nil) }
	func() {
		defer func() {
			if recover() == nil {
				t.Error("the panic did not reach the test")
			}
		}()
		analyse()
	}()

	failOnPanic = false
	defer func() { failOnPanic = true }()
	v := analyse()
	if !v.All().As(instancedeps.Order).IsUnbounded() || v.Real().IsKnown() {
		t.Error("the value is neither unbounded nor unknown")
	}
}
