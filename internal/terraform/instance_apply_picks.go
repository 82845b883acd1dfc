package terraform

import (
	"slices"
	"strconv"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"github.com/hashicorp/terraform/internal/addrs"
	"github.com/hashicorp/terraform/internal/instancedeps"
	"github.com/hashicorp/terraform/internal/lang/langrefs"
	"github.com/hashicorp/terraform/internal/lang/provenance"
)

// To evaluate a[each.key], Terraform builds all of a. A cache shares that among
// instances that start together, but not among those that run one after another,
// which would take N x N steps.
//
// So where an expression does nothing with a resource or module call but index it,
// the keys are evaluated first, and it reads as an object with those instances
// alone. A number converts when it indexes an object, so this serves count too. A
// key that is unknown, marked or missing takes the usual way, so that errors and
// marks are stock's.

// pickSites has, for each resource or module call that is only ever indexed, the
// expressions for its keys. It is by the name that references use.
type pickSites map[string]*pickSite

type pickSite struct {
	subject addrs.Referenceable // a Resource or a ModuleCall
	keys    []hcl.Expression
}

// findPickSites looks for indexes in exprs. refs has every reference that will be
// evaluated in the same context, and any that is no such index needs the whole.
func findPickSites(exprs []hcl.Expression, refs []*addrs.Reference) pickSites {
	indexes := map[hcl.Range]hcl.Expression{}
	for _, expr := range exprs {
		native, ok := provenance.Native(expr).(hclsyntax.Expression)
		if !ok {
			continue
		}
		free := map[hcl.Range]bool{}
		for _, traversal := range native.Variables() {
			free[traversal.SourceRange()] = true
		}
		_ = hclsyntax.VisitAll(native, func(node hclsyntax.Node) hcl.Diagnostics { // the visit returns no diagnostics
			// A key that reads the variable of a "for" cannot be evaluated beforehand.
			if index, ok := node.(*hclsyntax.IndexExpr); ok && len(outsideCalls(index.Key)) == 0 &&
				!slices.ContainsFunc(index.Key.Variables(), func(t hcl.Traversal) bool { return !free[t.SourceRange()] }) {
				if collection, ok := index.Collection.(*hclsyntax.ScopeTraversalExpr); ok {
					indexes[collection.Traversal.SourceRange()] = index.Key
				}
			}
			return nil
		})
	}

	sites, whole := pickSites{}, map[string]bool{}
	for _, ref := range refs {
		subject, bare := pickSubject(ref)
		if subject == nil {
			continue
		}
		name, key := subject.String(), indexes[ref.SourceRange.ToHCL()]
		if whole[name] = whole[name] || key == nil || !bare; whole[name] {
			delete(sites, name)
			continue
		}
		if sites[name] == nil {
			sites[name] = &pickSite{subject: subject}
		}
		sites[name].keys = append(sites[name].keys, key)
	}
	return sites
}

// pickSubject returns the resource or module call that a reference is to, if any,
// and whether the reference is to all of it.
func pickSubject(ref *addrs.Reference) (subject addrs.Referenceable, bare bool) {
	switch subject := ref.Subject.(type) {
	case addrs.Resource:
		return subject, len(ref.Remaining) == 0 && subject.Mode != addrs.EphemeralResourceMode
	case addrs.ResourceInstance:
		return subject.Resource, false
	case addrs.ModuleCall:
		return subject, len(ref.Remaining) == 0
	case addrs.ModuleCallInstance:
		return subject.Call, len(ref.Remaining) == 0 && subject.Key == addrs.NoKey
	case addrs.ModuleCallInstanceOutput:
		return subject.Call.Call, false
	}
	return nil, false
}

// pickSitesOf returns the sites in a block. Only its plain arguments count, since
// in a dynamic block an iterator can hide each or count.
func pickSitesOf(n *NodeAbstractResourceInstance) pickSites {
	if n.Schema == nil {
		return nil
	}
	var names []string
	for name, attr := range n.Schema.Body.Attributes {
		if !attr.Type.IsCollectionType() || !attr.Type.ElementType().IsObjectType() {
			names = append(names, name)
		}
	}
	// An apply evaluates none of these for an instance.
	block, config := n.NodeAbstractResource, *n.Config
	block.Config, config.Count, config.DependsOn, config.DependsOnKeyed, config.TriggersReplacement = &config, nil, nil, nil, nil
	var exprs []hcl.Expression
	if len(names) > 0 {
		exprs = provenance.NewBody(config.Config, n.Schema.Body).Expressions(names...)
	}
	sites := findPickSites(exprs, block.References())
	delete(sites, n.Addr.Resource.Resource.String()) // self is read through its own resource
	return sites
}

