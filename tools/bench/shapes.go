package main

import (
	"fmt"
	"strings"
	"time"

	"strand/tools/ledger"
)

// workload is a configuration, and how to run it.
type workload struct {
	files map[string]string
	args  []string // for each plan and for the destroy
	fails bool     // the apply must fail
}

// The stragglers sleep for slow on one key in each stage, a different one each
// time, and for fast on the others.
const (
	slow         = 4 * time.Second
	fast         = 200 * time.Millisecond
	criticalPath = slow + 2*fast
)

// shapes makes workloads with n instances in each stage.
var shapes = map[string]func(n int) workload{
	"counted": func(n int) workload {
		return single(stages(func(name, _ string) string { return counted(name, n, `"k${count.index}"`) }))
	},
	"chain": func(n int) workload { return chain(n, nil) },
	"locals": func(n int) workload {
		return single(keys(n) + stages(func(name, previous string) string {
			if previous == "" {
				return keyed(name, "each.key", "")
			}
			return fmt.Sprintf("locals {\n  %s_ids = { for k, v in terraform_data.%[1]s : k => v.id }\n}\n", previous) +
				keyed(name, "local."+previous+"_ids[each.key]", "")
		}))
	},
	"splat": func(n int) workload {
		return single(stages(func(name, previous string) string {
			return counted(name, n, reading(previous, "count.index", "element(terraform_data.%s[*].id, count.index)"))
		}))
	},
	"modules": func(n int) workload {
		const call = "module %q {\n  source = \"./unit\"\n  for_each = local.keys\n  in = %s\n}\n"
		w := single(keys(n) + fmt.Sprintf(call, "a", "each.key") + fmt.Sprintf(call, "b", "module.a[each.key].out"))
		w.files["unit/main.tf"] = `
			variable "in" {}
			resource "terraform_data" "this" { input = var.in }
			output "out" { value = terraform_data.this.id }`
		return w
	},
	// line has one stage, in which each instance reads the one before.
	"line": func(n int) workload {
		return single(counted("a", n, `count.index == 0 ? "" : terraform_data.a[count.index - 1].id`))
	},
	"fanin": func(n int) workload {
		return single(keys(n) + keyed("a", "each.key", "") + keyed("b", `length(join(",", values(terraform_data.a)[*].id))`, ""))
	},
	"failing": func(n int) workload {
		w := chain(n, map[string]string{"a": `
			lifecycle {
				postcondition {
					condition     = self.id == "" || trimprefix(each.key, "k") % 2 == 0
					error_message = "Odd keys fail once they exist."
				}
			}`})
		w.fails = true
		return w
	},
	"targets": func(n int) workload {
		w := chain(n, nil)
		for i := range min(n, 1000) {
			w.args = append(w.args, fmt.Sprintf(`-target=terraform_data.c["k%d"]`, i))
		}
		return w
	},
	"stragglers": func(n int) workload {
		sleeper := func(key string) string {
			return fmt.Sprintf(`provisioner "local-exec" { command = "sleep ${each.key == %q ? %g : %g}" }`, key, slow.Seconds(), fast.Seconds())
		}
		return chain(n, map[string]string{"a": sleeper("k0"), "b": sleeper("k1"), "c": sleeper("k2")})
	},
	// slow_destroys is replaced, from its first stage on, by -var rev=2.
	"slow_destroys": func(n int) workload {
		stage := 0
		return single(keys(n) + `variable "rev" { default = 1 }` + "\n" + stages(func(name, previous string) string {
			stage++
			return keyed(name, "null", fmt.Sprintf(`triggers_replace = %s
				provisioner "local-exec" {
					when    = destroy
					command = "sleep ${each.key == "k%d" ? %g : %g}"
				}`, reading(previous, "var.rev", "terraform_data.%s[each.key].id"), stage, slow.Seconds(), fast.Seconds()))
		}))
	},
}

// rollWorkload is chain, with each instance of a rolling alone. -var rev=2 replaces all.
func rollWorkload(n int) workload {
	w := chain(n, map[string]string{
		"a": "triggers_replace = var.rev\nlifecycle { max_parallel = 1 }",
		"b": "triggers_replace = terraform_data.a[each.key].id",
	})
	w.files["rev.tf"] = `variable "rev" { default = 1 }`
	return w
}

// ledgerWorkload has n independent objects, each of which takes 100 ms to create.
func ledgerWorkload(n int) workload {
	return single(fmt.Sprintf(`
		terraform {
			required_providers {
				ledger = { source = %q }
			}
		}
		provider "ledger" {
			file  = %q
			delay = "100ms"
		}
		resource "ledger_object" "a" { count = %d }`, ledger.Source, ledgerFile, n))
}

const ledgerFile = "ledger.txt"

func single(src string) workload { return workload{files: map[string]string{"main.tf": src}} }

func chain(n int, extra map[string]string) workload {
	return single(keys(n) + stages(func(name, previous string) string {
		return keyed(name, reading(previous, "each.key", "terraform_data.%s[each.key].id"), extra[name])
	}))
}

// stages joins the source of stages a, b and c.
func stages(stage func(name, previous string) string) string {
	return strings.Join([]string{stage("a", ""), stage("b", "a"), stage("c", "b")}, "")
}

func reading(previous, first, format string) string {
	if previous == "" {
		return first
	}
	return fmt.Sprintf(format, previous)
}

// keys nests two ranges because one stops at 1,024 elements.
func keys(n int) string {
	return fmt.Sprintf(`locals {
		keys = toset(flatten([for from in range(0, %d, 1000) : [for i in range(from, min(%[1]d, from + 1000)) : "k${i}"]]))
	}
`, n)
}

func keyed(name, input, extra string) string {
	return fmt.Sprintf("resource \"terraform_data\" %q {\n  for_each = local.keys\n  input = %s\n%s\n}\n", name, input, extra)
}

func counted(name string, n int, input string) string {
	return fmt.Sprintf("resource \"terraform_data\" %q {\n  count = %d\n  input = %s\n}\n", name, n, input)
}
