package provenance

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"

	"github.com/hashicorp/terraform/internal/instancedeps"
	"github.com/hashicorp/terraform/internal/lang"
	"github.com/hashicorp/terraform/internal/lang/conversion"
	"github.com/hashicorp/terraform/internal/lang/hoist"
)

// call is one call to a modelled function, which has succeeded.
type call struct {
	a      *Analyzer
	args   []*Value
	result cty.Value
	rng    hcl.Range
	// why is what a model that gives up blames.
	why instancedeps.Widening
}

func (a *Analyzer) call(e *hclsyntax.FunctionCallExpr, b *Bindings) *Value {
	name := strings.TrimPrefix(e.Name, "core::")
	cause := func(why instancedeps.Widening) instancedeps.Hop { return Widened(why, name, e.Range()) }
	switch {
	case name == "try" && !e.ExpandFinal:
		return a.try(e.Args, b, e.Range())
	case name == "can" && !e.ExpandFinal && len(e.Args) == 1:
		return a.can(e.Args[0], b, e.Range())
	case name == "convert" && !e.ExpandFinal && len(e.Args) == 2:
		if to, diags := conversion.Parse(e.Args[1]); !diags.HasErrors() {
			return a.conversion(a.eval(e.Args[0], b), to, e.Range())
		}
	}

	written := a.evalAll(e.Args, b)
	result := &Value{compute: func() cty.Value { return a.invoke(e, name, written) }}
	if real, ok := a.results[e]; ok {
		result = &Value{real: real}
	}
	whole := func(why instancedeps.Widening) *Value {
		a.riskOfCall(name, written)
		set := besideConstants(opaque(cause(why), written, nil).All(), written)
		return result.on(mixed(set))
	}
	m, modelled := models[name]
	switch {
	case name == "length" && !e.ExpandFinal && len(written) == 1:
		a.riskIfUnknown(written[0])
		return result.on(leaf(written[0].shape(name, e.Range())))
	case verdicts[name]:
		a.riskOfCall(name, written)
		return verdict(cause(instancedeps.ByFunction), written, result.Real)
	case !modelled || result.Real() == cty.NilVal:
		return whole(instancedeps.ByFunction)
	}

	c := &call{a: a, args: written, result: result.Real(), rng: e.Range(), why: instancedeps.ByUnknown}
	var spread *Set
	if e.ExpandFinal {
		last := written[len(written)-1]
		elements, ok := last.inOrder()
		if !ok {
			return whole(instancedeps.ByUnknown)
		}
		c.args, spread = slices.Clip(written[:len(written)-1]), last.Outline().asKeys()
		for _, element := range elements {
			c.args = append(c.args, element.Value)
		}
	}
	v := m.trace(c)
	if v == nil {
		all := whole(c.why)
		switch {
		case m.keepsEverything:
			return all
		case c.why == instancedeps.ByUnknown && !m.filters:
			return all.on(mixed(all.All().somePart()))
		}
		return all.on(mixed(all.All().As(instancedeps.Doubt)))
	}
	deciders := Union(c.typeDeciders(m), c.markDeciders(name))
	return &Value{tree: v.tree.with(Union(spread, a.shared.deciding(deciders, e.Range()), marksOf(c.result))), real: c.result}
}

// riskOfCall notes that a function which reads all of its arguments may refuse
// one that is not known yet.
func (a *Analyzer) riskOfCall(name string, args []*Value) {
	if a.isLater() && lang.ReadsOutside(name) {
		a.risk(nil) // it was not called, and the file may be missing
	}
	if acceptsAnyText[name] {
		a.riskUnless(printable, args...)
	} else {
		a.riskUnless(cty.Value.IsWhollyKnown, args...)
	}
}

// besideConstants notes, on the provenance of a result, whether one of the
// arguments is a collection of constants, which a part of the result may come from.
func besideConstants(set *Set, args []*Value) *Set {
	if set == nil || set.sole == nil || set.many {
		return set
	}
	for _, arg := range args {
		if arg.All().has(supplying) {
			continue
		}
		if real := arg.Real(); real != cty.NilVal && !real.IsNull() && !real.Type().IsPrimitiveType() && !isEmpty(real) {
			return set.besideConstant()
		}
	}
	return set
}

// typeDeciders returns the sources that may yet change the type of what the call
// keeps, and notes that they may make it fail.
func (c *call) typeDeciders(m model) *Set {
	if m.unifies == nil {
		return nil
	}
	var u unification
	var operands []*Value
	for i, arg := range c.args {
		if to, ok := m.unifies(c.result.Type(), i); ok {
			operands = append(operands, arg)
			u.add(arg, to, anyType, true)
		}
	}
	c.a.riskIfUntyped(operands...)
	return u.deciders()
}

// markDeciders returns the sources that may yet mark the whole result. A function
// that does not track an argument's marks puts any that it finds on the whole.
func (c *call) markDeciders(name string) *Set {
	var sets []*Set
	fn := c.a.function(name)
	params := fn.Params()
	for i, arg := range c.args {
		param := fn.VarParam()
		if i < len(params) {
			param = &params[i]
		}
		if !param.AllowMarked {
			sets = append(sets, arg.tree.unseenMarks(arg.Real(), c.result))
		}
	}
	return Union(sets...)
}

// function returns a built-in function.
func (a *Analyzer) function(name string) function.Function {
	for ctx := a.functionContext(); ; ctx = ctx.Parent() {
		if fn, ok := ctx.Functions[name]; ok {
			return fn
		}
	}
}

// invoke calls the real function.
func (a *Analyzer) invoke(e *hclsyntax.FunctionCallExpr, name string, args []*Value) cty.Value {
	if name == "issensitive" && len(args) == 1 && args[0].Real() != cty.NilVal && args[0].Real().IsMarked() {
		return cty.UnknownVal(cty.Bool) // the mark may be one that only the analysis has put there
	}
	if (name == "element" || name == "lookup") && !e.ExpandFinal {
		if real, ok := a.pickQuickly(name, args); ok {
			return real
		}
	}
	return a.evaluate(&hclsyntax.FunctionCallExpr{Name: e.Name, Args: literals(args), ExpandFinal: e.ExpandFinal}, a.functionContext())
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
	real, err := hoist.Pick(name, a.function(name), vals)
	return real, err == nil
}
