package selection

import (
	"github.com/zclconf/go-cty/cty"

	"github.com/hashicorp/terraform/internal/addrs"
	"github.com/hashicorp/terraform/internal/instancedeps"
	"github.com/hashicorp/terraform/internal/instancedeps/planned"
	"github.com/hashicorp/terraform/internal/plans"
	"github.com/hashicorp/terraform/internal/tfdiags"
)

// A destroy configures providers from the state. In stock, a resource that a
// provider reads stays whole as long as the provider has objects. Here a failed
// or targeted destroy may take the siblings, and values(cluster)[1] would then be
// an error or, worse, another cluster. So the next destroy fills in the instances
// that are gone, with the values that the refresh before it planned for them.

// FillInsForProviders returns those values for a destroy, as its StandInValues.
// readByProviders has the blocks that providers are configured from.
func (s *Selection) FillInsForProviders(refresh *planned.Facts, readByProviders instancedeps.BlockSet) (values []*plans.ResourceInstanceChangeSrc, diags tfdiags.Diagnostics) {
	if len(readByProviders) == 0 {
		return nil, nil
	}
	unsafe := s.unsafeToFillIn(refresh)
	for _, o := range refresh.Outcomes {
		val := o.Value
		if val == cty.NilVal && o.Change != nil {
			val = o.Change.After
		}
		isGone := readByProviders.Has(o.Addr.ConfigResource()) && s.Input.Object(o.Addr, addrs.NotDeposed) == nil
		if !isGone || val == cty.NilVal || val.IsNull() || o.Schema == nil || unsafe.Has(o.Addr.ContainingResource()) {
			continue
		}
		src, err := o.EncodeStandIn(val)
		if diags = diags.Append(err); err == nil {
			values = append(values, src)
		}
	}
	return values, diags
}

// unsafeToFillIn returns the resources of which a provider configuration would read
// a filled-in instance, or one that the provider's objects were not created with.
// Those are read from the state, as in stock.
func (s *Selection) unsafeToFillIn(refresh *planned.Facts) addrs.Set[addrs.AbsResource] {
	objects := map[instancedeps.Addr][]instancedeps.Addr{}
	for stored := range refresh.Input.Objects() {
		if stored.Addr.Resource.Resource.Mode == addrs.ManagedResourceMode {
			provider := instancedeps.ProviderAddr(refresh.Input.Resource(stored.Addr.ContainingResource()).ProviderConfig)
			objects[provider] = append(objects[provider], instancedeps.ObjectAddr(stored.Addr, stored.Deposed))
		}
	}
	table, history, unsafe := refresh.Table.Graph(), refresh.Input.History(), addrs.MakeSet[addrs.AbsResource]()
	for provider, its := range objects {
		used := instancedeps.Closure(history.Uses, its...)
		for addr := range instancedeps.Closure(table.Dependencies, provider) {
			if o := refresh.Outcomes[addr]; o != nil && (s.Input.Object(o.Addr, addrs.NotDeposed) == nil || (o.IsManaged() && !used.Has(addr))) {
				unsafe.Add(o.Addr.ContainingResource())
			}
		}
	}
	return unsafe
}
