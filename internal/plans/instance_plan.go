package plans

import "github.com/hashicorp/terraform/internal/instancedeps"

// InstancePlan is what Strand adds to a [Plan]. The zero value makes the apply
// behave as in stock Terraform.
type InstancePlan struct {
	InstanceDeps *instancedeps.Table

	// HeldChanges gives, in After, the value that each untargeted or excluded
	// instance had while planning. The apply must show its siblings the same
	// value, and makes none of these changes.
	HeldChanges []*ResourceInstanceChangeSrc
}
