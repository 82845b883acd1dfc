package terraform

import (
	"cmp"
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"

	"github.com/hashicorp/terraform/internal/addrs"
	"github.com/hashicorp/terraform/internal/configs"
	"github.com/hashicorp/terraform/internal/dag"
	"github.com/hashicorp/terraform/internal/lang/provenance"
)

// A read needs its arguments, so unlike a refresh it cannot be made ahead. Where the instances
// of one data source lead to those of another, the blocks from the first to the last become a
// region, and each instance is read as soon as its own dependencies are.
//
// A region starts and ends as a whole. So there is one only where that holds up no read: all
// its blocks wait for the same blocks outside it, and no data source comes after it.

// regionsOfReads finds those regions, and adds their starts to the graph.
func (r *planRun) regionsOfReads(g *Graph) (regions []*region) {
	heads := verticesWhere(g, func(v dag.Vertex) bool { return isDataSource(v) && r.mayRepeat(blockOf(v)) })
	before := map[dag.Vertex]dag.Set{}
	for _, head := range heads {
		before[head] = g.Ancestors(head)
	}
	slices.SortFunc(heads, func(a, b dag.Vertex) int { return cmp.Or(len(before[a])-len(before[b]), byName(a, b)) })
	taken := map[dag.Vertex]bool{}
	for _, head := range heads {
		if taken[head] {
			continue
		}
		blocks := blocksOfReads(g, head, before[head])
		members := between(g, blocks)
		if len(blocks) > 1 && !slices.ContainsFunc(slices.Collect(maps.Keys(members)), func(v dag.Vertex) bool { return taken[v] || !r.mayComeSooner(v) }) {
			maps.Copy(taken, members)
			regions = append(regions, &region{start: enclose(g, members, "the reads from "+blockOf(head).Addr.String()+" on"), members: members, head: blockOf(head)})
		}
	}
	return regions
}

func isDataSource(v dag.Vertex) bool {
	block := blockOf(v)
	return block != nil && block.Addr.Resource.Mode == addrs.DataResourceMode && block.Config != nil && block.Config.Container == nil
}

// mayRepeat reports whether a block, or a call that leads to it, has count or for_each.
func (r *planRun) mayRepeat(block *NodeAbstractResource) bool {
	repeats := func(call *configs.ModuleCall) bool { return call.Count != nil || call.ForEach != nil }
	return block.Config.Count != nil || block.Config.ForEach != nil || r.anyCallTo(block.Addr.Module, repeats)
}

// anyCallTo reports whether one of the calls that lead to a module matches.
func (r *planRun) anyCallTo(path addrs.Module, matches func(*configs.ModuleCall) bool) bool {
	for module := r.config.Descendant(path); module.Parent != nil; module = module.Parent {
		if matches(module.Parent.Module.ModuleCalls[module.Path[len(module.Path)-1]]) {
			return true
		}
	}
	return false
}

// blocksOfReads lists the data sources that come after one, with the blocks that they
// need and it does not. It returns none if one of those could start sooner than it.
func blocksOfReads(g *Graph, head dag.Vertex, before dag.Set) (blocks []dag.Vertex) {
	for grown := []dag.Vertex{head}; len(grown) > len(blocks); {
		blocks = grown
		reads := slices.DeleteFunc(withDescendants(g, blocks, func(dag.Vertex) bool { return true }), func(v dag.Vertex) bool { return !isDataSource(v) })
		grown = slices.DeleteFunc(dag.AsVertexList(withAncestors(g, reads)), func(v dag.Vertex) bool { return blockOf(v) == nil || before.Include(v) })
	}
	after := g.Descendants(head)
	for _, block := range blocks {
		if after.Include(block) {
			continue
		}
		own := g.Ancestors(block)
		if slices.ContainsFunc(dag.AsVertexList(before), func(v dag.Vertex) bool { return blockOf(v) != nil && !own.Include(v) }) {
			return nil
		}
	}
	return blocks
}

// mayComeSooner reports whether a vertex may be evaluated before its turn in stock's order.
// One that reads a file may not.
func (r *planRun) mayComeSooner(v dag.Vertex) bool {
	var exprs []hcl.Expression
	switch n := v.(type) {
	case *nodeExpandPlannableResource:
		if n.Config == nil || n.Schema == nil || n.Addr.Resource.Mode == addrs.EphemeralResourceMode || len(n.importTargets) > 0 {
			return false
		}
		exprs = append(provenance.NewBody(n.Config.Config, n.Schema.Body).Expressions(), n.Config.Count, n.Config.ForEach)
		exprs = append(exprs, besidesArguments(nil, n.Config, false)...)
	case *nodeExpandModule:
		exprs = append(exprs, n.ModuleCall.Count, n.ModuleCall.ForEach)
	case *nodeExpandLocal:
		exprs = append(exprs, n.Config.Expr)
	case *nodeExpandModuleVariable:
		exprs = append(exprs, n.Expr)
	case *nodeVariableValidation:
		for _, rule := range n.rules {
			exprs = append(exprs, rule.Condition)
		}
	case *nodeExpandOutput:
		exprs = append(exprs, n.Config.Expr)
		for _, rule := range n.Config.Preconditions {
			exprs = append(exprs, rule.Condition)
		}
	case *nodeCloseModule:
	default:
		return false
	}
	return !slices.ContainsFunc(exprs, r.readsOutside)
}

// hasSeveralInstances looks at the keys of a block that is about to get them. Its vertex reports any error.
func (r *planRun) hasSeveralInstances(block *NodeAbstractResource) bool {
	instances := 0
	for _, module := range r.walker.InstanceExpander.ExpandModule(block.Addr.Module, false) {
		switch ctx := moduleContext(r.rootContext(), module); {
		case block.Config.Count != nil:
			count, _ := evaluateCountExpression(block.Config.Count, ctx, true)
			instances += max(count, 0)
		case block.Config.ForEach != nil:
			values, _, _ := evaluateForEachExpression(block.Config.ForEach, ctx, true)
			instances += len(values)
		default:
			instances++
		}
		if instances > 1 {
			return true
		}
	}
	return false
}
