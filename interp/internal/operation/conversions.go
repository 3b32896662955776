package operation

import (
	"fmt"
	"reflect"
	"sync/atomic"

	"github.com/tfrepl/tfrepl/interp/internal/celltype"
	"github.com/tfrepl/tfrepl/interp/internal/rtype"
)

// Adapt converts between two interface types, or two other types with [celltype.SameLayout].
type Adapt struct{ From, To reflect.Type }

func (o Adapt) Func() reflect.Value {
	return unary(o.From, o.To, func(v reflect.Value) reflect.Value { return celltype.Adapt(v, o.To) })
}

// Reinterpret converts to or from unsafe.Pointer.
type Reinterpret struct{ From, To reflect.Type }

var usesUnsafe atomic.Bool

// UsesUnsafe reports whether any code has been lowered that can give memory another type.
func UsesUnsafe() bool { return usesUnsafe.Load() }

func (o Reinterpret) Func() reflect.Value {
	usesUnsafe.Store(true)
	return unary(o.From, o.To, func(v reflect.Value) reflect.Value { return rtype.Reinterpret(v, o.To) })
}

// ToFloat32 converts a 64-bit integer, which package reflect would round twice.
type ToFloat32 struct{ From, To reflect.Type }

func (o ToFloat32) Func() reflect.Value {
	return unary(o.From, o.To, func(v reflect.Value) reflect.Value {
		if v.CanInt() {
			return celltype.Adapt(reflect.ValueOf(float32(v.Int())), o.To)
		}
		return celltype.Adapt(reflect.ValueOf(float32(v.Uint())), o.To)
	})
}

// ArrayPointer converts a slice to a pointer to an array.
type ArrayPointer struct{ From, To reflect.Type }

func (o ArrayPointer) Func() reflect.Value {
	return unary(o.From, o.To, func(s reflect.Value) reflect.Value {
		if want := o.To.Elem().Len(); s.Len() < want {
			panic(runtimeError(fmt.Sprintf("cannot convert slice with length %d to array or pointer to array with length %d", s.Len(), want)))
		}
		return reflect.NewAt(o.To.Elem(), s.UnsafePointer())
	})
}
