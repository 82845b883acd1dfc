// Package cascade applies the lifecycle rules that replace an instance for the sake
// of another: replace_triggered_by, replace_dependents and replace_on_change.
//
// When an instance is about to be planned, its dependencies already are. So it looks
// at their changes to see whether one of them has it replaced, and a cascade of any
// length takes one pass. A dependency in doubt replaces nothing, and gets a warning.
//
// An instance that a selection leaves out is asked too, which takes no provider.
// Its replacement then goes into the table without a change, and the apply leaves
// it on the object as a debt, which a later plan finds here.
package cascade

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/hashicorp/hcl/v2"

	"github.com/hashicorp/terraform/internal/addrs"
	"github.com/hashicorp/terraform/internal/configs"
	"github.com/hashicorp/terraform/internal/instancedeps"
	"github.com/hashicorp/terraform/internal/instancedeps/analysis"
	"github.com/hashicorp/terraform/internal/instancedeps/planned"
	"github.com/hashicorp/terraform/internal/lang/provenance"
	"github.com/hashicorp/terraform/internal/plans"
	"github.com/hashicorp/terraform/internal/states"
	"github.com/hashicorp/terraform/internal/tfdiags"
)

// Cascades finds the replacements of one walk. It is not safe for concurrent use.
type Cascades struct {
	*planned.Facts
	// anyDependents is set if some block has replace_dependents.
	anyDependents bool
	// watched caches, for a whole resource, the instances that set a trigger off.
	watched map[watch]*causes
	// recreated caches, for a whole resource with no create, the instances that are replaced.
	recreated map[instancedeps.Addr]*causes
	// many has the lists that [instancedeps.Replacement.Many] names so far.
	many []*causes
}

// watch is a question about one part of every instance of a resource.
type watch struct {
	resource instancedeps.Addr
	path     string
	byKeys   bool
}

// causes is the instances of one source that set a rule off.
type causes struct {
	source    instancedeps.Addr
	instances []string
	// number is its place in Cascades.many, from 1, once it has one.
	number int
	// incomplete is set if an instance of the source is not planned yet.
	incomplete bool
}

func New(facts *planned.Facts) *Cascades {
	c := &Cascades{Facts: facts, watched: map[watch]*causes{}, recreated: map[instancedeps.Addr]*causes{}}
	facts.Config.EachManagedResource(func(resource *configs.Resource) {
		c.anyDependents = c.anyDependents || resource.Managed.ReplaceDependents != nil
	})
	return c
}

