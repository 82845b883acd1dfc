// Package destroyguard refuses a plan that destroys more than the user allows. It looks at the
// plan's changes alone, so that no mistake about dependencies can let one through.
package destroyguard

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/terraform/internal/addrs"
	"github.com/hashicorp/terraform/internal/configs"
	"github.com/hashicorp/terraform/internal/instancedeps"
	"github.com/hashicorp/terraform/internal/plans"
	"github.com/hashicorp/terraform/internal/states"
	"github.com/hashicorp/terraform/internal/tfdiags"
)

// Guard has the limits of one command. The zero value allows everything.
type Guard struct {
	// MaxDestroy is nil without a limit.
	MaxDestroy *int
	Protect    []instancedeps.Pattern
	// EmptyFiles has the files given to -protect-file that have no address.
	EmptyFiles []string

	// allowed counts the instances that the plans so far destroy.
	allowed int
}

// Check returns errors if a plan must not be saved or applied. What a plan that
// passes destroys counts against the later ones too.
func (g *Guard) Check(plan *plans.Plan, config *configs.Config) (diags tfdiags.Diagnostics) {
	if g.MaxDestroy == nil && len(g.Protect)+len(g.EmptyFiles) == 0 {
		return nil
	}
	patterns, all, protected := instancedeps.NewPatternSet(g.Protect), destroyed{}, destroyed{}
	for _, change := range plan.Changes.Resources {
		if !destroys(change) {
			continue
		}
		// A move does not take an object out of protection.
		if all.add(change); len(patterns.Matching(change.Addr))+len(patterns.Matching(change.PrevRunAddr)) > 0 {
			protected.add(change)
		}
	}
	if len(protected) > 0 {
		diags = diags.Append(refusal("Protected instances would be destroyed",
			fmt.Sprintf("The plan deletes or replaces %s that -protect names.", count(len(protected))), protected.describe(plan), exclusionHint(plan)))
	}
	if total := g.allowed + len(all); g.MaxDestroy != nil && total > *g.MaxDestroy {
		detail := "The plan deletes or replaces " + count(len(all))
		if g.allowed > 0 {
			detail += fmt.Sprintf(", after %d in earlier rounds", g.allowed)
		}
		diags = diags.Append(refusal("Too many instances would be destroyed", fmt.Sprintf("%s, and -max-destroy allows %d.", detail, *g.MaxDestroy), all.describe(plan), ""))
	}
	if unmatched := g.unmatched(patterns, plan, config); len(all) > 0 {
		diags = diags.Append(instancedeps.Listing(tfdiags.Error, "No instance matches -protect",
			"The plan destroys objects, and a mistyped pattern would leave them unprotected. So it is refused. These match nothing:", unmatched))
	} else {
		diags = diags.Append(instancedeps.Listing(tfdiags.Warning, "No instance matches -protect",
			"These protect nothing, which is an error in a plan that destroys anything:", unmatched))
	}
	if !diags.HasErrors() {
		g.allowed += len(all)
	}
	return diags
}

// destroys is false for an object that is only forgotten.
func destroys(change *plans.ResourceInstanceChangeSrc) bool {
	return change.Addr.Resource.Resource.Mode == addrs.ManagedResourceMode &&
		(change.Action == plans.Delete || change.Action == plans.DeleteThenCreate || change.Action == plans.CreateThenDelete)
}

func refusal(summary, detail, objects, hint string) tfdiags.Diagnostic {
	return tfdiags.Sourceless(tfdiags.Error, summary, strings.TrimSpace(detail+" It is neither saved nor applied.\n\n"+objects+"\n"+hint))
}

func exclusionHint(plan *plans.Plan) string {
	if plan.UIMode != plans.DestroyMode {
		return ""
	}
	return "To destroy all but these and what they depend on, add -exclude-protected."
}

func count(n int) string {
	if n == 1 {
		return "1 instance"
	}
	return fmt.Sprintf("%d instances", n)
}

// unmatched names the patterns that match no managed instance, with the nearest that there is.
func (g *Guard) unmatched(patterns *instancedeps.PatternSet, plan *plans.Plan, config *configs.Config) (lines []string) {
	var instances []addrs.AbsResourceInstance
	for _, state := range []*states.State{plan.PrevRunState, plan.PriorState} {
		for stored := range state.Objects() {
			instances = append(instances, stored.Addr)
		}
	}
	for _, change := range plan.Changes.Resources {
		instances = append(instances, change.Addr, change.PrevRunAddr)
	}
	instances = slices.DeleteFunc(instances, func(addr addrs.AbsResourceInstance) bool {
		return addr.Resource.Resource.Mode != addrs.ManagedResourceMode
	})
	matched, seen := map[int]bool{}, instancedeps.BlockSet{}
	for _, addr := range instances {
		seen.Add(addr.ConfigResource())
		for _, i := range patterns.Matching(addr) {
			matched[i] = true
		}
	}
	// A plan that is not complete may not have got to a block that has no object yet.
	var unseen []addrs.ConfigResource
	for _, module := range config.AllModules() {
		for _, resource := range module.Module.ManagedResources {
			if block := resource.Addr().InModule(module.Path); !plan.Complete && !seen.Has(block) {
				unseen = append(unseen, block)
			}
		}
	}
	for i, p := range g.Protect {
		if !matched[i] && !slices.ContainsFunc(unseen, p.MatchesBlock) {
			if lines = append(lines, p.String()); len(lines) <= instancedeps.MaxListed {
				lines[len(lines)-1] = instancedeps.WithNearest(p, instances)
			}
		}
	}
	for _, path := range g.EmptyFiles {
		lines = append(lines, fmt.Sprintf("the file %q, which has no address in it", path))
	}
	return lines
}
