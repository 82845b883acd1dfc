package analysis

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
	analyzer := e.previews.Get(&e.analysis.shared.Tracker, call, func() *provenance.Analyzer {
		e.analysis.shared.Tracker.RestOnView() // a preview keeps what it has worked out
		p := newPreview(e, e.config, nil)
		p.admit(call.Count)
		p.admit(call.ForEach)
		return p.analyzer
	}, nil)
	var sets []*provenance.Set
	child := e.config.Children[call.Name]
	for _, name := range slices.Sorted(maps.Keys(child.Module.Variables)) {
		sets = append(sets, analyzer.Expr(e.analysis.walk.Argument(child.Path, name), b).All())
	}
	return provenance.Union(sets...)
}

// preview is a module instance as it is when one of its calls expands. A resource
// inside that call may be planned before the call's arguments are evaluated, so
// only what the count or for_each refers to is sure to have a value. The preview
// works out for itself the other locals, and the outputs of calls that have one
// instance. It takes all else to be unknown.
type preview struct {
	env      *moduleEnv
	analyzer *provenance.Analyzer
	// config is that of env, or of a module below it, and then caller is set.
	config   *configs.Config
	caller   *preview
	children map[string]*preview
	// ready has the names that have been evaluated, and values those worked out here.
	ready  map[addrs.UniqueKey]bool
	values map[addrs.UniqueKey]*provenance.Value
}

func newPreview(env *moduleEnv, config *configs.Config, caller *preview) *preview {
	p := &preview{
		env: env, config: config, caller: caller, children: map[string]*preview{},
		ready: map[addrs.UniqueKey]bool{}, values: map[addrs.UniqueKey]*provenance.Value{},
	}
	p.analyzer = provenance.NewAnalyzer(&env.analysis.shared, p).Later()
	return p
}

// admit notes that all which an expression refers to has been evaluated.
func (p *preview) admit(expr hcl.Expression) {
	refs, _ := langrefs.ReferencesInExpr(addrs.ParseRef, expr)
	for _, ref := range refs {
		key := ref.Subject.UniqueKey()
		if resource, ok := ref.Resource(); ok {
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

// Changes implements [provenance.Env].
func (p *preview) Changes(source provenance.Source) bool { return p.env.Changes(source) }

// Resolve implements [provenance.Env].
func (p *preview) Resolve(subject addrs.Referenceable) *provenance.Value {
	if p.isReady(subject) {
		return p.env.Resolve(subject)
	}
	if p.values[subject.UniqueKey()] == nil {
		p.values[subject.UniqueKey()] = p.workOut(subject)
	}
	return p.values[subject.UniqueKey()]
}

func (p *preview) workOut(subject addrs.Referenceable) *provenance.Value {
	module := p.config.Module
	switch subject := subject.(type) {
	case addrs.LocalValue:
		if local := module.Locals[subject.Name]; local != nil {
			return p.analyzer.Expr(local.Expr, nil)
		}
	case addrs.InputVariable:
		if config, given := module.Variables[subject.Name], p.env.analysis.walk.Argument(p.config.Path, subject.Name); p.caller != nil && given != nil {
			v := p.caller.analyzer.Expr(given, nil)
			real := orUnknown(p.env.analysis.walk.Convert(subject.Absolute(p.config.Path.UnkeyedInstanceShim()), orUnknown(v.Real(), nil), config))
			return p.analyzer.Converted(v, sensitiveIf(config.Sensitive, real), constraintOf(config))
		}
	case addrs.ModuleCallInstanceOutput:
		name := subject.Call.Call.Name
		call, child := module.ModuleCalls[name], p.config.Children[name]
		if child != nil && call.Count == nil && call.ForEach == nil && child.Module.Outputs[subject.Name] != nil {
			if p.children[name] == nil {
				p.children[name] = newPreview(p.env, child, p)
			}
			return p.children[name].analyzer.Expr(child.Module.Outputs[subject.Name].Expr, nil)
		}
	}
	return provenance.Leaf(cty.DynamicVal, nil)
}

// EvalContext implements [provenance.Env]. A resource that is not ready is an
// error there, and so picks nothing.
func (p *preview) EvalContext(refs []*addrs.Reference, later bool) *hcl.EvalContext {
	var ready []*addrs.Reference
	locals, variables, calls := map[string]cty.Value{}, map[string]cty.Value{}, map[string]cty.Value{}
	outputs := map[string]map[string]cty.Value{}
	real := func(subject addrs.Referenceable) cty.Value { return orUnknown(p.Resolve(subject).Real(), nil) }
	for _, ref := range refs {
		switch subject := ref.Subject.(type) {
		case addrs.LocalValue:
			locals[subject.Name] = real(subject)
		case addrs.InputVariable:
			variables[subject.Name] = real(subject)
		case addrs.ModuleCall:
			calls[subject.Name] = real(subject)
		case addrs.ModuleCallInstance:
			calls[subject.Call.Name] = real(subject.Call)
		case addrs.ModuleCallInstanceOutput:
			if call := subject.Call.Call; subject.Call.Key != addrs.NoKey || p.isReady(call) {
				calls[call.Name] = real(call)
			} else {
				if outputs[call.Name] == nil {
					outputs[call.Name] = map[string]cty.Value{}
				}
				outputs[call.Name][subject.Name] = real(subject)
				calls[call.Name] = cty.ObjectVal(outputs[call.Name])
			}
		default:
			if p.isReady(subject) {
				ready = append(ready, ref)
			}
		}
	}
	ctx := p.env.EvalContext(ready, later).NewChild()
	ctx.Variables = map[string]cty.Value{"local": cty.ObjectVal(locals), "var": cty.ObjectVal(variables), "module": cty.ObjectVal(calls)}
	return ctx
}
