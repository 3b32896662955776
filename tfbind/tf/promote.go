package tf

// Cast converts t's elements to dtype. Floats are truncated towards zero to make
// integers, integers wrap, and complex numbers lose their imaginary part.
func (t *Tensor) Cast(dtype DType) *Tensor {
	mustBeUsable("Cast", t)
	if t.dtype == dtype {
		return apply("Identity", nil, t)
	}
	if t.dtype == String || dtype == String {
		panic(errorf("Cast", []*Tensor{t}, "cannot make %v; op.StringToNumber and op.AsString convert strings", dtype))
	}
	return t.as(dtype)
}

// as is Cast, but may return t itself.
func (t *Tensor) as(dtype DType) *Tensor {
	if t.dtype == dtype {
		return t
	}
	return apply("Cast", Attrs{"DstT": dtype}, t)
}

// isExact reports whether d holds integers or bools.
func (d DType) isExact() bool { return d.IsInteger() || d == Bool }

func (d DType) isHalf() bool { return d == Float16 || d == BFloat16 }

// inexact returns t, or its integers or bools as floats that hold them.
func (t *Tensor) inexact(op string) *Tensor {
	mustBeUsable(op, t)
	switch {
	case !t.dtype.isExact():
		return t
	case t.dtype.Size() <= 2:
		return t.as(Float32)
	}
	return t.as(Float64)
}

// accumulated runs f, which adds up or multiplies many elements, in a dtype that
// is wide enough. Integers stay wide; half-precision floats are rounded back.
func (t *Tensor) accumulated(op string, f func(*Tensor) *Tensor) *Tensor {
	mustBeUsable(op, t)
	switch {
	case t.dtype.IsUnsigned():
		// Kernels for uint64 are few, and the bits are the same.
		return f(t.as(Int64)).as(Uint64)
	case t.dtype.isExact():
		return f(t.as(Int64))
	case t.dtype.isHalf():
		return f(t.as(Float32)).as(t.dtype)
	}
	return f(t)
}

// mustMatch panics unless the tensors are usable and of one dtype. It is for
// methods that promote, where dispatch would come too late to see a difference.
func mustMatch(op string, tensors ...*Tensor) {
	mustBeUsable(op, tensors...)
	for _, t := range tensors[1:] {
		if t.dtype != tensors[0].dtype {
			panic(errorf(op, tensors, "the dtypes %v and %v don't mix; convert one with Cast", tensors[0].dtype, t.dtype))
		}
	}
}

// inexactPair promotes t and its other operand together.
func (t *Tensor) inexactPair(op string, other any) (x, y *Tensor) {
	if y, ok := other.(*Tensor); ok {
		mustMatch(op, t, y)
		return t.inexact(op), y.inexact(op)
	}
	x = t.inexact(op)
	return x, operand(op, other, x)
}

// indices converts v to a tensor of int32 or int64.
func indices(op string, v any) *Tensor {
	switch t := operandAs(op, v, 0); {
	case t.dtype == Int32:
		return t
	case t.dtype.IsInteger():
		return t.as(Int64)
	default:
		panic(errorf(op, []*Tensor{t}, "want integer indices"))
	}
}
