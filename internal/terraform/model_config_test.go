package terraform

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"pgregory.net/rapid"

	"github.com/hashicorp/terraform/internal/addrs"
)

// modelConfig is a generated configuration: blocks, each linked to earlier ones.
// It knows what each instance takes from which, without evaluating anything.
type modelConfig struct {
	style  modelStyle
	blocks []modelBlock
	// moved has the moved blocks of earlier edits.
	moved []string
	json  bool
}

// modelStyle is a way of keeping integrity that works in stock too.
type modelStyle int

const (
	modelPinned  modelStyle = iota // a changed link replaces the dependent
	modelCBD                       // links change in place, and everything has create_before_destroy
	modelCascade                   // links change in place, and a rule replaces the dependents
)

type modelBlock struct {
	// label is the block's name, which a move changes. Objects are named by index.
	label  string
	repeat string // "count", "for_each", "module", or "" for a single instance
	size   int
	// rev and gen have a digit for each possible instance.
	rev, gen [modelMaxSize]int
	links    []modelLink
	// late makes the keys unknown until the first link's block exists.
	late bool
	// rule is how a cascade reaches this block's dependents: "all", "named",
	// "trigger" (on the dependents' side), or "" for not at all.
	rule string
}

type modelLink struct {
	to, shift int
	form      int
	route     string // "", "local", "module" or "data"
}

const modelMaxSize = 3

// modelForms are the ways to write a link. In each, ALL is the list of the other
// block's ids, ONE the id that a direct reference picks, and N its position.
var modelForms = []struct {
	expr string
	// whole forms take every id. Doubtful ones take one, but may hide which.
	whole, doubtful bool
}{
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
	{expr: `[one([for pair in setproduct(ALL, ["a"]) : pair[0] if false]) == null ? values({ a = ONE })[0] : ""]`, doubtful: true},
	{expr: "ALL", whole: true},
	{expr: `split(",", join(",", ALL))`, whole: true},
	{expr: "[element(try(ALL, []), N)]", doubtful: true},
	{expr: "[compact(ALL)[N]]", doubtful: true},
	{expr: "[ALL[var.hidden + N]]", doubtful: true},
}

// modelDraw says which configurations a law holds for.
type modelDraw struct {
	styles []modelStyle
	// exact leaves out the doubtful forms.
	exact bool
}

func (d modelDraw) config(t *rapid.T) modelConfig {
	c := modelConfig{style: rapid.SampledFrom(d.styles).Draw(t, "style")}
	for i := range rapid.IntRange(2, 4).Draw(t, "blocks") {
		b := modelBlock{label: fmt.Sprint("r", i), size: 1}
		if b.repeat = rapid.SampledFrom([]string{"count", "for_each", "module", "count", ""}).Draw(t, "repeat"); b.repeat != "" {
			b.size = rapid.SampledFrom([]int{2, 3, 1}).Draw(t, "size")
		}
		for range min(i, rapid.IntRange(1, 2).Draw(t, "links")) {
			b.links = append(b.links, d.link(t, i, c.style))
		}
		if c.style == modelCascade {
			b.rule = rapid.SampledFrom([]string{"all", "named", "trigger"}).Draw(t, "rule")
		}
		c.blocks = append(c.blocks, b)
	}
	return c
}

func (d modelDraw) link(t *rapid.T, from int, style modelStyle) modelLink {
	routes := []string{"", "local", "module", "data"}
	if style == modelCascade {
		routes = routes[:3] // a data source's result is no value of its input
	}
	return modelLink{
		to:    from - 1 - rapid.IntRange(0, from-1).Draw(t, "back"),
		shift: rapid.IntRange(0, 2).Draw(t, "shift"),
		form:  rapid.IntRange(0, len(modelForms)-1).Filter(func(i int) bool { return !d.exact || !modelForms[i].doubtful }).Draw(t, "form"),
		route: rapid.SampledFrom(routes).Draw(t, "route"),
	}
}

func (c modelConfig) clone() modelConfig {
	c.blocks, c.moved = slices.Clone(c.blocks), slices.Clone(c.moved)
	for i := range c.blocks {
		c.blocks[i].links = slices.Clone(c.blocks[i].links)
	}
	return c
}

