package schedule

import (
	"runtime"
	"slices"
	"testing"
)

func TestBottomUpLeavesANodeAfterItsNext(t *testing.T) {
	next := map[string][]string{"top": {"left", "right"}, "left": {"base"}, "right": {"base", "top"}}
	seen := map[string]bool{}
	var left []string
	BottomUp("top", func(node string) ([]string, bool) {
		fresh := !seen[node]
		seen[node] = true
		return next[node], fresh
	}, func(node string, _ []string) { left = append(left, node) })
	if want := []string{"base", "left", "right", "top"}; !slices.Equal(left, want) {
		t.Errorf("left %v, want %v", left, want)
	}
}

func TestComponentsDoNotRecurseAlongAChain(t *testing.T) {
	const length = 1000
	var depths []int
	ring := &Components[int]{Next: func(node int) []int {
		depths = append(depths, runtime.Callers(0, make([]uintptr, length)))
		return []int{(node + 1) % length}
	}}
	if got := len(ring.Of(0).Members); got != length {
		t.Errorf("the ring has %d members, want %d", got, length)
	}
	if slices.Max(depths) > depths[0]+2 {
		t.Errorf("the stack grew from %d frames to %d", depths[0], slices.Max(depths))
	}
}
