package tfdata

import (
	"math"
	"slices"

	"github.com/tfrepl/tfrepl/tfbind/shapes"
	"github.com/tfrepl/tfrepl/tfbind/tf"
)

// DecodeImage is tfio.DecodeImage for a Map or a model: data is a string scalar, and
// the result always uint8 [height, width, channels], with 1, 3 or 4 channels. Of a
// GIF it is the first frame.
func DecodeImage(data any, channels int) *tf.Tensor {
	mustBeChannels("DecodeImage", channels)
	image := op("DecodeImage", tf.Attrs{"channels": channels, "expand_animations": false}, data)
	return op("EnsureShape", tf.Attrs{"shape": []int{-1, -1, channels}}, image)
}

func mustBeChannels(op string, channels int) {
	if !slices.Contains([]int{1, 3, 4}, channels) {
		panic(misuse(op, "got %d channels, want 1, 3 or 4", channels))
	}
}

func mustBeSize(op string, height, width int) {
	const most = 1 << 16
	if min(height, width) < 1 || max(height, width) > most {
		panic(misuse(op, "got a size of %d by %d, want each from 1 to %d", height, width, most))
	}
}

// isBatch checks that x is an image or a batch of them, and reports which.
func isBatch(op string, x *tf.Tensor) bool {
	if x == nil || x.Rank() != 3 && x.Rank() != 4 || !x.DType().IsFloat() && !x.DType().IsInteger() {
		got := "nil"
		if x != nil {
			got = describe(specsOf([]*tf.Tensor{x}))
		}
		panic(misuse(op, "got %s, want real numbers as [height, width, channels], or a batch of such", got))
	}
	return x.Rank() == 4
}

// asBatch runs f, which wants a batch, on one image too.
func asBatch(op string, x *tf.Tensor, f func(batch *tf.Tensor) *tf.Tensor) *tf.Tensor {
	if isBatch(op, x) {
		return f(x)
	}
	return f(x.ExpandDims(0)).Squeeze(0)
}

// floats returns x, or its integers as float32 of the same values.
func floats(x *tf.Tensor) *tf.Tensor {
	if x.DType().IsFloat() {
		return x
	}
	return x.Cast(tf.Float32)
}

// uniform draws a float32 from low to high for each image, shaped to broadcast to x.
func uniform(x *tf.Tensor, low, high float64) *tf.Tensor {
	if x.Rank() == 3 {
		return tf.RandomUniform().Mul(high - low).Add(low)
	}
	each := op("Fill", nil, op("Shape", nil, x).Slice(":1"), float32(0))
	return tf.RandomUniformLike(each).Mul(high-low).Add(low).Reshape(-1, 1, 1, 1)
}

// Resize scales an image, or a batch, bilinearly as Python's tf.image.resize does.
// The result is float32, in the range that x had.
func Resize(x *tf.Tensor, height, width int) *tf.Tensor {
	mustBeSize("Resize", height, width)
	return asBatch("Resize", x, func(batch *tf.Tensor) *tf.Tensor {
		return op("ResizeBilinear", tf.Attrs{"half_pixel_centers": true}, batch, []int{height, width})
	})
}

// RandomFlip mirrors an image, or each of a batch, with a chance of one half in each
// direction of the mode: "horizontal", "vertical" or, as by default in Keras,
// "horizontal_and_vertical".
func RandomFlip(x *tf.Tensor, mode ...string) *tf.Tensor {
	const both = "horizontal_and_vertical"
	batch := isBatch("RandomFlip", x)
	if len(mode) == 0 {
		mode = []string{both}
	}
	axes := map[string][]int{"horizontal": {-2}, "vertical": {-3}, both: {-2, -3}}[mode[0]]
	if axes == nil || len(mode) > 1 {
		panic(misuse("RandomFlip", `got %q, want one of "horizontal", "vertical" and %q`, mode, both))
	}
	for _, axis := range axes {
		if batch {
			x = tf.Where(uniform(x, 0, 1).Less(0.5), x.Flip(axis), x)
		} else {
			x = tf.Cond(tf.RandomUniform().Less(0.5), func() *tf.Tensor { return x.Flip(axis) }, func() *tf.Tensor { return x })
		}
	}
	return x
}

// RandomCrop cuts a part of the given size out of an image, or each of a batch, at
// a random place. An image that is smaller is an error.
func RandomCrop(x *tf.Tensor, height, width int) *tf.Tensor {
	const name = "RandomCrop"
	mustBeSize(name, height, width)
	batch := isBatch(name, x)
	places := spareRoom(x, height, width).Add(1).Cast(tf.Float32)
	cropped := x.Shape()
	copy(cropped[x.Rank()-3:], []int{height, width})
	if batch {
		for i, n := range []int{height, width} {
			first := uniform(x, 0, 1).Reshape(-1, 1).Mul(places.Slice("?", i)).Floor().Cast(tf.Int64)
			x = op("GatherV2", tf.Attrs{"batch_dims": 1}, x, first.Add(tf.Arange(n)), 1+i)
		}
	} else {
		corner := tf.RandomUniform(2).Mul(places).Floor().Cast(tf.Int32).Pad(0, 1)
		x = op("Slice", nil, x, corner, []int32{int32(height), int32(width), -1})
	}
	return op("EnsureShape", tf.Attrs{"shape": cropped}, x) // which a trace does not infer
}

