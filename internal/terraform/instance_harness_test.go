package terraform

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/zclconf/go-cty/cty"

	"github.com/hashicorp/terraform/internal/addrs"
	"github.com/hashicorp/terraform/internal/configs"
	"github.com/hashicorp/terraform/internal/configs/configload"
	"github.com/hashicorp/terraform/internal/instancedeps"
	"github.com/hashicorp/terraform/internal/moduletest/mocking"
	"github.com/hashicorp/terraform/internal/plans"
	"github.com/hashicorp/terraform/internal/providers"
	"github.com/hashicorp/terraform/internal/provisioners"
	"github.com/hashicorp/terraform/internal/states"
	"github.com/hashicorp/terraform/internal/states/statefile"
	"github.com/hashicorp/terraform/internal/tfdiags"
)

// nothing is the empty list, where "" would mean that it is not checked.
const nothing = " "

// runStep is one plan and its apply. Lists are words, in any order. Options take
// whole addresses; all else takes short ones, and the calls of [fakeCloud].
type runStep struct {
	// config, if set, replaces the configuration (see sourceFiles). set overrides
	// locals until then. edit changes the state or the cloud.
	config, set string
	edit        func(*estate)

	target, exclude, replace                       string
	dependents, related, deferral, failFast, hints bool
	destroy, refreshOnly, noRefresh                bool
	// resume takes the rest of the last plan that was made without it.
	keepGoing, resume                    bool
	stock, perResource, serial, planOnly bool
	// overridden is a module that a test empties. A saved plan cannot carry that.
	overridden string
	// failPlan and fail are calls that fail, in the plan and in the apply. Each
	// key of waits blocks until its value has been called, and stopAt interrupts.
	failPlan, fail, stopAt string
	waits                  map[string]string

	// The summary or detail of a diagnostic contains these. An apply may fail
	// only if it has fail or applyError.
	planError, applyError, warning, noWarning string
	// planned has the changes, signed + ~ - -+ +- < or forget:, and did the calls
	// of the apply that succeeded. In order, the calls must come as listed.
	planned, did, order string
	// skipped has "+b:a,c" for a create skipped because of a and c. It, stale and
	// deferred are always checked, unless anySkips is set.
	skipped, stale, deferred string
	anySkips                 bool
	// failures, which is always checked, has "b:a" for what a failure to plan a leaves out.
	// batches has those of each roll in turn, as "a[0],a[1] a[2]".
	failures, batches string
	// held instances keep their state, and uncalled ones get no call either.
	held, uncalled string
	// needs has all the instances behind an instance, in the plan's table.
	// records has "unknown" for an object without one, and ins its argument "in".
	// outputs has "absent" for a root output that is not in the state.
	needs, records, ins, outputs map[string]string
	check                        func(*estate)
}

// stories are named series of steps, each of which starts from an empty state.
type stories map[string][]runStep

// run goes through each story twice: with plans in memory and every option as a
// pattern, and then with saved plans and stock's options for plain addresses.
func (s stories) run(t *testing.T) {
	for _, name := range slices.Sorted(maps.Keys(s)) {
		t.Run(name, func(t *testing.T) {
			newEstate(t, false).play(s[name]...)
			newEstate(t, true).play(s[name]...)
		})
	}
}

// estate is a configuration, its state and its cloud, and what the last step left.
type estate struct {
	NilHook
	t      *testing.T
	saved  bool
	where  string
	cloud  *fakeCloud
	files  map[string]string
	config *configs.Config
	state  *states.State

	previous       *states.State
	plan, approved *plans.Plan
	planCalls      []string
	diags          tfdiags.Diagnostics
	report         ApplyReport
	snapshots      []*states.State
}

func newEstate(t *testing.T, saved bool) *estate {
	return &estate{t: t, saved: saved, state: states.NewState(), cloud: &fakeCloud{live: map[string]bool{}, serials: map[string]int{}}}
}

