package tf

func matrixRules(rs ruleSet) {
	rs.add("MatrixBandPart", anyDType, again("MatrixBandPart", ""))
	rs.add("MatrixDiag", anyDType, again("MatrixDiagPart", ""))
	rs.add("MatrixDiagPart", anyDType, func(c *call) *Tensor { return apply("MatrixSetDiag", nil, ZerosLike(c.x), c.g) })
	rs.add("MatrixSetDiag", anyDType,
		func(c *call) *Tensor { return apply("MatrixSetDiag", nil, c.g, ZerosLike(c.in[1])) },
		func(c *call) *Tensor { return c.g.Diagonal() })
	for _, v := range []string{"V2", "V3"} {
		diagonals := func(k int) partial {
			return func(c *call) *Tensor {
				return apply("MatrixDiagPart"+v, c.attrs("align"), c.g, c.in[k], operand("MatrixDiag", 0, c.g))
			}
		}
		rs.add("MatrixDiag"+v, anyDType, diagonals(1), nil, nil, nil, whereFilled)
		rs.add("MatrixDiagPart"+v, anyDType,
			func(c *call) *Tensor { return apply("MatrixSetDiag"+v, c.attrs("align"), ZerosLike(c.x), c.g, c.in[1]) },
			nil, whereFilled)
		rs.add("MatrixSetDiag"+v, anyDType,
			func(c *call) *Tensor {
				return apply("MatrixSetDiag"+v, c.attrs("align"), c.g, ZerosLike(c.in[1]), c.in[2])
			},
			diagonals(2))
	}

	rs.add("MatrixInverse", anyDType, func(c *call) *Tensor {
		g := product(c.y, product(c.g, c.y, transposeRight), transposeLeft).Neg()
		if c.flag("adjoint") {
			return g.adjoint()
		}
		return g
	})
	timesInverse := func(x, scale *Tensor) *Tensor {
		return apply("MatrixInverse", Attrs{"adjoint": true}, x).Mul(scale.Slice("..., None, None"))
	}
	rs.add("MatrixDeterminant", anyDType, func(c *call) *Tensor { return timesInverse(c.x, c.g.Mul(c.y.conj())) })
	// The first output is the sign, which is constant between its jumps.
	rs.add("LogMatrixDeterminant", everyOutput, func(c *call) *Tensor { return timesInverse(c.x, c.allUpstream()[1]) })
	rs.add("MatrixSolve MatrixTriangularSolve", anyDType, solvePartial, solvePartial)
	rs.add("MatrixSolveLs", realOnly, leastSquaresPartial, leastSquaresPartial)
}

// leastSquaresPartial differentiates the normal equations, so it needs full rank.
func leastSquaresPartial(c *call) *Tensor {
	a, b := c.in[0], c.in[1]
	rows, columns := c.sides()
	solver := func(which transposition) func(*Tensor) *Tensor {
		gram := product(a, a, which)
		if c.flag("fast") { // the other method ignores the regularizer
			gram = gram.Add(Eye(min(rows, columns), a.dtype).Mul(c.in[2].as(a.dtype)))
		}
		return func(rhs *Tensor) *Tensor { return apply("MatrixSolve", nil, gram, rhs) }
	}
	return c.once(func() []*Tensor {
		var ga, gb *Tensor
		if rows >= columns {
			z := solver(transposeLeft)(c.g)
			ga, gb = product(b.Sub(product(a, c.y, 0)), z, transposeRight), product(a, z, 0)
		} else {
			solve := solver(transposeRight)
			gb = solve(product(a, c.g, 0))
			ga = product(solve(b), c.g.Sub(product(a, gb, transposeLeft)), transposeRight)
		}
		return []*Tensor{ga.Sub(product(gb, c.y, transposeRight)), gb}
	})[c.i]
}

func solvePartial(c *call) *Tensor {
	rhs := c.once(func() []*Tensor {
		attrs := c.attrs("lower")
		attrs["adjoint"] = !c.flag("adjoint")
		return []*Tensor{apply(c.kernel.def.Name, attrs, c.in[0], c.g)}
	})[0]
	if c.i == 1 {
		return c.unbroadcast(rhs)
	}
	g := product(rhs, c.y, transposeRight).Neg()
	if c.flag("adjoint") {
		g = g.adjoint()
	}
	switch c.kernel.attr("lower") {
	case true:
		g = g.Tril()
	case false:
		g = g.Triu()
	}
	return c.unbroadcast(g)
}

