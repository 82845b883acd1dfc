package hoist

import "github.com/hashicorp/hcl/v2"

// Body returns an equivalent of body whose expressions, at any depth, have
// been through [Cache.Expr]. Call it before expanding "dynamic" blocks.
func (c *Cache) Body(body hcl.Body) hcl.Body {
	if body == nil {
		return nil
	}
	return &hoistedBody{Body: body, cache: c}
}

type hoistedBody struct {
	hcl.Body
	cache *Cache
}

func (b *hoistedBody) Content(schema *hcl.BodySchema) (*hcl.BodyContent, hcl.Diagnostics) {
	content, diags := b.Body.Content(schema)
	return b.content(content), diags
}

func (b *hoistedBody) PartialContent(schema *hcl.BodySchema) (*hcl.BodyContent, hcl.Body, hcl.Diagnostics) {
	content, remain, diags := b.Body.PartialContent(schema)
	return b.content(content), b.cache.Body(remain), diags
}

func (b *hoistedBody) JustAttributes() (hcl.Attributes, hcl.Diagnostics) {
	attrs, diags := b.Body.JustAttributes()
	return b.attributes(attrs), diags
}

func (b *hoistedBody) content(content *hcl.BodyContent) *hcl.BodyContent {
	if content == nil {
		return nil
	}
	ret := &hcl.BodyContent{
		Attributes:       b.attributes(content.Attributes),
		MissingItemRange: content.MissingItemRange,
	}
	for _, block := range content.Blocks {
		copied := *block
		copied.Body = b.cache.Body(block.Body)
		ret.Blocks = append(ret.Blocks, &copied)
	}
	return ret
}

func (b *hoistedBody) attributes(attrs hcl.Attributes) hcl.Attributes {
	if len(attrs) == 0 {
		return attrs
	}
	ret := make(hcl.Attributes, len(attrs))
	for name, attr := range attrs {
		copied := *attr
		copied.Expr = b.cache.Expr(attr.Expr)
		ret[name] = &copied
	}
	return ret
}
