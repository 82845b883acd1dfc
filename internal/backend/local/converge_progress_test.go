package local

import (
	"fmt"
	"strings"
	"testing"

	"github.com/hashicorp/terraform/internal/instancedeps"
)

func TestConvergeProgress(t *testing.T) {
	// Each case lists what each plan defers. The last plan is the first not to be applied.
	for name, rounds := range map[string][]string{
		"nothing resolved":          {`a.b[*]`, `a.b[*]`},
		"more is deferred":          {`a.b[*]`, `a.b[*] a.c`},
		"layer by layer":            {`a.b[*] a.c[*] a.d[*]`, `a.c[*] a.d[*]`, `a.d[*]`, `a.d[*]`},
		"keys become known":         {`a.b[*] a.c[*]`, `a.b[0] a.b[1] a.c[*]`, `a.b[1] a.c[*]`, `a.b[1] a.c[*]`},
		"a module opens up":         {`module.m[*]`, `module.m[0].a.b[*] module.m[1].a.b[*]`, `module.m[1].a.b[*]`, `module.m[1].a.b[*]`},
		"a key from the clock":      {`module.m["t\"]1"].a.b[*]`, `module.m["t\"]2"].a.b[*]`},
		"two that take it in turns": {`a.b[*]`, `a.c[*]`, `a.b[*]`, `a.c[*]`},
	} {
		var progress convergeProgress
		for i, round := range rounds {
			var deferrals []instancedeps.Deferral
			for _, addr := range strings.Fields(round) {
				deferrals = append(deferrals, instancedeps.Deferral{Addr: addr})
			}
			if got, want := progress.advance(deferrals), i < len(rounds)-1; got != want {
				t.Errorf("%s: plan %d is applied: %t, want %t", name, i+1, got, want)
			}
		}
	}
}

func TestConvergeAlwaysEnds(t *testing.T) {
	var progress convergeProgress
	for round := 1; progress.advance([]instancedeps.Deferral{{Addr: fmt.Sprintf("a.b%d[*]", round)}}); round++ {
		if round > maxRounds {
			t.Fatalf("round %d is applied", round)
		}
	}
}
