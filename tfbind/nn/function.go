package nn

import (
	"slices"

	"github.com/tfrepl/tfrepl/tfbind/tf"
)

// function is a layer without weights.
type function struct {
	base
	f func(x *tf.Tensor) *tf.Tensor
}

func (l *function) Forward(x *tf.Tensor, _ bool) *tf.Tensor { return l.f(x) }

func named(name string, f func(x *tf.Tensor) *tf.Tensor) Layer { return &function{base{name: name}, f} }

// activation makes a layer that leaves each step of a sequence in its place.
func activation(name string, more traits, f func(x *tf.Tensor) *tf.Tensor) Layer {
	return &function{base{name: name, traits: keepsMask | more}, f}
}

// Lambda makes a layer without weights of a function. [Model] makes one of a
// function that calls other layers.
func Lambda(f func(x *tf.Tensor) *tf.Tensor) Layer {
	if f == nil {
		panic(misuse("Lambda", "the function is nil"))
	}
	return named("Lambda", f)
}

// ReLU is max(x, 0).
func ReLU() Layer { return activation("ReLU", rectifies, (*tf.Tensor).Relu) }

// LeakyReLU is x where x is positive, and elsewhere slope times x.
func LeakyReLU(slope float64) Layer {
	mustBeFraction("LeakyReLU", "slope", slope)
	return activation("LeakyReLU", 0, func(x *tf.Tensor) *tf.Tensor { return x.LeakyRelu(slope) })
}

// GELU is x times the normal distribution function of x, in its exact form.
func GELU() Layer { return activation("GELU", 0, (*tf.Tensor).Gelu) }

// Tanh is the hyperbolic tangent.
func Tanh() Layer { return activation("Tanh", 0, (*tf.Tensor).Tanh) }

// Sigmoid is 1 / (1 + exp(-x)).
func Sigmoid() Layer { return activation("Sigmoid", givesProbabilities, (*tf.Tensor).Sigmoid) }

// Softmax turns logits along the last axis into probabilities. The losses take
// logits, so add it to a model only after training.
func Softmax() Layer {
	return activation("Softmax", givesProbabilities, func(x *tf.Tensor) *tf.Tensor { return x.Softmax() })
}

// Flatten joins all axes but the first.
func Flatten() Layer {
	return &function{base{name: "Flatten", traits: keepsValues}, func(x *tf.Tensor) *tf.Tensor {
		if x.Rank() < 1 || slices.Contains(x.Shape()[1:], -1) {
			panic(misuse("Flatten", "want a batch whose other axes have known sizes", x))
		}
		return x.Reshape(x.Shape()[0], product(x.Shape()[1:]))
	}}
}
