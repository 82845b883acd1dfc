package e2e

import (
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/hashicorp/terraform-exec/tfexec"
	tfjson "github.com/hashicorp/terraform-json"
)

// driver returns terraform-exec's handle on the binary, in a folder.
func driver(t *testing.T, d *Dir) *tfexec.Terraform {
	t.Helper()
	tf, err := tfexec.NewTerraform(d.Path, Strand(t))
	must(t, err)
	env := map[string]string{}
	for _, setting := range d.Env {
		name, value, _ := strings.Cut(setting, "=")
		env[name] = value
	}
	must(t, tf.SetEnv(tfexec.CleanEnv(env)))
	return tf
}

// showPlan parses and validates a saved plan with terraform-json.
func showPlan(t *testing.T, d *Dir, name string) *tfjson.Plan {
	t.Helper()
	plan, err := driver(t, d).ShowPlanFile(t.Context(), name)
	must(t, err)
	return plan
}

func example(t *testing.T, name string) *Dir {
	t.Helper()
	d := NewDir(t)
	must(t, os.CopyFS(d.Path, os.DirFS(Path(t, "examples", name))))
	return d
}

// ids maps the root module's instances to their id attributes.
func ids(t *testing.T, tf *tfexec.Terraform) map[string]string {
	t.Helper()
	state, err := tf.Show(t.Context())
	must(t, err)
	ids := map[string]string{}
	if state.Values != nil {
		for _, resource := range state.Values.RootModule.Resources {
			ids[resource.Address], _ = resource.AttributeValues["id"].(string)
		}
	}
	return ids
}

func TestLibrariesDriveACascade(t *testing.T) {
	t.Parallel()
	d, ctx := example(t, "boot-disk"), t.Context()
	tf := driver(t, d)

	version, _, err := tf.Version(ctx, true)
	must(t, err)
	if version.Core().String() != "1.13.3" {
		t.Errorf("terraform-exec reads the version as %s", version)
	}
	must(t, tf.Init(ctx))
	validation, err := tf.Validate(ctx)
	must(t, err)
	if !validation.Valid {
		t.Fatalf("not valid: %v", validation.Diagnostics)
	}
	must(t, tf.Apply(ctx))
	before := ids(t, tf)

	changed, err := tf.Plan(ctx, tfexec.Out("plan"), tfexec.Var(`images={web="v2",db="v1"}`))
	must(t, err)
	var replaced []string
	for _, change := range showPlan(t, d, "plan").ResourceChanges {
		if change.Change.Actions.DestroyBeforeCreate() {
			replaced = append(replaced, change.Address)
		}
	}
	want := []string{`terraform_data.disk["web"]`, `terraform_data.server["web"]`}
	if !changed || !slices.Equal(replaced, want) {
		t.Fatalf("the plan has changes: %t, and replaces %q; want %q", changed, replaced, want)
	}

	must(t, tf.Apply(ctx, tfexec.DirOrPlan("plan")))
	after := ids(t, tf)
	for address, id := range before {
		if after[address] == "" || (after[address] != id) != slices.Contains(want, address) {
			t.Errorf("the id of %s went from %q to %q", address, id, after[address])
		}
	}

	must(t, tf.Destroy(ctx, tfexec.Target(`terraform_data.disk["db"]`)))
	if left := slices.Sorted(maps.Keys(ids(t, tf))); !slices.Equal(left, want) {
		t.Errorf("a targeted destroy left %q, want %q", left, want)
	}
}

func TestLibrariesDriveAPartialPlan(t *testing.T) {
	t.Parallel()
	d, ctx := example(t, "partial-plan"), t.Context()
	tf := driver(t, d)

	// terraform-exec passes this option to alpha and development builds only.
	d.Exits(3, "terraform", "plan", "-allow-deferral", "-out=plan")
	plan := showPlan(t, d, "plan")
	var planned []string
	for _, change := range plan.ResourceChanges {
		planned = append(planned, change.Address)
	}
	want := []string{"terraform_data.bucket", "terraform_data.network"}
	if plan.Complete == nil || *plan.Complete || !slices.Equal(planned, want) {
		t.Fatalf("the plan is complete: %v, and changes %q; want false and %q", plan.Complete, planned, want)
	}

	if err := tf.Apply(ctx, tfexec.DirOrPlan("plan")); exitCode(err) != 3 {
		t.Fatalf("the apply ended with %v, want exit code 3", err)
	}
	if got := slices.Sorted(maps.Keys(ids(t, tf))); !slices.Equal(got, want) {
		t.Fatalf("the state has %q, want %q", got, want)
	}

	must(t, tf.Apply(ctx))
	changed, err := tf.Plan(ctx, tfexec.Out("plan"))
	must(t, err)
	if plan := showPlan(t, d, "plan"); changed || plan.Complete == nil || !*plan.Complete || len(plan.ResourceChanges) != 5 {
		t.Errorf("the last plan has changes: %t, is complete: %v, and has %d instances", changed, plan.Complete, len(plan.ResourceChanges))
	}
}
