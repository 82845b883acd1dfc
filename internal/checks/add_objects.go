package checks

import "github.com/hashicorp/terraform/internal/addrs"

// AddCheckableObjects is [State.ReportCheckableObjects] for a caller that learns of the
// objects a few at a time. It leaves alone those that are known already.
func (c *State) AddCheckableObjects(configAddr addrs.ConfigCheckable, objectAddrs ...addrs.Checkable) {
	c.mu.Lock()
	defer c.mu.Unlock()
	st, ok := c.statuses.GetOk(configAddr)
	if !ok {
		return
	}
	if st.objects.Elems == nil {
		st.objects = addrs.MakeMap[addrs.Checkable, map[addrs.CheckRuleType][]Status]()
	}
	for _, addr := range objectAddrs {
		if st.objects.Has(addr) {
			continue
		}
		statuses := map[addrs.CheckRuleType][]Status{}
		for ruleType, count := range st.checkTypes {
			statuses[ruleType] = make([]Status, count)
		}
		st.objects.Put(addr, statuses)
	}
}
