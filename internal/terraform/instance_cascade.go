package terraform

import (
	"fmt"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/hashicorp/terraform/internal/addrs"
	"github.com/hashicorp/terraform/internal/configs"
	"github.com/hashicorp/terraform/internal/instancedeps"
	"github.com/hashicorp/terraform/internal/lang/provenance"
	"github.com/hashicorp/terraform/internal/plans"
	"github.com/hashicorp/terraform/internal/states"
	"github.com/hashicorp/terraform/internal/tfdiags"
)

// cascades is the plan's bookkeeping for the rules that cause replacements.
// Cascades are pulled: as an instance is planned, its dependencies already are,
// so it asks whether one of them obliges it.
type cascades struct {
	// anyDependents is set if some block has replace_dependents.
	anyDependents bool
	// warned has the source ranges that have had their warning.
	warned map[hcl.Range]bool
}

func newCascades(config *configs.Config) cascades {
	c := cascades{warned: map[hcl.Range]bool{}}
	forEachManagedResource(config, func(resource *configs.Resource) {
		c.anyDependents = c.anyDependents || resource.Managed.ReplaceDependents != nil
	})
	return c
}

func forEachManagedResource(config *configs.Config, f func(*configs.Resource)) {
	config.DeepEach(func(c *configs.Config) {
		for _, resource := range c.Module.ManagedResources {
			f(resource)
		}
	})
}

func (c *cascades) warnOnce(rng hcl.Range, summary, detail string) (diags tfdiags.Diagnostics) {
	if c.warned[rng] {
		return nil
	}
	c.warned[rng] = true
	return diags.Append(&hcl.Diagnostic{Severity: hcl.DiagWarning, Summary: summary, Detail: detail, Subject: &rng})
}

// refuseInstanceArguments is for callers that plan without a mode. They keep no
// records, so they could neither compare a value nor remember what is owed.
func refuseInstanceArguments(config *configs.Config) (diags tfdiags.Diagnostics) {
	forEachManagedResource(config, func(resource *configs.Resource) {
		beyondStock := slices.ContainsFunc(resource.TriggersReplacement, func(expr hcl.Expression) bool {
			ref, diags := evalReplaceTriggeredByExpr(expr, InstanceKeyEvalData{CountIndex: cty.Zero, EachKey: cty.StringVal("")})
			if diags.HasErrors() {
				return true
			}
			_, isResource := referencedResource(ref)
			return !isResource
		})
		if beyondStock || resource.Managed.ReplaceOnChange != nil || resource.Managed.ReplaceDependents != nil {
			diags = diags.Append(&hcl.Diagnostic{
				Severity: hcl.DiagError,
				Summary:  "Unsupported lifecycle argument",
				Detail:   "This kind of run does not track instances, so it supports neither replace_on_change nor replace_dependents, and replace_triggered_by only with resources, each.key and count.index.",
				Subject:  resource.DeclRange.Ptr(),
			})
		}
	})
	return diags
}

// sourceOutcomes returns the outcome of each planned managed instance in a source.
func (r *planRun) sourceOutcomes(source provenance.Source) []*outcome {
	members := []instancedeps.Addr{source.On}
	if node := r.table.Nodes[source.On]; node != nil && source.On.Kind == instancedeps.Resource {
		// With unknown keys it also needs what they hang on, which is no member.
		members = slices.DeleteFunc(slices.Clone(node.Dependencies()), func(member instancedeps.Addr) bool {
			o := r.outcomes[member]
			return o == nil || instancedeps.ResourceAddr(o.node.Addr.ContainingResource()) != source.On
		})
	}
	var outcomes []*outcome
	for _, member := range members {
		if o := r.outcomes[member]; o != nil && o.change != nil && o.node.Addr.Resource.Resource.Mode == addrs.ManagedResourceMode {
			outcomes = append(outcomes, o)
		}
	}
	return outcomes
}

