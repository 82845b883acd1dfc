// Package demand plans instances one by one, each when all that it needs is planned, and
// only if it is asked for. That serves a knot, whose blocks have no order, and a targeted
// plan, which must give no provider call to an instance that no target needs.
//
// What an instance needs is found by analysing it in a view of the plan so far, in which
// the instances that are not planned read as unknown. It then asks, one step at a time and
// with a new analysis after each:
//
//  1. for what it needs for sure, which includes whatever its keys and conditions read;
//  2. for the keys of the resources and module calls that it is in doubt about. It waits
//     for all of a group only after those;
//  3. for a sketch of each instance that it is in doubt about. A sketch is a stand-in,
//     and takes no provider call. It often shows that a sibling decides nothing;
//  4. for those instances themselves, if the doubt remains.
//
// One goroutine does all of that, and hands the instances that are ready to others. It
// starts a new view only when one of those would be idle, so that many instances share
// the values of one view. Nothing recurses along a chain of instances.
//
// Where nothing can go on, tasks wait for each other in a loop: see loops.go.
package demand
