package tf

// matMulOps and batchMatMulOps are indexed by which operands are transposed.
var matMulOps, batchMatMulOps = productOps("MatMul", "transpose_a", "transpose_b"), productOps("BatchMatMulV2", "adj_x", "adj_y")

// transposition says which operands of a matrix product are transposed.
type transposition int

const (
	transposeLeft transposition = 1 << iota
	transposeRight
)

func productOps(name, left, right string) (ops [4]*fixedOp) {
	for i := range transposition(len(ops)) {
		ops[i] = prepare(name, Attrs{left: i&transposeLeft != 0, right: i&transposeRight != 0})
	}
	return ops
}

// product multiplies matrices or batches of them. Its transposes conjugate too.
func product(a, b *Tensor, which transposition) *Tensor {
	if len(a.shape) == 2 && len(b.shape) == 2 && !a.dtype.IsComplex() {
		return matMulOps[which].call(a, b)
	}
	return batchMatMulOps[which].call(a, b)
}

// hasProducts is false for the integers that the kernels for products lack.
func (d DType) hasProducts() bool { return !d.IsInteger() || d == Int32 || d == Int64 }

// MatMul returns the matrix product, as NumPy's @ does. Axes before the last two
// are batches, and broadcast. A vector is a row on the left and a column on the
// right, so two vectors give their dot product.
func (t *Tensor) MatMul(y any) *Tensor {
	const op = "MatMul"
	a, b := t, operand(op, y, t)
	mustMatch(op, a, b)
	if a.shape != nil && b.shape != nil {
		if len(a.shape) == 0 || len(b.shape) == 0 {
			panic(errorf(op, []*Tensor{a, b}, "want vectors or matrices; Mul multiplies by a scalar"))
		}
		if m, n := a.shape[len(a.shape)-1], b.shape[max(len(b.shape)-2, 0)]; m != n && m >= 0 && n >= 0 {
			panic(errorf(op, []*Tensor{a, b}, "inner dimensions %d and %d differ", m, n))
		}
	}
	switch {
	case !a.dtype.hasProducts():
		return a.as(Int64).MatMul(b.as(Int64)).as(a.dtype)
	case len(b.shape) == 1:
		return a.MatMul(b.ExpandDims(-1)).Squeeze(-1)
	case len(a.shape) == 1:
		return a.ExpandDims(0).MatMul(b).Squeeze(-2)
	}
	return product(a, b, 0)
}

// Dot is [Tensor.MatMul] by its other name in NumPy, for a y that is a vector or
// a matrix. For a batch, NumPy's two differ.
func (t *Tensor) Dot(y any) *Tensor {
	other := operand("Dot", y, t)
	mustBeUsable("Dot", t, other)
	if len(other.shape) > 2 {
		panic(errorf("Dot", []*Tensor{t, other}, "want a vector or a matrix on the right; MatMul and Einsum take batches"))
	}
	return t.MatMul(other)
}

// Outer returns the matrix of the products of each element of t with each of y.
func (t *Tensor) Outer(y any) *Tensor {
	other := operand("Outer", y, t)
	mustMatch("Outer", t, other)
	return t.Reshape(-1, 1).Mul(other.Reshape(1, -1))
}

func (t *Tensor) mustBeMatrix(op string) {
	mustBeUsable(op, t)
	if t.shape != nil && len(t.shape) < 2 {
		panic(errorf(op, []*Tensor{t}, "want a matrix, or a batch of them"))
	}
}

// matrix checks the operand of a factorization, and promotes integers.
func (t *Tensor) matrix(op string) *Tensor {
	t.mustBeMatrix(op)
	return t.inexact(op)
}

func (t *Tensor) squareMatrix(op string) *Tensor {
	t.mustBeMatrix(op)
	if n := len(t.shape); n > 0 && !compatible(t.shape[n-2:n-1], t.shape[n-1:]) {
		panic(errorf(op, []*Tensor{t}, "want a square matrix"))
	}
	return t.inexact(op)
}

// adjoint returns the conjugate transpose of each matrix.
func (t *Tensor) adjoint() *Tensor { return t.SwapAxes(-1, -2).conj() }

// Diag returns the matrix with the vector t on its diagonal, and zeros elsewhere.
// Of a batch of vectors it makes a batch of matrices.
func (t *Tensor) Diag() *Tensor { return apply("MatrixDiag", nil, t) }

// Diagonal returns the diagonal of the matrix t. Like the other methods for
// matrices, it takes the last two axes for the matrix and the others for a batch.
func (t *Tensor) Diagonal() *Tensor {
	t.mustBeMatrix("Diagonal")
	return apply("MatrixDiagPart", nil, t)
}

// Trace returns the sum of the diagonal.
func (t *Tensor) Trace() *Tensor {
	t.mustBeMatrix("Trace")
	return t.Diagonal().Sum(-1)
}

// Tril returns t with zeros above the diagonal.
func (t *Tensor) Tril() *Tensor { return t.band("Tril", -1, 0) }

