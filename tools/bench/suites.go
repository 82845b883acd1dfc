package main

import (
	"cmp"
	"fmt"
	"slices"
	"time"
)

var (
	floorShapes   = []string{"chain", "locals", "splat", "modules"}
	scalingShapes = slices.Concat([]string{"counted"}, floorShapes, []string{"failing", "targets", "line"})
)

func (b *bench) peers() []program { return []program{b.stock, b.opentofu} }

func (b *bench) floor() error {
	const bound = 2
	phaseHeading(fmt.Sprintf("CPU time at N = %d, at most %d times the floor (OpenTofu on counted).", b.n, bound), "")
	floor, err := b.measure(b.opentofu, "counted", b.n, patience)
	if err != nil {
		return err
	}
	cpuRow("floor", floor)
	for _, shape := range b.shapes {
		if !slices.Contains(floorShapes, shape) {
			continue
		}
		own, err := b.measure(b.strand, shape, b.n, patience)
		if err != nil {
			return err
		}
		phaseRow(shape+", Strand", func(phase int) string { return b.atMost(bound, own[phase].cpu, floor[phase].cpu) })
	}
	return nil
}

func (b *bench) scaling() error {
	const maxMemory = 2e9
	bound := 1.5 * float64(b.large) / float64(b.n)
	phaseHeading(fmt.Sprintf("Strand's CPU time at N = %d, at most %g times that at N = %d, in under 2 GB.", b.large, bound, b.n), "", "peak memory")
	for _, shape := range b.shapes {
		base, err := b.measure(b.strand, shape, b.n, patience)
		if err != nil {
			return err
		}
		large, err := b.measure(b.strand, shape, b.large, patience)
		if err != nil {
			return err
		}
		phaseRow(shape, func(phase int) string { return b.atMost(bound, large[phase].cpu, base[phase].cpu) }, b.memoryUnder(maxMemory, large.peak()))
	}
	return nil
}

func (b *bench) huge() error {
	const maxMemory, bound = 4e9, 4.5
	n := (10*b.large + 2) / 3
	phaseHeading(fmt.Sprintf("Strand's CPU time for %d instances, at most %g times that for %d, in under 4 GB.", 3*n, bound, 3*b.large), "", "peak memory")
	base, err := b.measure(b.strand, "chain", b.large, patience)
	if err != nil {
		return err
	}
	huge, err := b.measure(b.strand, "chain", n, patience)
	if err != nil {
		return err
	}
	// That takes minutes, in which the machine's speed can change. So the smaller size runs on both sides of it.
	after, err := b.runOnce(b.strand, shapes["chain"](b.large), patience)
	if err != nil {
		return err
	}
	phaseRow("chain", func(phase int) string { return b.atMost(bound, huge[phase].cpu, (base[phase].cpu+after[phase].cpu)/2) }, b.memoryUnder(maxMemory, huge.peak()))
	return nil
}

func (b *bench) target() error {
	const bound, rounds = 3, 5
	heading(fmt.Sprintf("CPU time among %d instances: a plan that targets one chain at most %d times state list. Medians of %d runs.", 3*b.large, bound, rounds), "state list", "plan -target")
	dir, err := b.newWorkdir(b.strand, shapes["chain"](b.large))
	if err != nil {
		return err
	}
	if _, err := dir.run(b.ctx, 0, "apply", "-auto-approve"); err != nil {
		return err
	}
	runs := make([]costs, rounds)
	for round := range runs {
		for i, args := range [][]string{{"state", "list"}, {"plan", `-target=terraform_data.c["k0"]`}} {
			if runs[round][i], err = dir.run(b.ctx, 0, args...); err != nil {
				return err
			}
		}
	}
	row(seconds(medianCPU(runs, 0)), b.atMost(bound, medianCPU(runs, 1), medianCPU(runs, 0)))
	return nil
}

