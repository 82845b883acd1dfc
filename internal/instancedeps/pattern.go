package instancedeps

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/hashicorp/terraform/internal/addrs"
)

// Pattern is an address that may have wildcards: [*] for any key or none, and
// * in a name for any run of name characters. Without wildcards it means what
// the same address means to stock's -target. The zero value is the root
// module, which contains everything.
type Pattern struct {
	// Names may hold stars, and keys may be addrs.WildcardKey.
	module addrs.ModuleInstance
	// resource is the zero value in a pattern that names a module.
	resource addrs.Resource
	key      addrs.InstanceKey
	// single tells an instance that has no key from its whole resource. The
	// two are written alike, and the text means the resource.
	single bool
}

// ParsePattern reads a pattern as the user writes it. The error is a sentence.
func ParsePattern(text string) (Pattern, error) {
	traversal, syntaxDiags := hclsyntax.ParseTraversalPartial([]byte(hideStars(text)), "", hcl.InitialPos)
	if syntaxDiags.HasErrors() {
		return Pattern{}, errors.New(syntaxDiags[0].Detail)
	}
	target, diags := addrs.ParsePartialTarget(traversal)
	if diags.HasErrors() {
		return Pattern{}, errors.New(diags[0].Description().Detail)
	}

	p := PatternOf(target.Subject)
	for i := range p.module {
		p.module[i].Name = showStars.Replace(p.module[i].Name)
	}
	p.resource.Type = showStars.Replace(p.resource.Type)
	p.resource.Name = showStars.Replace(p.resource.Name)
	return p, nil
}

// hideStars spells the stars in names as name characters, so that the address
// parser can do the rest. It leaves keys alone.
func hideStars(text string) string {
	var out strings.Builder
	var inKey, quoted, escaped bool
	for _, c := range []byte(text) {
		switch {
		case escaped:
			escaped = false
		case quoted:
			escaped, quoted = c == '\\', c != '"'
		case c == '"':
			quoted = true
		case c == '[' || c == ']':
			inKey = c == '['
		case c == '_' && !inKey:
			out.WriteByte('_')
		case c == '*' && !inKey:
			out.WriteByte('_')
			c = 's'
		}
		out.WriteByte(c)
	}
	return out.String()
}

var showStars = strings.NewReplacer("__", "_", "_s", "*")

// PatternOf returns the pattern that matches what the address contains.
func PatternOf(addr addrs.Targetable) Pattern {
	switch a := addr.(type) {
	case addrs.Module:
		return Pattern{module: anyKeys(a)}
	case addrs.ModuleInstance:
		return Pattern{module: a}
	case addrs.ConfigResource:
		return Pattern{module: anyKeys(a.Module), resource: a.Resource}
	case addrs.AbsResource:
		return Pattern{module: a.Module, resource: a.Resource}
	case addrs.AbsResourceInstance:
		key := a.Resource.Key
		return Pattern{module: a.Module, resource: a.Resource.Resource, key: key, single: key == addrs.NoKey}
	default:
		panic(fmt.Sprintf("no pattern for an address of type %T", addr))
	}
}

func anyKeys(module addrs.Module) addrs.ModuleInstance {
	steps := make(addrs.ModuleInstance, len(module))
	for i, name := range module {
		steps[i] = addrs.ModuleInstanceStep{Name: name, InstanceKey: addrs.WildcardKey}
	}
	return steps
}

func (p Pattern) String() string {
	if p.namesModule() {
		return p.module.String()
	}
	return p.resource.Instance(p.key).Absolute(p.module).String()
}

func (p Pattern) MarshalText() ([]byte, error) { return []byte(p.String()), nil }

func (p *Pattern) UnmarshalText(text []byte) (err error) {
	*p, err = ParsePattern(string(text))
	return err
}

// NamesManagedResource reports whether the pattern ends in a managed resource
// or an instance of one, and so can match in the sense of -replace.
func (p Pattern) NamesManagedResource() bool {
	return p.resource.Mode == addrs.ManagedResourceMode
}

// Literal returns the address that the pattern spells, if it has no wildcard.
func (p Pattern) Literal() (addrs.Targetable, bool) {
	wild := func(step addrs.ModuleInstanceStep) bool {
		return step.InstanceKey == addrs.WildcardKey || strings.Contains(step.Name, "*")
	}
	switch {
	case slices.ContainsFunc(p.module, wild), p.key == addrs.WildcardKey,
		strings.Contains(p.resource.Type, "*"), strings.Contains(p.resource.Name, "*"):
		return nil, false
	case p.namesModule():
		return p.module, true
	case p.namesWholeResource():
		return p.resource.Absolute(p.module), true
	default:
		return p.resource.Instance(p.key).Absolute(p.module), true
	}
}

func (p Pattern) namesModule() bool        { return p.resource == addrs.Resource{} }
func (p Pattern) namesWholeResource() bool { return p.key == addrs.NoKey && !p.single }

// Matches reports whether the pattern names the instance, or something that
// contains it.
func (p Pattern) Matches(addr addrs.AbsResourceInstance) bool {
	return (p.namesWholeResource() || keyMatches(p.key, addr.Resource.Key)) && p.MatchesResource(addr.ContainingResource())
}

// MatchesInstanceExactly reports whether the pattern names the instance itself,
// as -replace asks: without a key it matches only an instance that has none.
func (p Pattern) MatchesInstanceExactly(addr addrs.AbsResourceInstance) bool {
	return !p.namesModule() && keyMatches(p.key, addr.Resource.Key) && p.MatchesResource(addr.ContainingResource())
}

// MatchesResource reports whether the pattern could match some key of the resource.
func (p Pattern) MatchesResource(addr addrs.AbsResource) bool {
	if p.namesModule() {
		return len(p.module) <= len(addr.Module) && p.agreesWith(addr.Module)
	}
	return len(p.module) == len(addr.Module) && p.resource.Mode == addr.Resource.Mode &&
		nameMatches(p.resource.Name, addr.Resource.Name) && nameMatches(p.resource.Type, addr.Resource.Type) &&
		p.agreesWith(addr.Module)
}

// MatchesBlock reports whether the pattern could match some instance of the block.
func (p Pattern) MatchesBlock(addr addrs.ConfigResource) bool {
	return p.MatchesResource(addr.Resource.Absolute(anyKeys(addr.Module)))
}

// MatchesCall reports whether the pattern could match something in or below
// some instance of the call.
func (p Pattern) MatchesCall(addr addrs.AbsModuleCall) bool {
	module := addr.Instance(addrs.WildcardKey)
	return (p.namesModule() || len(p.module) >= len(module)) && p.agreesWith(module)
}

// agreesWith compares the module steps that both paths have.
func (p Pattern) agreesWith(module addrs.ModuleInstance) bool {
	for i, step := range p.module[:min(len(p.module), len(module))] {
		if !nameMatches(step.Name, module[i].Name) || !p.endsInCall(i) && !keyMatches(step.InstanceKey, module[i].InstanceKey) {
			return false
		}
	}
	return true
}

// endsInCall reports whether the pattern ends at module step i without a key,
// and so stands for all instances of that call.
func (p Pattern) endsInCall(i int) bool {
	return p.namesModule() && i == len(p.module)-1 && p.module[i].InstanceKey == addrs.NoKey
}

func keyMatches(a, b addrs.InstanceKey) bool {
	return a == b || a == addrs.WildcardKey || b == addrs.WildcardKey
}

func nameMatches(glob, name string) bool {
	if !strings.Contains(glob, "*") {
		return glob == name
	}
	// A name has none of the other characters that are special to path.Match.
	matched, _ := path.Match(glob, name)
	return matched
}
