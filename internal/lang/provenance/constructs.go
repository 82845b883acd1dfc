package provenance

import (
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/hashicorp/terraform/internal/instancedeps"
)

func (a *Analyzer) tuple(e *hclsyntax.TupleConsExpr, b *Bindings) *Value {
	var c Collection
	for _, v := range a.evalAll(e.Exprs, b) {
		c.Members = append(c.Members, Member{Value: v})
	}
	return c.Value()
}

func (a *Analyzer) object(e *hclsyntax.ObjectConsExpr, b *Bindings) *Value {
	c := Collection{Named: true}
	var operands []*Value
	var unsettled *Value
	for _, item := range e.Items {
		key, val := a.eval(item.KeyExpr, b), a.eval(item.ValueExpr, b)
		operands = append(operands, key, val)
		if name, ok := key.settledAs(cty.String); ok {
			c.Members = append(c.Members, Member{name.AsString(), key.All(), val.With(key.All().As(instancedeps.Order))})
			c.Extra = Union(c.Extra, key.All())
		} else {
			unsettled = key
		}
	}
	if unsettled != nil {
		return opaque(unsettled.doubt(e.Range()), operands, a.really(e, b))
	}
	return c.Value()
}

func (a *Analyzer) binary(e *hclsyntax.BinaryOpExpr, b *Bindings) *Value {
	operands := a.evalAll([]hclsyntax.Expression{e.LHS, e.RHS}, b)
	result := opaque(Widened(instancedeps.ByExpression, "", e.Range()), operands, func() cty.Value {
		o := literals(operands)
		return a.evaluate(&hclsyntax.BinaryOpExpr{LHS: o[0], Op: e.Op, RHS: o[1]}, nil)
	})
	if e.Op != hclsyntax.OpEqual && e.Op != hclsyntax.OpNotEqual {
		return result
	}
	// To ask whether a collection is null is to read none of its elements.
	for i, v := range operands {
		if other := operands[1-i]; v.tree.core().collection && other.All() == nil && other.Real() != cty.NilVal && other.Real().IsNull() {
			if _, settled := result.Settled(); settled {
				return Leaf(result.Real(), v.Outline())
			}
		}
	}
	return result
}

func (a *Analyzer) conditional(e *hclsyntax.ConditionalExpr, b *Bindings) *Value {
	operands := a.evalAll([]hclsyntax.Expression{e.Condition, e.TrueResult, e.FalseResult}, b)
	// The branch not taken still gives its type and its marks.
	compute := func() cty.Value {
		o := literals(operands)
		return a.evaluate(&hclsyntax.ConditionalExpr{Condition: o[0], TrueResult: o[1], FalseResult: o[2]}, nil)
	}
	chooser := operands[0].All().As(instancedeps.Order)
	condition, ok := operands[0].settledAs(cty.Bool)
	if !ok {
		either := opaque(operands[0].doubt(e.Range()), operands[1:], compute)
		return either.on(mixed(Union(either.All().As(instancedeps.Doubt), chooser)))
	}
	taken := operands[2]
	if condition.True() {
		taken = operands[1]
	}
	return taken.becoming(compute).With(chooser)
}

// becoming is ConvertedTo for a result that may never be needed.
func (v *Value) becoming(compute func() cty.Value) *Value {
	result := &Value{tree: v.tree, compute: compute, fragile: v.fragile}
	if v.tree.core().collection {
		result.tree = align(v.tree, v.Real(), result.Real())
	}
	return result
}

func (a *Analyzer) splat(e *hclsyntax.SplatExpr, b *Bindings) *Value {
	source := a.eval(e.Source, b)
	elements, ok := source.elements()
	if real := source.Real(); real != cty.NilVal && real.IsKnown() && !real.IsMarked() && !isSequence(real.Type()) {
		// A single value is a list of one, or of none if it is null.
		elements, ok = []element{{Member: Member{Value: source}}}, !source.Outline().IsUnstable()
		if real.IsNull() {
			elements = nil
		}
	}
	if !ok {
		item := a.eachItem(e.Each, source.anyElement(e.Range()), b)
		return &Value{tree: mixed(item.All()), compute: a.really(e, b), fragile: true}
	}
	c := Collection{Extra: source.extra(elements), Trails: &a.shared.Trails, rejected: source.rejected()}
	for _, element := range elements {
		c.Members = append(c.Members, Member{Key: element.Key, Value: a.eachItem(e.Each, element.Value, b)})
	}
	return c.built(source, a.really(e, b))
}