// Collect lists in an outcome the replacements that other instances, or earlier runs,
// ask of its instance. arguments gives the sources of the instance's arguments.
func (c *Cascades) Collect(o *planned.Outcome, triggers []analysis.Trigger, arguments func() []provenance.Source) (diags tfdiags.Diagnostics) {
	if o.Config == nil || o.Config.Managed == nil {
		return nil
	}
	obj := c.Stored(o)
	// A tainted object is replaced anyway.
	replaceable, record := o.Imports || (obj != nil && obj.Status != states.ObjectTainted), obj.StateObject(o.Addr, addrs.NotDeposed).Record
	listed := map[instancedeps.Replacement]bool{}
	add := func(rule instancedeps.Rule, found *causes, role instancedeps.Role, rng hcl.Range) {
		for _, replacement := range c.replacements(o, rule, found) {
			switch {
			case !replaceable || listed[replacement]:
			case role == instancedeps.Argument:
				listed[replacement], o.Replacements = true, append(o.Replacements, replacement)
			default:
				diags = diags.Append(c.WarnOnce(rng, "Replacement in doubt", fmt.Sprintf(
					"%s may take a value from %s, but which instance it reads is not known while planning. So %s does not replace it, nor any other instance in the same doubt. Use -replace if it is to be replaced.",
					o.Addr, replacement.Cause, rule)))
			}
		}
	}

	for _, t := range triggers {
		if o.Blockers.None() {
			diags = diags.Append(t.Diags)
		}
		if t.Indirect && len(t.Watched)+len(t.Keyed) == 0 && !t.Diags.HasErrors() {
			diags = diags.Append(c.WarnOnce(t.Range, "No resource behind this trigger",
				"replace_triggered_by acts on planned changes to resources, and this value comes from none. To replace the object whenever the value changes, use replace_on_change."))
		}
		for _, source := range t.Keyed {
			add(instancedeps.ReplaceTriggeredBy, c.settingOff(source, true), source.Role, t.Range)
		}
		for _, source := range t.Watched {
			add(instancedeps.ReplaceTriggeredBy, c.settingOff(source, false), source.Role, t.Range)
		}
	}
	if !replaceable {
		return diags
	}

	if c.anyDependents {
		// What is certain goes first, so that it gets no warning as a doubt.
		sources := arguments()
		slices.SortStableFunc(sources, func(a, b provenance.Source) int { return cmp.Compare(a.Role, b.Role) })
		for _, source := range sources {
			if rule := c.dependentsRule(c.blockOf(source.On), o.Addr.ConfigResource()); rule != nil {
				add(instancedeps.ReplaceDependents, c.recreatedIn(source.On, record), source.Role, rule.Range)
			}
		}
	}
	for _, debt := range c.LiveDebts(o, record) {
		o.Replacements = append(o.Replacements, instancedeps.Replacement{Addr: o.Addr.String(), Rule: debt.Rule, Cause: debt.Cause, FromEarlierRun: true})
	}
	return diags
}

// replacements returns one for each cause or, if there are many, one for them all.
func (c *Cascades) replacements(o *planned.Outcome, rule instancedeps.Rule, found *causes) (list []instancedeps.Replacement) {
	if len(found.instances) <= instancedeps.MaxCauses {
		for _, cause := range found.instances {
			list = append(list, instancedeps.Replacement{Addr: o.Addr.String(), Rule: rule, Cause: cause})
		}
		return list
	}
	if n := len(c.many); found.number == 0 && n > 0 && slices.Equal(c.many[n-1].instances, found.instances) {
		found.number = n // the list of a sibling
	} else if found.number == 0 {
		c.many, found.number = append(c.many, found), n+1
	}
	return append(list, instancedeps.Replacement{Addr: o.Addr.String(), Rule: rule, Cause: found.source.Name, Many: found.number})
}

// among returns the planned managed instances of a source, which is an Instance
// or a Resource, for which a test holds.
func (c *Cascades) among(source instancedeps.Addr, test func(*planned.Outcome) bool) *causes {
	found, members := &causes{source: source}, []instancedeps.Addr{source}
	if node := c.Table.Nodes[source]; node != nil && source.Kind == instancedeps.Resource {
		members = node.Dependencies()
	}
	for _, member := range members {
		// A resource with unknown keys also needs what they hang on, which is no member.
		o := c.Outcomes[member]
		found.incomplete = found.incomplete || o == nil
		if o != nil && o.Change != nil && o.IsManaged() && (member == source || instancedeps.ResourceAddr(o.Addr.ContainingResource()) == source) && test(o) {
			found.instances = append(found.instances, member.Name)
		}
	}
	return found
}

// settingOff returns the instances of a source whose change sets a trigger off.
func (c *Cascades) settingOff(source provenance.Source, byKeys bool) *causes {
	test := func(o *planned.Outcome) bool {
		if byKeys {
			return planned.LosesKeyAt(o.Change, source.Path)
		}
		return planned.ChangesAt(o.Change, source.Path)
	}
	if source.On.Kind != instancedeps.Resource {
		return c.among(source.On, test)
	}
	key := watch{source.On, fmt.Sprintf("%#v", source.Path), byKeys}
	if c.watched[key] == nil || c.watched[key].incomplete {
		c.watched[key] = c.among(source.On, test)
	}
	return c.watched[key]
}

