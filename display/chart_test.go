package display_test

import (
	"math"
	"reflect"
	"strings"
	"testing"

	"github.com/tfrepl/tfrepl/display"
	"github.com/tfrepl/tfrepl/display/internal/shade"
	"github.com/tfrepl/tfrepl/display/sink"
	"github.com/tfrepl/tfrepl/tfbind/tf"
)

func TestEachSeriesIsDrawn(t *testing.T) {
	counts := colorCounts(pictureOf(t, display.Plot([][]float64{{1, 5}, {2, 3}, {4, 0}}).Plot([]int{0, 2}, []int{3, 4})))
	for i := range 4 {
		if drawn := counts[shade.Series(i)] > 500; drawn != (i < 3) {
			t.Errorf("series %d has %d pixels", i, counts[shade.Series(i)])
		}
	}
}

func TestChartText(t *testing.T) {
	points := display.Scatter([][]float64{{0, 0}, {1, 1}, {2, math.NaN()}}).ColorBy([]int{7, 3, 3}).Title("T").XLabel("across").YLabel("up")
	wantAll(t, textFor(pipe, points), "T\n", "up\n", "across (1 NaN or infinite value not drawn)", "● 3  ● 7")
	wantAll(t, textFor(pipe, display.Heatmap([][]float64{{-1, math.NaN(), 4}})), "float64[1,3]", "░░!!██\n-4 ·░▒▓█ 4  ! NaN")
}

func TestHeatmapInHalfBlocksKeepsItsKeyAndNames(t *testing.T) {
	heatmap := display.Heatmap([][]float64{{1, math.NaN(), 4}}).ColumnNames("a", "b", "c").XLabel("class").YLabel("run")
	wantAll(t, textFor(sink.Frontend{Terminal: true, Pictures: "blocks"}, heatmap),
		"\nrows: run\ncolumns: class (a, b, c)\nthe bar rises from 1 to 4; NaN is magenta")
}

func TestHeatmapMarksALoneNaN(t *testing.T) {
	with := func(value float64) *display.Chart {
		return display.Heatmap(tensorOf(func(i int) float64 {
			if i == 1_234_567 {
				return value
			}
			return 1
		}, 1500, 1500))
	}
	const key = 24 * 24 // the square under the colour bar
	if without, marked := colorCounts(pictureOf(t, with(2)))[magenta], colorCounts(pictureOf(t, with(math.NaN())))[magenta]; without > 0 || marked < key+9 {
		t.Errorf("%d magenta pixels without a NaN, %d with one", without, marked)
	}
}

func TestAwkwardDataIsDrawnTheSameEachTime(t *testing.T) {
	nan, inf := math.NaN(), math.Inf(1)
	for _, values := range [][]float64{
		{}, {0}, {5, 5}, {nan, nan}, {inf, 1, -inf}, {-math.MaxFloat64, math.MaxFloat64}, {5e-324, 1e-323}, {1, 1 + 1e-15}, {-1, -2},
	} {
		charts := []*display.Chart{
			display.Plot(values), display.Plot(values, values).LogX().LogY(), display.Scatter(values, values).ColorBy(values),
			display.Histogram(values), display.Histogram(values).LogX().LogY(), display.Plot(values).XLim(7, 8).YLim(-1e-9, 0),
		}
		if len(values) > 0 {
			charts = append(charts, display.Heatmap(values))
		}
		for i, c := range charts {
			c.Size(150, 150)
			for _, to := range []sink.Frontend{notebook, {Terminal: true, Width: 10, Pictures: "blocks"}} {
				if !reflect.DeepEqual(renderFor(to, c), renderFor(to, c)) {
					t.Errorf("chart %d of %v changes", i, values)
				}
			}
		}
	}
}

