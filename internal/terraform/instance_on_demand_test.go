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

// A question with no pick is written for its order, also where nothing else expands what it asks about.
func TestInstanceTargetTakesWhatAQuestionIsAbout(t *testing.T) {
	for argument, planned := range map[string]string{
		"in = length(module.m[*].id)":                      "+m[0].r +m[1].r +b",
		"in = module.m[*].id == []":                        "+m[0].r +m[1].r +b",
		"in = length([module.m[1].id, t.a.id])":            "+a +m[1].r +b",
		"in = [module.m[0].id, length(module.m[*].id)]":    "+m[0].r +b",
		"in = [module.m[0].other, length(module.m[*].id)]": "+m[0].o +m[0].r +m[1].r +b",
		"count = length(module.m[*].id)":                   "+m[0].r +m[1].r +b[0] +b[1]",
	} {
		stories{argument: {{
			config: `
				module "m" { count = 2; source = "./m" }
				resource "t" "a" {}
				resource "t" "b" { ` + argument + ` }
				-- m/main.tf --
				resource "t" "r" {}
				resource "t" "o" {}
				output "id" { value = t.r.id }
				output "other" { value = t.o.id }`,
			target: "t.b", planned: planned, planOnly: true,
		}}}.run(t)
	}
}

func TestInstanceKeysOfCallsThatMentionEachOther(t *testing.T) {
	stories{
		"in a branch that is not taken": {{
			config: `
				module "a" { for_each = { x = false ? module.off[0].id : "none" }; source = "./m"; v = each.value }
				module "off" { count = 0 * length(module.a); source = "./m"; v = "" }
				-- m/main.tf --
				variable "v" {}
				resource "t" "r" { in = var.v }
				output "id" { value = t.r.id }`,
			did: "+m.r",
		}},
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

// In each stage the read of x ends only once that of y in the last stage has, which stock would never start.
func TestInstanceReadsWaitOnlyForTheirOwn(t *testing.T) {
	const first = `data "t" "a" { for_each = local.keys }` + "\n"
	for name, config := range map[string]string{
		"directly": first + `data "t" "last" { for_each = local.keys; in = data.t.a[each.key].id }`,
		"through a local and a resource": first + `
			locals { ids = { for k, v in data.t.a : k => v.id } }
			resource "t" "b" { for_each = local.keys; in = local.ids[each.key] }
			data "t" "last" { for_each = local.keys; in = t.b[each.key].in }`,
		"beside another": first + `
			data "t" "b" { for_each = local.keys }
			data "t" "last" { for_each = local.keys; in = [data.t.a[each.key].id, data.t.b[each.key].id] }`,
		"through a module": first + `
			module "m" { for_each = local.keys; source = "./m"; key = each.key; v = data.t.a[each.key].id }
			data "t" "last" { for_each = local.keys; in = module.m[each.key].id }
			-- m/main.tf --
			variable "key" {}
			variable "v" {}
			data "t" "d" { in = var.v }
			output "id" { value = data.t.d.id }`,
	} {
		t.Run(name, func(t *testing.T) {
			e := newEstate(t, false)
			e.play(runStep{config: config})
			e.cloud.begin(nil, func(call string) {
				if call == "<data.a[x]" {
					e.cloud.await("<data.last[y]")
				}
			})
			_, diags := e.context(runStep{}).Plan(e.config, e.state, e.planOpts(runStep{}))
			if diags.HasErrors() || len(e.cloud.complaints) > 0 {
				t.Fatal(diags.Err(), e.cloud.complaints)
			}
		})
	}
}
