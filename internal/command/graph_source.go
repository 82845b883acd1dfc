package command

import (
	"context"
	"flag"
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/terraform/internal/backend/backendrun"
	"github.com/hashicorp/terraform/internal/command/arguments"
	"github.com/hashicorp/terraform/internal/command/format"
	"github.com/hashicorp/terraform/internal/configs"
	"github.com/hashicorp/terraform/internal/instancedeps"
	"github.com/hashicorp/terraform/internal/instancedeps/explain"
	"github.com/hashicorp/terraform/internal/plans"
	"github.com/hashicorp/terraform/internal/plans/planfile"
	"github.com/hashicorp/terraform/internal/terraform"
	"github.com/hashicorp/terraform/internal/tfdiags"
)

// graphSource gets the graph of instances for "why" and "graph -type=instances".
type graphSource struct {
	*Meta
	flags    *flag.FlagSet
	planPath string
}

const graphSourceHelp = `
  -plan=path       Use a saved plan instead of the configuration and state.

  -var 'foo=bar'   Set a value for an input variable, as for "terraform plan".
  -var-file=path   A required variable without a value counts as unknown.`

func newGraphSource(m *Meta, command string) *graphSource {
	s := &graphSource{Meta: m, flags: m.defaultFlagSet(command)}
	m.variableArgs = arguments.NewFlagNameValueSlice("-var")
	s.flags.Var(m.variableArgs.Alias("-var"), "var", "variables")
	s.flags.Var(m.variableArgs.Alias("-var-file"), "var-file", "variable file")
	s.flags.StringVar(&s.planPath, "plan", "", "plan")
	return s
}

// parse reads the options, wherever they stand, and returns the other arguments.
func (s *graphSource) parse(args []string) (rest []string, diags tfdiags.Diagnostics) {
	for {
		if err := s.flags.Parse(args); err != nil {
			return nil, failure("Failed to parse command-line flags", err.Error())
		}
		if s.flags.NArg() == 0 {
			break
		}
		rest, args = append(rest, s.flags.Arg(0)), s.flags.Args()[1:]
	}
	if s.planPath != "" && !s.variableArgs.Empty() {
		return nil, failure("Can't set variables for a saved plan", "A saved plan has the values that it was created with. Leave out -var and -var-file, or -plan.")
	}
	return rest, nil
}

func failure(summary, detail string) tfdiags.Diagnostics {
	return tfdiags.Diagnostics{tfdiags.Sourceless(tfdiags.Error, summary, detail)}
}

func parsePatterns(texts []string) (patterns []instancedeps.Pattern, diags tfdiags.Diagnostics) {
	for _, text := range texts {
		pattern, err := instancedeps.ParsePattern(text)
		if err != nil {
			diags = diags.Append(failure(fmt.Sprintf("Invalid address %q", text), err.Error()))
		}
		patterns = append(patterns, pattern)
	}
	return patterns, diags
}

func selectNodes(g *explain.Graph, patterns ...instancedeps.Pattern) ([]*explain.Node, tfdiags.Diagnostics) {
	nodes, err := g.Select(patterns...)
	if err != nil {
		return nil, failure("No such instance", err.Error())
	}
	return nodes, nil
}

// exit prints any errors, and returns the exit code. Warnings from planning are
// for "terraform plan" to give.
func (s *graphSource) exit(diags tfdiags.Diagnostics) int {
	if !diags.HasErrors() {
		return 0
	}
	s.showDiagnostics(slices.DeleteFunc(diags, func(d tfdiags.Diagnostic) bool { return d.Severity() != tfdiags.Error }))
	return 1
}

func (s *graphSource) load() (*explain.Graph, tfdiags.Diagnostics) {
	getPlan := s.newPlan
	if s.planPath != "" {
		getPlan = s.savedPlan
	}
	plan, diags := getPlan()
	if diags.HasErrors() {
		return nil, diags
	}
	return explain.Of(plan), diags
}

