package terraform

import (
	"fmt"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hashicorp/terraform/internal/addrs"
	"github.com/hashicorp/terraform/internal/instancedeps"
	"github.com/hashicorp/terraform/internal/plans"
	"github.com/hashicorp/terraform/internal/providers"
	"github.com/hashicorp/terraform/internal/states"
	"github.com/hashicorp/terraform/internal/tfdiags"
)

// slowReader takes one tick of synctest's clock for each read, and counts them.
type slowReader struct {
	providers.Interface
	*readCounts
}

type readCounts struct {
	mu                     sync.Mutex
	reads, running, atOnce int
}

const readTick = 100 * time.Millisecond

func (p slowReader) ReadResource(req providers.ReadResourceRequest) providers.ReadResourceResponse {
	count := func(step int) {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.running += step
		p.reads, p.atOnce = p.reads+max(step, 0), max(p.atOnce, p.running)
	}
	count(1)
	defer count(-1)
	time.Sleep(readTick)
	return p.Interface.ReadResource(req)
}

// A chain of blocks of uneven sizes is refreshed in as many rounds as its reads fill.
func TestInstanceRefreshesAheadOfTheWalk(t *testing.T) {
	var src strings.Builder
	objects, previous := 0, "[]"
	for i := range 20 {
		size := []int{1, 2, 12, 3, 7}[i%5]
		fmt.Fprintf(&src, "resource \"test_thing\" \"r%d\" {\ncount = %d\nname = \"r%[1]d.${count.index}\"\nrev = 0\ngen = 0\npins = []\nrefs = %[3]s\n}\n", i, size, previous)
		objects, previous = objects+size, fmt.Sprintf("[test_thing.r%d[0].id]", i)
	}
	config, world := testModuleInline(t, map[string]string{"main.tf": src.String()}), newModelWorld()
	context := func(parallelism int, counts *readCounts) *Context {
		return testContext2(t, &ContextOpts{Parallelism: parallelism, Providers: map[addrs.Provider]providers.Factory{
			addrs.NewDefaultProvider("test"): func() (providers.Interface, error) {
				p, err := world.provider()
				return slowReader{p, counts}, err
			},
		}})
	}
	plan := func(parallelism int, state *states.State, selection instancedeps.Selection) (made *plans.Plan, diags tfdiags.Diagnostics, counts *readCounts, rounds int) {
		counts = &readCounts{}
		synctest.Test(t, func(*testing.T) {
			start := time.Now()
			made, diags = context(parallelism, counts).Plan(config, state, &PlanOpts{
				Mode: plans.NormalMode, Instances: InstancePlanOpts{Mode: instancedeps.PerInstance, RefreshEarly: true, Selection: selection},
			})
			rounds = int(time.Since(start) / readTick)
		})
		return made, diags, counts, rounds
	}
	first, diags, _, _ := plan(10, states.NewState(), instancedeps.Selection{})
	tfdiags.AssertNoErrors(t, diags)
	state, diags := context(10, &readCounts{}).Apply(first, config, nil)
	tfdiags.AssertNoErrors(t, diags)

	for _, parallelism := range []int{1, 10} {
		made, diags, counts, rounds := plan(parallelism, state, instancedeps.Selection{})
		tfdiags.AssertNoErrors(t, diags)
		if made.Applyable || counts.reads != objects || counts.atOnce > parallelism || rounds > objects/parallelism+2 {
			t.Errorf("parallelism %d: changes %q, %d reads of %d objects, %d at once, in %d rounds", parallelism, modelChanges(made), counts.reads, objects, counts.atOnce, rounds)
		}
	}

	// What depends on an excluded instance gets no call, so nothing can be read ahead.
	excluded, err := instancedeps.ParsePattern("test_thing.r2[0]")
	if _, _, counts, _ := plan(10, state, instancedeps.Selection{Excludes: []instancedeps.Pattern{excluded}}); err != nil || counts.reads != 1+2+11 {
		t.Errorf("with an exclusion there are %d reads, %v", counts.reads, err)
	}

	// The error of a read that was made early is reported once, and no read outlives the plan.
	world.fail = map[string]bool{"refresh r4.0": true}
	if _, diags, counts, _ := plan(10, state, instancedeps.Selection{}); strings.Count(diagnosticsText(diags, tfdiags.Error), "refused to refresh r4.0") != 1 || counts.running != 0 {
		t.Errorf("%d reads are running, and the errors are: %s", counts.running, diags.Err())
	}
}
