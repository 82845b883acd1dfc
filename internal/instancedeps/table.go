package instancedeps

import (
	"cmp"
	"slices"

	"github.com/hashicorp/terraform/internal/addrs"
)

// Mode says how finely a run tracks dependencies.
type Mode string

const (
	// Off is stock Terraform: no table, and none of the options that need one.
	Off Mode = ""
	// PerResource keeps stock's whole-resource dependencies.
	PerResource Mode = "resource"
	// PerInstance tracks each instance.
	PerInstance Mode = "instance"
)

// Role says how a dependency reaches its dependent. Roles are ordered from the
// strongest claim to the weakest, and a path has the weakest role on it.
type Role uint8

const (
	// Argument: a value of the dependency reaches the dependent's arguments.
	Argument Role = iota
	// Doubt: one may, but the analysis cannot tell which of several.
	Doubt
	// Order: the dependency comes first, though no argument takes its value.
	Order
	// Presence: only the dependency's key is read, as in for_each = a. The
	// analysis resolves this into Order, so a table has none.
	Presence
	// Shape: only a question about a collection is asked, such as its length.
	// The analysis resolves this into Order or into nothing, so a table has none.
	Shape
	// ThisRun: the dependency's pending change can decide the dependent's value,
	// though no value of it arrives there. It gives a type or a mark, settles a
	// try, or is dropped by a filter. It orders, skips and selects as Order
	// does. Once applied it decides nothing more, so it is never recorded in the
	// state, and it never causes a replacement.
	ThisRun
	// After: the dependent waits, as in stock, but is neither skipped nor
	// selected on the dependency's account. It is no edge of [Table.Graph].
	After
)

// Need is one dependency of a node.
type Need struct {
	On   Addr
	Role Role
	// Trail is nil where no expression is behind the need: for the members of
	// a group, for a provider, and in the mode PerResource.
	Trail *Trail
}

// Hop is one step between a dependent and its dependency.
type Hop struct {
	// Text is the reference as written, without keys ("local.ids"), or the
	// construct that widened ("join", "depends_on").
	Text string
	// Widened is empty for a reference.
	Widened Widening
	File    string
	Line    int
}

// Widening is a reason for depending on more than single instances.
type Widening string

const (
	ByFunction   Widening = "function"    // Text names a function that reads its whole argument
	ByUnknownKey Widening = "unknown-key" // a key, condition or filter is not known at plan time
	BySecretKey  Widening = "secret-key"  // one is sensitive or ephemeral
	ByUnknown    Widening = "unknown"     // a collection is unknown as a whole at plan time
	ByPending    Widening = "pending"     // see the role ThisRun
	ByLength     Widening = "length"      // the length is read, and no instance
	ByDependsOn  Widening = "depends_on"  // the user asked for a barrier
	ByExpression Widening = "expression"  // an operator or template, or syntax that is not understood
)

// Trail is an immutable list of hops, shared between needs. The reference in
// the dependent's own block comes first in [Trail.Hops].
type Trail struct {
	Before *Trail
	Hop    Hop
}

// Hops lists the trail from the dependent to the dependency.
func (t *Trail) Hops() []Hop {
	if t == nil {
		return nil
	}
	return append(t.Before.Hops(), t.Hop)
}

// Node is what a plan knows of one address.
type Node struct {
	// Needs has each address once. A group needs its members.
	Needs []Need
	// Instance is the parsed address of an Instance node.
	Instance addrs.AbsResourceInstance
	// Removed marks an instance that is in the state but not the configuration.
	Removed bool
	// Late marks a removed instance that falls under create_before_destroy, and so
	// is destroyed after the creates.
	Late bool
	// KeepsOld marks a create-first replacement that a targeted plan takes only as a
	// dependency, and whose old object something left out still uses. As in stock,
	// the apply leaves that object deposed, for a later plan to destroy.
	KeepsOld bool
	// LeftOut marks what the plan leaves out: an instance that is untargeted,
	// excluded or deferred, and whatever else would read a change of one.
	LeftOut bool
	// Unknown marks a Resource or Call whose keys are not known. Its members
	// are those found in the state.
	Unknown bool
	// Guarded marks a Value with a validation or precondition whose result at
	// apply time the plan cannot vouch for.
	Guarded bool
	// Retains lists the blocks that an update of this instance may go on
	// using though the configuration names them no more: those behind ignored
	// and write-only arguments, and behind provisioners.
	Retains []Addr
}

// Dependencies lists what the node needs, without the role After.
func (n *Node) Dependencies() []Addr {
	var list []Addr
	for _, need := range n.Needs {
		if need.Role != After {
			list = append(list, need.On)
		}
	}
	return list
}

// Table is what a plan carries to its apply, and to the commands that show it.
// Nothing in it derives from a sensitive or ephemeral value.
type Table struct {
	Mode  Mode
	Nodes map[Addr]*Node

	Request Request
	// Selective is set when a selection was in force, or a failure is left out. Targeted is set when that
	// included targets, and then Walked lists the Block addresses that the
	// plan's graph was cut down to, which may be none.
	Selective bool
	Targeted  bool
	Walked    []Addr

	// OutputReads is set for a destroy, whose table has no nodes. It has, for each
	// root output, the managed Instance and Resource addresses that the output reads.
	OutputReads map[string][]Addr `json:",omitempty"`

	// Unlisted has, by the name of each block in a knot, the blocks of that knot which
	// stock's list of dependencies must leave out. The block itself is one.
	Unlisted map[string][]Addr `json:",omitempty"`

	// Relinked is set for a selective destroy. It has what the refresh proved of each object
	// that is left out, and whose record in the plan's state is therefore the older one.
	Relinked map[string][]Addr `json:",omitempty"`

	Causes Causes `json:",omitempty"`

	// The lists below are sorted by address.
	Additions    []Addition
	HeldBack     []HeldBack `json:",omitempty"`
	Deferrals    []Deferral
	Replacements []Replacement
	// ManyCauses has the lists that [Replacement.Many] names. They are not sorted.
	ManyCauses [][]string `json:",omitempty"`
	// Adoptions are instances that will start to track replace_on_change.
	// They make a plan applyable even when it changes nothing else.
	Adoptions []string
	Rolls     []Roll    `json:",omitempty"`
	Failures  []Failure `json:",omitempty"`
}

