package terraform

import (
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/hashicorp/terraform/internal/addrs"
	"github.com/hashicorp/terraform/internal/configs"
	"github.com/hashicorp/terraform/internal/lang"
	"github.com/hashicorp/terraform/internal/lang/provenance"
	"github.com/hashicorp/terraform/internal/plans"
	"github.com/hashicorp/terraform/internal/tfdiags"
)

// Before an instance starts ahead of stock's order, or after something has failed
// or been left out, its expressions are evaluated on trial, to see that they are
// known. A trial must have no effect. Above all it must read no file sooner than
// stock would: the file may be yet to be written, and the result is remembered.

// mayStartEarly reports whether an operation need wait only for its instance's
// own dependencies, and not for the whole blocks that stock has it wait for.
func (r *applyRun) mayStartEarly(op *operation) bool {
	return r.canEvaluateOnDemand(op) && !r.trialOf(op.creator.NodeAbstractResourceInstance, op.creator.Config, op.Action).readsOutside
}

// canEvaluateOnDemand reports whether the table says all that an operation reads.
func (r *applyRun) canEvaluateOnDemand(op *operation) bool {
	return op.creator != nil && op.creator.Config != nil && op.creator.Config.Container == nil && r.table.Nodes[op.Instance] != nil
}

// trial is what the instances of one block evaluate besides their arguments.
type trial struct {
	// independent has the expressions that can be evaluated at any time.
	independent []hcl.Expression
	// parts has what can be evaluated of those that read the instance itself.
	// An instance need not depend on all of them: self.id may be the branch that
	// a conditional takes.
	parts []hcl.Expression
	// readsOutside is set if the block reads a file, or calls a provider's
	// function, that the plan may not have.
	readsOutside bool
}

type trialKey struct {
	block       *configs.Resource
	provisioned bool
}

// trialOf returns the trial for an instance. block is its configuration as its
// siblings have it too.
func (r *applyRun) trialOf(n *NodeAbstractResourceInstance, block *configs.Resource, action plans.Action) trial {
	provisioned := action == plans.Create || action.IsReplace()
	return r.trials.get(trialKey{block, provisioned}, func() (t trial) {
		arguments := []hcl.Expression{block.ForEach}
		if n.Schema != nil {
			arguments = append(arguments, provenance.NewBody(block.Config, n.Schema.Body).Expressions()...)
		}
		// The plan has made a call such as file("${path.module}/init.sh") already.
		t.readsOutside = slices.ContainsFunc(arguments, func(expr hcl.Expression) bool {
			return slices.ContainsFunc(outsideCalls(expr), func(call *hclsyntax.FunctionCallExpr) bool {
				return slices.ContainsFunc(call.Variables(), func(v hcl.Traversal) bool { return v.RootName() != "path" })
			})
		})

		isOwn := func(traversal hcl.Traversal) bool {
			ref, diags := addrs.ParseRef(traversal)
			if diags.HasErrors() {
				return true
			}
			resource, isResource := ref.Resource()
			return ref.Subject == addrs.Self || (isResource && resource.Equal(n.Addr.Resource.Resource))
		}
		for _, expr := range besidesArguments(n, block, provisioned) {
			switch {
			case len(outsideCalls(expr)) > 0:
				t.readsOutside = true
			case slices.ContainsFunc(expr.Variables(), isOwn):
				t.parts = append(t.parts, provenance.Without(isOwn, expr)...)
			default:
				t.independent = append(t.independent, r.recalling(expr))
			}
		}
		return t
	})
}

// besidesArguments lists the expressions in an instance's conditions, lifecycle and provisioners.
func besidesArguments(n *NodeAbstractResourceInstance, block *configs.Resource, provisioned bool) (exprs []hcl.Expression) {
	for _, rule := range slices.Concat(block.Preconditions, block.Postconditions) {
		exprs = append(exprs, rule.Condition)
	}
	if managed := block.Managed; managed != nil && managed.ReplaceOnChange != nil {
		exprs = append(exprs, managed.ReplaceOnChange)
	}
	if provisioned {
		for _, body := range createTimeBodies(&n.NodeAbstractResource) {
			exprs = append(exprs, body.Expressions()...)
		}
	}
	return exprs
}

