package chart

import (
	"math"
	"strings"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/tfrepl/tfrepl/display/internal/plain"
	"github.com/tfrepl/tfrepl/display/record"
)

const (
	titleSize, titlePitch = 15, 17
	labelSize, labelPitch = 13, 15
	noteSize, notePitch   = 12, 16
)

// Omissions says what a reader would miss in a chart of series. The caller has
// counted the values up to zero among those of histograms.
func (c *Chart) Omissions(notPositive int) (notes []string) {
	x, y := c.spans(0.04)
	finite, placed, visible := notPositive, 0, 0
	for _, s := range c.Series {
		for i, v := range s.Y {
			var isPlaced, isVisible bool
			switch {
			case s.Kind == Bars && v > 0:
				_, _, isVisible = c.bar(s, i, x, y)
				isPlaced = true
			case s.Kind == Bars || math.IsNaN(s.X[i]*0+v*0):
				continue
			default:
				var at point
				at, isPlaced = c.locate(x, y, s.X[i], v)
				// A line may cross the chart between two points that lie outside.
				isVisible = isPlaced && (s.Kind == Line && len(s.Y) > 1 || at.visible())
			}
			finite++
			if isPlaced {
				placed++
			}
			if isVisible {
				visible++
			}
		}
	}
	switch left := finite - placed; {
	case finite == 0:
		return []string{"nothing to draw: no finite value lies in the chart"}
	case left > 0:
		notes = append(notes, plain.Count(left, "value")+" of zero or less not drawn on the logarithmic axis")
	}
	if placed > 0 && visible == 0 {
		notes = append(notes, "nothing to draw: every value lies outside the limits")
	}
	return notes
}

// lettering is the chart's longer texts, each broken into lines that fit.
type lettering struct{ title, xLabel, yLabel, notes []string }

func (c *Chart) lettering() (l lettering) {
	p := painter{Chart: c}
	across := vg.Length(c.Width) - 14 - p.legendWidth()
	if c.Scale != nil {
		across -= colorBarWidth
	}
	wrap := func(text string, size, room vg.Length, most int) []string {
		return plain.Wrap(text, most, func(line string) bool { return p.style(size).Width(line) <= room })
	}
	l.title = wrap(c.Title, titleSize, across, max(2, c.Height/3/titlePitch))
	l.xLabel = wrap(c.X.Label, labelSize, across, 3)
	l.yLabel = wrap(c.Y.Label, labelSize, vg.Length(c.Height-12), 3)
	for _, note := range c.Notes {
		l.notes = append(l.notes, wrap(note, noteSize, vg.Length(c.Width-14), 3)...)
	}
	return l
}

// ExtraHeight is the room that the notes, and further lines of the title and of
// the label below, take from the data.
func (c *Chart) ExtraHeight() int {
	l := c.lettering()
	return (len(l.title)-1)*titlePitch + (len(l.xLabel)-1)*labelPitch + len(l.notes)*notePitch
}

// Look tells whether the chart has more than its values and lettering of one line.
func (c *Chart) Look() record.Look {
	if _, anyTiny := c.cellLabels(); anyTiny || c.ExtraHeight() > 0 || len(c.lettering().yLabel) > 1 {
		return record.Annotated
	}
	return record.Plain
}

// drawNotes writes lines at the bottom of area, and returns the rest of it.
func (p painter) drawNotes(area draw.Canvas, lines []string) draw.Canvas {
	for i, line := range lines {
		y := area.Min.Y + vg.Length(len(lines)-i)*notePitch - 10
		area.FillText(p.style(noteSize), vg.Point{X: area.Min.X, Y: y}, line)
	}
	return draw.Crop(area, 0, 0, vg.Length(len(lines))*notePitch, 0)
}

func joined(lines []string) string { return strings.Join(lines, "\n") }
