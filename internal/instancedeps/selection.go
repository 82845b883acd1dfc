package instancedeps

// Selection holds the options that choose instances by pattern. Targets and
// replacements that are plain addresses may also arrive through stock's options.
type Selection struct {
	Targets  []Pattern
	Excludes []Pattern
	Replace  []Pattern
	// Dependents adds everything downstream of the targets.
	Dependents bool
	// Related adds what attaches to the targets' dependencies.
	Related bool
}
