package provenance

import (
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/hashicorp/terraform/internal/configs/configschema"
	"github.com/hashicorp/terraform/internal/instancedeps"
	"github.com/hashicorp/terraform/internal/lang/blocktoattr"
)

// Body is a block's body, taken apart once for all its instances.
type Body struct {
	arguments []*hcl.Attribute
	blocks    []nestedBlock
	// missed has the references that Terraform finds in the body and that lie
	// in none of the above. They count whole, so that syntax which is not
	// understood here can only widen.
	missed []hcl.Traversal
}

type nestedBlock struct {
	name string
	body *Body
	// These are set for a dynamic block.
	forEach  hcl.Expression
	labels   hcl.Expression
	iterator string
}

var dynamicSchema = &hcl.BodySchema{
	Attributes: []hcl.AttributeSchema{{Name: "for_each"}, {Name: "iterator"}, {Name: "labels"}},
	Blocks:     []hcl.BlockHeaderSchema{{Type: "content"}},
}

// NewBody takes a body apart. Either argument may be nil.
func NewBody(body hcl.Body, schema *configschema.Block) *Body {
	if body == nil || schema == nil {
		return &Body{}
	}
	b := parseBody(body, schema)
	exprs := b.Expressions()
	for _, traversal := range blocktoattr.ExpandedVariables(body, schema) {
		if !slices.ContainsFunc(exprs, func(e hcl.Expression) bool { return e.Range().Overlaps(traversal.SourceRange()) }) {
			b.missed = append(b.missed, traversal)
		}
	}
	return b
}

func parseBody(body hcl.Body, schema *configschema.Block) *Body {
	nested := map[string]*configschema.Block{}
	wanted := &hcl.BodySchema{Blocks: []hcl.BlockHeaderSchema{{Type: "dynamic", LabelNames: []string{"type"}}}}
	for name, attr := range schema.Attributes {
		wanted.Attributes = append(wanted.Attributes, hcl.AttributeSchema{Name: name})
		// Such an argument may also be written as blocks.
		if ty := attr.Type; attr.NestedType == nil && ty.IsCollectionType() && ty.ElementType().IsObjectType() {
			nested[name] = blocktoattr.SchemaForCtyElementType(ty.ElementType())
			wanted.Blocks = append(wanted.Blocks, hcl.BlockHeaderSchema{Type: name})
		}
	}
	for name, block := range schema.BlockTypes {
		nested[name] = &block.Block
		header := hcl.BlockHeaderSchema{Type: name}
		if block.Nesting == configschema.NestingMap {
			header.LabelNames = []string{"key"}
		}
		wanted.Blocks = append(wanted.Blocks, header)
	}

	// Errors are for validation to report; what they hide is missed, and so whole.
	content, _, _ := body.PartialContent(wanted)
	b := &Body{}
	for _, name := range slices.Sorted(maps.Keys(content.Attributes)) {
		b.arguments = append(b.arguments, content.Attributes[name])
	}
	for _, block := range content.Blocks {
		if block.Type != "dynamic" {
			b.blocks = append(b.blocks, nestedBlock{name: block.Type, body: parseBody(block.Body, nested[block.Type])})
		} else if dynamic, ok := parseDynamic(block, nested[block.Labels[0]]); ok {
			b.blocks = append(b.blocks, dynamic)
		}
	}
	return b
}

func parseDynamic(block *hcl.Block, schema *configschema.Block) (nestedBlock, bool) {
	content, _, _ := block.Body.PartialContent(dynamicSchema)
	if schema == nil || content.Attributes["for_each"] == nil || len(content.Blocks) != 1 {
		return nestedBlock{}, false
	}
	dynamic := nestedBlock{
		name:     block.Labels[0],
		body:     parseBody(content.Blocks[0].Body, schema),
		forEach:  content.Attributes["for_each"].Expr,
		iterator: block.Labels[0],
	}
	if attr := content.Attributes["iterator"]; attr != nil {
		dynamic.iterator = hcl.ExprAsKeyword(attr.Expr)
	}
	if attr := content.Attributes["labels"]; attr != nil {
		dynamic.labels = attr.Expr
	}
	return dynamic, true
}

// Expressions lists the expressions in the body, at any depth: all of them, or
// those under the given arguments and block types.
func (b *Body) Expressions(names ...string) []hcl.Expression {
	var exprs []hcl.Expression
	for _, arg := range b.arguments {
		if len(names) == 0 || slices.Contains(names, arg.Name) {
			exprs = append(exprs, arg.Expr)
		}
	}
	for _, block := range b.blocks {
		if len(names) == 0 || slices.Contains(names, block.name) {
			exprs = append(append(exprs, block.forEach, block.labels), block.body.Expressions()...)
		}
	}
	return slices.DeleteFunc(exprs, func(e hcl.Expression) bool { return e == nil })
}

// Part is the provenance of one argument or nested block. The name is empty for a reference that lies in neither.
type Part struct {
	Name string
	Set  *Set
}

// Parts returns the provenance of everything in a body, part by part.
func (a *Analyzer) Parts(body *Body, b *Bindings) []Part {
	parts := make([]Part, 0, len(body.arguments)+len(body.blocks))
	for _, arg := range body.arguments {
		parts = append(parts, Part{arg.Name, a.Expr(arg.Expr, b).All()})
	}
	for _, block := range body.blocks {
		if block.forEach == nil {
			parts = append(parts, Part{block.name, a.Body(block.body, b)})
		} else {
			parts = append(parts, Part{block.name, a.dynamic(block, b)})
		}
	}
	for _, traversal := range body.missed {
		parts = append(parts, Part{Set: a.references([]hcl.Traversal{traversal}, b, traversal.SourceRange())})
	}
	return parts
}

// Whole returns the provenance of some parts together.
func Whole(parts []Part) *Set {
	sets := make([]*Set, len(parts))
	for i, part := range parts {
		sets[i] = part.Set
	}
	return Union(sets...)
}

// Body returns the provenance of everything in a body.
func (a *Analyzer) Body(body *Body, b *Bindings) *Set { return Whole(a.Parts(body, b)) }

func (a *Analyzer) dynamic(block nestedBlock, b *Bindings) *Set {
	source := a.Expr(block.forEach, b)
	listed, ok := source.list()
	if !ok {
		unlisted := source.anyElement(block.forEach.Range())
		a, listed.elements = a.Later(), []element{{Member: Member{Key: unlisted.All(), Value: unlisted}, key: unlisted}}
	}
	c := Collection{Extra: source.Outline().As(instancedeps.Order), Trails: &a.shared.Trails}
	for _, e := range listed.elements {
		inner := b.Bind(block.iterator, e.each())
		set := Union(e.Key.As(instancedeps.Order), a.Expr(block.labels, inner).All(), a.Body(block.body, inner))
		c.Members = append(c.Members, Member{Value: Leaf(cty.DynamicVal, set)})
	}
	return c.Value().All()
}
