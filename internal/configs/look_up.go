package configs

import (
	"maps"
	"slices"

	"github.com/hashicorp/terraform/internal/addrs"
)

// Resource returns a resource block of any mode in any module, or nil. The
// receiver must be the root.
func (c *Config) Resource(block addrs.ConfigResource) *Resource {
	if module := c.Descendant(block.Module); module != nil {
		return module.Module.ResourceByAddr(block.Resource)
	}
	return nil
}

// EachManagedResource calls f for every managed resource block, in all modules.
func (c *Config) EachManagedResource(f func(*Resource)) {
	c.DeepEach(func(c *Config) {
		for _, resource := range c.Module.ManagedResources {
			f(resource)
		}
	})
}

// AllResources lists the module's managed, data and ephemeral resources, in no order.
func (m *Module) AllResources() []*Resource {
	var all []*Resource
	for _, resources := range []map[string]*Resource{m.ManagedResources, m.DataResources, m.EphemeralResources} {
		all = slices.AppendSeq(all, maps.Values(resources))
	}
	return all
}
