package addrs

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"
)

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

// KeyAmong returns the key that a value picks when it indexes instances with the given
// keys, which are sorted. name is that value as the name of an attribute.
func KeyAmong(keyType InstanceKeyType, keys []InstanceKey, val cty.Value) (key InstanceKey, name string, found bool) {
	if val == cty.NilVal {
		return NoKey, "", false
	}
	text, err := convert.Convert(val, cty.String)
	if err != nil || text.IsMarked() || !text.IsKnown() || text.IsNull() {
		return NoKey, "", false
	}
	name = text.AsString()
	if key = StringKey(name); keyType == IntKeyType {
		index, err := strconv.Atoi(name)
		if err != nil {
			return NoKey, "", false
		}
		key = IntKey(index)
	}
	_, found = slices.BinarySearchFunc(keys, key, CompareInstanceKeys)
	return key, name, found
}