// recreatedIn returns the instances of a source that are recreated for a dependent.
func (c *Cascades) recreatedIn(source instancedeps.Addr, dependent *instancedeps.Record) *causes {
	if found := c.recreated[source]; found != nil {
		return found
	}
	// Only a create is a cause for some dependents and not for others.
	var anyCreate bool
	found := c.among(source, func(cause *planned.Outcome) bool {
		anyCreate = anyCreate || cause.Change.Action == plans.Create
		return c.isRecreated(cause, dependent)
	})
	if source.Kind == instancedeps.Resource && !anyCreate && !found.incomplete {
		c.recreated[source] = found
	}
	return found
}

// blockOf returns the block of an Instance or Resource, and the zero value for any other node.
func (c *Cascades) blockOf(addr instancedeps.Addr) addrs.ConfigResource {
	if instance, ok := c.Entries.Parse(addr); ok && addr.Kind != instancedeps.Block {
		return instance.ConfigResource()
	}
	return addrs.ConfigResource{}
}

// dependentsRule returns a block's replace_dependents, if it names the dependent.
func (c *Cascades) dependentsRule(block, dependent addrs.ConfigResource) *configs.ReplaceDependents {
	if block.Resource.Mode != addrs.ManagedResourceMode {
		return nil
	}
	if config := c.Config.Resource(block); config != nil {
		if rule := config.Managed.ReplaceDependents; rule != nil && rule.Names(block.Module, dependent) {
			return rule
		}
	}
	return nil
}

// isRecreated reports whether an instance is replaced, or created again after the
// object that its dependent was built on has vanished.
func (c *Cascades) isRecreated(cause *planned.Outcome, dependent *instancedeps.Record) bool {
	if cause.Change.Action != plans.Create {
		return cause.Change.Action.IsReplace()
	}
	entries, _ := dependent.DependsOn()
	entry := instancedeps.InstanceAddr(cause.Addr)
	return c.Stored(cause) != nil || (slices.Contains(entries, entry) && dependent.Marks()[entry] != instancedeps.Planned)
}

// LiveDebts returns those of an object's debts whose rule is still in the configuration.
func (c *Cascades) LiveDebts(o *planned.Outcome, record *instancedeps.Record) []instancedeps.Debt {
	return slices.DeleteFunc(slices.Clone(record.Owed()), func(debt instancedeps.Debt) bool {
		if debt.Rule == instancedeps.ReplaceTriggeredBy {
			return len(o.Config.TriggersReplacement) == 0
		}
		return c.dependentsRule(c.blockOf(instancedeps.InstanceNamed(debt.Cause)), o.Addr.ConfigResource()) == nil
	})
}

// MayReplace reports whether a rule could have an instance of a managed block replaced for another.
func (c *Cascades) MayReplace(config *configs.Resource) bool {
	return c.anyDependents || len(config.TriggersReplacement) > 0
}

// BlocksThatMayBeReplaced lists the blocks with objects that a change in the given
// ones may replace. A targeted plan must walk them, to learn what it leaves owed.
func (c *Cascades) BlocksThatMayBeReplaced(g planned.BlockGraph, changing instancedeps.BlockSet) (found []addrs.ConfigResource) {
	for _, block := range g.Blocks() {
		config := c.Config.Resource(block)
		if changing.Has(block) || config == nil || config.Managed == nil || len(c.Input.Resources(block)) == 0 {
			continue
		}
		triggered := slices.ContainsFunc(g.ManagedBehind(block, config.TriggersReplacement), func(other instancedeps.Addr) bool { return changing[other] })
		named := c.anyDependents && slices.ContainsFunc(g.Behind(block), func(other addrs.ConfigResource) bool {
			return changing.Has(other) && c.dependentsRule(other, block) != nil
		})
		if triggered || named {
			found = append(found, block)
		}
	}
	return found
}
