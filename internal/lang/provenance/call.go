package provenance

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/hashicorp/terraform/internal/instancedeps"
	"github.com/hashicorp/terraform/internal/lang/hoist"
)

// call is one function call under analysis.
type call struct {
	args   []*Value
	result cty.Value
	trails *Trails
	// why is what a model that gives up blames.
	why instancedeps.Widening
}

func (a *Analyzer) call(e *hclsyntax.FunctionCallExpr, b *Bindings) *Value {
	name := strings.TrimPrefix(e.Name, "core::")
	written := a.evalAll(e.Args, b)
	whole := opaque(Widened(instancedeps.ByFunction, name, e.Range()), nil, func() cty.Value { return a.invoke(e, name, written) })
	giveUp := func(why instancedeps.Widening) *Value {
		return opaque(Widened(why, name, e.Range()), written, whole.Real)
	}

	c := &call{args: written, trails: &a.shared.Trails, why: instancedeps.ByUnknown}
	var outline *Set
	if e.ExpandFinal && len(written) > 0 {
		last := written[len(written)-1]
		elements, ok := last.elements()
		if !ok {
			return giveUp(instancedeps.ByUnknown)
		}
		c.args, outline = written[:len(written)-1:len(written)-1], last.Outline().asKeys()
		for _, element := range elements {
			c.args = append(c.args, element.Value)
		}
	}

	model := models[name]
	switch {
	case name == "try":
		return try(c.args, whole.Real, Widened(instancedeps.ByUnknown, name, e.Range())).With(outline)
	case name == "length" && len(c.args) == 1:
		// What is unknown may turn out to be null.
		return &Value{tree: leaf(Union(length(c.args[0], e), outline)), compute: whole.Real, fragile: c.args[0].fragile || !c.args[0].Real().IsKnown()}
	case model == nil:
		return giveUp(instancedeps.ByFunction)
	}
	if c.result = whole.Real(); c.result == cty.NilVal {
		return giveUp(instancedeps.ByFunction)
	}
	v := model(c)
	if v == nil && keepsEverything[name] {
		return giveUp(c.why)
	} else if v == nil {
		result := giveUp(c.why)
		return result.on(mixed(result.All().As(instancedeps.Doubt)))
	}
	return &Value{tree: v.tree.with(outline), real: c.result, fragile: v.fragile || c.mayFailLater(name)}
}

// mayFailLater reports whether a modelled function has yet to see something that
// it may refuse: a type, if it converts, or a value, if it wants one that is not empty.
func (c *call) mayFailLater(name string) bool {
	switch name {
	case "coalesce", "coalescelist":
		return !c.result.IsKnown()
	case "formatlist":
		return !c.result.IsWhollyKnown()
	case "tolist", "tomap", "toset", "chunklist", "setproduct":
		return !c.result.IsWhollyKnown() && slices.ContainsFunc(c.args, func(arg *Value) bool { return arg.Real().Type().HasDynamicTypes() })
	}
	return false
}

// invoke calls the real function.
func (a *Analyzer) invoke(e *hclsyntax.FunctionCallExpr, name string, args []*Value) cty.Value {
	if (name == "element" || name == "lookup") && !e.ExpandFinal {
		if real, ok := a.pickQuickly(name, args); ok {
			return real
		}
	}
	return a.evaluate(&hclsyntax.FunctionCallExpr{Name: e.Name, Args: literals(args), ExpandFinal: e.ExpandFinal}, nil)
}

// pickQuickly spares each instance a walk over the whole collection. Whatever
// does not succeed at once is left to HCL, with its conversions.
func (a *Analyzer) pickQuickly(name string, args []*Value) (cty.Value, bool) {
	vals := make([]cty.Value, len(args))
	for i, arg := range args {
		if vals[i] = arg.Real(); vals[i] == cty.NilVal {
			return cty.NilVal, false
		}
	}
	real, err := hoist.Pick(name, a.functionContext().Functions[name], vals)
	return real, err == nil
}

// try takes the first argument without an error. One that is not yet known may
// still fail at apply time, and then the later ones count too.
func try(args []*Value, compute func() cty.Value, cause instancedeps.Hop) *Value {
	var tried *Set
	for i, arg := range args {
		real, unstable := arg.Real(), arg.All().IsUnstable()
		switch {
		case real == cty.NilVal && !unstable:
			tried = Union(tried, arg.All().asKeys())
		case unstable || (arg.fragile && !real.IsWhollyKnown()):
			rest := opaque(cause, args[i+1:], nil).All()
			if rest != nil {
				rest = Union(arg.All(), rest).As(instancedeps.Doubt)
			} else {
				rest = arg.tree.whole(cause)
			}
			return &Value{tree: mixed(Union(rest, tried)), compute: compute, fragile: true}
		case !real.IsWhollyKnown():
			// try hides the whole of a value while any part of it is unknown.
			return &Value{tree: mixed(Union(arg.tree.whole(cause), tried)), compute: compute}
		default:
			return &Value{tree: arg.tree.with(tried), compute: compute}
		}
	}
	return &Value{tree: leaf(tried), compute: compute}
}

// length reads the shape of a collection, and none of its values.
func length(v *Value, e *hclsyntax.FunctionCallExpr) *Set {
	real := v.Real()
	if real == cty.NilVal || !real.IsKnown() || (real.Type().IsSetType() && !real.IsWhollyKnown()) {
		return v.tree.whole(Widened(instancedeps.ByUnknown, "length", e.Range()))
	}
	cause := Widened(instancedeps.ByLength, "length", e.Range())
	set := v.tree.lift(func(core *tree) *Set {
		switch {
		case !core.collection:
			return core.set
		case core.length != nil:
			return core.length.As(instancedeps.Shape)
		}
		return Union(Union(core.all(), core.rejected).As(instancedeps.Shape), core.extra.As(instancedeps.Order))
	})
	if v.tree.core().collection {
		return set.Via(cause)
	}
	return set
}
