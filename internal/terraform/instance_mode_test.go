package terraform

import (
	"os"

	"github.com/hashicorp/terraform/internal/instancedeps"
)

// Upstream's tests run in the mode that TF_DEPENDENCIES names, "instance" or
// "resource". Without it they run as they do upstream, with no mode, which is how
// Stacks plans. Our own tests always name their mode.
func init() { defaultMode = instancedeps.Mode(os.Getenv("TF_DEPENDENCIES")) }
