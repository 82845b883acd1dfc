package main

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"time"
)

// idiom is a way of writing that real configurations have, and that once cost Strand more than it should.
type idiom struct {
	// root and unit are the sources of the root module and of ./unit. N stands for the size.
	root, unit string
	// each, if not empty, is added to root once for each I from 1 to N. H stands for I - 1.
	each string
	// revised is set if the run to measure is a second one, with -var rev=2.
	revised bool
	// ownOnly is set if the peers refuse it, and quadratic if it is so in itself.
	ownOnly, quadratic bool
}

const (
	idiomA = `resource "terraform_data" "a" {
		for_each = local.keys
		input    = each.key
	}
	`
	idiomRev  = `variable "rev" { default = 1 }` + "\n"
	idiomUnit = `variable "in" {}
		resource "terraform_data" "this" { input = var.in }
		output "id" { value = terraform_data.this.id }`
	idiomWholeMap = idiomA + `module "b" {
		source   = "./unit"
		for_each = local.keys
		name     = each.key
		all      = terraform_data.a
	}`
	idiomPicker = `variable "name" {}
		resource "terraform_data" "this" { input = var.all[var.name].id }
		`
)

var idioms = map[string]idiom{
	"early_document": {root: `
		resource "terraform_data" "slow" {
			provisioner "local-exec" { command = "sleep 3" }
		}
		resource "terraform_data" "bucket" {}
		locals {
			both = {
				slow     = terraform_data.slow.id
				document = jsonencode([for k in local.keys : [for n in range(10) : { name = "${k}-${n}", path = "${terraform_data.bucket.id}/${k}/${n}" }]])
			}
		}
		resource "terraform_data" "first" { input = md5(local.both.document) }
		resource "terraform_data" "second" { input = [md5(local.both.document), terraform_data.first.id] }
		resource "terraform_data" "third" { input = [md5(local.both.document), terraform_data.second.id] }`},
	"big_document": {root: `
		resource "terraform_data" "bucket" {}
		locals {
			rules = flatten([for k in local.keys : concat([{ name = k, allow = false }], [
				for n in range(20) : merge({ allow = true }, { name = "${k}-${n}", path = "${terraform_data.bucket.id}/${k}/${n}" }) if n % 7 > 0
			])])
		}
		resource "terraform_data" "document" { input = md5(jsonencode(local.rules)) }`},
	"big_settings": {root: `
		locals { settings = { for k in local.keys : k => { for n in range(10) : "option${n}" => "${k}-${n}" } } }
		module "b" {
			source   = "./unit"
			for_each = local.keys
			name     = each.key
			settings = local.settings
		}`, unit: `
		variable "name" {}
		variable "settings" { type = map(map(string)) }
		locals { context = { name = var.name, settings = var.settings } }
		resource "terraform_data" "this" { input = local.context.settings[var.name].option0 }`},
	"distinct_rules": {root: `
		resource "terraform_data" "group" {
			count = 2
			input = count.index
		}
		locals { rules = distinct(flatten([for k in local.keys : [for g in terraform_data.group : { group = g.input, name = k }]])) }
		resource "terraform_data" "firewall" { input = md5(jsonencode(local.rules)) }`},
	"labels": {root: `
		module "b" {
			source   = "./unit"
			for_each = local.keys
			tags     = merge({ for n in range(30) : "Tag${n}" => "Value${n}" }, { Label = each.key })
		}`, unit: `
		variable "tags" { type = map(string) }
		locals {
			lower = { for k, v in var.tags : lower(k) => lower(v) }
			set   = { for k, v in local.lower : k => v if v != "" }
			pairs = [for k in keys(local.set) : merge({ key = k }, { value = local.set[k] })]
		}
		resource "terraform_data" "this" { input = md5(jsonencode(local.pairs)) }`},
	"module_fanin": {unit: idiomUnit, root: `
		module "a" {
			source = "./unit"
			count  = N
			in     = count.index
		}
		locals { all = md5(join(",", module.a[*].id)) }
		resource "terraform_data" "b" {
			count = N
			input = local.all
		}`},
	"whole_map_typed": {root: idiomWholeMap, unit: idiomPicker + `variable "all" { type = map(object({ id = string })) }`},
	"whole_map_any":   {root: idiomWholeMap, unit: idiomPicker + `variable "all" { type = any }`},
	"outputs":         {root: idiomA, each: `output "oI" { value = terraform_data.a["kH"].id }`},
	"triggered_whole": {revised: true, root: idiomRev + strings.Replace(idiomA, "each.key", "var.rev", 1) + `
		resource "terraform_data" "b" {
			for_each = local.keys
			lifecycle { replace_triggered_by = [terraform_data.a] }
		}`},
	"cascade_fanin": {revised: true, ownOnly: true, root: idiomRev + `
		resource "terraform_data" "a" {
			for_each         = local.keys
			triggers_replace = var.rev
			lifecycle { replace_dependents = all }
		}
		locals { all = md5(join(",", values(terraform_data.a)[*].id)) }
		resource "terraform_data" "b" {
			for_each = local.keys
			input    = local.all
		}`},
	"deep": {quadratic: true, unit: idiomUnit, root: "module \"m0\" {\nsource = \"./unit\"\nin = 0\n}", each: "module \"mI\" {\nsource = \"./unit\"\nin = module.mH.id\n}"},
	"deep_locals": {each: "locals { lI = lower(local.lH) }", root: `
		resource "terraform_data" "a" {}
		locals { l0 = terraform_data.a.id }
		resource "terraform_data" "b" {
			for_each = local.keys
			input    = local.lN
		}`},
	"conditions": {root: idiomA + `
		resource "terraform_data" "b" {
			for_each = local.keys
			input    = terraform_data.a[each.key].id
			lifecycle {
				precondition {
					condition     = alltrue([for a in terraform_data.a : a.output != ""])
					error_message = "One has no name."
				}
			}
		}`},
	"imports": {root: `
		locals { found = { for k in local.keys : k => { id = "id-${k}", name = k } } }
		resource "terraform_data" "a" { for_each = local.keys }
		import {
			for_each = local.keys
			to       = terraform_data.a[each.key]
			id       = lookup(local.found, each.key, null).id
		}`},
}

