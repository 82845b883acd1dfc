package analysis

import (
	"fmt"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"github.com/hashicorp/terraform/internal/addrs"
	"github.com/hashicorp/terraform/internal/instancedeps"
	"github.com/hashicorp/terraform/internal/lang/provenance"
	"github.com/hashicorp/terraform/internal/tfdiags"
)

// hasInstance reports whether a reference with a key names an instance for sure.
func (e *moduleEnv) hasInstance(subject addrs.Referenceable) bool {
	switch subject := subject.(type) {
	case addrs.ResourceInstance:
		node := e.analysis.Table.Nodes[instancedeps.InstanceAddr(subject.Absolute(e.addr))]
		return node != nil && !node.Removed && !e.keysUnknown(subject)
	case addrs.ModuleCallInstance:
		return e.expanded().HasModuleInstance(subject.ModuleInstance(e.addr)) && !e.keysUnknown(subject)
	case addrs.ModuleCallInstanceOutput:
		return e.hasInstance(subject.Call)
	}
	return true
}

func (e *moduleEnv) keysUnknown(subject addrs.Referenceable) bool {
	switch subject := subject.(type) {
	case addrs.ResourceInstance:
		return e.analysis.KeysUnknown(instancedeps.ResourceAddr(subject.Resource.Absolute(e.addr)))
	case addrs.ModuleCallInstance:
		return e.analysis.KeysUnknown(instancedeps.CallAddr(subject.Call.Absolute(e.addr)))
	case addrs.ModuleCallInstanceOutput:
		return e.keysUnknown(subject.Call)
	}
	return false
}

// checkKey refuses a computed key that names no instance.
func (e *moduleEnv) checkKey(traversal hcl.Traversal, argument string, rng hcl.Range) (diags tfdiags.Diagnostics) {
	ref, diags := addrs.ParseRef(traversal)
	if diags.HasErrors() || e.hasInstance(ref.Subject) || e.keysUnknown(ref.Subject) {
		return diags
	}
	return diags.Append(&hcl.Diagnostic{
		Severity: hcl.DiagError,
		Summary:  fmt.Sprintf("Invalid key in %s", argument),
		Detail:   fmt.Sprintf("There is no %s in %s. The key must name one of the instances in the configuration.", ref.Subject, e.displayName()),
		Subject:  rng.Ptr(),
	})
}

// resolvedReference is a reference with its computed keys filled in, as far as
// the first that is not complete.
type resolvedReference struct {
	traversal hcl.Traversal
	complete  bool
	chooser   *provenance.Set
}

func (e *moduleEnv) resolveKeys(expr hcl.Expression, b *provenance.Bindings) resolvedReference {
	switch expr := expr.(type) {
	case *hclsyntax.ScopeTraversalExpr:
		return resolvedReference{traversal: expr.Traversal, complete: true}
	case *hclsyntax.RelativeTraversalExpr:
		r := e.resolveKeys(expr.Source, b)
		if r.complete {
			r.traversal = slices.Concat(r.traversal, expr.Traversal)
		}
		return r
	case *hclsyntax.IndexExpr:
		r := e.resolveKeys(expr.Collection, b)
		key := e.Expr(expr.Key, b)
		r.chooser = provenance.Union(r.chooser, key.All().As(instancedeps.Order))
		val, complete := key.UsableAsKey()
		if r.complete = r.complete && complete; r.complete {
			r.traversal = append(slices.Clip(r.traversal), hcl.TraverseIndex{Key: e.asKey(r.traversal, val), SrcRange: expr.Key.Range()})
		}
		return r
	}
	return resolvedReference{}
}

// asKey converts a key as indexing the collection would.
func (e *moduleEnv) asKey(collection hcl.Traversal, key cty.Value) cty.Value {
	ref, diags := addrs.ParseRef(collection)
	if diags.HasErrors() || len(ref.Remaining) > 0 {
		return key
	}
	var count hcl.Expression
	if resource, ok := ref.Subject.(addrs.Resource); ok && e.config.Module.ResourceByAddr(resource) != nil {
		count = e.config.Module.ResourceByAddr(resource).Count
	} else if call, ok := ref.Subject.(addrs.ModuleCall); ok && e.config.Module.ModuleCalls[call.Name] != nil {
		count = e.config.Module.ModuleCalls[call.Name].Count
	} else {
		return key
	}
	ty := cty.String
	if count != nil {
		ty = cty.Number
	}
	if converted, err := convert.Convert(key, ty); err == nil {
		return converted
	}
	return key
}
