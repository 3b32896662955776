package chart

import (
	"image"
	"image/color"
	"math"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/tfrepl/tfrepl/display/internal/shade"
)

const colorBarWidth = 76

// Cells is the matrix of a heatmap.
type Cells struct {
	Rows, Columns int // of the matrix
	// Values is the matrix, Across to a row, after a large one has been averaged
	// down. A NaN stays a NaN.
	Values []float64
	Across int
}

// IsAveraged reports whether each of Values stands for several of the matrix.
func (c *Cells) IsAveraged() bool { return len(c.Values) != c.Rows*c.Columns }

// Image draws the cells alone, at any size, without blur.
func (c *Cells) Image(scale shade.Scale, width, height int) *image.NRGBA {
	colors := make([]color.NRGBA, len(c.Values))
	for i, v := range c.Values {
		colors[i] = scale.At(v)
	}
	down := len(c.Values) / c.Across
	img := image.NewNRGBA(image.Rect(0, 0, width, height))
	for y := range height {
		for x := range width {
			img.SetNRGBA(x, y, colors[y*down/height*c.Across+x*c.Across/width])
		}
	}
	// Shrinking may pass over a cell, and a lone NaN must be big enough to see.
	reach := min(width, height) / 200
	for i, v := range c.Values {
		if x, y := (2*(i%c.Across)+1)*width/(2*c.Across), (2*(i/c.Across)+1)*height/(2*down); math.IsNaN(v) {
			for dy := -reach; dy <= reach; dy++ {
				for dx := -reach; dx <= reach; dx++ {
					img.SetNRGBA(x+dx, y+dy, shade.Missing())
				}
			}
		}
	}
	return img
}

// NaturalSize returns a size for a heatmap at which its cells are about square.
func (c *Chart) NaturalSize() (width, height int) {
	rows, columns := float64(c.Cells.Rows), float64(c.Cells.Columns)
	side := min(56, 460/columns, 340/rows)
	p := painter{Chart: c}
	width = int(max(side*columns, min(16*columns, 120))) + colorBarWidth + 48
	height = int(max(side*rows, 100)) + 34
	if c.Y.Names != nil {
		width += int(p.widest(c.Y.cellTicks(c.Cells.Rows, c.Cells.Rows))) - 20
	}
	if names := p.widest(c.X.cellTicks(c.Cells.Columns, c.Cells.Columns)); c.X.Names != nil && float64(names) > side-6 {
		height += int(names)
	}
	if c.Y.Label != "" {
		width += 22
	}
	if c.X.Label != "" {
		height += 22
	}
	if c.Title != "" {
		width, height = max(width, min(900, int(p.style(titleSize).Width(c.Title))+colorBarWidth+24)), height+28
	}
	return width, height
}

func (p painter) widest(marks []plot.Tick) (width vg.Length) {
	for _, t := range marks {
		width = max(width, p.style(12).Width(t.Label))
	}
	return width
}

// addCells sets the frame up as a heatmap, and returns the area to draw it in.
func (p painter) addCells(frame *plot.Plot, area draw.Canvas) draw.Canvas {
	rows, columns := p.Cells.Rows, p.Cells.Columns
	frame.X.Min, frame.X.Max = -0.5, float64(columns)-0.5
	frame.Y.Min, frame.Y.Max = -0.5, float64(rows)-0.5
	frame.Y.Scale = plot.InvertedScale{Normalizer: plot.LinearScale{}}
	frame.X.Width, frame.Y.Width = 0, 0
	frame.X.Tick.Marker = plot.ConstantTicks(nil)
	frame.Y.Tick.Marker = plot.ConstantTicks(p.Y.cellTicks(rows, int(area.Size().Y-40)/16))

	width := frame.DataCanvas(area).Size().X
	room := int(width / 24)
	if p.X.Names != nil {
		room = int(width / 14)
	}
	marks := p.X.cellTicks(columns, room)
	frame.X.Tick.Marker = plot.ConstantTicks(marks)
	if p.X.Names != nil && p.widest(marks) > width/vg.Length(len(marks))-4 {
		label := &frame.X.Tick.Label
		label.Rotation, label.XAlign, label.YAlign = math.Pi/2, draw.XRight, draw.YCenter
	}
	frame.Add(layer(func(area draw.Canvas) {
		drawPixels(area, area.Rectangle, func(w, h int) image.Image { return p.Cells.Image(*p.Scale, w, h) })
		p.annotate(area)
	}))
	return area
}

