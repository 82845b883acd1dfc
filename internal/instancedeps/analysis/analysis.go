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
// which is when stock would plan it. It has no effect on the run: it reads no file,
// records no function's result and reports no check.
//
// When in doubt it is wide. A reference that it does not understand makes the node
// depend on every block that stock's graph has behind it.
package analysis

import (
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"

	"github.com/hashicorp/terraform/internal/addrs"
	"github.com/hashicorp/terraform/internal/configs"
	"github.com/hashicorp/terraform/internal/instancedeps"
	"github.com/hashicorp/terraform/internal/instancedeps/planned"
	"github.com/hashicorp/terraform/internal/instances"
	"github.com/hashicorp/terraform/internal/lang"
	"github.com/hashicorp/terraform/internal/lang/provenance"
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

	modules map[string]*moduleEnv
	blocks  map[*planned.Block]*block
	// grouped has the groups whose node has its needs. A group gets them on first use.
	grouped map[instancedeps.Addr]bool
	// membersOfBlock has, by Block address, the block's resources and removed instances.
	membersOfBlock map[instancedeps.Addr][]instancedeps.Addr
	// stateGroups has the instances of the input state under each of their groups.
	stateGroups map[instancedeps.Addr][]instancedeps.Addr
	// guards has each Value node with validations or preconditions.
	guards map[instancedeps.Addr]addrs.Checkable
}

func New(facts *planned.Facts, walk Walk) *Analysis {
	return &Analysis{
		Facts: facts, walk: walk,
		functions:      unrecordedFunctions{lang.NewFunctionResultsTable(nil), map[overrideKey]map[string]function.Function{}},
		modules:        map[string]*moduleEnv{},
		blocks:         map[*planned.Block]*block{},
		grouped:        map[instancedeps.Addr]bool{},
		membersOfBlock: map[instancedeps.Addr][]instancedeps.Addr{},
		guards:         map[instancedeps.Addr]addrs.Checkable{},
	}
}

// addNeeds gives a node those sources of a set that it does not need yet.
func (a *Analysis) addNeeds(addr instancedeps.Addr, set *provenance.Set) {
	node := a.Node(addr)
	has := map[instancedeps.Addr]bool{addr: true}
	for _, need := range node.Needs {
		has[need.On] = true
	}
	for _, need := range a.shared.Needs(set) {
		if !has[need.On] {
			node.Needs = append(node.Needs, need)
		}
	}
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

// blockNodes returns, for blocks that have been planned, the nodes for all their instances.
func (a *Analysis) blockNodes(blocks []addrs.ConfigResource) []instancedeps.Addr {
	nodes := instancedeps.BlockAddrs(blocks)
	for i, addr := range nodes {
		if !a.grouped[addr] {
			a.grouped[addr] = true
			members := slices.Concat(a.membersOfBlock[addr], a.UnknownCallsAbove(blocks[i].Module))
			a.addNeeds(addr, provenance.OfAll(members).As(instancedeps.Order))
		}
	}
	return nodes
}

// Finish marks as Guarded each value whose validations or preconditions did not
// pass in the plan, and so must be waited for in the apply.
func (a *Analysis) Finish(passed func(addrs.Checkable) bool) {
	for addr, checkable := range a.guards {
		node := a.Table.Nodes[addr]
		node.Guarded = node.Guarded || !passed(checkable)
	}
}
