package tf

import "math"

// floatOp runs a function of real numbers, for which integers are promoted.
func (t *Tensor) floatOp(op string) *Tensor { return apply(op, nil, t.inexact(op)) }

// rounded runs an op that leaves integers as they are.
func (t *Tensor) rounded(op string) *Tensor {
	mustBeUsable(op, t)
	if t.dtype.isExact() {
		op = "Identity"
	}
	return apply(op, nil, t)
}

// Neg returns -t.
func (t *Tensor) Neg() *Tensor { return apply("Neg", nil, t) }

// Abs returns |t|, which for complex numbers is real.
func (t *Tensor) Abs() *Tensor {
	mustBeUsable("Abs", t)
	switch {
	case t.dtype.IsComplex():
		return t.part("ComplexAbs")
	case t.dtype.IsUnsigned():
		return apply("Identity", nil, t)
	}
	return apply("Abs", nil, t)
}

// Sign returns -1, 0 or 1 for each element.
func (t *Tensor) Sign() *Tensor {
	mustBeUsable("Sign", t)
	if t.dtype.IsUnsigned() {
		return t.Minimum(1)
	}
	return apply("Sign", nil, t)
}

// Square returns t * t.
func (t *Tensor) Square() *Tensor { return apply("Square", nil, t) }

// Sqrt returns the square roots. As in the other functions of real numbers,
// integers are first promoted as by [Tensor.Div].
func (t *Tensor) Sqrt() *Tensor { return t.floatOp("Sqrt") }

// Rsqrt returns 1 / √t.
func (t *Tensor) Rsqrt() *Tensor { return t.floatOp("Rsqrt") }

// Reciprocal returns 1 / t.
func (t *Tensor) Reciprocal() *Tensor { return t.floatOp("Reciprocal") }

// Exp returns e to the power t.
func (t *Tensor) Exp() *Tensor { return t.floatOp("Exp") }

// Expm1 returns Exp(t) - 1, accurately near 0.
func (t *Tensor) Expm1() *Tensor { return t.floatOp("Expm1") }

// Log returns the natural logarithms.
func (t *Tensor) Log() *Tensor { return t.floatOp("Log") }

// Log1p returns Log(1 + t), accurately near 0.
func (t *Tensor) Log1p() *Tensor { return t.floatOp("Log1p") }

// Log2 returns the logarithms to base 2.
func (t *Tensor) Log2() *Tensor { return t.logTo(2, 1022) }

// Log10 returns the logarithms to base 10.
func (t *Tensor) Log10() *Tensor { return t.logTo(10, 307) }

// logTo is exact at the powers of base. It divides by the nearest power, of which
// the exponent may be up to most, and so takes only the logarithm of what is left.
func (t *Tensor) logTo(base, most float64) *Tensor {
	t = t.inexact("Log").value()
	log := func(t *Tensor) *Tensor { return t.Log().Div(math.Log(base)) }
	if !t.dtype.IsFloat() {
		return log(t)
	}
	wide := t.as(Float64)
	whole := log(wide.StopGradient()).Round().Clip(-most, most)
	return whole.Add(log(wide.Div(operand("Log", base, wide).Pow(whole)))).as(t.dtype)
}

// Sin returns the sines of radians.
func (t *Tensor) Sin() *Tensor { return t.floatOp("Sin") }

// Cos returns the cosines of radians.
func (t *Tensor) Cos() *Tensor { return t.floatOp("Cos") }

// Tan returns the tangents of radians.
func (t *Tensor) Tan() *Tensor { return t.floatOp("Tan") }

// Asin returns the inverse sines.
func (t *Tensor) Asin() *Tensor { return t.floatOp("Asin") }

// Acos returns the inverse cosines.
func (t *Tensor) Acos() *Tensor { return t.floatOp("Acos") }

// Atan returns the inverse tangents.
func (t *Tensor) Atan() *Tensor { return t.floatOp("Atan") }

// Sinh returns the hyperbolic sines.
func (t *Tensor) Sinh() *Tensor { return t.floatOp("Sinh") }

// Cosh returns the hyperbolic cosines.
func (t *Tensor) Cosh() *Tensor { return t.floatOp("Cosh") }

// Tanh returns the hyperbolic tangents.
func (t *Tensor) Tanh() *Tensor { return t.floatOp("Tanh") }

// Erf returns the error function.
func (t *Tensor) Erf() *Tensor { return t.floatOp("Erf") }

// Floor rounds down.
func (t *Tensor) Floor() *Tensor { return t.rounded("Floor") }

// Ceil rounds up.
func (t *Tensor) Ceil() *Tensor { return t.rounded("Ceil") }

// Round rounds to the nearest whole number, and halves to the even one.
func (t *Tensor) Round() *Tensor { return t.rounded("Round") }

// IsNaN reports for each element whether it is not a number.
func (t *Tensor) IsNaN() *Tensor { return t.floatOp("IsNan") }

// IsInf reports for each element whether it is infinite.
func (t *Tensor) IsInf() *Tensor { return t.floatOp("IsInf") }

// IsFinite reports for each element whether it is neither infinite nor NaN.
func (t *Tensor) IsFinite() *Tensor { return t.floatOp("IsFinite") }

// Complex joins real and imaginary parts, both float32 or both float64.
func Complex(re, im *Tensor) *Tensor {
	mustBroadcast("Complex", re, im)
	if re.dtype == Float64 {
		return apply("Complex", Attrs{"Tout": Complex128}, re, im)
	}
	return apply("Complex", nil, re, im)
}

// part runs an op from complex numbers to real ones.
func (t *Tensor) part(op string) *Tensor {
	if t.dtype == Complex128 {
		return apply(op, Attrs{"Tout": Float64}, t)
	}
	return apply(op, nil, t)
}

// Real returns the real parts.
func (t *Tensor) Real() *Tensor {
	mustBeUsable("Real", t)
	if !t.dtype.IsComplex() {
		return apply("Identity", nil, t)
	}
	return t.part("Real")
}

// Imag returns the imaginary parts.
func (t *Tensor) Imag() *Tensor {
	mustBeUsable("Imag", t)
	if !t.dtype.IsComplex() {
		return ZerosLike(t)
	}
	return t.part("Imag")
}

// Conj returns the complex conjugates.
func (t *Tensor) Conj() *Tensor {
	mustBeUsable("Conj", t)
	if !t.dtype.IsComplex() {
		return apply("Identity", nil, t)
	}
	return t.conj()
}

// conj is Conj, but may return t itself.
func (t *Tensor) conj() *Tensor {
	if !t.dtype.IsComplex() {
		return t
	}
	return apply("Conj", nil, t)
}
