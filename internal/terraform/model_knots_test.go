package terraform

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/hashicorp/terraform/internal/states"
	"github.com/hashicorp/terraform/internal/tfdiags"
)

// modelBackLink leads to the block's own instances or to a later block's, and so makes a
// knot. The instance at position k aims at aims[k], or at none if that is negative.
// With the route "after" it names that instance in depends_on, and takes no id.
type modelBackLink struct {
	modelLink
	aims [modelMaxSize]int
}

// aimedLink is a link of either kind, for one instance, with the position that it aims at.
type aimedLink struct {
	modelLink
	n int
}

// linksOf lists the links of the instance of block i at position k.
func (c modelConfig) linksOf(i, k int) (links []aimedLink) {
	for _, link := range c.blocks[i].links {
		links = append(links, aimedLink{link, c.aim(link, k)})
	}
	for _, link := range c.blocks[i].back {
		links = append(links, aimedLink{link.modelLink, link.aims[k]})
	}
	return links
}

// mayNeed is needs, with all that an instance might have to wait for to find out what it needs.
func (c modelConfig) mayNeed(name string) []string {
	i, k := modelPosition(name)
	names := c.needs(name)
	for j, link := range c.linksOf(i, k) {
		habitual := j == 0 && len(c.blocks[i].links) > 0 && (c.blocks[i].note.expr != "" || c.blocks[i].command != "" || c.blocks[i].triggered)
		switch {
		case link.n < 0:
		case link.form.wide != "" || link.form.kind == modelByFilter || link.route == "status" || habitual:
			names = append(names, c.namesIn(link.to)...)
		case (link.route == "objects" || strings.Contains(link.form.expr, "keys(")) && c.blocks[link.to].picksInDependsOn():
			// It or its validation reads the keys, and a module instance's key follows its depends_on.
			names = append(names, c.namesIn(link.to)...)
		case link.form.kind == modelByCondition: // which a law may turn, with no look at loops
			names = append(names, modelName(link.to, link.n), modelName(link.to, (link.n+1)%c.blocks[link.to].size))
		default:
			names = append(names, modelName(link.to, link.n))
		}
	}
	return names
}

func (b modelBlock) picksInDependsOn() bool {
	return slices.ContainsFunc(b.back, func(back modelBackLink) bool { return back.route == "after" })
}

// inLoop reports whether an instance leads back to itself.
func inLoop(name string, needs func(string) []string) bool {
	reached := needs(name)
	for i := 0; i < len(reached); i++ {
		reached = append(reached, modelWithout(modelSorted(needs(reached[i])), reached...)...)
	}
	return slices.Contains(reached, name)
}

// withoutLoops takes from the back links the aims that are out of range, or would close a loop.
func (c modelConfig) withoutLoops() modelConfig {
	wanted := c
	c = c.clone()
	for i := range c.blocks {
		b := &c.blocks[i]
		b.back = slices.DeleteFunc(b.back, func(link modelBackLink) bool { return link.to >= len(c.blocks) })
		for j := range b.back {
			b.back[j].aims = [modelMaxSize]int{-1, -1, -1}
		}
	}
	for i, b := range wanted.blocks {
		for j, link := range c.blocks[i].back {
			for k := range b.size {
				if aims := &c.blocks[i].back[j].aims; b.back[j].aims[k] < c.blocks[link.to].size {
					if aims[k] = b.back[j].aims[k]; inLoop(modelName(i, k), c.mayNeed) {
						aims[k] = -1
					}
				}
			}
		}
	}
	return c
}

