package analysis

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/hashicorp/terraform/internal/addrs"
	"github.com/hashicorp/terraform/internal/instancedeps"
	"github.com/hashicorp/terraform/internal/lang/provenance"
	"github.com/hashicorp/terraform/internal/lang/tentative"
	"github.com/hashicorp/terraform/internal/tfdiags"
)

// Module instances that feed each other can make a named value refer to itself. That is
// harmless as long as only parts that nothing reads are concerned. So the value that is
// met again gives a stopgap with a marker for a source, and it is an error only if a
// marker ends up among the needs of something in the plan.

// loopKind is the kind of a marker. Its name lists the values in the loop.
const loopKind instancedeps.Kind = "loop"

// resolveOnce returns what a name in a module instance stands for. It calls again, which
// may be nil, if the name is met while it is being resolved.
func (e *moduleEnv) resolveOnce(memo *tentative.Memo[addrs.UniqueKey, *provenance.Value], name addrs.Referenceable, resolve, again func() *provenance.Value) *provenance.Value {
	a := e.analysis
	if again == nil {
		again = func() *provenance.Value { return a.stopgap(e, name) }
	}
	return memo.Get(&a.shared.Tracker, name.UniqueKey(), func() *provenance.Value {
		a.resolving = append(a.resolving, NamedValue{e.addr, name})
		defer func() { a.resolving = a.resolving[:len(a.resolving)-1] }()
		return resolve()
	}, again)
}

func (a *Analysis) stopgap(e *moduleEnv, name addrs.Referenceable) *provenance.Value {
	var loop []string
	for _, value := range slices.Backward(a.resolving) {
		if loop = append(loop, value.String()); value.Name == name && value.Module.Equal(e.addr) {
			break
		}
	}
	slices.Reverse(loop)
	marker := instancedeps.Addr{Kind: loopKind, Name: strings.Join(instancedeps.Abridge(slices.Compact(loop), instancedeps.MaxListed), ", ")}
	return provenance.Leaf(cty.DynamicVal, provenance.Of(marker, nil))
}

// withoutMarkers takes the markers out of a node's needs, and notes one that counts.
func (a *Analysis) withoutMarkers(addr instancedeps.Addr, needs []instancedeps.Need) []instancedeps.Need {
	return slices.DeleteFunc(needs, func(need instancedeps.Need) bool {
		if need.On.Kind == loopKind && need.Role < instancedeps.ThisRun {
			a.inLoop[addr] = need
		}
		return need.On.Kind == loopKind
	})
}

// ValueLoops gives an error for each loop of named values that something in the plan reads.
func (a *Analysis) ValueLoops() (diags tfdiags.Diagnostics) {
	if len(a.inLoop) == 0 {
		return nil
	}
	needed, seen := a.Table.Needed(), map[string]bool{}
	for _, addr := range slices.SortedFunc(maps.Keys(a.inLoop), instancedeps.Addr.Compare) {
		need := a.inLoop[addr]
		members := strings.Join(slices.Sorted(strings.SplitSeq(need.On.Name, ", ")), " ")
		if !needed.Has(addr) || seen[members] {
			continue
		}
		var lines []string
		for _, hop := range need.Trail.Hops() {
			if hop.Widened == "" {
				lines = append(lines, fmt.Sprintf("%s (%s:%d)", hop.Text, hop.File, hop.Line))
			}
		}
		seen[members], diags = true, diags.Append(tfdiags.Sourceless(tfdiags.Error, "Cycle: "+need.On.Name, fmt.Sprintf(
			"Each of these values needs the next, and the last needs the first. %s reads them, through:\n  - %s\n\n"+
				"If an output only hands on a variable that comes from another instance of its module, pick that instance and its output in one reference, as in module.a[key].name.",
			addr, strings.Join(instancedeps.Abridge(lines, instancedeps.MaxListed), "\n  - "))))
	}
	return diags
}
