package terraform

import (
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/hashicorp/terraform/internal/addrs"
	"github.com/hashicorp/terraform/internal/configs"
	"github.com/hashicorp/terraform/internal/lang/langrefs"
	"github.com/hashicorp/terraform/internal/lang/provenance"
)

// argumentPicks returns what the arguments of one instance of a module call read
// of the values that its count or for_each reads. In
//
//	count  = length(a)
//	subnet = a[count.index].id
//
// the argument shows that the count was not written to wait for all of a.
func (e *moduleEnv) argumentPicks(call *configs.ModuleCall, b *provenance.Bindings) *provenance.Set {
	if e.previews[call] == nil {
		if e.previews == nil {
			e.previews = map[*configs.ModuleCall]*provenance.Analyzer{}
		}
		p := &preview{moduleEnv: e, ready: map[addrs.UniqueKey]bool{}, locals: map[string]*provenance.Value{}}
		p.admit(call.Count)
		p.admit(call.ForEach)
		p.analyzer = provenance.NewAnalyzer(&e.run.shared, p).Later()
		e.previews[call] = p.analyzer
	}
	var sets []*provenance.Set
	child := e.config.Children[call.Name]
	for _, name := range slices.Sorted(maps.Keys(child.Module.Variables)) {
		sets = append(sets, e.previews[call].Expr(e.run.argument(child.Path, name), b).All())
	}
	return provenance.Union(sets...)
}

// preview is a module instance as it is when one of its calls expands. A resource
// inside that call may be planned before the call's arguments are evaluated, so
// only what the count or for_each refers to is sure to have a value. The preview
// works out other locals for itself, and takes all else to be unknown.
type preview struct {
	*moduleEnv
	analyzer *provenance.Analyzer
	ready    map[addrs.UniqueKey]bool
	locals   map[string]*provenance.Value
}

// admit notes that all which an expression refers to has been evaluated.
func (p *preview) admit(expr hcl.Expression) {
	refs, _ := langrefs.ReferencesInExpr(addrs.ParseRef, expr)
	for _, ref := range refs {
		key := ref.Subject.UniqueKey()
		if resource, ok := referencedResource(ref); ok {
			key = resource.UniqueKey()
		}
		if p.ready[key] {
			continue
		}
		p.ready[key] = true
		if local, ok := ref.Subject.(addrs.LocalValue); ok && p.config.Module.Locals[local.Name] != nil {
			p.admit(p.config.Module.Locals[local.Name].Expr)
		}
	}
}

func (p *preview) isReady(subject addrs.Referenceable) bool {
	switch subject := subject.(type) {
	case addrs.ResourceInstance:
		return p.isReady(subject.Resource)
	case addrs.ModuleCallInstance:
		return p.ready[subject.UniqueKey()] || p.isReady(subject.Call)
	case addrs.ModuleCallInstanceOutput:
		return p.ready[subject.UniqueKey()] || p.isReady(subject.Call)
	}
	return p.ready[subject.UniqueKey()]
}

// Resolve implements [provenance.Env].
func (p *preview) Resolve(subject addrs.Referenceable) *provenance.Value {
	if p.isReady(subject) {
		return p.moduleEnv.Resolve(subject)
	}
	local, ok := subject.(addrs.LocalValue)
	if !ok || p.config.Module.Locals[local.Name] == nil {
		return provenance.Leaf(cty.DynamicVal, nil)
	}
	if p.locals[local.Name] == nil {
		p.locals[local.Name] = p.analyzer.Expr(p.config.Module.Locals[local.Name].Expr, nil)
	}
	return p.locals[local.Name]
}

// EvalContext implements [provenance.Env]. Any other reference than to a local or
// to what is ready is an error there, and so picks nothing.
func (p *preview) EvalContext(refs []*addrs.Reference, later bool) *hcl.EvalContext {
	var ready []*addrs.Reference
	locals := map[string]cty.Value{}
	for _, ref := range refs {
		if local, ok := ref.Subject.(addrs.LocalValue); ok {
			locals[local.Name] = orUnknown(p.Resolve(local).Real(), nil)
		} else if p.isReady(ref.Subject) {
			ready = append(ready, ref)
		}
	}
	ctx := p.moduleEnv.EvalContext(ready, later).NewChild()
	ctx.Variables = map[string]cty.Value{"local": cty.ObjectVal(locals)}
	return ctx
}
