package arguments

import (
	"errors"
	"flag"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/terraform/internal/instancedeps"
	"github.com/hashicorp/terraform/internal/plans"
	"github.com/hashicorp/terraform/internal/plans/destroyguard"
	"github.com/hashicorp/terraform/internal/tfdiags"
)

// InstanceOptions are the options that Strand adds to an [Operation].
type InstanceOptions struct {
	// Selection lacks the plain addresses given to -target and -replace. Those
	// stay in the Operation's own fields, which remote runs understand.
	Selection instancedeps.Selection
	Guard     destroyguard.Guard
	FailFast  bool
	Converge  bool
	Resume    bool

	// Given names the options in use that stock Terraform lacks.
	Given []string
}

// instanceFlags holds the options while they are parsed.
type instanceFlags struct {
	InstanceOptions
	excludes, targetFiles, excludeFiles, protects, protectFiles FlagStringSlice
	// selecting is the part of Given that chooses instances.
	selecting []string
}

func (i *instanceFlags) define(f *flag.FlagSet) {
	f.Var(&i.excludes, "exclude", "exclude")
	f.Var(&i.excludeFiles, "exclude-file", "exclude-file")
	f.Var(&i.targetFiles, "target-file", "target-file")
	f.BoolVar(&i.Selection.Dependents, "target-dependents", false, "target-dependents")
	f.BoolVar(&i.Selection.Related, "target-related", false, "target-related")
	f.BoolVar(&i.Selection.KeepGoing, "keep-going", false, "keep-going")
	if f.Name() != "refresh" {
		f.Var(&i.protects, "protect", "protect")
		f.Var(&i.protectFiles, "protect-file", "protect-file")
		f.BoolVar(&i.Selection.ExcludeProtected, "exclude-protected", false, "exclude-protected")
		f.Func("max-destroy", "max-destroy", func(text string) error {
			limit, err := strconv.Atoi(text)
			if err != nil || limit < 0 {
				return errors.New("it must be a whole number, 0 or more")
			}
			i.Guard.MaxDestroy = &limit
			return nil
		})
	}
	if f.Name() == "apply" {
		f.BoolVar(&i.Resume, "resume", false, "resume")
		f.BoolVar(&i.FailFast, "fail-fast", false, "fail-fast")
		f.BoolVar(&i.Converge, "converge", false, "converge")
	}
}

// parseInstanceFlags runs before stock's parsing, and takes from it the values
// of -target and -replace that have wildcards.
func (o *Operation) parseInstanceFlags() tfdiags.Diagnostics {
	i, selection := &o.instances, &o.instances.Selection
	var p patternParser
	selection.Targets, o.targetsRaw = p.takeWildcards("target", o.targetsRaw)
	selection.Replace, o.forceReplaceRaw = p.takeWildcards("force-replace address", o.forceReplaceRaw)
	for _, pattern := range selection.Replace {
		if !pattern.NamesManagedResource() {
			p.refuse("force-replace address", pattern.String(), "Only managed resources can be used with the -replace=... option.")
		}
	}

	note := func(given bool, name string) {
		if given {
			i.Given = append(i.Given, name)
		}
	}
	note(len(selection.Targets) > 0, "-target with a wildcard")
	note(len(selection.Replace) > 0, "-replace with a wildcard")
	note(len(i.targetFiles) > 0, "-target-file")
	note(selection.Dependents, "-target-dependents")
	note(selection.Related, "-target-related")
	note(len(i.excludes) > 0, "-exclude")
	note(len(i.excludeFiles) > 0, "-exclude-file")
	note(selection.ExcludeProtected, "-exclude-protected")
	i.selecting = slices.Clone(i.Given)
	note(i.Guard.MaxDestroy != nil, "-max-destroy")
	note(len(i.protects) > 0, "-protect")
	note(len(i.protectFiles) > 0, "-protect-file")
	note(o.DeferralAllowed, "-allow-deferral")
	note(i.Converge, "-converge")
	note(i.FailFast, "-fail-fast")
	note(selection.KeepGoing, "-keep-going")
	note(i.Resume, "-resume")

	selection.Excludes, _ = p.collect("exclusion", i.excludes, "-exclude-file", i.excludeFiles)
	if i.Guard.Protect, i.Guard.EmptyFiles = p.collect("protected address", i.protects, "-protect-file", i.protectFiles); selection.ExcludeProtected {
		selection.Protect = i.Guard.Protect
	}
	for _, path := range i.targetFiles {
		patterns, diags := readAddressFile("-target-file", path)
		if len(patterns) == 0 && !diags.HasErrors() {
			diags = optionError("Empty target file", "The file %s has no address in it. To act on everything, leave out the -target-file option.", path)
		}
		selection.Targets, p.diags = append(selection.Targets, patterns...), p.diags.Append(diags)
	}
	return p.diags
}

