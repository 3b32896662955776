package tf_test

import (
	"math/rand/v2"
	"strings"

	"github.com/tfrepl/tfrepl/tfbind/tf"
)

// opCase is one use of an op. Its inputs are Go values, varied, or lists of these.
type opCase struct {
	op     string
	inputs []any
	attrs  tf.Attrs
	dtype  tf.DType // of the varied inputs
	// keep picks the outputs to differentiate, if not all.
	keep func([]*tf.Tensor) []*tf.Tensor
	// firstOrder says that an op in the gradient has no gradient itself.
	firstOrder bool
	// optional says that the op runs so on some CPUs only, or only with oneDNN.
	optional bool
}

// function returns the case as a function of its varied inputs, and values for them.
func (c opCase) function(dtype tf.DType) (function, []*tf.Tensor) {
	random := rand.New(rand.NewPCG(1, 2))
	var start []*tf.Tensor
	substitute(c.inputs, func(v varied) any {
		start = append(start, v.draw(random, dtype))
		return nil
	})
	return func(x []*tf.Tensor) []*tf.Tensor {
		inputs := substitute(c.inputs, func(v varied) any {
			t := x[0]
			x = x[1:]
			if v.prepare != nil {
				return v.prepare(t)
			}
			return t
		})
		return c.run(inputs)
	}, start
}

func (c opCase) run(inputs []any) []*tf.Tensor {
	outputs := tf.Op(c.op, inputs, c.attrs)
	if c.keep != nil {
		return c.keep(outputs)
	}
	return outputs
}

func substitute(inputs []any, with func(varied) any) []any {
	replaced := make([]any, len(inputs))
	for i, input := range inputs {
		switch v := input.(type) {
		case varied:
			replaced[i] = with(v)
		case []any:
			replaced[i] = substitute(v, with)
		default:
			replaced[i] = v
		}
	}
	return replaced
}

type opTable []opCase

// Options for add, which change a case.

func single(c *opCase)      { c.dtype = tf.Float32 }
func complexOnly(c *opCase) { c.dtype = tf.Complex128 }
func optional(c *opCase)    { c.optional = true }
func firstOrder(c *opCase)  { c.firstOrder = true }
func firstOutput(c *opCase) { c.keep = func(y []*tf.Tensor) []*tf.Tensor { return y[:1] } }

// squared hides the signs of a factorization's vectors, which are arbitrary.
func squared(c *opCase) {
	c.keep = func(y []*tf.Tensor) []*tf.Tensor {
		for i := range y {
			y[i] = y[i].Square()
		}
		return y
	}
}

// add makes a case for each of ops, from its inputs, attributes and options.
func (table *opTable) add(ops string, args ...any) {
	for op := range strings.FieldsSeq(ops) {
		c := opCase{op: op, dtype: tf.Float64}
		for _, arg := range args {
			switch arg := arg.(type) {
			case tf.Attrs:
				c.attrs = arg
			case func(*opCase):
				arg(&c)
			default:
				c.inputs = append(c.inputs, arg)
			}
		}
		if !c.optional || tf.Try(func() { f, x := c.function(c.dtype); f(x) }) == nil {
			*table = append(*table, c)
		}
	}
}

func opCases() opTable {
	var table opTable
	for _, family := range []func(add adder){
		elementwiseCases, reductionCases, shapeCases, indexingCases, matrixCases, networkCases, imageCases, layoutCases, attributeCases,
	} {
		family(table.add)
	}
	return table
}

type (
	adder = func(ops string, args ...any)
	attrs = tf.Attrs
	list  = []any
	ints  = []int32
	rows  = [][]int32
)

var bothWays = []bool{false, true}

