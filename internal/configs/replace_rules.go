package configs

import (
	"fmt"
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"

	"github.com/hashicorp/terraform/internal/addrs"
)

// ReplaceDependents is the lifecycle argument replace_dependents.
type ReplaceDependents struct {
	Range hcl.Range

	all     bool
	entries []dependentName
}

// dependentName is a resource or a module, relative to the declaring module.
type dependentName struct {
	module addrs.Module
	// resource is nil where the entry names the whole module.
	resource *addrs.Resource
	rng      hcl.Range
}

// Names reports whether the argument, written in the given module, covers the
// dependent. A nil argument covers nothing.
func (d *ReplaceDependents) Names(declaredIn addrs.Module, dependent addrs.ConfigResource) bool {
	if d == nil || dependent.Resource.Mode != addrs.ManagedResourceMode {
		return false
	}
	return d.all || slices.ContainsFunc(d.entries, func(entry dependentName) bool {
		module := slices.Concat(declaredIn, entry.module)
		if entry.resource == nil {
			return module.TargetContains(dependent.Module)
		}
		return entry.resource.InModule(module).Equal(dependent)
	})
}

// decodeReplaceRules reads replace_on_change and replace_dependents.
func (m *ManagedResource) decodeReplaceRules(lifecycle hcl.Attributes) (diags hcl.Diagnostics) {
	if attr, ok := lifecycle["replace_on_change"]; ok {
		m.ReplaceOnChange = attr.Expr
	}
	if attr, ok := lifecycle["replace_dependents"]; ok {
		m.ReplaceDependents, diags = decodeReplaceDependents(attr.Expr)
	}
	return diags
}

func (m *ManagedResource) mergeReplaceRules(override *ManagedResource) {
	if override.ReplaceOnChange != nil {
		m.ReplaceOnChange = override.ReplaceOnChange
	}
	if override.ReplaceDependents != nil {
		m.ReplaceDependents = override.ReplaceDependents
	}
}

func decodeReplaceDependents(expr hcl.Expression) (*ReplaceDependents, hcl.Diagnostics) {
	rule := &ReplaceDependents{Range: expr.Range(), all: hcl.ExprAsKeyword(expr) == "all"}
	if rule.all {
		return rule, nil
	}
	entries, diags := hcl.ExprList(expr)
	if diags.HasErrors() {
		return nil, errorAt(expr.Range(), "Invalid replace_dependents argument",
			"The value must be the keyword all, without quotes, or a list of resources and modules.")
	}
	for _, entry := range entries {
		if name, ok := decodeDependentName(entry); ok {
			rule.entries = append(rule.entries, name)
			continue
		}
		diags = diags.Extend(errorAt(entry.Range(), "Invalid replace_dependents entry",
			"Each entry must name a managed resource or a module, without quotes, keys or attributes, as in aws_instance.a, module.b or module.b.aws_instance.a. Terraform works out which of its instances to replace."))
	}
	return rule, diags
}

func decodeDependentName(expr hcl.Expression) (dependentName, bool) {
	traversal, diags := hcl.AbsTraversalForExpr(expr)
	isKey := func(step hcl.Traverser) bool { _, ok := step.(hcl.TraverseIndex); return ok }
	if diags.HasErrors() || slices.ContainsFunc(traversal, isKey) {
		return dependentName{}, false
	}
	target, targetDiags := addrs.ParseTarget(traversal)
	if targetDiags.HasErrors() {
		return dependentName{}, false
	}
	switch addr := target.Subject.(type) {
	case addrs.ModuleInstance:
		return dependentName{addr.Module(), nil, expr.Range()}, true
	case addrs.AbsResource:
		return dependentName{addr.Module.Module(), &addr.Resource, expr.Range()}, addr.Resource.Mode == addrs.ManagedResourceMode
	default:
		return dependentName{}, false
	}
}

// validateReplaceDependents reports the entries that name nothing, in the
// module, below it, and in the modules that its tests run.
func validateReplaceDependents(cfg *Config) (diags hcl.Diagnostics) {
	if cfg == nil || cfg.Module == nil {
		return nil
	}
	for _, r := range cfg.Module.ManagedResources {
		if r.Managed == nil || r.Managed.ReplaceDependents == nil {
			continue
		}
		for _, entry := range r.Managed.ReplaceDependents.entries {
			diags = diags.Extend(entry.validate(cfg))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(cfg.Children)) {
		diags = diags.Extend(validateReplaceDependents(cfg.Children[name]))
	}
	for _, file := range cfg.Module.Tests {
		for _, run := range file.Runs {
			diags = diags.Extend(validateReplaceDependents(run.ConfigUnderTest))
		}
	}
	return diags
}

func (n dependentName) validate(cfg *Config) hcl.Diagnostics {
	for i, call := range n.module {
		if cfg.Module.ModuleCalls[call] == nil {
			return errorAt(n.rng, "Reference to undeclared module",
				fmt.Sprintf("The replace_dependents argument names %s, which is not declared.", n.module[:i+1]))
		}
		if cfg = cfg.Children[call]; cfg == nil || cfg.Module == nil {
			return nil // the module is not installed, which is reported elsewhere
		}
	}
	if n.resource != nil && cfg.Module.ResourceByAddr(*n.resource) == nil {
		return errorAt(n.rng, "Reference to undeclared resource",
			fmt.Sprintf("The replace_dependents argument names %s, which is not declared.", n.resource.InModule(n.module)))
	}
	return nil
}

// decodeTriggers reads replace_triggered_by. It takes all that stock's decoder
// takes, and references to values, with any keys.
func decodeTriggers(expr hcl.Expression) ([]hcl.Expression, hcl.Diagnostics) {
	var triggers []hcl.Expression
	entries, diags := hcl.ExprList(expr)
	for _, entry := range entries {
		native, entryDiags := unwrapJSONRefExpr(entry)
		if !entryDiags.HasErrors() {
			entryDiags = checkTrigger(native)
		}
		if diags = diags.Extend(entryDiags); !entryDiags.HasErrors() {
			triggers = append(triggers, native)
		}
	}
	return triggers, diags
}

func checkTrigger(entry hcl.Expression) hcl.Diagnostics {
	if _, diags := decodeReplaceTriggeredBy(listOf{entry}); !diags.HasErrors() {
		return diags
	}
	if diags := checkReferenceSyntax(entry); diags.HasErrors() {
		return diags
	}
	if root, _ := SplitKeyedReference(entry); root != nil {
		ref, _ := addrs.ParseRef(root)
		switch ref.Subject.(type) {
		case addrs.Resource, addrs.ResourceInstance, addrs.InputVariable, addrs.LocalValue,
			addrs.ModuleCall, addrs.ModuleCallInstance, addrs.ModuleCallInstanceOutput:
			return nil
		}
	}
	return errorAt(entry.Range(), "Invalid replace_triggered_by expression",
		"Each entry must be a reference to a resource, an input variable, a local value or a module output. To replace an instance when any other value changes, use replace_on_change.")
}
