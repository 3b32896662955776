package nn

import (
	"slices"
	"strings"

	"github.com/tfrepl/tfrepl/tfbind/tf"
)

// A metric gets only a tensor, and values cannot tell small logits from
// probabilities. So outputs are marked where the model that made them is known.
var probabilities annotations[struct{}]

func markProbabilities(t *tf.Tensor) *tf.Tensor {
	probabilities.set(t, struct{}{})
	return t
}

// probabilityLayer returns the layer that makes a model's outputs probabilities, or nil.
func probabilityLayer(layer Layer) Layer {
	switch l := layer.(type) {
	case frozen:
		return probabilityLayer(l.Layer)
	case *Network:
		for _, inner := range slices.Backward(l.layers) {
			if !has(inner, keepsValues) {
				return probabilityLayer(inner)
			}
		}
	case ProbabilityLayer:
		if l.Probabilities() {
			return l
		}
	}
	if has(layer, givesProbabilities) {
		return layer
	}
	return nil
}

// areProbabilities also looks at the op that made a graph's tensor, which tells
// of a Lambda, a user's layer or a loaded model.
func areProbabilities(t *tf.Tensor) bool {
	if _, marked := probabilities.get(t); marked || t.Graph() == nil {
		return marked
	}
	maker := t.Name()
	for _, node := range slices.Backward(t.Graph().Nodes()) {
		if name, _, _ := strings.Cut(maker, ":"); node.Name != name {
			continue
		}
		switch node.Op {
		case "Identity", "StopGradient", "Reshape", "Squeeze", "ExpandDims", "Cast", "EnsureShape":
			maker = node.Inputs[0]
		default:
			return node.Op == "Sigmoid" || node.Op == "Softmax"
		}
	}
	return false
}
