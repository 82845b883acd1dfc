package terraform

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/zclconf/go-cty/cty"
	"pgregory.net/rapid"

	"github.com/hashicorp/terraform/internal/addrs"
	"github.com/hashicorp/terraform/internal/configs"
	"github.com/hashicorp/terraform/internal/configs/configload"
	"github.com/hashicorp/terraform/internal/instancedeps"
	"github.com/hashicorp/terraform/internal/plans"
	"github.com/hashicorp/terraform/internal/plans/planfile"
	"github.com/hashicorp/terraform/internal/providers"
	"github.com/hashicorp/terraform/internal/provisioners"
	"github.com/hashicorp/terraform/internal/states"
	"github.com/hashicorp/terraform/internal/states/statefile"
	"github.com/hashicorp/terraform/internal/tfdiags"
)

var (
	modelTimes = flag.Int("model.times", 1, "check each law on this many times its usual number of histories")
	modelKnots = flag.Bool("model.knots", false, "try to give every configuration a knot")
)

// checkModel checks a law on a fixed series of histories. The flag -rapid.seed chooses
// others, and -model.times or -rapid.checks more. Under -short, rapid tries a fifth.
func checkModel(t *testing.T, checks int, law func(*modelRun)) {
	given := map[string]bool{}
	for _, arg := range os.Args {
		name, _, _ := strings.Cut(strings.TrimLeft(arg, "-"), "=")
		given[name] = true
	}
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": fmt.Sprint(checks * *modelTimes), "rapid.nofailfile": "true"} {
		if !given[name] {
			if err := flag.Set(name, value); err != nil {
				t.Fatal(err)
			}
		}
	}
	// The laws compare with stock, which the zero options must therefore mean.
	defer func(mode instancedeps.Mode) { defaultMode = mode }(defaultMode)
	defaultMode = instancedeps.Off
	dir := filepath.Join(t.TempDir(), "files")
	rapid.Check(t, func(rt *rapid.T) {
		law(&modelRun{T: rt, test: t, dir: dir, world: newModelWorld(), state: states.NewState(), configs: map[string]*configs.Config{}, handedBack: map[string]bool{}})
	})
}

// modelRun is a world and its state, as they stand in one generated history.
type modelRun struct {
	*rapid.T
	test    *testing.T
	world   *modelWorld
	state   *states.State
	configs map[string]*configs.Config
	// handedBack has the states that checkStockDestroys has seen.
	handedBack map[string]bool
	// dir is the folder that configurations know as DIR.
	dir string
}

// fork returns a run that goes on from the same point, with a new log.
func (r *modelRun) fork() *modelRun { return r.from(r.world.clone(), r.state) }

func (r *modelRun) from(world *modelWorld, state *states.State) *modelRun {
	return &modelRun{T: r.T, test: r.test, world: world, state: state, configs: r.configs, handedBack: r.handedBack, dir: r.dir}
}

// modelStep says how to plan and apply once. Instances are named by their objects.
type modelStep struct {
	stock, destroy, deferral, saved bool
	dependents, keepGoing           bool
	// protected is for -exclude-protected.
	protected []string
	// wholeBlocks is [InstancePlanOpts.plansWholeBlocks].
	wholeBlocks                bool
	targets, excludes, replace []string
	parallelism                int
	hook                       Hook
	// resumes is a saved plan, of which the step takes the rest.
	resumes *plans.Plan
}

// on returns the step as it is made on a configuration. Stock cannot plan a knot, so
// there its steps are Strand's.
func (s modelStep) on(c modelConfig) modelStep {
	s.stock = s.stock && (c.twin != modelRolled || !c.knotted)
	return s
}

// modelResult is what a step did.
type modelResult struct {
	plan   *plans.Plan
	report ApplyReport
	diags  tfdiags.Diagnostics
}

// load parses a configuration, and lays out the world's files if it reads any.
func (r *modelRun) load(c modelConfig) *configs.Config {
	files := c.files()
	key := fmt.Sprint(files)
	if strings.Contains(key, "DIR") {
		r.must(r.world.useDir(r.dir))
	}
	if r.configs[key] == nil {
		r.Logf("configuration:\n%s", files["main.tf"])
		for name, text := range files {
			files[name] = strings.ReplaceAll(text, "DIR", filepath.ToSlash(r.dir))
		}
		r.configs[key] = testModuleInline(r.test, files)
	}
	return r.configs[key]
}