// eachItem applies the steps after a splat's star to one item.
func (a *Analyzer) eachItem(steps hclsyntax.Expression, item *Value, b *Bindings) *Value {
	switch e := steps.(type) {
	case *hclsyntax.AnonSymbolExpr:
		return item
	case *hclsyntax.RelativeTraversalExpr:
		return a.eachItem(e.Source, item, b).Traverse(e.Traversal)
	case *hclsyntax.IndexExpr:
		return a.eachItem(e.Collection, item, b).index(a.eval(e.Key, b), e.Range())
	case *hclsyntax.SplatExpr:
		inner := Leaf(cty.DynamicVal, a.eachItem(e.Source, item, b).All())
		return &Value{tree: mixed(a.eachItem(e.Each, inner, b).All()), real: cty.DynamicVal, fragile: true}
	}
	return Leaf(cty.DynamicVal, Union(item.All(), a.references(steps.Variables(), b, steps.Range())))
}

// anyElement stands for the elements of a collection that cannot be listed.
func (v *Value) anyElement(rng hcl.Range) *Value {
	return &Value{tree: mixed(v.tree.whole(Widened(instancedeps.ByUnknown, "", rng))), real: cty.DynamicVal}
}

// extra is what a collection made from these elements of v must keep of v
// itself. A leaf's elements speak for it, as long as there are any.
func (v *Value) extra(elements []element) *Set {
	if len(elements) > 0 && !v.tree.core().collection {
		return v.Outline().asKeys()
	}
	return v.Outline()
}

func (v *Value) rejected() *Set {
	return v.tree.lift(func(core *tree) *Set { return core.rejected })
}

// built returns the collection with the real value that HCL gives it.
func (c Collection) built(source *Value, compute func() cty.Value) *Value {
	v := c.Value()
	v.compute, v.fragile = compute, v.fragile || source.fragile
	return v
}

func (a *Analyzer) forExpr(e *hclsyntax.ForExpr, b *Bindings) *Value {
	source := a.eval(e.CollExpr, b)
	elements, ok := source.elements()
	cause := Widened(instancedeps.ByUnknown, "", e.Range())
	if !ok {
		unlisted := source.anyElement(e.Range())
		elements = []element{{Member: Member{Value: unlisted}, key: unlisted}}
	}

	c := Collection{Named: e.KeyExpr != nil, Extra: source.extra(elements), Trails: &a.shared.Trails}
	rejected := []*Set{source.rejected()}
	for _, element := range elements {
		inner := b.Bind(e.ValVar, element.Value)
		if e.KeyVar != "" {
			inner = inner.Bind(e.KeyVar, element.key)
		}
		// An element's provenance is its key, its value and its own filter test.
		presence := element.Key.As(instancedeps.Order)
		if e.CondExpr != nil {
			test := a.eval(e.CondExpr, inner)
			presence = Union(presence, test.All().As(instancedeps.Order))
			if keep, settled := test.settledAs(cty.Bool); !settled && ok {
				ok, cause = false, test.doubt(e.CondExpr.Range())
			} else if settled && keep.False() {
				rejected = append(rejected, presence)
				continue
			}
		}
		m := Member{Key: presence}
		if e.KeyExpr != nil {
			key := a.eval(e.KeyExpr, inner)
			m.Key = Union(key.All(), presence)
			if name, settled := key.settledAs(cty.String); settled {
				m.Name = name.AsString()
			} else if ok {
				ok, cause = false, key.doubt(e.KeyExpr.Range())
			}
		}
		m.Value = a.eval(e.ValExpr, inner).With(m.Key.As(instancedeps.Order))
		c.Members = append(c.Members, m)
	}
	c.rejected = Union(rejected...)

	if !ok {
		c.Named = false // the names are not to be relied on, and may collide
		all := c.Value().tree.whole(cause)
		if e.CondExpr != nil {
			all = all.As(instancedeps.Doubt)
		}
		all = Union(all, source.Outline().As(instancedeps.Order))
		return &Value{tree: mixed(all), compute: a.really(e, b), fragile: true}
	}
	if e.Group {
		c.Members = grouped(c.Members)
	}
	return c.built(source, a.really(e, b))
}

// grouped gathers the members of each name into a tuple.
func grouped(members []Member) []Member {
	groups := map[string][]Member{}
	for _, m := range members {
		groups[m.Name] = append(groups[m.Name], m)
	}
	var result []Member
	for _, name := range sortedKeys(groups) {
		keys := make([]*Set, len(groups[name]))
		for i, m := range groups[name] {
			keys[i] = m.Key
		}
		result = append(result, Member{name, Union(keys...), Collection{Members: groups[name]}.Value()})
	}
	return result
}
