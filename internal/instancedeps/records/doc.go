// Package records decides what each object's record says after a plan and after an
// apply. docs/state.md has the format, and [instancedeps.History] answers questions.
//
// A record names only the nearest instances that its object was built on, and the
// records of those go on from there. One thing must hold in every state that is
// saved, whatever fails or is killed: from an object's record, that chain reaches
// every object whose values it holds. So when a link is about to go, because it is
// destroyed, forgotten, replaced or updated to read something else, its dependents
// first take over its entries.
//
// [Plan] covers what a plan proves or discovers, and writes to its prior state.
// [Apply] covers the objects that are created, updated and replaced.
package records
