package terraform

import (
	"fmt"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/hashicorp/terraform/internal/configs/configschema"
	"github.com/hashicorp/terraform/internal/providers"
	testing_provider "github.com/hashicorp/terraform/internal/providers/testing"
	"github.com/hashicorp/terraform/internal/provisioners"
	"github.com/hashicorp/terraform/internal/tfdiags"
)

// modelProvider serves test_thing, whose refs change in place and whose pins and
// gen force a replacement, and the data source test_echo. A thing's output and
// typed repeat its input once it is applied; until then only typed has a type.
// The provider takes no lock around a call, so that calls really overlap.
type modelProvider struct {
	*testing_provider.MockProvider
	world *modelWorld
}

func (w *modelWorld) provider() (providers.Interface, error) {
	list := cty.List(cty.String)
	return modelProvider{world: w, MockProvider: &testing_provider.MockProvider{GetProviderSchemaResponse: &providers.GetProviderSchemaResponse{
		Provider: providers.Schema{Body: &configschema.Block{}},
		ResourceTypes: map[string]providers.Schema{"test_thing": {Body: &configschema.Block{Attributes: map[string]*configschema.Attribute{
			"id":     {Type: cty.String, Computed: true},
			"name":   {Type: cty.String, Required: true},
			"rev":    {Type: cty.String, Required: true},
			"gen":    {Type: cty.String, Required: true},
			"refs":   {Type: list, Required: true},
			"pins":   {Type: list, Required: true},
			"tags":   {Type: cty.Map(cty.String), Optional: true},
			"input":  {Type: cty.DynamicPseudoType, Optional: true},
			"output": {Type: cty.DynamicPseudoType, Computed: true},
			"typed":  {Type: cty.DynamicPseudoType, Computed: true},
			"note":   {Type: cty.DynamicPseudoType, Optional: true},
			"secret": {Type: cty.String, Optional: true},
			"token":  {Type: cty.String, Optional: true, WriteOnly: true},
		}}}},
		DataSources: map[string]providers.Schema{"test_echo": {Body: &configschema.Block{Attributes: map[string]*configschema.Attribute{
			"name": {Type: cty.String, Required: true},
			"in":   {Type: list, Required: true},
			"out":  {Type: list, Computed: true},
		}}}},
	}}}, nil
}

func (w *modelWorld) log(verb string, object cty.Value) string {
	w.mu.Lock()
	defer w.mu.Unlock()
	call := verb + " " + object.GetAttr("name").AsString()
	w.calls = append(w.calls, call)
	return call
}

// ask logs a call that changes nothing, and returns an error if it is to be refused.
func (w *modelWorld) ask(verb string, object cty.Value) (diags tfdiags.Diagnostics) {
	if call := w.log(verb, object); w.fail[call] {
		return diags.Append(fmt.Errorf("refused to %s", call))
	}
	return nil
}

func modelWith(object cty.Value, name string, val cty.Value) cty.Value {
	attrs := object.AsValueMap()
	attrs[name] = val
	return cty.ObjectVal(attrs)
}

func (p modelProvider) ReadResource(req providers.ReadResourceRequest) providers.ReadResourceResponse {
	if diags := p.world.ask("refresh", req.PriorState); diags.HasErrors() {
		return providers.ReadResourceResponse{Diagnostics: diags}
	}
	p.world.mu.Lock()
	defer p.world.mu.Unlock()
	o, live := p.world.objects[req.PriorState.GetAttr("id").AsString()]
	if !live {
		return providers.ReadResourceResponse{NewState: cty.NullVal(req.PriorState.Type())}
	}
	return providers.ReadResourceResponse{NewState: modelWith(req.PriorState, "rev", cty.StringVal(o.rev))}
}

func (p modelProvider) ImportResourceState(req providers.ImportResourceStateRequest) providers.ImportResourceStateResponse {
	p.world.mu.Lock()
	defer p.world.mu.Unlock()
	return providers.ImportResourceStateResponse{ImportedResources: []providers.ImportedResource{{TypeName: req.TypeName, State: p.world.objects[req.ID].value}}}
}

func (p modelProvider) ReadDataSource(req providers.ReadDataSourceRequest) providers.ReadDataSourceResponse {
	p.world.log("read", req.Config)
	return providers.ReadDataSourceResponse{State: modelWith(req.Config, "out", req.Config.GetAttr("in"))}
}

