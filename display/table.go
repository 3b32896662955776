package display

import (
	"github.com/tfrepl/tfrepl/display/internal/table"
	"github.com/tfrepl/tfrepl/display/record"
	"github.com/tfrepl/tfrepl/display/sink"
	"github.com/tfrepl/tfrepl/tfbind/shapes"
	"github.com/tfrepl/tfrepl/tfbind/tf"
)

// A TableView is the view that [Table] returns.
type TableView struct {
	array   array
	header  string
	options table.Options
}

// Table shows a tensor, or a Go value that tf.Const takes, as a table. That is
// how a tensor shows by itself, unless it is shaped like an image.
func Table(values any) *TableView {
	v := &TableView{array: newArray("Table", values)}
	v.header = v.array.String()
	if t, ok := values.(*tf.Tensor); ok {
		v.header = header(t)
	}
	return v
}

func header(t *tf.Tensor) string {
	text := shapes.Describe(t.DType().String(), t.Shape())
	if t.IsVariable() {
		text += " variable"
	}
	return text
}

// ColumnNames names the entries of the last axis, in place of their indices.
func (v *TableView) ColumnNames(names ...string) *TableView {
	v.options.ColumnNames = checkNames("ColumnNames", names, v.axisFromEnd("ColumnNames", 1))
	return v
}

// RowNames names the entries of the last axis but one, in place of their indices.
func (v *TableView) RowNames(names ...string) *TableView {
	v.options.RowNames = checkNames("RowNames", names, v.axisFromEnd("RowNames", 2))
	return v
}

func (v *TableView) axisFromEnd(method string, n int) int {
	if len(v.array.shape) < n {
		misuse(method, "got %s; want a rank of at least %d", v.array, n)
	}
	return v.array.shape[len(v.array.shape)-n]
}

// Decimals sets the number of digits after the decimal point, up to 20.
func (v *TableView) Decimals(n int) *TableView {
	checkBetween("Decimals", n, 0, 20)
	v.options.Decimals = &n
	return v
}

// Limit shows up to the given numbers of rows and columns, at most 1,000 of
// each, whatever the room. Zero keeps the default.
func (v *TableView) Limit(rows, columns int) *TableView {
	checkBetween("Limit", rows, 0, 1000)
	checkBetween("Limit", columns, 0, 1000)
	v.options.MaxRows, v.options.MaxColumns = rows, columns
	return v
}

// String gives the table as plain text.
func (v *TableView) String() string { return v.render(sink.Frontend{}).text() }

// Save writes the table to a file, as [Save] does.
func (v *TableView) Save(path string) error { return Save(path, v) }

func (v *TableView) render(to sink.Frontend) (b Bundle) {
	v.array.read(func(e record.Elements) {
		t := table.New(v.header, v.array.shape, e, v.options)
		b = textBundle(t.Text(textWidth(to), to.Color && !to.Notebook))
		if to.Notebook {
			b.Data[mimeHTML], b.Data[record.MIME] = t.HTML(), record.Of(v.array.shape, e)
		}
	})
	return b
}
