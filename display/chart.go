package display

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"strings"

	"github.com/tfrepl/tfrepl/display/internal/chart"
	"github.com/tfrepl/tfrepl/display/internal/picture"
	"github.com/tfrepl/tfrepl/display/internal/plain"
	"github.com/tfrepl/tfrepl/display/internal/shade"
	"github.com/tfrepl/tfrepl/display/internal/typeface"
	"github.com/tfrepl/tfrepl/display/record"
	"github.com/tfrepl/tfrepl/display/sink"
)

// A Chart is the view that [Plot], [Scatter], [Histogram] and [Heatmap] return.
// Its data may be tensors or Go slices, and is taken as it is at the call.
type Chart struct {
	spec       chart.Chart
	kind       string // what began the chart
	names      []string
	histograms map[int]array // by series; binned when drawn
	bins       int
	fixedScale *shade.Scale
}

// Title sets the text above the chart.
func (c *Chart) Title(text string) *Chart {
	c.spec.Title = title(text)
	return c
}

// XLabel names the horizontal axis.
func (c *Chart) XLabel(text string) *Chart {
	c.spec.X.Label = oneLine(text)
	return c
}

// YLabel names the vertical axis.
func (c *Chart) YLabel(text string) *Chart {
	c.spec.Y.Label = oneLine(text)
	return c
}

// Legend names the series, in the order that they were added. A series with an
// empty name is left out of the legend.
func (c *Chart) Legend(names ...string) *Chart {
	c.needSeries("Legend")
	c.names = oneLineEach(names)
	return c
}

// XLim sets the range of the horizontal axis.
func (c *Chart) XLim(lo, hi float64) *Chart { return c.limit("XLim", &c.spec.X, lo, hi) }

// YLim sets the range of the vertical axis.
func (c *Chart) YLim(lo, hi float64) *Chart { return c.limit("YLim", &c.spec.Y, lo, hi) }

func (c *Chart) limit(method string, axis *chart.Axis, lo, hi float64) *Chart {
	c.needSeries(method)
	checkRange(method, lo, hi)
	axis.Min, axis.Max = lo, hi
	return c
}

// LogX makes the horizontal axis logarithmic. It leaves out values up to zero.
func (c *Chart) LogX() *Chart {
	c.needSeries("LogX")
	c.spec.X.Log = true
	return c
}

// LogY makes the vertical axis logarithmic. It leaves out values up to zero.
func (c *Chart) LogY() *Chart {
	c.needSeries("LogY")
	c.spec.Y.Log = true
	return c
}

// Size sets the picture's size in a notebook's pixels, from 150 to 4,000.
func (c *Chart) Size(width, height int) *Chart {
	checkBetween("Size", width, 150, 4000)
	checkBetween("Size", height, 150, 4000)
	c.spec.Width, c.spec.Height = width, height
	return c
}

// Range sets the values at the two ends of the colour bar.
func (c *Chart) Range(lo, hi float64) *Chart {
	checkRange("Range", lo, hi)
	c.fixedScale = &shade.Scale{Min: lo, Max: hi}
	return c
}

// String draws the chart in characters.
func (c *Chart) String() string { return c.render(sink.Frontend{}).text() }

// Save writes the chart to a file, as [Save] does.
func (c *Chart) Save(path string) error { return Save(path, c) }

func (c *Chart) needSeries(method string) {
	if c.spec.Cells != nil {
		misuse(method, "does not apply to a heatmap")
	}
}

// finish returns the chart as it is to be drawn, leaving c open to change.
func (c *Chart) finish() *chart.Chart {
	spec := c.spec
	spec.Series = slices.Clone(spec.Series)
	for i := range min(len(c.names), len(spec.Series)) {
		spec.Series[i].Name = c.names[i]
	}
	if spec.Scale != nil {
		spec.Scale = cmp.Or(c.fixedScale, spec.Scale)
	}
	omitted, notPositive := c.fillHistograms(&spec)
	omitted += countNotFinite(spec.Series)
	if omitted > 0 {
		spec.X.Label = strings.TrimSpace(spec.X.Label + " (" + plain.Count(omitted, "NaN or infinite value") + " not drawn)")
	}
	if spec.Cells == nil {
		spec.Notes = spec.Omissions(notPositive)
	}
	switch {
	case spec.Width > 0:
		return &spec
	case spec.Cells != nil:
		spec.Width, spec.Height = spec.NaturalSize()
	default:
		spec.Width, spec.Height = 560, 320
	}
	spec.Height += spec.ExtraHeight()
	return &spec
}

