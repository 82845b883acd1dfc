package instancedeps

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/hashicorp/terraform/internal/addrs"
)

func patternFor(t testing.TB, text string) Pattern {
	t.Helper()
	p, err := ParsePattern(text)
	if err != nil {
		t.Fatalf("%s: %s", text, err)
	}
	return p
}

func instancesAt(t testing.TB, texts ...string) (instances []addrs.AbsResourceInstance) {
	t.Helper()
	for _, text := range texts {
		addr, diags := addrs.ParseAbsResourceInstanceStr(text)
		if diags.HasErrors() {
			t.Fatalf("%s: %s", text, diags.Err())
		}
		instances = append(instances, addr)
	}
	return instances
}

func TestPatternMatches(t *testing.T) {
	for _, c := range []struct {
		pattern, instance string
		contains, exactly bool
	}{
		{`a.b`, `a.b`, true, true},
		{`a.b`, `a.b[0]`, true, false},
		{`a.b[*]`, `a.b`, true, true},
		{`a.b[ * ]`, `a.b["x"]`, true, true},
		{`a.b["*"]`, `a.b["x"]`, false, false},
		{`a.b["*"]`, `a.b["*"]`, true, true},
		{`a.*["\"_*"]`, `a.b["\"_*"]`, true, true},
		{`a.b["0"]`, `a.b[0]`, false, false},
		{`aws_route53_*.*`, `aws_route53_zone.main[1]`, true, false},
		{`aws_route53_*.*`, `aws_route.main`, false, false},
		{`a.web*`, `a.web`, true, true},
		{`a.*-*-x`, `a.p-q-r-x`, true, true},
		{`a.b_s`, `a.bx`, false, false},
		{`a.b_*_s`, `a.b_é_s`, true, true},
		{`*.*`, `data.a.b`, false, false},
		{`*.*`, `module.m.a.b`, false, false},
		{`data.*.*`, `data.a.b`, true, true},
		{`module.m`, `module.m[0].module.n.a.b`, true, false},
		{`module.m[*]`, `module.m.a.b`, true, false},
		{`module.*`, `module.m["x"].a.b`, true, false},
		{`module.*`, `a.b`, false, false},
		{`module.m.a.*`, `module.m[0].a.b`, false, false},
		{`module.m[*].a.b[0]`, `module.m["x"].a.b[0]`, true, true},
		{`module.m[*].a.b[0]`, `module.m["x"].a.b[1]`, false, false},
		{`module.m[*].a.b`, `module.m[0].module.m[0].a.b`, false, false},
	} {
		p, addr := patternFor(t, c.pattern), instancesAt(t, c.instance)[0]
		if contains, exactly := p.Matches(addr), p.MatchesInstanceExactly(addr); contains != c.contains || exactly != c.exactly {
			t.Errorf("%s on %s: contains %t, exactly %t; want %t, %t", c.pattern, c.instance, contains, exactly, c.contains, c.exactly)
		}
	}
}

// smallWorld has every instance over two names and three keys, to a depth of
// two modules, and every address that contains one.
func smallWorld(t *testing.T) (instances []addrs.AbsResourceInstance, targets []addrs.Targetable) {
	steps := []string{`m`, `m[0]`, `m["x"]`, `n`}
	prefixes := []string{""}
	for _, outer := range steps {
		prefixes = append(prefixes, "module."+outer+".")
		for _, inner := range steps {
			prefixes = append(prefixes, "module."+outer+".module."+inner+".")
		}
	}
	for _, prefix := range prefixes {
		for _, resource := range []string{`a.b`, `a.b[0]`, `a.b["x"]`, `a.c`, `data.a.b`} {
			addr := instancesAt(t, prefix+resource)[0]
			instances = append(instances, addr)
			targets = append(targets, addr, addr.ContainingResource(), addr.ConfigResource(), addr.Module, addr.Module.Module())
		}
	}
	return instances, targets
}

func TestPatternOfAgreesWithStock(t *testing.T) {
	instances, targets := smallWorld(t)
	for _, target := range targets {
		p := PatternOf(target)
		for _, addr := range instances {
			if got, want := p.Matches(addr), target.TargetContains(addr); got != want {
				t.Fatalf("%T %s on %s: got %t, want %t", target, target, addr, got, want)
			}
		}
	}
}

func TestCoarseMatchesAreThoseOfSomeInstance(t *testing.T) {
	instances, targets := smallWorld(t)
	for _, target := range targets {
		p := PatternOf(target)
		reached := map[string]bool{}
		for _, addr := range instances {
			if p.Matches(addr) {
				reached["resource "+addr.ContainingResource().String()] = true
				reached["block "+addr.ConfigResource().String()] = true
				for i := range addr.Module {
					reached["call "+addr.Module[:i+1].ContainingModule().String()] = true
				}
			}
		}
		check := func(what string, got bool) {
			if got != reached[what] {
				t.Fatalf("%s on %s: got %t", p, what, got)
			}
		}
		for _, addr := range instances {
			check("resource "+addr.ContainingResource().String(), p.MatchesResource(addr.ContainingResource()))
			check("block "+addr.ConfigResource().String(), p.MatchesBlock(addr.ConfigResource()))
			if !addr.Module.IsRoot() {
				parent, call := addr.Module.Call()
				check("call "+addr.Module.ContainingModule().String(), p.MatchesCall(call.Absolute(parent)))
			}
		}
	}
}

