package terraform

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/hashicorp/terraform/internal/addrs"
	"github.com/hashicorp/terraform/internal/configs"
	"github.com/hashicorp/terraform/internal/dag"
	"github.com/hashicorp/terraform/internal/instancedeps"
	"github.com/hashicorp/terraform/internal/instancedeps/schedule"
	"github.com/hashicorp/terraform/internal/tfdiags"
)

// guard is the validations of a variable, or the preconditions of a module's output,
// in one module instance.
//
// Stock has one vertex for all module instances, which waits for all that any of
// them reads. Here each has a task, which waits for what its own rules read, and
// which alone evaluates them. The vertex waits for those tasks.
type guard struct {
	addr   instancedeps.Addr
	module addrs.ModuleInstance
	rules  []*configs.CheckRule
	// check is upstream's evaluation, which reports the result and so runs only once.
	check func(EvalContext) tfdiags.Diagnostics

	task, turn schedule.Task
	// early is set while the guard may run ahead of its vertex's turn.
	early bool
	// inKnot is set if that turn is the one of the knot's operations, which need the guard.
	inKnot bool
}

// addGuards gives a task to each guard in the table. Those whose result the plan
// could not vouch for go into prerequisites, so that their readers wait for them.
func (r *applyRun) addGuards(vertices []dag.Vertex, prerequisites map[instancedeps.Addr]schedule.Task) map[instancedeps.Addr]*guard {
	// owners has each vertex with rules, by module and by the end of its nodes' names.
	owners, endings := map[[2]string]dag.Vertex{}, map[string]bool{}
	for _, v := range vertices {
		switch n := v.(type) {
		case *nodeVariableValidation:
			if name := n.configAddr.Variable.String(); len(n.rules) > 0 {
				owners[[2]string{n.configAddr.Module.String(), name}], endings[name] = v, true
			}
		case *nodeExpandOutput:
			if name := n.Addr.String(); len(n.Config.Preconditions) > 0 && !n.Module.IsRoot() {
				owners[[2]string{n.Module.String(), name}], endings[name] = v, true
			}
		}
	}

	t, guards := r.tasks, map[instancedeps.Addr]*guard{}
	for _, addr := range r.nodesWhere(func(addr instancedeps.Addr, _ *instancedeps.Node) bool {
		_, ending := splitValueName(addr.Name)
		return addr.Kind == instancedeps.Value && endings[ending]
	}) {
		path, ending := splitValueName(addr.Name)
		g := &guard{addr: addr}
		if path != "" {
			g.module, _ = addrs.ParseModuleInstanceStr(path) // Terraform wrote it
		}
		owner := owners[[2]string{g.module.Module().String(), ending}]
		switch n := owner.(type) {
		case *nodeVariableValidation:
			g.rules, g.check = n.rules, func(ctx EvalContext) tfdiags.Diagnostics {
				return evalVariableValidations(n.configAddr.Variable.Absolute(g.module), ctx, n.rules, n.defnRange, n.validateWalk)
			}
		case *nodeExpandOutput:
			g.rules, g.check = n.Config.Preconditions, func(ctx EvalContext) tfdiags.Diagnostics {
				return evalCheckRules(addrs.OutputPrecondition, g.rules, ctx, n.Addr.Absolute(g.module), EvalDataForNoInstanceKey, tfdiags.Error)
			}
		default:
			continue
		}
		g.turn = t.vertices[owner].turn
		if k := r.knotOf[owner]; k != nil && r.table.Nodes[addr].Guarded {
			g.turn, g.inKnot = t.vertices[k.joins[stageInstances]].work, true
		}
		g.task = t.add(addr.Name+" (conditions)", func(upstream schedule.Outcome) schedule.Result { return r.runGuard(g, upstream) })
		if guards[addr] = g; r.table.Nodes[addr].Guarded {
			prerequisites[addr], g.early = g.task, t.mayOvertake && !slices.ContainsFunc(g.expressions(), r.readsOutside)
		}
		if !g.early {
			t.Wait(g.task, g.turn, schedule.Wait{Blocks: true, Reason: "it keeps to stock's order"})
		}
		t.Wait(t.vertices[owner].work, g.task, schedule.Wait{Blocks: !t.perInstance, Reason: "that does part of its work"})
	}
	return guards
}

// splitValueName splits `module.m["a.b"].var.x` into `module.m["a.b"]` and `var.x`.
func splitValueName(name string) (module, ending string) {
	dot := strings.LastIndex(name[:max(strings.LastIndex(name, "."), 0)], ".")
	return name[:max(dot, 0)], name[dot+1:]
}

func (g *guard) expressions() (exprs []hcl.Expression) {
	for _, rule := range g.rules {
		exprs = append(exprs, rule.Condition, rule.ErrorMessage)
	}
	return exprs
}

func (r *applyRun) runGuard(g *guard, upstream schedule.Outcome) schedule.Result {
	if upstream.Blocked {
		return schedule.Result{Outcome: r.outcomeOf(g.addr, upstream)}
	}
	ctx, release := r.contextAhead(g.module, g.inKnot && !g.early)
	defer release()
	if reads, _ := r.tasks.Ended(r.tasks.readsOf(g.addr)); g.early && !reads.Blocked && !r.table.LeavesOut(g.addr) && slices.ContainsFunc(g.expressions(), func(expr hcl.Expression) bool {
		val, diags := ctx.EvaluationScope(nil, nil, EvalDataForNoInstanceKey).EvalExpr(expr, cty.DynamicPseudoType)
		return diags.HasErrors() || !val.IsWhollyKnown()
	}) {
		g.early = false
		return schedule.Result{Again: awaitTurn(g.turn)}
	}
	_, diags := r.runUnlessBlocked(g.addr, nil, func() tfdiags.Diagnostics { return g.check(ctx) })
	return schedule.Result{Outcome: r.outcomeOf(g.addr, r.noteErrors(g.addr.Name, diags))}
}
