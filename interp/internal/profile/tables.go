package profile

import (
	"cmp"
	"fmt"
	"html"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/tfrepl/tfrepl/display/grid"
	"github.com/tfrepl/tfrepl/interp/internal/machine"
)

// A Layout says how to write the tables.
type Layout struct {
	Rows    int // at most, in each
	Width   int // of the text, in columns
	Seconds func(float64) string
}

// Forms returns the profile by MIME type: a summary, and tables by function, line, op and trace.
func (p *Profile) Forms(layout Layout) map[string]any {
	w := writer{Profile: p, Layout: layout}
	for _, s := range p.stacks {
		w.total.add(s.times)
	}
	summary := w.summary()
	text, markup := summary, "<p>"+html.EscapeString(summary)+"</p>"
	for _, table := range []grid.Table{w.byFunction(), w.byLine(), w.byOp(), w.byTrace()} {
		if len(table.Rows) <= 1 {
			continue
		}
		if more := len(table.Rows) - 1 - layout.Rows; more > 0 {
			table.Rows, table.Footer = table.Rows[:1+layout.Rows], fmt.Sprintf("… and %d more", more)
		}
		markup += "<div>" + table.HTML() + "</div>"
		text += "\n\n" + narrowed(table, layout.Width).Text()
	}
	return map[string]any{"text/plain": text, "text/html": markup}
}

// narrowed cuts the widest column of text until the table fits, so that no figure is lost.
func narrowed(table grid.Table, width int) grid.Table {
	const narrowest = 16
	for limit := width; limit >= narrowest; limit-- {
		heading, _, _ := strings.Cut(table.Text(), "\n")
		if utf8.RuneCountInString(heading) <= width {
			break
		}
		for _, row := range table.Rows {
			for i := range table.TextColumns {
				row[i] = grid.Cut(row[i], limit)
			}
		}
	}
	return table
}

type writer struct {
	*Profile
	Layout
	total times
}

func (w writer) time(d time.Duration) string {
	if d == 0 {
		return ""
	}
	return w.Seconds(d.Seconds())
}

func (w writer) summary() string {
	text := "wall time " + w.Seconds(w.wall.Seconds())
	if w.total.sum() == 0 {
		return text + ", too short for a sample"
	}
	var parts []string
	for activity, spent := range w.total {
		if spent > 0 {
			parts = append(parts, activityNames[activity]+" "+w.time(spent))
		}
	}
	if w.total.sum() > w.wall {
		text += "; all goroutines together"
	}
	return text + ": " + strings.Join(parts, ", ")
}

// split returns a cell for each activity that took a hundredth of the whole profile.
func (w writer) split(cell func(activity int) string) (cells []string) {
	for activity, spent := range w.total {
		if spent > w.total.sum()/100 {
			cells = append(cells, cell(activity))
		}
	}
	return cells
}

// A tally is the time of one function or line.
type tally struct {
	labels []string
	own    times         // spent there, or in the compiled packages that it calls
	total  time.Duration // with the cells' functions that it calls
}

// tabulate has a row for each distinct label of the calls, with the most time of its own first.
func (w writer) tabulate(heading []string, label func(machine.Entry) []string) grid.Table {
	tallies := map[string]*tally{}
	for _, s := range w.stacks {
		counted := map[*tally]bool{}
		for i, call := range s.calls {
			labels := label(call)
			key := strings.Join(labels, "\n")
			t := cmp.Or(tallies[key], &tally{labels: labels})
			tallies[key] = t
			if i == 0 {
				t.own.add(s.times)
			}
			if !counted[t] {
				t.total, counted[t] = t.total+s.times.sum(), true
			}
		}
	}
	table := grid.Table{TextColumns: len(heading)}
	table.Rows = [][]string{slices.Concat(heading, []string{"Total"}, w.split(func(a int) string { return activityNames[a] }))}
	for _, t := range slices.SortedFunc(maps.Values(tallies), func(a, b *tally) int {
		return cmp.Or(cmp.Compare(b.own.sum(), a.own.sum()), cmp.Compare(b.total, a.total), slices.Compare(a.labels, b.labels))
	}) {
		table.Rows = append(table.Rows, slices.Concat(t.labels, []string{w.time(t.total)}, w.split(func(a int) string { return w.time(t.own[a]) })))
	}
	return table
}

func (w writer) byFunction() grid.Table {
	return w.tabulate([]string{"Function"}, func(call machine.Entry) []string { return []string{functionOf(call)} })
}

const codeWidth = 60

func (w writer) byLine() grid.Table {
	return w.tabulate([]string{"Line", "Code"}, func(call machine.Entry) []string {
		return []string{fmt.Sprintf("%s:%d", filepath.Base(call.File), call.Line), grid.Cut(strings.TrimSpace(call.Text), codeWidth)}
	})
}

func (w writer) byOp() grid.Table {
	table := grid.Table{TextColumns: 3, Rows: [][]string{{"Op", "Operands", "Traced at", "Calls", "Time"}}}
	anyTraced := false
	for _, op := range w.ops.Ops {
		spent := w.time(op.Time)
		if op.Traced {
			spent = "~" + spent // an estimate
		}
		anyTraced = anyTraced || op.Line != ""
		table.Rows = append(table.Rows, []string{op.Name, grid.Cut(op.Operands, codeWidth), op.Line, fmt.Sprint(op.Calls), spent})
	}
	if !anyTraced {
		table.TextColumns--
		for i, row := range table.Rows {
			table.Rows[i] = slices.Delete(row, 2, 3)
		}
	}
	return table
}

func (w writer) byTrace() grid.Table {
	table := grid.Table{TextColumns: 2, Rows: [][]string{{"Traced function", "Last traced again because", "Traces", "Again", "Time"}}}
	for _, trace := range w.ops.Traces {
		table.Rows = append(table.Rows, []string{trace.Function, trace.Reason, fmt.Sprint(trace.Count), fmt.Sprint(trace.Again), w.time(trace.Time)})
	}
	return table
}
