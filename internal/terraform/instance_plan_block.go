package terraform

import (
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/hashicorp/terraform/internal/addrs"
	"github.com/hashicorp/terraform/internal/configs"
	"github.com/hashicorp/terraform/internal/configs/configschema"
	"github.com/hashicorp/terraform/internal/dag"
	"github.com/hashicorp/terraform/internal/instancedeps"
	"github.com/hashicorp/terraform/internal/lang/provenance"
	"github.com/hashicorp/terraform/internal/tfdiags"
)

// plannedBlock is what the instances of one resource block share while planning.
type plannedBlock struct {
	vertex *nodeExpandPlannableResource
	// imports are all the block's import blocks, and unknownImports those that
	// cannot be planned yet.
	imports        []*ImportTarget
	unknownImports []unknownImport
	// planned is set once every instance is.
	planned bool

	// These are set by prepare.
	arguments    *provenance.Body
	provisioners []*provenance.Body
	retains      []instancedeps.Addr
	// unvisited has the references that stock finds in the block, and that lie in
	// nothing which analyse looks at.
	unvisited []*addrs.Reference
	// importReads is set by importedFrom.
	importReads map[string]*provenance.Set
}

func (r *planRun) block(addr addrs.ConfigResource) *plannedBlock {
	return r.blocks[instancedeps.BlockAddr(addr)]
}

func (r *planRun) isPlanned(addr addrs.ConfigResource) bool {
	block := r.block(addr)
	return block != nil && block.planned
}

func (r *planRun) prepare(block *plannedBlock) {
	n := block.vertex
	if block.arguments != nil || n.Config == nil || n.Schema == nil {
		return
	}
	block.arguments = provenance.NewBody(n.Config.Config, n.Schema.Body)
	block.provisioners = createTimeBodies(n.NodeAbstractResource)
	block.unvisited = referencesOutside(n.References(), block.analysedRanges())
	if n.Config.Managed == nil {
		return
	}
	var lasting []hcl.Expression
	if names := slices.Concat(block.ignored(), writeOnlyArguments(n.Schema.Body)); len(names) > 0 {
		lasting = block.arguments.Expressions(names...)
	}
	for _, body := range block.provisioners {
		lasting = append(lasting, body.Expressions()...)
	}
	block.retains = r.coarse().managedBehind(n, lasting)
}

// analysedRanges returns where the expressions stand that analyse looks at.
func (b *plannedBlock) analysedRanges() []hcl.Range {
	config := b.vertex.Config
	exprs := slices.Concat(b.arguments.Expressions(), config.TriggersReplacement, []hcl.Expression{config.Count, config.ForEach})
	exprs = slices.AppendSeq(exprs, maps.Values(config.DependsOnKeyed))
	for _, body := range b.provisioners {
		exprs = append(exprs, body.Expressions()...)
	}
	for _, rule := range slices.Concat(config.Preconditions, config.Postconditions) {
		exprs = append(exprs, rule.Condition, rule.ErrorMessage)
	}
	if config.Managed != nil {
		exprs = append(exprs, config.Managed.ReplaceOnChange)
	}
	var ranges []hcl.Range
	for _, expr := range exprs {
		if expr != nil {
			ranges = append(ranges, expr.Range())
		}
	}
	for _, traversal := range config.DependsOn {
		ranges = append(ranges, traversal.SourceRange())
	}
	return ranges
}

