package main

import (
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"strand/tools/ledger"
)

// slowReads is stragglers for data sources, which the provider "local" reads by running a command.
func slowReads(n int) workload {
	stage := 0
	return single(keys(n) + stages(func(name, previous string) string {
		stage++
		return fmt.Sprintf(`data "local_command" %q {
			for_each  = local.keys
			command   = "sh"
			arguments = ["-c", "sleep ${each.key == "k%d" ? %g : %g}; printf ${%s}"]
		}
		`, name, stage, slow.Seconds(), fast.Seconds(), reading(previous, "each.key", "data.local_command.%s[each.key].stdout"))
	}))
}

// The workload slowRefreshes has so many objects, each of which takes so long to read.
const (
	refreshed   = 500
	refreshTime = 100 * time.Millisecond
)

// slowRefreshes is a chain of 50 blocks of uneven sizes, every other one in a module.
func slowRefreshes() workload {
	required := fmt.Sprintf("terraform {\nrequired_providers {\nledger = { source = %q }\n}\n}\n", ledger.Source)
	var src strings.Builder
	fmt.Fprintf(&src, "%sprovider \"ledger\" {\nfile = %q\nread_delay = %q\n}\n", required, ledgerFile, refreshTime)
	previous := `"start"`
	for i := range 50 {
		size := []int{1, 2, 31, 3, 13}[i%5]
		if i%2 == 0 {
			fmt.Fprintf(&src, "resource \"ledger_object\" \"r%d\" {\ncount = %d\ninput = %s\n}\n", i, size, previous)
			previous = fmt.Sprintf("ledger_object.r%d[0].id", i)
		} else {
			fmt.Fprintf(&src, "module \"m%d\" {\nsource = \"./unit\"\nsize = %d\nin = %s\n}\n", i, size, previous)
			previous = fmt.Sprintf("module.m%d.id", i)
		}
	}
	w := single(src.String())
	w.files["unit/main.tf"] = required + `
		variable "size" {}
		variable "in" {}
		resource "ledger_object" "this" {
			count = var.size
			input = var.in
		}
		output "id" { value = ledger_object.this[0].id }`
	return w
}

func (b *bench) reads() error {
	const n, bound = 8, 1.15
	shortest := refreshed * refreshTime / parallelism
	plugins, err := b.ledgerPlugins()
	if err != nil {
		return err
	}
	heading(fmt.Sprintf("Wall time of a plan: Strand at most %g times the critical path of slow_reads, %v, and the time that the reads of slow_refreshes fill, %v.", bound, criticalPath, shortest),
		"", "slow_reads", "slow_refreshes")
	for _, p := range []program{b.stock, b.strand} {
		cells := []string{p.name}
		for i, w := range []workload{slowReads(n), slowRefreshes()} {
			dir, err := b.newWorkdir(p, w, "-plugin-dir="+plugins, "-plugin-dir="+filepath.Join(b.tools, "plugins"))
			if err == nil && i == 1 {
				_, err = dir.run(b.ctx, 0, "apply", "-auto-approve")
			}
			if err != nil {
				return err
			}
			plan, err := dir.run(b.ctx, 0, "plan")
			if err != nil {
				return err
			}
			cells = append(cells, b.wallAtMost(bound, p, plan.wall, []time.Duration{criticalPath, shortest}[i]))
		}
		row(cells...)
	}
	return nil
}

// ledgerPlugins builds the provider "ledger", and returns its folder for -plugin-dir.
func (b *bench) ledgerPlugins() (string, error) {
	plugins := filepath.Join(b.scratch, "plugins")
	return plugins, ledger.Install("tree", plugins)
}
