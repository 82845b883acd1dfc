// Package resume says what remains of a saved plan whose apply was cut short.
//
// The state has no journal. The rest is planned anew from the saved configuration
// and variables, and [Approved] is asked twice. During the walk it says which
// replacements are still due and which instances are finished, since neither can be
// told from the configuration: -replace is not in it, and a timestamp() never settles.
// After the walk it names every change that the saved plan did not have.
//
// A new plan in which it finds no such difference does nothing that was not approved.
package resume

import (
	"github.com/zclconf/go-cty/cty"

	"github.com/hashicorp/terraform/internal/addrs"
	"github.com/hashicorp/terraform/internal/instancedeps"
	"github.com/hashicorp/terraform/internal/instancedeps/planned"
	"github.com/hashicorp/terraform/internal/plans"
	"github.com/hashicorp/terraform/internal/plans/objchange"
	"github.com/hashicorp/terraform/internal/providers"
	"github.com/hashicorp/terraform/internal/schemarepo"
	"github.com/hashicorp/terraform/internal/states"
)

// Approved is a saved plan. It is safe for concurrent use, and nil approves nothing.
type Approved struct {
	plan    *plans.Plan
	schemas *schemarepo.Schemas
	// changes is by Object address, and outputs by name.
	changes map[instancedeps.Addr]*plans.ResourceInstanceChange
	outputs map[string]*plans.OutputChange
}

func New(plan *plans.Plan, schemas *schemarepo.Schemas) (*Approved, error) {
	changes, err := plan.Changes.Decode(schemas)
	if err != nil {
		return nil, err
	}
	a := &Approved{plan: plan, schemas: schemas, changes: map[instancedeps.Addr]*plans.ResourceInstanceChange{}, outputs: map[string]*plans.OutputChange{}}
	for _, change := range changes.Resources {
		a.changes[instancedeps.ObjectAddr(change.Addr, change.DeposedKey)] = change
	}
	for _, change := range changes.Outputs {
		if change.Addr.Module.IsRoot() {
			a.outputs[change.Addr.OutputValue.Name] = change
		}
	}
	return a, nil
}

// of returns the approved change of an instance's current object, or nil.
func (a *Approved) of(addr addrs.AbsResourceInstance) *plans.ResourceInstanceChange {
	if a == nil {
		return nil
	}
	return a.changes[instancedeps.ObjectAddr(addr, addrs.NotDeposed)]
}

func (a *Approved) schemaOf(change *plans.ResourceInstanceChange) providers.Schema {
	resource := change.Addr.Resource.Resource
	return a.schemas.ResourceTypeConfig(change.ProviderAddr.Provider, resource.Mode, resource.Type)
}

// isOld reports whether a stored object is the one that an approved change starts
// from, as the saved plan found it before its refresh or after.
func (a *Approved) isOld(approved *plans.ResourceInstanceChange, obj *states.ResourceInstanceObjectSrc) bool {
	schema := a.schemaOf(approved)
	stored, ok := obj.CurrentValue(schema)
	if !ok {
		return false
	}
	unrefreshed, ok := a.plan.PrevRunState.Object(approved.Addr, approved.DeposedKey).CurrentValue(schema)
	return same(stored, approved.Before) || (ok && same(stored, unrefreshed))
}

// untouched is isOld, or the same of the object as the new plan has refreshed it.
func (a *Approved) untouched(approved, now *plans.ResourceInstanceChange, state *states.State) bool {
	return same(now.Before, approved.Before) || a.isOld(approved, state.Object(now.Addr, now.DeposedKey))
}

// StillReplaces reports whether an instance has an approved replacement that has not begun.
func (a *Approved) StillReplaces(addr addrs.AbsResourceInstance, state *states.State) bool {
	approved := a.of(addr)
	return approved != nil && approved.Action.IsReplace() && (a.isOld(approved, state.Object(addr, addrs.NotDeposed)) || (approved.Importing != nil && state.Object(addr, addrs.NotDeposed) == nil))
}

