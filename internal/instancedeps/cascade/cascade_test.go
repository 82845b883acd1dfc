package cascade

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/zclconf/go-cty/cty"

	"github.com/hashicorp/terraform/internal/addrs"
	"github.com/hashicorp/terraform/internal/instancedeps"
	"github.com/hashicorp/terraform/internal/instancedeps/analysis"
	"github.com/hashicorp/terraform/internal/instancedeps/planned"
	"github.com/hashicorp/terraform/internal/instancedeps/planned/plannedtest"
	"github.com/hashicorp/terraform/internal/lang/provenance"
)

const source = `
resource "t" "a" {
  lifecycle { replace_dependents = [t.b] }
}
resource "t" "b" {}
resource "t" "c" {
  lifecycle { replace_triggered_by = [t.a] }
}`

func from(addr instancedeps.Addr, role instancedeps.Role) []provenance.Source {
	return []provenance.Source{{Need: instancedeps.Need{On: addr, Role: role}}}
}

func causesOf(o *planned.Outcome) string {
	var causes []string
	for _, r := range o.Replacements {
		causes = append(causes, r.Cause)
	}
	return strings.Join(causes, " ")
}

func TestWhatSetsARuleOff(t *testing.T) {
	for _, c := range []struct {
		sign                string
		role                instancedeps.Role
		dependent, triggers bool
		warnings            int
	}{
		{sign: "-+", dependent: true, triggers: true},
		{sign: "+-", dependent: true, triggers: true},
		{sign: "~", triggers: true},
		{sign: "="},
		{sign: "-+", role: instancedeps.Doubt, warnings: 2},
	} {
		f, _ := plannedtest.Walk(t, planned.Options{}, source, c.sign+" a; = b a; = c a")
		cascades, sources := New(f), from(plannedtest.Instance("a"), c.role)
		b, other := f.Outcomes[plannedtest.Instance("b")], f.Outcomes[plannedtest.Instance("c")]
		diags := cascades.Collect(b, nil, func() []provenance.Source { return sources })
		// replace_dependents does not name c, though c reads a too.
		diags = diags.Append(cascades.Collect(other, []analysis.Trigger{{Watched: sources}}, func() []provenance.Source { return sources }))
		if (causesOf(b) == "t.a") != c.dependent || (causesOf(other) == "t.a") != c.triggers || len(diags) != c.warnings {
			t.Errorf("%+v: b for %q, c for %q, with %v", c, causesOf(b), causesOf(other), diags.ErrWithWarnings())
		}
	}
}

func TestWatchingAWholeResourceTakesLinearSpace(t *testing.T) {
	const n = 3 * instancedeps.MaxCauses
	var entries []string
	for _, entry := range []string{"-+ a[%d]", "-+ b[%d]", "-+ c[%d]"} {
		for i := range n {
			entries = append(entries, fmt.Sprintf(entry, i))
		}
	}
	f, changes := plannedtest.Walk(t, planned.Options{}, source, strings.Join(entries, ";"))
	cascades, all := New(f), from(instancedeps.ResourceAddr(plannedtest.Addr("a").ContainingResource()), instancedeps.Argument)
	for i := range n {
		cascades.Collect(f.Outcomes[plannedtest.Instance(fmt.Sprintf("b[%d]", i))], nil, func() []provenance.Source { return all })
		cascades.Collect(f.Outcomes[plannedtest.Instance(fmt.Sprintf("c[%d]", i))], []analysis.Trigger{{Watched: all}}, func() []provenance.Source { return nil })
	}
	cascades.Finish(changes)
	if table := f.Table; len(table.Replacements) != 2*n || len(table.ManyCauses) != 1 || len(table.ManyCauses[0]) != n || table.Replacements[0].Cause != "t.a" {
		t.Errorf("got %d replacements and the lists %q", len(table.Replacements), table.ManyCauses)
	}
}

func TestDebtEndsWithItsRule(t *testing.T) {
	f, _ := plannedtest.Walk(t, planned.Options{}, source, "= a; = b a; = c a")
	debts := []instancedeps.Debt{{Rule: instancedeps.ReplaceDependents, Cause: "t.a"}, {Rule: instancedeps.ReplaceTriggeredBy, Cause: "t.a"}}
	for i, word := range []string{"b", "c"} {
		if got := New(f).LiveDebts(f.Outcomes[plannedtest.Instance(word)], new(instancedeps.Record).WithOwed(debts)); !slices.Equal(got, debts[i:i+1]) {
			t.Errorf("%s still owes %v", word, got)
		}
	}
}

func TestDigest(t *testing.T) {
	f, _ := plannedtest.Walk(t, planned.Options{}, source, "= b")
	compare := func(val cty.Value) string {
		o := *f.Outcomes[plannedtest.Instance("b")]
		New(f).CompareDigest(&o, val)
		return fmt.Sprint(o.Adopts, len(o.Replacements))
	}
	first := compare(cty.True)
	obj := f.Input.Object(plannedtest.Addr("b"), addrs.NotDeposed)
	obj.Record = obj.Record.WithDigest(instancedeps.Digest(cty.True, ""))
	if got, want := []string{first, compare(cty.True), compare(cty.False), compare(cty.DynamicVal)}, []string{"true 0", "false 0", "false 1", "false 1"}; !slices.Equal(got, want) {
		t.Errorf("adoption and replacements are %q, want %q", got, want)
	}
}
