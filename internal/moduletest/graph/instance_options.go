package graph

import (
	"github.com/hashicorp/terraform/internal/instancedeps"
	"github.com/hashicorp/terraform/internal/terraform"
)

// instancePlanOpts has a test track dependencies as plan and apply do.
func instancePlanOpts() terraform.InstancePlanOpts {
	return terraform.InstancePlanOpts{Mode: instancedeps.ModeFromEnv()}
}

// cleanUpOpts has a test destroy all that it has made.
func cleanUpOpts() terraform.InstancePlanOpts {
	opts := instancePlanOpts()
	opts.IgnorePreventDestroy = true
	return opts
}
