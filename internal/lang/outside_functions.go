package lang

import (
	"slices"
	"strings"
)

// ReadsOutside reports whether the function of that name may read something other
// than its arguments, so that its result depends on when it is called. Terraform
// remembers each such result, and fails the run if a later call gives another.
func ReadsOutside(name string) bool {
	return strings.HasPrefix(name, "provider::") || filesystemFunctions.Has(strings.TrimPrefix(name, "core::"))
}

// IsImpure reports whether the function of that name may give another result each time.
// One that renders a template may, since the template can call any other.
func IsImpure(name string) bool {
	name = strings.TrimPrefix(name, "core::")
	return slices.Contains(impureFunctions, name) || templateFunctions.Has(name)
}
