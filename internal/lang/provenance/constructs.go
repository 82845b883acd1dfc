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
	var unusable *Value
	for _, item := range e.Items {
		key, val := a.eval(item.KeyExpr, b), a.eval(item.ValueExpr, b)
		operands = append(operands, key, val)
		if name, ok := key.usableAs(cty.String); ok {
			c.Members = append(c.Members, Member{name.AsString(), key.All(), val.With(key.All().As(instancedeps.Order))})
			c.Extra = Union(c.Extra, key.All())
		} else {
			unusable = key
			a.riskUnless(printable, key)
		}
	}
	if unusable != nil {
		// Which item a key finds is a choice, even if only one item has a source.
		all := opaque(unusable.doubt(e.Range()), operands, a.really(e, b))
		return all.on(mixed(all.All().besideConstant()))
	}
	return c.Value()
}

// operation interprets a construct that reads its operands whole, and may refuse
// one that is not safe. Its real value is that of the same construct, rebuilt
// over the operands' real values.
func (a *Analyzer) operation(e hcl.Expression, operands []*Value, safe func(cty.Value) bool, rebuild func([]hclsyntax.Expression) hcl.Expression) *Value {
	a.riskUnless(safe, operands...)
	return opaque(Widened(instancedeps.ByExpression, "", e.Range()), operands, func() cty.Value {
		return a.evaluate(rebuild(literals(operands)), nil)
	})
}

// opaque returns a value that is computed from all of its operands.
func opaque(cause instancedeps.Hop, operands []*Value, compute func() cty.Value) *Value {
	sets := make([]*Set, len(operands))
	for i, operand := range operands {
		sets[i] = operand.tree.whole(cause)
	}
	return &Value{tree: mixed(Union(sets...)), compute: compute}
}

// verdict is opaque, for a result that says something about its operands and
// holds no part of them.
func verdict(cause instancedeps.Hop, operands []*Value, compute func() cty.Value) *Value {
	sets := make([]*Set, len(operands))
	for i, operand := range operands {
		sets[i] = operand.tree.asked(cause)
	}
	return &Value{tree: mixed(Union(sets...)), compute: compute}
}

func (a *Analyzer) binary(e *hclsyntax.BinaryOpExpr, b *Bindings) *Value {
	operands := a.evalAll([]hclsyntax.Expression{e.LHS, e.RHS}, b)
	rebuild := func(o []hclsyntax.Expression) hcl.Expression {
		return &hclsyntax.BinaryOpExpr{LHS: o[0], Op: e.Op, RHS: o[1]}
	}
	if e.Op != hclsyntax.OpEqual && e.Op != hclsyntax.OpNotEqual {
		return a.operation(e, operands, cty.Value.IsKnown, rebuild)
	}
	compute := func() cty.Value { return a.evaluate(rebuild(literals(operands)), nil) }
	// To ask whether a collection is null or empty is to ask about its shape.
	for i, v := range operands {
		other := operands[1-i]
		if !v.tree.core().collection || other.All().has(anyRole) || other.Real() == cty.NilVal {
			continue
		}
		if other.Real().IsNull() || isEmpty(other.Real()) {
			// The answer has the marks of all the elements.
			result := compute()
			if result == cty.NilVal || !result.IsKnown() {
				break
			}
			return Leaf(result, Union(v.shape("", e.Range()), other.All(), a.shared.deciding(v.tree.unseenMarks(v.Real(), result), e.Range()), v.All().traitsOnly()))
		}
	}
	return verdict(Widened(instancedeps.ByExpression, "", e.Range()), operands, compute)
}
