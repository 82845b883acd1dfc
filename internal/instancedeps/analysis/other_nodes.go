package analysis

import (
	"github.com/hashicorp/hcl/v2"

	"github.com/hashicorp/terraform/internal/addrs"
	"github.com/hashicorp/terraform/internal/configs"
	"github.com/hashicorp/terraform/internal/instancedeps"
	"github.com/hashicorp/terraform/internal/instancedeps/planned"
	"github.com/hashicorp/terraform/internal/lang/provenance"
	"github.com/hashicorp/terraform/internal/tfdiags"
)

// These are the nodes besides instances that an apply may have to skip. Each is
// added after its vertex has been evaluated. inStock lists the blocks that stock's
// graph has behind that vertex, and is called only if the answer must be that wide.

// AddProvider adds a provider configuration. body is nil if it has no block.
func (a *Analysis) AddProvider(addr addrs.AbsProviderConfig, module addrs.ModuleInstance, body *provenance.Body, inStock func() []addrs.ConfigResource) {
	defer a.fillGroups()
	var set *provenance.Set
	if body != nil {
		set = a.module(module).Body(body, nil)
	}
	a.setNeeds(instancedeps.ProviderAddr(addr), a.widened(set, func() []instancedeps.Addr { return a.blockNodes(inStock()) }))
}

// AddOutput adds an output of the root module. That of a child module needs a node
// only for its preconditions; its readers follow its expression for themselves.
func (a *Analysis) AddOutput(addr addrs.AbsOutputValue, config *configs.Output, inStock func() []addrs.ConfigResource) {
	defer a.fillGroups()
	if !addr.Module.IsRoot() {
		if len(config.Preconditions) > 0 {
			a.module(addr.Module).output(config.Name)
		}
		return
	}
	e := a.module(addr.Module)
	explicit, _ := e.dependsOn(config.DependsOn, nil, nil)
	set := provenance.Union(e.Expr(config.Expr, nil).All(), explicit, e.conditions(config.Preconditions, nil))
	a.addNeeds(instancedeps.OutputAddr(addr), a.widened(set, func() []instancedeps.Addr { return a.blockNodes(inStock()) }))
}

// AddValidations adds a variable that has validations, in every instance of its module.
func (a *Analysis) AddValidations(addr addrs.ConfigInputVariable) {
	defer a.fillGroups()
	for _, module := range a.walk.Expander().ExpandModule(addr.Module, false) {
		a.module(module).Resolve(addr.Variable)
	}
}

// AddCheck adds a check block in one module instance.
func (a *Analysis) AddCheck(addr addrs.AbsCheck, config *configs.Check) {
	defer a.fillGroups()
	e := a.module(addr.Module)
	set := provenance.Union(e.conditions(config.Asserts, nil), e.inherited)
	if config.DataResource != nil {
		set = provenance.Union(set, e.Resolve(config.DataResource.Addr()).All())
	}
	a.addNeeds(instancedeps.CheckAddr(addr), set)
}

// AddUnknownRepetition adds the group of a count or for_each that is unknown.
func (a *Analysis) AddUnknownRepetition(keys *planned.UnknownKeys, expr hcl.Expression) {
	defer a.fillGroups()
	e, group := a.module(keys.Module), keys.Group(keys.Module)
	a.unknownNeeds[group] = provenance.Union(e.Expr(expr, nil).All(), e.inherited).As(instancedeps.Order)
	a.addNeeds(group, a.unknownNeeds[group])
}

// CheckCall returns the errors in the computed depends_on keys of a module's call.
func (a *Analysis) CheckCall(module addrs.Module) (diags tfdiags.Diagnostics) {
	defer a.fillGroups()
	for _, instance := range a.walk.Expander().ExpandModule(module, false) {
		diags = diags.Append(a.module(instance).callDiags)
	}
	return diags
}

// AddFailedValue adds a local, variable or output that could not be evaluated, with
// all that it reads. It returns its node, and the nearest instances among that.
func (a *Analysis) AddFailedValue(value NamedValue) (addr instancedeps.Addr, reads []instancedeps.Addr) {
	addr = value.Addr()
	a.Node(addr) // so that its readers need it, whatever value it is left with
	a.addNeeds(addr, a.resolve(value).All().As(instancedeps.Order))
	a.Fix(addr)
	a.fillGroups()
	needs := func(addr instancedeps.Addr) []instancedeps.Addr { return a.Node(addr).Dependencies() }
	return addr, instancedeps.Neighbours(needs, addr, func(addr instancedeps.Addr) bool { return addr.Kind == instancedeps.Instance })
}
