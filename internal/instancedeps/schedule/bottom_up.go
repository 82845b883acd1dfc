package schedule

// BottomUp walks a graph depth first, without recursion, since a chain of instances may be
// as long as the configuration is large. It calls enter each time that it meets a node. For
// one that is fresh, it walks the next nodes, and then calls leave with them.
func BottomUp[N any](start N, enter func(N) (next []N, fresh bool), leave func(node N, next []N)) {
	type frame struct {
		node   N
		next   []N
		walked int
	}
	var path []frame
	meet := func(node N) {
		if next, fresh := enter(node); fresh {
			path = append(path, frame{node: node, next: next})
		}
	}
	for meet(start); len(path) > 0; {
		top := &path[len(path)-1]
		if top.walked++; top.walked <= len(top.next) {
			meet(top.next[top.walked-1])
			continue
		}
		path = path[:len(path)-1]
		leave(top.node, top.next)
	}
}
