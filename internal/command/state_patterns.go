package command

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/terraform/internal/addrs"
	"github.com/hashicorp/terraform/internal/command/arguments"
	"github.com/hashicorp/terraform/internal/command/clistate"
	"github.com/hashicorp/terraform/internal/command/views"
	"github.com/hashicorp/terraform/internal/instancedeps"
	"github.com/hashicorp/terraform/internal/states"
	"github.com/hashicorp/terraform/internal/terraform"
	"github.com/hashicorp/terraform/internal/tfdiags"
)

// patternHelp ends the help of the state commands that take patterns.
const patternHelp = `

  In an address, [*] stands for any key, and * in a name for any run of
  characters, as in 'module.app[*].aws_route53_*.*'.`

// hasWildcard reports whether an address is a pattern. All others are left to stock's code.
func hasWildcard(text string) bool {
	pattern, err := instancedeps.ParsePattern(text)
	_, literal := pattern.Literal()
	return err == nil && !literal
}

// matchInState returns the instances that a text with a wildcard matches, in order, or an error if there are none.
func matchInState(state *states.State, text string) (found []addrs.AbsResourceInstance, diags tfdiags.Diagnostics) {
	pattern, _ := instancedeps.ParsePattern(text)
	var all []addrs.AbsResourceInstance
	for stored := range state.Objects() {
		if all = append(all, stored.Addr); pattern.Matches(stored.Addr) {
			found = append(found, stored.Addr)
		}
	}
	if len(found) == 0 {
		return nil, failure("No instance matches the pattern", "The state has nothing that matches "+instancedeps.WithNearest(pattern, all))
	}
	slices.SortFunc(found, instancedeps.CompareInstances)
	return withoutRepeats(found), nil
}

func withoutRepeats(instances []addrs.AbsResourceInstance) []addrs.AbsResourceInstance {
	seen := addrs.MakeSet[addrs.AbsResourceInstance]()
	return slices.DeleteFunc(instances, func(addr addrs.AbsResourceInstance) bool {
		defer seen.Add(addr)
		return seen.Has(addr)
	})
}

// taint and untaint change an object, and report whether the command applies to it.
func taint(obj *states.ResourceInstanceObjectSrc) bool {
	obj.Status = states.ObjectTainted
	return true
}

// untaint also forgives the replacements that an object is owed.
func untaint(obj *states.ResourceInstanceObjectSrc) bool {
	applies := obj.Status == states.ObjectTainted || len(obj.Record.Owed()) > 0
	obj.Status, obj.Record = states.ObjectReady, obj.Record.WithOwed(nil)
	return applies
}

// markMatches is the command taint or untaint for a pattern. It changes all matches in one write.
func (m *Meta) markMatches(command, text string, mark func(*states.ResourceInstanceObjectSrc) bool, allowMissing bool) int {
	marked, diags := m.writeMarks(command, text, mark, allowMissing)
	if m.showDiagnostics(diags); diags.HasErrors() {
		return 1
	}
	outcome := map[string]string{"taint": "marked as tainted", "untaint": "successfully untainted"}[command]
	for _, addr := range marked {
		m.Ui.Output(fmt.Sprintf("Resource instance %s has been %s.", addr, outcome))
	}
	return 0
}

func (m *Meta) writeMarks(command, text string, mark func(*states.ResourceInstanceObjectSrc) bool, allowMissing bool) (marked []addrs.AbsResourceInstance, diags tfdiags.Diagnostics) {
	if diags = m.checkRequiredVersion(); diags.HasErrors() {
		return nil, diags
	}
	b, diags := m.Backend(nil)
	workspace, err := m.Workspace()
	if diags = diags.Append(err); diags.HasErrors() {
		return nil, diags
	}
	stateMgr, err := b.StateMgr(workspace)
	if diags = diags.Append(m.remoteVersionCheck(b, workspace), err); diags.HasErrors() {
		return nil, diags
	}
	if m.stateLock {
		locker := clistate.NewLocker(m.stateLockTimeout, views.NewStateLocker(arguments.ViewHuman, m.View))
		if diags = diags.Append(locker.Lock(stateMgr, command)); diags.HasErrors() {
			return nil, diags
		}
		defer func() { diags = diags.Append(locker.Unlock()) }()
	}
	if err := stateMgr.RefreshState(); err != nil {
		return nil, diags.Append(fmt.Errorf("loading the state: %w", err))
	}

	state := cmp.Or(stateMgr.State(), states.NewState())
	matches, unmatched := matchInState(state, text)
	for _, addr := range matches {
		if obj := state.Object(addr, addrs.NotDeposed); obj != nil && addr.Resource.Resource.Mode == addrs.ManagedResourceMode && mark(obj) {
			marked = append(marked, addr)
		}
	}
	switch {
	case len(matches) == 0 && allowMissing:
		return nil, diags.Append(tfdiags.Sourceless(tfdiags.Warning, "No instance matches the pattern", "That is no error, because of -allow-missing."))
	case len(matches) == 0:
		return nil, diags.Append(unmatched)
	case len(marked) == 0:
		return nil, diags.Append(failure("Nothing to "+command, fmt.Sprintf("None of the instances that %s matches has an object to %s.", strings.TrimSpace(text), command)))
	}

	var schemas *terraform.Schemas
	if isCloudMode(b) {
		var schemaDiags tfdiags.Diagnostics
		schemas, schemaDiags = m.MaybeGetSchemas(state, nil)
		diags = diags.Append(schemaDiags)
	}
	if err = stateMgr.WriteState(state); err == nil {
		err = stateMgr.PersistState(schemas)
	}
	if err != nil {
		return nil, diags.Append(fmt.Errorf("writing the state: %w", err))
	}
	return marked, diags
}
