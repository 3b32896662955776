// Package grid sets rows of text in columns, for a terminal, a notebook or a
// Markdown page. Every table of tfrepl's is set by it.
//
// It knows no TensorFlow, and is not part of the stable API.
package grid

import (
	"fmt"
	"html"
	"slices"
	"strings"

	"github.com/tfrepl/tfrepl/display/internal/plain"
	"github.com/tfrepl/tfrepl/display/record"
)

// Gutter is the number of spaces between two columns.
const Gutter = 2

// A Column is how the cells under one another are set.
type Column struct {
	Width int
	Left  bool // flush left, as text is; numbers are flush right
}

// A Cell is one line of text, with its look in a terminal.
type Cell struct {
	Text  string
	Style plain.Style
}

// Line sets one cell in each column. A cell that is too wide pushes the rest out.
func Line(columns []Column, cells []Cell, color bool) string {
	texts := make([]string, len(cells))
	for i, cell := range cells {
		text, padding := cell.Style.If(color, cell.Text), plain.Spaces(columns[i].Width-plain.Width(cell.Text))
		texts[i] = padding + text
		if columns[i].Left {
			texts[i] = text + padding
		}
	}
	return strings.TrimRight(strings.Join(texts, plain.Spaces(Gutter)), " ")
}

// A Table is rows of equal length. In HTML and Markdown the first is the heading.
type Table struct {
	Rows        [][]string
	TextColumns int    // so many columns are flush left, and the rest flush right
	Footer      string // a line under the table, if not empty

	// These limit Text, unless they are zero.
	MaxColumn int // a wider cell pushes its own line out, and not its whole column
	MaxLine   int // a longer line is cut
}

// Text returns the table as lines, without a final newline.
func (t Table) Text() string {
	var columns []Column
	rows := make([][]Cell, len(t.Rows))
	for r, row := range t.Rows {
		for i, text := range row {
			if i == len(columns) {
				columns = append(columns, Column{Left: i < t.TextColumns})
			}
			text = plain.Line(text)
			if width := plain.Width(text); t.MaxColumn == 0 || width <= t.MaxColumn {
				columns[i].Width = max(columns[i].Width, width)
			}
			rows[r] = append(rows[r], Cell{Text: text})
		}
	}
	var lines []string
	for _, cells := range rows {
		line := Line(columns, cells, false)
		if t.MaxLine > 0 {
			line = Cut(line, t.MaxLine)
		}
		lines = append(lines, line)
	}
	if t.Footer != "" {
		lines = append(lines, t.Footer)
	}
	return strings.Join(lines, "\n")
}

// HTML returns the table for a notebook.
func (t Table) HTML() string {
	var b strings.Builder
	b.WriteString(`<table` + record.NoMath + ` style="margin-left:0;font-variant-numeric:tabular-nums">`)
	tag := "th"
	for _, row := range t.Rows {
		b.WriteString("<tr>")
		for i, text := range row {
			align := "right"
			if i < t.TextColumns {
				align = "left"
			}
			fmt.Fprintf(&b, `<%s style="text-align:%s;white-space:pre">%s</%[1]s>`, tag, align, plain.Markup(text))
		}
		b.WriteString("</tr>")
		tag = "td"
	}
	return b.String() + "</table>" + html.EscapeString(t.Footer)
}

// Forms returns the table by MIME type, as the Data of a display.Bundle.
func (t Table) Forms() map[string]any {
	return map[string]any{"text/plain": t.Text(), "text/html": t.HTML()}
}

// MarkdownHeading begins a Markdown table, whose rows can then be written as
// they become known. It ends with a newline.
func MarkdownHeading(titles ...string) string {
	return MarkdownRow(titles...) + strings.Repeat("|---", len(titles)) + "|\n"
}

// MarkdownRow returns one row of a Markdown table, with its newline.
func MarkdownRow(cells ...string) string {
	cells = slices.Clone(cells)
	for i, text := range cells {
		cells[i] = strings.ReplaceAll(plain.Line(text), "|", `\|`)
	}
	return "| " + strings.Join(cells, " | ") + " |\n"
}

// Cut shortens text to at most width columns, the last of them an ellipsis.
func Cut(text string, width int) string { return plain.Cut(text, width) }

// Count writes n with separators and, unless it is empty, a noun: "1,024 values".
func Count(n int, noun string) string { return plain.Count(n, noun) }

// Width returns how many columns a line of text takes.
func Width(text string) int { return plain.Width(text) }
