package planned

import (
	"github.com/zclconf/go-cty/cty"

	"github.com/hashicorp/terraform/internal/addrs"
	"github.com/hashicorp/terraform/internal/configs"
	"github.com/hashicorp/terraform/internal/instancedeps"
	"github.com/hashicorp/terraform/internal/plans"
	"github.com/hashicorp/terraform/internal/providers"
	"github.com/hashicorp/terraform/internal/states"
)

// Outcome is what planning made of one instance, or of one deposed object. The
// goroutine that plans it fills it in, and then gives it to [Facts.Publish].
type Outcome struct {
	Addr    addrs.AbsResourceInstance
	Deposed addrs.DeposedKey
	// Config is nil for a block that is in the state alone, and Schema may be too.
	Config   *configs.Resource
	Schema   *providers.Schema
	Provider addrs.AbsProviderConfig
	// Blocks is stock's list of dependencies, as the configuration gives it now. In a
	// knot it has all of the knot's blocks, and so more than the state does.
	Blocks []addrs.ConfigResource
	// Imports is set if an import block brings the instance's object into the state.
	Imports bool

	Blockers Blockers
	// Unneeded is set for an instance that gets no provider call because no target needs it.
	Unneeded bool
	// Change is nil if the instance was not planned, or is a data source that was read.
	Change *plans.ResourceInstanceChange
	// Value is what others read of an instance that may be left out.
	Value cty.Value
	// AsStored is set for an excluded or unneeded instance that has no change pending, as far
	// as can be told without its provider. Its Value is then the one in the state.
	AsStored bool

	// Deferral is set for a deferred instance, and DeferredChange previews it.
	Deferral       *instancedeps.Deferral
	DeferredChange *plans.DeferredResourceInstanceChange

	// Unchanged is set if the object is known to match its configuration. Where
	// ignore_changes hides a difference, Suppressed has the blocks behind that argument.
	Unchanged  bool
	Suppressed []instancedeps.Addr

	// Replacements has what lifecycle rules ask of the instance, and Adopts is set if
	// it is to store its first digest of replace_on_change.
	Replacements []instancedeps.Replacement
	Adopts       bool
}

// Publish makes an outcome visible to the instances that are planned after it.
func (f *Facts) Publish(o *Outcome) {
	if o.Deposed != addrs.NotDeposed {
		f.Outcomes[instancedeps.ObjectAddr(o.Addr, o.Deposed)] = o
		return
	}
	addr := instancedeps.InstanceAddr(o.Addr)
	f.Outcomes[addr], f.blockers[addr] = o, o.Blockers
}

// Mode returns the mode of the instance's resource.
func (o *Outcome) Mode() addrs.ResourceMode { return o.Addr.Resource.Resource.Mode }

// IsManaged reports whether the instance is of a managed resource.
func (o *Outcome) IsManaged() bool { return o.Mode() == addrs.ManagedResourceMode }

// IsPending reports whether the instance's value in the state is, or may be, out of date.
func (o *Outcome) IsPending() bool {
	return ((o.Unneeded || !o.Blockers.None()) && !o.AsStored) || (o.Change != nil && (o.Change.Action != plans.NoOp || o.Change.Importing != nil))
}

// Defer marks an instance that is deferred without a provider call.
func (o *Outcome) Defer(reason instancedeps.DeferralReason, upstream providers.DeferredReason) {
	o.Deferral = &instancedeps.Deferral{Addr: o.Addr.String(), Reason: reason, Because: o.Blockers.DeferredBy}
	o.DeferredChange = &plans.DeferredResourceInstanceChange{DeferredReason: upstream}
	if reason != instancedeps.DeferredForDependency {
		o.Blockers.DeferredBy = []string{o.Deferral.Addr}
	}
}

// UnplannedChange describes an instance that no provider has planned. prior is
// cty.NilVal if it has no object.
func (o *Outcome) UnplannedChange(prior, after cty.Value) *plans.ResourceInstanceChange {
	change := &plans.ResourceInstanceChange{
		Addr: o.Addr, PrevRunAddr: o.Addr, ProviderAddr: o.Provider,
		Change: plans.Change{Action: plans.Create, Before: cty.NullVal(after.Type()), After: after},
	}
	if o.Mode() == addrs.DataResourceMode {
		change.Action = plans.Read
	} else if prior != cty.NilVal {
		change.Action, change.Before = plans.Update, prior
	}
	return change
}

// EncodeStandIn returns a value of the instance in the form of [plans.InstancePlan.StandInValues].
func (o *Outcome) EncodeStandIn(val cty.Value) (*plans.ResourceInstanceChangeSrc, error) {
	change := o.UnplannedChange(cty.NilVal, val)
	change.Action = plans.Create
	return change.Encode(*o.Schema)
}

// Stored returns the instance's object in the input state, or nil. It is safe for concurrent use.
func (f *Facts) Stored(o *Outcome) *states.ResourceInstanceObjectSrc {
	return f.Input.Object(o.Addr, o.Deposed)
}

// StoredValue decodes the instance's object in the input state. It fails if there
// is none, or if that would take a schema upgrade. It is safe for concurrent use.
func (f *Facts) StoredValue(o *Outcome) (cty.Value, bool) {
	if o.Config == nil || o.Schema == nil {
		return cty.NilVal, false
	}
	return f.Stored(o).CurrentValue(*o.Schema)
}