// spareRoom returns by how many rows and columns x is larger than a part of it.
func spareRoom(x *tf.Tensor, height, width int) *tf.Tensor {
	const tooSmall = "the image is smaller than the part to crop; Resize it first. Its shape is"
	if known := x.Shape()[x.Rank()-3:]; min(known[0], known[1]) >= 0 {
		if known[0] < height || known[1] < width {
			panic(misuse("RandomCrop", "%s %s", tooSmall, shapes.Text(x.Shape())))
		}
		return tf.Const([]int{known[0] - height, known[1] - width}, tf.Int32)
	}
	shape := op("Shape", nil, x)
	spare := shape.Slice("-3:-1").Sub([]int{height, width})
	// Passing through the Cond makes this check come before the kernels', which are obscure.
	return tf.Cond(spare.GreaterEqual(0).All(), func() *tf.Tensor { return spare }, func() *tf.Tensor {
		tf.Op("Assert", []any{false, []any{"RandomCrop: " + tooSmall, shape}}, tf.Attrs{"summarize": 4})
		return spare
	})
}

// RandomRotation turns an image, or each of a batch, about its centre by up to factor
// of a whole turn either way. As in Keras, it interpolates bilinearly and fills the
// corners by reflection. Integers become float32.
func RandomRotation(x *tf.Tensor, factor float64) *tf.Tensor {
	mustBeFraction("RandomRotation", factor)
	return asBatch("RandomRotation", x, func(batch *tf.Tensor) *tf.Tensor {
		return rotate(floats(batch), uniform(batch, -2*math.Pi*factor, 2*math.Pi*factor).Flatten())
	})
}

// rotate turns each image anticlockwise by its angle.
func rotate(batch, radians *tf.Tensor) *tf.Tensor {
	shape := op("Shape", nil, batch)
	size := shape.Slice("1:3")
	centre := size.Cast(tf.Float32).Sub(1).Div(2)
	cy, cx, cos, sin, zero := centre.Slice("0"), centre.Slice("1"), radians.Cos(), radians.Sin(), tf.ZerosLike(radians)
	// Each row takes a point of the result to where it lies in the image.
	transforms := tf.Stack(1,
		cos, sin.Neg(), cx.Sub(cos.Mul(cx)).Add(sin.Mul(cy)),
		sin, cos, cy.Sub(sin.Mul(cx)).Sub(cos.Mul(cy)),
		zero, zero)
	attrs := tf.Attrs{"interpolation": "BILINEAR", "fill_mode": "REFLECT"}
	return op("Reshape", nil, op("ImageProjectiveTransformV3", attrs, batch, transforms, size, float32(0)), shape)
}

// RandomBrightness adds to an image, or each of a batch, up to factor of white either
// way. white is the greatest value, 255 or 1, and the result stays from 0 to it.
// Integers become float32.
func RandomBrightness(x *tf.Tensor, factor, white float64) *tf.Tensor {
	x = checkedLevels("RandomBrightness", x, factor, white)
	return clipped(x.Add(uniform(x, -factor*white, factor*white).Cast(x.DType())), white)
}

// RandomContrast scales each channel's distance from its mean by a number from
// 1-factor to 1+factor. It is otherwise like [RandomBrightness].
func RandomContrast(x *tf.Tensor, factor, white float64) *tf.Tensor {
	x = checkedLevels("RandomContrast", x, factor, white)
	mean := x.MeanKeepDims(-3, -2)
	return clipped(x.Sub(mean).Mul(uniform(x, 1-factor, 1+factor).Cast(x.DType())).Add(mean), white)
}

// clipped goes over the pixels once, where Clip would twice.
func clipped(x *tf.Tensor, white float64) *tf.Tensor { return op("ClipByValue", nil, x, 0, white) }

func checkedLevels(op string, x *tf.Tensor, factor, white float64) *tf.Tensor {
	isBatch(op, x)
	mustBeFraction(op, factor)
	if !(white > 0) || math.IsInf(white, 0) {
		panic(misuse(op, "white is %v, want the greatest value of a pixel, such as 255 or 1", white))
	}
	return floats(x)
}

func mustBeFraction(op string, factor float64) {
	if !(factor >= 0 && factor <= 1) {
		panic(misuse(op, "the factor is %v, want from 0 to 1", factor))
	}
}