func (r *modelRun) context(step modelStep) *Context {
	opts := &ContextOpts{
		Parallelism:  step.parallelism,
		Providers:    map[addrs.Provider]providers.Factory{addrs.NewDefaultProvider("test"): r.world.provider},
		Provisioners: map[string]provisioners.Factory{"shell": r.world.provisioner},
	}
	if step.hook != nil {
		opts.Hooks = []Hook{step.hook}
	}
	return testContext2(r.test, opts)
}

// tryPlan returns a plan, or the errors in its place.
func (r *modelRun) tryPlan(c modelConfig, step modelStep) (*plans.Plan, tfdiags.Diagnostics) {
	config := r.load(c)
	if step.resumes != nil {
		return r.context(step).PlanRest(config, r.state, step.resumes, nil)
	}
	opts := &PlanOpts{Mode: plans.NormalMode, SetVariables: testInputValuesUnset(config.Module.Variables), DeferralAllowed: step.deferral}
	if !step.on(c).stock {
		opts.Instances = InstancePlanOpts{Mode: instancedeps.PerInstance, RefreshEarly: true, plansWholeBlocks: step.wholeBlocks}
		opts.Instances.Selection = instancedeps.Selection{Dependents: step.dependents, KeepGoing: step.keepGoing}
	}
	if step.destroy {
		opts.Mode = plans.DestroyMode
	}
	for _, name := range step.targets {
		opts.Targets = append(opts.Targets, c.addr(name))
	}
	for _, name := range step.replace {
		opts.ForceReplace = append(opts.ForceReplace, c.addr(name))
	}
	for _, name := range step.excludes {
		opts.Instances.Selection.Excludes = append(opts.Instances.Selection.Excludes, instancedeps.PatternOf(c.addr(name)))
	}
	for _, name := range step.protected {
		s := &opts.Instances.Selection
		s.ExcludeProtected, s.Protect = true, append(s.Protect, instancedeps.PatternOf(c.addr(name)))
	}
	return r.context(step).Plan(config, r.state, opts)
}

// plan is tryPlan, for a step that must succeed.
func (r *modelRun) plan(c modelConfig, step modelStep) (*plans.Plan, tfdiags.Diagnostics) {
	plan, diags := r.tryPlan(c, step)
	if diags.HasErrors() {
		r.Fatalf("planning %+v: %s", step, diags.Err())
	}
	return plan, diags
}

// try plans, and applies the plan if there is one. The state then goes through its
// file format, as it does between runs, and must keep the laws in model_invariants_test.go.
func (r *modelRun) try(c modelConfig, step modelStep) (result modelResult) {
	r.Logf("step %+v, refusing %v", step, r.world.fail)
	mayFail := step.stock
	step = step.on(c)
	if result.plan, result.diags = r.tryPlan(c, step); result.diags.HasErrors() {
		if !mayFail || (!step.stock && strings.Contains(diagnosticsText(result.diags, tfdiags.Error), "Cycle")) {
			r.Fatalf("planning %+v: %s", step, result.diags.Err())
		}
		return result
	}
	if step.saved {
		result.plan = r.saveAndLoad(result.plan)
	}
	var state *states.State
	var diags tfdiags.Diagnostics
	config := r.load(c)
	// The clock in here moves only when nothing else can. So a call that sleeps is
	// held back as long as the scheduler allows, and a hang is reported at once.
	synctest.Test(r.test, func(*testing.T) {
		state, diags = r.context(step).Apply(result.plan, config, &ApplyOpts{Instances: InstanceApplyOpts{Report: &result.report}})
	})
	result.diags = result.diags.Append(diags)
	r.Logf("done %v", r.world.done)
	if state == nil {
		r.Fatalf("applying: %s", diags.Err())
	}
	r.state = r.reload(state, step.stock)
	r.checkConservation(r.state, r.world)
	// When an update fails, stock stores the new dependencies beside the old values.
	if !step.stock || !diags.HasErrors() {
		r.checkLedger()
	}
	r.checkCanaries(result)
	if !step.stock {
		r.checkStockDestroys(c.knotted)
	}
	return result
}

// apply is try, for a step that must succeed and keep integrity.
func (r *modelRun) apply(c modelConfig, step modelStep) modelResult {
	result := r.applyPart(c, step)
	r.checkIntegrity()
	return result
}

// applyPart is apply, for a selection that may replace what others still name.
func (r *modelRun) applyPart(c modelConfig, step modelStep) modelResult {
	result := r.try(c, step)
	if result.diags.HasErrors() {
		r.Fatalf("applying %+v: %s", step, result.diags.Err())
	}
	return result
}

