package resume

import (
	"strings"
	"testing"

	"github.com/zclconf/go-cty/cty"

	"github.com/hashicorp/terraform/internal/plans"
)

func TestFitsStored(t *testing.T) {
	text, tags := cty.StringVal, func(name cty.Value) cty.Value { return cty.MapVal(map[string]cty.Value{"name": name}) }
	for _, test := range []struct {
		planned, stored cty.Value
		want            bool
	}{
		{text("a"), text("a"), true},
		{text("a"), text("b"), false},
		{cty.UnknownVal(cty.String), text("b"), true},
		{tags(cty.UnknownVal(cty.String)), tags(text("b")), true},
		{cty.NullVal(cty.String), text(""), true},
		{cty.NullVal(cty.Bool), cty.False, true},
		{cty.NullVal(cty.Bool), cty.True, false},
		{cty.MapValEmpty(cty.String), cty.NullVal(cty.Map(cty.String)), true},
		{cty.NullVal(cty.Map(cty.String)), tags(text("b")), false},
	} {
		if got := fitsStored(test.planned, test.stored); got != test.want {
			t.Errorf("%#v fits %#v: got %t", test.stored, test.planned, got)
		}
	}
}

func TestMovedOn(t *testing.T) {
	update := func(before, after string) *plans.ResourceInstanceChange {
		object := func(digits string) cty.Value {
			return cty.ObjectVal(map[string]cty.Value{"a": cty.StringVal(digits[:1]), "b": cty.StringVal(digits[1:])})
		}
		return &plans.ResourceInstanceChange{Change: plans.Change{Action: plans.Update, Before: object(before), After: object(after)}}
	}
	// The approved update sets both attributes from 1 to 2.
	for before, want := range map[string]string{"11": "", "21": "", "31": "a", "33": "a b"} {
		if got := strings.Join(movedOn(update("11", "22"), update(before, "22")), " "); got != want {
			t.Errorf("from %s: got %q, want %q", before, got, want)
		}
	}
}