// edit returns the configuration after a few changes.
func (d modelDraw) edit(t *rapid.T, c modelConfig) modelConfig {
	c = c.clone()
	kinds := []string{"gen", "rev", "resize", "relink", "gen", "drop"}
	if c.style == modelCascade {
		kinds = kinds[:2]
	}
	for range rapid.IntRange(1, 3).Draw(t, "edits") {
		i := rapid.IntRange(0, len(c.blocks)-1).Draw(t, "block")
		b := &c.blocks[i]
		switch kind := rapid.SampledFrom(kinds).Draw(t, "edit"); {
		case kind == "rev":
			b.rev[rapid.IntRange(0, b.size-1).Draw(t, "key")]++
		case kind == "resize" && b.repeat != "":
			b.size = rapid.IntRange(1, modelMaxSize).Draw(t, "size")
		case kind == "relink" && i > 0:
			// The link keeps its block. Stock itself loses the order where an update drops one.
			link := d.link(t, i, c.style)
			link.to = b.links[0].to
			b.links[0] = link
		case kind == "drop" && len(c.blocks) > 2:
			c.blocks = c.blocks[:len(c.blocks)-1]
		default:
			b.gen[rapid.IntRange(0, b.size-1).Draw(t, "key")]++
		}
	}
	return c
}

// move renames a block, with a moved block to say so.
func (c modelConfig) move(i int) modelConfig {
	c = c.clone()
	from := c.blocks[i].reference()
	c.blocks[i].label += fmt.Sprint("m", len(c.moved))
	c.moved = append(c.moved, from+" "+c.blocks[i].reference())
	return c
}

func (b modelBlock) reference() string {
	if b.repeat == "module" {
		return "module." + b.label
	}
	return "test_thing." + b.label
}

func modelName(block, key int) string { return fmt.Sprintf("b%d.%d", block, key) }

// names lists every instance by the name of its object.
func (c modelConfig) names() (names []string) {
	for i, b := range c.blocks {
		for k := range b.size {
			names = append(names, modelName(i, k))
		}
	}
	return names
}

func modelPosition(name string) (block, key int) { return int(name[1] - '0'), int(name[3] - '0') }

func (c modelConfig) addr(name string) addrs.AbsResourceInstance {
	i, k := modelPosition(name)
	b := c.blocks[i]
	return mustResourceInstanceAddr(b.reference() + map[string]string{
		"count": fmt.Sprintf("[%d]", k), "for_each": fmt.Sprintf(`["k%d"]`, k), "module": fmt.Sprintf(`["k%d"].test_thing.this`, k),
	}[b.repeat])
}

// takes lists the instances whose id an instance takes.
func (c modelConfig) takes(name string) (names []string) {
	i, k := modelPosition(name)
	for _, link := range c.blocks[i].links {
		for other := range c.blocks[link.to].size {
			if modelForms[link.form].whole || other == (k+link.shift)%c.blocks[link.to].size {
				names = append(names, modelName(link.to, other))
			}
		}
	}
	return names
}

// upstream lists the instances and all that they take from, at any distance.
func (c modelConfig) upstream(names ...string) []string {
	names = slices.Clone(names)
	for i := 0; i < len(names); i++ {
		names = append(names, c.takes(names[i])...)
	}
	return modelSorted(names)
}

// downstream lists the instances and all that take from them, at any distance.
func (c modelConfig) downstream(names ...string) []string {
	return slices.DeleteFunc(c.names(), func(name string) bool {
		return !slices.ContainsFunc(c.upstream(name), func(up string) bool { return slices.Contains(names, up) })
	})
}

func modelSorted(names []string) []string { return slices.Compact(slices.Sorted(slices.Values(names))) }

func modelWithout(names []string, others ...string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return slices.Contains(others, name) })
}

// modelSyntax is one block of source, which can be written in either syntax.
type modelSyntax struct {
	labels []string
	// exprs are evaluated, and literal ones are taken as they are written.
	exprs     [][2]string
	literal   [][2]string
	lifecycle *modelSyntax
}

func (s *modelSyntax) set(name, format string, args ...any) {
	s.exprs = append(s.exprs, [2]string{name, fmt.Sprintf(format, args...)})
}

func (s *modelSyntax) native() string {
	text := s.labels[0]
	for _, label := range s.labels[1:] {
		text += fmt.Sprintf(" %q", label)
	}
	text += " {\n"
	for _, arg := range slices.Concat(s.literal, s.exprs) {
		text += fmt.Sprintf("  %s = %s\n", arg[0], arg[1])
	}
	if s.lifecycle != nil {
		text += s.lifecycle.native()
	}
	return text + "}\n"
}

