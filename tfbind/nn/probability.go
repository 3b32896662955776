package nn

import (
	"slices"

	"github.com/tfrepl/tfrepl/tfbind/internal/watch"
	"github.com/tfrepl/tfrepl/tfbind/tf"
)

// A metric gets only a tensor, and values cannot tell small logits from
// probabilities. So tf marks the results of its ops, and forward those of a layer
// that says what it gives.
func areProbabilities(t *tf.Tensor) bool { return watch.AreProbabilities(t) }

func asProbabilities(t *tf.Tensor) *tf.Tensor {
	if areProbabilities(t) {
		return t
	}
	return watch.AsProbabilities(t).(*tf.Tensor)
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
