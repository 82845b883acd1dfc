package terraform

import (
	"fmt"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/hashicorp/terraform/internal/addrs"
	"github.com/hashicorp/terraform/internal/instancedeps"
	"github.com/hashicorp/terraform/internal/lang/provenance"
	"github.com/hashicorp/terraform/internal/plans"
	"github.com/hashicorp/terraform/internal/tfdiags"
)

// trigger is one entry of replace_triggered_by, for one instance.
type trigger struct {
	rng hcl.Range
	// watched are the parts of instances whose change sets it off.
	watched []provenance.Source
	// keyed are the parts of instances that set it off by losing a key.
	keyed []provenance.Source
	order *provenance.Set
	// indirect is set for an entry that names a variable, local or output.
	indirect bool
	diags    tfdiags.Diagnostics
}

// trigger works out what one entry of replace_triggered_by watches.
func (e *moduleEnv) trigger(expr hcl.Expression, b *provenance.Bindings) trigger {
	t := trigger{rng: expr.Range()}
	resolved := e.resolveKeys(expr, b)
	ref, diags := addrs.ParseRef(resolved.traversal)
	if t.diags = diags; diags.HasErrors() {
		return t
	}
	resource, isResource := referencedResource(ref)
	if !isResource {
		v := e.Expr(expr, b)
		t.indirect, t.order, t.watched = true, v.All(), e.run.shared.Attributes(v.All())
		t.keyed = provenance.Keys(v.All())
		if v.Real() == cty.NilVal {
			t.diags = e.checkKey(resolved.traversal, "replace_triggered_by", t.rng)
		}
		return t
	}

	if e.config.Module.ResourceByAddr(resource) == nil {
		t.diags = diags.Append(&hcl.Diagnostic{
			Severity: hcl.DiagError,
			Summary:  "Reference to undeclared resource",
			Detail:   fmt.Sprintf("A resource %s has not been declared in %s", ref.Subject, moduleDisplayAddr(e.addr)),
			Subject:  &t.rng,
		})
		return t
	}
	// As in stock, a key that this plan removes is no error, and sets nothing off.
	if instance, ok := ref.Subject.(addrs.ResourceInstance); !ok || e.run.inputObject(instance.Absolute(e.addr), addrs.NotDeposed) == nil {
		t.diags = e.checkKey(resolved.traversal, "replace_triggered_by", t.rng)
	}
	subject := e.Traversal(resolved.traversal[:len(resolved.traversal)-len(ref.Remaining)], nil).All()
	t.order = provenance.Union(subject, resolved.chooser)
	if !resolved.settled {
		subject = subject.As(instancedeps.Doubt)
	}
	t.diags = t.diags.Append(e.checkAttribute(ref, resource))
	path, _ := traversalToPath(ref.Remaining)
	for _, source := range e.run.shared.Attributes(subject) {
		source.Path = path
		t.watched = append(t.watched, source)
	}
	return t
}

// checkAttribute warns of a trigger on an attribute that its resource does not have.
// Stock accepts one in silence, and it never fires.
func (e *moduleEnv) checkAttribute(ref *addrs.Reference, resource addrs.Resource) tfdiags.Diagnostics {
	block, config := e.run.block(resource.InModule(e.config.Path)), e.config.Module.ResourceByAddr(resource)
	_, keyed := ref.Subject.(addrs.ResourceInstance)
	if block == nil || block.vertex.Schema == nil || (!keyed && (config.Count != nil || config.ForEach != nil)) {
		return nil
	}
	diags := block.vertex.Schema.Body.StaticValidateTraversal(ref.Remaining)
	if !diags.HasErrors() {
		return nil
	}
	return e.run.cascades.warnOnce(ref.SourceRange.ToHCL(), "Trigger on an attribute that does not exist",
		fmt.Sprintf("This entry of replace_triggered_by can never replace anything, since %s has no such attribute. %s", resource, diags[0].Description().Detail))
}

// canTrigger reports whether a change is an update or a replacement. As in
// stock, a create or a delete sets no trigger off.
func canTrigger(change *plans.ResourceInstanceChange) bool {
	return change.Action == plans.Update || change.Action.IsReplace()
}

// partAt returns a part of an object, or false if the object has no such part.
func partAt(object cty.Value, path cty.Path) (cty.Value, bool) {
	part, diags := hcl.ApplyPath(object, path, nil)
	return part, !diags.HasErrors()
}

// changesAt reports whether an update or replacement changes a part of an
// object, adds it or removes it. Any change counts if the path is empty.
func changesAt(change *plans.ResourceInstanceChange, path cty.Path) bool {
	if !canTrigger(change) || len(path) == 0 {
		return canTrigger(change)
	}
	before, had := partAt(change.Before, path)
	after, has := partAt(change.After, path)
	switch {
	case had && has:
		return !before.RawEquals(after)
	case has:
		// A value of unknown type seems to have every key, so it shows nothing.
		container, _ := partAt(change.After, path[:len(path)-1])
		return container.Type() != cty.DynamicPseudoType
	}
	return had
}

// losesKeyAt reports whether an update or replacement removes a part of an
// object, or a key or position from the collection that is that part.
func losesKeyAt(change *plans.ResourceInstanceChange, path cty.Path) bool {
	before, had := partAt(change.Before, path)
	if !canTrigger(change) || !had {
		return false
	}
	after, has := partAt(change.After, path)
	if !has {
		return true
	}
	before, _ = before.Unmark()
	after, _ = after.Unmark()
	if before.IsNull() || !before.CanIterateElements() || before.Type().IsSetType() {
		return false // a set has no keys, and whoever reads an element watches all of it
	}
	for it := before.ElementIterator(); it.Next(); {
		key, _ := it.Element()
		if _, diags := hcl.Index(after, key, nil); diags.HasErrors() {
			return true
		}
	}
	return false
}
