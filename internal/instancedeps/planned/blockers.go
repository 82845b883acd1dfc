package planned

import (
	"strings"

	"github.com/hashicorp/terraform/internal/instancedeps"
)

// Blockers says what keeps a node of the table from being planned, in the node
// itself or anywhere upstream. Exclusions, errors and deferrals all spread this way.
type Blockers struct {
	Excluded, Failed bool
	// DeferredBy names the deferrals that the node waits for.
	DeferredBy []string
}

// None reports whether nothing keeps the node from being planned.
func (b Blockers) None() bool { return !b.Excluded && !b.Failed && len(b.DeferredBy) == 0 }

func (b Blockers) String() string {
	switch {
	case b.Excluded:
		return "it is excluded, or depends on what is"
	case b.Failed:
		return "it has an error, or depends on what has"
	case len(b.DeferredBy) > 0:
		return "it is deferred, and waits for " + strings.Join(b.DeferredBy, ", ")
	}
	return "nothing blocks it"
}

// SetBlockers fixes the blockers of an instance, a provider or a group with unknown keys.
func (f *Facts) SetBlockers(addr instancedeps.Addr, b Blockers) { f.blockers[addr] = b }

// IsExcluded reports whether a node is known so far to be excluded.
func (f *Facts) IsExcluded(addr instancedeps.Addr) bool { return f.blockers[addr].Excluded }

// HasFailed reports whether a node is known so far to have an error, or to depend on one.
func (f *Facts) HasFailed(addr instancedeps.Addr) bool { return f.blockers[addr].Failed }

// Blockers returns those of a node whose needs have all been planned.
func (f *Facts) Blockers(addr instancedeps.Addr) Blockers {
	b, ok := f.blockers[addr]
	if !ok && addr.Kind != instancedeps.Instance {
		f.blockers[addr] = Blockers{} // which ends the search if it comes back here
		b = f.Upstream(addr)
		f.blockers[addr] = b
	}
	return b
}

// Upstream returns the blockers that a node inherits from what it needs.
func (f *Facts) Upstream(addr instancedeps.Addr) Blockers {
	if node := f.Table.Nodes[addr]; node != nil && f.MayLeaveOut() {
		return f.BlockersOf(node.Dependencies())
	}
	return Blockers{}
}

// BlockersOf returns the blockers of some nodes together.
func (f *Facts) BlockersOf(nodes []instancedeps.Addr) (b Blockers) {
	for _, node := range nodes {
		if f.MayLeaveOut() {
			up := f.Blockers(node)
			b = Blockers{b.Excluded || up.Excluded, b.Failed || up.Failed, instancedeps.MergeCauses(b.DeferredBy, up.DeferredBy)}
		}
	}
	return b
}
