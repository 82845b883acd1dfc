package hoist

import (
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/gocty"
)

// Pick returns fn.Call(args), where name is the name by which fn was called.
// For element and lookup its cost does not depend on the size of the collection.
func Pick(name string, fn function.Function, args []cty.Value) (cty.Value, error) {
	return fn.Call(narrow(name, args))
}

// narrow returns arguments that give the same result, in which the collection
// has been cut down to the element that is asked for. The real function thus
// still decides on types, marks, unknowns and errors.
func narrow(name string, args []cty.Value) []cty.Value {
	if len(args) < 2 || !args[0].IsKnown() || args[0].IsNull() || args[1].IsNull() {
		return args
	}
	coll, collMarks := args[0].Unmark()
	key, _ := args[1].Unmark()
	switch coreName(name) {
	case "element":
		coll = narrowSequence(coll, key)
	case "lookup":
		coll = narrowMapping(coll, key)
	default:
		return args
	}
	args = slices.Clone(args)
	args[0] = coll.WithMarks(collMarks)
	return args
}

// narrowSequence returns a sequence of one element, in which every index finds it.
func narrowSequence(seq, index cty.Value) cty.Value {
	ty := seq.Type()
	if (!ty.IsListType() && !ty.IsTupleType()) || seq.LengthInt() == 0 {
		return seq
	}
	at := 0
	if index.IsKnown() {
		number, err := convert.Convert(index, cty.Number)
		if err != nil || gocty.FromCtyValue(number, &at) != nil {
			return seq
		}
	}
	length := seq.LengthInt()
	only := []cty.Value{seq.Index(cty.NumberIntVal(int64((at%length + length) % length)))}
	if ty.IsListType() {
		return cty.ListVal(only)
	}
	return cty.TupleVal(only)
}

func narrowMapping(mapping, key cty.Value) cty.Value {
	key, err := convert.Convert(key, cty.String)
	if err != nil {
		return mapping
	}
	switch ty := mapping.Type(); {
	case ty.IsObjectType():
		if !key.IsKnown() || !ty.HasAttribute(key.AsString()) {
			return cty.EmptyObjectVal
		}
		return cty.ObjectVal(map[string]cty.Value{key.AsString(): mapping.GetAttr(key.AsString())})
	case ty.IsMapType():
		if !key.IsKnown() || mapping.HasIndex(key).False() {
			return cty.MapValEmpty(ty.ElementType())
		}
		return cty.MapVal(map[string]cty.Value{key.AsString(): mapping.Index(key)})
	}
	return mapping
}

// pickCall is a call to element or lookup that narrows its arguments.
type pickCall struct {
	hclsyntax.FunctionCallExpr
}

func (e *pickCall) Value(ctx *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	var diags hcl.Diagnostics
	args := make([]cty.Value, len(e.Args))
	for i, arg := range e.Args {
		val, argDiags := arg.Value(ctx)
		args[i], diags = val, append(diags, argDiags...)
	}
	if diags.HasErrors() {
		return cty.DynamicVal, diags
	}

	call := e.FunctionCallExpr
	call.Args = make([]hclsyntax.Expression, len(args))
	for i, val := range narrow(e.Name, args) {
		call.Args[i] = &hclsyntax.LiteralValueExpr{Val: val, SrcRange: e.Args[i].Range()}
	}
	val, callDiags := call.Value(ctx)
	return val, append(diags, callDiags...)
}
