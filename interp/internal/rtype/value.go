package rtype

import (
	"reflect"
	"unsafe"
)

// Retype returns v as a value of type t, which has the same kind and memory layout.
func Retype(v reflect.Value, t reflect.Type) reflect.Value {
	(*value)(unsafe.Pointer(&v)).typ = headerOf(t)
	return v
}

// Reinterpret returns a copy of v's bytes as a value of type t, of any kind.
//
//go:nocheckptr
func Reinterpret(v reflect.Value, t reflect.Type) reflect.Value {
	result := reflect.New(t)
	reflect.NewAt(v.Type(), result.UnsafePointer()).Elem().Set(v)
	return result.Elem()
}

// Body returns the function that reflect.MakeFunc made fn from. Calling it
// directly saves packing the arguments into registers and out again.
func Body(fn reflect.Value) func([]reflect.Value) []reflect.Value {
	return (*madeFunc)(FuncValue(fn)).body
}

// FuncValue returns the closure that fn points to, whose first word is its code's address.
//
//go:nocheckptr
func FuncValue(fn reflect.Value) unsafe.Pointer {
	v := (*value)(unsafe.Pointer(&fn))
	if v.flag&flagIndirect != 0 {
		return *(*unsafe.Pointer)(v.ptr)
	}
	return v.ptr
}

// madeCode is the code that all functions from reflect.MakeFunc share.
var madeCode = reflect.MakeFunc(reflect.TypeFor[func()](), nil).Pointer()

// BodyCode returns the address of the code of fn's [Body], or 0 if reflect.MakeFunc
// did not make fn.
//
//go:nocheckptr
func BodyCode(fn reflect.Value) uintptr {
	made := FuncValue(fn)
	if made == nil || *(*uintptr)(made) != madeCode {
		return 0
	}
	return **(**uintptr)(unsafe.Pointer(&(*madeFunc)(made).body))
}

// HasPointers reports whether a value of type t can refer to other memory.
func HasPointers(t reflect.Type) bool { return headerOf(t).pointerBytes > 0 }

// Same reports whether a and b are copies of one interface value, without
// comparing what they hold, which could panic.
func Same(a, b any) bool {
	return *(*interfaceWords)(unsafe.Pointer(&a)) == *(*interfaceWords)(unsafe.Pointer(&b))
}
