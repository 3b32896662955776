package tf

import (
	"slices"
	"strings"
)

func poolingRules(rs ruleSet) {
	const attrNames = "ksize strides padding data_format"
	for _, ops := range [][3]string{
		{"MaxPool", "MaxPoolGrad", "MaxPoolGradGrad"},
		{"MaxPoolV2", "MaxPoolGradV2", "MaxPoolGradGradV2"},
		{"MaxPool3D", "MaxPool3DGrad", "MaxPool3DGradGrad"},
	} {
		rs.add(ops[0], realOnly, func(c *call) *Tensor {
			return apply(ops[1], c.attrs(attrNames+" explicit_paddings"), append([]*Tensor{c.x, c.y, c.g}, c.in[1:]...)...)
		})
		rs.add(ops[1], realOnly, flat, flat, again(ops[2], attrNames))
		rs.add(ops[2], realOnly, flat, flat, again(ops[1], attrNames))
	}
	rs.add("MaxPoolWithArgmax", realOnly, func(c *call) *Tensor { return apply("MaxPoolGrad", c.attrs(attrNames), c.x, c.y, c.g) })
	for _, op := range []string{"AvgPool", "AvgPool3D"} {
		rs.add(op, realOnly, func(c *call) *Tensor { return apply(op+"Grad", c.attrs(attrNames), shapeOf(c.x), c.g) })
		rs.add(op+"Grad", realOnly, nil, func(c *call) *Tensor { return apply(op, c.attrs(attrNames), c.g) })
	}
}

// channelsFirst reports whether the op's channels are on axis 1, not the last.
func (c *call) channelsFirst() bool {
	format, _ := c.kernel.attr("data_format").(string)
	return strings.HasPrefix(format, "NC")
}

// perChannel shapes a vector to broadcast along the channels of image.
func (c *call) perChannel(vector, image *Tensor) *Tensor {
	if !c.channelsFirst() {
		return vector
	}
	return vector.Reshape(append([]int{-1}, slices.Repeat([]int{1}, rankOf(c.kernel.def.Name, image)-2)...)...)
}

func normalizationRules(rs ruleSet) {
	rs.add("BiasAdd BiasAddV1", anyDType, passOn, func(c *call) *Tensor {
		return c.g.accumulated("BiasAdd", func(g *Tensor) *Tensor { return apply("BiasAddGrad", c.attrs("data_format"), g) })
	})
	rs.add("BiasAddGrad", anyDType, func(c *call) *Tensor { return c.perChannel(c.g, c.x).spreadLike(c.x) })
	rs.add("FusedBatchNorm FusedBatchNormV2 FusedBatchNormV3", realOnly, slices.Repeat([]partial{batchNormPartial}, 5)...)
	rs.add("LRN", realOnly, func(c *call) *Tensor { return apply("LRNGrad", c.attrs("depth_radius bias alpha beta"), c.g, c.x, c.y) })
}

// batchNormPartial does without the fused gradient op, which has no gradient
// itself and none for the moving statistics.
func batchNormPartial(c *call) *Tensor {
	const image, scale, offset, mean, variance = 0, 1, 2, 3, 4
	dtype, training := c.in[scale].dtype, c.flag("is_training")
	if training && c.i >= mean {
		return flat(c)
	}
	axes := upTo(rankOf("FusedBatchNorm", c.y) - 1)
	for i := 1; i < len(axes) && c.channelsFirst(); i++ {
		axes[i]++
	}
	g := c.g.as(dtype)
	if c.i == offset {
		return g.Sum(axes...)
	}
	parts := c.once(func() []*Tensor {
		x := c.in[image].as(dtype)
		var spread *Tensor
		if training {
			x = x.Sub(x.MeanKeepDims(axes...))
			spread = x.Square().MeanKeepDims(axes...)
		} else {
			x, spread = x.Sub(c.perChannel(c.in[mean], x)), c.perChannel(c.in[variance], x)
		}
		shrink := spread.Add(c.kernel.attr("epsilon")).Rsqrt()
		return []*Tensor{x.Mul(shrink), shrink, shrink.Mul(c.perChannel(c.in[scale], x))}
	})
	normal, shrink, gain := parts[0], parts[1], parts[2]
	switch {
	case c.i == scale:
		return g.Mul(normal).Sum(axes...)
	case c.i == mean:
		return g.Mul(gain).Sum(axes...).Neg()
	case c.i == variance:
		return g.Mul(normal).Mul(gain.Mul(shrink)).Sum(axes...).Mul(-0.5)
	case training:
		g = g.Sub(g.MeanKeepDims(axes...)).Sub(normal.Mul(g.Mul(normal).MeanKeepDims(axes...)))
	}
	return g.Mul(gain).as(c.x.dtype)
}

// The cross-entropy ops return the losses and, second, softmax(logits) - labels,
// which is their gradient if each row of labels adds up to 1, as the ops require.
func lossRules(rs ruleSet) {
	logits := crossEntropyPartial(
		func(c *call) *Tensor { return c.out[1] },
		func(c *call) *Tensor { return throughSoftmax(c.upstream[1], c.x.Softmax()) })
	labels := crossEntropyPartial(
		func(c *call) *Tensor { return c.in[0].LogSoftmax().Neg() },
		func(c *call) *Tensor { return c.upstream[1].Neg() })
	rs.add("SparseSoftmaxCrossEntropyWithLogits SoftmaxCrossEntropyWithLogits", everyOutput, logits, labels)
	rs.add("CTCLoss", realOnly, func(c *call) *Tensor { return c.out[1].Mul(c.g.ExpandDims(-1)) })
}

// crossEntropyPartial joins the slope of each row's loss with the partial for
// the second output.
func crossEntropyPartial(slopeOfLoss, second partial) partial {
	return func(c *call) *Tensor {
		var g *Tensor
		switch {
		case c.g == nil:
			g = second(c)
		case c.upstream[1] == nil:
			g = slopeOfLoss(c).Mul(c.g.ExpandDims(-1))
		default:
			g = slopeOfLoss(c).Mul(c.g.ExpandDims(-1)).Add(second(c))
		}
		return c.unbroadcast(g)
	}
}
