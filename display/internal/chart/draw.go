package chart

import (
	"bytes"
	"image/color"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"

	"github.com/tfrepl/tfrepl/display/internal/plain"
	"github.com/tfrepl/tfrepl/display/internal/shade"
	"github.com/tfrepl/tfrepl/display/internal/typeface"
)

// Density is the picture's pixels to a CSS pixel. One vg point is one CSS pixel.
const Density = 2

// Encode draws the chart as "png", "jpg", "svg" or "pdf". On paper it is dark on
// white; otherwise its ground is transparent, and suits light and dark themes.
func (c *Chart) Encode(format string, paper bool) ([]byte, error) {
	ink, ground := shade.Ink(), color.Color(color.Transparent)
	if paper {
		ink, ground = color.NRGBA{0x30, 0x34, 0x3a, 0xff}, color.White
	}
	canvas, err := newCanvas(format, vg.Length(c.Width), vg.Length(c.Height), ground)
	if err != nil {
		return nil, err
	}
	area := draw.New(canvas)
	if paper {
		fill(area, area.Rectangle, ground)
	}
	painter{c, ink}.paint(draw.Crop(area, 4, -10, 4, -8))
	var b bytes.Buffer
	if _, err = canvas.WriteTo(&b); format == "svg" {
		return bytes.ReplaceAll(b.Bytes(), []byte("font-family:Liberation Sans;"), []byte("font-family:"+typeface.Family+";")), err
	}
	return b.Bytes(), err
}

// Words returns the chart's title, labels and names, but for the empty ones.
func (c *Chart) Words() []string {
	words := slices.Concat([]string{c.Title, c.X.Label, c.Y.Label}, c.X.Names, c.Y.Names)
	for _, s := range c.Series {
		words = append(words, s.Name)
	}
	return slices.DeleteFunc(words, func(w string) bool { return w == "" })
}

// padding leaves room for the characters that a browser will supply.
type padding struct{ text.Handler }

func (p padding) Box(s string, f font.Font) (width, height, depth vg.Length) {
	return p.Handler.Box(typeface.Padded(s), f)
}

func (p padding) Draw(c vg.Canvas, s string, style text.Style, at vg.Point) {
	p.Handler.Draw(c, typeface.Padded(s), style, at)
}

func newCanvas(format string, w, h vg.Length, ground color.Color) (vg.CanvasWriterTo, error) {
	if format != "png" && format != "jpg" {
		return draw.NewFormattedCanvas(w, h, format)
	}
	raster := vgimg.NewWith(vgimg.UseWH(w, h), vgimg.UseDPI(72*Density), vgimg.UseBackgroundColor(ground))
	if format == "jpg" {
		return vgimg.JpegCanvas{Canvas: raster}, nil
	}
	return vgimg.PngCanvas{Canvas: raster}, nil
}

type painter struct {
	*Chart
	ink color.NRGBA
}

func (p painter) style(size vg.Length) text.Style {
	return text.Style{
		Color:   p.ink,
		Font:    typeface.Font(size),
		Handler: padding{plot.DefaultTextHandler},
		YAlign:  draw.YCenter,
	}
}

// restyle changes all but how the text is placed.
func (p painter) restyle(s *text.Style, size vg.Length) {
	ours := p.style(size)
	s.Color, s.Font, s.Handler = ours.Color, ours.Font, ours.Handler
}

func faded(c color.NRGBA, alpha uint8) color.NRGBA {
	c.A = alpha
	return c
}

func fill(area draw.Canvas, r vg.Rectangle, c color.Color) {
	area.SetColor(c)
	area.Fill(r.Path())
}

// layer lets a function draw in a plot's data area.
type layer func(area draw.Canvas)

func (l layer) Plot(area draw.Canvas, _ *plot.Plot) { l(area) }

func (p painter) paint(area draw.Canvas) {
	words := p.lettering()
	area = p.drawNotes(area, words.notes)
	frame := plot.New()
	frame.BackgroundColor = nil
	frame.Title.Text, frame.Title.Padding = joined(words.title), 10
	p.restyle(&frame.Title.TextStyle, titleSize)
	frame.X.Label.Text, frame.Y.Label.Text = joined(words.xLabel), joined(words.yLabel)
	for _, a := range []*plot.Axis{&frame.X, &frame.Y} {
		a.Padding, a.Label.Padding, a.Tick.Length = 0, 6, 4
		p.restyle(&a.Label.TextStyle, labelSize)
		p.restyle(&a.Tick.Label, 12)
		a.LineStyle = draw.LineStyle{Color: faded(p.ink, 160), Width: 1}
		a.Tick.LineStyle = a.LineStyle
	}
	legend := p.legendWidth()
	area = draw.Crop(area, 0, -legend, 0, 0)
	if p.Scale != nil {
		area = draw.Crop(area, 0, -colorBarWidth, 0, 0)
	}
	if p.Cells != nil {
		area = p.addCells(frame, area)
	} else {
		p.addSeries(frame)
	}
	frame.Draw(area)

	beside := frame.DataCanvas(area)
	beside.Min.X = area.Max.X
	if p.Scale != nil {
		p.colorBar(beside)
		beside.Min.X += colorBarWidth
	}
	p.legend(beside)
}

