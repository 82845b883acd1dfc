package terraform

import "testing"

func TestInstanceTableGrowsWithReadersPlusWhatTheyRead(t *testing.T) {
	const n = 40
	linear := func(e *estate) {
		needs := 0
		for _, node := range e.plan.InstanceDeps.Nodes {
			needs += len(node.Needs)
		}
		if needs > n*n/2 {
			e.t.Errorf("the table has %d needs", needs)
		}
	}
	stories{"all instances of a module call": {{
		config: `
			module "c" { count = 40; source = "./c"; key = count.index; v = "" }
			resource "t" "b" { count = 40; in = join(",", module.c[*].r) }` + passThroughModule,
		fail: "+c[7].r", anySkips: true, check: func(e *estate) {
			if linear(e); objectsByName(e.state)["b[0]"] != nil {
				e.t.Error("b[0] did not wait for c[7].r")
			}
		},
	}}}.run(t)
}