// Addition is an instance with a change that a targeted plan takes though no
// target names it.
type Addition struct {
	Addr   string
	Reason Reason
	Other  string
}

// Reason completes the sentence "Addr is ... Other".
type Reason string

const (
	NeededBy  Reason = "needed by"
	DependsOn Reason = "depends on"
	RelatedTo Reason = "related to"
)

// HeldBack is an instance, or a group with unknown keys, whose change an exclusion keeps out of the plan.
type HeldBack struct {
	Addr   string
	Reason Hold
	// Because is the address that it is held back for, which may be its own.
	Because string
	// Warned is set if a warning of the plan names it.
	Warned bool `json:",omitempty"`
}

// Hold says why a change is held back. The plan's JSON has these words.
type Hold string

const (
	HeldExcluded  Hold = "excluded"   // -exclude names it
	HeldProtected Hold = "protected"  // -exclude-protected keeps it
	HeldDependsOn Hold = "depends_on" // it depends on what is held back
	HeldUsedBy    Hold = "used_by"    // an object that is held back still uses it
)

// Deferral is an instance, resource or module call that a later plan must take up.
type Deferral struct {
	// Addr ends in [*] when the keys are unknown.
	Addr   string
	Reason DeferralReason
	// Because lists the addresses behind the unknown value or, for the
	// downstream, the deferrals it waits for.
	Because []string
	// File and Line locate the argument, where there is one.
	File string
	Line int
}

// DeferralReason says why something is deferred. The plan's JSON has these words.
type DeferralReason string

const (
	DeferredForCount      DeferralReason = "count"      // its count is unknown
	DeferredForEach       DeferralReason = "for_each"   // its for_each is unknown
	DeferredForImport     DeferralReason = "import"     // an import block that may name it is unknown
	DeferredForProvider   DeferralReason = "provider"   // its provider's configuration is unknown
	DeferredByProvider    DeferralReason = "resource"   // its provider asked to defer it
	DeferredForDependency DeferralReason = "dependency" // it waits for another deferral
)

// Rule is a lifecycle argument that causes replacements.
type Rule string

const (
	ReplaceTriggeredBy Rule = "replace_triggered_by"
	ReplaceOnChange    Rule = "replace_on_change"
	ReplaceDependents  Rule = "replace_dependents"
)

// Replacement says that a rule has an instance replaced. An instance has one for
// each cause. When the plan leaves the instance out, applying the cause leaves a
// [Debt] on it instead.
type Replacement struct {
	Addr string
	Rule Rule
	// Cause is the instance that set the rule off; empty for ReplaceOnChange.
	Cause string
	// Many is set where more than MaxCauses instances of one resource set the rule
	// off. Cause is then the resource, and Table.ManyCauses[Many-1] has the instances.
	// N instances that watch M others thus take N + M entries.
	Many int `json:",omitempty"`
	// FromEarlierRun is set when the cause was applied by an earlier run.
	FromEarlierRun bool
}

// Graph returns the table's dependencies, without the role After.
func (t *Table) Graph() *Graph {
	g := NewGraph()
	for addr, node := range t.Nodes {
		for _, dependency := range node.Dependencies() {
			g.Connect(addr, dependency)
		}
	}
	return g
}

// Needed returns the instances, providers, outputs and checks that the plan takes,
// and all that they need.
func (t *Table) Needed() Reached {
	var taken []Addr
	for addr, node := range t.Nodes {
		if !node.LeftOut && !addr.IsGroup() && addr.Kind != Value {
			taken = append(taken, addr)
		}
	}
	return Closure(t.Graph().Dependencies, taken...)
}

// LeavesOut reports whether the plan leaves the address out.
func (t *Table) LeavesOut(addr Addr) bool {
	node := t.Nodes[addr]
	return node != nil && node.LeftOut
}

// Sort puts the table's lists in order, so that a plan is the same on every run.
func (t *Table) Sort() {
	slices.Sort(t.Adoptions)
	slices.SortFunc(t.Rolls, func(a, b Roll) int { return cmp.Compare(a.Block, b.Block) })
	slices.SortFunc(t.Failures, func(a, b Failure) int { return a.Addr.Compare(b.Addr) })
	slices.SortFunc(t.Walked, Addr.Compare)
	slices.SortFunc(t.Additions, func(a, b Addition) int { return cmp.Compare(a.Addr, b.Addr) })
	slices.SortFunc(t.HeldBack, func(a, b HeldBack) int { return CompareNames(a.Addr, b.Addr) })
	slices.SortFunc(t.Deferrals, func(a, b Deferral) int { return cmp.Compare(a.Addr, b.Addr) })
	slices.SortFunc(t.Replacements, func(a, b Replacement) int {
		return cmp.Or(cmp.Compare(a.Addr, b.Addr), cmp.Compare(a.Rule, b.Rule), cmp.Compare(a.Cause, b.Cause))
	})
}
