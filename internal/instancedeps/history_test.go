package instancedeps

import (
	"fmt"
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

// markSigns end an entry that has a mark.
var markSigns = map[Mark]string{Planned: "?", Destroyed: "-", Lost: "!"}

// recordIn is entriesIn for a record, with marks.
func recordIn(words string) *Record {
	var entries []Addr
	marks := map[Addr]Mark{}
	for _, word := range strings.Fields(words) {
		entry := entriesIn(strings.TrimRight(word, "?-!"))[0]
		entries = append(entries, entry)
		for mark, sign := range markSigns {
			if strings.HasSuffix(word, sign) {
				marks[entry] = mark
			}
		}
	}
	return (*Record)(nil).WithDependsOn(entries).WithMarks(func(entry Addr, _ Mark) Mark { return marks[entry] })
}

// expectRecords compares records by Object address with those written for recordIn.
func expectRecords(t *testing.T, got map[Addr]*Record, want map[string]string) {
	t.Helper()
	for name, words := range want {
		if record := got[Addr{Object, name}]; !record.Equal(recordIn(words)) {
			t.Errorf("%s has %s, want %s", name, recordToJSON(t, record), words)
		}
	}
	for object, record := range got {
		if _, ok := want[object.Name]; !ok {
			t.Errorf("%s has %s, want no new record", object, recordToJSON(t, record))
		}
	}
}

// numbered returns the format filled in with each number below n, as words.
func numbered(format string, n int) string {
	var words []string
	for i := range n {
		words = append(words, fmt.Sprintf(format, i))
	}
	return strings.Join(words, " ")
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
// A fourth part makes the record one of format 1.
func historyIn(t *testing.T, lines ...string) *History {
	var objects []StateObject
	for _, line := range lines {
		parts := strings.Split(line, "|")
		addr, deposed, _ := strings.Cut(strings.TrimSpace(parts[0]), " ")
		o := StateObject{Addr: instanceIn(t, addr), Deposed: addrs.DeposedKey(deposed)}
		for _, block := range strings.Fields(parts[1]) {
			o.Stock = append(o.Stock, instanceIn(t, block).ConfigResource())
		}
		if len(parts) > 2 {
			o.Record = recordIn(parts[2])
			o.Record.dependsOn.omitsData = len(parts) > 3
		}
		objects = append(objects, o)
	}
	return NewHistory(objects)
}

func TestHistory(t *testing.T) {
	sources := []string{"t.a[0] | |", "t.a[1] | |", "module.m[0].t.r | |", "module.m[1].t.r | |", "module.m[0].data.t.d |", "module.m[1].data.t.d |"}
	for name, c := range map[string]struct {
		objects []string
		uses    string
	}{
		"a record":                               {[]string{"t.z | t.a | t.a[1]"}, "t.a[1]"},
		"an empty record":                        {[]string{"t.z | t.a |"}, ""},
		"no record":                              {[]string{"t.z | t.a"}, "t.a[0] t.a[1]"},
		"a whole resource":                       {[]string{"t.z | t.a | all:t.a"}, "t.a[0] t.a[1]"},
		"another module":                         {[]string{"t.z | module.m.t.r"}, "module.m[0].t.r module.m[1].t.r"},
		"its own module":                         {[]string{"t.z | | module.m[1].t.s", "module.m[1].t.s | module.m.t.r"}, "module.m[1].t.r module.m[1].t.s"},
		"a chain":                                {[]string{"t.z | t.a t.b | t.b", "t.b | t.a | t.a[0]"}, "t.a[0] t.b"},
		"a missing sibling":                      {[]string{"t.z | t.a | t.a[2]"}, ""},
		"a missing link":                         {[]string{"t.z | t.a t.b | t.b"}, "t.a[0] t.a[1]"},
		"an imported link":                       {[]string{"t.z | t.a t.b | t.b", "t.b |"}, "t.a[0] t.a[1] t.b"},
		"a deposed link":                         {[]string{"t.z | t.a t.b | t.b", "t.b | t.a | t.a[0]", "t.b 00000001 | t.a | t.a[1]"}, "t.a[0] t.a[1] t.b t.b"},
		"a data source":                          {[]string{"t.z | module.m.data.t.d | module.m[1].data.t.d"}, "module.m[1].data.t.d"},
		"a data source is no break":              {[]string{"t.z | t.a module.m.data.t.d | module.m[2].data.t.d"}, ""},
		"a data source in format 1":              {[]string{"t.z | t.a module.m.data.t.d | t.a[0] | 1"}, "t.a[0] module.m[0].data.t.d module.m[1].data.t.d"},
		"a data source without a record":         {[]string{"t.z | module.m.data.t.d"}, "module.m[0].data.t.d module.m[1].data.t.d"},
		"a destroyed link":                       {[]string{"t.z | t.a t.b | t.b-", "t.new |"}, ""},
		"a planned link":                         {[]string{"t.z | t.a t.b | t.b?", "t.new |"}, "t.a[0] t.a[1]"},
		"a lost link":                            {[]string{"t.z | t.a t.b | t.b!", "t.new |", "other.new |"}, "t.new"},
		"a lost link that is another object now": {[]string{"t.z | t.b | t.b!", "t.b | |", "t.new |"}, "t.b t.new"},
		"a missing link may have been imported":  {[]string{"t.z | t.a | t.a[2]", "t.a[3] |"}, "t.a[3]"},
		"so may one that has a deposed object":   {[]string{"t.z | t.a | t.a[2]", "t.a[2] 00000001 | |", "t.a[3] |"}, "t.a[2] t.a[3]"},
		"one key in every module instance":       {[]string{"t.z | | block:module.m.t.k[1]", "module.m[0].t.k[0] | |", "module.m[0].t.k[1] | |", "module.m[1].t.k[1] | |"}, "module.m[0].t.k[1] module.m[1].t.k[1]"},
		"all below one module instance":          {[]string{"t.z | | block:module.m[1].module.n.t.r", "module.m[0].module.n[1].t.r | |", "module.m[1].module.n[0].t.r | |"}, "module.m[1].module.n[0].t.r"},
		"records in a cycle":                     {[]string{"t.z | t.b | t.b", "t.b | t.z | t.z"}, "t.b"},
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

func TestHandOver(t *testing.T) {
	destroyed, lost := Change{Mark: Destroyed}, Change{Mark: Lost}
	disks := []string{"t.a[0] | |", "t.a[1] | |"}
	for name, c := range map[string]struct {
		objects []string
		changes map[string]Change
		want    map[string]string
	}{
		"letting go": {
			[]string{"t.b | t.a | t.a[0]", "t.c | t.a t.b | t.b", "t.d | t.a t.b t.c | t.c", "t.whole | t.a t.b | t.b all:t.a", "t.stock | t.a t.b", "t.spared | t.a t.b | t.b"},
			map[string]Change{"t.b": {Keeps: entriesIn("t.a[1]")}, "t.c": {Keeps: entriesIn("t.b")}},
			map[string]string{"t.c": "t.a[0] t.b", "t.d": "t.a[0] t.c"},
		},
		"an unchanged object passes nothing on": {
			[]string{"t.b | | t.a[0]", "t.c | | t.b", "t.d | | t.c"},
			map[string]Change{"t.b": destroyed}, map[string]string{"t.c": "t.a[0] t.b-"},
		},
		"a chain through one that is no heir": {
			[]string{"t.b | | t.a[0]", "t.spared | | t.b", "t.z | | t.spared"},
			map[string]Change{"t.b": destroyed, "t.spared": destroyed}, map[string]string{"t.z": "t.a[0] t.b- t.spared-"},
		},
		"a destroyed member of a group": {
			[]string{"t.b[0] | | t.a[0]", "t.b[1] | | t.a[1]", "t.z | | all:t.b"},
			map[string]Change{"t.b[0]": destroyed}, map[string]string{"t.z": "t.a[0] all:t.b"},
		},
		"a lost member of a group": {
			[]string{"t.b[0] | |", "t.z | | all:t.b"},
			map[string]Change{"t.b[0]": lost}, map[string]string{"t.z": "t.b[0]! all:t.b"},
		},
		"marks are passed on": {
			[]string{"t.b | | t.lost! t.missing t.never?", "t.z | | t.b"},
			map[string]Change{"t.b": destroyed}, map[string]string{"t.z": "t.b- t.lost! t.missing!"},
		},
		"what lay behind a break stays": {
			[]string{"t.b | | t.a[0]", "t.z | t.a t.b t.missing | t.b t.missing"},
			map[string]Change{"t.b": destroyed}, map[string]string{"t.z": "all:t.a t.b- t.missing"},
		},
		"format 1 keeps its data sources": {
			[]string{"t.b | |", "t.z | t.b data.t.d | t.b | 1"},
			map[string]Change{"t.b": destroyed}, map[string]string{"t.z": "all:data.t.d t.b-"},
		},
		"a cycle": {
			[]string{"t.b | | t.a[0] t.c", "t.c | | t.a[1] t.b", "t.y | | t.b", "t.z | | t.c"},
			map[string]Change{"t.b": destroyed, "t.c": destroyed},
			map[string]string{"t.b": "t.a[0] t.a[1] t.c-", "t.c": "t.a[0] t.a[1] t.b-", "t.y": "t.a[0] t.a[1] t.b- t.c-", "t.z": "t.a[0] t.a[1] t.b- t.c-"},
		},
		"many entries are widened": {
			[]string{"t.b | | t.a[0] " + numbered("module.m[3].t.many[%d]", maxListed+1), "t.z | | t.b"},
			map[string]Change{"t.b": destroyed}, map[string]string{"t.z": "t.a[0] t.b- block:module.m[3].t.many"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			changes := map[Addr]Change{}
			for object, change := range c.changes {
				changes[Addr{Object, object}] = change
			}
			h := historyIn(t, slices.Concat(disks, c.objects)...)
			expectRecords(t, h.HandOver(changes, func(object Addr) bool { return object.Name != "t.spared" }), c.want)
		})
	}
}

func TestLinkImports(t *testing.T) {
	h := historyIn(t, "t.new | | t.old!", "t.lost | | t.old!", "t.missing | | t.old", "t.destroyed | | t.old-", "t.other | | other.old!", "t.sound | | t.other")
	expectRecords(t, h.LinkImports([]addrs.AbsResourceInstance{instanceIn(t, "t.new")}), map[string]string{"t.lost": "t.new t.old!", "t.missing": "t.new t.old"})
}
