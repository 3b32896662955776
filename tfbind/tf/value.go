package tf

import (
	"reflect"
	"slices"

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
	t.mustBeNestable("Value")
	for axis := len(t.shape) - 1; axis > 0; axis-- {
		flat = element.Rows(flat, elements(t.shape[:axis]), t.shape[axis])
	}
	return flat.Interface()
}

// Flat returns a copy of t's elements as one slice, such as []float32, in
// row-major order and whatever t's rank. Float16 and BFloat16 give []float32.
func (t *Tensor) Flat() any { return t.flat("Flat") }

// Item returns the only element of t, a real number or a bool (as 0 or 1). It refuses
// an integer that a float64 would round; [As] reads those.
func (t *Tensor) Item() float64 {
	t.mustHaveValue("Item")
	if t.Size() != 1 {
		panic(errorf("Item", []*Tensor{t}, "want one element, not %d; use Value", t.Size()))
	}
	switch v := reflect.ValueOf(t.flat("Item")).Index(0); {
	case v.CanFloat():
		return v.Float()
	case v.CanInt() || v.CanUint():
		var item float64
		if !element.SetExact(reflect.ValueOf(&item).Elem(), v) {
			panic(errorf("Item", []*Tensor{t}, "a float64 would round %v; use tf.As[%v], or Cast first", v, t.dtype))
		}
		return item
	case v.Kind() != reflect.Bool:
		panic(errorf("Item", []*Tensor{t}, "want a real number; use Value"))
	case v.Bool():
		return 1
	}
	return 0
}

// As returns a copy of t's elements as a T: a number, bool or string, or slices or arrays
// of them nested as deep as t's rank, as in As[[][]float32](t). It panics rather than
// change the rank or a value, so a float64 becomes a float32 only after a Cast.
func As[T any](t *Tensor) (value T) {
	if err := t.Decode(&value); err != nil {
		panic(err)
	}
	return value
}

// Decode is [As] for the type that pointer points to. It returns an error where that
// panics, and then changes nothing.
func (t *Tensor) Decode(pointer any) (err error) {
	const op = "As"
	defer catch(&err)
	target := reflect.ValueOf(pointer)
	if target.Kind() != reflect.Pointer || target.IsNil() {
		return errorf("Decode", nil, "got a %T, want a pointer that is not nil", pointer)
	}
	flat := reflect.ValueOf(t.flat(op))
	t.mustBeNestable(op)
	value := reflect.New(target.Type().Elem()).Elem()
	if err := element.Nest(value, flat, t.shape); err != nil {
		return wrapError(op, err, t)
	}
	target.Elem().Set(value)
	return nil
}

// mustBeNestable refuses an empty tensor whose slices would fill the memory.
func (t *Tensor) mustBeNestable(op string) {
	if axis := slices.Index(t.shape, 0); axis >= 0 && elements(t.shape[:axis]) > 1<<28 {
		panic(errorf(op, []*Tensor{t}, "that would be %d empty slices", elements(t.shape[:axis])))
	}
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
