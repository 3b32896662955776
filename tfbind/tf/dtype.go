package tf

import (
	"reflect"

	"github.com/tfrepl/tfrepl/tfbind/internal/element"
	"github.com/tfrepl/tfrepl/tfbind/opdef"
)

// DType is the type of a tensor's elements. It prints as NumPy's name for it.
type DType int32

// The dtypes, numbered as in TensorFlow.
const (
	Float16    DType = 19
	BFloat16   DType = 14
	Float32    DType = 1
	Float64    DType = 2
	Int8       DType = 6
	Int16      DType = 5
	Int32      DType = 3
	Int64      DType = 9
	Uint8      DType = 4
	Uint16     DType = 17
	Uint32     DType = 22
	Uint64     DType = 23
	Complex64  DType = 8
	Complex128 DType = 18
	Bool       DType = 10
	String     DType = 7
	QInt8      DType = 11
	QInt16     DType = 15
	QInt32     DType = 13
	QUint8     DType = 12
	QUint16    DType = 16
	Resource   DType = 20 // a handle to state, such as a queue
	Variant    DType = 21 // a value that only ops can read, such as a dataset
)

// storage is the Go kind whose bytes are a dtype's, if there is one.
var storage = [...]reflect.Kind{
	Float16: element.Float16, BFloat16: element.BFloat16, Float32: reflect.Float32, Float64: reflect.Float64,
	Int8: reflect.Int8, Int16: reflect.Int16, Int32: reflect.Int32, Int64: reflect.Int64,
	Uint8: reflect.Uint8, Uint16: reflect.Uint16, Uint32: reflect.Uint32, Uint64: reflect.Uint64,
	QInt8: reflect.Int8, QInt16: reflect.Int16, QInt32: reflect.Int32, QUint8: reflect.Uint8, QUint16: reflect.Uint16,
	Complex64: reflect.Complex64, Complex128: reflect.Complex128, Bool: reflect.Bool, String: reflect.String,
}

// dtypeOfKind is the dtype that a Go value has when nothing else decides.
var dtypeOfKind = [reflect.UnsafePointer + 1]DType{
	reflect.Float32: Float32, reflect.Float64: Float64,
	reflect.Int8: Int8, reflect.Int16: Int16, reflect.Int32: Int32, reflect.Int64: Int64, reflect.Int: Int64,
	reflect.Uint8: Uint8, reflect.Uint16: Uint16, reflect.Uint32: Uint32, reflect.Uint64: Uint64, reflect.Uint: Uint64,
	reflect.Complex64: Complex64, reflect.Complex128: Complex128, reflect.Bool: Bool, reflect.String: String,
}

// String returns the dtype's name, such as "float32".
func (d DType) String() string { return opdef.DType(d).String() }

// Size returns the bytes in one element, or 0 if they vary or are not readable.
func (d DType) Size() int {
	switch d {
	case Int8, Uint8, QInt8, QUint8, Bool:
		return 1
	case Float16, BFloat16, Int16, Uint16, QInt16, QUint16:
		return 2
	case Float32, Int32, Uint32, QInt32:
		return 4
	case Float64, Int64, Uint64, Complex64:
		return 8
	case Complex128:
		return 16
	}
	return 0
}

// IsFloat reports whether d is a real floating-point dtype.
func (d DType) IsFloat() bool { return d == Float32 || d == Float64 || d == Float16 || d == BFloat16 }

// IsInteger reports whether d is a signed or unsigned integer dtype.
func (d DType) IsInteger() bool {
	return d == Int8 || d == Int16 || d == Int32 || d == Int64 || d.IsUnsigned()
}

// IsUnsigned reports whether d is an unsigned integer dtype.
func (d DType) IsUnsigned() bool { return d == Uint8 || d == Uint16 || d == Uint32 || d == Uint64 }

// IsComplex reports whether d is a complex dtype.
func (d DType) IsComplex() bool { return d == Complex64 || d == Complex128 }

func (d DType) kind() reflect.Kind {
	if d < 0 || int(d) >= len(storage) {
		return reflect.Invalid
	}
	return storage[d]
}

// hasValues reports whether d's elements convert to and from Go values.
func (d DType) hasValues() bool { return d.Size() > 0 || d == String }
