package terraform

import (
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"pgregory.net/rapid"

	"github.com/hashicorp/terraform/internal/lang"
)

// The expressions in this file read another block through these words:
//
//	N, M       the position that the link aims at, and the one after it
//	ALL, ONE   the list of the block's ids, and the id at N by a direct reference
//	MAP        the ids under the keys "n0", "n1" and so on
//	OBJS, OBJ  the list of the block's objects, and the one at N
//	HERE, POS  the block and the position of the instance that reads
//	DIR        the folder in which the provider writes files

// modelForm is one way to write a link: an expression that gives a list of ids.
type modelForm struct {
	expr string
	kind modelPick
	// wide is the stated reason for which Strand may depend on all of the block.
	wide string
}

// modelPick says which instances a form depends on.
type modelPick int

const (
	modelTakesOne modelPick = iota // the id at N
	modelTakesAll
	modelByKey       // the id at the position that N's rev gives
	modelByCondition // the id at M, if N's rev is even
	modelByFilter    // the ids of all whose rev is even
	modelTakesNone   // it passes over an id, beside what it picks
)

var modelForms = []modelForm{
	{expr: "[ONE]"},
	{expr: "[element(ALL, N + length(ALL))]"},
	{expr: "[ALL[N]]"},
	{expr: `[try(ALL[99], ONE, "")]`},
	{expr: "[element(coalescelist([], ALL), N)]"},
	{expr: `[lookup(zipmap([for i, id in ALL : "n${i}"], ALL), "n${N}", "")]`},
	{expr: `[N >= 0 ? ONE : ALL[0]]`},
	{expr: "slice(concat(ALL, ALL), N, N + 1)"},
	{expr: "[for i, id in flatten([[], ALL]) : id if i == N]"},
	{expr: `[merge({ x = ALL[0] }, { x = reverse(ALL)[length(ALL) - 1 - N] }).x]`},
	{expr: `[try(test_thing.off[0].id, module.off[0].id, ONE)]`},
	{expr: `[concat(test_thing.off[*].id, ALL)[N % length(concat(module.off[*].id, ALL))]]`},
	{expr: `[contains(keys(MAP), "n${N}") ? MAP["n${N}"] : ""]`},
	{expr: `[ALL[index(keys(MAP), "n${N}")]]`},
	{expr: `[MAP != {} ? MAP["n${N}"] : ""]`},
	{expr: `["%{for i, id in ALL}%{if i == N}${id}%{endif}%{endfor}"]`},
	{expr: `[can(ALL[99]) ? "" : ONE]`},

	{expr: "ALL", kind: modelTakesAll},
	{expr: `split(",", join(",", ALL))`, kind: modelTakesAll},
	{expr: "[ALL[OBJ.rev % length(ALL)]]", kind: modelByKey},
	{expr: "(OBJ.rev % 2 == 0 ? [ALL[M]] : [])", kind: modelByCondition},
	{expr: "[for x in OBJS : x.id if x.rev % 2 == 0]", kind: modelByFilter},
	{expr: "[for i, id in ALL : id if OBJS[i].rev % 2 == 0]", kind: modelByFilter},
	{expr: `flatten([for disks in [{ x = { id = ONE, size = 1 } }] : disks != null && disks.x.size > 0 ? [] : [""]])`, kind: modelTakesNone},

	{expr: `[one([for pair in setproduct(ALL, ["a"]) : pair[0] if false]) == null ? values({ a = ONE })[0] : ""]`, wide: "a length without a pick"},
	{expr: "[element(try(ALL, []), N)]", wide: "a collection unknown as a whole"},
	{expr: "[compact(ALL)[N]]", wide: "a filter unknown at plan time"},
	{expr: "[ALL[var.hidden + N]]", wide: "a sensitive key"},
	{expr: "[ALL[length(OBJ.id) > 0 ? N : M]]", wide: "a key unknown at plan time"},
}

// picks returns the positions in a block whose ids the form takes when it aims at
// n, and those that it only reads to decide on them.
func (f modelForm) picks(b modelBlock, n int) (takes, reads []int) {
	if n < 0 {
		return nil, nil
	}
	for k := range b.size {
		even := b.rev[k]%2 == 0
		switch {
		case f.kind == modelTakesAll,
			f.kind == modelTakesOne && k == n,
			f.kind == modelByKey && k == b.rev[n]%b.size,
			f.kind == modelByCondition && k == (n+1)%b.size && b.rev[n]%2 == 0,
			f.kind == modelByFilter && even:
			takes = append(takes, k)
		case f.kind == modelByFilter && b.revised[k],
			(f.kind == modelByKey || f.kind == modelByCondition) && k == n:
			reads = append(reads, k)
		}
	}
	return takes, reads
}

// modelRoutes are the ways by which a list of ids reaches an instance unchanged.
// "each" is a part of each.value, and those in modelRelays are modules.
var modelRoutes = []string{"", "local", "list", "each", "objects", "set", "secret", "deep"}

