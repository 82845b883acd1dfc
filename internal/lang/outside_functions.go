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

// IsImpure reports whether the function of that name gives another result each time.
func IsImpure(name string) bool {
	return slices.Contains(impureFunctions, strings.TrimPrefix(name, "core::"))
}

// MayBeImpure also holds for the functions that render a template, which may call an impure one.
func MayBeImpure(name string) bool {
	return IsImpure(name) || templateFunctions.Has(strings.TrimPrefix(name, "core::"))
}
