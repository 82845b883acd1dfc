package addrs

import "maps"

// AddAll adds the members of other to the set. Unlike [Set.Union], its cost
// does not depend on the size of the receiver.
func (s Set[T]) AddAll(other Set[T]) {
	maps.Copy(s, other)
}
