package instancedeps

import (
	"slices"
	"strings"
	"testing"

	"github.com/hashicorp/terraform/internal/addrs"
)

// entriesIn reads "t.a[0]" as an instance, "all:t.a" as a resource and "block:t.a" as a block.
func entriesIn(words string) (entries []Addr) {
	for _, word := range strings.Fields(words) {
		entry := Addr{Instance, word}
		if kind, name, ok := strings.Cut(word, ":"); ok {
			entry = Addr{map[string]Kind{"all": Resource, "block": Block, "provider": Provider, "value": Value, "call": Call}[kind], name}
		}
		entries = append(entries, entry)
	}
	return entries
}

func expectEntries(t *testing.T, got []Addr, want string) {
	t.Helper()
	if want := slices.SortedFunc(slices.Values(entriesIn(want)), Addr.Compare); !slices.Equal(got, want) {
		t.Errorf("got %#v\nwant %#v", got, want)
	}
}

func instanceIn(t *testing.T, text string) addrs.AbsResourceInstance {
	t.Helper()
	addr, diags := addrs.ParseAbsResourceInstanceStr(text)
	if diags.HasErrors() {
		t.Fatal(diags.Err())
	}
	return addr
}

// historyIn reads objects written as "address | stock's list | record", the last part optional.
func historyIn(t *testing.T, lines ...string) *History {
	var objects []Applied
	for _, line := range lines {
		parts := strings.Split(line, "|")
		addr, deposed, _ := strings.Cut(strings.TrimSpace(parts[0]), " ")
		o := Applied{Addr: instanceIn(t, addr), Deposed: addrs.DeposedKey(deposed)}
		for _, block := range strings.Fields(parts[1]) {
			o.Stock = append(o.Stock, instanceIn(t, block).ConfigResource())
		}
		if len(parts) > 2 {
			o.Record = o.Record.WithDependsOn(entriesIn(parts[2]))
		}
		objects = append(objects, o)
	}
	return NewHistory(objects)
}

func TestHistory(t *testing.T) {
	sources := []string{"t.a[0] | |", "t.a[1] | |", "module.m[0].t.r | |", "module.m[1].t.r | |"}
	for name, c := range map[string]struct {
		objects []string
		uses    string
	}{
		"a record":           {[]string{"t.z | t.a | t.a[1]"}, "t.a[1]"},
		"an empty record":    {[]string{"t.z | t.a |"}, ""},
		"no record":          {[]string{"t.z | t.a"}, "t.a[0] t.a[1]"},
		"a whole resource":   {[]string{"t.z | t.a | all:t.a"}, "t.a[0] t.a[1]"},
		"another module":     {[]string{"t.z | module.m.t.r"}, "module.m[0].t.r module.m[1].t.r"},
		"its own module":     {[]string{"t.z | | module.m[1].t.s", "module.m[1].t.s | module.m.t.r"}, "module.m[1].t.r module.m[1].t.s"},
		"a chain":            {[]string{"t.z | t.a t.b | t.b", "t.b | t.a | t.a[0]"}, "t.a[0] t.b"},
		"a missing sibling":  {[]string{"t.z | t.a | t.a[2]"}, ""},
		"a missing link":     {[]string{"t.z | t.a t.b | t.b"}, "t.a[0] t.a[1]"},
		"an imported link":   {[]string{"t.z | t.a t.b | t.b", "t.b |"}, "t.a[0] t.a[1] t.b"},
		"a deposed link":     {[]string{"t.z | t.a t.b | t.b", "t.b | t.a | t.a[0]", "t.b 00000001 | t.a | t.a[1]"}, "t.a[0] t.a[1] t.b t.b"},
		"records in a cycle": {[]string{"t.z | t.b | t.b", "t.b | t.z | t.z"}, "t.b"},
	} {
		t.Run(name, func(t *testing.T) {
			h := historyIn(t, slices.Concat(sources, c.objects)...)
			var got []Addr
			for addr := range Closure(h.Uses, Addr{Instance, "t.z"}) {
				if o, ok := h.Objects[addr]; ok && addr.Name != "t.z" {
					got = append(got, InstanceAddr(o.Addr))
				}
			}
			slices.SortFunc(got, Addr.Compare)
			expectEntries(t, got, c.uses)
		})
	}
}

func TestBequeath(t *testing.T) {
	h := historyIn(t,
		"t.b | t.a | t.a[0]", "t.c | t.a t.b | t.b", "t.d | t.a t.b t.c | t.c",
		"t.whole | t.a t.b | t.b all:t.a", "t.stock | t.a t.b", "t.spared | t.a t.b | t.b")
	got := h.Bequeath(
		map[Addr][]Addr{{Object, "t.b"}: entriesIn("t.a[1]"), {Object, "t.c"}: entriesIn("t.b")},
		func(object Addr) bool { return object.Name != "t.spared" })
	want := map[string]string{"t.c": "t.a[0] t.b", "t.d": "t.a[0] t.c"}
	for name, entries := range want {
		inherited, _ := got[Addr{Object, name}].DependsOn()
		expectEntries(t, inherited, entries)
	}
	if len(got) != len(want) {
		t.Errorf("more inherit than %v: %v", want, got)
	}
}
