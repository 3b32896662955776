package nn

import (
	"fmt"

	"github.com/tfrepl/tfrepl/tfbind/tf"
)

var imageAxes = []string{"batch", "height", "width", "channels"}

// convolution is what the convolutional layers share.
type convolution struct {
	base
	settings
	filters, size int
}

func (l *convolution) setUp(owner, kind string, filters, size int, options []Option, takes ...string) {
	mustBePositive(owner, "number of filters", filters)
	mustBePositive(owner, "size", size)
	l.settings = settings{strides: 1, dilation: 1, depthMultiplier: 1}.with(owner, options, andKernel(takes...)...)
	switch {
	case l.strides > 1 && l.dilation > 1:
		panic(misuse(owner, "takes Strides or Dilation, not both"))
	case l.causal && l.samePadding:
		panic(misuse(owner, "takes Causal or SamePadding, not both"))
	}
	l.name, l.origin = fmt.Sprintf("%s(%d, %d)", owner, filters, size), l.kernelOrigin(kind, "")
	l.filters, l.size = filters, size
}

// reach is the number of pixels from the first of the window to the last.
func (l *convolution) reach() int { return (l.size-1)*l.dilation + 1 }

type conv2D struct{ convolution }

// Conv2D slides filters over images [batch, height, width, channels]. Its
// weights are a kernel [size, size, channels, filters] and a bias [filters]. It
// takes [Strides], [SamePadding], [Dilation] and the options of [Dense].
func Conv2D(filters, size int, options ...Option) Layer {
	l := &conv2D{}
	l.setUp("Conv2D", "conv2d", filters, size, options, "Strides", "SamePadding", "Dilation")
	return l
}

func (l *conv2D) Forward(x *tf.Tensor, _ bool) *tf.Tensor {
	channels := l.features(x, imageAxes...)
	l.mustHoldWindow(l.name, x, l.reach())
	w := l.build(x.DType(), func() []*tf.Tensor { return l.kernelAndBias(l.filters, l.size, l.size, channels, l.filters) })
	l.mustMatch(x, w[0], 2)
	return addBias(l.convolve("Conv2D", x, w[0]), w[1:])
}

type conv1D struct{ convolution }

// Conv1D slides filters along sequences [batch, positions, features]. Its weights
// are a kernel [size, features, filters] and a bias [filters]. It takes [Causal]
// and the options of [Conv2D].
func Conv1D(filters, size int, options ...Option) Layer {
	l := &conv1D{}
	l.setUp("Conv1D", "conv1d", filters, size, options, "Strides", "SamePadding", "Causal", "Dilation")
	return l
}

func (l *conv1D) Forward(x *tf.Tensor, _ bool) *tf.Tensor {
	features := l.features(x, sequenceAxes...)
	if !l.causal {
		l.mustHoldWindow(l.name, x, l.reach())
	}
	w := l.build(x.DType(), func() []*tf.Tensor { return l.kernelAndBias(l.filters, l.size, features, l.filters) })
	l.mustMatch(x, w[0], 1)
	if l.causal {
		x = x.Pad(0, 0, l.reach()-1, 0, 0, 0)
	}
	return addBias(l.convolve("Conv2D", x.ExpandDims(1), w[0].ExpandDims(0)).Squeeze(1), w[1:])
}

type depthwiseConv2D struct{ convolution }

// DepthwiseConv2D filters each channel of images by itself. Its weights are a
// kernel [size, size, channels, multiplier] and a bias [channels * multiplier].
// It takes [DepthMultiplier], by default 1, and the options of [Conv2D].
func DepthwiseConv2D(size int, options ...Option) Layer {
	l := &depthwiseConv2D{}
	l.setUp("DepthwiseConv2D", "depthwise_conv2d", 1, size, options, "Strides", "SamePadding", "Dilation", "DepthMultiplier")
	l.name = fmt.Sprintf("DepthwiseConv2D(%d)", size)
	return l
}

func (l *depthwiseConv2D) Forward(x *tf.Tensor, _ bool) *tf.Tensor {
	channels := l.features(x, imageAxes...)
	l.mustHoldWindow(l.name, x, l.reach())
	w := l.build(x.DType(), func() []*tf.Tensor {
		return l.kernelAndBias(channels*l.depthMultiplier, l.size, l.size, channels, l.depthMultiplier)
	})
	l.mustMatch(x, w[0], 2)
	return addBias(l.convolve("DepthwiseConv2dNative", x, w[0]), w[1:])
}

