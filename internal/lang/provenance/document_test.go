package provenance

import "testing"

func TestDocuments(t *testing.T) {
	const rules = `flatten([for i in range(3) : concat([{ n = i }], [for j in range(3) : merge({ on = true }, { to = "${t.a[0].id}/${j}" }) if j > 1])])`
	table{
		{rules, "a[0]"},
		{rules + `[0]`, ""},
		{rules + `[1].to`, "a[0]"},
		{`jsondecode(jsonencode([for i in range(2) : t.a[0].id]))[0]`, "a[0]"},
		{`jsondecode(jsonencode([for i in range(2) : [i, t.a[0].id]]))[0]`, "a[0]?"},

		// The first turn does not speak for the others, or for the whole.
		{`[for i in range(2) : t.a[i].id]`, "a[0] a[1]"},
		{`[for i in range(2) : [t.b[0].id, i > 0 ? t.a[0].id : ""]]`, "a[0] b[0]"},
		{`[for i in range(2) : [for j in range(i) : t.a[0].id]]`, "a[0]"},
		{`[for i in range(0) : t.a[0].id]`, ""},
		{`[for i in range(2) : t.a[0].id if i > 1]`, ""},
		{`[for i in range(2) : t.a[0].id if i > t.b[0].n]`, "a[0] b[0]<"},
		{`[for i in range(2) : merge({ to = t.a[0].id }, { to = t.a[1].id })]`, "a[1]"},
		{`[for i in range(2) : { to = t.a[0].id, to = t.a[1].id }]`, "a[1]"},
	}.run(t)

	v := newWorld(plannedObjects(), nil).analyzer.Expr(parse(rules), nil)
	if v.All(); v.tree.build == nil {
		t.Error("the tree of a document was built, though no part is picked")
	}
}
