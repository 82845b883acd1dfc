package planned_test

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/zclconf/go-cty/cty"

	"github.com/hashicorp/terraform/internal/instancedeps"
	"github.com/hashicorp/terraform/internal/instancedeps/planned"
	"github.com/hashicorp/terraform/internal/instancedeps/planned/plannedtest"
)

func TestBlockersSpreadDownstreamOnly(t *testing.T) {
	f, _ := plannedtest.Walk(t, planned.Options{Selective: true}, "", "= root; x a[0] root; = a[1] root; + b[0] a[0]; + b[1] a[1]; + c b[0] b[1]")
	var excluded []instancedeps.Addr
	for addr := range f.Outcomes {
		if f.IsExcluded(addr) {
			excluded = append(excluded, addr)
		}
	}
	if got, want := plannedtest.Words(excluded), "a[0] b[0] c"; got != want {
		t.Errorf("excluded %s, want %s", got, want)
	}
	if whole := f.Blockers(instancedeps.ResourceAddr(plannedtest.Addr("a").ContainingResource())); !whole.Excluded {
		t.Errorf("all of a has the blockers %+v", whole)
	}
}

func TestPendingBehindLooksThroughUnchangedInstances(t *testing.T) {
	f, _ := plannedtest.Walk(t, planned.Options{}, "", "~ a[0]; = a[1]; = b[0] a[0]; = b[1] a[1]; = c[0] b[0]; = c[1] b[1]")
	for word, want := range map[string]string{"c[0]": "a", "c[1]": "", "a[0]": ""} {
		if got := plannedtest.Words(slices.Collect(maps.Keys(f.PendingBehind(plannedtest.Instance(word), planned.AnyDistance)))); got != want {
			t.Errorf("pending behind %s: %q, want %q", word, got, want)
		}
	}
}

func TestEveryCauseOfAnUnknownIsNamed(t *testing.T) {
	text, reader := "= same", "+ reader same"
	for i := range instancedeps.MaxCauses + 5 {
		text, reader = text+fmt.Sprintf("; + a[%d]", i), reader+fmt.Sprintf(" a[%d]", i)
	}
	f, _ := plannedtest.Walk(t, planned.Options{}, "", text+";"+reader)
	if got := f.BehindUnknown(plannedtest.Instance("reader")); len(got) != instancedeps.MaxCauses+5 {
		t.Errorf("got %q", got)
	}
}

func TestStandInHidesWhatMayChange(t *testing.T) {
	object := func(a, b cty.Value) cty.Value { return cty.ObjectVal(map[string]cty.Value{"a": a, "b": b}) }
	x, y, unknown := cty.StringVal("x"), cty.StringVal("y"), cty.UnknownVal(cty.String)
	list := func(vals ...cty.Value) cty.Value { return cty.ListVal(vals) }
	for _, c := range []struct {
		stored, proposed, want cty.Value
		changes                bool
	}{
		{object(x, y), object(x, y), object(x, y), false},
		{object(x, y), object(x, x), object(x, unknown), true},
		{object(x, y), object(x, cty.NullVal(cty.String)), object(x, unknown), false},
		{list(x, y), list(x, x), list(x, unknown), true},
		{list(x, y), list(x), cty.UnknownVal(cty.List(cty.String)), true},
	} {
		if got, changes := planned.UnknownWhereDifferent(c.stored, c.proposed); !got.RawEquals(c.want) || changes != c.changes {
			t.Errorf("from %#v to %#v: got %#v, %t", c.stored, c.proposed, got, changes)
		}
	}
}
