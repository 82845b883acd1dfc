// Package conversion has the two conversions that came with Terraform 1.15: the function
// convert, and the type of an output. Both convert as a variable's type does.
package conversion

import (
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/ext/customdecode"
	"github.com/hashicorp/hcl/v2/ext/typeexpr"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"

	"github.com/hashicorp/terraform/internal/lang/bulk"
	"github.com/hashicorp/terraform/internal/tfdiags"
)

// Type is a type constraint, with the defaults of its optional attributes, which may be nil.
type Type struct {
	Constraint cty.Type
	Defaults   *typeexpr.Defaults
}

// Parse reads a type expression.
func Parse(expr hcl.Expression) (*Type, hcl.Diagnostics) {
	constraint, defaults, diags := typeexpr.TypeConstraintWithDefaults(expr)
	return &Type{constraint, defaults}, diags
}

// Apply keeps unknown values and marks.
func (t *Type) Apply(given cty.Value) (cty.Value, error) {
	val := given
	if t.Defaults != nil && !val.IsNull() {
		val = t.Defaults.Apply(val)
	}
	val, err := bulk.Convert(val, t.Constraint)
	switch {
	case err == nil:
		return val, nil
	case given.ContainsMarked():
		// The error may name a key.
		return cty.DynamicVal, fmt.Errorf("%s is required", t.Constraint.FriendlyNameForConstraint())
	}
	return cty.DynamicVal, errors.New(tfdiags.FormatError(err))
}

// IsTypeName reports whether a traversal is a word of a type expression, and so no reference.
func IsTypeName(traversal hcl.Traversal) bool {
	return len(traversal) == 1 && slices.Contains([]string{"any", "bool", "number", "string"}, traversal.RootName())
}

// typeArgument is the type of a parameter whose argument HCL passes on as a [Type], unevaluated.
func typeArgument() (ty cty.Type) {
	ty = cty.CapsuleWithOps("type", reflect.TypeFor[Type](), &cty.CapsuleOps{ExtensionData: func(key any) any {
		if key != customdecode.CustomExpressionDecoder {
			return nil
		}
		return customdecode.CustomExpressionDecoderFunc(func(expr hcl.Expression, _ *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
			t, diags := Parse(expr)
			if diags.HasErrors() {
				return cty.NilVal, diags
			}
			return cty.CapsuleVal(ty, t), diags
		})
	}})
	return ty
}

// Func is convert(VALUE, TYPE). Signature is the same for tools, which know no type for the second parameter.
var Func, Signature = withTypeParameter(typeArgument()), withTypeParameter(cty.DynamicPseudoType)

func withTypeParameter(ty cty.Type) function.Function {
	return function.New(&function.Spec{
		Description: Description,
		Params: []function.Parameter{
			{Name: "value", Type: cty.DynamicPseudoType, AllowNull: true, AllowUnknown: true, AllowDynamicType: true, AllowMarked: true},
			{Name: "type", Type: ty},
		},
		Type: function.StaticReturnType(cty.DynamicPseudoType),
		Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) {
			val, err := args[1].EncapsulatedValue().(*Type).Apply(args[0])
			if err != nil {
				return val, function.NewArgError(0, err)
			}
			return val, nil
		},
	})
}

// Description is that of [Func].
const Description = "`convert` gives a value a type, which is written as in a variable's `type` argument."

// Output is the value of an output that has a type.
type Output struct {
	hcl.Expression
	Type *Type
}

// OfOutput returns an output's expression with this type, in place of any that it has.
func (t *Type) OfOutput(expr hcl.Expression) hcl.Expression {
	if typed, ok := expr.(*Output); ok {
		expr = typed.Expression
	}
	return &Output{expr, t}
}

func (o *Output) Value(ctx *hcl.EvalContext) (cty.Value, hcl.Diagnostics) {
	given, diags := o.Expression.Value(ctx)
	if diags.HasErrors() {
		return cty.DynamicVal, diags
	}
	val, err := o.Type.Apply(given)
	if err != nil {
		diags = diags.Append(&hcl.Diagnostic{
			Severity: hcl.DiagError,
			Summary:  "Invalid output value",
			Detail:   fmt.Sprintf("The value does not fit the output's type: %s.", err),
			Subject:  o.Range().Ptr(),
		})
	}
	return val, diags
}

// Untyped returns the expression as it is written, if it is an [Output], and any other as it is.
func Untyped(expr hcl.Expression) hcl.Expression {
	if typed, ok := expr.(*Output); ok {
		return typed.Expression
	}
	return expr
}
