package terraform

import (
	"maps"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/hashicorp/terraform/internal/addrs"
	"github.com/hashicorp/terraform/internal/dag"
	"github.com/hashicorp/terraform/internal/instancedeps"
	"github.com/hashicorp/terraform/internal/instancedeps/analysis"
	"github.com/hashicorp/terraform/internal/instancedeps/planned"
	"github.com/hashicorp/terraform/internal/instancedeps/selection"
	"github.com/hashicorp/terraform/internal/tfdiags"
)

// This file decides which errors a plan survives: those that -keep-going leaves out,
// and those that only a stand-in has caused.

// refusesDestroy reports whether prevent_destroy is among the errors. That always stops the plan.
func refusesDestroy(diags tfdiags.Diagnostics) bool {
	return slices.ContainsFunc(diags, func(diag tfdiags.Diagnostic) bool {
		return diag.Description().Summary == "Instance cannot be destroyed"
	})
}

// valueFailed is given the errors of a vertex that is neither an instance nor a
// provider, and returns those that stop the walk. The caller holds the mutex.
func (r *planRun) valueFailed(ctx *BuiltinEvalContext, v GraphNodeExecutable, diags tfdiags.Diagnostics) tfdiags.Diagnostics {
	var module addrs.ModuleInstance
	var name addrs.Referenceable
	setUnknown := func() {}
	switch n := v.(type) {
	case *NodeLocal:
		module, name = n.Addr.Module, n.Addr.LocalValue
	case *nodeModuleVariable:
		if module, name = n.Addr.Module, n.Addr.Variable; !ctx.NamedValues().HasInputVariableValue(n.Addr) {
			setUnknown = func() { ctx.NamedValues().SetInputVariableValue(n.Addr, cty.DynamicVal) }
		}
	case *NodeApplyableOutput:
		if module, name = n.Addr.Module, n.Addr.OutputValue; !ctx.NamedValues().HasOutputValue(n.Addr) && !module.IsRoot() {
			setUnknown = func() { ctx.NamedValues().SetOutputValue(n.Addr, cty.DynamicVal) }
		}
	default:
		r.hopeless = true
		return diags
	}
	if r.isolated = r.isolated || r.isolatesValues(); !r.hasStandIns() {
		return diags
	}
	setUnknown()
	return r.namedValueFailed(analysis.NamedValue{Module: module, Name: name}, diags)
}

// valueFailedAhead is valueFailed for a value that package demand has evaluated.
func (r *planRun) valueFailedAhead(value analysis.NamedValue, diags tfdiags.Diagnostics) tfdiags.Diagnostics {
	if r.isolated = true; !r.hasStandIns() {
		return diags
	}
	return r.namedValueFailed(value, diags)
}

// hasStandIns reports whether a value may read an instance that no provider has planned.
func (r *planRun) hasStandIns() bool { return r.selection.MayExclude() || r.askedFor != nil }

// isolatesValues reports whether the table says who reads a named value.
func (r *planRun) isolatesValues() bool { return r.facts.Table.Mode == instancedeps.PerInstance }

// namedValueFailed drops the errors of a value that reads a stand-in with unknown
// parts. They may be the stand-in's doing: a list(any), for one, takes no element of
// unknown type beside others. The value is then unknown, and all its readers are left
// out. Under -keep-going they are left out for any other error too.
func (r *planRun) namedValueFailed(value analysis.NamedValue, diags tfdiags.Diagnostics) tfdiags.Diagnostics {
	addr, reads := r.analysis.AddFailedValue(value)
	switch {
	case slices.ContainsFunc(reads, func(instance instancedeps.Addr) bool {
		o := r.facts.Outcomes[instance]
		if o == nil {
			return r.askedFor != nil // a placeholder
		}
		return (o.Unneeded || r.facts.AsExcluded(o.Blockers)) && !o.AsStored
	}):
		return nil
	case !r.facts.KeepGoing || !r.isolatesValues():
		return diags
	}
	r.facts.SetBlockers(addr, planned.Blockers{Failed: true})
	return r.postpone(addr, diags)
}

