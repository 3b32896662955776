package tf

// FFT returns the discrete Fourier transform along an axis, the last unless given.
// The result is complex64 for float32 and narrower dtypes, and otherwise complex128.
func (t *Tensor) FFT(axis ...int) *Tensor { return t.transform("FFT", axis) }

// IFFT undoes [Tensor.FFT].
func (t *Tensor) IFFT(axis ...int) *Tensor { return t.transform("IFFT", axis) }

// FFT2 is [Tensor.FFT] along both of the last two axes.
func (t *Tensor) FFT2() *Tensor { return apply("FFT2D", nil, t.signal("FFT2", -2, -1).complexOf()) }

// IFFT2 undoes [Tensor.FFT2].
func (t *Tensor) IFFT2() *Tensor { return apply("IFFT2D", nil, t.signal("IFFT2", -2, -1).complexOf()) }

func (t *Tensor) transform(op string, axis []int) *Tensor {
	t = t.signal(op, optional(op, "axis", axis, -1)).complexOf()
	return alongLast(op, t, axis, func(t *Tensor) *Tensor { return apply(op, nil, t) })
}

// RFFT is [Tensor.FFT] for real numbers. Of n frequencies it gives the first n/2+1,
// since the others mirror them.
func (t *Tensor) RFFT(axis ...int) *Tensor {
	const op = "RFFT"
	t = t.signal(op, optional(op, "axis", axis, -1))
	if t.dtype.IsComplex() {
		panic(errorf(op, []*Tensor{t}, "want real numbers; FFT takes complex ones"))
	}
	return alongLast(op, t, axis, func(t *Tensor) *Tensor {
		length := shapeOf(t).Slice("-1:")
		if n := t.shape[len(t.shape)-1]; n > 0 { // a constant tells a trace the result's shape
			length = int32s(op, n)
		}
		return apply(op, Attrs{"Tcomplex": complexFor[t.dtype]}, t, length)
	})
}

// IRFFT undoes [Tensor.RFFT] of a signal of length n. Frequencies beyond the first
// n/2+1 are dropped, and missing ones are zero.
func (t *Tensor) IRFFT(n int, axis ...int) *Tensor {
	const op = "IRFFT"
	t = t.signal(op, optional(op, "axis", axis, -1)).complexOf()
	if n < 1 {
		panic(errorf(op, []*Tensor{t}, "the length is %d, want at least 1", n))
	}
	parts := map[DType]DType{Complex64: Float32, Complex128: Float64}[t.dtype]
	return alongLast(op, t, axis, func(t *Tensor) *Tensor {
		last := len(t.shape) - 1
		if t.shape[last] < n/2+1 {
			missing := index(op, n/2+1).Sub(dimOf(t, last)).Maximum(0)
			t = apply("Pad", nil, t, Full(int32(0), last+1, 2).WithSlice("-1, 1", missing))
		}
		return apply(op, Attrs{"Treal": parts}, t, int32s(op, n))
	})
}

var complexFor = map[DType]DType{Float32: Complex64, Float64: Complex128}

// signal checks t and its axes, and returns it in a dtype of at least 32 bits a part.
func (t *Tensor) signal(op string, axes ...int) *Tensor {
	axesOf(op, t, axes, nil)
	t.mustHaveElements(op, axes)
	switch {
	case t.dtype == String:
		panic(errorf(op, []*Tensor{t}, "want numbers"))
	case t.dtype.isHalf():
		return t.as(Float32)
	case t.dtype.isExact():
		return t.as(Float64)
	}
	return t.value()
}

// complexOf returns float32 or float64 as complex numbers, and those as they are.
func (t *Tensor) complexOf() *Tensor {
	if t.dtype.IsComplex() {
		return t
	}
	return Complex(t, ZerosLike(t))
}
