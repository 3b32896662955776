package rtype

import (
	"reflect"
	"unsafe"
)

// mapIter is how reflect.MapIter starts.
type mapIter struct {
	_         value
	key, elem unsafe.Pointer
}

// EntryOf returns where the map has the entry that it has got to, or nils at the end.
// They are good until the map is next changed.
//
//go:nocheckptr
func EntryOf(it *reflect.MapIter) (key, elem unsafe.Pointer) {
	inside := (*mapIter)(unsafe.Pointer(it))
	return inside.key, inside.elem
}

func mapIterHolds(shift uintptr) bool {
	it := reflect.ValueOf(map[int32]int32{7: 42}).MapRange()
	it.Next()
	// The two lie side by side, so neither is followed unless that is so.
	key, elem := EntryOf(shifted(it, shift))
	return key != nil && uintptr(elem)-uintptr(key) <= 8*4 && *(*int32)(key) == 7 && *(*int32)(elem) == 42
}

// mapDescriptor is how abi.MapType starts.
type mapDescriptor struct {
	header
	_, _, _ *header // key, element and group
	hasher  func(key unsafe.Pointer, seed uintptr) uintptr
}

// Hasher returns the function that a map type hashes its keys with.
//
//go:nocheckptr
func Hasher(mapType reflect.Type) func(key unsafe.Pointer, seed uintptr) uintptr {
	return (*mapDescriptor)(unsafe.Pointer(headerOf(mapType))).hasher
}

// WithHasher returns a new type like mapType, which hashes keys as the map type other does.
//
//go:nocheckptr
func WithHasher(mapType, other reflect.Type) reflect.Type {
	d := New(Spec{String: mapType.String(), Shape: mapType})
	(*mapDescriptor)(unsafe.Pointer(d.header)).hasher = Hasher(other)
	return d.Type()
}

// hasherHolds looks for the word that depends only on the kind of the key.
//
//go:nocheckptr
func hasherHolds(shift uintptr) bool {
	of := func(h *header) uintptr {
		return *shifted((*uintptr)(unsafe.Pointer(&(*mapDescriptor)(unsafe.Pointer(h)).hasher)), shift)
	}
	hasher := of(headerFor[map[int]int]())
	return hasher == of(headerFor[map[specimenInt]string]()) && hasher != of(headerFor[map[float64]int]())
}

// hashesHold fills maps whose types reflect has made, and reads them as compiled code
// does, which has hash functions of its own.
func hashesHold(shift uintptr) bool {
	return hashesAlike(shift, func(i int) int8 { return int8(i) }) && hashesAlike(shift, func(i int) uint16 { return uint16(i) }) &&
		hashesAlike(shift, func(i int) int32 { return int32(i) }) && hashesAlike(shift, func(i int) int { return i }) &&
		hashesAlike(shift, func(i int) float64 { return float64(i) }) && hashesAlike(shift, func(i int) any { return i }) &&
		hashesAlike(shift, func(i int) string { return string(rune(i)) })
}

func hashesAlike[K comparable](shift uintptr, key func(int) K) bool {
	const count = 20 // more than a small map holds, which hardly hashes
	elem := Layout([]Field{{Type: reflect.TypeFor[specimenInt]()}})
	made := reflect.MakeMap(reflect.MapOf(reflect.TypeFor[K](), elem))
	for i := range count {
		made.SetMapIndex(reflect.ValueOf(new(key(i))).Elem(), reflect.Zero(elem))
	}
	compiled := Retype(made, reflect.TypeFor[map[K]int]()).Interface().(map[K]int)
	for i := range count {
		if _, found := compiled[key(i+int(shift))]; !found {
			return false
		}
	}
	return true
}
