package tf

import "github.com/tfrepl/tfrepl/tfbind/internal/watch"

// No value tells a probability from a small logit, so a tensor remembers that it is
// the result of a Sigmoid or a Softmax, for nn's metrics and losses.

func init() {
	watch.AreProbabilities = func(tensor any) bool { return tensor.(*Tensor).native.probabilities }
}

// A meaning says whether an op's first output is probabilities.
type meaning uint8

const (
	noProbabilities meaning = iota
	givesProbabilities
	keepsProbabilities // of its first input
)

func meaningOf(op string) meaning {
	switch op {
	case "Sigmoid", "Softmax":
		return givesProbabilities
	case "Identity", "StopGradient", "EnsureShape", "Cast", "Reshape", "Squeeze", "ExpandDims", "Transpose", "Tile", "Slice", "StridedSlice", "GatherV2":
		return keepsProbabilities
	}
	return noProbabilities
}

func (m meaning) mark(inputs, outputs []*Tensor) {
	if m == givesProbabilities || m == keepsProbabilities && inputs[0].native.probabilities {
		outputs[0].native.probabilities = true
	}
}