func countNotFinite(series []chart.Series) (n int) {
	for _, s := range series {
		for i, y := range s.Y {
			if math.IsNaN(s.X[i]*0 + y*0) {
				n++
			}
		}
	}
	return n
}

func (c *Chart) render(to sink.Frontend) Bundle {
	spec := c.finish()
	text := strings.Join(append([]string{c.describe(spec, to)}, spec.Notes...), "\n")
	legible := typeface.Covers(spec.Words()...)
	switch {
	case to.Pictures == "blocks" && spec.Cells != nil:
		blocks := spec.Blocks(min(textWidth(to), 80))
		return pictureBundle(text, picture.Encode(blocks), blocks.Bounds().Dx(), blocks.Bounds().Dy())
	case !to.Notebook && (to.Pictures == "" || to.Pictures == "blocks" || !legible):
		// Blocks are too coarse for a picture's lettering; characters are not.
		return textBundle(text)
	}
	format, bundle := "png", pictureBundle
	if !legible {
		format, bundle = "svg", drawingBundle
	}
	drawn, err := spec.Encode(format, false)
	if err != nil {
		panic(err)
	}
	b := bundle(text, drawn, spec.Width, spec.Height).withLook(spec.Look())
	if to.Notebook {
		b.Data[record.MIME] = c.record(spec)
	}
	return b
}

// record stores what the chart draws. A replay then compares numbers within its
// tolerance, and names the one that changed, which pixels cannot.
func (c *Chart) record(spec *chart.Chart) record.Tensor {
	var xs, ys, shades [][]float64
	var items []record.Tensor
	for i, s := range spec.Series {
		if a, ok := c.histograms[i]; ok { // Not the counts: rounding moves a value between bins.
			a.read(func(e record.Elements) { items = append(items, record.Of(a.shape, e).Named("values")) })
		} else {
			xs, ys, shades = append(xs, s.X), append(ys, s.Y), append(shades, s.Shades)
		}
	}
	add := func(name string, parts ...[]float64) {
		if values := slices.Concat(parts...); len(values) > 0 {
			items = append(items, record.Of([]int{len(values)}, record.Floats(values)).Named(name))
		}
	}
	add("x", xs...)
	add("y", ys...)
	add("colours", shades...)
	if spec.Cells != nil {
		add("cells", spec.Cells.Values)
	}
	recorded := *spec
	recorded.Title = brief(spec.Title)
	words := append([]string{c.kind}, recorded.Words()...)
	return record.Tensor{Items: append(items, record.Tensor{Name: "labels", Text: strings.Join(words, "; ")})}
}

func (c *Chart) describe(spec *chart.Chart, to sink.Frontend) string {
	if !to.Notebook && spec.Cells == nil {
		return spec.Text(min(textWidth(to), 80), 12, to.Color)
	}
	text := cmp.Or(c.kind, "Chart")
	if spec.Title != "" {
		text += ": " + brief(spec.Title)
	}
	switch width := min(textWidth(to), 80); {
	case to.Notebook:
		return text
	case to.Pictures == "blocks":
		return text + "\n" + spec.Axes(width) + spec.BlocksKey()
	default:
		return text + "\n" + spec.Axes(width) + spec.Shades(width)
	}
}

func (c *Chart) addFormats(formats map[string]encoder) {
	spec := c.finish()
	for _, format := range []string{"png", "jpg", "svg", "pdf"} {
		formats["."+format] = func() ([]byte, error) {
			if format != "svg" && !typeface.Covers(spec.Words()...) {
				return nil, errors.New("the built-in typeface lacks a character of the chart's text; save it as .svg")
			}
			return spec.Encode(format, true)
		}
	}
}
