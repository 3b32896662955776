// Package chart draws lines, points, bars and heatmaps: with gonum/plot for
// pictures and files, and in characters for terminals. It knows no TensorFlow.
// Of ours it imports record and the other internal packages of display. Text
// given to it must be one plain line.
package chart

import (
	"math"

	"github.com/tfrepl/tfrepl/display/internal/shade"
)

// Kind is how a series is drawn.
type Kind int

// The kinds of series.
const (
	Line Kind = iota
	Points
	Bars
)

// A Series is one set of data. A point that is not finite leaves a gap.
type Series struct {
	Kind Kind
	Name string    // in the legend, unless empty
	X, Y []float64 // for Bars, X holds the edges, and so one value more than Y
	// Shades, if not nil, colours each of the Points by the chart's Scale.
	Shades []float64
}

// An Axis says how one direction is labelled and scaled.
type Axis struct {
	Label    string
	Log      bool
	Min, Max float64  // from the data if equal
	Names    []string // of a heatmap's columns or rows, in place of numbers
}

// A Chart is either a heatmap, if Cells is set, or any number of series.
type Chart struct {
	Title         string
	X, Y          Axis
	Series        []Series
	Cells         *Cells
	Scale         *shade.Scale // drawn as a colour bar, if set
	Notes         []string     // under the chart
	Width, Height int          // in CSS pixels
}

// huge bounds what is drawn, so that no span overflows.
const huge = 1e300

// place maps v to where it lies along the axis, or to NaN if it has no place.
func (a Axis) place(v float64) float64 {
	if a.Log {
		v = math.Log10(v)
	}
	if math.IsInf(v, 0) {
		return math.NaN()
	}
	return max(-huge, min(v, huge))
}

// A span is a range of places along an axis.
type span struct{ lo, hi float64 }

func (s *span) include(v float64) {
	if !math.IsNaN(v) {
		s.lo, s.hi = min(s.lo, v), max(s.hi, v)
	}
}

func (s span) fraction(v float64) float64 { return (v - s.lo) / (s.hi - s.lo) }

// settle turns the span of the data into the span that the axis shows.
func (s span) settle(a Axis, margin float64) span {
	if fixed := (span{a.place(a.Min), a.place(a.Max)}); fixed.lo < fixed.hi {
		s, margin = fixed, 0
	}
	if s.lo > s.hi {
		return span{0, 1}
	}
	pad := (s.hi - s.lo) * margin
	if size := max(-s.lo, s.hi); s.hi-s.lo <= max(size*1e-12, 1/huge) {
		pad = size / 20
		if pad < 1/huge {
			pad = 1
		}
	}
	return span{s.lo - pad, s.hi + pad}
}

// spans returns what the two axes show, with a margin around the data.
func (c *Chart) spans(margin float64) (x, y span) {
	x = span{math.Inf(1), math.Inf(-1)}
	y = x
	bars := false
	for _, s := range c.Series {
		for i, v := range s.Y {
			px, py := c.X.place(s.X[i]), c.Y.place(v)
			if s.Kind == Bars {
				bars = true
				x.include(px)
				x.include(c.X.place(s.X[i+1]))
				y.include(py)
			} else if !math.IsNaN(px + py) {
				x.include(px)
				y.include(py)
			}
		}
	}
	if bars && c.Y.Log {
		y.include(-0.3) // So that a count of one has some height.
	} else if bars {
		y.include(0)
	}
	onFloor := bars && y.lo == 0 && c.Y.Min == c.Y.Max
	x, y = x.settle(c.X, margin), y.settle(c.Y, margin)
	if onFloor {
		y.lo = 0
	}
	return x, y
}

// A point is a position in the plotting area, from 0 to 1 where it is visible.
type point struct{ x, y float64 }

func (c *Chart) locate(x, y span, vx, vy float64) (p point, ok bool) {
	const far = 1e6 // Keeps clipping exact enough and conversions to int defined.
	p = point{max(-far, min(x.fraction(c.X.place(vx)), far)), max(-far, min(y.fraction(c.Y.place(vy)), far))}
	return p, !math.IsNaN(p.x + p.y)
}

func (p point) visible() bool { return p.x >= 0 && p.x <= 1 && p.y >= 0 && p.y <= 1 }

// runs returns the unbroken stretches of a line. Of the neighbours that fall in
// one of the given number of columns it keeps the first, lowest, highest and
// last, which look the same as all of them.
func (c *Chart) runs(s Series, x, y span, columns int) (runs [][]point) {
	var run, column []point
	flush := func() {
		lowest, highest := 0, 0
		for i, p := range column {
			if p.y < column[lowest].y {
				lowest = i
			}
			if p.y > column[highest].y {
				highest = i
			}
		}
		for i, p := range column {
			if i == 0 || i == lowest || i == highest || i == len(column)-1 {
				run = append(run, p)
			}
		}
		column = column[:0]
	}
	for i := range len(s.Y) + 1 {
		p, ok := point{}, false
		if i < len(s.Y) {
			p, ok = c.locate(x, y, s.X[i], s.Y[i])
		}
		if len(column) > 0 && (!ok || int(p.x*float64(columns)) != int(column[0].x*float64(columns))) {
			flush()
		}
		if ok {
			column = append(column, p)
		} else if len(run) > 0 {
			runs, run = append(runs, run), nil
		}
	}
	return runs
}

// bar returns the corners of bar i, cut to the plotting area.
func (c *Chart) bar(s Series, i int, x, y span) (low, high point, ok bool) {
	low, okLow := c.locate(x, y, s.X[i], s.Y[i])
	high, okHigh := c.locate(x, y, s.X[i+1], s.Y[i])
	low = point{max(low.x, 0), 0}
	high = point{min(high.x, 1), min(high.y, 1)}
	return low, high, okLow && okHigh && s.Y[i] > 0 && low.x < high.x && high.y > 0
}
