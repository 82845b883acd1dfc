package cascade

import (
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/hashicorp/terraform/internal/instancedeps"
	"github.com/hashicorp/terraform/internal/instancedeps/planned"
	"github.com/hashicorp/terraform/internal/plans"
	"github.com/hashicorp/terraform/internal/states"
)

// CompareDigest applies replace_on_change, whose value is cty.NilVal if the block
// has no such argument. It touches only the outcome, and so needs no lock.
func (c *Cascades) CompareDigest(o *planned.Outcome, watched cty.Value) {
	switch obj := c.Stored(o); {
	case watched == cty.NilVal:
	case obj == nil:
		o.Adopts = o.Imports // a create stores the digest itself
	case obj.Status == states.ObjectTainted:
	case obj.Record.Digest() == "":
		o.Adopts = true
	case !watched.IsWhollyKnown() || instancedeps.Digest(watched, obj.Record.Digest()) != obj.Record.Digest():
		o.Replacements = append(o.Replacements, instancedeps.Replacement{Addr: o.Addr.String(), Rule: instancedeps.ReplaceOnChange})
	}
}

// Finish lists the replacements and adoptions in the table, once it is known what
// the plan leaves out.
//
// It returns the instances with prevent_destroy that would be left with a debt. The
// plan must fail for those: the debt could never be paid, and would block every later one.
func (c *Cascades) Finish(changes *plans.Changes) (protected []*planned.Outcome) {
	isApplied := func(cause string) bool { return cause != "" && !c.Table.LeavesOut(instancedeps.InstanceNamed(cause)) }
	for _, found := range c.many {
		c.Table.ManyCauses = append(c.Table.ManyCauses, slices.DeleteFunc(slices.Clone(found.instances), func(cause string) bool { return !isApplied(cause) }))
	}
	for addr, o := range c.Outcomes {
		leftOut := c.Table.LeavesOut(addr)
		if o.Adopts && !leftOut && o.Change != nil && (o.Change.Action == plans.NoOp || o.Change.Action == plans.Update) {
			c.Table.Adoptions = append(c.Table.Adoptions, addr.Name)
		}
		for _, r := range o.Replacements {
			// If its import is left out, the instance has no object that could owe anything.
			owes := leftOut && !o.Imports && !r.FromEarlierRun && isApplied(r.Cause) && (r.Many == 0 || len(c.Table.ManyCauses[r.Many-1]) > 0)
			if owes && o.Config.Managed.PreventDestroy {
				protected = append(protected, o)
				break
			}
			if owes || (!leftOut && o.Change != nil && o.Change.Action.IsReplace()) {
				c.Table.Replacements = append(c.Table.Replacements, r)
			}
		}
	}
	for _, change := range changes.Resources {
		if o := c.Outcomes[instancedeps.InstanceAddr(change.Addr)]; o != nil && len(o.Replacements) > 0 && change.Action.IsReplace() {
			change.ActionReason = plans.ResourceInstanceReplaceByTriggers
		}
	}
	return protected
}
