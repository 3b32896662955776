package tf

import (
	"fmt"
	"math"
	"reflect"
	"runtime"

	"github.com/tfrepl/tfrepl/tfbind/internal/jsonarray"
)

// MarshalJSON writes t as an element or as nested arrays, such as [[1,2.5]]. What JSON
// cannot hold is an error: NaN, an infinity, a complex number, a string that is not UTF-8.
func (t *Tensor) MarshalJSON() (text []byte, err error) {
	const op = "MarshalJSON"
	defer catch(&err)
	flat := t.flat(op)
	t.mustBeNestable(op)
	if text, err = jsonarray.Encode(flat, t.shape); err != nil {
		return nil, wrapError(op, err, t).with(ErrOutOfRange)
	}
	return text, nil
}

// fromJSON is the origin of the tensors whose dtype nobody chose.
var fromJSON = new(origin)

// UnmarshalJSON reads what [Tensor.MarshalJSON] writes into t, which must be new.
// Numbers give int64, or uint64, if all are written as integers, and else float64. Fed to
// a model or session, such a tensor takes the input's dtype if it fits, as a Go value does.
func (t *Tensor) UnmarshalJSON(text []byte) (err error) {
	const op = "UnmarshalJSON"
	defer catch(&err)
	switch {
	case string(text) == "null": // by the convention of encoding/json
		return nil
	case t == nil || t.dtype != 0:
		return errorf(op, []*Tensor{t}, "a tensor never changes; decode into a pointer that is nil")
	}
	flat, shape, err := jsonarray.Decode(text)
	if err != nil {
		return wrapError(op, err)
	}
	read, err := fromFlat(flat, shape, 0)
	if err != nil {
		return wrapError(op, err)
	}
	read.native.cleanup.Stop()
	t.dtype, t.shape, t.origin, t.native.allocation = read.dtype, shape, fromJSON, read.native.allocation
	t.native.cleanup = runtime.AddCleanup(t, allocation.free, t.native.allocation)
	runtime.KeepAlive(read)
	return nil
}

// convertJSON gives t, which was read from JSON, another dtype that its elements fit.
func (t *Tensor) convertJSON(dtype DType) (*Tensor, error) {
	flat := t.Flat()
	floats, _ := flat.([]float64)
	for _, v := range floats {
		if dtype.IsInteger() && math.Abs(v) >= 1<<53 {
			return nil, fmt.Errorf("%v may have been rounded; write every number for %v as an integer", v, dtype)
		}
	}
	return fromFlat(flat, t.shape, dtype)
}

// fromFlat is fromGo for a slice of elements in row-major order.
func fromFlat(flat any, shape []int, dtype DType) (*Tensor, error) {
	if err := checkShape(shape, 0); err != nil {
		return nil, err
	}
	v := reflect.ValueOf(flat)
	if dtype == 0 {
		dtype = dtypeOfKind[v.Type().Elem().Kind()]
	}
	return fromElements(v, []int{v.Len()}, shape, dtype)
}
