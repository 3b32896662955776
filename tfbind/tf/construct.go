package tf

import (
	"math"
	"reflect"
)

// Zeros returns a float32 tensor of zeros; with no dimensions, a scalar.
func Zeros(shape ...int) *Tensor { return fill("Zeros", float32(0), shape) }

// Ones returns a float32 tensor of ones; with no dimensions, a scalar.
func Ones(shape ...int) *Tensor { return fill("Ones", float32(1), shape) }

// Full returns a tensor that repeats value, a scalar, with the dtype that [Const]
// would give it: Full(0.0, 2, 3) is float64, and Full(int32(7), 2) is int32.
func Full(value any, shape ...int) *Tensor { return fill("Full", value, shape) }

func fill(op string, value any, shape []int) *Tensor {
	scalar := operandAs(op, value, 0)
	if len(scalar.shape) > 0 {
		panic(errorf(op, []*Tensor{scalar}, "want a scalar to fill with; BroadcastTo repeats other tensors"))
	}
	return apply("Fill", nil, dimensions(op, shape), scalar)
}

// ZerosLike returns zeros of t's dtype and shape.
func ZerosLike(t *Tensor) *Tensor { return apply("ZerosLike", nil, t) }

// OnesLike returns ones of t's dtype and shape.
func OnesLike(t *Tensor) *Tensor { return apply("OnesLike", nil, t) }

// Eye returns the n by n identity matrix, as float32 unless a dtype is given.
func Eye(n int, dtype ...DType) *Tensor {
	dimensions("Eye", []int{n, n})
	return fill("Eye", float32(1), []int{n}).Diag().as(optional("Eye", "dtype", dtype, Float32))
}

// Arange returns evenly spaced values up to but without a stop. It takes (stop),
// (start, stop) or (start, stop, step), and then optionally a [DType]. Without
// one, integers give int64, and any float among them gives float32.
func Arange(bounds ...any) *Tensor {
	var dtype DType
	if n := len(bounds); n > 0 {
		if d, ok := bounds[n-1].(DType); ok {
			dtype, bounds = d, bounds[:n-1]
		}
	}
	if len(bounds) == 0 || len(bounds) > 3 {
		panic(errorf("Arange", nil, "got %d numbers, want a stop, a start and a stop, or these and a step", len(bounds)))
	}
	all := []any{0, 0, 1}
	copy(all[max(0, 2-len(bounds)):], bounds)
	whole, wide, usual := true, Int64, Int64
	var numbers [3]float64
	for i, bound := range all {
		switch v := reflect.ValueOf(bound); {
		case v.CanFloat():
			whole, wide, usual = false, Float64, Float32
		case !v.CanInt() && !v.CanUint():
			panic(errorf("Arange", nil, "got a %T, want a number", bound))
		}
		numbers[i] = operandAs("Arange", bound, Float64).Item()
	}
	if dtype == 0 {
		dtype = usual
	}
	count := math.Ceil((numbers[1] - numbers[0]) / numbers[2])
	if numbers[2] == 0 || !(count <= mostElements) {
		panic(errorf("Arange", nil, "the range from %v to %v in steps of %v has no end, or too many elements", all...))
	}
	start, step := operandAs("Arange", all[0], wide), operandAs("Arange", all[2], wide)
	if whole {
		// Beyond 2^53 the difference of the floats is not that of the integers.
		span := operandAs("Arange", all[1], wide).Flat().([]int64)[0] - start.Flat().([]int64)[0]
		if math.Abs(numbers[1]-numbers[0]) < 1<<53 {
			count = math.Ceil(float64(span) / numbers[2])
		}
	}
	if count > 0 && dtype.IsInteger() {
		for _, v := range []any{all[0], numbers[0] + min(1, count-1)*numbers[2], numbers[0] + (count-1)*numbers[2]} {
			operandAs("Arange", v, dtype) // nothing may be truncated or wrap
		}
	}
	return positions(int(max(count, 0))).as(wide).Mul(step).Add(start).as(dtype)
}

// Linspace returns n evenly spaced values from start to stop, both included, as
// float32 unless a dtype is given. Integers are rounded down.
func Linspace(start, stop float64, n int, dtype ...DType) *Tensor {
	dimensions("Linspace", []int{n})
	at := positions(n)
	values := at.as(Float64).Mul((stop - start) / float64(max(n-1, 1))).Add(start)
	if n > 1 {
		values = Where(at.Equal(n-1), stop, values) // rounding must not move the end
	}
	want := optional("Linspace", "dtype", dtype, Float32)
	if want.IsInteger() {
		values = values.Floor()
	}
	return values.as(want)
}

// positions returns 0, 1, ... n-1 as int64.
func positions(n int) *Tensor { return countTo(operandAs("Range", n, Int64)) }

// countTo returns 0, 1, ... n-1 in the dtype of the scalar n.
func countTo(n *Tensor) *Tensor {
	return apply("Range", nil, operand("Range", 0, n), n, operand("Range", 1, n))
}
