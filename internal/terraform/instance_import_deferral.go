package terraform

import (
	"fmt"
	"slices"

	"github.com/hashicorp/terraform/internal/dag"
	"github.com/hashicorp/terraform/internal/states"
	"github.com/hashicorp/terraform/internal/tfdiags"
)

// steps is the rewriter for the command "import". Under -allow-deferral it walks only the block
// that is imported into and what that needs, so nothing unknown elsewhere can stop it.
func (opts *ImportOpts) steps() stepRewriter {
	knots := knotSteps()
	if !opts.DeferralAllowed {
		return knots
	}
	cut := DynamicTransformer(func(g *Graph) error {
		keepTargeted(g, verticesWhere(g, func(v dag.Vertex) bool {
			return blockOf(v) != nil && slices.ContainsFunc(opts.Targets, func(t *ImportTarget) bool { return t.LegacyAddr.ConfigResource().Equal(blockOf(v).Addr) })
		}))
		return nil
	})
	return func(step GraphTransformer) []GraphTransformer {
		if _, targets := step.(*TargetsTransformer); targets {
			step = cut
		}
		return knots.apply([]GraphTransformer{step})
	}
}

// refuseDeferred gives an error if the import itself was deferred, which must not pass for success.
func (opts *ImportOpts) refuseDeferred(state *states.State) (diags tfdiags.Diagnostics) {
	for _, target := range opts.Targets {
		if opts.DeferralAllowed && state.ResourceInstance(target.LegacyAddr) == nil {
			diags = diags.Append(tfdiags.Sourceless(tfdiags.Error, "Import is deferred",
				fmt.Sprintf("%s cannot be imported yet, because the keys of its block or module are unknown, or its provider asks to wait. "+
					"Apply what that hangs on first, or write an import block and use \"terraform apply -converge\".", target.LegacyAddr)))
		}
	}
	return diags
}