func (p modelProvider) PlanResourceChange(req providers.PlanResourceChangeRequest) providers.PlanResourceChangeResponse {
	if req.ProposedNewState.IsNull() {
		return providers.PlanResourceChangeResponse{PlannedState: req.ProposedNewState, Diagnostics: p.world.ask("plan", req.PriorState)}
	}
	if diags := p.world.ask("plan", req.ProposedNewState); diags.HasErrors() {
		return providers.PlanResourceChangeResponse{Diagnostics: diags}
	}
	planned := modelWith(req.ProposedNewState, "token", cty.NullVal(cty.String))
	if req.PriorState.IsNull() {
		planned = modelWith(planned, "id", cty.UnknownVal(cty.String))
	}
	if input := planned.GetAttr("input"); req.PriorState.IsNull() || !input.RawEquals(req.PriorState.GetAttr("input")) {
		planned = modelWith(modelWith(planned, "output", cty.DynamicVal), "typed", cty.UnknownVal(input.Type()))
	}
	return providers.PlanResourceChangeResponse{PlannedState: planned, RequiresReplace: []cty.Path{cty.GetAttrPath("gen"), cty.GetAttrPath("pins")}}
}

func modelStrings(list cty.Value) (all []string) {
	for _, val := range list.AsValueSlice() {
		all = append(all, val.AsString())
	}
	return all
}

func (p modelProvider) ApplyResourceChange(req providers.ApplyResourceChangeRequest) (resp providers.ApplyResourceChangeResponse) {
	w, verb, object := p.world, "update", req.PlannedState
	if req.PlannedState.IsNull() {
		verb, object = "destroy", req.PriorState
	} else if req.PriorState.IsNull() {
		verb = "create"
	}
	call := w.log(verb, object)
	if w.before != nil {
		w.before(call)
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.fail[call] {
		resp.NewState, resp.Diagnostics = req.PriorState, resp.Diagnostics.Append(fmt.Errorf("refused to %s", call))
		return resp
	}
	w.done = append(w.done, call)

	o := modelObject{
		name: object.GetAttr("name").AsString(), rev: object.GetAttr("rev").AsString(), gen: object.GetAttr("gen").AsString(),
		refs: modelStrings(object.GetAttr("refs")), pins: modelStrings(object.GetAttr("pins")),
	}
	if verb == "create" {
		w.serials[o.name]++
		object = modelWith(object, "id", cty.StringVal(fmt.Sprintf("%s#%d", o.name, w.serials[o.name])))
		resp.Diagnostics = resp.Diagnostics.Append(w.wrote(o))
	}
	id := object.GetAttr("id").AsString()
	if verb == "destroy" {
		delete(w.objects, id)
		for user, other := range w.objects {
			if slices.Contains(other.names(), id) {
				w.violations = append(w.violations, fmt.Sprintf("%s was destroyed under %s", id, user))
			}
		}
		return providers.ApplyResourceChangeResponse{NewState: req.PlannedState}
	}
	for _, named := range o.names() {
		if _, live := w.objects[named]; !live {
			w.violations = append(w.violations, fmt.Sprintf("%s names %s, which is dead", id, named))
		}
	}
	o.value = modelWith(modelWith(object, "output", object.GetAttr("input")), "typed", object.GetAttr("input"))
	if w.objects[id], resp.NewState = o, o.value; verb == "create" && w.fail["finish "+o.name] {
		resp.Diagnostics = resp.Diagnostics.Append(fmt.Errorf("refused to finish %s", o.name))
	}
	return resp
}

func (w *modelWorld) provisioner() (provisioners.Interface, error) {
	return modelProvisioner{world: w, MockProvisioner: &MockProvisioner{GetSchemaResponse: provisioners.GetSchemaResponse{
		Provisioner: &configschema.Block{Attributes: map[string]*configschema.Attribute{
			"name":    {Type: cty.String, Required: true},
			"command": {Type: cty.String, Required: true},
		}},
	}}}, nil
}

type modelProvisioner struct {
	*MockProvisioner
	world *modelWorld
}

func (p modelProvisioner) ProvisionResource(req provisioners.ProvisionResourceRequest) (resp provisioners.ProvisionResourceResponse) {
	p.world.mu.Lock()
	defer p.world.mu.Unlock()
	p.world.commands[req.Config.GetAttr("name").AsString()] = req.Config.GetAttr("command").AsString()
	return resp
}
