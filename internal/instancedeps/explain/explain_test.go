package explain

import (
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/hashicorp/terraform/internal/addrs"
	"github.com/hashicorp/terraform/internal/instancedeps"
)

// layers builds a table of resources r0, r1 and so on, each of the given size.
// needs gives the needs of one instance.
func layers(resources, size int, needs func(resource, key int) []instancedeps.Addr) *instancedeps.Table {
	table := &instancedeps.Table{Mode: instancedeps.PerInstance, Nodes: map[instancedeps.Addr]*instancedeps.Node{}}
	for r := range resources {
		group := &instancedeps.Node{}
		table.Nodes[allOf(r)] = group
		for key := range size {
			node := &instancedeps.Node{Instance: instanceOf(r, key)}
			for line, on := range needs(r, key) {
				trail := &instancedeps.Trail{Hop: instancedeps.Hop{Text: "local.x", File: "main.tf", Line: line + 1}}
				node.Needs = append(node.Needs, instancedeps.Need{On: on, Trail: trail})
			}
			table.Nodes[oneOf(r, key)] = node
			group.Needs = append(group.Needs, instancedeps.Need{On: oneOf(r, key)})
		}
	}
	return table
}

func instanceOf(resource, key int) addrs.AbsResourceInstance {
	return addrs.RootModuleInstance.ResourceInstance(addrs.ManagedResourceMode, "t", fmt.Sprint("r", resource), addrs.IntKey(key))
}

func oneOf(resource, key int) instancedeps.Addr {
	return instancedeps.InstanceAddr(instanceOf(resource, key))
}

func allOf(resource int) instancedeps.Addr {
	return instancedeps.ResourceAddr(instanceOf(resource, 0).ContainingResource())
}

func graphOf(table *instancedeps.Table) *Graph {
	return New(Plan{Table: table, History: instancedeps.NewHistory(nil)})
}

func mustSelect(t testing.TB, g *Graph, text string) []*Node {
	t.Helper()
	pattern, err := instancedeps.ParsePattern(text)
	if err != nil {
		t.Fatal(err)
	}
	nodes, err := g.Select(pattern)
	if err != nil {
		t.Fatal(err)
	}
	return nodes
}

// distance is the naive model: the fewest instances on a path, or 0 for no path.
func distance(table *instancedeps.Table, from, to instancedeps.Addr) (best int) {
	for _, on := range table.Nodes[from].Dependencies() {
		d := 1
		if on != to {
			if d = distance(table, on, to); d > 0 && !on.IsGroup() {
				d++
			}
		}
		if d > 0 && (best == 0 || d < best) {
			best = d
		}
	}
	return best
}

func TestAnswersAgreeWithNaiveModel(t *testing.T) {
	const resources, size = 5, 3
	for seed := range uint64(30) {
		random := rand.New(rand.NewPCG(seed, 0))
		table := layers(resources, size, func(resource, _ int) (needs []instancedeps.Addr) {
			for earlier := range resource {
				if n := random.IntN(8); n < size {
					needs = append(needs, oneOf(earlier, n))
				} else if n == size {
					needs = append(needs, allOf(earlier))
				}
			}
			return needs
		})
		g := graphOf(table)
		for i := range resources * size {
			a := oneOf(i/size, i%size)
			subject := mustSelect(t, g, a.Name)
			_, rest, _ := strings.Cut(g.Why(subject, Limits{}).Text(true), "Depends on")
			up, down, _ := strings.Cut(rest, "Needed by")
			for j := range resources * size {
				b := oneOf(j/size, j%size)
				want := distance(table, a, b)
				if strings.Contains(up, b.Name) != (want > 0) || strings.Contains(down, b.Name) != (distance(table, b, a) > 0) {
					t.Fatalf("seed %d: the trees of %s are wrong about %s:%s", seed, a, b, rest)
				}
				got, at := 0, a
				for _, e := range shortestChain(subject, mustSelect(t, g, b.Name)) {
					if e.dependent.addr != at {
						t.Fatalf("seed %d: the chain from %s to %s breaks at %s", seed, a, b, at)
					}
					if at = e.dependency.addr; !at.IsGroup() {
						got++
					}
				}
				if got != want || want > 0 && at != b {
					t.Fatalf("seed %d: the chain from %s to %s has length %d and ends at %s, want length %d", seed, a, b, got, at, want)
				}
			}
		}
	}
}

// dense has every instance need all of the resource before it.
func dense(size int) *instancedeps.Table {
	return layers(3, size, func(resource, _ int) []instancedeps.Addr {
		if resource == 0 {
			return nil
		}
		return []instancedeps.Addr{allOf(resource - 1)}
	})
}

func TestOutputGrowsLinearly(t *testing.T) {
	const size = 1000
	g := graphOf(dense(size))
	// Two resources need a group, and two groups list their members.
	if got := len(g.Whole().edges); got != 4*size {
		t.Errorf("the graph has %d edges, want %d", got, 4*size)
	}
	why := g.Why(mustSelect(t, g, "t.r1[*]"), Limits{})
	if text := why.Text(false); strings.Count(text, "\n") > 150 || !strings.Contains(text, "Depends on 1000 instances") {
		t.Errorf("want a short text that counts all instances, got:\n%s", text)
	}
	if lines := strings.Count(why.Text(true), "\n"); lines > 15*size {
		t.Errorf("the full text has %d lines for %d subjects", lines, size)
	}
}

func TestWaitingIsNoDependency(t *testing.T) {
	table := dense(2)
	table.Nodes[oneOf(1, 0)].Needs[0].Role = instancedeps.After
	g := graphOf(table)
	if text := g.Why(mustSelect(t, g, "t.r1[0]"), Limits{}).Text(true); !strings.Contains(text, "Depends on nothing.") {
		t.Errorf("got:\n%s", text)
	}
}

func BenchmarkExplain(b *testing.B) {
	for _, size := range []int{1000, 10000} {
		table := dense(size)
		b.Run(fmt.Sprint(3*size), func(b *testing.B) {
			for b.Loop() {
				g := graphOf(table)
				g.Why(mustSelect(b, g, "t.r1[*]"), Limits{}).Text(true)
				if err := g.Whole().WriteDOT(io.Discard); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
