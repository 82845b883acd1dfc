package analysis

import (
	"fmt"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/hashicorp/terraform/internal/addrs"
	"github.com/hashicorp/terraform/internal/instancedeps"
	"github.com/hashicorp/terraform/internal/lang/provenance"
	"github.com/hashicorp/terraform/internal/tfdiags"
)

// Trigger is one entry of replace_triggered_by, for one instance.
type Trigger struct {
	Range hcl.Range
	// Watched has the parts of instances whose change sets it off, and Keyed those
	// that set it off by losing a key.
	Watched, Keyed []provenance.Source
	// Indirect is set for an entry that names a variable, local or output.
	Indirect bool
	Diags    tfdiags.Diagnostics

	// order has all that must be planned and applied before the instance.
	order *provenance.Set
}

// trigger works out what one entry of replace_triggered_by watches.
func (e *moduleEnv) trigger(expr hcl.Expression, b *provenance.Bindings) Trigger {
	t := Trigger{Range: expr.Range()}
	resolved := e.resolveKeys(expr, b)
	ref, diags := addrs.ParseRef(resolved.traversal)
	if t.Diags = diags; diags.HasErrors() {
		return t
	}
	resource, isResource := ref.Resource()
	if !isResource {
		v := e.Expr(expr, b)
		t.Indirect, t.order, t.Watched = true, v.All(), e.analysis.shared.Attributes(v.All())
		t.Keyed = provenance.Keys(v.All())
		if v.Real() == cty.NilVal {
			t.Diags = e.checkKey(resolved.traversal, "replace_triggered_by", t.Range)
		}
		return t
	}

	if e.config.Module.ResourceByAddr(resource) == nil {
		t.Diags = diags.Append(&hcl.Diagnostic{
			Severity: hcl.DiagError,
			Summary:  "Reference to undeclared resource",
			Detail:   fmt.Sprintf("A resource %s has not been declared in %s", ref.Subject, e.displayName()),
			Subject:  &t.Range,
		})
		return t
	}
	// As in stock, a key that this plan removes is no error, and sets nothing off.
	if instance, ok := ref.Subject.(addrs.ResourceInstance); !ok || e.analysis.Input.Object(instance.Absolute(e.addr), addrs.NotDeposed) == nil {
		t.Diags = e.checkKey(resolved.traversal, "replace_triggered_by", t.Range)
	}
	subject := e.Traversal(resolved.traversal[:len(resolved.traversal)-len(ref.Remaining)], nil).All()
	t.order = provenance.Union(subject, resolved.chooser)
	if !resolved.complete {
		subject = subject.As(instancedeps.Doubt)
	}
	t.Diags = t.Diags.Append(e.checkAttribute(ref, resource))
	path := pathOf(ref.Remaining)
	for _, source := range e.analysis.shared.Attributes(subject) {
		source.Path = path
		t.Watched = append(t.Watched, source)
	}
	return t
}

// checkAttribute warns of a trigger on an attribute that its resource does not have.
// Stock accepts one in silence, and it never fires.
func (e *moduleEnv) checkAttribute(ref *addrs.Reference, resource addrs.Resource) tfdiags.Diagnostics {
	block, config := e.analysis.Block(resource.InModule(e.config.Path)), e.config.Module.ResourceByAddr(resource)
	_, keyed := ref.Subject.(addrs.ResourceInstance)
	if block == nil || block.Schema == nil || (!keyed && (config.Count != nil || config.ForEach != nil)) {
		return nil
	}
	diags := block.Schema.Body.StaticValidateTraversal(ref.Remaining)
	if !diags.HasErrors() {
		return nil
	}
	return e.analysis.WarnOnce(ref.SourceRange.ToHCL(), "Trigger on an attribute that does not exist",
		fmt.Sprintf("This entry of replace_triggered_by can never replace anything, since %s has no such attribute. %s", resource, diags[0].Description().Detail))
}

// pathOf returns the part of an object that the steps after its address lead to.
func pathOf(steps hcl.Traversal) (path cty.Path) {
	for _, step := range steps {
		switch step := step.(type) {
		case hcl.TraverseAttr:
			path = path.GetAttr(step.Name)
		case hcl.TraverseIndex:
			path = path.Index(step.Key)
		}
	}
	return path
}
