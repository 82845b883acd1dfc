package terraform

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

// t.a[1] rewrites a file as it is created, after all else that can run has run.
// However a value reads that file, the reader of another of its parts must not
// make Terraform read it before then.
func TestEarlyStartReadsNoFileSooner(t *testing.T) {
	const (
		common = `resource "t" "a" { count = 2 }` + "\n"
		value  = `{ first = t.a[0].id, last = t.a[1].id, status = file("PATH${substr(t.a[0].id, 0, 0)}") }`
	)
	for name, config := range map[string]string{
		"a local": `locals { v = VALUE }
			resource "t" "b" { in = local.v.first }
			output "status" { value = local.v.status }`,
		"an argument": `resource "t" "b" { in = [for part in [VALUE] : part.first] }
			output "status" { value = VALUE.status }`,
		"each.value": `resource "t" "b" { for_each = { k = VALUE }; in = each.value.first }
			output "status" { value = VALUE.status }`,
		"a variable": `module "m" { source = "./m"; v = VALUE }
			output "status" { value = module.m.status }
			-- m/main.tf --
			variable "v" {}
			resource "t" "b" { in = var.v.first }
			output "status" { value = var.v.status }`,
		"the for_each of a module call": `module "m" { for_each = { k = VALUE }; source = "./m"; v = each.value.first }
			output "status" { value = VALUE.status }
			-- m/main.tf --
			variable "v" {}
			resource "t" "b" { in = var.v }`,
		"an output": `module "m" { source = "./m"; ids = t.a[*].id }
			resource "t" "b" { in = module.m.v.first }
			output "status" { value = module.m.v.status }
			-- m/main.tf --
			variable "ids" {}
			output "v" { value = { first = var.ids[0], last = var.ids[1], status = core::file("PATH${substr(var.ids[0], 0, 0)}") } }`,
	} {
		t.Run(name, func(t *testing.T) {
			e, path := newEstate(t, false), filepath.Join(t.TempDir(), "status")
			e.must(os.WriteFile(path, []byte("pending"), 0o600))
			config = strings.ReplaceAll(strings.ReplaceAll(common+config, "VALUE", value), "PATH", filepath.ToSlash(path))
			e.play(runStep{config: config, planOnly: true})
			synctest.Test(t, func(t *testing.T) {
				e.cloud.begin(nil, func(call string) {
					if call == "+a[1]" {
						time.Sleep(time.Second) // on the test's clock, which waits for all else
						if err := os.WriteFile(path, []byte("done"), 0o600); err != nil {
							t.Error(err)
						}
					}
				})
				e.state, e.diags = e.context(runStep{}).Apply(e.plan, e.config, nil)
			})
			e.must(e.diags.Err())
			e.expect("the file, as read", e.state.RootOutputValues["status"].Value.AsString(), "done")
		})
	}
}

func TestProvisionerWithSelfNeedsOnlyItsBranch(t *testing.T) {
	const config = `
		resource "t" "bastion" {}
		resource "t" "server" {
			provisioner "shell" { command = local.rev == 1 ? self.name : t.bastion.id }
			lifecycle {
				postcondition { condition = local.rev == 1 ? self.id != "" : t.bastion.id != ""; error_message = "No id." }
			}
		}`
	stories{
		"under a target":     {{config: config, target: "t.server", did: "+server !server"}},
		"under an exclusion": {{config: config, exclude: "t.bastion", did: "+server !server"}},
		"after a failure":    {{config: config, fail: "+bastion", did: "+server !server"}},
	}.run(t)
}
