package schedule

// Components finds the strongly connected components of a graph: the largest sets
// of nodes that all reach each other. It looks only at what is asked for, and at
// each edge once.
type Components[N comparable] struct {
	// Next lists the nodes that one node has an edge to.
	Next func(N) []N

	nodes map[N]*visit[N]
	stack []*visit[N]
}

// Component is one such set. A node that is in no loop has one to itself.
type Component[N comparable] struct{ Members []N }

// visit is the state of one node in Tarjan's algorithm.
type visit[N comparable] struct {
	node N
	// depth is its place on the stack.
	index, low, depth int
	component         *Component[N]
}

// Of returns the component of a node. Two nodes are in one if they get the same pointer.
func (c *Components[N]) Of(node N) *Component[N] {
	if c.nodes == nil {
		c.nodes = map[N]*visit[N]{}
	}
	if c.nodes[node] == nil {
		BottomUp(node, c.enter, c.leave)
	}
	return c.nodes[node].component
}

func (c *Components[N]) enter(node N) (next []N, fresh bool) {
	if c.nodes[node] != nil {
		return nil, false
	}
	v := &visit[N]{node: node, index: len(c.nodes), low: len(c.nodes), depth: len(c.stack)}
	c.nodes[node], c.stack = v, append(c.stack, v)
	return c.Next(node), true
}

func (c *Components[N]) leave(node N, next []N) {
	v := c.nodes[node]
	for _, other := range next {
		if w := c.nodes[other]; w.component == nil {
			v.low = min(v.low, w.low)
		}
	}
	if v.low == v.index {
		component := &Component[N]{}
		for _, member := range c.stack[v.depth:] {
			member.component, component.Members = component, append(component.Members, member.node)
		}
		c.stack = c.stack[:v.depth]
	}
}
