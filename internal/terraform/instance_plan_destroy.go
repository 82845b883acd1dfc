package terraform

import (
	"github.com/zclconf/go-cty/cty"

	"github.com/hashicorp/terraform/internal/addrs"
	"github.com/hashicorp/terraform/internal/dag"
	"github.com/hashicorp/terraform/internal/tfdiags"
)

// destroyPlanner is the interceptor of the walk that plans a destroy's deletes. It
// fills gaps and notes failures. All else in that walk is stock's.
type destroyPlanner struct{ *planRun }

func (d destroyPlanner) walk(g *Graph, visit dag.WalkFunc) tfdiags.Diagnostics {
	if !d.begin(g, visit) {
		return d.walkReady(g, visit)
	}
	return d.walkReady(g, func(v dag.Vertex) tfdiags.Diagnostics {
		diags := visit(v)
		if diags.HasErrors() {
			d.destroyFailed(v, diags)
		}
		return diags
	})
}

func (d destroyPlanner) execute(ctx *BuiltinEvalContext, n GraphNodeExecutable) tfdiags.Diagnostics {
	defer d.acquire()()
	if destroy, ok := n.(*NodePlanDestroyableResourceInstance); ok && d.opts.Instances.IgnorePreventDestroy {
		destroy.Config = unprotected(destroy.Config)
	}
	if len(d.knots) > 0 {
		return d.run(d.contextFor(ctx, n), n)
	}
	return n.Execute(ctx, d.walker.Operation)
}

func (destroyPlanner) admitUnknown() admitter { return nil }

func (destroyPlanner) instanceValues(addrs.AbsResource, []addrs.InstanceKey) ([]cty.Value, bool) {
	return nil, false
}

func (d destroyPlanner) resourceValue(addr addrs.AbsResource) (cty.Value, bool) {
	return d.valueWithGaps(addr, d.standIns)
}