// oblige lists in the outcome the replacements that other instances, or earlier
// runs, ask of an instance. It needs no provider, so it serves a held one too.
func (r *planRun) oblige(a *analysis, o *outcome) (diags tfdiags.Diagnostics) {
	n := o.node
	if n.Config == nil || n.Config.Managed == nil {
		return nil
	}
	obj := r.inputObject(n.Addr, addrs.NotDeposed)
	replaceable := o.imports || (obj != nil && obj.Status != states.ObjectTainted)
	record := obj.Applied(n.Addr, addrs.NotDeposed).Record
	add := func(rule instancedeps.Rule, cause *outcome, role instancedeps.Role, rng hcl.Range) {
		switch replacement := (instancedeps.Replacement{Addr: n.Addr.String(), Rule: rule, Cause: cause.node.Addr.String()}); {
		case !replaceable || slices.Contains(o.replacements, replacement):
		case role == instancedeps.Argument:
			o.replacements = append(o.replacements, replacement)
		default:
			diags = diags.Append(r.cascades.warnOnce(rng, "Replacement in doubt", fmt.Sprintf(
				"%s may take a value from %s, but which instance it reads is not known while planning. So %s does not replace it, nor any other instance in the same doubt. Use -replace if it is to be replaced.",
				n.Addr, cause.node.Addr, rule)))
		}
	}

	for _, t := range a.triggers {
		if o.standing.clear() {
			diags = diags.Append(t.diags)
		}
		if t.indirect && len(t.watched)+len(t.keyed) == 0 && !t.diags.HasErrors() {
			diags = diags.Append(r.cascades.warnOnce(t.rng, "No resource behind this trigger",
				"replace_triggered_by acts on planned changes to resources, and this value comes from none. To replace the object whenever the value changes, use replace_on_change."))
		}
		watch := func(sources []provenance.Source, setsOff func(*plans.ResourceInstanceChange, cty.Path) bool) {
			for _, source := range sources {
				for _, cause := range r.sourceOutcomes(source) {
					if setsOff(cause.change, source.Path) {
						add(instancedeps.ReplaceTriggeredBy, cause, source.Role, t.rng)
					}
				}
			}
		}
		watch(t.keyed, losesKeyAt)
		watch(t.watched, changesAt)
	}

	if r.cascades.anyDependents && replaceable {
		sources := r.shared.Attributes(a.arguments)
		slices.SortStableFunc(sources, func(a, b provenance.Source) int { return int(a.Role) - int(b.Role) })
		for _, source := range sources {
			for _, cause := range r.sourceOutcomes(source) {
				if rule := r.dependentsRule(cause.node.Addr.ConfigResource(), n.Addr.ConfigResource()); rule != nil && r.renewed(cause, record) {
					add(instancedeps.ReplaceDependents, cause, source.Role, rule.Range)
				}
			}
		}
	}

	if replaceable {
		for _, debt := range r.liveDebts(n, record) {
			o.replacements = append(o.replacements, instancedeps.Replacement{Addr: n.Addr.String(), Rule: debt.Rule, Cause: debt.Cause, Owed: true})
		}
	}
	return diags
}

// dependentsRule returns a block's replace_dependents, if it names the dependent.
func (r *planRun) dependentsRule(block, dependent addrs.ConfigResource) *configs.ReplaceDependents {
	if config := resourceConfig(r.config, block); config != nil && config.Managed != nil {
		if rule := config.Managed.ReplaceDependents; rule != nil && rule.Names(block.Module, dependent) {
			return rule
		}
	}
	return nil
}

// renewed reports whether an instance is replaced, or created again after the
// object that its dependent was built on has vanished.
func (r *planRun) renewed(cause *outcome, dependent *instancedeps.Record) bool {
	if cause.change.Action != plans.Create {
		return cause.change.Action.IsReplace()
	}
	entries, _ := dependent.DependsOn()
	entry := instancedeps.InstanceAddr(cause.node.Addr)
	return r.inputObject(cause.node.Addr, addrs.NotDeposed) != nil || (slices.Contains(entries, entry) && dependent.Marks()[entry] != instancedeps.Planned)
}

