package provenance

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os/exec"
	"reflect"
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/hashicorp/terraform/internal/lang"
)

// wideFunctions gives the reason why each function without a model reads all of
// its arguments.
var wideFunctions = map[string]string{
	"every argument goes into one number or bool": `abs ceil endswith floor issensitive log max min parseint pow signum
		startswith strcontains sum timecmp tobool tonumber`,
	"every argument goes into one string": `abspath base64decode base64encode base64gzip base64sha256 base64sha512 basename bcrypt
		chomp cidrhost cidrnetmask cidrsubnet dirname format formatdate indent join jsonencode lower md5 pathexpand replace rsadecrypt
		sha1 sha256 sha512 strrev substr textdecodebase64 textencodebase64 timeadd title tostring trim trimprefix trimspace trimsuffix
		upper urlencode uuidv5 yamlencode`,
	"the structure is parsed out of a string, which has no parts to follow": `csvdecode jsondecode regex regexall split yamldecode`,
	"each element depends on the arguments before it, or on all of them":    `cidrsubnets range`,
	"the argument is a path, and the result is what the file system holds": `file filebase64 filebase64sha256 filebase64sha512 fileexists
		filemd5 fileset filesha1 filesha256 filesha512`,
	"the template is data, so any variable that is passed to it may be read": `templatefile templatestring`,
	"there are no arguments":                `plantimestamp timestamp uuid`,
	"every call is an error":                `list map`,
	"it exists only in `terraform console`": `type`,
}

// functionExamples has, for each function that does better, a call and what it depends on.
var functionExamples = map[string][2]string{
	"alltrue":         {`[alltrue([for k, v in t.m : k != ""]), t.m["x"].id]`, "m[x]"},
	"anytrue":         {`[anytrue([for k, v in t.m : k != ""]), t.m["x"].id]`, "m[x]"},
	"can":             {`can(t.m["x"].id)`, "m[x]"},
	"chunklist":       {`chunklist(t.a[*].id, t.b[1].n + 1)[1]`, "a[2] b[1]<"},
	"coalesce":        {`coalesce(null, "", t.a[0].name, t.b[0].id)`, "a[0]"},
	"coalescelist":    {`coalescelist(t.none, t.a[*].id, t.b[*].id)[1]`, "a[1]"},
	"compact":         {`compact(["", t.a[1].name, t.a[2].name])[0]`, "a[1]"},
	"concat":          {`concat([t.a[*].id, t.b[*].id]...)[3]`, "b[0]"},
	"contains":        {`[contains(keys(t.m), "x"), t.m["x"].id]`, "m[x]"},
	"convert":         {`convert([{ id = t.a[0].id }, { id = t.a[1].id, more = t.b[0].id }], list(object({ id = string, n = optional(number, 1) })))[1]`, "a[1]"},
	"distinct":        {`distinct([t.a[0].n, t.b[0].n, t.a[1].n])[0]`, "a[0] b[0]"},
	"element":         {`element(t.a[*].id, t.b[1].n - 2)`, "a[2] b[1]<"},
	"ephemeralasnull": {`ephemeralasnull(t.a[*].id)[1]`, "a[1]"},
	"flatten":         {`flatten([t.a[*].id, [[t.b[0].id], t.b[1].id]])[4]`, "b[1]"},
	"formatlist":      {`formatlist("%s/%s", t.a[*].id, t.solo[0].name)[1]`, "a[1] solo[0]"},
	"index":           {`[index(keys(t.m), "x"), t.m["x"].id]`, "m[x]"},
	"keys":            {`keys(t.m)[2]`, "m[z]<"},
	"length":          {`[length(t.m), t.m["x"].id]`, "m[x]"},
	"lookup":          {`lookup(local.ids, t.a[0].name, t.b[0].id)`, "a[0]< b[0]"},
	"matchkeys":       {`matchkeys(t.a[*].name, ["p", "q", t.b[0].name], ["b[0]"])[0]`, "a[2] b[0]<"},
	"merge":           {`merge(local.ids, null, { y = t.a[0].id })["y"]`, "a[0]"},
	"nonsensitive":    {`nonsensitive(local.secrets)["x"]`, "m[x]"},
	"one":             {`one([t.a[*].id])[1]`, "a[1]"},
	"reverse":         {`reverse(t.a[*].id)[0]`, "a[2]"},
	"sensitive":       {`sensitive(t.a[*].id)[1]`, "a[1]"},
	"setintersection": {`tolist(setintersection(t.a[*].name, ["a[1]"]))[0]`, "a[1]"},
	"setproduct":      {`setproduct(t.a[*].id, t.b[*].id)[3]`, "a[1] b[1]"},
	"setsubtract":     {`tolist(setsubtract(t.a[*].n, [t.b[0].n]))[0]`, "a[1] b[0]<"},
	"setunion":        {`tolist(setunion([t.b[0].name], [t.a[1].name]))[1]`, "b[0]"},
	"slice":           {`slice(t.a[*].id, t.b[1].n, 3)[0]`, "a[1] b[1]<"},
	"sort":            {`sort([t.b[0].name, t.a[2].name])[0]`, "a[2]"},
	"tolist":          {`tolist(t.a[*].id)[2]`, "a[2]"},
	"tomap":           {`tomap(local.ids)["x"]`, "m[x]"},
	"toset":           {`tolist(toset([t.b[0].name, t.a[1].name]))[0]`, "a[1]"},
	"transpose":       {`transpose({ p = [t.a[0].name], q = [t.a[1].name] })["a[1]"]`, "a[1]<"},
	"try":             {`try(t.none[0].id, t.a[1].id, t.b[0].id)`, "a[1]"},
	"values":          {`values(t.m)[1].id`, "m[y]"},
	"zipmap":          {`zipmap(t.a[*].name, [t.b[0].id, t.b[1].id, ""])["a[1]"]`, "a[1]< b[1]"},
}

