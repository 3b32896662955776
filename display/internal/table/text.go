package table

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tfrepl/tfrepl/display/grid"
	"github.com/tfrepl/tfrepl/display/internal/plain"
	"github.com/tfrepl/tfrepl/display/record"
)

// Text lays the table out in lines of at most width columns, or in as many as a
// user's MaxColumns needs.
func (t *Table) Text(width int, color bool) string {
	header := plain.Bold.If(color, t.header)
	switch {
	case t.elements.Len() == 0:
		return header + " empty"
	case len(t.shape) == 0:
		return header + " " + t.scalar()
	}
	g := t.fit(width)
	g.color = color
	lines := []string{t.Caption(width, color)}
	for _, slice := range g.slices {
		if slice == gap {
			lines = append(lines, "", plain.Faint.If(color, "⋮ "+t.skippedSlices(g.layout)))
			continue
		}
		if len(t.shape) > 2 {
			lines = append(lines, "", plain.Faint.If(color, t.sliceLabel(slice)))
		}
		for band := range g.bands() {
			part := g
			part.columns = band
			lines = append(lines, part.matrix(slice)...)
		}
	}
	return strings.Join(lines, "\n")
}

// A sheet is a layout with the widths of its columns.
type sheet struct {
	*Table
	layout
	margin int   // for the rows' names
	widths []int // by place in columns
	color  bool
}

// fit returns the sheet that shows the most within width.
func (t *Table) fit(width int) sheet {
	g := t.widest(width)
	const mostBands = 5
	if len(t.shape) > 1 || !g.isCut() || t.MaxColumns > 0 || g.width > mostBands*width/(grid.Gutter+1) {
		return g
	}
	// A vector goes on over a few lines rather than lose its middle.
	whole := t.sheet(g.width)
	cell := slices.Max(whole.widths)
	bands := (g.width-1)/max(width/(grid.Gutter+cell), 1) + 1
	if bands > mostBands {
		return g
	}
	whole.band, whole.widths = (g.width-1)/bands+1, slices.Repeat([]int{cell}, g.width)
	return whole
}

// widest returns the sheet with the most columns that fit side by side in width.
func (t *Table) widest(width int) sheet {
	columns := min(t.shape[len(t.shape)-1], cmp.Or(t.MaxColumns, max(width/(grid.Gutter+1), 1)))
	for ; ; columns-- {
		g := t.sheet(columns)
		total := g.margin
		for _, w := range g.widths {
			total += grid.Gutter + w
		}
		if total <= width || columns == 1 || t.MaxColumns > 0 {
			return g
		}
		if total > 2*width {
			columns = max(2, columns*3/4)
		}
	}
}

func (t *Table) sheet(maxColumns int) sheet {
	g := sheet{Table: t, layout: t.layout(maxColumns)}
	g.widths = make([]int, len(g.columns))
	for place, column := range g.columns {
		g.widths[place] = plain.Width(g.label(t.ColumnNames, column, "…"))
	}
	g.eachCell(func(place, offset int) {
		g.widths[place] = max(g.widths[place], plain.Width(t.cell(g.format, offset)))
	})
	for _, row := range g.rows {
		if len(t.shape) > 1 {
			g.margin = max(g.margin, plain.Width(g.label(t.RowNames, row, "⋮")))
		}
	}
	return g
}

func (g sheet) label(names []string, i int, ifGap string) string {
	if i == gap {
		return ifGap
	}
	return name(names, i)
}

func (g sheet) matrix(slice int) []string {
	lines := []string{g.line("", func(column int) (string, plain.Style) {
		return g.label(g.ColumnNames, column, "…"), plain.Faint
	})}
	for _, row := range g.rows {
		label := ""
		if len(g.shape) > 1 {
			label = g.label(g.RowNames, row, "⋮")
		}
		lines = append(lines, g.line(label, func(column int) (string, plain.Style) {
			switch {
			case row == gap && column == gap:
				return "⋱", plain.Faint
			case row == gap:
				return "⋮", plain.Faint
			case column == gap:
				return "…", plain.Faint
			case !g.isFinite(g.offset(slice, row, column)):
				return g.cell(g.format, g.offset(slice, row, column)), plain.Alarm
			}
			return g.cell(g.format, g.offset(slice, row, column)), ""
		}))
	}
	return lines
}

func (g sheet) line(label string, cell func(column int) (string, plain.Style)) string {
	columns := []grid.Column{{Width: g.margin, Left: g.RowNames != nil}}
	cells := []grid.Cell{{Text: label, Style: plain.Faint}}
	for place, column := range g.columns {
		text, style := cell(column)
		columns = append(columns, grid.Column{Width: g.widths[place], Left: g.elements.Kind() == record.String})
		cells = append(cells, grid.Cell{Text: text, Style: style})
	}
	return grid.Line(columns, cells, g.color)
}

// wrap joins parts into as few lines as fit.
func wrap(parts []string, width int, style plain.Style, color bool) (lines []string) {
	const separator = " · "
	for _, part := range parts {
		if last := len(lines) - 1; last >= 0 && plain.Width(lines[last]+separator+part) <= width {
			lines[last] += separator + part
		} else {
			lines = append(lines, part)
		}
	}
	for i, line := range lines {
		lines[i] = style.If(color, line)
	}
	return lines
}

// Caption is the first lines of Text: what the tensor is, without its values.
func (t *Table) Caption(width int, color bool) string {
	lines := []string{plain.Bold.If(color, t.header)}
	lines = append(lines, wrap(t.summary(t.fit(width).layout), width, plain.Faint, color)...)
	return strings.Join(append(lines, wrap(t.Warnings(), width, plain.Alarm, color)...), "\n")
}

// Line describes the tensor in one line. Warnings come first, so that cutting it
// to width keeps them.
func (t *Table) Line(width int) string {
	parts := t.Warnings()
	switch {
	case t.elements.Len() == 1:
		parts = []string{t.scalar()}
	case t.elements.Len() > 1:
		parts = append(parts, t.figures()...)
	}
	return plain.Cut(strings.TrimSpace(t.header+" "+strings.Join(parts, " · ")), width)
}
