package tf

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"unsafe"

	"github.com/tfrepl/tfrepl/tfbind"
	"github.com/tfrepl/tfrepl/tfbind/internal/element"
)

// Const copies a Go value into a tensor: a number, bool or string, or slices or
// arrays of them nested to any depth. The dtype is the Go type's (int is int64)
// unless one is given, which every element must then fit: floats are rounded,
// but nothing is truncated and nothing overflows. Given a variable, Const
// returns its present value. With the dtype String, a []byte is one element.
func Const(value any, dtype ...DType) *Tensor {
	var want DType
	if len(dtype) > 1 {
		panic(errorf("Const", nil, "got %d dtypes, want at most one", len(dtype)))
	} else if len(dtype) == 1 {
		want = dtype[0]
		if !want.hasValues() {
			panic(errorf("Const", nil, "no Go value converts to %v", want))
		}
	}
	if t, ok := value.(*Tensor); ok {
		return operandAs("Const", t, want).value()
	}
	t, err := fromGo(value, want)
	if err != nil {
		panic(wrapError("Const", err))
	}
	return t.placed()
}

// FromBytes copies raw elements, in row-major order and the machine's byte
// order, into a tensor. The length of data must be what dtype and shape need.
func FromBytes(dtype DType, shape []int, data []byte) (t *Tensor, err error) {
	defer catch(&err)
	if dtype.Size() == 0 {
		return nil, errorf("FromBytes", nil, "elements of %v have no fixed size; use tf.Const for strings", dtype)
	}
	if err := checkShape(shape, 0); err != nil {
		return nil, wrapError("FromBytes", err)
	}
	if n := elements(shape); len(data) != n*dtype.Size() {
		return nil, errorf("FromBytes", nil, "got %d bytes, want %d bytes for %s (%d for each element)",
			len(data), n*dtype.Size(), describe(dtype, append([]int{}, shape...)), dtype.Size())
	}
	if dtype == Bool {
		if i := slices.IndexFunc(data, func(b byte) bool { return b > 1 }); i >= 0 {
			return nil, errorf("FromBytes", nil, "byte %d is %d, want 0 or 1 for a bool", i, data[i])
		}
	}
	if t, err = newTensor(dtype, shape, func(b []byte) error { copy(b, data); return nil }); err != nil {
		return nil, wrapError("FromBytes", err)
	}
	return t.placed(), nil
}

// newTensor makes an eager tensor of a checked shape and has fill write it.
func newTensor(dtype DType, shape []int, fill func([]byte) error) (*Tensor, error) {
	eagerContext()
	r, err := tfbind.NewHandle(int32(dtype), shape, elements(shape)*dtype.Size(), fill)
	if err != nil {
		return nil, err
	}
	return adopt(&r), nil
}

// fromGo converts a Go value to dtype, or with dtype 0 to its own.
func fromGo(value any, dtype DType) (*Tensor, error) {
	if dtype == String {
		value = bytesAsStrings(value)
	}
	v := reflect.ValueOf(value)
	shape, own, err := survey(v)
	if err != nil {
		return nil, err
	}
	if dtype == 0 {
		dtype = own
	}
	return fromElements(v, shape, shape, dtype)
}

// fromElements makes a tensor of that shape from v, whose slices have the shape nesting.
func fromElements(v reflect.Value, nesting, shape []int, dtype DType) (*Tensor, error) {
	if !dtype.hasValues() {
		return nil, fmt.Errorf("got a Go %v, want a tensor of %v", v.Type(), dtype)
	}
	if dtype == String {
		return fromGoStrings(v, nesting, shape)
	}
	return newTensor(dtype, shape, func(out []byte) error {
		size := dtype.Size()
		return walk(v, nesting, func(leaf reflect.Value) error {
			if leaf.Kind() != reflect.Slice {
				at := out
				out = out[size:]
				return putElement(at, dtype, leaf)
			}
			row := out[:leaf.Len()*size]
			out = out[len(row):]
			if dtypeOfKind[leaf.Type().Elem().Kind()].kind() == dtype.kind() {
				copy(row, unsafe.Slice((*byte)(leaf.UnsafePointer()), len(row)))
				return nil
			}
			for i := range leaf.Len() {
				if err := putElement(row[i*size:], dtype, leaf.Index(i)); err != nil {
					return err
				}
			}
			return nil
		})
	})
}

func bytesAsStrings(value any) any {
	switch v := value.(type) {
	case []byte:
		return string(v)
	case [][]byte:
		texts := make([]string, len(v))
		for i, b := range v {
			texts[i] = string(b)
		}
		return texts
	}
	return value
}

