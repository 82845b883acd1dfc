package command

import "github.com/hashicorp/terraform/internal/states"

// watchRecords keeps the records of dependencies true while a state command
// moves objects from one state to another, or to the same, or forgets them.
// Call finish before writing. The objects must be moved, not copied.
func watchRecords(from, to *states.State) (finish func()) {
	finishFrom := states.WatchRecords(from)
	resident := map[*states.ResourceInstanceObjectSrc]bool{}
	for _, obj := range to.Objects() {
		resident[obj] = true
	}
	return func() {
		finishFrom()
		// In another state, the addresses in a record mean other objects or none.
		for _, obj := range to.Objects() {
			if !resident[obj] {
				obj.Record = obj.Record.WithoutDependsOn()
			}
		}
	}
}
