// Command provider-ledger is a provider for tests and benchmarks. It records
// in a file each object that it creates or destroys, which tells what exists
// whatever has become of the state.
//
//	provider "ledger" {
//	  file  = "ledger.txt"
//	  delay = "100ms" # for each change, which takes effect halfway through
//	  read_delay = "100ms" # for each refresh
//	}
//
//	resource "ledger_object" "a" {
//	  input   = "a change updates the object"
//	  trigger = "a change replaces it"
//	  crash   = "create" # or "update" or "destroy": exit before doing that
//	}
//
// Package strand/tools/ledger builds the provider and reads the file.
package main

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"github.com/hashicorp/terraform/internal/configs/configschema"
	"github.com/hashicorp/terraform/internal/grpcwrap"
	plugin "github.com/hashicorp/terraform/internal/plugin6"
	simple "github.com/hashicorp/terraform/internal/provider-simple-v6"
	"github.com/hashicorp/terraform/internal/providers"
	"github.com/hashicorp/terraform/internal/tfplugin6"
)

func main() {
	plugin.Serve(&plugin.ServeOpts{GRPCProviderFunc: func() tfplugin6.ProviderServer {
		return grpcwrap.Provider6(&provider{Interface: simple.Provider()})
	}})
}

type provider struct {
	providers.Interface // answers the calls that the ledger has no part in

	file             string
	delay, readDelay time.Duration
}

var objectSchema = &configschema.Block{Attributes: map[string]*configschema.Attribute{
	"id":      {Type: cty.String, Computed: true},
	"input":   {Type: cty.String, Optional: true},
	"trigger": {Type: cty.String, Optional: true},
	"crash":   {Type: cty.String, Optional: true},
}}

func (*provider) GetProviderSchema() providers.GetProviderSchemaResponse {
	return providers.GetProviderSchemaResponse{
		Provider: providers.Schema{Body: &configschema.Block{Attributes: map[string]*configschema.Attribute{
			"file":       {Type: cty.String, Required: true},
			"delay":      {Type: cty.String, Optional: true},
			"read_delay": {Type: cty.String, Optional: true},
		}}},
		ResourceTypes: map[string]providers.Schema{"ledger_object": {Body: objectSchema}},
	}
}

func (*provider) GetResourceIdentitySchemas() (resp providers.GetResourceIdentitySchemasResponse) {
	return resp
}

func (p *provider) ConfigureProvider(req providers.ConfigureProviderRequest) (resp providers.ConfigureProviderResponse) {
	p.file = text(req.Config, "file")
	for name, delay := range map[string]*time.Duration{"delay": &p.delay, "read_delay": &p.readDelay} {
		var err error
		*delay, err = time.ParseDuration(cmp.Or(text(req.Config, name), "0"))
		resp.Diagnostics = resp.Diagnostics.Append(err)
	}
	return resp
}

func (*provider) UpgradeResourceState(req providers.UpgradeResourceStateRequest) (resp providers.UpgradeResourceStateResponse) {
	var err error
	resp.UpgradedState, err = ctyjson.Unmarshal(req.RawStateJSON, objectSchema.ImpliedType())
	resp.Diagnostics = resp.Diagnostics.Append(err)
	return resp
}

func (p *provider) ReadResource(req providers.ReadResourceRequest) providers.ReadResourceResponse {
	time.Sleep(p.readDelay)
	return providers.ReadResourceResponse{NewState: req.PriorState}
}

func (*provider) PlanResourceChange(req providers.PlanResourceChangeRequest) (resp providers.PlanResourceChangeResponse) {
	resp.PlannedState = req.ProposedNewState
	switch {
	case req.ProposedNewState.IsNull():
	case req.PriorState.IsNull():
		resp.PlannedState = withID(req.ProposedNewState, cty.UnknownVal(cty.String))
	case !req.PriorState.GetAttr("trigger").RawEquals(req.ProposedNewState.GetAttr("trigger")):
		resp.RequiresReplace = []cty.Path{cty.GetAttrPath("trigger")}
	}
	return resp
}

func (p *provider) ApplyResourceChange(req providers.ApplyResourceChangeRequest) (resp providers.ApplyResourceChangeResponse) {
	action, object := "update", req.PlannedState
	resp.NewState = object
	switch {
	case object.IsNull():
		action, object = "destroy", req.PriorState
	case req.PriorState.IsNull():
		action, object = "create", withID(object, cty.StringVal(rand.Text()))
		resp.NewState = object
	}

	time.Sleep(p.delay / 2)
	if text(object, "crash") == action {
		os.Exit(1)
	}
	if err := p.record(action, text(object, "id")); err != nil {
		resp.NewState, resp.Diagnostics = req.PriorState, resp.Diagnostics.Append(err)
	}
	time.Sleep(p.delay / 2)
	return resp
}

// record appends a line with one write, so concurrent ones do not mix.
func (p *provider) record(action, id string) error {
	file, err := os.OpenFile(p.file, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintln(file, action, id)
	return errors.Join(err, file.Close())
}

func text(object cty.Value, name string) string {
	if val := object.GetAttr(name); val.IsKnown() && !val.IsNull() {
		return val.AsString()
	}
	return ""
}

func withID(object, id cty.Value) cty.Value {
	attrs := object.AsValueMap()
	attrs["id"] = id
	return cty.ObjectVal(attrs)
}