func (i idiom) workload(n int) workload {
	var src strings.Builder
	src.WriteString(keys(n) + strings.ReplaceAll(i.root, "N", fmt.Sprint(n)) + "\n")
	for k := 1; k <= n && i.each != ""; k++ {
		src.WriteString(strings.NewReplacer("I", fmt.Sprint(k), "H", fmt.Sprint(k-1)).Replace(i.each) + "\n")
	}
	w := single(src.String())
	w.files["unit/main.tf"] = i.unit
	return w
}

// planAndApply returns the costs of the first two phases.
func (b *bench) planAndApply(p program, i idiom, n int) (result costs, err error) {
	dir, err := b.newWorkdir(p, i.workload(n))
	defer func() { err = errors.Join(err, os.RemoveAll(dir.path)) }()
	plan := []string{"plan", "-out=plan"}
	if i.revised && err == nil {
		_, err = dir.run(b.ctx, 0, "apply", "-auto-approve")
		plan = append(plan, "-var=rev=2")
	}
	for phase, args := range [][]string{planPhase: plan, applyPhase: {"apply", "plan"}} {
		if err == nil {
			result[phase], err = dir.run(b.ctx, 0, args...)
		}
	}
	return result, err
}

// contender is a program with a size.
type contender struct {
	program
	n int
}

// compare returns the costs of an idiom for each contender. Where one run comes close to a bound,
// noise could decide, so they take turns and each figure is the median of several.
func (b *bench) compare(i idiom, isClose func([]costs) bool, contenders ...contender) ([]costs, error) {
	const closeRounds = 9
	runs, medians := make([][]costs, len(contenders)), make([]costs, len(contenders))
	for round, rounds := 0, 1; round < rounds; round++ {
		for k, c := range contenders {
			result, err := b.planAndApply(c.program, i, c.n)
			if err != nil {
				return nil, err
			}
			runs[k] = append(runs[k], result)
			for phase := range result {
				medians[k][phase] = cost{cpu: medianCPU(runs[k], phase), memory: median(runs[k], func(run costs) int64 { return run[phase].memory })}
			}
		}
		if round == 0 && isClose(medians) {
			rounds = closeRounds
		}
	}
	return medians, nil
}

func (b *bench) idioms() error {
	const n, factor, cpuBound, memoryBound, growthBound, closeTo = 300, 4, 1.1, 1.25, 5, 0.8
	heading(fmt.Sprintf("Strand at N = %d: CPU time at most %g times, and memory %g times, that of the better peer. At N = %d, at most %d times its own CPU time.",
		n, cpuBound, memoryBound, factor*n, growthBound), "", "plan", "apply", "memory", "larger")
	best := func(all []costs, phase int) time.Duration { return min(all[1][phase].cpu, all[2][phase].cpu) }
	both := func(c costs) time.Duration { return c[planPhase].cpu + c[applyPhase].cpu }
	for _, name := range slices.Sorted(maps.Keys(idioms)) {
		i, cells := idioms[name], []string{name, "", "", "", ""}
		if !i.ownOnly && b.limit > 0 {
			all, err := b.compare(i, func(all []costs) bool {
				return max(ratio(all[0][planPhase].cpu, best(all, planPhase)), ratio(all[0][applyPhase].cpu, best(all, applyPhase))) > closeTo*cpuBound
			}, contender{b.strand, n}, contender{b.stock, n}, contender{b.opentofu, n})
			if err != nil {
				return fmt.Errorf("%s: %w", name, err)
			}
			for _, phase := range []int{planPhase, applyPhase} {
				cells[1+phase] = b.atMost(cpuBound, all[0][phase].cpu, best(all, phase))
			}
			memory := float64(all[0].peak()) / float64(min(all[1].peak(), all[2].peak()))
			cells[3] = b.judge(fmt.Sprintf("%.2fx", memory), memory <= memoryBound)
		}
		if !i.quadratic {
			all, err := b.compare(i, func(all []costs) bool { return ratio(both(all[1]), both(all[0])) > 0.9*growthBound }, contender{b.strand, n}, contender{b.strand, factor * n})
			if err != nil {
				return fmt.Errorf("%s: %w", name, err)
			}
			cells[4] = b.atMost(growthBound, both(all[1]), both(all[0]))
		}
		row(cells...)
	}
	return nil
}
