// Package causes works out what makes a plan replace each instance.
//
// A change is a cause only if its changed part reaches an argument that forces the
// replacement, or sets off a lifecycle rule. An update or a read in between passes on
// what reaches its own changed arguments. Where nothing does, the change is a first cause.
package causes

import (
	"fmt"
	"maps"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/hashicorp/terraform/internal/instancedeps"
	"github.com/hashicorp/terraform/internal/instancedeps/analysis"
	"github.com/hashicorp/terraform/internal/instancedeps/planned"
	"github.com/hashicorp/terraform/internal/lang/provenance"
	"github.com/hashicorp/terraform/internal/plans"
)

// Tracer serves one walk. It is not safe for concurrent use.
type Tracer struct {
	*planned.Facts
	// changing has the instances whose change may come from another, and requested those that -replace names.
	changing  map[instancedeps.Addr]*analysis.Instance
	requested map[instancedeps.Addr]bool

	causes  instancedeps.Causes
	indexes map[subject]int
	// unexplained has the subjects of the causes that are yet to be filled in.
	unexplained []subject
}

// subject is what one entry of the causes stands for: an instance's change, or that of
// one argument if it is an update; or the changes to one part of a resource's instances,
// or those in one of the table's ManyCauses; or the pending changes behind a node.
type subject struct {
	addr instancedeps.Addr
	part string
}

// behind is the part of a subject for the pending changes behind its node.
const behind = "(behind)"

// unchanged is the index of a subject that has no change.
const unchanged = -1

func New(facts *planned.Facts) *Tracer {
	return &Tracer{Facts: facts, changing: map[instancedeps.Addr]*analysis.Instance{}, requested: map[instancedeps.Addr]bool{}, indexes: map[subject]int{}}
}

// Note is given each instance that has been planned, with its analysis.
func (t *Tracer) Note(o *planned.Outcome, found *analysis.Instance, requested bool) {
	if o.Change != nil && o.Change.Action != plans.NoOp && o.Change.Action != plans.Create {
		addr := instancedeps.InstanceAddr(o.Addr)
		t.changing[addr], t.requested[addr] = found, requested
	}
}

// Finish puts the causes into the table, which must have its replacements by then.
func (t *Tracer) Finish() {
	replaced := slices.DeleteFunc(slices.Collect(maps.Keys(t.changing)), func(addr instancedeps.Addr) bool {
		return !t.Outcomes[addr].Change.Action.IsReplace() || t.Table.LeavesOut(addr)
	})
	slices.SortFunc(replaced, func(a, b instancedeps.Addr) int {
		return instancedeps.CompareInstances(t.Outcomes[a].Addr, t.Outcomes[b].Addr)
	})
	for _, addr := range replaced {
		t.changeOf(addr, nil)
	}
	for ; len(t.unexplained) > 0; t.unexplained = t.unexplained[1:] {
		cause := t.explain(t.unexplained[0])
		t.causes[t.indexes[t.unexplained[0]]] = cause
	}
	t.Table.Causes = t.causes
}

// changeOf returns the index of the change to a part of an instance, or unchanged.
func (t *Tracer) changeOf(addr instancedeps.Addr, path cty.Path) int {
	o := t.Outcomes[addr]
	if o == nil || o.Change == nil || t.Table.LeavesOut(addr) {
		return unchanged
	}
	if o.Change.Action != plans.Create && !planned.ChangesAt(o.Change, path) && (o.Change.Action != plans.Read || planned.IsKnownAt(o.Change, path)) {
		return unchanged
	}
	s := subject{addr: addr}
	if name := firstName(path); o.Change.Action == plans.Update && slices.Contains(t.changing[addr].ArgumentNames(), name) {
		s.part = name
	}
	return t.indexOf(s)
}

// indexOf gives a subject its place in the causes, to be filled in later.
func (t *Tracer) indexOf(s subject) int {
	if _, ok := t.indexes[s]; !ok {
		t.indexes[s], t.causes, t.unexplained = len(t.causes), append(t.causes, instancedeps.Cause{}), append(t.unexplained, s)
	}
	return t.indexes[s]
}

// changesOf is changeOf, for several instances together.
func (t *Tracer) changesOf(s subject, members func() []instancedeps.Addr, path cty.Path) int {
	if _, ok := t.indexes[s]; !ok {
		var together instancedeps.Cause
		for _, member := range members() {
			if i := t.changeOf(member, path); i != unchanged {
				together.From = append(together.From, instancedeps.CauseLink{Index: i})
			}
		}
		if t.indexes[s] = unchanged; len(together.From) > 0 {
			t.indexes[s], t.causes = len(t.causes), append(t.causes, together)
		}
	}
	return t.indexes[s]
}

func (t *Tracer) changeBehind(source provenance.Source) int {
	if node := t.Table.Nodes[source.On]; node != nil && source.On.Kind == instancedeps.Resource {
		return t.changesOf(subject{source.On, fmt.Sprintf("%#v", source.Path)}, node.Dependencies, source.Path)
	}
	return t.changeOf(source.On, source.Path)
}

