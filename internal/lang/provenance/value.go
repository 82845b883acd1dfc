package provenance

import (
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"github.com/hashicorp/terraform/internal/instancedeps"
)

// Value is a real value together with its provenance.
type Value struct {
	tree *tree
	// real is computed only if a key or a structure depends on it. It is
	// cty.NilVal if evaluation fails, and may be less known or more widely
	// marked than the value that Terraform gets, but never otherwise different.
	real    cty.Value
	compute func() cty.Value
}

// Leaf returns a value whose every part has the given provenance.
func Leaf(real cty.Value, set *Set) *Value { return &Value{tree: leaf(set), real: real} }

// Instance returns the value of one resource instance.
func Instance(addr instancedeps.Addr, family *Family) *Value {
	source := Source{Need: instancedeps.Need{On: addr}, Family: family}
	return &Value{tree: instanceLeaf(source, 0), real: cty.DynamicVal}
}

// Member is an element of a collection, with the provenance of its key. Name
// is its key in a map or object.
type Member struct {
	Name  string
	Key   *Set
	Value *Value
}

// Collection says how members make up a value. All its sets may be nil.
type Collection struct {
	Members []Member
	// Named is set for a map or object.
	Named bool
	// Extra counts when the collection is used whole, and Length is then all
	// that its length depends on.
	Extra, Length *Set
	// Trails, if set, lets the whole be abbreviated.
	Trails *Trails

	rejected, moved *Set
	unordered       bool
	// origin is the token of the one collection that the members come from, or nil.
	origin *Set
}

// Value builds a tuple or object of the members.
func (c Collection) Value() *Value {
	t := &tree{collection: true, extra: c.Extra, length: c.Length, rejected: c.rejected, moved: c.moved, unordered: c.unordered, trails: c.Trails, token: newToken(c.origin)}
	v := &Value{tree: t, compute: c.real}
	if c.Named {
		t.attrs = make(map[string]entry, len(c.Members))
	}
	for _, m := range c.Members {
		if e := (entry{m.Key, m.Value.tree}); c.Named {
			t.attrs[m.Name] = e
		} else {
			t.list = append(t.list, e)
		}
	}
	return v
}

func (c Collection) real() cty.Value {
	vals := make([]cty.Value, len(c.Members))
	attrs := map[string]cty.Value{}
	for i, m := range c.Members {
		if vals[i] = m.Value.Real(); vals[i] == cty.NilVal {
			return cty.NilVal
		}
		if c.Named {
			attrs[m.Name] = vals[i]
		}
	}
	if c.Named {
		return cty.ObjectVal(attrs)
	}
	return cty.TupleVal(vals)
}

// Real returns the real value, or cty.NilVal if it has an error.
func (v *Value) Real() cty.Value {
	if v.compute != nil {
		v.real, v.compute = v.compute(), nil
	}
	return v.real
}

// All returns the provenance of the value as a whole.
func (v *Value) All() *Set { return v.tree.all() }

// Outline returns the provenance that no element accounts for.
func (v *Value) Outline() *Set { return v.tree.outline() }

// As returns the provenance of v on a real value of the same structure.
func (v *Value) As(real cty.Value) *Value { return &Value{tree: v.tree, real: real} }

// With adds a set to every part of the value.
func (v *Value) With(set *Set) *Value {
	if set == nil {
		return v
	}
	return v.on(v.tree.with(set))
}

func (v *Value) on(t *tree) *Value {
	return &Value{tree: t, compute: v.Real}
}

// UsableAsKey returns the real value if it can be relied on to choose: if it is
// known, will be the same at apply time, and is no secret.
func (v *Value) UsableAsKey() (cty.Value, bool) {
	real := v.Real()
	return real, real != cty.NilVal && real.IsKnown() && !real.IsMarked() && !real.IsNull() && !v.All().IsUnstable()
}

// usableAs is UsableAsKey, after conversion to a primitive type.
func (v *Value) usableAs(ty cty.Type) (cty.Value, bool) {
	real, ok := v.UsableAsKey()
	if !ok {
		return real, false
	}
	real, err := convert.Convert(real, ty)
	return real, err == nil
}

// isText reports whether the value is a string, or will be one.
func (v *Value) isText() bool {
	real := v.Real()
	return real != cty.NilVal && (real.Type() == cty.String || (real.Type() == cty.DynamicPseudoType && v.tree.core().text))
}

// doubt says why a value is not usable.
func (v *Value) doubt(rng hcl.Range) instancedeps.Hop {
	if real := v.Real(); v.All().IsUnstable() || (real != cty.NilVal && real.IsMarked()) {
		return Widened(instancedeps.BySecretKey, "", rng)
	}
	return Widened(instancedeps.ByUnknownKey, "", rng)
}

// noRange is for a hop that its caller replaces, or that has no place of its own.
var noRange hcl.Range

// Widened returns the hop for a construct that widens.
func Widened(why instancedeps.Widening, text string, rng hcl.Range) instancedeps.Hop {
	return instancedeps.Hop{Widened: why, Text: text, File: rng.Filename, Line: rng.Start.Line}
}

// Object builds an object such as each or count, which nobody asks about.
func Object(members ...Member) *Value {
	v := Collection{Named: true, Members: members}.Value()
	v.tree.token = nil
	return v
}

func isNamed(ty cty.Type) bool { return ty.IsMapType() || ty.IsObjectType() }

func isSequence(ty cty.Type) bool { return ty.IsListType() || ty.IsTupleType() || ty.IsSetType() }

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }
