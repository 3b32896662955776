package element

import (
	"reflect"
	"unsafe"
)

// Rows cuts the slice flat into count slices of width elements, which share its
// memory and have no room to grow into each other.
func Rows(flat reflect.Value, count, width int) reflect.Value {
	// Package reflect allocates for each slice that it makes, so the headers are written in place.
	type header struct {
		data             unsafe.Pointer
		length, capacity int
	}
	rows := reflect.MakeSlice(reflect.SliceOf(flat.Type()), count, count)
	headers := unsafe.Slice((*header)(rows.UnsafePointer()), count)
	start, stride := flat.UnsafePointer(), width*int(flat.Type().Elem().Size())
	for i := range headers {
		headers[i] = header{unsafe.Add(start, i*stride), width, width}
	}
	return rows
}
