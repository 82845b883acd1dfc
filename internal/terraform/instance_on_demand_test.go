package terraform

import "testing"

func TestInstanceTargetCallsOnlyWhatItNeeds(t *testing.T) {
	stories{
		"a pick behind a block that is switched off answers a count": {
			{
				config: twoOfA + `
					resource "t" "off" { count = 0 * length(t.a) }
					resource "t" "b" { count = length(t.a); in = try(t.off[0].id, t.a[count.index].id) }
					resource "t" "c" { in = t.b[1].id }`,
				target: "t.c", did: "+a[1] +b[1] +c", uncalled: "a[0] b[0]",
			},
		},
		"so does a pick in an argument that the target does not read": {
			{
				config: twoOfA + `module "c" { count = length(t.a); source = "./c"; key = count.index; v = t.a[count.index].id }` + passThroughModule,
				target: "module.c[1].t.s", did: "+c[1].s", uncalled: "a[0] a[1]",
			},
		},
	}.run(t)
}

func TestInstanceListsOfStockFormNoLoop(t *testing.T) {
	lists := func(a, b string) func(*estate) {
		return func(e *estate) {
			for name, want := range map[string]string{"a[0]": a, "b": b} {
				var got []string
				for _, block := range e.object(name).Dependencies {
					got = append(got, shortAddr(block.String()))
				}
				e.expectWords("the list of "+name, got, want)
			}
		}
	}
	before := runStep{config: `
		resource "t" "a" { count = 2; depends_on = [t.b] }
		resource "t" "b" {}`}
	const turned = `
		resource "t" "a" { count = 2 }
		resource "t" "b" { depends_on = [t.a[1]] }`
	stories{
		"an excluded object keeps its list": {
			before,
			{config: turned, exclude: "t.a[0]", held: "a[0]", records: map[string]string{"b": "a[1]"}, check: lists("b", nothing)},
			{check: lists(nothing, "a")},
		},
		"a refresh adds to the old lists": {before, {config: turned, refreshOnly: true, check: lists("b", nothing)}},
	}.run(t)
}
