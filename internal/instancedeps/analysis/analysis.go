// Package analysis builds a plan's table: for each instance, provider, output and
// check, the nodes that it depends on.
//
// Package provenance can tell which sources reach one expression. This package
// gives it the names of a module instance: it follows a local to its expression, a
// variable to its caller's argument, and a module call to its outputs. It also
// knows every place in a block where a reference counts, and what depends_on means.
//
// It reads real values through [Walk], for the keys and conditions that pick
// instances. So a node must be added only once all that it refers to is evaluated,
// which is when stock would plan it, or else in a [View]. It has no effect on the run: it reads no file,
// records no function's result and reports no check.
//
// When in doubt it is wide. A reference that it does not understand makes the node
// depend on every block that stock's graph has behind it.
package analysis

import (
	"fmt"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"

	"github.com/hashicorp/terraform/internal/addrs"
	"github.com/hashicorp/terraform/internal/configs"
	"github.com/hashicorp/terraform/internal/instancedeps"
	"github.com/hashicorp/terraform/internal/instancedeps/planned"
	"github.com/hashicorp/terraform/internal/instances"
	"github.com/hashicorp/terraform/internal/lang"
	"github.com/hashicorp/terraform/internal/lang/bulk"
	"github.com/hashicorp/terraform/internal/lang/provenance"
	"github.com/hashicorp/terraform/internal/lang/tentative"
	"github.com/hashicorp/terraform/internal/namedvals"
	"github.com/hashicorp/terraform/internal/tfdiags"
)

// Walk is what the analysis reads of the plan walk in progress.
type Walk interface {
	// Expander has the keys of all that has been expanded, and NamedValues each
	// variable and output that has been evaluated.
	Expander() *instances.Expander
	NamedValues() *namedvals.State
	// FunctionResults has what the run's file and provider functions have returned.
	FunctionResults() *lang.FunctionResults
	// Scope evaluates in a module instance, and notes the results of such functions
	// in the given table only.
	Scope(module addrs.ModuleInstance, results *lang.FunctionResults) *lang.Scope
	// IsOverridden reports whether a test has emptied a module instance.
	IsOverridden(module addrs.ModuleInstance) bool

	// Argument returns what a module's call passes for a variable, or nil. Convert
	// gives such a value the variable's type and defaults.
	Argument(module addrs.Module, name string) hcl.Expression
	Convert(addr addrs.AbsInputVariableInstance, given cty.Value, config *configs.Variable) (cty.Value, tfdiags.Diagnostics)
	// ImportTarget returns the instance that one repetition of an import block names.
	ImportTarget(config *configs.Import, each instances.RepetitionData) (addrs.AbsResourceInstance, tfdiags.Diagnostics)

	// References lists all that stock finds in a block. Provisioners returns the
	// provisioners that run on creation, and their connections.
	References(block addrs.ConfigResource) []*addrs.Reference
	Provisioners(block addrs.ConfigResource) []*provenance.Body
}

// Analysis adds to the table of one walk. It is not safe for concurrent use.
type Analysis struct {
	*planned.Facts
	walk      Walk
	shared    provenance.Shared
	functions unrecordedFunctions
	knowns    bulk.Knowns

	// view is nil outside [Analysis.In].
	view *View

	modules tentative.Memo[string, *moduleEnv]
	// entering has the module instances whose call is being analysed.
	entering    map[string]*moduleEnv
	blocks      map[*planned.Block]*block
	conversions map[*configs.Variable]conversion

	// groups has the function that finds each group's needs. unfilled lists the groups
	// that are waiting for it, and filled says for how long its result holds.
	groups   map[instancedeps.Addr]func() ([]instancedeps.Addr, *provenance.Set)
	unfilled []instancedeps.Addr
	filled   tentative.Memo[instancedeps.Addr, struct{}]
	families map[instancedeps.Addr]*provenance.Family
	// unknownNeeds has, for each group with unknown keys, what those hang on.
	unknownNeeds map[instancedeps.Addr]*provenance.Set
	// membersOfBlock has, by Block address, the block's resources and removed instances.
	membersOfBlock map[instancedeps.Addr][]instancedeps.Addr
	// stateGroups has the instances of the input state under each of their groups.
	stateGroups map[instancedeps.Addr][]instancedeps.Addr
	// guards has each Value node with validations or preconditions.
	guards map[instancedeps.Addr]addrs.Checkable

	// unexpanded has the groups whose keys a view has lacked, and unchecked the values
	// that have guards or an error there. fixed has the nodes given to [Analysis.Fix].
	unexpanded map[instancedeps.Addr]planned.Expansion
	unchecked  map[instancedeps.Addr]uncheckedValue
	fixed      map[instancedeps.Addr]bool
	// resolving lists the names in progress, and inLoop has the marker that a node needs.
	resolving []NamedValue
	inLoop    map[instancedeps.Addr]instancedeps.Need
}

