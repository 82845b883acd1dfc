package analysis

import (
	"slices"
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/hashicorp/terraform/internal/addrs"
	"github.com/hashicorp/terraform/internal/configs"
	"github.com/hashicorp/terraform/internal/instancedeps"
	"github.com/hashicorp/terraform/internal/instancedeps/planned"
	"github.com/hashicorp/terraform/internal/instancedeps/planned/plannedtest"
	"github.com/hashicorp/terraform/internal/instances"
	"github.com/hashicorp/terraform/internal/lang"
	"github.com/hashicorp/terraform/internal/lang/provenance"
	"github.com/hashicorp/terraform/internal/states"
	"github.com/hashicorp/terraform/internal/tfdiags"
)

// rootWalk is a walk of a root module in which every resource is new, and has two
// instances if it has a count. The methods that it leaves out are never needed.
type rootWalk struct {
	Walk
	lang.Data
	config   *configs.Config
	expander *instances.Expander
}

func (w *rootWalk) Expander() *instances.Expander                        { return w.expander }
func (w *rootWalk) FunctionResults() *lang.FunctionResults               { return lang.NewFunctionResultsTable(nil) }
func (w *rootWalk) References(addrs.ConfigResource) []*addrs.Reference   { return nil }
func (w *rootWalk) Provisioners(addrs.ConfigResource) []*provenance.Body { return nil }

func (w *rootWalk) Scope(_ addrs.ModuleInstance, results *lang.FunctionResults) *lang.Scope {
	return &lang.Scope{Data: w, ParseRef: addrs.ParseRef, FunctionResults: results}
}

func (w *rootWalk) StaticValidateReferences([]*addrs.Reference, addrs.Referenceable, addrs.Referenceable) tfdiags.Diagnostics {
	return nil
}

func (w *rootWalk) GetResource(addr addrs.Resource, _ tfdiags.SourceRange) (cty.Value, tfdiags.Diagnostics) {
	object := cty.ObjectVal(map[string]cty.Value{"id": cty.UnknownVal(cty.String), "in": cty.Zero})
	if w.config.Module.ResourceByAddr(addr).Count == nil {
		return object, nil
	}
	return cty.TupleVal([]cty.Value{object, object}), nil
}

func (w *rootWalk) GetLocalValue(addr addrs.LocalValue, _ tfdiags.SourceRange) (cty.Value, tfdiags.Diagnostics) {
	return w.Scope(nil, nil).EvalExpr(w.config.Module.Locals[addr.Name].Expr, cty.DynamicPseudoType)
}

// chain is a graph in which each block depends on all before it.
type chain struct {
	planned.BlockGraph
	blocks []addrs.ConfigResource
}

func (c chain) Behind(block addrs.ConfigResource) []addrs.ConfigResource {
	return c.blocks[:slices.IndexFunc(c.blocks, block.Equal)]
}

func (chain) ManagedBehind(addrs.ConfigResource, []hcl.Expression) []instancedeps.Addr { return nil }

// behindZ analyses the blocks a, b and z, and returns the instances that z[1] depends on.
func behindZ(t *testing.T, mode instancedeps.Mode, body string) (string, tfdiags.Diagnostics) {
	config := plannedtest.Config(t, `
		resource "t" "a" { count = 2 }
		resource "t" "b" { count = 2 }
		locals { ids = concat(t.a[*].id, t.b[*].id) }
		resource "t" "z" {
			count = 2
			`+body+"\n}")
	f, walk := planned.New(config, states.NewState(), mode, planned.Options{}), &rootWalk{config: config, expander: instances.NewExpander(nil)}
	a, graph := New(f, walk), &chain{}
	f.Graph = graph
	var diags tfdiags.Diagnostics
	for _, name := range []string{"a", "b", "z"} {
		block := plannedtest.Addr(name).ConfigResource()
		graph.blocks = append(graph.blocks, block)
		f.Blocks[instancedeps.BlockAddr(block)] = &planned.Block{Addr: block, Config: config.Resource(block), Schema: &plannedtest.Schema}
		walk.expander.SetResourceCount(addrs.RootModuleInstance, block.Resource, 2)
		for _, key := range []string{"[0]", "[1]"} {
			diags = diags.Append(a.AddInstance(plannedtest.Addr(name+key), plannedtest.Provider).Diags)
		}
		a.FinishBlock(block)
	}
	isInstance := func(addr instancedeps.Addr) bool { return addr.Kind == instancedeps.Instance }
	return plannedtest.Words(instancedeps.Neighbours(f.Table.Graph().Dependencies, plannedtest.Instance("z[1]"), isInstance)), diags
}

func TestWhereReferencesCount(t *testing.T) {
	for body, want := range map[string]string{
		`in = t.a[count.index].id`:                                 "a[1]",
		`in = local.ids[count.index + 1]`:                          "b[0]",
		`in = join(",", t.b[*].id)`:                                "b[0] b[1]",
		`depends_on = [t.a]`:                                       "a[0] a[1]",
		`depends_on = [t.a[1 - count.index]]`:                      "a[0]",
		`lifecycle { replace_triggered_by = [t.b[count.index]] }`:  "b[1]",
		`lifecycle { max_parallel = length(t.b[0].id) }`:           "b[0]",
		`lifecycle { replace_on_change = local.ids[count.index] }`: "a[1]",
		"lifecycle {\n precondition {\n condition = t.a[0].id != \"\"\n error_message = t.b[1].id\n}\n}": "a[0] b[1]",
	} {
		if got, diags := behindZ(t, instancedeps.PerInstance, body); got != want || diags.HasErrors() {
			t.Errorf("%s\ndepends on %q, want %q: %v", body, got, want, diags.Err())
		}
	}
}

func TestPerResourceModeFollowsStocksGraph(t *testing.T) {
	if got, _ := behindZ(t, instancedeps.PerResource, "in = t.a[count.index].id"); got != "a[0] a[1] b[0] b[1]" {
		t.Errorf("got %q", got)
	}
}

func TestComputedKeyMustNameAnInstance(t *testing.T) {
	if _, diags := behindZ(t, instancedeps.PerInstance, "depends_on = [t.a[count.index + 1]]"); len(diags) != 1 || !strings.Contains(diags.Err().Error(), "There is no t.a[2]") {
		t.Errorf("got %v", diags.Err())
	}
}
