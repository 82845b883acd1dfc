package local

import (
	"fmt"
	"regexp"

	"github.com/hashicorp/terraform/internal/command/views"
	"github.com/hashicorp/terraform/internal/instancedeps"
	"github.com/hashicorp/terraform/internal/tfdiags"
)

// maxRounds is a last resort. A real configuration needs one round for each
// layer of unknown keys.
const maxRounds = 100

// convergeProgress decides whether a round is worth applying. Changes are no
// measure of that, since a perpetual diff has one in every plan. Nor is an
// address that is no longer deferred, since a key taken from the clock is
// replaced by another each time. So it counts the deferrals of each block, and
// a round must lower some block's count to where it has not fallen before.
type convergeProgress struct {
	// deferrals are those of the latest plan.
	deferrals []instancedeps.Deferral
	stuck     bool
	// earlier has the addresses that any plan has deferred.
	earlier map[string]bool

	plans  int
	counts map[string]int
	fallen map[deferralCount]bool
}

type deferralCount struct {
	block string
	count int
}

// knownKey leaves [*] alone, so that learning a block's keys is progress even
// if its instances must still wait.
var knownKey = regexp.MustCompile(`\[(\d+|"(\\.|[^"\\])*")\]`)

// advance takes the deferrals of the next plan, and reports whether to apply it.
func (p *convergeProgress) advance(deferrals []instancedeps.Deferral) bool {
	counts := map[string]int{}
	for _, d := range deferrals {
		counts[knownKey.ReplaceAllString(d.Addr, "")]++
	}

	gain := p.plans == 0 || len(deferrals) == 0
	if p.fallen == nil {
		p.fallen, p.earlier = map[deferralCount]bool{}, map[string]bool{}
	}
	for _, d := range deferrals {
		p.earlier[d.Addr] = true
	}
	for block, before := range p.counts {
		if now := (deferralCount{block, counts[block]}); now.count < before && !p.fallen[now] {
			gain, p.fallen[now] = true, true
		}
	}

	p.plans++
	p.deferrals, p.counts, p.stuck = deferrals, counts, !gain || p.plans > maxRounds
	return !p.stuck
}

func (p *convergeProgress) wasDeferred(addr string) bool { return p.earlier[addr] }

// warning names what the latest plan defers, and says why no round takes it up.
func (p *convergeProgress) warning() tfdiags.Diagnostics {
	why := "The run ended before a round could take them up."
	switch {
	case p.plans > maxRounds:
		return tfdiags.Diagnostics{tfdiags.Sourceless(tfdiags.Warning, "Too many rounds", fmt.Sprintf("Terraform stops after %d rounds. Run it again to go on.", maxRounds))}
	case len(p.deferrals) == 0:
		return nil
	case p.stuck:
		why = "Another round would resolve no deferral, so Terraform did not apply it."
	}
	return tfdiags.Diagnostics{tfdiags.Sourceless(tfdiags.Warning, "Deferred changes remain", why+" These are still deferred:\n"+views.DescribeDeferrals(p.deferrals))}
}
