package terraform

import (
	"strings"
	"testing"

	"github.com/hashicorp/terraform/internal/states"
)

func TestExcludedInstancesReadAsStored(t *testing.T) {
	const pool = `
		resource "t" "a" { count = 3; in = count.index == 0 ? local.k : "x"; lifecycle { ignore_changes = [in] } }
		locals { kept = [for a in t.a : a.id if a.in == "x"] }
	`
	const pending = `
		resource "t" "a" { count = 3; in = count.index == 0 ? local.k : "x" }
		locals { kept = [for a in t.a : a.id if a.in == "x"] }
	`
	const typed = `
		resource "t" "a" { count = 2; in = count.index == 1 ? local.rev : 1 }
		module "m" { source = "./m"; docs = [for a in t.a : { doc = [a.doc] }] }
		resource "t" "other" { in = local.rev }
		-- m/main.tf --
		variable "docs" { type = list(any) }
		resource "t" "b" { count = 2; in = var.docs[count.index].doc }`
	stories{
		"an ignored difference moves no sibling": {
			{config: pool + `resource "t" "b" { pin = local.kept[1] }`},
			{set: `k = "y"`, exclude: "t.a[0]", planned: nothing, uncalled: "a[0]"},
		},
		"an ignored difference changes no count": {
			{config: pool + `resource "t" "b" { count = length(local.kept); in = t.a[count.index].id }`},
			{set: `k = "y"`, exclude: "t.a[0]", planned: nothing},
		},
		"a pending difference holds those whom it would move": {
			{config: pending + `resource "t" "b" { pin = local.kept[1] }` + "\n" + `resource "t" "c" { in = [t.a[1].id, local.k] }`},
			{set: `k = "y"`, exclude: "t.a[0]", planned: "~c"},
			{planned: "~a[0] -+b"},
		},
		"a pending difference holds a count, and deletes nothing": {
			{config: pending + `resource "t" "b" { count = length(local.kept) }`},
			{set: `k = "y"`, exclude: "t.a[0]", planned: nothing, held: "b[2]"},
		},
		"a typed variable takes it": {
			{config: typed},
			{exclude: "t.a[1]", planned: nothing},
			{set: "rev = 2", exclude: "t.a[1]", did: "~other"},
		},
		"a value that nothing selected needs may fail on stand-ins": {{
			config: `
				resource "t" "a" { count = 3 }
				locals { docs = distinct([for a in t.a : jsondecode(jsonencode([a.id]))]) }
				resource "t" "b" { count = 3; in = count.index == 0 ? t.a[1].id : jsonencode(local.docs) }`,
			target: "t.b[0]", did: "+a[1] +b[0]",
		}},
		"a new root output reads one that has no change": {
			{config: `resource "t" "a" { in = local.rev }`},
			{config: `resource "t" "a" { in = 1 }` + "\n" + `output "o" { value = t.a.id }`, exclude: "t.a", outputs: map[string]string{"o": "a#1"}},
		},
		"but not one that is tainted": {
			{config: `resource "t" "a" {}`},
			{
				config: `resource "t" "a" {}` + "\n" + `output "o" { value = t.a.id }`, exclude: "t.a", outputs: map[string]string{"o": "absent"},
				edit: func(e *estate) { e.object("a").Status = states.ObjectTainted },
			},
		},
	}.run(t)
}

func TestExclusionHoldsReplacementsOfWhatItUses(t *testing.T) {
	const disks = `
		resource "t" "disk" { for_each = local.keys; pin = local.rev; lifecycle { create_before_destroy = CBD } }
		resource "t" "server" { for_each = local.keys; in = t.disk[each.key].id }
		resource "t" "key" { pin = local.rev }
		resource "t" "backup" { in = [t.disk["x"].id, t.key.id] }`
	for _, cbd := range []string{"false", "true"} {
		config := strings.Replace(disks, "CBD", cbd, 1)
		t.Run("create_before_destroy = "+cbd, stories{
			// The backup waits for the disk, so the key that it uses must stay too.
			"with their downstream, and what that uses": {
				{config: config},
				{set: "rev = 2", exclude: `t.server["x"]`, did: "-disk[y] +disk[y] ~server[y]", held: "disk[x] backup key", warning: `t.disk["x"] is used by t.server["x"]`},
				{did: "-disk[x] +disk[x] ~server[x] -key +key ~backup"},
			},
			"though it is a target": {
				{config: config},
				{set: "rev = 2", exclude: `t.server["x"]`, target: `t.disk["x"]`, did: nothing, warning: "Replacements held back by -exclude"},
			},
			"though -replace names it": {
				{config: config},
				{exclude: `t.server["x"]`, replace: `t.disk["x"]`, did: nothing, warning: "Replacements held back by -exclude"},
			},
		}.run)
	}
}
