package rtype

import (
	"bytes"
	"fmt"
	"reflect"
	"unsafe"
)

// Verify reports an error, which names the thing, if the Go runtime that this
// program was built with lays something out differently from what this package
// reads and writes.
func Verify() error { return verify(facts) }

func verify(facts []fact) error {
	for _, f := range facts {
		if !f.holds(0) {
			return fmt.Errorf("the layout of %s", f.subject)
		}
	}
	return nil
}

// A fact is compared with what the compiler wrote for a specimen. It looks shift
// bytes beside the expected place, which is how tests stand in for a release that
// has added a field.
type fact struct {
	subject string
	holds   func(shift uintptr) bool
}

// facts are in order: each follows only pointers that an earlier one has vouched for.
var facts = []fact{
	{"a type's descriptor", headerHolds},
	{"an integer type's descriptor", uncommonHolds[specimenInt]},
	{"a pointer type's descriptor", uncommonHolds[specimenPointer]},
	{"a slice type's descriptor", uncommonHolds[specimenSlice]},
	{"an array type's descriptor", uncommonHolds[specimenArray]},
	{"a channel type's descriptor", uncommonHolds[specimenChan]},
	{"a map type's descriptor", uncommonHolds[specimenMap]},
	{"a function type's descriptor", uncommonHolds[specimenFunc]},
	{"an interface type's descriptor", uncommonHolds[specimenInterface]},
	{"a struct type's descriptor", uncommonHolds[specimenStruct]},
	{"a pointer type's element", elementHolds},
	{"a function type's parameters", parametersHold},
	{"a struct type's fields", fieldsHold},
	{"the names in descriptors", namesHold},
	{"a type's method table", methodsHold},
	{"the runtime's list of types", lookupHolds},
	{"unexported methods", privateMethodsHold},
	{"interface values", interfaceHolds},
	{"reflect.Value", valueHolds},
	{"the functions that reflect.MakeFunc makes", madeFuncHolds},
	{"function values", stubHolds},
	{"the register that holds a closure", forwarderHolds},
	{"runtime.TypeAssertionError", assertionErrorHolds},
	{"reflect.MapIter", mapIterHolds},
	{"a map type's hash function", hasherHolds},
	{"the maps that package reflect makes", hashesHold},
}

type (
	specimenInt       int
	specimenPointer   *int
	specimenSlice     []int
	specimenArray     [3]int
	specimenChan      chan int
	specimenMap       map[int]int
	specimenFunc      func(int) string
	specimenInterface any
	specimenStruct    struct {
		specimenArray      //nolint:unused // its descriptor is read
		Tagged        *int `key:"value"`
	}
)

func (specimenInt) Method() {}

//go:nocheckptr
func shifted[T any](p *T, shift uintptr) *T { return (*T)(unsafe.Add(unsafe.Pointer(p), shift)) }

func headerFor[T any]() *header { return headerOf(reflect.TypeFor[T]()) }

//go:nocheckptr
func uncommonFor[T any]() *uncommon {
	return (*uncommon)(unsafe.Add(unsafe.Pointer(headerFor[T]()), descriptorSize(reflect.TypeFor[T]().Kind())))
}

func headerHolds(shift uintptr) bool {
	const named = flagUncommon | flagNamed | flagExtraStar
	h, pointer := shifted(headerFor[specimenStruct](), shift), headerFor[*specimenStruct]()
	return h.size == 4*word && h.pointerBytes == 4*word && h.flags&named == named && pointer.flags&flagNamed == 0 &&
		h.name == pointer.name && reflect.TypeFor[specimenStruct]() == h.reflectType()
}

// uncommonHolds finds T's uncommon part by the package path that all specimens share.
func uncommonHolds[T any](shift uintptr) bool {
	u := shifted(uncommonFor[T](), shift)
	return u.pkgPath != 0 && u.pkgPath == uncommonFor[specimenInt]().pkgPath && uintptr(u.methodsOffset) >= unsafe.Sizeof(uncommon{})
}

func elementHolds(shift uintptr) bool {
	return *shifted(headerFor[specimenPointer]().element(), shift) == headerFor[int]()
}