func referencesOutside(refs []*addrs.Reference, ranges []hcl.Range) []*addrs.Reference {
	return slices.DeleteFunc(refs, func(ref *addrs.Reference) bool {
		return slices.ContainsFunc(ranges, ref.SourceRange.ToHCL().Overlaps)
	})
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

// ignored names the arguments and block types that ignore_changes touches.
func (b *plannedBlock) ignored() []string {
	var names []string
	if b.vertex.Config.Managed.IgnoreAllChanges {
		for name := range b.vertex.Schema.Body.ImpliedType().AttributeTypes() {
			names = append(names, name)
		}
	}
	for _, traversal := range b.vertex.Config.Managed.IgnoreChanges {
		if path, _ := traversalToPath(traversal); len(path) > 0 {
			if step, ok := path[0].(cty.GetAttrStep); ok {
				names = append(names, step.Name)
			}
		}
	}
	return names
}

// writeOnlyArguments names the arguments and block types with a write-only part.
func writeOnlyArguments(schema *configschema.Block) []string {
	var names []string
	for name, attr := range schema.Attributes {
		if attr.WriteOnly || (attr.NestedType != nil && len(writeOnlyArguments(&configschema.Block{Attributes: attr.NestedType.Attributes})) > 0) {
			names = append(names, name)
		}
	}
	for name, block := range schema.BlockTypes {
		if len(writeOnlyArguments(&block.Block)) > 0 {
			names = append(names, name)
		}
	}
	return names
}

// analysis is what one instance's block says of it.
type analysis struct {
	env      *moduleEnv
	bindings *provenance.Bindings
	// arguments is the provenance of the values that the provider is given.
	arguments *provenance.Set
	triggers  []trigger
	diags     tfdiags.Diagnostics
}

// analyse puts an instance into the table.
func (r *planRun) analyse(n *NodeAbstractResourceInstance, block *plannedBlock) *analysis {
	r.prepare(block)
	addr, env := instancedeps.InstanceAddr(n.Addr), r.module(n.Addr.Module)
	a := &analysis{env: env}
	sets := []*provenance.Set{env.inherited, r.ifUnknown(instancedeps.ResourceAddr(n.Addr.ContainingResource())), r.importedFrom(block, n.Addr)}

	if config := n.Config; block.arguments != nil {
		var expansion, explicit *provenance.Set
		a.bindings, expansion = env.repetition(config.Count, config.ForEach, n.Addr.Resource.Key)
		b := a.bindings.Bind("self", provenance.Leaf(cty.DynamicVal, nil))
		a.arguments = env.Body(block.arguments, b)
		explicit, a.diags = env.dependsOn(config.DependsOn, config.DependsOnKeyed, b)
		sets = append(sets, expansion, explicit, env.conditions(config.Preconditions, b), env.conditions(config.Postconditions, b))
		for _, body := range block.provisioners {
			sets = append(sets, env.Later().Body(body, b))
		}
		for _, expr := range config.TriggersReplacement {
			t := env.trigger(expr, b)
			a.triggers, sets = append(a.triggers, t), append(sets, t.order)
		}
		if config.Managed != nil {
			sets = append(sets, env.Expr(config.Managed.ReplaceOnChange, b).All())
		}
		for _, ref := range block.unvisited {
			sets = append(sets, env.Resolve(ref.Subject).All())
		}
	}

	node := r.node(addr)
	*node = instancedeps.Node{Instance: n.Addr, Retains: block.retains}
	r.addNeeds(addr, r.widened(block.vertex, provenance.Union(a.arguments, provenance.Union(sets...).As(instancedeps.Order))))
	r.addProvider(addr, n.ResolvedProvider)
	if own := instancedeps.ResourceAddr(n.Addr.ContainingResource()); r.keysUnknown(own) {
		r.addNeeds(addr, r.ifUnknown(own))
	}
	return a
}

// widened returns the set as it is, or else every block that stock has the vertex
// wait for: in the mode PerResource, and in addition where the set is unbounded.
func (r *planRun) widened(v dag.Vertex, set *provenance.Set) *provenance.Set {
	if r.table.Mode == instancedeps.PerResource {
		set = nil
	} else if !set.IsUnbounded() {
		return set
	}
	var blocks []instancedeps.Addr
	for _, block := range r.coarse().blocksBehind(v) {
		blocks = append(blocks, r.blockNode(block))
	}
	if n, ok := v.(*nodeExpandPlannableResource); ok {
		blocks = append(blocks, r.unknownCallsAbove(n.Addr.Module)...)
	}
	return provenance.Union(set, provenance.OfAll(blocks).As(instancedeps.Order))
}

// blockNode returns the node for all instances of a block that has been planned.
func (r *planRun) blockNode(block addrs.ConfigResource) instancedeps.Addr {
	addr := instancedeps.BlockAddr(block)
	if !r.grouped[addr] {
		r.grouped[addr] = true
		members := slices.Concat(r.membersOfBlock[addr], r.unknownCallsAbove(block.Module))
		r.addNeeds(addr, provenance.OfAll(members).As(instancedeps.Order))
	}
	return addr
}

// finishBlock gives each of the block's resources its node.
func (r *planRun) finishBlock(block *plannedBlock) {
	expander, addr := r.walker.InstanceExpander, block.vertex.Addr
	for _, module := range expander.ExpandModule(addr.Module, false) {
		abs := addr.Absolute(module)
		if !expander.AllInstances().HasResource(abs) {
			continue
		}
		node := r.node(instancedeps.ResourceAddr(abs))
		_, keys, _ := expander.ResourceInstanceKeys(abs)
		for _, key := range keys {
			node.Needs = append(node.Needs, instancedeps.Need{On: instancedeps.InstanceAddr(abs.Instance(key))})
		}
		r.membersOfBlock[instancedeps.BlockAddr(addr)] = append(r.membersOfBlock[instancedeps.BlockAddr(addr)], instancedeps.ResourceAddr(abs))
	}
	block.planned = true
}