func TestEveryFunctionHasAModelOrAReason(t *testing.T) {
	unexplained := map[string]bool{}
	for _, scope := range []*lang.Scope{{}, {ConsoleMode: true}} {
		for name := range scope.Functions() {
			unexplained[strings.TrimPrefix(name, "core::")] = true
		}
	}
	explain := func(name string) {
		if !unexplained[name] {
			t.Errorf("%s is listed twice, or is no function", name)
		}
		delete(unexplained, name)
	}
	for _, list := range wideFunctions {
		for name := range names(list) {
			if _, modelled := models[name]; modelled || verdicts[name] {
				t.Errorf("%s has a model, and needs an example in place of a reason", name)
			}
			explain(name)
		}
	}
	for name, example := range functionExamples {
		if !strings.Contains(example[0], name+"(") {
			t.Errorf("the example for %s does not call it", name)
		}
		explain(name)
		table{example}.run(t)
	}
	for name := range unexplained {
		t.Errorf("the function %s has neither a model with an example nor a reason to be wide", name)
	}
}

// expressionExamples has an expression of each kind that the analysis interprets.
var expressionExamples = map[string][2]string{
	"AnonSymbolExpr":        {`(t.a[*])[1]`, "a[1]"},
	"BinaryOpExpr":          {`t.a[0 + 1].n + t.b[0 * 1].n`, "a[1] b[0]"},
	"ConditionalExpr":       {`true ? t.a[0].id : t.b[0].id`, "a[0]"},
	"ForExpr":               {`[for v in t.a : v.id][1]`, "a[1]"},
	"FunctionCallExpr":      {`upper(t.a[0 + 1].id)`, "a[1]"},
	"IndexExpr":             {`t.a[0 + 1]`, "a[1]"},
	"LiteralValueExpr":      {`1`, ""},
	"ObjectConsExpr":        {`{ x = t.a[0], y = t.a[1] }.y`, "a[1]"},
	"ObjectConsKeyExpr":     {`{ (t.a[0 + 1].name) = 1 }`, "a[1]"},
	"ParenthesesExpr":       {`(t.a)[1]`, "a[1]"},
	"RelativeTraversalExpr": {`[t.a][0][1].id`, "a[1]"},
	"ScopeTraversalExpr":    {`t.a[1].id`, "a[1]"},
	"SplatExpr":             {`(t.a[*].id)[1]`, "a[1]"},
	"TemplateExpr":          {`"<${t.a[0 + 1].id}>"`, "a[1]"},
	"TemplateJoinExpr":      {`"%{ for i in [1] }${t.a[i].id}%{ endfor }"`, "a[1]"},
	"TemplateWrapExpr":      {`"${t.a}"[1]`, "a[1]"},
	"TupleConsExpr":         {`[t.a[0], t.a[1]][1]`, "a[1]"},
	"UnaryOpExpr":           {`-t.a[0 + 1].n`, "a[1]"},
}

// wideExpressions gives the reason why each other kind counts its references whole.
var wideExpressions = map[string]string{
	"ExprSyntaxError": "a configuration that has one is never planned",
}

// expressionKinds reads from HCL's source the kinds of node, less those that make up a body.
func expressionKinds(t *testing.T) []string {
	const files = `{{range .GoFiles}}{{$.Dir}}/{{.}}{{"\n"}}{{end}}`
	list, err := exec.Command("go", "list", "-f", files, reflect.TypeFor[hclsyntax.ForExpr]().PkgPath()).Output()
	if err != nil {
		t.Fatal(err)
	}
	var kinds []string
	for name := range strings.SplitSeq(strings.TrimSpace(string(list)), "\n") {
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.SkipObjectResolution)
		if err != nil {
			t.Fatal(err)
		}
		for _, decl := range file.Decls {
			if method, ok := decl.(*ast.FuncDecl); ok && method.Name.Name == "walkChildNodes" {
				kind := strings.TrimPrefix(types.ExprString(method.Recv.List[0].Type), "*")
				if !names("Attribute Attributes Block Blocks Body ChildScope")[kind] {
					kinds = append(kinds, kind)
				}
			}
		}
	}
	return kinds
}

func TestEveryKindOfExpressionHasAModelOrAReason(t *testing.T) {
	kinds := expressionKinds(t)
	if len(kinds) != len(expressionExamples)+len(wideExpressions) {
		t.Errorf("the lists do not match the kinds that HCL has: %v", kinds)
	}
	for _, kind := range kinds {
		example, ok := expressionExamples[kind]
		if !ok {
			if wideExpressions[kind] == "" {
				t.Errorf("%s has neither a model with an example nor a reason to be wide", kind)
			}
			continue
		}
		table{example}.run(t)
		found := false
		_ = hclsyntax.VisitAll(parse(example[0]), func(node hclsyntax.Node) hcl.Diagnostics { // the visit returns no diagnostics
			found = found || reflect.TypeOf(node).String() == "*hclsyntax."+kind
			return nil
		})
		if !found {
			t.Errorf("the example for %s has none", kind)
		}
	}
}

// foreignExpr is a kind of expression that the analysis has never heard of.
type foreignExpr struct{ hcl.Expression }

func TestUnknownKindOfExpressionCountsWhole(t *testing.T) {
	w := newWorld(plannedObjects(), testLocals)
	if got := w.describe(w.analyzer.Expr(&foreignExpr{parse(`t.a[0 + 1].id`)}, nil).All()); got != "a?" {
		t.Errorf("it depends on %q", got)
	}
}
