package analysis

import (
	"github.com/hashicorp/hcl/v2"

	"github.com/hashicorp/terraform/internal/addrs"
	"github.com/hashicorp/terraform/internal/configs"
	"github.com/hashicorp/terraform/internal/instances"
	"github.com/hashicorp/terraform/internal/lang/provenance"
)

// importedFrom returns what the import blocks that may name an instance read.
func (a *Analysis) importedFrom(b *block, addr addrs.AbsResourceInstance) *provenance.Set {
	if len(b.Imports) == 0 {
		return nil
	}
	reads := a.importReads(b)
	return provenance.Union(reads[addr.String()], reads[""])
}

func (a *Analysis) importReads(b *block) map[string]*provenance.Set {
	return b.imports.Get(&a.shared.Tracker, struct{}{}, func() map[string]*provenance.Set {
		reads := map[string]*provenance.Set{}
		for _, config := range b.Imports {
			a.module(addrs.RootModuleInstance).readImport(config, reads)
		}
		return reads
	}, nil)
}

// readImport adds what an import block reads to the instance that it names, or
// under "" where that cannot be told.
func (e *moduleEnv) readImport(config *configs.Import, reads map[string]*provenance.Set) {
	read := func(b *provenance.Bindings, each *provenance.Set, data instances.RepetitionData) {
		name := ""
		if to, diags := e.analysis.walk.ImportTarget(config, data); !diags.HasErrors() {
			name = to.String()
		}
		reads[name] = provenance.Union(reads[name], each, e.Expr(config.ID, b).All(), e.Expr(config.Identity, b).All())
	}
	if config.ForEach == nil {
		read(nil, nil, instances.RepetitionData{})
		return
	}
	var b *provenance.Bindings
	items, ok := e.Expr(config.ForEach, nil).Items()
	for _, each := range items {
		key, value := each.Traverse(attrStep("key")).Real(), each.Traverse(attrStep("value")).Real()
		if ok = ok && value.IsWhollyKnown() && !value.ContainsMarked(); ok {
			read(b.Bind("each", each), each.All(), instances.RepetitionData{EachKey: key, EachValue: value})
		}
	}
	if !ok {
		b, all := e.repetition(nil, config.ForEach, addrs.NoKey)
		reads[""] = provenance.Union(reads[""], all, e.Expr(config.ID, b).All(), e.Expr(config.Identity, b).All())
	}
}

func attrStep(name string) hcl.Traversal { return hcl.Traversal{hcl.TraverseAttr{Name: name}} }
