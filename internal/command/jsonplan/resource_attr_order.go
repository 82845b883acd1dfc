package jsonplan

import (
	"bytes"
	"cmp"
)

func (a ResourceAttr) less(b ResourceAttr) bool {
	return cmp.Or(cmp.Compare(a.Resource, b.Resource), bytes.Compare(a.Attr, b.Attr)) < 0
}
