package nn

import (
	"fmt"

	"github.com/tfrepl/tfrepl/tfbind/tf"
)

// The layers here compute in float32 what comes to them in 16 bits.

var scaleAndShift = []role{{name: "gamma"}, {name: "beta"}}

type batchNorm struct {
	base
	settings
}

// BatchNorm brings each feature of the last axis to mean 0 and variance 1, then
// scales and shifts it. Training uses the statistics of the batch, less what is
// masked, and keeps moving averages of them, which are used otherwise. The weights
// are the scale, the shift, the moving mean and the moving variance; the last two get
// no gradient. It takes [Momentum], by default 0.99, [Epsilon], by default 0.001,
// and [Name].
func BatchNorm(options ...Option) Layer {
	s := settings{momentum: 0.99, epsilon: 1e-3}.with("BatchNorm", options, "Momentum", "Epsilon", "Name")
	o := s.newOrigin("batch_normalization", scaleAndShift[0], scaleAndShift[1], statistic("moving_mean"), statistic("moving_variance"))
	return &batchNorm{base{name: "BatchNorm", origin: o}, s}
}

func (l *batchNorm) Forward(x *tf.Tensor, training bool) *tf.Tensor {
	y, _ := l.ForwardMasked(x, nil, training)
	return y
}

func (l *batchNorm) ForwardMasked(x, mask *tf.Tensor, training bool) (y, next *tf.Tensor) {
	n := l.features(x)
	l.mustFit(x, mask)
	w := l.build(0, func() []*tf.Tensor {
		ones, zeros := tf.Ones(n).Cast(x.DType()), tf.Zeros(n).Cast(x.DType())
		return []*tf.Tensor{ones, zeros, widened(zeros), widened(ones)} // in 16 bits an average would stall
	})
	l.mustMatch(x, w[0], 0)
	scale, shift, movingMean, movingVariance := w[0], w[1], w[2], w[3]
	x = widened(x)
	if !training {
		return normalize(x.Sub(movingMean.StopGradient()), movingVariance.StopGradient(), l.epsilon, scale, shift), mask
	}
	var keep *tf.Tensor
	if mask != nil {
		keep = mask.ExpandDims(-1)
	}
	axes := axesFrom(0, x.Rank()-1)
	mean := meanWhere(x, keep, axes...)
	centred := x.Sub(mean)
	variance := meanWhere(centred.Square(), keep, axes...)
	// One batch with a NaN in it must not spoil the averages for good, and one of
	// nothing but padding has no statistics.
	usable := variance.IsFinite()
	if mask != nil {
		usable = usable.And(mask.Any())
	}
	movingMean.AssignSub(tf.Where(usable, movingMean.Sub(mean).Mul(1-l.momentum), 0))
	movingVariance.AssignSub(tf.Where(usable, movingVariance.Sub(variance).Mul(1-l.momentum), 0))
	return normalize(centred, variance, l.epsilon, scale, shift), mask
}

func axesFrom(first, end int) (axes []int) {
	for axis := first; axis < end; axis++ {
		axes = append(axes, axis)
	}
	return axes
}

type layerNorm struct {
	base
	settings
}

// LayerNorm brings each vector along the last axis to mean 0 and variance 1,
// then applies its weights, a scale and a shift for each feature. It takes
// [Epsilon], by default 0.001, and [Name].
func LayerNorm(options ...Option) Layer {
	s := settings{epsilon: 1e-3}.with("LayerNorm", options, "Epsilon", "Name")
	return &layerNorm{base{name: "LayerNorm", traits: keepsMask, origin: s.newOrigin("layer_normalization", scaleAndShift...)}, s}
}

func (l *layerNorm) Forward(x *tf.Tensor, _ bool) *tf.Tensor {
	n := l.features(x)
	w := l.build(x.DType(), func() []*tf.Tensor { return []*tf.Tensor{tf.Ones(n), tf.Zeros(n)} })
	l.mustMatch(x, w[0], 0)
	x = widened(x)
	centred := x.Sub(x.MeanKeepDims(-1))
	return normalize(centred, centred.Square().MeanKeepDims(-1), l.epsilon, w[0], w[1])
}

type groupNorm struct {
	base
	settings
	groups int
}

// GroupNorm cuts the last axis into groups, and brings each group of each example,
// over all its positions that are not masked, to mean 0 and variance 1. Its weights
// and options are those of [LayerNorm].
func GroupNorm(groups int, options ...Option) Layer {
	mustBePositive("GroupNorm", "number of groups", groups)
	s := settings{epsilon: 1e-3}.with("GroupNorm", options, "Epsilon", "Name")
	o := s.newOrigin("group_normalization", scaleAndShift...)
	return &groupNorm{base{name: fmt.Sprintf("GroupNorm(%d)", groups), origin: o}, s, groups}
}

func (l *groupNorm) Forward(x *tf.Tensor, training bool) *tf.Tensor {
	y, _ := l.ForwardMasked(x, nil, training)
	return y
}

func (l *groupNorm) ForwardMasked(x, mask *tf.Tensor, _ bool) (y, next *tf.Tensor) {
	n := l.features(x)
	l.mustFit(x, mask)
	if n%l.groups != 0 {
		panic(misuse(l.name, "the last axis does not divide into so many groups", x))
	}
	w := l.build(x.DType(), func() []*tf.Tensor { return []*tf.Tensor{tf.Ones(n), tf.Zeros(n)} })
	l.mustMatch(x, w[0], 0)
	last := x.Rank() - 1
	grouped, axes := withLastAxes(widened(x), x, last, l.groups, n/l.groups), append(axesFrom(1, last), last+1)
	mean := func(t *tf.Tensor) *tf.Tensor { return t.MeanKeepDims(axes...) }
	if mask != nil {
		keep := mask.ExpandDims(-1).ExpandDims(-1)
		count := keep.Cast(grouped.DType()).SumKeepDims(axes...).Mul(n / l.groups).Maximum(1)
		mean = func(t *tf.Tensor) *tf.Tensor { return tf.Where(keep, t, 0).SumKeepDims(axes...).Div(count) }
	}
	centred := grouped.Sub(mean(grouped))
	y = normalize(centred, mean(centred.Square()), l.epsilon, w[0].Reshape(l.groups, -1), w[1].Reshape(l.groups, -1))
	return withLastAxes(y, x, last, n), mask
}

// normalize returns the dtype of scale.
func normalize(centred, variance *tf.Tensor, epsilon float64, scale, shift *tf.Tensor) *tf.Tensor {
	return centred.Mul(variance.Add(epsilon).Rsqrt().Mul(widened(scale))).Add(widened(shift)).Cast(scale.DType())
}
