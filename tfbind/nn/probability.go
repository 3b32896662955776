package nn

import (
	"slices"

	"github.com/tfrepl/tfrepl/tfbind/internal/watch"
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

// areProbabilities also knows the ops that made t, which tell of a Lambda, a user's
// layer or a loaded model.
func areProbabilities(t *tf.Tensor) bool {
	_, marked := probabilities.get(t)
	return marked || watch.AreProbabilities(t)
}
