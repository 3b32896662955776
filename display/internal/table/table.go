// Package table lays a tensor out as text and as HTML. It reads only the
// elements that it shows, and knows no TensorFlow; of ours it imports record and
// the other internal packages of display.
package table

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"

	"github.com/tfrepl/tfrepl/display/internal/plain"
	"github.com/tfrepl/tfrepl/display/internal/stats"
	"github.com/tfrepl/tfrepl/display/record"
	"github.com/tfrepl/tfrepl/tfbind/shapes"
)

// Options are a user's choices. The zero value gives the defaults.
type Options struct {
	RowNames, ColumnNames []string // for the last two axes; plain lines
	Decimals              *int
	MaxRows, MaxColumns   int
}

// A Table is a tensor to lay out. It is valid as long as its elements are.
type Table struct {
	Options
	header   string
	shape    []int
	elements record.Elements
	stats    stats.Stats
}

// New measures a tensor. The header, such as float32[2,2], is its first line.
func New(header string, shape []int, e record.Elements, options Options) *Table {
	t := &Table{Options: options, header: header, shape: shape, elements: e}
	if e.Kind() != record.String {
		t.stats = stats.Of(e)
	}
	return t
}

// gap stands, among the indices shown, for those left out.
const gap = -1

// pick returns all of n indices, or limit of them from the two ends.
func pick(n, limit int) (shown []int) {
	for i := 0; i < n; i++ {
		if n > limit && i == (limit+1)/2 {
			shown, i = append(shown, gap), n-limit/2-1
			continue
		}
		shown = append(shown, i)
	}
	return shown
}

// A layout is the part of a tensor that is shown: a stack of matrices.
type layout struct {
	slices, rows, columns []int
	height, width         int // of a matrix
	band                  int // if not zero, the columns go on a new line after so many
	format                format
}

func (l layout) bands() iter.Seq[[]int] {
	return slices.Chunk(l.columns, cmp.Or(l.band, len(l.columns)))
}

func (l layout) offset(slice, row, column int) int { return (slice*l.height+row)*l.width + column }

func (l layout) isCut() bool {
	return slices.Contains(l.slices, gap) || slices.Contains(l.rows, gap) || slices.Contains(l.columns, gap)
}

// eachCell calls f with the place in l.columns and the offset of each element shown.
func (l layout) eachCell(f func(place, offset int)) {
	for _, slice := range l.slices {
		for _, row := range l.rows {
			for place, column := range l.columns {
				if slice != gap && row != gap && column != gap {
					f(place, l.offset(slice, row, column))
				}
			}
		}
	}
}

// layout picks what to show, with at most the given number of columns.
func (t *Table) layout(maxColumns int) layout {
	l := layout{height: 1, width: 1}
	if rank := len(t.shape); rank > 0 {
		l.width = t.shape[rank-1]
		if rank > 1 {
			l.height = t.shape[rank-2]
		}
	}
	count := t.elements.Len() / (l.height * l.width)
	maxRows, maxSlices := 20, 4
	switch {
	case t.MaxRows > 0:
		maxRows = t.MaxRows
	case count > 1 && l.height > 8:
		maxRows = 6
	case l.height > maxRows:
		maxRows = 10
	}
	if small := 8; count <= small && count*l.height <= 24 {
		maxSlices = small
	}
	l.slices, l.rows, l.columns = pick(count, maxSlices), pick(l.height, maxRows), pick(l.width, maxColumns)
	l.format = t.chooseFormat(l)
	return l
}

func name(names []string, i int) string {
	if names == nil {
		return strconv.Itoa(i)
	}
	return plain.Cut(names[i], longestString)
}

// sliceLabel names a matrix of a higher rank as Tensor.Slice would: [1, 0, :, :].
func (t *Table) sliceLabel(slice int) string {
	index := shapes.Text(record.Unravel(slice, t.shape[:len(t.shape)-2]))
	return strings.ReplaceAll(strings.TrimSuffix(index, "]"), ",", ", ") + ", :, :]"
}

func (t *Table) skippedSlices(l layout) string {
	return plain.Count(t.elements.Len()/(l.height*l.width)-len(l.slices)+1, "more slice")
}

// summary describes all the values of a tensor too large to take in at a glance.
func (t *Table) summary(l layout) []string {
	const glance = 100
	if !l.isCut() && t.elements.Len() <= glance {
		return nil
	}
	parts := append([]string{plain.Count(t.elements.Len(), "value")}, t.figures()...)
	if t.stats.Finite > glance && t.stats.Min < t.stats.Max && t.elements.Kind() != record.Bool {
		parts = append(parts, t.sparkline())
	}
	return parts
}

// sparkline is a histogram in ten characters, from the least value to the greatest.
func (t *Table) sparkline() string {
	counts, heights := t.stats.Spread(t.elements, 10), []rune("_▁▂▃▄▅▆▇█")
	var line []rune
	for _, n := range counts {
		line = append(line, heights[(n*(len(heights)-1)+slices.Max(counts)-1)/slices.Max(counts)])
	}
	return string(line)
}

func (t *Table) figures() []string {
	s, e := t.stats, t.elements
	number := func(v float64) string { return strconv.FormatFloat(v+0, 'g', 4, 64) }
	switch {
	case e.Kind() == record.Bool:
		return []string{plain.Count(int(s.Mean*float64(e.Len())+0.5), "") + " true"}
	case s.Finite == 0:
		return nil
	}
	lo, hi, of := number(s.Min), number(s.Max), ""
	switch e.Kind() {
	case record.Int, record.Uint:
		lo, hi = e.Text(s.MinAt), e.Text(s.MaxAt)
	case record.Complex:
		of = " |z|"
	}
	return []string{"min" + of + " " + lo, "max" + of + " " + hi, "mean" + of + " " + number(s.Mean), "std" + of + " " + number(s.Std)}
}

// Range gives the least and the greatest finite value of numbers, if there are any.
func (t *Table) Range() []string {
	figures := t.figures()
	return figures[:min(len(figures), 2)]
}

// Warnings calls out the values that are not finite.
func (t *Table) Warnings() (parts []string) {
	s := t.stats
	for i, tally := range []stats.Tally{s.NaN, s.PosInf, s.NegInf} {
		if tally.Count == 0 {
			continue
		}
		where := " at "
		if tally.Count > 1 {
			where = ", first at "
		}
		parts = append(parts, fmt.Sprint(plain.Count(tally.Count, ""), " ", [...]string{"NaN", "+Inf", "-Inf"}[i],
			where, shapes.Text(record.Unravel(tally.First, t.shape))))
	}
	return parts
}
