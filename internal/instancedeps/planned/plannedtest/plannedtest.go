// Package plannedtest makes the facts of a finished plan walk from a few lines of
// text, for the tests of the rules.
package plannedtest

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/afero"
	"github.com/zclconf/go-cty/cty"

	"github.com/hashicorp/terraform/internal/addrs"
	"github.com/hashicorp/terraform/internal/configs"
	"github.com/hashicorp/terraform/internal/configs/configschema"
	"github.com/hashicorp/terraform/internal/instancedeps"
	"github.com/hashicorp/terraform/internal/instancedeps/planned"
	"github.com/hashicorp/terraform/internal/plans"
	"github.com/hashicorp/terraform/internal/providers"
	"github.com/hashicorp/terraform/internal/states"
)

// Schema is that of the one resource type, "t".
var Schema = providers.Schema{Body: &configschema.Block{Attributes: map[string]*configschema.Attribute{
	"id": {Type: cty.String, Computed: true},
	"in": {Type: cty.DynamicPseudoType, Optional: true},
}}}

// Provider is the configuration of every instance.
var Provider = addrs.AbsProviderConfig{Provider: addrs.NewDefaultProvider("t")}

var actions = map[string]plans.Action{
	"=": plans.NoOp, "+": plans.Create, "~": plans.Update, "-": plans.Delete, "-+": plans.DeleteThenCreate, "+-": plans.CreateThenDelete,
}

// Addr returns the instance for a word such as "a[0]".
func Addr(word string) addrs.AbsResourceInstance {
	addr, diags := addrs.ParseAbsResourceInstanceStr("t." + word)
	if diags.HasErrors() {
		panic(diags.Err())
	}
	return addr
}

// Instance returns the Instance address for such a word.
func Instance(word string) instancedeps.Addr { return instancedeps.InstanceAddr(Addr(word)) }

// Words returns addresses as sorted words.
func Words[T fmt.Stringer](list []T) string {
	var words []string
	for _, addr := range list {
		words = append(words, strings.TrimPrefix(addr.String(), "t."))
	}
	slices.Sort(words)
	return strings.Join(words, " ")
}

// Config parses the source of a root module.
func Config(t *testing.T, source string) *configs.Config {
	t.Helper()
	files := afero.NewMemMapFs()
	if err := afero.WriteFile(files, "main.tf", []byte(source), 0o600); err != nil {
		t.Fatal(err)
	}
	module, diags := configs.NewParser(files).LoadConfigDir(".")
	if diags.HasErrors() {
		t.Fatal(diags)
	}
	config := &configs.Config{Module: module}
	config.Root = config
	return config
}

// Walk returns the facts and the changes of a walk. The text has an entry for each
// instance, dependencies first, with ";" between them:
//
//	SIGN INSTANCE [READ ...] [/ USED ...]
//
// The sign is the plan's, "=" for no change, or "x" for an instance that is excluded
// and has a change pending. Every instance but a "+" has an object, whose record names
// what follows the "/", or else what it reads. source has the blocks that need one.
func Walk(t *testing.T, opts planned.Options, source, text string) (*planned.Facts, *plans.Changes) {
	t.Helper()
	f, changes := planned.New(Config(t, source), states.NewState(), instancedeps.PerInstance, opts), plans.NewChanges()
	for entry := range strings.SplitSeq(text, ";") {
		reads, uses, differs := strings.Cut(entry, "/")
		words := strings.Fields(reads)
		sign, addr := words[0], Addr(words[1])
		if !differs {
			uses = strings.Join(words[2:], " ")
		}
		if sign != "+" {
			store(f.Input, addr, strings.Fields(uses))
		}

		o := &planned.Outcome{Addr: addr, Config: f.Config.Resource(addr.ConfigResource()), Schema: &Schema, Provider: Provider, Unchanged: sign == "="}
		instance := instancedeps.InstanceAddr(addr)
		node := f.Node(instance)
		node.Instance, node.Removed = addr, sign == "-"
		if !node.Removed {
			resource := f.Node(instancedeps.ResourceAddr(addr.ContainingResource()))
			resource.Needs = append(resource.Needs, instancedeps.Need{On: instance})
			for _, word := range words[2:] {
				node.Needs, o.Blocks = append(node.Needs, instancedeps.Need{On: Instance(word)}), append(o.Blocks, Addr(word).ConfigResource())
			}
		}
		o.Blockers = f.Upstream(instance)
		if o.Blockers.Excluded = o.Blockers.Excluded || sign == "x"; o.Blockers.None() {
			o.Change = &plans.ResourceInstanceChange{Addr: addr, Change: plans.Change{Action: actions[sign]}}
			changes.Resources = append(changes.Resources, o.Change)
		}
		f.Publish(o)
	}
	return f, changes
}

func store(state *states.State, addr addrs.AbsResourceInstance, uses []string) {
	obj := &states.ResourceInstanceObjectSrc{Status: states.ObjectReady, AttrsJSON: fmt.Appendf(nil, `{"id": %q}`, addr)}
	var entries []instancedeps.Addr
	for _, word := range uses {
		entries, obj.Dependencies = append(entries, Instance(word)), append(obj.Dependencies, Addr(word).ConfigResource())
	}
	obj.Record = obj.Record.WithDependsOn(entries)
	state.RootModule().SetResourceInstanceCurrent(addr.Resource, obj, Provider)
}
