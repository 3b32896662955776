package tf

import "slices"

var addOp = prepare("AddV2", nil)

// binary runs a broadcasting op for the method name.
func (t *Tensor) binary(name, op string, other any) *Tensor {
	y := operand(name, other, t)
	mustBroadcast(name, t, y)
	return apply(op, nil, t, y)
}

// mustBroadcast is needed even where the kernel would refuse, since Equal and
// oneDNN's kernels give their own reasons.
func mustBroadcast(op string, x, y *Tensor) {
	mustMatch(op, x, y)
	for i := 1; i <= min(len(x.shape), len(y.shape)); i++ {
		if a, b := x.shape[len(x.shape)-i], y.shape[len(y.shape)-i]; a != b && a != 1 && b != 1 && a >= 0 && b >= 0 {
			panic(errorf(op, []*Tensor{x, y}, "the shapes don't broadcast: on axis %d, %d and %d differ and neither is 1", -i, a, b))
		}
	}
}

// Add returns t + y. As in every binary method, y is a tensor of t's dtype or a
// Go value that fits it, and the two shapes broadcast as in NumPy.
func (t *Tensor) Add(y any) *Tensor {
	other := operand("Add", y, t)
	mustBroadcast("Add", t, other)
	if t.dtype == String {
		return apply("Add", nil, t, other)
	}
	return addOp.call(t, other)
}

// Sub returns t - y.
func (t *Tensor) Sub(y any) *Tensor { return t.binary("Sub", "Sub", y) }

// Mul returns t * y, element by element.
func (t *Tensor) Mul(y any) *Tensor { return t.binary("Mul", "Mul", y) }

// Div returns t / y. Integers and bools give floats: float32 up to 16 bits, and
// otherwise float64.
func (t *Tensor) Div(y any) *Tensor {
	a, b := t.inexactPair("Div", y)
	// A mean written by hand is right eagerly, and would be wrong for any size of batch.
	if a.graph != nil && a.graph.outermost().toldUnknown.Load() && slices.Contains([]any{-1, int64(-1), float32(-1), -1.0}, y) {
		panic(errorf("Div", []*Tensor{t}, "the divisor -1 may be an unknown size from Shape or Size; use Mean, or op.Shape for the size at run time, or Neg"))
	}
	return a.binary("Div", "RealDiv", b)
}

// FloorDiv returns t / y rounded down, in t's dtype.
func (t *Tensor) FloorDiv(y any) *Tensor {
	const op = "FloorDiv"
	divisor := operand(op, y, t)
	mustBroadcast(op, t, divisor)
	if !t.dtype.IsFloat() {
		return apply(op, nil, t, divisor)
	}
	// The kernel rounds the quotient first, so that 1 / 0.1 gives 10 where Mod leaves 0.1.
	return t.value().accumulated(op, func(a *Tensor) *Tensor {
		b := divisor.value().as(a.dtype)
		rest := apply("Mod", nil, a, b) // with a's sign
		overshot := rest.Sign().Mul(b).Less(0).as(a.dtype)
		return Where(b.Equal(0), a.Div(b), a.Sub(rest).Div(b).Sub(overshot)).Round()
	})
}

// Mod returns the remainder of [Tensor.FloorDiv], which has y's sign.
func (t *Tensor) Mod(y any) *Tensor { return t.binary("Mod", "FloorMod", y) }

// Pow returns t to the power y.
func (t *Tensor) Pow(y any) *Tensor {
	mustBeUsable("Pow", t)
	if t.dtype.IsUnsigned() { // which the kernel lacks
		exponent := operand("Pow", y, t)
		mustBroadcast("Pow", t, exponent)
		return t.as(Int64).Pow(exponent.as(Int64)).as(t.dtype)
	}
	return t.binary("Pow", "Pow", y)
}

// Maximum returns the greater of t and y, element by element.
func (t *Tensor) Maximum(y any) *Tensor { return t.binary("Maximum", "Maximum", y) }

// Minimum returns the lesser of t and y, element by element.
func (t *Tensor) Minimum(y any) *Tensor { return t.binary("Minimum", "Minimum", y) }

// Clip limits t's elements to the range from low to high.
func (t *Tensor) Clip(low, high any) *Tensor {
	clipped := t.binary("Clip", "Maximum", low).binary("Clip", "Minimum", high)
	clipped.native.marks = t.native.marks
	return clipped
}

// Atan2 returns the angle of the point (x, t), in radians from -π to π.
func (t *Tensor) Atan2(x any) *Tensor {
	a, b := t.inexactPair("Atan2", x)
	return a.binary("Atan2", "Atan2", b)
}

// Equal returns t == y as bools.
func (t *Tensor) Equal(y any) *Tensor { return t.binary("Equal", "Equal", y) }

// NotEqual returns t != y as bools.
func (t *Tensor) NotEqual(y any) *Tensor { return t.binary("NotEqual", "NotEqual", y) }

// Less returns t < y as bools.
func (t *Tensor) Less(y any) *Tensor { return t.binary("Less", "Less", y) }

// LessEqual returns t <= y as bools.
func (t *Tensor) LessEqual(y any) *Tensor { return t.binary("LessEqual", "LessEqual", y) }

// Greater returns t > y as bools.
func (t *Tensor) Greater(y any) *Tensor { return t.binary("Greater", "Greater", y) }

// GreaterEqual returns t >= y as bools.
func (t *Tensor) GreaterEqual(y any) *Tensor { return t.binary("GreaterEqual", "GreaterEqual", y) }

// And returns t && y, of bools.
func (t *Tensor) And(y any) *Tensor { return t.binary("And", "LogicalAnd", y) }

// Or returns t || y, of bools.
func (t *Tensor) Or(y any) *Tensor { return t.binary("Or", "LogicalOr", y) }

// Not returns !t, of bools.
func (t *Tensor) Not() *Tensor { return apply("LogicalNot", nil, t) }

// Where picks from x where the bools of cond are true, and from y elsewhere. The
// three shapes broadcast. A Go value takes the other choice's dtype.
func Where(cond, x, y any) *Tensor { return Op("SelectV2", []any{cond, x, y}, nil)[0] }
