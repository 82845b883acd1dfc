package terraform

import (
	"fmt"
	"slices"

	"pgregory.net/rapid"
)

// modelDraw says which configurations a law holds for.
type modelDraw struct {
	styles []modelStyle
	// wide adds the forms that may be wider than the truth, and filters those
	// whose dependencies hang on which changes are pending.
	wide, filters bool
	// habits adds modelHabits.
	habits bool
	// plain leaves out the knots, which one configuration in three has otherwise.
	plain bool
}

var (
	modelAny       = modelDraw{styles: []modelStyle{modelPinned, modelCBD}, wide: true, filters: true}
	modelExact     = modelDraw{styles: modelAny.styles}
	modelCascades  = modelDraw{styles: []modelStyle{modelCascade}}
	modelRealistic = modelDraw{styles: []modelStyle{modelLoose, modelPinned, modelCBD}, wide: true, filters: true, habits: true}
)

// modelOneIn is true about once in n draws, and shrinks to false.
func modelOneIn(t *rapid.T, n int, label string) bool {
	return rapid.SampledFrom(append(make([]bool, n-1), true)).Draw(t, label)
}

// modelAnyOf gives each option the same chance, where rapid would favour the first few.
func modelAnyOf[T any](t *rapid.T, options []T, label string) T {
	var i int
	for range 8 {
		if i *= 2; rapid.Bool().Draw(t, label) {
			i++
		}
	}
	return options[i*len(options)/256]
}

func (d modelDraw) config(t *rapid.T) modelConfig {
	c := modelConfig{style: rapid.SampledFrom(d.styles).Draw(t, "style")}
	count := rapid.IntRange(2, modelMaxBlocks).Draw(t, "blocks")
	for i := range count {
		b := d.block(t, c, i)
		if d.habits {
			b.modelHabits = drawModelHabits(t, c, b, i == count-1)
		}
		c.blocks = append(c.blocks, b)
	}
	if !d.plain && (*modelKnots || modelAnyOf(t, []bool{false, false, true}, "knots")) {
		c = d.withKnots(t, c)
	}
	return c
}

func (d modelDraw) block(t *rapid.T, c modelConfig, i int) modelBlock {
	b := modelBlock{label: fmt.Sprint("r", i), prefix: "k", size: 1}
	if b.repeat = rapid.SampledFrom([]string{"count", "for_each", "module", "count", ""}).Draw(t, "repeat"); b.repeat != "" {
		b.size = rapid.SampledFrom([]int{2, 3, 1}).Draw(t, "size")
	}
	for k := range b.size {
		b.rev[k] = rapid.IntRange(0, 1).Draw(t, "rev")
	}
	for range min(i, rapid.IntRange(1, 2).Draw(t, "links")) {
		b.links = append(b.links, d.link(t, i, c.style))
	}
	b.pinned = c.style == modelPinned || (c.style == modelLoose && rapid.Bool().Draw(t, "pinned"))
	b.createFirst = d.habits && modelOneIn(t, 5, "create_before_destroy")
	b.measured = i > 0 && modelOneIn(t, 3, "measured")
	b.nested = b.repeat == "module" && rapid.Bool().Draw(t, "nested")
	if c.style == modelCascade {
		b.rule = rapid.SampledFrom([]string{"all", "named", "trigger", "tags"}).Draw(t, "rule")
		return b
	}
	if b.repeat == "module" {
		b.lookup = modelAnyOf(t, []string{"", "before", "after", "unused"}, "lookup")
	}
	if i > 0 && modelOneIn(t, 6, "depends_on") {
		b.after = []int{rapid.IntRange(0, i-1).Draw(t, "after")}
	}
	return b
}

func (d modelDraw) link(t *rapid.T, from int, style modelStyle) modelLink {
	forms := slices.DeleteFunc(slices.Clone(modelForms), func(f modelForm) bool {
		return (f.wide != "" && !d.wide) || (f.kind == modelByFilter && !d.filters) || (style == modelCascade && f.kind > modelTakesAll)
	})
	routes := slices.Clone(modelRoutes)
	if style != modelCascade { // a data source's result is no value of its input
		routes = append(routes, "data", "data")
	}
	if d.habits {
		routes = append(routes, "status")
	}
	link := modelLink{
		to:    from - 1 - rapid.IntRange(0, from-1).Draw(t, "back"),
		shift: rapid.IntRange(0, 2).Draw(t, "shift"),
		form:  modelAnyOf(t, forms, "form"),
		route: modelAnyOf(t, routes, "route"),
	}
	// That module's validation asks about the keys, and a filter may go on to pick none.
	if link.route == "objects" && link.form.kind == modelByFilter {
		if link.form.wide = "a length without a pick"; !d.wide {
			link.route, link.form.wide = "list", ""
		}
	}
	return link
}

// drawModelHabits returns the habits for a block that is to follow those of c.
func drawModelHabits(t *rapid.T, c modelConfig, b modelBlock, last bool) modelHabits {
	h := modelHabits{
		documents:  rapid.IntRange(0, len(modelDocuments)-1).Draw(t, "documents"),
		ignoresRev: modelOneIn(t, 3, "ignore_changes"),
	}
	if len(b.links) == 0 {
		return h
	}
	other := c.blocks[b.links[0].to]
	if !modelOneIn(t, 4, "no note") {
		h.note = drawModelNote(t, other.documents)
	}
	if b.repeat != "module" && modelOneIn(t, 3, "provisioner") {
		h.command = modelAnyOf(t, modelCommands, "command")
	}
	h.triggered = b.repeat == "count" && other.repeat == "count" && rapid.Bool().Draw(t, "triggered")
	h.trimmed = last && modelOneIn(t, 3, "trimmed")
	return h
}

// edit returns the configuration after a few changes.
func (d modelDraw) edit(t *rapid.T, was modelConfig) modelConfig {
	c := was.clone()
	kinds := []string{"gen", "rev", "resize", "relink", "gen", "rev", "drop"}
	if c.style == modelCascade {
		kinds = kinds[:2]
	}
	for range rapid.IntRange(1, 3).Draw(t, "edits") {
		i := rapid.IntRange(0, len(c.blocks)-1).Draw(t, "block")
		b := &c.blocks[i]
		switch kind := rapid.SampledFrom(kinds).Draw(t, "edit"); {
		case kind == "rev":
			k := rapid.IntRange(0, b.size-1).Draw(t, "key")
			b.rev[k] = (b.rev[k] + 1) % 4
		case kind == "resize" && b.repeat != "":
			b.size = rapid.IntRange(1, modelMaxSize).Draw(t, "size")
		case kind == "relink" && i > 0:
			// The link keeps its block. Stock itself loses the order where an update drops one.
			link := d.link(t, i, c.style)
			link.to = b.links[0].to
			b.links[0] = link
		case kind == "relink" && len(b.back) > 0:
			b.back[0].aims[rapid.IntRange(0, b.size-1).Draw(t, "key")] = rapid.IntRange(-1, modelMaxSize-1).Draw(t, "aim")
		case kind == "drop" && len(c.blocks) > 2:
			c.blocks = c.blocks[:len(c.blocks)-1]
		default:
			b.gen[rapid.IntRange(0, b.size-1).Draw(t, "key")]++
		}
	}
	for i := range c.blocks {
		for k := range modelMaxSize {
			c.blocks[i].revised[k] = k < was.blocks[i].size && c.blocks[i].rev[k] != was.blocks[i].rev[k]
		}
	}
	return c.withoutLoops()
}
