// Package instancedeps holds the facts that Strand keeps about dependencies
// between resource instances, and the questions asked of them.
//
// There are two sources of facts. A [Table] says what the configuration
// depends on, and travels with a plan. A [Record] says what one object
// depended on when it was applied, and lives in the state. They differ
// whenever an edit is not yet applied, so they are kept apart: creates and
// updates follow the table, destroys follow the records.
//
// The package evaluates nothing. It cannot tell whether a table is right, only
// what follows from it.
package instancedeps
