package states

import (
	"bytes"
	"maps"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/hashicorp/terraform/internal/addrs"
)

// storesSame reports whether a resource is stored as another is, which may be nil. It
// leaves out the caches, and the records, which a refresh may add where nothing has changed.
func (rs *Resource) storesSame(other *Resource) bool {
	return other != nil && rs.ProviderConfig.Equal(other.ProviderConfig) && maps.EqualFunc(rs.Instances, other.Instances, func(a, b *ResourceInstance) bool {
		return sameObject(a.Current, b.Current) && maps.EqualFunc(a.Deposed, b.Deposed, sameObject)
	})
}

func sameObject(a, b *ResourceInstanceObjectSrc) bool {
	if a == nil || b == nil {
		return a == b
	}
	return a.SchemaVersion == b.SchemaVersion && bytes.Equal(a.AttrsJSON, b.AttrsJSON) && maps.Equal(a.AttrsFlat, b.AttrsFlat) &&
		a.IdentitySchemaVersion == b.IdentitySchemaVersion && bytes.Equal(a.IdentityJSON, b.IdentityJSON) &&
		bytes.Equal(a.Private, b.Private) && a.Status == b.Status && a.CreateBeforeDestroy == b.CreateBeforeDestroy &&
		cty.NewPathSet(a.AttrSensitivePaths...).Equal(cty.NewPathSet(b.AttrSensitivePaths...)) &&
		slices.Equal(sortedNames(a.Dependencies), sortedNames(b.Dependencies))
}

func sortedNames(blocks []addrs.ConfigResource) (names []string) {
	for _, block := range blocks {
		names = append(names, block.String())
	}
	slices.Sort(names)
	return names
}