func elementwiseCases(add adder) {
	x := signed(2, 3)
	add(`Identity Snapshot DeepCopy GuaranteeConst Floor Ceil Round Rint Sign Neg Abs Square Exp Expm1 Sin Cos Atan Sinh Cosh
		Asinh Reciprocal Inv Erf Erfc Dawsn FresnelSin FresnelCos BesselI0 BesselI1 BesselI0e BesselI1e BesselJ0 BesselJ1
		Relu Elu Selu LeakyRelu Tanh Sigmoid Softplus Softsign Softmax LogSoftmax L2Loss`, x)
	add("Sqrt Rsqrt Log Log1p Lgamma Digamma Expint Spence BesselK0 BesselK1 BesselK0e BesselK1e BesselY0 BesselY1", positive(2, 3))
	add("Tan Asin Acos Atanh Erfinv Ndtri", fraction(2, 3))
	add("Acosh", varied{low: 1.2, high: 3, shape: []int{4}})
	add("Relu6", varied{low: -2, high: 8, shape: []int{6}})
	add("LeakyRelu", x, attrs{"alpha": 0.5})
	add("EnsureShape PlaceholderWithDefault", x, attrs{"shape": []int{-1, 3}})
	add("CheckNumerics CheckNumericsV2", x, attrs{"message": "m"})
	add("IdentityN AddN", list{x, x, x})
	add("Cast", x, attrs{"DstT": tf.Float64}, single)
	add("Cast", x, attrs{"DstT": tf.Complex128})
	add("ReluGrad Relu6Grad LeakyReluGrad EluGrad SeluGrad TanhGrad SigmoidGrad Cross", x, x)

	add("Conj", x, complexOnly)
	add("Real Imag ComplexAbs Angle", x, attrs{"Tout": tf.Float64}, complexOnly)
	add("Complex", x, signed(3), attrs{"Tout": tf.Complex128})
	for _, n := range []int32{4, 5} {
		add("RFFT", signed(2, 5), ints{n}, attrs{"Tcomplex": tf.Complex128})
		add("IRFFT", signed(2, 3), ints{n}, attrs{"Treal": tf.Float64}, complexOnly)
	}
	for suffix, lengths := range map[string][]ints{"2D": {{3, 4}, {2, 3}}, "3D": {{2, 3, 4}, {2, 2, 3}}} {
		for _, n := range lengths {
			add("RFFT"+suffix, signed(2, 3, 4), n, attrs{"Tcomplex": tf.Complex128})
			add("IRFFT"+suffix, signed(2, 3, 3), n, attrs{"Treal": tf.Float64}, complexOnly)
		}
	}
	add("FFT IFFT FFT2D IFFT2D FFT3D IFFT3D", signed(2, 3, 2), complexOnly)

	const binaries = "Add AddV2 Sub Mul MulNoNan Div RealDiv DivNoNan Xdivy Xlogy Xlog1py FloorDiv TruncateDiv FloorMod Mod TruncateMod SquaredDifference Atan2 Maximum Minimum"
	add(binaries, signed(2, 1, 3), positive(2, 1))
	add("Add Mul Sub", signed(), x)
	add("Pow", positive(2, 1, 3), signed(2, 1))
	add("Pow", x, 3)
	add("Polygamma", 2, positive(3))
	add("Zeta", []float64{2, 3.5}, positive(3, 1))
	add("Igamma Igammac", positive(2, 1), positive(3), firstOrder)
	add("Igamma Igammac", 1.5, positive(3))
	add("Betainc", 1.5, 2.5, fraction(3))
	add("ClipByValue", x, varied{low: -0.6, high: -0.5}, varied{low: 0.8, high: 0.9})
	add("SelectV2", []bool{true, false, true}, signed(2, 1), signed(3))
	add("Select", []bool{true, false}, x, x)
}

