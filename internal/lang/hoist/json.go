package hoist

import (
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

// FromJSON translates an expression in JSON syntax into native syntax, and passes
// each object through finish. It fails if one of the strings is not a valid template.
func FromJSON(expr hcl.Expression, finish func(*hclsyntax.ObjectConsExpr) hclsyntax.Expression) (hclsyntax.Expression, bool) {
	rng := expr.Range()
	if elems, diags := hcl.ExprList(expr); !diags.HasErrors() {
		tuple := &hclsyntax.TupleConsExpr{SrcRange: rng}
		for _, elem := range elems {
			native, ok := FromJSON(elem, finish)
			if !ok {
				return nil, false
			}
			tuple.Exprs = append(tuple.Exprs, native)
		}
		return tuple, true
	}
	if pairs, diags := hcl.ExprMap(expr); !diags.HasErrors() {
		object := &hclsyntax.ObjectConsExpr{SrcRange: rng}
		for _, pair := range pairs {
			key, keyOK := FromJSON(pair.Key, finish)
			value, valueOK := FromJSON(pair.Value, finish)
			if !keyOK || !valueOK {
				return nil, false
			}
			object.Items = append(object.Items, hclsyntax.ObjectConsItem{KeyExpr: key, ValueExpr: value})
		}
		return finish(object), true
	}

	val, diags := expr.Value(nil)
	if val.Type() != cty.String {
		return &hclsyntax.LiteralValueExpr{Val: val, SrcRange: rng}, !diags.HasErrors()
	}
	// The template starts after the opening quote.
	start := hcl.Pos{Line: rng.Start.Line, Column: rng.Start.Column + 1, Byte: rng.Start.Byte + 1}
	template, diags := hclsyntax.ParseTemplate([]byte(val.AsString()), rng.Filename, start)
	return template, len(diags) == 0
}

// jsonObject is a native object that stands for one in JSON. The two syntaxes
// treat repeated keys differently, so it leaves to the original any object
// that may have one.
type jsonObject struct {
	hclsyntax.Expression
	size int
}

func guardKeys(object *hclsyntax.ObjectConsExpr) hclsyntax.Expression {
	return &jsonObject{Expression: object, size: len(object.Items)}
}

func (e *jsonObject) Value(ctx *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	val, diags := e.Expression.Value(ctx)
	if !val.IsKnown() || len(val.Type().AttributeTypes()) != e.size {
		diags = diags.Append(&hcl.Diagnostic{Severity: hcl.DiagError, Summary: "Object keys may repeat"})
	}
	return val, diags
}
