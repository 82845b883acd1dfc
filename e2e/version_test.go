package e2e

import (
	"strings"
	"testing"

	"github.com/hashicorp/terraform/version"
)

// The binary is built from the version in upstream.json, and the imported
// package from the one in go.mod.
func TestVersionIsThatOfGoMod(t *testing.T) {
	t.Parallel()
	want := "Terraform v" + version.Version + "-strand."
	if got := NewDir(t).Run("terraform", "version"); !strings.HasPrefix(got, want) {
		t.Errorf("go.mod and the binary disagree: got %q, want it to start with %q", got, want)
	}
}
