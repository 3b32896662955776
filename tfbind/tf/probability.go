package tf

import "github.com/tfrepl/tfrepl/tfbind/internal/watch"

// No value tells a probability from a small logit, so a tensor remembers that it is
// the result of a Sigmoid or a Softmax, for nn's metrics and losses.
type marks struct {
	probabilities bool
	ofArgument    bool // in a trace: an argument has a say in that
}

func init() {
	watch.AreProbabilities = func(tensor any) bool { return tensor.(*Tensor).areProbabilities() }
	watch.AsProbabilities = func(tensor any) any {
		t := identityOp.call(tensor.(*Tensor)) // others may hold the tensor itself
		t.native.marks = marks{probabilities: true}
		return t
	}
}

// areProbabilities ties a trace to its arguments' marks if the answer depends on them.
// Other traces serve arguments of both kinds.
func (t *Tensor) areProbabilities() bool {
	if t.native.ofArgument {
		t.graph.outermost().trace.heedsMarks.Store(true)
	}
	return t.native.probabilities
}

// A meaning says whether an op's outputs are probabilities.
type meaning uint8

const (
	noProbabilities meaning = iota
	givesProbabilities
	keepsProbabilities // it moves, picks or averages its floats
)

func meaningOf(op string) meaning {
	switch op {
	case "Sigmoid", "Softmax":
		return givesProbabilities
	case "Identity", "IdentityN", "StopGradient", "EnsureShape", "CheckNumerics", "Cast",
		"Reshape", "Squeeze", "ExpandDims", "Transpose", "Tile", "BroadcastTo", "ReverseV2", "Roll", "Pad",
		"Slice", "StridedSlice", "GatherV2", "GatherNd", "Split", "SplitV", "Unpack", "ConcatV2", "Pack", "SelectV2",
		"Mean", "Max", "Min", "AvgPool", "MaxPool", "ResizeBilinear", "ResizeNearestNeighbor":
		return keepsProbabilities
	}
	return noProbabilities
}

func (m meaning) mark(inputs, outputs []*Tensor) {
	switch m {
	case givesProbabilities:
		outputs[0].native.probabilities = true
	case keepsProbabilities:
		shared := marksOf(inputs...)
		for _, t := range outputs {
			t.native.marks = shared
		}
	}
}

// marksOf returns those of a tensor that is made of the floats among parts.
func marksOf(parts ...*Tensor) (m marks) {
	first := true
	for _, t := range parts {
		if t.dtype.IsFloat() {
			m = marks{(first || m.probabilities) && t.native.probabilities, m.ofArgument || t.native.ofArgument}
			first = false
		}
	}
	return m
}

// markResults gives what a call returns the marks of its trace's results.
func (tr *trace) markResults(results []*Tensor) []*Tensor {
	for i, t := range tr.results {
		if t != nil && t.native.probabilities && !results[i].native.probabilities {
			results[i].native.probabilities = true
		}
	}
	return results
}
