package e2e

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	tfjson "github.com/hashicorp/terraform-json"
)

var tenantOf = regexp.MustCompile(`corp|labs|shop`)

// byTenant counts managed instances by the tenant that their address names.
func byTenant(addresses []string) map[string]int {
	counts := map[string]int{}
	for _, address := range addresses {
		if !strings.Contains(address, ".data.") {
			counts[tenantOf.FindString(address)]++
		}
	}
	return counts
}

// The real aws provider runs examples/tenants against moto. A failure, a target,
// an exclusion or a destroy in one tenant touches nothing of the other two.
func TestTenants(t *testing.T) {
	t.Parallel()
	d := example(t, "tenants")
	d.Env = append(d.Env, AWSEnviron(StartMoto(t))...)
	d.Env = append(d.Env, "TF_VAR_ami=ami-12c6146b") // one of moto's own
	d.Run("terraform", "init", "-plugin-dir="+PluginDir(t))

	// A tenant with alerts has 13 objects. Its topic's policy and its two attachments have no tags.
	const corp, full, withoutAlerts, tagged = `module.tenant["corp"]`, 13, 11, 10
	expect := func(what string, addresses []string, want map[string]int) {
		t.Helper()
		if got := byTenant(addresses); !maps.Equal(got, want) {
			t.Fatalf("%s: got %v, want %v:\n%s", what, got, want, strings.Join(addresses, "\n"))
		}
	}
	stored := func() []string { return strings.Fields(d.Run("terraform", "state", "list")) }
	planned := func(args ...string) (addresses []string) {
		t.Helper()
		d.Run("terraform", append([]string{"plan", "-out=plan"}, args...)...)
		for _, change := range showPlan(t, d, "plan").ResourceChanges {
			if !change.Change.Actions.NoOp() && change.Mode == tfjson.ManagedResourceMode {
				addresses = append(addresses, change.Address)
			}
		}
		return addresses
	}

	// The target group reads only the port of its entry, and not the subnet.
	expect("a target group", planned("-target="+corp+`.module.service.aws_lb_target_group.this["api"]`), map[string]int{"corp": 4})

	// The subnet takes with it a server, that server's attachment and the entry in the directory.
	d.Exits(1, "terraform", "apply", "-auto-approve", "-parallelism=30", `-var=subnet_overrides={corp="192.168.0.0/24"}`)
	expect("after a failed subnet", stored(), map[string]int{"corp": full - 4, "labs": withoutAlerts, "shop": full})
	d.Run("terraform", "apply", "-auto-approve")

	release := func(args ...string) []string {
		t.Helper()
		return slices.DeleteFunc(planned(append(args, "-var=release=2")...), func(address string) bool {
			return strings.Contains(address, "aws_sns_topic_policy") // its document is read again
		})
	}
	expect("-target-dependents", release("-target="+corp, "-target-dependents"), map[string]int{"corp": tagged})
	expect("-exclude", release("-exclude="+corp), map[string]int{"labs": tagged - 1, "shop": tagged})

	expect("destroy -exclude", planned("-destroy", `-exclude=aws_ssm_parameter.directory["shop"]`, `-exclude=module.tenant["shop"]`), map[string]int{"corp": full, "labs": withoutAlerts})
	expect("destroy -target", planned("-destroy", "-target="+corp), map[string]int{"corp": full})
	d.Run("terraform", "apply", "plan")
	expect("after the destroy", stored(), map[string]int{"labs": withoutAlerts, "shop": full})
}