func (t *Tracer) explain(s subject) instancedeps.Cause {
	if s.part == behind {
		return t.pendingBehind(s.addr)
	}
	o := t.Outcomes[s.addr]
	cause := instancedeps.Cause{Addr: s.addr.Name, Replaced: o.Change.Action.IsReplace()}
	if o.Change.Action == plans.Create {
		cause.Own = []string{"created"}
		return cause
	}
	for _, name := range t.argumentsBehind(s, o.Change) {
		links := t.links(s.addr, name, instancedeps.Argument)
		if len(links) == 0 && !planned.IsKnownAt(o.Change, cty.GetAttrPath(name)) {
			links = t.links(s.addr, name, instancedeps.Doubt)
		}
		if cause.From = append(cause.From, links...); len(links) == 0 {
			cause.Own = append(cause.Own, name+" changed")
		}
	}
	if cause.Replaced {
		t.addRules(&cause, o)
	}
	switch {
	case cause.Replaced && o.Change.ActionReason == plans.ResourceInstanceReplaceBecauseTainted:
		cause.Own = append(cause.Own, "tainted")
	case cause.Replaced && t.requested[s.addr]:
		cause.Own = append(cause.Own, "named by -replace")
	case len(cause.Own)+len(cause.From) > 0:
	case o.Change.Action == plans.Read && len(t.PendingBehind(s.addr, planned.AnyDistance)) > 0:
		cause.From = []instancedeps.CauseLink{{Via: "read only after a change", Index: t.indexOf(subject{s.addr, behind})}}
	case o.Change.Action == plans.Read:
		cause.Own = []string{"not read until apply"}
	default:
		cause.Own = []string{"changed"}
	}
	return cause
}

// pendingBehind links to the nearest changes that a node depends on. They put a read off until apply.
func (t *Tracer) pendingBehind(addr instancedeps.Addr) (together instancedeps.Cause) {
	for _, dependency := range t.Table.Nodes[addr].Dependencies() {
		i := t.changeOf(dependency, nil)
		if i == unchanged && len(t.PendingBehind(dependency, planned.AnyDistance)) > 0 {
			i = t.indexOf(subject{dependency, behind})
		}
		if i != unchanged {
			together.From = append(together.From, instancedeps.CauseLink{Index: i})
		}
	}
	return together
}

// argumentsBehind names the arguments that bring a change about.
func (t *Tracer) argumentsBehind(s subject, change *plans.ResourceInstanceChange) (names []string) {
	switch {
	case s.part != "":
		return []string{s.part}
	case change.Action.IsReplace():
		for _, path := range change.RequiredReplace.List() {
			names = append(names, firstName(path))
		}
	default:
		names = slices.DeleteFunc(t.changing[s.addr].ArgumentNames(), func(name string) bool {
			return !planned.ChangesAt(change, cty.GetAttrPath(name)) && planned.IsKnownAt(change, cty.GetAttrPath(name))
		})
	}
	return slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(names))), func(name string) bool { return name == "" })
}

// links lists the changes that reach one argument of an instance, in a role.
func (t *Tracer) links(addr instancedeps.Addr, name string, role instancedeps.Role) (links []instancedeps.CauseLink) {
	for _, source := range t.changing[addr].Argument(name) {
		if source.Role != role || source.On == addr {
			continue
		}
		if i := t.changeBehind(source); i != unchanged {
			links = append(links, instancedeps.CauseLink{Via: name, Index: i})
		}
	}
	slices.SortFunc(links, func(a, b instancedeps.CauseLink) int { return a.Index - b.Index })
	return slices.Compact(links)
}

func (t *Tracer) addRules(cause *instancedeps.Cause, o *planned.Outcome) {
	for _, r := range o.Replacements {
		var i int
		if r.Many > 0 {
			i = t.changesOf(subject{part: fmt.Sprint(r.Many)}, func() (members []instancedeps.Addr) {
				for _, name := range t.Table.ManyCauses[r.Many-1] {
					members = append(members, instancedeps.InstanceNamed(name))
				}
				return members
			}, nil)
		} else if i = unchanged; !r.FromEarlierRun {
			i = t.changeOf(instancedeps.InstanceNamed(r.Cause), nil)
		}
		switch {
		case i != unchanged:
			cause.From = append(cause.From, instancedeps.CauseLink{Via: string(r.Rule), Index: i})
		case r.Rule == instancedeps.ReplaceOnChange:
			cause.Own = append(cause.Own, "the value of replace_on_change changed")
		default:
			cause.Own = instancedeps.MergeCauses(cause.Own, []string{"owed for an earlier change to " + r.Cause})
		}
	}
}

// firstName returns the attribute with which a path begins, or "".
func firstName(path cty.Path) string {
	if len(path) == 0 {
		return ""
	}
	if step, ok := path[0].(cty.GetAttrStep); ok {
		return step.Name
	}
	return ""
}
