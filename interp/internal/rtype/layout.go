package rtype

import (
	"encoding/binary"
	"go/token"
	"reflect"
	"sync"
	"unsafe"
)

// header is the part that all descriptors start with (abi.Type).
type header struct {
	size            uintptr
	pointerBytes    uintptr // how much of a value, from its start, can hold pointers
	hash            uint32  // for the runtime's tables of types; it need not be unique
	flags           uint8
	_, _, _         uint8 // alignments and kind
	equal, gcData   unsafe.Pointer
	name, pointerTo int32 // handles from offsetOf; pointerTo may be 0
}

// Bits of header.flags.
const (
	flagUncommon  = 1 << 0 // an uncommon follows
	flagExtraStar = 1 << 1 // the name is stored with a leading *, to be shared with the pointer type
	flagNamed     = 1 << 2
)

// uncommon follows the descriptor of a type that has a name or methods (abi.UncommonType).
type uncommon struct {
	pkgPath         int32
	count, exported uint16
	methodsOffset   uint32 // in bytes, from the start of this struct
	_               uint32
}

// method is an entry of a method table (abi.Method). Each field is a handle from offsetOf.
type method struct {
	name, signature int32
	viaInterface    int32 // code whose receiver is an interface's data word
	direct          int32 // code whose receiver is the value itself
}

// structDescriptor is abi.StructType.
type structDescriptor struct {
	header
	pkgPath *byte // of the unexported fields, from encodeName
	fields  []fieldDescriptor
}

// fieldDescriptor is abi.StructField.
type fieldDescriptor struct {
	name   *byte // from encodeName
	typ    *header
	offset uintptr
}

const word = unsafe.Sizeof(uintptr(0))

// descriptorSize is the offset at which a kind's uncommon part starts.
func descriptorSize(kind reflect.Kind) uintptr {
	var words uintptr
	switch kind {
	case reflect.Pointer, reflect.Slice, reflect.Func:
		words = 1
	case reflect.Chan:
		words = 2
	case reflect.Array:
		words = 3
	case reflect.Struct, reflect.Interface:
		words = 4
	case reflect.Map:
		words = mapWords
	}
	return unsafe.Sizeof(header{}) + words*word
}

// value is the layout of reflect.Value.
type value struct {
	typ  *header
	ptr  unsafe.Pointer
	flag uintptr
}

const flagIndirect = 1 << 7 // of a value: ptr points to it, even if it is a pointer

// madeFunc is the closure behind a function from reflect.MakeFunc.
type madeFunc struct {
	_    [4]uintptr // the code's address, and what the collector needs of the arguments
	typ  *header
	body func([]reflect.Value) []reflect.Value
}

// interfaceWords is the layout of any interface value.
type interfaceWords struct{ table, data unsafe.Pointer }

// headerOf relies on every reflect.Type being a pointer to a descriptor.
func headerOf(t reflect.Type) *header {
	return (*header)((*interfaceWords)(unsafe.Pointer(&t)).data)
}

func (h *header) reflectType() reflect.Type {
	t := reflect.TypeFor[int]()
	(*interfaceWords)(unsafe.Pointer(&t)).data = unsafe.Pointer(h)
	return t
}

// element returns where a pointer type's descriptor has its element type.
//
//go:nocheckptr
func (h *header) element() **header {
	return (**header)(unsafe.Add(unsafe.Pointer(h), unsafe.Sizeof(header{})))
}

// offsetOf registers a pointer with the runtime, which keeps it alive, and
// returns the 32-bit handle by which descriptors refer to it.
//
//go:linkname offsetOf reflect.addReflectOff
func offsetOf(p unsafe.Pointer) int32

// Bits of an encoded name's first byte.
const (
	nameExported   = 1 << 0
	nameHasTag     = 1 << 1
	nameHasPkgPath = 1 << 2 // the handle of that name comes last
	nameEmbedded   = 1 << 3
)

// encodeName writes an abi.Name: flags, then the name and any tag, each after its length.
func encodeName(name, tag string, embedded bool) *byte {
	encoded := append(binary.AppendUvarint([]byte{0}, uint64(len(name))), name...)
	if token.IsExported(name) {
		encoded[0] |= nameExported
	}
	if tag != "" {
		encoded[0] |= nameHasTag
		encoded = append(binary.AppendUvarint(encoded, uint64(len(tag))), tag...)
	}
	if embedded {
		encoded[0] |= nameEmbedded
	}
	return &encoded[0]
}

func nameOffset(name string) int32 { return offsetOf(unsafe.Pointer(encodeName(name, "", false))) }

// privateNameOffset is nameOffset for an unexported method of the given package.
func privateNameOffset(name, pkgPath string) int32 {
	encoded := append(binary.AppendUvarint([]byte{nameHasPkgPath}, uint64(len(name))), name...)
	encoded = binary.NativeEndian.AppendUint32(encoded, uint32(nameOffset(pkgPath)))
	return offsetOf(unsafe.Pointer(&encoded[0]))
}

var kept struct {
	sync.Mutex
	values []any
}

// keep makes values immortal. The collector does not scan descriptors, and the
// runtime's own tables assume that a type is never freed.
func keep(values ...any) {
	kept.Lock()
	defer kept.Unlock()
	kept.values = append(kept.values, values...)
}
