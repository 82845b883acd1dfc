package provenance

import (
	"math/big"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"github.com/hashicorp/terraform/internal/instancedeps"
)

// Traverse follows attribute and index steps with literal keys.
func (v *Value) Traverse(traversal hcl.Traversal) *Value {
	for _, step := range traversal {
		switch step := step.(type) {
		case hcl.TraverseAttr:
			v = v.pick(cty.StringVal(step.Name), step.SrcRange, func(real cty.Value) (cty.Value, hcl.Diagnostics) {
				return hcl.GetAttr(real, step.Name, nil)
			})
		case hcl.TraverseIndex:
			v = v.index(Leaf(step.Key, nil), step.SrcRange)
		default:
			v = &Value{tree: mixed(v.All()), real: cty.DynamicVal}
		}
	}
	return v
}

// traverse is Traverse, and notes the steps that may yet fail.
func (a *Analyzer) traverse(v *Value, traversal hcl.Traversal) *Value {
	for i := range traversal {
		a.riskIfUnknown(v)
		v = v.Traverse(traversal[i : i+1])
	}
	return v
}

// index is [Value.index], and notes whether that may yet fail.
func (a *Analyzer) index(v, key *Value, rng hcl.Range) *Value {
	a.riskIfUnknown(v, key)
	return v.index(key, rng)
}

func (v *Value) index(key *Value, rng hcl.Range) *Value {
	get := func(real cty.Value) (cty.Value, hcl.Diagnostics) { return hcl.Index(real, key.Real(), nil) }
	chooser := key.All().As(instancedeps.Order)
	if real, ok := key.UsableAsKey(); ok {
		return v.pick(real, rng, get).With(chooser)
	}
	if real := key.Real(); (real == cty.NilVal || real.IsNull()) && !key.All().IsUnstable() {
		return Leaf(cty.NilVal, chooser) // it fails, whatever the collection holds
	}
	picked := &Value{tree: mixed(Union(v.tree.whole(key.doubt(rng)).As(instancedeps.Doubt), chooser))}
	picked.compute = func() cty.Value {
		if v.Real() == cty.NilVal || key.Real() == cty.NilVal {
			return cty.NilVal
		}
		return orNil(get(v.Real()))
	}
	return picked
}

// pick takes the part with a usable key, whose real value get returns.
func (v *Value) pick(key cty.Value, rng hcl.Range, get func(cty.Value) (cty.Value, hcl.Diagnostics)) *Value {
	container := v.Real()
	if container == cty.NilVal {
		return v
	}
	picked, core := &Value{real: orNil(get(container))}, v.tree.core()
	at, ok := position(container.Type(), key)
	switch {
	case !core.collection:
		// Even a miss reads this much: another value might have had the key.
		picked.tree = v.tree.part(at, container, picked.real)
	case !container.IsKnown() || ((!ok || core.unordered) && picked.real != cty.NilVal):
		picked.tree = mixed(v.tree.whole(Widened(instancedeps.ByUnknown, "", rng)).As(instancedeps.Doubt))
	case picked.real == cty.NilVal:
		picked.tree = leaf(v.Outline())
	case at.index >= 0:
		picked.tree = v.tree.part(at, container, picked.real).with(Union(v.tree.shifting(), core.token))
	default:
		picked.tree = v.tree.part(at, container, picked.real).with(core.token)
	}
	return picked
}

// position converts a key as HCL does for a collection of the given type.
func position(ty cty.Type, key cty.Value) (place, bool) {
	at := place{index: -1, step: cty.IndexStep{Key: key}}
	if isNamed(ty) {
		if key, err := convert.Convert(key, cty.String); err == nil {
			at.name = key.AsString()
			return at, true
		}
	} else if index, ok := wholeNumber(key); ok && index >= 0 && isSequence(ty) {
		at.index = index
		return at, true
	}
	return at, false
}

func wholeNumber(val cty.Value) (int, bool) {
	val, err := convert.Convert(val, cty.Number)
	if err != nil {
		return 0, false
	}
	n, accuracy := val.AsBigFloat().Int64()
	return int(n), accuracy == big.Exact
}

func orNil(val cty.Value, diags hcl.Diagnostics) cty.Value {
	if diags.HasErrors() {
		return cty.NilVal
	}
	return val
}
