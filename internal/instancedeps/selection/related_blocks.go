package selection

import (
	"maps"
	"slices"

	"github.com/hashicorp/terraform/internal/addrs"
	"github.com/hashicorp/terraform/internal/instancedeps"
	"github.com/hashicorp/terraform/internal/instancedeps/planned"
	"github.com/hashicorp/terraform/internal/tfdiags"
)

// addRelatedBlocks applies the rule to whole blocks. Under -target-related it adds the
// candidates to the walk. Otherwise it only notes them, since planning them would make a
// full plan of every targeted one.
func (s *Selection) addRelatedBlocks(g planned.BlockGraph, targets, walk instancedeps.BlockSet) {
	targetTypes := map[string]bool{}
	for _, block := range s.configured {
		targetTypes[block.Resource.Type] = targetTypes[block.Resource.Type] || targets.Has(block)
	}
	blocks := maps.Clone(walk)
	for grown := true; grown; {
		grown = false
		modules := map[string]bool{}
		for _, block := range s.configured {
			modules[block.Module.String()] = modules[block.Module.String()] || blocks.Has(block)
		}
		for _, block := range s.configured {
			resource := block.Resource
			if blocks.Has(block) || resource.Mode != addrs.ManagedResourceMode || !modules[block.Module.String()] || targetTypes[resource.Type] {
				continue
			}
			if slices.ContainsFunc(g.Nearest(block), blocks.Has) {
				blocks.Add(block)
				blocks.Add(g.Behind(block)...)
				grown = true
			}
		}
	}

	if s.Related {
		maps.Copy(walk, blocks)
	} else if slices.ContainsFunc(s.configured, func(block addrs.ConfigResource) bool {
		return blocks.Has(block) && block.Resource.Mode == addrs.ManagedResourceMode && !targetTypes[block.Resource.Type]
	}) {
		s.mayBeRelated = blocks
	}
}

// maxSurveyed bounds the instances that a warning is worth evaluating.
const maxSurveyed = 2000

// WorthASurvey reports whether to find out what -target-related would add to a finished walk.
func (s *Selection) WorthASurvey() bool {
	if s.mayBeRelated == nil || s.Resumes != nil {
		return false
	}
	var inState, inTable int
	for stored := range s.Input.Objects() {
		if s.mayBeRelated.Has(stored.Addr.ConfigResource()) {
			inState++
		}
	}
	for addr := range s.Table.Nodes {
		if addr.Kind == instancedeps.Instance {
			inTable++
		}
	}
	return max(inState, inTable) <= maxSurveyed
}

// WarnOfRelated is given the table of that survey.
func (s *Selection) WarnOfRelated(survey *instancedeps.Table) tfdiags.Diagnostics {
	var missing []string
	for _, addition := range survey.Additions {
		addr := instancedeps.InstanceNamed(addition.Addr)
		instance, planned := survey.Nodes[addr].Instance, s.Table.Nodes[addr] != nil && !s.Table.LeavesOut(addr)
		if !planned && instance.Resource.Resource.Mode == addrs.ManagedResourceMode && s.Input.ResourceInstance(instance) == nil {
			missing = append(missing, addition.Addr)
		}
	}
	return instancedeps.Listing(tfdiags.Warning, "Related resources are not in this plan",
		"Nothing that is targeted refers to these, but they attach to something that is, and are not in the state. If the targets need them to work, add -target-related:", missing)
}
