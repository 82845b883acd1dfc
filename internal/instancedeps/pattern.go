package instancedeps

// Pattern is an address that may have wildcards.
type Pattern struct{}
