package dag

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"time"
)

// scriptedGate is a gate over vertices that are strings.
type scriptedGate struct {
	eager, fences []string
	visit         func(v string, turn *Turn) []string
}

func (g scriptedGate) Eager(v Vertex) bool                 { return slices.Contains(g.eager, v.(string)) }
func (g scriptedGate) Fence(v Vertex) bool                 { return slices.Contains(g.fences, v.(string)) }
func (g scriptedGate) Visit(v Vertex, turn *Turn) []string { return g.visit(v.(string), turn) }

// gatedChain returns a graph in which each vertex depends on the one before it.
func gatedChain(vertices ...string) *AcyclicGraph {
	var g AcyclicGraph
	for i, v := range vertices {
		if g.Add(v); i > 0 {
			g.Connect(BasicEdge(v, vertices[i-1]))
		}
	}
	return &g
}

func TestWalkGatedLetsAnEagerVertexOvertake(t *testing.T) {
	overtaken := make(chan struct{})
	var order []string
	gatedChain("fence", "slow", "eager", "last").WalkGated(scriptedGate{
		eager: []string{"eager"}, fences: []string{"fence"},
		visit: func(v string, _ *Turn) []string {
			if v == "slow" {
				select {
				case <-overtaken:
				case <-time.After(30 * time.Second):
					t.Error("the eager vertex waits for its dependency")
				}
			}
			if order = append(order, v); v == "eager" {
				close(overtaken)
			}
			return nil
		},
	}, 1)
	if want := []string{"fence", "eager", "slow", "last"}; !slices.Equal(order, want) {
		t.Errorf("got %v, want %v", order, want)
	}
}

func TestWalkGatedBoundsReasons(t *testing.T) {
	heard := map[string][]string{}
	gatedChain("a", "b", "c", "d").WalkGated(scriptedGate{visit: func(v string, turn *Turn) []string {
		heard[v] = turn.Blocked()
		return []string{v, v}
	}}, 2)
	if got, want := fmt.Sprint(heard), "map[a:[] b:[a] c:[a b] d:[a b]]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestWalkGatedOnRandomGraphs(t *testing.T) {
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 0))
		var g AcyclicGraph
		var gate scriptedGate
		var failing []string
		size := random.IntN(15)
		for i := range size {
			v := fmt.Sprint(i)
			g.Add(v)
			for j := range i {
				if random.IntN(4) == 0 {
					g.Connect(BasicEdge(v, fmt.Sprint(j)))
				}
			}
			if kind := random.IntN(4); kind == 0 {
				gate.fences = append(gate.fences, v)
			} else if kind == 1 {
				gate.eager = append(gate.eager, v)
			}
			if random.IntN(5) == 0 {
				failing = append(failing, v)
			}
		}

		var mu sync.Mutex
		var visited []string
		waited := func(v string, concerns func(Vertex) bool) {
			mu.Lock()
			defer mu.Unlock()
			for _, ancestor := range g.Ancestors(v) {
				if concerns(ancestor) && !slices.Contains(visited, ancestor.(string)) {
					t.Errorf("seed %d: %s came before %s", seed, v, ancestor)
				}
			}
		}
		gate.visit = func(v string, turn *Turn) []string {
			waited(v, func(ancestor Vertex) bool { return !gate.Eager(v) || gate.Fence(ancestor) })
			// Half of the eager ones go ahead without asking.
			if !gate.Eager(v) || seed%2 == 0 {
				got := slices.Sorted(slices.Values(turn.Blocked()))
				waited(v, func(Vertex) bool { return true })
				want := slices.DeleteFunc(slices.Sorted(slices.Values(failing)), func(f string) bool { return !g.Ancestors(v).Include(f) })
				if !slices.Equal(got, want) {
					t.Errorf("seed %d: %s is blocked by %v, want %v", seed, v, got, want)
				}
			}
			mu.Lock()
			defer mu.Unlock()
			if visited = append(visited, v); slices.Contains(failing, v) {
				return []string{v}
			}
			return nil
		}
		g.WalkGated(gate, size)
		if slices.Sort(visited); len(visited) != size || len(slices.Compact(visited)) != size {
			t.Errorf("seed %d: visited %v of %d vertices", seed, visited, size)
		}
	}
}
