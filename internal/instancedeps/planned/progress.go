package planned

import (
	"sync"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"github.com/hashicorp/terraform/internal/addrs"
	"github.com/hashicorp/terraform/internal/instancedeps"
	"github.com/hashicorp/terraform/internal/instances"
)

// Expansion is one resource or module call in one module instance. Its Argument is not set.
type Expansion struct {
	Repetition
	Module addrs.ModuleInstance
}

// Addr returns the Resource or Call address of its instances.
func (e Expansion) Addr() instancedeps.Addr { return e.Group(e.Module) }

// Arguments returns its count and its for_each, of which at most one is not nil.
func (e Expansion) Arguments() (count, forEach hcl.Expression) {
	if e.Call != nil {
		return e.Call.Count, e.Call.ForEach
	}
	return e.Resource.Count, e.Resource.ForEach
}

// IsIn reports whether an expander has its keys.
func (e Expansion) IsIn(expander *instances.Expander) bool {
	if e.Call != nil {
		return expander.AllInstances().HasModuleCall(e.Module.ChildCall(e.Call.Name))
	}
	return expander.AllInstances().HasResource(e.Resource.Addr().Absolute(e.Module))
}

// Reading is what others read of an instance in a block that is planned on demand.
// An instance without one is a placeholder, and reads as unknown.
type Reading struct {
	Value cty.Value
	// Sketch is set if the value is a stand-in that was made early, for an instance
	// that may yet be planned.
	Sketch *Outcome
}

// Progress has the readings, by Instance address. It is safe for concurrent use.
type Progress struct {
	mu       sync.RWMutex
	readings map[instancedeps.Addr]Reading
}

func (p *Progress) Set(instance instancedeps.Addr, reading Reading) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.readings == nil {
		p.readings = map[instancedeps.Addr]Reading{}
	}
	p.readings[instance] = reading
}

func (p *Progress) Get(instance instancedeps.Addr) (Reading, bool) {
	p.mu.RLock()
	defer p.mu.RUnlock()
	reading, ok := p.readings[instance]
	return reading, ok
}