func (s *modelSyntax) jsonBody() json.RawMessage {
	body := map[string]json.RawMessage{}
	for _, arg := range s.exprs {
		body[arg[0]] = modelJSON("${" + arg[1] + "}")
	}
	for _, arg := range s.literal {
		switch text := arg[1]; {
		case text == "true" || strings.HasPrefix(text, `"`):
			body[arg[0]] = json.RawMessage(text)
		case strings.HasPrefix(text, "["):
			body[arg[0]] = modelJSON(strings.Split(text[1:len(text)-1], ", "))
		default:
			body[arg[0]] = modelJSON(text)
		}
	}
	if s.lifecycle != nil {
		body["lifecycle"] = s.lifecycle.jsonBody()
	}
	return modelJSON(body)
}

func modelJSON[T any](v T) json.RawMessage {
	src, err := json.Marshal(v)
	if err != nil {
		panic(err)
	}
	return src
}

// files writes the configuration out. Every object has a sensitive and an
// ephemeral argument, whose values begin with "canary".
func (c modelConfig) files() map[string]string {
	w := &modelWriter{modelConfig: c, files: map[string]string{
		"variables.tf": modelVariables + "variable \"hidden\" {\n default = 0\n sensitive = true\n}\n",
		"pass/main.tf": "variable \"in\" {\n type = list(string)\n}\noutput \"out\" {\n value = var.in\n}\n",
	}}
	for i := range c.blocks {
		w.block(i)
	}
	for _, move := range c.moved {
		from, to, _ := strings.Cut(move, " ")
		w.add("moved").literal = [][2]string{{"from", from}, {"to", to}}
	}
	for i, s := range w.root {
		if !c.json {
			w.files["main.tf"] += s.native()
			continue
		}
		body := s.jsonBody()
		for _, label := range slices.Backward(s.labels) {
			body = modelJSON(map[string]json.RawMessage{label: body})
		}
		w.files[fmt.Sprintf("part%d.tf.json", i)] = string(body)
	}
	return w.files
}

const modelVariables = `
variable "secret" {
  default   = "canary-sensitive"
  sensitive = true
}
variable "token" {
  default   = "canary-ephemeral"
  ephemeral = true
}
`

type modelWriter struct {
	modelConfig
	root  []*modelSyntax
	files map[string]string
}

func (w *modelWriter) add(labels ...string) *modelSyntax {
	w.root = append(w.root, &modelSyntax{labels: labels})
	return w.root[len(w.root)-1]
}

// ids returns the list of a block's ids, and one of them by a direct reference.
func (b modelBlock) ids(position string) (all, one string) {
	switch ref := b.reference(); b.repeat {
	case "count":
		return ref + "[*].id", fmt.Sprintf("%s[%s].id", ref, position)
	case "for_each":
		return "values(" + ref + ")[*].id", fmt.Sprintf(`%s["k${%s}"].id`, ref, position)
	case "module":
		return "[for m in " + ref + " : m.id]", fmt.Sprintf(`%s["k${%s}"].id`, ref, position)
	default:
		return "[" + ref + ".id]", ref + ".id"
	}
}

// repeat gives a block of source the instances of block i, and returns the
// expressions for an instance's position and for its key.
func (w *modelWriter) repeat(s *modelSyntax, i int) (position, key string) {
	b := w.blocks[i]
	size := fmt.Sprint(b.size)
	if b.late {
		_, id := w.blocks[b.links[0].to].ids("0")
		size = fmt.Sprintf("(%d + 0 * length(%s))", b.size, id)
	}
	switch b.repeat {
	case "":
		return "0", ""
	case "count":
		s.set("count", "%s", size)
		return "count.index", "[count.index]"
	}
	s.set("for_each", `{ for i in range(%s) : "k${i}" => i }`, size)
	return "each.value", "[each.key]"
}

