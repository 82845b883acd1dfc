package plans

import (
	"github.com/hashicorp/terraform/internal/instancedeps"
	"github.com/hashicorp/terraform/internal/tfdiags"
)

// InstancePlan is what Strand adds to a [Plan]. The zero value makes the apply
// behave as in stock Terraform.
type InstancePlan struct {
	InstanceDeps *instancedeps.Table

	// StandInValues has, in After, the value that each instance which is left out
	// had while planning. The apply must show others the same value. These are no
	// changes to make. In a destroy they stand in for instances that are gone already.
	StandInValues []*ResourceInstanceChangeSrc

	// FailureErrors has the errors behind the table's failures. They can hold any
	// value, and are not saved.
	FailureErrors tfdiags.Diagnostics
}