func reductionCases(add adder) {
	const reductions = "Sum Mean Max Min Prod EuclideanNorm"
	x := signed(2, 3, 2)
	add(reductions, x, ints{0, -1})
	add(reductions, x, []int64{1}, attrs{"keep_dims": true})
	add(reductions, x, ints{0, 1, 2})
	add(reductions, x, -2)
	add("Sum Mean Max Prod", x, ints{})
	for _, exclusive := range bothWays {
		for _, reverse := range bothWays {
			add("Cumsum Cumprod", signed(5, 2), 0, attrs{"exclusive": exclusive, "reverse": reverse})
		}
		add("CumulativeLogsumexp", signed(2, 5), -1, attrs{"reverse": exclusive})
	}
	data := signed(5, 2)
	add("SegmentSum SegmentProd SegmentMean SegmentMax SegmentMin", data, ints{0, 0, 1, 3, 3})
	add("UnsortedSegmentSum UnsortedSegmentProd UnsortedSegmentMax UnsortedSegmentMin", data, ints{1, -1, 0, 1, 0}, 2)
	add("UnsortedSegmentSum", x, rows{{0, 2, 0}, {-3, 2, 2}}, 4)
	add("SparseSegmentSum SparseSegmentMean SparseSegmentSqrtN", data, ints{4, 0, 4}, ints{0, 0, 2})
	add("SparseSegmentSumWithNumSegments SparseSegmentMeanWithNumSegments SparseSegmentSqrtNWithNumSegments", data, ints{4, 0, 4}, ints{0, 0, 2}, 4)
}

func shapeCases(add adder) {
	x, cube := signed(2, 3), signed(2, 3, 2)
	add("Reshape", x, ints{3, -1})
	add("ExpandDims", x, -1)
	add("Squeeze", signed(2, 1), attrs{"squeeze_dims": []int{1}})
	add("Transpose ConjugateTranspose", cube, ints{2, 0, 1})
	add("BroadcastTo", signed(3, 1), ints{2, 3, 2})
	add("Fill", ints{2, 3}, signed())
	add("Tile", x, []int64{2, 3})
	add("OneHot", ints{2, 0}, 3, signed(), signed())
	add("Reverse", x, []bool{false, true})
	add("ReverseV2", cube, ints{0, -2})
	add("ReverseSequence", x, []int64{3, 2}, attrs{"seq_dim": 1})
	add("Roll", x, ints{1, -1}, ints{0, 1})
	add("SpaceToDepth DepthToSpace", signed(1, 2, 2, 4), attrs{"block_size": 2})
	add("SpaceToBatch BatchToSpace", signed(4, 2, 2, 1), rows{{1, 1}, {0, 0}}, attrs{"block_size": 2})
	add("SpaceToBatchND BatchToSpaceND", signed(2, 3, 1), ints{2}, rows{{1, 0}})
	add("Pad", x, [][]int64{{1, 0}, {2, 1}})
	add("PadV2", x, rows{{1, 0}, {2, 1}}, signed())
	for _, mode := range []string{"REFLECT", "SYMMETRIC"} {
		add("MirrorPad", x, rows{{1, 0}, {2, 1}}, attrs{"mode": mode})
		add("MirrorPadGrad", signed(5), rows{{1, 1}}, attrs{"mode": mode})
	}
	add("Pack", list{x, x}, attrs{"axis": -2})
	add("Unpack", cube, attrs{"num": 3, "axis": 1})
	add("Unpack", cube, attrs{"num": 2}, firstOutput)
	add("ConcatV2", list{x, signed(2, 1), x}, -1)
	add("Concat", 0, list{x, signed(1, 3)})
	add("Split", 1, x, attrs{"num_split": 3})
	add("Split", 1, x, attrs{"num_split": 1})
	add("SplitV", x, ints{2, -1}, -1, attrs{"num_split": 2}, firstOutput)
}