// keepsOld is [instancedeps.Node.KeepsOld] in the saved plan.
func (a *Approved) keepsOld(addr addrs.AbsResourceInstance) bool {
	node := a.plan.InstanceDeps.Nodes[instancedeps.InstanceAddr(addr)]
	return node != nil && node.KeepsOld
}

// KeepsDeposed reports whether an object is one that the saved plan was to leave deposed.
func (a *Approved) KeepsDeposed(addr addrs.AbsResourceInstance, key addrs.DeposedKey, state *states.State) bool {
	return a != nil && key != addrs.NotDeposed && a.keepsOld(addr) && a.changes[instancedeps.ObjectAddr(addr, key)] == nil && a.isOld(a.of(addr), state.Object(addr, key))
}

// DeposedSince lists the objects in a state that the apply has deposed: the old ones of
// replacements, and failed creates.
func (a *Approved) DeposedSince(state *states.State) map[instancedeps.Addr]bool {
	objects := map[instancedeps.Addr]bool{}
	if a == nil {
		return objects
	}
	for stored := range state.Objects() {
		if current := a.of(stored.Addr); stored.Deposed != addrs.NotDeposed && current != nil && creates(current) && a.plan.PriorState.Object(stored.Addr, stored.Deposed) == nil {
			objects[instancedeps.ObjectAddr(stored.Addr, stored.Deposed)] = true
		}
	}
	return objects
}

// KeepOldObjects has a new plan leave deposed just what the saved one would. A
// failed create, which nothing uses, is not among that.
func (a *Approved) KeepOldObjects(table *instancedeps.Table, state *states.State) {
	if a == nil {
		return
	}
	for addr, node := range table.Nodes {
		node.KeepsOld = addr.Kind == instancedeps.Instance && a.keepsOld(node.Instance) && a.StillReplaces(node.Instance, state)
	}
}

// Finished reports whether an instance's approved change has been made, though the
// walk has just planned another. state is the one that the walk started from.
func (a *Approved) Finished(o *planned.Outcome, state *states.State) bool {
	approved, now, obj := a.of(o.Addr), o.Change, state.Object(o.Addr, addrs.NotDeposed)
	switch {
	case approved == nil || now == nil || obj == nil || !o.IsManaged():
		return false
	case approved.Action == plans.NoOp || approved.After.IsNull() || (now.Action != plans.Update && !now.Action.IsReplace()):
		return false
	case obj.Status == states.ObjectTainted || len(obj.Record.Owed()) > 0 || a.untouched(approved, now, state):
		return false
	}
	// Where the saved plan knew no value, any would fit. The new plan must then not know better.
	for name := range approved.After.Type().AttributeTypes() {
		was, is, wanted := attribute(approved.After, name), attribute(now.Before, name), attribute(now.After, name)
		if !fitsStored(was, is) || (!was.IsWhollyKnown() && !fitsStored(wanted, is)) {
			return false
		}
	}
	return true
}

func attribute(object cty.Value, name string) cty.Value {
	object, _ = object.UnmarkDeep()
	if object.IsNull() {
		return cty.NullVal(cty.DynamicPseudoType)
	}
	return object.GetAttr(name)
}

func same(a, b cty.Value) bool {
	a, _ = a.UnmarkDeep()
	b, _ = b.UnmarkDeep()
	return a.RawEquals(b)
}

// fitsStored reports whether a stored value is a planned one. Many providers store
// a zero or an empty collection where they planned null, or the reverse.
func fitsStored(planned, stored cty.Value) bool {
	return len(objchange.AssertValueCompatible(planned, stored)) == 0 || len(objchange.AssertValueCompatible(emptyAsNull(planned), emptyAsNull(stored))) == 0
}

func emptyAsNull(val cty.Value) cty.Value {
	val, _ = cty.Transform(val, func(_ cty.Path, part cty.Value) (cty.Value, error) { // which returns no error
		isZero := part.RawEquals(cty.StringVal("")) || part.RawEquals(cty.Zero) || part.RawEquals(cty.False)
		if isZero || (part.IsKnown() && !part.IsNull() && part.Type().IsCollectionType() && part.LengthInt() == 0) {
			return cty.NullVal(part.Type()), nil
		}
		return part, nil
	})
	return val
}