func factorRules(rs ruleSet) {
	// As in TensorFlow, the gradient is symmetric: that for a matrix that stays so.
	rs.add("Cholesky", anyDType, func(c *call) *Tensor {
		solve := func(b *Tensor) *Tensor { return apply("MatrixTriangularSolve", Attrs{"adjoint": true}, c.y, b) }
		g := solve(solve(halfLower(product(c.y, c.g, transposeLeft))).adjoint())
		return g.Add(g.adjoint()).Mul(0.5)
	})
	rs.add("Qr", everyOutput, qrPartial)
	rs.add("Svd", everyOutput, svdPartial)
	rs.add("SelfAdjointEigV2", everyOutput, func(c *call) *Tensor {
		values, vectors := c.out[0], c.out[1]
		inner := c.allUpstream()[0].Diag()
		if !c.flag("compute_v") {
			_, vectors = c.x.Eigh()
		} else if g := c.upstream[1]; g != nil {
			turn := product(vectors, g, transposeLeft)
			inner = inner.Add(overGaps(turn.Sub(turn.adjoint()), values).Mul(0.5))
		}
		g := product(vectors, product(inner, vectors, transposeRight), 0)
		return halfLower(g.Add(g.adjoint())) // only the lower triangle is read
	})
}

// halfLower returns the lower triangle with its diagonal halved.
func halfLower(t *Tensor) *Tensor {
	return apply("MatrixSetDiag", nil, t.Tril(), t.Diagonal().Mul(0.5))
}

// overGaps divides element i, j of an antisymmetric t by values[j] - values[i].
// Where values coincide, their vectors have no derivative, and the result is
// infinite unless the loss ignores them.
func overGaps(t, values *Tensor) *Tensor {
	return apply("Xdivy", nil, t, values.ExpandDims(-2).Sub(values.ExpandDims(-1)))
}

// sides returns the numbers of rows and columns of a factorization's operand.
func (c *call) sides() (rows, columns int) {
	a := c.in[0]
	rank := rankOf(c.kernel.def.Name, a)
	rows, columns = a.shape[rank-2], a.shape[rank-1]
	if rows < 0 || columns < 0 {
		panic(c.refuse("for matrices of unknown size"))
	}
	return rows, columns
}

func qrPartial(c *call) *Tensor {
	rows, columns := c.sides()
	if c.flag("full_matrices") && rows > columns {
		panic(c.refuse("with full_matrices, for more rows than columns"))
	}
	upstream := c.allUpstream()
	q, r, gq, gr := c.out[0], c.out[1], upstream[0], upstream[1]
	tall := func(r, gq, gr *Tensor) *Tensor {
		m := halfLower(product(r, gr, transposeRight).Sub(product(gq, q, transposeLeft)))
		b := gq.Add(product(q, m.Add(m.adjoint()), 0))
		return apply("MatrixTriangularSolve", Attrs{"lower": false}, r, b.adjoint()).adjoint()
	}
	if rows >= columns {
		return tall(r, gq, gr)
	}
	// The leading square decides q, and the other columns only their part of r.
	square := func(t *Tensor) *Tensor { return t.Slice("..., :?", rows) }
	rest := func(t *Tensor) *Tensor { return t.Slice("..., ?:", rows) }
	gq = gq.Add(product(rest(c.x), rest(gr), transposeRight))
	return Concat(-1, tall(square(r), gq, square(gr)), product(q, rest(gr), 0))
}

func svdPartial(c *call) *Tensor {
	s, u, v := c.out[0], c.out[1], c.out[2]
	if !c.flag("compute_uv") || c.upstream[1] == nil && c.upstream[2] == nil {
		if !c.flag("compute_uv") || c.flag("full_matrices") {
			reduced := applyAll("Svd", nil, c.x)
			u, v = reduced[1], reduced[2]
		}
		return product(u.Mul(c.allUpstream()[0].ExpandDims(-2)), v, transposeRight)
	}
	rows, columns := c.sides()
	if c.flag("full_matrices") && rows != columns {
		panic(c.refuse("for the vectors with full_matrices, unless the matrix is square"))
	}
	upstream := c.allUpstream()
	gu, gv, across := upstream[1], upstream[2], s.ExpandDims(-2)
	turnU, turnV := product(u, gu, transposeLeft), product(v, gv, transposeLeft)
	skew := func(turn *Tensor) *Tensor { return overGaps(turn.Sub(turn.adjoint()), s.Square()) }
	inner := upstream[0].Diag().Add(skew(turnU).Mul(across)).Add(skew(turnV).Mul(s.ExpandDims(-1)))
	g := product(u, product(inner, v, transposeRight), 0)
	// The longer side's vectors can also leave the space that they span.
	outside := func(w, gw, turn *Tensor) *Tensor { return apply("Xdivy", nil, gw.Sub(product(w, turn, 0)), across) }
	switch {
	case rows > columns:
		g = g.Add(product(outside(u, gu, turnU), v, transposeRight))
	case rows < columns:
		g = g.Add(product(u, outside(v, gv, turnV), transposeRight))
	}
	return g
}

// pinvGradient is the gradient for a, from that for its pseudo-inverse p.
func pinvGradient(a, p, g *Tensor) *Tensor {
	left := product(g, product(p, p, transposeRight), transposeLeft)
	right := product(product(p, p, transposeLeft), g, transposeRight)
	left = left.Sub(product(a, product(p, left, 0), 0))
	right = right.Sub(product(product(right, p, 0), a, 0))
	return left.Add(right).Sub(product(p, product(g, p, transposeRight), transposeLeft))
}
