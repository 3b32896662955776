package tf

import "slices"

// withKeptDims gives t, shaped like a reduction's result, a shape that broadcasts
// to that of its input.
func (c *call) withKeptDims(t *Tensor) *Tensor {
	if c.flag("keep_dims") || t.shape != nil && len(t.shape) == 0 {
		return t
	}
	if axes, known := c.integers(1); known && fullyKnown(c.x.shape) {
		shape := slices.Clone(c.x.shape)
		for _, axis := range axes {
			shape[(axis+len(shape))%len(shape)] = 1
		}
		return t.Reshape(shape...)
	}
	shape, rank := shapeOf(c.x), apply("Rank", nil, c.x)
	reduced := countTo(rank).Equal(c.in[1].as(Int32).Mod(rank).Reshape(-1, 1)).Any(0)
	return apply("Reshape", nil, t, Where(reduced, 1, shape))
}

func reductionRules(rs ruleSet) {
	rs.add("Sum", anyDType, func(c *call) *Tensor { return c.withKeptDims(c.g).spreadLike(c.x) })
	rs.add("Mean", anyDType, func(c *call) *Tensor { return c.withKeptDims(c.shareOfMean()).spreadLike(c.x) })
	// Elements that tie share the gradient.
	rs.add("Max Min", realOnly, func(c *call) *Tensor {
		chosen := c.x.Equal(c.withKeptDims(c.y)).as(c.x.dtype)
		ties := chosen.accumulated("Sum", func(t *Tensor) *Tensor { return again("Sum", "keep_dims").on(c, t) })
		return chosen.Mul(c.withKeptDims(overSlope(c.g, ties)))
	})
	rs.add("Prod", analytic, prodPartial)
	rs.add("EuclideanNorm", realOnly, func(c *call) *Tensor { return c.x.Mul(c.withKeptDims(overSlope(c.g, c.y))) })
	rs.add("L2Loss", realOnly, slope(func(x, _ *Tensor) *Tensor { return x }))

	rs.add("Cumsum", anyDType, func(c *call) *Tensor {
		attrs := Attrs{"exclusive": c.flag("exclusive"), "reverse": !c.flag("reverse")}
		return c.g.accumulated("Cumsum", func(g *Tensor) *Tensor { return apply("Cumsum", attrs, g, c.in[1]) })
	})
	rs.add("Cumprod", analytic, scanPartial(func(x, last *Tensor) (own, carried *Tensor) {
		return apply("Cumprod", Attrs{"exclusive": true}, x, last), shiftLeft(x, 1)
	}))
	rs.add("CumulativeLogsumexp", realOnly, scanPartial(func(x, last *Tensor) (own, carried *Tensor) {
		y := apply("CumulativeLogsumexp", nil, x, last)
		own = x.Sub(y).Exp()
		return own, shiftLeft(oneMinus(own), 1)
	}))
}

// on applies a partial to g in place of the call's own gradient.
func (p partial) on(c *call, g *Tensor) *Tensor {
	other := *c
	other.g = g
	return p(&other)
}

// shareOfMean returns the gradient over the number of elements that were averaged.
func (c *call) shareOfMean() *Tensor {
	if !fullyKnown(c.x.shape) || !fullyKnown(c.y.shape) {
		size := func(t *Tensor) *Tensor { return apply("Size", Attrs{"out_type": Int64}, t).Maximum(1) }
		share := size(c.y).Div(size(c.x))
		return c.g.accumulated("Mean", func(g *Tensor) *Tensor { return g.Mul(share.as(g.dtype)) })
	}
	share := float64(c.y.Size()) / float64(max(c.x.Size(), 1))
	if c.g == one(c.g.dtype) {
		return operand("Mean", share, c.g)
	}
	return c.g.accumulated("Mean", func(g *Tensor) *Tensor { return g.Mul(share) })
}

// prodPartial multiplies the other elements out, since dividing fails at zeros.
func prodPartial(c *call) *Tensor {
	axes, known := c.integers(1)
	if !known {
		panic(c.refuse("unless its axes are constants"))
	}
	g, x := c.withKeptDims(c.g), c.x
	for _, axis := range axes {
		for _, reverse := range []bool{false, true} {
			g = g.Mul(apply("Cumprod", Attrs{"exclusive": true, "reverse": reverse}, x, index("Prod", axis)))
		}
		x = x.ProdKeepDims(axis)
	}
	return g
}