// liveDebts returns those of an object's debts whose rule still stands.
func (r *planRun) liveDebts(n *NodeAbstractResourceInstance, record *instancedeps.Record) []instancedeps.Debt {
	return slices.DeleteFunc(slices.Clone(record.Owed()), func(debt instancedeps.Debt) bool {
		if debt.Rule == instancedeps.ReplaceTriggeredBy {
			return len(n.Config.TriggersReplacement) == 0
		}
		cause, ok := r.entries.Parse(instancedeps.Addr{Kind: instancedeps.Instance, Name: debt.Cause})
		return !ok || r.dependentsRule(cause.ConfigResource(), n.Addr.ConfigResource()) == nil
	})
}

// watchedValue evaluates replace_on_change. It is cty.NilVal without the argument.
func watchedValue(ctx EvalContext, n *NodeAbstractResourceInstance) (cty.Value, tfdiags.Diagnostics) {
	if n.Config == nil || n.Config.Managed == nil || n.Config.Managed.ReplaceOnChange == nil {
		return cty.NilVal, nil
	}
	expr := n.Config.Managed.ReplaceOnChange
	data, _ := repetitionData(ctx, n.Config.ForEach, n.Addr.Resource.Key)
	val, diags := ctx.EvaluationScope(nil, nil, data).EvalExpr(expr, cty.DynamicPseudoType)
	if !diags.HasErrors() {
		diags = diags.Append(refuseEphemeralDigest(val, expr))
	}
	if diags.HasErrors() {
		return cty.DynamicVal, diags
	}
	return val, diags
}

// compareDigest applies replace_on_change.
func (r *planRun) compareDigest(ctx *BuiltinEvalContext, o *outcome) tfdiags.Diagnostics {
	val, diags := watchedValue(ctx, o.node)
	obj := r.inputObject(o.node.Addr, addrs.NotDeposed)
	switch {
	case val == cty.NilVal || diags.HasErrors():
	case obj == nil:
		o.adopts = o.imports // a create stores the digest itself
	case obj.Status == states.ObjectTainted:
	case obj.Record.Digest() == "":
		o.adopts = true
	case !val.IsWhollyKnown() || instancedeps.Digest(val, obj.Record.Digest()) != obj.Record.Digest():
		o.replacements = append(o.replacements, instancedeps.Replacement{Addr: o.node.Addr.String(), Rule: instancedeps.ReplaceOnChange})
	}
	return diags
}

// forceReplacement tells the vertex whether to replace its instance, in place of
// stock's own look at -replace and replace_triggered_by.
func (r *planRun) forceReplacement(n *NodePlannableResourceInstance, o *outcome) {
	n.forceReplace = nil
	if n.Config != nil {
		n.Config.TriggersReplacement = nil // the vertex has a copy
	}
	if len(o.replacements) > 0 || r.selection.replaces(n.Addr) {
		n.forceReplace = []addrs.AbsResourceInstance{n.Addr}
	}
}

// finishCascades lists the replacements and adoptions in the table, once it is
// known what is held.
func (r *planRun) finishCascades(changes *plans.Changes) (diags tfdiags.Diagnostics) {
	for addr, o := range r.outcomes {
		held := r.table.Holds(addr)
		if o.adopts && !held && o.change != nil && (o.change.Action == plans.NoOp || o.change.Action == plans.Update) {
			r.table.Adoptions = append(r.table.Adoptions, addr.Name)
		}
		for _, replacement := range o.replacements {
			newDebt := replacement.Cause != "" && !replacement.Owed && !r.table.Holds(instancedeps.Addr{Kind: instancedeps.Instance, Name: replacement.Cause})
			switch {
			case held && o.imports:
				// The import is left out, so there is no object to owe anything.
			case held && newDebt && o.node.Config.Managed.PreventDestroy:
				// The debt could never be paid, and would block every later plan.
				diags = diags.AppendWithoutDuplicates(o.node.checkPreventDestroy(&plans.ResourceInstanceChange{Change: plans.Change{Action: plans.DeleteThenCreate}})...)
			case held && newDebt, !held && o.change != nil && o.change.Action.IsReplace():
				r.table.Replacements = append(r.table.Replacements, replacement)
			}
		}
	}
	for _, change := range changes.Resources {
		if o := r.outcomes[instancedeps.InstanceAddr(change.Addr)]; o != nil && len(o.replacements) > 0 && change.Action.IsReplace() {
			change.ActionReason = plans.ResourceInstanceReplaceByTriggers
		}
	}
	return diags
}
