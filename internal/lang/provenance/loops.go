package provenance

import (
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/hashicorp/terraform/internal/instancedeps"
)

func (a *Analyzer) splat(e *hclsyntax.SplatExpr, b *Bindings) *Value {
	source, g := a.eval(e.Source, b), a.gather(false, e.Range())
	a.riskIfUnknown(source)
	var elements []element
	var ok bool
	if real := source.Real(); real != cty.NilVal && real.IsKnown() && !isSequence(real.Type()) {
		// A single value is a list of one, or of none if it is null.
		if ok = !source.Outline().IsUnstable() && !real.IsMarked(); !real.IsNull() {
			elements = []element{{Member: Member{Value: source}}}
		}
		g.from(source, elements)
	} else {
		elements, ok = g.take(source)
	}
	if !ok {
		item := a.Later().eachItem(e.Each, source.anyElement(e.Range()), b)
		return &Value{tree: mixed(item.All()), compute: a.really(e, b)}
	}
	for _, element := range elements {
		g.Members = append(g.Members, Member{Key: element.Key, Value: a.eachItem(e.Each, element.Value, b)})
	}
	return &Value{tree: g.value().tree, compute: a.really(e, b)}
}

// eachItem applies the steps after a splat's star to one item.
func (a *Analyzer) eachItem(steps hclsyntax.Expression, item *Value, b *Bindings) *Value {
	switch e := steps.(type) {
	case *hclsyntax.AnonSymbolExpr:
		return item
	case *hclsyntax.RelativeTraversalExpr:
		return a.traverse(a.eachItem(e.Source, item, b), e.Traversal)
	case *hclsyntax.IndexExpr:
		return a.index(a.eachItem(e.Collection, item, b), a.eval(e.Key, b), e.Range())
	case *hclsyntax.SplatExpr:
		// A splat inside a splat reads all of its item. Whether it can fail depends on
		// that item, and not on the stand-in for its elements.
		source := a.eachItem(e.Source, item, b)
		a.riskUnless(cty.Value.IsWhollyKnown, source)
		var inner *Value
		a.collectRisk(func() { inner = a.eachItem(e.Each, source.anyElement(e.Range()), b) })
		if inner.All().has(just(instancedeps.Doubt)) {
			a.risk(inner.All())
		}
		return &Value{tree: mixed(inner.All()), real: cty.DynamicVal}
	}
	return a.unmodelled(steps, b).With(item.All()).As(cty.DynamicVal)
}

func (a *Analyzer) forExpr(e *hclsyntax.ForExpr, b *Bindings) *Value {
	return &Value{tree: a.loop(e, b, false), compute: a.really(e, b)}
}

// templateLoop interprets %{for}. An element that prints nothing is dropped, as
// by a filter: that is what %{if} inside the loop is for.
func (a *Analyzer) templateLoop(e *hclsyntax.TemplateJoinExpr, b *Bindings) *Value {
	loop, ok := e.Tuple.(*hclsyntax.ForExpr)
	if !ok {
		return a.unmodelled(e, b)
	}
	printed := a.loop(loop, b, true).asked(Widened(instancedeps.ByExpression, "", e.Range()))
	return &Value{tree: mixed(printed), compute: a.really(e, b)}
}

func isBlank(v *Value) bool {
	if v.All().has(supplying) {
		return false
	}
	text, ok := v.usableAs(cty.String)
	return ok && strings.TrimSpace(text.AsString()) == ""
}

// loop returns the tree of a for expression. An element's provenance is its key,
// its value and its own filter test.
func (a *Analyzer) loop(e *hclsyntax.ForExpr, b *Bindings, prints bool) *tree {
	source, g := a.eval(e.CollExpr, b), a.gather(e.KeyExpr != nil, e.Range())
	a.riskIfUnknown(source)
	listed, ok := source.list()
	g.from(source, listed.elements)
	cause, body := Widened(instancedeps.ByUnknown, "", e.Range()), a
	if !ok {
		unlisted := source.anyElement(e.Range())
		body, listed.elements = a.Later(), []element{{Member: Member{Value: unlisted}, key: unlisted}}
	}

	for _, element := range listed.elements {
		inner, body := b.Bind(e.ValVar, element.Value), body
		if e.KeyVar != "" {
			inner = inner.Bind(e.KeyVar, element.key)
		}
		m := Member{Key: element.Key.As(instancedeps.Order)}
		if e.CondExpr != nil {
			test := body.eval(e.CondExpr, inner)
			m.Key = Union(m.Key, test.All().As(instancedeps.Order))
			if keep, usable := test.usableAs(cty.Bool); !usable {
				a.riskIfUnknown(test)
				if body = a.Later(); ok {
					ok, cause = false, test.doubt(e.CondExpr.Range())
				}
			} else if keep.False() {
				g.tests, g.dropped = append(g.tests, test.All()), append(g.dropped, m.Key)
				continue
			}
			g.passed = append(g.passed, test.All())
		}
		if e.KeyExpr != nil {
			key := body.eval(e.KeyExpr, inner)
			m.Key, g.tests = Union(key.All(), m.Key), append(g.tests, key.All())
			if name, usable := key.usableAs(cty.String); usable {
				m.Name = name.AsString()
			} else if keepsKey(e) && source.Real() != cty.NilVal && isNamed(source.Real().Type()) {
				m.Name = element.Name // of a sensitive map, and the result is no less so
			} else {
				a.riskIfUnknown(key)
				if body = a.Later(); ok {
					ok, cause = false, key.doubt(e.KeyExpr.Range())
				}
			}
		}
		m.Value = body.eval(e.ValExpr, inner).With(m.Key.As(instancedeps.Order))
		if prints {
			a.riskUnless(printable, m.Value)
			if ok && isBlank(m.Value) {
				g.tests = append(g.tests, m.Value.All())
				continue
			}
		}
		g.Members = append(g.Members, m)
	}

	if !ok {
		g.Named = false // the names are not to be relied on, and may collide
		all := g.value().tree.whole(cause)
		if e.CondExpr != nil {
			all = all.As(instancedeps.Doubt)
		} else if e.KeyExpr != nil && cause.Widened != instancedeps.ByUnknown {
			all = all.besideConstant()
		}
		return mixed(Union(all, source.Outline().As(instancedeps.Order)))
	}
	if g.unordered = listed.unordered && !g.Named; e.Group {
		g.group(listed.unordered)
	}
	return g.value().tree
}

// keepsKey reports whether a for expression has the form {for k, v in m : k => ...}.
func keepsKey(e *hclsyntax.ForExpr) bool {
	key, ok := e.KeyExpr.(*hclsyntax.ScopeTraversalExpr)
	return ok && len(key.Traversal) == 1 && key.Traversal.RootName() == e.KeyVar
}