func New(facts *planned.Facts, walk Walk) *Analysis {
	a := &Analysis{
		Facts: facts, walk: walk,
		functions:      unrecordedFunctions{lang.NewFunctionResultsTable(nil), map[overrideKey]map[string]function.Function{}},
		entering:       map[string]*moduleEnv{},
		conversions:    map[*configs.Variable]conversion{},
		blocks:         map[*planned.Block]*block{},
		groups:         map[instancedeps.Addr]func() ([]instancedeps.Addr, *provenance.Set){},
		families:       map[instancedeps.Addr]*provenance.Family{},
		unknownNeeds:   map[instancedeps.Addr]*provenance.Set{},
		membersOfBlock: map[instancedeps.Addr][]instancedeps.Addr{},
		guards:         map[instancedeps.Addr]addrs.Checkable{},
		unexpanded:     map[instancedeps.Addr]planned.Expansion{},
		unchecked:      map[instancedeps.Addr]uncheckedValue{},
		fixed:          map[instancedeps.Addr]bool{},
		inLoop:         map[instancedeps.Addr]instancedeps.Need{},
	}
	a.shared.LacksKeys = func(addr instancedeps.Addr) bool {
		_, lacks := a.Unexpanded(addr)
		return lacks
	}
	return a
}

// setNeeds replaces the needs of a node, which it may have from an earlier view.
func (a *Analysis) setNeeds(addr instancedeps.Addr, set *provenance.Set) {
	delete(a.inLoop, addr)
	a.Node(addr).Needs = nil
	a.addNeeds(addr, set)
}

// addNeeds gives a node those sources of a set that it does not need yet.
func (a *Analysis) addNeeds(addr instancedeps.Addr, set *provenance.Set) {
	node := a.Node(addr)
	has := map[instancedeps.Addr]bool{addr: true}
	for _, need := range node.Needs {
		has[need.On] = true
	}
	for _, need := range a.withoutMarkers(addr, a.needsOf(addr, set)) {
		if !has[need.On] {
			node.Needs = append(node.Needs, need)
		}
	}
}

// needsOf lists a set for a node. A selection and package demand go by single needs, and get no Common node.
func (a *Analysis) needsOf(addr instancedeps.Addr, set *provenance.Set) []instancedeps.Need {
	if addr.Kind != instancedeps.Instance || a.view != nil || a.ValuesLoop || a.MayLeaveOut() {
		return a.shared.Needs(set)
	}
	return a.shared.NeedsInCommon(set, func(needs []instancedeps.Need) instancedeps.Addr {
		common := instancedeps.Addr{Kind: instancedeps.Common, Name: fmt.Sprintf("(common needs %d)", len(a.Table.Nodes))}
		a.Node(common).Needs = needs
		return common
	})
}

// ifUnknown returns the set of a group if its keys are unknown. Everything in
// such a group needs it, and so shares its blockers.
func (a *Analysis) ifUnknown(group instancedeps.Addr) *provenance.Set {
	if !a.KeysUnknown(group) {
		return nil
	}
	return provenance.Of(group, nil).As(instancedeps.Order)
}

// widened returns the set as it is, or else all that stock has its owner wait for:
// in its place in the mode PerResource, and beside it where the set is unbounded.
func (a *Analysis) widened(set *provenance.Set, inStock func() []instancedeps.Addr) *provenance.Set {
	if a.Table.Mode == instancedeps.PerResource {
		set = nil
	} else if !set.IsUnbounded() {
		return set
	}
	return provenance.Union(set, provenance.OfAll(inStock()).As(instancedeps.Order))
}

// Finish marks as Guarded each value whose validations or preconditions did not
// pass in the plan, and so must be waited for in the apply.
func (a *Analysis) Finish(passed func(addrs.Checkable) bool) {
	for addr, checkable := range a.guards {
		node := a.Table.Nodes[addr]
		node.Guarded = node.Guarded || !passed(checkable)
	}
}
