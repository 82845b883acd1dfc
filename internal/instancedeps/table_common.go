package instancedeps

import "slices"

// NeedsInFull returns a function that lists what a node needs as if there were no Common
// nodes. It leaves out named values, and gives equal trails the same pointer.
func (t *Table) NeedsInFull() func(*Node) []Need {
	joined := map[[2]*Trail]*Trail{}
	var join func(before, after *Trail) *Trail
	join = func(before, after *Trail) *Trail {
		if after == nil {
			return before
		}
		pair := [2]*Trail{before, after}
		if joined[pair] == nil {
			joined[pair] = &Trail{Before: join(before, after.Before), Hop: after.Hop}
		}
		return joined[pair]
	}
	return func(node *Node) (full []Need) {
		places := map[Addr]int{}
		var add func(needs []Need, via Need)
		add = func(needs []Need, via Need) {
			for _, need := range slices.DeleteFunc(slices.Clone(needs), func(need Need) bool { return need.On.Kind == Value }) {
				if via.Trail != nil {
					need.Trail = join(via.Trail, need.Trail)
				}
				need.Role = max(need.Role, via.Role)
				if place, listed := places[need.On]; need.On.Kind == Common {
					add(t.Nodes[need.On].Needs, need)
				} else if !listed {
					places[need.On], full = len(full), append(full, need)
				} else if need.Role < full[place].Role {
					full[place] = need
				}
			}
		}
		add(node.Needs, Need{})
		return full
	}
}
