package tf

import (
	"fmt"
	"reflect"
	"strings"
	"unicode/utf8"

	"github.com/tfrepl/tfrepl/tfbind"
	"github.com/tfrepl/tfrepl/tfbind/internal/element"
)

// Value returns a copy of t's elements: a scalar, or slices nested as deep as
// t's rank, such as [][]float32. Float16 and BFloat16 give float32.
func (t *Tensor) Value() any {
	flat := reflect.ValueOf(t.flat("Value"))
	if len(t.shape) == 0 {
		return flat.Index(0).Interface()
	}
	for axis := len(t.shape) - 1; axis > 0; axis-- {
		count, width := elements(t.shape[:axis]), t.shape[axis]
		if t.Size() == 0 && count > 1<<28 {
			panic(errorf("Value", []*Tensor{t}, "that would be %d empty slices", count))
		}
		flat = element.Rows(flat, count, width)
	}
	return flat.Interface()
}

// Flat returns a copy of t's elements as one slice, such as []float32, in
// row-major order and whatever t's rank. Float16 and BFloat16 give []float32.
func (t *Tensor) Flat() any { return t.flat("Flat") }

// Item returns the only element of t, a real number or a bool (as 0 or 1).
func (t *Tensor) Item() float64 {
	t.mustHaveValue("Item")
	if t.Size() != 1 {
		panic(errorf("Item", []*Tensor{t}, "want one element, not %d; use Value", t.Size()))
	}
	switch v := reflect.ValueOf(t.flat("Item")).Index(0); {
	case v.CanFloat():
		return v.Float()
	case v.CanInt():
		return float64(v.Int())
	case v.CanUint():
		return float64(v.Uint())
	case v.Kind() != reflect.Bool:
		panic(errorf("Item", []*Tensor{t}, "want a real number; use Value"))
	case v.Bool():
		return 1
	}
	return 0
}

// Bytes returns a copy of t's raw elements, as [FromBytes] takes them.
func (t *Tensor) Bytes() (data []byte) {
	if t.DType() == String {
		panic(errorf("Bytes", []*Tensor{t}, "strings have no fixed size; use Value"))
	}
	t.lend("Bytes", func(b []byte) { data = element.Clone[byte](b) })
	return data
}

func (t *Tensor) flat(op string) (flat any) {
	t.lend(op, func(b []byte) { flat = decodeElements(t.dtype, b) })
	return flat
}

func (t *Tensor) mustHaveValue(op string) {
	mustBeUsable(op, t)
	switch {
	case t.graph != nil && t.graph.trace == nil:
		panic(errorf(op, []*Tensor{t}, "a node of a graph has no value; fetch %q with a Session's Run", t.Name()))
	case t.graph != nil || t.resource != nil && currentScope().trace != nil:
		panic(errorf(op, []*Tensor{t}, "a tensor has no value while tracing a tf.Function; return it from the function, or branch with tf.Cond"))
	case !t.dtype.hasValues():
		panic(errorf(op, []*Tensor{t}, "no Go value stands for a %v", t.dtype))
	}
}

// lend gives use t's own bytes, for the length of the call.
func (t *Tensor) lend(op string, use func([]byte)) {
	t.mustHaveValue(op)
	if t.resource != nil {
		t = t.snapshot()
		defer t.Close()
	}
	acquireAll(op, []*Tensor{t}, make([]tfbind.Handle, 0, 1))
	defer t.native.release()
	if err := t.native.handle.Read(use); err != nil {
		panic(wrapError(op, err, t))
	}
}

func decodeElements(dtype DType, b []byte) any {
	if dtype == String {
		return tfbind.Strings(b)
	}
	return element.Decode(dtype.kind(), b)
}

// String returns t in one line: its dtype and shape, then its values, of which
// a large tensor shows only the corners.
func (t *Tensor) String() string {
	if t == nil {
		return "<nil>"
	}
	var text strings.Builder
	text.WriteString(t.describe())
	if t.resource != nil {
		text.WriteString(" variable")
	}
	if t.graph != nil {
		fmt.Fprintf(&text, " node %q", t.Name())
	} else if t.HasValue() && t.Size() > 0 {
		// Printing must not panic, so what has no value just now shows none.
		_ = Try(func() {
			t.lend("String", func(b []byte) {
				text.WriteByte(' ')
				p := printer{&text, t.dtype, t.Size() > printedWhole, printedAtMost}
				p.print(t.shape, b)
			})
		})
	}
	return text.String()
}

const (
	printedWhole  = 100 // elements
	printedAtMost = 250
	printedEdge   = 3 // entries at each end of a long axis
)

type printer struct {
	text   *strings.Builder
	dtype  DType
	elide  bool
	budget int
}

func (p *printer) print(shape []int, b []byte) {
	if len(shape) == 0 {
		p.budget--
		v := reflect.ValueOf(decodeElements(p.dtype, b)).Index(0)
		if p.dtype != String {
			fmt.Fprint(p.text, v)
		} else if fmt.Fprintf(p.text, "%.200q", v); utf8.RuneCountInString(v.String()) > 200 {
			p.text.WriteString("...")
		}
		return
	}
	p.text.WriteByte('[')
	n := shape[0]
	for i, stride := 0, len(b)/n; i < n; i++ {
		if i > 0 {
			p.text.WriteByte(' ')
		}
		if p.budget <= 0 {
			p.text.WriteString("...")
			break
		}
		if p.elide && i == printedEdge && n > 2*printedEdge {
			p.text.WriteString("... ")
			i = n - printedEdge
		}
		p.print(shape[1:], b[i*stride:(i+1)*stride])
	}
	p.text.WriteByte(']')
}
