package lifecycle

import (
	"slices"

	"github.com/hashicorp/terraform/internal/instancedeps"
	"github.com/hashicorp/terraform/internal/instancedeps/schedule"
	"github.com/hashicorp/terraform/internal/plans"
)

// keepOldObjects has the destroy of a replacement wait for all else that its create
// needs. If a new image cannot be built, the old server then keeps running.
//
// Replacements hang together. If a disk and its server are both replaced, the server
// is destroyed first, and cannot be made again until the disk is. So the server's
// destroy must wait for what the new disk needs, and for what the disk's other
// servers need too. To find such groups, pretend that each of these destroys waits
// for its own create: every loop of blocking waits is then a group.
func (o *Order) keepOldObjects() {
	replaced := slices.DeleteFunc(slices.Clone(o.Operations), func(op *Operation) bool {
		return !op.Destroys || op.Action != plans.DeleteThenCreate || o.creates[op.Instance] == nil
	})
	if len(replaced) == 0 {
		return
	}
	s, createOf := o.schedule, map[schedule.Task]schedule.Task{}
	for _, op := range replaced {
		createOf[op.Task] = o.creates[op.Instance].Task
	}
	blockers := s.Blockers()
	groups := &schedule.Components[schedule.Task]{Next: func(task schedule.Task) []schedule.Task {
		if create, ok := createOf[task]; ok {
			return append(slices.Clip(blockers(task)), create)
		}
		return blockers(task)
	}}
	// A create in the group that needs no destroy of its own may still come first:
	// an update, say, of something that only the new object reads.
	inPlace := o.reads.layer(s, "what can be applied ahead of the destroy of ", func(addr instancedeps.Addr) schedule.Task {
		return taskIf(o.creates[addr], func(op *Operation) bool { return op.Action != plans.DeleteThenCreate })
	})

	type joins struct{ needs, previews schedule.Task }
	joinsOf := map[*schedule.Component[schedule.Task]]joins{}
	needed := schedule.Wait{Blocks: true, Yields: yieldsToOrder, Splits: true, Reason: "the new object needs that"}
	always := schedule.Wait{Blocks: true, Reason: "the old object stays until the new one can be made"}
	o.Previews = map[instancedeps.Addr]schedule.Task{}
	for _, op := range replaced {
		group := groups.Of(op.Task)
		g, ok := joinsOf[group]
		if !ok {
			g = joins{s.Join("(what the replacements around " + op.Instance.Name + " need)"), s.Join("(the previews around " + op.Instance.Name + ")")}
			joinsOf[group] = g
			var outside []schedule.Task
			for _, member := range group.Members {
				outside = append(outside, slices.DeleteFunc(slices.Clone(blockers(member)), func(t schedule.Task) bool { return groups.Of(t) == group })...)
			}
			slices.Sort(outside)
			for _, task := range slices.Compact(outside) {
				s.Wait(g.needs, task, needed)
			}
		}
		preview := s.Add(op.Instance.Name + " (preview)")
		o.Previews[op.Instance] = preview
		s.Wait(preview, g.needs, always)
		s.Wait(g.previews, preview, always)
		// Another group that needs this destroy may have to come before it. It then waits for what this one needs.
		s.Gate(op.Task, g.previews, always.Reason)
		s.Wait(op.Task, inPlace.beyond(op.Instance), needed)
	}
}
