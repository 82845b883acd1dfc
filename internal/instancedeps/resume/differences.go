package resume

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/hashicorp/terraform/internal/addrs"
	"github.com/hashicorp/terraform/internal/instancedeps"
	"github.com/hashicorp/terraform/internal/plans"
	"github.com/hashicorp/terraform/internal/plans/objchange"
	"github.com/hashicorp/terraform/internal/states"
)

// Differences describes each way in which a new plan goes beyond the approved one, or
// drops a part of it. It names addresses and attributes, and never a value.
//
// state is what the new plan started from, after moves. finished has the instances
// whose change the walk has dropped on the word of [Approved.Finished].
func (a *Approved) Differences(rest *plans.Plan, state *states.State, finished []instancedeps.Addr) ([]string, error) {
	changes, err := rest.Changes.Decode(a.schemas)
	if err != nil {
		return nil, err
	}
	var lines []string
	var remade []instancedeps.Addr
	planned := map[instancedeps.Addr]bool{}
	for _, now := range changes.Resources {
		object := instancedeps.ObjectAddr(now.Addr, now.DeposedKey)
		if planned[object] = true; now.Addr.Resource.Resource.Mode != addrs.ManagedResourceMode {
			continue // what a data source gives is seen in those that read it
		}
		if difference := a.difference(now, state); difference != "" {
			lines = append(lines, object.Name+" "+difference)
		} else if now.Action.IsReplace() && !a.untouched(a.of(now.Addr), now, state) {
			remade = append(remade, instancedeps.InstanceAddr(now.Addr))
		}
	}
	for object, approved := range a.changes {
		// An object that has vanished needs no delete.
		isDone := approved.Action == plans.NoOp || (approved.After.IsNull() && rest.PriorState.Object(approved.Addr, approved.DeposedKey) == nil)
		if !planned[object] && !isDone && approved.Addr.Resource.Resource.Mode == addrs.ManagedResourceMode {
			lines = append(lines, fmt.Sprintf("%s was to be %s, and is no longer in the plan", object, verb(approved.Action)))
		}
	}
	// A failed create has no finished dependents. This object was tainted afterwards.
	onTop := instancedeps.Closure(rest.InstanceDeps.Graph().Dependents, remade...)
	for _, addr := range finished {
		if onTop.Has(addr) {
			lines = append(lines, fmt.Sprintf("%s is finished, and would change again with %s", addr, onTop.Origin(addr)))
		}
	}
	for _, now := range changes.Outputs {
		if now.Addr.Module.IsRoot() && now.Action != plans.NoOp && !fitsOutput(a.outputs[now.Addr.OutputValue.Name], now) {
			lines = append(lines, now.Addr.String()+" would get another value")
		}
	}
	if rest.UIMode == plans.RefreshOnlyMode && rest.Applyable {
		lines = append(lines, "the refresh has more to record, and a refresh-only plan has no parts to resume")
	}
	return lines, nil
}

func fitsOutput(approved, now *plans.OutputChange) bool {
	if approved == nil {
		return false
	}
	was, _ := approved.After.UnmarkDeep()
	is, _ := now.After.UnmarkDeep()
	return fitsStored(was, is)
}

// difference completes a sentence about a managed object, or is empty if its change is approved.
func (a *Approved) difference(now *plans.ResourceInstanceChange, state *states.State) string {
	approved, obj := a.changes[instancedeps.ObjectAddr(now.Addr, now.DeposedKey)], state.Object(now.Addr, now.DeposedKey)
	tainted := obj != nil && obj.Status == states.ObjectTainted
	if current := a.of(now.Addr); approved == nil && now.DeposedKey != addrs.NotDeposed && current != nil {
		// The apply has deposed it: the old object of a replacement, or a failed create.
		if (current.Action.IsReplace() && a.untouched(current, now, state)) || (tainted && creates(current)) {
			return ""
		}
	}
	switch {
	case now.Importing != nil && (approved == nil || approved.Importing == nil):
		return "would be imported, which the saved plan does not have"
	case !now.PrevRunAddr.Equal(now.Addr) && (approved == nil || !approved.PrevRunAddr.Equal(now.PrevRunAddr)):
		return "would be moved, which the saved plan does not have"
	case now.Action == plans.NoOp && (approved == nil || approved.Action == plans.NoOp):
		return ""
	case approved == nil || approved.Action == plans.NoOp:
		return fmt.Sprintf("would be %s, which the saved plan does not have", verb(now.Action))
	case now.Action == plans.NoOp:
		if approved.After.IsNull() || (a.untouched(approved, now, state) && len(a.misfits(approved, now)) > 0) {
			return fmt.Sprintf("was to be %s, and would now stay as it is", verb(approved.Action))
		}
		return ""
	case creates(now) && creates(approved) && (now.Action == plans.Create || tainted):
	case verb(now.Action) != verb(approved.Action):
		return fmt.Sprintf("was to be %s, and would now be %s", verb(approved.Action), verb(now.Action))
	case now.Action != plans.Update && !a.untouched(approved, now, state):
		return fmt.Sprintf("has changed since it was approved to be %s", verb(now.Action))
	}
	if names := a.misfits(approved, now); len(names) > 0 {
		return fmt.Sprintf("would be %s with other values than were approved: %s", verb(now.Action), strings.Join(names, ", "))
	}
	if names := movedOn(approved, now); now.Action == plans.Update && len(names) > 0 {
		return "would be updated from other values than were approved: " + strings.Join(names, ", ")
	}
	return ""
}

func creates(change *plans.ResourceInstanceChange) bool {
	return change.Action == plans.Create || change.Action.IsReplace()
}

// misfits names the attributes in which a new result is not the approved one. It
// is the test that the apply makes of every change.
func (a *Approved) misfits(approved, now *plans.ResourceInstanceChange) (names []string) {
	was, _ := approved.After.UnmarkDeep()
	is, _ := now.After.UnmarkDeep()
	for _, err := range objchange.AssertObjectCompatible(a.schemaOf(approved).Body, was, is) {
		name := "the object"
		if at, ok := errors.AsType[cty.PathError](err); ok && len(at.Path) > 0 {
			if step, ok := at.Path[0].(cty.GetAttrStep); ok {
				name = step.Name
			}
		}
		names = append(names, name)
	}
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

// movedOn names the attributes that an update sets, and whose old value is not the approved one.
func movedOn(approved, now *plans.ResourceInstanceChange) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(now.Before.Type().AttributeTypes())), func(name string) bool {
		is, wanted := attribute(now.Before, name), attribute(now.After, name)
		return !wanted.IsWhollyKnown() || wanted.RawEquals(is) || is.RawEquals(attribute(approved.Before, name))
	})
}

func verb(action plans.Action) string {
	switch action {
	case plans.Create:
		return "created"
	case plans.Update:
		return "updated"
	case plans.Delete:
		return "destroyed"
	case plans.Forget:
		return "forgotten"
	}
	return "replaced"
}