// drawPixels fills r with an image made to measure, since the canvas would blur
// one that it had to scale.
func drawPixels(area draw.Canvas, r vg.Rectangle, paint func(w, h int) image.Image) {
	for _, v := range []*vg.Length{&r.Min.X, &r.Min.Y, &r.Max.X, &r.Max.Y} {
		*v = vg.Length(math.Round(float64(*v)))
	}
	if size := r.Size(); size.X > 0 && size.Y > 0 {
		area.DrawImage(r, paint(int(size.X)*Density, int(size.Y)*Density))
	}
}

// cellLabels writes each of a heatmap's values, and tells whether one needed an
// exponent so as not to pass for zero. It returns none for too many to fit.
func (c *Chart) cellLabels() (labels []string, anyTiny bool) {
	const leastSide = 18
	if c.Cells == nil || c.Cells.IsAveraged() || c.Cells.Rows*leastSide > c.Height || c.Cells.Columns*leastSide > c.Width {
		return nil, false
	}
	size, whole := max(-c.Scale.Min, c.Scale.Max), allWhole(slices.DeleteFunc(slices.Clone(c.Cells.Values), math.IsNaN))
	for _, v := range c.Cells.Values {
		var label string
		switch {
		case size >= 1e6 || size < 0.05:
			label = short(v, 2)
		case whole || size >= 100:
			label = strconv.FormatFloat(math.Round(v)+0, 'f', 0, 64)
		case size < 0.5:
			label = strconv.FormatFloat(math.Round(v*1000)/1000+0, 'f', 3, 64)
		default:
			label = strconv.FormatFloat(math.Round(v*100)/100+0, 'f', 2, 64) // Adding 0 drops the sign of -0.
		}
		if v != 0 && strings.Trim(label, "-0.") == "" {
			label, anyTiny = short(v, 1), true
			if exponent := trimExponent(strconv.FormatFloat(v, 'e', 0, 64)); len(exponent) < len(label) {
				label = exponent
			}
		}
		labels = append(labels, label)
	}
	return labels, anyTiny
}

// annotate writes each value in its cell, if all of them fit.
func (p painter) annotate(area draw.Canvas) {
	rows, columns := p.Cells.Rows, p.Cells.Columns
	width := area.Size().X / vg.Length(columns)
	labels, anyTiny := p.cellLabels()
	style := p.style(11)
	tooWide := func(label string) bool { return style.Width(label)+4 > width }
	if anyTiny && slices.ContainsFunc(labels, tooWide) {
		style = p.style(9)
	}
	if area.Size().Y/vg.Length(rows) < 18 || width < 18 || slices.ContainsFunc(labels, tooWide) {
		return
	}
	style.XAlign = draw.XCenter
	for i, label := range labels {
		style.Color = color.White
		if color.GrayModel.Convert(p.Scale.At(p.Cells.Values[i])).(color.Gray).Y > 140 {
			style.Color = color.Gray{0x20}
		}
		at := point{(float64(i%columns) + 0.5) / float64(columns), 1 - (float64(i/columns)+0.5)/float64(rows)}.in(area)
		area.FillText(style, at.Add(vg.Point{Y: 1}), label)
	}
}

func (c *Chart) hasMissingShade() bool {
	return c.Cells != nil && slices.ContainsFunc(c.Cells.Values, math.IsNaN) ||
		slices.ContainsFunc(c.Series, func(s Series) bool { return slices.ContainsFunc(s.Shades, math.IsNaN) })
}

func (p painter) colorBar(area draw.Canvas) {
	area.Min.X += 14
	area.Max.X = area.Min.X + 12
	labelX := area.Max.X + 6
	if p.hasMissingShade() {
		fill(area, vg.Rectangle{Min: area.Min, Max: area.Min.Add(vg.Point{X: 12, Y: 12})}, shade.Missing())
		area.FillText(p.style(12), vg.Point{X: labelX, Y: area.Min.Y + 7}, "NaN")
		area.Min.Y += 24
	}
	var linear Axis
	values := span{linear.place(p.Scale.Min), linear.place(p.Scale.Max)}.settle(linear, 0)
	drawPixels(area, area.Rectangle, func(w, h int) image.Image {
		ramp := Cells{Across: 1, Values: make([]float64, h)}
		for i := range ramp.Values {
			ramp.Values[i] = values.hi - (values.hi-values.lo)*((float64(i)+0.5)/float64(h))
			if p.Scale.Min == p.Scale.Max {
				ramp.Values[i] = p.Scale.Min
			}
		}
		return ramp.Image(*p.Scale, w, h)
	})
	for _, t := range ticks(values, max(3, int(area.Size().Y/50)), false) {
		y := area.Y(values.fraction(t.Value))
		area.StrokeLine2(draw.LineStyle{Color: p.ink, Width: 1}, area.Max.X, y, area.Max.X+3, y)
		area.FillText(p.style(12), vg.Point{X: labelX, Y: y + 1}, t.Label)
	}
}
