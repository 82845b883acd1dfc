package terraform

import (
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/zclconf/go-cty/cty"

	"github.com/hashicorp/terraform/internal/configs/configschema"
	"github.com/hashicorp/terraform/internal/providers"
	testing_provider "github.com/hashicorp/terraform/internal/providers/testing"
	"github.com/hashicorp/terraform/internal/provisioners"
	"github.com/hashicorp/terraform/internal/tfdiags"
)

// fakeCloud is the world behind the provider "t" and the provisioner "shell".
// It writes each call as a sign and the object's name:
//
//	+a  create    ~a  update    -a  delete    <a  read a data source
//	?a  validate, refresh or plan    !c  run command c    @h  configure with host h
//	open:a  close:a  import:a
type fakeCloud struct {
	mu sync.Mutex
	// live has the ids that exist. An id is the name and a serial: "a[0]#1".
	live    map[string]bool
	serials map[string]int
	// drift has, by name, the value of "out" that a refresh finds.
	drift map[string]string
	// defers is the name of an object whose plan the provider asks to defer.
	defers string
	// defersBlank has it plan no value then, as for a Kubernetes manifest of an unknown kind.
	defersBlank bool

	fail         []string
	before       func(call string)
	done, failed []string
	finished     map[string]chan struct{}
	// complaints are things that no provider should ever see.
	complaints []string
}

// begin starts a plan or an apply. before may be nil.
func (c *fakeCloud) begin(fail []string, before func(call string)) {
	c.fail, c.before, c.done, c.failed, c.finished = fail, before, nil, nil, map[string]chan struct{}{}
}

func (c *fakeCloud) locked(f func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	f()
}

func (c *fakeCloud) complain(format string, call string) {
	c.locked(func() { c.complaints = append(c.complaints, fmt.Sprintf(format, call)) })
}

// event returns a channel that is closed once the call has been made. The caller holds the mutex.
func (c *fakeCloud) event(call string) chan struct{} {
	if c.finished[call] == nil {
		c.finished[call] = make(chan struct{})
	}
	return c.finished[call]
}

// await blocks until a call has been made. The limit only turns a hang into a failure.
func (c *fakeCloud) await(call string) {
	var event chan struct{}
	c.locked(func() { event = c.event(call) })
	select {
	case <-event:
	case <-time.After(30 * time.Second):
		c.complain("%s never came", call)
	}
}

