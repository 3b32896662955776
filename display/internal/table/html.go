package table

import (
	"cmp"
	"fmt"
	"math"
	"strings"

	"github.com/tfrepl/tfrepl/display/internal/plain"
	"github.com/tfrepl/tfrepl/display/internal/stats"
	"github.com/tfrepl/tfrepl/display/record"
)

// Styles are inline, because Jupyter drops style sheets from a notebook that is
// not yet trusted. Text keeps the page's colour and shades are translucent, so
// one table suits light and dark themes.
const (
	// Monospace is the style of a block of figures.
	Monospace  = "font-family:ui-monospace,Menlo,Consolas,'DejaVu Sans Mono',monospace;font-size:12px;line-height:1.5"
	tableStyle = "border-collapse:collapse;table-layout:auto;margin:2px 0 4px;font-size:12px;color:inherit;white-space:pre;text-align:right"
	padding    = "padding:2px 7px"
	// Faint is the style of indices and remarks.
	Faint = "opacity:0.65;font-weight:normal"
	alarm = "background:#c2188f;color:#fff"
)

// HTML lays the table out for a notebook.
func (t *Table) HTML() string {
	var b strings.Builder
	fmt.Fprintf(&b, `<div%s style="%s"><b>%s</b>`, record.NoMath, Monospace, plain.Markup(t.header))
	switch {
	case t.elements.Len() == 0:
		b.WriteString(" empty")
	case len(t.shape) == 0:
		b.WriteString(` <span style="white-space:pre-wrap">` + plain.Markup(t.scalar()) + "</span>")
	default:
		t.writeBody(&b)
	}
	return b.String() + "</div>"
}

func (t *Table) writeBody(b *strings.Builder) {
	const roomInCharacters = 112
	g := t.fit(roomInCharacters)
	l := g.layout
	if whole := 16; g.band == 0 && (l.width <= whole || t.ColumnNames != nil && l.width <= 2*whole) {
		l = t.layout(cmp.Or(t.MaxColumns, l.width)) // Better to scroll a little than to cut.
	}
	if summary := t.summary(l); summary != nil {
		fmt.Fprintf(b, ` <span style="%s">%s</span>`, Faint, plain.Markup(strings.Join(summary, " · ")))
	}
	for _, warning := range t.Warnings() {
		fmt.Fprintf(b, ` <span style="%s;padding:1px 6px;border-radius:3px;white-space:nowrap">%s</span>`, alarm, warning)
	}
	b.WriteString("\n<div style=\"overflow-x:auto\">")
	for _, slice := range l.slices {
		b.WriteString(`<div style="display:inline-block;vertical-align:middle;margin-right:20px">`)
		if slice == gap {
			fmt.Fprintf(b, `<span style="%s">… %s …</span>`, Faint, t.skippedSlices(l))
		} else {
			t.writeMatrix(b, l, slice)
		}
		b.WriteString("</div>")
	}
	b.WriteString("</div>")
}

func (t *Table) writeMatrix(b *strings.Builder, l layout, slice int) {
	if len(t.shape) > 2 {
		fmt.Fprintf(b, `<div style="margin-top:4px">%s</div>`, t.sliceLabel(slice))
	}
	fmt.Fprintf(b, `<table style="%s">`, tableStyle)
	for l.columns = range l.bands() {
		t.writeRows(b, l, slice)
	}
	b.WriteString("</table>")
}

func (t *Table) writeRows(b *strings.Builder, l layout, slice int) {
	// Notebooks stripe rows and set each cell flush right, unless told otherwise.
	const row = "\n<tr style=\"background:none\">"
	align := ""
	if t.elements.Kind() == record.String {
		align = ";text-align:left"
	}
	heading := func(names []string, i int, ifGap, align string) {
		if i != gap {
			ifGap = plain.Markup(name(names, i))
		}
		fmt.Fprintf(b, `<th style="%s;%s%s">%s</th>`, padding, Faint, align, ifGap)
	}
	b.WriteString(row)
	if len(t.shape) > 1 {
		b.WriteString(`<th style="padding:0"></th>`)
	}
	for _, column := range l.columns {
		heading(t.ColumnNames, column, "…", align)
	}
	for _, r := range l.rows {
		b.WriteString("</tr>" + row)
		if len(t.shape) > 1 {
			heading(t.RowNames, r, "⋮", "")
		}
		for _, column := range l.columns {
			text, style := "⋮", ";"+Faint
			switch {
			case r == gap && column == gap:
				text = "⋱"
			case column == gap:
				text = "…"
			case r != gap:
				offset := l.offset(slice, r, column)
				text, style = plain.Markup(t.cell(l.format, offset)), t.shading(offset)
			}
			fmt.Fprintf(b, `<td style="%s%s%s">%s</td>`, padding, style, align, text)
		}
	}
	b.WriteString("</tr>")
}

// shading is blue below zero and orange above, deeper away from it. Data of one
// sign is shaded over its own range.
func (t *Table) shading(offset int) string {
	e, s := t.elements, t.stats
	switch {
	case !t.isFinite(offset):
		return ";" + alarm
	case e.Kind() == record.String || s.Min == s.Max:
		return ""
	}
	v := stats.At(e, offset)
	nearest := max(s.Min, min(0, s.Max)) // to zero
	depth := math.Abs(v-nearest) / max(s.Max-nearest, nearest-s.Min)
	hue := "238,120,40"
	if v < 0 {
		hue = "59,130,214"
	}
	const deepest = 0.6 // Both black and white text still read on it.
	return fmt.Sprintf(";background:rgba(%s,%.2f)", hue, deepest*min(depth, 1))
}