//go:nocheckptr
func parametersHold(shift uintptr) bool {
	parameters := (*[2]uintptr)(unsafe.Add(unsafe.Pointer(uncommonFor[specimenFunc]()), unsafe.Sizeof(uncommon{})+shift))
	return *parameters == [2]uintptr{uintptr(unsafe.Pointer(headerFor[int]())), uintptr(unsafe.Pointer(headerFor[string]()))}
}

//go:nocheckptr
func specimenFields() []fieldDescriptor {
	return (*structDescriptor)(unsafe.Pointer(headerFor[specimenStruct]())).fields
}

func fieldsHold(shift uintptr) bool {
	if len(specimenFields()) != 2 {
		return false
	}
	second := shifted(&specimenFields()[1], shift)
	return second.offset == 3*word && second.typ == headerFor[*int]()
}

//go:nocheckptr
func namesHold(shift uintptr) bool {
	same := func(theirs, ours *byte, length int) bool {
		return bytes.Equal(unsafe.Slice(shifted(theirs, shift), length), unsafe.Slice(ours, length))
	}
	const embedded, tagged, tag = "specimenArray", "Tagged", `key:"value"`
	return same(specimenFields()[0].name, encodeName(embedded, "", true), 2+len(embedded)) &&
		same(specimenFields()[1].name, encodeName(tagged, tag, false), 3+len(tagged)+len(tag))
}

// methodsHold uses that a pointer's method takes the same receiver as a value's
// does through an interface.
//
//go:nocheckptr
func methodsHold(shift uintptr) bool {
	ofValue, ofPointer := uncommonFor[specimenInt](), uncommonFor[*specimenInt]()
	if ofValue.count != 1 || ofValue.exported != 1 || ofPointer.count != 1 {
		return false
	}
	first := func(u *uncommon) *method { return (*method)(unsafe.Add(unsafe.Pointer(u), u.methodsOffset)) }
	v, p := shifted(first(ofValue), shift), first(ofPointer)
	// Asking reflect for the method keeps the linker from dropping its code.
	_, found := reflect.ValueOf(new(specimenInt)).Elem().Type().MethodByName("Method")
	return found && v.name == p.name && v.signature == p.signature && v.viaInterface == p.direct && v.direct != p.direct
}

// interfaceHolds tests which values an interface holds in place of a pointer to them.
func interfaceHolds(shift uintptr) bool {
	target := new(int)
	boxed := [2]any{struct{ p [1]*int }{[1]*int{target}}, [2]*int{target}}
	direct, indirect := shifted((*interfaceWords)(unsafe.Pointer(&boxed[0])), shift), (*interfaceWords)(unsafe.Pointer(&boxed[1]))
	return direct.data == unsafe.Pointer(target) && indirect.data != unsafe.Pointer(target)
}

func valueHolds(shift uintptr) bool {
	target := new(int)
	values := [2]reflect.Value{reflect.ValueOf(target), reflect.ValueOf(&target).Elem()}
	direct, indirect := shifted((*value)(unsafe.Pointer(&values[0])), shift), (*value)(unsafe.Pointer(&values[1]))
	return direct.typ == headerFor[*int]() && direct.ptr == unsafe.Pointer(target) && direct.flag&flagIndirect == 0 &&
		indirect.ptr == unsafe.Pointer(&target) && indirect.flag&flagIndirect != 0
}

//go:nocheckptr
func madeFuncHolds(shift uintptr) bool {
	body := func([]reflect.Value) []reflect.Value { return nil }
	closure := FuncValue(reflect.MakeFunc(reflect.TypeFor[func()](), body))
	made := shifted((*madeFunc)(closure), shift)
	return made.typ == headerFor[func()]() && *(*unsafe.Pointer)(unsafe.Pointer(&made.body)) == FuncValue(reflect.ValueOf(body)) &&
		*(*uintptr)(closure) == madeCode
}

// stubHolds calls a closure through a stub, which must find its code in its first
// word and pass it in the register that the compiler expects.
//
//go:nocheckptr
func stubHolds(shift uintptr) bool {
	captured := 40
	closure := reflect.ValueOf(func(n int) int { return captured + n + int(shift) })
	if *shifted((*uintptr)(FuncValue(closure)), shift) != closure.Pointer() {
		return false
	}
	stub := new(codePointer(closure))
	return (*(*func(int) int)(unsafe.Pointer(&stub)))(2) == 42
}