func (b *bench) fanin() error {
	const n, bound = 300, 5
	phaseHeading(fmt.Sprintf("CPU time of fanin at N = %d: Strand at least %d times faster than the faster peer.", n, bound), "")
	var results []costs
	for _, p := range append(b.peers(), b.strand) {
		result, err := b.measure(p, "fanin", n, patience)
		if err != nil {
			return err
		}
		cpuRow(p.name, result)
		results = append(results, result)
	}
	phaseRow("times faster", func(phase int) string {
		gain := ratio(min(results[0][phase].cpu, results[1][phase].cpu), results[2][phase].cpu)
		return b.judge(fmt.Sprintf("%.1f", gain), gain >= bound && results[2][phase].finished())
	})
	return nil
}

func (b *bench) small() error {
	const n, rounds, bound = 10, 21, 1.1
	unpatched, err := b.unpatchedProgram()
	if err != nil {
		return err
	}
	phaseHeading(fmt.Sprintf("Strand's CPU time for %d instances, at most %g times that of unpatched upstream. Medians of %d runs.", 3*n, bound, rounds), "")
	for _, shape := range []string{"counted", "chain"} {
		var own, base []costs
		for range rounds {
			// Taking turns exposes both to the same noise.
			ownRun, err := b.runOnce(b.strand, shapes[shape](n), patience)
			if err != nil {
				return err
			}
			baseRun, err := b.runOnce(unpatched, shapes[shape](n), patience)
			if err != nil {
				return err
			}
			own, base = append(own, ownRun), append(base, baseRun)
		}
		phaseRow(shape, func(phase int) string { return b.atMost(bound, medianCPU(own, phase), medianCPU(base, phase)) })
	}
	return nil
}

func medianCPU(runs []costs, phase int) time.Duration {
	return median(runs, func(run costs) time.Duration { return run[phase].cpu })
}

func median[T cmp.Ordered](runs []costs, figure func(costs) T) T {
	var figures []T
	for _, run := range runs {
		figures = append(figures, figure(run))
	}
	slices.Sort(figures)
	return figures[len(figures)/2]
}

func (b *bench) stragglers() error {
	// With fewer keys than the default parallelism, only dependencies make an instance wait.
	const n, bound = 8, 1.15
	heading(fmt.Sprintf("Wall time of stragglers and slow_destroys at N = %d: Strand at most %g times the critical path, %v.", n, bound, criticalPath), "", "create", "replace", "destroy")
	for _, p := range []program{b.stock, b.strand} {
		result, err := b.measure(p, "stragglers", n, patience)
		if err != nil {
			return err
		}
		destroys, err := b.createReplaceDestroy(p, shapes["slow_destroys"](n))
		if err != nil {
			return err
		}
		cells := []string{p.name}
		for _, wall := range []time.Duration{result[applyPhase].wall, destroys[1].wall, destroys[2].wall} {
			cells = append(cells, b.wallAtMost(bound, p, wall, criticalPath))
		}
		row(cells...)
	}
	return nil
}

// createReplaceDestroy runs a workload that -var rev=2 replaces.
func (b *bench) createReplaceDestroy(p program, w workload) (runs []cost, err error) {
	dir, err := b.newWorkdir(p, w)
	if err != nil {
		return nil, err
	}
	for _, args := range [][]string{{"apply"}, {"apply", "-var=rev=2"}, {"destroy", "-var=rev=2"}} {
		cost, err := dir.run(b.ctx, 0, append(args, "-auto-approve")...)
		if err != nil {
			return nil, err
		}
		runs = append(runs, cost)
	}
	return runs, nil
}

func (b *bench) roll() error {
	const factor, bound = 4, 1.5 * 4
	small := max(b.n/factor, 1)
	heading(fmt.Sprintf("CPU time of a roll, one instance at a time: at N = %d at most %g times that at N = %d.", b.n, bound, small), "N", "create", "replace", "destroy")
	var base []time.Duration
	for _, n := range []int{small, b.n} {
		times, err := b.createReplaceDestroy(b.strand, rollWorkload(n))
		if err != nil {
			return err
		}
		cells := []string{fmt.Sprint(n)}
		for i, phase := range times {
			if n == b.n && len(base) > i {
				cells = append(cells, b.atMost(bound, phase.cpu, base[i]))
			} else {
				cells, base = append(cells, seconds(phase.cpu)), append(base, phase.cpu)
			}
		}
		row(cells...)
	}
	return nil
}
