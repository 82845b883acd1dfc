package terraform

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// modelWriter turns a modelConfig into source files.
type modelWriter struct {
	modelConfig
	root  modelSyntax
	files map[string]string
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
variable "hidden" {
  default   = 0
  sensitive = true
}
variable "yes" { default = true }
`

// files writes the configuration out. Every object has a sensitive and an
// ephemeral argument, whose values begin with "canary".
func (c modelConfig) files() map[string]string {
	w := &modelWriter{modelConfig: c, files: map[string]string{"variables.tf": modelVariables}}
	for i, b := range c.blocks {
		if c.twin == modelRolled {
			w.block(i)
			continue
		}
		for k := range b.size {
			w.instance(i, k)
		}
	}
	w.switchedOff()
	for _, move := range c.moved {
		w.root.add("moved").literal = [][2]string{{"from", move[0]}, {"to", move[1]}}
	}
	for _, name := range slices.Sorted(maps.Keys(c.imports)) {
		w.root.add("import").literal = [][2]string{{"to", c.addr(name).String()}, {"id", `"` + c.imports[name] + `"`}}
	}
	if !c.json {
		w.files["main.tf"] = w.root.nativeBlocks()
		return w.files
	}
	for i, s := range w.root.blocks {
		w.files[fmt.Sprintf("part%d.tf.json", i)] = string(s.jsonUnder(s.labels))
	}
	return w.files
}

// switchedOff adds a resource and a module call with no instances, if anything names them.
func (w *modelWriter) switchedOff() {
	if !strings.Contains(w.root.nativeBlocks(), ".off") {
		return
	}
	count := "0"
	if w.twin == modelRolled {
		count = "0 * length(" + w.words(modelLink{to: 0}).all + ")"
	}
	thing, call := w.root.add("resource", "test_thing", "off"), w.root.add("module", "off")
	call.setLiteral("source", `"./off"`)
	w.files["off/main.tf"] = "variable \"refs\" {}\noutput \"id\" { value = var.refs[0] }\n"
	for _, s := range []*modelSyntax{thing, call} {
		s.set("count", "%s", count)
		s.set("refs", "[%s.id]", w.element(0, 0))
	}
	for _, name := range []string{"name", "rev", "gen"} {
		thing.set(name, `""`)
	}
	thing.set("pins", "[]")
}

// modelWords are the meanings of the words in model_forms_test.go, for one link.
type modelWords struct{ n, m, all, one, objs, obj string }

func (words modelWords) in(expr string) string {
	expr = strings.ReplaceAll(expr, "MAP", `({ for i, id in ALL : "n${i}" => id })`)
	return strings.NewReplacer(
		"ALL", "("+words.all+")", "ONE", words.one, "OBJS", "("+words.objs+")", "OBJ", words.obj, "N", words.n, "M", words.m,
	).Replace(expr)
}

// words returns the direct references for a link.
func (w *modelWriter) words(link modelLink) modelWords {
	size := w.blocks[link.to].size
	return w.wordsAt(link.to, fmt.Sprintf("((POS + %d) %% %d)", link.shift, size), fmt.Sprintf("((POS + %d) %% %d)", link.shift+1, size))
}

func (w *modelWriter) wordsAt(block int, n, m string) modelWords {
	b, words := w.blocks[block], modelWords{n: n, m: m}
	switch ref := b.reference(); b.repeat {
	case "count":
		words.objs, words.obj, words.all = ref, ref+"["+words.n+"]", ref+"[*].id"
	case "for_each":
		words.objs, words.all = "values("+ref+")", "values("+ref+")[*].id"
	case "module":
		words.objs, words.all = "[for m in "+ref+" : m]", "[for m in "+ref+" : m.id]"
	default:
		words.objs, words.obj, words.all = "["+ref+"]", ref, "["+ref+".id]"
	}
	if words.obj == "" {
		words.obj = fmt.Sprintf(`%s["%s${%s}"]`, b.reference(), b.prefix, words.n)
	}
	words.one = words.obj + ".id"
	return words
}

// carry sends a list of ids along a link's route, and returns the expression for
// it at the other end. The routes "each" and "data" are for the caller.
func (w *modelWriter) carry(link modelLink, name, all string) string {
	relay, isRelay := modelRelays[link.route]
	switch {
	case isRelay:
		call := w.root.add("module", name)
		call.setLiteral("source", `"./`+link.route+`"`)
		call.set("in", "%s", strings.ReplaceAll(relay.in, "ALL", "("+all+")"))
		w.files[link.route+"/main.tf"], w.files["list/main.tf"] = relay.source, modelRelays["list"].source
		return "module." + name + ".out"
	case link.route == "local":
		w.root.add("locals").set(name, "%s", all)
		return "local." + name
	case link.route == "status":
		// The path is known once the first instance exists, and the last rewrites the file.
		path := fmt.Sprintf("DIR/%s.status${substr((%s)[0], 0, 0)}", modelName(link.to, w.blocks[link.to].size-1), all)
		w.root.add("locals").set(name, `{ ids = %s, status = file("%s") }`, all, path)
		w.root.add("output", name).set("value", "local.%s.status", name)
		return "local." + name + ".ids"
	}
	return all
}

// size returns the expression for the number of a block's instances.
func (w *modelWriter) size(b modelBlock) string {
	size := fmt.Sprint(b.size)
	if len(b.links) == 0 {
		return size
	}
	first := b.links[0]
	words := w.words(first)
	switch {
	case b.late:
		return fmt.Sprintf("(%s + 0 * length(%s.id))", size, w.element(first.to, 0))
	case b.trimmed:
		return words.in("min(" + size + ", length([for x in OBJS : x if x.rev % 2 == 0]))")
	case b.lookup != "" && strings.Contains(first.form.expr, ".off["):
		// A call cannot see a pick behind a resource that its for_each does not read.
	case b.measured && first.form.kind == modelTakesOne && first.route != "data":
		return fmt.Sprintf("(length(%s) + %d)", words.all, b.size-w.blocks[first.to].size)
	}
	return size
}

// repeat gives a block of source the instances of b. It returns the expressions
// for an instance's position and for its key. Under for_each, each.value is an
// object with the given parts.
func (w *modelWriter) repeat(s *modelSyntax, b modelBlock, parts ...string) (position, key string) {
	switch b.repeat {
	case "":
		return "0", ""
	case "count":
		s.set("count", "%s", w.size(b))
		return "count.index", "[count.index]"
	}
	value := strings.ReplaceAll(strings.Join(append(parts, "position = p"), ", "), "POS", "p")
	s.set("for_each", `{ for p in range(%s) : "%s${p}" => { %s } }`, w.size(b), b.prefix, value)
	return "each.value.position", "[each.key]"
}

// block writes all instances of block i as one block of source.
func (w *modelWriter) block(i int) {
	b := w.blocks[i]
	var ids, parts, watched []string
	for j, link := range b.allLinks() {
		name, words, ifAimed := fmt.Sprintf("l%d_%d", i, j), w.words(link), func(expr string) string { return expr }
		if link.route == "after" {
			continue
		} else if j >= len(b.links) {
			words, ifAimed = w.aimedWords(b.back[j-len(b.links)])
		}
		if carried := w.carry(link, name, words.all); carried != words.all {
			words.all, words.one = carried, carried+"["+words.n+"]"
		}
		expr := ifAimed(words.in(link.form.expr))
		switch rule := w.blocks[link.to].rule; rule {
		case "tags":
			watched = append(watched, expr, ifAimed(words.in("[{ for name, tag in OBJ.tags : upper(name) => tag }]")))
		case "trigger":
			watched = append(watched, expr)
		}
		switch {
		case link.route == "data":
			echo := w.root.add("data", "test_echo", name)
			plain := b
			plain.measured = false
			position, key := w.repeat(echo, plain)
			echo.set("name", `"b%d.${%s}/%d"`, i, position, j)
			echo.set("in", "%s", strings.ReplaceAll(expr, "POS", position))
			expr = "data.test_echo." + name + key + ".out"
		case link.route == "each" && (b.repeat == "for_each" || b.repeat == "module"):
			parts = append(parts, name+" = "+expr, name+"_unread = "+words.all)
			expr = "each.value." + name
		}
		ids = append(ids, expr)
	}

	thing := w.thing(i, b.label, ids)
	position, _ := w.repeat(thing.head, b, parts...)
	var after []string
	if len(b.after) > 0 {
		after = []string{w.blocks[b.after[0]].reference(), "test_thing.off"}
	}
	for _, link := range b.back {
		if link.route == "after" {
			after = append(after, w.dependsOnLoop(link, position))
		}
	}
	if len(after) == 1 && !w.json {
		thing.head.setLiteral("depends_on", after[0])
	} else if len(after) > 0 {
		thing.head.setLiteral("depends_on", "["+strings.Join(after, ", ")+"]")
	}
	if rule := w.dependentsRule(i); rule != "" {
		thing.lifecycle.setLiteral("replace_dependents", rule)
	}
	switch values := "[" + strings.Join(watched, ", ") + "]"; {
	case len(watched) > 0 && w.inModule(i):
		thing.lifecycle.setLiteral("replace_triggered_by", "["+thing.pass("watched", values)+"]")
	case len(watched) > 0:
		// One list for each instance, since a local cannot read count.index.
		w.root.add("locals").set("w"+b.label, "[for p in range(%d) : %s]", b.size, strings.ReplaceAll(values, "POS", "p"))
		thing.lifecycle.setLiteral("replace_triggered_by", fmt.Sprintf("[local.w%s[%s]]", b.label, position))
	}
	w.habits(i, thing)
	w.finish(i, thing, position)
}

func (w *modelWriter) dependentsRule(i int) string {
	b := w.blocks[i]
	var named []string
	for _, other := range w.blocks {
		if slices.ContainsFunc(other.allLinks(), func(link modelLink) bool { return link.to == i }) {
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

// habits adds the modelHabits of block i.
func (w *modelWriter) habits(i int, thing *modelThing) {
	b := w.blocks[i]
	if b.ignoresRev {
		thing.lifecycle.setLiteral("ignore_changes", "[rev]")
	}
	if len(b.links) == 0 {
		return
	}
	words := w.words(b.links[0])
	if b.note.expr != "" {
		list := words.in(b.note.list)
		if b.note.local {
			w.root.add("locals").set("docs"+b.label, "%s", list)
			list = "local.docs" + b.label
		}
		thing.set("note", strings.ReplaceAll(words.in(b.note.expr), "DOCS", list))
	}
	if b.command != "" {
		provisioner := thing.resource.add("provisioner", "shell")
		provisioner.set("name", "self.name")
		provisioner.set("command", "%s", strings.ReplaceAll(words.in(b.command), "HERE", fmt.Sprint("b", i)))
	}
	if b.triggered {
		thing.lifecycle.setLiteral("replace_triggered_by", "["+w.blocks[b.links[0].to].reference()+"[count.index]]")
	}
}

// instance writes the instance of block i at position k as a block of its own.
func (w *modelWriter) instance(i, k int) {
	b := w.blocks[i]
	var ids, triggers, after []string
	for j, link := range w.linksOf(i, k) {
		name, other, n := fmt.Sprintf("l%d_%d_%d", i, j, k), w.blocks[link.to], link.n
		takes, reads := link.form.picks(other, n)
		if link.route == "after" {
			for _, taken := range takes {
				after = append(after, w.element(link.to, taken))
			}
			continue
		}
		expr := w.idsOf(link.to, takes)
		if link.form.wide != "" && w.twin == modelWideTwin {
			reads, _ = modelForm{kind: modelTakesAll}.picks(other, n)
		}
		if len(reads) > 0 {
			expr = fmt.Sprintf("[%s, %s][0]", expr, w.idsOf(link.to, reads))
		}
		if link.route == "data" {
			echo := w.root.add("data", "test_echo", name)
			echo.set("name", `"b%d.%d/%d"`, i, k, j)
			echo.set("in", "%s", expr)
			expr = "data.test_echo." + name + ".out"
		}
		ids = append(ids, w.carry(link.modelLink, name, expr))

		// Stock says each kind of cascade with a trigger on the dependent.
		if other.rule != "" {
			for _, taken := range takes {
				triggers = append(triggers, w.element(link.to, taken)+".id")
			}
		}
		if other.rule == "tags" && n >= 0 {
			triggers = append(triggers, w.element(link.to, n)+".tags")
		}
	}
	for _, block := range b.after {
		for other := range w.blocks[block].size {
			after = append(after, w.element(block, other))
		}
	}

	thing := w.thing(i, fmt.Sprintf("%s_%d", b.label, k), ids)
	if len(after) > 0 {
		thing.head.setLiteral("depends_on", "["+strings.Join(after, ", ")+"]")
	}
	if len(triggers) > 0 {
		thing.lifecycle.setLiteral("replace_triggered_by", "["+strings.Join(triggers, ", ")+"]")
	}
	w.finish(i, thing, fmt.Sprint(k))
}

// idsOf returns the list of the ids at some positions, by direct references.
func (w *modelWriter) idsOf(block int, positions []int) string {
	var ids []string
	for _, k := range positions {
		ids = append(ids, w.element(block, k)+".id")
	}
	return "[" + strings.Join(ids, ", ") + "]"
}
