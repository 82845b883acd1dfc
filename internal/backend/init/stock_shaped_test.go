package init

import (
	"testing"

	"github.com/zclconf/go-cty/cty"

	"github.com/hashicorp/terraform/internal/backend"
	"github.com/hashicorp/terraform/internal/tfdiags"
)

// configRecorder keeps the configuration that a real backend would connect with.
type configRecorder struct {
	backend.Backend
	config cty.Value
}

func (r *configRecorder) Configure(config cty.Value) tfdiags.Diagnostics {
	r.config = config
	return nil
}

// configureRecorded returns what reaches the older code of a backend, given these arguments.
func configureRecorded(t *testing.T, name string, arguments map[string]cty.Value) (cty.Value, tfdiags.Diagnostics) {
	t.Helper()
	Init(nil)
	b := Backend(name)().(*stockShaped)
	recorder := &configRecorder{Backend: b.Backend}
	b.Backend = recorder
	config, err := b.ConfigSchema().CoerceValue(cty.ObjectVal(arguments))
	if err != nil {
		t.Fatal(err)
	}
	config, diags := b.PrepareConfig(config)
	if diags.HasErrors() {
		t.Fatal(diags.Err())
	}
	diags = b.Configure(config)
	if errs := recorder.config.Type().TestConformance(recorder.ConfigSchema().ImpliedType()); errs != nil {
		t.Fatalf("the configuration is not in the older schema: %v", errs)
	}
	return recorder.config, diags
}

func TestStockShapedPassesArgumentsOn(t *testing.T) {
	type arguments = map[string]cty.Value
	text := cty.StringVal("text")
	for name, test := range map[string]struct {
		given arguments
		path  cty.Path
	}{
		"kubernetes": {
			arguments{"secret_suffix": text, "exec": cty.ObjectVal(arguments{"api_version": text, "command": text})},
			cty.GetAttrPath("exec").IndexInt(0).GetAttr("command"),
		},
		"s3": {arguments{"bucket": text, "key": text, "region": text}, cty.GetAttrPath("key")},
	} {
		t.Run(name, func(t *testing.T) {
			config, _ := configureRecorded(t, name, test.given)
			got, err := test.path.Apply(config)
			if err != nil || !got.RawEquals(text) {
				t.Errorf("got %#v, %v", got, err)
			}
		})
	}
}
