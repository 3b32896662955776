package tf

import (
	"fmt"
	"reflect"
	"unsafe"

	"github.com/tfrepl/tfrepl/tfbind/internal/digest"
	"github.com/tfrepl/tfrepl/tfbind/internal/element"
)

// goFunc is a user's function of tensors, whatever its Go signature.
type goFunc struct {
	op     string // for errors
	fn     reflect.Value
	params []reflect.Type
	dtypes []DType // that Go values take, if the function is a loaded one
}

var (
	tensorType = reflect.TypeFor[*Tensor]()
	listType   = reflect.TypeFor[[]*Tensor]()
)

func newGoFunc(op string, fn any) goFunc {
	f := goFunc{op: op, fn: reflect.ValueOf(fn)}
	if f.fn.Kind() != reflect.Func || f.fn.IsNil() {
		panic(errorf(op, nil, "got %T, want a function that is not nil, such as func(x *tf.Tensor) *tf.Tensor", fn))
	}
	for t := range f.fn.Type().Ins() {
		if t != listType && !t.Comparable() {
			panic(errorf(op, nil, "got a parameter of type %v, want *tf.Tensor, []*tf.Tensor or a comparable type", t))
		}
		f.params = append(f.params, t)
	}
	for t := range f.fn.Type().Outs() {
		if t != tensorType && t != listType {
			panic(errorf(op, nil, "got a result of type %v, want *tf.Tensor or []*tf.Tensor", t))
		}
	}
	return f
}

// listLength stands before the tensors of a list among flat arguments.
type listLength int

// flatten checks args and appends them to flat. A list that
// is the last parameter may be given as one slice or tensor by tensor.
func (f *goFunc) flatten(flat, args []any) []any {
	last := len(f.params) - 1
	open := last >= 0 && f.params[last] == listType && len(args) >= last
	if len(args) != len(f.params) && !open {
		panic(errorf(f.op, nil, "got %d arguments, want %d for %v", len(args), len(f.params), f.fn.Type()))
	}
	for i, param := range f.params {
		var list []*Tensor
		var isList bool
		if i < len(args) {
			list, isList = args[i].([]*Tensor)
		}
		switch {
		case param == tensorType:
			flat = append(flat, f.tensorArgument(i, args[i]))
		case param != listType:
			flat = append(flat, f.plainArgument(i, args[i]))
		case isList && len(args) == len(f.params):
			flat = append(flat, listLength(len(list)))
			for _, t := range list {
				flat = append(flat, f.tensorArgument(i, t))
			}
		case i == last:
			flat = append(flat, listLength(len(args)-i))
			for j := i; j < len(args); j++ {
				flat = append(flat, f.tensorArgument(j, args[j]))
			}
		default:
			panic(errorf(f.op, nil, "argument %d: got %T, want []*tf.Tensor", i+1, args[i]))
		}
	}
	return flat
}

func (f *goFunc) tensorArgument(i int, arg any) *Tensor {
	t, isTensor := arg.(*Tensor)
	if t != nil && t.fault() != "" {
		panic(errorf(f.op, nil, "argument %d: %s", i+1, t.fault()))
	}
	if isTensor || arg == nil {
		return t
	}
	var dtype DType
	if i < len(f.dtypes) {
		dtype = f.dtypes[i]
	}
	t, err := fromGo(arg, dtype)
	if err != nil {
		panic(wrapError(f.op, fmt.Errorf("argument %d: %w", i+1, err)))
	}
	return t
}

// plainValue holds an argument that is no tensor, even if its type is *Tensor.
type plainValue struct {
	value any
	// sum tells what == does not: what pointers lead to, and the sign of a zero.
	sum  uint64
	held []unsafe.Pointer
}

func newPlainValue(value any) plainValue {
	switch value.(type) {
	case bool, int, string:
		return plainValue{value: value}
	}
	sum, held := digest.Of(value, isHandle)
	return plainValue{value, sum, held}
}

// isHandle reports whether t is one of this package's types that change inside without
// changing what they compute.
func isHandle(t reflect.Type) bool {
	if t.PkgPath() != tensorType.Elem().PkgPath() || t.Kind() != reflect.Struct {
		return false
	}
	for field := range t.Fields() {
		if !field.IsExported() {
			return true
		}
	}
	return false
}

func (p plainValue) same(other plainValue) bool {
	return p.sum == other.sum && reflect.TypeOf(p.value) == reflect.TypeOf(other.value) && (p.sum != 0 || p.value == other.value)
}

// plainArgument converts a number as Go would an untyped constant, since passing
// it as an any has made it an int or a float64.
func (f *goFunc) plainArgument(i int, arg any) plainValue {
	v, want := reflect.ValueOf(arg), f.params[i]
	if arg == nil && want.Kind() == reflect.Pointer {
		v, arg = reflect.Zero(want), reflect.Zero(want).Interface()
	}
	if v.IsValid() && v.Comparable() {
		if v.Type().AssignableTo(want) {
			return newPlainValue(arg)
		}
		dtype := dtypeOfKind[want.Kind()]
		fits := dtype.Size() > 0 && element.Put(make([]byte, Complex128.Size()), dtype.kind(), v)
		if (fits || v.Kind() == want.Kind()) && v.CanConvert(want) {
			return newPlainValue(v.Convert(want).Interface())
		}
	}
	panic(errorf(f.op, nil, "argument %d: got %T, want a comparable %v", i+1, arg, want))
}

// run calls f on flat arguments and returns its results in one list.
func (f *goFunc) run(flat []any) (results []*Tensor) {
	var in []reflect.Value
	for ; len(flat) > 0; flat = flat[1:] {
		switch arg := flat[0].(type) {
		case listLength:
			list := make([]*Tensor, arg)
			for i := range list {
				list[i] = flat[1+i].(*Tensor)
			}
			in, flat = append(in, reflect.ValueOf(list)), flat[arg:]
		case plainValue:
			in = append(in, reflect.ValueOf(arg.value))
		default:
			in = append(in, reflect.ValueOf(arg))
		}
	}
	call := f.fn.Call
	if f.fn.Type().IsVariadic() {
		call = f.fn.CallSlice
	}
	for _, out := range call(in) {
		if list, ok := out.Interface().([]*Tensor); ok {
			results = append(results, list...)
		} else {
			results = append(results, out.Interface().(*Tensor))
		}
	}
	return results
}

// runOn is run for arguments that are all tensors.
func (f *goFunc) runOn(tensors []*Tensor) []*Tensor {
	args := make([]any, len(tensors))
	for i, t := range tensors {
		args[i] = t
	}
	return f.run(f.flatten(nil, args))
}

// valuesOf replaces the variables among results by their present values.
func valuesOf(results []*Tensor) []*Tensor {
	values := make([]*Tensor, len(results))
	for i, t := range results {
		if t != nil {
			values[i] = t.value()
		}
	}
	return values
}
