package explain

import (
	"slices"

	"github.com/hashicorp/terraform/internal/addrs"
	"github.com/hashicorp/terraform/internal/instancedeps"
)

// disagreement is how an instance's record in the state differs from the one
// that its configuration would produce.
type disagreement struct {
	stateOnly, configurationOnly []instancedeps.Addr
	// unrecorded is set if the object has stock's list of whole resources only.
	unrecorded bool
}

// linkState adds the dependencies that only the state knows of. A destroy goes
// by those, so they count when asking what hangs on an instance.
func (b *builder) linkState(instance instancedeps.Addr) {
	objects := slices.SortedFunc(slices.Values(b.History.ObjectsOf(instance)), instancedeps.Addr.Compare)
	if len(objects) == 0 || b.instances[instance].Resource.Resource.Mode != addrs.ManagedResourceMode {
		return
	}
	configured, perResource := b.managed(b.entries.Of(b.Table, instance)), b.Table.Mode == instancedeps.PerResource
	for _, addr := range objects {
		object := b.History.Objects[addr]
		all, relinked := b.Table.Relinked[addr.Name]
		if !relinked {
			all = b.History.Dependencies(addr)
		}
		if perResource {
			object.Record = nil
			all = object.Entries()
		}
		_, known := object.Record.DependsOn()
		held := b.managed(all)
		stateOnly := b.entries.Missing(held, configured)
		// A targeted plan has not looked at the instances that no target needs.
		analysed := b.configured(instance) && len(b.Table.Nodes[instance].Needs) > 0
		if !analysed {
			stateOnly = all
		}

		if analysed && object.Deposed == addrs.NotDeposed && !perResource {
			if known {
				b.disagree(instance, disagreement{stateOnly: stateOnly, configurationOnly: b.entries.Missing(configured, held)})
			} else {
				b.disagree(instance, disagreement{unrecorded: len(stateOnly) > 0})
				if b.Actions[instance] == "" && !b.Table.LeavesOut(instance) {
					continue // any run that refreshes takes the configuration's word for it
				}
			}
		}
		for _, entry := range stateOnly {
			if entry.Kind == instancedeps.Block && b.members[entry] == nil {
				b.members[entry] = b.History.Dependencies(entry) // it has keys, and so is only a part of its block
			}
			if entry.Kind != instancedeps.Instance {
				entry = b.whole(entry)
			}
			b.links[instance] = append(b.links[instance], link{on: entry, role: recorded, unrecorded: !known && !relinked && !perResource})
		}
	}
}

// managed leaves out the entries for data sources, which have no object to destroy.
func (b *builder) managed(entries []instancedeps.Addr) []instancedeps.Addr {
	return slices.DeleteFunc(slices.Clone(entries), func(entry instancedeps.Addr) bool { return !b.entries.IsManaged(entry) })
}

func (b *builder) disagree(instance instancedeps.Addr, d disagreement) {
	if d.unrecorded || len(d.stateOnly)+len(d.configurationOnly) > 0 {
		b.disagreements[instance] = &d
	}
}

// entryID spells an entry of a record as the id of its node.
func entryID(entry instancedeps.Addr) string {
	switch entry.Kind {
	case instancedeps.Block:
		instance, _ := entry.Parse()
		for i, step := range instance.Module {
			instance.Module[i].InstanceKey = orAnyKey(step.InstanceKey)
		}
		instance.Resource.Key = orAnyKey(instance.Resource.Key)
		return instance.String()
	case instancedeps.Resource:
		return entry.Name + "[*]"
	default:
		return entry.Name
	}
}

func orAnyKey(key addrs.InstanceKey) addrs.InstanceKey {
	if key == addrs.NoKey {
		return addrs.WildcardKey
	}
	return key
}
