package addrs

import "cmp"

// CompareInstanceKeys is [InstanceKeyLess] in the form that package slices takes.
func CompareInstanceKeys(a, b InstanceKey) int {
	switch a := a.(type) {
	case IntKey:
		if b, ok := b.(IntKey); ok {
			return cmp.Compare(a, b)
		}
	case StringKey:
		if b, ok := b.(StringKey); ok {
			return cmp.Compare(a, b)
		}
	}
	switch {
	case a == b:
		return 0
	case InstanceKeyLess(a, b):
		return -1
	}
	return 1
}
