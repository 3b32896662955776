package tf

import (
	"cmp"
	"fmt"
	"math"
	"math/big"
	"math/cmplx"
	"reflect"
	"slices"
)

// Tolerance lets a number differ from the wanted one by Abs + Rel·|wanted|.
type Tolerance struct{ Rel, Abs float64 }

// AssertShape panics with an [*Error] unless t has these dimensions, of which -1
// stands for any size. It works in graphs and traces too, where a dimension that
// is unknown matches only -1.
func AssertShape(t *Tensor, shape ...int) {
	const op = "AssertShape"
	mustBeUsable(op, t)
	shape = append([]int{}, shape...) // nil would be an unknown rank
	if err := checkShape(shape, -1); err != nil {
		panic(wrapError(op, err))
	}
	if t.shape == nil || !slices.EqualFunc(t.shape, shape, func(got, want int) bool { return got == want || want == -1 }) {
		panic(errorf(op, []*Tensor{t}, "want %s", describe(t.dtype, shape)))
	}
}

// AssertClose panics with an [*Error] unless every element of got is close to
// that of want. Each is a tensor or a Go value, and their dtypes may differ.
// They must have one shape, unless want is a scalar.
//
// The default tolerance is that of a notebook's replay: Rel 1e-4 and Abs 1e-6,
// and none between integers. NaN is close to NaN, and an infinity to itself.
// Bools and strings must be equal.
func AssertClose(got, want any, tolerance ...Tolerance) {
	const op = "AssertClose"
	have, wanted := operandAs(op, got, 0), operandAs(op, want, 0)
	if _, isTensor := want.(*Tensor); !isTensor && have.dtype.IsFloat() && wanted.dtype.IsFloat() {
		// No float16 is close to 0.1, so round as an operand is rounded.
		if rounded, err := constantOf(want, have.dtype); err == nil {
			wanted = rounded
		}
	}
	operands := []*Tensor{have, wanted}
	allowed := Tolerance{Rel: 1e-4, Abs: 1e-6}
	switch {
	case len(tolerance) > 1:
		panic(errorf(op, nil, "got %d tolerances, want at most one", len(tolerance)))
	case len(tolerance) == 1:
		allowed = tolerance[0]
		if !(allowed.Rel >= 0 && allowed.Abs >= 0) {
			panic(errorf(op, nil, "got the tolerance %+v, want zero or more", allowed))
		}
	case have.dtype.IsInteger() && wanted.dtype.IsInteger():
		allowed = Tolerance{}
	}
	haveValues, wantedValues := reflect.ValueOf(have.flat(op)), reflect.ValueOf(wanted.flat(op))
	isNumeric := func(t *Tensor) bool { return t.dtype != Bool && t.dtype != String }
	switch {
	case have.dtype != wanted.dtype && (!isNumeric(have) || !isNumeric(wanted)):
		panic(errorf(op, operands, "their elements cannot be compared"))
	case len(wanted.shape) > 0 && !slices.Equal(have.shape, wanted.shape):
		panic(errorf(op, operands, "the shapes differ"))
	}

	pair := func(i int) (got, want reflect.Value) {
		return haveValues.Index(i), wantedValues.Index(i % wantedValues.Len())
	}
	differing, worst, worstDistance := 0, 0, 0.0
	for i := range haveValues.Len() {
		got, want := pair(i)
		// An infinite distance is never allowed, although an infinite want makes the allowance so.
		if d := distance(got, want); d > 0 && (math.IsInf(d, 0) || d > allowed.Abs+allowed.Rel*cmplx.Abs(asComplex(want))) {
			differing++
			if d > worstDistance {
				worst, worstDistance = i, d
			}
		}
	}
	if differing == 0 {
		return
	}
	got, want = pair(worst)
	message := fmt.Sprintf("got %v, want %v", got, want)
	if have.dtype == String {
		message = fmt.Sprintf("got %.200q, want %.200q", got, want)
	} else if !math.IsInf(worstDistance, 0) {
		message += fmt.Sprintf(", a difference of %.3g with the tolerance %+v", worstDistance, allowed)
	}
	if len(have.shape) > 0 {
		message = fmt.Sprintf("%s differs in %d of %d elements; at %v, %s", have.describe(), differing, haveValues.Len(), indexAt(worst, have.shape), message)
	}
	panic(errorf(op, nil, "%s", message))
}

// distance is infinite between unequal elements that are not both finite numbers.
func distance(a, b reflect.Value) float64 {
	if a.Kind() == reflect.Bool || a.Kind() == reflect.String {
		if a.Equal(b) {
			return 0
		}
		return math.Inf(1)
	}
	if x, y := asInteger(a), asInteger(b); x != nil && y != nil { // float64 would lose their last digits
		difference, _ := x.Sub(x, y).Float64()
		return math.Abs(difference)
	}
	apart := func(x, y float64) float64 {
		switch {
		case cmp.Compare(x, y) == 0: // unlike ==, this holds for two NaNs
			return 0
		case math.IsNaN(x - y):
			return math.Inf(1)
		}
		return x - y
	}
	x, y := asComplex(a), asComplex(b)
	return math.Hypot(apart(real(x), real(y)), apart(imag(x), imag(y)))
}

func asInteger(v reflect.Value) *big.Int {
	switch {
	case v.CanInt():
		return big.NewInt(v.Int())
	case v.CanUint():
		return new(big.Int).SetUint64(v.Uint())
	}
	return nil
}

func asComplex(v reflect.Value) complex128 {
	switch {
	case v.CanInt():
		return complex(float64(v.Int()), 0)
	case v.CanUint():
		return complex(float64(v.Uint()), 0)
	case v.CanFloat():
		return complex(v.Float(), 0)
	}
	return v.Complex()
}

// indexAt returns the index of the element at a row-major offset.
func indexAt(offset int, shape []int) []int {
	index := make([]int, len(shape))
	for axis, size := range slices.Backward(shape) {
		index[axis], offset = offset%size, offset/size
	}
	return index
}
