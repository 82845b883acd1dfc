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
	keys    []keyExpression
	// outputs has those that are taken of a module's instances, unless allOutputs is set.
	outputs    []string
	allOutputs bool
}

// keyExpression gives one key or, for an index inside for expressions, tuples of keys
// that are nested as deep as those.
type keyExpression struct {
	hcl.Expression
	depth int
}

// index is a reference with a computed key. attribute is what is then taken, if anything.
type index struct {
	key       keyExpression
	attribute string
}

// findIndexes returns those in an expression, by the range of what they index.
func findIndexes(expr hclsyntax.Expression, found map[hcl.Range]index) {
	var loops []*hclsyntax.ForExpr
	attributes := map[hcl.Expression]string{}
	// A node is visited before those inside it.
	_ = hclsyntax.VisitAll(expr, func(node hclsyntax.Node) hcl.Diagnostics { // the visit returns no diagnostics
		switch e := node.(type) {
		case *hclsyntax.ForExpr:
			loops = append(loops, e)
		case *hclsyntax.RelativeTraversalExpr:
			if attr, ok := e.Traversal[0].(hcl.TraverseAttr); ok {
				attributes[e.Source] = attr.Name
			}
		case *hclsyntax.IndexExpr:
			if collection, ok := e.Collection.(*hclsyntax.ScopeTraversalExpr); ok {
				if key := keysOfTurns(e, loops); len(outsideCalls(key.Expression)) == 0 {
					found[collection.Traversal.SourceRange()] = index{key, attributes[e]}
				}
			}
		}
		return nil
	})
}

// keysOfTurns returns the expression for all the keys of an index. loops has at least the
// for expressions around it, from the outermost on.
func keysOfTurns(e *hclsyntax.IndexExpr, loops []*hclsyntax.ForExpr) keyExpression {
	key, depth := e.Key, 0
	holds := func(part hclsyntax.Expression) bool { return part != nil && part.Range().Overlaps(e.Range()) }
	for _, loop := range slices.Backward(loops) {
		bound := slices.ContainsFunc(key.Variables(), func(t hcl.Traversal) bool { return t.RootName() == loop.KeyVar || t.RootName() == loop.ValVar })
		if bound && (holds(loop.KeyExpr) || holds(loop.ValExpr) || holds(loop.CondExpr)) {
			turns := &hclsyntax.ForExpr{KeyVar: loop.KeyVar, ValVar: loop.ValVar, CollExpr: loop.CollExpr, ValExpr: key, SrcRange: loop.SrcRange}
			if !holds(loop.CondExpr) {
				turns.CondExpr = loop.CondExpr
			}
			key, depth = turns, depth+1
		}
	}
	return keyExpression{key, depth}
}

// findPickSites looks for indexes in exprs. refs has every reference that will be
// evaluated in the same context, and any that is no such index needs the whole.
func findPickSites(exprs []hcl.Expression, refs []*addrs.Reference) pickSites {
	indexes := map[hcl.Range]index{}
	for _, expr := range exprs {
		if native, ok := provenance.Native(expr).(hclsyntax.Expression); ok {
			findIndexes(native, indexes)
		}
	}
	sites, whole := pickSites{}, map[string]bool{}
	for _, ref := range refs {
		subject, at := pickSubject(ref, indexes)
		if subject == nil {
			continue
		}
		name := subject.String()
		if whole[name] = whole[name] || at.key.Expression == nil; whole[name] {
			delete(sites, name)
			continue
		}
		if sites[name] == nil {
			sites[name] = &pickSite{subject: subject}
		}
		site := sites[name]
		site.keys, site.outputs, site.allOutputs = append(site.keys, at.key), append(site.outputs, at.attribute), site.allOutputs || at.attribute == ""
	}
	return sites
}

// pickSubject returns the resource or module call that a reference is to, if any, and
// how it is indexed there, if it is.
func pickSubject(ref *addrs.Reference, indexes map[hcl.Range]index) (subject addrs.Referenceable, at index) {
	literal := func(key addrs.InstanceKey) {
		if key != addrs.NoKey {
			at.key.Expression = &hclsyntax.LiteralValueExpr{Val: key.Value()}
		}
	}
	if resource, ok := ref.Resource(); ok && resource.Mode == addrs.EphemeralResourceMode {
		return resource, at
	}
	switch named := ref.Subject.(type) {
	case addrs.Resource, addrs.ModuleCall:
		if subject = named; len(ref.Remaining) == 0 {
			at = indexes[ref.SourceRange.ToHCL()]
		}
	case addrs.ResourceInstance:
		subject = named.Resource
		literal(named.Key)
	case addrs.ModuleCallInstance:
		subject = named.Call
		literal(named.Key)
	case addrs.ModuleCallInstanceOutput:
		subject, at.attribute = named.Call.Call, named.Name
		literal(named.Call.Key)
	}
	return subject, at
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
	// None of these is evaluated for an instance.
	block, config := n.NodeAbstractResource, *n.Config
	block.Config, config.Count, config.DependsOn, config.DependsOnKeyed, config.TriggersReplacement = &config, nil, nil, nil, nil
	exprs := besidesArguments(n, n.Config, false)
	if len(names) > 0 {
		exprs = append(exprs, provenance.NewBody(config.Config, n.Schema.Body).Expressions(names...)...)
	}
	return findPickSites(exprs, block.References())
}

