package graphdef

import (
	"slices"
	"strings"
	"sync"

	"github.com/tfrepl/tfrepl/tfbind/opdef"
)

// A guard hides its input from TensorFlow's optimizer. So none stands where ops get
// fused, which is after a product or a convolution, nor on constants and weights,
// which are folded and laid out once.

var costlyOps = sync.OnceValue(func() []string {
	return strings.Fields(`MatMul BatchMatMul BatchMatMulV2 BatchMatMulV3 Einsum SparseTensorDenseMatMul Pad Transpose
		Conv Conv2D Conv3D DepthwiseConv2dNative Dilation2D Conv2DBackpropInput Conv2DBackpropFilter
		Conv3DBackpropInputV2 Conv3DBackpropFilterV2 DepthwiseConv2dNativeBackpropInput DepthwiseConv2dNativeBackpropFilter
		MaxPool MaxPool3D AvgPool AvgPool3D ResizeBilinear ResizeBicubic CropAndResize ImageProjectiveTransformV3
		FFT FFT2D FFT3D IFFT IFFT2D IFFT3D RFFT RFFT2D RFFT3D IRFFT IRFFT2D IRFFT3D
		Cholesky Lu Qr Svd Eig SelfAdjointEigV2 MatrixInverse MatrixSolve MatrixSolveLs MatrixTriangularSolve
		TopKV2 BlockLSTM BlockLSTMV2 CTCBeamSearchDecoder CombinedNonMaxSuppression`)
})

// mostUnguarded is the longest chain of other ops without a guard, and longer than any that is fused.
const mostUnguarded = 32

// source is the most changeable thing that a value comes from.
type source int

const (
	constant source = iota
	weight
	computed
)

// standing is what a node's place in its graph makes of it.
type standing struct {
	node      *Node // nil for a function's argument
	source    source
	unguarded int // ops since the last guard
	loop      *frame
	copied    bool
}

// follow derives s from its inputs.
func (s *standing) follow(inputs []*standing) {
	s.unguarded = mostUnguarded
	for _, in := range inputs {
		s.source = max(s.source, in.source)
		if in.source == computed {
			s.unguarded = min(s.unguarded, in.unguarded+1)
		}
	}
	def, err := opdef.Lookup(s.node.Op)
	switch op := s.node.Op; {
	case op == "ReadVariableOp" || op == "VariableV2" || op == "Variable":
		s.source = weight
	case s.source == computed:
	case err != nil || def.Stateful || isPlaceholder(op) || s.source == weight && isCostly(op) && !isFusedOnwards(op):
		s.source, s.unguarded = computed, 0
	}
}

func isPlaceholder(op string) bool {
	return op == "Placeholder" || op == "PlaceholderV2" || op == "PlaceholderWithDefault"
}

func isCostly(op string) bool { return slices.Contains(costlyOps(), op) }

// isFusedOnwards is for the ops that a product or convolution takes into itself.
func isFusedOnwards(op string) bool { return op == "Pad" || op == "Transpose" }

// guardedInput returns the position and dtype of the input that needs a guard, or -1.
func (s *standing) guardedInput(inputs []*standing) (at, dtype int) {
	n := s.node
	if n.Op == "LoopCond" {
		return 0, boolType
	}
	def, err := opdef.Lookup(n.Op)
	// The nodes of TensorFlow 1's loops must stay next to each other.
	if err != nil || !isCostly(n.Op) && s.unguarded < mostUnguarded || slices.Contains([]string{"Switch", "Merge", "NextIteration"}, plainOp(n)) {
		return -1, 0
	}
	for _, arg := range def.Inputs {
		dtype = max(int(arg.Type), n.Type(arg.TypeAttr))
		for end := min(at+n.Length(arg), len(inputs)); at < end; at++ {
			in := inputs[at]
			switch {
			case in.source != computed || arg.Ref || !isInexact(dtype):
			case in.node != nil && isFusedOnwards(in.node.Op) && in.unguarded < mostUnguarded-1:
				return -1, 0
			default:
				return at, dtype
			}
		}
	}
	return -1, 0
}

// isInexact leaves out integers, which may be shapes that the optimizer must see.
func isInexact(dtype int) bool {
	return slices.Contains([]string{"float16", "bfloat16", "float32", "float64", "complex64", "complex128"}, opdef.DType(dtype).String())
}
