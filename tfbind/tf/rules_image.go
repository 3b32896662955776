package tf

func imageRules(rs ruleSet) {
	const attrNames = "align_corners half_pixel_centers"
	sizeOf := func(images *Tensor) *Tensor { return shapeOf(images).Slice("1:3") }
	for _, op := range []string{"ResizeBilinear", "ResizeBicubic"} {
		rs.add(op, realOnly, func(c *call) *Tensor { return apply(op+"Grad", c.attrs(attrNames), c.g, c.x.as(Float32)).as(c.x.dtype) })
		rs.add(op+"Grad", realOnly, func(c *call) *Tensor { return apply(op, c.attrs(attrNames), c.g, sizeOf(c.x)) }, flat)
	}
	for op, transpose := range map[string]string{"ResizeNearestNeighbor": "ResizeNearestNeighborGrad", "ResizeNearestNeighborGrad": "ResizeNearestNeighbor"} {
		rs.add(op, realOnly, func(c *call) *Tensor { return apply(transpose, c.attrs(attrNames), c.g, sizeOf(c.x)) })
	}
	// No op is this one's gradient, but resizing an identity matrix gives its weights.
	rs.add("ResizeArea", realOnly, func(c *call) *Tensor {
		weights := func(axis int) *Tensor {
			from, to := sizeOf(c.x).Slice("?", axis), c.in[1].Slice("?", axis)
			eye := oneHot(countTo(from), from, Float32).Slice("None, :, None, :")
			return apply("ResizeArea", c.attrs("align_corners"), eye, Stack(0, to, index("ResizeArea", 1))).Slice("0, :, 0")
		}
		return Einsum("nijc,ih,jw->nhwc", c.g, weights(0), weights(1)).as(c.x.dtype)
	})
	rs.add("ExtractImagePatches", realOnly, func(c *call) *Tensor {
		// Patches of the elements' own numbers tell where each came from; padding gives -1.
		numbers, count := numbered(shapeOf(c.x))
		origins := apply("ExtractImagePatches", c.attrs("ksizes strides rates padding"), numbers.Add(1)).Sub(1)
		return sumSegments(c.g, origins, count).shapedLike(c.x)
	})
	rs.add("ScaleAndTranslate", realOnly, func(c *call) *Tensor {
		return apply("ScaleAndTranslateGrad", c.attrs("kernel_type antialias"), c.g, c.x.as(Float32), c.in[2], c.in[3]).as(c.x.dtype)
	})
	rs.add("CropAndResize", realOnly,
		func(c *call) *Tensor {
			return apply("CropAndResizeGradImage", c.attrs("T method"), c.g, c.in[1], c.in[2], shapeOf(c.x))
		},
		func(c *call) *Tensor {
			if c.kernel.attr("method") == "nearest" {
				return flat(c)
			}
			return apply("CropAndResizeGradBoxes", nil, c.g, c.in[0], c.x, c.in[2])
		})
	rs.add("ImageProjectiveTransformV2 ImageProjectiveTransformV3", realOnly, unwarp, nil, nil, func(c *call) *Tensor {
		return c.g.Mul(c.warp(ZerosLike(c.in[0]), 1)).as(Float32).Sum()
	})
}

// warp applies the call's projective transform to other images.
func (c *call) warp(images *Tensor, fill float32) *Tensor {
	attrs := c.attrs("interpolation fill_mode")
	return apply("ImageProjectiveTransformV3", attrs, images, c.in[1], c.in[2], operandAs("Warp", fill, Float32))
}

// unwarp adds the gradient to the pixels that a projective transform read. A result
// reads at most one pixel of each of four classes, by odd or even row and column. So
// warping a class's mask gives that pixel's weight, and warping its rows and columns
// gives its place.
func unwarp(c *call) *Tensor {
	shape := shapeOf(c.x)
	n, height, width := shape.Slice("0"), shape.Slice("1"), shape.Slice("2")
	rows, columns := countTo(height).Reshape(-1, 1, 1), countTo(width).Reshape(1, -1, 1)
	masks := rows.Mod(2).Mul(2).Add(columns.Mod(2)).Equal(upTo(4)).as(Int32)
	probe := Concat(-1, masks, masks.Mul(rows), masks.Mul(columns)).as(Float32)
	probes := apply("BroadcastTo", nil, probe, Concat(0, shape.Slice(":3"), int32s("Warp", 12)))
	found := c.warp(probes, 0).StopGradient().Split(3, -1)
	weights := found[0]
	place := func(weighted *Tensor) *Tensor { return apply("DivNoNan", nil, weighted, weights).Round().as(Int32) }
	origins := countTo(n).Reshape(-1, 1, 1, 1).Mul(height).Add(place(found[1])).Mul(width).Add(place(found[2]))
	shares := c.g.ExpandDims(-2).Mul(weights.as(c.g.dtype).ExpandDims(-1))
	return sumSegments(shares, origins, n.Mul(height).Mul(width)).shapedLike(c.x)
}
