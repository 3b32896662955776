package tf

// broadcast is the partial of a broadcasting op, from one for equal shapes.
func broadcast(f func(g, a, b *Tensor) *Tensor) partial {
	return func(c *call) *Tensor { return c.unbroadcast(f(c.g, c.in[0], c.in[1])) }
}

// slope2 is the partial of a broadcasting op with the derivative f.
func slope2(f func(a, b *Tensor) *Tensor) partial {
	return broadcast(func(g, a, b *Tensor) *Tensor { return timesSlope(g, f(a, b)) })
}

// either gives the partials of an op that returns a where cond holds, and else b.
func either(cond func(a, b *Tensor) *Tensor) []partial {
	return []partial{
		broadcast(func(g, a, b *Tensor) *Tensor { return Where(cond(a, b), g, 0) }),
		broadcast(func(g, a, b *Tensor) *Tensor { return Where(cond(a, b), 0, g) }),
	}
}

func binaryRules(rs ruleSet) {
	summed := func(c *call) *Tensor { return c.unbroadcast(c.g) }
	rs.add("Add AddV2", anyDType, summed, summed)
	rs.add("AddN", anyDType, passOn)
	rs.add("Sub", anyDType, summed, func(c *call) *Tensor { return c.unbroadcast(c.g).Neg() })
	rs.add("Mul", analytic, slope2(func(_, b *Tensor) *Tensor { return b }), slope2(func(a, _ *Tensor) *Tensor { return a }))
	rs.add("MulNoNan", analytic,
		broadcast(func(g, _, b *Tensor) *Tensor { return apply("MulNoNan", nil, g, b) }),
		broadcast(func(g, a, _ *Tensor) *Tensor { return apply("MulNoNan", nil, a, g) }))
	for ops, div := range map[string]string{"Div RealDiv": "Xdivy", "DivNoNan Xdivy": "DivNoNan"} {
		rs.add(ops, analytic,
			func(c *call) *Tensor { return c.unbroadcast(apply(div, nil, c.g, c.in[1])) },
			func(c *call) *Tensor { return c.unbroadcast(timesSlope(c.g, apply(div, nil, c.y, c.x))).Neg() })
	}
	rs.add("FloorDiv TruncateDiv", realOnly, flat, flat)
	rs.add("FloorMod Mod TruncateMod", realOnly, summed, func(c *call) *Tensor {
		return c.unbroadcast(timesSlope(c.g, c.y.Sub(c.in[0]).Div(c.x).Round()))
	})
	rs.add("Pow", analytic,
		// With a plain product, the constant x⁰ would have the slope NaN at 0.
		slope2(func(a, b *Tensor) *Tensor { return apply("MulNoNan", nil, a.Pow(b.Sub(1)), b) }),
		func(c *call) *Tensor {
			base := c.in[0]
			hasLog := base.NotEqual(0)
			if !base.dtype.IsComplex() {
				hasLog = base.Greater(0)
			}
			return c.unbroadcast(timesSlope(c.g, timesSlope(Where(hasLog, base, 1).Log(), c.y)))
		})
	rs.add("SquaredDifference", realOnly,
		slope2(func(a, b *Tensor) *Tensor { return a.Sub(b).Mul(2) }),
		slope2(func(a, b *Tensor) *Tensor { return b.Sub(a).Mul(2) }))
	rs.add("Atan2", realOnly,
		slope2(func(a, b *Tensor) *Tensor { return b.Div(a.Square().Add(b.Square())) }),
		slope2(func(a, b *Tensor) *Tensor { return a.Div(a.Square().Add(b.Square())).Neg() }))
	for op, offset := range map[string]int{"Xlogy": 0, "Xlog1py": 1} {
		rs.add(op, analytic,
			slope2(func(a, b *Tensor) *Tensor {
				return apply(op, nil, a.NotEqual(0).Or(b.NotEqual(-offset)).as(a.dtype), b)
			}),
			slope2(func(a, b *Tensor) *Tensor { return apply("Xdivy", nil, a, b.Add(offset)) }))
	}
	rs.add("Cross", realOnly,
		func(c *call) *Tensor { return apply("Cross", nil, c.in[1], c.g) },
		func(c *call) *Tensor { return apply("Cross", nil, c.g, c.in[0]) })
	choiceRules(rs)
}

func choiceRules(rs ruleSet) {
	rs.add("Maximum", realOnly, either(func(a, b *Tensor) *Tensor { return a.GreaterEqual(b) })...)
	rs.add("Minimum", realOnly, either(func(a, b *Tensor) *Tensor { return a.LessEqual(b) })...)
	clipped := func(c *call) *Tensor {
		below, above := c.in[0].Less(c.in[1]), c.in[0].Greater(c.in[2])
		chosen := []*Tensor{below.Or(above).Not(), below, above}[c.i]
		return c.unbroadcast(Where(chosen, c.g, 0))
	}
	rs.add("ClipByValue", realOnly, clipped, clipped, clipped)
	rs.add("SelectV2", anyDType, nil,
		func(c *call) *Tensor { return c.unbroadcast(Where(c.in[0], c.g, 0)) },
		func(c *call) *Tensor { return c.unbroadcast(Where(c.in[0], 0, c.g)) })
	rs.add("Select", anyDType, nil,
		func(c *call) *Tensor { return apply("Select", nil, c.in[0], c.g, ZerosLike(c.g)) },
		func(c *call) *Tensor { return apply("Select", nil, c.in[0], ZerosLike(c.g), c.g) })
}
