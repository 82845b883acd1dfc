package terraform

import (
	"github.com/hashicorp/hcl/v2"

	"github.com/hashicorp/terraform/internal/addrs"
	"github.com/hashicorp/terraform/internal/instancedeps"
	"github.com/hashicorp/terraform/internal/instancedeps/planned"
	"github.com/hashicorp/terraform/internal/plans/deferring"
	"github.com/hashicorp/terraform/internal/tfdiags"
)

func (r *planRun) keysUnknown(group instancedeps.Addr) bool { return r.facts.KeysUnknown(group) }

func (r *planRun) admitUnknown() admitter {
	// A destroy needs no keys. An earlier one may have taken what they came from.
	if !r.facts.MayLeaveOut() && !r.facts.PreDestroyRefresh {
		return nil
	}
	return func(ctx *BuiltinEvalContext, expr hcl.Expression, owner planned.Repetition, known, failed bool) {
		if (failed && !r.facts.KeepGoing) || (known && !failed && !r.selection.StaysUnknown(owner.Group(ctx.Path()))) {
			return
		}
		// Once it has keys, a for_each may be evaluated again with less known.
		if (planned.Expansion{Repetition: owner, Module: ctx.Path()}).IsIn(ctx.InstanceExpander()) {
			return
		}
		keys, refusal := &planned.UnknownKeys{Repetition: owner, Module: ctx.Path()}, refuseUnknownKeys(ctx, expr, owner)
		r.mu.Lock()
		defer r.mu.Unlock()
		r.analysis.In(ctx.reader.view, func() { r.analysis.AddUnknownRepetition(keys, expr) })
		if r.facts.AddUnknownKeys(keys, expr.Range(), planned.Blockers{Excluded: r.selection.ExcludesAll(keys), Failed: failed}) {
			r.postponed[keys.Group(keys.Module)] = refusal
		}
	}
}

// withImpureValues returns a context in which timestamp, uuid and bcrypt give a value. What is
// known there, and not in the plan, is unknown in every plan, so there is no point in deferring for it.
func withImpureValues(ctx *BuiltinEvalContext) *BuiltinEvalContext {
	own := *ctx
	own.reader.impure, own.reader.onDemand, own.reader.readsFiles, own.reader.cache = true, true, true, &valueCache{}
	return &own
}

// refuseUnknownKeys returns the error that stock gives.
func refuseUnknownKeys(ctx *BuiltinEvalContext, expr hcl.Expression, owner planned.Repetition) tfdiags.Diagnostics {
	if owner.Argument == instancedeps.DeferredForEach {
		_, _, diags := newForEachEvaluator(expr, ctx, false).ResourceValue()
		return diags
	}
	asStock := *ctx
	asStock.reader.stockRepetition = true
	_, diags := evaluateCountExpression(expr, &asStock, false)
	return diags
}

// runDeferrably plans an object with a tracker of deferrals of its own, which
// is told whether this very object waits for one. Stock's shared tracker would
// defer it for any instance of a block that it refers to.
func (r *planRun) runDeferrably(ctx *BuiltinEvalContext, v GraphNodeExecutable, o *planned.Outcome) tfdiags.Diagnostics {
	if !r.facts.DeferralAllowed {
		return r.run(ctx, v)
	}
	own := deferring.NewDeferred(true)
	if len(o.Blockers.DeferredBy) > 0 || r.opts.ExternalDependencyDeferred || r.selection.StaysDeferred(instancedeps.InstanceAddr(o.Addr)) {
		own.SetExternalDependencyDeferred()
	}
	ctx.DeferralsValue = own
	diags := r.run(ctx, v)

	if changes := own.GetDeferredChanges(); len(changes) > 0 {
		o.DeferredChange = changes[0]
	} else if o.Deposed != addrs.NotDeposed || len(own.GetDeferredResourceInstances(o.Addr.ContainingResource())) == 0 {
		return diags
	} else {
		registerUnopened(ctx, o.Addr, o.Config)
	}
	o.Deferral = &instancedeps.Deferral{Addr: o.Addr.String(), Reason: instancedeps.DeferredForDependency, Because: o.Blockers.DeferredBy}
	if len(o.Blockers.DeferredBy) == 0 {
		o.Deferral.Reason, o.Blockers.DeferredBy = instancedeps.DeferredByProvider, []string{o.Deferral.Addr}
	}
	return diags
}
