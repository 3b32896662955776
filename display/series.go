package display

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"

	"github.com/tfrepl/tfrepl/display/internal/chart"
	"github.com/tfrepl/tfrepl/display/internal/shade"
	"github.com/tfrepl/tfrepl/display/internal/stats"
	"github.com/tfrepl/tfrepl/display/record"
)

const (
	maxLines   = 256 // from one matrix
	maxClasses = 10  // that ColorBy tells apart, one for each series colour
)

// Plot draws lines. Plot(y) takes a vector, against its indices, or a matrix
// with a line in each column. Plot(x, y) draws them against the vector x. A NaN
// or an infinity leaves a gap.
func Plot(data ...any) *Chart { return (&Chart{kind: "Plot"}).Plot(data...) }

// Plot adds lines to the chart, as the function [Plot] draws them.
func (c *Chart) Plot(data ...any) *Chart {
	c.addColumns("Plot", chart.Line, data)
	return c
}

// Scatter draws points, from Scatter(x, y) or from one matrix of two columns.
func Scatter(data ...any) *Chart { return (&Chart{kind: "Scatter"}).Scatter(data...) }

// Scatter adds points to the chart, as the function [Scatter] draws them.
func (c *Chart) Scatter(data ...any) *Chart {
	if len(data) != 1 {
		c.addColumns("Scatter", chart.Points, data)
		return c
	}
	c.needSeries("Scatter")
	points := realArray("Scatter", data[0])
	if len(points.shape) != 2 || points.shape[1] != 2 {
		misuse("Scatter", "got %s; want x and y, or a matrix of two columns", points)
	}
	columns := points.columns()
	c.spec.Series = append(c.spec.Series, chart.Series{Kind: chart.Points, X: columns[0], Y: columns[1]})
	return c
}

func (c *Chart) addColumns(view string, kind chart.Kind, data []any) {
	c.needSeries(view)
	if len(data) != 1 && len(data) != 2 {
		misuse(view, "got %d arguments; want y, or x and y", len(data))
	}
	y := realArray(view, data[len(data)-1])
	if len(y.shape) != 1 && len(y.shape) != 2 {
		misuse(view, "got %s; want a vector, or a matrix with a series in each column", y)
	}
	if len(y.shape) == 2 && y.shape[1] > maxLines {
		misuse(view, "got %s, which is %d series; want at most %d, one in each column (try Transpose)", y, y.shape[1], maxLines)
	}
	var xs []float64
	if len(data) == 2 {
		xs = vector(view, "x", realArray(view, data[0]), y.shape[0])
	} else {
		xs = make([]float64, y.shape[0])
		for i := range xs {
			xs[i] = float64(i)
		}
	}
	for _, ys := range y.columns() {
		c.spec.Series = append(c.spec.Series, chart.Series{Kind: kind, X: xs, Y: ys})
	}
}

// vector returns the values of a vector or one column, which must number n.
func vector(view, what string, a array, n int) []float64 {
	if !slices.Equal(a.shape, []int{n}) && !slices.Equal(a.shape, []int{n, 1}) {
		misuse(view, "got %s for %s; want a vector of %d, one for each point", a, what, n)
	}
	return a.columns()[0]
}

// ColorBy colours the points last added by a value for each. Up to ten distinct
// integers or bools are classes: each becomes a series, in ascending order, for
// [Chart.Legend] to name. Other values get a colour bar.
func (c *Chart) ColorBy(values any) *Chart {
	last := len(c.spec.Series) - 1
	if last < 0 || c.spec.Series[last].Kind != chart.Points {
		misuse("ColorBy", "must follow Scatter")
	}
	points, by := c.spec.Series[last], realArray("ColorBy", values)
	shades := vector("ColorBy", "the colours", by, len(points.Y))
	s, whole := by.measure()
	classes := map[float64]chart.Series{}
	for i := 0; whole && i < len(shades); i++ {
		class := classes[shades[i]]
		class.X, class.Y = append(class.X, points.X[i]), append(class.Y, points.Y[i])
		classes[shades[i]] = class
		whole = len(classes) <= maxClasses
	}
	if !whole {
		scale := shade.Centred(s.Min, s.Max)
		if earlier := c.spec.Scale; earlier != nil {
			scale = shade.Centred(min(s.Min, earlier.Min), max(s.Max, earlier.Max))
		}
		c.spec.Series[last].Shades, c.spec.Scale = shades, &scale
		return c
	}
	c.spec.Series = c.spec.Series[:last]
	for _, value := range slices.Sorted(maps.Keys(classes)) {
		class := classes[value]
		class.Kind, class.Name = chart.Points, strconv.FormatFloat(value, 'f', -1, 64)
		if by.dtype == "bool" {
			class.Name = strconv.FormatBool(value != 0)
		}
		c.spec.Series = append(c.spec.Series, class)
	}
	return c
}

