package selection

import (
	"maps"
	"slices"

	"github.com/hashicorp/terraform/internal/addrs"
	"github.com/hashicorp/terraform/internal/instancedeps"
)

// In a destroy, -keep-going keeps what fails to refresh or to plan, with all that it
// uses. The failures are gathered in the session, and the walk that plans the deletes
// is repeated until it finds no more.

// keepFromDestroy is for the failures of the refresh. Any other node than an instance
// keeps the instances that need it directly, and so does a provider behind a failure.
func (s *Selection) keepFromDestroy(c *Choice, failed []instancedeps.Addr) {
	for _, addr := range failed {
		s.session.Keep(addr, addr)
		for _, dependent := range (instancedeps.Reached{}).Extend(func(a instancedeps.Addr) []instancedeps.Addr {
			if s.Table.Nodes[a] != nil && s.Table.Nodes[a].Instance.Resource.Resource.Mode == addrs.ManagedResourceMode && a != addr {
				return nil
			}
			return c.graph.Dependents(a)
		}, addr) {
			switch {
			case dependent.Kind == instancedeps.Instance && addr.Kind != instancedeps.Instance:
				s.session.Keep(dependent, addr)
			case dependent.Kind == instancedeps.Provider:
				for _, user := range c.graph.Dependents(dependent) {
					s.session.Keep(user, addr)
				}
			}
		}
	}
}

// Keep has a destroy leave out a node, on account of one that failed. It reports
// whether that is news.
func (s *Session) Keep(addr, failed instancedeps.Addr) bool {
	_, known := s.kept[addr]
	s.kept[addr] = instancedeps.MergeCauses(s.kept[addr], []string{failed.Label()})
	return !known
}

// Keeps reports whether a destroy leaves out anything for a failure.
func (s *Session) Keeps() bool { return s != nil && len(s.kept) > 0 }

// keepFailures adds to kept what failures keep, and lists that in the table. wanted
// has what the destroy would otherwise take.
func (s *Selection) keepFailures(history *instancedeps.History, kept, wanted instancedeps.Reached) {
	because := maps.Clone(s.session.kept)
	for _, instance := range s.Failed {
		because[instancedeps.InstanceAddr(instance)] = []string{instance.String()}
	}
	var spread func(addr instancedeps.Addr, causes []string)
	spread = func(addr instancedeps.Addr, causes []string) {
		for _, used := range history.Uses(addr) {
			if merged := instancedeps.MergeCauses(because[used], causes); len(merged) > len(because[used]) {
				because[used] = merged
				spread(used, causes)
			}
		}
	}
	for next := slices.SortedFunc(maps.Keys(because), instancedeps.Addr.Compare); len(next) > 0; {
		kept.Extend(history.Uses, next...)
		for _, addr := range next {
			spread(addr, because[addr])
		}
		next = nil
		for _, roll := range s.Table.Rolls {
			owners, places := roll.Units(history.UsedBy, history.Instances), map[instancedeps.Addr]instancedeps.RollPlace{}
			for _, owner := range owners {
				places[owner] = instancedeps.RollPlace{Stage: instancedeps.RollDeletes, Instance: history.Instances[owner]}
			}
			stop, members := instancedeps.FromFirstStop(owners, places, func(member instancedeps.Addr) bool { return len(because[member]) > 0 && wanted.Has(member) })
			for _, member := range members {
				if member.Kind == instancedeps.Instance && wanted.Has(member) && !kept.Has(member) {
					next, because[member] = append(next, member), because[stop]
				}
			}
		}
	}
	for addr, causes := range because {
		failure := instancedeps.Failure{Addr: addr, Because: causes}
		if failure.Addr.Kind != instancedeps.Object && (slices.Contains(s.session.kept[addr], addr.Label()) || (wanted.Has(addr) && len(history.ObjectsOf(addr)) > 0)) {
			s.Table.Failures = append(s.Table.Failures, failure)
		}
	}
}
