package terraform

import (
	"os"

	"github.com/hashicorp/terraform/internal/instancedeps"
)

// With TF_DEPENDENCIES=instance, upstream's tests run with the feature on.
// Otherwise they run as they do upstream. Our own tests always name their mode.
func init() {
	if mode := instancedeps.Mode(os.Getenv("TF_DEPENDENCIES")); mode == instancedeps.PerInstance {
		defaultMode = mode
	}
}
