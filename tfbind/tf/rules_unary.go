package tf

import "math"

// timesSlope and overSlope multiply and divide a gradient. Where that is zero, the result
// does not use the element, so it stays zero even if the slope is not finite.
func timesSlope(g, by *Tensor) *Tensor { return apply("MulNoNan", nil, by, g) }
func overSlope(g, by *Tensor) *Tensor  { return apply("Xdivy", nil, g, by) }

// slope is the partial of an elementwise op with the derivative f.
func slope(f func(x, y *Tensor) *Tensor) partial {
	return func(c *call) *Tensor { return timesSlope(c.g, f(c.x, c.y)) }
}

// inverseSlope is slope for a derivative of 1/f.
func inverseSlope(f func(x, y *Tensor) *Tensor) partial {
	return func(c *call) *Tensor { return overSlope(c.g, f(c.x, c.y)) }
}

func oneMinus(t *Tensor) *Tensor { return apply("Sub", nil, operand("Sub", 1, t), t) }

func unaryRules(rs ruleSet) {
	rs.add("Identity ReadVariableOp Snapshot DeepCopy EnsureShape PlaceholderWithDefault GuaranteeConst", anyDType, passOn)
	rs.add("CheckNumerics CheckNumericsV2", realOnly, func(c *call) *Tensor { return apply(c.kernel.def.Name, c.attrs("message"), c.g) })
	rs.add("IdentityN", anyDType|everyOutput, func(c *call) *Tensor { return c.once(c.allUpstream)[c.i] })
	rs.add("Cast", anyDType, func(c *call) *Tensor { return c.g.as(c.x.dtype) })
	rs.add("Floor Ceil Round Rint Sign", realOnly, flat)
	rs.add("Neg", anyDType, again("Neg", ""))
	rs.add("Abs", realOnly, slope(func(x, _ *Tensor) *Tensor { return x.Sign() }))
	rs.add("Square", analytic, slope(func(x, _ *Tensor) *Tensor { return x.Add(x) }))
	rs.add("Sqrt", analytic, inverseSlope(func(_, y *Tensor) *Tensor { return y.Add(y) }))
	rs.add("Rsqrt", analytic, slope(func(_, y *Tensor) *Tensor { return y.Square().Mul(y).Mul(-0.5) }))
	rs.add("Reciprocal Inv", analytic, slope(func(_, y *Tensor) *Tensor { return y.Square().Neg() }))
	rs.add("Exp", analytic, slope(func(_, y *Tensor) *Tensor { return y }))
	rs.add("Expm1", analytic, slope(func(x, _ *Tensor) *Tensor { return x.Exp() }))
	rs.add("Log", analytic, inverseSlope(func(x, _ *Tensor) *Tensor { return x }))
	rs.add("Log1p", analytic, inverseSlope(func(x, _ *Tensor) *Tensor { return x.Add(1) }))
	rs.add("Sin", analytic, slope(func(x, _ *Tensor) *Tensor { return x.Cos() }))
	rs.add("Cos", analytic, slope(func(x, _ *Tensor) *Tensor { return x.Sin().Neg() }))
	rs.add("Tan", analytic, inverseSlope(func(x, _ *Tensor) *Tensor { return x.Cos().Square() }))
	rs.add("Asin", realOnly, inverseSlope(func(x, _ *Tensor) *Tensor { return oneMinus(x.Square()).Sqrt() }))
	rs.add("Acos", realOnly, inverseSlope(func(x, _ *Tensor) *Tensor { return oneMinus(x.Square()).Sqrt().Neg() }))
	rs.add("Atan", realOnly, inverseSlope(func(x, _ *Tensor) *Tensor { return x.Square().Add(1) }))
	rs.add("Sinh", analytic, slope(func(x, _ *Tensor) *Tensor { return x.Cosh() }))
	rs.add("Cosh", analytic, slope(func(x, _ *Tensor) *Tensor { return x.Sinh() }))
	rs.add("Asinh", analytic, inverseSlope(func(_, y *Tensor) *Tensor { return y.Cosh() }))
	rs.add("Acosh", analytic, inverseSlope(func(_, y *Tensor) *Tensor { return y.Sinh() }))
	rs.add("Atanh", analytic, inverseSlope(func(x, _ *Tensor) *Tensor { return oneMinus(x.Square()) }))
}