// pickForInstance narrows a context to what an instance's arguments index.
func (r *applyRun) pickForInstance(ctx *BuiltinEvalContext, n *NodeAbstractResourceInstance) {
	if sites := r.blockSites.get(n.Config, func() pickSites { return pickSitesOf(n) }); len(sites) > 0 {
		if data, ok := repetitionData(ctx, n.Config.ForEach, n.Addr.Resource.Key); ok {
			ctx.reader.picked = r.pick(ctx, sites, data)
		}
	}
}

// pickForValue narrows a context to what the expression of a named value indexes.
func (r *applyRun) pickForValue(ctx *BuiltinEvalContext, expr hcl.Expression, data InstanceKeyEvalData) {
	ctx.reader.picked = r.pick(ctx, r.valueSites.get(expr, func() pickSites {
		refs, _ := langrefs.ReferencesInExpr(addrs.ParseRef, expr)
		return findPickSites([]hcl.Expression{expr}, refs)
	}), data)
}

// picked has the keys to which one context narrows some resources and module calls.
type picked map[string][]addrs.InstanceKey

// pick evaluates the keys at the sites, in a context that has none narrowed yet.
func (r *applyRun) pick(ctx *BuiltinEvalContext, sites pickSites, data InstanceKeyEvalData) picked {
	keys := picked{}
	for name, site := range sites {
		scope := pureContext(ctx, ctx.Path()).EvaluationScope(nil, nil, data)
		for _, expr := range site.keys {
			val, diags := scope.EvalExpr(expr, cty.DynamicPseudoType)
			key, ok := r.existingKey(ctx.Path(), site.subject, val)
			if diags.HasErrors() || !ok {
				delete(keys, name)
				break
			}
			keys[name] = append(keys[name], key)
		}
	}
	return keys
}

// existingKey returns the key of the configured instance that a value indexes.
func (r *applyRun) existingKey(module addrs.ModuleInstance, subject addrs.Referenceable, val cty.Value) (addrs.InstanceKey, bool) {
	text, err := convert.Convert(val, cty.String)
	if err != nil || text.IsMarked() || !text.IsKnown() || text.IsNull() {
		return nil, false
	}
	candidates := []addrs.InstanceKey{addrs.StringKey(text.AsString())}
	if i, err := strconv.Atoi(text.AsString()); err == nil && strconv.Itoa(i) == text.AsString() {
		candidates = append(candidates, addrs.IntKey(i))
	}
	for _, key := range candidates {
		var addr, group instancedeps.Addr
		switch subject := subject.(type) {
		case addrs.Resource:
			addr, group = instancedeps.InstanceAddr(subject.Instance(key).Absolute(module)), instancedeps.ResourceAddr(subject.Absolute(module))
		case addrs.ModuleCall:
			addr, group = instancedeps.ModuleAddr(module.Child(subject.Name, key)), instancedeps.CallAddr(subject.Absolute(module))
		}
		if node := r.table.Nodes[addr]; node != nil && !node.Removed && !r.keysUnknown(group) {
			return key, true
		}
	}
	return nil, false
}

// narrowedValue returns the object that stands for the picked instances of a block.
func narrowedValue(keys []addrs.InstanceKey, vals []cty.Value) cty.Value {
	attrs := make(map[string]cty.Value, len(keys))
	for i, key := range keys {
		attrs[keyText(key)] = vals[i]
	}
	return cty.ObjectVal(attrs)
}

// keyText returns a key as the name of an attribute.
func keyText(key addrs.InstanceKey) string {
	if index, ok := key.(addrs.IntKey); ok {
		return strconv.Itoa(int(index))
	}
	name, _ := key.(addrs.StringKey)
	return string(name)
}
