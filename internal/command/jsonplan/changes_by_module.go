package jsonplan

import (
	"github.com/hashicorp/terraform/internal/addrs"
	"github.com/hashicorp/terraform/internal/plans"
)

// changesByModule splits resource changes by the address of their module instance.
type changesByModule map[string][]*plans.ResourceInstanceChangeSrc

func splitByModule(changes *plans.ChangesSrc) changesByModule {
	ret := changesByModule{}
	for _, change := range changes.Resources {
		module := change.Addr.Module.String()
		ret[module] = append(ret[module], change)
	}
	return ret
}

func (c changesByModule) in(module addrs.ModuleInstance) *plans.ChangesSrc {
	return &plans.ChangesSrc{Resources: c[module.String()]}
}

// currentObjectChanges answers as [plans.ChangesSrc.ResourceInstance] does.
func currentObjectChanges(changes *plans.ChangesSrc) addrs.Map[addrs.AbsResourceInstance, *plans.ResourceInstanceChangeSrc] {
	ret := addrs.MakeMap[addrs.AbsResourceInstance, *plans.ResourceInstanceChangeSrc]()
	for _, change := range changes.Resources {
		if change.DeposedKey == addrs.NotDeposed && !ret.Has(change.Addr) {
			ret.Put(change.Addr, change)
		}
	}
	return ret
}