// scanPartial is the partial of a scan y[i] = f(y[i-1], x[i]), from the derivatives
// of y[i] by x[i] (own) and of y[i+1] by y[i] (carried) along the last axis. It
// solves the recurrence by doubling, which needs no division and is exact at zeros.
func scanPartial(derivatives func(x, last *Tensor) (own, carried *Tensor)) partial {
	return func(c *call) *Tensor {
		axis := c.axis(1, c.x)
		n := c.x.shape[axis]
		if n < 0 {
			panic(c.refuse("along an axis of unknown length"))
		}
		x, g := c.x.SwapAxes(axis, -1), c.g.SwapAxes(axis, -1)
		if c.flag("reverse") {
			x, g = x.Flip(-1), g.Flip(-1)
		}
		if c.flag("exclusive") {
			g = shiftLeft(g, 1)
		}
		own, carried := derivatives(x, index("Scan", -1))
		for d := 1; d < n; d *= 2 {
			g, carried = g.Add(carried.Mul(shiftLeft(g, d))), carried.Mul(shiftLeft(carried, d))
		}
		g = g.Mul(own)
		if c.flag("reverse") {
			g = g.Flip(-1)
		}
		return g.SwapAxes(axis, -1)
	}
}

// shiftLeft moves elements d places down the last axis, and fills up with zeros.
func shiftLeft(t *Tensor, d int) *Tensor {
	return Concat(-1, t.Slice("..., ?:", d), ZerosLike(t.Slice("..., :?", d)))
}

func segmentRules(rs ruleSet) {
	rs.add("SegmentSum UnsortedSegmentSum", anyDType, func(c *call) *Tensor { return segmentRows(c.g, c.in[1]) })
	rs.add("SegmentMean", anyDType, func(c *call) *Tensor {
		return segmentRows(c.g, c.in[1]).Div(segmentTotals(OnesLike(c.x), c.in[1], c.y))
	})
	rs.add("SegmentMax SegmentMin UnsortedSegmentMax UnsortedSegmentMin", realOnly, func(c *call) *Tensor {
		chosen := c.x.Equal(segmentRows(c.y, c.in[1])).as(c.x.dtype)
		return segmentRows(c.g, c.in[1]).Mul(apply("DivNoNan", nil, chosen, segmentTotals(chosen, c.in[1], c.y)))
	})
	rs.add("SegmentProd UnsortedSegmentProd", realOnly, func(c *call) *Tensor {
		ids, isZero := c.in[1], c.x.Equal(0)
		zeros, factors := isZero.as(c.x.dtype), Where(isZero, 1, c.x)
		others := segmentRows(apply("UnsortedSegmentProd", nil, factors, ids, shapeOf(c.y).Slice("0")), ids).Div(factors)
		otherZeros := segmentTotals(zeros, ids, c.y).Sub(zeros)
		// A lone other zero stays a factor, for the sake of higher derivatives.
		lone := segmentTotals(c.x.Mul(zeros), ids, c.y).Sub(c.x.Mul(zeros))
		return segmentRows(c.g, ids).Mul(others).Mul(Where(otherZeros.Equal(0), 1, Where(otherZeros.Equal(1), lone, 0)))
	})
	for op, power := range map[string]float64{"SparseSegmentSum": 0, "SparseSegmentMean": 1, "SparseSegmentSqrtN": 0.5} {
		rs.add(op+" "+op+"WithNumSegments", realOnly, func(c *call) *Tensor {
			rows := c.g.Gather(c.in[2])
			if power != 0 {
				rows = rows.Div(segmentTotals(OnesLike(rows), c.in[2], c.y).Pow(power))
			}
			return sumRows(rows, c.in[1], c.x)
		})
	}
}

// segmentRows returns the row of t for each id, and zeros for a negative one,
// which the unsorted ops leave out.
func segmentRows(t, ids *Tensor) *Tensor {
	zeros := apply("Fill", nil, shapeOf(t).WithSlice("0", 1), operand("Gather", 0, t))
	return Concat(0, zeros, t).Gather(indices("Gather", ids).Maximum(-1).Add(1))
}

// sumRows adds each of rows to the row of zeros shaped as like that its id names.
func sumRows(rows, ids, like *Tensor) *Tensor {
	var count *Tensor
	if like.shape == nil {
		count = shapeOf(like).Slice("0")
	} else {
		count = dimOf(like, 0)
	}
	return sumSegments(rows, ids, count)
}

func sumSegments(rows, ids, count *Tensor) *Tensor {
	return rows.accumulated("Sum", func(rows *Tensor) *Tensor { return apply("UnsortedSegmentSum", nil, rows, ids, count) })
}

// segmentTotals replaces each of rows by the sum of its segment, of those in result.
func segmentTotals(rows, ids, result *Tensor) *Tensor {
	return segmentRows(sumRows(rows, ids, result), ids)
}
