package nn

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/tfrepl/tfrepl/display"
	"github.com/tfrepl/tfrepl/display/grid"
)

const (
	lossName         = "loss"
	validationPrefix = "val_"
)

// History holds a value for each finished epoch under "loss" and each metric's
// name, and for validation under the same names after "val_". It shows as a table.
type History map[string][]float64

// Epochs returns the number of finished epochs.
func (h History) Epochs() int { return len(h[lossName]) }

// Plot draws the named values against the epoch; by default, the losses.
func (h History) Plot(names ...string) *display.Chart {
	if len(names) == 0 {
		names = slices.Compact([]string{lossName, h.watched()})
	}
	epochs := make([]int, h.Epochs())
	for i := range epochs {
		epochs[i] = i + 1
	}
	var chart *display.Chart
	for _, name := range names {
		switch {
		case h[name] == nil:
			panic(misuse("Plot", fmt.Sprintf("the history has no %q; it has %q", name, reportOrder(h))))
		case chart == nil:
			chart = display.Plot(epochs, h[name])
		default:
			chart.Plot(epochs, h[name])
		}
	}
	return chart.XLabel("epoch").Legend(names...)
}

// String returns a row for each epoch, or of many for the first and last five.
func (h History) String() string { return h.table().Text() }

// Display returns the table of epochs, for package display.
func (h History) Display() any { return display.Bundle{Data: h.table().Forms()} }

func (h History) table() grid.Table {
	const ends = 5
	if h.Epochs() == 0 {
		return grid.Table{Rows: [][]string{{"no finished epoch"}}}
	}
	names := reportOrder(h)
	t := grid.Table{Rows: [][]string{append([]string{"epoch"}, names...)}}
	for epoch := range h.Epochs() {
		row := []string{strconv.Itoa(epoch + 1)}
		for _, name := range names {
			row = append(row, "")
			if epoch < len(h[name]) {
				row[len(row)-1] = number(h[name][epoch])
			}
		}
		t.Rows = append(t.Rows, row)
	}
	if h.Epochs() > 2*ends+1 {
		t.Rows = slices.Replace(t.Rows, 1+ends, len(t.Rows)-ends, slices.Repeat([]string{"…"}, 1+len(names)))
	}
	return t
}

// watched is the name of the loss that by default decides which epoch is best.
func (h History) watched() string {
	if h[validationPrefix+lossName] != nil {
		return validationPrefix + lossName
	}
	return lossName
}

// bestEpoch returns the one, counted from 1, with the lowest value of the name minimize
// or the highest of maximize. With neither it goes by the watched loss.
func (h History) bestEpoch(minimize, maximize string) int {
	best, values, highest := 0, h[cmp.Or(minimize, maximize, h.watched())], maximize != ""
	for i, v := range values {
		if highest && v > values[best] || !highest && v < values[best] || math.IsNaN(values[best]) && !math.IsNaN(v) {
			best = i
		}
	}
	return best + 1
}

// reportOrder sorts names with training before validation, and each loss first.
func reportOrder[V any](values map[string]V) []string {
	rank := func(name string) int {
		metric, validation := strings.CutPrefix(name, validationPrefix)
		n := 0
		if validation {
			n += 2
		}
		if metric != lossName {
			n++
		}
		return n
	}
	return slices.SortedFunc(maps.Keys(values), func(a, b string) int { return cmp.Or(rank(a)-rank(b), strings.Compare(a, b)) })
}

func number(v float64) string { return fmt.Sprintf("%#.4g", v) }
