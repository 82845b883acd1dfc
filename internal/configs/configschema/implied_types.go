package configschema

import (
	"runtime"
	"sync"
	"weak"

	"github.com/zclconf/go-cty/cty"
)

// impliedTypes has the [cty.Type] of each live block that was asked for one, by weak pointer.
// Each instance asks many times, and its values keep the answers alive. Like upstream's
// cache of specs, from which the type is made, it takes a block not to change.
var impliedTypes sync.Map

func (b *Block) sharedImpliedType() cty.Type {
	if b == nil {
		return cty.EmptyObject
	}
	key := weak.Make(b)
	ty, known := impliedTypes.Load(key)
	if !known {
		if ty, known = impliedTypes.LoadOrStore(key, b.specType().WithoutOptionalAttributesDeep()); !known {
			runtime.AddCleanup(b, func(key weak.Pointer[Block]) { impliedTypes.Delete(key) }, key)
		}
	}
	return ty.(cty.Type)
}
