package chart

import (
	"math"

	"github.com/tfrepl/tfrepl/display/internal/stats"
	"github.com/tfrepl/tfrepl/display/record"
)

// NewCells reads a matrix for a heatmap. One with more cells than a picture has
// room for is averaged down.
func NewCells(e record.Elements, rows, columns int) *Cells {
	const most = 512
	down, across := min(rows, most), min(columns, most)
	c := &Cells{Rows: rows, Columns: columns, Across: across, Values: make([]float64, down*across)}
	counts := make([]float64, len(c.Values))
	row, column, start := 0, 0, 0
	for _, values := range stats.Chunks(e) {
		for _, v := range values {
			at := start + column*across/columns
			c.Values[at] += v
			counts[at]++
			column++
			if column == columns {
				row, column = row+1, 0
				start = row * down / rows * across
			}
		}
	}
	for i, n := range counts {
		c.Values[i] /= n
	}
	return c
}

// Edges returns the edges of bins, even along the axis, for n values from lo to
// hi. If bins is zero it is chosen, and whole numbers get bins of a whole width.
func (a Axis) Edges(lo, hi float64, n, bins int, whole bool) []float64 {
	if a.Min < a.Max {
		lo, hi = a.Min, a.Max
	}
	if a.Log && lo <= 0 {
		lo = hi / 1e6
	}
	s := span{a.place(lo), a.place(hi)}
	if math.IsNaN(s.lo + s.hi) {
		s = span{}
	}
	if bins == 0 {
		bins = max(5, min(int(2*math.Cbrt(float64(n))), 60)) // The Rice rule.
		if count := s.hi - s.lo + 1; whole && !a.Log && max(-s.lo, s.hi) < 1e12 {
			width := math.Ceil(count / float64(max(bins, 40)))
			bins = int(math.Ceil(count / width))
			s = span{s.lo - 0.5, s.lo - 0.5 + width*float64(bins)}
		}
	}
	s = s.settle(Axis{}, 0)
	edges := make([]float64, bins+1)
	for i := range edges {
		edges[i] = s.lo + (s.hi-s.lo)*(float64(i)/float64(bins))
		if a.Log {
			edges[i] = math.Pow(10, edges[i])
		}
	}
	return edges
}

// Count returns how many elements fall in each bin. The last includes its end.
func (a Axis) Count(e record.Elements, edges []float64) []float64 {
	counts := make([]float64, len(edges)-1)
	s, bins := span{a.place(edges[0]), a.place(edges[len(counts)])}, float64(len(counts))
	for _, values := range stats.Chunks(e) {
		for _, v := range values {
			const rounding = 1e-9
			if at := s.fraction(a.place(v))*bins + rounding; at >= 0 && at <= bins+2*rounding {
				counts[min(int(at), len(counts)-1)]++
			}
		}
	}
	return counts
}
