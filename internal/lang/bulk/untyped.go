package bulk

import (
	"slices"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
	"github.com/zclconf/go-cty/cty/function"
)

// cty finds no common type for [[1], ["a", "b"], X] while the type of X is unknown, though it
// does once X is known, and also while all three are unknown. A plan by instance can know some
// elements where stock knows none, so that error would fail a plan that stock makes.

// awaitsTypes reports whether a structure would convert but for its elements of unknown type.
func awaitsTypes(val cty.Value, want cty.Type) bool {
	val, _ = val.Unmark()
	if len(elementTypes(val.Type(), want)) == 0 || !val.IsKnown() || val.IsNull() || !want.HasDynamicTypes() {
		return false
	}
	typed := slices.DeleteFunc(val.AsValueSlice(), func(element cty.Value) bool {
		return element.Type().HasDynamicTypes() && !element.IsWhollyKnown()
	})
	_, err := convert.Convert(cty.TupleVal(typed), cty.List(want.ElementType()))
	return err == nil && len(typed) < val.LengthInt()
}

// Converting returns a function whose arguments go through [Convert], if it takes a collection
// of any type. HCL would hand them to cty.
func Converting(fn function.Function) function.Function {
	params, rest := fn.Params(), fn.VarParam()
	takesAny := func(p function.Parameter) bool { return p.Type.IsCollectionType() && p.Type.HasDynamicTypes() }
	if !slices.ContainsFunc(params, takesAny) && (rest == nil || !takesAny(*rest)) {
		return fn
	}
	loosened := func(p function.Parameter) *function.Parameter {
		p.Type, p.AllowDynamicType, p.AllowUnknown, p.AllowNull = cty.DynamicPseudoType, true, true, true
		return &p
	}
	spec := &function.Spec{Type: function.StaticReturnType(cty.DynamicPseudoType)}
	for _, p := range params {
		spec.Params = append(spec.Params, *loosened(p))
	}
	if rest != nil {
		spec.VarParam = loosened(*rest)
	}
	spec.Impl = func(args []cty.Value, _ cty.Type) (_ cty.Value, err error) {
		converted := make([]cty.Value, len(args))
		for i, arg := range args {
			param := rest
			if i < len(params) {
				param = &params[i]
			}
			if converted[i], err = Convert(arg, param.Type); err != nil {
				return cty.NilVal, function.NewArgError(i, err)
			}
		}
		return fn.Call(converted)
	}
	return function.New(spec)
}
