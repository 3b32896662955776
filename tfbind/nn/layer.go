// Package nn builds and trains neural networks: layers, losses, optimizers, a
// training loop and checkpoints. Names, defaults and the layout of weights are
// Keras's.
//
// The first axis of every input is the batch, and channels come last. A layer,
// loss or optimizer that is misused panics with a [*tf.Error], as an op does.
// [Trainer.Fit] and whatever touches files return an error instead.
//
// Of tfrepl's packages it may import display, tfio, tf and those under hook.
package nn

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/tfrepl/tfrepl/tfbind/tf"
)

// A Layer is a function of a batch, with weights. Any type with these two
// methods is one, and a whole model is one too.
type Layer interface {
	// Forward computes the layer's output. Its first call makes the weights,
	// which take their sizes from x. Only layers such as Dropout and BatchNorm
	// look at training.
	Forward(x *tf.Tensor, training bool) *tf.Tensor
	// Weights returns all the layer's variables, always in the same order. Those
	// that get no gradient, such as moving averages, are saved but not trained.
	Weights() []*tf.Tensor
}

const (
	wantFloats   = "want floats; convert the input with Cast"
	wantIntegers = "want integers; convert the input with Cast"
)

// base is the name and the weights of a built-in layer.
type base struct {
	name string // as it is written, such as Dense(16)

	mu      sync.Mutex
	weights []*tf.Tensor
}

// String returns the layer as it is written.
func (b *base) String() string { return b.name }

// Weights returns the layer's variables, or none before its first call.
func (b *base) Weights() []*tf.Tensor {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.Clone(b.weights)
}

// build returns the weights, which its first call makes from initial's values.
func (b *base) build(dtype tf.DType, initial func() []*tf.Tensor) []*tf.Tensor {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.weights == nil {
		tf.Eagerly(func() {
			values := initial()
			for i, value := range values {
				values[i] = tf.Variable(value.Cast(dtype))
			}
			b.weights = values
		})
	}
	return b.weights
}

// features checks that x holds floats laid out as the named axes, or with no
// axes named as [batch, ..., features], and returns the size of its last axis.
func (b *base) features(x *tf.Tensor, axes ...string) int {
	switch rank := x.Rank(); {
	case !x.DType().IsFloat():
		panic(misuse(b.name, wantFloats, x))
	case len(axes) == 0 && rank < 2:
		panic(misuse(b.name, "want [batch, ..., features]; Reshape(-1, 1) makes a batch of single numbers", x))
	case len(axes) > 0 && rank != len(axes):
		panic(misuse(b.name, "want ["+strings.Join(axes, ", ")+"]", x))
	case lastDim(x) < 1:
		panic(misuse(b.name, "the size of the last axis must be known, and not zero", x))
	}
	return lastDim(x)
}

// mustMatch checks that x is like the input that the layer was built for.
func (b *base) mustMatch(x, weight *tf.Tensor, axis int) {
	if want := weight.Shape()[axis]; lastDim(x) != want {
		panic(misuse(b.name, fmt.Sprintf("the weights were made for a last axis of %d", want), x))
	}
	if x.DType() != weight.DType() {
		panic(misuse(b.name, fmt.Sprintf("the weights are %v; convert the input with Cast", weight.DType()), x))
	}
}

// GlorotUniform draws weights that keep the variance of both activations and
// gradients. It is the default [Initializer].
func GlorotUniform(shape ...int) *tf.Tensor {
	in, out := fans(shape)
	return uniform(math.Sqrt(6/max(in+out, 1)), shape...)
}

// HeUniform draws weights that keep the variance of activations through ReLU.
func HeUniform(shape ...int) *tf.Tensor {
	in, _ := fans(shape)
	return uniform(math.Sqrt(6/max(in, 1)), shape...)
}

func uniform(limit float64, shape ...int) *tf.Tensor {
	return tf.RandomUniform(shape...).Mul(2 * limit).Sub(limit)
}

// fans returns how many inputs reach an output, and how many outputs an input.
func fans(shape []int) (in, out float64) {
	n := len(shape)
	if n < 2 {
		return float64(product(shape)), float64(product(shape))
	}
	window := product(shape[:n-2])
	return float64(window * shape[n-2]), float64(window * shape[n-1])
}

func product(dims []int) int {
	n := 1
	for _, d := range dims {
		n *= d
	}
	return n
}

func lastDim(x *tf.Tensor) int { return x.Shape()[x.Rank()-1] }

// apply runs an op that has one output.
func apply(op string, attrs tf.Attrs, inputs ...any) *tf.Tensor { return tf.Op(op, inputs, attrs)[0] }

// distinct drops the repeats of weights that several layers share.
func distinct(weights []*tf.Tensor) []*tf.Tensor {
	seen := make(map[*tf.Tensor]bool, len(weights))
	return slices.DeleteFunc(slices.Clone(weights), func(w *tf.Tensor) bool {
		repeat := seen[w]
		seen[w] = true
		return repeat
	})
}

// misuse makes the error to panic with.
func misuse(name, message string, operands ...*tf.Tensor) *tf.Error {
	e := &tf.Error{Op: name, Message: message}
	for _, t := range operands {
		e.Operands = append(e.Operands, describe(t))
	}
	return e
}

func describe(t *tf.Tensor) string {
	if t == nil {
		return "nil"
	}
	return t.DType().String() + shapeText(t.Shape())
}

func shapeText(shape []int) string {
	dims := make([]string, len(shape))
	for i, d := range shape {
		if dims[i] = "?"; d >= 0 {
			dims[i] = strconv.Itoa(d)
		}
	}
	return "[" + strings.Join(dims, ",") + "]"
}

// catching runs f, and returns its error or that of an op that it misused.
func catching(f func() error) (err error) {
	if misused := tf.Try(func() { err = f() }); misused != nil {
		return misused
	}
	return err
}