// Instances returns the options, checked against what the command will do.
func (o *Operation) Instances(mode plans.Mode, savedPlan bool) (InstanceOptions, tfdiags.Diagnostics) {
	i, selection := o.instances, o.instances.Selection
	untargeted := len(o.Targets)+len(selection.Targets) == 0

	var diags tfdiags.Diagnostics
	switch {
	case savedPlan && len(i.selecting) > 0:
		diags = optionError("Can't choose instances when applying a saved plan",
			"A saved plan is applied as a whole. Create a new plan with %s instead.", strings.Join(i.selecting, " and "))
	case savedPlan && i.Converge:
		diags = optionError("Can't converge from a saved plan",
			"The -converge option creates a plan for each round, so it takes no saved plan.")
	case i.Resume && !savedPlan:
		diags = optionError("No saved plan given", "The -resume option applies the rest of a saved plan, as in: terraform apply -resume tfplan")
	case i.FailFast && selection.KeepGoing:
		diags = optionError("Incompatible plan options",
			"The -keep-going and -fail-fast options are mutually-exclusive, because one goes on after a failure and the other stops.")
	case i.Converge && mode == plans.RefreshOnlyMode:
		diags = optionError("Incompatible plan options",
			"The -converge and -refresh-only options are mutually-exclusive, because a refresh creates nothing that a later round could use.")
	case selection.ExcludeProtected && mode != plans.DestroyMode:
		diags = optionError("Incompatible plan options", "The -exclude-protected option is valid only in a destroy. In other plans, name what is to stay with -exclude.")
	case selection.Dependents && untargeted:
		diags = optionError("No target given", "The -target-dependents option adds to the targets, so it needs -target or -target-file.")
	case selection.Related && untargeted:
		diags = optionError("No target given", "The -target-related option adds to the targets, so it needs -target or -target-file.")
	case selection.Related && mode == plans.DestroyMode:
		diags = optionError("Incompatible plan options",
			"The -target-related option is not valid in a destroy, because it errs towards taking too much. Name each object to destroy with -target.")
	case len(selection.Replace) > 0 && mode != plans.NormalMode:
		diags = optionError("Incompatible plan options", "The -replace option is valid only in normal planning mode.")
	}
	return i.InstanceOptions, diags
}

func optionError(summary, detail string, args ...any) tfdiags.Diagnostics {
	return tfdiags.Diagnostics{tfdiags.Sourceless(tfdiags.Error, summary, fmt.Sprintf(detail, args...))}
}

// patternParser collects the errors in the values of options.
type patternParser struct {
	diags tfdiags.Diagnostics
}

func (p *patternParser) refuse(what, text, why string) {
	p.diags = p.diags.Append(optionError(fmt.Sprintf("Invalid %s %q", what, text), "%s", why))
}

func (p *patternParser) parse(what, text string) (instancedeps.Pattern, bool) {
	pattern, err := instancedeps.ParsePattern(text)
	if err != nil {
		p.refuse(what, text, err.Error())
	}
	return pattern, err == nil
}

// collect returns the patterns of an option and of its files, and the files that have none.
func (p *patternParser) collect(what string, texts []string, fileOption string, paths []string) (patterns []instancedeps.Pattern, empty []string) {
	for _, text := range texts {
		if pattern, ok := p.parse(what, text); ok {
			patterns = append(patterns, pattern)
		}
	}
	for _, path := range paths {
		inFile, diags := readAddressFile(fileOption, path)
		if patterns, p.diags = append(patterns, inFile...), p.diags.Append(diags); len(inFile) == 0 {
			empty = append(empty, path)
		}
	}
	return patterns, empty
}

func (p *patternParser) takeWildcards(what string, texts []string) (wild []instancedeps.Pattern, plain []string) {
	for _, text := range texts {
		if !strings.Contains(text, "*") {
			plain = append(plain, text)
			continue
		}
		pattern, ok := p.parse(what, text)
		if !ok {
			continue
		}
		if _, literal := pattern.Literal(); literal {
			plain = append(plain, text) // the star is in a quoted key
		} else {
			wild = append(wild, pattern)
		}
	}
	return wild, plain
}

func (t *Test) refuseRemoteDeferral() (diags tfdiags.Diagnostics) {
	if t.DeferralAllowed && t.CloudRunSource != "" {
		return diags.Append(tfdiags.Sourceless(tfdiags.Error, "Incompatible command-line flags", "A test that runs remotely uses the server's Terraform, and so cannot take -allow-deferral."))
	}
	return nil
}
