package lifecycle

import (
	"slices"
	"strings"
	"testing"

	"github.com/hashicorp/terraform/internal/addrs"
	"github.com/hashicorp/terraform/internal/instancedeps"
	"github.com/hashicorp/terraform/internal/instancedeps/planned"
	"github.com/hashicorp/terraform/internal/instancedeps/planned/plannedtest"
	"github.com/hashicorp/terraform/internal/instancedeps/schedule"
	"github.com/hashicorp/terraform/internal/plans"
)

// skippedBy orders the operations of a walk, runs them, and has one fail. It returns
// those that are skipped. "+a" is the create or update of a, and "-a" its destroy.
func skippedBy(t *testing.T, walk, failing string) string {
	f, changes := plannedtest.Walk(t, planned.Options{}, "", walk)
	s, names := &schedule.Schedule{MaxCauses: 1}, map[schedule.Task]string{}
	apply := Apply{Table: f.Table, History: func() *instancedeps.History { return f.Input.History() }}
	for _, change := range changes.Resources {
		for sign, wanted := range map[string]bool{"+": change.Action != plans.NoOp && change.Action != plans.Delete, "-": change.Action == plans.Delete || change.Action.IsReplace()} {
			if !wanted {
				continue
			}
			name, instance := sign+strings.TrimPrefix(change.Addr.String(), "t."), instancedeps.InstanceAddr(change.Addr)
			op := &Operation{
				Task: s.Add(name), Addr: change.Addr, Instance: instance, Object: instancedeps.ObjectAddr(change.Addr, addrs.NotDeposed), Action: change.Action,
				Destroys: sign == "-", Late: sign == "-" && change.Action == plans.CreateThenDelete,
				StoredBlocks: append(f.Input.Object(change.Addr, addrs.NotDeposed).StateObject(change.Addr, addrs.NotDeposed).Stock, f.Outcomes[instance].Blocks...),
			}
			names[op.Task], apply.Operations = name, append(apply.Operations, op)
		}
	}
	if err := AddWaits(s, apply).Finish(); err != nil {
		t.Fatal(err)
	}
	if err := s.Resolve(); err != nil {
		t.Fatal(err)
	}
	s.Run(func(task schedule.Task, upstream schedule.Outcome) schedule.Result {
		return schedule.Result{Outcome: schedule.Outcome{Blocked: upstream.Blocked || names[task] == failing}}
	})
	var skipped []string
	for task, name := range names {
		if outcome, _ := s.Ended(task); outcome.Blocked && name != failing {
			skipped = append(skipped, name)
		}
	}
	slices.Sort(skipped)
	return strings.Join(skipped, " ")
}

func TestWhomAFailureSkips(t *testing.T) {
	for _, c := range []struct{ name, walk, failing, want string }{
		{"creates follow what they read", "+ a[0]; + a[1]; + b[0] a[0]; + b[1] a[1]", "+a[0]", "+b[0]"},
		{"also through an unchanged instance", "~ a; = b a; + c b", "+a", "+c"},
		{"destroys follow their users", "- a[0]; - a[1]; - b[0] a[0]; - b[1] a[1]", "-b[0]", "-a[0]"},
		{"an update follows the destroys of its users", "~ a; - b a", "-b", "+a"},
		{"a late destroy follows the update of its reader", "+- a; ~ b a", "+b", "-a"},
		{"a dependency that was let go of holds nothing up", "- a; -+ b / a", "-a", ""},
		{"a reversed reference is no loop", "-+ a / b; -+ b a /", "-a", "+a +b -b"},
		{"nor is one from a late object", "+- a / b; -+ b a /", "-a", "+b -b"},
		{"an old object stays for what its successor needs", "+ image; -+ server image /", "+image", "+server -server"},
		{"even if that is itself replaced", "= image[0]; -+ image[1]; -+ server image[1] / image[0]", "+image[1]", "+server -server"},
		{"and so does all of its group", "+ image; -+ disk image /; -+ s[0] disk; -+ s[1] disk; -+ other", "+image", "+disk +s[0] +s[1] -disk -s[0] -s[1]"},
	} {
		if got := skippedBy(t, c.walk, c.failing); got != c.want {
			t.Errorf("%s: skipped %q, want %q", c.name, got, c.want)
		}
	}
}

func TestCreateFirstSpreadsByInstance(t *testing.T) {
	f, changes := plannedtest.Walk(t, planned.Options{}, "resource \"t\" \"b\" {\n lifecycle { create_before_destroy = true }\n}", "+- a[0]; +- a[1]; +- a[2]; - a[3]; - a[4]; +- b a[0] / a[1] a[3]")
	SpreadCreateFirst(f, nil, changes.Resources)
	var late []addrs.AbsResourceInstance
	for _, change := range changes.Resources {
		if change.Action == plans.CreateThenDelete || f.Table.Nodes[instancedeps.InstanceAddr(change.Addr)].Late {
			late = append(late, change.Addr)
		}
	}
	if got, want := plannedtest.Words(late), "a[0] a[1] a[3] b"; got != want {
		t.Errorf("create-first are %q, want %q", got, want)
	}
}
