// Package compiled does for the interpreted stand-ins what needs the runtime's
// help or a compiled loop, through signatures without type parameters.
package compiled

import (
	"cmp"
	"crypto/hkdf"
	"crypto/pbkdf2"
	_ "database/sql" // for ConvertAssign
	"hash"
	"hash/maphash"
	"iter"
	"reflect"
	"runtime"
	"slices"
	"sync"
	"unique"
	"unsafe"
	"weak"

	"github.com/tfrepl/tfrepl/interp/internal/rtype"
)

// Sort is slices.Sort, for a slice of any ordered type.
func Sort(slice any) {
	v := reflect.ValueOf(slice)
	switch v.Type().Elem().Kind() {
	case reflect.Int:
		sortAs[int](v)
	case reflect.Int8:
		sortAs[int8](v)
	case reflect.Int16:
		sortAs[int16](v)
	case reflect.Int32:
		sortAs[int32](v)
	case reflect.Int64:
		sortAs[int64](v)
	case reflect.Uint, reflect.Uintptr:
		sortAs[uint](v)
	case reflect.Uint8:
		sortAs[uint8](v)
	case reflect.Uint16:
		sortAs[uint16](v)
	case reflect.Uint32:
		sortAs[uint32](v)
	case reflect.Uint64:
		sortAs[uint64](v)
	case reflect.Float32:
		sortAs[float32](v)
	case reflect.Float64:
		sortAs[float64](v)
	case reflect.String:
		sortAs[string](v)
	default:
		panic("slices.Sort: " + v.Type().String() + " is not ordered")
	}
}

func sortAs[E cmp.Ordered](slice reflect.Value) {
	slices.Sort(unsafe.Slice((*E)(slice.UnsafePointer()), slice.Len()))
}

// Reverse is slices.Reverse.
func Reverse(slice any) {
	swap := reflect.Swapper(slice)
	n := reflect.ValueOf(slice).Len()
	for i := range n / 2 {
		swap(i, n-1-i)
	}
}

// Pull is iter.Pull for a sequence whose values travel by other means.
func Pull(seq func(yield func() bool)) (next func() bool, stop func()) {
	pull, stop := iter.Pull(func(yield func(struct{}) bool) {
		seq(func() bool { return yield(struct{}{}) })
	})
	return func() bool { _, ok := pull(); return ok }, stop
}

// canonical maps a type and a value to a weak.Pointer to the one copy of that value.
var canonical sync.Map

// Unique returns what unique.Make puts in the handle of the value at pointer. Only for
// a string is that the same as in compiled code, whose table for a type is generic too.
func Unique(pointer any) unsafe.Pointer {
	if s, ok := pointer.(*string); ok {
		return *(*unsafe.Pointer)(unsafe.Pointer(new(unique.Make(*s))))
	}
	v := reflect.ValueOf(pointer).Elem()
	key := [2]any{v.Type(), v.Interface()}
	for {
		if known, ok := canonical.Load(key); ok {
			if p := known.(weak.Pointer[byte]).Value(); p != nil {
				return unsafe.Pointer(p)
			}
			canonical.CompareAndDelete(key, known)
		}
		copied := reflect.New(v.Type())
		copied.Elem().Set(v)
		p := (*byte)(copied.UnsafePointer())
		if !v.Equal(v) { // it has a NaN, and no table would find it again
			return unsafe.Pointer(p)
		}
		entry := weak.Make(p)
		if _, isTaken := canonical.LoadOrStore(key, entry); !isTaken {
			runtime.AddCleanup(p, func(key [2]any) { canonical.CompareAndDelete(key, entry) }, key)
			return unsafe.Pointer(p)
		}
	}
}

// MakeWeak returns what weak.Make puts in a weak.Pointer.
func MakeWeak(pointer any) unsafe.Pointer {
	return *(*unsafe.Pointer)(unsafe.Pointer(new(weak.Make(address(pointer)))))
}

// LoadWeak is weak.Pointer.Value, for a result of [MakeWeak].
func LoadWeak(w unsafe.Pointer) unsafe.Pointer {
	return unsafe.Pointer((*weak.Pointer[byte])(unsafe.Pointer(&w)).Value())
}

// AddCleanup is runtime.AddCleanup, for a cleanup that already holds arg.
func AddCleanup(pointer any, cleanup func(), arg any) runtime.Cleanup {
	var argAddress *byte // passed on so that the runtime rejects what it would have
	if kind := reflect.ValueOf(arg).Kind(); kind == reflect.Pointer || kind == reflect.UnsafePointer {
		argAddress = address(arg)
	}
	return runtime.AddCleanup(address(pointer), func(*byte) { cleanup() }, argAddress)
}

func address(pointer any) *byte { return (*byte)(reflect.ValueOf(pointer).UnsafePointer()) }

// Hash is maphash.Comparable of the value at pointer. That uses the hash function of
// map[T]struct{}, which package reflect finds if compiled code has it.
func Hash(seed maphash.Seed, pointer any) uint64 {
	v := reflect.ValueOf(pointer)
	hasher := rtype.Hasher(reflect.MapOf(v.Type().Elem(), reflect.TypeFor[struct{}]()))
	return uint64(hasher(v.UnsafePointer(), *(*uintptr)(unsafe.Pointer(&seed))))
}

var hashState, _ = reflect.TypeFor[maphash.Hash]().FieldByName("state")

// WriteHash is maphash.WriteComparable of the value at pointer.
func WriteHash(h *maphash.Hash, pointer any) {
	maphash.WriteComparable(h, struct{}{}) // mixes in what precedes any value
	state := unsafe.Add(unsafe.Pointer(h), hashState.Offset)
	*(*uint64)(state) = Hash(*(*maphash.Seed)(state), pointer)
}

// HKDFExpand is hkdf.Expand.
func HKDFExpand(h func() hash.Hash, key []byte, info string, length int) ([]byte, error) {
	return hkdf.Expand(h, key, info, length)
}

// HKDFExtract is hkdf.Extract.
func HKDFExtract(h func() hash.Hash, secret, salt []byte) ([]byte, error) {
	return hkdf.Extract(h, secret, salt)
}

// HKDFKey is hkdf.Key.
func HKDFKey(h func() hash.Hash, secret, salt []byte, info string, length int) ([]byte, error) {
	return hkdf.Key(h, secret, salt, info, length)
}

// PBKDF2Key is pbkdf2.Key.
func PBKDF2Key(h func() hash.Hash, password string, salt []byte, rounds, length int) ([]byte, error) {
	return pbkdf2.Key(h, password, salt, rounds, length)
}

// ConvertAssign converts a column's value as sql.Rows.Scan does. The standard
// library has promised to keep this function linkable (go.dev/issue/67401).
//
//go:linkname ConvertAssign database/sql.convertAssign
func ConvertAssign(dest, src any) error
