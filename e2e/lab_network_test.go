package e2e

import (
	"slices"
	"strings"
	"testing"

	tfjson "github.com/hashicorp/terraform-json"
)

// The real aws provider runs examples/lab-network against moto.
func TestLabNetwork(t *testing.T) {
	t.Parallel()
	d := example(t, "lab-network")
	d.Env = append(d.Env, AWSEnviron(StartMoto(t))...)
	d.Env = append(d.Env, "TF_VAR_ami=ami-12c6146b") // one of moto's own
	d.Run("terraform", "init", "-plugin-dir="+PluginDir(t))

	const server, subnet = "-target=aws_instance.server[1]", "-target=module.network.aws_subnet.private[1]"
	needed := []string{"aws_instance.server[1]", "aws_subnet.private[1]", "aws_vpc.this"}
	wayOut := []string{
		"aws_route_table_association.private[1]", "aws_route_table.private[1]", "aws_route.nat[1]",
		"aws_nat_gateway.this[1]", "aws_eip.nat[1]", "aws_subnet.public[1]",
		"aws_route_table_association.public[1]", "aws_route_table.public", "aws_route.internet", "aws_internet_gateway.this",
	}
	plans := func(action tfjson.Action, want []string, args ...string) {
		t.Helper()
		d.Run("terraform", append([]string{"plan", "-out=plan"}, args...)...)
		var got []string
		for _, change := range showPlan(t, d, "plan").ResourceChanges {
			if change.Change.Actions.NoOp() {
				continue
			}
			if !slices.Equal(change.Change.Actions, tfjson.Actions{action}) {
				t.Errorf("plan %q: %s has the actions %q, want %s", args, change.Address, change.Change.Actions, action)
			}
			got = append(got, strings.TrimPrefix(change.Address, "module.network."))
		}
		slices.Sort(got)
		if want = slices.Sorted(slices.Values(want)); !slices.Equal(got, want) {
			t.Fatalf("plan %q changes\n%q, want\n%q", args, got, want)
		}
	}
	holds := func(want int) {
		t.Helper()
		if list := strings.Fields(d.Run("terraform", "state", "list")); len(list) != want {
			t.Fatalf("the state has %d objects, want %d: %q", len(list), want, list)
		}
	}

	plans(tfjson.ActionCreate, needed, server)
	plans(tfjson.ActionCreate, slices.Concat(needed, wayOut), server, "-target-related")
	d.Run("terraform", "apply", "plan")
	holds(13)

	d.Run("terraform", "apply", "-auto-approve", "-parallelism=20")
	holds(31)
	plans(tfjson.ActionDelete, []string{"aws_instance.server[1]", "aws_route_table_association.private[1]", "aws_subnet.private[1]"},
		"-destroy", subnet)
	d.Run("terraform", "apply", "plan")
	holds(28)
}
