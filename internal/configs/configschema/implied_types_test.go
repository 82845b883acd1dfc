package configschema

import (
	"runtime"
	"testing"
	"weak"

	"github.com/zclconf/go-cty/cty"
)

func TestImpliedTypeIsSharedAndKeepsNoBlockAlive(t *testing.T) {
	block := &Block{Attributes: map[string]*Attribute{"id": {Type: cty.String, Optional: true}}}
	if got := block.ImpliedType(); !got.Equals(cty.Object(map[string]cty.Type{"id": cty.String})) {
		t.Errorf("the type is %#v", got)
	}
	if allocations := testing.AllocsPerRun(10, func() { block.ImpliedType() }); allocations > 1 {
		t.Errorf("asking again takes %g allocations", allocations)
	}
	pointer := weak.Make(block)
	runtime.GC()
	if pointer.Value() != nil {
		t.Error("the block is still alive")
	}
}
