package instancedeps

import (
	"slices"
	"testing"
)

func TestEntriesOf(t *testing.T) {
	table := &Table{Nodes: map[Addr]*Node{}}
	for name, needs := range map[string]string{
		"t.a[0]": "", "t.a[1]": "", "t.a[2]": "", "all:t.a": "t.a[0] t.a[1]", "all:t.none": "", "t.b": "t.a[0]",
		"data.t.d": "t.a[1]", "all:data.t.d": "data.t.d", "provider:p": "t.b", "value:local.l": "t.a[0]",
		"module.m[0].t.r": "", "all:module.m[0].t.r": "module.m[0].t.r",
		"module.m[1].t.r": "", "all:module.m[1].t.r": "module.m[1].t.r",
		"call:module.m": "all:module.m[0].t.r all:module.m[1].t.r", "t.z": "",
	} {
		addr, node := entriesIn(name)[0], &Node{Removed: name == "t.a[2]"}
		if addr.Kind == Instance {
			node.Instance = instanceIn(t, name)
		}
		for _, on := range entriesIn(needs) {
			node.Needs = append(node.Needs, Need{On: on})
		}
		table.Nodes[addr] = node
	}
	for need, want := range map[string]string{
		"t.b":           "t.b",
		"all:t.a":       "all:t.a",
		"all:t.none":    "",
		"t.a[2]":        "",
		"all:data.t.d":  "t.a[1]",
		"provider:p":    "t.b",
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

func TestEntriesWithinAndMissing(t *testing.T) {
	var e Entries
	entries := entriesIn("module.m[0].t.r t.a[0] t.b[0] all:t.c t.d[1]")
	expectEntries(t, e.Within(entries, entriesIn("block:module.m.t.r block:t.c")), "module.m[0].t.r all:t.c")
	expectEntries(t, e.Missing(entries, entriesIn("block:module.m.t.r all:t.a t.b[1] t.c[0] t.d[1]")), "t.b[0] all:t.c")
}

func TestEntriesMoved(t *testing.T) {
	var moves Moves
	for from, to := range map[string]string{"t.a[0]": "t.a[1]", "t.a[1]": "t.a[2]", "t.b[0]": "module.m[0].t.n"} {
		moves.Add(instanceIn(t, from), instanceIn(t, to))
	}
	var e Entries
	for before, after := range map[string]string{
		"t.a[0] t.c": "t.a[1] t.c",
		"all:t.a":    "all:t.a",
		"all:t.b":    "all:t.b all:module.m[0].t.n",
		"block:t.b":  "block:t.b block:module.m.t.n",
	} {
		got, _ := e.Moved((*Record)(nil).WithDependsOn(entriesIn(before)), &moves).DependsOn()
		expectEntries(t, got, after)
	}
	debtor := e.Moved((*Record)(nil).WithOwed([]Debt{{ReplaceDependents, "t.a[1]"}}), &moves)
	if _, known := debtor.DependsOn(); known || !slices.Equal(debtor.Owed(), []Debt{{ReplaceDependents, "t.a[2]"}}) {
		t.Errorf("a record with only a debt moves to %+v", debtor)
	}
}
