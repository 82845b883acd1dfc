// Package planned holds what one plan walk has found out so far: the table, the
// outcome of each instance, and what keeps an instance from being planned.
//
// Package terraform fills it in as the walk goes. The packages analysis, cascade,
// selection and records apply their rules to it, and so need to know nothing of
// graphs, vertices or providers. They rely on one promise from the walk: when an
// instance is planned, every instance that it needs has its [Outcome].
//
// Nothing here is safe for concurrent use, except where a method says so. The walk
// holds one mutex around it all, and never during a provider's call.
package planned

import (
	"maps"
	"sync"

	"github.com/hashicorp/hcl/v2"

	"github.com/hashicorp/terraform/internal/addrs"
	"github.com/hashicorp/terraform/internal/configs"
	"github.com/hashicorp/terraform/internal/instancedeps"
	"github.com/hashicorp/terraform/internal/instancedeps/schedule"
	"github.com/hashicorp/terraform/internal/plans"
	"github.com/hashicorp/terraform/internal/states"
	"github.com/hashicorp/terraform/internal/tfdiags"
)

// Options are those options of a plan that the rules go by.
type Options struct {
	Mode plans.Mode
	// PreDestroyRefresh is set for the walk that refreshes before a destroy is planned.
	PreDestroyRefresh bool
	SkipRefresh       bool
	DeferralAllowed   bool
	KeepGoing         bool
	// Selective is set when there are targets or exclusions, or failures may be left out.
	Selective bool
}

// Destroying reports whether the walk plans the deletes of a destroy.
func (o Options) Destroying() bool { return o.Mode == plans.DestroyMode }

// PlansChanges reports whether the walk plans creates and updates, and does not only refresh.
func (o Options) PlansChanges() bool { return o.Mode == plans.NormalMode && !o.PreDestroyRefresh }

// MayLeaveOut reports whether the plan may go on without some of its instances.
func (o Options) MayLeaveOut() bool { return o.Selective || o.DeferralAllowed }

// AsExcluded reports whether a node with these blockers is treated as an excluded one.
func (o Options) AsExcluded(b Blockers) bool { return b.Excluded || (b.Failed && o.KeepGoing) }

// Facts is what one walk knows.
type Facts struct {
	Options
	Config *configs.Config
	// Input is the state that the walk starts from, after moves. It is never changed.
	Input *states.State
	Table *instancedeps.Table
	// Entries parses the addresses in records, each only once.
	Entries instancedeps.Entries

	// Blocks has each resource block that the walk takes in, by Block address, and
	// Graph has stock's edges between them. Both are set when the walk begins.
	Blocks map[instancedeps.Addr]*Block
	Graph  BlockGraph
	// Outcomes has each instance that the walk has reached, by Instance address, and
	// each deposed object, by Object address.
	Outcomes map[instancedeps.Addr]*Outcome
	// Progress has the values of the instances that are planned on demand.
	Progress Progress
	// ValuesLoop is set if named values refer to each other, by way of a module call
	// whose instances feed each other.
	ValuesLoop bool

	blockers map[instancedeps.Addr]Blockers
	// unknown has the *UnknownKeys of each Resource and Call that has them.
	unknown sync.Map
	// pending caches PendingBehind, and warned has the places that have had their warning.
	pending map[Reach]map[instancedeps.Addr]instancedeps.BlockSet
	warned  map[hcl.Range]bool
}

// New returns the facts of a walk that has yet to begin.
func New(config *configs.Config, input *states.State, mode instancedeps.Mode, opts Options) *Facts {
	return &Facts{
		Options: opts, Config: config, Input: input,
		Table:    &instancedeps.Table{Mode: mode, Nodes: map[instancedeps.Addr]*instancedeps.Node{}},
		Blocks:   map[instancedeps.Addr]*Block{},
		Outcomes: map[instancedeps.Addr]*Outcome{},
		blockers: map[instancedeps.Addr]Blockers{},
		pending:  map[Reach]map[instancedeps.Addr]instancedeps.BlockSet{Nearest: {}, AnyDistance: {}},
		warned:   map[hcl.Range]bool{},
	}
}

// Node returns a node of the table, which it adds if need be.
func (f *Facts) Node(addr instancedeps.Addr) *instancedeps.Node {
	if f.Table.Nodes[addr] == nil {
		f.Table.Nodes[addr] = &instancedeps.Node{}
	}
	return f.Table.Nodes[addr]
}

// Block returns a block of the walk, or nil. It is safe for concurrent use.
func (f *Facts) Block(addr addrs.ConfigResource) *Block {
	return f.Blocks[instancedeps.BlockAddr(addr)]
}

// WarnOnce returns a warning about a place in the configuration, unless it has had
// one. All instances of a block would otherwise repeat it.
func (f *Facts) WarnOnce(rng hcl.Range, summary, detail string) (diags tfdiags.Diagnostics) {
	if f.warned[rng] {
		return nil
	}
	f.warned[rng] = true
	return diags.Append(&hcl.Diagnostic{Severity: hcl.DiagWarning, Summary: summary, Detail: detail, Subject: &rng})
}

// Reach says how far [Facts.PendingBehind] looks.
type Reach int

const (
	// Nearest looks behind no managed instance. It is for a data source.
	Nearest Reach = iota
	AnyDistance
)

// PendingBehind returns the blocks with a pending change among what a node
// depends on. The result must not be changed.
func (f *Facts) PendingBehind(addr instancedeps.Addr, reach Reach) instancedeps.BlockSet {
	pending := f.pending[reach]
	schedule.BottomUp(addr, func(addr instancedeps.Addr) ([]instancedeps.Addr, bool) {
		if o := f.Outcomes[addr]; pending[addr] != nil || f.Table.Nodes[addr] == nil || (reach == Nearest && o != nil && o.IsManaged()) {
			return nil, false
		}
		pending[addr] = instancedeps.BlockSet{}
		return f.Table.Nodes[addr].Dependencies(), true
	}, func(addr instancedeps.Addr, dependencies []instancedeps.Addr) {
		for _, dependency := range dependencies {
			if o := f.Outcomes[dependency]; o != nil && o.IsPending() {
				pending[addr].Add(o.Addr.ConfigResource())
			}
			maps.Copy(pending[addr], pending[dependency])
		}
	})
	return pending[addr]
}
