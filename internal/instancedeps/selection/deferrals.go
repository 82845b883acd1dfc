package selection

import (
	"github.com/zclconf/go-cty/cty"

	"github.com/hashicorp/terraform/internal/addrs"
	"github.com/hashicorp/terraform/internal/instancedeps"
	"github.com/hashicorp/terraform/internal/instancedeps/planned"
	"github.com/hashicorp/terraform/internal/plans/deferring"
)

// ReportDeferrals lists the selected deferrals in the table. It also hands them to
// upstream's tracker, from which the plan takes its deferred changes.
func (s *Selection) ReportDeferrals(c *Choice, tracker *deferring.Deferred) {
	// An instance is reported once, by its current object if that is deferred.
	deferred := map[instancedeps.Addr]*planned.Outcome{}
	for _, o := range s.Outcomes {
		if addr := instancedeps.InstanceAddr(o.Addr); o.Deferral != nil && c.Selects(addr) && (deferred[addr] == nil || o.Deposed == addrs.NotDeposed) {
			deferred[addr] = o
		}
	}
	for _, o := range deferred {
		s.Table.Deferrals = append(s.Table.Deferrals, *o.Deferral)
		switch d := o.DeferredChange; {
		case d == nil || d.Change == nil:
		case o.Mode() == addrs.DataResourceMode:
			tracker.ReportDataSourceInstanceDeferred(o.Addr, d.DeferredReason, d.Change)
		default:
			tracker.ReportResourceInstanceDeferred(o.Addr, d.DeferredReason, d.Change)
		}
	}
	for group, keys := range s.UnknownGroups() {
		if keys.Deferral == nil || !c.Selects(group) {
			continue
		}
		s.Table.Deferrals = append(s.Table.Deferrals, *keys.Deferral)
		for _, block := range s.Blocks {
			if partial, ok := keys.Partial(block.Addr); ok && block.Schema != nil {
				reportExpansion(tracker, partial, block)
			}
		}
	}
}

// reportExpansion reports the instances of a block whose keys are unknown, as one
// change in which every attribute is unknown.
func reportExpansion(tracker *deferring.Deferred, partial addrs.PartialExpandedResource, block *planned.Block) {
	unknown := map[string]cty.Value{}
	for name, ty := range block.Schema.Body.ImpliedType().AttributeTypes() {
		unknown[name] = cty.UnknownVal(ty)
	}
	o := &planned.Outcome{Addr: partial.UnknownResourceInstance(), Provider: block.Provider}
	switch change := o.UnplannedChange(cty.NilVal, cty.ObjectVal(unknown)); o.Mode() {
	case addrs.ManagedResourceMode:
		tracker.ReportResourceExpansionDeferred(partial, change)
	case addrs.DataResourceMode:
		tracker.ReportDataSourceExpansionDeferred(partial, change)
	default:
		tracker.ReportEphemeralResourceExpansionDeferred(partial)
	}
}