func (r *modelRun) checkIntegrity() {
	if len(r.world.violations) > 0 {
		r.Fatalf("integrity is broken: %q", r.world.violations)
	}
}

func (r *modelRun) must(err error) {
	if err != nil {
		r.Fatal(err)
	}
}

func (r *modelRun) encode(state *states.State) []byte {
	var src bytes.Buffer
	r.must(statefile.Write(statefile.New(state, "lineage", 1), &src))
	return src.Bytes()
}

// reload writes a state and reads it back. Stock drops the field that it does not know.
func (r *modelRun) reload(state *states.State, byStock bool) *states.State {
	file, err := statefile.Read(bytes.NewReader(r.encode(state)))
	r.must(err)
	for _, obj := range file.State.Objects() {
		if byStock {
			obj.Record = nil
		}
	}
	return file.State
}

func (r *modelRun) saveAndLoad(plan *plans.Plan) *plans.Plan {
	backend, err := plans.NewDynamicValue(cty.EmptyObjectVal, cty.EmptyObject)
	r.must(err)
	plan.Backend = plans.Backend{Type: "local", Config: backend, Workspace: "default"}
	path := filepath.Join(r.test.TempDir(), "plan")
	r.must(planfile.Create(path, planfile.CreateArgs{
		ConfigSnapshot: &configload.Snapshot{}, Plan: plan,
		StateFile: &statefile.File{State: plan.PriorState}, PreviousRunStateFile: &statefile.File{State: plan.PrevRunState},
	}))
	reader, err := planfile.Open(path)
	r.must(err)
	defer func() { r.must(reader.Close()) }()
	plan, err = reader.ReadPlan()
	r.must(err)
	return plan
}

// objects returns the managed objects of a state by id.
func (r *modelRun) objects(state *states.State) map[string]instancedeps.StateObject {
	byID := map[string]instancedeps.StateObject{}
	for applied, obj := range state.Objects() {
		var attrs struct{ ID string }
		if r.must(json.Unmarshal(obj.AttrsJSON, &attrs)); attrs.ID != "" {
			byID[attrs.ID] = applied
		}
	}
	return byID
}

// stored returns what the state has of an instance's current object, which may be
// nil. Its record is left out: it may inherit from an object that changes.
func (r *modelRun) stored(instance *states.ResourceInstance) []string {
	if instance == nil || instance.Current == nil {
		return nil
	}
	obj := instance.Current
	var sensitive []string
	for _, path := range obj.AttrSensitivePaths {
		sensitive = append(sensitive, tfdiags.FormatCtyPath(path))
	}
	return []string{string(obj.AttrsJSON), fmt.Sprint(obj.Status, obj.Dependencies, obj.CreateBeforeDestroy, modelSorted(sensitive))}
}

func (r *modelRun) same(what string, want, got []string) {
	r.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		r.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}

// modelChanges lists "ACTION ADDRESS" for each change to a managed object. Which
// half of a replacement comes first is left to TestModelCreateFirstSpreads.
func modelChanges(plan *plans.Plan) (lines []string) {
	for _, change := range plan.Changes.Resources {
		if change.Action != plans.NoOp && change.Addr.Resource.Resource.Mode == addrs.ManagedResourceMode {
			action := change.Action.String()
			if change.Action.IsReplace() {
				action = "Replace"
			}
			lines = append(lines, fmt.Sprint(action, " ", change.Addr))
		}
	}
	slices.Sort(lines)
	return lines
}

// named lists the objects that the calls with the given verbs were for, or any calls.
func modelNamed(calls []string, verbs ...string) (names []string) {
	for _, call := range calls {
		if verb, name, _ := strings.Cut(call, " "); len(verbs) == 0 || slices.Contains(verbs, verb) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// namesOf returns the names of the configured managed instances among the addresses.
func (c modelConfig) namesOf(instances ...addrs.AbsResourceInstance) []string {
	return slices.DeleteFunc(c.names(), func(name string) bool { return !slices.ContainsFunc(instances, c.addr(name).Equal) })
}

func (r *modelRun) pick(c modelConfig, label string) string {
	return rapid.SampledFrom(c.names()).Draw(r.T, label)
}

// modelSnapshots keeps each state that a run would save, with the world as it then was.
type modelSnapshots struct {
	NilHook
	run   *modelRun
	taken []*modelRun
}

func (h *modelSnapshots) PostStateUpdate(state *states.State) (HookAction, error) {
	h.taken = append(h.taken, h.run.from(h.run.world.clone(), state.DeepCopy()))
	return HookActionContinue, nil
}