func (w *modelWriter) block(i int) {
	b := w.blocks[i]
	s := &modelSyntax{labels: []string{"resource", "test_thing", b.label}}
	position, key := w.repeat(s, i)
	lifecycle := &modelSyntax{labels: []string{"lifecycle"}}
	links, triggers := []string{"[]"}, []string(nil)
	for j, link := range b.links {
		other, name := w.blocks[link.to], fmt.Sprintf("l%d_%d", i, j)
		n := fmt.Sprintf("((%s + %d) %% %d)", position, link.shift, other.size)
		all, one := other.ids(n)
		switch link.route {
		case "local":
			w.add("locals").set(name, "%s", all)
			all, one = "local."+name, fmt.Sprintf("local.%s[%s]", name, n)
		case "module":
			pass := w.add("module", name)
			pass.literal = [][2]string{{"source", `"./pass"`}}
			pass.set("in", "%s", all)
			all, one = "module."+name+".out", fmt.Sprintf("module.%s.out[%s]", name, n)
		}
		expr := strings.NewReplacer("ALL", "("+all+")", "ONE", one, "N", n).Replace(modelForms[link.form].expr)
		if link.route == "data" {
			echo := w.add("data", "test_echo", name)
			w.repeat(echo, i)
			echo.set("name", `"b%d.${%s}"`, i, position)
			echo.set("in", "%s", expr)
			expr = "data.test_echo." + name + key + ".out"
		}
		if links = append(links, expr); other.rule == "trigger" {
			triggers = append(triggers, expr)
		}
	}

	s.set("name", `"b%d.${%s}"`, i, position)
	s.set("rev", "[%d, %d, %d][%s]", b.rev[0], b.rev[1], b.rev[2], position)
	s.set("gen", "[%d, %d, %d][%s]", b.gen[0], b.gen[1], b.gen[2], position)
	changing, fixed := "refs", "pins"
	if w.style == modelPinned {
		changing, fixed = fixed, changing
	}
	s.set(changing, "concat(%s)", strings.Join(links, ", "))
	s.set(fixed, "[]")
	if w.style == modelCBD {
		lifecycle.literal = append(lifecycle.literal, [2]string{"create_before_destroy", "true"})
	}
	if rule := w.dependentsRule(i); rule != "" {
		lifecycle.literal = append(lifecycle.literal, [2]string{"replace_dependents", rule})
	}
	w.root = append(w.root, s)

	watched := ""
	if len(triggers) > 0 {
		watched = fmt.Sprintf("concat(%s)", strings.Join(triggers, ", "))
	}
	if b.repeat == "module" {
		w.wrap(s, lifecycle, watched)
		return
	}
	if watched != "" {
		// One list for each instance, since a local cannot read count.index.
		watched = strings.NewReplacer("count.index", "p", "each.value", "p").Replace(watched)
		w.add("locals").set("w"+b.label, "[for p in range(%d) : %s]", b.size, watched)
		lifecycle.literal = append(lifecycle.literal, [2]string{"replace_triggered_by", fmt.Sprintf("[local.w%s[%s]]", b.label, position)})
	}
	s.set("secret", "var.secret")
	s.set("token", "var.token")
	s.lifecycle = lifecycle
}

func (w *modelWriter) dependentsRule(i int) string {
	b := w.blocks[i]
	var named []string
	for _, other := range w.blocks {
		if slices.ContainsFunc(other.links, func(link modelLink) bool { return link.to == i }) {
			named = append(named, other.reference())
		}
	}
	switch {
	case b.rule == "named" && b.repeat != "module" && len(named) > 0:
		return "[" + strings.Join(named, ", ") + "]"
	case b.rule == "named" || b.rule == "all":
		return "all"
	}
	return ""
}

// wrap turns a resource into the call of a module that holds it.
func (w *modelWriter) wrap(call, lifecycle *modelSyntax, watched string) {
	label := call.labels[2]
	call.labels, call.literal = []string{"module", label}, [][2]string{{"source", `"./` + label + `"`}}
	inner := &modelSyntax{labels: []string{"resource", "test_thing", "this"}, lifecycle: lifecycle}
	text := modelVariables + "output \"id\" {\n value = test_thing.this.id\n}\n"
	for _, arg := range call.exprs[1:] {
		text += fmt.Sprintf("variable %q {}\n", arg[0])
		inner.set(arg[0], "var.%s", arg[0])
	}
	inner.set("secret", "var.secret")
	inner.set("token", "var.token")
	if watched != "" {
		text += "variable \"watched\" {}\n"
		call.set("watched", "%s", watched)
		lifecycle.literal = append(lifecycle.literal, [2]string{"replace_triggered_by", "[var.watched]"})
	}
	w.files[label+"/main.tf"] = text + inner.native()
}