// savedPlan needs no backend or provider, and does not mind a stale plan.
func (s *graphSource) savedPlan() (*plans.Plan, tfdiags.Diagnostics) {
	refuse := func(why string) (*plans.Plan, tfdiags.Diagnostics) {
		return nil, failure("Can't use the saved plan", fmt.Sprintf("Terraform cannot show the dependencies in %s: %s.", s.planPath, why))
	}
	reader, err := planfile.Open(s.planPath)
	if err != nil {
		return refuse(err.Error())
	}
	defer reader.Close()
	plan, err := reader.ReadPlan()
	switch {
	case err != nil:
		return refuse(err.Error())
	case plan.InstanceDeps == nil:
		return refuse("it was created by a Terraform that does not track instances")
	case plan.Errored:
		return refuse("planning failed, so some would be missing")
	}
	return plan, nil
}

// newPlan plans without a refresh or a lock, and keeps nothing.
func (s *graphSource) newPlan() (*plans.Plan, tfdiags.Diagnostics) {
	run, diags := s.localRun()
	if diags.HasErrors() {
		return nil, diags
	}
	ctx, done := s.InterruptibleContext(s.CommandContext())
	defer done()
	defer context.AfterFunc(ctx, run.Core.Stop)()

	if diags = diags.Append(run.Core.Validate(run.Config, nil)); diags.HasErrors() {
		return nil, diags
	}
	s.warnOfUnsetVariables(run.PlanOpts.SetVariables)
	plan, planDiags := run.Core.Plan(run.Config, run.InputState, &terraform.PlanOpts{
		Mode: plans.NormalMode, SetVariables: run.PlanOpts.SetVariables, SkipRefresh: true, DeferralAllowed: true,
		Instances: terraform.InstancePlanOpts{Mode: instancedeps.ModeFromEnv()},
	})
	if ctx.Err() != nil {
		return nil, failure("Interrupted", "Terraform stopped before it had found all dependencies.")
	}
	return plan, diags.Append(planDiags)
}

func (s *graphSource) localRun() (*backendrun.LocalRun, tfdiags.Diagnostics) {
	var diags tfdiags.Diagnostics
	var err error
	if s.pluginPath, err = s.loadPluginPath(); err != nil {
		return nil, diags.Append(fmt.Errorf("loading the plugin path: %w", err))
	}
	dir := s.normalizePath(".")
	if empty, err := configs.IsEmptyDir(dir, ""); err == nil && empty {
		return nil, failure("No configuration files", "The dependencies come from a configuration. Run this in a folder that has one, or name a saved plan with -plan.")
	}
	config, diags := s.loadBackendConfig(dir)
	if diags.HasErrors() {
		return nil, diags
	}
	b, diags := s.Backend(&BackendOpts{Config: config})
	if diags.HasErrors() {
		return nil, diags
	}
	local, ok := b.(backendrun.Local)
	if !ok {
		return nil, failure("Unsupported backend", ErrUnsupportedLocalOp)
	}
	s.ignoreRemoteVersionConflict(b)

	s.stateLock = false
	op := s.Operation(b, arguments.ViewHuman)
	op.ConfigDir, op.AllowUnsetVariables = dir, true
	if op.ConfigLoader, err = s.initConfigLoader(); err != nil {
		return nil, diags.Append(err)
	}
	if op.Variables, diags = s.collectVariableValues(); diags.HasErrors() {
		return nil, diags
	}
	run, _, diags := local.LocalRun(op)
	return run, diags
}

// warnOfUnsetVariables writes to the error stream, since a program may be
// reading the other.
func (s *graphSource) warnOfUnsetVariables(values terraform.InputValues) {
	var unset []string
	for name, input := range values {
		if !input.Value.IsKnown() {
			unset = append(unset, "var."+name)
		}
	}
	if len(unset) == 0 {
		return
	}
	slices.Sort(unset)
	s.Streams.Eprint(format.DiagnosticPlain(tfdiags.Sourceless(tfdiags.Warning, "Variables without a value", fmt.Sprintf(
		"These count as unknown, so dependencies may be wider than in a real plan, and instances missing: %s. Set them with -var or -var-file.",
		strings.Join(unset, ", "),
	)), nil, s.ErrorColumns()))
}
