package heap

import "testing"

func TestPercent(t *testing.T) {
	for megabytes, want := range map[uint64]int{0: 350, 7: 200, 14: 100, 1024: 100, 2048: 50, 6000: 33} {
		if got := percent(megabytes << 20); got != want {
			t.Errorf("with %d MB live the heap may grow by %d%%, want %d%%", megabytes, got, want)
		}
	}
}
