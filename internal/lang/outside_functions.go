package lang

import "strings"

// ReadsOutside reports whether the function of that name may read something other
// than its arguments, so that its result depends on when it is called. Terraform
// remembers each such result, and fails the run if a later call gives another.
func ReadsOutside(name string) bool {
	return strings.HasPrefix(name, "provider::") || filesystemFunctions.Has(strings.TrimPrefix(name, "core::"))
}