// outsideCalls lists the calls in an expression for which [lang.ReadsOutside] holds.
// The expression may be nil.
func outsideCalls(expr hcl.Expression) []*hclsyntax.FunctionCallExpr {
	return callsIn(expr, lang.ReadsOutside)
}

func callsIn(expr hcl.Expression, matches func(name string) bool) (calls []*hclsyntax.FunctionCallExpr) {
	if expr == nil {
		return nil
	}
	if native, ok := provenance.Native(expr).(hclsyntax.Expression); ok {
		_ = hclsyntax.VisitAll(native, func(node hclsyntax.Node) hcl.Diagnostics { // the visit returns no diagnostics
			if call, ok := node.(*hclsyntax.FunctionCallExpr); ok && matches(call.Name) {
				calls = append(calls, call)
			}
			return nil
		})
	}
	return calls
}

// canStart reports whether all that an instance will evaluate is known.
//
// Ahead of stock's order, to say no only costs time, so any error or doubt counts
// as unknown. Otherwise no means that the instance is skipped, so only what is
// certain counts, and an error is left for the vertex to report.
func (r *applyRun) canStart(ctx *BuiltinEvalContext, n *NodeAbstractResourceInstance, early bool, block *configs.Resource, action plans.Action, arguments func() (cty.Value, tfdiags.Diagnostics)) bool {
	data, ok := repetitionData(ctx, n.Config.ForEach, n.Addr.Resource.Key)
	if !ok || n.Schema == nil {
		return n.Schema == nil
	}
	known := func(val cty.Value, diags tfdiags.Diagnostics) bool {
		if diags.HasErrors() {
			return !early
		}
		return val.IsWhollyKnown()
	}
	if action != plans.NoOp && !known(arguments()) {
		return false
	}
	t := r.trialOf(n, block, action)
	exprs := t.independent
	if early {
		exprs = slices.Concat(exprs, t.parts)
	}
	scope := ctx.EvaluationScope(nil, nil, data)
	return !slices.ContainsFunc(exprs, func(expr hcl.Expression) bool { return !known(scope.EvalExpr(expr, cty.DynamicPseudoType)) })
}

// trialArguments evaluates an instance's arguments. They are unknown if its each.value is not at hand.
func trialArguments(ctx *BuiltinEvalContext, n *NodeAbstractResourceInstance) (cty.Value, tfdiags.Diagnostics) {
	data, ok := repetitionData(ctx, n.Config.ForEach, n.Addr.Resource.Key)
	if !ok || n.Schema == nil {
		return cty.DynamicVal, nil
	}
	val, _, diags := ctx.EvaluateBlock(n.Config.Config, n.Schema.Body, nil, data)
	if diags.HasErrors() {
		return cty.DynamicVal, diags
	}
	return val, diags
}

// createTimeBodies returns the provisioners that run on creation, and their connections.
func createTimeBodies(n *NodeAbstractResource) []*provenance.Body {
	if n.Config.Managed == nil {
		return nil
	}
	var bodies []*provenance.Body
	connect := func(connection *configs.Connection) {
		if connection != nil {
			bodies = append(bodies, provenance.NewBody(connection.Config, connectionBlockSupersetSchema))
		}
	}
	connect(n.Config.Managed.Connection)
	for _, provisioner := range filterProvisioners(n.Config.Managed.Provisioners, configs.ProvisionerWhenCreate) {
		bodies = append(bodies, provenance.NewBody(provisioner.Config, n.ProvisionerSchemas[provisioner.Type]))
		connect(provisioner.Connection)
	}
	return bodies
}
