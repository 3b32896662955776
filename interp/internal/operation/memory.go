package operation

import (
	"reflect"
	"unsafe"

	"github.com/tfrepl/tfrepl/interp/internal/machine"
	"github.com/tfrepl/tfrepl/interp/internal/rtype"
)

// Copy allocates a copy of Template.
type Copy struct{ Template reflect.Value }

func (o Copy) Func() reflect.Value {
	return function(nil, types{reflect.PointerTo(o.Template.Type())}, func(values) values { return values{clone(o.Template)} })
}

// CopyTree returns a copy of Root, a pointer or a map, and of all that it leads to.
// None of that may be shared, or hidden in an unexported field.
type CopyTree struct{ Root reflect.Value }

func (o CopyTree) Func() reflect.Value {
	return function(nil, types{o.Root.Type()}, func(values) values { return values{copyTree(o.Root)} })
}

func copyTree(v reflect.Value) reflect.Value {
	copied := clone(v).Elem()
	detach(copied)
	return copied
}

// detach has the variable v lead to copies of what it leads to.
func detach(v reflect.Value) {
	if !rtype.HasPointers(v.Type()) || v.IsZero() {
		return
	}
	switch v.Kind() {
	case reflect.Pointer:
		v.Set(copyTree(v.Elem()).Addr())
	case reflect.Interface:
		v.Set(copyTree(v.Elem()))
	case reflect.Map:
		entries := reflect.MakeMapWithSize(v.Type(), v.Len())
		for key, value := range v.Seq2() {
			entries.SetMapIndex(key, copyTree(value))
		}
		v.Set(entries)
	case reflect.Struct:
		for i := range v.NumField() {
			detach(v.Field(i))
		}
	case reflect.Slice:
		elements := reflect.MakeSlice(v.Type(), v.Len(), v.Len())
		reflect.Copy(elements, v)
		v.Set(elements)
		fallthrough
	case reflect.Array:
		for i := range v.Len() {
			detach(v.Index(i))
		}
	}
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
