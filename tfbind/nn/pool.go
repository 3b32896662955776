package nn

import (
	"fmt"
	"math"

	"github.com/tfrepl/tfrepl/tfbind/tf"
)

// MaxPool2D keeps the largest value in each window of size by size pixels. It
// takes [Strides], by default size, and [SamePadding].
func MaxPool2D(size int, options ...Option) Layer {
	return pool("MaxPool", poolsMaxima, imageAxes, size, options)
}

// AvgPool2D is like [MaxPool2D], with the mean of the window's pixels.
func AvgPool2D(size int, options ...Option) Layer {
	return pool("AvgPool", 0, imageAxes, size, options)
}

// MaxPool1D is [MaxPool2D] for sequences [batch, positions, features].
func MaxPool1D(size int, options ...Option) Layer {
	return pool("MaxPool", poolsMaxima, sequenceAxes, size, options)
}

// AvgPool1D is [AvgPool2D] for sequences [batch, positions, features].
func AvgPool1D(size int, options ...Option) Layer {
	return pool("AvgPool", 0, sequenceAxes, size, options)
}

func pool(op string, t traits, axes []string, size int, options []Option) Layer {
	owner := fmt.Sprintf("%s%dD", op, len(axes)-2)
	mustBePositive(owner, "size", size)
	s := settings{strides: size}.with(owner, options, "Strides", "SamePadding")
	l := &function{base: base{name: fmt.Sprintf("%s(%d)", owner, size), traits: t}}
	l.f = func(x *tf.Tensor) *tf.Tensor {
		l.features(x, axes...)
		s.mustHoldWindow(l.name, x, size)
		attrs := s.window()
		if x.Rank() == len(sequenceAxes) {
			attrs["ksize"] = []int{1, 1, size, 1}
			return apply(op, attrs, x.ExpandDims(1)).Squeeze(1)
		}
		attrs["ksize"] = spatial(size)
		return apply(op, attrs, x)
	}
	return l
}

// GlobalAvgPool2D averages images over height and width, to [batch, channels].
func GlobalAvgPool2D() Layer {
	l := &function{base: base{name: "GlobalAvgPool2D"}}
	l.f = func(x *tf.Tensor) *tf.Tensor {
		l.features(x, imageAxes...)
		return x.Mean(1, 2)
	}
	return l
}

// globalPool1D reduces sequences over the positions that are no padding. One that
// has none gives zeros.
type globalPool1D struct {
	base
	all  func(x *tf.Tensor, axes ...int) *tf.Tensor
	some func(x, keep *tf.Tensor) *tf.Tensor
}

// GlobalAvgPool1D averages sequences over their positions, to [batch, features].
// It skips those that are masked.
func GlobalAvgPool1D() Layer {
	return &globalPool1D{base{name: "GlobalAvgPool1D"}, (*tf.Tensor).Mean, func(x, keep *tf.Tensor) *tf.Tensor {
		return meanWhere(widened(x), keep, 1).Cast(x.DType())
	}}
}

// GlobalMaxPool1D is like [GlobalAvgPool1D], with the largest value.
func GlobalMaxPool1D() Layer {
	return &globalPool1D{base{name: "GlobalMaxPool1D"}, (*tf.Tensor).Max, func(x, keep *tf.Tensor) *tf.Tensor {
		return tf.Where(keep.Any(1), tf.Where(keep, x, math.Inf(-1)).Max(1), 0)
	}}
}

func (l *globalPool1D) Forward(x *tf.Tensor, _ bool) *tf.Tensor {
	l.features(x, sequenceAxes...)
	return l.all(x, 1)
}

func (l *globalPool1D) ForwardMasked(x, mask *tf.Tensor, training bool) (y, next *tf.Tensor) {
	if mask == nil {
		return l.Forward(x, training), nil
	}
	l.features(x, sequenceAxes...)
	l.mustFit(x, mask)
	return l.some(x, mask.ExpandDims(-1)), nil
}

// meanWhere averages the elements for which keep, if there is one, is true.
func meanWhere(x, keep *tf.Tensor, axes ...int) *tf.Tensor {
	if keep == nil {
		return x.Mean(axes...)
	}
	return tf.Where(keep, x, 0).Sum(axes...).Div(keep.Cast(x.DType()).Sum(axes...).Maximum(1))
}