func TestMisuseNamesTheCause(t *testing.T) {
	three := []float64{1, 2, 3}
	for want, misuse := range map[string]func(){
		"display.Image: got float32[5]; want":          func() { display.Image(tensorOf(counting, 5)) },
		"got float32[0,8], which is empty":             func() { display.Image(tensorOf(counting, 0, 8)) },
		"display.Labels: got 2 names; want 1":          func() { display.Image([][]int{{1}}).Labels("a", "b") },
		"display.Zoom: 256 would make":                 func() { display.Image(tensorOf(counting, 99, 99)).Zoom(256) },
		"got float64[2] for x; want a vector of 3":     func() { display.Plot(three[:2], three) },
		"display.Plot: got 0 arguments":                func() { display.Plot() },
		"got string[1]; want real numbers":             func() { display.Histogram([]string{"a"}) },
		"want x and y, or a matrix of two columns":     func() { display.Scatter(three) },
		"display.Heatmap: got float32[2,2,2]":          func() { display.Heatmap(tensorOf(counting, 2, 2, 2)) },
		"display.ColorBy: must follow Scatter":         func() { display.Plot(three).ColorBy(three) },
		"display.LogY: does not apply to a heatmap":    func() { display.Heatmap(three).LogY() },
		"want two finite numbers, the lower first":     func() { display.Plot(three).YLim(2, 1) },
		"display.Table: got <nil>, which has no value": func() { display.Table((*tf.Tensor)(nil)) },
		"RowNames: got float64[3]; want a rank of":     func() { display.Table(three).RowNames("a") },
		"display.Bins: got 0; want 1 to 10000":         func() { display.Histogram(three).Bins(0) },
		"which is 300 series; want at most 256":        func() { display.Plot(tensorOf(counting, 2, 300)) },
		"display.Plot: Const":                          func() { display.Plot(struct{}{}) },
		"display.RowNames: applies only to a heatmap":  func() { display.Plot(three).RowNames("a") },
	} {
		wantAll(t, panicOf(misuse), want)
	}
}

func TestCollectionOfViewsShowsEach(t *testing.T) {
	line := display.Plot([]float64{1, 2})
	markup := form(renderFor(notebook, map[string]any{"curve": line, "weights": tf.Ones(2)}), "text/html")
	wantAll(t, markup, "2 values", "curve", "<img", "weights", "<table")
	if n := strings.Count(form(renderFor(notebook, []*display.Chart{line, line}), "text/html"), "<img"); n != 2 {
		t.Errorf("two charts make %d pictures", n)
	}
}

func TestChartsSayWhatTheyLeaveOut(t *testing.T) {
	for want, c := range map[string]*display.Chart{
		"nothing to draw: no finite value":    display.Plot([]float64{}),
		"no finite value lies":                display.Histogram([]float64{math.NaN()}),
		"2 values of zero or less not drawn":  display.Plot([]float64{0, -1, 3}).LogY(),
		"1 value of zero or less not drawn":   display.Histogram([]float64{0, 1, 3}).LogX(),
		"every value lies outside the limits": display.Scatter([]int{1}, []int{1}).XLim(5, 6),
		"mean of about 2×2 values":            display.Heatmap(tf.Zeros(1024, 1024)),
	} {
		wantAll(t, c.String(), want)
		wantAll(t, form(renderFor(notebook, c.Title("名")), "image/svg+xml"), want)
	}
	if text := textFor(notebook, display.Histogram([]int{1, 9}).LogY()); text != "Histogram" {
		t.Errorf("empty bins got a note: %s", text)
	}
}

func TestHeatmapLabelNeverPassesForZero(t *testing.T) {
	svg := form(renderFor(notebook, display.Heatmap([][]float64{{1, 0.0004}, {0, -0.002}}).Title("名")), "image/svg+xml")
	wantAll(t, svg, ">4e-4<", ">-2e-3<", ">0.00<")
}

func TestLargeHeatmapUsesItsColours(t *testing.T) {
	tf.Seed(1)
	_, shades, _ := strings.Cut(display.Heatmap(tf.RandomNormal(3000, 3000)).String(), "\n")
	if n := strings.Count(shades, "░") + strings.Count(shades, "▓"); n < 200 {
		t.Errorf("only %d spots differ from the middle shade:\n%s", n, shades)
	}
}
