package bulk

import (
	"reflect"

	"github.com/zclconf/go-cty/cty"
)

// A cty value is immutable, and copies of a collection share their elements. So where those
// lie in memory tells in constant time that two large values are one.

// identity names the elements of a list, tuple, map or object. It holds for as long as the value is kept.
type identity struct {
	address uintptr
	length  int
}

// identityOf is false for any other value, and for one that is marked, null, unknown or empty.
func identityOf(val cty.Value) (identity, bool) {
	inner := reflect.ValueOf(val).FieldByName("v").Elem()
	if kind := inner.Kind(); (kind != reflect.Map && kind != reflect.Slice) || inner.Len() == 0 {
		return identity{}, false
	}
	return identity{inner.Pointer(), inner.Len()}, true
}

// Identical reports whether two values are copies of one collection. It is false for equal ones that were made apart.
func Identical(a, b cty.Value) bool {
	x, ok := identityOf(a)
	y, _ := identityOf(b)
	return ok && x == y && a.Type().IsCollectionType() == b.Type().IsCollectionType()
}

// Same is [cty.Value.RawEquals], but takes constant time for copies of one collection.
func Same(a, b cty.Value) bool { return Identical(a, b) || a.RawEquals(b) }

// large is the length from which an answer about a collection is worth keeping.
const large = 32

// Knowns remembers which large collections are wholly known. The zero value is ready for
// use, and it is not safe for concurrent use.
type Knowns struct {
	answers map[identity]known
}

type known struct {
	// val keeps the identity from passing to another value.
	val    cty.Value
	answer bool
}

// IsWhollyKnown is [cty.Value.IsWhollyKnown].
func (k *Knowns) IsWhollyKnown(val cty.Value) bool {
	val, _ = val.Unmark()
	id, ok := identityOf(val)
	if !ok {
		return val.IsWhollyKnown()
	}
	if earlier, ok := k.answers[id]; ok {
		return earlier.answer
	}
	answer := true
	for elements := val.ElementIterator(); answer && elements.Next(); {
		_, element := elements.Element()
		answer = k.IsWhollyKnown(element)
	}
	if id.length >= large {
		if k.answers == nil {
			k.answers = map[identity]known{}
		}
		k.answers[id] = known{val, answer}
	}
	return answer
}