func fromGoStrings(v reflect.Value, nesting, shape []int) (*Tensor, error) {
	var values []string
	err := walk(v, nesting, func(leaf reflect.Value) error {
		if leaf.Kind() == reflect.Slice { // of numbers
			if leaf.Len() == 0 {
				return nil
			}
			leaf = leaf.Index(0)
		}
		if leaf.Kind() != reflect.String {
			return misfit(leaf, String)
		}
		values = append(values, leaf.String())
		return nil
	})
	if err != nil {
		return nil, err
	}
	eagerContext()
	r, err := tfbind.NewStringHandle(shape, values)
	if err != nil {
		return nil, err
	}
	return adopt(&r), nil
}

func isSequence(k reflect.Kind) bool { return k == reflect.Slice || k == reflect.Array }

func concrete(v reflect.Value) reflect.Value {
	if v.Kind() == reflect.Interface {
		return v.Elem()
	}
	return v
}

// survey finds the shape and dtype of v from its first elements.
func survey(v reflect.Value) (shape []int, dtype DType, err error) {
	shape = []int{}
	whole, mixed := v, false
	for ; isSequence(v.Kind()) && v.Len() > 0 && len(shape) <= maxRank; v = concrete(v.Index(0)) {
		shape = append(shape, v.Len())
		mixed = mixed || v.Type().Elem().Kind() == reflect.Interface
	}
	if !v.IsValid() {
		return nil, 0, errors.New("got nil, want a tensor, or numbers, bools or strings")
	}
	t := v.Type()
	for ; isSequence(t.Kind()) && len(shape) <= maxRank; t = t.Elem() {
		shape = append(shape, 0)
		if t.Kind() == reflect.Array {
			shape[len(shape)-1] = t.Len()
		}
	}
	if err := checkShape(shape, 0); err != nil {
		return nil, 0, err
	}
	dtype = dtypeOfKind[t.Kind()]
	switch {
	case t == reflect.TypeFor[*Tensor]():
		return nil, 0, fmt.Errorf("got a %v, want one tensor; join them with tf.Stack or tf.Concat", whole.Type())
	case t.Kind() == reflect.Interface: // an empty []any
		return shape, Float64, nil
	case dtype == 0:
		return nil, 0, fmt.Errorf("got a %v, want a tensor, or numbers, bools or strings, alone or in slices or arrays", whole.Type())
	case mixed:
		// As in []any{1, 2.5}, where the first element does not speak for all.
		err = walk(whole, shape, func(leaf reflect.Value) error {
			kind := leaf.Kind()
			if kind == reflect.Slice {
				kind = leaf.Type().Elem().Kind()
			}
			dtype = widen(dtype, dtypeOfKind[kind])
			return nil
		})
	}
	return shape, dtype, err
}

func widen(a, b DType) DType {
	switch {
	case a == b:
		return a
	case a.IsComplex() || b.IsComplex():
		return Complex128
	case a.IsFloat() || b.IsFloat():
		return Float64
	case a.IsInteger() && b.IsInteger():
		return Int64
	}
	return a
}

// walk checks that v has the shape, and visits its elements in order. A slice of
// numbers or bools is visited whole, so that it can be copied at once.
func walk(v reflect.Value, shape []int, visit func(reflect.Value) error) error {
	v = concrete(v)
	switch sequence := isSequence(v.Kind()); {
	case len(shape) == 0 && !sequence:
		return visit(v)
	case len(shape) == 0:
		return &raggedError{got: "is a slice", want: "a single element"}
	case !sequence:
		return &raggedError{got: "is a single element", want: fmt.Sprint("a slice of length ", shape[0])}
	case v.Len() != shape[0]:
		return &raggedError{got: fmt.Sprint("has length ", v.Len()), want: fmt.Sprint(shape[0])}
	case len(shape) == 1 && v.Kind() == reflect.Slice && dtypeOfKind[v.Type().Elem().Kind()].Size() > 0:
		return visit(v)
	}
	for i := range v.Len() {
		if err := walk(v.Index(i), shape[1:], visit); err != nil {
			if ragged, ok := err.(*raggedError); ok {
				ragged.path = fmt.Sprintf("[%d]%s", i, ragged.path)
			}
			return err
		}
	}
	return nil
}

type raggedError struct{ path, got, want string }

func (e *raggedError) Error() string {
	return fmt.Sprintf("the slices are ragged: element %s %s, want %s like the first", e.path, e.got, e.want)
}

// putElement writes the Go scalar v at the start of out, if it fits dtype.
func putElement(out []byte, dtype DType, v reflect.Value) error {
	if !element.Put(out, dtype.kind(), v) {
		return misfit(v, dtype)
	}
	return nil
}

var errMisfit = errors.New("does not fit")

func misfit(v reflect.Value, dtype DType) error {
	switch {
	case !v.IsValid():
		return fmt.Errorf("nil %w %v", errMisfit, dtype)
	case v.Kind() == reflect.String:
		return fmt.Errorf("the string %.40q %w %v", v, errMisfit, dtype)
	case dtypeOfKind[v.Kind()] == 0:
		return fmt.Errorf("a %v %w %v", v.Type(), errMisfit, dtype)
	}
	return fmt.Errorf("%v %w %v", v, errMisfit, dtype)
}