func specialRules(rs ruleSet) {
	gauss := func(x *Tensor) *Tensor { return x.Square().Neg().Exp() }
	rs.add("Erf", realOnly, slope(func(x, _ *Tensor) *Tensor { return gauss(x).Mul(2 / math.SqrtPi) }))
	rs.add("Erfc", realOnly, slope(func(x, _ *Tensor) *Tensor { return gauss(x).Mul(-2 / math.SqrtPi) }))
	rs.add("Erfinv", realOnly, slope(func(_, y *Tensor) *Tensor { return y.Square().Exp().Mul(math.SqrtPi / 2) }))
	rs.add("Ndtri", realOnly, slope(func(_, y *Tensor) *Tensor { return y.Square().Mul(0.5).Exp().Mul(math.SqrtPi * math.Sqrt2) }))
	rs.add("Lgamma", realOnly, slope(func(x, _ *Tensor) *Tensor { return x.floatOp("Digamma") }))
	rs.add("Digamma", realOnly, slope(func(x, _ *Tensor) *Tensor { return apply("Polygamma", nil, one(x.dtype), x) }))
	rs.add("Dawsn", realOnly, slope(func(x, y *Tensor) *Tensor { return oneMinus(x.Mul(y).Mul(2)) }))
	rs.add("Expint", realOnly, slope(func(x, _ *Tensor) *Tensor { return x.Exp().Div(x) }))
	rs.add("FresnelSin", realOnly, slope(func(x, _ *Tensor) *Tensor { return x.Square().Mul(math.Pi / 2).Sin() }))
	rs.add("FresnelCos", realOnly, slope(func(x, _ *Tensor) *Tensor { return x.Square().Mul(math.Pi / 2).Cos() }))
	rs.add("Spence", realOnly, slope(func(x, _ *Tensor) *Tensor { return ratio(x.Log(), oneMinus(x), -1) }))

	rs.add("BesselI0", realOnly, slope(func(x, _ *Tensor) *Tensor { return x.floatOp("BesselI1") }))
	rs.add("BesselI1", realOnly, slope(func(x, y *Tensor) *Tensor { return x.floatOp("BesselI0").Sub(ratio(y, x, 0.5)) }))
	rs.add("BesselI0e", realOnly, slope(func(x, y *Tensor) *Tensor { return x.floatOp("BesselI1e").Sub(x.Sign().Mul(y)) }))
	rs.add("BesselI1e", realOnly, slope(func(x, y *Tensor) *Tensor {
		return x.floatOp("BesselI0e").Sub(x.Sign().Mul(y)).Sub(ratio(y, x, 0.5))
	}))
	rs.add("BesselJ0", realOnly, slope(func(x, _ *Tensor) *Tensor { return x.floatOp("BesselJ1").Neg() }))
	rs.add("BesselJ1", realOnly, slope(func(x, y *Tensor) *Tensor { return x.floatOp("BesselJ0").Sub(ratio(y, x, 0.5)) }))
	rs.add("BesselK0", realOnly, slope(func(x, _ *Tensor) *Tensor { return x.floatOp("BesselK1").Neg() }))
	rs.add("BesselK1", realOnly, slope(func(x, y *Tensor) *Tensor { return x.floatOp("BesselK0").Add(y.Div(x)).Neg() }))
	rs.add("BesselK0e", realOnly, slope(func(x, y *Tensor) *Tensor { return y.Sub(x.floatOp("BesselK1e")) }))
	rs.add("BesselK1e", realOnly, slope(func(x, y *Tensor) *Tensor { return y.Sub(y.Div(x)).Sub(x.floatOp("BesselK0e")) }))
	rs.add("BesselY0", realOnly, slope(func(x, _ *Tensor) *Tensor { return x.floatOp("BesselY1").Neg() }))
	rs.add("BesselY1", realOnly, slope(func(x, y *Tensor) *Tensor { return x.floatOp("BesselY0").Sub(y.Div(x)) }))

	lgamma := func(t *Tensor) *Tensor { return t.floatOp("Lgamma") }
	rs.add("Polygamma", realOnly, nil, slope2(func(n, x *Tensor) *Tensor { return apply("Polygamma", nil, n.Add(1), x) }))
	rs.add("Zeta", realOnly, nil, slope2(func(s, q *Tensor) *Tensor { return apply("Zeta", nil, s.Add(1), q).Mul(s).Neg() }))
	for op, sign := range map[string]float64{"Igamma": 1, "Igammac": -1} {
		rs.add(op, realOnly,
			slope2(func(a, x *Tensor) *Tensor { return apply("IgammaGradA", nil, a, x).Mul(sign) }),
			slope2(func(a, x *Tensor) *Tensor {
				return apply("Xlogy", nil, a.Sub(1), x).Sub(x).Sub(lgamma(a)).Exp().Mul(sign)
			}))
	}
	rs.add("Betainc", realOnly, nil, nil, func(c *call) *Tensor {
		a, b := c.in[0], c.in[1]
		logs := apply("Xlogy", nil, a.Sub(1), c.x).Add(apply("Xlog1py", nil, b.Sub(1), c.x.Neg()))
		return c.unbroadcast(timesSlope(c.g, logs.Add(lgamma(a.Add(b))).Sub(lgamma(a)).Sub(lgamma(b)).Exp()))
	})
}

