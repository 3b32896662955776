package tf

func fourierRules(rs ruleSet) {
	for i, fft := range []string{"FFT", "FFT2D", "FFT3D"} {
		rank := i + 1
		sides := func(t *Tensor) *Tensor { return shapeOf(t).Slice("?:", -rank) }
		count := func(sides *Tensor, dtype DType) *Tensor { return sides.Prod().as(Float64).as(dtype) }
		rs.add(fft, anyDType, func(c *call) *Tensor { return apply("I"+fft, nil, c.g).Mul(count(sides(c.x), c.x.dtype)) })
		rs.add("I"+fft, anyDType, func(c *call) *Tensor { return apply(fft, nil, c.g).Div(count(sides(c.x), c.x.dtype)) })

		// The real transforms drop the elements beyond their lengths.
		padded := func(t, lengths *Tensor) *Tensor {
			before := apply("Fill", nil, apply("Rank", nil, t).Reshape(1), index("Pad", 0))
			return apply("Pad", nil, t, Stack(1, before, before.WithSlice("?:", lengths.Sub(sides(t)), -rank)))
		}
		rs.add("R"+fft, anyDType, func(c *call) *Tensor {
			lengths := c.in[1]
			return padded(apply("I"+fft, nil, padded(c.g, lengths)).Real().Mul(count(lengths, c.x.dtype)), sides(c.x))
		})
		rs.add("IR"+fft, anyDType, func(c *call) *Tensor {
			lengths, n := c.in[1], c.in[1].Slice("-1")
			// All frequencies but the first and the middle one stand for their mirror image too.
			uses := countTo(n.FloorDiv(2).Add(1)).Mul(2).Mod(n).Minimum(1).Add(1).as(Float64)
			g := apply("R"+fft, Attrs{"Tcomplex": c.x.dtype}, c.g, lengths)
			return padded(g.Mul(uses.Div(count(lengths, Float64)).as(c.x.dtype)), sides(c.x))
		})
	}
}