func (e *estate) PostStateUpdate(state *states.State) (HookAction, error) {
	e.cloud.locked(func() { e.snapshots = append(e.snapshots, state.DeepCopy()) })
	return HookActionContinue, nil
}

func (e *estate) play(steps ...runStep) {
	e.t.Helper()
	for i, step := range steps {
		e.where = fmt.Sprintf("step %d (saved plan: %t)", i+1, e.saved)
		if e.step(step); e.t.Failed() {
			e.t.Fatalf("diagnostics: %s", e.diags.ErrWithWarnings())
		}
	}
}

func (e *estate) context(step runStep) *Context {
	opts := &ContextOpts{
		Hooks:        []Hook{e},
		Providers:    map[addrs.Provider]providers.Factory{addrs.NewDefaultProvider("t"): e.cloud.provider},
		Provisioners: map[string]provisioners.Factory{"shell": e.cloud.provisioner},
	}
	if step.serial {
		opts.Parallelism = 1
	}
	return testContext2(e.t, opts)
}

func (e *estate) step(step runStep) {
	if step.stock {
		defer func(mode instancedeps.Mode) { defaultMode = mode }(defaultMode)
		defaultMode = instancedeps.Off
	}
	e.diags = nil
	if step.config != "" {
		e.files = sourceFiles(step.config)
	}
	if step.set != "" {
		e.files[fmt.Sprintf("set%02d_override.tf", len(e.files))] = unfolded("locals { " + step.set + " }")
	}
	if step.config != "" || step.set != "" {
		e.config = testModuleInline(e.t, e.files)
		e.cloud.begin(nil, nil)
		e.diags = e.context(step).Validate(e.config, nil)
	}
	if step.edit != nil {
		step.edit(e)
	}
	e.previous = e.state.DeepCopy()
	if !e.diags.HasErrors() {
		e.cloud.begin(strings.Fields(step.failPlan), nil)
		if step.resume {
			e.plan, e.diags = e.context(step).PlanRest(e.config, e.state, e.approved, nil)
		} else if e.plan, e.diags = e.context(step).Plan(e.config, e.state, e.planOpts(step)); !e.diags.HasErrors() {
			e.approved = e.throughFile(e.plan)
		}
		e.planCalls = e.cloud.done
		// Stock plans with a provider whose configuration is unknown.
		e.cloud.complaints = slices.DeleteFunc(e.cloud.complaints, func(c string) bool { return !step.deferral && strings.HasPrefix(c, "@ ") })
	}
	if e.checkPlan(step); !e.diags.HasErrors() && !step.planOnly {
		e.apply(step)
		e.checkApply(step)
	}
	e.expect("the cloud's complaints", strings.Join(e.cloud.complaints, "; "), "")
	if step.check != nil && !e.t.Failed() {
		step.check(e)
	}
}

func (e *estate) planOpts(step runStep) *PlanOpts {
	opts := &PlanOpts{
		Mode: plans.NormalMode, SetVariables: testInputValuesUnset(e.config.Module.Variables),
		SkipRefresh: step.noRefresh, DeferralAllowed: step.deferral,
		Instances: InstancePlanOpts{Mode: instancedeps.PerInstance, Hints: step.hints, RefreshEarly: true, Selection: instancedeps.Selection{
			Excludes: e.patterns(step.exclude), Replace: e.patterns(step.replace), Dependents: step.dependents, Related: step.related, KeepGoing: step.keepGoing,
		}},
	}
	for _, p := range e.patterns(step.target) {
		if addr, ok := p.Literal(); ok && (e.saved || step.stock) {
			opts.Targets = append(opts.Targets, addr)
		} else {
			opts.Instances.Selection.Targets = append(opts.Instances.Selection.Targets, p)
		}
	}
	if step.overridden != "" {
		opts.Overrides = mocking.OverridesForTesting(nil, func(overrides addrs.Map[addrs.Targetable, *configs.Override]) {
			overrides.Put(mustModuleInstance(step.overridden), &configs.Override{Values: cty.EmptyObjectVal})
		})
	}
	if step.destroy {
		opts.Mode = plans.DestroyMode
	} else if step.refreshOnly {
		opts.Mode = plans.RefreshOnlyMode
	}
	if step.stock {
		opts.Instances.Mode = instancedeps.Off
	} else if step.perResource {
		opts.Instances.Mode = instancedeps.PerResource
	}
	return opts
}