// withKnots gives some blocks a back link.
func (d modelDraw) withKnots(t *rapid.T, c modelConfig) modelConfig {
	for range rapid.IntRange(1, 2).Draw(t, "back links") {
		i := rapid.IntRange(0, len(c.blocks)-1).Draw(t, "block")
		to := rapid.IntRange(i, len(c.blocks)-1).Draw(t, "to")
		if len(c.blocks[i].back) > 0 || c.blocks[to].repeat == "" {
			continue
		}
		link := modelBackLink{modelLink: modelDraw{}.link(t, 1, c.style)}
		switch link.to = to; {
		case c.style != modelCascade && modelOneIn(t, 5, "depends_on"):
			link.route, link.form = "after", modelForms[0]
		case link.route == "each" && to == i:
			link.route = "" // a for_each cannot refer to its own block
		}
		for k := range link.aims {
			link.aims[k] = modelAnyOf(t, []int{0, 1, 2}, "aim")
		}
		c.blocks[i].back, c.knotted = append(c.blocks[i].back, link), true
		c.blocks[to].size = max(c.blocks[to].size, 2)
	}
	c.blocks[len(c.blocks)-1].trimmed = false // the model could not say which aims exist
	return c.withoutLoops()
}

// aimedWords returns the words for a back link, and a function that has an expression
// apply only where the link aims at an instance.
func (w *modelWriter) aimedWords(link modelBackLink) (modelWords, func(string) string) {
	n := fmt.Sprintf("[%d, %d, %d][POS]", link.aims[0], link.aims[1], link.aims[2])
	position := n
	if strings.Contains(link.form.expr, "merge({ x = ALL[0] }") {
		// A call that fails has no type, so what else it reads would count as deciding one.
		position = "max(" + n + ", 0)"
	}
	words := w.wordsAt(link.to, position, fmt.Sprintf("((%s + 1) %% %d)", n, w.blocks[link.to].size))
	return words, func(expr string) string { return fmt.Sprintf("(%s < 0 ? [] : %s)", n, expr) }
}

// dependsOnLoop returns the entry of depends_on for a link with the route "after". It has
// no comma with a space, at which the JSON syntax would split it.
func (w *modelWriter) dependsOnLoop(link modelBackLink, position string) string {
	instance := w.wordsAt(link.to, "n", "").obj
	return fmt.Sprintf("[for n in [[%d,%d,%d][%s]] : %s if n >= 0]", link.aims[0], link.aims[1], link.aims[2], position, instance)
}

var modelLoopLine = regexp.MustCompile(`(?m)^  - (\S+) needs (\S+|all of \S+) \(.*\.tf(\.json)?:\d+\)$`)

// Loops: a loop of instances is an error that names those on one way round it, with file
// and line, and no others. Stock finds a cycle in the twin too.
func TestModelLoops(t *testing.T) {
	checkModel(t, 60, func(r *modelRun) {
		c := modelExact.withKnots(r.T, modelDraw{styles: modelExact.styles, plain: true}.config(r.T))
		if rapid.Bool().Draw(r.T, "applied") {
			r.apply(c, modelStep{})
		}
		var looping []modelConfig
		for i, b := range c.blocks {
			for j, link := range b.back {
				for k := range b.size {
					for n := range c.blocks[link.to].size {
						other := c.clone()
						if other.blocks[i].back[j].aims[k] = n; inLoop(modelName(i, k), other.needs) && !slices.Contains(other.needs(modelName(i, k)), modelName(i, k)) {
							looping = append(looping, other)
						}
					}
				}
			}
		}
		if len(looping) == 0 {
			return
		}
		c = modelAnyOf(r.T, looping, "loop")
		if _, diags := r.from(newModelWorld(), states.NewState()).tryPlan(c.unrolled(modelExactTwin), modelStep{stock: true}); !strings.Contains(diagnosticsText(diags, tfdiags.Error), "Cycle") {
			r.Fatalf("stock finds no cycle in the twin: %v", diags.Err())
		}
		plan, diags := r.tryPlan(c, modelStep{keepGoing: modelOneIn(r.T, 4, "keep going")})
		text := diagnosticsText(diags, tfdiags.Error)
		if !strings.HasPrefix(text, "Cycle: ") || !modelLoopLine.MatchString(text) || (plan != nil && plan.Applyable) {
			r.Fatalf("no cycle with a place is reported: %s", text)
		}
		named := slices.DeleteFunc(c.names(), func(name string) bool { return !strings.Contains(text, c.addr(name).String()+" ") })
		r.same("named, though in no loop", nil, slices.DeleteFunc(named, func(name string) bool { return inLoop(name, c.mayNeed) }))
	})
}