// ratio returns a / b, or its limit where both are 0.
func ratio(a, b *Tensor, limit float64) *Tensor {
	return Where(b.Equal(0), limit, apply("DivNoNan", nil, a, b))
}

// As in TensorFlow, the gradient for a complex z is ∂L/∂Re(z) + i ∂L/∂Im(z).
func complexRules(rs ruleSet) {
	rs.add("Conj", anyDType, again("Conj", ""))
	rs.add("Real", anyDType, func(c *call) *Tensor { return c.g.as(c.x.dtype) })
	rs.add("Imag", anyDType, func(c *call) *Tensor { return Complex(ZerosLike(c.g), c.g) })
	rs.add("Complex", anyDType,
		func(c *call) *Tensor { return c.unbroadcast(c.g.Real()) },
		func(c *call) *Tensor { return c.unbroadcast(c.g.Imag()) })
	rs.add("ComplexAbs", anyDType, func(c *call) *Tensor { return apply("DivNoNan", nil, c.g, c.y).as(c.x.dtype).Mul(c.x) })
	rs.add("Angle", anyDType, func(c *call) *Tensor { return overSlope(Complex(ZerosLike(c.g), c.g), c.x.conj()) })
}

func activationRules(rs ruleSet) {
	for _, op := range []string{"Relu", "Relu6", "Elu", "Selu"} {
		grad := prepare(op+"Grad", nil)
		rs.add(op, realOnly, func(c *call) *Tensor { return grad.call(c.g, c.y) })
	}
	rs.add("LeakyRelu", realOnly, func(c *call) *Tensor { return apply("LeakyReluGrad", c.attrs("alpha"), c.g, c.x) })
	rs.add("ReluGrad", realOnly, again("ReluGrad", ""), flat)
	rs.add("Relu6Grad", realOnly, again("Relu6Grad", ""), flat)
	rs.add("LeakyReluGrad", realOnly, again("LeakyReluGrad", "alpha"), flat)
	whereNegative := func(c *call) *Tensor { return Where(c.x.Less(0), c.g.Mul(c.in[0]), 0) }
	rs.add("EluGrad", realOnly, again("EluGrad", ""), whereNegative)
	rs.add("SeluGrad", realOnly, again("SeluGrad", ""), whereNegative)

	rs.add("Tanh", analytic, func(c *call) *Tensor { return apply("TanhGrad", nil, c.y, c.g) })
	rs.add("Sigmoid", analytic, func(c *call) *Tensor { return apply("SigmoidGrad", nil, c.y, c.g) })
	rs.add("TanhGrad", analytic, slope2(func(y, g *Tensor) *Tensor { return y.Mul(g).Mul(-2) }), again("TanhGrad", ""))
	rs.add("SigmoidGrad", analytic, slope2(func(y, g *Tensor) *Tensor { return oneMinus(y.Add(y)).Mul(g) }), again("SigmoidGrad", ""))

	rs.add("Softplus", realOnly, slope(func(x, _ *Tensor) *Tensor { return x.Sigmoid() }))
	rs.add("Softsign", realOnly, inverseSlope(func(x, _ *Tensor) *Tensor { return x.Abs().Add(1).Square() }))
	rs.add("Softmax", realOnly, func(c *call) *Tensor { return throughSoftmax(c.g, c.y) })
	rs.add("LogSoftmax", realOnly, func(c *call) *Tensor { return c.g.Sub(c.y.Exp().Mul(c.g.SumKeepDims(-1))) })
}

// throughSoftmax turns the gradient for probabilities into that for their logits.
func throughSoftmax(g, probabilities *Tensor) *Tensor {
	return g.Sub(g.Mul(probabilities).SumKeepDims(-1)).Mul(probabilities)
}
