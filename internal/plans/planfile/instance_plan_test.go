package planfile

import (
	"archive/zip"
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/zclconf/go-cty/cty"

	"github.com/hashicorp/terraform/internal/addrs"
	"github.com/hashicorp/terraform/internal/configs/configload"
	"github.com/hashicorp/terraform/internal/instancedeps"
	"github.com/hashicorp/terraform/internal/plans"
	"github.com/hashicorp/terraform/internal/providers"
	"github.com/hashicorp/terraform/internal/states"
	"github.com/hashicorp/terraform/internal/states/statefile"
)

func noError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func planWithHeldChange(t *testing.T) *plans.Plan {
	change := func(name, value string) *plans.ResourceInstanceChangeSrc {
		addr := addrs.RootModuleInstance.ResourceInstance(addrs.ManagedResourceMode, "test_thing", name, addrs.NoKey)
		after, err := plans.NewDynamicValue(cty.StringVal(value), cty.String)
		noError(t, err)
		return &plans.ResourceInstanceChangeSrc{
			Addr: addr, PrevRunAddr: addr,
			ProviderAddr: addrs.AbsProviderConfig{Provider: addrs.NewDefaultProvider("test")},
			ChangeSrc:    plans.ChangeSrc{Action: plans.Create, After: after},
		}
	}
	held := change("held", "canary")
	return &plans.Plan{
		Changes: plans.NewChangesSrc(),
		Backend: plans.Backend{Type: "local", Config: plans.DynamicValue("config"), Workspace: "default"},
		DeferredResources: []*plans.DeferredResourceInstanceChangeSrc{
			{DeferredReason: providers.DeferredReasonDeferredPrereq, ChangeSrc: change("deferred", "later")},
		},
		InstancePlan: plans.InstancePlan{
			StandInValues: []*plans.ResourceInstanceChangeSrc{held},
			InstanceDeps: &instancedeps.Table{Mode: instancedeps.PerInstance, Nodes: map[instancedeps.Addr]*instancedeps.Node{
				instancedeps.InstanceAddr(held.Addr): {Instance: held.Addr, LeftOut: true},
			}},
		},
	}
}

func savePlan(t *testing.T, plan *plans.Plan) *Reader {
	path := filepath.Join(t.TempDir(), "plan")
	state := statefile.New(states.NewState(), "", 0)
	noError(t, Create(path, CreateArgs{ConfigSnapshot: &configload.Snapshot{}, PreviousRunStateFile: state, StateFile: state, Plan: plan}))
	return openPlan(t, path)
}

func openPlan(t *testing.T, path string) *Reader {
	r, err := Open(path)
	noError(t, err)
	t.Cleanup(func() { noError(t, r.Close()) })
	return r
}

func TestStandInValuesAreSavedOutsideTheTable(t *testing.T) {
	want := planWithHeldChange(t)
	saved := savePlan(t, want)
	got, err := saved.ReadPlan()
	noError(t, err)

	if diff := cmp.Diff(want.InstanceDeps, got.InstanceDeps); diff != "" {
		t.Errorf("the table changed:\n%s", diff)
	}
	if len(got.StandInValues) != 1 || !bytes.Equal(got.StandInValues[0].After, want.StandInValues[0].After) {
		t.Errorf("got the held changes %v", got.StandInValues)
	}
	for _, plan := range []*plans.Plan{want, got} {
		if len(plan.DeferredResources) != 1 || plan.DeferredResources[0].ChangeSrc.Addr.String() != "test_thing.deferred" {
			t.Errorf("got the deferred changes %v", plan.DeferredResources)
		}
	}
	entry, err := saved.readEntry(instancePlanFilename)
	noError(t, err)
	if bytes.Contains(entry, []byte("canary")) {
		t.Errorf("a held value is in %s", entry)
	}
}

func TestDamagedInstancePlanIsRefused(t *testing.T) {
	saved := savePlan(t, planWithHeldChange(t))
	good, err := saved.readEntry(instancePlanFilename)
	noError(t, err)

	for name, content := range map[string]string{
		"missing":       "",
		"truncated":     string(good[:len(good)/2]),
		"null":          "null",
		"no table":      `{"stand_ins":1}`,
		"too many held": strings.Replace(string(good), `"stand_ins":1`, `"stand_ins":3`, 1),
		"no held":       strings.Replace(string(good), `"stand_ins":1,`, ``, 1),
	} {
		t.Run(name, func(t *testing.T) {
			var damaged bytes.Buffer
			archive := zip.NewWriter(&damaged)
			for _, file := range saved.zip.File {
				if file.Name != instancePlanFilename {
					noError(t, archive.Copy(file))
				} else if content != "" {
					w, err := archive.Create(file.Name)
					noError(t, err)
					_, err = io.WriteString(w, content)
					noError(t, err)
				}
			}
			noError(t, archive.Close())
			path := filepath.Join(t.TempDir(), "plan")
			noError(t, os.WriteFile(path, damaged.Bytes(), 0o600))

			_, err := openPlan(t, path).ReadPlan()
			if !errors.As(err, new(*ErrUnusableLocalPlan)) || !strings.Contains(err.Error(), "instance dependencies is damaged") {
				t.Errorf("got the error %v", err)
			}
		})
	}
}
