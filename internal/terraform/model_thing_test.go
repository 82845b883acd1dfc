package terraform

import (
	"fmt"
	"strings"
)

// modelThing is the source of one test_thing, in the root or in a module.
type modelThing struct {
	// head is the block in the root: the resource itself, or its module's call.
	head, resource, lifecycle *modelSyntax
	// variables names those of the module.
	variables []string
}

// thing starts the resource of block i, which holds the given lists of ids.
func (w *modelWriter) thing(i int, label string, ids []string) *modelThing {
	b, thing := w.blocks[i], &modelThing{}
	if w.inModule(i) {
		thing.head, thing.resource = w.root.add("module", label), &modelSyntax{labels: []string{"resource", "test_thing", "this"}}
		thing.head.setLiteral("source", `"./`+label+`"`)
	} else {
		thing.head = w.root.add("resource", "test_thing", label)
		thing.resource = thing.head
	}
	digit := func(digits [modelMaxSize]int) string {
		return fmt.Sprintf("[%d, %d, %d][POS %% 3]", digits[0], digits[1], digits[2])
	}
	holding, empty := "refs", "pins"
	if b.pinned {
		holding, empty = empty, holding
	}
	thing.set("name", fmt.Sprintf(`"b%d.${POS}"`, i))
	thing.set("rev", digit(b.rev))
	thing.set("gen", digit(b.gen))
	thing.set("tags", fmt.Sprintf(`{ for t in range(%s) : "t${t}" => "on" }`, digit(b.rev)))
	thing.set("input", fmt.Sprintf("%s[(POS + %s) %% 3]", modelDocuments[b.documents], digit(b.rev)))
	thing.set(holding, "concat("+strings.Join(append([]string{"[]"}, ids...), ", ")+")")
	thing.set(empty, "[]")
	thing.resource.set("secret", "var.secret")
	thing.resource.set("token", "var.token")

	thing.lifecycle = thing.resource.add("lifecycle")
	if w.style == modelCBD || b.createFirst {
		thing.lifecycle.setLiteral("create_before_destroy", "true")
	}
	if b.maxParallel > 0 {
		thing.lifecycle.set("max_parallel", "%s", thing.pass("limit", fmt.Sprint(b.maxParallel)))
	}
	if b.watching {
		thing.lifecycle.set("replace_on_change", "%s", thing.pass("watch", digit(b.watch)))
	}
	return thing
}

// pass returns the expression by which the resource reads a value of the root.
func (t *modelThing) pass(name, expr string) string {
	if t.head == t.resource {
		return expr
	}
	variable := "the_" + name
	t.variables = append(t.variables, variable)
	t.head.set(variable, "%s", expr)
	return "var." + variable
}

func (t *modelThing) set(name, expr string) { t.resource.set(name, "%s", t.pass(name, expr)) }

// finish gives POS its meaning, and writes the thing's module if it has one.
func (w *modelWriter) finish(i int, thing *modelThing, position string) {
	for _, s := range append([]*modelSyntax{thing.head}, thing.head.blocks...) {
		for j := range s.exprs {
			s.exprs[j][1] = strings.ReplaceAll(s.exprs[j][1], "POS", position)
		}
	}
	if !w.inModule(i) {
		return
	}
	b, dir := w.blocks[i], thing.head.labels[1]
	body, object := thing.resource, "test_thing.this"
	if b.nested {
		w.files[dir+"/inner/main.tf"] = thing.module(object, object+".id", body)
		body, object = &modelSyntax{labels: []string{"module", "inner"}}, "module.inner"
		body.setLiteral("source", `"./inner"`)
		for _, name := range thing.variables {
			body.set(name, "var.%s", name)
		}
	}
	blocks, id := []*modelSyntax{body}, object+".id"
	if b.lookup != "" {
		echo := &modelSyntax{labels: []string{"data", "test_echo", "lookup"}}
		echo.set("name", `"${var.the_name}/lookup"`)
		echo.set("in", "%s", map[bool]string{false: "[]", true: "[" + id + "]"}[b.lookup == "after"])
		blocks = append(blocks, echo)
	}
	switch b.lookup {
	case "after":
		id = "data.test_echo.lookup.out[0]"
	case "before":
		for j, arg := range body.exprs {
			if arg[1] == "var.the_refs" {
				body.exprs[j][1] = "concat(var.the_refs, data.test_echo.lookup.out)"
			}
		}
	}
	w.files[dir+"/main.tf"] = thing.module(object, id, blocks...)
}

// module returns a module that has the blocks, and the attributes of one of them as outputs.
func (t *modelThing) module(object, id string, blocks ...*modelSyntax) string {
	module := &modelSyntax{blocks: blocks}
	for _, name := range t.variables {
		module.add("variable", name)
	}
	module.add("output", "id").set("value", "%s", id)
	for _, name := range []string{"name", "rev", "tags", "input", "output", "typed"} {
		module.add("output", name).set("value", "%s.%s", object, name)
	}
	return modelVariables + module.nativeBlocks()
}
