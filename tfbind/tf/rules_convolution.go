package tf

import "slices"

// A convolution and its two gradient ops are the three faces of one trilinear
// form, of the image, the filter and the result, so each has the others as partials.
type convolution struct {
	forward, byImage, byFilter string
}

const convolutionAttrs = "strides padding explicit_paddings data_format dilations"

func convolutionRules(rs ruleSet) {
	for _, conv := range []convolution{
		{"Conv2D", "Conv2DBackpropInput", "Conv2DBackpropFilter"},
		{"Conv3D", "Conv3DBackpropInputV2", "Conv3DBackpropFilterV2"},
		{"DepthwiseConv2dNative", "DepthwiseConv2dNativeBackpropInput", "DepthwiseConv2dNativeBackpropFilter"},
	} {
		rs.add(conv.forward, realOnly, conv.inGroups, conv.inGroups)
		rs.add(conv.byImage, realOnly, nil,
			func(c *call) *Tensor { return conv.filter(c, c.g, c.in[2]) },
			func(c *call) *Tensor { return conv.result(c, c.g, c.in[1]) })
		rs.add(conv.byFilter, realOnly,
			func(c *call) *Tensor { return conv.image(c, c.g, c.in[2]) }, nil,
			func(c *call) *Tensor { return conv.result(c, c.in[0], c.g) })
	}
	dilation := func(op string) partial {
		return func(c *call) *Tensor { return apply(op, c.attrs("strides rates padding"), c.in[0], c.in[1], c.g) }
	}
	rs.add("Dilation2D", realOnly, dilation("Dilation2DBackpropInput"), dilation("Dilation2DBackpropFilter"))
}

// inGroups is the partial of a convolution whose filters may each see only a group of
// the channels, which the gradient ops take only with oneDNN.
func (conv convolution) inGroups(c *call) *Tensor {
	gradient := func(image, filter, g *Tensor) *Tensor {
		part := *c
		if c.i == 0 {
			part.x = image
			return conv.image(&part, filter, g)
		}
		part.x = filter
		return conv.filter(&part, image, g)
	}
	image, filter, channels := c.in[0], c.in[1], len(c.in[0].shape)-1
	if c.channelsFirst() {
		channels = 1
	}
	if image.shape == nil || filter.shape == nil {
		return gradient(image, filter, c.g)
	}
	all, seen := image.shape[channels], filter.shape[len(filter.shape)-2]
	if seen <= 0 || all <= seen {
		return gradient(image, filter, c.g)
	}
	parts := make([]*Tensor, all/seen)
	images, filters, upstream := image.Split(len(parts), channels), filter.Split(len(parts), -1), c.g.Split(len(parts), channels)
	for i := range parts {
		parts[i] = gradient(images[i], filters[i], upstream[i])
	}
	return Concat([]int{channels, -1}[c.i], parts...)
}

func (conv convolution) result(c *call, image, filter *Tensor) *Tensor {
	return apply(conv.forward, c.attrs(convolutionAttrs), image, filter)
}

func (conv convolution) image(c *call, filter, result *Tensor) *Tensor {
	attrs, steps := conv.undilated(c)
	if steps != nil {
		shape := spreadShape(filter, steps)
		filter = apply("StridedSliceGrad", nil, shape, ZerosLike(shape), shape, steps, filter)
	}
	return apply(conv.byImage, attrs, shapeOf(c.x), filter, result)
}

func (conv convolution) filter(c *call, image, result *Tensor) *Tensor {
	attrs, steps := conv.undilated(c)
	if steps == nil {
		return apply(conv.byFilter, attrs, image, shapeOf(c.x), result)
	}
	shape := spreadShape(c.x, steps)
	spread := apply(conv.byFilter, attrs, image, shape, result)
	return apply("StridedSlice", nil, spread, ZerosLike(shape), shape, steps).shapedLike(c.x)
}

// undilated returns the attributes of the same convolution by a filter that is
// spread out with zeros, and the step along each of that filter's axes. The steps
// are nil if the filter can stay as it is. The gradient ops refuse dilations
// without oneDNN, and with it the depthwise ones ignore them.
func (conv convolution) undilated(c *call) (attrs Attrs, steps *Tensor) {
	attrs = c.attrs(convolutionAttrs)
	dilations := attrs["dilations"].([]int)
	if slices.Max(dilations) == 1 {
		return attrs, nil
	}
	delete(attrs, "dilations")
	spatial := dilations[1 : len(dilations)-1]
	if c.channelsFirst() {
		spatial = dilations[2:]
	}
	return attrs, int32s(conv.forward, slices.Concat(spatial, []int{1, 1})...)
}

func spreadShape(filter, steps *Tensor) *Tensor { return shapeOf(filter).Sub(1).Mul(steps).Add(1) }
