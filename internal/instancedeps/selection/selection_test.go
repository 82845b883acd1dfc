package selection

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/hashicorp/terraform/internal/addrs"
	"github.com/hashicorp/terraform/internal/instancedeps"
	"github.com/hashicorp/terraform/internal/instancedeps/planned"
	"github.com/hashicorp/terraform/internal/instancedeps/planned/plannedtest"
	"github.com/hashicorp/terraform/internal/plans"
)

const zones = "+ net; + a[0] net; + a[1] net; + b[0] a[0]; + b[1] a[1]; + all b[0] b[1]"

func patterns(words string) (list []instancedeps.Pattern) {
	for word := range strings.FieldsSeq(words) {
		p, err := instancedeps.ParsePattern("t." + word)
		if err != nil {
			panic(err)
		}
		list = append(list, p)
	}
	return list
}

func selected(t *testing.T, mode plans.Mode, options instancedeps.Selection, text string) (*Selection, *plans.Changes) {
	f, changes := plannedtest.Walk(t, planned.Options{Mode: mode, Selective: true}, "", text)
	s := New(options, f, NewSession(f.Input, nil))
	for _, o := range f.Outcomes {
		s.walked.Add(o.Addr.ConfigResource())
	}
	return s, changes
}

func TestChangesThatStay(t *testing.T) {
	for name, c := range map[string]struct {
		walk, target, exclude string
		dependents            bool
		want, says            string
	}{
		"a target needs its dependencies":       {walk: zones, target: "b[1]", want: "a[1] b[1] net"},
		"and with the option its dependents":    {walk: "+ a[0]; + a[1]; + c; + b[0] a[0] c; + b[1] a[1]", target: "a[0]", dependents: true, want: "a[0] b[0] c"},
		"a pattern":                             {walk: zones, target: "a[*]", want: "a[0] a[1] net"},
		"a target that matches nothing":         {walk: zones, target: "b[2]", says: "did you mean"},
		"an exclusion holds its dependents":     {walk: "x a[0]; + a[1]; + b[0] a[0]; + b[1] a[1]", exclude: "a[0]", want: "a[1] b[1]"},
		"exclusion wins":                        {walk: "x a; + b a", target: "b", exclude: "a", says: "t.b depends on t.a"},
		"what an excluded object uses stays":    {walk: "- a[0]; - a[1]; x b / a[0]", exclude: "b", want: "a[1]"},
		"and is not replaced, nor its readers":  {walk: "-+ a; ~ c a; ~ d; x b a", exclude: "b", want: "d", says: "t.a is used by t.b"},
		"a delete brings those that come first": {walk: "- a[0]; - a[1]; - b[0] a[0]; - b[1] a[1]", target: "a[0]", want: "a[0] b[0]"},
		"a key that a target once used stays":   {walk: "- a[0]; + a[1]; ~ b a[1] / a[0]", target: "b", want: "a[1] b"},
	} {
		t.Run(name, func(t *testing.T) {
			s, changes := selected(t, plans.NormalMode, instancedeps.Selection{Targets: patterns(c.target), Excludes: patterns(c.exclude), Dependents: c.dependents}, c.walk)
			choice := s.Choose(s.Input.History(), changes)
			_, diags := s.LeaveOut(choice, changes, s.Input.DeepCopy(), s.Input.DeepCopy())
			var left []addrs.AbsResourceInstance
			for _, change := range changes.Resources {
				left = append(left, change.Addr)
			}
			if got := plannedtest.Words(left); got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
			if said := fmt.Sprint(diags.Append(s.Explain(choice, false)).ErrWithWarnings()); !strings.Contains(said, c.says) {
				t.Errorf("%q lacks %q", said, c.says)
			}
		})
	}
}

func TestDestroysGoByTheRecords(t *testing.T) {
	const walk = "= net; = a[0] net; = a[1] net; = b[0] a[1] / a[0]; = b[1] a[1]"
	for _, c := range []struct{ target, exclude, want string }{
		{target: "a[0]", want: "a[0] b[0]"},
		{exclude: "b[0]", want: "a[1] b[1]"},
		{target: "a[*]", exclude: "b[1]", want: "a[0] b[0]"},
	} {
		s, _ := selected(t, plans.DestroyMode, instancedeps.Selection{Targets: patterns(c.target), Excludes: patterns(c.exclude)}, walk)
		diags := s.ChooseDestroys()
		objects := slices.DeleteFunc(slices.Collect(maps.Keys(s.Input.History().Objects)), s.Spares)
		if got := plannedtest.Words(objects); got != c.want || diags.HasErrors() {
			t.Errorf("%+v destroys %q: %v", c, got, diags.Err())
		}
	}
}

func TestOldObjectStaysOnlyForAUserThatIsLeftOut(t *testing.T) {
	for target, want := range map[string]bool{"b[0]": true, "b[*]": false, "a b[0]": false} {
		s, changes := selected(t, plans.NormalMode, instancedeps.Selection{Targets: patterns(target)}, "+- a; ~ b[0] a; ~ b[1] a")
		choice := s.Choose(s.Input.History(), changes)
		_, diags := s.LeaveOut(choice, changes, s.Input.DeepCopy(), s.Input.DeepCopy())
		s.KeepOldObjectsInUse(choice, changes)
		if got := s.Table.Nodes[plannedtest.Instance("a")].KeepsOld; got != want || diags.HasErrors() {
			t.Errorf("with the targets %s, KeepsOld is %t: %v", target, got, diags.Err())
		}
	}
}
