package plans

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/hashicorp/terraform/internal/addrs"
)

// The scans on Changes are the model for the index.
func TestChangesIndexAgreesWithScans(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	modules := []addrs.ModuleInstance{
		addrs.RootModuleInstance,
		addrs.RootModuleInstance.Child("m", addrs.IntKey(0)),
		addrs.RootModuleInstance.Child("m", addrs.IntKey(1)),
	}
	module := func() addrs.ModuleInstance { return modules[random.IntN(len(modules))] }
	name := func() string { return []string{"a", "b"}[random.IntN(2)] }
	object := func() (addrs.AbsResourceInstance, addrs.DeposedKey) {
		return module().ResourceInstance(addrs.ManagedResourceMode, "test", name(), addrs.IntKey(random.IntN(2))),
			[]addrs.DeposedKey{addrs.NotDeposed, "00000001"}[random.IntN(2)]
	}

	changes := NewChanges()
	cs := changes.SyncWrapper()
	for step := range 2000 {
		addr, dk := object()
		output := module().OutputValue(name())
		cs.RemoveResourceInstanceChange(addr, dk)
		cs.RemoveOutputChange(output)
		if changes.ResourceInstanceDeposed(addr, dk) != nil || changes.OutputValue(output) != nil {
			t.Fatalf("step %d: not removed", step)
		}
		if random.IntN(2) == 0 {
			action := []Action{NoOp, Create}[random.IntN(2)]
			cs.AppendResourceInstanceChange(&ResourceInstanceChange{Addr: addr, DeposedKey: dk, Change: Change{Action: action}})
			cs.AppendOutputChange(&OutputChange{Addr: output})
		}

		addr, dk = object()
		output, from := module().OutputValue(name()), module()
		ofConfig := changes.InstancesForConfigResource(addr.ConfigResource())
		pending := slices.ContainsFunc(ofConfig, func(c *ResourceInstanceChange) bool {
			return c.Action != NoOp && (c.Addr.Module.Equal(from) || !c.Addr.Module.Module().Equal(from.Module()))
		})
		for query, agrees := range map[string]bool{
			"object":   cs.findObject(addr, dk) == changes.ResourceInstanceDeposed(addr, dk),
			"resource": slices.Equal(cs.findAbsResource(addr.ContainingResource()), changes.InstancesForAbsResource(addr.ContainingResource())),
			"config":   slices.Equal(cs.findConfigResource(addr.ConfigResource()), ofConfig),
			"pending":  cs.HasPendingChange(addr.ConfigResource(), from) == pending,
			"output":   cs.GetOutputChange(output) == changes.OutputValue(output),
		} {
			if !agrees {
				t.Fatalf("step %d: wrong answer for %s", step, query)
			}
		}
	}
}
