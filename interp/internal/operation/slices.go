package operation

import (
	"fmt"
	"reflect"
	"unicode/utf8"

	"github.com/tfrepl/tfrepl/interp/internal/celltype"
	"github.com/tfrepl/tfrepl/interp/internal/machine"
)

// maxAllocation is the size past which the runtime refuses to allocate.
const maxAllocation = 1 << 48

// MakeSlice takes a length and a capacity.
type MakeSlice struct{ Slice reflect.Type }

func (o MakeSlice) Func() reflect.Value {
	t := o.Slice
	most := maxAllocation / max(int(t.Elem().Size()), 1)
	if t.Elem().Size() == 0 {
		most = int(^uint(0) >> 1)
	}
	return function(types{intType, intType}, types{t}, func(args values) values {
		length, capacity := int(args[0].Int()), int(args[1].Int())
		if length < 0 || length > most {
			panic(runtimeError("makeslice: len out of range"))
		}
		if capacity < length || capacity > most {
			panic(runtimeError("makeslice: cap out of range"))
		}
		return values{reflect.MakeSlice(t, length, capacity)}
	})
}

// OutOfRange panics for an index that is outside what is indexed: a length, or a
// slice or string.
type OutOfRange struct{ Index, Indexed reflect.Type }

func (o OutOfRange) Func() reflect.Value {
	return function(types{o.Index, o.Indexed}, nil, func(args values) values {
		var length int
		if args[1].CanInt() {
			length = int(args[1].Int())
		} else {
			length = args[1].Len()
		}
		// The same index into a slice that takes no memory raises Go's own error.
		empty := make([]struct{}, length)
		if args[0].CanInt() {
			_ = empty[args[0].Int()]
		} else {
			_ = empty[args[0].Uint()]
		}
		panic(runtimeError("index out of range"))
	})
}

// Slice takes a slice, a string or a pointer to an array, and the first one to
// three of the bounds low, high and max.
type Slice struct {
	From, To reflect.Type
	Bounds   int
}

func (o Slice) Func() reflect.Value {
	// Slicing a slice that takes no memory with the same bounds raises Go's own errors.
	in := types{o.From, intType, intType, intType}[:1+o.Bounds]
	return function(in, types{o.To}, func(args values) values {
		x := args[0]
		if x.Kind() == reflect.Pointer {
			x = follow(x)
		}
		low, high := int(args[1].Int()), x.Len()
		if o.Bounds > 1 {
			high = int(args[2].Int())
		}
		switch {
		case x.Kind() == reflect.String:
			x = reflect.ValueOf(x.String()[low:high])
		case o.Bounds == 3:
			limit := int(args[3].Int())
			if x.Kind() == reflect.Array && (limit < 0 || limit > x.Len()) {
				panic(lengthError("[::%d]", limit, x.Len()))
			}
			_ = make([]struct{}, x.Cap())[low:high:limit]
			x = x.Slice3(low, high, limit)
		default:
			if x.Kind() == reflect.Array && (high < 0 || high > x.Len()) {
				panic(lengthError("[:%d]", high, x.Len()))
			}
			_ = make([]struct{}, x.Cap())[low:high]
			x = x.Slice(low, high)
		}
		args[0] = celltype.Adapt(x, o.To)
		return args[:1]
	})
}

func lengthError(bounds string, bound, length int) machine.RuntimeError {
	message := fmt.Sprintf("slice bounds out of range "+bounds, bound)
	if bound >= 0 {
		message += fmt.Sprint(" with length ", length)
	}
	return runtimeError(message)
}

// NextRune takes a string and an offset. It returns whether a rune starts there,
// that offset again, the rune, and the offset after it.
type NextRune struct{}

func (NextRune) Func() reflect.Value {
	return function(types{stringType, intType}, types{boolType, intType, reflect.TypeFor[rune](), intType}, func(args values) values {
		offset := int(args[1].Int())
		r, size := utf8.DecodeRuneInString(args[0].String()[offset:])
		return values{reflect.ValueOf(size > 0), reflect.ValueOf(offset), reflect.ValueOf(r), reflect.ValueOf(offset + size)}
	})
}
