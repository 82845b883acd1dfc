package instancedeps

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestALongListIsCutByBlock(t *testing.T) {
	lines := []string{"vpc.main (excluded)"}
	for i := range 30 {
		lines = append(lines, fmt.Sprintf(`module.m["a ]%d"].x.vm (why)`, i), fmt.Sprintf("x.disk[%d]: why", i))
	}
	got := ByBlock(lines)
	if len(got) != 11 || got[0] != lines[0] || got[5] != "and 26 more of module.m.x.vm" || got[10] != "and 26 more of x.disk" {
		t.Errorf("got:\n%s", strings.Join(got, "\n"))
	}
	if short := lines[:MaxListed+1]; !slices.Equal(ByBlock(short), short) {
		t.Errorf("a short list became %q", ByBlock(short))
	}
}

func TestNumericKeysSortAsNumbers(t *testing.T) {
	want := []string{"a.b[2]", "a.b[9] x", "a.b[10]", "a.b[19]", "a.b[100]", "a.c10", "a.c9"}
	got := slices.Clone(want)
	slices.Reverse(got)
	if slices.SortFunc(got, CompareNames); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
