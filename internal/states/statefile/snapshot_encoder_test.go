package statefile

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/zclconf/go-cty/cty"

	"github.com/hashicorp/terraform/internal/addrs"
	"github.com/hashicorp/terraform/internal/states"
)

func TestSnapshotEncoderAgreesWithWrite(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	// Write puts a mix of numbers and strings in no fixed order, so each name has one kind.
	keys := [][]addrs.InstanceKey{
		{addrs.NoKey, addrs.IntKey(2), addrs.IntKey(10)},
		{addrs.NoKey, addrs.StringKey("b"), addrs.StringKey("a\n\"<é")},
	}
	key := func(kind int) addrs.InstanceKey { return keys[kind][random.IntN(3)] }
	provider := addrs.AbsProviderConfig{Provider: addrs.NewDefaultProvider("test")}

	state := states.NewState().SyncWrapper()
	lookalike := cty.ObjectVal(map[string]cty.Value{"instances": cty.EmptyTupleVal, "text": cty.StringVal(noInstances)})
	state.SetOutputValue(addrs.RootModuleInstance.OutputValue("instances"), lookalike, false)

	var encoder SnapshotEncoder
	var previous *File
	var previousContent string
	for step := range 400 {
		module := addrs.RootModuleInstance
		if random.IntN(3) == 0 {
			module = module.Child("m", key(random.IntN(2)))
		}
		mode := []addrs.ResourceMode{addrs.ManagedResourceMode, addrs.DataResourceMode}[random.IntN(2)]
		kind := random.IntN(2)
		addr := module.ResourceInstance(mode, fmt.Sprint("type", random.IntN(2)), fmt.Sprint("name", kind), key(kind))
		switch random.IntN(6) {
		case 0:
			state.ForgetResourceInstanceAll(addr)
		case 1:
			state.DeposeResourceInstanceObject(addr)
		case 2:
			state.SetResourceProvider(addr.ContainingResource(), provider)
		default:
			state.SetResourceInstanceCurrent(addr, &states.ResourceInstanceObjectSrc{
				Status:             states.ObjectReady,
				AttrsJSON:          fmt.Appendf(nil, `{"id":"<%d>","instances":[],"nested":{"a":[1]}}`, step),
				AttrSensitivePaths: []cty.Path{cty.GetAttrPath("id")},
			}, provider)
		}

		file := New(state.Snapshot(), "lineage", uint64(step))
		got, err := encoder.Encode(file)
		if err != nil {
			t.Fatal(err)
		}
		want := written(t, file)
		if string(got) != want {
			t.Fatalf("step %d:\n%s", step, cmp.Diff(want, string(got)))
		}
		if previous != nil && written(t, previous) != previousContent {
			t.Fatalf("step %d changed an earlier snapshot", step)
		}
		previous, previousContent = file, want
	}
}

func written(t *testing.T, file *File) string {
	t.Helper()
	var buf bytes.Buffer
	if err := Write(file, &buf); err != nil {
		t.Fatal(err)
	}
	return buf.String()
}
