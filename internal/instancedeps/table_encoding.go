package instancedeps

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/hashicorp/terraform/internal/addrs"
)

// Only the release that wrote a saved plan reads it, so this encoding can
// change freely. Addresses, hops and trails are stored once and named by index.

type encodedTable struct {
	*tableFields
	// Nodes hides the table's field of that name.
	Nodes  []encodedNode
	Addrs  [][2]string // kind, name
	Hops   []Hop
	Trails [][2]int // the trail before or noTrail, hop
}

// tableFields is a Table without its JSON methods.
type tableFields Table

const noTrail = -1

type encodedNode struct {
	Addr     int      `json:"a"`
	Needs    [][3]int `json:"n,omitempty"` // address, role, trail or noTrail
	Retains  []int    `json:"k,omitempty"`
	Removed  bool     `json:"r,omitempty"`
	Late     bool     `json:"l,omitempty"`
	KeepsOld bool     `json:"o,omitempty"`
	LeftOut  bool     `json:"h,omitempty"`
	Unknown  bool     `json:"u,omitempty"`
	Guarded  bool     `json:"g,omitempty"`
}

// interned numbers distinct values in the order in which they are first seen.
type interned[T comparable] struct {
	values  []T
	indexes map[T]int
}

func (in *interned[T]) index(value T) int {
	i, ok := in.indexes[value]
	if !ok {
		if in.indexes == nil {
			in.indexes = map[T]int{}
		}
		i = len(in.values)
		in.indexes[value], in.values = i, append(in.values, value)
	}
	return i
}

type tableEncoder struct {
	addrs  interned[[2]string]
	hops   interned[Hop]
	trails interned[[2]int]
	// seen saves walking a shared trail again.
	seen map[*Trail]int
}

func (e *tableEncoder) addr(a Addr) int { return e.addrs.index([2]string{string(a.Kind), a.Name}) }

func (e *tableEncoder) trail(t *Trail) int {
	i, ok := e.seen[t]
	if !ok {
		i = e.trails.index([2]int{e.trail(t.Before), e.hops.index(t.Hop)})
		e.seen[t] = i
	}
	return i
}

// MarshalJSON encodes the table for a saved plan.
func (t *Table) MarshalJSON() ([]byte, error) {
	e := tableEncoder{seen: map[*Trail]int{nil: noTrail}}
	nodes := make([]encodedNode, 0, len(t.Nodes))
	for _, addr := range slices.SortedFunc(maps.Keys(t.Nodes), Addr.Compare) {
		node := t.Nodes[addr]
		out := encodedNode{Addr: e.addr(addr), Removed: node.Removed, Late: node.Late, KeepsOld: node.KeepsOld, LeftOut: node.LeftOut, Unknown: node.Unknown, Guarded: node.Guarded}
		for _, need := range node.Needs {
			out.Needs = append(out.Needs, [3]int{e.addr(need.On), int(need.Role), e.trail(need.Trail)})
		}
		for _, block := range node.Retains {
			out.Retains = append(out.Retains, e.addr(block))
		}
		nodes = append(nodes, out)
	}
	return json.Marshal(encodedTable{(*tableFields)(t), nodes, e.addrs.values, e.hops.values, e.trails.values})
}

// tableDecoder resolves indexes, and remembers whether any was out of range.
type tableDecoder struct {
	encodedTable
	trails  []*Trail
	damaged bool
}

func pick[T any](d *tableDecoder, values []T, i int) (value T) {
	if i < 0 || i >= len(values) {
		d.damaged = true
		return value
	}
	return values[i]
}

func (d *tableDecoder) addr(i int) Addr {
	pair := pick(d, d.Addrs, i)
	return Addr{Kind(pair[0]), pair[1]}
}

func (d *tableDecoder) trail(i int) *Trail {
	if i == noTrail {
		return nil
	}
	return pick(d, d.trails, i)
}

// UnmarshalJSON reads what MarshalJSON wrote.
func (t *Table) UnmarshalJSON(src []byte) error {
	*t = Table{}
	d := &tableDecoder{encodedTable: encodedTable{tableFields: (*tableFields)(t)}}
	if err := json.Unmarshal(src, &d.encodedTable); err != nil {
		return err
	}
	if t.Mode != PerInstance && t.Mode != PerResource {
		return fmt.Errorf("unknown dependency mode %q", t.Mode)
	}
	if slices.ContainsFunc(t.Rolls, func(r Roll) bool { return r.Limit < 1 }) {
		return errors.New("a roll has no limit")
	}
	if d.Nodes == nil {
		return errors.New("the list of nodes is missing")
	}

	// A trail can name only an earlier one, so none is circular.
	for _, trail := range d.Trails {
		d.trails = append(d.trails, &Trail{Before: d.trail(trail[0]), Hop: pick(d, d.Hops, trail[1])})
	}
	t.Nodes = make(map[Addr]*Node, len(d.Nodes))
	for _, in := range d.Nodes {
		addr := d.addr(in.Addr)
		node := &Node{Removed: in.Removed, Late: in.Late, KeepsOld: in.KeepsOld, LeftOut: in.LeftOut, Unknown: in.Unknown, Guarded: in.Guarded}
		for _, need := range in.Needs {
			d.damaged = d.damaged || need[1] < 0 || need[1] > int(After)
			node.Needs = append(node.Needs, Need{On: d.addr(need[0]), Role: Role(need[1]), Trail: d.trail(need[2])})
		}
		for _, block := range in.Retains {
			node.Retains = append(node.Retains, d.addr(block))
		}
		if addr.Kind == Instance {
			instance, diags := addrs.ParsePartialResourceInstanceStr(addr.Name)
			if diags.HasErrors() {
				return fmt.Errorf("%q is not the address of an instance", addr.Name)
			}
			node.Instance = instance
		}
		t.Nodes[addr] = node
	}
	if d.damaged || !t.Causes.isValid() || len(t.Nodes) != len(d.Nodes) {
		return errors.New("an index is out of range or repeated")
	}
	return nil
}
