package provenance

import (
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/hashicorp/terraform/internal/addrs"
	"github.com/hashicorp/terraform/internal/instancedeps"
)

// This file serves the analysis of what reads instances that are not planned yet.

// Narrower is an [Env] that can give one instance of a resource or module call without
// building all of it. That keeps a chain of N instances to N steps, and lets one module
// instance read an output of another whose other outputs read the first.
type Narrower interface {
	// Narrows reports whether a Resource or ModuleCall is to be taken apart so.
	Narrows(subject addrs.Referenceable) bool
	// Narrowed returns it as an object with no instance but the one that the key
	// names, if there is one. Unless output is empty, a module instance need have no other.
	Narrowed(subject addrs.Referenceable, key cty.Value, output string) *Value
}

// indexExpr interprets a[key]. attribute names what is then taken of it, if that is known.
func (a *Analyzer) indexExpr(e *hclsyntax.IndexExpr, b *Bindings, attribute string) *Value {
	key := a.eval(e.Key, b)
	collection := a.narrowed(e.Collection, key, b, attribute)
	if collection == nil {
		collection = a.eval(e.Collection, b)
	}
	return a.index(collection, key, e.Range())
}

// narrowed returns nil unless the expression is a reference that the Env narrows.
func (a *Analyzer) narrowed(collection hcl.Expression, key *Value, b *Bindings, attribute string) *Value {
	narrower, ok := a.env.(Narrower)
	reference, isReference := collection.(*hclsyntax.ScopeTraversalExpr)
	if !ok || !isReference || len(reference.Traversal) < 2 || b.lookup(reference.Traversal.RootName()) != nil {
		return nil
	}
	ref, diags := addrs.ParseRef(reference.Traversal)
	if diags.HasErrors() || len(ref.Remaining) > 0 || !narrower.Narrows(ref.Subject) {
		return nil
	}
	real, usable := key.UsableAsKey()
	if !usable && real != cty.NilVal && !real.IsNull() {
		return nil
	}
	v, hop := narrower.Narrowed(ref.Subject, real, attribute), Reference(reference.Traversal, ref)
	return v.on(v.tree.through(func(s *Set) *Set { return s.Via(hop) }))
}

// relativeTraversal interprets the steps after an expression, as in a[key].id.
func (a *Analyzer) relativeTraversal(e *hclsyntax.RelativeTraversalExpr, b *Bindings) *Value {
	index, isIndex := e.Source.(*hclsyntax.IndexExpr)
	if attr, isAttr := e.Traversal[0].(hcl.TraverseAttr); isIndex && isAttr && isModuleReference(index.Collection) {
		return a.traverse(a.indexExpr(index, b, attr.Name), e.Traversal)
	}
	return a.traverse(a.eval(e.Source, b), e.Traversal)
}

func isModuleReference(expr hcl.Expression) bool {
	reference, ok := expr.(*hclsyntax.ScopeTraversalExpr)
	return ok && reference.Traversal.RootName() == "module"
}

// Keys returns what decides which keys a for_each argument has, and whether they are known.
func (v *Value) Keys() (*Set, bool) {
	each, known := v.Each()
	if !known {
		return v.All(), false
	}
	sets := []*Set{v.tree.lift(func(core *tree) *Set {
		if !core.collection {
			return core.set
		}
		return Union(core.extra, core.rejected)
	})}
	for _, name := range sortedKeys(each) {
		sets = append(sets, each[name].Existence())
	}
	return Union(sets...), true
}

// Readings lists every part of a source whose value is looked at. It leaves out
// those that give only their key, or their number.
func (t *Trails) Readings(s *Set) (list []Source) {
	t.visit(s.only(reading|thisRun), inFull, func(source Source) { list = append(list, source) })
	return list
}

// inFull is for [Trails.visit]. It undoes [Trails.abbreviate].
func inFull(s *Set, _ *instancedeps.Trail) *Set {
	if s.exact != nil {
		return s.exact
	}
	return s
}

// Iterations returns the bindings of each turn that a for expression takes, and what
// decides on those turns. It is false if they are not known.
func (a *Analyzer) Iterations(e *hclsyntax.ForExpr, b *Bindings) (turns []*Bindings, chooser *Set, known bool) {
	source := a.Expr(e.CollExpr, b)
	listed, known := source.list()
	sets := []*Set{source.Outline()}
	for _, element := range listed.elements {
		inner := b.Bind(e.ValVar, element.Value)
		if e.KeyVar != "" {
			inner = inner.Bind(e.KeyVar, element.key)
		}
		keep, usable := cty.True, true
		if sets = append(sets, element.Key); e.CondExpr != nil {
			test := a.Expr(e.CondExpr, inner)
			keep, usable = test.usableAs(cty.Bool)
			sets = append(sets, test.All())
		}
		if known = known && usable; known && keep.True() {
			turns = append(turns, inner)
		}
	}
	if !known {
		turns, sets = nil, append(sets, source.All(), a.Expr(e, b).All())
	}
	return turns, Union(sets...).As(instancedeps.Order), known
}