// validateEach runs a module variable's validations one module instance at a time,
// so that one that fails leaves out only its own readers.
func (r *planRun) validateEach(ctx *BuiltinEvalContext, n *nodeVariableValidation) (diags tfdiags.Diagnostics) {
	for _, module := range ctx.InstanceExpander().ExpandModule(n.configAddr.Module, false) {
		addr := n.configAddr.Variable.Absolute(module)
		own := evalVariableValidations(addr, moduleContext(ctx, module), n.rules, n.defnRange, n.validateWalk)
		if own.HasErrors() {
			r.locked(func() { own = r.validationFailed(addr, own) })
		}
		diags = diags.Append(own)
	}
	if !diags.HasErrors() {
		r.inKnotView(func() { r.analysis.AddValidations(n.configAddr) })
	}
	return diags
}

// validationFailed returns those errors that stop the walk. The caller holds the mutex.
func (r *planRun) validationFailed(variable addrs.AbsInputVariableInstance, diags tfdiags.Diagnostics) tfdiags.Diagnostics {
	if r.isolated = r.isolated || r.isolatesValues(); !r.facts.KeepGoing || !r.isolatesValues() {
		return diags
	}
	r.facts.SetBlockers(instancedeps.VariableAddr(variable), planned.Blockers{Failed: true})
	return r.postpone(instancedeps.VariableAddr(variable), diags)
}

// survivable lists the nodes whose errors -keep-going leaves out. A resumed plan
// survives no new ones, since it must not leave an approved change undone in silence.
func (r *planRun) survivable() (nodes []instancedeps.Addr) {
	for addr, diags := range r.postponed {
		if r.facts.KeepGoing && r.selection.Resumes == nil && diags.HasErrors() && !refusesDestroy(diags) {
			nodes = append(nodes, addr)
		}
	}
	return nodes
}

// setAsideFailures moves the errors that the plan survives into the session.
func (r *planRun) setAsideFailures(choice *selection.Choice) {
	if !r.facts.PreDestroyRefresh {
		r.session.errors = nil // those of a walk that is being repeated
	}
	for _, addr := range slices.SortedFunc(maps.Keys(r.postponed), instancedeps.Addr.Compare) {
		if choice.Failed(addr) {
			r.session.errors = r.session.errors.AppendWithoutDuplicates(r.postponed[addr]...)
			delete(r.postponed, addr)
		}
	}
}

// destroyFailed is given the errors of a vertex in the walk that plans a destroy's
// deletes. It keeps what failed, and has the walk repeated without it.
func (r *planRun) destroyFailed(v dag.Vertex, diags tfdiags.Diagnostics) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.hopeless = r.hopeless || refusesDestroy(diags); refusesDestroy(diags) || r.stopped() {
		return
	}
	// Anything but an instance is there for the deletes that need it, or for an output.
	failed, users := instancedeps.Addr{Kind: instancedeps.Value, Name: dag.VertexName(v)}, dag.Set{}
	switch n := v.(type) {
	case GraphNodeResourceInstance:
		failed = instancedeps.InstanceAddr(n.ResourceInstanceAddr())
	case GraphNodeProvider:
		failed, users = instancedeps.ProviderAddr(n.ProviderAddr()), r.graph.Descendants(v)
	case *nodeExpandLocal, *nodeExpandModuleVariable, *nodeExpandOutput, *nodeExpandModule:
		failed.Name, users = strings.TrimSuffix(failed.Name, " (expand)"), r.graph.Descendants(v)
	default:
		r.hopeless = true
		return
	}
	if r.isolated = true; !r.facts.KeepGoing || r.selection.Resumes != nil {
		return
	}
	news := r.session.Keep(failed, failed)
	if news {
		r.session.errors = r.session.errors.AppendWithoutDuplicates(diags...)
	}
	for _, user := range users {
		if isDestroyer(user) {
			news = r.session.Keep(instancedeps.InstanceAddr(*user.(GraphNodeDestroyer).DestroyAddr()), failed) || news
		}
	}
	r.session.Again = r.session.Again || news
}
