package chart

import (
	"math"
	"slices"
	"strings"

	"github.com/tfrepl/tfrepl/display/internal/plain"
)

// A sheet is a grid of Braille characters, each two dots wide and four high.
type sheet struct {
	columns, rows int
	dots          []rune
	series        []int // that drew last in each character
}

func (s *sheet) set(p point, series int) {
	if !p.visible() {
		return
	}
	x, y := min(int(p.x*float64(2*s.columns)), 2*s.columns-1), min(int((1-p.y)*float64(4*s.rows)), 4*s.rows-1)
	at := y/4*s.columns + x/2
	s.dots[at] |= [4][2]rune{{0x01, 0x08}, {0x02, 0x10}, {0x04, 0x20}, {0x40, 0x80}}[y%4][x%2]
	s.series[at] = series
}

func (s *sheet) line(from, to point, series int) {
	steps := 1 + int(min(2000, max(math.Abs(to.x-from.x)*float64(2*s.columns), math.Abs(to.y-from.y)*float64(4*s.rows))))
	for i := range steps + 1 {
		part := float64(i) / float64(steps)
		s.set(point{from.x + (to.x-from.x)*part, from.y + (to.y-from.y)*part}, series)
	}
}

func seriesStyle(i int) plain.Style {
	cycle := [...]plain.Style{"34", "33", "32", "31", "35", "36"}
	return cycle[i%len(cycle)]
}

func (c *Chart) sketch(x, y span, columns, rows int) *sheet {
	page := &sheet{columns, rows, make([]rune, columns*rows), make([]int, columns*rows)}
	for n, s := range c.Series {
		switch s.Kind {
		case Line:
			for _, run := range c.runs(s, x, y, 2*columns) {
				for i, p := range run {
					page.line(run[max(i-1, 0)], p, n)
				}
			}
		case Points:
			for i := range s.Y {
				if p, ok := c.locate(x, y, s.X[i], s.Y[i]); ok {
					page.set(p, n)
				}
			}
		case Bars:
			for i := range s.Y {
				low, high, ok := c.bar(s, i, x, y)
				for at := low.x; ok && at < high.x; at += 0.5 / float64(columns) {
					page.line(point{at, 0}, point{at, high.y}, n)
				}
			}
		}
	}
	return page
}

// Text draws a chart of series in characters, with rows lines for the data.
func (c *Chart) Text(width, rows int, color bool) string {
	x, y := c.spans(0)
	xTicks, yTicks := c.axisTicks(x, y, width/14, rows/3)
	labels, margin := make([]string, rows), 0
	for _, t := range yTicks {
		labels[max(0, min(int((1-y.fraction(t.Value))*float64(rows)), rows-1))] = t.Label
		margin = max(margin, len(t.Label))
	}
	columns := max(width-margin-3, 4)
	page := c.sketch(x, y, columns, rows)
	faint := func(s string) string { return plain.Faint.If(color, s) }
	centred := func(s string) string {
		s = plain.Cut(s, columns)
		return plain.Spaces(margin+2+(columns-plain.Width(s))/2) + s
	}

	var lines []string
	if c.Title != "" {
		for _, line := range plain.Wrap(c.Title, rows, func(line string) bool { return plain.Width(line) <= columns }) {
			lines = append(lines, plain.Bold.If(color, centred(line)))
		}
	}
	if c.Y.Label != "" {
		lines = append(lines, faint(plain.Cut(c.Y.Label, width)))
	}
	for row, label := range labels {
		edge := " ┤"
		if label == "" {
			edge = " │"
		}
		lines = append(lines, faint(plain.Right(label, margin)+edge)+page.row(row, color))
	}
	rule, numbers := slices.Repeat([]rune{'─'}, columns), ""
	for _, t := range xTicks {
		at := max(0, min(int(x.fraction(t.Value)*float64(columns)), columns-1))
		if start := min(margin+2+at-len(t.Label)/2, width-len(t.Label)); start > len(numbers) {
			rule[at], numbers = '┬', plain.Left(numbers, start)+t.Label
		}
	}
	lines = append(lines, faint(plain.Spaces(margin)+" └"+string(rule)), faint(numbers))
	if c.X.Label != "" {
		lines = append(lines, faint(centred(c.X.Label)))
	}
	return strings.Join(append(lines, c.textLegend(margin+2, width, color)...), "\n")
}

func (s *sheet) row(row int, color bool) string {
	var line, run strings.Builder
	current := 0
	for at := row * s.columns; at < (row+1)*s.columns; at++ {
		if s.dots[at] == 0 {
			run.WriteByte(' ')
			continue
		}
		if s.series[at] != current {
			line.WriteString(seriesStyle(current).If(color, run.String()))
			run.Reset()
			current = s.series[at]
		}
		run.WriteRune(0x2800 + s.dots[at])
	}
	return line.String() + seriesStyle(current).If(color, strings.TrimRight(run.String(), " "))
}

func (c *Chart) textLegend(indent, width int, color bool) (lines []string) {
	used := width
	for i, s := range c.Series {
		if s.Name == "" {
			continue
		}
		name := plain.Cut(s.Name, longestName)
		entry := seriesStyle(i).If(color, "●") + " " + name
		used += plain.Width(name) + 4
		if used <= width {
			lines[len(lines)-1] += "  " + entry
		} else {
			lines, used = append(lines, plain.Spaces(indent)+entry), indent+2+plain.Width(name)
		}
	}
	return lines
}
