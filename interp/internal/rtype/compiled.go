package rtype

import (
	"encoding/binary"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"
	"unsafe"
)

// This file reads what the compiler wrote and package reflect does not give out.

//go:linkname typesByString reflect.typesByString
func typesByString(s string) []*header

// Each of these turns a handle into an address, given where the handle was read.

//go:linkname resolveName reflect.resolveNameOff
func resolveName(from unsafe.Pointer, handle int32) *byte

//go:linkname resolveType reflect.resolveTypeOff
func resolveType(from unsafe.Pointer, handle int32) *header

//go:linkname resolveCode reflect.resolveTextOff
func resolveCode(from unsafe.Pointer, handle int32) unsafe.Pointer

// dropped is the handle of what the linker has found no use for.
const dropped = -1

// TypeAt returns the type whose descriptor is at an address.
func TypeAt(descriptor unsafe.Pointer) reflect.Type { return (*header)(descriptor).reflectType() }

// Compiled returns the named type of the program or of a plugin that %T prints as
// name, such as "lo.Entry[string,int]". It returns nil unless there is just one.
func Compiled(pkgPath, name string) reflect.Type {
	found := slices.DeleteFunc(Spelled(name), func(t reflect.Type) bool { return t.PkgPath() != pkgPath })
	if len(found) != 1 {
		return nil
	}
	return found[0]
}

// Spelled returns the types of the program and of its plugins that %T prints as s. An
// unnamed one may come once for each plugin that has it; all code uses the first.
func Spelled(s string) (found []reflect.Type) {
	// The runtime lists only unnamed types, but a named one always has its pointer.
	for _, pointer := range typesByString("*" + s) {
		if t := pointer.reflectType().Elem(); !slices.Contains(found, t) {
			found = append(found, t)
		}
	}
	for _, h := range typesByString(s) {
		if t := h.reflectType(); t.Name() == "" { // a plugin lists its unused copies of named ones too
			found = append(found, t)
		}
	}
	return found
}

// SymbolPrefix escapes a package's path as the linker's symbols have it, and the type
// arguments in the name of an instance.
func SymbolPrefix(path string) string {
	last := strings.LastIndexByte(path, '/') + 1
	return path[:last] + strings.ReplaceAll(path[last:], ".", "%2e")
}

// PrivateMethod returns a compiled type's unexported method, as a function that
// takes the receiver first, or the zero Value.
//
//go:nocheckptr
func PrivateMethod(t reflect.Type, pkgPath, name string) reflect.Value {
	h := unsafe.Pointer(headerOf(t))
	if headerOf(t).flags&flagUncommon == 0 {
		return reflect.Value{}
	}
	u := (*uncommon)(unsafe.Add(h, descriptorSize(t.Kind())))
	if u.count == u.exported {
		return reflect.Value{}
	}
	for _, m := range unsafe.Slice((*method)(unsafe.Add(unsafe.Pointer(u), u.methodsOffset)), u.count)[u.exported:] {
		own, ownPath := decodeName(resolveName(h, m.name))
		if ownPath == "" && u.pkgPath != 0 {
			ownPath, _ = decodeName(resolveName(h, u.pkgPath))
		}
		if own != name || ownPath != pkgPath || m.signature == dropped || m.direct == dropped {
			continue
		}
		signature := resolveType(h, m.signature).reflectType()
		in, out := slices.AppendSeq([]reflect.Type{t}, signature.Ins()), slices.Collect(signature.Outs())
		return FuncAt(unsafe.Pointer(new(resolveCode(h, m.direct))), reflect.FuncOf(in, out, signature.IsVariadic()))
	}
	return reflect.Value{}
}

// decodeName reads the name of a method or a package, which has no tag. pkgPath is
// empty unless the name carries one.
//
//go:nocheckptr
func decodeName(encoded *byte) (name, pkgPath string) {
	at, length := unsafe.Pointer(encoded), 0
	for shift, more := 0, true; more; shift += 7 {
		at = unsafe.Add(at, 1)
		length, more = length|int(*(*byte)(at)&0x7f)<<shift, *(*byte)(at) >= 0x80
	}
	name = unsafe.String((*byte)(unsafe.Add(at, 1)), length)
	if *encoded&nameHasPkgPath != 0 {
		handle := binary.NativeEndian.Uint32((*[4]byte)(unsafe.Add(at, 1+length))[:])
		pkgPath, _ = decodeName(resolveName(unsafe.Pointer(encoded), int32(handle)))
	}
	return name, pkgPath
}

// A Switch is what a function value can point to. Calling that value runs a
// package-level compiled function, at no cost, and which one can be changed.
type Switch struct{ code atomic.Uintptr }

// Set makes later calls go to fn, which must capture nothing.
func (s *Switch) Set(fn reflect.Value) { s.code.Store(*(*uintptr)(FuncValue(fn))) }

// Value returns s as a function value of the given type.
func (s *Switch) Value(signature reflect.Type) reflect.Value {
	return FuncAt(unsafe.Pointer(s), signature)
}

type specimenOwner struct{}

func (specimenOwner) double(n int) int { return 2 * n }

// specimenHeir has unexported methods of another package.
type specimenHeir struct{ reflect.Type }

// specimens keeps the linker from dropping those types.
var specimens = []any{specimenOwner{}, specimenHeir{}}

func lookupHolds(shift uintptr) bool {
	t := reflect.TypeOf(specimens[0])
	return Compiled(t.PkgPath(), t.String()[shift:]) == t
}

//go:nocheckptr
func privateMethodsHold(shift uintptr) bool {
	owner := reflect.TypeOf(specimens[0])
	double := PrivateMethod(owner, owner.PkgPath()[shift:], "double")
	want := specimens[0].(interface{ double(int) int }).double(21) // which keeps the method
	if !double.IsValid() || double.Interface().(func(specimenOwner, int) int)(specimenOwner{}, 21) != want {
		return false
	}
	u := uncommonFor[specimenHeir]()
	last := unsafe.Slice((*method)(unsafe.Add(unsafe.Pointer(u), u.methodsOffset)), u.count)[u.count-1]
	_, pkgPath := decodeName(resolveName(unsafe.Pointer(headerOf(reflect.TypeOf(specimens[1]))), last.name))
	return pkgPath == "reflect"
}
