package records

import (
	"testing"

	"github.com/hashicorp/terraform/internal/addrs"
	"github.com/hashicorp/terraform/internal/instancedeps"
	"github.com/hashicorp/terraform/internal/instancedeps/planned"
	"github.com/hashicorp/terraform/internal/instancedeps/planned/plannedtest"
	"github.com/hashicorp/terraform/internal/plans"
	"github.com/hashicorp/terraform/internal/states"
)

func entriesOf(record *instancedeps.Record) string {
	entries, _ := record.DependsOn()
	return plannedtest.Words(entries)
}

func recordIn(state *states.State, word string) *instancedeps.Record {
	return state.Object(plannedtest.Addr(word), addrs.NotDeposed).Record
}

func TestPlanStoresWhatItProves(t *testing.T) {
	for walk, want := range map[string]string{
		"= a[0]; = a[1]; = z a[1] / a[0]":        "a[0] a[1]", // an equal value may have come from either
		"= a[0]; = a[1]; ~ z a[1] / a[0]":        "a[0]",      // the update has yet to be applied
		"= net; - a net; ~ z / a":                "a net",     // a link that goes hands over
		"= net; = other; ~ a other / net; ~ z a": "a net",     // and so does one that lets go
	} {
		f, changes := plannedtest.Walk(t, planned.Options{}, "", walk)
		plan, prior := NewPlan(f, nil), f.Input.DeepCopy()
		plan.Store(plan.OfUnchanged(), prior, changes)
		if got := entriesOf(recordIn(prior, "z")); got != want {
			t.Errorf("%s: z has %q, want %q", walk, got, want)
		}
	}
}

func TestFailedUpdateKeepsBothDependencies(t *testing.T) {
	f, changes := plannedtest.Walk(t, planned.Options{}, "", "= a[0]; = a[1]; ~ z a[1] / a[0]")
	apply, write := BeginApply(f.Table, changes, f.Input), Write{Addr: plannedtest.Addr("z"), Action: plans.Update, Blocks: f.Outcomes[plannedtest.Instance("z")].Blocks}
	for failed, want := range map[bool]string{false: "a[1]", true: "a[0] a[1]"} {
		if got := entriesOf(apply.Next(f.Input.SyncWrapper(), write, failed)); got != want {
			t.Errorf("with failed %t the record has %q, want %q", failed, got, want)
		}
	}
}

func TestChainStaysWholeDuringAReplacement(t *testing.T) {
	for finished, want := range map[bool]string{true: "a", false: "a net"} {
		f, changes := plannedtest.Walk(t, planned.Options{}, "", "= net; -+ a net; = z a")
		apply := BeginApply(f.Table, changes, f.Input)
		during := entriesOf(recordIn(f.Input, "z"))
		if !finished {
			states.NewState().RestoreObject(plannedtest.Addr("a"), addrs.NotDeposed, f.Input)
		}
		apply.Finish(f.Input)
		if after := entriesOf(recordIn(f.Input, "z")); during != "a net" || after != want {
			t.Errorf("with finished %t, z has %q and then %q", finished, during, after)
		}
	}
}

func TestFirstOfManyCausesWritesTheDebt(t *testing.T) {
	f, changes := plannedtest.Walk(t, planned.Options{}, "", "~ a[0]; ~ a[1]; ~ a[2]; = z a[0] a[1]")
	f.Table.ManyCauses = [][]string{{"t.a[0]", "t.a[1]"}}
	f.Table.Replacements = []instancedeps.Replacement{{Addr: "t.z", Rule: instancedeps.ReplaceTriggeredBy, Cause: "t.a", Many: 1}}
	apply := BeginApply(f.Table, changes, f.Input)
	for _, cause := range []string{"a[2]", "a[1]", "a[0]"} {
		apply.WriteDebts(f.Input.SyncWrapper(), plannedtest.Addr(cause))
	}
	if got := recordIn(f.Input, "z").Owed(); len(got) != 1 || got[0].Cause != "t.a[1]" {
		t.Errorf("z owes %v", got)
	}
}