func TestPatternSetAgreesWithItsPatterns(t *testing.T) {
	instances, targets := smallWorld(t)
	patterns := []Pattern{patternFor(t, `module.*[*].a.*`), patternFor(t, `*.b[0]`)}
	for _, target := range targets {
		patterns = append(patterns, PatternOf(target))
	}
	set := NewPatternSet(patterns)
	for _, addr := range instances {
		var want []int
		for i, p := range patterns {
			if p.Matches(addr) {
				want = append(want, i)
			}
		}
		if got := set.Matching(addr); !slices.Equal(got, want) {
			t.Fatalf("%s: got %v, want %v", addr, got, want)
		}
	}
}

func TestParsePatternRefuses(t *testing.T) {
	for _, text := range []string{``, `*`, `a`, `a.`, `a.b.*`, `a.b[`, `a.b[x]`, `a.b[1*]`, `a.b[*][*]`, `a.b a.c`, `module`, `module.m[*][0]`, `var.*`, `a.b["${x}"]`} {
		if p, err := ParsePattern(text); err == nil {
			t.Errorf("%q was read as %q", text, p)
		}
	}
}

func TestNearest(t *testing.T) {
	candidates := instancesAt(t,
		`terraform_data.database`, `terraform_data.cache`, `data.aws_ami.base`,
		`module.app.terraform_data.server["standby"]`, `module.app.terraform_data.server["primary"]`,
		`module.region["us"].module.network.aws_subnet.private[0]`, `module.region["eu"].module.network.aws_subnet.private[0]`)
	for pattern, want := range map[string]string{
		`terraform_data.databse`:                            `terraform_data.database`,
		`terraform_date.cache`:                              `terraform_data.cache`,
		`terraform_data.cache[0]`:                           `terraform_data.cache`,
		`aws_ami.base`:                                      `data.aws_ami.base`,
		`module.app.terraform_data.server["stanby"]`:        `module.app.terraform_data.server["standby"]`,
		`terraform_data.server["primary"]`:                  `module.app.terraform_data.server["primary"]`,
		`terraform_data.server`:                             `module.app.terraform_data.server`,
		`terraform_data.serv*[*]`:                           `module.app.terraform_data.server[*]`,
		`module.app.terraform_data.cache`:                   `terraform_data.cache`,
		`module.ap`:                                         `module.app`,
		`module.regoin`:                                     `module.region`,
		`module.region["uk"]`:                               `module.region["us"]`,
		`module.network`:                                    `module.region["eu"].module.network`,
		`module.region.module.network.aws_subnet.private`:   `module.region["eu"].module.network.aws_subnet.private`,
		`module.region[*].module.network.aws_subnet.privat`: `module.region[*].module.network.aws_subnet.private`,
		`terraform_data.web*`:                               ``,
		`aws_instance.cache`:                                ``,
		`module.monitoring`:                                 ``,
	} {
		if got := Nearest(patternFor(t, pattern), candidates); got != want {
			t.Errorf("%s: got %q, want %q", pattern, got, want)
		}
	}
}

func FuzzParsePattern(f *testing.F) {
	for _, seed := range []string{`a.b`, `module.a_*[*].data.*.b_s["\"*_"]`, `module.m[1]`, `a.b[`, `data`, "a.b # \"", `ephemeral.é*.x[0]`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		p, err := ParsePattern(text)
		// Terraform prints resource.data.x, whose type is a keyword, without its prefix.
		if err != nil || strings.Contains(text, "resource") {
			return
		}
		if again := patternFor(t, p.String()); again.String() != p.String() {
			t.Errorf("%q prints as %q, and that as %q", text, p, again)
		}
		if literal, ok := p.Literal(); ok && !strings.Contains(text, "*") {
			if stock, diags := addrs.ParseTargetStr(text); diags.HasErrors() || stock.Subject.String() != literal.String() {
				t.Errorf("%q is %s here, but to stock %v (%v)", text, literal, stock, diags.Err())
			}
		}
	})
}

func manyInstances(b *testing.B) []addrs.AbsResourceInstance {
	var texts []string
	for i := range 30_000 {
		texts = append(texts, fmt.Sprintf(`module.app[%d].terraform_data.server["host-%d"]`, i%30, i))
	}
	return instancesAt(b, texts...)
}

func BenchmarkNearest(b *testing.B) {
	candidates, p := manyInstances(b), patternFor(b, `terraform_data.server["hots-12345"]`)
	for b.Loop() {
		Nearest(p, candidates)
	}
}

func BenchmarkPatternSet(b *testing.B) {
	instances := manyInstances(b)
	var patterns []Pattern
	for _, addr := range instances[:1000] {
		patterns = append(patterns, PatternOf(addr))
	}
	for b.Loop() {
		set := NewPatternSet(patterns)
		for _, addr := range instances {
			set.Matching(addr)
		}
	}
}
