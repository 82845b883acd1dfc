package terraform

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/hashicorp/terraform/internal/states"
	"github.com/hashicorp/terraform/internal/tfdiags"
)

// fullDisk is a [StateCommitter] that can save nothing.
type fullDisk struct{ NilHook }

func (*fullDisk) CommitState(*states.SyncState) error { return errors.New("no space left") }

func TestFailedSaveHaltsTheApply(t *testing.T) {
	const chain = `
		resource "t" "a" { pin = local.rev }
		resource "t" "b" { pin = t.a.id }`
	for name, test := range map[string]struct {
		before []runStep
		// step is planned and not applied.
		step    runStep
		applied int
		skipped string
	}{
		"a create":           {nil, runStep{config: chain}, 1, "+b:"},
		"by resource":        {nil, runStep{config: chain, perResource: true}, 1, "+b:"},
		"the last operation": {nil, runStep{config: `resource "t" "a" {}`}, 1, ""},
		"a destroy":          {[]runStep{{config: chain}}, runStep{destroy: true}, 1, "-a:"},
		"half a replacement": {[]runStep{{config: chain}}, runStep{set: "rev = 2"}, 0, "-+a: +b(gone):"},
	} {
		t.Run(name, func(t *testing.T) {
			e := newEstate(t, false)
			test.step.planOnly = true
			e.play(append(test.before, test.step)...)
			applyOnAFullDisk(e, nil)
			e.expect("applied and failed", fmt.Sprint(e.report.Applied, e.report.Failed), fmt.Sprint(test.applied, " []"))
			e.expectWords("skipped", e.skips(), test.skipped)
		})
	}

	t.Run("operations in flight", func(t *testing.T) {
		e := newEstate(t, false)
		e.play(runStep{config: `resource "t" "a" { count = 3 }`, planOnly: true})
		var inFlight sync.WaitGroup
		inFlight.Add(3)
		applyOnAFullDisk(e, func(call string) {
			if strings.HasPrefix(call, "+") {
				inFlight.Done()
				inFlight.Wait()
			}
		})
		e.expect("applied, failed and in the state", fmt.Sprint(e.report.Applied, e.report.Failed, len(objectsByName(e.state))), "3 [] 3")
	})
}

// applyOnAFullDisk applies the estate's plan, and expects one error, about the save.
func applyOnAFullDisk(e *estate, beforeCall func(call string)) {
	ctx := e.context(runStep{})
	ctx.hooks = append(ctx.hooks, &fullDisk{})
	e.cloud.begin(nil, beforeCall)
	e.state, e.diags = ctx.Apply(e.plan, e.config, &ApplyOpts{Instances: InstanceApplyOpts{Report: &e.report}})
	e.expectDiagnostic(tfdiags.Error, "Failed to save state: Error saving state: no space left", true)
	if len(e.diags) != 1 || len(WithoutSaveError(e.diags)) != 0 || !e.report.SaveFailed {
		e.t.Errorf("the report is %+v, and the diagnostics are: %s", e.report, e.diags.ErrWithWarnings())
	}
}