// modelRelays are modules whose output "out" is the list ALL. Each has the
// expression to call it with, and its source.
var modelRelays = map[string]struct{ in, source string }{
	"list": {"ALL", `
variable "in" { type = list(string) }
output "out" { value = var.in }`},
	"deep": {"ALL", `
variable "in" {}
module "list" {
  source = "../list"
  in     = var.in
}
output "out" { value = module.list.out }`},
	"objects": {`{ for i, id in ALL : "n${i}" => { id = id } }`, `
variable "in" {
  type = map(object({ id = string, size = optional(number, 10) }))
  validation {
    condition     = alltrue([for name, disk in var.in : length(name) < 9 && disk.size > 0])
    error_message = "A disk needs a short name and a size."
  }
}
output "out" { value = [for disk in var.in : disk.id] }`},
	// The default sorts the element without a priority before the others.
	"set": {`toset([for i, id in ALL : { a_priority = i == 1 ? null : 5, name = "n${i}", ref = id }])`, `
variable "in" { type = set(object({ a_priority = optional(number, 1), name = string, ref = string })) }
output "out" { value = values({ for rule in var.in : rule.name => rule.ref }) }`},
	"secret": {`{ for i, id in ALL : "n${i}" => id }`, `
variable "in" {
  type      = map(string)
  sensitive = true
}
output "out" { value = [for name in nonsensitive(keys(var.in)) : nonsensitive(var.in[name])] }`},
}

// modelCommands are for provisioners. See [modelWorld.wrote] for the files.
var modelCommands = []string{
	`var.yes ? self.id : ONE`,
	`"${self.name} ${ONE}"`,
	`file("DIR/${OBJ.name}")`,
	`file("DIR/HERE.${POS}")`,
	`fileexists("DIR/${OBJ.name}.ready") ? "join" : "found"`,
}

// modelDocuments are the values of the argument "input". Siblings take different
// ones from a row, so that their types differ.
var modelDocuments = []string{
	`[8080, "http", 443]`,
	`[{ port = 8080 }, { port = "http" }, { port = 443 }]`,
	`[{ port = 8080 }, { socket = "s" }, { port = 443 }]`,
	`[["a", "b"], [1], ["c"]]`,
}

// modelNote is an expression over the documents of another block, in which a
// sibling can decide a type, a mark or the outcome of a try.
type modelNote struct {
	// list gives the documents, and expr reads that list as DOCS.
	list, expr string
	// local puts the list into a local value.
	local bool
}

var (
	// modelReshapes turn one list into another.
	modelReshapes = []string{
		"tolist(DOCS)", "concat(DOCS, [])", "(var.yes ? DOCS : [])", "flatten(DOCS)", "reverse(DOCS)", "distinct(DOCS)",
		"coalescelist(DOCS, [1])", "tolist(toset(DOCS))", "(DOCS)[*].port",
		`values(tomap({ for i, d in DOCS : "n${i}" => d }))`,
		`values(merge([for i, d in DOCS : { "n${i}" = d }]...))`,
		"[for d in DOCS : try(d.port, d)]",
		"[for d in DOCS : d if d != null]",
		"[for d in DOCS : { doc = d, port = 1 }]",
		"[for d in DOCS : jsondecode(jsonencode(d))]",
		`[for i, d in DOCS : i == 0 ? "plain" : join(",", [for x in d : "${var.secret}@${x}"])]`,
		`[for i, d in DOCS : i == 0 ? "plain" : "${var.secret}${jsonencode(d)}"]`,
	}
	// modelReadings take a value from a list.
	modelReadings = []string{
		"element(DOCS, N)", "(DOCS)[0]", "(var.yes ? element(DOCS, N) : element(DOCS, M))",
		"coalesce(element(DOCS, N), element(DOCS, M))", `lookup({ a = element(DOCS, N) }, "a", element(DOCS, M))`,
		"try(element(DOCS, N).port, element(DOCS, M))", "[element(DOCS, N), element(DOCS, M)][0]",
		"merge({ a = element(DOCS, M) }, { a = element(DOCS, N) }).a", "(can(element(DOCS, M).port) ? 1 : 2)",
		`"<${jsonencode(element(DOCS, N))}>"`, "can(DOCS)", "length(DOCS)",
	}
)

func drawModelNote(t *rapid.T, documents int) modelNote {
	reshape := "DOCS"
	for range rapid.IntRange(0, 2).Draw(t, "reshapes") {
		reshape = strings.ReplaceAll(modelAnyOf(t, modelReshapes, "reshape"), "DOCS", reshape)
	}
	note := modelNote{
		list:  "[for x in OBJS : x." + rapid.SampledFrom([]string{"output", "typed", "input"}).Draw(t, "attribute") + "]",
		expr:  modelAnyOf(t, modelReadings, "reading"),
		local: rapid.Bool().Draw(t, "local"),
	}
	if rapid.Bool().Draw(t, "reshape early") && modelEvaluates(reshape, documents) {
		note.list = strings.ReplaceAll(reshape, "DOCS", note.list)
		note.tryUnless(t, modelEvaluates(strings.ReplaceAll(note.expr, "DOCS", reshape), documents))
	} else {
		note.expr = strings.ReplaceAll(note.expr, "DOCS", reshape)
		note.tryUnless(t, modelEvaluates(note.expr, documents))
	}
	return note
}

// tryUnless gives a fallback to every note that would fail, and to some others.
func (n *modelNote) tryUnless(t *rapid.T, valid bool) {
	if !valid || rapid.Bool().Draw(t, "try") {
		n.expr = `try(` + n.expr + `, "fallback")`
	}
}

var modelFunctions = (&lang.Scope{}).Functions()

// modelEvaluates reports whether an expression is valid for a row of documents.
func modelEvaluates(src string, documents int) bool {
	src = strings.NewReplacer("DOCS", modelDocuments[documents], "N", "0", "M", "1").Replace(src)
	expr, diags := hclsyntax.ParseExpression([]byte(src), "note", hcl.InitialPos)
	if diags.HasErrors() {
		panic(diags)
	}
	vars := cty.ObjectVal(map[string]cty.Value{"yes": cty.True, "secret": cty.StringVal("s")})
	_, diags = expr.Value(&hcl.EvalContext{Functions: modelFunctions, Variables: map[string]cty.Value{"var": vars}})
	return !diags.HasErrors()
}
