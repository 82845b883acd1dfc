package analysis

import (
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"

	"github.com/hashicorp/terraform/internal/addrs"
	"github.com/hashicorp/terraform/internal/configs/configschema"
	"github.com/hashicorp/terraform/internal/instancedeps"
	"github.com/hashicorp/terraform/internal/instancedeps/planned"
	"github.com/hashicorp/terraform/internal/lang/provenance"
	"github.com/hashicorp/terraform/internal/lang/tentative"
)

// block is the syntax of a resource block, as its instances share it.
type block struct {
	*planned.Block
	// arguments is nil if the block has no configuration or no schema.
	arguments    *provenance.Body
	provisioners []*provenance.Body
	// retains is [instancedeps.Node.Retains] for each instance.
	retains []instancedeps.Addr
	// unvisited has the references that stock finds in the block, and that lie in
	// nothing which the analysis looks at. Each counts whole.
	unvisited []*addrs.Reference
	// imports caches importReads, and configured caches isConfigured by argument.
	imports    tentative.Memo[struct{}, map[string]*provenance.Set]
	configured map[string]bool
}

func (a *Analysis) block(addr addrs.ConfigResource) *block {
	source := a.Block(addr)
	if b := a.blocks[source]; b != nil {
		return b
	}
	b := &block{Block: source, configured: map[string]bool{}}
	if a.blocks[source] = b; b.Config == nil || b.Schema == nil {
		return b
	}
	b.arguments, b.provisioners = provenance.NewBody(b.Config.Config, b.Schema.Body), a.walk.Provisioners(addr)
	b.unvisited = referencesOutside(a.walk.References(addr), b.analysedRanges())
	if b.Config.Managed == nil {
		return b
	}
	var lasting []hcl.Expression
	if names := slices.Concat(b.ignored(), writeOnlyArguments(b.Schema.Body)); len(names) > 0 {
		lasting = b.arguments.Expressions(names...)
	}
	for _, body := range b.provisioners {
		lasting = append(lasting, body.Expressions()...)
	}
	b.retains = a.Graph.ManagedBehind(addr, lasting)
	return b
}

func (a *Analysis) isPlanned(addr addrs.ConfigResource) bool {
	return a.Block(addr) != nil && a.Block(addr).Planned
}

// IgnoredArguments names the arguments of a managed block that are under
// ignore_changes, if any of them can take a value from a managed instance.
func (a *Analysis) IgnoredArguments(addr addrs.ConfigResource) []string {
	if b := a.block(addr); len(b.retains) > 0 {
		return b.ignored()
	}
	return nil
}

// BlocksBehindArguments lists the managed blocks that some arguments of a block depend on.
func (a *Analysis) BlocksBehindArguments(addr addrs.ConfigResource, names []string) []instancedeps.Addr {
	return a.Graph.ManagedBehind(addr, a.block(addr).arguments.Expressions(names...))
}

// analysedRanges returns where the expressions stand that [Analysis.AddInstance] looks at.
func (b *block) analysedRanges() []hcl.Range {
	config := b.Config
	exprs := slices.Concat(b.arguments.Expressions(), config.TriggersReplacement, []hcl.Expression{config.Count, config.ForEach})
	exprs = slices.AppendSeq(exprs, maps.Values(config.DependsOnKeyed))
	for _, body := range b.provisioners {
		exprs = append(exprs, body.Expressions()...)
	}
	for _, rule := range slices.Concat(config.Preconditions, config.Postconditions) {
		exprs = append(exprs, rule.Condition, rule.ErrorMessage)
	}
	if config.Managed != nil {
		exprs = append(exprs, config.Managed.ReplaceOnChange, config.Managed.MaxParallel)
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

// referencesOutside returns the references that lie in none of the ranges.
func referencesOutside(refs []*addrs.Reference, ranges []hcl.Range) []*addrs.Reference {
	return slices.DeleteFunc(refs, func(ref *addrs.Reference) bool {
		return slices.ContainsFunc(ranges, ref.SourceRange.ToHCL().Overlaps)
	})
}

// ignored names the arguments and block types that ignore_changes touches.
func (b *block) ignored() []string {
	var names []string
	if b.Config.Managed.IgnoreAllChanges {
		for name := range b.Schema.Body.ImpliedType().AttributeTypes() {
			names = append(names, name)
		}
	}
	for _, traversal := range b.Config.Managed.IgnoreChanges {
		switch step := traversal[0].(type) {
		case hcl.TraverseRoot:
			names = append(names, step.Name)
		case hcl.TraverseAttr:
			names = append(names, step.Name)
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
