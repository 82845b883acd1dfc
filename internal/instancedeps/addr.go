package instancedeps

import (
	"cmp"
	"strings"

	"github.com/hashicorp/terraform/internal/addrs"
)

// Kind says what sort of thing an [Addr] names.
type Kind string

const (
	// Instance is one resource instance, of any mode.
	Instance Kind = "instance"
	// Resource is every instance of a resource, in one module instance. It
	// keeps "all of a" to one edge, however many instances there are.
	Resource Kind = "resource"
	// Barrier is a Resource together with its removed keys: what depends_on means.
	Barrier Kind = "barrier"
	// Block is every instance of a resource block, in all module instances. In a
	// record its name may have some of the keys, and then only those match.
	Block Kind = "block"
	// Module is everything in one module instance, and what is passed to it.
	Module Kind = "module"
	// Call is every instance of one module call.
	Call Kind = "call"
	// Common has needs that many instances share, and stands for them in the role in which it is
	// needed. Its name means nothing, so only a plan that leaves nothing out has any.
	Common Kind = "common"
	// Provider is a provider configuration.
	Provider Kind = "provider"
	// Value is a local value, a variable or an output of a child module. Its
	// node needs only what its guards read: whoever reads the value needs the
	// instances behind it directly, and needs the Value so as to stop if
	// evaluating it fails.
	Value Kind = "value"
	// Output is an output of the root module.
	Output Kind = "output"
	// Check is a check block in one module instance.
	Check Kind = "check"
	// Object is the current or a deposed object of an instance, in the state.
	Object Kind = "object"
)

// Addr names a node of a dependency graph. It is comparable, and Name is the
// address as Terraform prints it.
type Addr struct {
	Kind Kind
	Name string
}

func InstanceAddr(a addrs.AbsResourceInstance) Addr { return Addr{Instance, a.String()} }
func ResourceAddr(a addrs.AbsResource) Addr         { return Addr{Resource, a.String()} }
func BarrierAddr(a addrs.AbsResource) Addr          { return Addr{Barrier, a.String()} }
func BlockAddr(a addrs.ConfigResource) Addr         { return Addr{Block, a.String()} }
func ModuleAddr(a addrs.ModuleInstance) Addr        { return Addr{Module, a.String()} }
func CallAddr(a addrs.AbsModuleCall) Addr           { return Addr{Call, a.String()} }
func ProviderAddr(a addrs.AbsProviderConfig) Addr   { return Addr{Provider, a.String()} }
func CheckAddr(a addrs.AbsCheck) Addr               { return Addr{Check, a.String()} }
func LocalAddr(a addrs.AbsLocalValue) Addr          { return Addr{Value, a.String()} }

func VariableAddr(a addrs.AbsInputVariableInstance) Addr { return Addr{Value, a.String()} }

func OutputAddr(a addrs.AbsOutputValue) Addr {
	if a.Module.IsRoot() {
		return Addr{Output, a.String()}
	}
	return Addr{Value, a.String()}
}

func ObjectAddr(a addrs.AbsResourceInstance, key addrs.DeposedKey) Addr {
	if key == addrs.NotDeposed {
		return Addr{Object, a.String()}
	}
	return Addr{Object, a.String() + " (deposed " + key.String() + ")"}
}

// InstanceNamed returns the Instance address that is printed as name. The current
// Object of an instance has the same name.
func InstanceNamed(name string) Addr { return Addr{Instance, name} }

// IsGroup reports whether the address stands for the nodes that it needs.
func (a Addr) IsGroup() bool {
	return a.Kind == Resource || a.Kind == Barrier || a.Kind == Block || a.Kind == Module || a.Kind == Call || a.Kind == Common
}

func (a Addr) String() string { return a.Name }

// Label is the name for messages, in which a group's ends in [*].
func (a Addr) Label() string {
	if a.IsGroup() {
		return a.Name + "[*]"
	}
	return a.Name
}

// Compare orders addresses by name, then kind.
func (a Addr) Compare(b Addr) int {
	return cmp.Or(strings.Compare(a.Name, b.Name), cmp.Compare(a.Kind, b.Kind))
}
