package planned

import (
	"github.com/hashicorp/hcl/v2"

	"github.com/hashicorp/terraform/internal/addrs"
	"github.com/hashicorp/terraform/internal/configs"
	"github.com/hashicorp/terraform/internal/instancedeps"
	"github.com/hashicorp/terraform/internal/providers"
)

// Block is one resource block, which its instances in all module instances share.
type Block struct {
	Addr addrs.ConfigResource
	// Config is nil for a block that is in the state alone. Schema is nil if the
	// provider has no such type.
	Config   *configs.Resource
	Schema   *providers.Schema
	Provider addrs.AbsProviderConfig
	// Imports has the import blocks that name it.
	Imports []*configs.Import
	// OnDemand is set if its instances are planned one by one, as package demand asks
	// for them. Knot numbers, from 1, the knot that it is in, if any.
	OnDemand bool
	Knot     int
	// Planned is set once all its instances are planned that are going to be.
	Planned bool
}

// BlockGraph answers questions about whole blocks from stock's plan graph, without
// evaluating anything. Its lists are sorted, and must not be changed.
type BlockGraph interface {
	// Blocks lists every block in the graph, including those in the state alone.
	Blocks() []addrs.ConfigResource
	// Behind lists the blocks that one depends on, at any distance.
	Behind(block addrs.ConfigResource) []addrs.ConfigResource
	// Nearest lists the managed blocks that one depends on with no other between.
	Nearest(block addrs.ConfigResource) []addrs.ConfigResource
	// ManagedBehind lists the managed blocks that some of a block's expressions
	// depend on, at any distance.
	ManagedBehind(block addrs.ConfigResource, exprs []hcl.Expression) []instancedeps.Addr
	// ReadsResources reports whether such expressions depend on a block of any mode.
	ReadsResources(block addrs.ConfigResource, exprs []hcl.Expression) bool
}
