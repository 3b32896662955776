// Package digest sums up all that a Go value holds, through its pointers too, so
// that a change in it can be noticed. It imports nothing of tfrepl's.
package digest

import (
	"hash/maphash"
	"math"
	"reflect"
	"unsafe"
)

var seed = maphash.MakeSeed()

// Of returns a hash of v's contents and of the addresses in it. Floats count by their
// bits. A function, or a pointer to a type that opaque accepts, counts only by its address, and is
// returned in held, for the caller to keep so that the address is not used again.
func Of(v any, opaque func(reflect.Type) bool) (sum uint64, held []unsafe.Pointer) {
	w := walker{opaque: opaque}
	sum = w.sum(reflect.ValueOf(v))
	return mix(sum, w.referents), w.held
}

type walker struct {
	opaque func(reflect.Type) bool
	seen   map[reference]bool
	// referents adds up all that is referred to, each once, so that neither cycles
	// nor the order of a map's entries matter.
	referents uint64
	held      []unsafe.Pointer
}

type reference struct {
	typ     reflect.Type
	address unsafe.Pointer
	length  int
}

func mix(a, b uint64) uint64 { return maphash.Comparable(seed, [2]uint64{a, b}) }

func (w *walker) sum(v reflect.Value) (sum uint64) {
	switch kind := v.Kind(); {
	case kind == reflect.Invalid:
	case kind == reflect.Bool:
		return maphash.Comparable(seed, v.Bool())
	case v.CanInt():
		return uint64(v.Int())
	case v.CanUint():
		return v.Uint()
	case v.CanFloat():
		return math.Float64bits(v.Float())
	case v.CanComplex():
		return mix(math.Float64bits(real(v.Complex())), math.Float64bits(imag(v.Complex())))
	case kind == reflect.String:
		return maphash.String(seed, v.String())
	case kind == reflect.Interface:
		if !v.IsNil() {
			return mix(maphash.Comparable(seed, v.Elem().Type()), w.sum(v.Elem()))
		}
	case kind == reflect.Array:
		return w.elements(v)
	case kind == reflect.Struct:
		if v.Type().PkgPath() == "sync" { // the state of a lock is no content
			return 0
		}
		v = addressable(v)
		for i := range v.NumField() {
			field := v.Field(i)
			if !field.CanInterface() { // nothing could be copied out of it
				field = reflect.NewAt(field.Type(), field.Addr().UnsafePointer()).Elem()
			}
			sum = mix(sum, w.sum(field))
		}
	case kind == reflect.Func: // whose Pointer is that of its code, which closures share
		return w.address(*(*unsafe.Pointer)(addressable(v).Addr().UnsafePointer()))
	case kind == reflect.Slice || kind == reflect.Map || kind == reflect.Pointer && !w.opaque(v.Type().Elem()):
		return w.follow(v)
	default:
		return w.address(v.UnsafePointer())
	}
	return sum
}

func (w *walker) address(p unsafe.Pointer) uint64 {
	w.held = append(w.held, p)
	return uint64(uintptr(p))
}

// addressable returns v, or a copy that has an address.
func addressable(v reflect.Value) reflect.Value {
	if v.CanAddr() {
		return v
	}
	copied := reflect.New(v.Type()).Elem()
	copied.Set(v)
	return copied
}

func (w *walker) elements(v reflect.Value) (sum uint64) {
	for i := range v.Len() {
		sum = mix(sum, w.sum(v.Index(i)))
	}
	return sum
}

// follow visits what a pointer, slice or map refers to, and sums the reference itself.
func (w *walker) follow(v reflect.Value) uint64 {
	ref := reference{typ: v.Type(), address: v.UnsafePointer()}
	if v.Kind() == reflect.Slice {
		ref.length = v.Len()
	}
	own := mix(uint64(v.Pointer()), uint64(ref.length))
	if w.seen[ref] || v.IsNil() {
		return own
	}
	if w.seen == nil {
		w.seen = map[reference]bool{}
	}
	w.seen[ref] = true
	var sum uint64
	switch v.Kind() {
	case reflect.Pointer:
		sum = w.sum(v.Elem())
	case reflect.Slice:
		sum = w.elements(v)
	default:
		for key, value := range v.Seq2() {
			sum += mix(w.sum(key), w.sum(value))
		}
	}
	w.referents += mix(own, sum)
	return own
}