// convolve dilates by moving the interleaved grids of pixels into the batch. The
// cost of the gradient of Conv2D's own dilations grows with their square, and the
// depthwise op has them only with oneDNN.
func (l *convolution) convolve(op string, x, kernel *tf.Tensor) *tf.Tensor {
	if l.dilation == 1 {
		return apply(op, l.window(), x, kernel)
	}
	block, paddings, crops := make([]int32, 2), make([]*tf.Tensor, 2), make([]*tf.Tensor, 2)
	for i, size := range kernel.Shape()[:2] {
		margin := 0
		if l.samePadding {
			margin = (size - 1) * l.dilation
		}
		block[i] = 1
		if size > 1 {
			block[i] = int32(l.dilation)
		}
		filler := length(x, 1+i, -1, -margin).Mod(block[i]).Mul([]int32{0, 1})
		paddings[i], crops[i] = filler.Add([]int{margin / 2, margin - margin/2}), filler
	}
	grids := apply("SpaceToBatchND", nil, x, block, tf.Stack(0, paddings...))
	grids = apply(op, tf.Attrs{"strides": spatial(1), "padding": "VALID"}, grids, kernel)
	return apply("BatchToSpaceND", nil, grids, block, tf.Stack(0, crops...))
}

type conv2DTranspose struct{ convolution }

// Conv2DTranspose spreads each pixel over a window, and so with [Strides] makes
// images larger. Its weights are a kernel [size, size, filters, channels] and a
// bias [filters]. It also takes [SamePadding] and the options of [Dense].
func Conv2DTranspose(filters, size int, options ...Option) Layer {
	l := &conv2DTranspose{}
	l.setUp("Conv2DTranspose", "conv2d_transpose", filters, size, options, "Strides", "SamePadding")
	return l
}

func (l *conv2DTranspose) Forward(x *tf.Tensor, _ bool) *tf.Tensor {
	channels := l.features(x, imageAxes...)
	w := l.build(x.DType(), func() []*tf.Tensor { return l.kernelAndBias(l.filters, l.size, l.size, l.filters, channels) })
	l.mustMatch(x, w[0], 3)
	overhang := 0
	if !l.samePadding {
		overhang = max(l.size-l.strides, 0)
	}
	shape := tf.Stack(0, length(x, 0, 1, 0), length(x, 1, l.strides, overhang), length(x, 2, l.strides, overhang), tf.Const(l.filters, tf.Int32))
	return addBias(apply("Conv2DBackpropInput", l.window(), shape, w[0], x), w[1:])
}

// UpSampling2D makes images size times as high and wide by repeating their
// pixels. It takes [Bilinear].
func UpSampling2D(size int, options ...Option) Layer {
	mustBePositive("UpSampling2D", "size", size)
	op := "ResizeNearestNeighbor"
	if (settings{}).with("UpSampling2D", options, "Bilinear").bilinear {
		op = "ResizeBilinear"
	}
	l := &function{base: base{name: fmt.Sprintf("UpSampling2D(%d)", size)}}
	l.f = func(x *tf.Tensor) *tf.Tensor {
		l.features(x, imageAxes...)
		sizes := tf.Stack(0, length(x, 1, size, 0), length(x, 2, size, 0))
		return apply(op, tf.Attrs{"half_pixel_centers": true}, x, sizes).Cast(x.DType())
	}
	return l
}

// window returns the attributes of an op that slides a window over images. A
// sequence is an image of height 1, which any stride leaves so.
func (s settings) window() tf.Attrs {
	if s.samePadding {
		return tf.Attrs{"strides": spatial(s.strides), "padding": "SAME"}
	}
	return tf.Attrs{"strides": spatial(s.strides), "padding": "VALID"}
}

// mustHoldWindow refuses what TensorFlow may answer with an empty tensor.
func (s settings) mustHoldWindow(layer string, x *tf.Tensor, size int) {
	for _, d := range x.Shape()[1 : x.Rank()-1] {
		if !s.samePadding && d >= 0 && d < size {
			panic(misuse(layer, fmt.Sprintf("the inputs are smaller than the window of %d; use SamePadding", size), x))
		}
	}
}

func spatial(n int) []int { return []int{1, n, n, 1} }