func indexingCases(add adder) {
	x, cube := signed(3, 4), signed(2, 3, 2)
	add("Slice", x, ints{1, 1}, ints{-1, 2})
	add("StridedSlice", x, ints{0, 3}, ints{3, 0}, ints{2, -1})
	add("StridedSlice", cube, ints{0, 0, 1}, ints{0, 0, 2}, ints{1, 1, 1}, attrs{"new_axis_mask": 1, "ellipsis_mask": 2, "shrink_axis_mask": 4})
	add("StridedSliceGrad", ints{5}, ints{4}, ints{0}, ints{-2}, signed(2))
	add("TensorStridedSliceUpdate", x, ints{0, 3}, ints{3, 0}, ints{2, -1}, signed(2, 3))
	add("Gather", x, rows{{2, 0}, {2, 2}})
	add("GatherV2", x, 1, 0)
	add("GatherV2", cube, rows{{2, 0}, {2, 2}}, -2)
	add("GatherV2", cube, rows{{2, 0}, {2, 2}}, 1, attrs{"batch_dims": 1})
	add("GatherV2", cube, [][]int64{{1, 1, 0}, {0, 1, 0}}, 2, attrs{"batch_dims": 1})
	add("GatherNd", cube, rows{{1, 2}, {0, 0}, {1, 2}})
	add("ScatterNd", rows{{2}, {0}, {2}}, signed(3, 2), ints{4, 2})
	add("TensorScatterAdd TensorScatterSub TensorScatterMax TensorScatterMin ScatterNdNonAliasingAdd", x, rows{{2}, {0}, {2}}, signed(3, 4).through(nudged))
	add("TensorScatterUpdate", x, [][]int64{{2, 1}, {0, 0}}, signed(2))
	add("DynamicPartition", x, ints{1, 0, 1}, attrs{"num_partitions": 3})
	add("DynamicStitch ParallelDynamicStitch", list{ints{2, 0}, 1}, list{signed(2, 3), signed(3)})
	add("TopKV2", x, 2)
	add("TopKV2", signed(4), 2)
	add("NthElement", x, 1)
	add("Unique", signed(4))
}

// nudged keeps two inputs on the same grid from tying.
func nudged(t *tf.Tensor) *tf.Tensor { return t.Add(0.1) }

func matrixCases(add adder) {
	for _, left := range bothWays {
		for _, right := range bothWays {
			a, b := []int{2, 3}, []int{3, 4}
			if left {
				a = []int{3, 2}
			}
			if right {
				b = []int{4, 3}
			}
			add("MatMul", signed(a...), signed(b...), attrs{"transpose_a": left, "transpose_b": right})
			add("BatchMatMulV2", signed(2, 1, a[0], a[1]), signed(2, b[0], b[1]), attrs{"adj_x": left, "adj_y": right})
			add("BatchMatMulV2", signed(2, a[0], a[1]), signed(b...), attrs{"adj_x": left, "adj_y": right})
			add("SparseMatMul", signed(a...), signed(b...), attrs{"transpose_a": left, "transpose_b": right}, single)
			add("SparseTensorDenseMatMul", [][]int64{{0, 1}, {1, 0}, {1, 1}}, signed(3), a, signed(b...), attrs{"adjoint_a": left, "adjoint_b": right})
			add("MatrixTriangularSolve", invertible(2, 3, 3), signed(3, 2), attrs{"lower": left, "adjoint": right})
		}
		add("MatrixInverse", invertible(2, 3, 3), attrs{"adjoint": left})
		add("MatrixSolve", invertible(2, 3, 3), signed(2, 3, 2), attrs{"adjoint": left})
	}
	add("BatchMatMul", signed(2, 2, 3), signed(2, 3, 2))
	add("BatchMatMulV3", signed(2, 3), signed(2, 3, 2), attrs{"Tout": tf.Float64})
	for equation, operands := range map[string]list{
		"ij,jk->ki":          {signed(2, 3), signed(3, 4)},
		"ij,k->i":            {signed(2, 3), signed(4)},
		"iij,j->j":           {signed(2, 2, 3), signed(3)},
		"ii->":               {signed(3, 3)},
		"ij->ji":             {signed(2, 3)},
		"...ij,...jk->...ik": {signed(2, 1, 2, 3), signed(3, 3, 2)},
		"i...j,jk->k...i":    {signed(2, 4, 3), signed(3, 2)},
		"...i,...ij->j":      {signed(3), signed(3, 2)},
		"a...ba,...bc->...b": {signed(2, 1, 3, 2), signed(2, 3, 2)},
	} {
		add("Einsum", operands, attrs{"equation": equation})
	}

	wide := signed(2, 3, 4)
	add("Diag MatrixDiag", signed(2, 3))
	add("DiagPart", signed(3, 3))
	add("MatrixDiagPart", wide)
	add("MatrixSetDiag", wide, signed(2, 3))
	add("MatrixBandPart", wide, 1, 0)
	add("MatrixDiagV2 MatrixDiagV3", signed(2, 3), ints{-1, 0}, 3, 4, signed())
	add("MatrixDiagPartV2 MatrixDiagPartV3", wide, ints{-1, 1}, signed())
	add("MatrixSetDiagV2 MatrixSetDiagV3", wide, signed(2, 2, 3), ints{-1, 0})
	add("MatrixDeterminant LogMatrixDeterminant", invertible(2, 2, 2))
	add("Cholesky", definite(2, 3, 3))
	for _, x := range []varied{signed(2, 3, 3), signed(4, 2), signed(2, 4)} {
		add("MatrixSolveLs", x, signed(append(x.shape[:len(x.shape)-1:len(x.shape)-1], 2)...), 0.3)
		add("Qr", x)
		add("Svd", x, squared)
		add("Svd", x, attrs{"compute_uv": false}, firstOutput)
		add("Svd", x, attrs{"full_matrices": true}, firstOutput)
	}
	add("SelfAdjointEigV2", signed(2, 3, 3), squared)
	add("SelfAdjointEigV2", signed(3, 3), attrs{"compute_v": false}, firstOutput)
}

