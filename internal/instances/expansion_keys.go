package instances

import (
	"slices"

	"github.com/hashicorp/terraform/internal/addrs"
)

// expansionListed is an expansion whose keys were listed and sorted once.
type expansionListed struct {
	expansion
	keyType addrs.InstanceKeyType
	keys    []addrs.InstanceKey
}

// listKeys returns an equivalent of exp whose instanceKeys costs O(1).
func listKeys(exp expansion) expansion {
	keyType, keys, unknown := exp.instanceKeys()
	if unknown || keyType == addrs.NoKeyType {
		return exp
	}
	return &expansionListed{expansion: exp, keyType: keyType, keys: slices.Clip(keys)}
}

// instanceKeys gives every caller the same slice, which none may change.
func (e *expansionListed) instanceKeys() (addrs.InstanceKeyType, []addrs.InstanceKey, bool) {
	return e.keyType, e.keys, false
}

// hasKey reports whether key is among the known keys of exp, which are sorted.
func hasKey(exp expansion, key addrs.InstanceKey) bool {
	_, keys, _ := exp.instanceKeys()
	_, found := slices.BinarySearchFunc(keys, key, addrs.CompareInstanceKeys)
	return found
}
