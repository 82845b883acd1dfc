package tentative

import (
	"maps"
	"testing"
)

func TestOnlyWhatRestsOnAViewEndsWithIt(t *testing.T) {
	tracker, runs := &Tracker{View: 1}, map[string]int{}
	var memo Memo[string, string]
	var get func(string) string
	get = func(key string) string {
		return memo.Get(tracker, key, func() string {
			switch runs[key]++; key {
			case "placeholder":
				tracker.RestOnView()
			case "reader":
				get("placeholder")
				get("constant")
			}
			return key
		}, nil)
	}
	// The reader is tentative even though it finds the placeholder cached.
	get("placeholder")
	get("reader")
	get("reader")
	tracker.View++
	get("reader")
	if want := (map[string]int{"placeholder": 2, "reader": 2, "constant": 1}); !maps.Equal(runs, want) {
		t.Errorf("computed %v, want %v", runs, want)
	}
}

func TestAStopgapDoesNotOutliveItsComputation(t *testing.T) {
	tracker, other := &Tracker{}, map[string]string{"a": "b", "b": "a"}
	var memo Memo[string, string]
	var get func(string) string
	get = func(key string) string {
		return memo.Get(tracker, key, func() string { return key + get(other[key]) }, func() string { return "?" })
	}
	for _, c := range [][2]string{{"a", "ab?"}, {"b", "bab?"}, {"a", "ab?"}} {
		if got := get(c[0]); got != c[1] {
			t.Errorf("%s is %q, want %q", c[0], got, c[1])
		}
	}
}