func networkCases(add adder) {
	image, volume := signed(2, 4, 3, 2), signed(1, 2, 3, 3, 2)
	same := attrs{"strides": []int{1, 2, 2, 1}, "padding": "SAME"}
	valid3D := attrs{"strides": []int{1, 1, 1, 1, 1}, "padding": "VALID"}
	for _, c := range []struct {
		forward, byImage, byFilter string
		image, filter, result      varied
		attrs                      attrs
	}{
		{"Conv2D", "Conv2DBackpropInput", "Conv2DBackpropFilter", image, signed(2, 2, 2, 3), signed(2, 2, 2, 3), same},
		{"DepthwiseConv2dNative", "DepthwiseConv2dNativeBackpropInput", "DepthwiseConv2dNativeBackpropFilter", image, signed(2, 2, 2, 2), signed(2, 2, 2, 4), same},
		{"Conv3D", "Conv3DBackpropInputV2", "Conv3DBackpropFilterV2", volume, signed(2, 2, 2, 2, 1), signed(1, 1, 2, 2, 1), valid3D},
	} {
		add(c.forward, c.image, c.filter, c.attrs)
		add(c.byImage, c.image.shape, c.filter, c.result, c.attrs)
		add(c.byFilter, c.image, c.filter.shape, c.result, c.attrs)
	}
	add("Conv2D", image, signed(2, 2, 2, 1), attrs{"strides": []int{1, 1, 1, 1}, "padding": "SAME", "dilations": []int{1, 2, 2, 1}}, single)
	add("Conv2D", signed(1, 5, 4, 2), signed(2, 3, 2, 2), attrs{"strides": []int{1, 1, 2, 1}, "padding": "VALID", "dilations": []int{1, 3, 1, 1}}, single)
	add("Conv2D", image, signed(2, 2, 2, 1), attrs{"strides": []int{1, 1, 1, 1}, "padding": "EXPLICIT", "explicit_paddings": []int{0, 0, 1, 0, 0, 2, 0, 0}})
	add("Dilation2D", image, fraction(2, 2, 2), attrs{"strides": []int{1, 1, 1, 1}, "rates": []int{1, 1, 1, 1}, "padding": "VALID"}, firstOrder)

	window, strides := []int{1, 2, 2, 1}, []int{1, 2, 1, 1}
	pool := attrs{"ksize": window, "strides": strides, "padding": "SAME"}
	pool3D := attrs{"ksize": []int{1, 2, 2, 2, 1}, "strides": []int{1, 1, 1, 1, 1}, "padding": "VALID"}
	add("MaxPool AvgPool", image, pool)
	add("MaxPool AvgPool MaxPoolWithArgmax", image, pool, single)
	add("MaxPoolV2", image, window, strides, attrs{"padding": "SAME"})
	add("MaxPool3D AvgPool3D", volume, pool3D, single)
	add("AvgPoolGrad", image.shape, signed(2, 2, 3, 2), pool)
	add("AvgPool3DGrad", volume.shape, signed(1, 1, 2, 2, 2), pool3D, single)
	pair, top := [][][][]float32{{{{1}, {2}}}}, [][][][]float32{{{{2}}}}
	across := attrs{"ksize": []int{1, 1, 2, 1}, "strides": []int{1, 1, 1, 1}, "padding": "VALID"}
	across3D := attrs{"ksize": []int{1, 1, 1, 2, 1}, "strides": []int{1, 1, 1, 1, 1}, "padding": "VALID"}
	for grad, shape := range map[string][]int{"Grad": {1, 1, 1, 1}, "GradGrad": {1, 1, 2, 1}} {
		add("MaxPool"+grad, pair, top, signed(shape...), across, single)
		add("MaxPool"+grad+"V2", pair, top, signed(shape...), across["ksize"], across["strides"], attrs{"padding": "VALID"}, single)
		add("MaxPool3D"+grad, [][][][][]float32{pair}, [][][][][]float32{top}, signed(append([]int{1}, shape...)...), across3D, single)
	}

	add("BiasAdd BiasAddV1", image, signed(2))
	add("BiasAdd", image, signed(4), attrs{"data_format": "NCHW"})
	add("BiasAddGrad", image)
	add("BiasAddGrad", image, attrs{"data_format": "NCHW"})
	add("LRN", signed(1, 2, 2, 4), attrs{"depth_radius": 1}, single, firstOrder)
	for _, training := range bothWays {
		add("FusedBatchNorm FusedBatchNormV2 FusedBatchNormV3", image, signed(2), signed(2), signed(2), positive(2), attrs{"is_training": training}, single, firstOutput)
		add("FusedBatchNormV3", signed(2, 2, 3, 2), signed(2), signed(2), signed(2), positive(2), attrs{"is_training": training, "data_format": "NCHW"}, single, firstOutput)
	}
	labels := signed(2, 3).through(func(t *tf.Tensor) *tf.Tensor { return t.Softmax() })
	add("SoftmaxCrossEntropyWithLogits", signed(2, 3), labels)
	add("SoftmaxCrossEntropyWithLogits", signed(2, 3), labels, firstOutput)
	add("SparseSoftmaxCrossEntropyWithLogits", signed(2, 3), ints{2, 0}, firstOutput)
	add("CTCLoss", signed(3, 1, 3), [][]int64{{0, 0}}, ints{1}, ints{3}, single, firstOutput, firstOrder)
}

func imageCases(add adder) {
	image, size := signed(1, 3, 2, 2), ints{4, 5}
	for _, options := range []attrs{nil, {"align_corners": true}, {"half_pixel_centers": true}} {
		add("ResizeBilinear ResizeBicubic ResizeNearestNeighbor", image, size, options, single)
	}
	add("ResizeBilinearGrad ResizeBicubicGrad", signed(1, 4, 5, 2), image, single)
	add("ResizeNearestNeighborGrad", signed(1, 4, 5, 2), ints{3, 2})
	add("ExtractImagePatches", image, attrs{"ksizes": []int{1, 2, 2, 1}, "strides": []int{1, 1, 1, 1}, "rates": []int{1, 1, 1, 1}, "padding": "SAME"})
	add("ResizeArea", image, ints{2, 3}, single)
	add("ScaleAndTranslate", image, size, []float32{1.3, 2.5}, []float32{0.2, 0}, single, firstOrder)
	boxes := varied{low: 0, high: 0.02, shape: []int{1, 4}}.through(func(t *tf.Tensor) *tf.Tensor { return t.Add([]float32{0.05, 0.1, 0.7, 0.8}) })
	add("CropAndResize", image, boxes, ints{0}, ints{2, 2}, single, firstOrder)
}
