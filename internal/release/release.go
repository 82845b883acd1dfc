// Package release says which releases of stock Terraform Strand stands in for: its base, and
// the later ones whose configurations and states it takes.
package release

import (
	"fmt"
	"strings"

	goversion "github.com/hashicorp/go-version"

	"github.com/hashicorp/terraform/version"
)

// lastPatches has the last patch of each minor release, from the base's on. One that may get more has 99.
var lastPatches = []struct{ minor, patch int }{{13, 5}, {14, 9}, {15, 99}}

// Match says by which release a constraint is met.
type Match int

const (
	None Match = iota
	// Base is the base release, or a later patch of it.
	Base
	// Later is a later minor release, of which Strand lacks some features.
	Later
)

// Meeting returns the first release that meets the constraints.
func Meeting(constraints goversion.Constraints) Match {
	if constraints.Check(version.SemVer) {
		return Base
	}
	own := version.SemVer.Segments()
	if own[0] != 1 || own[1] != lastPatches[0].minor {
		return None // a test has set another version
	}
	first, match := own[2], Base
	for _, last := range lastPatches {
		for patch := first; patch <= last.patch; patch++ {
			if constraints.Check(goversion.Must(goversion.NewVersion(fmt.Sprintf("1.%d.%d", last.minor, patch)))) {
				return match
			}
		}
		first, match = 0, Later
	}
	return None
}

// isStrand is false in a build without Strand's version, as for upstream's tests.
func isStrand() bool { return strings.HasPrefix(version.Prerelease, "strand.") }

// ForService returns the version to ask a remote workspace for. No service has Strand's own.
func ForService() string {
	if isStrand() {
		return version.Version
	}
	return version.String()
}

// SharesState reports whether Strand may write the state of a remote workspace that is set
// to a version or constraint. Strand's own version is a prerelease, which none would match.
func SharesState(workspace string) bool {
	constraints, err := goversion.NewConstraint(workspace)
	if exact, err := goversion.NewSemver(workspace); err == nil && exact.Prerelease() == "" {
		// As in stock, a release stands for all patches of its minor release.
		constraints = goversion.MustConstraints(goversion.NewConstraint(fmt.Sprintf("~> %d.%d.0", exact.Segments()[0], exact.Segments()[1])))
	}
	return isStrand() && err == nil && Meeting(constraints) != None
}
