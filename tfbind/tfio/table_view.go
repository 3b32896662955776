package tfio

import (
	"fmt"
	"html"
	"math"
	"slices"
	"strconv"

	"github.com/tfrepl/tfrepl/display"
	"github.com/tfrepl/tfrepl/display/grid"
	"github.com/tfrepl/tfrepl/display/record"
	"github.com/tfrepl/tfrepl/tfbind/tfio/internal/sheet"
)

// How much of a table shows by itself.
const (
	shownRows, mostShownRows = 5, 1000
	shownColumns             = 12
	shownCell, shownTitle    = 24, 200 // characters
)

// Head returns a table of the first rows, all of which it shows, up to 1,000.
func (t *Table) Head(rows int) *Table {
	head, cut := *t, *t.sheet
	head.shown = min(max(rows, 0), t.Len())
	cut.Rows, head.sheet = cut.Rows[:head.shown], &cut
	return &head
}

// Display shows the table's first rows, as they stand in the file.
func (t *Table) Display() any {
	rows := min(max(t.shown, shownRows), mostShownRows, t.Len())
	columns := min(len(t.sheet.Names), shownColumns)
	view := grid.Table{Rows: [][]string{cutCells(t.sheet.Names[:columns])}}
	for _, r := range t.sheet.Rows[:rows] {
		view.Rows = append(view.Rows, cutCells(r.Cells[:columns]))
	}
	if rows < t.Len() || columns < len(t.sheet.Names) {
		view.Footer = fmt.Sprintf("the first %s of %s", grid.Count(rows, "row"), grid.Count(columns, "column"))
	}
	// Notebooks that recorded only String's line still pass, since it comes first.
	return display.Bundle{Metadata: map[string]any{"tfrepl": record.Annotated.Entry()}, Data: map[string]any{
		"text/plain": t.String() + "\n" + view.Text(),
		"text/html":  "<div" + record.NoMath + ">" + html.EscapeString(grid.Cut(t.String(), shownTitle)) + "</div>" + view.HTML(),
	}}
}

func cutCells(cells []string) []string {
	cut := make([]string, len(cells))
	for i, cell := range cells {
		cut[i] = grid.Cut(cell, shownCell)
	}
	return cut
}

// Describe returns a table with a row for each column of t: its name, whether it
// reads as "number" or only as "text", how many cells have a value and how many are
// missing, and how many values are distinct. Numbers also get their mean, sample
// standard deviation, least, quartiles and greatest, to 6 digits, as in pandas.
func (t *Table) Describe() *Table {
	s := &sheet.Sheet{Names: []string{"column", "kind", "count", "missing", "distinct", "mean", "std", "min", "25%", "50%", "75%", "max"}}
	s.Decimal = '.'
	for column, name := range t.sheet.Names {
		cells := make([]string, len(s.Names))
		copy(cells, append([]string{name}, t.describe(column)...))
		s.Rows = append(s.Rows, sheet.Row{Line: column + 1, Cells: cells})
	}
	return &Table{path: "description of " + t.path, sheet: s, options: &csvOptions{fill: new(math.NaN())}, shown: len(s.Rows)}
}

func (t *Table) describe(column int) []string {
	counts := func(kind string, present, different int) []string {
		return []string{kind, strconv.Itoa(present), strconv.Itoa(t.Len() - present), strconv.Itoa(different)}
	}
	numbers, err := t.sheet.Numbers(column, nil)
	if err != nil {
		var texts []string
		for _, r := range t.sheet.Rows {
			if text := r.Cells[column]; text != "" && !slices.Contains(t.options.missingClasses, text) {
				texts = append(texts, text)
			}
		}
		return counts("text", len(texts), len(distinct(texts)))
	}
	var values []float64
	var sum, squares float64
	different := map[any]bool{}
	for _, number := range numbers {
		if v, _ := strconv.ParseFloat(number, 64); number != "" && !math.IsNaN(v) {
			values, sum = append(values, v), sum+v
			different[exactly(number, v)] = true
		}
	}
	slices.Sort(values)
	cells := counts("number", len(values), len(different))
	if len(values) == 0 {
		return cells
	}
	n := float64(len(values))
	for _, v := range values {
		squares += (v - sum/n) * (v - sum/n)
	}
	figures := []float64{sum / n, math.Sqrt(squares / (n - 1))}
	for quarter := range 5 {
		below, fraction := math.Modf(float64(quarter) / 4 * (n - 1))
		v := values[int(below)]
		if fraction > 0 {
			v += fraction * (values[int(below)+1] - v)
		}
		figures = append(figures, v)
	}
	for _, v := range figures {
		cells = append(cells, strconv.FormatFloat(v, 'g', 6, 64))
	}
	return cells
}

// exactly returns a key for a number, whose nearest float64 is v, that tells large ids apart.
func exactly(number string, v float64) any {
	if math.Abs(v) >= 1<<53 {
		return number
	}
	return v
}
