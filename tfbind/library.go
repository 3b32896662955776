// Package tfbind calls libtensorflow, which it loads at run time so that
// building needs neither headers nor linker flags. It is the only package that
// imports "C". It converts and decides nothing: callers validate what they
// pass and free what they get. It imports nothing of tfrepl's, serves the
// packages below its folder, and is not part of the stable API.
package tfbind

/*
#cgo linux LDFLAGS: -ldl
#include <unistd.h>
#include "bind.h"
*/
import "C"

import (
	"errors"
	"unsafe"
)

// Library is a loaded shared library. It is never unloaded.
type Library struct{ c unsafe.Pointer }

// Open loads the shared library at path.
func Open(path string) (Library, error) {
	var text cStrings
	defer text.free()
	var failure *C.char
	c := C.tfb_open(text.add(path), &failure)
	if c == nil {
		text = append(text, failure)
		return Library{}, errors.New(C.GoString(failure))
	}
	return Library{c}, nil
}

// Bind points the rest of this package at l. It returns the first function that
// l lacks, or "". [Version] works unless that is TF_Version.
func (l Library) Bind() (missing string) { return C.GoString(C.tfb_bind(l.c)) }

// SetLogLevel calls l's function of that name, if any, with a severity.
func (l Library) SetLogLevel(symbol string, severity int) {
	var text cStrings
	defer text.free()
	C.tfb_set_log_level(l.c, text.add(symbol), C.int(severity))
}

// UsesOneDNN is tensorflow::IsMKLEnabled, or false if l does not export that.
func (l Library) UsesOneDNN() bool {
	var text cStrings
	defer text.free()
	return bool(C.tfb_ask(l.c, text.add("_ZN10tensorflow12IsMKLEnabledEv")))
}

// PhysicalMemory returns the machine's memory in bytes.
func PhysicalMemory() int { return int(C.sysconf(C._SC_PHYS_PAGES) * C.sysconf(C._SC_PAGESIZE)) }

// Version is TF_Version.
func Version() string { return C.GoString(C.TF_Version()) }

// AllOps returns the serialized OpList of every registered op.
func AllOps() []byte { return takeBuffer(C.TF_GetAllOpList()) }

// LoadOps loads a library of custom ops and returns their serialized OpList.
func LoadOps(path string) (list []byte, err error) {
	var text cStrings
	defer text.free()
	err = check(func(s *C.TF_Status) {
		if lib := C.TF_LoadLibrary(text.add(path), s); lib != nil {
			b := C.TF_GetOpList(lib) // lib owns the bytes
			list = C.GoBytes(b.data, C.int(b.length))
		}
	})
	return list, err
}

// Status is a TF_Status that reports a failure.
type Status struct {
	Code    int
	Message string
}

// The values of TF_Code that report a failure.
const (
	Cancelled = 1 + iota
	Unknown
	InvalidArgument
	DeadlineExceeded
	NotFound
	AlreadyExists
	PermissionDenied
	ResourceExhausted
	FailedPrecondition
	Aborted
	OutOfRange
	Unimplemented
	Internal
	Unavailable
	DataLoss
	Unauthenticated
)

func (s *Status) Error() string { return s.Message }

func statusError(s *C.TF_Status) error {
	if code := C.TF_GetCode(s); code != 0 {
		return &Status{int(code), C.GoString(C.TF_Message(s))}
	}
	return nil
}

// check gives call a fresh status and returns what it was set to.
func check(call func(*C.TF_Status)) error {
	s := C.TF_NewStatus()
	defer C.TF_DeleteStatus(s)
	call(s)
	return statusError(s)
}

// cStrings holds C copies of strings until free.
type cStrings []*C.char

func (c *cStrings) add(s string) *C.char {
	p := C.CString(s)
	*c = append(*c, p)
	return p
}

func (c *cStrings) free() {
	for _, p := range *c {
		C.free(unsafe.Pointer(p))
	}
}

func takeBuffer(b *C.TF_Buffer) []byte {
	defer C.TF_DeleteBuffer(b)
	return append([]byte(nil), unsafe.Slice((*byte)(b.data), b.length)...)
}

// first points at the start of s, as whatever type C knows its elements by.
func first[To, From any](s []From) *To { return (*To)(unsafe.Pointer(unsafe.SliceData(s))) }

func bytesOf(b []byte) (unsafe.Pointer, C.size_t) {
	return unsafe.Pointer(unsafe.SliceData(b)), C.size_t(len(b))
}

// Dimensions cross as []int, so int must be as wide as int64_t.
var _ [unsafe.Sizeof(int(0)) - 8]struct{}