func (e *estate) patterns(words string) (patterns []instancedeps.Pattern) {
	for _, word := range strings.Fields(words) {
		p, err := instancedeps.ParsePattern(word)
		e.must(err)
		patterns = append(patterns, p)
	}
	return patterns
}

// throughFile saves a plan and reads it back, in the pass of a story that does.
func (e *estate) throughFile(plan *plans.Plan) *plans.Plan {
	if !e.saved {
		return plan
	}
	empty := &configload.Snapshot{Modules: map[string]*configload.SnapshotModule{"": {Dir: ".", Files: map[string][]byte{"main.tf": nil}}}}
	_, _, plan, err := contextOptsForPlanViaFile(e.t, empty, plan)
	e.must(err)
	return plan
}

func (e *estate) apply(step runStep) {
	plan, ctx := e.throughFile(e.plan), e.context(step)
	e.cloud.begin(strings.Fields(step.fail), func(call string) {
		if other, ok := step.waits[call]; ok {
			e.cloud.await(other)
		}
		if call == step.stopAt {
			go ctx.Stop()
			e.cloud.await("stop")
		}
	})
	e.report, e.snapshots = ApplyReport{}, nil
	opts := &ApplyOpts{Instances: InstanceApplyOpts{FailFast: step.failFast, Report: &e.report}}
	state, diags := ctx.Apply(plan, e.config, opts)
	if e.diags = e.diags.Append(diags); state == nil {
		e.t.Fatalf("%s: no state: %s", e.where, diags.Err())
	}
	e.load(e.stateText(state))
}

func (e *estate) stateText(state *states.State) string {
	var text bytes.Buffer
	e.must(statefile.Write(statefile.New(state, "lineage", 1), &text))
	return text.String()
}

func (e *estate) load(text string) {
	file, err := statefile.Read(strings.NewReader(text))
	e.must(err)
	e.state = file.State
}

func (e *estate) must(err error) {
	e.t.Helper()
	if err != nil {
		e.t.Fatalf("%s: %s", e.where, err)
	}
}

// objectsByName returns a state's objects by short address, with "(deposed)" after one that is.
func objectsByName(state *states.State) map[string]*states.ResourceInstanceObjectSrc {
	objects := map[string]*states.ResourceInstanceObjectSrc{}
	for applied, obj := range state.Objects() {
		objects[objectName(applied.Addr, applied.Deposed)] = obj
	}
	return objects
}

func objectName(addr addrs.AbsResourceInstance, key addrs.DeposedKey) string {
	if key != addrs.NotDeposed {
		return shortAddr(addr.String()) + "(deposed)"
	}
	return shortAddr(addr.String())
}

func (e *estate) object(name string) *states.ResourceInstanceObjectSrc {
	obj := objectsByName(e.state)[name]
	if obj == nil {
		e.t.Fatalf("%s: %s is not in the state", e.where, name)
	}
	return obj
}

// writtenByStock is an edit that drops every record, as a write by stock does.
func writtenByStock(e *estate) {
	for _, obj := range e.state.Objects() {
		obj.Record = nil
	}
}

// vanish returns an edit that deletes an object behind Terraform's back.
func vanish(id string) func(*estate) {
	return func(e *estate) { delete(e.cloud.live, id) }
}

func diagnosticsText(diags tfdiags.Diagnostics, severity tfdiags.Severity) string {
	var text string
	for _, diag := range diags {
		if desc := diag.Description(); diag.Severity() == severity {
			text += desc.Summary + ": " + cmp.Or(desc.Detail, "-") + "\n"
		}
	}
	return text
}