// Histogram counts the values of a tensor of any shape in bins of equal width.
func Histogram(values any) *Chart { return (&Chart{kind: "Histogram"}).Histogram(values) }

// Histogram adds a histogram to the chart. All of a chart's have the same bins.
func (c *Chart) Histogram(values any) *Chart {
	c.needSeries("Histogram")
	if c.histograms == nil {
		c.histograms = map[int]array{}
	}
	c.histograms[len(c.spec.Series)] = realArray("Histogram", values)
	c.spec.Series = append(c.spec.Series, chart.Series{Kind: chart.Bars})
	return c
}

// Bins sets the number of a histogram's bins, up to 10,000. By default it goes
// by the number of values, and a small range of integers has a bin for each.
func (c *Chart) Bins(n int) *Chart {
	checkBetween("Bins", n, 1, 10_000)
	c.bins = n
	return c
}

// fillHistograms bins the values, and returns how many are not finite, and how
// many others have no place on a logarithmic axis.
func (c *Chart) fillHistograms(spec *chart.Chart) (omitted, notPositive int) {
	lo, hi, most, allWhole := math.Inf(1), math.Inf(-1), 0, true
	for _, a := range c.histograms {
		s, whole := a.measure()
		omitted += s.NaN.Count + s.PosInf.Count + s.NegInf.Count
		if s.Finite > 0 && spec.X.Log {
			var others int
			s.Min, others = a.leastPositive()
			notPositive += others
		}
		if s.Finite > 0 {
			lo, hi, most, allWhole = min(lo, s.Min), max(hi, s.Max), max(most, s.Finite), allWhole && whole
		}
	}
	edges := spec.X.Edges(lo, hi, most, c.bins, allWhole)
	for i, a := range c.histograms {
		a.read(func(e record.Elements) { spec.Series[i].X, spec.Series[i].Y = edges, spec.X.Count(e, edges) })
	}
	return omitted, notPositive
}

// leastPositive also counts the finite values that are not positive.
func (a array) leastPositive() (least float64, others int) {
	least = math.Inf(1)
	a.read(func(e record.Elements) {
		for _, values := range stats.Chunks(e) {
			for _, v := range values {
				if v > 0 {
					least = min(least, v)
				} else if v*0 == 0 {
					others++
				}
			}
		}
	})
	return least, others
}

// Heatmap draws a matrix as coloured cells beside a colour bar. The colours of
// signed data are centred on zero, and a NaN is magenta. Values are written in
// their cells if they fit. Beyond 512 rows or columns, neighbours are averaged,
// and the colours span those means.
func Heatmap(matrix any) *Chart {
	a := realArray("Heatmap", matrix)
	shape := a.shape
	if len(shape) == 1 {
		shape = []int{1, shape[0]}
	}
	if len(shape) != 2 || slices.Contains(shape, 0) {
		misuse("Heatmap", "got %s; want a matrix or a vector that is not empty", a)
	}
	c := &Chart{kind: "Heatmap of " + a.String()}
	s, _ := a.measure()
	c.spec.Scale = new(shade.Centred(s.Min, s.Max))
	a.read(func(e record.Elements) { c.spec.Cells = chart.NewCells(e, shape[0], shape[1]) })
	if cells := c.spec.Cells; cells.IsAveraged() {
		// Means lie closer together than values, and would all get one colour.
		means := stats.Of(record.Floats(cells.Values))
		c.spec.Scale = new(shade.Centred(means.Min, means.Max))
		c.spec.Notes = []string{fmt.Sprintf("each spot is the mean of about %.3g×%.3g values, which run from %.4g to %.4g",
			float64(cells.Rows*cells.Across)/float64(len(cells.Values)), float64(cells.Columns)/float64(cells.Across), s.Min, s.Max)}
	}
	return c
}

// RowNames names a heatmap's rows, in place of their indices.
func (c *Chart) RowNames(names ...string) *Chart {
	c.spec.Y.Names = checkNames("RowNames", names, c.cells("RowNames").Rows)
	return c
}

// ColumnNames names a heatmap's columns, in place of their indices.
func (c *Chart) ColumnNames(names ...string) *Chart {
	c.spec.X.Names = checkNames("ColumnNames", names, c.cells("ColumnNames").Columns)
	return c
}

func (c *Chart) cells(method string) *chart.Cells {
	if c.spec.Cells == nil {
		misuse(method, "applies only to a heatmap")
	}
	return c.spec.Cells
}
