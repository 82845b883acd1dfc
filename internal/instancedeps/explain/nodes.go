package explain

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/terraform/internal/addrs"
	"github.com/hashicorp/terraform/internal/instancedeps"
)

// assemble makes the nodes and edges. A group or provider gets a node only if
// something depends on it, or its keys are unknown.
func (b *builder) assemble() []*Node {
	deferred := map[string]bool{}
	for _, deferral := range b.Table.Deferrals {
		deferred[deferral.Addr] = true
	}
	var nodes []*Node
	byAddr := map[instancedeps.Addr]*Node{}
	nodeOf := func(addr instancedeps.Addr) *Node {
		if byAddr[addr] == nil {
			byAddr[addr] = b.newNode(addr, deferred[addr.Name])
			nodes = append(nodes, byAddr[addr])
		}
		return byAddr[addr]
	}
	for addr := range b.instances {
		nodeOf(addr)
	}
	for addr := range b.links {
		if b.unknown(addr) || addr.Kind == instancedeps.Output || addr.Kind == instancedeps.Check {
			nodeOf(addr)
		}
	}
	for i := 0; i < len(nodes); i++ {
		n := nodes[i]
		linked := map[*Node]bool{n: true}
		for _, l := range b.links[n.addr] {
			if on := nodeOf(b.plainest(l.on)); !linked[on] {
				linked[on] = true
				wide := l.wide || l.role != member && on.addr.IsGroup()
				n.dependencies = append(n.dependencies, &Edge{dependent: n, dependency: on, role: l.role, trail: l.trail, wide: wide, unrecorded: l.unrecorded && wide})
			}
		}
	}
	for _, n := range nodes {
		if n.addr.Kind == instancedeps.Barrier && byAddr[instancedeps.Addr{Kind: instancedeps.Resource, Name: n.addr.Name}] != nil {
			n.id += withRemoved
		}
	}
	for _, held := range b.Table.HeldBack {
		if n := byAddr[instancedeps.InstanceNamed(held.Addr)]; n != nil {
			n.held = held
		}
	}
	arrange(nodes)
	return nodes
}

// withRemoved tells a Barrier from the Resource of the same name.
const withRemoved = " with removed keys"

func (b *builder) newNode(addr instancedeps.Addr, deferred bool) *Node {
	n := &Node{addr: addr, id: addr.Name, unknown: b.unknown(addr), disagreement: b.disagreements[addr]}
	switch addr.Kind {
	case instancedeps.Instance:
		n.instance = b.instances[addr]
		n.module, n.action = n.instance.Module, b.Actions[addr]
		switch {
		case deferred:
			n.action = Deferred
		case n.action != "":
		case b.Table.LeavesOut(addr) || b.Table.Selective && b.Table.Nodes[addr] == nil:
			n.action = LeftOut
		default:
			n.action = NoOp
		}
	case instancedeps.Resource, instancedeps.Barrier:
		n.instance, _ = addr.Parse()
		n.id, n.module = addr.Name+"[*]", n.instance.Module
	case instancedeps.Block:
		n.id = entryID(addr)
	case instancedeps.Module, instancedeps.Call:
		module, _ := addrs.ParseModuleInstanceStr(addr.Name)
		if n.module = module.Parent(); addr.Kind == instancedeps.Call {
			n.id += "[*]"
		}
	}
	if n.unknown {
		n.action = Deferred
	}
	return n
}

// arrange sorts nodes by module and address, with numeric keys in their order,
// and then gives each its edges in that order.
func arrange(nodes []*Node) {
	keys := make(map[*Node][2]string, len(nodes))
	for _, n := range nodes {
		keys[n] = [2]string{sortKey(n.module.String()), sortKey(n.id)}
	}
	slices.SortFunc(nodes, func(a, b *Node) int {
		x, y := keys[a], keys[b]
		return cmp.Or(strings.Compare(x[0], y[0]), strings.Compare(x[1], y[1]), a.addr.Compare(b.addr))
	})
	for i, n := range nodes {
		n.rank = i
	}
	for _, n := range nodes {
		slices.SortFunc(n.dependencies, func(a, b *Edge) int { return byRank(a.dependency, b.dependency) })
		for _, e := range n.dependencies {
			e.dependency.dependents = append(e.dependency.dependents, e)
		}
	}
}

func byRank(a, b *Node) int { return cmp.Compare(a.rank, b.rank) }

var numericKey = regexp.MustCompile(`\[\d+\]`)

// sortKey puts before each numeric key its length, so that [9] precedes [10].
func sortKey(address string) string {
	return numericKey.ReplaceAllStringFunc(address, func(key string) string { return "[" + string(rune(len(key))) + key })
}
