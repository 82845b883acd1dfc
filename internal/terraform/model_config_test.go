package terraform

import (
	"fmt"
	"slices"

	"github.com/hashicorp/terraform/internal/addrs"
)

// modelConfig is a generated configuration: blocks, each linked to earlier ones, and
// some back to themselves or to later ones.
// It knows what each instance takes from which, without evaluating anything.
type modelConfig struct {
	style  modelStyle
	blocks []modelBlock
	// moved has the two addresses of each moved block, and imports the id for
	// each instance that has an import block.
	moved   [][2]string
	imports map[string]string
	json    bool
	// knotted is set if it has a back link, or had one before an edit.
	knotted bool

	twin modelTwin
}

// modelStyle says what a changed link does. All but modelLoose keep integrity,
// in stock too: no object is destroyed while another names it.
type modelStyle int

const (
	modelPinned  modelStyle = iota // it replaces the dependent
	modelCBD                       // it changes in place, and everything has create_before_destroy
	modelCascade                   // it changes in place, and a rule replaces the dependents
	modelLoose                     // each block chooses between replacing and changing in place
)

// modelTwin says whether a configuration is written unrolled: with a block for
// each instance, and a call for each module instance.
type modelTwin int

const (
	modelRolled modelTwin = iota
	// modelExactTwin refers to the instances that each one truly depends on.
	modelExactTwin
	// modelWideTwin reads the whole collection wherever Strand may be wide on purpose.
	modelWideTwin
)

const modelMaxBlocks, modelMaxSize = 4, 3

type modelBlock struct {
	// label is the block's name, which a move changes, and prefix starts each
	// string key, which an import changes. Objects are named by position.
	label, prefix string
	repeat        string // "count", "for_each", "module", or "" for a single instance
	size          int
	// These have a digit for each possible instance. A new rev is an update, a
	// new gen is a replacement, and watch is the value of replace_on_change.
	rev, gen, watch [modelMaxSize]int
	// revised marks the existing instances whose rev the last edit changed.
	revised [modelMaxSize]bool
	links   []modelLink
	back    []modelBackLink
	// after lists the blocks in depends_on.
	after []int

	// pinned puts the links into an argument that forces replacement.
	pinned bool
	// createFirst sets create_before_destroy on this block alone.
	createFirst bool
	// maxParallel is 0 for a block without the argument.
	maxParallel int
	// late makes the keys unknown until the first link's block exists, and
	// measured takes their number from that block's length.
	late, measured bool
	// rule is how a cascade reaches this block's dependents: "all" or "named" for
	// replace_dependents; "trigger" for their own replace_triggered_by, and "tags"
	// for one that also watches a map with as many keys as rev says.
	rule     string
	watching bool

	// lookup is the data source in a module: "before" feeds the resource, "after"
	// passes its id on, and nothing reads "unused". nested puts the resource one
	// module deeper.
	lookup string
	nested bool

	modelHabits
}

// modelHabits are what real modules do and the model cannot predict. The laws
// that draw them compare with stock, or with another run. Each of them reads the
// block of the first link.
type modelHabits struct {
	// documents indexes modelDocuments, for the argument "input".
	documents int
	note      modelNote
	// command is that of a provisioner, or empty.
	command string
	// ignoresRev puts rev under ignore_changes.
	ignoresRev bool
	// triggered adds a replace_triggered_by that stock accepts.
	triggered bool
	// trimmed has no more instances than a filter keeps of the other block.
	trimmed bool
}

// modelLink has each instance take ids from block to. The instance at position k
// aims at position k+shift there, and the form says what it takes.
type modelLink struct {
	to, shift int
	form      modelForm
	// route is the way that the ids come: see modelRoutes.
	route string
}

func (c modelConfig) clone() modelConfig {
	c.blocks, c.moved = slices.Clone(c.blocks), slices.Clone(c.moved)
	for i := range c.blocks {
		c.blocks[i].links, c.blocks[i].back = slices.Clone(c.blocks[i].links), slices.Clone(c.blocks[i].back)
	}
	return c
}

func (c modelConfig) unrolled(twin modelTwin) modelConfig {
	c.twin = twin
	return c
}

// move renames a block, with a moved block to say so.
func (c modelConfig) move(i int) modelConfig {
	c = c.clone()
	from := c.blocks[i].reference()
	c.blocks[i].label += fmt.Sprint("m", len(c.moved))
	c.moved = append(c.moved, [2]string{from, c.blocks[i].reference()})
	return c
}

