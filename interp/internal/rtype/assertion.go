package rtype

import (
	"reflect"
	"runtime"
	"unsafe"
)

// assertionError is the layout of runtime.TypeAssertionError.
type assertionError struct {
	static, dynamic, asserted *header
	missingMethod             string
}

// NewAssertionError returns the runtime's own error for a failed type assertion,
// which a program may recover and ask for by its type. static is nil to leave the
// interface type unnamed, and dynamic is nil if the interface was.
func NewAssertionError(static, dynamic, asserted reflect.Type, missingMethod string) *runtime.TypeAssertionError {
	e := &assertionError{headerOf(static), headerOf(dynamic), headerOf(asserted), missingMethod}
	return (*runtime.TypeAssertionError)(unsafe.Pointer(e))
}

// assertionErrorHolds reads an error that the runtime has made.
func assertionErrorHolds(shift uintptr) (holds bool) {
	defer func() {
		e := (*assertionError)(unsafe.Pointer(recover().(*runtime.TypeAssertionError)))
		holds = unsafe.Sizeof(*e) == unsafe.Sizeof(runtime.TypeAssertionError{}) && *shifted(&e.dynamic, shift) == headerFor[int]() &&
			e.static == nil && e.asserted == headerFor[error]() && e.missingMethod == "Error"
	}()
	return any(1).(error) == nil
}