func (c *fakeCloud) call(call string, config cty.Value) (diags tfdiags.Diagnostics) {
	if !config.IsWhollyKnown() {
		c.complain("%s was given an unknown value", call)
	}
	if c.before != nil {
		c.before(call)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if !slices.Contains(c.done, call) && !slices.Contains(c.failed, call) {
		close(c.event(call))
	}
	if slices.Contains(c.fail, call) {
		c.failed = append(c.failed, call)
		return diags.Append(errors.New("the cloud refuses " + call))
	}
	c.done = append(c.done, call)
	return nil
}

// fakeCloudSchema: "in" is updated in place and "pin" by replacement. "id" lasts
// as long as the object, and "out" changes with every update. "doc" is the id,
// but not even its type is known beforehand.
func fakeCloudSchema() *providers.GetProviderSchemaResponse {
	text := func() *configschema.Attribute { return &configschema.Attribute{Type: cty.String, Optional: true} }
	common := func() map[string]*configschema.Attribute {
		return map[string]*configschema.Attribute{
			"name": text(),
			"in":   {Type: cty.DynamicPseudoType, Optional: true},
			"id":   {Type: cty.String, Computed: true},
		}
	}
	managed := &configschema.Block{Attributes: common(), BlockTypes: map[string]*configschema.NestedBlock{
		"rule": {Nesting: configschema.NestingList, Block: configschema.Block{
			Attributes: map[string]*configschema.Attribute{"to": text()},
			BlockTypes: map[string]*configschema.NestedBlock{
				"port": {Nesting: configschema.NestingSet, Block: configschema.Block{Attributes: map[string]*configschema.Attribute{"to": text()}}},
			},
		}},
	}}
	managed.Attributes["pin"], managed.Attributes["note"] = text(), text()
	managed.Attributes["out"] = &configschema.Attribute{Type: cty.String, Computed: true}
	managed.Attributes["doc"] = &configschema.Attribute{Type: cty.DynamicPseudoType, Computed: true}
	managed.Attributes["secret"] = &configschema.Attribute{Type: cty.String, Optional: true, WriteOnly: true}
	managed.Attributes["legacy"] = &configschema.Attribute{Type: cty.List(cty.Object(map[string]cty.Type{"to": cty.String})), Optional: true}
	schema := &providers.GetProviderSchemaResponse{
		Provider:               providers.Schema{Body: &configschema.Block{Attributes: map[string]*configschema.Attribute{"host": text(), "tag": text()}}},
		ResourceTypes:          map[string]providers.Schema{},
		DataSources:            map[string]providers.Schema{"t": {Body: &configschema.Block{Attributes: common()}}},
		EphemeralResourceTypes: map[string]providers.Schema{"t": {Body: &configschema.Block{Attributes: common()}}},
	}
	for _, name := range []string{"t", "t_net", "t_subnet", "t_gateway", "t_route"} {
		schema.ResourceTypes[name] = providers.Schema{Body: managed}
	}
	return schema
}

// fakeCloudProvider replaces the mock's methods that matter, since the mock
// holds one lock for the whole of every call.
type fakeCloudProvider struct {
	*testing_provider.MockProvider
	cloud      *fakeCloud
	configured bool
}

func (c *fakeCloud) provider() (providers.Interface, error) {
	return &fakeCloudProvider{MockProvider: &testing_provider.MockProvider{GetProviderSchemaResponse: fakeCloudSchema(), ConfigureProviderCalled: true}, cloud: c}, nil
}

func (c *fakeCloud) provisioner() (provisioners.Interface, error) {
	return &MockProvisioner{
		GetSchemaResponse: provisioners.GetSchemaResponse{Provisioner: &configschema.Block{Attributes: map[string]*configschema.Attribute{
			"command": {Type: cty.String, Optional: true},
		}}},
		ProvisionResourceFn: func(req provisioners.ProvisionResourceRequest) provisioners.ProvisionResourceResponse {
			return provisioners.ProvisionResourceResponse{Diagnostics: c.call("!"+textAttr(req.Config, "command"), req.Config)}
		},
	}, nil
}

func textAttr(obj cty.Value, name string) string {
	if obj.IsNull() || !obj.GetAttr(name).IsKnown() || obj.GetAttr(name).IsNull() {
		return ""
	}
	return obj.GetAttr(name).AsString()
}

func replacingAttr(obj cty.Value, name string, val cty.Value) cty.Value {
	attrs := obj.AsValueMap()
	attrs[name] = val
	return cty.ObjectVal(attrs)
}

func (p *fakeCloudProvider) call(sign string, obj, config cty.Value) tfdiags.Diagnostics {
	call := sign + textAttr(obj, "name")
	if !p.configured {
		p.cloud.complain("%s went to a provider that is not configured", call)
	}
	return p.cloud.call(call, config)
}

func (p *fakeCloudProvider) Stop() error { return p.cloud.call("stop", cty.True).Err() }

func (p *fakeCloudProvider) ConfigureProvider(req providers.ConfigureProviderRequest) (resp providers.ConfigureProviderResponse) {
	if req.ClientCapabilities.DeferralAllowed && !req.Config.IsWhollyKnown() {
		p.cloud.complain("%s may defer all for an unknown configuration", "the provider")
	}
	if host := req.Config.GetAttr("host"); !host.IsNull() {
		resp.Diagnostics = p.cloud.call("@"+textAttr(req.Config, "host"), host)
	}
	p.configured = !resp.Diagnostics.HasErrors()
	return resp
}

func (p *fakeCloudProvider) ValidateResourceConfig(req providers.ValidateResourceConfigRequest) (resp providers.ValidateResourceConfigResponse) {
	resp.Diagnostics = p.cloud.call("?"+textAttr(req.Config, "name"), cty.True)
	return resp
}

func (p *fakeCloudProvider) UpgradeResourceState(req providers.UpgradeResourceStateRequest) providers.UpgradeResourceStateResponse {
	resp := p.MockProvider.UpgradeResourceState(req)
	resp.Diagnostics = resp.Diagnostics.Append(p.cloud.call("?"+textAttr(resp.UpgradedState, "name"), cty.True))
	return resp
}

func (p *fakeCloudProvider) ReadResource(req providers.ReadResourceRequest) providers.ReadResourceResponse {
	resp := providers.ReadResourceResponse{NewState: req.PriorState, Diagnostics: p.call("?", req.PriorState, cty.True)}
	p.cloud.locked(func() {
		if out, ok := p.cloud.drift[textAttr(req.PriorState, "name")]; ok {
			resp.NewState = replacingAttr(req.PriorState, "out", cty.StringVal(out))
		}
		if !p.cloud.live[textAttr(req.PriorState, "id")] {
			resp.NewState = cty.NullVal(req.PriorState.Type())
		}
	})
	return resp
}

func (p *fakeCloudProvider) PlanResourceChange(req providers.PlanResourceChangeRequest) (resp providers.PlanResourceChangeResponse) {
	planned, unknown := req.ProposedNewState, cty.UnknownVal(cty.String)
	if planned.IsNull() {
		return providers.PlanResourceChangeResponse{PlannedState: planned, Diagnostics: p.call("?", req.PriorState, cty.True)}
	}
	planned = replacingAttr(planned, "secret", cty.NullVal(cty.String))
	switch {
	case req.PriorState.IsNull():
		planned = replacingAttr(replacingAttr(replacingAttr(planned, "id", unknown), "out", unknown), "doc", cty.DynamicVal)
	case !planned.RawEquals(req.PriorState):
		planned, resp.RequiresReplace = replacingAttr(planned, "out", unknown), []cty.Path{cty.GetAttrPath("pin")}
	}
	if p.cloud.defers != "" && p.cloud.defers == textAttr(planned, "name") {
		resp.Deferred = &providers.Deferred{Reason: providers.DeferredReasonAbsentPrereq}
	}
	resp.PlannedState, resp.Diagnostics = planned, p.call("?", planned, cty.True)
	if resp.Deferred != nil && p.cloud.defersBlank {
		resp.PlannedState, resp.RequiresReplace = cty.NullVal(planned.Type()), nil
	}
	return resp
}

func (p *fakeCloudProvider) ApplyResourceChange(req providers.ApplyResourceChangeRequest) providers.ApplyResourceChangeResponse {
	sign, obj, next := "~", req.PlannedState, req.PlannedState
	if req.PriorState.IsNull() {
		sign = "+"
	} else if next.IsNull() {
		sign, obj = "-", req.PriorState
	}
	if diags := p.call(sign, obj, req.Config); diags.HasErrors() {
		return providers.ApplyResourceChangeResponse{NewState: req.PriorState, Diagnostics: diags}
	}
	p.cloud.locked(func() {
		if sign == "-" {
			delete(p.cloud.live, textAttr(obj, "id"))
			return
		}
		name := textAttr(obj, "name")
		p.cloud.serials[name]++
		fresh := fmt.Sprintf("%s#%d", name, p.cloud.serials[name])
		if next = replacingAttr(next, "out", cty.StringVal(fresh)); sign == "+" {
			next, p.cloud.live[fresh] = replacingAttr(replacingAttr(next, "id", cty.StringVal(fresh)), "doc", cty.StringVal(fresh)), true
		}
	})
	return providers.ApplyResourceChangeResponse{NewState: next}
}

// ImportResourceState finds an object whose name is the id that it is given.
func (p *fakeCloudProvider) ImportResourceState(req providers.ImportResourceStateRequest) providers.ImportResourceStateResponse {
	id := cty.StringVal(req.ID + "#0")
	obj := replacingAttr(replacingAttr(p.GetProviderSchemaResponse.ResourceTypes["t"].Body.EmptyValue(), "id", id), "name", cty.StringVal(req.ID))
	p.cloud.locked(func() { p.cloud.live[id.AsString()] = true })
	return providers.ImportResourceStateResponse{
		ImportedResources: []providers.ImportedResource{{TypeName: req.TypeName, State: obj}},
		Diagnostics:       p.call("import:", obj, obj),
	}
}

func (p *fakeCloudProvider) ReadDataSource(req providers.ReadDataSourceRequest) providers.ReadDataSourceResponse {
	return providers.ReadDataSourceResponse{State: replacingAttr(req.Config, "id", req.Config.GetAttr("name")), Diagnostics: p.call("<", req.Config, req.Config)}
}

func (p *fakeCloudProvider) OpenEphemeralResource(req providers.OpenEphemeralResourceRequest) providers.OpenEphemeralResourceResponse {
	return providers.OpenEphemeralResourceResponse{
		Result:  replacingAttr(req.Config, "id", req.Config.GetAttr("name")),
		Private: []byte(textAttr(req.Config, "name")), Diagnostics: p.call("open:", req.Config, req.Config),
	}
}

func (p *fakeCloudProvider) CloseEphemeralResource(req providers.CloseEphemeralResourceRequest) providers.CloseEphemeralResourceResponse {
	return providers.CloseEphemeralResourceResponse{Diagnostics: p.cloud.call("close:"+string(req.Private), cty.True)}
}
