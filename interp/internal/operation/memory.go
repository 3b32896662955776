package operation

import (
	"reflect"
	"unsafe"

	"github.com/tfrepl/tfrepl/interp/internal/machine"
)

// Copy allocates a copy of Template.
type Copy struct{ Template reflect.Value }

func (o Copy) Func() reflect.Value {
	return function(nil, types{reflect.PointerTo(o.Template.Type())}, func(values) values { return values{clone(o.Template)} })
}

// FieldAddress takes a pointer to a struct, and returns one to the field at Offset.
type FieldAddress struct {
	From, To reflect.Type
	Offset   uintptr
}

func (o FieldAddress) Func() reflect.Value {
	return unary(o.From, o.To, func(p reflect.Value) reflect.Value {
		return reflect.NewAt(o.To.Elem(), unsafe.Add(follow(p).Addr().UnsafePointer(), o.Offset))
	})
}

// FieldValue takes a struct, and returns the field at Offset.
type FieldValue struct {
	From, To reflect.Type
	Offset   uintptr
}

func (o FieldValue) Func() reflect.Value {
	return unary(o.From, o.To, func(s reflect.Value) reflect.Value {
		return reflect.NewAt(o.To, unsafe.Add(clone(s).UnsafePointer(), o.Offset)).Elem()
	})
}

// ElementAddress takes a slice or a pointer to an array, and an index that is in
// range, and returns a pointer to that element.
type ElementAddress struct{ From, To reflect.Type }

func (o ElementAddress) Func() reflect.Value {
	return function(types{o.From, intType}, types{o.To}, func(args values) values {
		if args[0].Kind() == reflect.Pointer {
			args[0] = follow(args[0])
		}
		return values{args[0].Index(int(args[1].Int())).Addr()}
	})
}

func follow(pointer reflect.Value) reflect.Value {
	if pointer.IsNil() {
		panic(machine.ErrNilPointer)
	}
	return pointer.Elem()
}
