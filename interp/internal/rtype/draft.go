package rtype

import (
	"fmt"
	"reflect"
	"slices"
	"sync/atomic"
	"unsafe"
)

// A Draft is a type under construction. Other types may be built from
// [Draft.Type] at once, which is how recursive types are tied, but no value of
// it may exist before [Draft.Define] and every [Draft.SetMethod] have run.
type Draft struct {
	*header
	kind     reflect.Kind
	uncommon *uncommon
	params   []*header
	methods  []method
}

// A Spec describes the type to draft.
type Spec struct {
	String  string       // as %T prints it
	PkgPath string       // empty if the type has no name
	Shape   reflect.Type // any type with the same kind and memory layout
	Params  int          // parameters and results, for a function type
	Methods int
}

// drafted counts drafts, for their hashes.
var drafted atomic.Uint32

// hashSpread is Knuth's multiplier, which scatters consecutive numbers.
const hashSpread = 2654435761

// New starts a type that is distinct from all others.
//
//go:nocheckptr
func New(spec Spec) *Draft {
	kind := spec.Shape.Kind()
	methodsAt := unsafe.Sizeof(uncommon{}) + uintptr(spec.Params)*word
	size := descriptorSize(kind) + methodsAt + uintptr(spec.Methods)*unsafe.Sizeof(method{})
	memory := make([]uintptr, size/word+1)
	keep(memory)

	d := &Draft{header: (*header)(unsafe.Pointer(&memory[0])), kind: kind}
	d.name = nameOffset(spec.String)
	d.hash = drafted.Add(1) * hashSpread
	tail := unsafe.Add(unsafe.Pointer(d.header), descriptorSize(kind))
	d.uncommon = (*uncommon)(tail)
	*d.uncommon = uncommon{count: uint16(spec.Methods), exported: uint16(spec.Methods), methodsOffset: uint32(methodsAt)}
	if spec.PkgPath != "" {
		d.flags = flagNamed
		d.uncommon.pkgPath = nameOffset(spec.PkgPath)
	}
	d.params = unsafe.Slice((**header)(unsafe.Add(tail, unsafe.Sizeof(uncommon{}))), spec.Params)
	d.methods = unsafe.Slice((*method)(unsafe.Add(tail, methodsAt)), spec.Methods)
	d.Define(spec.Shape) // so that types built from the draft get its size right
	return d
}

// Type returns the drafted type.
func (d *Draft) Type() reflect.Type { return d.reflectType() }

// Define gives the draft its underlying type.
//
//go:nocheckptr
func (d *Draft) Define(underlying reflect.Type) {
	// All but its identity comes from the underlying type, into which the copy points.
	own, size := *d.header, descriptorSize(d.kind)
	copy(unsafe.Slice((*byte)(unsafe.Pointer(d.header)), size), unsafe.Slice((*byte)(unsafe.Pointer(headerOf(underlying))), size))
	keep(underlying)
	d.hash, d.name, d.pointerTo = own.hash, own.name, own.pointerTo
	d.flags = d.flags&^(flagExtraStar|flagNamed) | flagUncommon | own.flags&flagNamed
	if d.kind == reflect.Func {
		for i := range underlying.NumIn() {
			d.params[i] = headerOf(underlying.In(i))
		}
		for i := range underlying.NumOut() {
			d.params[underlying.NumIn()+i] = headerOf(underlying.Out(i))
		}
	}
}

// Pointer drafts the pointer type to d, which has a method set of its own.
func (d *Draft) Pointer(methods int) *Draft {
	p := New(Spec{String: "*" + d.Type().String(), Shape: reflect.TypeFor[*byte](), Methods: methods})
	*p.element() = d.header
	d.pointerTo = offsetOf(unsafe.Pointer(p.header))
	return p
}

// A Field is a field of a struct type.
type Field struct {
	Name, Tag string
	Embedded  bool
	Type      reflect.Type
}

// Layout returns a struct type with the fields' types and the names F0, F1 and so on.
func Layout(fields []Field) reflect.Type {
	plain := make([]reflect.StructField, len(fields))
	for i, f := range fields {
		plain[i] = reflect.StructField{Name: fmt.Sprint("F", i), Type: f.Type}
	}
	return reflect.StructOf(plain)
}

// DefineStruct is [Draft.Define] for fields that reflect.StructOf refuses:
// embedded ones. pkgPath is the package of the unexported fields.
//
//go:nocheckptr
func (d *Draft) DefineStruct(pkgPath string, fields []Field) {
	d.Define(Layout(fields))
	descriptor := (*structDescriptor)(unsafe.Pointer(d.header))
	named := slices.Clone(descriptor.fields) // reflect's own are shared with other types
	for i, f := range fields {
		named[i].name = encodeName(f.Name, f.Tag, f.Embedded)
	}
	path := encodeName(pkgPath, "", false)
	keep(named, path)
	descriptor.fields, descriptor.pkgPath = named, path
}

// SetMethod defines the i'th method, in order of name with the exported ones first.
// Only an unexported one has a pkgPath. The signature has no receiver. The two
// function values take it first: direct as it is, and viaPointer through a pointer.
func (d *Draft) SetMethod(i int, name, pkgPath string, signature reflect.Type, direct, viaPointer reflect.Value) {
	m := method{name: nameOffset(name), signature: offsetOf(unsafe.Pointer(headerOf(signature)))}
	if pkgPath != "" {
		m.name = privateNameOffset(name, pkgPath)
		d.uncommon.exported--
	}
	m.direct = offsetOf(codePointer(direct))
	m.viaInterface = m.direct
	if !d.pointerShaped() {
		// An interface holds such a value behind a pointer, and passes that.
		m.viaInterface = offsetOf(codePointer(viaPointer))
	}
	d.methods[i] = m
}

func (d *Draft) pointerShaped() bool { return d.size == word && d.pointerBytes == word }
