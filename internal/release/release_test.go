package release

import (
	"testing"

	goversion "github.com/hashicorp/go-version"

	"github.com/hashicorp/terraform/version"
)

func TestMeeting(t *testing.T) {
	for text, want := range map[string]Match{
		">= 1.0": Base, "1.13.3": Base, ">= 1.13.4": Base, "~> 1.13.5": Base, "!= 1.13.3": Base,
		">= 1.14": Later, "1.14.9": Later, "~> 1.15.0": Later, "1.15.5": Later,
		"1.13.2": None, "< 1.13": None, ">= 1.16": None, "~> 2.0": None,
	} {
		if got := Meeting(goversion.MustConstraints(goversion.NewConstraint(text))); got != want {
			t.Errorf("%s is met by %d, want %d", text, got, want)
		}
	}
}

func TestRemoteWorkspaces(t *testing.T) {
	defer func(was string) { version.Prerelease = was }(version.Prerelease)
	version.Prerelease = "strand.1"
	for text, want := range map[string]bool{
		"1.13.0": true, "1.13.3": true, "1.15.5": true, "~> 1.14.0": true, ">= 1.5": true,
		"1.12.2": false, "1.16.0": false, "1.15.0-beta1": false, "< 1.13": false, "nonsense": false,
	} {
		if got := SharesState(text); got != want {
			t.Errorf("a workspace on %s shares its state: %t, want %t", text, got, want)
		}
	}
	if got := ForService(); got != version.Version {
		t.Errorf("a service is asked for %s", got)
	}
}