// Triu returns t with zeros below the diagonal.
func (t *Tensor) Triu() *Tensor { return t.band("Triu", 0, -1) }

func (t *Tensor) band(op string, below, above int) *Tensor {
	t.mustBeMatrix(op)
	return apply("MatrixBandPart", nil, t, index(op, below), index(op, above))
}

// Inv returns the inverse of a square matrix.
func (t *Tensor) Inv() *Tensor { return apply("MatrixInverse", nil, t.squareMatrix("Inv")) }

// Det returns the determinant of a square matrix.
func (t *Tensor) Det() *Tensor { return apply("MatrixDeterminant", nil, t.squareMatrix("Det")) }

// Solve returns the x for which t.MatMul(x) is b, a vector or a matrix. Batches
// of matrices broadcast.
func (t *Tensor) Solve(b any) *Tensor {
	t.squareMatrix("Solve")
	return t.solve("Solve", b, func(a, b *Tensor) *Tensor {
		if len(a.shape) > 2 || len(b.shape) > 2 { // the kernel does not broadcast
			batch := apply("BroadcastArgs", nil, shapeOf(a).Slice(":-2"), shapeOf(b).Slice(":-2"))
			spread := func(t *Tensor) *Tensor {
				return apply("BroadcastTo", nil, t, Concat(0, batch, shapeOf(t).Slice("-2:")))
			}
			a, b = spread(a), spread(b)
		}
		return apply("MatrixSolve", nil, a, b)
	})
}

// LstSq returns the x that brings t.MatMul(x) nearest to b, a vector or a matrix;
// if several do, the shortest.
func (t *Tensor) LstSq(b any) *Tensor {
	t.mustBeMatrix("LstSq")
	return t.solve("LstSq", b, func(a, b *Tensor) *Tensor { return product(a.Pinv(), b, 0) })
}

func (t *Tensor) solve(op string, rhs any, solver func(a, b *Tensor) *Tensor) *Tensor {
	a, b := t.inexactPair(op, rhs)
	rows := axisOf(op, b, max(rankOf(op, b)-2, 0))
	if !compatible(a.shape[rankOf(op, a)-2:][:1], b.shape[rows:][:1]) {
		panic(errorf(op, []*Tensor{a, b}, "the numbers of rows differ"))
	}
	if len(b.shape) == 1 {
		return solver(a, b.ExpandDims(-1)).Squeeze(-1)
	}
	return solver(a, b)
}

// Pinv returns the pseudo-inverse. As in NumPy's lstsq, singular values count as
// zero below the greatest times the dtype's precision times the longer side.
func (t *Tensor) Pinv() *Tensor {
	t = t.matrix("Pinv").value()
	u, s, vt := t.StopGradient().SVD()
	precision := 0x1p-23
	if s.dtype == Float64 {
		precision = 0x1p-52
	}
	rank := rankOf("Pinv", t)
	longer := dimOf(t, rank-1).Maximum(dimOf(t, rank-2)).as(s.dtype)
	kept := s.Greater(s.reduce("Max", []int{-1}, true).Mul(longer).Mul(precision))
	inverse := apply("DivNoNan", nil, kept.as(s.dtype), s).as(t.dtype)
	p := product(vt, u.Mul(inverse.ExpandDims(-2)), transposeLeft|transposeRight)
	// The gradient of SVD fails where singular values coincide, and this one does not.
	p = CustomGradient(p, func(g *Tensor) []*Tensor { return []*Tensor{pinvGradient(t, p, g)} }, t)
	return p
}

// Cholesky returns the lower triangular l for which l times its transpose is t,
// a symmetric, positive definite matrix. Only t's lower triangle is read.
func (t *Tensor) Cholesky() *Tensor {
	l := apply("Cholesky", nil, t.squareMatrix("Cholesky"))
	// The kernel's only sign of failure is to return NaNs.
	if l.graph == nil && l.Diagonal().Real().IsNaN().Any().Item() != 0 {
		panic(errorf("Cholesky", []*Tensor{t}, "the matrix is not positive definite"))
	}
	return l
}

// QR factors t into q, with orthonormal columns, and the upper triangular r.
func (t *Tensor) QR() (q, r *Tensor) {
	out := applyAll("Qr", nil, t.matrix("QR"))
	return out[0], out[1]
}

// SVD returns the reduced singular value decomposition: t is u times s.Diag()
// times vt. The singular values s are real and descend.
func (t *Tensor) SVD() (u, s, vt *Tensor) {
	out := applyAll("Svd", nil, t.matrix("SVD"))
	return out[1], out[0].Real(), out[2].adjoint()
}

// Eigh returns the ascending eigenvalues of a symmetric or Hermitian matrix, and
// its eigenvectors as columns. Only t's lower triangle is read.
func (t *Tensor) Eigh() (values, vectors *Tensor) {
	out := applyAll("SelfAdjointEigV2", nil, t.squareMatrix("Eigh"))
	return out[0].Real(), out[1]
}
