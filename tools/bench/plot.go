package main

import (
	"fmt"
	"math"
	"os"
	"strconv"
	"strings"
)

type point struct{ n, seconds float64 }

type series struct {
	name   string
	points []point
}

func (b *bench) plot() error {
	programs := []program{b.strand}
	if b.limit > 0 {
		programs = append(programs, b.peers()...)
	}
	heading("CPU time of chain, all four commands together, as plotted in "+b.svg+".", "", "N", "time")
	var all []series
	for _, p := range programs {
		line := series{name: p.name}
		limit := b.limit
		if p == b.strand {
			limit = patience
		}
		for _, n := range []int{10, 30, 100, 300, 1000, 3000, 10000} {
			if n > b.large {
				break
			}
			result, err := b.measure(p, "chain", n, limit)
			if err != nil {
				return err
			}
			if result.total() == 0 {
				break
			}
			row(p.name, strconv.Itoa(n), seconds(result.total()))
			line.points = append(line.points, point{float64(n), result.total().Seconds()})
		}
		all = append(all, line)
	}
	return os.WriteFile(b.svg, []byte(drawSVG(all)), 0o644)
}

// drawSVG plots seconds from 0.1 to 1,000 against N from 10 to 10,000, on logarithmic axes.
func drawSVG(all []series) string {
	const left, right, top, bottom = 70, 560, 40, 340
	x := func(n float64) float64 { return left + (math.Log10(n)-1)/3*(right-left) }
	y := func(seconds float64) float64 { return bottom - (math.Log10(seconds)+1)/4*(bottom-top) }

	svg := []string{`<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 640 390" font-family="sans-serif" font-size="13">`,
		`<rect width="640" height="390" fill="white"/>`}
	text := func(x, y float64, anchor, colour, content string) {
		svg = append(svg, fmt.Sprintf(`<text x="%.0f" y="%.0f" text-anchor="%s" fill="%s">%s</text>`, x, y, anchor, colour, content))
	}
	text(left, 22, "start", "black", "CPU seconds to plan, apply, plan again and destroy three chained resources")
	text((left+right)/2, 380, "middle", "black", "N, instances of each resource")
	for _, n := range []float64{10, 100, 1000, 10000} {
		svg = append(svg, fmt.Sprintf(`<path d="M%.0f %dV%d" stroke="#ddd"/>`, x(n), top, bottom))
		text(x(n), bottom+18, "middle", "black", fmt.Sprint(n))
	}
	for _, seconds := range []float64{0.1, 1, 10, 100, 1000} {
		svg = append(svg, fmt.Sprintf(`<path d="M%d %.0fH%d" stroke="#ddd"/>`, left, y(seconds), right))
		text(left-8, y(seconds)+4, "end", "black", fmt.Sprint(seconds))
	}
	for i, line := range all {
		colour := []string{"#0072b2", "#d55e00", "#009e73"}[i]
		var points []string
		for _, p := range line.points {
			points = append(points, fmt.Sprintf("%.1f,%.1f", x(p.n), y(p.seconds)))
			svg = append(svg, fmt.Sprintf(`<circle cx="%.1f" cy="%.1f" r="3" fill="%s"/>`, x(p.n), y(p.seconds), colour))
		}
		svg = append(svg, fmt.Sprintf(`<polyline points="%s" fill="none" stroke="%s" stroke-width="2"/>`, strings.Join(points, " "), colour))
		text(left+12, float64(top+20+18*i), "start", colour, line.name)
	}
	return strings.Join(svg, "\n") + "\n</svg>\n"
}