// pickForInstance narrows a context to what an instance's arguments index.
func (b *walkBase) pickForInstance(ctx *BuiltinEvalContext, n *NodeAbstractResourceInstance) {
	if sites := b.blockSites.get(n.Config, func() pickSites { return pickSitesOf(n) }); len(sites) > 0 {
		if data, ok := repetitionData(ctx, n.Config.ForEach, n.Addr.Resource.Key); ok {
			ctx.reader.picked = b.pick(ctx, sites, data)
		}
	}
}

// pickForValue narrows a context to what the expression of a named value indexes.
func (b *walkBase) pickForValue(ctx *BuiltinEvalContext, expr hcl.Expression, data InstanceKeyEvalData) {
	ctx.reader.picked = b.pick(ctx, b.valueSites.get(expr, func() pickSites {
		refs, _ := langrefs.ReferencesInExpr(addrs.ParseRef, expr)
		return findPickSites([]hcl.Expression{expr}, refs)
	}), data)
}

// picked has what one context narrows some resources and module calls to.
type picked map[string]*picking

// picking is some instances and, unless outputs is nil, only those outputs of theirs.
type picking struct {
	keys    []addrs.InstanceKey
	outputs []string
}

// pick evaluates the keys at the sites, in a context that has none narrowed yet.
func (b *walkBase) pick(ctx *BuiltinEvalContext, sites pickSites, data InstanceKeyEvalData) picked {
	if len(sites) == 0 {
		return nil
	}
	all, scope := picked{}, pureContext(ctx, ctx.Path()).EvaluationScope(nil, nil, data)
	for name, site := range sites {
		pick := &picking{}
		if !site.allOutputs {
			pick.outputs = site.outputs
		}
		if !slices.ContainsFunc(site.keys, func(expr keyExpression) bool {
			val, diags := scope.EvalExpr(expr.Expression, cty.DynamicPseudoType)
			if diags.HasErrors() {
				return !b.valuesLoop
			}
			return !b.addKeys(ctx, pick, site.subject, val, expr.depth)
		}) {
			all[name] = pick
		}
	}
	return all
}

// addKeys adds the instances that the result of a keyExpression indexes. It reports whether
// they are enough. Where named values loop, all of a module call cannot be had, and so a key
// that finds nothing is left to fail on the instances that the others find.
func (b *walkBase) addKeys(ctx *BuiltinEvalContext, pick *picking, subject addrs.Referenceable, val cty.Value, depth int) bool {
	if val.IsMarked() || !val.IsKnown() {
		return false
	}
	if depth > 0 {
		return !slices.ContainsFunc(val.AsValueSlice(), func(turn cty.Value) bool { return !b.addKeys(ctx, pick, subject, turn, depth-1) })
	}
	key, found, known := ctx.reader.interceptor.existingKey(ctx.Path(), subject, val)
	if found {
		pick.keys = append(pick.keys, key)
	}
	return found || (known && b.valuesLoop)
}

// existingKey returns the key of the configured instance that a value indexes, going by the
// expander. known is false if that has no keys for the resource or module call.
func (b *walkBase) existingKey(module addrs.ModuleInstance, subject addrs.Referenceable, val cty.Value) (key addrs.InstanceKey, found, known bool) {
	expander := b.walker.InstanceExpander
	var keyType addrs.InstanceKeyType
	var keys []addrs.InstanceKey
	switch subject := subject.(type) {
	case addrs.Resource:
		if abs := subject.Absolute(module); expander.AllInstances().HasResource(abs) {
			keyType, keys, _ = expander.ResourceInstanceKeys(abs)
		}
	case addrs.ModuleCall:
		if abs := subject.Absolute(module); expander.AllInstances().HasModuleCall(abs) {
			keyType, keys, _ = expander.ExpandAbsModuleCall(abs)
		}
	}
	if keyType != addrs.IntKeyType && keyType != addrs.StringKeyType {
		return addrs.NoKey, false, false
	}
	key, name, found := addrs.KeyAmong(keyType, keys, val)
	// An index may be written in a way that the narrowed object would not take.
	return key, found && name == keyText(key), !found || name == keyText(key)
}

// existingKey goes by the table, since an operation may come before the expansion.
func (r *applyRun) existingKey(module addrs.ModuleInstance, subject addrs.Referenceable, val cty.Value) (key addrs.InstanceKey, found, known bool) {
	if key, found, known = r.walkBase.existingKey(module, subject, val); known {
		return key, found, known
	}
	text, err := convert.Convert(val, cty.String)
	if err != nil || text.IsNull() {
		return nil, false, false
	}
	candidates := []addrs.InstanceKey{addrs.StringKey(text.AsString())}
	if i, err := strconv.Atoi(text.AsString()); err == nil && strconv.Itoa(i) == text.AsString() {
		candidates = append(candidates, addrs.IntKey(i))
	}
	for _, key := range candidates {
		var addr instancedeps.Addr
		switch subject := subject.(type) {
		case addrs.Resource:
			addr = instancedeps.InstanceAddr(subject.Instance(key).Absolute(module))
		case addrs.ModuleCall:
			addr = instancedeps.ModuleAddr(module.Child(subject.Name, key))
		}
		if node := r.table.Nodes[addr]; node != nil && !node.Removed {
			return key, true, true
		}
	}
	return nil, false, false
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
