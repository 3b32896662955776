package rtype

import (
	"reflect"
	"sync/atomic"
	"unsafe"
)

// A method table holds bare code addresses, with no room for a closure. Each
// stub in the assembly files is an address that jumps to the closure of the
// same index.
const stubCount = 1 << 16

var (
	closures  [stubCount]unsafe.Pointer
	stubsUsed atomic.Int32
)

// stubAddress returns the address of the i'th stub.
func stubAddress(i int) unsafe.Pointer

// codePointer uses up a stub, and returns an address whose call is a call of fn.
func codePointer(fn reflect.Value) unsafe.Pointer {
	i := int(stubsUsed.Add(1)) - 1
	if i >= stubCount {
		panic("too many methods have been declared in this session; restart it")
	}
	closures[i] = (*value)(unsafe.Pointer(&fn)).ptr
	return stubAddress(i)
}
