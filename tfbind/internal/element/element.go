// Package element converts between Go's numbers and the bytes of a tensor's
// elements, whose type is given as the Go kind that stores them. It imports nothing
// of tfrepl's.
package element

import (
	"reflect"
	"unsafe"
)

// The kinds that Go lacks.
const (
	Float16 = reflect.UnsafePointer + 1 + iota
	BFloat16
)

// Decode copies elements into a slice of their Go type, which for [Float16] and
// [BFloat16] is float32.
func Decode(kind reflect.Kind, b []byte) any {
	switch kind {
	case reflect.Float32:
		return Clone[float32](b)
	case reflect.Float64:
		return Clone[float64](b)
	case reflect.Int8:
		return Clone[int8](b)
	case reflect.Int16:
		return Clone[int16](b)
	case reflect.Int32:
		return Clone[int32](b)
	case reflect.Int64:
		return Clone[int64](b)
	case reflect.Uint8:
		return Clone[uint8](b)
	case reflect.Uint16:
		return Clone[uint16](b)
	case reflect.Uint32:
		return Clone[uint32](b)
	case reflect.Uint64:
		return Clone[uint64](b)
	case reflect.Complex64:
		return Clone[complex64](b)
	case reflect.Complex128:
		return Clone[complex128](b)
	case reflect.Bool:
		return Clone[bool](b)
	}
	format, values := halfFormatOf(kind), make([]float32, len(b)/2)
	for i, bits := range View[uint16](b) {
		values[i] = format.decode(bits)
	}
	return values
}

// View returns the elements that b holds, in the same memory.
func View[T any](b []byte) []T {
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(b))), len(b)/int(unsafe.Sizeof(*new(T))))
}
