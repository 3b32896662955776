package rtype

import (
	"reflect"
	"sync/atomic"
	"unsafe"
)

// A Forwarder is what a function value can point to. Calling that value jumps to
// another function value, which can be changed while others hold and call the first.
//
// A struct that starts with a Forwarder is thereby a function value with fields.
type Forwarder struct {
	Code   uintptr        // from [NewForwardingCode]
	target unsafe.Pointer // the assembly code reads it as the second word
}

// forwardingAddress returns the address of the i'th of stubCount copies of the
// code that jumps to a target.
func forwardingAddress(i int) uintptr

var (
	forwardersUsed  atomic.Uint32
	firstForwarding = forwardingAddress(0)
	lastForwarding  = forwardingAddress(stubCount - 1)
)

// NewForwardingCode returns a Forwarder's Code. Programs tell functions apart by
// the address of their code, so the addresses are handed out in turn.
func NewForwardingCode() uintptr { return forwardingAddress(int(forwardersUsed.Add(1) % stubCount)) }

// ForwardingCodes returns the range that every Forwarder's Code lies in, and no other code.
func ForwardingCodes() (first, last uintptr) { return firstForwarding, lastForwarding }

// Aim makes later calls go to the function value fn, which must have the same
// parameters and results as far as memory layout goes.
func (f *Forwarder) Aim(fn reflect.Value) { atomic.StorePointer(&f.target, FuncValue(fn)) }

// Target returns the function that calls go to, with no particular type.
func (f *Forwarder) Target() reflect.Value { return FuncAt(atomic.LoadPointer(&f.target), plainFunc) }

// Value returns f as a function value of the given type.
func (f *Forwarder) Value(signature reflect.Type) reflect.Value {
	return FuncAt(unsafe.Pointer(f), signature)
}

var plainFunc = reflect.TypeFor[func()]()

// FuncAt returns the function value that points to closure.
func FuncAt(closure unsafe.Pointer, signature reflect.Type) reflect.Value {
	return Retype(reflect.ValueOf(*(*func())(unsafe.Pointer(&closure))), signature)
}

// ForwarderOf returns the Forwarder that the function value fn points to, or nil.
//
//go:nocheckptr
func ForwarderOf(fn reflect.Value) *Forwarder {
	closure := FuncValue(fn)
	if closure == nil {
		return nil
	}
	if code := *(*uintptr)(closure); code < firstForwarding || code > lastForwarding {
		return nil
	}
	return (*Forwarder)(closure)
}

// forwarderHolds calls a closure through the last copy of the forwarding code.
func forwarderHolds(shift uintptr) bool {
	captured := 40 + int(shift)
	f := &Forwarder{Code: lastForwarding}
	f.Aim(reflect.ValueOf(func(n int) int { return captured + n }))
	return f.Value(reflect.TypeFor[func(int) int]()).Interface().(func(int) int)(2) == 42
}
