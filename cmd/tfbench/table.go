package main

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/tfrepl/tfrepl/display/grid"
)

// printHeader begins a Markdown table.
func (b *bench) printHeader(titles ...string) {
	_, _ = fmt.Fprint(b.out, grid.MarkdownHeading(titles...))
}

func (b *bench) printRow(cells ...string) {
	_, _ = fmt.Fprint(b.out, grid.MarkdownRow(cells...))
}

func median(samples []float64) float64 {
	sorted := slices.Sorted(slices.Values(samples))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

// figure rounds to three digits, which is more than repeats from run to run.
func figure(x float64) string {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(x, 'g', 3, 64), 64)
	return strconv.FormatFloat(rounded, 'f', -1, 64)
}

func formatSeconds(s float64) string {
	switch {
	case s >= 1:
		return figure(s) + " s"
	case s >= 1e-3:
		return figure(s*1e3) + " ms"
	case s >= 1e-6:
		return figure(s*1e6) + " µs"
	}
	return figure(s*1e9) + " ns"
}

func formatBytes(n float64) string { return figure(n/1e6) + " MB" }

func yesOrNo(met bool) string {
	if met {
		return "yes"
	}
	return "no"
}
