package tf_test

import "github.com/tfrepl/tfrepl/tfbind/tf"

// layoutCases vary what TensorFlow's own kernels and oneDNN's treat differently.
func layoutCases(add adder) {
	for _, format := range []string{"NHWC", "NCHW"} {
		axes := func(height, width, channels int) []int {
			if format == "NCHW" {
				return []int{1, channels, height, width}
			}
			return []int{1, height, width, channels}
		}
		image := signed(axes(6, 5, 2)...)
		for _, padding := range []string{"SAME", "VALID"} {
			for _, steps := range [][2][]int{{axes(1, 1, 1), axes(2, 2, 1)}, {axes(2, 2, 1), axes(2, 1, 1)}, {axes(2, 2, 1), axes(1, 1, 1)}} {
				options := attrs{"strides": steps[0], "dilations": steps[1], "padding": padding, "data_format": format}
				add("Conv2D DepthwiseConv2dNative", image, signed(2, 3, 2, 2), options, single, optional)
			}
			add("MaxPool AvgPool", image, attrs{"ksize": axes(3, 2, 1), "strides": axes(2, 2, 1), "padding": padding, "data_format": format}, single, optional)
		}
		add("SpaceToDepth DepthToSpace", signed(axes(2, 2, 4)...), attrs{"block_size": 2, "data_format": format}, optional)
	}
	image, ones := signed(1, 4, 3, 2), []int{1, 1, 1, 1}
	explicit := attrs{"strides": ones, "padding": "EXPLICIT", "explicit_paddings": []int{0, 0, 1, 0, 0, 1, 0, 0}}
	add("Conv2D DepthwiseConv2dNative", image, signed(2, 2, 2, 1), explicit, single, optional)
	sized := func(shape ...int) varied {
		return signed(shape...).through(func(t *tf.Tensor) *tf.Tensor { return t.Reshape(shape...) })
	}
	add("Conv2D", sized(1, 3, 3, 4), sized(2, 2, 2, 6), attrs{"strides": ones, "padding": "SAME"}, single, optional) // in two groups
	volume := signed(1, 3, 4, 3, 2)
	add("Conv3D", volume, signed(2, 2, 2, 2, 1), attrs{"strides": []int{1, 2, 1, 2, 1}, "padding": "SAME"}, single)
	add("Conv3D", volume, signed(2, 2, 2, 2, 1), attrs{"strides": []int{1, 1, 1, 1, 1}, "dilations": []int{1, 1, 2, 2, 1}, "padding": "SAME"}, single, optional)
	add("MaxPool3D AvgPool3D", volume, attrs{"ksize": []int{1, 2, 3, 2, 1}, "strides": []int{1, 2, 2, 1, 1}, "padding": "SAME"}, single)
	add("Dilation2D", image, fraction(2, 2, 2), attrs{"strides": []int{1, 2, 1, 1}, "rates": []int{1, 1, 2, 1}, "padding": "SAME"}, firstOrder)
	add("BiasAdd", signed(2, 3, 2), signed(3), attrs{"data_format": "NCHW"})
}

// attributeCases set the attributes that the other cases leave at their defaults.
func attributeCases(add adder) {
	x, cube, image := signed(3, 4), signed(2, 3, 2), signed(2, 3, 4, 2)
	for _, alpha := range []float64{-0.5, 0, 1.5} {
		add("LeakyRelu", x, attrs{"alpha": alpha}, single, optional)
	}
	add("CumulativeLogsumexp", signed(2, 5), 1, attrs{"exclusive": true, "reverse": true}, func(c *opCase) {
		c.keep = func(y []*tf.Tensor) []*tf.Tensor { return []*tf.Tensor{y[0].Maximum(-10)} } // the last is the lowest float
	})
	add("OneHot", rows{{2, 0}, {-1, 1}}, 3, signed(), signed(), attrs{"axis": 0})
	add("ReverseSequence", cube, []int64{2, 1, 2}, attrs{"seq_dim": 2, "batch_dim": 1})
	add("GatherV2", cube, rows{{2, 0}, {2, 2}}, 1, attrs{"batch_dims": -1})
	add("StridedSlice", x, ints{1, 2}, ints{2, 0}, ints{1, -1}, attrs{"begin_mask": 1, "end_mask": 2})
	add("GatherNd", cube, ints{1})
	add("GatherNd", cube, ints{1, 2})
	add("ScatterNd", ints{2, 0}, signed(2), ints{3}, optional)
	add("TensorScatterAdd TensorScatterUpdate", x, ints{2}, signed(1, 4), optional)
	add("TensorScatterAdd TensorScatterUpdate", x, ints{2}, signed(4), optional)
	add("NthElement", x, 1, attrs{"reverse": true})
	add("TopKV2", x, 2, attrs{"index_type": tf.Int64})
	for _, align := range []string{"LEFT_RIGHT", "LEFT_LEFT", "RIGHT_RIGHT"} {
		add("MatrixDiagV3", signed(3, 3), ints{-1, 1}, 3, 3, signed(), attrs{"align": align})
		add("MatrixDiagPartV3", x, ints{-1, 2}, signed(), attrs{"align": align})
		add("MatrixSetDiagV3", x, signed(4, 3), ints{-1, 2}, attrs{"align": align})
	}
	add("MatrixSolveLs", signed(4, 2), signed(4, 1), 0.3, attrs{"fast": false})
	add("Qr", signed(2, 3), attrs{"full_matrices": true})
	add("LRN", signed(1, 2, 2, 4), attrs{"depth_radius": 2, "bias": 2.0, "alpha": 0.3, "beta": 0.75}, single, firstOrder)
	add("FusedBatchNormV3", image, signed(2), signed(2), signed(2), positive(2), attrs{"epsilon": 0.5, "exponential_avg_factor": 0.3}, single, firstOutput)
	add("CTCLoss", signed(4, 1, 3), [][]int64{{0, 0}, {0, 1}}, ints{1, 1}, ints{4}, attrs{"ctc_merge_repeated": false}, single, firstOutput, firstOrder)
	add("ExtractImagePatches", image, attrs{"ksizes": []int{1, 2, 2, 1}, "strides": []int{1, 2, 1, 1}, "rates": []int{1, 1, 2, 1}, "padding": "VALID"})
	add("ResizeArea", image, ints{2, 3}, attrs{"align_corners": true}, single)
	add("ScaleAndTranslate", image, ints{2, 3}, []float32{0.6, 0.7}, []float32{0.2, 0}, attrs{"kernel_type": "triangle", "antialias": false}, single, firstOrder)
	add("CropAndResize", image, [][]float32{{-0.2, 0.1, 0.7, 1.3}}, ints{1}, ints{3, 3}, attrs{"method": "nearest", "extrapolation_value": 2.0}, single, firstOrder)

	transforms := [][]float32{{0.8, 0.3, -0.6, -0.4, 1.1, 0.7, 0.02, 0.01}, {1.7, 0, -2.2, 0, 0.4, 1.3, 0, 0}}
	for _, interpolation := range []string{"NEAREST", "BILINEAR"} {
		for _, mode := range []string{"CONSTANT", "REFLECT", "WRAP", "NEAREST"} {
			add("ImageProjectiveTransformV3", image, transforms, ints{4, 5}, signed(), attrs{"interpolation": interpolation, "fill_mode": mode}, single)
		}
		add("ImageProjectiveTransformV2", image, transforms[:1], ints{3, 4}, attrs{"interpolation": interpolation}, single)
	}
}