func (c modelConfig) allLinks() (links []modelLink) {
	for _, b := range c.blocks {
		links = append(links, b.allLinks()...)
	}
	return links
}

func (b modelBlock) allLinks() []modelLink {
	links := slices.Clone(b.links)
	for _, link := range b.back {
		links = append(links, link.modelLink)
	}
	return links
}

// readsData reports whether any instance reads a data source.
func (c modelConfig) readsData() bool {
	return slices.ContainsFunc(c.allLinks(), func(link modelLink) bool { return link.route == "data" }) ||
		slices.ContainsFunc(c.blocks, func(b modelBlock) bool { return b.lookup != "" })
}

func (b modelBlock) reference() string {
	if b.repeat == "module" {
		return "module." + b.label
	}
	return "test_thing." + b.label
}

// element returns the reference to one instance of a block, or of its module.
func (c modelConfig) element(i, k int) string {
	switch b := c.blocks[i]; {
	case c.twin != modelRolled && !c.inModule(i):
		return fmt.Sprintf("test_thing.%s_%d", b.label, k)
	case c.twin != modelRolled:
		return fmt.Sprintf("module.%s_%d", b.label, k)
	case b.repeat == "":
		return b.reference()
	case b.repeat == "count":
		return fmt.Sprintf("%s[%d]", b.reference(), k)
	default:
		return fmt.Sprintf(`%s["%s%d"]`, b.reference(), b.prefix, k)
	}
}

// inModule reports whether a block's objects are in a module. Those of a twin
// with cascades are not, since stock's triggers cannot see out of a module.
func (c modelConfig) inModule(i int) bool {
	return c.blocks[i].repeat == "module" && (c.twin == modelRolled || c.style != modelCascade)
}

func (c modelConfig) addr(name string) addrs.AbsResourceInstance {
	i, k := modelPosition(name)
	switch {
	case !c.inModule(i):
		return mustResourceInstanceAddr(c.element(i, k))
	case c.blocks[i].nested:
		return mustResourceInstanceAddr(c.element(i, k) + ".module.inner.test_thing.this")
	}
	return mustResourceInstanceAddr(c.element(i, k) + ".test_thing.this")
}

func modelName(block, key int) string { return fmt.Sprintf("b%d.%d", block, key) }

func modelPosition(name string) (block, key int) { return int(name[1] - '0'), int(name[3] - '0') }

// names lists every instance by the name of its object.
func (c modelConfig) names() (names []string) {
	for i := range c.blocks {
		names = append(names, c.namesIn(i)...)
	}
	return names
}

func (c modelConfig) namesIn(block int) (names []string) {
	for k := range c.blocks[block].size {
		names = append(names, modelName(block, k))
	}
	return names
}

// aim returns the position that a link of the instance at position k aims at.
func (c modelConfig) aim(link modelLink, k int) int { return (k + link.shift) % c.blocks[link.to].size }

// needs lists the instances that one depends on directly.
func (c modelConfig) needs(name string) (names []string) {
	i, k := modelPosition(name)
	for _, link := range c.linksOf(i, k) {
		takes, reads := link.form.picks(c.blocks[link.to], link.n)
		for _, other := range slices.Concat(takes, reads) {
			names = append(names, modelName(link.to, other))
		}
	}
	for _, block := range c.blocks[i].after {
		names = append(names, c.namesIn(block)...)
	}
	return names
}

// upstream lists the instances and all that they depend on, at any distance.
func (c modelConfig) upstream(names ...string) []string {
	names = slices.Clone(names)
	for i := 0; i < len(names); i++ {
		names = append(names, modelWithout(c.needs(names[i]), names...)...)
	}
	return modelSorted(names)
}

// downstream lists the instances and all that depend on them, at any distance.
func (c modelConfig) downstream(names ...string) []string {
	return slices.DeleteFunc(c.names(), func(name string) bool {
		return !slices.ContainsFunc(c.upstream(name), func(up string) bool { return slices.Contains(names, up) })
	})
}

func modelSorted(names []string) []string { return slices.Compact(slices.Sorted(slices.Values(names))) }

func modelWithout(names []string, others ...string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return slices.Contains(others, name) })
}
