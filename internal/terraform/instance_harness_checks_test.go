package terraform

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"github.com/hashicorp/terraform/internal/addrs"
	"github.com/hashicorp/terraform/internal/instancedeps"
	"github.com/hashicorp/terraform/internal/plans"
	"github.com/hashicorp/terraform/internal/tfdiags"
)

var actionSigns = map[plans.Action]string{
	plans.Create: "+", plans.Update: "~", plans.Delete: "-", plans.Read: "<",
	plans.DeleteThenCreate: "-+", plans.CreateThenDelete: "+-", plans.Forget: "forget:",
}

func (e *estate) expect(what, got, want string) {
	e.t.Helper()
	if got != want {
		e.t.Errorf("%s: %s\n got: %s\nwant: %s", e.where, what, got, want)
	}
}

func (e *estate) expectWords(what string, got []string, want string) {
	e.t.Helper()
	sorted := func(words []string) string { return strings.Join(slices.Sorted(slices.Values(words)), " ") }
	e.expect(what, sorted(got), sorted(strings.Fields(want)))
}

func (e *estate) expectDiagnostic(severity tfdiags.Severity, part string, wanted bool) {
	if text := diagnosticsText(e.diags, severity); (text != "" && strings.Contains(text, part)) != wanted {
		e.t.Errorf("%s: a diagnostic of severity %s with %q is wanted: %t", e.where, severity, part, wanted)
	}
}

func (e *estate) checkPlan(step runStep) {
	e.expectDiagnostic(tfdiags.Error, step.planError, step.planError != "")
	if step.warning != "" {
		e.expectDiagnostic(tfdiags.Warning, step.warning, true)
	}
	if step.noWarning != "" {
		e.expectDiagnostic(tfdiags.Warning, step.noWarning, false)
	}
	if e.diags.HasErrors() {
		return
	}
	var planned, deferred []string
	for _, change := range e.plan.Changes.Resources {
		if change.Action != plans.NoOp {
			planned = append(planned, actionSigns[change.Action]+objectName(change.Addr, change.DeposedKey))
		}
	}
	if step.planned != "" {
		e.expectWords("planned", planned, step.planned)
	}
	if step.stock {
		return
	}
	for _, deferral := range e.plan.InstanceDeps.Deferrals {
		deferred = append(deferred, shortAddr(deferral.Addr))
	}
	e.expectWords("deferred", deferred, step.deferred)
	if len(deferred) > 0 && e.plan.Complete {
		e.t.Errorf("%s: a plan with deferrals is complete", e.where)
	}
	var failures, batches []string
	for _, failure := range e.plan.Failures() {
		failures = append(failures, shortAddr(failure.Addr.Label()+":"+strings.Join(slices.Sorted(slices.Values(failure.Because)), ",")))
	}
	if e.expectWords("failures", failures, step.failures); e.plan.FailureErrors.HasErrors() != (len(failures) > 0 && !step.resume) {
		e.t.Errorf("%s: the errors of the failures are: %v", e.where, e.plan.FailureErrors.Err())
	}
	for _, roll := range e.plan.InstanceDeps.Rolls {
		for _, batch := range roll.Batches {
			batches = append(batches, shortAddr(strings.Join(batch, ",")))
		}
	}
	if step.batches != "" {
		e.expect("batches", strings.Join(batches, " "), strings.TrimSpace(step.batches))
	}
	for name, want := range step.needs {
		e.expectWords("the dependencies of "+name, e.instancesBehind(name), want)
	}
}

func (e *estate) instancesBehind(name string) (behind []string) {
	table := e.plan.InstanceDeps
	for start := range table.Nodes {
		if start.Kind != instancedeps.Instance || shortAddr(start.Name) != name {
			continue
		}
		for addr := range instancedeps.Closure(table.Graph().Dependencies, start) {
			if addr.Kind == instancedeps.Instance && addr != start {
				behind = append(behind, shortAddr(addr.Name))
			}
		}
		return behind
	}
	e.t.Errorf("%s: %s is not in the table", e.where, name)
	return nil
}

