package instancedeps

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"
)

// tableIn reads what each node needs. Only t.a[2] is a removed instance.
func tableIn(t *testing.T, nodes map[string]string) *Table {
	table := &Table{Nodes: map[Addr]*Node{}}
	for name, needs := range nodes {
		addr, node := entriesIn(name)[0], &Node{Removed: name == "t.a[2]"}
		if addr.Kind == Instance {
			node.Instance = instanceIn(t, name)
		}
		for _, on := range entriesIn(needs) {
			node.Needs = append(node.Needs, Need{On: on})
		}
		table.Nodes[addr] = node
	}
	return table
}

func TestEntriesOf(t *testing.T) {
	table := tableIn(t, map[string]string{
		"t.a[0]": "", "t.a[1]": "", "t.a[2]": "", "all:t.a": "t.a[0] t.a[1]", "all:t.none": "", "t.b": "t.a[0]",
		"data.t.d": "t.a[1]", "all:data.t.d": "data.t.d", "provider:p": "t.b", "provider:q": "data.t.d", "value:local.l": "t.a[0]",
		"module.m[0].t.r": "", "all:module.m[0].t.r": "module.m[0].t.r",
		"module.m[1].t.r": "", "all:module.m[1].t.r": "module.m[1].t.r",
		"call:module.m": "all:module.m[0].t.r all:module.m[1].t.r", "t.z": "",
	})
	for need, want := range map[string]string{
		"t.b":           "t.b",
		"all:t.a":       "all:t.a",
		"all:t.none":    "",
		"t.a[2]":        "",
		"all:data.t.d":  "all:data.t.d t.a[1]",
		"data.t.d":      "data.t.d t.a[1]",
		"provider:p":    "t.b",
		"provider:q":    "all:data.t.d t.a[1]",
		"value:local.l": "",
		"call:module.m": "block:module.m.t.r",
	} {
		t.Run(need, func(t *testing.T) {
			z := Addr{Instance, "t.z"}
			table.Nodes[z].Needs = []Need{{On: entriesIn(need)[0], Role: Order}, {On: Addr{Instance, "t.a[0]"}, Role: After}}
			expectEntries(t, new(Entries).Of(table, z), want)
		})
	}
}

// Whichever keys the instances have in common, one entry stands for them all.
func TestEntriesOfManyInstances(t *testing.T) {
	const n = maxListed + 1
	nodes := map[string]string{}
	for _, tenant := range []string{"0", "1"} {
		for _, key := range []string{"0", "1"} {
			for _, name := range strings.Fields(numbered("module.m["+tenant+"].module.n[%d].t.r["+key+"]", n)) {
				nodes[name] = ""
			}
		}
	}
	for i := range n {
		nodes[fmt.Sprintf("module.m[0].t.s[%d]", i)], nodes[fmt.Sprintf("data.t.d[%d]", i)] = "", fmt.Sprintf("module.m[0].t.s[%d]", i)
	}
	nodes["all:data.t.d"] = numbered("data.t.d[%d]", n)
	in := func(tenant, key string) string {
		return numbered("module.m["+tenant+"].module.n[%d].t.r["+key+"]", n) + " "
	}
	for needs, want := range map[string]string{
		in("0", "0"):                "block:module.m[0].module.n.t.r[0]",
		in("0", "0") + in("0", "1"): "block:module.m[0].module.n.t.r",
		in("0", "1") + in("1", "1"): "block:module.m.module.n.t.r[1]",
		in("0", "0") + in("1", "1"): "block:module.m[0].module.n.t.r[0] block:module.m[1].module.n.t.r[1]",
		in("0", "0") + in("0", "1") + in("1", "0") + in("1", "1"): "block:module.m.module.n.t.r",
		numbered("module.m[0].t.s[%d]", n):                        "all:module.m[0].t.s",
		"all:data.t.d":                                            "all:data.t.d all:module.m[0].t.s",
		// These fill no group, or are few enough to be named.
		numbered("module.m[0].module.n[%d].t.r[0]", n-1) + " module.m[1].module.n[0].t.r[1]": "",
		"module.m[0].module.n[0].t.r[0] module.m[0].module.n[0].t.r[1]":                      "",
	} {
		nodes["t.z"] = needs
		expectEntries(t, new(Entries).Of(tableIn(t, nodes), Addr{Instance, "t.z"}), cmp.Or(want, needs))
	}
}

func TestEntriesWithinAndMissing(t *testing.T) {
	var e Entries
	entries := entriesIn("module.m[0].t.r t.a[0] t.b[0] all:t.c t.d[1]")
	expectEntries(t, e.Within(entries, entriesIn("block:module.m.t.r block:t.c")), "module.m[0].t.r all:t.c")
	expectEntries(t, e.Missing(entries, entriesIn("block:module.m.t.r all:t.a t.b[1] t.c[0] t.d[1]")), "t.b[0] all:t.c")
	nested := entriesIn("block:module.m.t.r module.m[0].t.r[1] module.m[0].t.r[2] all:module.m[1].t.r")
	expectEntries(t, e.Missing(nested, entriesIn("block:module.m.t.r[1] block:module.m[1].t.r")), "block:module.m.t.r module.m[0].t.r[2]")
}

func TestEntriesMoved(t *testing.T) {
	var moves Moves
	for from, to := range map[string]string{"t.a[0]": "t.a[1]", "t.a[1]": "t.a[2]", "t.b[0]": "module.m[0].t.n", "module.m[0].module.n[4].t.r": "module.m[1].module.n[4].t.r"} {
		moves.Add(instanceIn(t, from), instanceIn(t, to))
	}
	var e Entries
	for before, after := range map[string]string{
		"t.a[0] t.c":                     "t.a[1] t.c",
		"all:t.a":                        "all:t.a",
		"all:t.b":                        "all:t.b all:module.m[0].t.n",
		"block:t.b":                      "block:t.b block:module.m.t.n",
		"t.a[1]! t.c-":                   "t.a[2]! t.c-",
		"block:module.m[0].module.n.t.r": "block:module.m[0].module.n.t.r block:module.m[1].module.n.t.r",
		"block:module.m[2].module.n.t.r": "block:module.m[2].module.n.t.r",
	} {
		if got := e.Moved(recordIn(before), &moves); !got.Equal(recordIn(after)) {
			t.Errorf("%s moves to %s, want %s", before, recordToJSON(t, got), after)
		}
	}
	for source, want := range map[string]string{
		`{"version":1,"depends_on":{"instances":["t.a[0]"]}}`:              `{"version":1,"depends_on":{"instances":["t.a[1]"]}}`,
		`{"version":2,"depends_on":{"instances":["t.a[0]"]},"digest":"?"}`: `{"version":2,"depends_on":{"instances":["t.a[1]"]}}`,
	} {
		if got := recordToJSON(t, e.Moved(recordFromJSON(t, source), &moves)); got != want {
			t.Errorf("%s moves to %s, want %s", source, got, want)
		}
	}
	debtor := e.Moved((*Record)(nil).WithOwed([]Debt{{ReplaceDependents, "t.a[1]"}}), &moves)
	if _, known := debtor.DependsOn(); known || !slices.Equal(debtor.Owed(), []Debt{{ReplaceDependents, "t.a[2]"}}) {
		t.Errorf("a record with only a debt moves to %+v", debtor)
	}
}
