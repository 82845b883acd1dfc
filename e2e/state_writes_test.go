package e2e

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"strand/tools/ledger"
)

// However an apply ends, the state holds every object whose creation had finished.
func TestStateSurvivesTheEndOfAnApply(t *testing.T) {
	plugins := LedgerPluginDir(t)
	const last = `
		resource "%s" "last" {
			depends_on = [ledger_object.a]
			%s
		}`
	signal := func(name string) string {
		return fmt.Sprintf(last, "terraform_data", fmt.Sprintf(`provisioner "local-exec" { command = %q }`, signalled(name)))
	}
	for name, test := range map[string]struct {
		objects int
		delay   string
		ending  string
		code    int
	}{
		"kill, small state":         {20, "0s", signal("KILL"), -1},
		"kill, slow calls":          {250, "20ms", signal("KILL"), -1},
		"interrupt, instant calls":  {250, "0s", signal("INT"), 1},
		"provider crash, any calls": {250, "0s", fmt.Sprintf(last, "ledger_object", `crash = "create"`), 1},
	} {
		t.Run(name, func(t *testing.T) {
			d := NewDir(t)
			d.Write("main.tf", fmt.Sprintf(`
				terraform {
					required_providers {
						ledger = { source = %q }
					}
				}
				provider "ledger" {
					file  = "ledger.txt"
					delay = %q
				}
				resource "ledger_object" "a" { count = %d }
				%s`, ledger.Source, test.delay, test.objects, test.ending))
			d.Run("terraform", "init", "-plugin-dir="+plugins)
			d.Exits(test.code, "terraform", "apply", "-auto-approve")

			record := filepath.Join(d.Path, "ledger.txt")
			live, err := ledger.Live(record)
			must(t, err)
			missing, err := ledger.Missing(record, filepath.Join(d.Path, "terraform.tfstate"))
			must(t, err)
			if len(live) != test.objects || missing != 0 {
				t.Errorf("%d objects exist, of which %d are not in the state; want %d and 0", len(live), missing, test.objects)
			}
		})
	}
}

// One instance blocks the recovery copy's name, and another frees it once a save
// has failed, so that the final save succeeds.
func TestAFailedSaveHaltsTheRunThoughTheNextSucceeds(t *testing.T) {
	t.Parallel()
	d := NewDir(t)
	d.Write("main.tf", `
		resource "terraform_data" "blocks" {
			provisioner "local-exec" {
				command = "until [ -e started ]; do sleep 0.1; done; mkdir -p .terraform.tfstate.recovery/x"
			}
		}
		resource "terraform_data" "frees" {
			provisioner "local-exec" {
				command = "touch started; until grep -q '[H]alting the apply' log; do kill -0 $PPID || exit; sleep 0.1; done; rm -r .terraform.tfstate.recovery"
			}
		}
		resource "terraform_data" "next" { input = terraform_data.blocks.id }
		resource "terraform_data" "next_round" { for_each = toset([terraform_data.frees.id]) }`)
	d.Env = append(d.Env, "TF_LOG=error", "TF_LOG_PATH=log")
	output := d.Exits(1, "terraform", "apply", "-auto-approve", "-converge")
	if strings.Count(output, "Failed to save state") != 1 || !Says(output, "2 applied, 0 failed, 1 skipped") {
		t.Errorf("the failure is not reported once, as one of the save and of no instance:\n%s", output)
	}
	if saved := d.Run("stock", "state", "list"); saved != "terraform_data.blocks\nterraform_data.frees\n" {
		t.Errorf("the state has:\n%s", saved)
	}
}
