package display

import (
	"github.com/tfrepl/tfrepl/display/internal/stats"
	"github.com/tfrepl/tfrepl/display/record"
	"github.com/tfrepl/tfrepl/tfbind"
	"github.com/tfrepl/tfrepl/tfbind/hook/lend"
	"github.com/tfrepl/tfrepl/tfbind/shapes"
	"github.com/tfrepl/tfrepl/tfbind/tf"
)

// An array is the value that a tensor had when a view took it. Its elements are
// read in TensorFlow's own memory, and never copied as a whole.
type array struct {
	dtype  string
	shape  []int
	tensor *tf.Tensor
}

// newArray takes a tensor, or a Go value that tf.Const takes, for a view.
func newArray(view string, v any) array {
	t, isTensor := v.(*tf.Tensor)
	if !isTensor || t.IsVariable() && t.HasValue() {
		if err := tf.Try(func() { tf.Eagerly(func() { t = tf.Const(v) }) }); err != nil {
			misuse(view, "%v", err)
		}
	}
	if !t.HasValue() {
		misuse(view, "got %v, which has no value to show", t)
	}
	return array{t.DType().String(), t.Shape(), t}
}

// realArray is like newArray, for views that place each element on a scale.
func realArray(view string, v any) array {
	a := newArray(view, v)
	if dtype := a.tensor.DType(); dtype == tf.String || dtype.IsComplex() {
		misuse(view, "got %s; want real numbers or bools", a)
	}
	return a
}

func (a array) String() string { return a.dtype + shapes.Text(a.shape) }

// read lends the elements to use, which must not keep them.
func (a array) read(use func(record.Elements)) {
	lend.Bytes(a.tensor, func(data []byte) {
		if a.tensor.DType() == tf.String {
			use(record.Strings(a.tensor.Size(), func(i int) string {
				return tfbind.Strings(data[i*tfbind.StringSize:][:tfbind.StringSize])[0]
			}))
			return
		}
		e, err := record.Numbers(a.dtype, data)
		if err != nil {
			panic(err)
		}
		use(e)
	})
}

// measure describes real numbers, and tells whether their dtype is a whole one.
func (a array) measure() (s stats.Stats, whole bool) {
	a.read(func(e record.Elements) { s, whole = stats.Of(e), e.Kind() != record.Float })
	return s, whole
}

// columns copies the columns of a real matrix; a vector is one column.
func (a array) columns() [][]float64 {
	columns := make([][]float64, 1)
	if len(a.shape) == 2 {
		columns = make([][]float64, a.shape[1])
	}
	for i := range columns {
		columns[i] = make([]float64, a.shape[0])
	}
	a.read(func(e record.Elements) {
		for at, values := range stats.Chunks(e) {
			for i, v := range values {
				columns[(at+i)%len(columns)][(at+i)/len(columns)] = v
			}
		}
	})
	return columns
}
