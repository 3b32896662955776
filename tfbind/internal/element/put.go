package element

import (
	"math"
	"reflect"
	"unsafe"
)

// Put writes the Go scalar v at the start of out, and reports whether it fits.
func Put(out []byte, kind reflect.Kind, v reflect.Value) (fits bool) {
	p := unsafe.Pointer(&out[0])
	switch {
	case v.Kind() == reflect.Bool:
		*(*bool)(p), fits = v.Bool(), kind == reflect.Bool
	case v.CanInt():
		fits = putInt(p, kind, v.Int())
	case v.CanUint():
		fits = putUint(p, kind, v.Uint())
	case v.CanFloat():
		fits = putFloat(p, kind, v.Float())
	case v.CanComplex() && (kind == reflect.Complex64 || kind == reflect.Complex128):
		part, size := reflect.Float32, 4
		if kind == reflect.Complex128 {
			part, size = reflect.Float64, 8
		}
		fits = putFloat(p, part, real(v.Complex())) && putFloat(unsafe.Add(p, size), part, imag(v.Complex()))
	case v.CanComplex():
		fits = imag(v.Complex()) == 0 && putFloat(p, kind, real(v.Complex()))
	}
	return fits
}

func putExact[T int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64](p unsafe.Pointer, v int64) bool {
	*(*T)(p) = T(v)
	return int64(T(v)) == v && (T(v) < 0) == (v < 0)
}

func putInt(p unsafe.Pointer, kind reflect.Kind, v int64) bool {
	switch kind {
	case reflect.Int8:
		return putExact[int8](p, v)
	case reflect.Int16:
		return putExact[int16](p, v)
	case reflect.Int32:
		return putExact[int32](p, v)
	case reflect.Int64:
		return putExact[int64](p, v)
	case reflect.Uint8:
		return putExact[uint8](p, v)
	case reflect.Uint16:
		return putExact[uint16](p, v)
	case reflect.Uint32:
		return putExact[uint32](p, v)
	case reflect.Uint64:
		return putExact[uint64](p, v)
	case reflect.Bool:
		return false
	}
	return putFloat(p, kind, float64(v))
}

func putUint(p unsafe.Pointer, kind reflect.Kind, v uint64) bool {
	switch {
	case v <= math.MaxInt64:
		return putInt(p, kind, int64(v))
	case kind == reflect.Uint64:
		*(*uint64)(p) = v
		return true
	}
	return putFloat(p, kind, float64(v))
}

// putFloat rounds to a float kind but not to infinity, and does not round to an integer.
func putFloat(p unsafe.Pointer, kind reflect.Kind, v float64) bool {
	stored := v
	switch kind {
	case reflect.Float64:
		*(*float64)(p) = v
	case reflect.Complex128:
		*(*complex128)(p) = complex(v, 0)
	case reflect.Float32:
		*(*float32)(p), stored = float32(v), float64(float32(v))
	case reflect.Complex64:
		*(*complex64)(p), stored = complex(float32(v), 0), float64(float32(v))
	case Float16, BFloat16:
		format := halfFormatOf(kind)
		*(*uint16)(p) = format.encode(v)
		stored = float64(format.decode(*(*uint16)(p)))
	default:
		if v != math.Trunc(v) || v < -(1<<63) || v >= 1<<64 {
			return false
		}
		if v >= 1<<63 {
			return kind == reflect.Uint64 && putUint(p, kind, uint64(v))
		}
		return putInt(p, kind, int64(v))
	}
	return math.IsInf(stored, 0) == math.IsInf(v, 0)
}
