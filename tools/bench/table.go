package main

import (
	"fmt"
	"strings"
	"time"
)

// The tables are Markdown, printed a row at a time since a row can take minutes.

func heading(title string, columns ...string) {
	fmt.Printf("\n%s\n\n", title)
	row(columns...)
	fmt.Println("|" + strings.Repeat(strings.Repeat("-", cellWidth+2)+"|", len(columns)))
}

const cellWidth = 20

func row(cells ...string) {
	for _, cell := range cells {
		fmt.Printf("| %-*s ", cellWidth, cell)
	}
	fmt.Println("|")
}

func phaseHeading(title, first string, last ...string) {
	heading(title, append(append([]string{first}, phaseNames[:]...), last...)...)
}

func phaseRow(first string, cell func(phase int) string, last ...string) {
	cells := []string{first}
	for phase := range phaseCount {
		cells = append(cells, cell(phase))
	}
	row(append(cells, last...)...)
}

func cpuRow(name string, result costs) {
	phaseRow(name, func(phase int) string {
		if !result[phase].finished() {
			return "-"
		}
		return seconds(result[phase].cpu)
	})
}

func seconds(d time.Duration) string {
	if d < time.Second {
		return fmt.Sprintf("%.3f s", d.Seconds())
	}
	return fmt.Sprintf("%.1f s", d.Seconds())
}

func ratio(a, b time.Duration) float64 { return a.Seconds() / b.Seconds() }

// judge marks and counts a figure that is out of bounds.
func (b *bench) judge(figure string, ok bool) string {
	if ok {
		return figure
	}
	b.missed++
	return figure + " MISSED"
}

// atMost shows a time, and its ratio to base, which must not exceed bound.
func (b *bench) atMost(bound float64, got, base time.Duration) string {
	if got == 0 || base == 0 {
		return b.judge("unfinished", false)
	}
	return b.judge(fmt.Sprintf("%s (%.2fx)", seconds(got), ratio(got, base)), ratio(got, base) <= bound)
}

// wallAtMost is atMost for a wall time of any program. The bound holds for Strand alone.
func (b *bench) wallAtMost(bound float64, p program, got, base time.Duration) string {
	return b.judge(fmt.Sprintf("%s (%.2fx)", seconds(got), ratio(got, base)), p != b.strand || ratio(got, base) <= bound)
}

// memoryUnder shows a peak, which must stay under bound.
func (b *bench) memoryUnder(bound, peak int64) string {
	return b.judge(fmt.Sprintf("%.2f GB", float64(peak)/1e9), peak < bound)
}