func (e *estate) checkApply(step runStep) {
	e.expectDiagnostic(tfdiags.Error, step.applyError, step.applyError != "" || step.fail != "")
	for _, line := range strings.Split(diagnosticsText(e.diags, tfdiags.Error), "\n") {
		if step.applyError == "" && line != "" && !strings.Contains(line, "the cloud refuses") {
			e.t.Errorf("%s: an error that nobody asked for: %s", e.where, line)
		}
	}
	did := slices.DeleteFunc(slices.Clone(e.cloud.done), func(call string) bool { return call[0] == '?' || call == "stop" })
	if step.did != "" {
		e.expectWords("did", did, step.did)
	}
	if order := strings.Fields(step.order); len(order) > 0 {
		e.expect("order", strings.Join(slices.DeleteFunc(did, func(call string) bool { return !slices.Contains(order, call) }), " "), step.order)
	}
	if !step.anySkips && !step.stock {
		e.expectWords("failed calls", e.cloud.failed, step.fail)
		e.expectWords("skipped", e.skips(), step.skipped)
		e.expectWords("stale outputs", e.report.StaleOutputs, step.stale)
	}
	for _, name := range strings.Fields(step.uncalled) {
		for _, call := range slices.Concat(e.planCalls, e.cloud.done) {
			if strings.TrimLeft(call[strings.Index(call, ":")+1:], "+~-<?") == name {
				e.t.Errorf("%s: the provider got %s", e.where, call)
			}
		}
	}
	e.checkState(step)
}

func (e *estate) skips() (skips []string) {
	for _, skip := range e.report.Skipped {
		word := actionSigns[skip.Action] + skip.Addr.String()
		if skip.Gone {
			word += "(gone)"
		}
		skips = append(skips, shortAddr(word+":"+strings.Join(skip.Because, ",")))
	}
	return skips
}

func (e *estate) checkState(step runStep) {
	before, after := objectsByName(e.previous), objectsByName(e.state)
	for _, name := range strings.Fields(step.held + " " + step.uncalled) {
		if !reflect.DeepEqual(before[name].DeepCopy(), after[name].DeepCopy()) {
			e.t.Errorf("%s: %s changed in the state\n was: %+v\n now: %+v", e.where, name, before[name], after[name])
		}
	}
	// Whatever happens, no live object is lost. Those with serial 0 were never
	// created here, and a forgotten one is let go on purpose.
	for _, change := range e.plan.Changes.Resources {
		if change.Action == plans.Forget {
			delete(e.cloud.live, e.storedAttr(before[objectName(change.Addr, change.DeposedKey)].AttrsJSON, "id"))
		}
	}
	stored := map[string]bool{}
	for _, obj := range e.state.Objects() {
		stored[e.storedAttr(obj.AttrsJSON, "id")] = true
	}
	for id := range e.cloud.live {
		if !stored[id] && !strings.HasSuffix(id, "#0") {
			e.t.Errorf("%s: %s is lost from the state", e.where, id)
		}
	}
	for name, want := range step.records {
		entries, known := e.object(name).Record.DependsOn()
		words := []string{}
		for _, entry := range entries {
			words = append(words, shortAddr(entry.Name))
		}
		if !known {
			words = append(words, "unknown")
		}
		e.expectWords("the record of "+name, words, want)
	}
	for name, want := range step.ins {
		e.expect("the argument of "+name, e.storedAttr(e.object(name).AttrsJSON, "in"), want)
	}
	for name, want := range step.outputs {
		got := "absent"
		if output := e.state.OutputValue(addrs.RootModuleInstance.OutputValue(name)); output != nil {
			got = e.valueText(output.Value)
		}
		e.expect("output "+name, got, want)
	}
}

func (e *estate) storedAttr(attrsJSON []byte, name string) string {
	var attrs map[string]json.RawMessage
	e.must(json.Unmarshal(attrsJSON, &attrs))
	val, err := ctyjson.Unmarshal(attrs[name], fakeCloudSchema().ResourceTypes["t"].Body.Attributes[name].Type)
	e.must(err)
	return e.valueText(val)
}

// valueText is JSON without the quotes.
func (e *estate) valueText(val cty.Value) string {
	text, err := ctyjson.SimpleJSONValue{Value: val}.MarshalJSON()
	e.must(err)
	return strings.ReplaceAll(string(text), `"`, "")
}

// checkStatuses returns a check of the stored results, given as "b[0]=StatusPass".
func checkStatuses(want string) func(*estate) {
	return func(e *estate) {
		var got []string
		for _, config := range e.state.CheckResults.ConfigResults.Elems {
			for _, object := range config.Value.ObjectResults.Elems {
				got = append(got, fmt.Sprintf("%s=%s", shortAddr(object.Key.String()), object.Value.Status))
			}
		}
		e.expectWords("check results", got, want)
	}
}
