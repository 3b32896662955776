package tf

// Cov returns the sample covariances, with n-1, between the rows of a matrix. As in
// NumPy, each row is a variable: Transpose a table whose rows are observations. One
// variable gives a scalar.
func (t *Tensor) Cov() *Tensor {
	return t.betweenRows("Cov", func(cov *Tensor) *Tensor { return cov })
}

// CorrCoef is [Tensor.Cov] for Pearson's correlations. A constant row gives NaN.
func (t *Tensor) CorrCoef() *Tensor {
	return t.betweenRows("CorrCoef", func(cov *Tensor) *Tensor {
		spread := cov.Diagonal().Sqrt()
		r := cov.Div(spread.ExpandDims(1)).Div(spread)
		if r.dtype.IsComplex() {
			return r
		}
		// Rounding may pass 1. Only the value is clipped, so the gradient stays whole.
		return r.Add(r.Clip(-1, 1).Sub(r).StopGradient())
	})
}

func (t *Tensor) betweenRows(op string, finish func(cov *Tensor) *Tensor) *Tensor {
	if rank := rankOf(op, t); rank != 1 && rank != 2 || t.dtype == String {
		panic(errorf(op, []*Tensor{t}, "want a vector of numbers, or a matrix with a row for each variable"))
	}
	if n := t.shape[len(t.shape)-1]; n == 0 || n == 1 {
		panic(errorf(op, []*Tensor{t}, "want at least two observations in each row"))
	}
	return t.inexact(op).value().accumulated(op, func(t *Tensor) *Tensor {
		if len(t.shape) == 1 {
			t = t.ExpandDims(0)
		}
		centred := t.Sub(t.MeanKeepDims(1))
		result := finish(centred.MatMul(centred.conj().Transpose()).Div(dimOf(t, 1).Sub(1).as(Float64).as(t.dtype)))
		if t.shape[0] == 1 {
			return result.Reshape()
		}
		return result
	})
}
