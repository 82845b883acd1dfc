package destroyguard

import (
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/terraform/internal/addrs"
	"github.com/hashicorp/terraform/internal/instancedeps"
	"github.com/hashicorp/terraform/internal/plans"
)

// destroyed has a change for each instance that loses an object, by address.
type destroyed map[string]*plans.ResourceInstanceChangeSrc

// add prefers the change to an instance's current object.
func (d destroyed) add(change *plans.ResourceInstanceChangeSrc) {
	if addr := change.Addr.String(); d[addr] == nil || change.DeposedKey == addrs.NotDeposed {
		d[addr] = change
	}
}

var deleteReasons = map[plans.ResourceInstanceChangeActionReason]string{
	plans.ResourceInstanceDeleteBecauseNoResourceConfig: "its block is not in the configuration",
	plans.ResourceInstanceDeleteBecauseNoModule:         "its module instance is not in the configuration",
	plans.ResourceInstanceDeleteBecauseNoMoveTarget:     "it is moved to an address that is not in the configuration",
	plans.ResourceInstanceDeleteBecauseWrongRepetition:  "count or for_each was added or removed",
	plans.ResourceInstanceDeleteBecauseCountIndex:       "its index is out of range for count",
	plans.ResourceInstanceDeleteBecauseEachKey:          "its key is not in for_each",
}

// describe lists the replacements under their first causes, and then the deletes.
func (d destroyed) describe(plan *plans.Plan) string {
	var out strings.Builder
	var deletes []string
	trace := plan.Causes().Trace()
	traced := trace.Replaced()
	for _, change := range slices.SortedFunc(maps.Values(d), func(a, b *plans.ResourceInstanceChangeSrc) int { return instancedeps.CompareInstances(a.Addr, b.Addr) }) {
		switch reason := deleteReasons[change.ActionReason]; {
		case traced[change.Addr.String()]:
		case change.Action != plans.Delete:
			deletes = append(deletes, change.Addr.String()+" (replaced)")
		case change.DeposedKey != addrs.NotDeposed:
			deletes = append(deletes, change.Addr.String()+" (a deposed object)")
		case reason != "":
			deletes = append(deletes, change.Addr.String()+" ("+reason+")")
		default:
			deletes = append(deletes, change.Addr.String())
		}
	}
	if groups := trace.Groups(func(addr string) bool { return d[addr] != nil }); len(groups) > 0 {
		out.WriteString("Replaced, by first cause:\n" + instancedeps.DescribeGroups(groups))
	}
	if len(deletes) > 0 {
		out.WriteString("Deleted:\n  - " + strings.Join(instancedeps.ByBlock(deletes), "\n  - ") + "\n")
	}
	return out.String()
}