func (p painter) addSeries(frame *plot.Plot) {
	x, y := p.spans(0.04)
	xTicks, yTicks := p.axisTicks(x, y, p.Width/85, p.Height/60)
	frame.X.Min, frame.X.Max, frame.X.Tick.Marker = x.lo, x.hi, plot.ConstantTicks(xTicks)
	frame.Y.Min, frame.Y.Max, frame.Y.Tick.Marker = y.lo, y.hi, plot.ConstantTicks(yTicks)
	frame.Add(layer(func(area draw.Canvas) {
		grid := draw.LineStyle{Color: faded(p.ink, 44), Width: 1}
		for _, t := range yTicks {
			at := area.Y(y.fraction(t.Value))
			area.StrokeLine2(grid, area.Min.X, at, area.Max.X, at)
		}
		for i, s := range p.Series {
			switch s.Kind {
			case Line:
				p.line(area, s, x, y, shade.Series(i))
			case Points:
				p.points(area, s, x, y, shade.Series(i))
			case Bars:
				p.bars(area, s, x, y, shade.Series(i))
			}
		}
	}))
}

func (p point) in(area draw.Canvas) vg.Point { return vg.Point{X: area.X(p.x), Y: area.Y(p.y)} }

func dot(area draw.Canvas, at vg.Point, radius vg.Length, c color.Color) {
	area.DrawGlyphNoClip(draw.GlyphStyle{Color: c, Radius: radius, Shape: draw.CircleGlyph{}}, at)
}

func (p painter) line(area draw.Canvas, s Series, x, y span, c color.NRGBA) {
	style := draw.LineStyle{Color: c, Width: 1.75}
	if len(s.Y) > p.Width {
		style.Width = 1
	}
	for _, run := range p.runs(s, x, y, p.Width) {
		path := make([]vg.Point, len(run))
		for i, at := range run {
			path[i] = at.in(area)
			if at.visible() && (len(run) == 1 || len(s.Y) <= 20) {
				dot(area, path[i], 2.5, c)
			}
		}
		// The rasteriser takes quadratic time over a long path that doubles back.
		const stretch = 200
		for i := 0; i < len(path)-1; i += stretch {
			area.StrokeLines(style, area.ClipLinesXY(path[i:min(i+stretch+1, len(path))])...)
		}
	}
}

func (p painter) points(area draw.Canvas, s Series, x, y span, c color.NRGBA) {
	radius, alpha := vg.Length(3.2), uint8(210)
	if len(s.Y) > 500 {
		radius, alpha = 1.8, 150
	}
	// One dot to a pixel bounds the work, however many points there are.
	taken := map[[2]int]bool{}
	for i := range s.Y {
		at, ok := p.locate(x, y, s.X[i], s.Y[i])
		pixel := [2]int{int(at.x * float64(p.Width)), int(at.y * float64(p.Height))}
		if !ok || !at.visible() || taken[pixel] {
			continue
		}
		taken[pixel] = true
		if s.Shades != nil {
			c = p.Scale.At(s.Shades[i])
			// A rim keeps the palest and the darkest dots apart from the page.
			area.DrawGlyphNoClip(draw.GlyphStyle{Color: faded(shade.Ink(), alpha), Radius: radius, Shape: draw.RingGlyph{}}, at.in(area))
		}
		dot(area, at.in(area), radius, faded(c, alpha))
	}
}

func (p painter) bars(area draw.Canvas, s Series, x, y span, c color.NRGBA) {
	alpha := uint8(225)
	if len(p.Series) > 1 {
		alpha = 150
	}
	for i := range s.Y {
		if low, high, ok := p.bar(s, i, x, y); ok {
			r := vg.Rectangle{Min: low.in(area), Max: high.in(area)}
			r.Max.Y = max(r.Max.Y, r.Min.Y+1.5) // A lone outlier must show.
			if r.Size().X > 4 {
				r.Min.X, r.Max.X = r.Min.X+0.5, r.Max.X-0.5
			}
			fill(area, r, faded(c, alpha))
		}
	}
}

const (
	legendIndent = 34
	legendPitch  = 19
	longestName  = 24
)

// legendWidth is the room that the legend takes. It stands beside the data,
// where it hides nothing.
func (p painter) legendWidth() (width vg.Length) {
	for _, s := range p.Series {
		if s.Name != "" {
			width = max(width, legendIndent+p.style(12).Width(plain.Cut(s.Name, longestName)))
		}
	}
	return min(width, vg.Length(p.Width)/2)
}

func (p painter) legend(area draw.Canvas) {
	x, y := area.Min.X, area.Max.Y-legendPitch/2
	for i, s := range p.Series {
		if s.Name == "" {
			continue
		}
		if y < area.Min.Y+legendPitch && i < len(p.Series)-1 {
			area.FillText(p.style(12), vg.Point{X: x + legendIndent, Y: y}, "…")
			return
		}
		switch s.Kind {
		case Line:
			area.StrokeLine2(draw.LineStyle{Color: shade.Series(i), Width: 2}, x+12, y, x+28, y)
		case Points:
			dot(area, vg.Point{X: x + 22, Y: y}, 3.5, shade.Series(i))
		case Bars:
			fill(area, vg.Rectangle{Min: vg.Point{X: x + 17, Y: y - 5}, Max: vg.Point{X: x + 27, Y: y + 5}}, shade.Series(i))
		}
		area.FillText(p.style(12), vg.Point{X: x + legendIndent, Y: y + 1}, plain.Cut(s.Name, longestName))
		y -= legendPitch
	}
}
