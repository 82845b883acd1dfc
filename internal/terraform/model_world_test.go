package terraform

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/zclconf/go-cty/cty"

	"github.com/hashicorp/terraform/internal/configs/configschema"
	"github.com/hashicorp/terraform/internal/providers"
	testing_provider "github.com/hashicorp/terraform/internal/providers/testing"
)

// modelWorld is the remote system of the model-based tests. It issues unique ids
// and enforces referential integrity, so its ledger is a truth that owes nothing
// to the analysis.
type modelWorld struct {
	mu      sync.Mutex
	objects map[string]modelObject
	serials map[string]int
	// calls has "VERB NAME" for each call, and done for each change that succeeded.
	calls, done []string
	// violations has each change that broke integrity. It is made even so.
	violations []string

	// fail has the changes to refuse, and before is called ahead of each change.
	fail   map[string]bool
	before func(call string)
}

type modelObject struct {
	name       string
	rev, gen   string
	refs, pins []string
}

func (o modelObject) names() []string { return slices.Concat(o.refs, o.pins) }

func newModelWorld() *modelWorld {
	return &modelWorld{objects: map[string]modelObject{}, serials: map[string]int{}}
}

// clone copies the objects, and starts a new log.
func (w *modelWorld) clone() *modelWorld {
	w.mu.Lock()
	defer w.mu.Unlock()
	return &modelWorld{objects: maps.Clone(w.objects), serials: maps.Clone(w.serials)}
}

func modelOwner(id string) string {
	name, _, _ := strings.Cut(id, "#")
	return name
}

// describe lists the objects without their serial numbers, which depend on how
// often each was replaced on the way.
func (w *modelWorld) describe() []string {
	var lines []string
	for _, o := range w.objects {
		line := fmt.Sprintf("%s rev=%s gen=%s", o.name, o.rev, o.gen)
		for _, id := range o.names() {
			if _, live := w.objects[id]; live {
				line += " " + modelOwner(id)
			} else {
				line += " dead:" + modelOwner(id)
			}
		}
		lines = append(lines, line)
	}
	slices.Sort(lines)
	return lines
}

// modelProvider serves test_thing, whose refs change in place and whose pins and
// gen force a replacement, and the data source test_echo. It takes no lock
// around a call, so that calls really overlap.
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

func modelWith(object cty.Value, name string, val cty.Value) cty.Value {
	attrs := object.AsValueMap()
	attrs[name] = val
	return cty.ObjectVal(attrs)
}

func (p modelProvider) ReadResource(req providers.ReadResourceRequest) providers.ReadResourceResponse {
	p.world.log("refresh", req.PriorState)
	p.world.mu.Lock()
	defer p.world.mu.Unlock()
	if _, live := p.world.objects[req.PriorState.GetAttr("id").AsString()]; !live {
		return providers.ReadResourceResponse{NewState: cty.NullVal(req.PriorState.Type())}
	}
	return providers.ReadResourceResponse{NewState: req.PriorState}
}

func (p modelProvider) ReadDataSource(req providers.ReadDataSourceRequest) providers.ReadDataSourceResponse {
	p.world.log("read", req.Config)
	return providers.ReadDataSourceResponse{State: modelWith(req.Config, "out", req.Config.GetAttr("in"))}
}

func (p modelProvider) PlanResourceChange(req providers.PlanResourceChangeRequest) providers.PlanResourceChangeResponse {
	if req.ProposedNewState.IsNull() {
		p.world.log("plan", req.PriorState)
		return providers.PlanResourceChangeResponse{PlannedState: req.ProposedNewState}
	}
	p.world.log("plan", req.ProposedNewState)
	planned := modelWith(req.ProposedNewState, "token", cty.NullVal(cty.String))
	if req.PriorState.IsNull() {
		planned = modelWith(planned, "id", cty.UnknownVal(cty.String))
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
	w.objects[id] = o
	return providers.ApplyResourceChangeResponse{NewState: object}
}
