// Package provenance works out which resource instances reach an expression.
//
// It interprets the expression abstractly. Beside each real value stands a
// tree of the same structure, with a [Set] of sources at each leaf. Keys,
// conditions and filters are evaluated for real, so picking from a collection
// picks from the tree as well. Marks on the values themselves could not do
// this: unknown values drop them, and every check for sensitivity would see them.
//
// The answer must be enough for an early start. Once the sources are applied,
// and whichever other instances still have their planned values, the expression
// has its final value, type and marks. Four rules see to that:
//
//   - The tree never has more structure than the real value has at plan time.
//     Where that is unknown as a whole, everything that flowed in counts.
//   - A key, condition or filter that is unknown, sensitive or ephemeral counts
//     as unknown, since it may differ at apply time or must not be shown.
//   - A sibling that supplies no value counts in the role ThisRun if it can still
//     decide a type (unify.go), a mark (marks.go) or the outcome of a try
//     (try.go), or if a filter's verdict on it is about to change (gathering.go).
//   - What is not modelled takes the union of its operands. The package cannot
//     see through a string: split(",", join(",", a[*].id))[0] reads all of a.
//
// The analysis has no effect on the run; see [Env] and [Analyzer.Later].
// Nothing here is safe for concurrent use.
package provenance
